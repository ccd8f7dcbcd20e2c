"""The rows and members that no sure rule paired, and which of them could still be each other.

A key may be a translation or a short form that looks nothing like the gold's, so likeness excludes no pair. A judge is
shown both lists and pairs them. Until then, the bounds allow for every pair that is not excluded here.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from transect.records import Doubt, Ruling, digest
from transect.tables.cell_verdicts import CellGrader, Cells, ValueVerdict
from transect.tables.gold import Key, PreparedGold
from transect.tables.rows.assignment import Edge
from transect.tables.rows.candidates import CandidateFinder
from transect.tables.rows.fuzzy_keys import KeyPair
from transect.tables.select_table import AnswerRow

_MAX_COMPARED = 36  # pairs in one block; a larger block's keys are not compared, and any row may be any member
_MAX_JUDGED = 1_000_000  # rows times members; beyond this, a judge is asked only about keys that look alike
_DIGITS = re.compile(r"\d")
_PLAIN_NUMBER_OR_DAY = re.compile(r"\d+|\d{4}-\d\d-\d\d")


class LeftoverLists(NamedTuple):
    """What a judge is shown in order to pair rows with members. Both lists are sorted by their content."""

    doubt: Doubt  # its ruling holds the pairs: see `ruling`
    members: tuple[AnswerRow, ...]  # the gold's rows, in the same form as the answer's
    rows: tuple[AnswerRow, ...]

    def ruling(self, pairs: Iterable[tuple[AnswerRow, AnswerRow]], by: str) -> Ruling:
        """The ruling that these (member, row) pairs are the only ones."""
        keys = frozenset((member.key, row.key) for member, row in pairs)
        return Ruling(bool(keys), by, "the judge finds that the row is about this member", pairs=keys)


class Leftovers:
    """The leftovers of one answer. A row or a member that can be paired with nothing is in neither list."""

    def __init__(
        self,
        grader: CellGrader,
        rows: Sequence[AnswerRow],
        rows_left: dict[Key, list[int]],
        members_left: dict[Key, list[int]],
        look_alikes: Sequence[KeyPair],
    ) -> None:
        """`look_alikes` are the unsure pairs that the fuzzy search found. They are never excluded."""
        self.grader, self.gold, self.rows = grader, grader.gold, rows
        self.rows_left, self.members_left = rows_left, members_left
        self._look_alikes = {(keys.gold, keys.answer) for keys in look_alikes}
        self._compared: set[tuple[Key, Key]] = set()  # (gold, answer) pairs that the comparator does not exclude
        self._large_blocks: list[tuple[list[Key], list[Key]]] = []  # gold keys, and answer keys
        for gold_keys, keys in self._blocks():
            if len(gold_keys) * len(keys) > _MAX_COMPARED:
                self._large_blocks.append((gold_keys, keys))
            else:
                self._compared |= {(one, key) for one in gold_keys for key in keys if self._could_match(one, key)}

        pairs = self._look_alikes | self._compared
        self._gold_keys = {one for one, _ in pairs}.union(*(gold_keys for gold_keys, _ in self._large_blocks))
        self._keys = {key for _, key in pairs}.union(*(keys for _, keys in self._large_blocks))

    @property
    def most_pairs(self) -> int:
        """How many pairs could be made at most."""
        rows = sum(len(self.rows_left[key]) for key in self._keys)
        return min(rows, sum(len(self.members_left[key]) for key in self._gold_keys))

    def lists(self) -> LeftoverLists | None:
        """None if there is nothing to pair, or too much to show."""
        gold = self.gold
        if not 0 < len(self._gold_keys) * len(self._keys) <= _MAX_JUDGED:
            return None
        members = [AnswerRow(gold.rows[member], key) for key in self._gold_keys for member in self.members_left[key]]
        rows = [self.rows[row] for key in self._keys for row in self.rows_left[key]]
        doubt = Doubt("rows", "", digest(json.dumps(sorted(self._gold_keys))), digest(json.dumps(sorted(self._keys))))
        return LeftoverLists(doubt, _sorted(gold, members), _sorted(gold, rows))

    def compared_pairs(self) -> Iterator[Edge]:
        """The (row, member) pairs whose keys were compared, and could match."""
        for gold_key, key in sorted(self._compared):
            rows, members = self.rows_left[key], self.members_left[gold_key]
            if len(rows) * len(members) <= _MAX_COMPARED:
                yield from ((row, member) for row in rows for member in members)

    def open_members(self) -> list[int]:
        """The members for which any of many rows could stand: too many for `compared_pairs`."""
        keys = {gold_key for gold_keys, _ in self._large_blocks for gold_key in gold_keys}
        for gold_key, key in self._compared:
            if len(self.rows_left[key]) * len(self.members_left[gold_key]) > _MAX_COMPARED:
                keys.add(gold_key)
        return sorted(member for key in keys for member in self.members_left[key])

    def ruled_pairs(self, ruling: Ruling) -> list[KeyPair]:
        """The pairs of a ruling on `lists`, without those that a sure rule or a person excludes."""
        allowed = self._look_alikes | self._compared
        block_of = {key: gold_keys for gold_keys, keys in self._large_blocks for key in keys}
        pairs = []
        for gold_key, key in sorted(ruling.pairs):
            in_block = (gold_key, key) in allowed or gold_key in block_of.get(key, ())
            if in_block and self._could_match(gold_key, key):
                verdicts = tuple(_accepted(verdict, ruling) for verdict in self._verdicts(gold_key, key))
                pairs.append(KeyPair(key, gold_key, verdicts, similarity=1.0))
        return pairs

    def _blocks(self) -> Iterator[tuple[list[Key], list[Key]]]:
        """Groups of gold keys and answer keys that agree in every part that can only mean itself."""
        if not self.rows_left or not self.members_left:
            return
        finder = CandidateFinder(self.gold, list(self.members_left), len(self.rows_left))
        shapes = [self._plain_shape(part) for part in range(len(self.gold.key))]
        keys_by_block: dict[tuple[int, ...], dict[Key, list[Key]]] = defaultdict(lambda: defaultdict(list))
        for key, rows in self.rows_left.items():
            plain = (part for part, shape in enumerate(shapes) if shape and shape == _shape(key[part]))
            fixed = tuple(sorted({*finder.known_parts(self.rows[rows[0]]), *plain}))
            keys_by_block[fixed][tuple(key[part] for part in fixed)].append(key)
        for fixed, blocks in keys_by_block.items():
            gold_blocks = finder.blocks(fixed)
            yield from ((gold_blocks[values], keys) for values, keys in blocks.items() if values in gold_blocks)

    def _plain_shape(self, part: int) -> str:
        """The shape of a part whose every gold value is a whole number, or a whole day. Otherwise ""."""
        if self.gold.kind(self.gold.key[part]) not in ("number", "year", "date"):
            return ""
        shapes = {_shape(key[part]) for key in self.members_left}
        return shapes.pop() if len(shapes) == 1 else ""

    def _verdicts(self, gold_key: Key, key: Key) -> Iterator[ValueVerdict]:
        member = self.members_left[gold_key][0]
        cells: Cells = min((self.rows[row].cells for row in self.rows_left[key]), key=self.gold.sort_key)
        return (self.grader.verdict(member, column, cells[column]) for column in self.gold.key)

    def _could_match(self, gold_key: Key, key: Key) -> bool:
        return any(gold_key) and all(verdict.could_match for verdict in self._verdicts(gold_key, key))


def _shape(value: str) -> str:
    """ "0000" for a year, and "0000-00-00" for a day. Two values of one shape are the same only if they are equal."""
    return _DIGITS.sub("0", value) if _PLAIN_NUMBER_OR_DAY.fullmatch(value) else ""


def _accepted(verdict: ValueVerdict, ruling: Ruling) -> ValueVerdict:
    return verdict if verdict.sure else ValueVerdict("right", True, verdict.rule, ruling=ruling)


def _sorted(gold: PreparedGold, rows: list[AnswerRow]) -> tuple[AnswerRow, ...]:
    return tuple(sorted(rows, key=lambda row: (row.key, gold.sort_key(row.cells))))
