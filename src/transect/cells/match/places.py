"""Countries and first-level regions, by their names in English, Korean, Chinese and Japanese, and countries in any."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon
from transect.cells.cldr import country_names
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.text import HAN, HANGUL, squash


class KnownPlace(NamedTuple):
    """A country, or a first-level region of one from `places.tsv`."""

    name: str  # in English
    country: str
    codes: tuple[str, ...]  # ISO's and the Olympic one for a country, the postal one for a region
    is_country: bool
    names: tuple[str, ...]


_MAX_LENGTH = 60
_COUNTRY_LANGUAGES = ("en", "ko", "zh", "zh-Hant", "ja")  # a task's own language is added to these
_UNLISTED_REGION = word_pattern(r"[A-Z]\.?[A-Z]\.?(?: \d{5})?|[A-Z][\w -]{2,30}<places.region_endings+places.shires>")
_DIVISIONS = word_pattern(r"<places.address_countries>?(?:[^\W\d]{2,7}?<places.address_divisions>){1,3}")
_ADDRESS_START = word_pattern(r"[^\W\d]{1,7}<places.town_endings+places.street_endings>")
_TOWN = word_pattern(rf"(?:[{HAN}]{{2,3}}|[{HANGUL}]{{2,3}})<places.town_endings>")
# Territories that are often given as their state, and the Georgia that is no country.
_WITHIN = {"HK": "CN", "MO": "CN", "TW": "CN", "PR": "US", "GU": "US", "GE": "US", "GL": "DK", "FO": "DK"}


def _read_table(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def _countries(own_language: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each country's codes, and its names from the CLDR and from `countries.tsv`."""
    in_each_language = [country_names(tag) for tag in (*_COUNTRY_LANGUAGES, own_language) if tag]
    for codes, *aliases in _read_table("countries.tsv"):
        names = [named[codes[:2]] for named in in_each_language if codes[:2] in named]
        yield codes, tuple(dict.fromkeys(filter(None, [*names, *"".join(aliases).split("|")])))


@cache
def _gazetteer(own_language: str = "") -> dict[str, KnownPlace]:
    places: dict[str, KnownPlace] = {}
    regions = [(codes, tuple(listed.split("|"))) for codes, listed in _read_table("places.tsv")]
    for codes, names in (*_countries(own_language), *regions):
        place = KnownPlace(names[0], codes[:2], tuple(codes.split("-")[-1].split()), "-" not in codes, names)
        for name in names:
            places.setdefault(squash(name), place)
    return places


@cache
def _regions() -> dict[str, str]:
    return {squash(name): country for country, listed in _read_table("regions.tsv") for name in listed.split("|")}


@cache
def _codes() -> set[str]:
    return {code for place in _gazetteer().values() for code in place.codes}


@cached_per_lexicon
def find_place(text: str, lexicon: Lexicon) -> KnownPlace | None:
    """The place that a whole text names."""
    name = squash(text)
    if len(name) > _MAX_LENGTH or any(map(str.isdigit, name)):
        return None
    for article in ("", *lexicon.words("names.articles")):
        if place := _gazetteer(lexicon.tag if lexicon.uses_cldr else "").get(name.removeprefix(article)):
            return place
    return None


def is_code_of(text: str, place: KnownPlace) -> bool:
    """Whether a text is one of a place's codes, such as KOR or U.S."""
    return text.replace(".", "") in place.codes


def is_code(text: str) -> bool:
    """Whether a text is the code of any place."""
    return text in _codes()


def lies_in(inner: KnownPlace, outer: KnownPlace) -> bool:
    """Whether a region or territory belongs to a country."""
    return outer.is_country and outer.country == (_WITHIN.get(inner.country) if inner.is_country else inner.country)


def adds_division(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether two plain cells differ only by the provinces or cities that an East Asian address begins with."""
    short, long = sorted((gold.replace(" ", ""), answer.replace(" ", "")), key=len)
    if len(short) < 3 or not long.endswith(short) or not _DIVISIONS(lexicon).fullmatch(long.removesuffix(short)):
        return False
    # An address is still the address without its city, but "No. 1 Middle School" may be in any city.
    is_specific = len(answer) > len(gold) or bool(_ADDRESS_START(lexicon).match(short))
    return is_specific and find_place(short, lexicon) is None


def are_two_towns(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether two names are towns or districts of one rank, with no other character in common: 海口市 and 三亚市."""
    if gold[-1:] != answer[-1:] or not all(_TOWN(lexicon).fullmatch(name) for name in (gold, answer)):
        return False
    return set(gold[:-1]).isdisjoint(answer[:-1])


def is_region(text: str, lexicon: Lexicon) -> bool:
    """Whether a text names a region of `regions.tsv`, or an English county."""
    return squash(text) in _regions() or text.endswith(lexicon.words("places.shires"))


def surrounds(text: str, inner: KnownPlace | None, lexicon: Lexicon) -> bool:
    """Whether a text names somewhere that `inner` lies in. With no `inner`, somewhere that any town might lie in."""
    outer = find_place(text, lexicon)
    if outer is None:
        if country := _regions().get(squash(text)):
            return inner is None or (inner.country == country and not inner.is_country)
        return bool(_UNLISTED_REGION(lexicon).fullmatch(text))
    return inner is None or inner == outer or lies_in(inner, outer)
