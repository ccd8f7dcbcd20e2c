"""Compare lists, whose order does not matter."""

from collections.abc import Callable
from typing import NamedTuple

from transect.cells.patterns import lazy
from transect.cells.result import Match
from transect.cells.text import plain, remembered, squash

_MOST_PAIRS = 400  # of items left after equal ones are paired: past this, comparing each with each is too slow
_SEPARATOR = lazy(
    r"\([^()]{0,200}\)|(?P<cut>[;、|\n]|(?<!\d),(?! ?(?:Jr|Sr|Inc|Ltd|II|III)\b)|(?<=\d),(?!\d{3}(?!\d))|(?<!\bN)/"
    r"| [·+] )"
)
_CONJUNCTION = lazy(
    r" (?:and|[Ff]eaturing|[Ff](?:ea)?t\.|및|그리고) |(?<=[ )])& "
    r"|(?<=\w\w)(?:以及|及び|および|[和与及·]|(?<![ぁ-ん])と(?![ぁ-ん])|[와과] )(?=\w\w)"
    r"|(?<=[가-힣])·(?=[가-힣])"
)
_BULLET = lazy(r"^(?:[-*·] |·|\d{1,2}[.)] |and |& )|(?:等| 등| etc\.?|など)$")


@remembered
def items(cell: str) -> tuple[str, ...]:
    """The items of a cell. Commas inside brackets, thousands and "Jr." part nothing."""
    text = plain(cell)
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    text = _SEPARATOR.sub(lambda found: "\0" if found["cut"] else found[0], text)
    return tuple(item for part in text.split("\0") if any(map(str.isalnum, item := _BULLET.sub("", part.strip()))))


@remembered
def finer_items(cell: str) -> tuple[str, ...]:
    """The items of a cell, parted at "and" too."""
    return tuple(part for item in items(cell) for part in _CONJUNCTION.split(item))


def normal_list(cell: str) -> str:
    return ",".join(sorted({squash(item) for item in items(cell)})) or squash(cell)


class Pairing(NamedTuple):
    """How many items pair off one to one, those left on each side, and the rules that paired unequal ones."""

    paired: int
    missing: list[str]
    extra: list[str]
    matches: list[Match]


def pair_items(gold: str, answer: str, same: Callable[[str, str], Match]) -> Pairing:
    """The better of two pairings: "and" may part two items, or lie inside one."""
    splits = dict.fromkeys([(items(gold), items(answer)), (finer_items(gold), finer_items(answer))])
    found = [_paired(wanted, given, same) for wanted, given in splits]
    return max(found, key=lambda each: each.paired / max(each.paired + len(each.missing) + len(each.extra), 1))


def _paired(gold: tuple[str, ...], answer: tuple[str, ...], same: Callable[[str, str], Match]) -> Pairing:
    wanted, given = ({squash(item): item for item in side} for side in (gold, answer))
    missing = [wanted[name] for name in sorted(wanted.keys() - given.keys())]
    extra = [given[name] for name in sorted(given.keys() - wanted.keys())]
    matches = []
    for item in tuple(missing) if len(missing) * len(extra) <= _MOST_PAIRS else ():
        for other in extra:
            if (found := same(item, other)).match:
                missing.remove(item)
                extra.remove(other)
                matches.append(found)
                break
    return Pairing(len(wanted) - len(missing), missing, extra, matches)


def equally_long(gold: str, answer: str) -> bool:
    """A quick test of whether two cells could hold the same items."""
    return len(items(gold)) == len(items(answer)) or len(finer_items(gold)) == len(finer_items(answer))


def share_nothing(gold: str, answer: str, same: Callable[[str, str], Match]) -> bool:
    """Whether each item of one cell is surely none of the other's."""
    wanted, given = items(gold), items(answer)
    if not 0 < len(wanted) * len(given) <= _MOST_PAIRS:
        return False
    return all(same(item, other)[:2] == (False, True) for item in wanted for other in given)


def compare_lists(gold: str, answer: str, same: Callable[[str, str], Match]) -> Match:
    paired, missing, extra, matches = pair_items(gold, answer, same)
    if bool(missing) != bool(extra):
        return Match(False, False, "missing-items" if missing else "extra-items")
    if missing or not paired:
        return Match(False, not paired and share_nothing(gold, answer, same), "different-items")
    # Several people who each fit by name or initials are no coincidence.
    firm = ("same-name", "abbreviation") if paired > 1 else ()
    return Match(True, all(found.sure or found.rule in firm for found in matches), "same-items")
