"""The notations of one date, and how to find them in a text. A date may be a day, a month, a quarter or a year."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.parse.numerals import read_numeral

PRESENT = 9999  # the year that stands for the open end of "1988 to present"


class PartialDate(NamedTuple):
    """A date as written, of which any part may be missing. Year 0 is 1 BC."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    months: int = 0  # the length of a quarter, a half-year, a season, a decade or a century
    swappable: str = ""  # 05/03/2020 may be either way round: "day" or "month", whichever was taken to come first

    def span(self, year: int = 2000) -> tuple[int, int]:
        """The first and last day that it may mean, counted from year 1. `year` is used when none is written."""
        year = year if self.year is None else self.year
        first = _day_number(year, self.month or 1)
        if self.day:
            return first + self.day - 1, first + self.day - 1
        return first, _day_number(year, (self.month or 1) + (self.months or (1 if self.month else 12))) - 1

    def swapped(self) -> "PartialDate":
        """With day and month exchanged, if their order is ambiguous."""
        return self._replace(month=self.day, day=self.month) if self.swappable else self


def _day_number(year: int, month: int) -> int:
    # The calendar repeats every 400 years, which extends it to the years that `date` cannot hold.
    cycles, year = divmod(year + (month - 1) // 12 - 1, 400)
    return date(year + 1, (month - 1) % 12 + 1, 1).toordinal() + cycles * 146097


MONTH_NAME = r"(?<![a-z])<dates.months>(?![a-z])\.?"
_BC = r"<dates.bc>(?![a-z])"
_BC_PREFIX = rf"(?:<dates.bc_prefixes>|(?<![a-z]){_BC}) ?"
_TH = "<numerals.ordinal_endings>?"
_OF = " <dates.of> "
_YEAR = r"\d{4}(?!\d)"
_YEAR_MARK, _MONTH_MARK, _DAY_MARK = "<dates.year_markers>", "<dates.month_markers>", "<dates.day_markers>"
_MARKED_MONTH_AND_DAY = (
    rf"(?P<month>\d\d?) ?{_MONTH_MARK}<dates.month_suffixes>?"
    rf"(?: ?(?P<day>\d\d?)(?: ?{_DAY_MARK}|(?![\d:]|{_MONTH_MARK})))?"
)
_YEAR_AFTER_NAME = rf"(?P<year>\d{{3,4}}(?!\d)|\d\d?(?= {_BC}))(?P<bc> {_BC})?"

# Tried in order at each position. `first` and `second` are a day and a month in unknown order.
_FORMATS = {
    "2020-03-05": r"(?P<year>\d{3,4}) ?(?P<by>[-/.]) ?(?P<month>\d\d?) ?(?P=by) ?(?P<day>\d\d?)(?!\d)\.?",
    "05/03/2020": rf"(?P<first>\d\d?) ?(?P<by>[-/.]) ?(?P<second>\d\d?) ?(?P=by) ?(?P<year>{_YEAR})",
    "05/03/20": r"(?P<first>\d\d?)(?P<by>/)(?P<second>\d\d?)/(?P<short_year>\d\d)(?![\d/])",
    "20.03.05": r"(?P<short_year>\d\d)(?P<by>[-.]) ?(?P<month>\d\d?)(?P=by) ?(?P<day>\d\d?)(?!\d|[-.]\d)\.?",
    "20년 3월 5일": r"(?P<short_year>\d\d)<dates.short_year_markers>"
    rf" ?(?P<month>\d\d?){_MONTH_MARK}(?: ?(?P<day>\d\d?){_DAY_MARK})?",
    "20200305": r"(?P<year>1[5-9]\d\d|20\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)(?!\d)",
    "19th century": rf"(?P<bc_prefix>{_BC_PREFIX})?(?P<century>\d\d?){_TH}[ -]?<dates.century>"
    rf"(?: ?(?P<tens>\d0)<dates.decade_markers>)?(?P<bc> {_BC})?",
    "1990s": r"(?P<decade>\d{3}0)(?:<dates.decade_endings>\b| ?<dates.decade_markers>)",
    "Q2 2020, 2020年上半年": rf"(?:(?P<year>{_YEAR}){_YEAR_MARK}?[ -]?)?"
    r"(?:<dates.quarter_letters>(?P<lettered_quarter>[1-4])(?!\d)"
    rf"|<numerals.ordinal_prefixes>?(?P<quarter>[1-4]){_TH} ?(?:<dates.quarter_letters>\b|<dates.quarter>)"
    r"|<dates.half_year_letters>(?P<lettered_half>[12])(?!\d)"
    rf"|(?P<half>[12]|<dates.which_half>){_TH} ?(?:<dates.half_year_letters>\b|<dates.half_year>))"
    rf"(?:(?:,? |{_OF}|[-/])?(?P<late_year>{_YEAR}))?",
    "2020 spring": rf"(?P<year>{_YEAR}){_YEAR_MARK}? ?(?P<season><dates.seasons>)<dates.season_suffixes>?",
    "spring 2020": rf"(?P<season><dates.seasons>)(?: <dates.of>)?,? (?P<year>{_YEAR})",
    "2020年3月5日": rf"(?P<bc_prefix>{_BC_PREFIX})?(?P<year>\d{{1,4}}) ?{_YEAR_MARK}<dates.year_suffixes>?"
    rf"(?: ?{_MARKED_MONTH_AND_DAY})?",
    "3月5日": _MARKED_MONTH_AND_DAY,
    "2020 March 5": rf"(?P<year>{_YEAR})[-/ ,.]{{1,2}}(?P<month_name>{MONTH_NAME})"
    rf"(?:[-/ ](?P<day>\d\d?){_TH}(?!\d))?(?![, ]{{1,2}}\d{{4}})",
    "2020. 5. March": rf"(?P<year>{_YEAR})[., ]{{1,2}}(?P<day>\d\d?)[. ]{{1,2}}(?P<month_name>{MONTH_NAME})"
    r"(?![, ]{1,2}\d)",
    "05-Mar-20": rf"(?P<day>\d\d?)-(?P<month_name>{MONTH_NAME})-(?P<short_year>\d\d)(?!\d)",
    "5 March 2020": rf"(?P<day>\d\d?){_TH}(?:{_OF}|[-/.° ]{{0,3}})(?P<month_name>{MONTH_NAME})"
    rf"(?:(?:{_OF}|[-/, ]{{0,2}}){_YEAR_AFTER_NAME})?",
    "March 5, 2020": rf"(?P<month_name>{MONTH_NAME})(?:[-/ ]?(?:<dates.the> )?(?P<day>\d\d?){_TH}(?!\d))?"
    rf"(?:(?:{_OF}|[-/, ]{{0,4}}){_YEAR_AFTER_NAME})?",
    "2020-03": rf"(?P<year>{_YEAR})(?:[-/]|\. ?)(?P<month>0?[1-9]|1[0-2])(?!\d|{_YEAR_MARK})\.?",
    "03/2020": rf"(?P<month>0?[1-9]|1[0-2])[-/.](?P<year>{_YEAR})",
    "BC 221": rf"(?P<bc_prefix>{_BC_PREFIX})(?P<year>\d{{1,4}})(?!\d)",
    "221 BC": rf"(?P<year>\d{{1,4}}) ?(?P<bc>{_BC})",
    "AD 79": rf"<dates.ad_prefixes> ?(?P<year>\d{{1,4}})(?!\d|{_YEAR_MARK})",
    "79 AD": r"(?P<year>\d{1,4}) ?<dates.ad>(?![a-z])",
    "2020": r"(?P<year>\d{3,4})(?!\d|[,.]\d{3}(?!\d))(?:\.0\b)?",
    "3/5": r"(?P<month>0?[1-9]|1[0-2])(?:/|\. ?|(?<=0\d)-|-(?=0))(?P<day>[0-3]?\d)(?!\d)\.?",
    "7, 2020, which ends a range": rf"(?P<day>\d\d?)(?:{_TH}|{_DAY_MARK}), ?(?P<year>{_YEAR})",
    "5日": rf"(?P<day>\d\d?) ?{_DAY_MARK}",
    "5th": rf"(?P<day>\d\d?)(?!\d){_TH}",
    "present": "(?P<present><dates.present:word>)",
}
_FORMAT_PATTERNS = [word_pattern(template) for template in _FORMATS.values()]
_DATE_START = word_pattern(
    rf"(?<!\d)\d|{MONTH_NAME}|{_BC_PREFIX}\d|(?:\b|(?![a-z]))<dates.ad_prefixes> ?\d"
    r"|\b<dates.quarter_letters+dates.half_year_letters>[1-4]|<numerals.ordinal_prefixes>[1-4]"
    r"|<dates.which_half><dates.half_year:initial>|\b(?=[a-z])<dates.seasons>|<dates.present:bounded>"
)
# The commonest notations of one day, which need no scanning.
_WHOLE_DAYS = [
    word_pattern(
        rf"(?P<year>[12][0-9]{{3}})(?:[-/.]|{_YEAR_MARK} ?)(?P<month>[0-9]{{1,2}})(?:[-/.]|{_MONTH_MARK} ?)"
        rf"(?P<day>[0-9]{{1,2}}){_DAY_MARK}?"
    ),
    word_pattern(rf"(?P<month_name>{MONTH_NAME}) (?P<day>[0-9]{{1,2}}){_TH},? (?P<year>[12][0-9]{{3}})"),
    word_pattern(rf"(?P<day>[0-9]{{1,2}}) (?P<month_name>{MONTH_NAME}) (?P<year>[12][0-9]{{3}})"),
]


def scan_dates(text: str, lexicon: Lexicon) -> Iterator[tuple[PartialDate, int, int]]:
    """Every date or part of a date in text from `in_digits`, with its position. An impossible date is skipped whole."""
    position = 0
    while start := _DATE_START(lexicon).search(text, position):
        position = start.start() + 1
        for pattern in _FORMAT_PATTERNS:
            if found := pattern(lexicon).match(text, start.start()):
                position = found.end()
                if written := _to_date(found, lexicon):
                    yield written, found.start(), position
                break


@cached_per_lexicon
def whole_day(text: str, lexicon: Lexicon) -> PartialDate | None:
    """The day that a text gives in one of the commonest notations, with nothing around it."""
    if len(text) > 24:
        return None
    lower = text.lower()
    for pattern in _WHOLE_DAYS:
        if (found := pattern(lexicon).fullmatch(lower)) and (day := _to_date(found, lexicon)):
            return day
    return None


def _to_date(found: re.Match[str], lexicon: Lexicon) -> PartialDate | None:
    """The date that a format matched. None if there is no such day."""
    parts = {name: part for name, part in found.groupdict().items() if part}
    if "present" in parts:
        return PartialDate(PRESENT)
    numbers = {name: int(part) for name, part in parts.items() if part.isdigit()}
    year = numbers.get("year", numbers.get("late_year"))
    if "short_year" in numbers:
        year = numbers["short_year"] + (2000 if numbers["short_year"] < 50 else 1900)
    is_bc = "bc" in parts or "bc_prefix" in parts
    if "century" in numbers:
        first = 1 - numbers["century"] * 100 if is_bc else (numbers["century"] - 1) * 100
        return PartialDate(first + numbers.get("tens", 0), months=120 if "tens" in numbers else 1200)
    if year is not None and is_bc:
        year = 1 - year
    return _period(year, parts, numbers, lexicon) or _calendar_date(year, parts, numbers, lexicon)


def _period(year: int | None, parts: dict[str, str], numbers: dict[str, int], lexicon: Lexicon) -> PartialDate | None:
    """A decade, a quarter, a half-year or a season."""
    if "decade" in numbers:
        return PartialDate(numbers["decade"], months=120)
    if quarter := numbers.get("lettered_quarter") or numbers.get("quarter"):
        return PartialDate(year, 3 * quarter - 2, months=3)
    if half := parts.get("lettered_half") or parts.get("half"):
        is_first = lexicon.meanings("dates.which_half").get(half, half) == "1"
        return PartialDate(year, 1 if is_first else 7, months=6)
    if "season" in parts:
        return PartialDate(year, lexicon.numbers("dates.seasons")[parts["season"]], months=3)
    return None


def _calendar_date(
    year: int | None, parts: dict[str, str], numbers: dict[str, int], lexicon: Lexicon
) -> PartialDate | None:
    month, day, swappable = numbers.get("month"), numbers.get("day"), ""
    if "month_name" in parts:
        month = lexicon.numbers("dates.months")[parts["month_name"].rstrip(".")]
    elif "first" in numbers:
        month, day, swappable = _month_and_day(numbers["first"], numbers["second"], parts["by"])
    if month == 0 and not day:  # 2020-00-00
        month = None
    if month is not None and not (1 <= month <= 12 and (day or 0) <= _days_in(year, month)):
        return None
    return PartialDate(year, month, day or None, swappable=swappable)


def _month_and_day(first: int, second: int, separator: str) -> tuple[int, int, str]:
    """The month comes first unless it cannot, or dots separate the parts. Also gives `PartialDate.swappable`."""
    day_first = first > 12 or (separator == "." and second <= 12)
    month, day = (second, first) if day_first else (first, second)
    if month == day or not 0 < day <= 12:
        return month, day, ""
    return month, day, "day" if day_first else "month"


def _days_in(year: int | None, month: int) -> int:
    first, last = PartialDate(year, month).span()
    return last - first + 1


_WEEKDAY = word_pattern(r"\b<dates.weekdays>\b\.?,?|<dates.unspaced_weekdays>|\(<dates.weekday_letters>\)")
_ORDINAL_WORD = word_pattern(r"(?:(<numerals.cardinals.20+numerals.cardinals.30>)[- ])?\b(<numerals.ordinals>)\b")
_ERA_LETTER = word_pattern(rf"(?<![a-z])(<dates.era_letters>)(\d\d?)(?=\.\d\d?\.\d|{_YEAR_MARK})")
_ERA = word_pattern(rf"(<dates.eras>) ?(\d{{1,4}}|<dates.first_era_year>)(?!\d)( ?{_YEAR_MARK})?")
_LETTER_O = word_pattern("<dates.before_letter_o:after>o+")
_CJK_NUMERAL = word_pattern(
    r"<numerals.han_digits+dates.han_numerals+dates.short_numerals>{1,8}(?= ?<dates.after_han_numerals>)"
    r"|(?<![가-힣])<dates.hangul_numerals>{1,8}"
    r"(?=<dates.after_hangul_numerals>|<dates.after_hangul_numerals_at_end>(?![가-힣]))"
)
_MONTH_RANGE = word_pattern(rf"({_YEAR_MARK} ?\d\d?)(?= ?(?:[-~]|<dates.month_range>) ?\d\d?({_MONTH_MARK}))")


@cache
def _ordinal_ending(lexicon: Lexicon) -> str:
    return next(iter(lexicon.words("numerals.ordinal_endings")), "")


def in_digits(text: str, lexicon: Lexicon) -> str:
    """Plain text made ready for `scan_dates`: in lower case, with numerals and era years as digits, and no weekdays."""

    def ordinal(found: re.Match[str]) -> str:
        tens = lexicon.numbers("numerals.cardinals").get(found[1], 0)
        return f"{tens + lexicon.numbers('numerals.ordinals')[found[2]]}{_ordinal_ending(lexicon)}"

    def lettered_era_year(found: re.Match[str]) -> str:
        return str(lexicon.numbers("dates.era_letters")[found[1]] - 1 + int(found[2]))

    def era_year(found: re.Match[str]) -> str:
        year_of_era = int(found[2]) if found[2].isdigit() else 1
        return f"{lexicon.numbers('dates.eras')[found[1]] - 1 + year_of_era}{found[3] or ''}"

    text = _WEEKDAY(lexicon).sub("", text.casefold())
    text = _ERA_LETTER(lexicon).sub(lettered_era_year, _ORDINAL_WORD(lexicon).sub(ordinal, text))
    if not text.isascii():
        text = _cjk_numerals_in_digits(text, lexicon)
    for phrase in lexicon.words("dates.not_months"):
        text = text.replace(phrase, phrase.replace(" ", ""))
    return _MONTH_RANGE(lexicon).sub(r"\1\2", _ERA(lexicon).sub(era_year, text))  # 2020年3-5月 becomes 2020年3月-5月


def _cjk_numerals_in_digits(text: str, lexicon: Lexicon) -> str:
    def digits(found: re.Match[str]) -> str:
        long_forms = lexicon.meanings("dates.short_numerals")
        numeral = read_numeral("".join(long_forms.get(char, char) for char in found[0]), 0, lexicon)
        return str(numeral.value) if numeral else found[0]

    text = _LETTER_O(lexicon).sub(lambda zeros: "〇" * len(zeros[0]), text)  # 二oo八, typed with the letter o
    for irregular, regular in lexicon.meanings("dates.irregular_months").items():
        text = text.replace(irregular, regular)
    return _CJK_NUMERAL(lexicon).sub(digits, text)
