"""Values as people and other programs write them."""

import json
import math
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache

from transect.files.text import whole_characters

_TRUE = {"true", "t", "yes", "y", "1", "1.0", "met"}
_FALSE = {"false", "f", "no", "n", "0", "0.0", "unmet", "not met", "not_met"}
_NOTHING = {"", "null", "none", "nan"}


def to_text(value: object) -> str:
    """A JSON or spreadsheet value as a cell's text. Whole numbers have no `.0`, and no number has an exponent."""
    if isinstance(value, str):
        return whole_characters(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        return format(Decimal(f"{value:.15g}" if value % 1 else repr(float(value))).normalize(), "f")
    if isinstance(value, list | tuple):
        return ", ".join(map(to_text, value))
    if isinstance(value, dict):
        return whole_characters(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, int):
        return str(value)
    from transect.cells import as_text  # for the values of data frames, such as NA

    return as_text(value)


def to_id(value: object) -> str:
    """An id as text, so that 7 and "7" are one, as are a name and its decomposed form. Empty when it is none."""
    if isinstance(value, bool | list | dict):
        return ""
    return unicodedata.normalize("NFC", to_text(value)).strip()


def to_count(value: object, field: str) -> int:
    """A whole number from 0 up; 0 when it is left out. Raises ValueError."""
    text = to_text(value).strip().removesuffix(".0") or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ValueError(f"`{field}` is {quoted(text)}, which is not a whole number from 0 up")
    return int(text)


def to_truth(value: object, field: str) -> bool | None:
    """Yes or no; None when it is left out. Raises ValueError."""
    text = to_text(value).strip().lower()
    if text in _TRUE or text in _FALSE:
        return text in _TRUE
    if text in _NOTHING and not isinstance(value, list):
        return None
    raise ValueError(f"`{field}` is {quoted(text)}, which is neither true nor false")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a header or field name without its case, width, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", "").split())


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is `wanted`, perhaps spelt a little differently."""
    names = list(names)
    if wanted in names:
        return wanted
    key = name_key(wanted)
    return next((name for name in names if name_key(name) == key), None)


def find_field(fields: Mapping[str, object], names: Iterable[str]) -> str | None:
    """The first of `names` that `fields` has, as `fields` spells it."""
    names = tuple(names)
    for name in names:
        if name in fields:
            return name
    spellings = {name_key(field): field for field in fields}
    return next((spellings[key] for name in names if (key := name_key(name)) in spellings), None)


def suggestion(wanted: str, names: Iterable[str], what: str) -> str:
    """A remedy for a name that was not found."""
    names = list(names)
    close = get_close_matches(wanted, names, 1, 0.7)
    return f"Did you mean {quoted(close[0])}?" if close else f"The {what} are: {listed(names)}."


def quoted(text: str) -> str:
    """A user's text, short and free of control characters, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(map(quoted, names[:20])) + (", ..." if len(names) > 20 else "")
