"""The objects of a JSON or JSON Lines file."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from transect.errors import InputError
from transect.files.text import MAX_FILE, Line, refuse_over
from transect.files.values import quoted

_SPACE = re.compile(r"\s*")
_WRAPPERS = ("data", "rows", "records", "items", "results", "answers", "responses", "verdicts", "tasks")


class Row(NamedTuple):
    """One record of a file, with the line on which it starts."""

    line: int
    fields: dict[str, Any]


class Broken(NamedTuple):
    """A line of a JSON Lines file that cannot be read."""

    line: Line
    problem: str
    remedy: str
    unfinished: bool = False  # the last line, cut short

    def error(self, path: Path) -> InputError:
        return InputError(self.problem, path=path, line=self.line.number, remedy=self.remedy)


OnBroken = Callable[[Broken], Row | None]


class _Twice(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if value is not fields[name] and value != fields[name]:
                raise _Twice(f"the field {quoted(name)} is given twice")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def read_objects(lines: Iterator[Line], path: Path, on_broken: OnBroken | None) -> Iterator[Row]:
    """Tell JSON Lines, which is streamed, from one JSON document by the content: names often lie."""
    head: list[Line] = []
    filled: list[Line] = []
    for line in lines:
        head.append(line)
        if line.text.strip():
            filled.append(line)
        if len(filled) == 2:
            break
    if not filled:
        return
    first = filled[0].text.strip()
    spread = first.endswith(("{", "[", ",")) and len(filled) > 1 and not filled[1].text.startswith('{"')
    if first.startswith("[") or spread or (len(filled) == 1 and ".json" in path.suffixes):
        yield from _document(chain(head, lines), path)
    else:
        yield from _lines(chain(head, lines), path, on_broken)


def _lines(lines: Iterable[Line], path: Path, on_broken: OnBroken | None) -> Iterator[Row]:
    for line in lines:
        if line.text.isspace() or line.text in ("", "\x1a"):
            continue
        read = _line(line)
        if isinstance(read, Row):
            yield read
        elif on_broken is None:
            raise read.error(path)
        elif mended := on_broken(read):
            yield mended


def _line(line: Line) -> Row | Broken:
    if line.oversized:
        return Broken(line, line.flaw, "Shorten or delete it.")
    try:
        fields = _DECODER.decode(line.text)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and not line.text.endswith("\n") and line.text.rstrip()[-1] != "}":
            problem = "the last line is half-written (not valid JSON)"
            return Broken(line, problem, "Finish or delete it: the lines before it are whole.", unfinished=True)
        oversized = not isinstance(error, json.JSONDecodeError | _Twice)  # too deep, or a number of too many digits
        line = line._replace(oversized=oversized)
        return Broken(line, _explain(error), "Each line must be one JSON object: mend or delete this one.")
    if not isinstance(fields, dict):
        return Broken(line, "the line is not a JSON object", 'Write each record as {"field": value, ...}.')
    if line.flaw:
        return Broken(line, line.flaw, "Mend the line, and save the file as UTF-8.")
    return Row(line.number, fields)


def _document(lines: Iterable[Line], path: Path) -> Iterator[Row]:
    refuse_over(path, path.stat().st_size, MAX_FILE)
    parts, size = [], 0
    for line in lines:
        if line.flaw:
            raise InputError(line.flaw, path=path, line=line.number, remedy="Save it as JSON Lines, in UTF-8.")
        parts.append(line.text)
        refuse_over(path, size := size + len(line.text), MAX_FILE)
    values = list(_values("".join(parts), path))
    if len(values) == 1 and isinstance(values[0][1], dict):
        values = [(values[0][0], value) for value in _unwrap(values[0][1])]
    header = values[0][1] if values and isinstance(values[0][1], list) else None
    for number, value in values[1:] if header else values:
        if header and isinstance(value, list) and len(value) == len(header):
            value = dict(zip(map(str, header), value, strict=True))
        if not isinstance(value, dict):
            problem = "the row is not as long as the header" if header else "this is not a JSON object"
            raise InputError(problem, path=path, line=number, remedy='Write a list of {"field": value, ...}.')
        yield Row(number, value)


def _values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """The items of a list, or values that follow one another, each with its line."""

    def skip(at: int) -> int:
        return _SPACE.match(text, at).end()  # type: ignore[union-attr]

    at, line, counted = skip(0), 1, 0
    in_list = text.startswith("[", at)
    at = skip(at + in_list)
    try:
        while at < len(text) and not (in_list and text[at] == "]"):
            line, counted = line + text.count("\n", counted, at), at
            value, at = _DECODER.raw_decode(text, at)
            yield line, value
            at = skip(at)
            at = skip(at + text.startswith(",", at))
        if in_list and text[at:].strip() != "]":
            raise json.JSONDecodeError("Extra data" if text[at:] else "The list is never closed", text, at)
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else line
        raise InputError(_explain(error), path=path, line=line, remedy="Mend the JSON there.") from None


def _unwrap(value: dict[str, Any]) -> list[Any]:
    """The records that a document's only object holds, or else that object."""
    lists = {name: items for name, items in value.items() if isinstance(items, list) and items}
    if "columns" in lists and "data" in lists and isinstance(lists["data"][0], list):
        return [lists["columns"], *lists["data"]]
    held = [name for name, items in lists.items() if isinstance(items[0], dict)]
    wrappers = held if len(value) == 1 else [name for name in held if name in _WRAPPERS]
    if len(wrappers) != 1:
        return [value]
    # A `system` beside the list is said of every record in it.
    shared = {"system": value["system"]} if "system" in value else {}
    return [shared | item if isinstance(item, dict) else item for item in lists[wrappers[0]]]


def _explain(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error).split(";")[0]
