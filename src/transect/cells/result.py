"""The outcome of a comparison, and the name of every rule that can decide one."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple, TypeVar

Pair = TypeVar("Pair")

MAX_CELL_CHARACTERS = 50_000  # the table scorer does not compare a longer cell


class Rule(StrEnum):
    """The rule that decided a cell. Grades store its name, so a name never changes.

    A rule prints, compares and serialises as its name. `meaning` says it in words.
    """

    meaning: str

    def __new__(cls, name: str, meaning: str = "") -> "Rule":
        rule = str.__new__(cls, name)
        rule._value_, rule.meaning = name, meaning
        return rule

    def __repr__(self) -> str:
        return repr(self.value)

    IDENTICAL = "identical", "the same text"
    SAME_TEXT = "same-text", "the same apart from case, spacing, punctuation, script variants or markup"
    DIFFERENT_TEXT = "different-text", "the texts differ"
    NO_GOLD = "no-gold", "the gold is unknown"
    NO_VALUE = "no-value", "both say that there is no value"
    BLANK = "blank", "the answer gives no value"
    UNEXPECTED_VALUE = "unexpected-value", "the gold says that no value exists"
    GUESS_LIST = "guess-list", "the answer offers several values where one is asked for"
    NEGATION = "negation", "one side denies what the other says"
    OPPOSITE = "opposite", "the two hold opposite words"
    SAME_NUMBER = "same-number", "the same number"
    WITHIN_TOLERANCE = "within-tolerance", "the numbers are within the tolerance"
    DIFFERENT_NUMBER = "different-number", "the numbers differ"
    DIFFERENT_UNIT = "different-unit", "the units or currencies do not convert"
    DIFFERENT_SHAPE = "different-shape", "one gives a range or several values, and the other does not"
    NO_NUMBER = "no-number", "the answer holds no number"
    UNREAD_WORDS = "unread-words", "the values agree, but a word beside one of them was not understood"
    SAME_DATE = "same-date", "the same date"
    COARSER_DATE = "coarser-date", "the same date at the coarser precision of the two"
    WITHIN_DAYS = "within-days", "the dates are within the days allowed"
    DIFFERENT_DATE = "different-date", "the dates differ"
    SAME_HOURS = "same-hours", "the same spans of the day"
    DIFFERENT_TIME = "different-time", "the times of day differ"
    VAGUE_DATE = "vague-date", "the date is less precise than the gold"
    NO_DATE = "no-date", "the answer holds no date"
    SAME_URL = "same-url", "the same address"
    SAME_HOST = "same-host", "the addresses are on the same host"
    DIFFERENT_URL = "different-url", "the addresses differ"
    SAME_PLACE = "same-place", "two names of one country or region"
    DIFFERENT_PLACE = "different-place", "different countries or regions"
    SAME_CHOICE = "same-choice", "both say yes, or both say no"
    SAME_NAME = "same-name", "the same name apart from word order, titles or suffixes"
    DIFFERENT_PERSON = "different-person", "two personal names with nothing in common"
    NAMESAKE = "namesake", "the names are built alike, but likely name two things"
    QUALIFIED = "qualified", "the same, with a note, a translation or a wider place added"
    ABBREVIATION = "abbreviation", "one abbreviates the other"
    ROMANISED = "romanised", "the same name in another script"
    SPELLING = "spelling", "the spellings are close"
    DIFFERENT_NUMERAL = "different-numeral", "the names hold different numerals"
    OTHER_SCRIPT = "other-script", "the two are in different scripts, and may be translations"
    CONTAINED = "contained", "one holds the other"
    PART_OF_GOLD = "part-of-gold", "the answer is a part of the gold, which this column allows"
    SIMILAR_TEXT = "similar-text", "most of the words agree"
    SAME_ITEMS = "same-items", "the lists hold the same items"
    MISSING_ITEMS = "missing-items", "the answer lacks items of the list"
    EXTRA_ITEMS = "extra-items", "the answer adds items to the list"
    DIFFERENT_ITEMS = "different-items", "the lists hold different items"

    # The table scorer's rules, which need more than one pair of cells. Grades store their meaning too.
    UNSCORED = "unscored", "the gold does not know this value"
    MISSING_COLUMN = "missing-column", "the answer has no such column"
    TOO_LONG = "too-long", f"the cell has more than {MAX_CELL_CHARACTERS:,} characters"
    OVERRULED = "overruled", "a person decided against the rules"
    ALIAS = "alias", "the gold lists this as another right answer"
    IMPLIED_MULTIPLIER = (
        "implied-multiplier",
        "the same figure, if the gold is in the multiple that the answer's whole column gives",
    )
    MANY_MEMBERS = "many-members", "the key fits several members"
    SAME_ROW = "same-row", "the key is related, and the row holds values that only this member has"
    OTHER_PART = "other-part", "another part of the key names this member alone, and this part is related"
    OTHER_VALUES = "other-values", "the key is only like this member's, and the row holds other values"
    ONLY_MEMBER = "only-member", "the key is a longer or shorter name of this member and of no other"


TABLE_RULES = frozenset(
    {
        Rule.UNSCORED,
        Rule.MISSING_COLUMN,
        Rule.TOO_LONG,
        Rule.OVERRULED,
        Rule.ALIAS,
        Rule.IMPLIED_MULTIPLIER,
        Rule.MANY_MEMBERS,
        Rule.SAME_ROW,
        Rule.OTHER_PART,
        Rule.OTHER_VALUES,
        Rule.ONLY_MEMBER,
    }
)
_MEANINGS: dict[str, str] = {rule: rule.meaning for rule in Rule}


class Match(NamedTuple):
    """The result of comparing two cells: the best guess (`match`), whether it is `sure`, and the deciding `rule`."""

    match: bool
    sure: bool
    rule: str

    def doubted(self, doubt: object = True) -> "Match":
        """The same guess, marked unsure if `doubt` is true, so that a judge may overrule it."""
        return Match(self.match, False, self.rule) if doubt else self


def first_result(rules: Iterable[Callable[[Pair], Match | None]], pair: Pair) -> Match | None:
    """Try rules on a pair of cells, in order. A rule that does not apply returns None, and the first that does wins."""
    for rule in rules:
        if found := rule(pair):
            return found
    return None


def explain(rule: str) -> str:
    """A rule's meaning in words. A name that is no rule's comes back as it is."""
    return _MEANINGS.get(rule, rule)
