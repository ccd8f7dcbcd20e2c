"""Map the columns of an answer to the gold's columns.

Here `column` is always an index into the gold's columns, and `position` an index into the answer's header.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from transect.cells import clean
from transect.cells.lexicon import word_pattern
from transect.records import Doubt, Ruling
from transect.tables.column_values import ColumnExamples, ValueEvidence
from transect.tables.columns_by_header import guess_by_header
from transect.tables.extract import RawTable
from transect.tables.gold import PreparedGold
from transect.tables.header_similarity import (
    SIMILAR,
    conflict,
    in_different_scripts,
    parse_header_name,
    similarity,
    surely_differ,
)

Basis = Literal["name", "ruling", "similar name", "values", "position"]

_DOUBTS_PER_ROUND = 100  # shared among the unmapped columns. Once these are rejected, the next are raised
_MIN_DOUBTS_PER_COLUMN = 3
_MIN_OPEN_HEADERS = 20  # listed for each column: more than `layout_bounds` tries one by one
_MAX_GUESSES = 400  # pairs of columns that are all compared. Of more, only the likely ones are
_ASKED_FOR = 0.95  # the similarity of a header that the question uses for the column
_REMARK_HEADER = word_pattern("<tables.remark_headers+tables.source_fields>", re.IGNORECASE)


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
    open_headers: dict[int, list[Doubt]] = field(default_factory=dict)  # all that a ruling could give each column
    guessed: set[Doubt] = field(default_factory=set)  # those of them that are in `sources`
    examples: dict[Doubt, ColumnExamples] = field(default_factory=dict)  # for each of `doubts`
    unmatched: list[str] = field(default_factory=list)  # the answer's headers that no column uses


class _ColumnGuess(NamedTuple):
    column: int
    position: int
    similarity: float  # of the two headers
    agreement: float  # the share of the answer's values that are the gold's

    @property
    def strength(self) -> float:
        return self.similarity + 1.5 * self.agreement


def map_columns(gold: PreparedGold, table: RawTable, rulings: Mapping[Doubt, Ruling]) -> ColumnMapping:
    """Map columns by name, alias or ruling. Guess the rest from the question, a similar name, values or position."""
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


def data_width(gold: PreparedGold, header: tuple[str, ...]) -> int:
    """How many columns a header row has, without row numbers, notes and sources that the gold lacks."""
    remarks = tuple(text for text in header if _REMARK_HEADER(gold.lexicon).fullmatch(clean(text[:100])))
    return len(header) - len(remarks) + count_named_columns(gold, remarks)


class _ColumnMapper:
    def __init__(self, gold: PreparedGold, table: RawTable, rulings: Mapping[Doubt, Ruling]) -> None:
        self.gold, self.rulings = gold, rulings
        self.header = table.header
        self.values = ValueEvidence(gold, table)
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
        elif self.unmapped and self.unused:
            for column, (position, basis) in guess_by_header(
                self.gold, self.header, self.unmapped, self.unused
            ).items():
                self._map(column, position, basis)
        self.mapping.unmatched = [self._label(position) for position in sorted(self.unused)]
        return self.mapping

    def _map_by_ruling(self, *, person: bool) -> None:
        if not self.rulings:
            return
        accepted = [
            (column, position)
            for column in self.unmapped
            for position in self.unused
            if (ruling := self._ruling(column, position)) and ruling.match and ruling.person == person
        ]
        if len({column for column, _ in accepted} | {-1 - position for _, position in accepted}) < 2 * len(accepted):
            accepted.sort(key=lambda pair: (-self._guess(*pair).strength, pair[0] != pair[1]))
        for column, position in accepted:
            if column in self.unmapped and position in self.unused:
                self._map(column, position, "ruling")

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
            if column in self.gold.key and self._fits_an_attribute_better(guess):
                continue
            if guess.similarity >= SIMILAR:
                unrivalled = sum(other.column == column or other.position == position for other in similar) == 1
                self._map(column, position, "similar name", sure=unrivalled and guess.agreement >= 0.5)
            elif guess.similarity >= 0.5 and guess.agreement >= 0.25:
                self._map(column, position, "similar name", sure=False)
            elif guess.agreement >= self._agreement_needed(column, position):
                self._map(column, position, "values", sure=False)
        return guesses

    def _fits_an_attribute_better(self, guess: _ColumnGuess) -> bool:
        """Keys are mapped first, and must not take a column whose values show it to be another."""
        attributes = [column for column in self.unmapped if column not in self.gold.key]
        return guess.agreement < 0.3 and any(
            other.agreement >= 0.6 and other.strength > guess.strength
            for other in (self._guess(column, guess.position) for column in attributes)
        )

    def _ranked_guesses(self, columns: list[int]) -> list[_ColumnGuess]:
        pairs = [(column, position) for column in columns for position in self.unused]
        if len(pairs) > _MAX_GUESSES:
            pairs = self._likely_pairs(columns)
        guesses = [self._guess(*pair) for pair in pairs if self._is_plausible(*pair)]
        guesses.sort(key=lambda guess: (-guess.strength, self.values.sample(guess.position)))
        return guesses

    def _likely_pairs(self, columns: list[int]) -> list[tuple[int, int]]:
        """The pairs that share values, the most similar names, the question's name or a position."""
        pairs = list(self.values.likely_pairs(columns, self.unused))
        stems = {position: parse_header_name(self.header[position]).stem for position in self.unused}
        for column in columns:
            name = self.gold.asked_stems.get(column) or parse_header_name(self.gold.names[column]).stem
            pairs += [(column, position) for _, _, position in process.extract(name, stems, scorer=fuzz.ratio, limit=2)]
            if column in stems:
                pairs.append((column, column))
        return list(dict.fromkeys(pairs))

    def _guess(self, column: int, position: int) -> _ColumnGuess:
        agreement = self.values.agreement(column, position)
        return _ColumnGuess(column, position, self._similarity(column, position), agreement)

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
        free = [position for position in range(len(self.header)) if position not in taken]
        columns = [column for column in self.gold.columns_by_name if column not in sources or not sources[column].sure]
        per_column = max(_MIN_DOUBTS_PER_COLUMN, _DOUBTS_PER_ROUND // max(len(columns), 1))
        likeliest: dict[int, list[int]] = {column: [source.position] for column, source in sources.items()}
        for guess in guesses:
            likeliest.setdefault(guess.column, []).append(guess.position)
        for column in columns:
            ranked = (at for at in dict.fromkeys((*likeliest.get(column, ()), *free)) if at not in taken)
            possible = (at for at in ranked if self._could_be(column, at) and not self._ruling(column, at))
            doubts = {self._doubt(column, at): at for at in islice(possible, max(per_column, _MIN_OPEN_HEADERS))}
            if doubts:
                self.mapping.open_headers[column] = list(doubts)
            if column in sources:
                self.mapping.guessed.add(self._doubt(column, sources[column].position))
            # Where there is a guess, other headers are asked about only once it is rejected.
            for doubt in list(doubts)[: 1 if column in sources else per_column]:
                self.mapping.doubts.append(doubt)
                self.mapping.examples[doubt] = self.values.examples(column, doubts[doubt])

    def _map(self, column: int, position: int, basis: Basis, *, sure: bool = True) -> None:
        self.mapping.sources[column] = ColumnSource(position, basis, sure)
        self.unmapped.remove(column)
        self.unused.remove(position)

    def _doubt(self, column: int, position: int) -> Doubt:
        return Doubt("header", self.gold.names[column], self.gold.names[column], self._label(position))

    def _label(self, position: int) -> str:
        """A column's header. If that is empty or repeats an earlier one, some of its values tell the column apart."""
        header = self.header[position]
        if header.strip() and self.header.index(header) == position:
            return header
        values = ", ".join(value[:40] for value in self.values.sample(position)[:3])
        return f"{header.strip() or 'no header'} ({values})"

    def _ruling(self, column: int, position: int) -> Ruling | None:
        return self.rulings.get(self._doubt(column, position)) if self.rulings else None

    def _rejected_by_person(self, column: int, position: int) -> bool:
        ruling = self._ruling(column, position)
        return ruling is not None and ruling.person and not ruling.match

    def _similarity(self, column: int, position: int) -> float:
        definition, header = self.gold.table.columns[column], parse_header_name(self.header[position])
        score = max(similarity(parse_header_name(name), header) for name in (definition.name, *definition.aliases))
        if header.stem == self.gold.asked_stems.get(column):
            return max(score, _ASKED_FOR)
        is_generic = not header.whole or header.whole in self.gold.lexicon.word_set("tables.key_headers")
        return max(score, 0.5) if column in self.gold.key and is_generic else score

    def _is_translated_or_empty(self, column: int, position: int) -> bool:
        return not self.header[position].strip() or in_different_scripts(self.gold.names[column], self.header[position])

    def _could_be(self, column: int, position: int) -> bool:
        """Whether a judge should be asked. The rules themselves guess only what `_is_plausible`."""
        names = parse_header_name(self.gold.names[column]), parse_header_name(self.header[position])
        return not surely_differ(*names, self.gold.lexicon) and self.values.are_compatible(column, position)

    def _is_plausible(self, column: int, position: int) -> bool:
        names = parse_header_name(self.gold.names[column]), parse_header_name(self.header[position])
        return not conflict(*names, self.gold.lexicon) and self.values.are_compatible(column, position)
