"""Numbers, lists and URLs as a reader sees them, so that a terminal, an audit and a page agree to the digit.

A value that is None is shown as "-".
"""

import re
import unicodedata
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from urllib.parse import unquote

from transect.records import Estimate

# All but the tab and the line break, and the marks that reverse the direction of the text after them.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPED = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_UNSAFE = {ord(character): f"%{ord(character):02X}" for character in ' ()<>|"\\[]\t\n\r'}


def percent(value: float | None, *, signed: bool = False, digits: int = 1) -> str:
    """A fraction in percent, without the % sign. Halves round up, as in the report's script. Zero has no sign."""
    if value is None:
        return "-"
    size = Decimal(abs(100 * value)).quantize(Decimal(10) ** -digits, ROUND_HALF_UP)
    if size and value < 0:
        return f"-{size}"
    if size and signed:
        return f"+{size}"
    return str(size)


def decimal(value: float | None) -> str:
    """A statistic such as kappa, to two decimals."""
    return "-" if value is None else f"{round(value, 2) + 0.0:.2f}"  # adding 0.0 turns -0.0 into 0.0


def interval(estimate: Estimate | None, *, signed: bool = False, digits: int = 1, as_percent: bool = True) -> str:
    """An estimate with its 95% interval, if it has one: "61.5 [55.0, 67.6]". In percent, or else as `decimal`."""
    if estimate is None:
        return "-"
    value, low, high = (
        percent(number, signed=signed, digits=digits) if as_percent else decimal(number)
        for number in (estimate.value, estimate.low, estimate.high)
    )
    return value if estimate.low is None else f"{value} [{low}, {high}]"


def p_value(value: float | None, *, labelled: bool = False) -> str:
    """For a table's column, "0.012" or "<0.001". If `labelled`, for a sentence: "p = 0.012" or "p < 0.001"."""
    if value is None:
        return "-"
    if value < 0.001:
        return "p < 0.001" if labelled else "<0.001"
    return f"p = {value:.3f}" if labelled else f"{value:.3f}"


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: "1 task", "1,200 tasks". Give `plural` if it is not the noun with an s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def first_few(names: Sequence[str], most: int = 3) -> str:
    """The start of a list: "a, b, c and 4 more"."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def printable(text: str) -> str:
    """A text with its control characters replaced, so that it cannot give commands to a terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def printable_json(text: str) -> str:
    """The same JSON, with an escape for each control character that JSON itself allows in a string."""
    return _CONTROL_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def truncate(text: str, most: int = 70) -> str:
    """A text on one line of at most `most` characters."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def linkable(url: str) -> str:
    """Escape what would end a Markdown link or a table cell, and unescape letters, which are up to 9 times longer."""
    return _ESCAPED.sub(_unescape_letters, url).translate(_UNSAFE)


def _unescape_letters(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return text if text.isalnum() and unicodedata.is_normalized("NFC", text) else escapes[0]
