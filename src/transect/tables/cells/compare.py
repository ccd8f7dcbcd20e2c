"""The comparator of one column: settles blanks and equal text, then hands a pair to the rules of its kind."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import cast, get_args

from transect.errors import InputError
from transect.records.tasks import CellKind, Column
from transect.tables.cells.calendar import read_dates
from transect.tables.cells.dates import are_months, compare_dates, from_serial, is_date, is_day_first, normal_date
from transect.tables.cells.evidence import occurs
from transect.tables.cells.header import read_header
from transect.tables.cells.kinds import infer_kind, is_quantity, is_year, kind_of, sample, typed_kind
from transect.tables.cells.lists import compare_lists, items, normal_list, pair_items
from transect.tables.cells.markers import HEDGE, is_blank, is_marker
from transect.tables.cells.names import compare_names, core, offers_choice
from transect.tables.cells.numbers import NO_TOLERANCE, compare_numbers, is_rating, normal_number
from transect.tables.cells.places import find_place
from transect.tables.cells.prose import compare_prose
from transect.tables.cells.rules import Match
from transect.tables.cells.text import fold, plain, split_asides, squash
from transect.tables.cells.urls import compare_urls, is_url, read_addresses
from transect.tables.cells.words import words

DEFAULT_TOLERANCE = 0.05
_IDENTICAL, _SAME_TEXT = Match(True, True, "identical"), Match(True, True, "same-text")
_PADDED = re.compile(r"0\d+|\d+\.\d*[1-9]0+")  # 007 is not 7 and version 1.10 is not 1.1, where text is exact


class Comparator:
    """Compares the cells of one column. Get one from `comparator`."""

    def __init__(self, column: Column, gold_values: Sequence[str], *, key: bool, strict: bool) -> None:
        self.column, self.key, self.strict = column, key, strict
        self.header = header = read_header(column.name)
        self.kind: CellKind = infer_kind(column.name, gold_values) if column.kind == "auto" else column.kind
        self._by_value = column.kind == "auto" and not gold_values
        tolerance = DEFAULT_TOLERANCE if column.tolerance is None else column.tolerance
        if not (math.isfinite(tolerance) and tolerance >= 0):
            raise InputError(f"the tolerance {tolerance} is not a share of 0 or more", remedy="Write 5% as 0.05.")
        self.tolerance = NO_TOLERANCE if key or header.role in ("rank", "code") else Fraction(str(tolerance))
        if are_months(list(dict.fromkeys(gold_values))):
            self.header = header._replace(role="date")
        self._day_first = header.day_first
        if self._day_first is None and self.kind == "date":
            self._day_first = is_day_first(sample(gold_values))

    def compare(self, gold: str, answer: str) -> Match:
        """Whether the answer gives the gold's value."""
        if gold == answer:
            return _IDENTICAL
        if absent := self._absent(gold, answer):
            return absent
        kind = kind_of(gold, self.header) if self._by_value else self.kind
        if kind == "url" and (found := compare_urls(gold, answer, self.column.host_only and not self.key)):
            return found.doubted(
                self._by_value and not found.match and compare_urls(gold, answer, True) == (True, True, "same-host")
            )
        if plain(gold).casefold() == plain(answer).casefold():
            return _SAME_TEXT
        found = self._typed(gold, answer, kind)
        if not found.match and self.column.contains and not self.key and self._is_part(gold, answer):
            return Match(True, not self.strict, "part-of-gold")
        return found.doubted(found.match and HEDGE.search(plain(answer)) and not HEDGE.search(plain(gold)))

    def normal(self, text: str) -> str:
        """A form that two cells share only if they are surely the same value."""
        if self._is_absent(text):
            return "n/a" if is_marker(text) else "?" if plain(text) else ""
        kind = kind_of(text, self.header) if self._by_value else self.kind
        if kind == "url" and is_url(text):
            return "".join(read_addresses(text)[0])
        if kind == "list" and not is_quantity(text):
            return normal_list(text)
        written = from_serial(text) if self.column.kind == "date" else text
        if self._is_dated(text, kind) and (date := normal_date(written, self._day_first)):
            return date
        padded = kind != "number" and _PADDED.fullmatch(plain(text))
        if not padded and is_quantity(text) and (number := normal_number(text, self.header)):
            return number
        place = None if self.header.language or kind == "exact" else find_place(text)
        return squash(place.name if place else text)

    def loose(self, text: str) -> str:
        """A form in which cells that may match look alike, for finding candidates by string similarity."""
        if self.kind in ("number", "year", "date", "url") or is_quantity(text) or is_date(text):
            return self.normal(split_asides(plain(text))[0] or text)
        main = split_asides(plain(text))[0] or text
        place = find_place(main) or find_place(core(main)[0])
        return " ".join(words(place.name if place else core(main)[0])) or squash(text)

    def _is_absent(self, text: str) -> bool:
        # In a key, a word such as NA, None or Unknown may be a member's name.
        return is_blank(text) and not (self.key and re.fullmatch(r"[A-Za-z ]+", plain(text)))

    def _absent(self, gold: str, answer: str) -> Match | None:
        no_gold, no_answer = self._is_absent(gold), self._is_absent(answer)
        if not no_gold:
            # "Alive" in a column of dates is the gold's own way to say that there is none.
            valueless = no_answer and self.kind in ("date", "year", "number") and not re.search(r"\d", gold)
            return Match(False, not (valueless and is_marker(answer)), "blank") if no_answer else None
        if not plain(gold):
            return Match(no_answer, True, "no-gold")
        if not no_answer:
            # "Not released" or "0" may be another way to say that there is none.
            says_value = is_date(answer) or (is_quantity(answer) and re.search("[1-9]", answer))
            return Match(False, bool(says_value), "unexpected-value")
        if not is_marker(gold):
            return Match(True, not is_marker(answer), "no-value")
        if is_marker(answer) or not plain(answer):
            return Match(True, True, "no-value")
        return Match(False, False, "blank")

    def _is_dated(self, text: str, kind: CellKind) -> bool:
        if kind == "number":
            if self.header.unit and self.header.role != "year":
                return False
            if self.header.role in ("year", "date") or self.header.yearly:
                return is_year(text, self.header) or is_date(text)
            return is_date(text) and not re.fullmatch(r"\d+\.\d+", plain(text))
        return kind in ("date", "year") or typed_kind(text, self.header) in ("date", "year")

    def _dates(self, gold: str, answer: str, *, years: bool = False, strict: bool = False) -> Match | None:
        days = 0 if self.key else self.column.days
        found = compare_dates(
            gold, answer, days=days, strict=self.strict or strict, years=years, day_first=self._day_first
        )
        return found and found.doubted((self.key or self._by_value) and found.rule == "coarser-date")

    def _typed(self, gold: str, answer: str, kind: CellKind) -> Match:
        if self.column.kind == "date":
            gold = from_serial(gold)
        if kind == "exact":
            return self._exact(gold, answer)
        if kind in ("date", "year", "number"):
            dated = self._is_dated(gold, kind) and read_dates(gold)
            if dated and (found := self._dates(gold, answer, years=kind == "year")):
                # A lone 1948 is taken for a year, but may be a count.
                guessed = self._by_value and not self.header.role and plain(gold).isdigit()
                return found.doubted(guessed and not found.match)
            if dated and not dated.words and not (kind == "year" and is_quantity(answer)):
                return Match(False, not re.search(r"\d", answer) and self.column.kind == kind, "no-date")
            tolerance = self.tolerance if kind == "number" and not dated else NO_TOLERANCE
            if (kind == "number" or is_quantity(gold)) and (found := self._numbers(gold, answer, tolerance)):
                return found
        return self._textual(gold, answer, kind)

    def _numbers(self, gold: str, answer: str, tolerance: Fraction) -> Match | None:
        if not is_quantity(gold) and not re.search(r"\d", gold):
            return None  # "Ten Years After" or "千叶", in a column that is said to hold numbers
        found = compare_numbers(gold, answer, self.header, tolerance, self.strict)
        if found is None:
            return Match(False, False, "no-number") if is_quantity(gold) else None
        if not found.sure and found.match and squash(gold) == squash(answer):
            return _SAME_TEXT
        if self.column.kind != "auto" or self.column.tolerance is not None:
            return found
        if found.rule == "within-tolerance" and is_rating(gold):
            return Match(False, False, "different-rating")
        # One value is too little to show that a column holds measurements, or how near is near enough.
        near = (
            self._by_value and found.rule != "same-number" and compare_numbers(gold, answer, self.header, tolerance * 2)
        )
        return found.doubted(near and near.match)

    def _exact(self, gold: str, answer: str) -> Match:
        if squash(gold) == squash(answer) and not (is_quantity(gold) and "(" in gold + answer):
            return _SAME_TEXT
        if (
            is_date(gold)
            and is_date(answer)
            and (found := self._dates(gold, answer, strict=True))
            and found.rule == "same-date"
        ):
            return found
        padded = _PADDED.fullmatch(plain(gold)) or _PADDED.fullmatch(plain(answer))
        if is_quantity(gold) and is_quantity(answer):
            found = compare_numbers(gold, answer, self.header, NO_TOLERANCE, self.strict)
            return found if found and not (padded and found.match) else Match(False, True, "different-text")
        if self.key:  # a member may go by another name, however its column is declared
            return self._textual(gold, answer, "name")
        return Match(False, True, "different-text")

    def _textual(self, gold: str, answer: str, kind: CellKind) -> Match:
        """Names, lists and prose, whose cells may turn out to be addresses, dates or amounts."""
        if is_url(gold) and (found := compare_urls(gold, answer, False)):
            return found.doubted(not found.match)
        own = typed_kind(gold, self.header)
        if (
            own in ("date", "year")
            and (is_date(answer) or not is_quantity(answer))
            and (found := self._dates(gold, answer))
        ):
            return found.doubted(found.rule == "coarser-date")
        if own in ("number", "year") and is_quantity(answer) and kind != "list":
            tolerance = self.tolerance if self.column.tolerance is not None and own == "number" else NO_TOLERANCE
            found = compare_numbers(gold, answer, self.header, tolerance, self.strict)
            if found and not (found.match and _PADDED.fullmatch(plain(answer))):
                near = compare_numbers(gold, answer, self.header, self.tolerance)
                return found.doubted(own == "number" and near and near.match != found.match)
        if squash(gold) == squash(answer):
            return _SAME_TEXT
        found = self._item(gold, answer) if kind != "list" or len(items(gold)) == 1 else None
        if found and (found.match or found.sure):
            return found
        if offers_choice(gold, answer) and len(words(answer)) <= 12:
            return Match(False, False, "guess-list")
        listed = compare_lists(gold, answer, self._item) if kind == "list" or len(items(gold)) > 1 else None
        free = not self.key and (kind == "text" or self._by_value)
        if (listed and listed.match) or not free:
            return (
                listed
                if listed and (listed.match or kind == "list" or not found)
                else found or Match(False, False, "different-text")
            )
        prose = compare_prose(gold, answer, describes=self.header.role == "description")
        return found if found and not prose.match and prose.rule == "different-text" else prose

    def _item(self, gold: str, answer: str) -> Match:
        if (
            is_quantity(gold)
            and is_quantity(answer)
            and (found := compare_numbers(gold, answer, self.header, NO_TOLERANCE))
        ):
            return found
        if is_date(gold) and is_date(answer) and (found := self._dates(gold, answer)):
            return found
        found = compare_names(gold, answer)
        return found.doubted(self.header.language and found.rule == "same-place")

    def _is_part(self, gold: str, answer: str) -> bool:
        pairing = pair_items(gold, answer, self._item)
        return (pairing.paired > 0 and not pairing.extra) or (
            len(fold(answer)) > 1 and occurs(fold(answer), fold(gold))
        )


def comparator(
    column: Column, gold_values: Sequence[str] = (), *, key: bool = False, strict: bool = False
) -> Comparator:
    """The comparator of a column. `gold_values` settle an `auto` kind; without them each gold cell does.

    A key gets no tolerance. `strict` is for training rewards: a date must reach the gold's precision.
    """
    return Comparator(column, gold_values, key=key, strict=strict)


@lru_cache(maxsize=256)
def _single(kind: CellKind, name: str, tolerance: float | None) -> Comparator:
    return comparator(Column(name=name, kind=kind, tolerance=tolerance))


def as_text(value: object) -> str:
    """A cell from any value that a data frame may hold. None and NaN are empty, and 2005.0 is 2005."""
    if isinstance(value, str):
        return value
    if (
        value is None
        or (isinstance(value, float) and math.isnan(value))
        or str(type(value).__name__) in ("NAType", "NaTType")
    ):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, int) and value.bit_length() > 4000:
        return hex(value)  # Python refuses to print a larger one in decimal
    return ", ".join(map(as_text, value)) if isinstance(value, list | tuple) else str(value)


def compare_cell(
    gold: object, answer: object, *, kind: str = "auto", column: str = "", tolerance: float | None = None
) -> Match:
    """Compare one answer with its gold. `column` is the header, which may carry a unit or say "year"."""
    if kind not in get_args(CellKind):
        raise InputError(f"there is no cell kind {kind!r}", remedy=f"Use one of: {', '.join(get_args(CellKind))}.")
    if tolerance is not None and not (isinstance(tolerance, int | float) and 0 <= tolerance < math.inf):
        raise InputError(f"the tolerance {tolerance!r} is not a share of 0 or more", remedy="Write 5% as 0.05.")
    return _single(cast(CellKind, kind), as_text(column), tolerance).compare(as_text(gold), as_text(answer))
