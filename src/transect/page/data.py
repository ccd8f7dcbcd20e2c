"""Data inside a page: gzipped JSON as base64, which no text can break out of. data.js reads it on demand."""

import base64
import gzip
import json
from collections.abc import Callable

from transect.page.markup import Html, h, join

_CHUNK = 200_000  # characters of JSON: enough to compress well, and quick to decode for one click


def embed(name: str, value: object) -> Html:
    """One value, which the page reads with `unpack(name)`."""
    return _element(name, json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False))


class Pack:
    """Many JSON records in chunks, up to a size. The page reads one with `record(reference)`."""

    def __init__(self, name: str, limit: int) -> None:
        self.limit = limit  # bytes in the page; it may be raised between records
        self.refused = 0
        self._name = name
        self._chunks: list[Html] = []
        self._size = 0
        self._waiting: list[str] = []
        self._waiting_size = 0

    def add(self, make: Callable[[], str]) -> str | None:
        """Keep the JSON text that `make` gives and return its reference, or None when there is no room."""
        text = make() if self._size < self.limit else None
        if text is None or (len(text) > _CHUNK and self._size + len(_element("", text)) > self.limit):
            self.refused += 1
            return None
        reference = f"{self._name}{len(self._chunks)}:{len(self._waiting)}"
        self._waiting.append(text)
        self._waiting_size += len(text)
        if self._waiting_size >= _CHUNK:
            self._flush()
        return reference

    def elements(self) -> Html:
        self._flush()
        return join(self._chunks)

    def _flush(self) -> None:
        if self._waiting:
            self._chunks.append(_element(f"{self._name}{len(self._chunks)}", f"[{','.join(self._waiting)}]"))
            self._size += len(self._chunks[-1])
            self._waiting, self._waiting_size = [], 0


def _element(name: str, text: str) -> Html:
    packed = base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 6, mtime=0)).decode()
    return h("script", Html(packed), type="application/octet-stream", id=f"data-{name}")
