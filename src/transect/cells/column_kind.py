"""Infer the kind of a cell (number, date, name...), and of a column from its header and its gold values."""

from collections import Counter
from collections.abc import Sequence

from transect.cells.blanks import is_blank
from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.column import Header, read_header
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.cells.match.lists import items
from transect.cells.match.urls import is_url
from transect.cells.parse.dates import are_months, is_date, may_be_dates, read_dates
from transect.cells.parse.quantities import is_quantity, may_be_amounts
from transect.cells.parse.words import terms
from transect.cells.text import plain
from transect.records.tasks import CellKind

DECIMAL = lazy(r"\d+\.\d+")  # a number, though 2020.3 could also be a month
_SAMPLE_SIZE = 40
_MAX_ITEM_TERMS = 10
_MAX_NAME_TERMS = 12
_MAX_ENUM_VALUES = 8
_ONLY_WORDS = lazy(r"[^\W\d_][^\d.]+")
_YEARLIKE = lazy(r"\d{3,4}(?:\.0)?")
# Leading zeros, phone numbers and versions.
_CODE = lazy(r"0\d+|\+?\d{2,4}(?:-\d{1,6}){2,4}|\d+(?:\.\d{1,2}){2,}|0\d+-\d{3,}|\+\d[\d -]{8,}")


def is_year(cell: str, header: Header, lexicon: Lexicon) -> bool:
    """Whether a cell is a calendar year, given what the header says."""
    text = plain(cell)
    if _YEARLIKE.fullmatch(text):
        if header.role in ("year", "date"):
            return float(text) <= 2200
        return 1800 <= float(text) <= 2100 and not (
            header.unit or header.scale > 1 or header.role or header.names_period
        )
    dates = read_dates(cell, lexicon) if is_date(cell, lexicon) or header.role == "year" else None
    if not dates or dates.words or any(point.month or point.months for point in dates.points):
        return False
    return is_date(cell, lexicon) or abs(dates.points[0].year or 0) > 200


@cached_per_lexicon
def may_be_typed(cell: str, lexicon: Lexicon) -> bool:
    """Whether a cell is a number, a date, a code or a URL. Quickly false for plain words, which most cells are."""
    text = plain(cell)
    if _ONLY_WORDS.fullmatch(text) and not may_be_amounts(text, lexicon) and not may_be_dates(text, lexicon):
        return False
    if is_quantity(cell, lexicon) or is_date(cell, lexicon) or _CODE.fullmatch(text):
        return True
    return "." in cell and is_url(cell)


def typed_kind(cell: str, header: Header, lexicon: Lexicon) -> CellKind | None:
    """The kind of a value that is a URL, a date, a code or an amount. None for words."""
    if header.role not in ("year", "date") and not may_be_typed(cell, lexicon):
        return None
    text = plain(cell)
    if "." in text and is_url(cell):
        return "url"
    if not header.unit or header.role == "year":
        if is_year(cell, header, lexicon):
            return "year"
        if is_date(cell, lexicon) and not DECIMAL.fullmatch(text):
            return "date"
    if header.role == "date" and (dates := read_dates(cell, lexicon)) and not dates.words:
        return "date"
    if _CODE.fullmatch(text):
        return "exact"
    return "number" if is_quantity(cell, lexicon) else None


def kind_of(cell: str, header: Header, lexicon: Lexicon) -> CellKind:
    """The kind of one value."""
    if typed := typed_kind(cell, header, lexicon):
        return typed
    listed = items(cell, lexicon)
    has_several = len(listed) > 2 or (len(listed) == 2 and "," not in plain(cell))  # "Paris, France" is one name
    if has_several and all(len(terms(item, lexicon)) <= _MAX_ITEM_TERMS for item in listed):
        return "list"
    return "name" if len(terms(cell, lexicon)) <= _MAX_NAME_TERMS else "text"


def sample(values: Sequence[str], lexicon: Lexicon) -> list[str]:
    """Some filled values of a column, the same whatever the order of its rows."""
    distinct = sorted(set(values))
    return [value for value in distinct[:: max(len(distinct) // _SAMPLE_SIZE, 1)] if not is_blank(value, lexicon)]


def infer_kind(header: str, values: Sequence[str], lexicon: Lexicon = DEFAULT_LEXICON) -> CellKind:
    """The kind that most of a column's values have."""
    about = read_header(header, lexicon)
    sampled = sample(values, lexicon)
    if not sampled:
        return "year" if about.role == "year" else "date" if about.role == "date" else "text"
    if are_months(sampled):
        return "date"
    counts = Counter(kind_of(value, about, lexicon) for value in sampled)
    _merge_related_kinds(counts, about)
    kind = max(sorted(counts), key=lambda kind: counts[kind])
    if kind == "name" and len(sampled) <= _MAX_ENUM_VALUES:
        filled = sum(not is_blank(value, lexicon) for value in values)
        return "enum" if filled >= 3 * len(sampled) else kind
    return kind


def _merge_related_kinds(counts: Counter[CellKind], header: Header) -> None:
    """Count a value towards the column's wider kind where it may be a special case of it."""
    total = counts.total()
    # Some of any numbers look like years, and some dates are known only to the year.
    wider: CellKind = "date" if counts["date"] >= max(counts["number"], 1) else "number"
    if counts[wider] and not (wider == "number" and header.role == "year"):
        counts[wider] += counts.pop("year", 0)
    if counts["exact"] and counts["exact"] * 10 >= counts["number"]:  # most codes have no leading zero
        counts["exact"] += counts.pop("number", 0)
    if counts["list"] * 3 >= total:  # a list may have one item
        counts["list"] += counts.pop("name", 0)
