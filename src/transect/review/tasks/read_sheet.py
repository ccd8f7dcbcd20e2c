"""Reading a filled sheet. It may have been sorted, cut down, or saved again by any program."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.values import find_field, quoted, to_text
from transect.review.tasks.sheet import EDITABLE, HEADER, Item

_UNDECIDED = ("?", "skip", "unsure")
_SAME = {"approved": "approve", "rejected": "reject", "deleted": "delete", "remove": "delete", "changed": "change"}


@dataclass(frozen=True)
class Filled:
    """One row. `values` holds those of the editable columns that the sheet still has."""

    path: Path
    line: int
    item: Item | None  # None in a row that the expert added
    task: str
    label: str
    note: str
    values: dict[str, str]

    def fault(self, problem: str, remedy: str) -> InputError:
        return InputError(problem, path=self.path, line=self.line, remedy=remedy)


def read_filled(path: Path) -> Iterator[Filled]:
    for line, fields in read_rows(path, expect=HEADER):
        cells = {name: _cell(fields, name) for name in HEADER if find_field(fields, [name])}
        if "item" not in cells:
            remedy = "Keep the first row as `transect build sheet` wrote it."
            raise InputError("the column `item` is missing", path=path, line=line, remedy=remedy)
        parts = cells["item"].lower().split("-")
        if cells["item"] and not (len(parts) == len(Item._fields) and all(map(str.isalnum, parts))):
            remedy = "Leave that column as it was, and empty in a row that you add."
            raise InputError(f"the item is {quoted(cells['item'])}", path=path, line=line, remedy=remedy)
        label = unicodedata.normalize("NFKC", cells.get("label", "")).lower()
        row = Filled(
            path=path,
            line=line,
            item=Item(*parts) if cells["item"] else None,
            task=cells.get("task", ""),
            label="" if label in _UNDECIDED else _SAME.get(label, label),
            note=cells.get("note", ""),
            values={name: cells[name] for name in EDITABLE if name in cells},
        )
        if row.values.get("weight"):
            row.values["weight"] = to_text(_weight(row))
        yield row


def _cell(fields: dict[str, object], name: str) -> str:
    """A long text was spread over further columns."""
    text, part = to_text(fields[find_field(fields, [name]) or name]), 2
    while more := find_field(fields, [f"{name} (part {part})"]):
        text, part = text + to_text(fields[more]), part + 1
    return text.replace("\r\n", "\n").strip()


def _weight(row: Filled) -> float:
    text = unicodedata.normalize("NFKC", row.values["weight"]).lstrip("'").replace("−", "-").replace("–", "-")
    try:
        weight = float(re.sub(r",(?=\d\d?$)", ".", text))
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise row.fault(f"the weight is {quoted(row.values['weight'])}", "Write a number, below zero for a fault.")
    return weight
