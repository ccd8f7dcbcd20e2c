"""Two readers that every package shares: any Python value as a cell's text, and a word as yes or no."""

import json
import math
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Literal

from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon

# Where a yes or no is written: in a table's cell, a field of a user's file, a person's label or a judge's verdict.
YesNoSource = Literal["cell", "field", "label", "verdict"]
_MAX_DECIMAL_BITS = 14_000  # Python refuses to print a larger integer in decimal


def as_text(value: object) -> str:
    """A value from JSON, a spreadsheet or a data frame as a cell's text.

    None and NaN are empty, a whole number has no `.0`, no number has an exponent, and a list is joined by commas.
    """
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return _float_text(value)
    if isinstance(value, int) and value.bit_length() > _MAX_DECIMAL_BITS:
        return hex(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _float_text(value: float) -> str:
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    digits = f"{value:.15g}" if value % 1 else repr(float(value))  # 15 digits, as spreadsheets show: 0.1 + 0.2 is 0.3
    return format(Decimal(digits).normalize(), "f")


@cache
def yes_no_words(source: YesNoSource, lexicon: Lexicon = DEFAULT_LEXICON) -> Mapping[str, bool]:
    """The lower-case words for yes (True) and no (False) in one kind of source. "1" is yes in a field, not a cell."""
    meanings = lexicon.meanings("yes_no.everywhere") | lexicon.meanings(f"yes_no.{source}")
    return {word: meaning == "yes" for word, meaning in meanings.items()}


def read_yes_no(text: str, source: YesNoSource, lexicon: Lexicon = DEFAULT_LEXICON) -> bool | None:
    """True or False if the text is only a word for yes or no, whatever its case. Otherwise None."""
    return yes_no_words(source, lexicon).get(text.strip().casefold())
