"""A review sheet: the rows that a person is shown, and the one reader of the file that they send back."""

import base64
import hashlib
import json
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.values import find_field, quoted, to_text
from transect.files.write_sheet import write_sheet
from transect.records import Attachment

T = TypeVar("T")

# The columns that every sheet has.
ITEM = "item"
LABEL = "label"
NOTE = "note"

CANNOT_TELL = "unsure"
_UNDECIDED = ("?", "skip", CANNOT_TELL, "can't tell", "can’t tell", "cannot tell")  # labels that count as no label
_MAX_CELL_LENGTH = 16_000  # in characters; a spreadsheet's cell holds 32,767 UTF-16 units


class PageQuestion(NamedTuple):
    """A row's question as a page shows it. The sheet's own wording refers to columns, which a page does not have."""

    about: Literal["positive", "negative", "cell", "answer", "layout", "pair"]  # the first two are criteria
    text: str
    allowances: str = ""  # what else counts as right in a cell


@dataclass(frozen=True)
class Sheet:
    """Each row maps the header's names to text. A person fills in `label` with one of `choices`, and perhaps `note`."""

    header: tuple[str, ...]
    rows: list[dict[str, str]]
    choices: tuple[str, ...]
    questions: Mapping[str, PageQuestion] = field(default_factory=dict)  # by item, in a blind sheet
    warning: str = ""  # for whoever drew the sample, not for the person who labels it
    attachments: Mapping[str, Sequence[Attachment]] = field(default_factory=dict)  # by item; only a page shows them


@dataclass(frozen=True)
class FilledRow:
    """One row of a sheet that a person sent back."""

    path: Path
    line: int
    cells: Mapping[str, str]  # only the columns that the sheet still has

    @property
    def item(self) -> str:
        return self.cells[ITEM].lower()

    @property
    def label(self) -> str:
        """In lower case, and "" if the person did not decide."""
        label = unicodedata.normalize("NFKC", self.cells.get(LABEL, "")).lower()
        return "" if label in _UNDECIDED else label

    @property
    def note(self) -> str:
        return self.cells.get(NOTE, "")

    def error(self, problem: str, remedy: str) -> InputError:
        """An error that names this row's file and line."""
        return InputError(problem, path=self.path, line=self.line, remedy=remedy)


def with_attachment_names(prompt: str, attachments: Sequence[Attachment]) -> str:
    """A prompt for a sheet, which cannot hold files, and so says which ones to look at."""
    return f"{prompt}\n\nAttached: {', '.join(each.name for each in attachments)}" if attachments else prompt


def opaque_id(*parts: object) -> str:
    """A hash of `parts`. It reveals nothing, and starts with a letter so that no spreadsheet takes it for a number."""
    code = base64.b32encode(hashlib.sha256(json.dumps(parts).encode()).digest()).decode().lower()
    return f"q{code[:11]}"


def save_sheet(sheet: Sheet, path: Path) -> None:
    """Write a new CSV or XLSX file. A text that is too long for one cell continues in further columns."""
    if path.exists():
        raise InputError("this file exists, and may hold someone's labels", path=path, remedy="Name a new file.")
    columns = []  # each is a name of the header, and the offset at which its part of the text starts
    for name in sheet.header:
        longest = max(len(row[name]) for row in sheet.rows)
        columns += [(name, start) for start in range(0, max(longest, 1), _MAX_CELL_LENGTH)]
    header = [_part_name(name, start // _MAX_CELL_LENGTH + 1) for name, start in columns]
    rows = ([row[name][start : start + _MAX_CELL_LENGTH] for name, start in columns] for row in sheet.rows)
    write_sheet(path, header, rows)


def read_filled_sheet(path: Path, columns: Sequence[str], required: Sequence[str]) -> Iterator[FilledRow]:
    """The rows of a filled sheet, with those of `columns` that it has.

    The file may have been sorted, cut down, given more columns, or saved again in any format that `read_rows` reads.
    """
    for line, fields in read_rows(path, expect=columns):
        cells = {name: _whole_text(fields, name) for name in columns if find_field(fields, [name])}
        row = FilledRow(path, line, cells)
        for name in required:
            if name not in cells:
                raise row.error(f"the column `{name}` is missing", "Keep the sheet's first row as it was.")
        yield row


def read_choices(path: Path, items: Collection[str], choices: Mapping[str, T], remedy: str) -> dict[str, tuple[T, str]]:
    """Each labelled item of a blind sheet, with the value that `choices` gives its label, and its note.

    `remedy` tells a person what to write, such as "Write yes or no".
    """
    labelled: dict[str, tuple[T, str]] = {}
    for row in read_filled_sheet(path, (ITEM, LABEL, NOTE), required=(ITEM, LABEL)):
        if not row.label:
            continue
        if row.item not in items:
            problem = f"item {quoted(row.item)} was not drawn from here"
            raise row.error(problem, "Check that this is the right sheet for these results.")
        if row.label not in choices:
            raise row.error(f"the label is {quoted(row.label)}", f"{remedy}, or leave it empty.")
        if row.item in labelled and labelled[row.item][0] != choices[row.label]:
            raise row.error(f"item {row.item} has two different labels", "Keep one of them.")
        labelled[row.item] = choices[row.label], row.note
    if not labelled:
        raise InputError("no row has a label", path=path, remedy=f"{remedy} in the column `{LABEL}`.")
    return labelled


def read_notes(path: Path, subjects: Mapping[str, str]) -> Iterator[str]:
    """A line for each row of a blind sheet that has a note, or on which the person could not tell.

    `subjects` says what each item is about.
    """
    for row in read_filled_sheet(path, (ITEM, LABEL, NOTE), required=(ITEM, LABEL)):
        cannot_tell = row.cells[LABEL] and not row.label
        if row.item in subjects and (row.note or cannot_tell):
            label = "can't tell" if cannot_tell else row.label or "no label"
            yield f"{subjects[row.item]} ({label}){': ' if row.note else ''}{' '.join(row.note.split())}"


def _part_name(name: str, part: int) -> str:
    return name if part == 1 else f"{name} (part {part})"


def _whole_text(fields: Mapping[str, object], name: str) -> str:
    """A column's text, joined again if `save_sheet` spread it over several columns."""
    parts: list[str] = []
    while column := find_field(fields, [_part_name(name, len(parts) + 1)]):
        parts.append(to_text(fields[column]))
    return "".join(parts).strip()
