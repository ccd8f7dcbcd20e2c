"""Guess at keys that the comparator, which sees one pair of cells, left in doubt. The table shows more."""

import re
from collections.abc import Iterable

from transect.tables.choosing import Row
from transect.tables.deciding import MAX_CELL_CHARACTERS, Decision
from transect.tables.gold import Key, Prepared
from transect.tables.vocabulary import KeyReader, Overlap, Units, units

_FEWEST_MEMBERS = 5  # in a smaller table, being the only one means little
_SEPARATOR = re.compile("[/、;；|\n]")
_OBJECTIONS = frozenset(["opposite", "negation", "guess-list", "different-place", "different-date", "different-number"])


class SecondLook:
    def __init__(self, gold: Prepared, rows: Iterable[Row]) -> None:
        self.gold = gold
        self.rows = list(rows)
        self._readers: dict[int, KeyReader] = {}
        self._ranked: dict[tuple[int, Key], list[Overlap]] = {}

    def suggestions(self, row: Row, known: tuple[int, ...], block: list[Key]) -> list[Key]:
        """The keys in a block that have the best value for each unknown part."""
        if len(self.gold.members) < _FEWEST_MEMBERS:
            return []
        keys = block
        for part in range(len(row.key)):
            if part not in known and (ranked := self._rank(row, part, known)):
                keys = [key for key in keys if key[part] == ranked[0].value]
        return keys if keys is not block and len(keys) < _FEWEST_MEMBERS else []

    def revise(
        self, row: Row, known: tuple[int, ...], other: Key, part: int, was: Decision, evidence: float
    ) -> Decision:
        """The decision on one part of a key. Whichever way it turns, it is still unsure."""
        if len(self.gold.members) < _FEWEST_MEMBERS or was.sure or was.rule in _OBJECTIONS:
            return was
        reader, column = self._reader(part), self.gold.key[part]
        if was.status != "wrong":
            vague = was.rule == "contained" and reader.is_vague(self._units(row, part), self._values(row, part, known))
            return was._replace(status="wrong", rule="many-members") if vague else was
        ours, theirs = self.gold.rows[self.gold.by_key[other][0]][column], row.cells[column] or ""
        if len(_SEPARATOR.findall(theirs)) > len(_SEPARATOR.findall(ours)):
            return was  # a list of members names no one of them
        ranked = self._rank(row, part, known)
        if ranked and ranked[0].value == other[part] and reader.singles_out(ranked, evidence):
            return was._replace(status="right", rule="only-member")
        return was

    def _units(self, row: Row, part: int) -> Units:
        column = self.gold.key[part]
        return units(self.gold.loose[column]((row.cells[column] or "")[:MAX_CELL_CHARACTERS]))

    def _reader(self, part: int) -> KeyReader:
        if part not in self._readers:
            texts = {self._units(row, part) for row in self.rows}
            self._readers[part] = KeyReader(self.gold.vocabulary(part), texts)
        return self._readers[part]

    def _values(self, row: Row, part: int, known: tuple[int, ...]) -> list[str]:
        """What a part could mean, among all members that agree with the row in its known parts, matched or not."""
        keys, holders = self.gold.keys, self.gold.index(self.gold.key[part])
        return [
            value
            for value in self._reader(part).neighbours(self._units(row, part))
            if not known or any(all(keys[member][p] == row.key[p] for p in known) for member in holders[value])
        ]

    def _rank(self, row: Row, part: int, known: tuple[int, ...]) -> list[Overlap]:
        if self.gold.comparators[self.gold.key[part]].kind in ("date", "year", "url"):
            return []
        if (part, row.key) not in self._ranked:
            # Single characters recur by chance, so only whole words count as said already.
            given = {unit for other in known for unit in self._units(row, other) if len(unit) > 1}
            values = self._values(row, part, known)
            self._ranked[part, row.key] = self._reader(part).rank(self._units(row, part), values, given)
        return self._ranked[part, row.key]
