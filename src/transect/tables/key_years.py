"""Keys that name one event in two ways, by its number or by its year: "7th", "2018" and "2018 (7th)"."""

import re

from transect.cells import Match, Rule
from transect.cells.text import plain, split_asides
from transect.tables.gold import PreparedGold

_NUMBER = re.compile(r"\d+")
_YEAR = re.compile(r"(?:1[89]|20)\d\d")
_MAX_LENGTH = 100


def compare_number_and_year(gold: PreparedGold, column: int, expected: str, answer: str) -> Match | None:
    """The verdict on a key that did not match, if one side gives a year and the other a number. Else None."""
    if len(answer) > _MAX_LENGTH or not (wanted := _naming(expected)):
        return None
    value, notes = split_asides(plain(answer))
    if {wanted, _naming(value)} != {"year", "number"}:
        return None
    if len(notes) == 1 and _naming(notes[0]) == wanted:
        found = gold.compare[column](expected, notes[0])
        return Match(True, False, Rule.SAME_NUMBER) if found.match else found.doubted()
    if value.isdigit() and plain(expected).isdigit():  # nothing says that either counts events
        return None
    return Match(False, False, Rule.DIFFERENT_NUMBER)  # only a judge knows in which year the 7th was


def _naming(text: str) -> str:
    """Whether a text's only figure is a "year" or a small "number". Otherwise ""."""
    figures = _NUMBER.findall(text[:_MAX_LENGTH])
    if len(figures) != 1:
        return ""
    if _YEAR.fullmatch(figures[0]):
        return "year"
    return "number" if len(figures[0]) <= 3 else ""
