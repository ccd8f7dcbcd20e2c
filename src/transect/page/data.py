"""Data inside a page, which data.js reads on demand. It is gzipped JSON in base64, so no text in it becomes markup."""

import base64
import gzip
import json
from collections.abc import Callable

from transect.page.markup import Html, h, join

_CHUNK_SIZE = 200_000  # characters of JSON: enough to compress well, and quick to decode for one click


def embed(name: str, value: object) -> Html:
    """An element that holds one value. The page's script reads it with `loadData(name)`."""
    return _element(name, json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False))


class EmbeddedRecords:
    """Many JSON records in chunks, up to a size limit. The page's script reads one with `loadRecord(reference)`."""

    def __init__(self, name: str, limit: int) -> None:
        self.limit = limit  # bytes in the page; it may be raised between records
        self.left_out = 0  # records that did not fit
        self._name = name
        self._chunks: list[Html] = []
        self._size = 0
        self._pending: list[str] = []
        self._pending_size = 0

    def add(self, make: Callable[[], str]) -> str | None:
        """Embed the JSON text that `make` returns, and return its reference. None if it does not fit."""
        text = make() if self._size < self.limit else None
        if text is None or (len(text) > _CHUNK_SIZE and self._size + len(_element("", text)) > self.limit):
            self.left_out += 1
            return None
        reference = f"{self._name}{len(self._chunks)}:{len(self._pending)}"
        self._pending.append(text)
        self._pending_size += len(text)
        if self._pending_size >= _CHUNK_SIZE:
            self._flush()
        return reference

    def elements(self) -> Html:
        """The elements that hold the records."""
        self._flush()
        return join(self._chunks)

    def _flush(self) -> None:
        if self._pending:
            self._chunks.append(_element(f"{self._name}{len(self._chunks)}", f"[{','.join(self._pending)}]"))
            self._size += len(self._chunks[-1])
            self._pending, self._pending_size = [], 0


def _element(name: str, text: str) -> Html:
    encoded = base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 6, mtime=0)).decode()
    return h("script", Html(encoded), type="application/octet-stream", id=f"data-{name}")
