"""Saved verdicts on rubric criteria."""

from collections.abc import Iterator
from pathlib import Path

from transect.errors import InputError
from transect.files.rows import Row, read_rows
from transect.files.values import find_field, listed, to_id, to_text, to_truth
from transect.formats.fields import (
    REPEAT_FIELDS,
    TASK_FIELDS,
    count_of,
    default_system,
    id_of,
    is_ours,
    our_record,
    system_of,
    value_of,
)
from transect.records import Verdict

_EXPECTED = ("task_id", "criterion_id", "met")


def read_verdicts(path: Path | str) -> Iterator[tuple[str, int, Verdict]]:
    """Stream (system, line, verdict). A line whose `met` is null or empty gives no verdict."""
    path = Path(path)
    default = default_system(path)
    empty = True
    for row in read_rows(path, expect=_EXPECTED):
        if verdict := _verdict(row, path):
            empty = False
            yield system_of(row, default), row.line, verdict
    if empty:
        remedy = 'Give lines such as {"task_id": "...", "criterion_id": "...", "met": true}.'
        raise InputError("there are no verdicts here", path=path, remedy=remedy)


def _verdict(row: Row, path: Path) -> Verdict | None:
    task_id, criterion_id = id_of(row, TASK_FIELDS, path), id_of(row, ("criterion_id",), path)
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
    read = {
        "task_id": task_id,
        "criterion_id": criterion_id,
        "met": met,
        "repeat": count_of(row, REPEAT_FIELDS, path),
        "judge": to_id(value_of(row, ("judge",))),
        "pass": count_of(row, ("pass",), path),
    }
    if is_ours(row, path):
        return our_record(Verdict, row, path, **read)
    reasons = {
        name: to_text(text) for name in ("explanation", "quote") if isinstance(text := row.fields.get(name), str)
    }
    return Verdict.model_validate(read | reasons)
