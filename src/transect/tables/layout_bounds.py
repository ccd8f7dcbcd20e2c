"""The ways in which rulings on headers, and on which table is the answer, could change what is graded.

If they are few, `grade.py` grades each. Otherwise the bounds are widened by as much as any of them could gain or lose.
"""

from collections.abc import Sequence
from itertools import product
from math import prod

from transect.records import Bounds, Doubt, Ruling
from transect.tables.extract import RawTable
from transect.tables.gold import PreparedGold
from transect.tables.select_table import SelectedTable

_MAX_OUTCOMES = 16  # that are graded for one answer
_MAX_REGRADED_CELLS = 50_000


def header_outcomes(gold: PreparedGold, answer: SelectedTable) -> list[dict[Doubt, Ruling]] | None:
    """Each other way to rule on the open headers. None if there are too many to grade."""
    if not answer.open_headers:
        return []
    if len(answer.open_headers) > 1:
        return None
    by_column = answer.open_headers[0]
    # An answer without a key column scores 0, which the bounds of an unsure key cover already.
    options: list[Sequence[Doubt | None]] = [
        doubts if column in gold.key else [*doubts, None] for column, doubts in by_column.items()
    ]
    if prod(map(len, options)) > _MAX_OUTCOMES:
        return None
    rejected = {doubt: Ruling(False, "") for doubts in by_column.values() for doubt in doubts}
    outcomes = []
    for choice in product(*options):
        accepted = [doubt for doubt in choice if doubt]
        if len({doubt.answer for doubt in accepted}) == len(accepted) and set(accepted) != answer.guessed_headers:
            outcomes.append(rejected | dict.fromkeys(accepted, Ruling(True, "")))
    return outcomes if can_regrade(gold, answer, len(outcomes)) else None


def can_regrade(gold: PreparedGold, answer: SelectedTable, times: int) -> bool:
    """Whether grading an answer so many more times is quick enough."""
    return times <= 1 or (times <= _MAX_OUTCOMES and times * len(answer.rows) * len(gold.names) <= _MAX_REGRADED_CELLS)


def any_table(bounds: Bounds) -> Bounds:
    """Bounds that hold whichever tables are the answer."""
    return {name: ends if name == "parsed" else (0.0, 1.0) for name, ends in bounds.items()}


def within_size(gold: PreparedGold, tables: Sequence[RawTable], bounds: Bounds) -> Bounds:
    """The bounds, lowered to what a reply's tables could hold at most: no ruling gives it more rows or columns."""
    members = len(gold.members)
    rows = min(members, sum(len(table.rows) for table in tables))
    cells = min(gold.scored_cells, sum(len(table.rows) * len(table.header) for table in tables))
    width = max(len(table.header) for table in tables)
    whole_rows = rows if width >= gold.fewest_scored_cells else 0

    highest = {"success": float(whole_rows == members)}
    for level, right, expected in (
        ("item", rows, members),
        ("row", whole_rows, members),
        ("cell", cells, gold.scored_cells),
    ):
        highest[f"{level}_precision"] = float(right > 0)
        highest[f"{level}_recall"] = right / expected
        highest[f"{level}_f1"] = 2 * right / (right + expected)
    return {name: (low, min(high, highest.get(name, high))) for name, (low, high) in bounds.items()}


def any_headers(gold: PreparedGold, answer: SelectedTable, bounds: Bounds) -> Bounds:
    """Bounds that hold whichever way the open headers are ruled on: every cell under them may be right."""
    columns = {column for by_column in answer.open_headers for column in by_column}
    if not columns.isdisjoint(gold.key):
        return any_table(bounds)
    headers = {doubt.answer for by_column in answer.open_headers for doubts in by_column.values() for doubt in doubts}
    members, rows, width = len(gold.members), len(answer.rows), len(gold.names)
    gained = bounds["item_recall"][1] * members * min(len(columns), len(headers))
    right_cells = min(bounds["cell_recall"][1] * gold.scored_cells + gained, gold.scored_cells)
    answer_cells = max(right_cells, rows * width - (members * width - gold.scored_cells), 1)
    highest = {
        "cell_precision": right_cells / answer_cells,
        "cell_recall": right_cells / gold.scored_cells,
        "cell_f1": 2 * right_cells / (answer_cells + gold.scored_cells),
    }
    lacking = width - len(answer.headers.keys() - {gold.names[column] for column in columns})
    if lacking <= min(len(columns), len(headers)) or gold.scored_cells < members * width:
        highest |= {f"row_{part}": bounds[f"item_{part}"][1] for part in ("f1", "precision", "recall")}
        highest["success"] = float(bounds["item_f1"][1] == 1)
    return {
        name: (0.0, 1.0) if name.startswith("column_") else (low, max(high, highest.get(name, high)))
        for name, (low, high) in bounds.items()
    }
