"""Split a name or a phrase into normalised words, so that two spellings of it give the same words."""

import re
import unicodedata
from functools import cache
from itertools import chain

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.parse.numerals import read_numeral, roman_value
from transect.cells.text import CJK, fold, has_cjk

_TOKEN = rf"[{CJK}]+|(?:(?<!\S)-)?\d+(?:\.\d+)*|{{letter}}+[+#]*|[+%$€£¥₩<>★♭♯]"
_LETTER = rf"[^\W\d{CJK}]"
_ASCII_TOKEN = lazy(_TOKEN.replace("{letter}", _LETTER))
_CJK_RUN = lazy(f"[{CJK}]{{2,}}")
_ORDINAL_ENDING = word_pattern(r"(?<=\d)<numerals.ordinal_endings>\b")
_ABBREVIATION = word_pattern(r"\b<words.long_forms>\b")
_HAN_NUMERAL = word_pattern(
    r"<numerals.ordinal_prefixes:after><numerals.han_digits+words.han_ten+words.han_hundred>{1,6}"  # 第七
    r"|<words.han_ones+words.han_ten>{1,3}(?=<words.after_han_numerals>)"  # 二世
    r"|(?<=[^\W\d]{2})<words.han_ten><words.han_ones>$"  # 路易十四
)
_NUMBERED_PART = word_pattern(r"<numerals.ordinal_prefixes> ?(\d+) ?(?:<words.series_parts>$)?")
_ROMAN_LETTERS = "ivxlcdm"
_STEM_LENGTH = 6


@cache
def _any_token() -> re.Pattern[str]:
    """`\\w` matches no vowel sign or tone mark, though they are part of a word in Indic scripts and in Thai."""
    blocks = (range(0x300, 0x2000), range(0xA800, 0xAC00), range(0x11000, 0x12000))
    marks = "".join(char for char in map(chr, chain(*blocks)) if unicodedata.category(char)[0] == "M")
    return re.compile(_TOKEN.replace("{letter}", f"(?:{_LETTER}|[{marks}])"))


@cache
def _replacements(lexicon: Lexicon) -> dict[str, str]:
    """The normal form of each word that has one. A stop word becomes nothing."""
    numbers = lexicon.meanings("numerals.ordinals") | lexicon.meanings("numerals.cardinals")
    return lexicon.meanings("words.normal_forms") | numbers | dict.fromkeys(lexicon.words("words.stop_words"), "")


@cached_per_lexicon
def words(text: str, lexicon: Lexicon) -> tuple[str, ...]:
    """Folded words, with numerals as digits and no articles or prepositions. A run of CJK is one word."""
    folded = _normalise_phrases(fold(text), lexicon)
    tokens = (_ASCII_TOKEN if folded.isascii() else _any_token()).findall(folded)
    replacements = _replacements(lexicon)
    found = []
    for at, token in enumerate(tokens):
        if not token.strip(_ROMAN_LETTERS) and (value := _roman_in_name(tokens, at, lexicon)):
            found.append(str(value))
        elif word := replacements.get(token, token):
            found.append(word)
    return tuple(found or tokens)


@cached_per_lexicon
def tokens(text: str, lexicon: Lexicon) -> tuple[str, ...]:
    """`words`, with each CJK character as one."""
    found: list[str] = []
    for word in words(text, lexicon):
        found += word if has_cjk(word) else [word]
    return tuple(found)


def _normalise_phrases(folded: str, lexicon: Lexicon) -> str:
    if not folded.replace(" ", "").isalpha():
        folded = _ORDINAL_ENDING(lexicon).sub("", folded)
    folded = _ABBREVIATION(lexicon).sub(lambda found: lexicon.meanings("words.long_forms")[found[0]], folded)
    if folded.isascii():
        return folded
    folded = _HAN_NUMERAL(lexicon).sub(lambda found: _in_digits(found[0], lexicon), folded)
    return _NUMBERED_PART(lexicon).sub(lambda found: f" {found[1]} ", folded)


def _in_digits(han_numeral: str, lexicon: Lexicon) -> str:
    numeral = read_numeral(han_numeral, 0, lexicon)
    return str(numeral.value) if numeral else ""


def _roman_in_name(tokens: list[str], at: int, lexicon: Lexicon) -> int:
    """The value of a word that is a Roman numeral where it stands, or 0. It may instead be an initial or a name."""
    token = tokens[at]
    if token in lexicon.word_set("words.not_roman"):
        return 0
    if len(tokens) == 1:
        is_numeral = set(token) <= set("ivx") and token != "x"
    elif token == "i" and "ii" in tokens:
        is_numeral = True
    elif at == 0:
        is_numeral = False  # Xi Jinping
    else:
        ends_name = at == len(tokens) - 1 and token != "l"
        too_long_for_initial = token == "v" and len(tokens) > 4
        is_numeral = len(token) > 1 or ends_name or too_long_for_initial
    return roman_value(token) if is_numeral else 0


def numerals(tokens: tuple[str, ...]) -> list[str]:
    """The numbers among some words, each in one spelling."""
    return [token.removesuffix(".0").lstrip("0") or "0" for token in tokens if token[-1].isdigit()]


@cached_per_lexicon
def terms(text: str, lexicon: Lexicon) -> frozenset[str]:
    """What two wordings of one thing would share: word stems, and pairs of neighbouring CJK characters."""
    endings = lexicon.words("words.plural_endings")
    found: set[str] = set()
    for word in words(text, lexicon):
        if not word.isascii() and _CJK_RUN.fullmatch(word):
            found.update(word[at : at + 2] for at in range(len(word) - 1))
        elif word.isalpha() and len(word) > 3:
            found.add(without_suffix(word, endings)[:_STEM_LENGTH])
        else:
            found.add(word)
    return frozenset(found)


def without_suffix(text: str, suffixes: tuple[str, ...]) -> str:
    """`str.removesuffix`, with the first of several suffixes that fits."""
    for suffix in suffixes:
        if text.endswith(suffix):
            return text.removesuffix(suffix)
    return text
