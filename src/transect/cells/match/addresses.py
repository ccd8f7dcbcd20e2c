"""Compare Korean, Chinese and Japanese addresses part by part, so that 경남 창원 is 경상남도 창원시."""

import re
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.places import KnownPlace, find_place
from transect.cells.result import Match, Rule
from transect.cells.text import HAN, HANGUL, fold, has_cjk

_MAX_LENGTH = 60
_MAX_REGION_NAME = 9
_COUNTRY = word_pattern(r"^<places.address_countries> ?(?=..)")
# Korean puts a space after each part. Chinese and Japanese do not, so a part ends at its ending.
_DIVISION = word_pattern(
    rf"(?P<name>[{HANGUL}]{{1,5}}?|[{HAN}]{{1,6}}?)(?P<ending><places.divisions>)(?: |$|(?<![{HANGUL}])(?=..))"
)
_BARE_NAME = word_pattern(rf"([{HANGUL}{HAN}]{{2,3}})(?: |$)")


class _Division(NamedTuple):
    name: str
    ending: str  # such as 시 or 县. Empty if it was left out

    def agrees_with(self, other: "_Division") -> bool:
        if self.name == other.name:
            return not (self.ending and other.ending) or self.ending[-1] == other.ending[-1]
        return self.name + self.ending == other.name or other.name + other.ending == self.name  # 청도 is 청도군


class _Address(NamedTuple):
    region: KnownPlace | None  # the province or metropolis that it begins with
    divisions: tuple[_Division, ...]  # the cities, counties and districts after that
    rest: str  # the street, or the name of an institution


@cached_per_lexicon
def _read_address(text: str, lexicon: Lexicon) -> _Address | None:
    before, comma, last = text.partition(",")
    if comma and find_place(last, lexicon) and not find_place(before, lexicon):  # in Western order: 순천, 전남
        text = f"{last} {before}"
    text = _COUNTRY(lexicon).sub("", fold(text))
    if len(text) > _MAX_LENGTH or not has_cjk(text[:1]):
        return None
    region = None
    for end in range(min(len(text), _MAX_REGION_NAME), 1, -1):
        if " " not in text[:end] and (place := find_place(text[:end], lexicon)) and not place.is_country:
            region, text = place, text[end:].lstrip()
            break
    if region and len(text) == 1 and any(name.endswith(text) for name in region.names):  # 경남도
        text = ""
    divisions = []
    while part := _DIVISION(lexicon).match(text) or _BARE_NAME(lexicon).match(text):
        divisions.append(_Division(part[1], part.groupdict().get("ending", "")))
        text = text[part.end() :]
    return _Address(region, tuple(divisions), text.replace(" ", "")) if region or divisions else None


def compare_addresses(gold: str, answer: str, lexicon: Lexicon) -> Match | None:
    """None unless both cells are addresses, and their parts show how they relate."""
    ours = _read_address(gold, lexicon)
    theirs = ours and _read_address(answer, lexicon)
    if not ours or not theirs or ours.rest != theirs.rest:
        return None
    first, second = ours.divisions, theirs.divisions
    has_ending = any(part.ending for part in first + second)
    if ours.region and theirs.region and ours.region != theirs.region:
        # A lone 광주시 reads as the metropolis, but may be the town in a province.
        return Match(False, False, Rule.DIFFERENT_PLACE) if has_ending and first and second else None
    if _are_same_divisions(first, second):
        if ours.region and theirs.region:
            return Match(True, has_ending or bool(ours.rest and first), Rule.SAME_PLACE)
        if ours.region == theirs.region:
            return Match(True, True, Rule.SAME_PLACE) if has_ending and len(first) > 1 else None
    if not has_ending or not (first and second):
        is_only_region = has_ending and ours.region == theirs.region and not second and not ours.rest
        return Match(False, False, Rule.DIFFERENT_PLACE) if is_only_region else None
    return _compare_divisions(ours, theirs)


def _are_same_divisions(first: tuple[_Division, ...], second: tuple[_Division, ...]) -> bool:
    if len(first) == len(second):
        return all(map(_Division.agrees_with, first, second))
    few, many = sorted((first, second), key=len)  # with no ending between them, two parts read as one: 杭州西湖区
    pattern = "".join(f"{part.name}(?:{part.ending})?" for part in many)
    return bool(re.fullmatch(pattern, "".join(part.name + part.ending for part in few)))


def _compare_divisions(ours: _Address, theirs: _Address) -> Match | None:
    """One address may leave out wider places, and the answer may add a narrower one."""
    first, second = ours.divisions, theirs.divisions
    few, many = sorted((first, second), key=len)
    if first[-1].agrees_with(second[-1]) and (first[-1].ending or second[-1].ending):
        remaining = iter(many)
        if all(any(part.agrees_with(other) for other in remaining) for part in few):
            skipped = [part for part in many if not any(map(part.agrees_with, few))]
            are_rivals = any(part.ending in ("", many[-1].ending) for part in skipped)
            return None if are_rivals else Match(True, False, Rule.QUALIFIED)
    if ours.rest:
        return None
    if len(first) < len(second) and all(map(_Division.agrees_with, first, second)):
        if not second[-1].ending:
            return None
        is_narrower = all(part.ending not in ("", second[len(first) - 1].ending) for part in second[len(first) :])
        return Match(is_narrower, False, Rule.CONTAINED if is_narrower else Rule.DIFFERENT_PLACE)
    is_in_one_region = ours.region is not None and ours.region == theirs.region
    return Match(False, False, Rule.DIFFERENT_PLACE) if is_in_one_region and all(p.ending for p in first) else None
