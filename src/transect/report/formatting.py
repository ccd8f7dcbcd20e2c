"""Numbers and facet titles as a page shows them."""

from transect import display
from transect.kinds import KINDS
from transect.records import Estimate, TaskKind

# The facets that the report breaks scores down by.
FACETS = {"tier": "Tier", "category": "Category", "source": "Source", "size": "Set size", "language": "Language"}


def facet_title(facet: str, kind: TaskKind) -> str:
    """What a facet is called for this kind of task."""
    return KINDS[kind].category_title if facet == "category" else FACETS[facet]


def percent(value: float | None, *, signed: bool = False) -> str:
    """`display.percent` with a page's typography: an en dash for no value, and a true minus sign."""
    return "–" if value is None else display.percent(value, signed=signed).replace("-", "−")


def low_to_high(estimate: Estimate, *, signed: bool = False) -> str:
    """An estimate's interval, as "55.0 to 67.6". Empty if it has none."""
    if estimate.low is None:
        return ""
    return f"{percent(estimate.low, signed=signed)} to {percent(estimate.high, signed=signed)}"
