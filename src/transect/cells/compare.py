"""The comparator of one column: settles blanks and equal text, then hands a pair to the rules of its kind."""

import re
from collections.abc import Sequence
from fractions import Fraction

from transect.cells.blanks import is_blank, is_hedged, is_marker, is_vague
from transect.cells.column import read_header
from transect.cells.column_kind import infer_kind, is_quantity, is_year, may_be_typed, sample, typed_kind
from transect.cells.match.dates import are_months, compare_dates, from_serial, is_date, is_day_first, normal_date
from transect.cells.match.hours import compare_hours
from transect.cells.match.lists import compare_lists, equally_long, items, normal_list, pair_items, share_nothing
from transect.cells.match.names import compare_names, core, offers_choice
from transect.cells.match.numbers import NO_TOLERANCE, compare_numbers, is_one_off, normal_number
from transect.cells.match.people import unrelated_people
from transect.cells.match.places import adds_division, find_place
from transect.cells.match.prose import compare_prose, lists_more
from transect.cells.match.urls import compare_urls, read_addresses
from transect.cells.parse.dates import read_dates, whole_day
from transect.cells.parse.quantities import read_quantity
from transect.cells.parse.words import denies, terms, words
from transect.cells.patterns import lazy
from transect.cells.result import Match
from transect.cells.search import occurs
from transect.cells.text import fold, plain, remembered, split_asides, squash
from transect.records.tasks import CellKind, Column

DEFAULT_TOLERANCE = 0.05
MAX_CELL = 20_000  # characters: longer cells are only tested for being the same text
_IDENTICAL, _SAME_TEXT = Match(True, True, "identical"), Match(True, True, "same-text")
_SAME_NUMBER, _SAME_DATE = Match(True, True, "same-number"), Match(True, True, "same-date")
_DIFFERENT = Match(False, True, "different-text")
# Outside a column of numbers, 007 is not 7, version 1.10 is not 1.1, and (1) is not negative.
_LITERAL = lazy(r"0\d+|\d+\.\d*[1-9]0+|\(\d+\)")
_SHORT_YEAR = lazy(r"'(\d\d)[年년]?")
_GROUPED = lazy(r"[1-9]\d{0,2}(?:,\d{3})+")


def _same_digits(gold: str, answer: str) -> bool:
    """The commonest unequal pair, 1234 and 1,234, needs no reading."""
    bare, grouped = (gold, answer) if len(gold) < len(answer) else (answer, gold)
    return grouped.replace(",", "") == bare and bool(_GROUPED.fullmatch(grouped))


class Comparator:
    """Compares the cells of one column. Get one from `comparator`."""

    def __init__(self, column: Column, gold_values: Sequence[str], *, key: bool, strict: bool) -> None:
        self.column, self.key, self.strict = column, key, strict
        self.header = header = read_header(column.name)
        self.kind: CellKind = infer_kind(column.name, gold_values) if column.kind == "auto" else column.kind
        self._by_value = column.kind == "auto" and not gold_values
        tolerance = DEFAULT_TOLERANCE if column.tolerance is None else column.tolerance
        self.tolerance = NO_TOLERANCE if key or header.role in ("rank", "code") else Fraction(str(tolerance))
        if are_months(gold_values):
            self.header = header._replace(role="date")
        self._normal_forms = remembered(self._normal)
        self._day_first = header.day_first
        if self._day_first is None and self.kind == "date":
            self._day_first = is_day_first(sample(gold_values))

    def compare(self, gold: str, answer: str) -> Match:
        """Whether the answer gives the gold's value."""
        if gold == answer:
            return _IDENTICAL
        if self.kind == "number" and self.header.role in ("", "amount") and _same_digits(gold, answer):
            return _SAME_NUMBER
        if self.kind == "date" and (day := whole_day(gold)) and day == whole_day(answer):
            return _SAME_DATE
        if absent := self._absent(gold, answer):
            return absent
        kind = self._kind_of(gold)
        if kind == "url" and (found := compare_urls(gold, answer, self.column.host_only and not self.key)):
            return found.doubted(self._by_value and not found.match)
        if plain(gold).casefold() == plain(answer).casefold():
            return _SAME_TEXT
        if max(len(gold), len(answer)) > MAX_CELL:
            return _SAME_TEXT if squash(gold) == squash(answer) else _DIFFERENT.doubted()
        found = self._typed(gold, answer, kind)
        if not found.match and (is_date(gold) != is_date(answer) or squash(gold) == squash(answer)):
            # 1948 and 昭和23年 are one value, even in a column of numbers or of exact text.
            found = _SAME_TEXT if self.normal(gold) == self.normal(answer) else found
        if not found.match and self.column.contains and not self.key and self._is_part(gold, answer):
            return Match(True, not self.strict, "part-of-gold")
        vague = self.strict and is_vague(answer) and not is_vague(gold)
        return found.doubted(found.match and (vague or (is_hedged(answer) and not is_hedged(gold))))

    def normal(self, text: str) -> str:
        """A form that two cells share only if they are surely the same value."""
        return self._normal_forms(text)

    def _normal(self, text: str) -> str:
        if self._is_absent(text):
            return "n/a" if is_marker(text) else "?" if plain(text) else ""
        kind = self._kind_of(text)
        if kind == "url" and (addresses := read_addresses(text)):
            return " ".join(sorted(address.host + address.page for address in addresses))
        if kind == "list" and len(items(text)) > 1 and not is_date(text):
            return normal_list(text)
        if kind in ("date", "year") or self.header.role in ("date", "year") or may_be_typed(text):
            written = from_serial(text) if self.column.kind == "date" else text
            if self._is_dated(text, kind) and (date := normal_date(written, self._day_first)):
                return date
            literal = kind in ("date", "year") or (kind != "number" and _LITERAL.fullmatch(plain(text)))
            if not literal and is_quantity(text) and (number := normal_number(text, self.header)):
                return number
        place = None if self.header.language or kind == "exact" else find_place(text)
        return squash(place.name if place else text)

    def loose(self, text: str) -> str:
        """A form in which cells that may match look alike, for finding candidates by string similarity."""
        if self.kind in ("number", "year", "date", "url") or (
            may_be_typed(text) and (is_quantity(text) or is_date(text))
        ):
            return self.normal(split_asides(plain(text))[0] or text)
        main = split_asides(plain(text))[0] or text
        place = find_place(main) or find_place(core(main)[0])
        return " ".join(words(place.name if place else core(main)[0])) or squash(text)

    def _kind_of(self, cell: str) -> CellKind:
        # One cell of words cannot show whether its column holds names, lists or prose.
        return (typed_kind(cell, self.header) or "text") if self._by_value else self.kind

    def _is_absent(self, text: str) -> bool:
        # In a key, a word such as NA, None or Unknown may be a member's name.
        return is_blank(text) and not (self.key and re.fullmatch(r"[A-Za-z ]+", plain(text)))

    def _absent(self, gold: str, answer: str) -> Match | None:
        no_gold, no_answer = self._is_absent(gold), self._is_absent(answer)
        if not no_gold:
            # "No sponsor", or "Alive" in a column of dates, is the gold's own way to say that there is none.
            if not no_answer:
                return None
            typed = self.kind in ("date", "year", "number") and is_marker(answer)
            return Match(False, not ((typed and not re.search(r"\d", gold)) or denies(gold)), "blank")
        if not plain(gold):
            return Match(no_answer, True, "no-gold")
        if not no_answer and is_marker(answer):  # NA in a key
            return Match(True, False, "no-value")
        if not no_answer:
            # "Not released" or "0" may be another way to say that there is none.
            says_value = is_date(answer) or (is_quantity(answer) and re.search("[1-9]", answer))
            return Match(False, bool(says_value), "unexpected-value")
        if not is_marker(gold):
            return Match(True, not is_marker(answer), "no-value")
        if is_marker(answer) or not plain(answer):
            return Match(True, not re.search(r"\d", plain(answer)), "no-value")  # "N/A (1900)" has it both ways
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
        if self.column.kind == "date" or (self.header.role == "date" and is_date(answer) and from_serial(gold) != gold):
            gold, kind = from_serial(gold), "date"
        if kind == "exact":
            return self._exact(gold, answer).doubted(self._by_value and squash(answer)[-4:] == squash(gold)[-4:])
        hours = None if self.key or self.header.role == "duration" else compare_hours(gold, answer)
        if hours and not (is_date(gold) or (hours.match and is_quantity(gold) and is_quantity(answer))):
            return hours
        if kind in ("date", "year", "number"):
            dated = self._is_dated(gold, kind) and read_dates(gold)
            if dated and (found := self._dates(gold, answer, years=kind == "year")):
                # A lone 1948 is taken for a year, but may be a count.
                guessed = self._by_value and not self.header.role and plain(gold).isdigit()
                return found.doubted(guessed and not found.match)
            if kind == "year" and (short := _SHORT_YEAR.fullmatch(plain(answer))) and short[1] == plain(gold)[2:4]:
                return Match(True, False, "coarser-date")
            if dated and not dated.words and not (kind == "year" and is_quantity(answer)):
                return Match(False, not re.search(r"\d", answer) and self.column.kind == kind, "no-date")
            tolerance = self.tolerance if kind == "number" and not dated else NO_TOLERANCE
            if (kind == "number" or is_quantity(gold)) and (found := self._numbers(gold, answer, tolerance)):
                return found
        return self._textual(gold, answer, kind)

    def _numbers(self, gold: str, answer: str, tolerance: Fraction) -> Match | None:
        if not is_quantity(gold) and not re.search(r"\d", gold):
            return None  # "Ten Years After" or "千叶", in a column that is said to hold numbers
        name = self.column.name.casefold()
        if name and answer.casefold().endswith(name) and (read := read_quantity(answer)) and read.words == fold(name):
            answer = answer[: -len(name)]  # 66승 under 승
        found = compare_numbers(gold, answer, self.header, tolerance, self.strict)
        if found is None:
            return Match(False, False, "no-number") if is_quantity(gold) else None
        if self.header.role == "code" and found.match and any(map(_LITERAL.fullmatch, (plain(gold), plain(answer)))):
            return _DIFFERENT.doubted() if "." in gold else found  # version 3.10 is not 3.1
        if not found.sure and found.match and squash(gold) == squash(answer):
            return _SAME_TEXT
        if not self._by_value or self.column.tolerance is not None or found.rule == "same-number":
            return found
        # One value is too little to show that a column holds measurements, or how near is near enough.
        near = compare_numbers(gold, answer, self.header, tolerance * 2)
        return found.doubted((near and near.match) or (self.header.role == "duration" and is_one_off(gold, answer)))

    def _exact(self, gold: str, answer: str) -> Match:
        if squash(gold) == squash(answer):
            return _SAME_TEXT
        if is_date(gold) and is_date(answer):
            found = self._dates(gold, answer, strict=True)
            return found if found and found.rule == "same-date" else Match(False, True, "different-date")
        if is_quantity(gold) and is_quantity(answer):
            found = compare_numbers(gold, answer, self.header, NO_TOLERANCE, self.strict) or _DIFFERENT
            literal = found.match and any(_LITERAL.fullmatch(plain(cell)) for cell in (gold, answer))
            return _DIFFERENT.doubted(self.key) if literal else found
        # A member may go by another name, however its column is declared.
        return self._textual(gold, answer, "name") if self.key else _DIFFERENT

    def _by_content(self, gold: str, answer: str) -> Match | None:
        """A cell in a column of words may still be an address, a date or an amount."""
        own = typed_kind(gold, self.header)
        if own == "url":
            found = compare_urls(gold, answer, host_only=False)
            return found and found.doubted(not found.match)
        if own in ("date", "year") and (is_date(answer) or not is_quantity(answer)):
            found = self._dates(gold, answer)
            return found and found.doubted(found.rule == "coarser-date")
        if own not in ("number", "year", "date") or not is_quantity(answer):
            return None
        found = compare_numbers(gold, answer, self.header, NO_TOLERANCE, self.strict)
        if found and not found.match and own == "number":
            near = compare_numbers(gold, answer, self.header, self.tolerance, self.strict)
            if near and near.match:  # the default tolerance is for columns of numbers
                return found.doubted() if self.column.tolerance is None else near
        return found and found.doubted(found.match and _LITERAL.fullmatch(plain(answer)))

    def _textual(self, gold: str, answer: str, kind: CellKind) -> Match:
        """Names, lists and prose. A name's rules come first, then a list's, and for free text the loosest."""
        if squash(gold) == squash(answer):
            return _SAME_TEXT
        several = len(items(gold)) > 1
        if kind == "list" and several and not is_date(gold):
            return compare_lists(gold, answer, self._item)
        if len(items(gold)) > 2 and not is_quantity(gold) and normal_list(gold) == normal_list(answer):
            return Match(True, True, "same-items")
        found = self._by_content(gold, answer)
        if found:
            return found
        found = self._item(gold, answer)
        if found.rule in ("namesake", "different-place") and not several:
            return found
        if found.rule == "different-numeral" and kind == "text" and not self.key and len(terms(gold)) > 4:
            found = found.doubted()  # in free text, such as an address, the numeral may be a detail
        if found.match and self._is_settled(found, gold, answer):
            return Match(True, True, found.rule)
        if not found.match and self._repeats_header(gold, answer):
            return Match(True, False, "same-name")
        # Fewer or more items are a matter for the rules of lists, though one cell holds the other.
        uneven = found.rule == "contained" and (len(items(gold)) > 2 or lists_more(gold, answer))
        if found.sure or (found.match and not uneven):
            return found
        if offers_choice(gold, answer) and len(words(answer)) <= 12:
            return Match(False, False, "guess-list")
        as_list = kind == "list" or (several and (found.match or equally_long(gold, answer)))
        listed = compare_lists(gold, answer, self._item) if as_list else found
        if listed.match or listed.sure:
            return listed
        found = listed if found.match else found
        if self.key or kind != "text":
            return found
        prose = compare_prose(gold, answer, describes=self.header.role == "description")
        if not prose.match and several and share_nothing(gold, answer, self._item):
            return Match(False, True, "different-items")
        return found if prose.rule == "different-text" else prose

    def _is_settled(self, found: Match, gold: str, answer: str) -> bool:
        """In a row already matched, fitting initials or a known wider place are no coincidence."""
        if self.key or self.strict or "(" in plain(gold) + plain(answer) or is_hedged(answer):
            return False
        if adds_division(plain(gold), plain(answer)):
            return True
        if found.rule == "qualified":  # what the answer adds may be a second guess, unless the gazetteer vouches for it
            return len(gold) > len(answer) or (
                find_place(gold) is not None and find_place(items(answer)[-1]) is not None
            )
        return found.rule == "abbreviation" and fold(gold).isascii()

    def _repeats_header(self, gold: str, answer: str) -> bool:
        """Under "Season", "Season 1" is "1"."""
        short, long = sorted((words(gold), words(answer)), key=len)
        return 0 < len(short) < len(long) and short == tuple(w for w in long if w not in words(self.column.name))

    def _item(self, gold: str, answer: str) -> Match:
        found = None
        if is_date(gold) and is_date(answer):
            found = self._dates(gold, answer)
        elif is_quantity(gold) and is_quantity(answer):
            found = compare_numbers(gold, answer, self.header, NO_TOLERANCE, self.strict)
        found = found or compare_names(gold, answer)
        if self.header.role == "office" and not (found.match or self.key) and unrelated_people(gold, answer):
            return Match(False, True, "different-person")
        return found.doubted(self.header.language and found.rule == "same-place")

    def _is_part(self, gold: str, answer: str) -> bool:
        pairing = pair_items(gold, answer, self._item)
        if pairing.paired and not pairing.extra:
            return True
        return len(fold(answer)) > 1 and occurs(fold(answer), fold(gold))


def comparator(
    column: Column, gold_values: Sequence[str] = (), *, key: bool = False, strict: bool = False
) -> Comparator:
    """The comparator of a column. `gold_values` settle an `auto` kind; without them each gold cell does.

    A key gets no tolerance. `strict` is for training rewards: a date must reach the gold's precision.
    """
    return Comparator(column, gold_values, key=key, strict=strict)
