"""What is particular to people's names: initials, nicknames, and when two names are surely two people."""

import re

from rapidfuzz.distance import Indel

from transect.cells.caching import lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.romanisation import is_syllabic
from transect.cells.parse.words import words
from transect.cells.text import HAN, HANGUL, plain, split_asides

# Pen names seldom begin with a common family name, so they do not fit these.
_CJK_NAMES = (
    word_pattern(rf"<people.han_family_names>[{HAN}]{{1,2}}"),
    word_pattern(rf"<people.hangul_family_names>[{HANGUL}]{{2}}<people.not_name_endings:not_after>"),
)
_FULL_NAME = lazy(r"[A-Z][\w.']*(?: [A-Z][\w.']*){1,3}(?: \(\w+\))?")
_WITH_NICKNAME = lazy(r'(\w[\w. ]{1,30}) "(\w{2,12})" (\w.*)')
_WITH_GENERATION = lazy(r"^(\w+ [A-Z]\. \w+),? (?:II|III|IV)$")  # the initial tells a son from a king or a sequel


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


def are_unrelated_people(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Two full names in Latin letters of which no word, initial or nickname could be the other's."""
    if not all(_FULL_NAME.fullmatch(plain(name)) for name in (gold, answer)):
        return False
    first, second = (words(split_asides(plain(name))[0], lexicon) for name in (gold, answer))
    if min(len(first), len(second)) < 2 or is_syllabic("".join(first + second)):  # Teng Hsiao Ping is Deng Xiaoping
        return False
    pairs = ((a, b) for a in first for b in second)
    return not any(_given_names_fit(a, b, lexicon) or Indel.normalized_similarity(a, b) >= 0.6 for a, b in pairs)


def shorter_forms(name: str) -> list[str]:
    """A name with only its nickname or only its given name, or without the numeral of a son."""
    if nicknamed := _WITH_NICKNAME.fullmatch(name):
        return [f"{given} {nicknamed[3]}" for given in nicknamed.group(1, 2)]
    return [son[1]] if (son := _WITH_GENERATION.match(name)) else []
