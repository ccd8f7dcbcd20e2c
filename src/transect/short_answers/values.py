"""Compare one value with its gold.

The comparator is made for cells, whose column says what they hold. Here only the question says so, and the rules
cannot read it. So fewer results are sure.
"""

import re

from transect.cells import DEFAULT_TOLERANCE, Comparator, Lexicon, Match, Rule, fold, is_blank
from transect.cells.hedges import adds_alternative
from transect.cells.match.lists import finer_items
from transect.cells.text import plain, split_asides, squash
from transect.records import Column, ShortAnswer

# Two names with nothing in common are not here: one may be the other's pen name, or its former name.
_SURELY_DIFFERENT = (Rule.DIFFERENT_NUMBER, Rule.DIFFERENT_DATE, Rule.DIFFERENT_PLACE, Rule.OPPOSITE)
_MAX_LENGTH = 2_000  # characters. A longer text is prose, and is only tested for being the gold's
_COUNT_OR_YEAR = re.compile(r"\d{1,4}")
_ORDER_OR_VERSION = re.compile(r"\D[,;] \D|\.\d+0$")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_DIGITS = re.compile(r"[\d.,]+")


class ValueComparator:
    """Compares texts with the values of one task's gold."""

    def __init__(self, gold: ShortAnswer, lexicon: Lexicon) -> None:
        self.gold, self.lexicon = gold, lexicon
        self._own = _comparator(gold.tolerance or 0.0, lexicon)
        self._lenient = _comparator(DEFAULT_TOLERANCE, lexicon)

    def compare(self, value: str, answer: str) -> Match:
        """Whether the answer gives one of the gold's values, or one of that value's aliases."""
        found = self._compare(value, answer)
        by_alias = [self._compare(alias, answer) for alias in self.gold.aliases.get(value, ())]
        if found.match and (found.sure or not any(other.match and other.sure for other in by_alias)):
            return found
        if matches := [other for other in by_alias if other.match]:
            return Match(True, any(other.sure for other in matches), Rule.ALIAS)
        return found.doubted(not all(other.sure for other in by_alias))

    def _compare(self, gold: str, answer: str) -> Match:
        if same_text(gold, answer):
            return Match(True, True, Rule.IDENTICAL if gold == answer else Rule.SAME_TEXT)
        if is_blank(answer, self.lexicon):  # even beside a gold such as "None", it may be no attempt
            return Match(False, False, Rule.BLANK)
        if len(answer) > _MAX_LENGTH:
            return Match(False, False, Rule.DIFFERENT_TEXT)
        found = self._own.compare(gold, answer)
        if not found.match:
            return found._replace(sure=self._surely_differs(gold, answer, found))
        if squash(gold) == squash(answer):
            return found
        if adds_alternative(gold, answer, self.lexicon) or self._may_add_guesses(gold, answer, found):
            return Match(False, False, Rule.GUESS_LIST)
        # A note may be a second guess. The question may ask for an order, or for a version such as 1.10.
        return found.doubted(found.rule == Rule.QUALIFIED or bool(_ORDER_OR_VERSION.search(gold)))

    def _may_add_guesses(self, gold: str, answer: str, found: Match) -> bool:
        """Whether an answer that holds the gold adds more to it than one note in brackets."""
        if found.sure and found.rule != Rule.QUALIFIED:
            return False
        (gold_main, gold_notes), (main, notes) = split_asides(plain(gold)), split_asides(plain(answer))
        if found.rule in (Rule.CONTAINED, Rule.QUALIFIED) and len(squash(main)) > len(squash(gold_main)):
            return True
        added = self._count_items([main]) - self._count_items([gold_main])
        return added > 0 or self._count_items(notes) > self._count_items(gold_notes) + 1

    def _count_items(self, texts: list[str]) -> int:
        return sum(len(finer_items(text, self.lexicon)) for text in texts)

    def _surely_differs(self, gold: str, answer: str, found: Match) -> bool:
        if _COUNT_OR_YEAR.fullmatch(gold) and _COUNT_OR_YEAR.fullmatch(answer) and len(gold) == len(answer):
            return True
        if not found.sure or found.rule not in _SURELY_DIFFERENT:
            return False
        if found.rule != Rule.DIFFERENT_NUMBER:
            return True
        # The question may name a unit or a multiple, or allow rounding: 5 may be "5 million", 5,000,000 or 5.04.
        same_words = fold(_DIGITS.sub("", gold)) == fold(_DIGITS.sub("", answer))
        is_near = self.gold.tolerance is None and self._lenient.compare(gold, answer).match
        if _may_be_one_value(gold, answer):
            return False
        return same_words and not is_near and _significant_digits(gold) != _significant_digits(answer)


def same_text(gold: str, answer: str) -> bool:
    """Whether two texts differ at most in case, spacing, markup, outer quotes and a closing full stop."""
    return spelling(gold) == spelling(answer) != ""


def spelling(text: str) -> str:
    """The form that `same_text` compares."""
    return " ".join(plain(text).casefold().rstrip(".。").strip('"').rstrip(".。").split())


def _may_be_one_value(gold: str, answer: str) -> bool:
    """Whether one number rounds to the other, or they may be one time of day or one score: 3-1 and 1-3."""
    first, second = (_NUMBER.findall(plain(text).replace(",", "")) for text in (gold, answer))
    if len(first) == len(second) == 1:
        places = min(len(number.partition(".")[2]) for number in (*first, *second))
        return first != second and abs(float(first[0]) - float(second[0])) <= 0.5 * 10**-places
    return len(first) > 1 and (first == second[::-1] or (":" in gold and first[1:] == second[1:]))


def _significant_digits(text: str) -> str:
    return re.sub(r"\D", "", plain(text)).strip("0")


def _comparator(tolerance: float, lexicon: Lexicon) -> Comparator:
    """It is strict, so that a year does not pass for a day in that year."""
    return Comparator(Column(name="", tolerance=tolerance), (), key=False, strict=True, lexicon=lexicon)
