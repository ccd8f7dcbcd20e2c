"""How far an answer's number may be from the gold in each column of `build table`."""

import math
from collections.abc import Mapping, Sequence

from transect.build.language import ALL_LANGUAGES
from transect.cells.column import read_header
from transect.cells.parse.quantities import read_quantity
from transect.errors import InputError

ALL_COLUMNS = ""  # the name under which a tolerance for every column is kept
_SMALL = 1000


def parse_tolerances(options: Sequence[str]) -> dict[str, float]:
    """The values of `--tolerance [COLUMN=]VALUE` by column. A value is a fraction, or a percentage such as 2%."""
    tolerances = {}
    for option in options:
        name, _, text = (part.strip() for part in option.rpartition("="))
        try:
            value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            value = math.nan
        if not 0 <= value <= 1:
            remedy = "Give a fraction from 0 to 1, such as 0.02, or COLUMN=0.02 for one column."
            raise InputError(f"--tolerance is {option!r}", remedy=remedy)
        tolerances[name] = value
    return tolerances


def column_tolerance(name: str, values: Sequence[str], given: Mapping[str | None, float]) -> float | None:
    """The tolerance that was given for a column or for all. Failing that, 0 for small whole numbers, or else None."""
    tolerance = given.get(name, given.get(ALL_COLUMNS))
    return 0.0 if tolerance is None and _are_small_whole_numbers(name, values) else tolerance


def _are_small_whole_numbers(name: str, values: Sequence[str]) -> bool:
    """Wins, seats and ages are counted, so a number that is near is another number. 12 million is not small."""
    if read_header(name, ALL_LANGUAGES).scale > 1:
        return False
    for value in set(values):
        quantity = read_quantity(value, ALL_LANGUAGES)
        if quantity and ("." in value or any(abs(amount.value) >= _SMALL for amount in quantity.amounts)):
            return False
    return True
