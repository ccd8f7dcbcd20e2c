"""Read a cell of dates: each date, whether they form a range, the time of day, and what else the cell says."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon, word_pattern
from transect.cells.parse.calendars import BUDDHIST_OFFSET, calendar_of
from transect.cells.parse.date_formats import MONTH_NAME, PRESENT, PartialDate, in_digits, scan_dates, whole_day
from transect.cells.parse.notation import date_order, date_text
from transect.cells.parse.quantities import says_between
from transect.cells.parse.times import split_time
from transect.cells.text import CJK, MAX_VALUE, fold, plain, split_asides


class Dates(NamedTuple):
    """A cell's dates. `words` is what else it says, and `time` its time of day in minutes."""

    points: tuple[PartialDate, ...]
    is_range: bool = False
    words: str = ""
    asides: tuple[str, ...] = ()
    time: int | None = None


ABOUT = word_pattern("<dates.about:word>")
_ISO = lazy(r"([12]\d{3})(?:-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8]))?", re.A)
_YEARS_WITH_COMMAS = lazy(r"[12],\d{3}(?: ?- ?[12],\d{3})?")
_NEGATIVE_YEAR = lazy(r"-(\d{3,4})")
_SHORT_YEAR_FIRST = lazy(r"(?<![\d.-])\d\d([-.]) ?\d\d?\1 ?\d\d?(?!\d)")
_ALL_SHORT = lazy(r"'?(\d\d?) ?([-./]) ?(\d\d?) ?\2 ?(\d\d?)\.?")
_RANGE = word_pattern(r"-{1,2}|~|<ranges.to+ranges.through+ranges.until>")
_FILLER = word_pattern("<dates.filler:alone>")
UNREAD_NOTE = "number"  # in `words` when a number in the cell may be no date, so that no verdict on it is sure


@cached_per_lexicon
def read_dates(cell: str, lexicon: Lexicon = DEFAULT_LEXICON) -> Dates | None:
    """The dates of a cell, without those in brackets, or None if it has none."""
    if (iso := _ISO.fullmatch(cell)) and not lexicon.uses_cldr:  # 2561 is a Buddhist year in Thai
        year, month, day = (int(part) if part else None for part in iso.groups())
        return Dates((PartialDate(year, month, day),))
    if len(plain(cell)) > MAX_VALUE:
        return None
    text = date_text(cell, lexicon)
    if single := whole_day(text, lexicon):
        return Dates((single,))
    if negative := _NEGATIVE_YEAR.fullmatch(text):
        return Dates((PartialDate(1 - int(negative[1])),))
    if _YEARS_WITH_COMMAS.fullmatch(text):
        text = text.replace(",", "")
    text = in_digits(text, lexicon)
    main, asides = split_asides(text)
    found = _read(main, tuple(asides), lexicon)
    if asides and not found:
        return _read(re.sub(r"[()\[\]]", " ", text), (), lexicon)
    return found


def _read(text: str, asides: tuple[str, ...], lexicon: Lexicon) -> Dates | None:
    text, time = split_time(text, lexicon)
    points, gaps, tail = _points_and_gaps(text, lexicon)
    is_range = _is_range(points, gaps, lexicon)
    for at in range(1, len(points)):
        if is_range or _RANGE(lexicon).fullmatch(gaps[at]):
            points[at - 1 : at + 1] = complete_range(points[at - 1], points[at])
            gaps[at] = ""
    dated = [point for point in points if point.month or point.year is not None]
    if not dated or dated[0].year == PRESENT:
        return None
    if len(dated) < len(points) or _SHORT_YEAR_FIRST.search(text):
        gaps.append(UNREAD_NOTE)
    words = fold(_FILLER(lexicon).sub(" ", " ".join([*gaps, tail])))
    return Dates(tuple(dated), is_range and len(dated) == 2, words, asides, time)


def _points_and_gaps(text: str, lexicon: Lexicon) -> tuple[list[PartialDate], list[str], str]:
    """The dates, the text before each, and the text after the last. "Since 1988" gets the present as its end."""
    points, gaps, end = [], [], 0
    for point, start, stop in scan_dates(text, lexicon):
        points.append(point)
        gaps.append(text[end:start].strip())
        end = stop
    tail = text[end:].strip()
    if len(points) == 1 and points[0].year:
        is_open = tail in lexicon.word_set("ranges.onwards") or gaps[0] in lexicon.word_set("ranges.since")
        if is_open:
            return [*points, PartialDate(PRESENT)], ["", "-"], ""
    return points, gaps, tail


def _is_range(points: list[PartialDate], gaps: list[str], lexicon: Lexicon) -> bool:
    if len(points) != 2:
        return False
    (first, last), (before, between) = points, gaps
    if between == "":
        return last.year == PRESENT  # 1988至今
    if between == "/":
        return last.year is None and not first.month  # 2019/20
    return bool(_RANGE(lexicon).fullmatch(between)) or says_between(before, between, lexicon)


def complete_range(first: PartialDate, last: PartialDate) -> tuple[PartialDate, PartialDate]:
    """Fill in what one end of a range leaves to the other: 5-7 March 2020, 2020年3月5日至7日, 2019-20."""
    if _is_bare_number(last) and first.year is not None and not first.day:
        return first, _bare_end(first.year, first.month, last)
    if _is_bare_number(first) and first.day and not last.day:  # 3-5月
        is_month = last.month and first.day <= 12
        return PartialDate(last.year, first.day) if is_month else PartialDate(first.day), last
    if last.year == PRESENT:
        return first, last
    if first.day and last.day:
        first, last = first._replace(month=first.month or last.month), last._replace(month=last.month or first.month)
    return _with_both_years(first, last)


def _is_bare_number(point: PartialDate) -> bool:
    """A number with no month or year is scanned as a day, though in a range it may be either."""
    return point.year is None and point.month is None


def _bare_end(year: int, month: int | None, last: PartialDate) -> PartialDate:
    """The 5 of 2020.3-5 is a month, and the 20 of 2019-20 a year."""
    number = last.day or 0
    if month:
        return PartialDate(year, number) if 1 <= number <= 12 else last
    in_same_century = year - year % 100 + number
    return PartialDate(in_same_century if in_same_century >= year else in_same_century + 100)


def _with_both_years(first: PartialDate, last: PartialDate) -> tuple[PartialDate, PartialDate]:
    crosses_new_year = (first.month or 0) > (last.month or 12)
    if first.year is None and last.year is not None:
        first = first._replace(year=last.year - crosses_new_year)
    elif last.year is None and first.year is not None:
        last = last._replace(year=first.year + crosses_new_year)
    elif first.year and last.year is not None and last.year <= 0 < first.year:  # 221-206 BC
        first = first._replace(year=1 - first.year)
    return first, last


_OPENING = word_pattern(
    rf"[^a-z{CJK}]|{MONTH_NAME}|[a-z]{{1,2}}(?![a-z])|<dates.openings+numerals.ordinals+dates.eras+numerals.han_digits>"
)
_LOOKS_DATED = word_pattern(
    r"\d{4}|<dates.year_markers+dates.month_markers+dates.century+dates.bc_signs>|\b<dates.ad+dates.months>"
    r"|\d[-/.]\d\d?[-/.]\d",
    re.I,
)
_ONLY_IN_DATES = word_pattern(
    r"<dates.month_markers+dates.century+dates.bc_prefixes+dates.bc_signs>|\b<dates.ad>\b", re.I
)
_BARE_NUMBER = lazy(r"-?[\d, ]+|\d+\.\d")
_DECIMAL_WITH_TEXT = lazy(r"\d+\.\d\d?[^\d.].*")
_AS_OF = word_pattern("<dates.as_of:bounded>|:", re.I)


def may_be_dates(text: str, lexicon: Lexicon) -> bool:
    """A quick test of how plain text begins, so that most names need no parsing."""
    if lexicon.uses_cldr and any(map(str.isdigit, date_text(text, lexicon))):
        return True
    return bool(_OPENING(lexicon).match(text.casefold()))


@cached_per_lexicon
def is_date(cell: str, lexicon: Lexicon) -> bool:
    """Whether a cell is clearly dates and nothing else. A bare number is not, though it may be a year."""
    if not may_be_dates(plain(cell), lexicon) or _BARE_NUMBER.fullmatch(plain(cell)):
        return False
    text = date_text(cell, lexicon)
    if not _LOOKS_DATED(lexicon).search(text):
        return False
    dates = read_dates(cell, lexicon)
    if not dates or ABOUT(lexicon).sub("", dates.words).strip():
        return False
    if _ONLY_IN_DATES(lexicon).search(text):
        return True
    if all(point.year is None for point in dates.points):
        return dates.points[0].day is not None and bool(re.search("[A-Za-z]{3}", text))
    return not _DECIMAL_WITH_TEXT.fullmatch(text) and all(map(_has_likely_year, dates.points))


def _has_likely_year(point: PartialDate) -> bool:
    return point.year is not None and (1000 <= point.year <= 2200 or point.year == PRESENT or bool(point.day))


def without_date(cell: str, lexicon: Lexicon) -> str:
    """A cell without the date that says when its figure held: "300 (as of May 2023)", "2023년 기준 300명"."""
    text = plain(cell)
    lowered = text.lower()
    if len(lowered) != len(text):
        return text
    as_of = _AS_OF(lexicon)
    for point, start, end in scan_dates(lowered, lexicon):
        has_marker = text.endswith(lexicon.words("dates.year_markers"), 0, end)
        is_marked = point.month or has_marker or as_of.search(text[max(start - 7, 0) : end + 1])
        if point.year and 1800 <= point.year <= 2100 and is_marked:
            return as_of.sub(" ", f"{text[:start]} {text[end:]}").strip(" ,")
    return text


def short_year_readings(cell: str, near_year: int, lexicon: Lexicon) -> dict[str, date]:
    """The days that a cell such as 07-30-05 may mean, by the order of its parts, in the century nearest to a year."""
    found = _ALL_SHORT.fullmatch(date_text(cell, lexicon)) if len(cell) <= 40 else None
    if not found:
        return {}
    offset = BUDDHIST_OFFSET if lexicon.uses_cldr and calendar_of(lexicon.language) == "buddhist" else 0
    readings = {}
    for order in ("ymd", "mdy", "dmy"):
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        short_year = int(parts["y"]) - (offset if order == date_order(lexicon) else 0)
        year = near_year + (short_year - near_year + 50) % 100 - 50
        with suppress(ValueError):
            if len(parts["y"]) == 2:
                readings[order] = date(year, int(parts["m"]), int(parts["d"]))
    return readings


def from_serial(cell: str) -> str:
    """A spreadsheet's serial number of a day, such as 43702, as a date. Any other cell comes back as it is."""
    serial = re.fullmatch(r"([1-5]\d{4})(?:\.0)?", cell.strip())
    return str(date(1899, 12, 30) + timedelta(int(serial[1]))) if serial else cell


def are_months(values: Sequence[str]) -> bool:
    """Whether a column such as 2025.1, 2025.2, 2025.10 holds months rather than decimals."""
    return all(re.fullmatch(r"(?:19|20)\d\d\.(?:0?[1-9]|1[0-2])", value) for value in values) and len({*values}) > 2


def is_day_first(values: Sequence[str]) -> bool | None:
    """Whether a column writes the day before the month, as 25/04/2020 shows. None if nothing shows it."""
    found = [re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}", value) for value in values]
    orders = {int(parts[1]) > 12 for parts in found if parts and max(int(parts[1]), int(parts[2])) > 12}
    return orders.pop() if len(orders) == 1 else None
