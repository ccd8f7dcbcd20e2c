"""The objects of a JSON or JSON Lines file."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from transect.files.errors import FileError, FileProblem
from transect.files.text import MAX_FILE, TextLine, check_size
from transect.files.values import quoted

_SPACE = re.compile(r"\s*")
_END_OF_FILE_MARK = "\x1a"  # Ctrl-Z, which old Windows tools append
# Fields under which programs put the list of records.
_WRAPPERS = ("data", "rows", "records", "items", "results", "answers", "responses", "verdicts", "tasks")


class Row(NamedTuple):
    """One record of a file, with the line on which it starts."""

    line: int
    fields: dict[str, Any]


class BrokenLine(NamedTuple):
    """A line of a JSON Lines file that cannot be read, and why."""

    line: TextLine
    error: FileError


# Returns a row to use in place of the line, returns None to skip the line, or raises.
OnBroken = Callable[[BrokenLine], Row | None]


class _DuplicateFieldError(ValueError):
    def __init__(self, name: str) -> None:
        self.name = name


def _object_without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if value is not fields[name] and value != fields[name]:
                raise _DuplicateFieldError(name)
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object_without_duplicates, strict=False)


def read_objects(lines: Iterator[TextLine], path: Path, on_broken: OnBroken | None) -> Iterator[Row]:
    """The records of JSON Lines, which is streamed, or of one JSON document. The content decides, not the suffix."""
    head: list[TextLine] = []
    first_two: list[str] = []
    for line in lines:
        head.append(line)
        if line.text.strip():
            first_two.append(line.text)
        if len(first_two) == 2:
            break
    if first_two and _is_document(first_two, path):
        yield from _read_document(chain(head, lines), path)
    else:
        yield from _read_json_lines(chain(head, lines), path, on_broken)


def _is_document(first_two: list[str], path: Path) -> bool:
    """Whether a file is one JSON document, judging by its first two lines that are not blank."""
    first = first_two[0].strip()
    if first.startswith("["):
        return True
    if len(first_two) == 1:
        return ".json" in path.suffixes
    return first.endswith(("{", "[", ",")) and not first_two[1].startswith('{"')


def _read_json_lines(lines: Iterable[TextLine], path: Path, on_broken: OnBroken | None) -> Iterator[Row]:
    for line in lines:
        if line.text.isspace() or line.text in ("", _END_OF_FILE_MARK):
            continue
        parsed = _parse_line(line, path)
        if isinstance(parsed, Row):
            yield parsed
        elif on_broken is None:
            raise parsed
        elif replacement := on_broken(BrokenLine(line, parsed)):
            yield replacement


def _parse_line(line: TextLine, path: Path) -> Row | FileError:
    if line.error and line.error.cause is FileProblem.LINE_TOO_LONG:
        return line.error
    try:
        fields = _DECODER.decode(line.text)
    except (ValueError, RecursionError) as error:
        is_cut_short = not line.text.endswith("\n") and not line.text.rstrip().endswith("}")
        if isinstance(error, json.JSONDecodeError) and is_cut_short:  # perhaps in the middle of a character
            return FileError(FileProblem.HALF_WRITTEN, path, line.number)
        remedy = "Each line must be one JSON object: correct or delete this one."
        return line.error or _json_error(error, path, line.number, remedy)
    if not isinstance(fields, dict):
        return FileError(FileProblem.LINE_NOT_OBJECT, path, line.number)
    return line.error or Row(line.number, fields)


def _read_document(lines: Iterable[TextLine], path: Path) -> Iterator[Row]:
    """The records of a document: objects, or lists of values under a first list of names."""
    values = list(_top_level_values(_join(lines, path), path))
    if len(values) == 1 and isinstance(values[0][1], dict):
        line, wrapper = values[0]
        values = [(line, value) for value in _unwrap(wrapper)]
    header = values[0][1] if values and isinstance(values[0][1], list) else None
    for line, value in values[1:] if header else values:
        if header and isinstance(value, list) and len(value) == len(header):
            value = dict(zip(map(str, header), value, strict=True))
        if not isinstance(value, dict):
            raise FileError(FileProblem.ROW_LENGTH if header else FileProblem.ITEM_NOT_OBJECT, path, line)
        yield Row(line, value)


def _join(lines: Iterable[TextLine], path: Path) -> str:
    check_size(path, path.stat().st_size, MAX_FILE)
    texts, size = [], 0
    for line in lines:
        if line.error:
            raise line.error
        texts.append(line.text)
        size += len(line.text)
        check_size(path, size, MAX_FILE)
    return "".join(texts)


def _top_level_values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """The items of a list, or values that follow one another, each with its line."""

    def skip_space(position: int) -> int:
        return _SPACE.match(text, position).end()  # type: ignore[union-attr]

    position = skip_space(0)
    in_list = text.startswith("[", position)
    if in_list:
        position = skip_space(position + 1)
    line, counted_to = 1, 0
    try:
        while position < len(text) and not (in_list and text[position] == "]"):
            line += text.count("\n", counted_to, position)
            counted_to = position
            value, position = _DECODER.raw_decode(text, position)
            yield line, value
            position = skip_space(position)
            if text.startswith(",", position):
                position = skip_space(position + 1)
        if in_list and text[position:].strip() != "]":
            raise json.JSONDecodeError("Extra data" if text[position:] else "The list is never closed", text, position)
    except (ValueError, RecursionError) as error:
        raise _json_error(error, path, error.lineno if isinstance(error, json.JSONDecodeError) else line) from None


def _unwrap(wrapper: dict[str, Any]) -> list[Any]:
    """The records that a document's only object holds, or else that object."""
    lists = {name: items for name, items in wrapper.items() if isinstance(items, list) and items}
    if "columns" in lists and "data" in lists and isinstance(lists["data"][0], list):  # pandas' "split" layout
        return [lists["columns"], *lists["data"]]
    names = [name for name, items in lists.items() if isinstance(items[0], dict)]
    if len(wrapper) > 1:
        names = [name for name in names if name in _WRAPPERS]
    if len(names) != 1:
        return [wrapper]
    # A `system` beside the list applies to every record in it.
    shared = {"system": wrapper["system"]} if "system" in wrapper else {}
    return [shared | item if isinstance(item, dict) else item for item in lists[names[0]]]


def _json_error(error: ValueError | RecursionError, path: Path, line: int, remedy: str = "") -> FileError:
    if isinstance(error, json.JSONDecodeError):
        reason = error.msg.removesuffix(" at")  # the parser's fixed phrases, such as "Expecting value"
        return FileError(FileProblem.INVALID_JSON, path, line, remedy=remedy, reason=reason, column=error.colno)
    if isinstance(error, _DuplicateFieldError):
        problem = f"the field {quoted(error.name)} is given twice"
        return FileError(FileProblem.DUPLICATE_FIELD, path, line, problem=problem, remedy=remedy)
    cause = FileProblem.JSON_TOO_DEEP if isinstance(error, RecursionError) else FileProblem.NUMBER_TOO_LONG
    return FileError(cause, path, line, remedy=remedy)
