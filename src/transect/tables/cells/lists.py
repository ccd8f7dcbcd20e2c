"""Compare lists, whose order does not matter."""

import re
from collections.abc import Callable

from transect.tables.cells.rules import Match
from transect.tables.cells.text import plain, remembered, squash

_LONGEST = 60  # items left over after equal ones are paired: past this, comparing each with each is too slow
_SEPARATOR = re.compile(
    r"\([^()]{0,200}\)|(?P<cut>[;、|\n]|(?<!\d),(?! ?(?:Jr|Sr|Inc|Ltd|II|III)\b)|(?<=\d),(?!\d{3}(?!\d))|(?<!\bN)/| [·+] )"
)
_CONJUNCTION = re.compile(r" (?:and|&|및|그리고) |(?<=\w\w)(?:以及|及び|および|[和与及·]|[와과] )(?=\w\w)")
_BULLET = re.compile(r"^(?:[-*·] |·|\d{1,2}[.)] |and |& )|(?:等| 등| etc\.?|など)$")


@remembered
def items(cell: str) -> tuple[str, ...]:
    """The items of a cell. Commas inside brackets, thousands and "Jr." part nothing."""
    text = plain(cell)
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    text = _SEPARATOR.sub(lambda found: "\0" if found["cut"] else found[0], text)
    return tuple(item for part in text.split("\0") if any(map(str.isalnum, item := _BULLET.sub("", part.strip()))))


def _finer(listed: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part for item in listed for part in _CONJUNCTION.split(item))


def normal_list(cell: str) -> str:
    return ",".join(sorted({squash(item) for item in items(cell)})) or squash(cell)


def overlap(gold: str, answer: str, same: Callable[[str, str], Match]) -> tuple[int, int, int, bool]:
    """How many items pair off one to one, of how many in each list, and whether every pairing is sure."""
    splits = dict.fromkeys([(items(gold), items(answer)), (_finer(items(gold)), _finer(items(answer)))])
    found = [_paired(wanted, given, same) for wanted, given in splits]
    return max(found, key=lambda counts: counts[0] / max(counts[1] + counts[2], 1))


def _paired(
    gold: tuple[str, ...], answer: tuple[str, ...], same: Callable[[str, str], Match]
) -> tuple[int, int, int, bool]:
    wanted, given = ({squash(item): item for item in side} for side in (gold, answer))
    shared, sure = len(wanted.keys() & given.keys()), True
    missing, spare = (
        [side[name] for name in sorted(side.keys() - other.keys())]
        for side, other in ((wanted, given), (given, wanted))
    )
    if max(len(missing), len(spare)) <= _LONGEST:
        for item in missing:
            for other in spare:
                if (found := same(item, other)).match:
                    spare.remove(other)
                    shared, sure = shared + 1, sure and found.sure
                    break
    return shared, len(wanted), len(given), sure


def compare_lists(gold: str, answer: str, same: Callable[[str, str], Match]) -> Match:
    shared, wanted, given, sure = overlap(gold, answer, same)
    if shared == wanted == given > 0:
        return Match(True, sure, "same-items")
    return Match(
        False, False, "missing-items" if shared == given else "extra-items" if shared == wanted else "different-items"
    )
