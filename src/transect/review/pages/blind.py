"""The pages for verdicts and for pairs. Each holds only its sheet's rows, so it cannot reveal what the sheet hides."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from transect.audit.pairwise.files import read_pairs
from transect.errors import InputError
from transect.files.values import quoted
from transect.review.pages.html import PageMode, WrittenPage, check_new_page, write_page
from transect.review.pairs import pair_sheet
from transect.review.sampling import draw_sample
from transect.review.sheet import CANNOT_TELL, ITEM, LABEL, NOTE, Sheet
from transect.store.results import find_systems

_SCRIPTS = ("find.js", "blind.js")
_VERDICTS = PageMode("verdicts", "Label verdicts", _SCRIPTS, "transect audit labels DIR FILE --reviewer NAME")
_PAIRS = PageMode("pairs", "Choose between answers", _SCRIPTS, "transect audit pairs ITEMS VERDICTS --labels FILE")


def write_verdicts_page(
    folder: Path, out: Path, *, size: int = 200, seed: int = 0, systems: Sequence[str] = (), doubts: bool = False
) -> WrittenPage:
    """Draw a sample of a results folder's verdicts, as `audit sample` does, and write a page for labelling it."""
    check_new_page(out)
    sheet = draw_sample(
        folder, size, seed, systems, lambda drawn: _write_blind_page(out, _VERDICTS, drawn), doubts=doubts
    )
    names = [system.name for system in find_systems(folder) if not systems or system.name in systems]
    warnings = [sheet.warning] if sheet.warning else []
    warnings += _revealed_name_warnings(names, (row["answer"] for row in sheet.rows), out)
    return WrittenPage(len(sheet.rows), tuple(warnings))


def write_pairs_page(items: Path, out: Path, *, size: int = 200, seed: int = 0) -> WrittenPage:
    """Draw a sample from a file of answer pairs, as `audit sample` does, and write a page for choosing between them."""
    check_new_page(out)
    if items.is_dir():
        remedy = "`transect audit pairwise DIR/A DIR/B --out FOLDER` writes FOLDER/pairs.jsonl, with no judge."
        raise InputError("this is a folder, not a file of pairs", path=items, remedy=remedy)
    pairs = read_pairs(items)
    sheet = pair_sheet(pairs, size, seed)
    _write_blind_page(out, _PAIRS, sheet)
    names = [name for pair in pairs.values() for name in (pair.system_a, pair.system_b)]
    answers = (row[side] for row in sheet.rows for side in ("first", "second"))
    return WrittenPage(len(sheet.rows), tuple(_revealed_name_warnings(names, answers, out)))


def _write_blind_page(out: Path, mode: PageMode, sheet: Sheet) -> None:
    rows = []
    for row in sheet.rows:
        question = sheet.questions[row[ITEM]]
        rows.append(row | {"about": question.about, "ask": question.text, "allowances": question.allowances})
    write_page(out, mode, rows, (ITEM, LABEL, NOTE), sheet.attachments, choices=(*sheet.choices, CANNOT_TELL))


def _revealed_name_warnings(names: Iterable[str], answers: Iterable[str], out: Path) -> Iterator[str]:
    """Answers must be shown exactly as they were graded, so a system's name in one is reported and not removed."""
    texts = [text.lower() for text in set(answers)]
    for name in sorted({name for name in names if len(name) > 2}):
        whole_word = re.compile(rf"(?<![a-z0-9]){re.escape(name.lower())}(?![a-z0-9])")
        if occurrences := sum(name.lower() in text and bool(whole_word.search(text)) for text in texts):
            yield f"The system name {quoted(name)} occurs in the text of {occurrences:,} of the answers shown."
        if whole_word.search(out.stem.lower()):
            yield f"The file's name holds the system name {quoted(name)}: rename it before you send it."
