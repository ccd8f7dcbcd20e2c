"""What is particular to people's names: initials, nicknames, and when two names are surely two people."""

import re

from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.text import HAN, HANGUL

# Pen names seldom begin with a common family name, so they do not fit these.
_CJK_NAMES = (
    word_pattern(rf"<people.han_family_names>[{HAN}]{{1,2}}"),
    word_pattern(rf"<people.hangul_family_names>[{HANGUL}]{{2}}<people.not_name_endings:not_after>"),
)
_ANY_CJK_NAME = word_pattern(
    rf"<people.han_family_names>[{HAN}]{{1,2}}|<people.hangul_family_names+people.rare_family_names>[{HANGUL}]{{1,2}}"
)


def _given_names_fit(first: str, second: str, lexicon: Lexicon) -> bool:
    is_initial = min(len(first), len(second)) == 1 and first[0] == second[0]
    full_names = lexicon.meanings("people.nicknames")
    return is_initial or full_names.get(first, first) == full_names.get(second, second)


def initials_fit(first: tuple[str, ...], second: tuple[str, ...], lexicon: Lexicon) -> bool:
    """J. Smith for John Smith, or Ann Lee for Ann B. Lee. Middle names, where both have some, must agree."""
    if len(first) < 2 or len(second) < 2:
        return False
    junior = lexicon.word_set("people.junior")
    short, long = sorted(([word for word in name if word not in junior] for name in (first, second)), key=len)
    if not 2 <= len(short) <= len(long) <= 4 or short[-1] != long[-1] or not re.fullmatch("[a-z]+", "".join(long)):
        return False
    given_names = zip(short[:-1], long, strict=False)
    return len(short) in (2, len(long)) and all(_given_names_fit(a, b, lexicon) for a, b in given_names)


def are_two_cjk_people(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Two Chinese or two Korean personal names with common family names and not one character in common."""
    if gold.isascii() or not set(gold).isdisjoint(answer):
        return False
    return any(form(lexicon).fullmatch(gold) and form(lexicon).fullmatch(answer) for form in _CJK_NAMES)


def is_cjk_personal_name(name: str, lexicon: Lexicon) -> bool:
    """Whether a name could be a Korean or Chinese family name and a given name."""
    return bool(_ANY_CJK_NAME(lexicon).fullmatch(name))
