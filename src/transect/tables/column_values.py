"""What the values in an answer's column say about which of the gold's columns it is.

Here `column` is always an index into the gold's columns, and `position` an index into the answer's header.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from transect.cells import is_blank, with_unit
from transect.cells.lexicon import word_pattern
from transect.cells.result import MAX_CELL_CHARACTERS
from transect.tables.extract import RawTable
from transect.tables.gold import PreparedGold

_SAMPLE_SIZE = 16  # rows or values read to tell what a column holds
_MAX_FUZZY_SAMPLE = 6  # rows that are compared with every member, when no key matches exactly
_MAX_FUZZY_MEMBERS = 60  # in a gold for which that is done
_LIKELY_COLUMNS = 3  # for each of the answer's columns, in a wide table
_SHOWN_VALUES = 4  # of a column, to a judge
_NUMERIC_KINDS = ("number", "year", "date")
_NUMBER = re.compile(r"\d[\d,.]*")
_MULTIPLIER = word_pattern(r"(?<=\d) ?(?:<tables.multiplier_words>\b|<tables.multiplier_characters>)", re.IGNORECASE)


class ColumnExamples(NamedTuple):
    """A few values of a gold column and of an answer's column, by which a judge can tell what they hold."""

    gold: list[str]
    answer: list[str]


class ValueEvidence:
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

    def likely_pairs(self, columns: Sequence[int], positions: Sequence[int]) -> Iterator[tuple[int, int]]:
        """For each position, the few columns that share the most values with it. Quick at any width."""
        gold_rows = [self.gold.rows[member] for member, _ in self._paired_rows] or self.gold.rows
        columns_with: dict[tuple[int, str], set[int]] = defaultdict(set)  # by paired row, or 0 for any, and value
        for number, row in enumerate(gold_rows):
            for column in columns:
                columns_with[number if self._paired_rows else 0, _rough_form(row[column])].add(column)
        for position in positions:
            values = [(number, row[position]) for number, (_, row) in enumerate(self._paired_rows)]
            votes: Counter[int] = Counter()
            for number, value in values or [(0, value) for value in self.sample(position)]:
                votes.update(sorted(columns_with.get((number, _rough_form(value)), ())))
            yield from ((column, position) for column, _ in votes.most_common(_LIKELY_COLUMNS))

    def examples(self, column: int, position: int) -> ColumnExamples:
        """A few values of the gold's column and of the answer's: of the same members, if rows are paired."""
        if paired := list(dict(self._paired_rows).items())[:_SHOWN_VALUES]:
            return ColumnExamples(
                [self.gold.rows[at][column] for at, _ in paired], [row[position] for _, row in paired]
            )
        known = sorted({row[column] for row in self.gold.rows[:100]})
        return ColumnExamples(known[:_SHOWN_VALUES], self.sample(position)[:_SHOWN_VALUES])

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
        if gold.compare[column](expected, answer).match:
            return True
        # The question may have asked for a multiplier that the gold leaves out.
        bare = _MULTIPLIER(gold.lexicon).sub("", answer)
        return bare != answer and gold.compare[column](expected, bare).match

    def _share_in_gold(self, column: int, position: int) -> float:
        """The share of a column's values that appear anywhere in the gold's column."""
        values, known = self.sample(position), self.gold.members_by_value(column)
        return sum(self.gold.lookup_form(column, value) in known for value in values) / len(values) if values else 0.0


def _rough_form(text: str) -> str:
    """A form that equal values share, whatever the kind of their column."""
    digits = re.sub(r"\D", "", "".join(_NUMBER.findall(text[:200]))).strip("0")
    return digits or "".join(filter(str.isalnum, text[:200])).casefold()
