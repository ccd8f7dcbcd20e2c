"""Read one numeral: digits with any separators, Han and Korean numerals, English words, and their mixtures."""

import re
from fractions import Fraction
from typing import NamedTuple

from transect.cells.patterns import either, lazy

HAN_DIGITS = {
    char: value
    for value, chars in enumerate(
        ["零〇○", "一壹壱", "二两贰弐", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"]
    )
    for char in chars
}
_KOREAN_DIGITS = {char: value for value, char in enumerate("영일이삼사오육칠팔구")}
_POWERS = {
    char: 10**power
    for power, chars in {1: "十拾십", 2: "百佰백", 3: "千仟천", 4: "万만", 8: "亿억", 12: "兆조"}.items()
    for char in chars
}


def _numbered(words: str, start: int = 1, step: int = 1) -> dict[str, int]:
    return {word: start + step * place for place, group in enumerate(words.split()) for word in group.split("/")}


CARDINALS = _numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
    start=0,
) | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth"
) | _numbered("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth", 20, 10)
SCALES = {
    word: scale
    for scale, words in {
        12: "dozen",
        100: "hundred",
        10**3: "thousand thousands",
        10**5: "lakh lakhs",
        10**6: "million millions mn mln mil mio",
        10**7: "crore crores",
        10**9: "billion billions bn bln bil",
        10**12: "trillion trillions tn trn",
    }.items()
    for word in words.split()
}
_NATIVE_TENS = _numbered("열 스물/스무 서른 마흔 쉰 예순 일흔 여든 아흔", 10, 10)
_NATIVE_ONES = _numbered("하나/한/첫 둘/두 셋/세 넷/네 다섯 여섯 일곱 여덟 아홉")

_KOREAN_END = r"(?=$|[^가-힣]|원|명|개|회|위|년|월|대|세|살|번|째|권|마리|시간|분|초|달러|엔|퍼센트|미터|킬로|톤|층|여)"
_DIGITS = lazy(
    r"(?P<grouped>[1-9]\d{0,2}(?P<by>[, '_])\d{3}(?:(?P=by)\d{3}){0,12}(?!\d)|[1-9]\d?(?:,\d\d){1,6},\d{3}(?!\d)"
    r"|[1-9]\d{0,2}(?:(?:\.\d{3}){2,12}(?!\d)|\.\d{3}(?=,\d)))(?:[.,](?P<part>\d{1,40}))?"
    r"|(?P<whole>\d{1,60}|(?=\.\d))(?:(?:\.|(?<!,\d)(?<!,\d\d),(?!\d{1,40}[,.]\d))(?P<decimals>\d{1,40}))?"
)
_EXPONENT = lazy(r"[eE]([-+]?\d{1,2})(?!\w)| ?[×x*] ?10\^\(?([-+]?\d{1,2})\)?|(?<=(?<![\d.,])10)\^(-?\d{1,2})")
# 千米 and 兆瓦 are units of their own; 만에 and 조각 are words.
_POWER = lazy(
    r" ?(?![千兆](?:米|克|瓦|赫|卡|帕|焦|伏|字节|比特)|百帕|百分|千分|만에|만큼|조각)([十拾百佰千仟万亿兆십백천만억조])"
)
_HAN_RUN = lazy(
    f"([{''.join(HAN_DIGITS)}]{{1,20}})(?:[点·]([{''.join(HAN_DIGITS)}]{{1,12}})(?![{''.join(HAN_DIGITS)}]*[十分]))?"
)
_KOREAN_RUN = lazy(
    rf"(?:[영일이삼사오육칠팔구십백천만억조]"
    rf"|(?<=[십백천만억조]) (?=[일이삼사오육칠팔구]?[십백천만억])){{1,30}}{_KOREAN_END}"
)
_NATIVE = lazy(rf"({'|'.join(_NATIVE_TENS)})?(?: ?({'|'.join(_NATIVE_ONES)}))?(?<=[가-힣]){_KOREAN_END}")
_SCALE = lazy(rf"[ -]?({either(' '.join(SCALES))})", re.I)
_WORD = lazy(r"(?: and |[ -])?([a-z]{1,12})", re.I | re.A)
_HALF_OR_ONE = lazy(r"(half a|a)(?= (?:hundred|thousand|million|billion|trillion|dozen))", re.I)

START = lazy(
    rf"\d|(?<![\w.])\.\d|[{''.join(HAN_DIGITS)}十拾百千]"
    rf"|(?:(?<![가-힣])|(?<=제)|(?<=약))[영일이삼사오육칠팔구십백천만열스서마쉰예여아하한첫둘두셋세넷네다]"
    rf"|(?<![a-z])(?:{'|'.join([*CARDINALS, *ORDINALS, 'half a', 'a'])})(?![a-z])",
    re.I,
)


class Numeral(NamedTuple):
    """`scale` is the multiplier that it ends in (3.5万 has 10,000), and `end` is where it stops in the text."""

    value: Fraction
    end: int
    scale: int = 1
    ordinal: bool = False


def read_numeral(text: str, start: int) -> Numeral | None:
    """The numeral that begins at a place where `START` matched in plain text, if one does."""
    char = text[start]
    if char.isascii() and char.isalpha():
        return _english(text, start)
    if "가" <= char <= "힣":
        return _korean(text, start)
    numeral = _compound(text, start)
    return numeral and _scaled(text, numeral)


def _digits(text: str, start: int) -> tuple[Fraction, int] | None:
    if found := _HAN_RUN.match(text, start):
        whole, part = ("".join(str(HAN_DIGITS[char]) for char in run or "") for run in found.groups())
        return Fraction(int(whole + part), 10 ** len(part)), found.end()
    found = _DIGITS.match(text, start)
    if not found or not found[0]:
        return None
    whole = re.sub(r"\D", "", found["grouped"]) if found["grouped"] else found["whole"]
    part = found["part"] or found["decimals"] or ""
    value = Fraction(int(whole + part), 10 ** len(part))
    if power := _EXPONENT.match(text, found.end()):
        return (1 if power[3] else value) * Fraction(10) ** int(power[1] or power[2] or power[3]), power.end()
    return value, found.end()


def _compound(text: str, start: int) -> Numeral | None:
    """Digits and powers in turn: 1억 2천만, 两万三千亿, 3万5000."""
    terms: list[tuple[Fraction, int]] = []  # each value with the power that closed it, largest first
    end, scale = start, 1
    while len(terms) < 12:
        spaced = bool(terms) and text[end : end + 1] == " "
        digits = _digits(text, end + spaced)
        power = _POWER.match(text, digits[1] if digits else end)
        if not power:
            if not digits:
                break
            value, stop = digits
            if terms:
                if value >= terms[-1][1] or (spaced and text[end - 1] < "가"):
                    break
                # Spoken Chinese drops the last power: 一万五 is 15,000. With 零, or in Japanese 二千五円, it does not.
                if stop - end == 1 and text[end - 1] in "百千万亿" and text[stop : stop + 1] not in ("円", "年"):
                    value *= terms[-1][1] // 10
            terms.append((value, 1))
            end = stop
            break
        size = _POWERS[power[1]]
        if terms and size == terms[-1][1]:
            break
        value = digits[0] if digits else Fraction(0)
        lower = [term for term, closed in terms if closed < size]
        if digits and not value and text[end] == "零":  # 一千零十
            digits = None
        value = value + sum(lower) if digits or lower else Fraction(1)
        terms[len(terms) - len(lower) :] = [(value * size, size)]
        scale, end = size * (scale if lower and not digits else 1), power.end()
    return Numeral(sum((term for term, _ in terms), Fraction(0)), end, scale) if terms else None


def _scaled(text: str, numeral: Numeral) -> Numeral:
    for _ in range(2):
        if found := _SCALE.match(text, numeral.end):
            size = SCALES.get(found[1].lower(), 1)
            numeral = Numeral(numeral.value * size, found.end(), numeral.scale * size)
    return numeral


def _korean(text: str, start: int) -> Numeral | None:
    native = _NATIVE.match(text, start)
    if native and native[0]:
        return Numeral(Fraction(_NATIVE_TENS.get(native[1], 0) + _NATIVE_ONES.get(native[2], 0)), native.end())
    run = _KOREAN_RUN.match(text, start)
    if not run:
        return None
    digits = "".join(str(_KOREAN_DIGITS.get(char, char)) for char in run[0])
    if re.search(r"\d\d", digits):  # 이사 and 오일 are words
        return None
    numeral = _compound(digits, 0)
    return numeral and numeral._replace(end=start + numeral.end)


def _english(text: str, start: int) -> Numeral | None:
    if article := _HALF_OR_ONE.match(text, start):
        return _scaled(text, Numeral(Fraction(1, 1 if len(article[1]) == 1 else 2), article.end()))
    total, group, end, scale, room = 0, 0, start, 1, 100
    for _ in range(30):
        found = _WORD.match(text, end)
        if not found:
            break
        word = found[1].lower()
        value = CARDINALS.get(word, ORDINALS.get(word))
        if value is not None and (end == start or value < room) and (room == 100 or " and " not in found[0]):
            group, room, end = group + value, 10 if value >= 20 else 0, found.end()
            if word in ORDINALS:
                return Numeral(Fraction(total + group), end, ordinal=True)
        elif word in SCALES and group:
            scale, room, end = SCALES[word], 100, found.end()
            total, group = (total, group * scale) if scale <= 100 else (total + group * scale, 0)
        else:
            break
    return Numeral(Fraction(total + group), end, scale) if end > start else None


_ROMAN = lazy(r"(xc|xl|l?x{0,3})(ix|iv|v?i{0,3})")
_ROMAN_ONES = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ROMAN_TENS = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"]


def roman(word: str) -> int:
    """The value of a lower-case Roman numeral under 100, or 0."""
    found = _ROMAN.fullmatch(word)
    return 10 * _ROMAN_TENS.index(found[1]) + _ROMAN_ONES.index(found[2]) if found else 0
