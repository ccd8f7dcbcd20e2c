"""The outcome of a comparison, and every rule that can decide one."""

from typing import NamedTuple


class Match(NamedTuple):
    """The best guess, whether the rules settle it, and the name of the rule that decided."""

    match: bool
    sure: bool
    rule: str

    def doubted(self, doubt: object = True) -> "Match":
        """The same guess, left open to a judge if `doubt` holds."""
        return Match(self.match, False, self.rule) if doubt else self


RULES = {
    "identical": "the same text",
    "same-text": "the same apart from case, spacing, punctuation, script variants or markup",
    "different-text": "the texts differ",
    "no-gold": "the gold is unknown",
    "no-value": "both say that there is no value",
    "blank": "the answer gives no value",
    "unexpected-value": "the gold says that no value exists",
    "guess-list": "the answer offers several values where one is asked for",
    "negation": "one side denies what the other says",
    "opposite": "the two hold opposite words",
    "same-number": "the same number",
    "within-tolerance": "the numbers are within the tolerance",
    "different-number": "the numbers differ",
    "different-unit": "the units or currencies do not convert",
    "different-shape": "one gives a range or several values, and the other does not",
    "no-number": "the answer holds no number",
    "same-date": "the same date",
    "coarser-date": "the same date at the coarser precision of the two",
    "within-days": "the dates are within the days allowed",
    "different-date": "the dates differ",
    "same-hours": "the same spans of the day",
    "different-time": "the times of day differ",
    "vague-date": "the date is less precise than the gold",
    "no-date": "the answer holds no date",
    "same-url": "the same address",
    "same-host": "the addresses are on the same host",
    "different-url": "the addresses differ",
    "same-place": "two names of one country or region",
    "different-place": "different countries or regions",
    "same-choice": "both say yes, or both say no",
    "same-name": "the same name apart from word order, titles or suffixes",
    "different-person": "two personal names with nothing in common",
    "namesake": "the names are built alike, but likely name two things",
    "qualified": "the same, with a note, a translation or a wider place added",
    "abbreviation": "one abbreviates the other",
    "romanised": "the same name in another script",
    "spelling": "the spellings are close",
    "different-numeral": "the names hold different numerals",
    "other-script": "the two are in different scripts, and may be translations",
    "contained": "one holds the other",
    "part-of-gold": "the answer is a part of the gold, which this column allows",
    "similar-text": "most of the words agree",
    "same-items": "the lists hold the same items",
    "missing-items": "the answer lacks items of the list",
    "extra-items": "the answer adds items to the list",
    "different-items": "the lists hold different items",
}


def explain(rule: str) -> str:
    """A rule's name in words. A name that is not the comparator's comes back as it is."""
    return RULES.get(rule, rule)
