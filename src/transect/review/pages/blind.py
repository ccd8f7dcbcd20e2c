"""The two blind pages. Each gets its sheet's rows and nothing else, so it cannot show what the sheet hides."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from transect.audit.pairwise.files import read_pairs
from transect.errors import InputError
from transect.files.values import quoted
from transect.review.pages.html import Mode, Written, check_new_page, write_page
from transect.review.pairs import pair_sheet
from transect.review.sampling import draw_sample
from transect.review.sheet import ITEM, LABEL, NOTE, Sheet
from transect.store.results import find_systems

_SCRIPTS = ("find.js", "blind.js")
VERDICTS = Mode("verdicts", "Label verdicts", _SCRIPTS, "transect audit labels DIR FILE --reviewer NAME")
PAIRS = Mode("pairs", "Choose between answers", _SCRIPTS, "transect audit pairs ITEMS VERDICTS --labels FILE")
_SAVED = (ITEM, LABEL, NOTE)
_MANY_REPORTS = 60
# A sheet's question points at its columns, and the page has none.
_CRITERIA = {
    "Does the answer do what is described under gold?": ("merit", "Does the report do this?"),
    "Does the answer make the mistake described under gold?": ("fault", "Does the report make this mistake?"),
}


def write_verdicts_page(
    folder: Path, out: Path, *, size: int = 200, seed: int = 0, systems: Sequence[str] = ()
) -> Written:
    """Draw a sample of a results folder's verdicts, as `audit sample` does."""
    check_new_page(out)

    def deliver(sheet: Sheet) -> None:
        write_page(out, VERDICTS, map(_reworded, sheet.rows), _SAVED, choices=sheet.choices)

    sheet = draw_sample(folder, size, seed, systems, deliver)
    names = [system.name for system in find_systems(folder) if not systems or system.name in systems]
    named = _giveaways(names, (row["answer"] for row in sheet.rows), out)
    reports = {row["answer"] for row in map(_reworded, sheet.rows) if row["about"] != "cell"}
    reading = (
        f"The reviewer has {len(reports):,} reports to read. With fewer systems (--system), each gives more labels."
        if len(reports) > _MANY_REPORTS and len(names) > 1
        else ""
    )
    return Written(len(sheet.rows), tuple(filter(None, (sheet.warning, reading, *named))))


def write_pairs_page(items: Path, out: Path, *, size: int = 200, seed: int = 0) -> Written:
    """Draw a sample from a file of answer pairs, as `audit sample` does."""
    check_new_page(out)
    if items.is_dir():
        remedy = "`transect audit pairwise DIR/A DIR/B --out FOLDER` writes FOLDER/pairs.jsonl, with no judge."
        raise InputError("this is a folder, not a file of pairs", path=items, remedy=remedy)
    pairs = read_pairs(items)
    sheet = pair_sheet(pairs, size, seed)
    write_page(out, PAIRS, map(_reworded, sheet.rows), _SAVED, choices=sheet.choices)
    names = [name for pair in pairs.values() for name in (pair.system_a, pair.system_b)]
    answers = (row[side] for row in sheet.rows for side in ("first", "second"))
    return Written(len(sheet.rows), tuple(_giveaways(names, answers, out)))


def _reworded(row: Mapping[str, str]) -> dict[str, str]:
    ask = re.sub(r" Write (yes or no|first, second or tie)\.$", "", row["ask"])
    about, ask = _CRITERIA.get(ask, ("cell" if "gold" in row else "pair", ask))
    return {**row, "about": about, "ask": ask}


def _giveaways(names: Iterable[str], answers: Iterable[str], out: Path) -> list[str]:
    """Answers are shown as they were graded, so a name in one can only be pointed out."""
    texts, warnings = [text.lower() for text in set(answers)], []
    for name in sorted({name for name in names if len(name) > 2}):
        word = re.compile(rf"(?<![a-z0-9]){re.escape(name.lower())}(?![a-z0-9])")
        if found := sum(name.lower() in text and bool(word.search(text)) for text in texts):
            warnings.append(f"The system name {quoted(name)} occurs in the text of {found:,} of the answers shown.")
        if word.search(out.stem.lower()):
            warnings.append(f"The file's name holds the system name {quoted(name)}: rename it before you send it.")
    return warnings
