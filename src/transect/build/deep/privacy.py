"""The check between a rewrite and the disk."""

import re
from collections.abc import Sequence
from itertools import accumulate

from rapidfuzz import fuzz

from transect.build.deep.pii import EMAIL, Detail, digit_runs, find_details, readable

COPIED = "copy of its input"
_SHARED_LETTERS = 50  # about ten English words; a law's or a trial's name must still fit
_WIDE_LETTER = 2.5  # what a Chinese or Korean character says, in Latin letters
_ALIKE = 85
_SHARED_DIGITS, _SHARED_NAME = 5, 7


def why_held_back(rewrite: str, raw: Sequence[str]) -> str:
    """What makes `rewrite` unfit to keep, in words that quote nothing; "" if it is fit. `raw` is all that it saw."""
    if found := find_details(rewrite):
        return found[0].kind
    text = readable(rewrite)
    for detail in (detail for part in raw for detail in find_details(part)):
        if _holds_part(text, detail):
            return detail.kind
    letters = _letters(text)
    query, *others = (_letters(readable(part)) for part in raw)
    # A follow-up of a word or two, such as "no", is in many a text that owes it nothing.
    if _copies(letters, query) or any(_copies(letters, other) for other in others if _size(other) >= 20):
        return COPIED
    return ""


def _holds_part(text: str, detail: Detail) -> bool:
    """A detail that was cut short or written another way no longer fits a pattern, but its source did."""
    mark = detail.mark
    if detail.kind == EMAIL:
        if len(_letters(mark)) <= 3:
            return False
        whole = mark in re.findall("[a-z]+", text) if mark.isalpha() else _letters(mark) in _letters(text)
        return whole or any(piece in text for piece in _pieces(mark, _SHARED_NAME))
    pieces = _pieces(mark, _SHARED_DIGITS)
    last_four = mark[-4:] if not re.fullmatch(r"(19|20)\d\d|\d000", mark[-4:]) else ""
    return any(run == last_four or any(piece in run for piece in pieces) for run in digit_runs(text))


def _pieces(mark: str, size: int) -> set[str]:
    return {mark[at : at + size] for at in range(len(mark) - size + 1)}


def _copies(rewrite: str, raw: str) -> bool:
    if not raw or not rewrite:
        return False
    if raw in rewrite or rewrite in raw or fuzz.ratio(rewrite, raw) >= _ALIKE:
        return True
    if _size(min(raw, rewrite, key=len)) >= 25 and fuzz.partial_ratio(rewrite, raw, score_cutoff=92):
        return True
    sizes = [0.0, *accumulate(map(_size, rewrite))]
    end = 0
    for start in range(len(rewrite)):
        while end < len(rewrite) and sizes[end] - sizes[start] < _SHARED_LETTERS:
            end += 1
        if sizes[end] - sizes[start] >= _SHARED_LETTERS and rewrite[start:end] in raw:
            return True
    return False


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _size(letters: str) -> float:
    return sum(_WIDE_LETTER if letter >= "\u3040" else 1 for letter in letters)
