"""Rewrite numbers that a language spells out as digits: dreiundachtzig, quatre-vingt-trois, vigésimo primero."""

import re

from transect.cells.lexicon import Lexicon, word_pattern

_PARTS = "<numerals.cardinals+numerals.spelled.cardinals+numerals.spelled.ordinals>"
_PART = word_pattern(_PARTS)
_NUMBER = word_pattern(
    r"(?P<unit><units.names.percent>)"  # the "cent" of "pour cent" stays
    rf"|(?<![\w'-]){_PARTS}(?:[ -]?(?:<numerals.and>[ -]?)?{_PARTS}){{0,11}}(?![\w'])",
    re.I,
)
_DIGIT = re.compile(r"\d")


def with_digits(text: str, lexicon: Lexicon) -> str:
    """Plain text with its spelled numbers as digits. Beside a digit, "un" or "sept" is more likely another word."""
    if _DIGIT.search(text) or not lexicon.words("numerals.spelled"):
        return text

    def rewrite(found: re.Match[str]) -> str:
        return found["unit"] or _in_digits(found[0].lower(), lexicon) or found[0]

    return _NUMBER(lexicon).sub(rewrite, text)


def _in_digits(number: str, lexicon: Lexicon) -> str | None:
    """None if the words are not one number, as in "deux et trois", or are English, which `numerals` reads."""
    ordinals = lexicon.numbers("numerals.spelled.ordinals")
    own = lexicon.numbers("numerals.spelled.cardinals") | ordinals
    words = _PART(lexicon).findall(number)
    if not words or not all(word in own for word in words):
        return None
    is_one_word = number.isalpha()
    thousands = rest = 0
    for value in map(own.__getitem__, words):
        if value == 1000 and not thousands:
            thousands, rest = (rest or 1) * 1000, 0
        elif value == 100 and rest < 20:
            rest = (rest or 1) * 100
        elif _may_follow(rest, value, is_one_word):
            rest += value
        else:
            return None
    return f"{thousands + rest}{'th' if words[-1] in ordinals else ''}"


def _may_follow(before: int, value: int, is_one_word: bool) -> bool:
    """Whether a word fills places that are still empty. Within one word, the ones may come before the tens."""
    tens, ones = divmod(before % 100, 10)
    if value >= 100:
        return before == 0 and value < 1000
    if value < 10:
        return ones == 0
    if tens in (6, 8) and not ones:  # soixante-douze
        return value < 20
    return tens == 0 and (not ones or (is_one_word and value % 10 == 0))
