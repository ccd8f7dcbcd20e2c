"""Transect's own JSON Lines files: versioned, and appended so that a kill loses at most the line in flight."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from transect.errors import InputError
from transect.records import Record

FORMAT = 1
R = TypeVar("R", bound=Record)
_CURRENT = b'{"format":%d,' % FORMAT
# Readers outside Transect rely on these fields, so they are written even at their defaults.
_ALWAYS = {"repeat": b'"repeat":0,', "verdicts": b'"verdicts":[],'}


def to_line(record: Record) -> bytes:
    """One record as a line, without the fields that hold their defaults."""
    try:
        body = record.model_dump_json(exclude_defaults=True).encode()
    except PydanticSerializationError:  # half of a surrogate pair, which UTF-8 cannot hold
        text = json.dumps(record.model_dump(exclude_defaults=True), ensure_ascii=False)
        body = text.encode("utf-8", "replace")
    kept = b"".join(text for name, text in _ALWAYS.items() if getattr(record, name, None) in (0, ()))
    head = _CURRENT + kept
    return (head[:-1] if body == b"{}" else head) + body[1:] + b"\n"


def from_line(kind: type[R], line: bytes, path: Path, number: int | None = None) -> R:
    """Read a stored record, refusing one from a later format."""
    try:
        if not line.startswith(_CURRENT):
            fields = json.loads(line)
            version = fields.get("format", FORMAT) if isinstance(fields, dict) else FORMAT
            if version != FORMAT:
                problem = f"this is format {version}, and this Transect reads format {FORMAT}"
                raise InputError(problem, path=path, line=number, remedy="Upgrade Transect.")
        return kind.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    except (json.JSONDecodeError, UnicodeDecodeError):
        problem = "not JSON"
    raise InputError(f"damaged record ({problem})", path=path, line=number, remedy="Mend or delete the line.")


def read_journal(path: Path, kind: type[R]) -> Iterator[R]:
    """Yield the finished records. A file that does not exist has none, and a half-written last line is not one."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip() and (line.endswith(b"\n") or _is_whole(line)):
                yield from_line(kind, line, path, number)


class Journal:
    """Appends records, each with one write. Hold the folder's lock while it is open."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a+b", buffering=0)
        self._mend_tail()

    def append(self, record: Record) -> None:
        line = memoryview(to_line(record))
        start = self._file.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._file.write(line) :]
        except BaseException:
            self._file.truncate(start)  # a full disk must not leave half a line before the next one
            raise

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self.close()

    def _mend_tail(self) -> None:
        start = self._file.seek(0, os.SEEK_END)
        tail = b""
        while start and b"\n" not in tail:
            size = min(start, max(len(tail), 1 << 16))
            start = self._file.seek(start - size)
            tail = self._file.read(size) + tail
        last = tail.rpartition(b"\n")[2]
        if last and _is_whole(last):
            self._file.write(b"\n")
        elif last:
            self._file.truncate(start + len(tail) - len(last))


def _is_whole(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
