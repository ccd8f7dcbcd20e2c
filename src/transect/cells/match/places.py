"""Countries and first-level regions, by their names in English, Korean, Chinese and Japanese."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from transect.cells.patterns import lazy
from transect.cells.text import remembered, squash


class Place(NamedTuple):
    name: str  # in English
    country: str
    codes: tuple[str, ...]  # ISO's and the Olympic one for a country, the postal one for a region
    is_country: bool
    names: tuple[str, ...]


_LONGEST = 60
_REGION = lazy(r"[A-Z]\.?[A-Z]\.?(?: \d{5})?|[A-Z][\w -]{2,30}(?:shire| County| Province| Region| Oblast| Prefecture)")
_DIVISIONS = lazy(r"(?:中国|日本|대한민국)?(?:[^\W\d]{2,7}?(?:[省市县区都府도시]|自治州)){1,3}")
_ADDRESS = lazy(r"[^\W\d]{1,7}[市县区镇路街시군구]")
# Territories that are often given as their state, and the Georgia that is no country.
_WITHIN = {"HK": "CN", "MO": "CN", "TW": "CN", "PR": "US", "GU": "US", "GE": "US", "GL": "DK", "FO": "DK"}


def _lines(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def _gazetteer() -> dict[str, Place]:
    places: dict[str, Place] = {}
    for codes, listed in _lines("places.tsv"):
        names = tuple(listed.split("|"))
        place = Place(names[0], codes[:2], tuple(codes.split("-")[-1].split()), "-" not in codes, names)
        for name in names:
            places.setdefault(squash(name), place)
    return places


@cache
def _regions() -> dict[str, str]:
    return {squash(name): country for country, listed in _lines("regions.tsv") for name in listed.split("|")}


@cache
def _codes() -> set[str]:
    return {code for place in _gazetteer().values() for code in place.codes}


@remembered
def find_place(text: str) -> Place | None:
    """The place that a whole text names."""
    name = squash(text)
    if len(name) > _LONGEST or any(map(str.isdigit, name)):
        return None
    return _gazetteer().get(name) or _gazetteer().get(name.removeprefix("the"))


def is_code_of(text: str, place: Place) -> bool:
    return text.replace(".", "") in place.codes


def is_code(text: str) -> bool:
    return text in _codes()


def lies_in(inner: Place, outer: Place) -> bool:
    return outer.is_country and outer.country == (_WITHIN.get(inner.country) if inner.is_country else inner.country)


def adds_division(gold: str, answer: str) -> bool:
    """Whether two plain cells differ only by the provinces or cities that an East Asian address begins with."""
    short, long = sorted((gold.replace(" ", ""), answer.replace(" ", "")), key=len)
    if len(short) < 3 or not long.endswith(short) or not _DIVISIONS.fullmatch(long.removesuffix(short)):
        return False
    # Without its city, an address is still the address, but "No. 1 Middle School" may be any.
    return find_place(short) is None and (len(answer) > len(gold) or bool(_ADDRESS.match(short)))


def is_region(text: str) -> bool:
    return squash(text) in _regions() or text.endswith("shire")


def surrounds(text: str, inner: Place | None) -> bool:
    """Whether a text names somewhere that `inner` lies in, or that any town might."""
    outer = find_place(text)
    if outer is None:
        if country := _regions().get(squash(text)):
            return inner is None or (inner.country == country and not inner.is_country)
        return bool(_REGION.fullmatch(text))
    return inner is None or inner == outer or lies_in(inner, outer)
