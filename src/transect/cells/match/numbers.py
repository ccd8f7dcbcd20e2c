"""Compare the numbers in two cells, with their units, multipliers and tolerance."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from transect.cells.caching import lazy
from transect.cells.column import Header
from transect.cells.hedges import ALTERNATIVE
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon, word_pattern
from transect.cells.match.contradictions import contradiction
from transect.cells.match.unit_doubts import may_be_misread, may_repeat_unit, units_may_differ
from transect.cells.match.unread import is_dating_note, is_plain_note, may_change_value, unread_words, without_hedges
from transect.cells.parse.amounts import Amount
from transect.cells.parse.dates import is_date, without_date
from transect.cells.parse.quantities import ROMAN_NOTE, Quantity, read_quantity
from transect.cells.parse.units import TIME_OF_DAY, convert
from transect.cells.result import Match, Rule, first_result
from transect.cells.text import plain

DEFAULT_TOLERANCE = 0.05  # of a column of numbers that sets none
NO_TOLERANCE = Fraction(0)
_CLOCK_TIME = lazy(r"[0-2]\d:\d\d(?::\d\d)?")
_PADDED_DECIMAL = lazy(r"\.\d\d0(?!\d)")  # 94.000 is an unlikely way to write 94
_SEPARATED_DIGITS = lazy(r"\d[.,]\d")
_QUOTIENT = lazy(r"(\d{1,3})/([1-9]\d{0,2})")
_LISTED = word_pattern(r", |[;、]| <lists.and+lists.conjunctions> ")
_MODEL_NUMBER = lazy(r"[A-Za-z][A-Za-z -]*\d")


def compare_amounts(gold: Amount, answer: Amount, header: Header, tolerance: Fraction) -> Match:
    """The best result over the two amounts' readings. Only their likeliest readings give a sure match."""
    if gold == answer:
        return Match(True, True, Rule.SAME_NUMBER)
    if _count_other_things(gold, answer, header):
        # Some counters are also a name of a unit, or of another counter.
        return Match(False, gold.value == answer.value and bool(gold.unit or answer.unit), Rule.DIFFERENT_UNIT)
    if gold.exact or answer.exact:
        tolerance = NO_TOLERANCE
    best = None
    for wanted, given, likeliest in _paired_readings(gold, answer, header):
        values = convert(given.value, given.unit, wanted.unit) if wanted.unit and given.unit else (given.value,)
        if wanted.value in values:
            return Match(True, likeliest, Rule.SAME_NUMBER)
        if _is_near(wanted, given, values, tolerance) and not (best and best.match):
            best = Match(True, likeliest, Rule.WITHIN_TOLERANCE)
        elif best is None and values:
            best = Match(False, not may_be_misread(wanted, given), Rule.DIFFERENT_NUMBER)
    if best is None:
        # Equal figures in units that do not convert are surely wrong. Other figures may differ by an exchange rate.
        return Match(False, gold.value == answer.value, Rule.DIFFERENT_UNIT)
    if not best.match and (_is_percentage_of(gold, answer, header) or _is_percentage_of(answer, gold, header)):
        return Match(True, False, Rule.SAME_NUMBER)
    return best.doubted(not best.match and header.scale > 1 and may_repeat_unit(gold, answer, header.scale))


def _count_other_things(gold: Amount, answer: Amount, header: Header) -> bool:
    """30명 and 30개, or 30개 and 30 g."""
    if gold.counter and answer.counter:
        return gold.counter.isdisjoint(answer.counter)
    counted, other = (gold, answer) if gold.counter else (answer, gold)
    may_be_multiplied = any(not each.unit and each.value == counted.value for each in other.others)  # 5m
    return bool(counted.counter and (other.unit or header.unit) and not may_be_multiplied)


def _readings(amount: Amount, header: Header, in_full: bool = False) -> Iterator[tuple[Amount, bool]]:
    """What an amount may mean under a header, and whether that is its likeliest meaning.

    With `in_full`, a large number may have been written out in spite of the header's multiplier.
    """
    for reading in (amount, *amount.others):
        likeliest = reading is amount
        own_unit = reading.in_full or (
            reading.unit and reading.unit.dimension != "money" and reading.unit != header.unit
        )
        if header.unit and not reading.unit and not reading.exact:
            reading = reading._replace(unit=header.unit)
        if header.scale > 1 and reading.scale == 1 and not own_unit and not reading.exact:
            yield reading._replace(value=reading.value * header.scale), likeliest
            if in_full and abs(reading.value) >= max(header.scale // 100, 1000):
                yield reading, False
        else:
            yield reading, likeliest


def _paired_readings(gold: Amount, answer: Amount, header: Header) -> Iterator[tuple[Amount, Amount, bool]]:
    """Each reading of the gold with each of the answer, and whether a match of the two would be sure."""
    for wanted, gold_likeliest in _readings(gold, header, in_full=answer.scale > 1):
        for given, answer_likeliest in _readings(answer, header, in_full=True):
            # The 5 of "5M" counts as five metres only when the other side has a unit too.
            unit_guessed = (wanted.unit and not gold_likeliest) or (given.unit and not answer_likeliest)
            if not unit_guessed or (wanted.unit and given.unit):
                yield wanted, given, (gold_likeliest and answer_likeliest) or TIME_OF_DAY == wanted.unit == given.unit


def _is_near(gold: Amount, answer: Amount, values: tuple[Fraction, ...], tolerance: Fraction) -> bool:
    """Whether any of the answer's values, in the gold's unit, is within the tolerance."""
    if gold.exact or answer.exact:
        return False
    for value in values:
        # In whole numbers, which is exact and several times quicker than arithmetic on fractions.
        wanted, given = gold.value.numerator * value.denominator, value.numerator * gold.value.denominator
        if abs(given - wanted) * tolerance.denominator <= abs(wanted) * tolerance.numerator:
            return True
    return False


def _is_percentage_of(percent: Amount, bare: Amount, header: Header) -> bool:
    """45% and 0.45."""
    unit = percent.unit or header.unit
    return bool(unit and unit.dimension == "ratio" and not bare.unit and percent.value * unit.size == bare.value <= 1)


class _NumberPair(NamedTuple):
    """Two cells as plain text, and what they were read as: `wanted` from the gold, `given` from the answer."""

    gold: str
    answer: str
    wanted: Quantity
    given: Quantity
    header: Header
    tolerance: Fraction
    lexicon: Lexicon


def compare_numbers(
    gold: str, answer: str, header: Header, tolerance: Fraction, lexicon: Lexicon, strict: bool = False
) -> Match | None:
    """Compare two cells as numbers. None if either holds no number. With `strict`, a vague answer is never sure."""
    wanted, given = read_quantity(gold, lexicon), read_quantity(answer, lexicon)
    if not wanted or not given:
        return None
    pair = _NumberPair(plain(gold), plain(answer), wanted, given, header, tolerance, lexicon)
    found = _compare_quantities(pair, strict)
    found = found.doubted(found.match and units_may_differ(gold, answer, header, lexicon))
    return _with_english_readings(pair, found, strict) if lexicon.uses_cldr else found


def _with_english_readings(pair: _NumberPair, found: Match, strict: bool) -> Match:
    """In German, 1.234 and "3 Billion" may be English too. The result is unsure if that would change it."""
    wanted, given = _english_reading(pair.gold, pair.wanted), _english_reading(pair.answer, pair.given)
    readings = {(wanted, given)}
    if _separators(pair.gold) != _separators(pair.answer):  # the gold and the answer have different authors
        readings |= {(wanted, pair.given), (pair.wanted, given)}
    readings.discard((pair.wanted, pair.given))
    others = [_compare_quantities(pair._replace(wanted=ours, given=theirs), strict) for ours, theirs in readings]
    if all(other.match == found.match for other in others):
        return found
    # Equal digits are seldom chance, so a separator is read in the answer's favour. A word is read in its language.
    has_multiplier = any(amount.scale > 1 for amount in (*pair.wanted.amounts, *pair.given.amounts))
    is_padded = _PADDED_DECIMAL.search(f"{pair.gold} {pair.answer}")
    stands = found.match or has_multiplier or is_padded or not _SEPARATED_DIGITS.search(f"{pair.gold} {pair.answer}")
    matches = [] if stands else sorted(other for other in others if other.match)
    return (matches[0] if matches else found).doubted()


def _english_reading(cell: str, local: Quantity) -> Quantity:
    """The cell as English, if English leaves no more of it unread. Otherwise the reading in the task's language."""
    english = read_quantity(cell, DEFAULT_LEXICON)
    return english if english and english.words == local.words and english.shape == local.shape else local


def _separators(cell: str) -> set[str]:
    return set(cell) & {".", ","}


def _compare_quantities(pair: _NumberPair, strict: bool) -> Match:
    gold, answer, wanted, given, header, _, lexicon = pair
    if len(wanted.amounts) != len(given.amounts):
        wanted, given = _trimmed(gold, wanted, given, lexicon), _trimmed(answer, given, wanted, lexicon)
    wanted, given = _signed(wanted, header), _signed(given, header)
    pair = pair._replace(wanted=wanted, given=given)
    if found := first_result(_BEFORE_COMPARING, pair):
        return found
    if _is_exact(pair):
        pair = pair._replace(tolerance=NO_TOLERANCE)
    found = _compare_in_order(wanted.amounts, given.amounts, header, pair.tolerance)
    if found.match:
        return first_result(_AGAINST_A_MATCH, pair) or found.doubted(_is_qualified(pair, strict))
    if pair.answer == f"({pair.gold})":
        return found.doubted()  # negative to an accountant, and only an aside to anyone else
    return first_result(_AFTER_A_MISMATCH, pair) or found.doubted(_says_more(wanted) or _says_more(given))


def _trimmed(cell: str, quantity: Quantity, other: Quantity, lexicon: Lexicon) -> Quantity:
    """Leave out what gives a quantity more amounts than the other without adding a value: a date, a fraction's bar."""
    if len(quantity.amounts) <= len(other.amounts):
        return quantity
    if (parts := _QUOTIENT.fullmatch(plain(cell))) and other.amounts[0].value.denominator > 1:
        return quantity._replace(amounts=(Amount(Fraction(int(parts[1]), int(parts[2]))),), shape="single")
    undated = read_quantity(without_date(cell, lexicon), lexicon)
    return undated if undated and len(undated.amounts) == len(other.amounts) else quantity


def _signed(quantity: Quantity, header: Header) -> Quantity:
    """Read "down 5%" as -5%. Under a header such as "Decline" it is 5%, and "up 5%" is -5%."""
    first = quantity.amounts[0]
    if quantity.direction * (header.direction or 1) < 0 < first.value:
        return quantity._replace(amounts=(first._replace(value=-first.value, others=()),))
    return quantity


def _is_exact(pair: _NumberPair) -> bool:
    """14:30 is more likely a time of day than a duration, and the number in A320 is a name. Neither has a tolerance."""
    if _CLOCK_TIME.fullmatch(pair.gold) and _CLOCK_TIME.fullmatch(pair.answer) and pair.header.role != "duration":
        return True
    first = pair.wanted.amounts[0]
    return bool(pair.wanted.words and not first.unit and first.scale == 1 and _MODEL_NUMBER.match(pair.gold))


def _compare_in_order(
    gold: tuple[Amount, ...], answer: tuple[Amount, ...], header: Header, tolerance: Fraction
) -> Match:
    if len(gold) == 1:
        return compare_amounts(gold[0], answer[0], header, tolerance)
    found = [compare_amounts(wanted, given, header, tolerance) for wanted, given in zip(gold, answer, strict=True)]
    if wrong := [each for each in found if not each.match]:
        return max(wrong, key=lambda each: each.sure)
    loosest = max(found, key=lambda each: each.rule == Rule.WITHIN_TOLERANCE)
    return loosest.doubted(not all(each.sure for each in found))


def _is_limit(quantity: Quantity) -> bool:
    return quantity.bound in ("over", "under")


def _says_more(quantity: Quantity) -> bool:
    return bool(quantity.words or quantity.asides or quantity.direction) or _is_limit(quantity)


def _is_qualified(pair: _NumberPair, strict: bool) -> bool:
    """Whether a bound or a note may change what two equal figures mean."""
    wanted, given = pair.wanted, pair.given
    bounds_differ = wanted.bound != given.bound and (strict or _is_limit(wanted) or _is_limit(given))
    # A note on one side only adds to the figure. Notes on both may disagree.
    notes_differ = (strict or bool(wanted.asides)) and not set(given.asides) <= set(wanted.asides)
    notes = set(wanted.asides) ^ set(given.asides)
    words_differ = unread_words(wanted.words, given.words, pair.header.words)
    return bounds_differ or notes_differ or bool(words_differ) or not all(_is_understood(note, pair) for note in notes)


def _is_understood(note: str, pair: _NumberPair) -> bool:
    """Whether a note in brackets was fully read, and offers no rival to the figure."""
    if is_plain_note(note, pair.header.words, pair.lexicon) or is_dating_note(note, pair.lexicon):
        return True
    noted = read_quantity(note, pair.lexicon)
    if not noted or noted.words or noted.shape != "single" or pair.wanted.shape != "single":
        return False
    found = compare_amounts(pair.given.amounts[0], noted.amounts[0], pair.header, Fraction(1, 100))
    return found.match or found.rule == Rule.DIFFERENT_UNIT


# Rules that are tried before the amounts are compared.


def _offers_several(pair: _NumberPair) -> Match | None:
    """The answer says "5 or 6"."""
    if not (pair.given.words or pair.given.asides):
        return None
    if _has_alternatives(pair.answer, pair.lexicon) and not _has_alternatives(pair.gold, pair.lexicon):
        return Match(False, True, Rule.GUESS_LIST)
    return None


def _has_alternatives(text: str, lexicon: Lexicon) -> bool:
    parts = ALTERNATIVE(lexicon).split(text)
    if len(parts) == 1:
        return False
    found = [quantity.amounts[0] for part in parts if (quantity := read_quantity(part, lexicon))]
    # "5 km or 3.1 miles" says one thing twice.
    return any(not compare_amounts(found[0], other, Header(), Fraction(1, 100)).match for other in found[1:])


def _other_number_of_amounts(pair: _NumberPair) -> Match | None:
    wanted, given = pair.wanted, pair.given
    if len(wanted.amounts) == len(given.amounts):
        return None
    if wanted.shape != "single":
        return Match(False, False, Rule.DIFFERENT_SHAPE)
    found = [compare_amounts(wanted.amounts[0], amount, pair.header, pair.tolerance) for amount in given.amounts]
    # "5 km / 3.1 miles", a narrow range, or a figure in prose whose other numbers measure something else.
    comparable = [each for each in found if each.rule != Rule.DIFFERENT_UNIT]
    if is_date(pair.answer, pair.lexicon) and given.shape == "list":
        return Match(False, False, Rule.NO_NUMBER)  # 3월 3일
    if comparable and all(each.match for each in comparable):
        return _unread_words(pair) or comparable[0].doubted()
    return Match(False, False, Rule.GUESS_LIST if any(each.match for each in found) else Rule.DIFFERENT_SHAPE)


_BEFORE_COMPARING = (_offers_several, _other_number_of_amounts)


# Rules by which equal amounts still do not match.


def _opposite_bounds(pair: _NumberPair) -> Match | None:
    return Match(False, True, Rule.OPPOSITE) if {pair.wanted.bound, pair.given.bound} == {"over", "under"} else None


def _contradicting_words(pair: _NumberPair) -> Match | None:
    rule = contradiction(pair.wanted.words, pair.given.words, pair.lexicon)
    return Match(False, False, rule) if rule else None


def _unread_words(pair: _NumberPair) -> Match | None:
    """A word that was not understood may be a multiplier, a sign or another unit."""
    ours, theirs = (without_hedges(side.words, pair.lexicon) for side in (pair.wanted, pair.given))
    if may_change_value(ours, theirs, f"{pair.header.words} {ROMAN_NOTE}", pair.lexicon):
        return Match(False, False, Rule.UNREAD_WORDS)
    return None


def _range_against_other_shape(pair: _NumberPair) -> Match | None:
    """3-7 is not 3×7, nor "3, 7". A score may be 3-7 or 3:7."""
    shapes, first, last = {pair.wanted.shape, pair.given.shape}, pair.wanted.amounts[0], pair.wanted.amounts[-1]
    is_listed = shapes == {"range", "list"} and _LISTED(pair.lexicon).search(f"{pair.gold} {pair.answer}")
    if shapes == {"range", "size"} or (is_listed and last.value - first.value > 1):
        return Match(False, False, Rule.DIFFERENT_SHAPE)
    return None


_AGAINST_A_MATCH = (_opposite_bounds, _contradicting_words, _unread_words, _range_against_other_shape)


# Rules by which amounts that differ may still be right.


def _other_order(pair: _NumberPair) -> Match | None:
    """The same amounts in another order."""
    shape, count = pair.wanted.shape, len(pair.wanted.amounts)
    if shape != pair.given.shape or not (shape == "size" or (shape == "list" and count > 2)):
        return None
    wanted, given = (tuple(sorted(side.amounts, key=lambda each: each.value)) for side in (pair.wanted, pair.given))
    found = _compare_in_order(wanted, given, pair.header, NO_TOLERANCE)
    if not found.match:
        return None
    # A box may be measured in any order. With two sides, the order may tell portrait from landscape.
    return found.doubted() if shape == "size" and count > 2 else Match(False, False, Rule.DIFFERENT_NUMBER)


def _value_in_brackets(pair: _NumberPair) -> Match | None:
    """One cell gives the other's value in brackets, beside a value of another sort: "€90 ($100)", "2018년(제7회)"."""
    for main, other in ((pair.wanted, pair.given), (pair.given, pair.wanted)):
        for aside in other.asides if main.shape == "single" else ():
            noted = read_quantity(aside, pair.lexicon)
            if not noted or noted.shape != "single" or unread_words(main.words, noted.words, pair.header.words):
                continue
            inner = _signed(noted, pair.header).amounts[0]
            if _are_other_sorts(other.amounts[0], inner) and (inner.unit or inner.counter or inner.exact):
                found = compare_amounts(main.amounts[0], inner, pair.header, pair.tolerance)
                if found.match:
                    return found.doubted()
    return None


def _are_other_sorts(first: Amount, second: Amount) -> bool:
    """Whether two amounts cannot be two guesses at one value."""
    if first.unit and second.unit:
        return not convert(first.value, first.unit, second.unit)
    if first.counter and second.counter:
        return first.counter.isdisjoint(second.counter)
    if first.exact and second.exact:
        return (first.value >= 1000) != (second.value >= 1000)  # a year and an ordinal
    return bool(first.unit or first.counter or first.exact or (second.unit and second.unit.dimension == "ratio"))


def _share_an_item(pair: _NumberPair) -> Match | None:
    """Two lists of amounts that differ only in part. A column's instruction may accept that."""
    if pair.wanted.shape == pair.given.shape == "list" and set(pair.wanted.amounts) & set(pair.given.amounts):
        return Match(False, False, Rule.DIFFERENT_NUMBER)
    return None


_AFTER_A_MISMATCH = (_other_order, _share_an_item, _value_in_brackets)


def normal_number(cell: str, header: Header, lexicon: Lexicon) -> str | None:
    """One spelling for a cell that is a single amount and nothing else."""
    quantity = read_quantity(cell, lexicon)
    if (
        not quantity
        or quantity.shape != "single"
        or quantity.words
        or quantity.bound
        or quantity.asides
        or quantity.direction
    ):
        return None
    amount = next(_readings(quantity.amounts[0], header))[0]
    if not amount.unit:
        return str(amount.value) if amount.value.denominator == 1 else f"{amount.value} units"
    return f"{amount.value * amount.unit.size} {' '.join(sorted(amount.unit.currencies)) or amount.unit.dimension}"
