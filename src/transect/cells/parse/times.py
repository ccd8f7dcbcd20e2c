"""Read a time of day: beside a date, as an amount, or in opening hours.

The three contexts accept different notations, since "3:45" alone may be a duration and "9" in opening hours a weekday.
Their patterns share group names, and `_minutes` turns any of their matches into minutes after midnight.
"""

import re
from fractions import Fraction
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.text import MAX_VALUE, plain

_BEFORE_AM_PM = r"(?= ?<times.am_suffixes+times.pm_suffixes>\b)"
_AM_PM = r"(?: ?(?:(?P<am><times.am_suffixes>)|(?P<pm><times.pm_suffixes>))\b\.?)?"
_PAST = r"(?P<past>[0-5]?\d)"
_ZONE = r"(?:z\b|[+]\d\d:?\d\d|(?<=:\d\d:\d\d)-\d\d:?\d\d| ?(?:utc|gmt)(?:[-+][\d:]{1,5})?| [a-z][sd]t\b)?"

_BESIDE_DATE = word_pattern(
    r"(?:(?<=\d)t|\b<times.at> )?(?P<day_part><times.morning+times.afternoon>)? ?(?<![\d:])(?P<hour>[0-2]?\d)"
    r"(?::(?P<minute>[0-5]\d)(?::\d\d(?:\.\d{1,9})?)?(?!\d)"
    rf"|<times.oclock>(?: ?{_PAST}<times.minute_markers>)?|{_BEFORE_AM_PM}){_AM_PM}{_ZONE}"
)
_AS_AMOUNT = word_pattern(
    r"(?P<hour>\d{1,4})(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?P<decimals>\.\d{1,6})?(?![\d:])"
    r"|(?!<times.not_oclock>)(?P<oclock><times.oclock>)"
    rf"(?: ?{_PAST} ?<times.minute_markers>| ?(?P<half><amounts.half>))?)?{_AM_PM}",
    re.I,
)
_DAY_PART_BEFORE = word_pattern(r"(<times.morning+times.dawn+times.afternoon+times.evening+times.noon_or_night>) ?$")
_IN_OPENING_HOURS = word_pattern(
    rf"(?<![\d:.])(?P<hour>[0-2]?\d)(?::(?P<minute>[0-5]\d)(?![\d:.]\d)|{_BEFORE_AM_PM}){_AM_PM}"
)
_UNTIL = word_pattern(r" ?(?:-+|~|<ranges.to>) ?")
_LATE_DAY_PART = word_pattern("<times.afternoon+times.evening>")


def _minutes(found: re.Match[str], day_part: str | None, lexicon: Lexicon) -> int:
    """Minutes after midnight. A 12-hour time is settled by its AM or PM, or else by a word such as 오후."""
    parts = found.groupdict()
    hour = int(parts["hour"])
    if hour <= 12 and (parts["am"] or parts["pm"]):
        hour = hour % 12 + (12 if parts["pm"] else 0)
    elif hour <= 12 and day_part:
        early = day_part in lexicon.word_set("times.morning") or day_part in lexicon.word_set("times.dawn")
        hour = hour % 12 + (0 if early else 12)
    return hour * 60 + (30 if parts.get("half") else int(parts["minute"] or parts.get("past") or 0))


def split_time(text: str, lexicon: Lexicon) -> tuple[str, int | None]:
    """A lower-case date without its times of day, and the first of them in minutes after midnight."""
    pattern = _BESIDE_DATE(lexicon)
    found = pattern.search(text)
    if not found:
        return text, None
    return pattern.sub(" ", text), _minutes(found, found["day_part"], lexicon)


class ClockReading(NamedTuple):
    """Something written like a time. Each field holds seconds under one reading, or None if it cannot be read so."""

    start: int
    end: int
    time_of_day: Fraction
    hours_first: Fraction | None = None  # as a duration, with 3:45 as 3 h 45 min
    minutes_first: Fraction | None = None  # as a duration, with 3:45 as 3 min 45 s
    likely_duration: bool = False


def read_clock(text: str, start: int, lexicon: Lexicon) -> ClockReading | None:
    """The time of day, or the duration written with colons, that begins at a position in plain text."""
    found = _AS_AMOUNT(lexicon).match(text, start)
    if not found or not (found["minute"] or found["oclock"] or found["am"] or found["pm"]):
        return None
    day_part = _DAY_PART_BEFORE(lexicon).search(text, max(start - 4, 0), start)
    minutes = _minutes(found, day_part[1] if day_part else None, lexicon)
    decimals = Fraction("0" + (found["decimals"] or ""))
    seconds = minutes * 60 + int(found["second"] or 0) + decimals
    if day_part:
        return ClockReading(day_part.start(), found.end(), seconds)
    if found["am"] or found["pm"]:
        return ClockReading(start, found.end(), seconds)
    if found["oclock"]:
        return ClockReading(start, found.end(), seconds, seconds) if _is_oclock(text, found, lexicon) else None
    minutes_first = None if found["second"] else minutes + decimals
    return ClockReading(start, found.end(), seconds, seconds, minutes_first, likely_duration=True)


def _is_oclock(text: str, found: re.Match[str], lexicon: Lexicon) -> bool:
    """Whether a marker means "o'clock": a bare 3点 may be three points, and 3时20分15秒 is a duration."""
    marked = found["oclock"] in lexicon.word_set("times.sure_oclock") or found["past"] or found["half"]
    has_seconds = text.startswith((" ", *lexicon.words("times.second_markers")), found.end() + 2)
    return int(found["hour"]) <= 24 and bool(marked) and not has_seconds


class OpeningHours(NamedTuple):
    """In minutes after midnight: the spans of the day, and times that stand alone, such as a last admission."""

    spans: set[tuple[int, int]]
    single_times: set[int]


@cached_per_lexicon
def read_opening_hours(cell: str, lexicon: Lexicon) -> OpeningHours:
    """The times in a cell. It has none if it is too long, or has a word such as 오후, which `read_clock` handles."""
    text = plain(cell).lower()
    spans: set[tuple[int, int]] = set()
    singles: set[int] = set()
    if len(text) > MAX_VALUE or _LATE_DAY_PART(lexicon).search(text):
        return OpeningHours(spans, singles)
    time, position = _IN_OPENING_HOURS(lexicon), 0
    while first := time.search(text, position):
        until = _UNTIL(lexicon).match(text, first.end())
        last = time.match(text, until.end()) if until else None
        if last:
            spans.add((_minutes(first, None, lexicon), _minutes(last, None, lexicon)))
        else:
            singles.add(_minutes(first, None, lexicon))
        position = (last or first).end()
    return OpeningHours(spans, singles - {minute for span in spans for minute in span})
