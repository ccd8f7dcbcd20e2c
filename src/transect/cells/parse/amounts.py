"""Find the amounts in a text: each numeral with its sign, multiplier and unit."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from transect.cells.caching import lazy
from transect.cells.lexicon import Lexicon, any_word, fill_pattern, word_pattern
from transect.cells.parse import units
from transect.cells.parse.multipliers import LETTER_AFTER_NUMBER, letter_size, power_sizes
from transect.cells.parse.numerals import NUMERAL_START, Numeral, read_numeral
from transect.cells.parse.times import ClockReading, read_clock
from transect.cells.parse.units import Unit, convert, currency_names, read_unit, units_by_name


class Amount(NamedTuple):
    """One value. `others` are less likely readings of the same text: 5m may be five million."""

    value: Fraction
    unit: Unit | None = None
    scale: int = 1  # the multiplier, already applied
    exact: bool = False  # an ordinal, a calendar year or a time of day: no tolerance
    others: tuple["Amount", ...] = ()
    counter: frozenset[str] = frozenset()  # what its counter may count, from `amounts.counter_kinds`
    in_full: bool = False  # a counter or a unit's name follows, so a header's multiplier does not apply


LocatedAmount = tuple[Amount, int, int]  # with where it starts and ends in the text

_PREFIX_LENGTH = 12  # characters before a numeral that may hold its sign and currency
_ORDINAL_SUFFIX = word_pattern(
    r"<numerals.ordinal_endings>(?![a-z])(?: <amounts.ordinal_nouns>)?"
    r"| ?(?:(?!<amounts.not_ordinals>)<amounts.ordinal_markers>|<amounts.final_ordinal_markers>$)",
    re.I,
)
_RANK_COUNTER = word_pattern(r" ?<amounts.rank_counters>")
_STORAGE = lazy(r" ?([GT])(?![A-Za-z])")
_STORAGE_UNITS = {"G": (units.GIGABYTE, units.GRAM), "T": (units.TERABYTE, units.TONNE)}
_MORE = word_pattern(r"<amounts.more>(?=\S)")
_MORE_THAN = word_pattern("<amounts.more>")  # before a space, it is skipped only if a unit follows
_MIXED_FRACTION = lazy(r" (\d{1,2})/(\d{1,2})(?![\d/])")
_PARTS_OF = word_pattern("<amounts.parts_of>")
_COUNTER = word_pattern(
    r" ?(<amounts.counter_kinds:word>)"
    r"(?:(?![^\W\d])|(?=<amounts.over+amounts.under+amounts.about+amounts.decrease+amounts.increase+ranges.to>)"
    r"|(?=<sentences.endings+sentences.particles>))",
    re.I,
)
_HALF = word_pattern(r" ?<amounts.half>(?![가-힣])")
_COUNTER_AND_HALF = word_pattern("<amounts.counter_and_half>")
_PREPOSITION = word_pattern(r" <units.also_prepositions>(?= (?![x×])\w)")  # "5 in total" is not five inches


@cache
def _prefix_pattern(lexicon: Lexicon) -> re.Pattern[str]:
    """What may stand right before a numeral. Every part is optional, so the pattern always matches."""
    sign = r"(?:(?P<minus>(?<![\w%)'\"°$€£¥₩])-|<amounts.minus:start>)|\+)?"
    money = rf"(?<![가-힣])(?P<money>{any_word(currency_names(lexicon))}) ?(?:[$¥] ?)?(?P<late_minus>-)?"
    others = r"(?P<rank><amounts.rank_prefixes:start>)|(?P<percent><amounts.percent_prefixes>)"
    return re.compile(f"{fill_pattern(sign, lexicon)}(?:{money}|{fill_pattern(others, lexicon)})?$", re.I)


def scan_amounts(text: str, lexicon: Lexicon) -> Iterator[LocatedAmount]:
    """Every amount in plain text, with its position."""
    position = read_up_to = 0
    while found := NUMERAL_START(lexicon).search(text, position):
        if located := _read_amount(text, found.start(), read_up_to, lexicon):
            yield located
            read_up_to = located[2]
        position = max(read_up_to, found.start() + 1)


def _read_amount(text: str, start: int, read_up_to: int, lexicon: Lexicon) -> LocatedAmount | None:
    """The amount whose numeral begins at `start`. Text before `read_up_to` belongs to the previous amount."""
    if clock := read_clock(text, start, lexicon):
        return _clock_amount(clock), clock.start, clock.end
    if text.startswith(lexicon.words("amounts.not_numerals"), start):
        return None
    numeral = read_numeral(text, start, lexicon)
    if not numeral:
        return None
    numeral = _with_fraction(text, numeral, lexicon)
    prefix = _prefix_pattern(lexicon).search(text, max(read_up_to, start - _PREFIX_LENGTH), start)
    assert prefix
    value = -numeral.value if prefix["minus"] or prefix["late_minus"] else numeral.value
    ordinal = _ORDINAL_SUFFIX(lexicon).match(text, numeral.end)
    if not ordinal and prefix["rank"]:
        ordinal = _RANK_COUNTER(lexicon).match(text, numeral.end)
    if ordinal:
        return Amount(value, exact=True), prefix.start(), ordinal.end()
    unit = units.PERCENT if prefix["percent"] else units_by_name(lexicon).get((prefix["money"] or "").lower())
    amount = Amount(value, unit, numeral.scale, numeral.ordinal or bool(prefix["rank"]))
    amount, end = _with_letter(text, amount, numeral.end, lexicon)
    amount, end = _as_storage(text, amount, end) or _with_unit(text, amount, end, lexicon)
    return amount, prefix.start(), end


def _clock_amount(clock: ClockReading) -> Amount:
    time_of_day = Amount(clock.time_of_day, units.TIME_OF_DAY, exact=True)
    if clock.hours_first is None:
        return time_of_day
    if not clock.likely_duration:
        return time_of_day._replace(others=(Amount(clock.hours_first, units.SECOND),))
    if clock.minutes_first is None:
        return Amount(clock.hours_first, units.SECOND, others=(time_of_day,))
    return Amount(clock.minutes_first, units.SECOND, others=(Amount(clock.hours_first / 60, units.MINUTE), time_of_day))


def _with_fraction(text: str, numeral: Numeral, lexicon: Lexicon) -> Numeral:
    """Extend a numeral over what completes it: 1 1/2, 三分之一, 两个半, 300多万."""
    if (mixed := _MIXED_FRACTION.match(text, numeral.end)) and int(mixed[1]) < int(mixed[2]):
        return Numeral(numeral.value + Fraction(int(mixed[1]), int(mixed[2])), mixed.end())
    parts = _PARTS_OF(lexicon).match(text, numeral.end)
    has_numerator = parts and numeral.value and NUMERAL_START(lexicon).match(text, parts.end())
    if parts and has_numerator and (numerator := read_numeral(text, parts.end(), lexicon)):
        return Numeral(numerator.value / numeral.value, numerator.end)
    if half := _COUNTER_AND_HALF(lexicon).match(text, numeral.end):
        return Numeral(numeral.value + Fraction(1, 2), half.end())
    more = _MORE(lexicon).match(text, numeral.end)
    if more and (scale := power_sizes(lexicon).get(text[more.end()], 0)) in (10**4, 10**8):
        return Numeral(numeral.value * scale, more.end() + 1, scale)
    return numeral


def _with_letter(text: str, amount: Amount, end: int, lexicon: Lexicon) -> tuple[Amount, int]:
    """Apply a multiplier letter. 5k and $5m are multiplied, while a bare 5m is more likely five metres."""
    letter = LETTER_AFTER_NUMBER(lexicon).match(text, end) if amount.scale == 1 else None
    if not letter:
        return amount, end
    size = letter_size(letter[1], lexicon)
    next_unit = read_unit(text, letter.end(), lexicon)
    as_unit, unit_end = read_unit(text, end, lexicon) or (None, 0)
    is_money = amount.unit or (next_unit and next_unit[0].dimension == "money")
    if is_money or letter[1] in lexicon.word_set("multipliers.letters_without_currency"):
        others = (Amount(amount.value, as_unit),) if as_unit and not amount.unit else ()
        return amount._replace(value=amount.value * size, scale=size, others=others), letter.end()
    if as_unit == units.METRE and unit_end == letter.end():
        others_of_m = (Amount(amount.value * size, scale=size), Amount(amount.value, units.MINUTE))
        return amount._replace(others=others_of_m), end
    return amount, end


def _as_storage(text: str, amount: Amount, end: int) -> tuple[Amount, int] | None:
    """256G and 1T are likely gigabytes and terabytes, but may be grams, tonnes or trillions."""
    found = None if amount.unit else _STORAGE.match(text, end)
    if not found:
        return None
    storage, mass = _STORAGE_UNITS[found[1]]
    trillions = [Amount(amount.value * 10**12, scale=10**12)] if mass == units.TONNE else []
    others = (Amount(amount.value, mass), *trillions, *amount.others)
    return Amount(amount.value, storage, amount.scale, others=others), found.end()


def _with_unit(text: str, amount: Amount, end: int, lexicon: Lexicon) -> tuple[Amount, int]:
    """Apply the unit that follows, unless it conflicts with a currency before the numeral."""
    more = _MORE_THAN(lexicon).match(text, end)
    if more and (_MORE(lexicon).match(text, end) or read_unit(text, more.end(), lexicon)):
        end = more.end()
    found = read_unit(text, end, lexicon)
    if found and (counter := _COUNTER(lexicon).match(text, end)) and counter.end() > found[1]:
        found = None  # 3주년 is not three weeks
    if not found:
        return _with_counter(text, amount, end, lexicon)
    unit, unit_end = found
    preposition = _PREPOSITION(lexicon).match(text, end)
    if preposition and preposition.end() == unit_end:
        return amount, end
    if currency := amount.unit:
        if not convert(amount.value, unit, currency):
            return amount, end
        unit = unit._replace(currencies=currency.currencies & unit.currencies)
    is_currency_sign = unit.dimension == "money" and not text[unit_end - 1].isalpha()
    return _measured(text, amount._replace(unit=unit, in_full=not is_currency_sign), end, unit_end, lexicon)


def _with_counter(text: str, amount: Amount, end: int, lexicon: Lexicon) -> tuple[Amount, int]:
    """Apply the word that says what is counted: 30명, 5 times."""
    found = None if amount.unit else _COUNTER(lexicon).match(text, end)
    if not found:
        return amount, end
    kinds = (kind for kind, words in lexicon.table("amounts.counter_kinds").items() if found[1].lower() in words)
    return amount._replace(counter=frozenset(kinds), in_full=True), found.end()


def _measured(text: str, amount: Amount, start: int, end: int, lexicon: Lexicon) -> tuple[Amount, int]:
    """The special cases of the unit at `text[start:end]`: pounds, calendar years, and "an hour and a half"."""
    unit = amount.unit
    assert unit
    name = text[start:end].lower()
    if not unit.currencies and any(word in name for word in lexicon.words("units.weight_or_money")):
        amount = amount._replace(others=(Amount(amount.value, units.POUND_STERLING, amount.scale),))
    elif unit.dimension == "time":
        is_year = unit == units.YEAR and name.endswith(lexicon.words("dates.year_markers"))
        is_grouped = text[:start].rstrip()[-4:-3] == ","  # 1,500년 is a length of time
        if is_year and 1000 <= amount.value < 3000 and amount.scale == 1 and not is_grouped:
            return amount._replace(unit=None, exact=True), end
        if half := _HALF(lexicon).match(text, end):
            return amount._replace(value=amount.value + Fraction(1, 2)), half.end()
    return amount, end


def join_parts(text: str, located: Iterable[LocatedAmount], lexicon: Lexicon) -> tuple[list[Amount], list[str], int]:
    """Add up the parts of amounts such as 2 h 30 min. Gives the amounts, the text before each, and the last's end."""
    amounts: list[Amount] = []
    gaps, end = [], 0
    for amount, start, stop in located:
        gap, end = text[end:start], stop
        if amounts and not gap and text[start] == "-":  # the dash of 10km-20km is no minus
            amount, gap = amount._replace(value=-amount.value), "-"
        if amounts and _only_joins(gap, lexicon) and (joined := _add_parts(amounts[-1], amount, touching=not gap)):
            amounts[-1] = joined
        else:
            amounts.append(amount)
            gaps.append(gap.strip())
    return amounts, gaps, end


def _only_joins(gap: str, lexicon: Lexicon) -> bool:
    word = gap.strip(" ," + "".join(lexicon.words("numerals.gap_zeros")))
    return not word or word in lexicon.word_set("numerals.and")


def _add_parts(first: Amount, second: Amount, touching: bool) -> Amount | None:
    """Two parts of one amount, in the smaller unit: 2 h 30 min, 5 ft 11 in, 1米85. None if they are two amounts."""
    large, small = first.unit, second.unit
    if not large or second.value < 0:
        return None
    if not small and large == units.HOUR and second.value.denominator == 1 and not second.counter:  # 1 h 45
        small = units.MINUTE
    elif not small and touching:
        if large == units.METRE and second.value < 100:
            return Amount(first.value + second.value / (10 if second.value < 10 else 100), large)
        small = units.INCH if large == units.FOOT else None
    elif large.dimension == "time" and small == units.METRE:  # 2h 30m
        small = units.MINUTE
    elif large == units.METRE and small == units.SECOND:  # 2m 30s
        large = units.MINUTE
    if not small or small.dimension != large.dimension or small.dimension not in ("time", "length", "mass"):
        return None
    if second.value * small.size >= large.size or small.size >= large.size:
        return None
    return Amount(first.value * large.size / small.size + second.value, small)
