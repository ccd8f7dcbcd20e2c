"""One reply against one gold table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike

from transect.errors import InputError
from transect.formats.gold import load_table
from transect.records import Bounds, CellVerdict, ExtraRow, Metrics, Stage
from transect.tables.grade import grade_table, prepare


@dataclass(frozen=True)
class TableScore:
    """Scores are fractions from 0 to 1."""

    item_f1: float
    column_f1: float | None  # None for a table with no attribute column
    row_f1: float
    cell_f1: float
    success: float
    parsed: float
    stage: Stage  # the earliest that failed
    metrics: Metrics = field(repr=False)  # the above, with each precision and recall
    bounds: Bounds = field(repr=False)  # how far unsure cells could move each metric
    verdicts: tuple[CellVerdict, ...] = field(repr=False)  # one for each cell of a matched row
    missing_rows: tuple[int, ...] = field(repr=False)
    extra_rows: tuple[ExtraRow, ...] = field(repr=False)


def score_table(
    gold: str | PathLike[str] | Iterable[Mapping[str, object]], answer: str | None, *, key: Sequence[str]
) -> TableScore:
    """Score a system's whole reply against a gold table: a file, or one dict for each row."""
    if not isinstance(answer, str | None):
        raise InputError(f"the answer is a {type(answer).__name__}", remedy="Pass the system's reply as text.")
    result = grade_table(prepare(load_table(gold, key)), answer or "")
    return TableScore(
        column_f1=result.metrics.get("column_f1"),
        **{name: result.metrics[name] for name in ("item_f1", "row_f1", "cell_f1", "success", "parsed")},
        stage=result.stage,
        metrics=result.metrics,
        bounds=result.bounds,
        verdicts=result.verdicts,
        missing_rows=result.missing_rows,
        extra_rows=result.extra_rows,
    )
