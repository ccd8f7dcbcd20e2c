"""Count the cells of the pairs of rows and members that only a ruling could make. The bounds allow for all of them."""

from transect.tables.cell_verdicts import CellCounts, CellGrader
from transect.tables.gold import PreparedGold
from transect.tables.metrics import CountedPair
from transect.tables.rows.match import RowMatching
from transect.tables.select_table import SelectedTable


def count_possible_pairs(grader: CellGrader, answer: SelectedTable, matching: RowMatching) -> list[CountedPair]:
    """Where too many rows could be a member to compare them all, the member's best and worst case stand for them."""
    if matching.leftovers is None:
        return []
    gold, open_members = grader.gold, set(matching.leftovers.open_members())
    edges = {(pair.row, pair.member) for pair in matching.possible_pairs}.union(matching.leftovers.compared_pairs())
    edges -= {(pair.row, pair.member) for pair in matching.pairs}
    counted = []
    for row, member in sorted(edges):
        if member not in open_members:
            counts = grader.count_for_bounds(member, answer.rows[row].cells)
            counted.append(CountedPair(member, row, _scored(gold, member, gold.key), counts, sure=False))

    answered = tuple(column for column in gold.attributes if gold.names[column] in answer.headers)
    for member in sorted(open_members):
        filled = _scored(gold, member, answered)
        counts = CellCounts(_scored(gold, member, gold.attributes), filled, 0, 0, possibly_right=filled)
        # `~member` is a row of its own, which no other member competes for.
        counted.append(CountedPair(member, ~member, _scored(gold, member, gold.key), counts, sure=False))
    return counted


def _scored(gold: PreparedGold, member: int, columns: tuple[int, ...]) -> int:
    return sum(bool(gold.rows[member][column].strip()) for column in columns)
