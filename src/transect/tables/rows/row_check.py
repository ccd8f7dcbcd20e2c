"""Reject a fuzzy key match if the row's other cells disagree: Ann Marie Lee's row is not about Ann Lee."""

from collections import Counter
from collections.abc import Sequence

from transect.cells import Rule
from transect.tables.cell_verdicts import CellGrader, Cells
from transect.tables.rows.candidates import attribute_evidence
from transect.tables.rows.fuzzy_keys import KeyPair
from transect.tables.select_table import AnswerRow

# Wrong cells for each right one that reject a match, by its rule. A misspelling is seldom another entity's name.
_WRONG_CELLS_NEEDED: dict[str, int] = {Rule.ABBREVIATION: 1, Rule.CONTAINED: 1, Rule.ONLY_MEMBER: 1, Rule.SPELLING: 2}
_MAX_ERROR_RATE = 0.2  # of a column that counts as reliable
_MAX_CHECKED = 5  # rows, and members, that have the same key


class RowCheck:
    """Checks the fuzzy key matches of one answer."""

    def __init__(self, grader: CellGrader, exact_pairs: Sequence[tuple[int, Cells]], answer_rows: int) -> None:
        """`exact_pairs` holds each member whose key the answer gives exactly, with the cells of its row."""
        self.grader, self.gold, self.exact_pairs = grader, grader.gold, exact_pairs
        self._right_cells_needed = min(2, answer_rows - 1, len(self.gold.members) - 1)  # for a column to be reliable
        self._reliable: dict[int, bool] = {}

    def revise(self, keys: KeyPair, rows: Sequence[AnswerRow], members: Sequence[int]) -> KeyPair:
        """The key pair, with the matches that its rows contradict marked wrong. They stay unsure, for a judge."""
        if not keys.match:
            return keys
        verdicts = list(keys.verdicts)
        for part, verdict in enumerate(keys.verdicts):
            if verdict.sure or verdict.rule not in _WRONG_CELLS_NEEDED or self._is_shared_value(keys, part):
                continue
            if all(
                self._contradicts(row.cells, member, _WRONG_CELLS_NEEDED[verdict.rule])
                for row in rows[:_MAX_CHECKED]
                for member in members[:_MAX_CHECKED]
            ):
                verdicts[part] = verdict._replace(status="wrong", rule=Rule.OTHER_VALUES)
        return keys._replace(verdicts=tuple(verdicts))

    def _is_shared_value(self, keys: KeyPair, part: int) -> bool:
        """A value that several members of a grid have means the same in every row, so one row cannot contradict it."""
        gold = self.gold
        return len(gold.key) > 1 and len(gold.members_by_value(gold.key[part])[keys.gold[part]]) > 1

    def _contradicts(self, cells: Cells, member: int, wrong_per_right: int) -> bool:
        """Whether a row has enough wrong cells in reliable columns, and no value that only this member has."""
        status = {column: self.grader.verdict(member, column, cells[column]).status for column in self.gold.attributes}
        wrong = [column for column in status if status[column] == "wrong"]
        needed = wrong_per_right * max(1, sum(found == "right" for found in status.values()))
        if len(wrong) < needed or sum(map(self._is_reliable, wrong)) < needed:
            return False
        return attribute_evidence(self.gold, cells).get(member, 0) < 1

    def _is_reliable(self, column: int) -> bool:
        """Whether the answer is mostly right in this column, for the members whose keys it gives exactly."""
        if column not in self._reliable:
            verdicts = (self.grader.verdict(member, column, cells[column]) for member, cells in self.exact_pairs)
            counts = Counter(verdict.status for verdict in verdicts)
            right, wrong = counts["right"], counts["wrong"]
            self._reliable[column] = right >= self._right_cells_needed and wrong <= _MAX_ERROR_RATE * (right + wrong)
        return self._reliable[column]
