"""How alike two headers are, going by their words alone."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from transect.cells import clean, fold

_LONGEST = 300
_ASIDE = re.compile(r"[(\[（【][^()\[\]（）【】]*[)\]）】]")
_WORD = re.compile(r"[a-z]+|\d+|[^\W\d_a-z]+|[%#+$€£¥₩]")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SCRIPTS = {
    "latin": re.compile("[A-Za-zÀ-ɏ]"),
    "hangul": re.compile("[가-힣ᄀ-ᇿ]"),
    "kana": re.compile("[ぁ-ヺ]"),
    "han": re.compile("[㐀-鿿]"),
    "other": re.compile("[Ͱ-ჿ]"),
}
# Headers that differ by one of these look alike, and often hold like values, but never mean the same.
_CONTRASTS = (
    ("male men 男 남자 남성", "female women 女 여자 여성"),
    ("start begin opening first 开始 起始 开工 시작 취임", "end closing last 结束 截止 竣工 终了 종료 퇴임"),
    ("birth born 出生 生年 출생", "death died 死亡 逝世 去世 没年 사망"),
    ("min minimum lowest 最小 最低 최소 최저", "max maximum highest 最大 最高 최대 최고"),
    ("import imports 进口 输入 수입", "export exports 出口 输出 수출"),
    ("win wins won winner 胜 승리", "loss losses lost loser 负 败 패배"),
    ("home 主队 主场", "away 客队 客场"),
    ("latitude lat 纬度 위도", "longitude lon 经度 경도"),
    ("gold 金牌 금메달", "silver 银牌 은메달", "bronze 铜牌 동메달"),
)


class Name(NamedTuple):
    whole: str  # without case, spaces or punctuation
    stem: str  # also without what is in brackets, such as a unit
    words: tuple[str, ...]


@lru_cache(maxsize=4096)
def read_name(header: str) -> Name:
    text = clean(header[:_LONGEST])
    words = _words(text)
    return Name("".join(words), "".join(_words(_ASIDE.sub(" ", text))), words)


def _words(text: str) -> tuple[str, ...]:
    signs = re.findall("[%#+$€£¥₩]", text)  # folding may drop them, and "Change" is not "Change %"
    return (*(word for word in _WORD.findall(fold(_CAMEL.sub(" ", text))) if word not in signs), *signs)


def likeness(a: Name, b: Name) -> float:
    """From 0 to 1. At 0.8, one is a respelling or a longer form of the other."""
    if not a.stem or not b.stem:
        return 0.0
    score = max(fuzz.ratio(a.whole, b.whole), fuzz.ratio(a.stem, b.stem)) / 100
    short, long = sorted((a, b), key=lambda name: (len(name.stem), name.whole))
    if short.stem.isascii():
        within = all(any(_same_word(word, other) for other in long.words) for word in short.words if word in short.stem)
    else:
        letters = iter(long.whole)
        within = len(short.stem) > 1 and all(letter in letters for letter in short.stem)
    return 0.8 + 0.2 * score if within else score


def _same_word(a: str, b: str) -> bool:
    return fuzz.ratio(a, b) >= 85 or (min(len(a), len(b)) >= 3 and (a.startswith(b) or b.startswith(a)))


def conflict(a: Name, b: Name) -> bool:
    """Whether two headers surely differ: in a year or another number, or as opposites."""
    numbers = [{word.lstrip("0") for word in name.words if word.isdigit()} for name in (a, b)]
    if numbers[0] - numbers[1] and numbers[1] - numbers[0]:
        return True
    for sides in _CONTRASTS:
        ours, theirs = _sides(a, sides), _sides(b, sides)
        if ours and theirs and ours.isdisjoint(theirs):
            return True
    return False


@lru_cache(maxsize=4096)
def _sides(name: Name, sides: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        side for side in sides if any(word in (name.words if word.isascii() else name.whole) for word in side.split())
    )


@lru_cache(maxsize=65_536)
def script(text: str) -> str:
    """The writing system of a text, or "" when it has no letters. Latin yields to any other."""
    found = [name for name, letters in _SCRIPTS.items() if letters.search(text, 0, _LONGEST)]
    return next((name for name in found if name != "latin"), "latin" if found else "")


def other_script(a: str, b: str) -> bool:
    """Whether one text could be a translation of the other that shares no letter with it."""
    return "" != script(a) != script(b) != ""
