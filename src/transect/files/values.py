"""Single values and field names as people and other programs write them, and how messages quote them."""

import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache

from transect.cells.values import as_text, read_yes_no
from transect.display import first_few
from transect.files.encoding import replace_surrogates

_NULLS = {"", "null", "none", "nan"}  # how JSON, Python and pandas print a missing value


def to_text(value: object) -> str:
    """A JSON or spreadsheet value as a cell's text (see `cells.as_text`) that can be saved as UTF-8."""
    return replace_surrogates(as_text(value))


def to_id(value: object) -> str:
    """An id as text, in NFC, so that 7 and "7" are equal. Empty if the value cannot be an id."""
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
    if (truth := read_yes_no(text, "field")) is not None:
        return truth
    if text in _NULLS and not isinstance(value, list):
        return None
    raise ValueError(f"`{field}` is {quoted(text)}, which is neither true nor false")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a header or field name without its case, width, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", "").split())


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is `wanted`, ignoring what `name_key` ignores."""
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
    """A remedy for a name that was not found: the closest of `names`, or all of them. `what` is their plural."""
    names = list(names)
    close = get_close_matches(wanted, names, 1, 0.7)
    return f"Did you mean {quoted(close[0])}?" if close else f"The {what} are: {listed(names)}."


def quoted(text: str) -> str:
    """A user's text, short and free of control characters, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str]) -> str:
    """A user's names, quoted, for a message."""
    return first_few([quoted(name) for name in names], most=20)
