"""OpenAI's batch files: requests out, results back by id. vLLM's `run-batch` reads and writes them too."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from transect.errors import InputError
from transect.files.atomic import replacing

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000
DISCOUNT = 0.5


@dataclass
class _Part:
    file: BinaryIO
    requests: int = 0
    size: int = 0


class BatchWriter:
    """Writes FILE, and FILE-2 and so on when a file is full or another model is asked: a batch holds only one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: list[Path] = []
        self._open: dict[object, _Part] = {}
        self._stack = ExitStack()
        _check_replaceable(path)

    def add(self, key: str, url: str, body: dict[str, Any]) -> None:
        entry = {"custom_id": key, "method": "POST", "url": url, "body": body}
        line = json.dumps(entry, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        part = self._open.get((url, body["model"]))
        if part is None or part.requests >= MOST_REQUESTS or part.size + len(line) > MOST_BYTES:
            part = self._open[url, body["model"]] = _Part(self._next_file())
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
    """The lines of results files by id. Only their places are held in memory."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._places: dict[str, list[tuple[Path, int]]] = {}
        self._asked: set[str] = set()
        self._answered: set[str] = set()
        for path in dict.fromkeys(paths):
            self._index(path)

    def take(self, key: str) -> Iterator[tuple[int, object]]:
        """The HTTP status and body of each result, the last one first: it may be a second try."""
        self.known(key)
        for path, offset in reversed(self._places.get(key, ())):
            with path.open("rb") as file:
                file.seek(offset)
                line = file.readline()
            yield _outcome(json.loads(line))

    def known(self, key: str) -> None:
        """This run has the request, whether or not it needs the result."""
        if key in self._places:
            self._asked.add(key)

    def notes(self) -> list[str]:
        unknown = [key for key in self._places if key not in self._asked]
        notes = []
        if failed := len(self._places) - len(self._answered):
            notes.append(f"{failed:,} of the batch's {len(self._places):,} lines failed at the provider.")
        if unknown:
            notes.append(
                f"{len(unknown):,} of the batch's {len(self._places):,} ids, such as {unknown[0][:64]!r}, match no "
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
                    self._places.setdefault(key, []).append((path, offset))
                    if status == 200:
                        self._answered.add(key)
                offset += len(line)


def _read_line(line: bytes, path: Path, number: int) -> tuple[str, int]:
    try:
        entry = json.loads(line)
    except ValueError:
        raise InputError("this line is not JSON", path=path, line=number, remedy="Fetch the file again.") from None
    if not (isinstance(entry, dict) and "custom_id" in entry and ("response" in entry or "error" in entry)):
        remedy = "Give --batch-in the batch's output file, whose lines have custom_id and response."
        raise InputError("this is not the result of a batch request", path=path, line=number, remedy=remedy)
    return str(entry["custom_id"]), _outcome(entry)[0]


def _outcome(entry: dict[str, Any]) -> tuple[int, object]:
    response = entry["response"] if isinstance(entry.get("response"), dict) else {}
    status = response.get("status_code", 200)
    if status == 200 and response.get("body") and not entry.get("error"):
        return 200, response["body"]
    return status if status in range(400, 600) else 500, response.get("body") or {"error": entry.get("error")}
