"""Decide cells, by the comparator's rules and then by the rulings of judges and people."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from transect.cells import is_blank
from transect.records import Doubt, Ruling
from transect.tables.gold import Prepared
from transect.tables.implied import implied_multiplier, without

MAX_CELL_CHARACTERS = 50_000

Cells = tuple[str | None, ...]  # an answer's row under the gold's columns; None where it lacks the column
Status = Literal["right", "wrong", "blank", "unscored"]

# The rules that belong to the table and not to the comparator.
REASONS = {
    "unscored": "the gold does not know this value",
    "missing-column": "the answer has no such column",
    "too-long": f"the cell has more than {MAX_CELL_CHARACTERS:,} characters",
    "alias": "the gold lists this as another right answer",
    "implied-multiplier": "the same figure, if the gold is in the multiple that the answer's whole column gives",
    "many-members": "the key fits several members",
    "same-row": "the key is related, and the row holds values that only this member has",
    "other-part": "another part of the key names this member alone, and this part is related",
    "other-values": "the key is only like this member's, and the row holds other values",
    "only-member": "the key is a longer or shorter name of this member and of no other",
}


class Decision(NamedTuple):
    status: Status
    sure: bool
    rule: str
    doubt: Doubt | None = None  # what would settle it
    ruling: Ruling | None = None

    @property
    def possible(self) -> bool:
        return self.status in ("right", "unscored") or not self.sure


class Counts(NamedTuple):
    """The attribute cells of a pair of rows."""

    scored: int
    filled: int  # or right
    right: int
    surely_right: int
    possibly_right: int


_WORDY = ("name", "text", "enum", "list")
_UNSCORED = Decision("unscored", True, "unscored")
_MISSING = Decision("blank", True, "missing-column")
_TOO_LONG = Decision("wrong", True, "too-long")


class Decider:
    """Remembers its decisions, for the grading of one answer."""

    def __init__(self, gold: Prepared, rows: Sequence[Cells], rulings: Mapping[Doubt, Ruling]) -> None:
        self.gold = gold
        self.rulings = rulings
        self._rows = rows
        self._implied: dict[int, str] = {}
        self._decided: dict[tuple[int, str, str], Decision] = {}

    def cell(self, row: int, column: int, answer: str | None) -> Decision:
        text = self.gold.rows[row][column]
        if not text.strip():
            return _UNSCORED
        if answer is None:
            return _MISSING
        decision = self._decided.get((column, text, answer)) or self._decide(column, text, answer)
        aliases = self.gold.aliases.get((row, column))
        if (
            not aliases
            or (decision.ruling and decision.ruling.person)
            or (decision.status == "right" and decision.sure)
        ):
            return decision
        best = max((self._decide(column, alias, answer) for alias in sorted(aliases)), key=_strength)
        if _strength(best) <= _strength(decision):
            return decision
        return best._replace(rule="alias") if best.status == "right" else best

    def counts(self, row: int, cells: Cells, unsure_columns: frozenset[int] = frozenset()) -> Counts:
        scored = filled = right = surely = possibly = 0
        for column in self.gold.attributes:
            status, sure, _, _, _ = self.cell(row, column, cells[column])
            scored += status != "unscored"
            filled += status in ("right", "wrong")
            right += status == "right"
            surely += status == "right" and sure and column not in unsure_columns
            possibly += status == "right" or not sure
        return Counts(scored, filled, right, surely, possibly)

    def estimate(self, row: int, cells: Cells) -> Counts:
        """`counts` for rows that are not paired, good only for bounds. Texts are slow to compare, and seldom sure."""
        scored = filled = possibly = 0
        for column in self.gold.attributes:
            text, answer = self.gold.rows[row][column], cells[column]
            if self.gold.comparators[column].kind in _WORDY and answer and not is_blank(answer) and text.strip():
                status, sure = "wrong", False
            else:
                status, sure, _, _, _ = self.cell(row, column, answer)
            scored += status != "unscored"
            filled += status in ("right", "wrong")
            possibly += status == "right" or not sure
        return Counts(scored, filled, 0, 0, possibly)

    def _matches_unscaled(self, column: int, text: str, answer: str) -> bool:
        if column not in self._implied:
            ours, theirs = (row[column] for row in self.gold.rows), (cells[column] or "" for cells in self._rows)
            self._implied[column] = implied_multiplier(ours, theirs)
        word = self._implied[column]
        return bool(word) and self.gold.comparators[column].compare(text, without(answer, word)).match

    def _decide(self, column: int, text: str, answer: str) -> Decision:
        if len(answer) > MAX_CELL_CHARACTERS and answer != text:
            return _TOO_LONG
        gold, is_key = self.gold, column in self.gold.key
        match, sure, rule = gold.compare[column](text, answer)
        if (
            not (match or sure or is_key)
            and rule == "different-number"
            and self._matches_unscaled(column, text, answer)
        ):
            match, rule = True, "implied-multiplier"
        if match and sure and not self.rulings:
            return self._decided.setdefault((column, text, answer), _surely_right(rule))
        doubt = ruling = None
        if self.rulings or not sure:
            doubt = Doubt("key" if is_key else "cell", gold.names[column], text, answer)
            ruling = self.rulings.get(doubt)
            if is_key and (as_cell := self.rulings.get(doubt._replace(about="cell"))) and as_cell.person:
                ruling = as_cell
        if ruling and (ruling.person or not sure):
            match, sure = ruling.match, True
        else:
            ruling = None
            if gold.strict:
                match, sure = match and sure, True
        status: Status = "right" if match else "blank" if is_blank(answer) else "wrong"
        decision = self._decided[column, text, answer] = Decision(status, sure, rule, None if sure else doubt, ruling)
        return decision


@cache
def _surely_right(rule: str) -> Decision:
    """Most cells of a large table share one of a few decisions."""
    return Decision("right", True, rule)


def _strength(decision: Decision) -> int:
    if decision.status == "right":
        return 3 if decision.sure else 2
    return 0 if decision.sure else 1
