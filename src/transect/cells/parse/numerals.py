"""Read one numeral: digits with any separators, Han and Korean numerals, number words, and mixtures of them."""

import re
from fractions import Fraction
from typing import NamedTuple

from transect.cells.caching import lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.parse.multipliers import POWER, WORD_AFTER_NUMBER, power_sizes, word_size

# Where a numeral may begin. `read_numeral` says whether one does.
NUMERAL_START = word_pattern(
    r"\d|(?<![\w.])\.\d|<numerals.han_digits>|(?![가-힣])<numerals.powers_alone>"
    r"|(?:(?<![가-힣])|<numerals.hangul_prefixes:after>)"
    r"<numerals.hangul_digits+numerals.powers_alone+numerals.native_tens+numerals.native_ones:initial>"
    r"|(?<![a-z])<numerals.cardinals+numerals.ordinals+numerals.half_a+numerals.a>(?![a-z])",
    re.I,
)
_DIGITS = lazy(
    r"(?P<grouped>[1-9]\d{0,2}(?P<by>[, '_])\d{3}(?:(?P=by)\d{3}){0,12}(?!\d)"  # 1,234,567 or 1 234 567
    r"|[1-9]\d?(?:,\d\d){1,6},\d{3}(?!\d)"  # 12,34,567, as in India
    r"|[1-9]\d{0,2}(?:(?:\.\d{3}){2,12}(?!\d)|\.\d{3}(?=,\d)))"  # 1.234.567 or 1.234,5
    r"(?:[.,](?P<part>\d{1,40}))?"
    r"|(?P<whole>\d{1,60}|(?=\.\d))(?:(?:\.|(?<!,\d)(?<!,\d\d),(?!\d{1,40}[,.]\d))(?P<decimals>\d{1,40}))?"
)
_EXPONENT = lazy(r"[eE]([-+]?\d{1,2})(?!\w)| ?[×x*] ?10\^\(?([-+]?\d{1,2})\)?|(?<=(?<![\d.,])10)\^(-?\d{1,2})")
_HAN_DIGITS = word_pattern(
    r"(<numerals.han_digits>{1,20})"
    r"(?:<numerals.decimal_points>(<numerals.han_digits>{1,12})(?!<numerals.han_digits>*<numerals.not_decimals>))?"
)
_KOREAN_END = r"(?=$|[^가-힣]|<numerals.hangul_followers>)"
# A space may follow a power if the numeral goes on with a smaller term: 일억 이천만.
_SINO_KOREAN = word_pattern(
    r"(?:<numerals.hangul_digits+multipliers.hangul_powers>|<multipliers.hangul_powers:after> "
    r"(?!<numerals.hangul_digits.0>)"
    r"(?=<numerals.hangul_digits>?(?!<multipliers.hangul_powers.1000000000000>)<multipliers.hangul_powers>)){1,30}"
    + _KOREAN_END
)
_NATIVE_KOREAN = word_pattern(r"(<numerals.native_tens>)?(?: ?(<numerals.native_ones>))?(?<=[가-힣])" + _KOREAN_END)
_NEXT_WORD = word_pattern(r"(?: (?P<joiner><numerals.and>) |[ -])?(?P<word>[a-z]{1,12})", re.I | re.A)
_ARTICLE = word_pattern(r"(?:(?P<half><numerals.half_a>)|<numerals.a>)(?= <multipliers.after_article>)", re.I)
_MAX_TERMS = 12
_MAX_WORDS = 30


class Numeral(NamedTuple):
    """A number in a text. `end` is where it stops, and `scale` the multiplier that it ends in (3.5万 has 10,000)."""

    value: Fraction
    end: int
    scale: int = 1
    ordinal: bool = False


def read_numeral(text: str, start: int, lexicon: Lexicon) -> Numeral | None:
    """The numeral that begins where `NUMERAL_START` matched in plain text, if one does."""
    char = text[start]
    if char.isascii() and char.isalpha():
        return _read_words(text, start, lexicon)
    if "가" <= char <= "힣":
        return _read_korean(text, start, lexicon)
    numeral = _read_compound(text, start, lexicon)
    return numeral and _with_multiplier_words(text, numeral, lexicon)


def _read_digits(text: str, start: int, lexicon: Lexicon) -> tuple[Fraction, int] | None:
    """A run of Han or Arabic digits with its separators and exponent, and where it ends."""
    if found := _HAN_DIGITS(lexicon).match(text, start):
        values = lexicon.numbers("numerals.han_digits")
        whole, part = ("".join(str(values[char]) for char in run or "") for run in found.groups())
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


def _read_compound(text: str, start: int, lexicon: Lexicon) -> Numeral | None:
    """Digits and powers of ten in turn: 1억 2천만, 两万三千亿, 3万5000."""
    terms: list[tuple[Fraction, int]] = []  # each value with the power that closed it, largest first
    end, scale = start, 1
    while len(terms) < _MAX_TERMS:
        spaced = bool(terms) and text[end : end + 1] == " "
        digits = _read_digits(text, end + spaced, lexicon)
        power = POWER(lexicon).match(text, digits[1] if digits else end)
        if not power:
            if digits and not terms:
                return Numeral(*digits)
            if digits and (last := _last_term(text, end, digits, terms[-1][1], lexicon)) is not None:
                terms.append((last, 1))
                end = digits[1]
            break
        size = power_sizes(lexicon)[power[1]]
        if terms and size == terms[-1][1]:
            break
        factor = digits[0] if digits else None
        if factor == 0 and text[end] in lexicon.word_set("numerals.gap_zeros"):  # 一千零十
            factor = None
        stacked = _close_term(terms, factor, size)
        scale, end = size * (scale if stacked else 1), power.end()
    return Numeral(sum((term for term, _ in terms), Fraction(0)), end, scale) if terms else None


def _close_term(terms: list[tuple[Fraction, int]], factor: Fraction | None, size: int) -> bool:
    """Multiply the factor and all smaller terms by a power. True if it directly follows another power, as in 천만."""
    smaller = [term for term, power in terms if power < size]
    value = Fraction(1) if factor is None and not smaller else sum(smaller, factor or Fraction(0))
    terms[len(terms) - len(smaller) :] = [(value * size, size)]
    return factor is None and bool(smaller)


def _last_term(text: str, start: int, digits: tuple[Fraction, int], power: int, lexicon: Lexicon) -> Fraction | None:
    """The value of the digits after a compound numeral's last power. None if they are a separate number."""
    value, end = digits
    after_hangul = text[start - 1] >= "가"
    if value >= power or (text[start] == " " and not after_hangul):
        return None
    # Spoken Chinese drops the last power: 一万五 is 15,000. With 零, or in Japanese 二千五円, it does not.
    drops_power = (
        end - start == 1
        and text[start - 1] in lexicon.word_set("numerals.drops_power_after")
        and text[end : end + 1] not in lexicon.word_set("numerals.keeps_value_before")
    )
    return value * (power // 10) if drops_power else value


def _with_multiplier_words(text: str, numeral: Numeral, lexicon: Lexicon) -> Numeral:
    """Apply up to two words that follow: 5 million, 5 hundred thousand."""
    for _ in range(2):
        found = WORD_AFTER_NUMBER(lexicon).match(text, numeral.end)
        if not found:
            break
        size = word_size(found[1], lexicon) or 1
        numeral = Numeral(numeral.value * size, found.end(), numeral.scale * size)
    return numeral


def _read_korean(text: str, start: int, lexicon: Lexicon) -> Numeral | None:
    native = _NATIVE_KOREAN(lexicon).match(text, start)
    if native and native[0]:
        tens = lexicon.numbers("numerals.native_tens").get(native[1], 0)
        ones = lexicon.numbers("numerals.native_ones").get(native[2], 0)
        return Numeral(Fraction(tens + ones), native.end())
    run = _SINO_KOREAN(lexicon).match(text, start)
    if not run:
        return None
    values = lexicon.numbers("numerals.hangul_digits")
    digits = "".join(str(values.get(char, char)) for char in run[0])
    if re.search(r"\d\d|0.", digits):  # 이사, 오일 and 영조 are words
        return None
    numeral = _read_compound(digits, 0, lexicon)
    return numeral and numeral._replace(end=start + numeral.end)


def _read_words(text: str, start: int, lexicon: Lexicon) -> Numeral | None:
    """Number words in Latin letters: two hundred and five, twenty-first, half a million."""
    if article := _ARTICLE(lexicon).match(text, start):
        one = Numeral(Fraction(1, 2 if article["half"] else 1), article.end())
        return _with_multiplier_words(text, one, lexicon)
    cardinals, ordinals = lexicon.numbers("numerals.cardinals"), lexicon.numbers("numerals.ordinals")
    total, group, end, scale = 0, 0, start, 1
    limit = 100  # the next number word must be below this: 10 after "twenty", and 0 after "five"
    for _ in range(_MAX_WORDS):
        found = _NEXT_WORD(lexicon).match(text, end)
        if not found:
            break
        word = found["word"].lower()
        value = cardinals.get(word, ordinals.get(word))
        joined = found["joiner"] in lexicon.word_set("numerals.and")  # only a multiplier may come before "and"
        if value is not None and (end == start or value < limit) and (limit == 100 or not joined):
            group, limit, end = group + value, 10 if value >= 20 else 0, found.end()
            if word in ordinals:
                return Numeral(Fraction(total + group), end, ordinal=True)
        elif group and (size := word_size(word, lexicon)):
            scale, limit, end = size, 100, found.end()
            total, group = (total, group * scale) if scale <= 100 else (total + group * scale, 0)
        else:
            break
    return Numeral(Fraction(total + group), end, scale) if end > start else None


_ROMAN = lazy(r"(xc|xl|l?x{0,3})(ix|iv|v?i{0,3})")
_ROMAN_ONES = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ROMAN_TENS = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"]


def roman_value(word: str) -> int:
    """The value of a lower-case Roman numeral under 100, or 0."""
    found = _ROMAN.fullmatch(word)
    return 10 * _ROMAN_TENS.index(found[1]) + _ROMAN_ONES.index(found[2]) if found else 0
