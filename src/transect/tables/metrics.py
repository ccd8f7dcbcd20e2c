"""The metrics of a table, and the bounds within which rulings on its doubts could move them."""

from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from transect.records import Bounds, Metrics
from transect.tables.cell_verdicts import CellCounts
from transect.tables.gold import PreparedGold


class CountedPair(NamedTuple):
    """An answer's row and a gold member, with the counts of their cells."""

    member: int
    row: int
    key_cells: int  # those that the gold has a value for
    attributes: CellCounts
    sure: bool  # that the row is about this member


class _Totals(NamedTuple):
    paired_rows: int = 0
    right_rows: int = 0
    right_cells: int = 0
    unscored_cells: int = 0


class _PrecisionRecall(NamedTuple):
    precision: float
    recall: float
    f1: float


class _ColumnCounts(NamedTuple):
    right: int
    filled: int
    scored: int


def no_table(gold: PreparedGold) -> Metrics:
    """The metrics of a reply that has no table."""
    return compute(gold, 0, []) | {"parsed": 0.0}


def compute(gold: PreparedGold, answer_rows: int, pairs: Sequence[CountedPair]) -> Metrics:
    """The metrics of an answer that has `answer_rows` rows, of which `pairs` were paired with members."""
    totals = _sum(_totals(gold, pair, pair.attributes.right) for pair in pairs)
    column = _precision_recall(
        right=sum(pair.attributes.right for pair in pairs),
        given=sum(pair.attributes.filled for pair in pairs),
        expected=sum(pair.attributes.scored for pair in pairs),
    )
    return _metrics(gold, answer_rows, totals, column)


def bounds(
    gold: PreparedGold,
    answer_rows: int,
    pairs: Sequence[CountedPair],
    possible_pairs: Sequence[CountedPair],
    most_unsure_pairs: int,
) -> Bounds:
    """Each metric with every doubt settled against the answer, and with every doubt settled in its favour.

    Of the unsure `pairs` and the `possible_pairs` together, no more than `most_unsure_pairs` can be made.
    """
    sure = [pair for pair in pairs if pair.sure]
    unsure = [*(pair for pair in pairs if not pair.sure), *possible_pairs]
    least = _sum(_totals(gold, pair, pair.attributes.surely_right) for pair in sure)
    most = _sum(_totals(gold, pair, pair.attributes.possibly_right) for pair in sure)
    most = _sum([most, _most_added_by(gold, unsure, most_unsure_pairs)])
    low = _metrics(gold, answer_rows, least, _column_bound(sure, unsure, most_unsure_pairs, upper=False))
    high = _metrics(gold, answer_rows, most, _column_bound(sure, unsure, most_unsure_pairs, upper=True))
    return {name: (low[name], high[name]) for name in low}


def exact_bounds(values: Metrics) -> Bounds:
    """The bounds of metrics about which nothing is unsure."""
    return {name: (value, value) for name, value in values.items()}


def widen(first: Bounds, second: Bounds) -> Bounds:
    """The narrowest bounds that cover both."""
    return {name: (min(low, second[name][0]), max(high, second[name][1])) for name, (low, high) in first.items()}


def _totals(gold: PreparedGold, pair: CountedPair, right_attributes: int) -> _Totals:
    return _Totals(
        paired_rows=1,
        right_rows=int(right_attributes == pair.attributes.scored),
        right_cells=pair.key_cells + right_attributes,
        unscored_cells=len(gold.names) - pair.key_cells - pair.attributes.scored,
    )


def _sum(totals: Iterable[_Totals]) -> _Totals:
    return _Totals(*map(sum, zip(*totals, strict=True)))


def _most_added_by(gold: PreparedGold, pairs: Sequence[CountedPair], limit: int) -> _Totals:
    """An upper bound for any one-to-one choice among these pairs: each row's best, or each member's if that is less."""
    by_row: dict[int, _Totals] = {}
    by_member: dict[int, _Totals] = {}
    for pair in pairs:
        totals = _totals(gold, pair, pair.attributes.possibly_right)
        by_row[pair.row] = _Totals(*map(max, totals, by_row.get(pair.row, totals)))
        by_member[pair.member] = _Totals(*map(max, totals, by_member.get(pair.member, totals)))
    return _Totals(*map(min, _sum_of_largest(by_row.values(), limit), _sum_of_largest(by_member.values(), limit)))


def _sum_of_largest(totals: Iterable[_Totals], limit: int) -> _Totals:
    return _Totals(*(sum(nlargest(limit, counts)) for counts in zip(*totals, strict=True)))


def _column_bound(
    sure: Sequence[CountedPair], unsure: Sequence[CountedPair], limit: int, *, upper: bool
) -> _PrecisionRecall:
    """One bound of the column metrics. They count paired rows only, so one more pair can move them either way."""

    def counts(pair: CountedPair) -> _ColumnCounts:
        right = pair.attributes.possibly_right if upper else pair.attributes.surely_right
        return _ColumnCounts(right, max(right, pair.attributes.filled), pair.attributes.scored)

    fixed = _ColumnCounts(*map(sum, zip((0, 0, 0), *map(counts, sure), strict=True)))
    optional = [(pair.member, counts(pair)) for pair in unsure]

    def bound(denominator: Callable[[_ColumnCounts], float]) -> float:
        options = [(member, row.right, denominator(row)) for member, row in optional]
        return _extreme_ratio(fixed.right, denominator(fixed), options, limit, highest=upper)

    return _PrecisionRecall(
        precision=bound(lambda row: row.filled),
        recall=bound(lambda row: row.scored),
        f1=bound(lambda row: (row.filled + row.scored) / 2),
    )


def _extreme_ratio(
    right: int, total: float, options: list[tuple[int, int, float]], limit: int, *, highest: bool
) -> float:
    """The highest or lowest that `right / total` can become by adding up to `limit` options, one for each member.

    An option is a member, with the right and the total that it adds. This is Dinkelbach's method: take the options
    that most improve on the best ratio so far, and repeat until none does.
    """
    if not total and not highest:
        return 0.0
    sign = 1 if highest else -1
    best_right, best_total = right, total or 1
    while True:
        by_member: dict[int, tuple[float, int, float]] = {}
        for member, more_right, more_total in options:
            gain = sign * (more_right * best_total - best_right * more_total)
            if gain > 0:
                option = (gain, more_right, more_total)
                by_member[member] = max(option, by_member.get(member, option))
        taken = nlargest(limit, by_member.values())
        new_right = right + sum(more_right for _, more_right, _ in taken)
        new_total = total + sum(more_total for _, _, more_total in taken)
        if sign * (new_right * best_total - best_right * new_total) <= 0:
            return best_right / best_total
        best_right, best_total = new_right, new_total


def _metrics(gold: PreparedGold, answer_rows: int, totals: _Totals, column: _PrecisionRecall) -> Metrics:
    members = len(gold.members)
    answer_cells = max(totals.right_cells, answer_rows * len(gold.names) - totals.unscored_cells)
    levels = {
        "item": _precision_recall(totals.paired_rows, answer_rows, members),
        "column": column,
        "row": _precision_recall(totals.right_rows, answer_rows, members),
        "cell": _precision_recall(totals.right_cells, answer_cells, gold.scored_cells),
    }
    if not gold.has_attributes:
        del levels["column"]
    metrics = {f"{name}_f1": level.f1 for name, level in levels.items()}
    metrics |= {"success": float(totals.right_rows == answer_rows == members), "parsed": 1.0}
    for name, level in levels.items():
        metrics |= {f"{name}_precision": level.precision, f"{name}_recall": level.recall}
    return metrics


def _precision_recall(right: int, given: int, expected: int) -> _PrecisionRecall:
    return _PrecisionRecall(_ratio(right, given), _ratio(right, expected), _ratio(2 * right, given + expected))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
