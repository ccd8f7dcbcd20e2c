"""Saved verdicts on rubric criteria."""

from collections.abc import Iterator
from pathlib import Path

from transect.errors import InputError
from transect.files.rows import Row, read_rows
from transect.files.values import find_field, listed, to_id, to_text, to_truth
from transect.formats.fields import (
    REPEAT_FIELDS,
    TASK_FIELDS,
    default_system,
    first_value,
    is_transect_line,
    read_count,
    read_id,
    read_system,
    read_turn,
    transect_record,
)
from transect.records import Verdict

_EXPECTED = ("task_id", "criterion_id", "met")


def read_verdicts(path: Path | str) -> Iterator[tuple[str, int, Verdict]]:
    """Stream (system, line, verdict). A line whose `met` is null or empty gives no verdict."""
    path = Path(path)
    default = default_system(path)
    is_empty = True
    for row in read_rows(path, expect=_EXPECTED):
        if verdict := _verdict(row, path):
            is_empty = False
            yield read_system(row, default), row.line, verdict
    if is_empty:
        remedy = 'Give lines such as {"task_id": "...", "criterion_id": "...", "met": true}.'
        raise InputError("there are no verdicts here", path=path, remedy=remedy)


def _verdict(row: Row, path: Path) -> Verdict | None:
    task_id, criterion_id = read_id(row, TASK_FIELDS, path), read_id(row, ("criterion_id",), path)
    field = find_field(row.fields, ("met",))
    if field is None:
        remedy = f"Add it as true, false or null. The fields here are: {listed(row.fields)}."
        raise InputError("there is no `met`", path=path, line=row.line, remedy=remedy)
    try:
        met = to_truth(row.fields[field], "met")
    except ValueError as error:
        raise InputError(str(error), path=path, line=row.line, remedy="Write true, false or null.") from None
    if met is None:
        return None
    fields = {
        "task_id": task_id,
        "criterion_id": criterion_id,
        "met": met,
        "repeat": read_count(row, REPEAT_FIELDS, path),
        "turn": read_turn(row),
        "judge": to_id(first_value(row, ("judge",))),
        "pass": read_count(row, ("pass",), path),
    }
    if is_transect_line(row, path):
        return transect_record(Verdict, row, path, **fields)
    reasons = {
        name: to_text(text) for name in ("explanation", "quote") if isinstance(text := row.fields.get(name), str)
    }
    return Verdict.model_validate(fields | reasons)
