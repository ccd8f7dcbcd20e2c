"""One reply against one gold table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike

from transect.cells import require_language
from transect.errors import InputError
from transect.formats.gold import load_table
from transect.records import Bounds, CellVerdict, ExtraRow, Metrics, Stage
from transect.tables.grade import grade_table, prepare


@dataclass(frozen=True)
class TableScore:
    """The result of `score_table`. Scores are fractions from 0 to 1.

    Attributes:
        item_f1: F1 over members: were the right keys found?
        column_f1: F1 over the other cells of the matched rows. None for a table with only key columns.
        row_f1: F1 over rows, of which every cell must be right.
        cell_f1: F1 over all cells.
        success: 1 if the whole table is right, else 0.
        parsed: 1 if a table was found in the reply, else 0.
        stage: The earliest stage that failed: "no table", "membership" or "cell". Else "none".
        metrics: The scores above by name, with each precision and recall.
        bounds: The lowest and highest that each metric could be, once unsure cells are settled.
        verdicts: A `CellVerdict` for each cell of a matched row.
        missing_rows: The indexes of the gold rows that the reply lacks.
        extra_rows: The reply's rows that match no member.
        unmatched_columns: The headers of the reply's columns that were matched with no gold column.
    """

    item_f1: float
    column_f1: float | None
    row_f1: float
    cell_f1: float
    success: float
    parsed: float
    stage: Stage
    metrics: Metrics = field(repr=False)
    bounds: Bounds = field(repr=False)
    verdicts: tuple[CellVerdict, ...] = field(repr=False)
    missing_rows: tuple[int, ...] = field(repr=False)
    extra_rows: tuple[ExtraRow, ...] = field(repr=False)
    unmatched_columns: tuple[str, ...] = field(default=(), repr=False)


def score_table(
    gold: str | PathLike[str] | Iterable[Mapping[str, object]],
    answer: str | None,
    *,
    key: Sequence[str],
    language: str | None = None,
) -> TableScore:
    """Score a system's whole reply against a gold table: a file, or one dict for each row.

    `key` names the columns that identify a row. `language` is a BCP 47 tag, such as "ko" or "de"; with none, the
    gold's script decides. No judge is called.
    """
    require_language(language)
    if not isinstance(answer, str | None):
        raise InputError(f"the answer is a {type(answer).__name__}", remedy="Pass the system's reply as text.")
    result = grade_table(prepare(load_table(gold, key, language), language=language), answer or "")
    return TableScore(
        column_f1=result.metrics.get("column_f1"),
        **{name: result.metrics[name] for name in ("item_f1", "row_f1", "cell_f1", "success", "parsed")},
        stage=result.stage,
        metrics=result.metrics,
        bounds=result.bounds,
        verdicts=result.verdicts,
        missing_rows=result.missing_rows,
        extra_rows=result.extra_rows,
        unmatched_columns=result.unmatched_columns,
    )
