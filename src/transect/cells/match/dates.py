"""Compare the dates in two cells, at the coarser precision of the two."""

import re
from functools import partial
from typing import NamedTuple

from transect.cells.hedges import ALTERNATIVE, has_alternative
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.contradictions import contradiction
from transect.cells.match.unread import is_plain_note, may_change_value, unread_words, without_hedges
from transect.cells.parse.calendars import calendar_of
from transect.cells.parse.date_formats import PRESENT, PartialDate
from transect.cells.parse.dates import ABOUT, UNREAD_NOTE, Dates, read_dates, short_year_readings
from transect.cells.parse.notation import date_order
from transect.cells.parse.quantities import read_quantity
from transect.cells.result import Match, Rule, first_result
from transect.cells.text import plain, split_asides

_BEFORE_OR_AFTER = word_pattern("<dates.before_or_after:word>|^<dates.before_or_after_alone>$")
_LUNAR = word_pattern("<dates.lunar>")


class _DatePair(NamedTuple):
    """What two cells were read as: `wanted` from the gold, `given` from the answer."""

    wanted: Dates
    given: Dates
    days: int
    context: str
    lexicon: Lexicon

    def shapes_differ(self) -> bool:
        return len(self.wanted.points) != len(self.given.points) or self.wanted.is_range != self.given.is_range


def compare_dates(
    gold: str,
    answer: str,
    lexicon: Lexicon,
    *,
    days: int = 0,
    strict: bool = False,
    years: bool = False,
    day_first: bool | None = None,
    context: str = "",
) -> Match | None:
    """Compare two cells as dates. None if either holds no date.

    Dates may be `days` apart. With `strict`, the answer must be as precise as the gold. With `years`, months and days
    are ignored. `day_first` says how the column writes 05/03/2020, and `context` holds its header's words.
    """
    compare = partial(
        _compare, lexicon=lexicon, days=days, strict=strict, years=years, day_first=day_first, context=context
    )
    if (gloss := _date_beside_ordinal(answer, lexicon)) and not _date_beside_ordinal(gold, lexicon):
        found = compare(gold, gloss)
        return found and found.doubted()
    golds = _with_full_year(gold, answer, day_first, lexicon)
    answers = _with_full_year(answer, gold, day_first, lexicon)
    if golds == [(gold, True)] and answers == [(answer, True)]:
        return compare(gold, answer)
    results = [
        (found, gold_likely and answer_likely)
        for ours, gold_likely in golds
        for theirs, answer_likely in answers
        if (found := compare(ours, theirs))
    ]
    if not results:
        return None
    best = max((found for found, likely in results if likely), key=lambda found: found.match, default=results[0][0])
    return best.doubted(any(found.match != best.match for found, _ in results))


def _date_beside_ordinal(cell: str, lexicon: Lexicon) -> str | None:
    """The date in brackets after the number of an edition or a term: 제7회(2018년)."""
    main, asides = split_asides(plain(cell))
    quantity = read_quantity(main, lexicon) if len(asides) == 1 and not read_dates(main, lexicon) else None
    is_ordinal = quantity and not quantity.words and quantity.shape == "single" and quantity.amounts[0].exact
    return asides[0] if is_ordinal and read_dates(asides[0], lexicon) else None


def _with_full_year(cell: str, other: str, day_first: bool | None, lexicon: Lexicon) -> list[tuple[str, bool]]:
    """Each way to read a date with a two-digit year, and whether it is likely. Any other cell has one reading."""
    if not short_year_readings(cell, 2000, lexicon):
        return [(cell, True)]
    dates = read_dates(other, lexicon)
    readings = short_year_readings(cell, (dates and dates.points[0].year) or 2000, lexicon)
    usual = date_order(lexicon) if day_first is None else "dmy" if day_first else "mdy"
    return [(str(day), order == usual or usual not in readings) for order, day in readings.items()] or [(cell, True)]


def _compare(
    gold: str,
    answer: str,
    *,
    lexicon: Lexicon,
    days: int,
    strict: bool,
    years: bool,
    day_first: bool | None,
    context: str,
) -> Match | None:
    wanted, given = read_dates(gold, lexicon), read_dates(answer, lexicon)
    if not wanted or not given:
        return None
    if given.is_range or (years and "-" in plain(gold)):
        wanted = _as_two_years(wanted)
    if wanted.is_range:
        given = _as_two_years(given)
    if years:
        wanted, given = _only_years(wanted), _only_years(given)
    if (given.words or given.asides) and _offers_several(gold, answer, lexicon):
        return Match(False, True, Rule.GUESS_LIST)
    if len(wanted.points) == len(given.points):
        points = list(zip(wanted.points, given.points, strict=True))
    elif len(wanted.points) == 1 or len(given.points) == 1:
        points, days = [(first, second) for first in wanted.points for second in given.points], 0
    else:
        return Match(False, False, Rule.DIFFERENT_SHAPE)
    usual = date_order(lexicon)
    results = [_compare_either_order(first, second, days, strict, day_first, usual) for first, second in points]
    pair = _DatePair(wanted, given, days, context, lexicon)
    if mismatch := _mismatch(pair, results):
        return _date_in_brackets(pair, strict) or mismatch
    return first_result(_AGAINST_A_MATCH, pair) or _match(pair, results, strict)


def _date_in_brackets(pair: _DatePair, strict: bool) -> Match | None:
    """A date in an era or a calendar that is not known, with the other cell's date as its gloss: 세종 28년(1446)."""
    for plain_side, glossed in ((pair.wanted, pair.given), (pair.given, pair.wanted)):
        is_foreign = glossed.words and (
            (glossed.points[0].year or 0) < 100 or _LUNAR(pair.lexicon).search(glossed.words)
        )
        for aside in glossed.asides if is_foreign and not plain_side.words else ():
            noted = read_dates(aside, pair.lexicon)
            if noted and not noted.words and len(noted.points) == len(plain_side.points) == 1:
                found = _compare_points(plain_side.points[0], noted.points[0], 0, strict)
                if found.match:
                    return found.doubted()
    return None


def _as_two_years(dates: Dates) -> Dates:
    """Read 2011-12 as a sports season and not as a December."""
    year, month, day, months, _ = dates.points[0]
    if len(dates.points) == 1 and year and not day and not months and month == (year + 1) % 100:
        return dates._replace(points=(PartialDate(year), PartialDate(year + 1)), is_range=True)
    return dates


def _only_years(dates: Dates) -> Dates:
    points = [each if each.months > 12 else PartialDate(each.year) for each in dates.points if each.year is not None]
    return dates._replace(points=tuple(points), time=None) if points else dates


def _offers_several(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether the answer says "this date or that" where the gold does not."""
    parts = ALTERNATIVE(lexicon).split(plain(answer))
    options = [part for part in parts if re.search(r"\d", part) or read_dates(part, lexicon)]
    return len(options) > 1 and not has_alternative(gold, lexicon)


def _mismatch(pair: _DatePair, results: list[Match]) -> Match | None:
    """The result when some date differs."""
    wrong = [each for each in results if not each.match]
    if not wrong:
        return None
    wanted, given = pair.wanted, pair.given
    if pair.shapes_differ():
        is_guess = len(wanted.points) == 1 and not given.is_range and len(wrong) < len(results)
        return Match(False, False, Rule.GUESS_LIST if is_guess else Rule.DIFFERENT_SHAPE)
    date_in_brackets = any(read_dates(aside, pair.lexicon) for aside in (*wanted.asides, *given.asides))
    starts_bc = given.is_range and (given.points[0].year or 0) <= 0  # its BC may be meant for both ends
    # A bare 1398 may be a year of the Persian calendar.
    in_two_calendars = (
        pair.lexicon.uses_cldr
        and calendar_of(pair.lexicon.language) == "persian"
        and abs((wanted.points[0].year or 0) - (given.points[0].year or 0)) in (621, 622)
    )
    unread = wanted.words or given.words or date_in_brackets or _has_unread_note(pair)
    return wrong[0].doubted(unread or starts_bc or in_two_calendars)


def _has_unread_note(pair: _DatePair) -> bool:
    """Whether a note in brackets, which only one cell has, says more than a date or the header."""
    for note in set(pair.wanted.asides) ^ set(pair.given.asides):
        dates = read_dates(note, pair.lexicon)
        if dates.words if dates else not is_plain_note(note, pair.context, pair.lexicon):
            return True
    return False


def _match(pair: _DatePair, results: list[Match], strict: bool) -> Match:
    """The result when every date agrees."""
    loosest = max(results, key=lambda each: each.rule != Rule.SAME_DATE)
    new_asides = set(pair.given.asides) - set(pair.wanted.asides)
    second_date = strict and any(read_dates(aside, pair.lexicon) for aside in new_asides)
    words_differ = unread_words(pair.wanted.words, pair.given.words, pair.context) or _has_unread_note(pair)
    return loosest.doubted(pair.shapes_differ() or words_differ or second_date or not all(r.sure for r in results))


# Rules by which equal dates still do not match.


def _contradicting_words(pair: _DatePair) -> Match | None:
    rule = contradiction(pair.wanted.words, pair.given.words, pair.lexicon)
    return Match(False, False, rule) if rule else None


def _one_says_before_or_after(pair: _DatePair) -> Match | None:
    def says_so(words: str) -> bool:
        return bool(words and _BEFORE_OR_AFTER(pair.lexicon).search(ABOUT(pair.lexicon).sub("", words).strip()))

    return Match(False, False, Rule.DIFFERENT_DATE) if says_so(pair.wanted.words) != says_so(pair.given.words) else None


def _one_is_lunar(pair: _DatePair) -> Match | None:
    lunar = _LUNAR(pair.lexicon)

    def is_lunar(dates: Dates) -> bool:
        return bool(lunar.search(dates.words) or any(map(lunar.fullmatch, dates.asides)))

    if is_lunar(pair.wanted) != is_lunar(pair.given):
        return Match(False, False, Rule.DIFFERENT_DATE)
    return None


def _other_time_of_day(pair: _DatePair) -> Match | None:
    ours, theirs = pair.wanted.time, pair.given.time
    if ours is not None and theirs is not None and ours != theirs and not pair.days:
        return Match(False, False, Rule.DIFFERENT_TIME)
    return None


def _unread_words(pair: _DatePair) -> Match | None:
    """A word that was not understood may be a month, an era or "until". "About" is understood."""
    ours, theirs = (
        ABOUT(pair.lexicon).sub(" ", without_hedges(dates.words, pair.lexicon)) for dates in (pair.wanted, pair.given)
    )
    if may_change_value(ours, theirs, f"{pair.context} {UNREAD_NOTE}", pair.lexicon):
        return Match(False, False, Rule.UNREAD_WORDS)
    return None


def _range_against_its_ends(pair: _DatePair) -> Match | None:
    """1990-1998 is not "1990, 1998", though 1990-1991 may be "1990, 1991"."""
    wanted, given = pair.wanted, pair.given
    if wanted.is_range == given.is_range or not len(wanted.points) == len(given.points) == 2:
        return None
    first, last = wanted.points
    return Match(False, False, Rule.DIFFERENT_SHAPE) if last.span()[0] - first.span()[1] > 1 else None


_AGAINST_A_MATCH = (
    _contradicting_words,
    _one_says_before_or_after,
    _one_is_lunar,
    _other_time_of_day,
    _unread_words,
    _range_against_its_ends,
)


def _compare_either_order(
    gold: PartialDate, answer: PartialDate, days: int, strict: bool, day_first: bool | None, usual: str
) -> Match:
    """05/03/2020 is read both ways unless the column shows its order. Two such cells are read in one order.

    `usual` is the order of the task's language. It decides the guess, and settles 05.03.2020, which is not English.
    """
    if day_first is None and usual == "dmy" and (gold.swappable or answer.swappable):
        local, english = (
            _compare_points(_in_order(gold, order), _in_order(answer, order), days, strict) for order in (True, False)
        )
        return local.doubted("month" in (gold.swappable, answer.swappable) and local.match != english.match)
    gold = _in_order(gold, day_first)
    if gold.swappable and answer.swappable:
        day_first = gold.swappable == "day"
    found = _compare_points(gold, _in_order(answer, day_first), days, strict)
    if not (gold.swappable or answer.swappable) or (found.match and day_first is not None):
        return found
    if day_first is not None:
        return found.doubted(_compare_points(gold, _in_order(answer, not day_first), days, strict).match)
    other = _compare_points(gold.swapped(), answer.swapped(), days, strict)
    if found.match == other.match:
        return found
    return (found if found.match else other).doubted()


def _in_order(point: PartialDate, day_first: bool | None) -> PartialDate:
    if day_first is None or not point.swappable:
        return point
    return (point.swapped() if day_first != (point.swappable == "day") else point)._replace(swappable="")


def _compare_points(gold: PartialDate, answer: PartialDate, days: int, strict: bool) -> Match:
    if (gold.year is None and not answer.month) or (answer.year is None and not gold.month):
        return Match(False, False, Rule.DIFFERENT_DATE)
    if gold.year is not None and answer.year is None and (strict or not answer.day):
        return Match(False, True, Rule.VAGUE_DATE)
    found = _compare_spans(gold, answer, days, strict)
    if found.match and (gold.year is None) != (answer.year is None):
        return Match(True, False, Rule.COARSER_DATE if found.rule == Rule.SAME_DATE else found.rule)
    return found


def _compare_spans(gold: PartialDate, answer: PartialDate, days: int, strict: bool) -> Match:
    """Compare the days that two dates may mean. A date with no year takes the other's."""
    year = next((point.year for point in (gold, answer) if point.year is not None), 2000)
    (first, last), (start, end) = gold.span(year), answer.span(year)
    if (first, last) == (start, end):
        return Match(True, True, Rule.SAME_DATE)
    if first <= start and end <= last:
        return Match(True, True, Rule.COARSER_DATE)
    if start <= first and last <= end:
        # A decade or a century would be too easy a way to be right.
        if strict or answer.months > 12:
            return Match(False, strict, Rule.VAGUE_DATE)
        return Match(True, True, Rule.COARSER_DATE)
    within_a_month, less_precise = max(last - first, end - start) < 31, end - start > last - first
    if abs(first - start) <= days and within_a_month and not (strict and less_precise):
        return Match(True, True, Rule.WITHIN_DAYS)
    return Match(False, PRESENT not in (gold.year, answer.year), Rule.DIFFERENT_DATE)


def normal_date(cell: str, day_first: bool | None, lexicon: Lexicon) -> str | None:
    """One spelling for a cell that is dates and nothing else: ISO's, as far as it goes."""
    dates = read_dates(cell, lexicon)
    if not dates or dates.words or dates.asides:
        return None
    spelt = (".." if dates.is_range else ",").join(_spell(_in_order(point, day_first)) for point in dates.points)
    return spelt if dates.time is None else f"{spelt}t{dates.time}"


def _spell(point: PartialDate) -> str:
    if point.swappable == "day":  # as it was written, whichever order was guessed
        point = point.swapped()
    year = "" if point.year is None else str(point.year) if point.year >= 100 else f"year {point.year}"
    spelt = "-".join([year, *(f"{part:02}" for part in (point.month, point.day) if part)])
    return spelt + (f"+{point.months}" if point.months else "") + ("?" if point.swappable else "")
