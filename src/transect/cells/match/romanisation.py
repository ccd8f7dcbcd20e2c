"""Whether two names are one name in two scripts, going by how they sound."""

import re
from unicodedata import normalize

from rapidfuzz.distance import OSA, Indel

from transect.cells.caching import lazy
from transect.cells.lexicon import Lexicon, any_text
from transect.cells.match.people import is_cjk_personal_name
from transect.cells.text import HAN, HANGUL, KANA, has_cjk, romanised, squash

_HAN, _HANGUL, _KANA = (lazy(f"[{script} ]+") for script in (HAN, HANGUL, KANA))
_SYLLABLES = lazy(r"(?:(?:[csz]h|ts|[^aeiou][wy]?)?[aeiou]++(?:(?:n[gh]|[nmlkp])(?![aeiou]))?+)++")
_TRANSCRIBED_NAME = lazy(rf"[{HAN}-]{{2,8}}(?:·[{HAN}-]{{1,8}}){{1,3}}")
# Romanisation systems for Korean, and personal habit, disagree on these spellings. Each is reduced to one.
_KOREAN_SOUNDS = [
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
_CAPITALS = lazy(r"(?<![A-Za-z])[A-Z]{2,6}(?![A-Za-z])")
# The consonants that Hangul and kana do not tell apart, each reduced to one. An r with no vowel after it is silent.
_LOANWORD_SOUNDS = [
    (lazy(pattern), sound)
    for pattern, sound in [
        ("r(?![aeiouy])", ""),
        ("x", "ks"),
        ("ch|z|g(?=e$)", "j"),
        ("c(?=[eiy])|th", "s"),
        ("[cqg]", "k"),
        ("[bfv]", "p"),
        ("d", "t"),
        ("r", "l"),
        ("[aeiouyhw-]", ""),
        (r"(.)\1+", r"\1"),
    ]
]


def _korean_sound(text: str) -> str:
    for pattern, sound in _KOREAN_SOUNDS:
        text = pattern.sub(sound, text)
    return text


def _japanese_sound(text: str) -> str:
    text = re.sub(r"(?<=sh|ch)iy|(?<=j)iy|-", "", text)
    return re.sub(r"(.)\1", r"\1", re.sub(r"(?<=[kgnhbpmr])iy", "y", text).replace("ou", "o"))


def is_other_transcription(first: str, second: str) -> bool:
    """Whether two plain names are one foreign name in other Han characters: 唐纳德·克努特 and 唐纳德·克努斯."""
    if (
        not _TRANSCRIBED_NAME.fullmatch(first)
        or not _TRANSCRIBED_NAME.fullmatch(second)
        or first.count("·") != second.count("·")
    ):
        return False
    parts = zip(first.split("·"), second.split("·"), strict=True)
    return all(Indel.normalized_similarity(romanised(a).lower(), romanised(b).lower()) >= 0.65 for a, b in parts)


def spells_out(name: str, hangul: str, lexicon: Lexicon) -> bool:
    """Whether a name in Hangul is another with its capitals spelt out, or read as a word: 엘지 for LG, 기아 for KIA."""
    found = _CAPITALS.search(name) if not hangul.isascii() else None
    if not found:
        return False
    before, after, whole = squash(name[: found.start()]), squash(name[found.end() :]), squash(hangul)
    spelt = whole[len(before) : len(whole) - len(after)]
    if before + spelt + after != whole or not _HANGUL.fullmatch(spelt):
        return False
    letters, capitals = lexicon.table("names.letters"), found[0].lower()
    pattern = "".join(any_text(letters.get(letter, ())) for letter in capitals)
    return bool(re.fullmatch(pattern, spelt)) or sounds_alike(spelt, capitals, lexicon)


def _consonants(latin: str) -> str:
    for pattern, sound in _LOANWORD_SOUNDS:
        latin = pattern.sub(sound, latin)
    return latin


def _is_loanword(native: str, latin: str, lexicon: Lexicon) -> bool:
    """Hangul and kana keep a foreign word's consonants, and not its vowels: 다이너마이트 for Dynamite."""
    if is_syllabic(latin) or is_cjk_personal_name(native, lexicon) or not latin.isalpha():
        return False  # the vowels of a native name count
    consonants = _consonants(latin)
    return len(consonants) >= 3 and consonants == _consonants(romanised(native).lower())


def is_syllabic(name: str) -> bool:
    """Whether a folded name could be romanised Korean, Chinese or Japanese."""
    return bool(_SYLLABLES.fullmatch(name.replace(" ", "")[:30]))


def is_likely_typo(first: str, second: str) -> bool:
    """Whether one CJK character could be typed for the other: it sounds the same, or differs by one jamo."""
    if _HANGUL.fullmatch(first + second):
        return OSA.distance(normalize("NFD", first), normalize("NFD", second)) == 1
    return romanised(first) == romanised(second)


def sounds_alike(first: str, second: str, lexicon: Lexicon) -> bool:
    """Whether two folded names in different scripts sound the same.

    Han is read as Mandarin. `hanja` has the Korean readings, and Japanese ones are left to a judge.
    """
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
    if (_HANGUL.fullmatch(native) or _KANA.fullmatch(native)) and _is_loanword(native, "".join(parts), lexicon):
        return True
    if _HANGUL.fullmatch(native):
        given = romanised(native[1:]).lower()
        families = lexicon.table("people.romanised_family_names").get(native[0], ())
        sounds = [sound, *(family + given for family in families)]
        return bool({*map(_korean_sound, sounds)} & {*map(_korean_sound, orders)})
    if _KANA.fullmatch(native):
        return _japanese_sound(sound) in map(_japanese_sound, orders)
    return sound in orders
