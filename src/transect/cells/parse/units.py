"""Read and convert units and currencies. Their sizes are in `languages/symbols.toml`, their names in each language."""

import re
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from transect.cells.lexicon import Lexicon, is_other_letter


class Unit(NamedTuple):
    """`size` is in the dimension's base unit. `currencies` holds each currency that a sign such as ¥ may mean."""

    dimension: str
    size: Fraction = Fraction(1)
    currencies: frozenset[str] = frozenset()


# The units that parsers treat specially.
SECOND, MINUTE, HOUR, YEAR = (Unit("time", Fraction(seconds)) for seconds in (1, 60, 3600, 31_557_600))
METRE, FOOT, INCH = (Unit("length", Fraction(metres)) for metres in ("1", "0.3048", "0.0254"))
GRAM, TONNE = Unit("mass"), Unit("mass", Fraction(10**6))
GIGABYTE, TERABYTE = Unit("data", Fraction(2**30)), Unit("data", Fraction(2**40))
PERCENT = Unit("ratio", Fraction(1, 100))
BASIS_POINT, PERCENTAGE_POINT = Unit("ratio", Fraction(1, 10_000)), Unit("points")
POUND_STERLING = Unit("money", currencies=frozenset({"GBP"}))
TIME_OF_DAY = Unit("clock")  # seconds after midnight

_MAX_SPACES = 3  # within a unit's name


@cache
def units_by_name(lexicon: Lexicon) -> dict[str, Unit]:
    """Every name of a unit or currency, in lower case and without spaces."""
    named: dict[str, Unit] = {}
    names = lexicon.table("units.names")
    for dimensions in lexicon.entries("units.sizes"):
        for dimension, sizes in dimensions.items():
            for unit, size in sizes.items():
                named |= dict.fromkeys(names.get(unit, ()), Unit(dimension, Fraction(size)))
    for key, signs in lexicon.table("units.currencies").items():
        codes = key.split()
        own_code = [key.lower()] if len(codes) == 1 else []
        named |= dict.fromkeys([*signs, *own_code], Unit("money", currencies=frozenset(codes)))
    plurals = {
        name + ending: unit
        for ending in lexicon.words("words.plural_endings")
        for name, unit in named.items()
        if re.fullmatch(r"[a-z. -]{3,}", name) or name in lexicon.word_set("units.short_names_with_plural")
    }
    return {name.replace(" ", "").replace("i\u0307", "i"): unit for name, unit in (plurals | named).items()}


def currency_names(lexicon: Lexicon) -> list[str]:
    """Every name, sign and code of a currency."""
    return [name for name, unit in units_by_name(lexicon).items() if unit.currencies]


def unit_name(unit: Unit, lexicon: Lexicon) -> str | None:
    """A short name of a unit: in ASCII, singular and longer than one letter, as far as it has such a name."""
    names = [name for name, named in units_by_name(lexicon).items() if named == unit]
    return min(names, key=_awkwardness, default=None)


def _awkwardness(name: str) -> tuple[bool, bool, bool, int, bool]:
    return not name.isascii(), name.endswith("s"), len(name) < 2, len(name), not any(map(str.isalpha, name))


@cache
def _longest_name(lexicon: Lexicon) -> int:
    return max(map(len, units_by_name(lexicon))) + _MAX_SPACES


def read_unit(text: str, start: int, lexicon: Lexicon) -> tuple[Unit, int] | None:
    """The longest unit that follows a position in plain text, and where it ends."""
    start += text[start : start + 1] in (" ", "-")
    longest = _longest_name(lexicon)
    ahead = text[start : start + longest + 1].replace("İ", "i").lower()  # in lower case, İ is two characters
    if not ahead or ahead[0] in " ,;0123456789":
        return None
    units = units_by_name(lexicon)
    for length in range(min(len(ahead), longest), 0, -1):
        unit = units.get(ahead[:length].replace(" ", ""))
        if unit and _can_end_at(ahead, length):
            return unit, start + length
    return None


def _can_end_at(text: str, end: int) -> bool:
    """A unit does not end inside a word (the m of "men") or a number (the m2 of "m 2" and "m25")."""
    last = text[end - 1]
    if is_other_letter(text[end : end + 1] or " ") and last.isalpha():
        return False
    if "a" <= last <= "z":
        if end == 3 and text[0].isalpha() and text[1] == " ":  # "m s" is no millisecond
            return False
        return not re.match(r"[a-wyz]|x[a-z]", text[end:])  # a lone x joins the sides of a size: 2mx3m
    if last.isdigit():
        return text[end - 2] != " " and not text[end : end + 1].isdigit()
    return last != " "


def convert(value: Fraction, source: Unit, target: Unit) -> tuple[Fraction, ...]:
    """What a value may be in another unit: nothing if the two do not convert."""
    if (source.dimension, target.dimension) == ("celsius", "fahrenheit"):
        return (value * 9 / 5 + 32,)
    if (source.dimension, target.dimension) == ("fahrenheit", "celsius"):
        return ((value - 32) * 5 / 9,)
    if source.dimension != target.dimension:
        if {source, target} == {BASIS_POINT, PERCENTAGE_POINT}:
            return (value / 100 if source == BASIS_POINT else value * 100,)
        return ()
    shared = source.currencies & target.currencies
    # $ and 元 may both mean Hong Kong's dollar, but they are unlikely to when compared with each other.
    if source.currencies and not (shared in (source.currencies, target.currencies) or "CNY" in shared):
        return ()
    if source.size == target.size:
        return (value,)
    converted = value * source.size / target.size
    if source.dimension == "data":  # a gigabyte is 1,024 megabytes to some and 1,000 to others
        steps = (source.size.numerator.bit_length() - target.size.numerator.bit_length()) // 10
        return converted, value * Fraction(1000) ** steps
    return (converted,)
