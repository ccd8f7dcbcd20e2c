"""The rules for cells of a known kind: exact text, opening hours, dates and numbers. The rest go on to `textual`."""

from fractions import Fraction

from transect.cells.caching import lazy
from transect.cells.column_values import is_measurement
from transect.cells.lexicon import word_pattern
from transect.cells.match.hours import compare_hours
from transect.cells.match.numbers import NO_TOLERANCE
from transect.cells.match.textual import CellPair, compare_text
from transect.cells.parse.dates import Dates, from_serial, is_date, read_dates
from transect.cells.parse.quantities import is_quantity, read_quantity
from transect.cells.result import Match, Rule
from transect.cells.search import occurs
from transect.cells.settings import ColumnSettings, notation_matters
from transect.cells.text import fold, plain, split_asides, squash
from transect.records.tasks import CellKind

_SAME_TEXT = Match(True, True, Rule.SAME_TEXT)
_DIFFERENT = Match(False, True, Rule.DIFFERENT_TEXT)
_SHORT_YEAR = word_pattern(r"(?:'|(?=\d\d<dates.short_year_markers>))(\d\d)<dates.year_markers>?")
_DECIMAL_MONTHS = lazy(r"(?:(?:19|20)\d\d\.[01]\d(?: ?[-~–—] ?|$)){1,2}")
_DIGIT = lazy(r"\d")
_LONG_CODE = lazy(r"\d{9,20}[\dX]")
_PHONE_NUMBER = lazy(r"\(?0(?:[ )-]{0,2}\d){7,12}")


def compare_by_kind(gold: str, answer: str, kind: CellKind, settings: ColumnSettings) -> Match:
    """Compare two filled cells that are not the same text."""
    if settings.column.kind == "date" or _is_serial_date(gold, answer, settings):
        gold, kind = from_serial(gold), "date"
    if _is_regrouped_code(gold, answer):
        return _SAME_TEXT.doubted(settings.header.role != "code")
    pair = CellPair(gold, answer, kind, settings, settings.lexicon)
    if kind == "exact":
        # A code that is only guessed to be one may be a phone number with another prefix.
        return _compare_exact(pair).doubted(settings.kind_is_guessed and squash(answer)[-4:] == squash(gold)[-4:])
    return _opening_hours(pair) or _dates_or_numbers(pair) or compare_text(pair)


def _is_serial_date(gold: str, answer: str, settings: ColumnSettings) -> bool:
    return settings.header.role == "date" and is_date(answer, settings.lexicon) and from_serial(gold) != gold


def _is_regrouped_code(gold: str, answer: str) -> bool:
    """A long code, such as an ISBN, with and without its hyphens."""
    if gold.count("-") + answer.count("-") < 2:
        return False
    ours, theirs = (plain(cell).replace("-", "").upper() for cell in (gold, answer))
    return ours == theirs and bool(_LONG_CODE.fullmatch(ours))


def _compare_exact(pair: CellPair) -> Match:
    """Exact text may still be one date or one number in two notations."""
    gold, answer, _, settings, lexicon = pair
    if squash(gold) == squash(answer):
        return _SAME_TEXT
    if is_date(gold, lexicon) and is_date(answer, lexicon):
        found = settings.compare_dates(gold, answer, strict=True)
        if found and found.rule == Rule.SAME_DATE:
            return found
        may_agree = found and found.rule in (Rule.COARSER_DATE, Rule.VAGUE_DATE)
        return Match(False, not may_agree, Rule.DIFFERENT_DATE)
    if not settings.key and (found := _code_in_other_words(pair)):
        return found
    if is_quantity(gold, lexicon) and is_quantity(answer, lexicon):
        found = settings.compare_numbers(gold, answer) or _DIFFERENT
        if found.match and (notation_matters(gold) or notation_matters(answer)):
            return _DIFFERENT.doubted(settings.key)
        return found
    # A member may go by another name, however its column is declared.
    return compare_text(pair._replace(kind="name")) if settings.key else _DIFFERENT.doubted(_have_same_amounts(pair))


def _code_in_other_words(pair: CellPair) -> Match | None:
    """The gold's digits and no others: with a label or a note, which is a match, or with other words, which may be."""
    gold, answer = plain(pair.gold), plain(pair.answer)
    digits = _DIGIT.findall(gold)
    if not digits or digits != _DIGIT.findall(answer):
        return None
    is_labelled = squash(split_asides(answer)[0].rpartition(": ")[2]) == squash(gold)
    if is_labelled or (_PHONE_NUMBER.fullmatch(gold) and _PHONE_NUMBER.fullmatch(answer)):
        return Match(True, False, Rule.QUALIFIED)
    return _DIFFERENT.doubted() if occurs(fold(gold), fold(answer)) and not is_quantity(answer, pair.lexicon) else None


def _have_same_amounts(pair: CellPair) -> bool:
    """两年一次 and 每两年一届, whose other words were not read."""
    ours, theirs = (read_quantity(cell, pair.lexicon) for cell in (pair.gold, pair.answer))
    if not ours or not theirs or not (ours.words or theirs.words):
        return False
    return [amount.value for amount in ours.amounts] == [amount.value for amount in theirs.amounts]


def _opening_hours(pair: CellPair) -> Match | None:
    gold, answer, _, settings, lexicon = pair
    found = None if settings.key or settings.header.role == "duration" else compare_hours(gold, answer, lexicon)
    if not found or is_date(gold, lexicon):
        return None
    # Bare times can be compared as numbers, which gives a sure result.
    return None if found.match and is_quantity(gold, lexicon) and is_quantity(answer, lexicon) else found


def _dates_or_numbers(pair: CellPair) -> Match | None:
    gold, _, kind, settings, lexicon = pair
    if kind not in ("date", "year", "number"):
        return None
    # 2006.06-2016.01 is two months if the answer is dates.
    is_dated = settings.is_dated(gold, kind) or (_DECIMAL_MONTHS.fullmatch(gold) and is_date(pair.answer, lexicon))
    gold_dates = read_dates(gold, lexicon) if is_dated else None
    if found := _short_year(pair) or (gold_dates and _as_dates(pair)) or (gold_dates and _no_date(pair, gold_dates)):
        return found
    if kind == "number":
        return _as_numbers(pair, NO_TOLERANCE if gold_dates else settings.tolerance)
    return _as_numbers(pair, NO_TOLERANCE) if is_quantity(gold, lexicon) else None


def _as_dates(pair: CellPair) -> Match | None:
    gold, answer, kind, settings, _ = pair
    found = settings.compare_dates(gold, answer, years=kind == "year")
    # A lone 1948 is taken for a year, but may be a count.
    may_be_count = settings.kind_is_guessed and not settings.header.role and plain(gold).isdigit()
    return found and found.doubted(may_be_count and not found.match)


def _short_year(pair: CellPair) -> Match | None:
    """1998 and '98, or 98년."""
    short = _SHORT_YEAR(pair.lexicon).fullmatch(plain(pair.answer)) if pair.kind == "year" else None
    return Match(True, False, Rule.COARSER_DATE) if short and short[1] == plain(pair.gold)[2:4] else None


def _no_date(pair: CellPair, gold_dates: Dates) -> Match | None:
    """The gold is only a date, and the answer holds none."""
    if gold_dates.words or (pair.kind == "year" and is_quantity(pair.answer, pair.lexicon)):
        return None
    return Match(False, not _DIGIT.search(pair.answer) and pair.settings.column.kind == pair.kind, Rule.NO_DATE)


def _as_numbers(pair: CellPair, tolerance: Fraction) -> Match | None:
    gold, answer, _, settings, lexicon = pair
    if not is_quantity(gold, lexicon) and not _DIGIT.search(gold):
        return None  # "Ten Years After" or "千叶", in a column that is said to hold numbers
    if settings.kind_is_guessed and not _DIGIT.search(plain(gold) + plain(answer)) and not is_quantity(answer, lexicon):
        return None  # 이천 is 2,000, and a city
    found = settings.compare_numbers(gold, answer, tolerance)
    if found is None:
        return Match(False, False, Rule.NO_NUMBER) if is_quantity(gold, lexicon) else None
    if found.match and settings.header.role == "code" and (notation_matters(gold) or notation_matters(answer)):
        return _DIFFERENT.doubted() if "." in gold else found  # version 3.10 is not 3.1
    if found.match and not found.sure and squash(gold) == squash(answer):
        return _SAME_TEXT
    if settings.column.tolerance is not None or found.rule == Rule.SAME_NUMBER:
        return found
    if found.rule == Rule.WITHIN_TOLERANCE:
        if settings.looks_exact or settings.header.is_age:
            return Match(False, False, Rule.DIFFERENT_NUMBER)
        found = found.doubted(not (settings.is_measured or is_measurement(gold, lexicon)))
    return found.doubted(found.sure and settings.kind_is_guessed and _is_borderline(gold, answer, tolerance, settings))


def _is_borderline(gold: str, answer: str, tolerance: Fraction, settings: ColumnSettings) -> bool:
    """One value is too little to show that a column holds measurements, or how near is near enough."""
    near = settings.compare_numbers(gold, answer, tolerance * 2)
    return bool(near and near.match)
