"""Read a key in the light of its column, where the words that many members share say little.

Alone, "Princeton" may be a town. In a list of universities that has one Princeton, it is that member.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from transect.tables.cells.names import DISTINGUISHING
from transect.tables.cells.text import CJK

_UNIT = re.compile(rf"[{CJK}]|\d+(?:\.\d+)*|[^\W\d{CJK}]+|\+")
_GENERIC = 3  # a unit that this many keys hold describes the set more than a member
_SEARCHED = 40  # a unit that more keys hold leads to no candidates
_MARGIN = 0.15  # by which the best value must beat the next

Units = tuple[str, ...]  # words, and single CJK characters


class Overlap(NamedTuple):
    """The units that an answer's key shares with a gold value, each weighed by its rarity in the column."""

    value: str
    both: float  # as a share of the two together
    shorter: float  # as a share of the shorter

    @property
    def score(self) -> float:
        return (self.both + self.shorter) / 2


def _units(loose: str) -> Units:
    return tuple(_UNIT.findall(loose[:200]))


class Vocabulary:
    """The units of one key column. `texts` holds the loose form of each of its normal values."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.units = {value: _units(text) for value, text in texts.items()}
        self.holders: dict[str, list[str]] = defaultdict(list)
        for value, found in self.units.items():
            for unit in set(found):
                self.holders[unit].append(value)


class KeyReader:
    """Compares an answer's keys with a column's. The answer's own habits, such as a brand on every row, say little."""

    def __init__(self, vocabulary: Vocabulary, answers: Iterable[str]) -> None:
        self._units, self._holders = vocabulary.units, vocabulary.holders
        self._habits = Counter(unit for text in answers for unit in set(_units(text)))
        self._weights: dict[str, int] = {}

    def neighbours(self, loose: str) -> set[str]:
        """The gold values that share one of a key's rarest units."""
        lists = sorted((self._holders[unit] for unit in sorted(set(_units(loose))) if unit in self._holders), key=len)
        return {value for held in lists[:4] if len(held) <= _SEARCHED for value in held}

    def rank(self, loose: str, values: Iterable[str]) -> list[Overlap]:
        theirs = set(_units(loose))
        size, found = self._weight(theirs), []
        for value in values:
            ours = set(self._units[value])
            shared, own = self._weight(ours & theirs), self._weight(ours)
            found.append(Overlap(value, 2 * shared / (own + size), shared / min(own, size)))
        return sorted(found, key=lambda overlap: (-overlap.score, overlap.value))

    def singles_out(self, loose: str, ranked: list[Overlap], evidence: float) -> bool:
        """Whether a key is a longer or shorter name of the first value, and of no other.

        `evidence` counts the values in its row that only that member has.
        """
        best, rival = ranked[0], ranked[1] if len(ranked) > 1 else Overlap("", 0, 0)
        ours, theirs = self._units[best.value], _units(loose)
        alone = best.shorter == 1 and rival.shorter < 0.9 and best.score > rival.score
        if not (alone or best.score - rival.score > _MARGIN) or self.is_variant(best.value, loose):
            return False
        if evidence >= 1 and best.both > 0.7:
            return True
        short, long = sorted((ours, theirs), key=len)
        if all(unit.isascii() for unit in set(ours) ^ set(theirs)):  # a word more often makes another title
            generic = all(self._is_generic(unit) for unit in set(ours) ^ set(theirs))
            return best.shorter == 1 and ((generic and best.both > 0.4) or (len(short) > 1 and best.both > 0.7))
        inside = "".join(short) in "".join(long)
        if not inside and DISTINGUISHING.search("".join(short[-3:])):
            return False  # 北京大学 is not 北京师范大学
        if best.shorter < 1:
            return best.shorter > 0.8 and best.both > 0.7
        clipped = not inside and short[0] == long[0] and len(short) > 1  # 英超 for 英格兰足球超级联赛
        return best.both > 0.5 or evidence >= 1 or clipped

    def is_variant(self, value: str, loose: str) -> bool:
        """Whether either key has a numeral of its own, or a word that makes another thing, such as Pro or North."""
        everywhere = max(_GENERIC, len(self._units) / 2)
        ours, theirs = self._units[value], _units(loose)
        for text, other in ((ours, theirs), (theirs, ours)):
            rest = [unit for unit in text if unit not in other and self._count(unit) < everywhere]
            if any(unit[0].isdigit() and (unit == text[-1] or not self._is_generic(unit)) for unit in rest):
                return True
            if DISTINGUISHING.search("".join(f" {unit} " if unit.isascii() else unit for unit in rest)):
                return True
        return False

    def _count(self, unit: str) -> int:
        return max(len(self._holders.get(unit, ())), self._habits[unit], 1)

    def _is_generic(self, unit: str) -> bool:
        return self._count(unit) >= min(_GENERIC, max(2, len(self._units)))

    def _weight(self, units: set[str]) -> int:
        """In whole numbers, so that the order of a sum changes nothing."""
        for unit in units - self._weights.keys():
            self._weights[unit] = round(10_000 * self._count(unit) ** -0.5)
        return sum(map(self._weights.__getitem__, units))
