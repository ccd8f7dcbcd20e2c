"""Whose value it is: which member of the agent's table a place on a page is about.

A page's subject, the member that its title names, owns the page's values. The exception is a row of a table or list
that another member leads. On a page with no subject, a section's heading does the same. Failing that, the nearest text
that names a member decides.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from transect.cells import Lexicon, Rule, compare_cell, fold, infer_kind
from transect.cells.match.places import KnownPlace, find_place
from transect.cells.search import contains_value, name_forms, occurs
from transect.cells.text import split_asides
from transect.records import Column
from transect.systems.agents.evidence import LIST_ITEM, RejectedEntryError
from transect.web.pages.mentions import PageLine, row_cells
from transect.web.pages.tables import INFOBOX_HEADER

Key = tuple[str, ...]  # a member's value in each key column, as it was first entered

_OUTSIDER = "\0"  # in place of a key's value: something of the members' kind that is not in the table
_END_OF_LEAD = re.compile(r"[:：,(（\[]|\s[-–—|]\s")


class Place(NamedTuple):
    """Where a value stands on a page."""

    line: PageLine
    cell: int = -1  # in a table's row; the last one if it is not known
    clause: str = ""  # in other text: the part of the line that holds the value, if it is known

    @property
    def label(self) -> str:
        """What its table calls the value: the column's header, or an infobox's field."""
        if not is_listing(self.line):
            return row_cells(self.line.text)[0] if self.line.header and self.cell else ""
        return "".join(row_cells(self.line.header)[self.cell :][:1])


def is_listing(line: PageLine) -> bool:
    """Whether the line is a row of a table that is no infobox."""
    return bool(line.header) and tuple(row_cells(line.header)) != INFOBOX_HEADER


def is_label_of(label: str, column: str) -> bool:
    """Whether a page's label is the column's name. One of them may add something in brackets, such as a unit."""
    return fold(label) in (fold(column), fold(split_asides(column)[0])) or fold(split_asides(label)[0]) == fold(column)


class KeyNames:
    """The values of one key column, and the names under which pages show them."""

    def __init__(self, column: str, lexicon: Lexicon) -> None:
        self._column, self._lexicon = Column(name=column), lexicon
        self._words: dict[str, str] = {}  # a folded name -> the value that it names
        self._numbers: dict[str, str] = {}  # the same for years, dates and numbers, as they are written
        self._given: dict[str, list[str]] = {}  # a value -> the names that the model gave for it
        self.named_in = cache(self._named_in)
        self.led_by = cache(self._led_by)

    def is_number(self, name: str) -> bool:
        """Whether a name is a year, a date or a number, which alone identifies little."""
        return any(map(str.isdigit, name)) and infer_kind("", [name], self._lexicon) in ("number", "year", "date")

    def add(self, value: str, name: str) -> None:
        """Know a value by this name. Its other forms, such as a country's in English, take no other value's name."""
        if self.is_number(name):
            self._numbers[name] = value
        else:
            self._words = dict.fromkeys(name_forms(name, self._lexicon), value) | self._words | {fold(name): value}
        self._clear_caches()

    def remove(self, value: str) -> None:
        """Forget a value and its names."""
        self._words = {name: one for name, one in self._words.items() if one != value}
        self._numbers = {name: one for name, one in self._numbers.items() if one != value}
        self._given.pop(value, None)
        self._clear_caches()

    def learn(self, value: str, name: str, title: str, *, is_new: bool) -> None:
        """Remember the model's word that a page calls this value `name`, unless that would take another's page."""
        owner = self._numbers.get(name) or self._words.get(fold(name))
        if name in self._given.get(value, []):
            return
        if owner not in (None, value):
            raise RejectedEntryError(f"{name!r} is the name of {owner}. If that is a mistake, remove that row")
        if owner is None:
            verdict = compare_cell(name, value, language=self._lexicon.tag)
            if verdict.sure and verdict.rule == Rule.DIFFERENT_PLACE:
                raise RejectedEntryError(f"{name!r} is another place")
            subject = next(iter(self.led_by(name)), "") or self.subject(title.replace(name, " "))
            if subject not in ("", value) and not is_new:
                raise RejectedEntryError(f"that page is about {subject}, so {name!r} was not taken as a name")
        self.add(value, name)
        self._given.setdefault(value, []).append(name)

    def given_name_in(self, text: str, value: str) -> str:
        """A name that the model gave for the value and that the text holds, or ""."""
        names = self._given.get(value, [])
        return next((name for name in names if contains_value(text, name, self._column, self._lexicon)), "")

    def is_in(self, value: str, text: str) -> bool:
        """Whether the text names the value."""
        return value in self.named_in(text)

    def subject(self, title: str) -> str:
        """The value that a title begins with, or else the only one that it names, or ""."""
        named = self.led_by(title) or self.named_in(title)
        return next(iter(named)) if len(named) == 1 else ""

    def in_own_column(self, line: PageLine) -> str:
        """The row's cell under a header that is this key column's name, or ""."""
        cells = zip(row_cells(line.header), row_cells(line.text), strict=False)
        return next((cell for label, cell in cells if is_label_of(label, self._column.name)), "")

    def is_about_outsider(self, title: str, value: str) -> bool:
        """Whether the value is a country, or a region, and the title begins with another that is not in the table."""
        other, own = self._outside_place(title), find_place(value, self._lexicon)
        return bool(other and own and other.is_country == own.is_country)

    def _outside_place(self, text: str) -> KnownPlace | None:
        place = find_place(_lead(text), self._lexicon)
        return place if place and self._words.keys().isdisjoint(map(fold, (_lead(text), *place.names))) else None

    def _named_in(self, text: str) -> frozenset[str]:
        """The values that a text names. "South Sudan" does not also name Sudan."""
        named = {value for name, value in self._numbers.items() if self._has_number(text, name)}
        folded = fold(text).replace(_lead(text), " ") if self._outside_place(text) else fold(text)
        unspaced = folded.replace(" ", "")
        for name in sorted((name for name in self._words if name.replace(" ", "") in unspaced), key=len, reverse=True):
            if occurs(name, folded):
                named.add(self._words[name])
                folded = folded.replace(name, " ")
        return frozenset(named)

    def _led_by(self, text: str) -> frozenset[str]:
        """The value that a title, cell or list item is about: "Chad (2018)" is about Chad, "Trade with Chad" is not."""
        value = self._words.get(fold(text)) or self._words.get(_lead(text))
        return frozenset([value] if value else (v for name, v in self._numbers.items() if self._has_number(text, name)))

    def _has_number(self, text: str, number: str) -> bool:
        year = re.search(r"\d{4}", number)  # every notation holds it, and this test is far quicker
        return (not year or year[0] in text) and contains_value(text, number, self._column, self._lexicon)

    def _clear_caches(self) -> None:
        self.named_in.cache_clear()
        self.led_by.cache_clear()


class Owner:
    """Tests places for one member and one value."""

    def __init__(self, columns: Sequence[KeyNames], key: Key, value: str, row_values: Collection[str]) -> None:
        self._parts = list(zip(columns, key, strict=True))
        self._identifying = [(names, part) for names, part in self._parts if not names.is_number(part)] or self._parts
        self._own_words = [value, *key]  # a member that the value itself names is not the value's owner
        self._row_values = {fold(text) for text in row_values} - {""}

    def is_named(self, text: str) -> bool:
        """Whether the text names this member."""
        return any(part in names.named_in(text) for names, part in self._identifying)

    def count_others(self, text: str) -> int:
        """How many other members the text names."""
        return max(len(names.named_in(text) - {part}) for names, part in self._identifying)

    def may_own(self, line: PageLine) -> bool:
        """A quick test that rules out most rows of a long table."""
        return not line.header or self.is_named(line.text) or self.is_named(line.frame) or self._is_linked(line.title)

    def owns(self, place: Place, *, by_default: bool) -> bool:
        """Whether the place is about this member. `by_default` is the answer when nothing near it names any member."""
        verdicts = {(names, part): self._verdict(names, part, place) for names, part in self._parts}
        if False in verdicts.values():
            return False
        identified = [verdicts[part] for part in self._identifying]
        # In a grid, another member's row may share one part of the key.
        return by_default or (all(identified) if is_listing(place.line) else any(identified))

    def _verdict(self, names: KeyNames, part: str, place: Place) -> bool | None:
        """Whether the nearest text that names a value of this key column names ours. None if there is no such text."""
        subject = self._subject(names, part, place.line)
        ignored = {one for text in self._own_words for one in names.named_in(text)} - {part, subject}
        scopes = _row_scopes(names, place, subject) if place.line.header else _text_scopes(names, place, subject)
        nearest = next(filter(None, (named - ignored for named in scopes)), None)
        return part in nearest if nearest else None

    def _subject(self, names: KeyNames, part: str, line: PageLine) -> str:
        """The value of this key column that the line's page, or else its section, is about, or ""."""
        if self._is_linked(line.title) and not names.led_by(line.title):
            return part
        if subject := names.subject(line.title):
            return subject
        if names.is_about_outsider(line.title, part) and not self.is_named(line.title):
            return _OUTSIDER
        of_section = names.led_by(line.heading.lstrip("# "))
        return next(iter(of_section)) if len(of_section) == 1 else ""

    def _is_linked(self, title: str) -> bool:
        """Whether the page is about one of the row's values, as a winner's page gives the winner's date of birth."""
        return not self._row_values.isdisjoint((fold(title), _lead(title)))


def _row_scopes(names: KeyNames, place: Place, subject: str) -> Iterator[frozenset[str]]:
    """The values that the texts around a table's cell name, the most telling first."""
    cells, header = row_cells(place.line.text), row_cells(place.line.header)
    at = place.cell % len(cells)
    labels = [*cells[:at], *header[at : at + 1]]
    if own := names.in_own_column(place.line):
        yield names.led_by(own) or names.named_in(own) or frozenset([] if subject or not fold(own) else [_OUTSIDER])
    yield from map(names.led_by, labels)
    if subject:
        yield frozenset([subject])
    yield from map(names.named_in, labels)
    yield from map(names.led_by, [*cells[at + 1 :], cells[at]])
    yield from map(names.named_in, (place.line.heading, place.line.title))


def _text_scopes(names: KeyNames, place: Place, subject: str) -> Iterator[frozenset[str]]:
    """The same for a list's item or a paragraph."""
    line = place.line
    if LIST_ITEM.match(line.text):
        yield from (names.led_by(LIST_ITEM.sub("", item, count=1)) for item in (line.text, line.before))
    if subject:  # a page about one year often tells of another as well
        yield frozenset([subject]) | (names.named_in(line.text) if names.is_number(subject) else frozenset())
    yield from map(names.named_in, (place.clause, line.text, line.before, line.heading, line.title))


def _lead(text: str) -> str:
    return fold(_END_OF_LEAD.split(text, maxsplit=1)[0])
