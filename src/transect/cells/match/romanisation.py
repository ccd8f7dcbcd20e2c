"""Whether two names are one name in two scripts, going by how they sound."""

import re
from unicodedata import normalize

from rapidfuzz.distance import OSA, Indel

from transect.cells.patterns import lazy
from transect.cells.text import HAN, HANGUL, KANA, has_cjk, romanised, squash

_HAN, _HANGUL, _KANA = (lazy(f"[{script} ]+") for script in (HAN, HANGUL, KANA))
# Korean family names whose customary spelling is far from their sound.
_FAMILY = {
    "이": "lee rhee yi",
    "박": "park",
    "최": "choi",
    "임": "lim",
    "노": "roh",
    "유": "ryu",
    "오": "oh",
    "안": "ahn",
}
_KOREAN_NAME = lazy(r"[A-Z][a-z]{1,5} [A-Z][a-z]{0,6}-[a-z]{1,6}")
_SYLLABLES = lazy(r"(?:(?:[csz]h|ts|[^aeiou][wy]?)?[aeiou]++(?:(?:n[gh]|[nmlkp])(?![aeiou]))?+)++")
_FOREIGN = lazy(rf"[{HAN}-]{{2,8}}(?:·[{HAN}-]{{1,8}}){{1,3}}")
# The systems for Korean, and personal habit, disagree on these sounds.
_KOREAN = [
    (lazy(pattern), sound)
    for pattern, sound in [
        ("oo|wu|eu|eo|ou|o", "u"),
        ("uu|wu", "u"),
        ("ee|ui|yi", "i"),
        ("ae", "e"),
        ("ch|j", "c"),
        ("sh", "s"),
        ("g", "k"),
        ("b", "p"),
        ("d", "t"),
        ("r", "l"),
        (r"(.)\1", r"\1"),
    ]
]


def _korean(text: str) -> str:
    for pattern, sound in _KOREAN:
        text = pattern.sub(sound, text)
    return text


def _japanese(text: str) -> str:
    text = re.sub(r"(?<=sh|ch)iy|(?<=j)iy|-", "", text)
    return re.sub(r"(.)\1", r"\1", re.sub(r"(?<=[kgnhbpmr])iy", "y", text).replace("ou", "o"))


def respelt(first: str, second: str) -> bool:
    """Whether two plain Latin names are one Korean name under two systems: Yun Bo-seon and Yun Posun."""
    if not (_KOREAN_NAME.fullmatch(first) or _KOREAN_NAME.fullmatch(second)):
        return False
    return _korean(squash(first)) == _korean(squash(second))


def transcribed(first: str, second: str) -> bool:
    """Whether two plain names are one foreign name in other Han characters: 唐纳德·克努特 and 唐纳德·克努斯."""
    if not _FOREIGN.fullmatch(first) or not _FOREIGN.fullmatch(second) or first.count("·") != second.count("·"):
        return False
    parts = zip(first.split("·"), second.split("·"), strict=True)
    return all(Indel.normalized_similarity(romanised(a).lower(), romanised(b).lower()) >= 0.65 for a, b in parts)


def is_syllabic(name: str) -> bool:
    """Whether a folded name could be romanised Korean, Chinese or Japanese."""
    return bool(_SYLLABLES.fullmatch(name.replace(" ", "")[:30]))


def is_slip(first: str, second: str) -> bool:
    """Whether one CJK character could be typed for the other: it sounds the same, or differs by one jamo."""
    if _HANGUL.fullmatch(first + second):
        return OSA.distance(normalize("NFD", first), normalize("NFD", second)) == 1
    return romanised(first) == romanised(second)


def sounds_alike(first: str, second: str) -> bool:
    """Both are folded. Han is read as Mandarin, so Japanese and Korean readings of it are left to a judge."""
    if _HAN.fullmatch(first) and _HAN.fullmatch(second):
        # A foreign name is written by sound, with a choice of characters. Short native names differ by one.
        first, second = first.replace(" ", ""), second.replace(" ", "")
        return len(first) == len(second) >= 5 and romanised(first) == romanised(second)
    native, latin = (first, second) if has_cjk(first) else (second, first)
    if not has_cjk(native) or not latin.isascii() or not 2 <= len(native) <= 30:
        return False
    parts = latin.split()
    orders = {"".join(parts), "".join(parts[-1:] + parts[:-1])}
    native = native.replace(" ", "")
    sound = romanised(native).lower()
    if _HANGUL.fullmatch(native):
        given = romanised(native[1:]).lower()
        sounds = [sound, *(family + given for family in _FAMILY.get(native[0], "").split())]
        return bool({*map(_korean, sounds)} & {*map(_korean, orders)})
    if _KANA.fullmatch(native):
        return _japanese(sound) in map(_japanese, orders)
    return sound in orders
