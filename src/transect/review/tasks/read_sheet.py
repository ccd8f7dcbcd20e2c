"""The rows of a filled task sheet, with their item, label and weight parsed."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from transect.errors import InputError
from transect.files.values import quoted, to_text
from transect.review.sheet import ITEM, FilledRow, read_filled_sheet
from transect.review.tasks.sheet import EDITABLE, HEADER, RowId, normalized, values_hash

ALIAS = "alias"  # a column of sheets that list the gold
PAGE = "page"  # a column of the files that a page saves: the page's id, a hyphen, and the time of saving
EXPORT_AGAIN = "Export a new sheet with `transect build sheet`, and do it there."
_LABEL_VARIANTS = {
    "approved": "approve",
    "rejected": "reject",
    "deleted": "delete",
    "remove": "delete",
    "changed": "change",
}


@dataclass(frozen=True)
class TaskSheetRow:
    """One row as the reviewer left it."""

    source: FilledRow
    id: RowId | None  # None in a row that the reviewer added
    task: str  # as the column `task` has it
    label: str
    note: str
    values: dict[str, str]  # those of the editable columns that the sheet still has

    @property
    def has_all_values(self) -> bool:
        return len(self.values) == len(EDITABLE)

    @property
    def is_edited(self) -> bool:
        """Whether the row's values differ from those that it was exported with."""
        return self.id is not None and self.has_all_values and values_hash(self.values) != self.id.content

    @property
    def alias(self) -> str:
        return self.source.cells.get(ALIAS, "")

    def check_characters_kept(self, old_text: str) -> None:
        """Raise if characters outside ASCII have turned into question marks or replacement characters."""
        old, new = normalized(old_text), normalized(self.values.get("text", old_text))
        new_question_marks = new.count("?") - old.count("?")
        lost = len(re.findall(r"[^ -~]", old)) - len(re.findall(r"[^ -~]", new))
        if new.count("\ufffd") > old.count("\ufffd") or 0 < lost <= 2 * new_question_marks:
            remedy = "Save the sheet as XLSX or as CSV UTF-8."
            raise self.error("the text has lost characters that the file's encoding cannot hold", remedy)

    def error(self, problem: str, remedy: str) -> InputError:
        """An error that names this row's file and line."""
        return self.source.error(problem, remedy)


def read_task_sheet(path: Path) -> Iterator[TaskSheetRow]:
    """The rows of a sheet from `transect build sheet`, or of the file that a tasks page saved."""
    for row in read_filled_sheet(path, (*HEADER, ALIAS, PAGE), required=[ITEM]):
        row_id = _row_id(row)
        values = {name: _unix_line_ends(row.cells[name]) for name in EDITABLE if name in row.cells}
        if values.get("weight"):
            values["weight"] = to_text(_weight(values["weight"], row))
        yield TaskSheetRow(
            source=row,
            id=row_id,
            task=row.cells.get("task", ""),
            label=_LABEL_VARIANTS.get(row.label, row.label),
            note=_unix_line_ends(row.note),
            values=values,
        )


def _row_id(row: FilledRow) -> RowId | None:
    if not row.item:
        return None
    hashes = row.item.split("-")
    if len(hashes) != len(RowId._fields) or not all(map(str.isalnum, hashes)):
        remedy = "Leave that column as it was, and empty in a row that you add."
        raise row.error(f"the item is {quoted(row.cells[ITEM])}", remedy)
    return RowId(*hashes)


def _unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")


def _weight(written: str, row: FilledRow) -> float:
    """Accepts a decimal comma, a typographic minus, and the apostrophe that makes a spreadsheet cell text."""
    text = unicodedata.normalize("NFKC", written).lstrip("'").replace("−", "-").replace("–", "-")
    try:
        weight = float(re.sub(r",(?=\d\d?$)", ".", text))
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise row.error(f"the weight is {quoted(written)}", "Write a number, below zero for a negative criterion.")
    return weight
