"""The privacy check that a rewritten query must pass before it is stored: no PII, and no copy of the raw query."""

import re
from collections.abc import Sequence
from itertools import accumulate

from rapidfuzz import fuzz

from transect.build.deep.pii import EMAIL, PiiMatch, digit_runs, find_pii, normalise

COPIED = "copy of its input"
_SHARED_LETTERS = 50  # about ten English words, so that the name of a law or a trial may be repeated
_CJK_LETTER = 2.5  # how many Latin letters a Chinese, Japanese or Korean character counts as
_SIMILAR = 85  # the similarity, out of 100, at which one whole text is a copy of another
_SIMILAR_PART, _MIN_PART_LETTERS = 92, 25  # the same for a text within a longer one, and how long it must be
_MIN_EARLIER_LETTERS = 20  # an earlier message as short as "no" occurs in many texts by chance
_SHARED_DIGITS = 5  # in a row, of a number in the query
_SHARED_NAME = 7  # characters in a row, of an e-mail address in the query


def why_held_back(rewrite: str, raw: Sequence[str]) -> str:
    """Why `rewrite` may not be stored, in words that quote nothing, or "" if it may.

    `raw` is all that the rewriting model saw: the query, and then any earlier messages.
    """
    if found := find_pii(rewrite):
        return found[0].kind
    text = normalise(rewrite)
    for pii in (pii for part in raw for pii in find_pii(part)):
        if _contains_part(text, pii):
            return pii.kind
    letters = _letters(text)
    query, *others = (_letters(normalise(part)) for part in raw)
    sources = [query, *(other for other in others if _letter_count(other) >= _MIN_EARLIER_LETTERS)]
    return COPIED if any(_is_copy(letters, source) for source in sources) else ""


def _contains_part(text: str, pii: PiiMatch) -> bool:
    """PII that was cut short or written another way fits no pattern, so look for parts of what the query held."""
    value = pii.value
    if pii.kind == EMAIL:
        if len(_letters(value)) <= 3:
            return False
        whole = value in re.findall("[a-z]+", text) if value.isalpha() else _letters(value) in _letters(text)
        return whole or any(piece in text for piece in _substrings(value, _SHARED_NAME))
    pieces = _substrings(value, _SHARED_DIGITS)
    last_four = value[-4:] if not re.fullmatch(r"(19|20)\d\d|\d000", value[-4:]) else ""  # unless a year, or round
    return any(run == last_four or any(piece in run for piece in pieces) for run in digit_runs(text))


def _substrings(value: str, size: int) -> set[str]:
    return {value[start : start + size] for start in range(len(value) - size + 1)}


def _is_copy(rewrite: str, raw: str) -> bool:
    if not raw or not rewrite:
        return False
    if raw in rewrite or rewrite in raw or fuzz.ratio(rewrite, raw) >= _SIMILAR:
        return True
    shorter = min(raw, rewrite, key=len)
    if _letter_count(shorter) >= _MIN_PART_LETTERS and fuzz.partial_ratio(rewrite, raw, score_cutoff=_SIMILAR_PART):
        return True
    return _shares_long_phrase(rewrite, raw)


def _shares_long_phrase(rewrite: str, raw: str) -> bool:
    sizes = [0.0, *accumulate(map(_letter_count, rewrite))]
    end = 0
    for start in range(len(rewrite)):
        while end < len(rewrite) and sizes[end] - sizes[start] < _SHARED_LETTERS:
            end += 1
        if sizes[end] - sizes[start] >= _SHARED_LETTERS and rewrite[start:end] in raw:
            return True
    return False


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _letter_count(letters: str) -> float:
    return sum(_CJK_LETTER if letter >= "\u3040" else 1 for letter in letters)
