"""Numbers and lists as a reader sees them, so that a terminal, an audit and a page agree to the digit."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from transect.records import Estimate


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


def percent(value: float | None, *, signed: bool = False, digits: int = 1) -> str:
    """A fraction in percent. Halves go up, as in the report's script, and a zero has no sign."""
    if value is None:
        return "-"
    size = Decimal(abs(100 * value)).quantize(Decimal(10) ** -digits, ROUND_HALF_UP)
    return f"{'' if not size else '-' if value < 0 else '+' if signed else ''}{size}"


def interval(estimate: Estimate | None, *, signed: bool = False, digits: int = 1) -> str:
    """An estimate in percent, with its 95% interval when it has one."""
    if estimate is None:
        return "-"
    value, low, high = (percent(x, signed=signed, digits=digits) for x in (estimate.value, estimate.low, estimate.high))
    return value if estimate.low is None else f"{value} [{low}, {high}]"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
