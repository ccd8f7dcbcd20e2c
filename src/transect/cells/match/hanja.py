"""Read Han characters as a Korean does, so that 李舜臣 is 이순신. `hanja.tsv` lists the characters of each reading."""

from collections import defaultdict
from collections.abc import Iterable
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
    return all(map(_are_one_syllable, first, second))


def is_sino_korean(word: str) -> bool:
    """Whether each syllable of a word is the reading of some Han character. Most loanwords have one that is not."""
    return all(syllable in _characters_by_reading() for syllable in word)


def _are_one_syllable(first: str, second: str) -> bool:
    return first == second or second in _characters_read_as(first) or first in _characters_read_as(second)


class ReadingIndex:
    """Names, to be found by their Hanja or by their reading. A character has several readings, so none is a key."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._has_hangul = any(map(_HANGUL.search, self._names))
        self._by_last: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(self._names):
            self._by_last[name[-1:]].append(name)

    def spelling(self, name: str) -> str:
        """The listed name that a name is in the other script. With none, the name itself."""
        if name in self._names or not (_HAN if self._has_hangul else _HANGUL).search(name):
            return name
        ends = [last for last in self._by_last if last and _are_one_syllable(last, name[-1])]
        return next((own for last in ends for own in self._by_last[last] if is_hanja_reading(own, name)), name)
