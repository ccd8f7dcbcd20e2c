"""Countries and first-level regions, by their names in English, Korean, Chinese and Japanese."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from transect.tables.cells.text import remembered, squash


class Place(NamedTuple):
    name: str  # in English
    country: str
    code: str  # ISO's for a country, the postal one for a region, or empty
    is_country: bool
    names: tuple[str, ...]


_LONGEST = 60


@cache
def _gazetteer() -> dict[str, Place]:
    places: dict[str, Place] = {}
    for line in Path(__file__).with_name("places.tsv").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            codes, listed = line.split("\t")
            country, dash, code = codes.partition("-")
            names = tuple(listed.split("|"))
            place = Place(names[0], country, code if dash else country, not dash, names)
            for name in names:
                places.setdefault(squash(name), place)
    return places


@remembered
def find_place(text: str) -> Place | None:
    """The place that a whole text names."""
    name = squash(text)
    if len(name) > _LONGEST or any(map(str.isdigit, name)):
        return None
    return _gazetteer().get(name) or _gazetteer().get(name.removeprefix("the"))


def is_code_of(text: str, place: Place) -> bool:
    return bool(place.code) and text.replace(".", "") == place.code


def surrounds(text: str, inner: Place | None) -> bool:
    """Whether a text names somewhere that `inner` lies in, or that any town might."""
    outer = find_place(text)
    if outer is None:
        return bool(re.fullmatch(r"[A-Z]\.?[A-Z]\.?(?: \d{5})?", text))
    if inner is None or inner == outer:
        return True
    if inner.is_country:
        return (inner.code, outer.code) in {("HK", "CN"), ("MO", "CN"), ("TW", "CN"), ("GE", "US")}
    return outer.is_country and inner.country == outer.country
