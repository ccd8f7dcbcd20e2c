"""Split a cell into items, and compare two lists, whose order does not matter."""

import re
from collections.abc import Callable
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.result import Match, Rule
from transect.cells.text import CJK, plain, squash

CompareItems = Callable[[str, str], Match]

_MAX_PAIRS = 400  # of items left after equal ones are paired: past this, comparing each with each is too slow
_SEPARATOR = word_pattern(
    r"\([^()]{0,200}\)"  # skipped, so that nothing inside brackets separates
    r"|(?P<separator>[;、|\n]|(?<!\d),(?! ?<lists.not_after_comma>\b)|(?<=\d),(?!\d{3}(?!\d))|(?<!\bN)/| [·+] )"
)
_CONJUNCTION = word_pattern(
    r" <lists.and+lists.conjunctions> |(?<=[ )])& "
    r"|(?<=\w\w)(?:·|<lists.unspaced_conjunctions>|(?<![ぁ-ん])<lists.kana_conjunctions>(?![ぁ-ん]))(?=\w\w)"
    r"|(?<=[가-힣])·(?=[가-힣])"
)
_SHARED_ENDING = lazy(rf"(\d\d?(?:(?:[·、]|, ) ?\d\d?){{1,20}})([{CJK}]{{1,3}})")  # 2·4호선
_BULLET_OR_ETC = word_pattern(r"^(?:[-*·] |·|\d{1,2}[.)] |<lists.and> |& )|<lists.etc>$")


@cached_per_lexicon
def items(cell: str, lexicon: Lexicon) -> tuple[str, ...]:
    """The items of a cell. A comma inside brackets, in a number or before "Jr." separates nothing."""
    text = plain(cell)
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    if shared := _SHARED_ENDING.fullmatch(text):
        return tuple(number + shared[2] for number in re.findall(r"\d+", shared[1]))
    text = _SEPARATOR(lexicon).sub(lambda found: "\0" if found["separator"] else found[0], text)
    parts = (_BULLET_OR_ETC(lexicon).sub("", part.strip()) for part in text.split("\0"))
    return tuple(item for item in parts if any(map(str.isalnum, item)))


@cached_per_lexicon
def finer_items(cell: str, lexicon: Lexicon) -> tuple[str, ...]:
    """The items of a cell, split at "and" too."""
    return tuple(part for item in items(cell, lexicon) for part in _CONJUNCTION(lexicon).split(item))


def normal_list(cell: str, lexicon: Lexicon) -> str:
    """One spelling for a list, whatever its order and separators."""
    return ",".join(sorted({squash(item) for item in items(cell, lexicon)})) or squash(cell)


class ItemPairing(NamedTuple):
    """How many items pair off one to one, those left on each side, and the results that paired unequal ones."""

    paired: int
    missing: list[str]
    extra: list[str]
    matches: list[Match]

    def share_paired(self) -> float:
        return self.paired / max(self.paired + len(self.missing) + len(self.extra), 1)


def pair_items(gold: str, answer: str, compare: CompareItems, lexicon: Lexicon) -> ItemPairing:
    """The better of two pairings: "and" may separate two items, or lie inside one."""
    splits = dict.fromkeys((split(gold, lexicon), split(answer, lexicon)) for split in (items, finer_items))
    return max((_pair(wanted, given, compare) for wanted, given in splits), key=ItemPairing.share_paired)


def _pair(gold: tuple[str, ...], answer: tuple[str, ...], compare: CompareItems) -> ItemPairing:
    wanted, given = ({squash(item): item for item in side} for side in (gold, answer))
    missing = [wanted[name] for name in sorted(wanted.keys() - given.keys())]
    extra = [given[name] for name in sorted(given.keys() - wanted.keys())]
    matches = []
    for item in tuple(missing) if len(missing) * len(extra) <= _MAX_PAIRS else ():
        for other in extra:
            if (found := compare(item, other)).match:
                missing.remove(item)
                extra.remove(other)
                matches.append(found)
                break
    return ItemPairing(len(wanted) - len(missing), missing, extra, matches)


def equally_long(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """A quick test of whether two cells could hold the same items."""
    return any(len(split(gold, lexicon)) == len(split(answer, lexicon)) for split in (items, finer_items))


def share_nothing(gold: str, answer: str, compare: CompareItems, lexicon: Lexicon) -> bool:
    """Whether each item of one cell is surely none of the other's."""
    wanted, given = items(gold, lexicon), items(answer, lexicon)
    if not 0 < len(wanted) * len(given) <= _MAX_PAIRS:
        return False
    results = (compare(item, other) for item in wanted for other in given)
    return all(found.sure and not found.match for found in results)


def compare_lists(gold: str, answer: str, compare: CompareItems, lexicon: Lexicon) -> Match:
    """Whether two cells list the same items, each pair of items being decided by `compare`."""
    paired, missing, extra, matches = pair_items(gold, answer, compare, lexicon)
    if bool(missing) != bool(extra):
        return Match(False, False, Rule.MISSING_ITEMS if missing else Rule.EXTRA_ITEMS)
    if missing or not paired:
        return Match(False, not paired and share_nothing(gold, answer, compare, lexicon), Rule.DIFFERENT_ITEMS)
    return Match(True, all(found.sure for found in matches), Rule.SAME_ITEMS)
