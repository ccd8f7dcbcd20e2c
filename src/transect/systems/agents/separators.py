"""Read a page's numbers by the page's own decimal mark. In a German task, an English page's 1,250 is not 1.25."""

import re
from collections.abc import Iterable

from transect.cells import Lexicon
from transect.cells.parse.notation import number_text

_MIN_LEAD = 2  # one "version 2.0" says nothing about a page
_NUMBERS = {  # by their decimal mark
    mark: re.compile(rf"(?<![\d.,])(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{mark}]\d+)?|\d+[{mark}]\d+)(?![.,]?\d)")
    for mark, group in ((".", ","), (",", "."))
}
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def decimal_mark(texts: Iterable[str]) -> str:
    """The decimal mark of the numbers that can be read in only one way, or "" if too few of them tell."""
    lead = sum(_count_unambiguous(text, ".") - _count_unambiguous(text, ",") for text in texts)
    return "" if abs(lead) < _MIN_LEAD else "." if lead > 0 else ","


def in_task_notation(text: str, mark: str, lexicon: Lexicon) -> str:
    """A page's text, which has this decimal mark, with its numbers as the task's language writes them."""
    task_mark = "," if number_text("1,250", lexicon) == "1.250" else "."
    if mark in ("", task_mark):
        return text
    group = task_mark  # each mark groups the digits where the other is the decimal mark
    return _NUMBERS[mark].sub(lambda found: found[0].replace(group, "").replace(mark, task_mark), text)


def _count_unambiguous(text: str, mark: str) -> int:
    return sum(not _AMBIGUOUS.fullmatch(number) for number in _NUMBERS[mark].findall(text))
