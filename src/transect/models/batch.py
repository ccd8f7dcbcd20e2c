"""Write requests to OpenAI batch files, and read their results. vLLM's `run-batch` uses the same format."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from transect.errors import InputError
from transect.files.atomic import replacing

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
DISCOUNT = 0.5  # the share of the list price that a batch costs


@dataclass
class _BatchFile:
    file: BinaryIO
    requests: int = 0
    size: int = 0


class BatchWriter:
    """Writes FILE, then FILE-2 and so on when a file is full. Each model gets its own file, as the API requires."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: list[Path] = []
        self._open: dict[object, _BatchFile] = {}
        self._stack = ExitStack()
        _check_replaceable(path)

    def add(self, key: str, url: str, body: dict[str, Any]) -> None:
        """Append one request. Its cache key is its id."""
        entry = {"custom_id": key, "method": "POST", "url": url, "body": body}
        line = json.dumps(entry, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        part = self._open.get((url, body["model"]))
        if part is None or part.requests >= MAX_REQUESTS or part.size + len(line) > MAX_BYTES:
            part = self._open[url, body["model"]] = _BatchFile(self._next_file())
        part.file.write(line)
        part.requests += 1
        part.size += len(line)

    def close(self, error: BaseException | None) -> None:
        """Put the files in place, unless `error` ended the work early."""
        if error is None and not self.files:  # an earlier run's requests must not be submitted again
            self._next_file()
            self.files.clear()
        self._open.clear()
        self._stack.__exit__(None if error is None else type(error), error, None)

    def _next_file(self) -> BinaryIO:
        number = len(self.files) + 1
        path = self.path if number == 1 else self.path.with_stem(f"{self.path.stem}-{number}")
        _check_replaceable(path)
        self.files.append(path)
        return self._stack.enter_context(self._stack.enter_context(replacing(path)).open("wb"))


def _check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise InputError("this is a folder", path=path, remedy="Name a file for --batch-out.")
    if path.exists():
        with path.open("rb") as file:
            start = file.read(200)
        if start and not (start.startswith(b'{"custom_id":') and b'"method":"POST"' in start):
            raise InputError("this file holds something other than batch requests", path=path, remedy="Name another.")


class BatchResults:
    """The lines of results files, by request id. Only file offsets are held in memory."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._offsets: dict[str, list[tuple[Path, int]]] = {}
        self._matched: set[str] = set()
        self._succeeded: set[str] = set()
        for path in dict.fromkeys(paths):
            self._index(path)

    def read(self, key: str) -> Iterator[tuple[int, object]]:
        """The HTTP status and body of each result, latest first, since a later one may be a retry."""
        self.mark_matched(key)
        for path, offset in reversed(self._offsets.get(key, ())):
            with path.open("rb") as file:
                file.seek(offset)
                line = file.readline()
            yield _status_and_body(json.loads(line))

    def mark_matched(self, key: str) -> None:
        """Record that this run has this request, so that its result is not reported as unmatched."""
        if key in self._offsets:
            self._matched.add(key)

    def notes(self) -> list[str]:
        """Warnings for the bill about failed and unmatched results."""
        unknown = [key for key in self._offsets if key not in self._matched]
        notes = []
        if failed := len(self._offsets) - len(self._succeeded):
            notes.append(f"{failed:,} of the batch's {len(self._offsets):,} lines failed at the provider.")
        if unknown:
            notes.append(
                f"{len(unknown):,} of the batch's {len(self._offsets):,} ids, such as {unknown[0][:64]!r}, match no "
                "request of this run. They were read before, or the model, options or inputs differ from --batch-out's."
            )
        return notes

    def _index(self, path: Path) -> None:
        if not path.is_file():
            raise InputError("no such file", path=path, remedy="Give --batch-in the batch's output file.")
        offset = 0
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    key, status = _read_line(line, path, number)
                    self._offsets.setdefault(key, []).append((path, offset))
                    if status == 200:
                        self._succeeded.add(key)
                offset += len(line)


def _read_line(line: bytes, path: Path, number: int) -> tuple[str, int]:
    try:
        entry = json.loads(line)
    except ValueError:
        raise InputError("this line is not JSON", path=path, line=number, remedy="Fetch the file again.") from None
    if not (isinstance(entry, dict) and "custom_id" in entry and ("response" in entry or "error" in entry)):
        remedy = "Give --batch-in the batch's output file, whose lines have custom_id and response."
        raise InputError("this is not the result of a batch request", path=path, line=number, remedy=remedy)
    return str(entry["custom_id"]), _status_and_body(entry)[0]


def _status_and_body(entry: dict[str, Any]) -> tuple[int, object]:
    response = entry["response"] if isinstance(entry.get("response"), dict) else {}
    status = response.get("status_code", 200)
    if status == 200 and response.get("body") and not entry.get("error"):
        return 200, response["body"]
    return status if status in range(400, 600) else 500, response.get("body") or {"error": entry.get("error")}
