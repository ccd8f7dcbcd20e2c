"""Names and numbers as a reader sees them."""

from transect import display as wording
from transect.records import Estimate

FACETS = {"tier": "Tier", "category": "Category", "source": "Source", "size": "Set size", "language": "Language"}
BESIDE = {"wide": ("item_f1", "column_f1", "success"), "deep": ("pass_rate",)}  # the ranking metric, in a leaderboard
_METRICS = {
    "row_f1": "Row-F1",
    "item_f1": "Item-F1",
    "column_f1": "Column-F1",
    "cell_f1": "Cell-F1",
    "parsed": "Table found",
}
_NATURAL = ("EASY", "MEDIUM", "HARD", "under 8", "8-15", "16-30", "over 30")


def metric_name(metric: str) -> str:
    if metric.startswith("max@"):
        best, _, name = metric.partition(":")
        return f"{metric_name(name)}, {best}"
    if metric.startswith("pass@"):
        return f"Success, {metric}"
    words = metric.removeprefix("axis:").replace("_", " ").replace("-", " ")
    return _METRICS.get(metric, words[:1].upper() + words[1:])


def facet_name(facet: str, kind: str) -> str:
    return "Domain" if (facet, kind) == ("category", "deep") else FACETS[facet]


def natural_order(value: str) -> tuple[int, str]:
    return (_NATURAL.index(value) if value in _NATURAL else len(_NATURAL), value)


def percent(value: float | None, *, signed: bool = False) -> str:
    """With a page's typography: a dash for no value, and a true minus."""
    return "–" if value is None else wording.percent(value, signed=signed).replace("-", "−")


def span(estimate: Estimate, *, signed: bool = False) -> str:
    """An estimate's interval, or nothing when it has none."""
    if estimate.low is None:
        return ""
    return f"{percent(estimate.low, signed=signed)} to {percent(estimate.high, signed=signed)}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
