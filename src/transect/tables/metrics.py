"""The wide metrics, and how far what is unsure could move them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from transect.records import Bounds, Metrics
from transect.tables.cell_verdicts import Counts
from transect.tables.gold import Prepared


class Scored(NamedTuple):
    """A pair of rows, counted."""

    member: int
    row: int
    key_cells: int  # that the gold knows
    cells: Counts  # the attributes
    sure: bool  # that the two rows are one member


class _Totals(NamedTuple):
    items: int = 0
    rows: int = 0
    cells: int = 0
    unscored: int = 0


Column = tuple[float, float, float]  # precision, recall, F1


def no_table(gold: Prepared) -> Metrics:
    return measure(gold, 0, []) | {"parsed": 0.0}


def measure(gold: Prepared, rows: int, pairs: Sequence[Scored]) -> Metrics:
    """The metrics of an answer of `rows` rows, of which `pairs` were matched."""
    totals = _sum(_totals(gold, pair, pair.cells.right) for pair in pairs)
    right, filled, scored = (sum(getattr(pair.cells, name) for pair in pairs) for name in ("right", "filled", "scored"))
    return _metrics(gold, rows, totals, _f1(right, filled, scored))


def bounds(gold: Prepared, rows: int, pairs: Sequence[Scored], open_pairs: Sequence[Scored]) -> Bounds:
    """Each metric with every doubt settled against the answer, and with every doubt settled for it."""
    fixed = [pair for pair in pairs if pair.sure]
    loose = [*(pair for pair in pairs if not pair.sure), *open_pairs]
    least = _sum(_totals(gold, pair, pair.cells.surely_right) for pair in fixed)
    most = _sum([*(_totals(gold, pair, pair.cells.possibly_right) for pair in fixed), _ceiling(gold, loose)])
    low = _metrics(gold, rows, least, _column_limit(fixed, loose, highest=False))
    high = _metrics(gold, rows, most, _column_limit(fixed, loose, highest=True))
    return {name: (low[name], high[name]) for name in low}


def _totals(gold: Prepared, pair: Scored, right: int) -> _Totals:
    unscored = len(gold.names) - pair.key_cells - pair.cells.scored
    return _Totals(1, int(right == pair.cells.scored), pair.key_cells + right, unscored)


def _sum(totals: Iterable[_Totals]) -> _Totals:
    return _Totals(*map(sum, zip(*totals, strict=True)))


def _ceiling(gold: Prepared, pairs: Sequence[Scored]) -> _Totals:
    """No one-to-one choice among these pairs adds more than each row's best, nor than each member's best."""
    by_row: dict[int, _Totals] = {}
    by_member: dict[int, _Totals] = {}
    for pair in pairs:
        totals = _totals(gold, pair, pair.cells.possibly_right)
        for best, at in ((by_row, pair.row), (by_member, pair.member)):
            best[at] = _Totals(*map(max, totals, best.get(at, totals)))
    return _Totals(*map(min, _sum(by_row.values()), _sum(by_member.values())))


def _column_limit(fixed: Sequence[Scored], loose: Sequence[Scored], *, highest: bool) -> Column:
    """The column metrics count matched rows only, so one more matched row can move them either way."""

    def count(pair: Scored) -> tuple[int, int, int]:
        right = pair.cells.possibly_right if highest else pair.cells.surely_right
        return right, max(right, pair.cells.filled), pair.cells.scored

    base = [sum(column) for column in zip((0, 0, 0), *map(count, fixed), strict=True)]
    others = list(map(count, loose))

    def limit(denominator: Callable[[int, int], float]) -> float:
        right, total = base[0], denominator(base[1], base[2])
        if not total and not highest:
            return 0.0
        optional = [(more, size) for more, filled, scored in others if (size := denominator(filled, scored))]
        for more, size in sorted(optional, key=lambda part: part[0] / part[1], reverse=highest):
            if not total or (more * total > right * size) == highest:
                right, total = right + more, total + size
        return _ratio(right, total)

    return limit(lambda filled, _: filled), limit(lambda _, scored: scored), limit(lambda a, b: (a + b) / 2)


def _metrics(gold: Prepared, rows: int, totals: _Totals, column: Column) -> Metrics:
    members = len(gold.members)
    families = {
        "item": _f1(totals.items, rows, members),
        "column": column,
        "row": _f1(totals.rows, rows, members),
        "cell": _f1(totals.cells, max(totals.cells, rows * len(gold.names) - totals.unscored), gold.cells),
    }
    if not gold.has_attributes:
        del families["column"]
    metrics = {f"{name}_f1": f1 for name, (_, _, f1) in families.items()}
    metrics |= {"success": float(totals.rows == rows == members), "parsed": 1.0}
    for name, (precision, recall, _) in families.items():
        metrics |= {f"{name}_precision": precision, f"{name}_recall": recall}
    return metrics


def _f1(right: int, given: int, wanted: int) -> Column:
    return _ratio(right, given), _ratio(right, wanted), _ratio(2 * right, given + wanted)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
