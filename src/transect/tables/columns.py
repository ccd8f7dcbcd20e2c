"""Map the columns of an answer to the gold's columns.

Here `column` is always an index into the gold's columns, and `position` an index into the answer's header.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from transect.cells import is_blank, with_unit
from transect.cells.result import MAX_CELL_CHARACTERS
from transect.records import Doubt, Ruling
from transect.tables.extract import RawTable
from transect.tables.gold import PreparedGold
from transect.tables.header_similarity import SIMILAR, conflict, in_different_scripts, parse_header_name, similarity

Basis = Literal["name", "ruling", "similar name", "values", "position"]

_SAMPLE_SIZE = 16  # rows or values read to tell what a column holds
_MAX_FUZZY_SAMPLE = 6  # rows that are compared with every member, when no key matches exactly
_MAX_FUZZY_MEMBERS = 60  # in a gold for which that is done
_MAX_DOUBTS_PER_COLUMN = 3
_MAX_GUESSES = 2_000  # pairs of columns compared by their values
_NUMERIC_KINDS = ("number", "year", "date")


class ColumnSource(NamedTuple):
    """The answer's column that a gold column is read from, and why."""

    position: int
    basis: Basis
    sure: bool


@dataclass
class ColumnMapping:
    """Where the answer has each of the gold's columns, and the doubts about that."""

    sources: dict[int, ColumnSource] = field(default_factory=dict)  # by gold column
    doubts: list[Doubt] = field(default_factory=list)  # for each column, the likeliest header first


class _ColumnGuess(NamedTuple):
    column: int
    position: int
    similarity: float  # of the two headers
    agreement: float  # the share of the answer's values that are the gold's


def map_columns(gold: PreparedGold, table: RawTable, rulings: Mapping[Doubt, Ruling]) -> ColumnMapping:
    """Map columns by name, alias or ruling. Guess the rest from a similar name, the values, or the position."""
    return _ColumnMapper(gold, table, rulings).run()


def count_named_columns(gold: PreparedGold, header: tuple[str, ...]) -> int:
    """How many of the gold's columns a header row has by name or alias."""
    stems = {parse_header_name(text).stem for text in header}
    return sum(not stems.isdisjoint(accepted) for accepted in gold.header_stems)


def find_named_column(gold: PreparedGold, column: int, header: tuple[str, ...]) -> int | None:
    """The position at which a header row has one of the gold's columns by name or alias."""
    for position, text in enumerate(header):
        if parse_header_name(text).stem in gold.header_stems[column]:
            return position
    return None


class _ColumnMapper:
    def __init__(self, gold: PreparedGold, table: RawTable, rulings: Mapping[Doubt, Ruling]) -> None:
        self.gold, self.rulings = gold, rulings
        self.header = table.header
        self.values = _ValueEvidence(gold, table)
        self.mapping = ColumnMapping()
        self.unmapped = list(gold.columns_by_name)
        self.unused = sorted(range(len(self.header)), key=self.header.__getitem__)

    def run(self) -> ColumnMapping:
        self._map_by_ruling(person=True)
        for form in (str.strip, lambda text: parse_header_name(text).whole):
            self._map_by_name(form, aliases=False)
            self._map_by_name(form, aliases=True)
        self._map_by_stem()
        self._map_by_ruling(person=False)
        if self.gold.mode.guess_columns and self.unmapped and self.unused:
            guesses = self._guess_key_columns()
            guesses += self._guess_attributes(guesses)
            self._add_doubts(guesses)
        return self.mapping

    def _map_by_ruling(self, *, person: bool) -> None:
        if not self.rulings:
            return
        for column in list(self.unmapped):
            accepted = [
                position
                for position in self.unused
                if (ruling := self._ruling(column, position)) and ruling.match and ruling.person == person
            ]
            if accepted:
                self._map(column, max(accepted, key=lambda position: self._similarity(column, position)), "ruling")

    def _map_by_name(self, form: Callable[[str], str], *, aliases: bool) -> None:
        """Map the headers whose `form` equals that of a column's name, or of one of its aliases."""
        if not self.unmapped:
            return
        positions: dict[str, list[int]] = {}
        for position in sorted(self.unused):  # of two columns with the same name, the first is used
            positions.setdefault(form(self.header[position]), []).append(position)
        for column in list(self.unmapped):
            definition = self.gold.table.columns[column]
            names = definition.aliases if aliases else [definition.name]
            named = [position for name in names for position in positions.get(form(name), ())]
            named = [at for at in named if at in self.unused and not self._rejected_by_person(column, at)]
            if named and (form(self.header[named[0]]) or self.header[named[0]] == definition.name):
                self._map(column, named[0], "name")

    def _map_by_stem(self) -> None:
        """Map headers that differ only in brackets, if one has none, or the column is numeric and they are units."""
        if not self.unmapped:
            return
        gold_names = {column: parse_header_name(self.gold.names[column]) for column in self.unmapped}
        answer_names = {position: parse_header_name(self.header[position]) for position in self.unused}
        uses = Counter(name.stem for name in (*gold_names.values(), *answer_names.values()))
        position_by_stem = {name.stem: position for position, name in answer_names.items()}
        for column, name in gold_names.items():
            position = position_by_stem.get(name.stem)
            if position is None or not name.stem or uses[name.stem] > 2:
                continue
            if conflict(name, answer_names[position], self.gold.lexicon) or self._rejected_by_person(column, position):
                continue
            if name.stem in (name.whole, answer_names[position].whole) or self.gold.kind(column) == "number":
                self._map(column, position, "name")

    def _guess_key_columns(self) -> list[_ColumnGuess]:
        guesses = self._map_by_evidence([column for column in self.unmapped if column in self.gold.key])
        # Position alone is enough for a key, since a wrong guess matches no member.
        self._map_by_position([column for column in self.unmapped if column in self.gold.key])
        return guesses

    def _guess_attributes(self, key_guesses: list[_ColumnGuess]) -> list[_ColumnGuess]:
        sources = self.mapping.sources
        if self.unmapped and self.unused and all(column in sources for column in self.gold.key):
            self.values.pair_rows({column: sources[column].position for column in self.gold.key})
        guesses = self._map_by_evidence([column for column in self.unmapped if column not in self.gold.key])
        # Position is enough for an attribute only if its header is translated or empty, or some of its values agree.
        partly_agree = {
            guess.column
            for guess in (*key_guesses, *guesses)
            if guess.column == guess.position and guess.agreement >= 0.2
        }
        in_range = [column for column in self.unmapped if column < len(self.header)]
        self._map_by_position([at for at in in_range if at in partly_agree or self._is_translated_or_empty(at, at)])
        return guesses

    def _map_by_evidence(self, columns: list[int]) -> list[_ColumnGuess]:
        """Map the columns that names or values support. Returns every plausible guess, the likeliest first."""
        guesses = self._ranked_guesses(columns)
        similar = [guess for guess in guesses if guess.similarity >= SIMILAR]
        for guess in guesses:
            column, position = guess.column, guess.position
            if column not in self.unmapped or position not in self.unused or self._ruling(column, position):
                continue
            if guess.similarity >= SIMILAR:
                unrivalled = sum(other.column == column or other.position == position for other in similar) == 1
                self._map(column, position, "similar name", sure=unrivalled and guess.agreement >= 0.5)
            elif guess.similarity >= 0.5 and guess.agreement >= 0.25:
                self._map(column, position, "similar name", sure=False)
            elif guess.agreement >= self._agreement_needed(column, position):
                self._map(column, position, "values", sure=False)
        return guesses

    def _ranked_guesses(self, columns: list[int]) -> list[_ColumnGuess]:
        pairs = [(column, position) for column in columns for position in self.unused]
        if len(pairs) > _MAX_GUESSES:
            pairs = sorted(pairs, key=lambda pair: -self._similarity(*pair))[:_MAX_GUESSES]
        guesses = [
            _ColumnGuess(column, position, self._similarity(column, position), self.values.agreement(column, position))
            for column, position in pairs
            if self._is_plausible(column, position)
        ]
        guesses.sort(key=lambda guess: (-guess.similarity - 1.5 * guess.agreement, self.values.sample(guess.position)))
        return guesses

    def _agreement_needed(self, column: int, position: int) -> float:
        """To map a column by its values alone."""
        return 0.3 if column in self.gold.key or self._is_translated_or_empty(column, position) else 0.6

    def _map_by_position(self, columns: list[int]) -> None:
        """Assume that these columns kept their positions, if the tables are equally wide and no other column moved."""
        moved = any(column != source.position for column, source in self.mapping.sources.items())
        if moved or len(self.header) != len(self.gold.names):
            return
        for column in columns:
            if self._is_plausible(column, column) and not self._ruling(column, column):
                self._map(column, column, "position", sure=False)

    def _add_doubts(self, guesses: list[_ColumnGuess]) -> None:
        sources = self.mapping.sources
        taken = {source.position for source in sources.values() if source.sure}
        for column in self.gold.columns_by_name:
            source = sources.get(column)
            if source is None:
                positions = [each.position for each in guesses if each.column == column and each.position not in taken]
            elif not source.sure:  # other headers are asked about only once this guess is rejected
                positions = [source.position]
            else:
                continue
            for position in positions[:_MAX_DOUBTS_PER_COLUMN]:
                if self.header[position].strip() and not self._ruling(column, position):
                    self.mapping.doubts.append(self._doubt(column, position))

    def _map(self, column: int, position: int, basis: Basis, *, sure: bool = True) -> None:
        self.mapping.sources[column] = ColumnSource(position, basis, sure)
        self.unmapped.remove(column)
        self.unused.remove(position)

    def _doubt(self, column: int, position: int) -> Doubt:
        return Doubt("header", self.gold.names[column], self.gold.names[column], self.header[position])

    def _ruling(self, column: int, position: int) -> Ruling | None:
        return self.rulings.get(self._doubt(column, position)) if self.rulings else None

    def _rejected_by_person(self, column: int, position: int) -> bool:
        ruling = self._ruling(column, position)
        return ruling is not None and ruling.person and not ruling.match

    def _similarity(self, column: int, position: int) -> float:
        definition, header = self.gold.table.columns[column], parse_header_name(self.header[position])
        score = max(similarity(parse_header_name(name), header) for name in (definition.name, *definition.aliases))
        is_generic = not header.whole or header.whole in self.gold.lexicon.word_set("tables.key_headers")
        return max(score, 0.5) if column in self.gold.key and is_generic else score

    def _is_translated_or_empty(self, column: int, position: int) -> bool:
        return not self.header[position].strip() or in_different_scripts(self.gold.names[column], self.header[position])

    def _is_plausible(self, column: int, position: int) -> bool:
        names = parse_header_name(self.gold.names[column]), parse_header_name(self.header[position])
        return not conflict(*names, self.gold.lexicon) and self.values.are_compatible(column, position)


class _ValueEvidence:
    """What samples of the answer's values say about its columns. No sample depends on the order of the rows."""

    def __init__(self, gold: PreparedGold, table: RawTable) -> None:
        self.gold, self.table = gold, table
        self._samples: dict[int, list[str]] = {}
        self._paired_rows: list[tuple[int, tuple[str, ...]]] = []  # a member, and the answer's row about it

    def sample(self, position: int) -> list[str]:
        """Some of a column's distinct values, without blanks."""
        if position not in self._samples:
            values = sorted({row[position] for row in self.table.rows if len(row[position]) <= MAX_CELL_CHARACTERS})
            step = len(values) // _SAMPLE_SIZE + 1
            self._samples[position] = [value for value in values[::step] if not is_blank(value, self.gold.lexicon)]
        return self._samples[position]

    def are_compatible(self, column: int, position: int) -> bool:
        """False if one column holds only numbers and the other only words."""
        if not self.sample(position):
            return True
        text = "".join(value[:100] for value in self.sample(position))
        if self.gold.kind(column) in _NUMERIC_KINDS:
            return any(map(str.isnumeric, text)) or self._share_in_gold(column, position) > 0
        return any(map(str.isalpha, text)) or any(char.isnumeric() for row in self.gold.rows for char in row[column])

    def pair_rows(self, key_positions: Mapping[int, int]) -> None:
        """Pair a sample of the rows with their members, so that `agreement` can compare cell by cell."""
        gold = self.gold
        rows = sorted(self.table.rows, key=lambda row: ([row[at] for at in key_positions.values()], sorted(row)))
        for row in rows[:: len(rows) // (10 * _SAMPLE_SIZE) + 1]:
            key = tuple(gold.normal[column](row[at][:MAX_CELL_CHARACTERS]) for column, at in key_positions.items())
            members = gold.members_by_key.get(key, [])
            if len(members) == 1 and len(self._paired_rows) < _SAMPLE_SIZE:
                self._paired_rows.append((members[0], row))
        if self._paired_rows or len(gold.members) > _MAX_FUZZY_MEMBERS:
            return
        # Every key may be reworded in the same way, such as a year with "FY" before it.
        for row in rows[:: len(rows) // _MAX_FUZZY_SAMPLE + 1]:
            members = [member for member in gold.members if self._key_matches(member, row, key_positions)]
            if len(members) == 1:
                self._paired_rows.append((members[0], row))

    def agreement(self, column: int, position: int) -> float:
        """The share of a column's values that are the gold's, row by row if rows are paired. Blanks do not count."""
        if not self._paired_rows:
            return self._share_in_gold(column, position)
        lexicon = self.gold.lexicon
        pairs = [(self.gold.rows[member][column], row[position]) for member, row in self._paired_rows]
        agreed = [
            self._agrees(column, position, expected, answer)
            for expected, answer in pairs
            if len(answer) <= MAX_CELL_CHARACTERS and not is_blank(answer, lexicon) and not is_blank(expected, lexicon)
        ]
        return sum(agreed) / len(agreed) if agreed else 0.0

    def _key_matches(self, member: int, row: tuple[str, ...], key_positions: Mapping[int, int]) -> bool:
        return all(
            self.gold.comparators[column].compare(self.gold.rows[member][column], row[position][:1_000]).match
            for column, position in key_positions.items()
        )

    def _agrees(self, column: int, position: int, expected: str, answer: str) -> bool:
        gold = self.gold
        if gold.kind(column) not in _NUMERIC_KINDS:  # comparing texts in full is too slow for every pair of columns
            return gold.normal[column](expected) == gold.normal[column](answer)
        if gold.lookup_form(column, expected) == gold.lookup_form(column, answer):
            return True
        answer = with_unit(answer, self.table.header[position], gold.names[column], gold.lexicon)
        return gold.comparators[column].compare(expected, answer).match

    def _share_in_gold(self, column: int, position: int) -> float:
        """The share of a column's values that appear anywhere in the gold's column."""
        values, known = self.sample(position), self.gold.members_by_value(column)
        return sum(self.gold.lookup_form(column, value) in known for value in values) / len(values) if values else 0.0
