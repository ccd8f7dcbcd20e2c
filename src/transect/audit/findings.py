"""What an audit concludes, and DIR/audit.json, where a results folder keeps it for the report."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from transect.files.atomic import write_text
from transect.records import Record
from transect.store.journal import from_line, to_line
from transect.store.lock import locked

AUDIT = "audit.json"
Level = Literal["problem", "caution", "ok", "unknown"]  # "unknown": the data at hand cannot tell
LEVELS: tuple[Level, ...] = ("problem", "caution", "ok", "unknown")


class Finding(Record):
    """One plain statement, and what to do about it. `check` is a stable name for programs."""

    level: Level
    check: str
    text: str
    next: str = ""
    subject: str = ""  # the judge or system that it is about


class Exhibit(Record):
    """A small table of display text."""

    title: str
    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
    gold: bool = False  # it names or quotes criteria, which no finding does


class Section(Record):
    """The result of one audit. `figures` holds its numbers as fractions, for programs."""

    name: str
    title: str
    findings: tuple[Finding, ...] = ()
    tables: tuple[Exhibit, ...] = ()
    figures: dict[str, JsonValue] = {}
    basis: dict[str, str] = {}  # a fingerprint of each file that it was computed from, by path inside DIR


class Audit(Record):
    sections: tuple[Section, ...] = ()


def exhibit(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> Exhibit:
    return Exhibit(title=title, headers=tuple(headers), rows=tuple(tuple(map(str, row)) for row in rows), note=note)


def basis_of(folder: Path) -> dict[str, str]:
    """Fingerprints of the grades and labels in a results folder. Take them before reading those files."""
    files = [folder / "grades.jsonl", *sorted(folder.glob("*/grades.jsonl")), folder / "corrections.jsonl"]
    return {path.relative_to(folder).as_posix(): _fingerprint(path) for path in files if path.is_file()}


def save_sections(folder: Path, sections: Iterable[Section], basis: dict[str, str]) -> None:
    """Replace the sections of the same names, and keep the others."""
    with locked(folder):
        kept = {section.name: section for section in _stored(folder)}
        kept |= {section.name: section.replace(basis=basis) for section in sections}
        write_text(folder / AUDIT, to_line(Audit(sections=tuple(kept.values()))).decode())


def load_audit(folder: Path) -> tuple[list[Section], list[Section]]:
    """The sections that describe the folder's present grades, and those that have gone stale."""
    stored = _stored(folder)
    basis = basis_of(folder) if stored else {}
    return [s for s in stored if s.basis == basis], [s for s in stored if s.basis != basis]


def _stored(folder: Path) -> tuple[Section, ...]:
    path = folder / AUDIT
    return from_line(Audit, path.read_bytes(), path).sections if path.exists() else ()


def _fingerprint(path: Path) -> str:
    # Scoring again may write the same lines in another order, which changes no finding.
    with path.open("rb") as file:
        lines = sorted(hashlib.sha256(line.strip()).digest() for line in file)
    return hashlib.sha256(b"".join(lines)).hexdigest()[:16]
