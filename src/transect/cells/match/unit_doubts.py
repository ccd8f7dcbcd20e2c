"""Find where a unit or a multiplier may have been misread, so that a result on two numbers is not sure."""

import re

from transect.cells.column import Header
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.parse.amounts import Amount
from transect.cells.parse.quantities import read_quantity
from transect.cells.text import plain

_OTHER_BY_CASE = word_pattern(r"\d ?(<units.other_by_case>)(?![A-Za-z])")
_COUNTER = word_pattern(r"\d ?(<amounts.counter_kinds+amounts.counters:word>)", re.I)


def differ_by_case(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether only one cell has a symbol whose capitals may make it another unit."""
    pattern = _OTHER_BY_CASE(lexicon)
    return set(pattern.findall(plain(gold))) != set(pattern.findall(plain(answer)))


def units_may_differ(gold: str, answer: str, header: Header, lexicon: Lexicon) -> bool:
    """Whether two cells with equal amounts may count other things, or be in other currencies."""
    return _count_in_other_words(gold, answer, lexicon) or _has_unusual_currency(gold, answer, header, lexicon)


def _count_in_other_words(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """`amounts.counters` does not say which of its words mean the same."""
    ours, theirs = ({word.lower() for word in _COUNTER(lexicon).findall(plain(cell))} for cell in (gold, answer))
    has_no_kind = not (ours | theirs).isdisjoint(lexicon.word_set("amounts.counters"))
    return bool(ours and theirs and ours != theirs and has_no_kind)


def _has_unusual_currency(gold: str, answer: str, header: Header, lexicon: Lexicon) -> bool:
    """One cell has a sign of several currencies, and the other names one that the sign seldom means."""
    quantities = (read_quantity(cell, lexicon) for cell in (gold, answer))
    units = [quantity.amounts[0].unit for quantity in quantities if quantity]
    currencies = {unit.currencies for unit in units if unit and unit.currencies}
    expected = lexicon.word_set("units.usual_currencies") | (header.unit.currencies if header.unit else frozenset())
    return len(currencies) == 2 and expected.isdisjoint(frozenset.intersection(*currencies))


def may_repeat_unit(gold: Amount, answer: Amount, scale: int) -> bool:
    """Whether two amounts would be equal if a header's multiplier held in spite of a unit: 9,586명 under (천 명)."""
    if gold.in_full != answer.in_full and gold.value == answer.value:
        return True
    small, large = sorted((gold, answer), key=lambda amount: abs(amount.value))
    return small.in_full and small.value * scale == large.value


def may_be_misread(gold: Amount, answer: Amount) -> bool:
    """Whether two figures differ as they would if a separator were misread, or a unit or multiplier left out."""
    first, second = gold.value, answer.value
    small, large = sorted((abs(first.numerator) * second.denominator, abs(second.numerator) * first.denominator))
    one_is_bare = bool(gold.unit) != bool(answer.unit) or (gold.scale == 1) != (answer.scale == 1)
    return small > 0 and (large == small * 1000 or (one_is_bare and large > small * 50))
