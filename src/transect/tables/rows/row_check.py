"""Withdraw a guess at a key when its row tells of someone else, as John Quincy Adams's does of John Adams."""

from collections import Counter
from collections.abc import Sequence

from transect.tables.cell_verdicts import Cells, Decider
from transect.tables.rows.candidates import shared_values
from transect.tables.rows.fuzzy_keys import Link
from transect.tables.select_table import Row

# The wrong values that it takes, by the rule of the guess. A slip in spelling is seldom another member's name.
_NEEDED = {"abbreviation": 1, "contained": 1, "only-member": 1, "spelling": 2}
_SLIPS = 0.2  # the share of wrong values in a column that is still reliable
_FEW = 5


class RowCheck:
    def __init__(self, decider: Decider, named: Sequence[tuple[int, Cells]], rows: int) -> None:
        """`named` holds the members that the answer names exactly, each with one of its `rows` rows."""
        self.decider, self.gold, self.named = decider, decider.gold, named
        self._proof = min(2, rows - 1, len(self.gold.members) - 1)  # right values that show a column to be reliable
        self._reliable: dict[int, bool] = {}

    def revise(self, link: Link, rows: Sequence[Row], members: Sequence[int]) -> Link:
        """A guess that is withdrawn stays unsure, so a judge may still make it."""
        gold, parts = self.gold, list(link.parts)
        for part, was in enumerate(link.parts if link.match else ()):
            if was.sure or was.rule not in _NEEDED:
                continue
            if len(gold.key) > 1 and len(gold.index(gold.key[part])[link.gold[part]]) > 1:
                continue  # a value on a grid's axis means the same in every row, whatever one of them holds
            if all(self._contradicts(row.cells, m, _NEEDED[was.rule]) for row in rows[:_FEW] for m in members[:_FEW]):
                parts[part] = was._replace(status="wrong", rule="other-values")
        return link._replace(parts=tuple(parts))

    def _contradicts(self, cells: Cells, member: int, needed: int) -> bool:
        """Whether a row has `needed` wrong values for each right one, and none that is the member's alone."""
        status = {column: self.decider.cell(member, column, cells[column]).status for column in self.gold.attributes}
        wrong = [column for column in status if status[column] == "wrong"]
        needed = needed * max(1, sum(found == "right" for found in status.values()))
        if len(wrong) < needed or sum(map(self._is_reliable, wrong)) < needed:
            return False
        return shared_values(self.gold, cells).get(member, 0) < 1

    def _is_reliable(self, column: int) -> bool:
        """A wrong value says nothing, unless the answer is mostly right about the members that it names exactly."""
        if column not in self._reliable:
            found = Counter(self.decider.cell(member, column, cells[column]).status for member, cells in self.named)
            shown = found["right"] >= self._proof
            self._reliable[column] = shown and found["wrong"] <= _SLIPS * (found["right"] + found["wrong"])
        return self._reliable[column]
