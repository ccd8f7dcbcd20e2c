"""The fields that lines of answers and of verdicts share: system, task id, repeat, turn and format version."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from transect.errors import InputError
from transect.files.rows import Row, stem
from transect.files.values import find_field, listed, to_count, to_id, to_text
from transect.records import Record
from transect.versions import RECORD

TASK_FIELDS = ("task_id", "instance_id", "id")
REPEAT_FIELDS = ("repeat", "trial_idx")
NOT_A_TURN = 0  # another program's `turn` may mean something else, which is harmless unless answers are revised
R = TypeVar("R", bound=Record)


def default_system(path: Path) -> str:
    """The name of a system whose lines give none: the file's stem, or the folder's name."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would rename a system after a link's target
    if path.is_dir():
        return to_id(path.name)
    return to_id(path.parent.name if stem(path) == "answers" and path.parent.name else stem(path))


def first_value(row: Row, names: Sequence[str]) -> Any:
    """The value of the first of these fields that is not empty."""
    for name in names:
        if row.fields.get(name) not in (None, ""):
            return row.fields[name]
    found = find_field(row.fields, names)
    return None if found is None else row.fields[found]


def read_system(row: Row, default: str) -> str:
    """The name of the system that a line is about."""
    return to_id(first_value(row, ("system",))) or default


def read_id(row: Row, names: Sequence[str], path: Path | None) -> str:
    """The id in the first of these fields that the line has. Raises InputError if there is none."""
    # An empty `task_id` is an error. The line's `id` must not replace it, since that may be a row number.
    name = find_field(row.fields, names)
    if name and (found := to_id(row.fields[name])):
        return found
    if name:
        raise InputError(f"`{name}` is empty, or not an id", path=path, line=row.line, remedy="Give a text or number.")
    others = f" (or {', '.join(f'`{name}`' for name in names[1:])})" if names[1:] else ""
    remedy = f"Add it. The fields here are: {listed(row.fields)}."
    raise InputError(f"there is no `{names[0]}`{others}", path=path, line=row.line, remedy=remedy)


def read_count(row: Row, names: Sequence[str], path: Path | None) -> int:
    """The whole number in the first of these fields, or 0. Raises InputError for any other value."""
    try:
        return to_count(first_value(row, names), find_field(row.fields, names) or names[0])
    except ValueError as error:
        raise InputError(str(error), path=path, line=row.line, remedy="Write 0, 1, 2 and so on.") from None


def read_turn(row: Row) -> int:
    """The line's turn, or 1 if it has none. Anything but a whole number from 1 up is `NOT_A_TURN`."""
    try:
        return to_count(to_text(first_value(row, ("turn",))).strip() or "1", "turn")
    except ValueError:
        return NOT_A_TURN


def misnumbered_turns(system: str) -> InputError:
    """For a system that has both revisions and a line at `NOT_A_TURN`: which answer came first is unknown."""
    return InputError(
        f"{system!r} has revised answers, and a line whose `turn` is 0 or not a whole number, but turns count from 1",
        remedy="Write 1 for a first answer, and 2, 3 and so on for its revisions.",
    )


def is_transect_line(row: Row, path: Path | None) -> bool:
    """Whether Transect wrote the line. Another program's fields may have our names and other meanings."""
    version = row.fields.get("format")
    if type(version) is not int or version < 1:
        return False
    RECORD.check(version, path, row.line)
    return True


def transect_record(kind: type[R], row: Row, path: Path | None, **read: object) -> R:
    """A line that Transect wrote, with all its fields. Those in `read` have been read already."""
    fields = RECORD.upgrade(row.fields, path, row.line) | read
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"
        raise InputError(problem, path=path, line=row.line, remedy="Correct the field, or delete it.") from None
