"""What the Unicode CLDR knows about a language, through Babel: how it writes dates and numbers, its units, currencies
and countries. Babel is imported on first use, and English, Korean, Chinese and Japanese need it for countries only.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from transect.cells.lexicon import DEFAULT_LEXICON
from transect.cells.text import plain

if TYPE_CHECKING:
    from babel import Locale

_PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")
_FIELD = re.compile(r"'[^']*'|[A-Za-z]+")  # in a date pattern: quoted text, or a field such as MMMM
_WORD = re.compile(r"[^\s\d\0,./()-]+")
_NEXT_TO_MONTH = re.compile(r"([^\s\x00,./-]*)\x01([^\s\x00,./-]*)")


class DateWords(NamedTuple):
    """A language's words in dates, as plain text in lower case, without a last full stop."""

    months: dict[str, int]
    bc: frozenset[str]
    ignored: frozenset[str]  # weekdays, "AD", and what stands between the parts: the "de" of 5 de marzo
    day: frozenset[str]  # the word "day", which some languages write before its number


class NumberSymbols(NamedTuple):
    """A language's separators, and the size of each multiplier that follows or precedes a number."""

    decimal: str
    group: str
    after: dict[str, int]
    before: dict[str, int]


@cache
def _locale(tag: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(tag, sep="-")
    except UnknownLocaleError:  # a language in a region where the CLDR does not list it
        return Locale.parse(tag.partition("-")[0])


def _texts(data: object) -> Iterator[str]:
    """Every text in nested mappings, such as the names of one unit in each width, case and plural form."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, Mapping):
        for value in data.values():
            yield from _texts(value)


def _words(texts: Iterable[str]) -> set[str]:
    words = {plain(text.replace("{0}", "")).casefold().rstrip(".") for text in texts}
    return {word for word in words if any(map(str.isalpha, word))}


@cache
def date_order(tag: str) -> str:
    """The order of a date in digits: "dmy", "mdy" or "ymd"."""
    fields = re.sub(r"'[^']*'", "", _locale(tag).date_formats["short"].pattern)
    return "".join(dict.fromkeys(re.findall("[dMy]", fields))).lower()


@cache
def date_words(tag: str) -> DateWords:
    """The words of the Gregorian calendar."""
    locale = _locale(tag)
    skeletons = [locale.datetime_skeletons.get(name) for name in ("y", "yMMM", "yMMMM", "yMMMd", "yMMMMd")]
    patterns = [_literal_text(each.pattern) for each in (*locale.date_formats.values(), *filter(None, skeletons))]
    affixes = {("", ""), *(found for pattern in patterns for found in _NEXT_TO_MONTH.findall(pattern))}
    months = {}
    for month in range(1, 13):
        names = [
            locale.months[use][width][month] for use in ("format", "stand-alone") for width in ("abbreviated", "wide")
        ]
        for name in _words(before + name + after for name in names for before, after in affixes):
            months[name] = months[re.sub(r"(?<= )(\d)$", r"0\1", name)] = month  # tháng 3, tháng 03
    literals = _words(word for pattern in patterns for word in _WORD.findall(pattern.replace("\x01", " ")))
    weekdays = _words(
        name
        for use in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for name in locale.days[use][width].values()
    )
    bc, ad = (_words(locale.eras[width][era] for width in ("abbreviated", "wide")) for era in (0, 1))
    ignored = (literals | weekdays | ad | _unit_names(locale, "duration-year", "long")) - months.keys() - bc
    return DateWords(months, frozenset(bc), frozenset(ignored), frozenset(_unit_names(locale, "duration-day", "long")))


def _literal_text(pattern: str) -> str:
    """A date pattern with \\1 for the month's name, \\0 for any other field, and no quotation marks."""

    def replace(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0].strip("'")
        return "\x01" if found[0].startswith(("MMM", "LLL")) else "\0"

    return _FIELD.sub(replace, pattern)


@cache
def number_symbols(tag: str) -> NumberSymbols:
    """The separators that go with Latin digits, and the multipliers of compact numbers, with their capitals."""
    locale = _locale(tag)
    after: dict[str, int] = {}
    before: dict[str, int] = {}
    for width in ("short", "long"):
        for patterns in locale.compact_decimal_formats.get(width, {}).values():
            for magnitude, pattern in patterns.items():
                parts = re.fullmatch(r"([^0]*)(0+)([^0]*)", pattern.pattern.partition(";")[0].replace("'", ""))
                if parts:
                    size = int(magnitude) // 10 ** (len(parts[2]) - 1)
                    before[plain(parts[1]).rstrip(".")] = after[plain(parts[3]).rstrip(".")] = size
    before.pop("", None)
    after.pop("", None)
    symbols = locale.number_symbols["latn"]
    return NumberSymbols(symbols["decimal"], plain(symbols["group"]) or " ", after, before)


def _unit_names(locale: "Locale", unit: str, *widths: str) -> set[str]:
    patterns = locale._data["unit_patterns"].get(unit, {})  # Babel can format a unit, but not list its names
    forms = (form for width in widths for count, form in patterns.get(width, {}).items() if count in _PLURAL_FORMS)
    return _words(text for form in forms for text in _texts(form) if "{0}" in text)


@cache
def word_lists(tag: str) -> dict[str, Any]:
    """The names of units and currencies, and the header word "year", in the layout of a language's file."""
    from transect.cells.parse.units import units_by_name

    locale, known = _locale(tag), units_by_name(DEFAULT_LEXICON)

    def unknown(names: set[str]) -> list[str]:
        new = sorted(name for name in names if name.replace(" ", "") not in known)
        return [*new, *(f"{name}." for name in new)]

    units = {}
    for unit in locale._data["unit_patterns"]:
        ours = unit.partition("-")[2].replace("meter", "metre").replace("liter", "litre").replace("-", "_")
        if ours in DEFAULT_LEXICON.table("units.names"):
            names = _unit_names(locale, unit, "long", "short")
            units[ours] = unknown({name for name in names if len(name) > 1 or not name.isascii()})
    # Russian г and л are a gram and a litre. They are a year only with a full stop.
    others = {name for unit, names in units.items() if unit != "year" for name in names}
    units["year"] = [name for name in units.get("year", ()) if name.endswith(".") or name not in others]
    year = locale._data["unit_patterns"].get("duration-year", {}).get("long", {})
    return {
        "units": {
            "names": units,
            "currencies": {codes: unknown(names) for codes, names in _currencies(locale).items()},
        },
        "header": {"year": {"has_word": sorted(_words(_texts(year.get("one") or year.get("other"))))}},
    }


def _currencies(locale: "Locale") -> dict[str, set[str]]:
    """The names and signs of the currencies in symbols.toml and the language's own, under the codes they may mean."""
    from babel.core import get_global, parse_locale

    territory = locale.territory or parse_locale(get_global("likely_subtags").get(locale.language, "und"))[1]
    own = [
        code
        for code, _, end, tender in get_global("territory_currencies").get(territory or "", ())
        if tender and not end
    ]
    codes_by_name = defaultdict(set)
    for code in {*own, *" ".join(DEFAULT_LEXICON.table("units.currencies")).split()}:
        names = [locale.currencies.get(code), locale._data["currency_names_plural"].get(code)]
        sign = plain(locale.currency_symbols.get(code, code)).casefold().rstrip(".")
        for name in {sign, code.lower(), *_words(text for each in names for text in _texts(each))}:
            codes_by_name[name].add(code)
    names_by_codes = defaultdict(set)
    for name, codes in codes_by_name.items():
        names_by_codes[" ".join(sorted(codes))].add(name)
    return names_by_codes


def country_names(tag: str) -> Mapping[str, str]:
    """Each country's name, by its ISO code."""
    if tag not in ("en", "ko", "zh", "zh-Hant", "ja"):
        return _locale(tag).territories
    from babel import localedata

    # Every run needs these, and a file without its parents loads several times faster.
    names: Mapping[str, str] = localedata.load(tag.replace("-", "_"), merge_inherited=False)["territories"]
    return names
