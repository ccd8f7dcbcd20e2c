"""Rewrite a language's own notation of numbers and dates in the English one, which the other readers know.

`1.234,5 Mio.` becomes `1234.5 million`, and `5 de marzo de 2020` becomes `5 march 2020`. What is not the language's
own notation stays as it is, so English is read in every language. Words that are not known stay too.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from transect.cells import cldr
from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon, any_text, fill_pattern, word_pattern
from transect.cells.parse.calendars import in_gregorian
from transect.cells.parse.multipliers import written_multiplier
from transect.cells.parse.number_words import with_digits
from transect.cells.parse.numerals import roman_value
from transect.cells.text import plain

# Python counts neither the vowel signs of Indian scripts nor those of Thai as letters.
_LETTER = r"[^\W\d]|[\u0900-\u0963\u0981-\u0dff]"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
_START = rf"(?:(?<![^\W\d])(?<![\u0900-\u0963\u0981-\u0dff])|(?=[{_UNSPACED}]))"
_END = rf"(?:(?!{_LETTER})|(?<=[{_UNSPACED}]))"
_MAX_CASED_LENGTH = 2  # a multiplier this short needs its capitals: Vietnamese T is 10^9, and t is a tonne
_CENTURY = word_pattern("<dates.century+dates.century_prefixes>")
_ROMAN_CENTURY = word_pattern(r"\b([ivx]{1,5})(?=<numerals.ordinal_endings>?[ -]?<dates.century>)")
_CENTURY_FIRST = word_pattern(r"\b<dates.century_prefixes> ?([ivx]{1,5}|\d\d?)\b")


class _NumberPatterns(NamedTuple):
    digits: re.Pattern[str] | None  # a number that an English reader would misread
    after: re.Pattern[str]
    before: re.Pattern[str]
    alone: re.Pattern[str]
    sizes: dict[str, int]


def _any_multiplier(words: Iterable[str]) -> str:
    short = [word for word in words if len(word) <= _MAX_CASED_LENGTH]
    return rf"(?P<word>(?i:{any_text(set(words) - set(short))})|{any_text(short)}){_END}\.?"


@cache
def _number_patterns(lexicon: Lexicon) -> _NumberPatterns:
    decimal, group, after, before = cldr.number_symbols(lexicon.tag)
    after = after | lexicon.numbers("multipliers.local")
    by = r"[. ]" if group == "." else re.escape(group)
    digits = rf"(?<![\d.,])(?:[1-9]\d{{0,2}}(?:{by}\d{{3}}){{1,12}}(?:,\d{{1,40}})?|\d{{1,60}},\d{{1,40}})(?![.,]?\d)"
    linking = fill_pattern("(?: <multipliers.linking:word>)?", lexicon)
    return _NumberPatterns(
        digits=re.compile(digits) if decimal == "," else None,
        after=re.compile(rf"(?<=\d) ?{_any_multiplier(after)}{linking}"),
        before=re.compile(rf"{_START}{_any_multiplier(before)} ?(?P<number>-?\d[\d,.]{{0,40}})"),
        alone=re.compile(rf"{_START}{_any_multiplier([word for word in after | before if len(word) > 1])}{linking}"),
        sizes={word.casefold(): size for word, size in (before | after).items()} | before | after,
    )


def _english_multiplier(found: re.Match[str], lexicon: Lexicon) -> str:
    sizes = _number_patterns(lexicon).sizes
    size = sizes.get(found["word"]) or sizes.get(found["word"].casefold(), 1)
    written = written_multiplier(size, lexicon)
    return f"{written} " if written else f" {found['word']} "


@cached_per_lexicon
def number_text(cell: str, lexicon: Lexicon) -> str:
    """A cell as plain text, with its numbers in English notation."""
    text = plain(cell)
    if not lexicon.uses_cldr:
        return text
    patterns, text = _number_patterns(lexicon), with_digits(text, lexicon)
    if patterns.digits:
        text = patterns.digits.sub(lambda found: re.sub(r"[^\d,]", "", found[0]).replace(",", "."), text)
    text = patterns.after.sub(lambda found: _english_multiplier(found, lexicon), text)
    text = patterns.before.sub(lambda found: found["number"] + _english_multiplier(found, lexicon), text)
    return re.sub("  +", " ", text).strip()


def header_text(name: str, lexicon: Lexicon) -> str:
    """A header as plain text, with its multiplier in English: "Umsatz (Mio. €)"."""
    text = plain(name)
    if not lexicon.uses_cldr:
        return text
    return " ".join(
        _number_patterns(lexicon).alone.sub(lambda found: _english_multiplier(found, lexicon), text).split()
    )


@cache
def _date_words(lexicon: Lexicon) -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern of the language's words in dates, and what each becomes in English."""
    words, english = cldr.date_words(lexicon.tag), DEFAULT_LEXICON
    taken = {*english.words("ranges"), *lexicon.words("ranges"), *english.words("dates.months")}
    meanings = dict.fromkeys((words.ignored | words.day) - taken, "") | dict.fromkeys(words.bc, "bc")
    meanings |= {name: english.table("dates.months")[str(month)][0] for name, month in words.months.items()}
    # An abbreviation is written with or without its spaces: "v. Chr." and "v.Chr.".
    meanings = {word.replace(". ", "."): meaning for word, meaning in meanings.items()} | meanings
    # In capitals, Turkish ı is I, and i is İ. Neither comes back as itself in lower case.
    meanings = {word.replace("ı", "i"): meaning for word, meaning in meanings.items()} | meanings
    return re.compile(rf"{_START}({any_text(meanings)})(?:(?<=\d)(?!\d)|(?<!\d){_END})\.?"), meanings


@cached_per_lexicon
def date_text(cell: str, lexicon: Lexicon) -> str:
    """A cell as plain text, with its dates in English notation and in the Gregorian calendar."""
    text = plain(cell)
    if not lexicon.uses_cldr:
        return text
    pattern, meanings = _date_words(lexicon)
    text = in_gregorian(text.replace("İ", "i").casefold(), lexicon.language)
    if _CENTURY(lexicon).search(text):
        text = _century_in_digits(text, lexicon)
    found = {match[1] for match in pattern.finditer(text)}
    if not any(meanings[word] for word in found) and found & cldr.date_words(lexicon.tag).day:
        return text  # with no month, "1200 Tage" is a duration
    text = " ".join(pattern.sub(lambda match: f" {meanings[match[1]]} ", text).split())
    return text.replace(" ,", ",").strip(", ")


def _century_in_digits(text: str, lexicon: Lexicon) -> str:
    """XVIe siècle, seizième siècle and siglo XVI."""
    text = _ROMAN_CENTURY(lexicon).sub(lambda found: str(roman_value(found[1]) or found[1]), with_digits(text, lexicon))
    return _CENTURY_FIRST(lexicon).sub(lambda found: f"{roman_value(found[1]) or found[1]} century", text)


def date_order(lexicon: Lexicon) -> str:
    """The order in which the task's language writes a date in digits. Empty for English, unless a region is given."""
    if lexicon.tag == "en":
        return ""
    return cldr.date_order(lexicon.tag) if lexicon.uses_cldr or lexicon.language == "en" else "ymd"
