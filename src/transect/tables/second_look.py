"""Guess at keys that the comparator, which sees one pair of cells, left in doubt. The table shows more."""

from collections.abc import Iterable, Mapping

from transect.tables.choosing import Row
from transect.tables.deciding import MAX_CELL_CHARACTERS, Decision
from transect.tables.gold import Key, Prepared
from transect.tables.vocabulary import KeyReader, Overlap

_FEWEST_MEMBERS = 5  # in a smaller table, being the only one means little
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
        self,
        row: Row,
        known: tuple[int, ...],
        other: Key,
        parts: tuple[Decision, ...],
        likeness: float,
        evidence: Mapping[Key, float],
    ) -> tuple[Decision, ...]:
        """The decisions on a key's parts. Any that turns into a match is still unsure."""
        if len(self.gold.members) < _FEWEST_MEMBERS:
            return parts
        weight = evidence.get(other, 0)
        same_row = likeness >= 0.6 and weight >= 2 and weight == max(evidence.values())
        revised = []
        for part, decision in enumerate(parts):
            if decision.status == "wrong" and not decision.sure and decision.rule not in _OBJECTIONS:
                reader, text, ranked = self._reader(part), self._loose(row, part), self._rank(row, part, known)
                if ranked and ranked[0].value == other[part] and reader.singles_out(text, ranked, weight):
                    decision = decision._replace(status="right", rule="only-member")
                elif same_row and not reader.is_variant(other[part], text):
                    decision = decision._replace(status="right", rule="same-row")
            revised.append(decision)
        return tuple(revised)

    def _loose(self, row: Row, part: int) -> str:
        column = self.gold.key[part]
        return self.gold.loose[column]((row.cells[column] or "")[:MAX_CELL_CHARACTERS])

    def _reader(self, part: int) -> KeyReader:
        if part not in self._readers:
            texts = {self._loose(row, part) for row in self.rows}
            self._readers[part] = KeyReader(self.gold.vocabulary(part), texts)
        return self._readers[part]

    def _rank(self, row: Row, part: int, known: tuple[int, ...]) -> list[Overlap]:
        """Among all members that agree with the row in its known parts, matched already or not."""
        gold = self.gold
        if gold.comparators[gold.key[part]].kind in ("date", "year", "url"):
            return []
        if (part, row.key) not in self._ranked:
            reader, text, holders = self._reader(part), self._loose(row, part), gold.index(gold.key[part])
            values = [
                value
                for value in reader.neighbours(text)
                if not known or any(all(gold.keys[m][p] == row.key[p] for p in known) for m in holders[value])
            ]
            self._ranked[part, row.key] = reader.rank(text, values)
        return self._ranked[part, row.key]
