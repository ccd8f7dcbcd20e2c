"""What is particular to people's names: initials, nicknames, and when two are surely two people."""

import re

from rapidfuzz.distance import Indel

from transect.cells.match.romanisation import is_syllabic
from transect.cells.parse.words import words
from transect.cells.patterns import lazy
from transect.cells.text import HAN, HANGUL, plain, split_asides

# Pen names seldom begin with a common family name, so they do not fit these.
_PERSONS = (
    lazy(
        "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟"
        f"谭陆汪范廖贾韦邹孟熊秦邱尹薛段雷侯陶贺郝龚邵钱严戴孔汤朴柳洪][{HAN}]{{1,2}}"
    ),
    lazy(
        "[김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민]"
        f"[{HANGUL}]{{2}}(?<![시군구도국당])"
    ),
)
_FULL_NAME = lazy(r"[A-Z][\w.']*(?: [A-Z][\w.']*){1,3}(?: \(\w+\))?")
_GIVEN_NAMES = """james/jim/jimmy john/jack/johnny william/bill/will/billy robert/bob/rob/bobby richard/dick/rick
    joseph/joe thomas/tom michael/mike charles/charlie/chuck edward/ed/ted lawrence/larry daniel/dan david/dave
    steven/steve anthony/tony andrew/andy benjamin/ben samuel/sam timothy/tim ronald/ron donald/don kenneth/ken
    christopher/chris matthew/matt nicholas/nick alexander/alex jeffrey/jeff gregory/greg peter/pete walter/walt/wally
    albert/al eugene/gene frederick/fred elizabeth/liz/beth katherine/kate margaret/maggie jennifer/jen susan/sue"""
_NICKNAMES = {short: group.split("/")[0] for group in _GIVEN_NAMES.split() for short in group.split("/")}
_QUOTED = lazy(r'(\w[\w. ]{1,30}) "(\w{2,12})" (\w.*)')
_GENERATION = lazy(r"^(\w+ [A-Z]\. \w+),? (?:II|III|IV)$")  # the initial tells a son from a king or a sequel


def _fits(first: str, second: str) -> bool:
    initial = min(len(first), len(second)) == 1 and first[0] == second[0]
    return initial or _NICKNAMES.get(first, first) == _NICKNAMES.get(second, second)


def initials_fit(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """J. Smith for John Smith, or John Glenn for John H. Glenn Jr. Middle names, where both have some, must agree."""
    short, long = sorted(([word for word in name if word != "jr"] for name in (first, second)), key=len)
    if not 2 <= len(short) <= len(long) <= 4 or short[-1] != long[-1] or not re.fullmatch("[a-z]+", "".join(long)):
        return False
    return len(short) in (2, len(long)) and all(map(_fits, short[:-1], long))


def two_people(gold: str, answer: str) -> bool:
    """Two Chinese or two Korean personal names with common family names and not one character in common."""
    return any(form.fullmatch(gold) and form.fullmatch(answer) for form in _PERSONS) and set(gold).isdisjoint(answer)


def unrelated_people(gold: str, answer: str) -> bool:
    """Two full names in Latin letters of which no word, initial or nickname could be the other's."""
    if not all(_FULL_NAME.fullmatch(plain(name)) for name in (gold, answer)):
        return False
    first, second = (words(split_asides(plain(name))[0]) for name in (gold, answer))
    if min(len(first), len(second)) < 2 or is_syllabic("".join(first + second)):  # Teng Hsiao Ping is Deng Xiaoping
        return False
    return not any(_fits(a, b) or Indel.normalized_similarity(a, b) >= 0.6 for a in first for b in second)


def other_forms(name: str) -> list[str]:
    """A name with or without its nickname, and without the numeral of a son."""
    if nicknamed := _QUOTED.fullmatch(name):
        return [f"{given} {nicknamed[3]}" for given in nicknamed.group(1, 2)]
    return [son[1]] if (son := _GENERATION.match(name)) else []
