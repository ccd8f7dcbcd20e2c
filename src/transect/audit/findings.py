"""The result of an audit, and DIR/audit.json, where a results folder keeps it for the report."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from transect.files.atomic import write_text
from transect.records import Record
from transect.store.journal import from_line, to_line
from transect.store.lock import locked
from transect.store.results import CORRECTIONS, GRADES

AUDIT = "audit.json"
Level = Literal["problem", "caution", "ok", "unknown"]  # "unknown": there is not enough data to tell
LEVELS: tuple[Level, ...] = ("problem", "caution", "ok", "unknown")  # the most serious first


class Finding(Record):
    """One conclusion of an audit."""

    level: Level
    check: str  # a stable name, for programs
    text: str
    next: str = ""  # what to do about it
    subject: str = ""  # the judge or system that it is about
    not_computed: str = ""  # if it only says that a figure cannot be had: which, and what that takes, in a few words


class SectionTable(Record):
    """A small table whose cells are already formatted for display."""

    title: str
    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
    gold: bool = False  # it names or quotes criteria, so `report --no-gold` hides it. Findings never quote them


class Section(Record):
    """The result of one audit."""

    name: str
    title: str
    findings: tuple[Finding, ...] = ()
    tables: tuple[SectionTable, ...] = ()
    figures: dict[str, JsonValue] = {}  # its numbers, as fractions, for --json
    basis: dict[str, str] = {}  # the `input_hashes` of the folder when it was computed


class SavedAudit(Record):
    """The content of DIR/audit.json."""

    sections: tuple[Section, ...] = ()


def section_table(
    title: str, headers: Sequence[str], rows: Iterable[Sequence[object]], note: str = "", *, gold: bool = False
) -> SectionTable:
    """A table from rows of any values, which are turned into text."""
    texts = tuple(tuple(map(str, row)) for row in rows)
    return SectionTable(title=title, headers=tuple(headers), rows=texts, note=note, gold=gold)


def input_hashes(folder: Path) -> dict[str, str]:
    """A hash of each file of grades or labels in a results folder. Call it before reading those files."""
    paths = [folder / GRADES, *sorted(folder.glob(f"*/{GRADES}")), folder / CORRECTIONS]
    return {path.relative_to(folder).as_posix(): _hash_of_lines(path) for path in paths if path.is_file()}


def save_sections(folder: Path, sections: Iterable[Section], hashes: dict[str, str]) -> None:
    """Write sections to DIR/audit.json. They replace those of the same names, and the others stay."""
    with locked(folder):
        by_name = {section.name: section for section in _saved_sections(folder)}
        by_name |= {section.name: section.replace(basis=hashes) for section in sections}
        write_text(folder / AUDIT, to_line(SavedAudit(sections=tuple(by_name.values()))).decode())


def load_audit(folder: Path) -> tuple[list[Section], list[Section]]:
    """The saved sections: those that are current, and those whose grades or labels have changed since."""
    saved = _saved_sections(folder)
    hashes = input_hashes(folder) if saved else {}
    current = [section for section in saved if section.basis == hashes]
    stale = [section for section in saved if section.basis != hashes]
    return current, stale


def _saved_sections(folder: Path) -> tuple[Section, ...]:
    path = folder / AUDIT
    return from_line(SavedAudit, path.read_bytes(), path).sections if path.exists() else ()


def _hash_of_lines(path: Path) -> str:
    # Scoring again may write the same lines in another order, which changes no finding.
    with path.open("rb") as file:
        lines = sorted(hashlib.sha256(line.strip()).digest() for line in file)
    return hashlib.sha256(b"".join(lines)).hexdigest()[:16]
