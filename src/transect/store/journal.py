"""Transect's own JSON Lines files: versioned, and appended so that a kill loses at most the line being written."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from transect.errors import InputError
from transect.files.atomic import sync_to_disk
from transect.records import Record
from transect.store.group_sync import GroupSync
from transect.versions import RECORD

R = TypeVar("R", bound=Record)
_CURRENT = b'{"format":%d,' % RECORD.version  # how every line that this version writes begins
# Readers outside Transect rely on these fields, so they are written even at their defaults.
_ALWAYS_WRITTEN = {"repeat": b'"repeat":0,', "verdicts": b'"verdicts":[],'}


def to_line(record: Record) -> bytes:
    """One record as a line, without the fields that hold their defaults."""
    try:
        body = record.model_dump_json(exclude_defaults=True).encode()
    except PydanticSerializationError:  # half of a surrogate pair, which UTF-8 cannot hold
        text = json.dumps(record.model_dump(exclude_defaults=True), ensure_ascii=False)
        body = text.encode("utf-8", "replace")
    defaults = b"".join(text for name, text in _ALWAYS_WRITTEN.items() if getattr(record, name, None) in (0, ()))
    start = _CURRENT + defaults
    if body == b"{}":
        start = start.removesuffix(b",")
    return start + body.removeprefix(b"{") + b"\n"


def from_line(kind: type[R], line: bytes, path: Path, number: int | None = None) -> R:
    """Read a stored record, migrating one of an earlier format and refusing one of a later."""
    try:
        if not line.startswith(_CURRENT):
            line = _upgrade(line, path, number)
        return kind.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    except (json.JSONDecodeError, UnicodeDecodeError):
        problem = "not JSON"
    raise InputError(f"damaged record ({problem})", path=path, line=number, remedy="Fix or delete the line.")


def read_journal(path: Path, kind: type[R]) -> Iterator[R]:
    """Yield the finished records. A file that does not exist has none, and a half-written last line is not one."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip() and (line.endswith(b"\n") or _is_valid_json(line)):
                yield from_line(kind, line, path, number)


class Journal:
    """Appends records, each with one write. Hold the folder's lock while it is open.

    `save` waits until its record is on the disk. Records from `append` are there once the journal is closed.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._is_new = not path.exists()
        self._appended = False
        self._group_sync = GroupSync(self._sync)
        self._file = path.open("a+b", buffering=0)
        self._repair_last_line()

    async def save(self, record: Record) -> None:
        """Append a record that was paid for, and wait until it is on the disk."""
        self.append(record)
        await self._group_sync.wait()

    def append(self, record: Record) -> None:
        self._appended = True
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
        if self._appended:
            self._sync()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self.close()

    def _sync(self) -> None:
        sync_to_disk(self._path)
        if self._is_new:
            sync_to_disk(self._path.parent)
            self._is_new = False

    def _repair_last_line(self) -> None:
        """If the last line lacks its newline, add one. If a kill left it half written, remove it."""
        start = self._file.seek(0, os.SEEK_END)
        tail = b""
        while start and b"\n" not in tail:
            size = min(start, max(len(tail), 1 << 16))
            start = self._file.seek(start - size)
            tail = self._file.read(size) + tail
        last = tail.rpartition(b"\n")[2]
        if last and _is_valid_json(last):
            self._file.write(b"\n")
        elif last:
            self._file.truncate(start + len(tail) - len(last))


def _upgrade(line: bytes, path: Path, number: int | None) -> bytes:
    fields = json.loads(line)
    return json.dumps(RECORD.upgrade(fields, path, number)).encode() if isinstance(fields, dict) else line


def _is_valid_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
