"""Multipliers, wherever they are written: words (million), letters (5M) and the powers of CJK numerals (万, 억)."""

import re
from functools import cache
from math import prod

from transect.cells.lexicon import Lexicon, word_pattern

WORD_AFTER_NUMBER = word_pattern(r"[ -]?(<multipliers.words:word>)", re.I)
LETTER_AFTER_NUMBER = word_pattern(r" ?(<multipliers.letters>)(?![a-wyz0-9/^]|x[a-z])", re.I | re.A)
POWER = word_pattern(r" ?(?!<multipliers.not_powers>)(<multipliers.han_powers+multipliers.hangul_powers>)")
_IN_HEADER = word_pattern(
    r"(?P<word><multipliers.words:word>|<header.multipliers.unspaced>)"
    r"|(?P<zeros>(?<![\d,])(?:1,?|')?000s?(?![\d,]))"
    r"|(?P<powers>(?<![가-힣])<header.multipliers.hangul>(?= ?(?:$|\W|<header.multipliers.hangul_units>))"
    r"|(?<![가-힣])<multipliers.hangul_powers.1000>(?= ?(?:$|<header.multipliers.hangul_thousand_units>))"
    r"|<header.multipliers.han>|(?=<header.multipliers.han_with_unit>).|<header.multipliers.han_at_end>$)"
    r"|(?P<letter><header.multipliers.before_letter:after> ?<header.multipliers.letters>\b"
    r"|^<header.multipliers.letters>(?<=^.)(?= ?<header.multipliers.after_letter>))"
)


def word_size(word: str, lexicon: Lexicon) -> int | None:
    """What a word such as "million" multiplies by. None for any other word."""
    return lexicon.numbers("multipliers.words").get(word.lower())


def letter_size(letter: str, lexicon: Lexicon) -> int:
    """What a letter that `LETTER_AFTER_NUMBER` matched multiplies by."""
    return lexicon.numbers("multipliers.letters")[letter.lower()]


@cache
def power_sizes(lexicon: Lexicon) -> dict[str, int]:
    """The value of each character that is a power of ten, in Han or Hangul."""
    return lexicon.numbers("multipliers.han_powers") | lexicon.numbers("multipliers.hangul_powers")


def split_header_multiplier(note: str, lexicon: Lexicon) -> tuple[int, str]:
    """The multiplier in a header's note ("USD millions", "'000", "억 원"), or 1, and the rest of the note."""
    found = _IN_HEADER(lexicon).search(note)
    if not found:
        return 1, note
    if found["powers"]:
        size = prod(power_sizes(lexicon)[char] for char in dict.fromkeys(found["powers"]))  # 千万 is 1,000 × 10,000
    elif found["letter"]:
        size = letter_size(found["letter"].strip(), lexicon)
    elif found["word"]:
        size = word_size(found["word"], lexicon) or 1
    else:
        size = 1000
    return size, note.replace(found[0], " ", 1)


def written_multiplier(size: int, lexicon: Lexicon) -> str:
    """What to put after a number to multiply it: " million", "万". Empty if the lexicon has no word for the size."""
    words = lexicon.table("multipliers.written").get(str(size))
    if not words:
        return ""
    return f" {words[-1]}" if words[-1].isascii() else words[-1]
