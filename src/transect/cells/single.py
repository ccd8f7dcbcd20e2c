"""Compare one pair of values, as a caller has them, with no column around them."""

import math
from functools import lru_cache
from typing import cast, get_args

from transect.cells.compare import Comparator, comparator
from transect.cells.result import Match
from transect.cells.values import as_text
from transect.errors import InputError
from transect.records.tasks import CellKind, Column


@lru_cache(maxsize=256)
def _single(kind: CellKind, name: str, tolerance: float | None) -> Comparator:
    return comparator(Column(name=name, kind=kind, tolerance=tolerance))


def compare_cell(
    gold: object, answer: object, *, kind: str = "auto", column: str = "", tolerance: float | None = None
) -> Match:
    """Compare one answer with its gold. `column` is the header, which may carry a unit or say "year"."""
    if kind not in get_args(CellKind):
        raise InputError(f"there is no cell kind {kind!r}", remedy=f"Use one of: {', '.join(get_args(CellKind))}.")
    if tolerance is not None and not (isinstance(tolerance, int | float) and 0 <= tolerance < math.inf):
        raise InputError(f"the tolerance {tolerance!r} is not a share of 0 or more", remedy="Write 5% as 0.05.")
    return _single(cast(CellKind, kind), as_text(column), tolerance).compare(as_text(gold), as_text(answer))
