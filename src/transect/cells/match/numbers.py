"""Compare the amounts in two cells."""

import re
from collections.abc import Iterator
from fractions import Fraction

from transect.cells.blanks import ALTERNATIVE
from transect.cells.column import Header
from transect.cells.match.dates import without_dates
from transect.cells.parse.quantities import CLOCK, Amount, Quantity, read_quantity
from transect.cells.parse.units import convert
from transect.cells.parse.words import contradiction
from transect.cells.patterns import either, lazy
from transect.cells.result import Match
from transect.cells.text import has_cjk, plain

NO_TOLERANCE = Fraction(0)
_FALL = lazy(
    either("down decrease decline loss deficit fell drop 下降 减少 下跌 亏损 赤字 감소 하락 적자 손실 s w south west")
)
_COUNTED = lazy(r"(?:people|persons|명|人)$")
_CLOCK_TIME = lazy(r"[0-2]\d:\d\d(?::\d\d)?")
_QUOTIENT = lazy(r"(\d{1,3})/([1-9]\d{0,2})")


def _readings(amount: Amount, header: Header, in_full: bool = False) -> Iterator[tuple[Amount, bool]]:
    """What an amount may mean under a header, and whether that is its plain meaning.

    With `in_full`, a large number may have been written out in spite of the header's multiplier.
    """
    for reading in (amount, *amount.others):
        usual = reading is amount
        own_unit = reading.unit and reading.unit.dimension != "money" and reading.unit != header.unit
        if header.unit and not reading.unit and not reading.exact:
            reading = reading._replace(unit=header.unit)
        if header.scale > 1 and reading.scale == 1 and not own_unit and not reading.exact:
            yield reading._replace(value=reading.value * header.scale), usual
            if in_full and abs(reading.value) >= max(header.scale // 100, 1000):
                yield reading, False
        else:
            yield reading, usual


def _in_gold_units(gold: Amount, answer: Amount) -> tuple[Fraction, ...]:
    return convert(answer.value, answer.unit, gold.unit) if gold.unit and answer.unit else (answer.value,)


def compare_amounts(gold: Amount, answer: Amount, header: Header, tolerance: Fraction) -> Match:
    """The best of the two amounts' readings. Only their plain readings give a sure match."""
    if gold.exact or answer.exact:
        tolerance = NO_TOLERANCE
    if gold == answer:
        return Match(True, True, "same-number")
    best = None
    for wanted, usual_gold in _readings(gold, header, in_full=answer.scale > 1):
        for given, usual_answer in _readings(answer, header, in_full=True):
            # The 5 of "5M" counts as five metres only beside another length.
            unit_guessed = (wanted.unit and not usual_gold, given.unit and not usual_answer)
            if any(unit_guessed) and not (wanted.unit and given.unit):
                continue
            usual = (usual_gold and usual_answer) or CLOCK == wanted.unit == given.unit
            values = _in_gold_units(wanted, given)
            if wanted.value in values:
                return Match(True, usual, "same-number")
            near = not (wanted.exact or given.exact) and any(_is_near(wanted.value, each, tolerance) for each in values)
            if near and not (best and best.match):
                best = Match(True, usual, "within-tolerance")
            elif best is None and values:
                best = Match(False, not _slipped(wanted, given), "different-number")
    if best and not best.match and (_is_share_of(gold, answer, header) or _is_share_of(answer, gold, header)):
        return Match(True, False, "same-number")
    # Equal figures in units that do not convert are surely wrong; other figures may be an exchange rate away.
    return best or Match(False, gold.value == answer.value, "different-unit")


def _is_near(gold: Fraction, answer: Fraction, tolerance: Fraction) -> bool:
    # In whole numbers, which is exact and several times quicker than arithmetic on fractions.
    wanted, given = gold.numerator * answer.denominator, answer.numerator * gold.denominator
    return abs(given - wanted) * tolerance.denominator <= abs(wanted) * tolerance.numerator


def _is_share_of(percent: Amount, bare: Amount, header: Header) -> bool:
    """45% and 0.45."""
    unit = percent.unit or header.unit
    return bool(unit and unit.dimension == "ratio" and not bare.unit and percent.value * unit.size == bare.value <= 1)


def _slipped(gold: Amount, answer: Amount) -> bool:
    """Whether two figures differ as they would if a separator were misread, or a unit or multiplier left out."""
    first, second = gold.value, answer.value
    small, large = sorted((abs(first.numerator) * second.denominator, abs(second.numerator) * first.denominator))
    lopsided = bool(gold.unit) != bool(answer.unit) or (gold.scale == 1) != (answer.scale == 1)
    return small > 0 and (large == small * 1000 or (lopsided and large > small * 50))


def _signed(quantity: Quantity, other: Quantity) -> Quantity:
    """Read "down 5%" as -5% beside a negative number."""
    if (
        quantity.shape == "single"
        and other.amounts[0].value < 0 < quantity.amounts[0].value
        and _FALL.search(quantity.words)
    ):
        return quantity._replace(amounts=(quantity.amounts[0]._replace(value=-quantity.amounts[0].value),))
    return quantity


def _trimmed(cell: str, quantity: Quantity, other: Quantity) -> Quantity:
    """Leave out what makes a quantity longer than the other without adding a value: a date, or a fraction's bar."""
    if len(quantity.amounts) <= len(other.amounts):
        return quantity
    if (parts := _QUOTIENT.fullmatch(plain(cell))) and other.amounts[0].value.denominator > 1:
        return quantity._replace(amounts=(Amount(Fraction(int(parts[1]), int(parts[2]))),), shape="single")
    undated = read_quantity(without_dates(cell))
    return undated if undated and len(undated.amounts) == len(other.amounts) else quantity


def compare_numbers(gold: str, answer: str, header: Header, tolerance: Fraction, strict: bool = False) -> Match | None:
    """None if either cell holds no number."""
    wanted, given = read_quantity(gold), read_quantity(answer)
    if not wanted or not given:
        return None
    if len(wanted.amounts) != len(given.amounts):
        wanted, given = _trimmed(gold, wanted, given), _trimmed(answer, given, wanted)
    wanted, given = _signed(wanted, given), _signed(given, wanted)
    if (given.words or given.asides) and _offers_choice(answer) and not _offers_choice(gold):
        return Match(False, True, "guess-list")
    if _COUNTED.search(plain(gold)) and given.amounts[0].unit and not wanted.amounts[0].unit and not header.unit:
        return Match(False, False, "different-unit")
    if len(wanted.amounts) != len(given.amounts):
        return _uneven(wanted, given, header, tolerance)
    if _CLOCK_TIME.fullmatch(plain(gold)) and _CLOCK_TIME.fullmatch(plain(answer)) and header.role != "duration":
        tolerance = NO_TOLERANCE  # 14:30 is more likely a time of day than a duration
    first = wanted.amounts[0]
    if wanted.words and not first.unit and first.scale == 1 and re.match(r"[A-Za-z][A-Za-z -]*\d", plain(gold)):
        tolerance = NO_TOLERANCE  # the number in A320 names something
    found = _pairwise(wanted.amounts, given.amounts, header, tolerance)
    if not found.match and plain(answer) == f"({plain(gold)})":
        return found.doubted()  # a loss to an accountant, and a mere aside to anyone else
    if not found.match:
        return _second_look(wanted, given, header, tolerance) or found.doubted(
            wanted.words or given.words or wanted.asides or given.asides or {wanted.bound, given.bound} - {"", "about"}
        )
    if {wanted.bound, given.bound} == {"over", "under"}:
        return Match(False, True, "opposite")
    if clash := contradiction(wanted.words, given.words):
        return Match(False, False, clash)
    if wanted.words and given.words and _other_things(wanted.words, given.words):
        return Match(False, False, "different-unit")
    if {wanted.shape, given.shape} == {"range", "size"}:
        return Match(False, False, "different-shape")
    vague = wanted.bound != given.bound and (strict or {wanted.bound, given.bound} - {"", "about"})
    # A note on one side only adds to the figure. Notes on both may disagree.
    noted = (strict or wanted.asides) and set(given.asides) - set(wanted.asides)
    return found.doubted(vague or wanted.words != given.words or noted)


def _offers_choice(cell: str) -> bool:
    parts = ALTERNATIVE.split(plain(cell))
    found = [quantity.amounts[0] for part in parts if (quantity := read_quantity(part))] if len(parts) > 1 else []
    # "5 km or 3.1 miles" says one thing twice.
    return any(not compare_amounts(found[0], other, Header(), Fraction(1, 100)).match for other in found[1:])


def _other_things(gold: str, answer: str) -> bool:
    """Whether two cells count different things, as far as words in one script can show."""
    if has_cjk(gold) or has_cjk(answer):
        return False
    return not {word[:3] for word in gold.split()} & {word[:3] for word in answer.split()}


def _pairwise(gold: tuple[Amount, ...], answer: tuple[Amount, ...], header: Header, tolerance: Fraction) -> Match:
    found = [compare_amounts(wanted, given, header, tolerance) for wanted, given in zip(gold, answer, strict=True)]
    if wrong := [each for each in found if not each.match]:
        return max(wrong, key=lambda each: each.sure)
    return max(found, key=lambda each: each.rule == "within-tolerance").doubted(not all(each.sure for each in found))


def _second_look(gold: Quantity, answer: Quantity, header: Header, tolerance: Fraction) -> Match | None:
    """The same amounts in another order, or the gold's own currency or unit given in brackets."""
    if gold.shape == answer.shape and (gold.shape == "size" or (gold.shape == "list" and len(gold.amounts) > 2)):
        wanted, given = (tuple(sorted(side.amounts, key=lambda amount: amount.value)) for side in (gold, answer))
        found = _pairwise(wanted, given, header, NO_TOLERANCE)
        if found.match:
            turned = gold.shape == "size" and len(wanted) > 2  # of two sides, the order may tell upright from wide
            return found.doubted() if turned else Match(False, False, "different-number")
    if (
        gold.shape == "single"
        and compare_amounts(gold.amounts[0], answer.amounts[0], header, tolerance).rule == "different-unit"
    ):
        pairs = [(gold, read_quantity(aside)) for aside in answer.asides]
        for first, second in [*pairs, *((answer, read_quantity(aside)) for aside in gold.asides)]:
            if second and second.shape == "single" and second.amounts[0].unit:
                found = compare_amounts(first.amounts[0], second.amounts[0], header, tolerance)
                if found.match:
                    return found.doubted()
    return None


def _uneven(gold: Quantity, answer: Quantity, header: Header, tolerance: Fraction) -> Match:
    if gold.shape != "single":
        return Match(False, False, "different-shape")
    found = [compare_amounts(gold.amounts[0], amount, header, tolerance) for amount in answer.amounts]
    # "5 km / 3.1 miles", a narrow range, or a figure in prose whose other numbers measure something else.
    comparable = [each for each in found if each.rule != "different-unit"]
    if comparable and all(each.match for each in comparable):
        return comparable[0].doubted()
    if any(each.match for each in found):
        return Match(False, False, "guess-list")
    return Match(False, False, "different-shape")


def is_one_off(gold: str, answer: str) -> bool:
    """Whether two counts are one apart, as days, ages and terms are when both ends are counted or only one."""
    found = [read_quantity(cell) for cell in (gold, answer)]
    values = [each.amounts[0].value for each in found if each and each.shape == "single"]
    return len(values) == 2 and 0 < abs(values[0] - values[1]) <= 1 and values[0].denominator == 1


def normal_number(cell: str, header: Header) -> str | None:
    """One spelling for a cell that is a single amount and nothing else."""
    quantity = read_quantity(cell)
    if not quantity or quantity.shape != "single" or quantity.words or quantity.bound or quantity.asides:
        return None
    amount = next(_readings(quantity.amounts[0], header))[0]
    if not amount.unit:
        return str(amount.value) if amount.value.denominator == 1 else f"{amount.value} units"
    return f"{amount.value * amount.unit.size} {' '.join(sorted(amount.unit.currencies)) or amount.unit.dimension}"
