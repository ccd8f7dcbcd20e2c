"""Compare the dates in two cells, at the coarser precision of the two."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from transect.cells.blanks import ALTERNATIVE
from transect.cells.parse.dates import PRESENT, Dates, Point, may_be_dates, read_dates, scan_dates
from transect.cells.parse.words import contradiction
from transect.cells.patterns import either, lazy
from transect.cells.result import Match
from transect.cells.text import plain, remembered

_SHIFTED = lazy(either("before after by 之前 之后 以前 以后 以降 이전 이후") + "|^[前后전후]$")
_ABOUT = lazy(
    either("c ca circa about around approx approximately early mid late 约 左右 前后 初 末 底 경 약 무렵 초 말 顷")
)
_DATELIKE = lazy(
    r"\d{4}|[年月년월]|世纪|세기|기원전|century|b\.?c|\b(?:ad|ce|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)"
    r"|\d[-/.]\d\d?[-/.]\d",
    re.I,
)
_NUMBER = lazy(r"-?[\d, ]+|\d+\.\d")
_LUNAR = lazy("lunar|음력|农历|阴历|旧历")
_AS_OF = lazy(r"\b(?:as of|in|at)\b|截至|截止|기준|현재|时点|现在|:", re.I)


def _compare_points(gold: Point, answer: Point, days: int, strict: bool) -> Match:
    year = next((point.year for point in (gold, answer) if point.year is not None), 2000)
    if (gold.year is None and not answer.month) or (answer.year is None and not gold.month):
        return Match(False, False, "different-date")
    (first, last), (start, end) = gold.span(year), answer.span(year)
    yearless = (gold.year is None) != (answer.year is None)
    if (strict or not answer.day) and answer.year is None and yearless:
        return Match(False, True, "vague-date")
    if (first, last) == (start, end):
        return Match(True, not yearless, "coarser-date" if yearless else "same-date")
    if first <= start and end <= last:
        return Match(True, not yearless, "coarser-date")
    if start <= first and last <= end:
        if strict:
            return Match(False, True, "vague-date")
        # A decade or a century would be a cheap way to be right.
        return Match(False, False, "vague-date") if answer.months > 12 else Match(True, not yearless, "coarser-date")
    longest = max(last - first, end - start)
    if abs(first - start) <= days and longest < 31 and not (strict and end - start > last - first):
        return Match(True, not yearless, "within-days")
    return Match(False, PRESENT not in (gold.year, answer.year), "different-date")


def _ordered(point: Point, day_first: bool | None) -> Point:
    if day_first is None or not point.swappable:
        return point
    return (point.swapped() if day_first != (point.swappable == "day") else point)._replace(swappable="")


def _compare_readings(gold: Point, answer: Point, days: int, strict: bool, day_first: bool | None) -> Match:
    """05/03/2020 is read both ways unless the column shows its order. Two such cells are read in one order."""
    gold = _ordered(gold, day_first)
    if gold.swappable and answer.swappable:
        day_first = gold.swappable == "day"
    found = _compare_points(gold, _ordered(answer, day_first), days, strict)
    if not (gold.swappable or answer.swappable) or (found.match and day_first is not None):
        return found
    if day_first is not None:
        return found.doubted(_compare_points(gold, _ordered(answer, not day_first), days, strict).match)
    other = _compare_points(gold.swapped(), answer.swapped(), days, strict)
    return found if found.match == other.match else max(found, other).doubted()


def _as_years(dates: Dates) -> Dates:
    points = [point if point.months > 12 else Point(point.year) for point in dates.points if point.year is not None]
    return dates._replace(points=tuple(points), time=None) if points else dates


def _as_season(dates: Dates, likely: bool) -> Dates:
    """Beside a range of years, or where years are asked for, 2011-12 is a season and not a December."""
    year, month, day, months, _ = dates.points[0]
    if likely and len(dates.points) == 1 and year and not day and not months and month == (year + 1) % 100:
        return dates._replace(points=(Point(year), Point(year + 1)), is_range=True)
    return dates


def compare_dates(
    gold: str, answer: str, *, days: int = 0, strict: bool = False, years: bool = False, day_first: bool | None = None
) -> Match | None:
    """None if either cell holds no date. With `years`, months and days are ignored."""
    wanted, given = read_dates(gold), read_dates(answer)
    if not wanted or not given:
        return None
    wanted = _as_season(wanted, given.is_range or (years and "-" in plain(gold)))
    given = _as_season(given, wanted.is_range)
    if years:
        wanted, given = _as_years(wanted), _as_years(given)
    parts = ALTERNATIVE.split(plain(answer)) if given.words or given.asides else []
    options = [part for part in parts if re.search(r"\d", part) or read_dates(part)]
    if len(options) > 1 and not ALTERNATIVE.search(plain(gold)):
        return Match(False, True, "guess-list")
    if len(wanted.points) == len(given.points):
        pairs = list(zip(wanted.points, given.points, strict=True))
    elif len(wanted.points) == 1 or len(given.points) == 1:
        pairs = [(first, second) for first in wanted.points for second in given.points]
        days = 0
    else:
        return Match(False, False, "different-shape")
    found = [_compare_readings(first, second, days, strict, day_first) for first, second in pairs]
    uneven = len(wanted.points) != len(given.points) or wanted.is_range != given.is_range
    wordy = wanted.words != given.words
    if wrong := [each for each in found if not each.match]:
        if uneven:
            several = len(wanted.points) == 1 and not given.is_range and len(wrong) < len(found)
            return Match(False, False, "guess-list" if several else "different-shape")
        noted = any(read_dates(aside) for aside in (*wanted.asides, *given.asides))
        ancient = given.is_range and (given.points[0].year or 0) <= 0  # its BC may be meant for both ends
        return wrong[0].doubted(wanted.words or given.words or noted or ancient)
    if wordy and (clash := contradiction(wanted.words, given.words)):
        return Match(False, False, clash)
    if bool(_SHIFTED.search(_ABOUT.sub("", wanted.words).strip())) != bool(
        _SHIFTED.search(_ABOUT.sub("", given.words).strip())
    ):
        return Match(False, False, "different-date")
    if wordy and bool(_LUNAR.search(wanted.words)) != bool(_LUNAR.search(given.words)):
        return Match(False, False, "different-date")
    if None not in (wanted.time, given.time) and wanted.time != given.time and not days:
        return Match(False, False, "different-time")
    best = max(found, key=lambda each: each.rule != "same-date")
    second_date = any(read_dates(aside) for aside in set(given.asides) - set(wanted.asides))
    return best.doubted(uneven or wordy or (strict and second_date) or not all(each.sure for each in found))


@remembered
def is_date(cell: str) -> bool:
    """Whether a cell is plainly dates and nothing else. A bare number is not, though it may be a year."""
    text = plain(cell)
    if not may_be_dates(text) or not _DATELIKE.search(text) or _NUMBER.fullmatch(text):
        return False
    dates = read_dates(cell)
    if not dates or _ABOUT.sub("", dates.words).strip():
        return False
    if re.search(r"[月월]|世纪|세기|前|기원전|(?i:b\.?c|\bad\b|\bce\b|century)", text):
        return True
    if all(point.year is None for point in dates.points):
        return dates.points[0].day is not None and bool(re.search("[A-Za-z]{3}", text))
    if re.fullmatch(r"\d+\.\d\d?[^\d.].*", text):
        return False
    return all(
        point.year is not None and (1000 <= point.year <= 2200 or point.year == PRESENT or point.day)
        for point in dates.points
    )


def without_dates(cell: str) -> str:
    """A cell without the date that says when its figure held: "300 (as of May 2023)", "2023년 기준 300명"."""
    text = plain(cell)
    lowered = text.lower()
    if len(lowered) != len(text):
        return text
    for point, start, end in scan_dates(lowered):
        marked = point.month or text[end - 1] in "年년" or _AS_OF.search(text[max(start - 7, 0) : end + 1])
        if point.year and 1800 <= point.year <= 2100 and marked:
            return _AS_OF.sub(" ", f"{text[:start]} {text[end:]}").strip(" ,")
    return text


def normal_date(cell: str, day_first: bool | None) -> str | None:
    """One spelling for a cell that is dates and nothing else: ISO's, as far as it goes."""
    dates = read_dates(cell)
    if not dates or dates.words or dates.asides:
        return None
    spelt = []
    for point in (_ordered(point, day_first) for point in dates.points):
        if point.swappable == "day":  # as it was written, whichever order was guessed
            point = point.swapped()
        year = "" if point.year is None else str(point.year) if point.year >= 100 else f"year {point.year}"
        parts = [year, *(f"{part:02}" for part in (point.month, point.day) if part)]
        spelt.append("-".join(parts) + (f"+{point.months}" if point.months else "") + "?" * bool(point.swappable))
    return (".." if dates.is_range else ",").join(spelt) + ("" if dates.time is None else f"t{dates.time}")


def from_serial(cell: str) -> str:
    """A spreadsheet's count of days, such as 43702, as a date. Any other cell comes back as it is."""
    serial = re.fullmatch(r"([1-5]\d{4})(?:\.0)?", cell.strip())
    return str(date(1899, 12, 30) + timedelta(int(serial[1]))) if serial else cell


def are_months(values: Sequence[str]) -> bool:
    """Whether a column of 2025.1, 2025.2 and 2025.10 holds months, as no column of decimals would."""
    return all(re.fullmatch(r"(?:19|20)\d\d\.(?:0?[1-9]|1[0-2])", value) for value in values) and len({*values}) > 2


def is_day_first(values: list[str]) -> bool | None:
    """The order of day and month in a column, where a date such as 25/04/2020 gives it away."""
    found = [re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}", value) for value in values]
    orders = {int(parts[1]) > 12 for parts in found if parts and max(int(parts[1]), int(parts[2])) > 12}
    return orders.pop() if len(orders) == 1 else None
