"""Work out a column's kind from its header and its gold values."""

import re
from collections import Counter
from collections.abc import Sequence

from transect.cells.blanks import is_blank
from transect.cells.column import Header, read_header
from transect.cells.match.dates import are_months, is_date
from transect.cells.match.lists import items
from transect.cells.match.urls import is_url
from transect.cells.parse.dates import may_be_dates, read_dates
from transect.cells.parse.quantities import may_be_amounts, read_quantity
from transect.cells.parse.words import terms
from transect.cells.patterns import lazy
from transect.cells.text import MAX_VALUE, plain, remembered
from transect.records.tasks import CellKind

_SAMPLE = 40
_LETTERS = lazy(r"[^\W\d_][^\d.]+")
_YEARLIKE = lazy(r"\d{3,4}(?:\.0)?")
_CODE = lazy(r"0\d+|\+?\d{2,4}(?:-\d{1,6}){2,4}|\d+(?:\.\d{1,2}){2,}|0\d+-\d{3,}|\+\d[\d -]{8,}")


@remembered
def is_quantity(cell: str) -> bool:
    """Whether a cell is amounts and nothing else. A lone word such as "One" or "千" is more likely a name."""
    text = plain(cell)
    if len(text) == 1 or len(text) > MAX_VALUE or not may_be_amounts(text):
        return len(text) == 1 and text.isdecimal()
    quantity = read_quantity(cell)
    return bool(quantity and not quantity.words)


def is_year(cell: str, header: Header) -> bool:
    """Whether a cell is a calendar year, given what the header says."""
    text = plain(cell)
    if _YEARLIKE.fullmatch(text):
        if header.role in ("year", "date"):
            return float(text) <= 2200
        return 1800 <= float(text) <= 2100 and not (header.unit or header.scale > 1 or header.role)
    dates = read_dates(cell) if is_date(cell) or header.role == "year" else None
    if not dates or dates.words or any(point.month or point.months for point in dates.points):
        return False
    return is_date(cell) or abs(dates.points[0].year or 0) > 200


@remembered
def may_be_typed(cell: str) -> bool:
    """False for mere words, which most cells are."""
    text = plain(cell)
    if _LETTERS.fullmatch(text) and not may_be_amounts(text) and not may_be_dates(text):
        return False
    return is_quantity(cell) or is_date(cell) or bool(_CODE.fullmatch(plain(cell))) or ("." in cell and is_url(cell))


def typed_kind(cell: str, header: Header) -> CellKind | None:
    """The kind of a value that is an address, a date, a code or an amount. None for words."""
    if header.role not in ("year", "date") and not may_be_typed(cell):
        return None
    text = plain(cell)
    if "." in text and is_url(cell):
        return "url"
    if not header.unit or header.role == "year":
        if is_year(cell, header):
            return "year"
        if is_date(cell) and not re.fullmatch(r"\d+\.\d+", text):
            return "date"
    if header.role == "date" and (dates := read_dates(cell)) and not dates.words:
        return "date"
    if _CODE.fullmatch(text):
        return "exact"
    return "number" if is_quantity(cell) else None


def kind_of(cell: str, header: Header) -> CellKind:
    """The kind of one value."""
    if typed := typed_kind(cell, header):
        return typed
    listed = items(cell)
    if (
        len(listed) > 1
        and all(len(terms(item)) <= 10 for item in listed)
        and (len(listed) > 2 or "," not in plain(cell))
    ):
        return "list"
    return "name" if len(terms(cell)) <= 12 else "text"


def sample(values: Sequence[str]) -> list[str]:
    """Some filled values of a column, the same whatever the order of its rows."""
    distinct = sorted(set(values))
    return [value for value in distinct[:: max(len(distinct) // _SAMPLE, 1)] if not is_blank(value)]


def infer_kind(header: str, values: Sequence[str]) -> CellKind:
    """The kind that most of a column's values have."""
    about = read_header(header)
    chosen = sample(values)
    if are_months(chosen):
        return "date"
    counts = Counter(kind_of(value, about) for value in chosen)
    if not chosen:
        return "year" if about.role == "year" else "date" if about.role == "date" else "text"
    # Some of any numbers look like years, and some dates are known only to the year.
    wider: CellKind = "date" if counts["date"] >= max(counts["number"], 1) else "number"
    if counts[wider] and not (wider == "number" and about.role == "year"):
        counts[wider] += counts.pop("year", 0)
    if counts["exact"]:
        counts["exact"] += counts.pop("number", 0) if counts["exact"] * 10 >= counts["number"] else 0
    if counts["list"] * 3 >= len(chosen):
        counts["list"] += counts.pop("name", 0)
    kind = max(sorted(counts), key=lambda kind: counts[kind])
    if kind == "name" and len(chosen) <= 8 and sum(not is_blank(value) for value in values) >= 3 * len(chosen):
        return "enum"
    return kind
