"""A blind sheet: the rows that a person is shown, and the choices read back from it."""

import base64
import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.values import find_field, quoted, to_text
from transect.files.write_sheet import write_sheet

T = TypeVar("T")
ITEM, LABEL, NOTE = "item", "label", "note"
_UNDECIDED = ("", "?", "skip", "unsure")
_CELL = 16_000  # characters; a spreadsheet's cell holds 32,767 UTF-16 units


class Sheet(NamedTuple):
    """Each row maps the header's names to text. A person fills in `label` with one of `choices`, and perhaps `note`."""

    header: tuple[str, ...]
    rows: list[dict[str, str]]
    choices: tuple[str, ...]
    warning: str = ""  # for whoever drew it, not for the person who labels


def opaque(*parts: object) -> str:
    """An id that gives nothing away, and that no spreadsheet takes for a number or a date."""
    code = base64.b32encode(hashlib.sha256(json.dumps(parts).encode()).digest()).decode().lower()
    return f"q{code[:11]}"


def check_unused(path: Path) -> None:
    if path.exists():
        raise InputError("this file exists, and may hold someone's labels", path=path, remedy="Name a new file.")


def save_sheet(sheet: Sheet, path: Path) -> None:
    """A text too long for one cell goes on in further columns."""
    check_unused(path)
    spans = [
        (name, start)
        for name in sheet.header
        for start in range(0, max(1, *(len(row[name]) for row in sheet.rows)), _CELL)
    ]
    header = [f"{name} (part {start // _CELL + 1})" if start else name for name, start in spans]
    write_sheet(path, header, ([row[name][start : start + _CELL] for name, start in spans] for row in sheet.rows))


def read_choices(path: Path, items: Collection[str], choices: Mapping[str, T], remedy: str) -> dict[str, tuple[T, str]]:
    """Each labelled item's choice and note. Rows may be sorted, dropped or left blank; other columns are ignored."""
    found: dict[str, tuple[T, str]] = {}
    for line, fields in read_rows(path, expect=(ITEM, LABEL, NOTE)):
        item, label, note = (find_field(fields, [name]) for name in (ITEM, LABEL, NOTE))
        if not item or not label:
            problem = f"the column `{LABEL if item else ITEM}` is missing"
            raise InputError(problem, path=path, line=line, remedy="Keep the sheet's first row as it was.")
        name, choice = to_text(fields[item]).strip().lower(), to_text(fields[label]).strip().lower()
        if choice in _UNDECIDED:
            continue
        if name not in items:
            problem = f"item {quoted(name)} was not drawn from here"
            raise InputError(
                problem, path=path, line=line, remedy="Check that this is the right sheet for these results."
            )
        if choice not in choices:
            raise InputError(
                f"the label is {quoted(choice)}", path=path, line=line, remedy=f"{remedy}, or leave it empty."
            )
        if name in found and found[name][0] != choices[choice]:
            raise InputError(f"item {name} has two different labels", path=path, line=line, remedy="Keep one of them.")
        found[name] = choices[choice], to_text(fields[note]).strip() if note else ""
    if not found:
        raise InputError("no row has a label", path=path, remedy=f"{remedy} in the column `{LABEL}`.")
    return found
