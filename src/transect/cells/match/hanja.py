"""Read Han characters as a Korean does, so that 李舜臣 is 이순신. `hanja.tsv` lists the characters of each reading."""

from functools import cache
from pathlib import Path
from unicodedata import normalize

from transect.cells.caching import lazy
from transect.cells.text import HAN, HANGUL, plain, squash

_HAN, _HANGUL = lazy(f"[{HAN}]"), lazy(f"[{HANGUL}]")
_NIEUN, _RIEUL, _IEUNG = "\u1102", "\u1105", "\u110b"  # ㄴ, ㄹ and ㅇ at the start of a syllable
_I_AND_Y_VOWELS = "\u1163\u1164\u1167\u1168\u116d\u1172\u1175"  # ㅑ ㅒ ㅕ ㅖ ㅛ ㅠ ㅣ


def _initial_sound(syllable: str) -> str:
    """A syllable as it is spelt at the start of a word: 리 becomes 이, 녀 becomes 여, and 로 becomes 노."""
    first, vowel, *last = list(normalize("NFD", syllable))
    if first in (_NIEUN, _RIEUL):
        first = _IEUNG if vowel in _I_AND_Y_VOWELS else _NIEUN
    return normalize("NFC", "".join((first, vowel, *last)))


@cache
def _characters_by_reading() -> dict[str, str]:
    """A given name starts inside a full name, so the initial sound counts as a reading at any position."""
    table: dict[str, str] = {}
    for line in Path(__file__).with_name("hanja.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        reading, characters = line.split("\t")
        for spelling in {reading, _initial_sound(reading)}:
            table[spelling] = table.get(spelling, "") + characters
    return table


@cache
def _characters_read_as(syllable: str) -> str:
    """In the forms that `plain` gives them. Converting one reading's characters at a time keeps the start quick."""
    return plain(_characters_by_reading().get(syllable, "")) if _HANGUL.match(syllable) else ""


def is_hanja_reading(first: str, second: str) -> bool:
    """Whether two names differ only in that one has Hangul where the other has Han characters with that reading."""
    first, second = squash(first), squash(second)
    if len(first) != len(second) or not _HANGUL.search(first + second) or not _HAN.search(first + second):
        return False
    pairs = zip(first, second, strict=True)
    return all(a == b or b in _characters_read_as(a) or a in _characters_read_as(b) for a, b in pairs)
