"""Tell which column of an answer holds which column of the gold."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from transect.cells import is_blank, with_unit
from transect.records import Doubt, Ruling
from transect.tables.cell_verdicts import MAX_CELL_CHARACTERS
from transect.tables.extract import RawTable
from transect.tables.gold import Prepared
from transect.tables.header_similarity import Name, conflict, likeness, other_script, read_name

Basis = Literal["name", "ruling", "likeness", "values", "position"]

_SAMPLE = 16  # rows or values read to tell what a column holds
_FEW_ROWS, _SMALL = 6, 60  # rows that are compared with every member, and the most members for that
_CANDIDATES = 3  # headers that a judge is asked about, for one column
_MOST_GUESSES = 2_000  # pairs of columns weighed by their values
_MEMBER_HEADERS = frozenset(["", "name", "item", "key", "member", "entity", "title", "이름", "명칭", "名称", "名前"])
_NUMERIC = ("number", "year", "date")


class Source(NamedTuple):
    at: int  # in the answer's header
    basis: Basis
    sure: bool


@dataclass
class HeaderMap:
    sources: dict[int, Source] = field(default_factory=dict)  # by gold column
    doubts: list[Doubt] = field(default_factory=list)  # for each column, the likeliest first


class _Guess(NamedTuple):
    column: int
    at: int
    likeness: float
    agreement: float


def map_headers(gold: Prepared, table: RawTable, rulings: Mapping[Doubt, Ruling] | None = None) -> HeaderMap:
    """Map by name, alias or ruling, and guess the rest: from a like name, the values, or a translation's position."""
    return _Mapper(gold, table, rulings or {}).run()


def count_named(gold: Prepared, header: tuple[str, ...]) -> int:
    """How many of the gold's columns these headers name outright."""
    stems = {read_name(text).stem for text in header}
    return sum(not stems.isdisjoint(own) for own in gold.stems)


def place_named(gold: Prepared, column: int, header: tuple[str, ...]) -> int | None:
    """Where these headers name one of the gold's columns outright."""
    return next((at for at, text in enumerate(header) if read_name(text).stem in gold.stems[column]), None)


class _Mapper:
    def __init__(self, gold: Prepared, table: RawTable, rulings: Mapping[Doubt, Ruling]) -> None:
        self.gold, self.table, self.rulings = gold, table, rulings
        self.header = table.header
        self.found = HeaderMap()
        self.columns = list(gold.order)  # those still unmapped
        self.free = sorted(range(len(self.header)), key=self.header.__getitem__)
        self._values: dict[int, list[str]] = {}
        self._joined: list[tuple[int, tuple[str, ...]]] = []

    def run(self) -> HeaderMap:
        self._by_ruling(person=True)
        self._by_name(lambda text: text.strip())
        self._by_name(lambda text: read_name(text).whole)
        self._by_stem()
        self._by_ruling(person=False)
        if not self.gold.strict and self.columns and self.free:
            guesses = self._guess([column for column in self.columns if column in self.gold.key])
            self._by_position([column for column in self.columns if column in self.gold.key])
            self._join()
            guesses += self._guess([column for column in self.columns if column not in self.gold.key])
            backed = {guess.at for guess in guesses if guess.column == guess.at and guess.agreement >= 0.2}
            inside = [at for at in self.columns if at < len(self.header)]
            self._by_position([at for at in inside if at in backed or self._is_foreign(at, at)])
            self._raise_doubts(guesses)
        return self.found

    def _take(self, column: int, at: int, basis: Basis, *, sure: bool = True) -> None:
        self.found.sources[column] = Source(at, basis, sure)
        self.columns.remove(column)
        self.free.remove(at)

    def _doubt(self, column: int, at: int) -> Doubt:
        return Doubt("header", self.gold.names[column], self.gold.names[column], self.header[at])

    def _ruling(self, column: int, at: int) -> Ruling | None:
        return self.rulings.get(self._doubt(column, at)) if self.rulings else None

    def _vetoed(self, column: int, at: int) -> bool:
        ruling = self._ruling(column, at)
        return ruling is not None and ruling.person and not ruling.match

    def _by_ruling(self, *, person: bool) -> None:
        for column in list(self.columns) if self.rulings else ():
            ruled = [at for at in self.free if (r := self._ruling(column, at)) and r.match and r.person == person]
            if ruled:
                self._take(column, max(ruled, key=lambda at: self._likeness(column, at)), "ruling")

    def _by_name(self, form: Callable[[str], str]) -> None:
        for aliased in (False, True):
            places: dict[str, list[int]] = {}
            for at in sorted(self.free) if self.columns else ():  # of two columns with one name, the first counts
                places.setdefault(form(self.header[at]), []).append(at)
            for column in list(self.columns):
                own = self.gold.table.columns[column]
                named = [at for name in (own.aliases if aliased else [own.name]) for at in places.get(form(name), ())]
                named = [at for at in named if at in self.free and not self._vetoed(column, at)]
                if named and (form(self.header[named[0]]) or self.header[named[0]] == own.name):
                    self._take(column, named[0], "name")

    def _by_stem(self) -> None:
        """Headers that differ only in brackets, where one has none or the column's numbers make them units."""
        ours = {column: read_name(self.gold.names[column]) for column in self.columns}
        theirs = {at: read_name(self.header[at]) for at in self.free} if ours else {}
        uses = Counter(name.stem for name in (*ours.values(), *theirs.values()))
        by_stem = {name.stem: at for at, name in theirs.items()}
        for column, name in ours.items():
            at = by_stem.get(name.stem)
            if at is None or not name.stem or uses[name.stem] > 2 or conflict(name, theirs[at]):
                continue
            bare = name.whole == name.stem or theirs[at].whole == name.stem
            if (bare or self.gold.comparators[column].kind == "number") and not self._vetoed(column, at):
                self._take(column, at, "name")

    def _guess(self, columns: list[int]) -> list[_Guess]:
        """Take the well-founded guesses. Return every pair that is not absurd, the likeliest first."""
        pairs = [(column, at) for column in columns for at in self.free]
        if len(pairs) > _MOST_GUESSES:
            pairs = sorted(pairs, key=lambda pair: -self._likeness(*pair))[:_MOST_GUESSES]
        guesses = [
            _Guess(*pair, self._likeness(*pair), self._agreement(*pair)) for pair in pairs if self._may_be(*pair)
        ]
        guesses.sort(key=lambda guess: (-guess.likeness - 1.5 * guess.agreement, self._values_of(guess.at)))
        alike = [guess for guess in guesses if guess.likeness >= 0.8]
        for column, at, like, agreement in guesses:
            if column not in self.columns or at not in self.free or self._ruling(column, at):
                continue
            if like >= 0.8 or (like >= 0.5 and agreement >= 0.25):
                rivals = sum(other.column == column or other.at == at for other in alike)
                self._take(column, at, "likeness", sure=like >= 0.8 and agreement >= 0.5 and rivals == 1)
            elif agreement >= (0.3 if column in self.gold.key or self._is_foreign(column, at) else 0.6):
                self._take(column, at, "values", sure=False)
        return guesses

    def _by_position(self, columns: list[int]) -> None:
        """Columns keep their places, when the widths are equal and no other column has moved.

        That is assumed of a translated or absent header, of one whose values partly agree, and of a key, since a wrong
        guess at one matches no member.
        """
        if len(self.header) != len(self.gold.names) or any(at != s.at for at, s in self.found.sources.items()):
            return
        for at in columns:
            if self._may_be(at, at) and not self._ruling(at, at):
                self._take(at, at, "position", sure=False)

    def _raise_doubts(self, guesses: list[_Guess]) -> None:
        sources = self.found.sources
        settled = {source.at for source in sources.values() if source.sure}
        for column in self.gold.order:
            source = sources.get(column)
            if source and source.sure:
                continue
            places = [guess.at for guess in guesses if guess.column == column and guess.at not in settled]
            if source:  # a guess is asked about alone; its rivals wait until it is turned down
                places = [source.at]
            asked = [at for at in places[:_CANDIDATES] if self.header[at].strip() and not self._ruling(column, at)]
            self.found.doubts += [self._doubt(column, at) for at in asked]

    def _names(self, column: int) -> list[Name]:
        own = self.gold.table.columns[column]
        return [read_name(name) for name in (own.name, *own.aliases)]

    def _likeness(self, column: int, at: int) -> float:
        theirs = read_name(self.header[at])
        score = max(likeness(name, theirs) for name in self._names(column))
        return max(score, 0.5) if column in self.gold.key and theirs.whole in _MEMBER_HEADERS else score

    def _is_foreign(self, column: int, at: int) -> bool:
        return not self.header[at].strip() or other_script(self.gold.names[column], self.header[at])

    def _may_be(self, column: int, at: int) -> bool:
        """False when the names contradict each other, or one column holds figures and the other words."""
        if conflict(read_name(self.gold.names[column]), read_name(self.header[at])):
            return False
        values = self._values_of(at)
        if not values:
            return True
        if self.gold.comparators[column].kind in _NUMERIC:
            return (
                any(letter.isnumeric() for value in values for letter in value[:100]) or self._overlap(column, at) > 0
            )
        return any(letter.isalpha() for value in values for letter in value[:100]) or any(
            letter.isnumeric() for row in self.gold.rows for letter in row[column]
        )

    def _values_of(self, at: int) -> list[str]:
        """A sample of a column's distinct values that does not depend on the order of the rows."""
        if at not in self._values:
            values = sorted({row[at] for row in self.table.rows if len(row[at]) <= MAX_CELL_CHARACTERS})
            self._values[at] = [value for value in values[:: len(values) // _SAMPLE + 1] if not is_blank(value)]
        return self._values[at]

    def _join(self) -> None:
        """Pair a sample of the rows with their members, so that columns can be compared cell by cell."""
        gold, sources = self.gold, self.found.sources
        if not self.columns or not self.free or any(column not in sources for column in gold.key):
            return
        keyed = sorted(self.table.rows, key=lambda row: ([row[sources[c].at] for c in gold.key], sorted(row)))
        for row in keyed[:: len(keyed) // (10 * _SAMPLE) + 1]:
            key = tuple(gold.normal[c](row[sources[c].at][:MAX_CELL_CHARACTERS]) for c in gold.key)
            if len(members := gold.by_key.get(key, [])) == 1 and len(self._joined) < _SAMPLE:
                self._joined.append((members[0], row))
        if not self._joined and len(gold.members) <= _SMALL:  # every key may be reworded in one way: FY2015 for 2015
            for row in keyed[:: len(keyed) // _FEW_ROWS + 1]:
                members = [member for member in gold.members if self._names_member(row, member)]
                self._joined += [(members[0], row)] if len(members) == 1 else []

    def _names_member(self, row: tuple[str, ...], member: int) -> bool:
        gold, sources = self.gold, self.found.sources
        return all(
            gold.comparators[c].compare(gold.rows[member][c], row[sources[c].at][:1_000]).match for c in gold.key
        )

    def _agreement(self, column: int, at: int) -> float:
        """The share of a column's values that are the gold's. Blanks are no evidence."""
        if not self._joined:
            return self._overlap(column, at)
        agreed = [
            self._agrees(column, self.gold.rows[member][column], at, row[at])
            for member, row in self._joined
            if len(row[at]) <= MAX_CELL_CHARACTERS
            and not is_blank(row[at])
            and not is_blank(self.gold.rows[member][column])
        ]
        return sum(agreed) / len(agreed) if agreed else 0.0

    def _agrees(self, column: int, ours: str, at: int, theirs: str) -> bool:
        compared = self.gold.comparators[column]
        if compared.kind not in _NUMERIC:  # the full comparison of texts is too slow for every pair of columns
            return self.gold.normal[column](ours) == self.gold.normal[column](theirs)
        if self.gold.trace(column, ours) == self.gold.trace(column, theirs):
            return True
        return compared.compare(ours, with_unit(theirs, self.header[at], self.gold.names[column])).match

    def _overlap(self, column: int, at: int) -> float:
        values, known = self._values_of(at), self.gold.index(column)
        return sum(self.gold.trace(column, value) in known for value in values) / len(values) if values else 0.0
