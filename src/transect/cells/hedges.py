"""Recognise a cell that does not commit to one value: "A or B", "probably A", "~100"."""

import re

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.text import plain

ALTERNATIVE = word_pattern(
    r"(?<=[\s(])(?:<hedges.or_words>|(?<!, )<hedges.or_capitals>)(?=\s+\S)"
    r"|<hedges.or_anywhere>|(?<=\S)<hedges.or_endings> "
    r"|\?,? ?(?=\w[^?=]{0,40}\?)"  # Oslo? Bergen?
)
HEDGE = word_pattern(r"<hedges.maybe:word>|<hedges.maybe_before_space>(?= )|\?\)?$", re.I)
_VAGUE = word_pattern(r"^[~≈]|±|\+/-|<hedges.vague_endings>$|\(<hedges.vague_notes>", re.I)


def is_vague(text: str, lexicon: Lexicon) -> bool:
    """Whether a cell marks its value as approximate, or as one of several."""
    return bool(_VAGUE(lexicon).search(plain(text)))


@cached_per_lexicon
def is_hedged(text: str, lexicon: Lexicon) -> bool:
    """Whether a cell says "maybe", or ends in a question mark."""
    return bool(HEDGE(lexicon).search(plain(text)))


@cached_per_lexicon
def has_alternative(text: str, lexicon: Lexicon) -> bool:
    """Whether a cell says "or"."""
    return bool(ALTERNATIVE(lexicon).search(plain(text)))


def adds_hedge(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether the answer says "maybe" where the gold does not."""
    return is_hedged(answer, lexicon) and not is_hedged(gold, lexicon)


def adds_alternative(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether the answer says "this or that" where the gold does not."""
    return has_alternative(answer, lexicon) and not has_alternative(gold, lexicon)
