"""Read a key in the light of its column, where the words that many members share say little.

Alone, "Princeton" may be a town. In a list of universities that has one Princeton, it is that member.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from transect.cells.match.names import DISTINGUISHING
from transect.cells.text import CJK

_UNIT = re.compile(rf"[{CJK}]|\d+(?:\.\d+)*|[^\W\d{CJK}]+|\+")
_INSTITUTION = re.compile("(?:大学|学院|学校|中学|银行|医院|대|대학|학교|은행|병원)$")
_GENERIC = 3  # a unit that this many keys hold describes the set more than a member
_SEARCHED = 40  # a unit that more keys hold leads to no candidates
_SHORT_NAME = 6  # CJK characters
_DIRECTIONS = frozenset("동서남북신")
_MARGIN = 0.15  # by which the best value must beat the next

Units = tuple[str, ...]  # words, and single CJK characters


class Overlap(NamedTuple):
    """The units that an answer's key shares with a gold value, each weighed by its rarity in the column."""

    value: str
    ours: Units
    theirs: Units
    both: float  # as a share of the two together
    shorter: float  # as a share of the shorter

    @property
    def score(self) -> float:
        return (self.both + self.shorter) / 2


def units(loose: str) -> Units:
    return tuple([unit.removesuffix("ly") if len(unit) > 6 else unit for unit in _UNIT.findall(loose[:200])])


class Vocabulary:
    """The units of one key column. `texts` holds the loose form of each of its normal values."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.units = {value: units(text) for value, text in texts.items()}
        self.holders: dict[str, list[str]] = defaultdict(list)
        for value, found in self.units.items():
            for unit in set(found):
                self.holders[unit].append(value)


class KeyReader:
    """Compares an answer's keys with a column's. The answer's own habits, such as a brand on every row, say little."""

    def __init__(self, vocabulary: Vocabulary, answers: Iterable[Units]) -> None:
        self._units, self._holders = vocabulary.units, vocabulary.holders
        self._habits = Counter(unit for answer in answers for unit in set(answer))
        self._generic = min(_GENERIC, max(2, len(self._units)))
        self._weights: dict[str, int] = {}

    def neighbours(self, key: Units) -> set[str]:
        """The gold values that share one of a key's rarest units."""
        lists = sorted((self._holders[unit] for unit in sorted(set(key)) if unit in self._holders), key=len)
        return {value for held in lists[:4] if len(held) <= _SEARCHED for value in held}

    def rank(self, key: Units, values: Iterable[str], given: set[str]) -> list[Overlap]:
        """The values that share much with a key, the best first. `given` is what the row's other cells already say."""
        overlaps = (self.overlap(key, value, given) for value in values)
        found = [overlap for overlap in overlaps if overlap.shorter > 0.5 and not self.is_variant(overlap)]
        return sorted(found, key=lambda overlap: (-overlap.score, overlap.value))

    def overlap(self, key: Units, value: str, given: set[str]) -> Overlap:
        ours = self._units[value]
        if given:  # a word that both keys have still counts
            ours, key = (tuple([u for u in a if u not in given or u in b]) for a, b in ((ours, key), (key, ours)))
        shared = self._weight(set(ours).intersection(key))
        if not shared:
            return Overlap(value, ours, key, 0, 0)
        sizes = self._weight(set(ours)), self._weight(set(key))
        return Overlap(value, ours, key, 2 * shared / sum(sizes), shared / min(sizes))

    def singles_out(self, ranked: list[Overlap], evidence: float, *, axis: bool) -> bool:
        """Whether a key is a longer or shorter name of the first value, and of no other.

        `evidence` counts the values in its row that only that member has. The `axis` of a grid has a few values, which
        the question itself lists, so that whatever tells one from the others names it.
        """
        best = ranked[0]
        # A value that adds to the best one, as Glacier Bay does to Glacier, is further off and no rival.
        rivals = (other for other in ranked[1:] if not set(best.ours) < set(other.ours))
        rival = next(rivals, Overlap("", (), (), 0, 0))
        if not ((best.shorter == 1 and rival.shorter < 0.9) or best.score - rival.score > _MARGIN):
            return False
        if axis and best.shorter == 1 and len(ranked) == 1:
            return True
        short, long = sorted((best.ours, best.theirs), key=len)
        rest, backed = set(short) ^ set(long), evidence >= 1 and best.both > 0.7
        if all(unit.isascii() for unit in short):  # one word more often makes another title
            generic = all(self._is_generic(unit) or not unit.isascii() for unit in rest) and best.both > 0.4
            return backed or (best.shorter == 1 and (generic or (len(short) > 1 and best.both > 0.6)))
        inside = "".join(short) in "".join(long)
        if best.shorter < 1:
            if len(short) == len(long) <= _SHORT_NAME:
                return False  # one syllable for another makes a sibling's name
            return backed or (best.shorter > 0.8 and best.both > 0.7)
        clipped = not inside and short[0] == long[0] and len(short) > 1  # 英超 for 英格兰足球超级联赛
        return best.both > 0.5 or evidence >= 1 or clipped or (inside and len(short) > 2)

    def is_vague(self, key: Units, values: Iterable[str]) -> bool:
        """Whether a key holds only what several members share, and not just one of `values` has it all."""
        common = all(len(self._holders.get(unit, ())) >= _GENERIC for unit in key)
        return common and sum(set(key) <= set(self._units[value]) for value in values) != 1

    def is_variant(self, overlap: Overlap) -> bool:
        """Whether either key has a numeral of its own, or a word that makes another thing, such as Pro or North."""
        short, long = sorted(("".join(overlap.ours), "".join(overlap.theirs)), key=len)
        if len(short) < 6 and short not in long and _INSTITUTION.search(short):
            return True  # 北京大学 is not 北京师范大学
        initials = [[u for u in side if len(u) == 1 and u.isalpha()] for side in (overlap.ours, overlap.theirs)]
        if all(initials) and initials[0] != initials[1] and (short + long).isascii():
            return True  # George W. is not George H. W.
        if len(long) == len(short) + 1 and any(
            (letter in _DIRECTIONS or DISTINGUISHING.match(letter)) and long[:at] + long[at + 1 :] == short
            for at, letter in enumerate(long)
        ):
            return True  # 남양주 is not 양주, nor 南京南站 南京站
        everywhere = max(self._generic, len(self._units) / 2)
        for text, other in ((overlap.ours, overlap.theirs), (overlap.theirs, overlap.ours)):
            rest = [unit for unit in text if unit not in other and self._count(unit) < everywhere]
            if any(unit[0].isdigit() and (unit == text[-1] or not self._is_generic(unit)) for unit in rest):
                return True
            if rest and rest[-1] == text[-1] and len(text[-1]) == 1 and text[-1].isascii():  # Line A
                return True
            if rest and DISTINGUISHING.search("".join(f" {unit} " if unit.isascii() else unit for unit in rest)):
                return True
        return False

    def _count(self, unit: str) -> int:
        return max(len(self._holders.get(unit, ())), self._habits.get(unit, 1))

    def _is_generic(self, unit: str) -> bool:
        return self._count(unit) >= self._generic

    def _weight(self, found: set[str]) -> int:
        """In whole numbers, so that the order of a sum changes nothing."""
        for unit in found.difference(self._weights):
            self._weights[unit] = round(10_000 * self._count(unit) ** -0.5)
        return sum(map(self._weights.__getitem__, found))
