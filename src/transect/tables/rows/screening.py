"""Narrow thousands of unknown keys to those that are worth a search, without calling the comparator.

A key that is passed over is matched to no member. It is still left over, so the bounds allow for it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest

from rapidfuzz import fuzz, process

from transect.tables.cell_verdicts import Cells
from transect.tables.gold import Key, PreparedGold
from transect.tables.rows.candidates import attribute_evidence

_MAX_UNSCREENED = 2_000  # unknown keys that are all searched for
_KEYS_PER_MEMBER = 3  # by spelling, and as many again by the row's other cells
_MAX_ALL_PAIRS = 5_000_000  # beyond this, a member is compared only with its neighbours in sorted order
_NEIGHBOURS = 8  # on each side
_MIN_SIMILARITY = 50  # of 100
_MIN_NEIGHBOUR_SIMILARITY = 80
_MAX_KEY_LENGTH = 200
_NUMBER = re.compile(r"\d+")


def keys_worth_a_search(gold: PreparedGold, rows: Mapping[Key, Cells], gold_keys: Sequence[Key]) -> list[Key]:
    """The keys of `rows`, in order. If they are very many, only the few that are most like each of `gold_keys`."""
    if len(rows) <= _MAX_UNSCREENED:
        return list(rows)
    kept = {*_by_spelling(list(rows), gold_keys), *_by_attributes(gold, rows, set(gold_keys))}
    return [key for key in rows if key in kept]


def numbers_differ(a: str, b: str) -> bool:
    """Whether each text has a number that the other lacks. Such keys are never guessed to match."""
    in_a, in_b = ({number.lstrip("0") for number in _NUMBER.findall(text)} for text in (a, b))
    return bool(in_a - in_b and in_b - in_a)


def _by_spelling(keys: Sequence[Key], gold_keys: Sequence[Key]) -> Iterator[Key]:
    key_by_text = {_text(key): key for key in keys}
    texts = sorted(key_by_text)
    compare_all = len(keys) * len(gold_keys) <= _MAX_ALL_PAIRS
    backwards = [] if compare_all else sorted(text[::-1] for text in texts)
    cutoff = _MIN_SIMILARITY if compare_all else _MIN_NEIGHBOUR_SIMILARITY
    for wanted in map(_text, gold_keys):
        choices = texts
        if not compare_all:  # one typo leaves either end of a text unchanged
            choices = _neighbours(texts, wanted) + [text[::-1] for text in _neighbours(backwards, wanted[::-1])]
        for text, _, _ in process.extract(
            wanted, choices, scorer=fuzz.ratio, limit=_KEYS_PER_MEMBER, score_cutoff=cutoff
        ):
            if not numbers_differ(wanted, text):
                yield key_by_text[text]


def _neighbours(ordered: list[str], text: str) -> list[str]:
    middle = bisect_left(ordered, text)
    return ordered[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS]


def _by_attributes(gold: PreparedGold, rows: Mapping[Key, Cells], gold_keys: set[Key]) -> Iterator[Key]:
    """For each member, the rows with most of the values that only it has."""
    candidates: dict[int, list[tuple[float, Key]]] = {}
    for key, cells in rows.items():
        for member, weight in attribute_evidence(gold, cells).items():
            if weight >= 1 and gold.keys[member] in gold_keys:
                candidates.setdefault(member, []).append((-weight, key))
    for ranked in candidates.values():
        yield from (key for _, key in nsmallest(_KEYS_PER_MEMBER, ranked))


def _text(key: Key) -> str:
    return " ".join(key)[:_MAX_KEY_LENGTH]
