"""Numbers as an audit shows them. A dash stands for one that cannot be computed."""

from collections.abc import Sequence

from transect.records import Estimate
from transect.records.wording import interval


def decimal(value: float | None) -> str:
    return "-" if value is None else f"{round(value, 2) + 0.0:.2f}"


def span(estimate: Estimate | None, *, signed: bool = False, as_percent: bool = True) -> str:
    if estimate is None or as_percent:
        return interval(estimate, signed=signed)
    value, low, high = map(decimal, (estimate.value, estimate.low, estimate.high))
    return value if estimate.low is None else f"{value} [{low}, {high}]"


def p_value(value: float | None) -> str:
    return "-" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def some(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def short(text: str, most: int = 70) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
