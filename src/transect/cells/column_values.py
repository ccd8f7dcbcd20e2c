"""What a column's gold values show about it, where its header does not: years, ranks, codes or measurements."""

from collections import Counter
from collections.abc import Sequence

from transect.cells.caching import lazy
from transect.cells.column import ColumnRole
from transect.cells.lexicon import Lexicon
from transect.cells.parse.quantities import read_quantity
from transect.cells.text import plain

_MIN_VALUES = 4  # distinct ones, before their pattern counts as the column's
_BARE = lazy(r"\d{1,18}")
_TWO_CAPITALS = lazy(r"[A-Z]{2}")


def role_from_values(values: Sequence[str]) -> ColumnRole | None:
    """ "year", "rank" or "code", if a column's filled values are whole numbers with the pattern of one."""
    if not values or not all(map(_BARE.fullmatch, values)):
        return None
    numbers = sorted(map(int, values))
    distinct = len(set(numbers))
    if any(value.startswith("0") and len(value) > 2 for value in values):
        return "code"
    if distinct > 1 and numbers[0] >= 1000 and numbers[-1] <= 2100 and numbers[len(numbers) // 2] >= 1800:
        return "year"
    if distinct < _MIN_VALUES:
        return None
    if numbers[-1] - numbers[0] < len(numbers) and 5 * distinct >= 4 * len(numbers):  # a run, with a few ties
        return "rank"
    one_width = len(set(map(len, values))) == 1 and len(values[0]) >= 5
    return "code" if one_width and any(number % 100 for number in numbers) else None


def is_measurement(cell: str, lexicon: Lexicon) -> bool:
    """Whether a number is written as no year, rank or code is: with a unit, a multiplier, separators or decimals."""
    if _BARE.fullmatch(cell):
        return False
    quantity = read_quantity(cell, lexicon)
    if not quantity:
        return False
    first = quantity.amounts[0]
    is_grouped = first.value >= 1000 and str(first.value) not in cell
    return bool(first.unit or first.scale > 1 or first.value.denominator > 1 or quantity.bound or is_grouped)


def common_words(values: Sequence[str], lexicon: Lexicon) -> str:
    """The words that stand beside the number in most of a column's values, and so are its unit."""
    quantities = (read_quantity(value, lexicon) for value in values)
    counts = Counter(word for quantity in quantities if quantity for word in set(quantity.words.split()))
    return " ".join(sorted(word for word, count in counts.items() if count > 1 and 2 * count > len(values)))


def are_letter_codes(values: Sequence[str]) -> bool:
    """Whether a column's filled values are codes of two capitals, among which NA is Namibia or North America."""
    return len(values) > 1 and all(_TWO_CAPITALS.fullmatch(plain(value)) for value in values)
