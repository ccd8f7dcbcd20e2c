"""Compare free text. Rules can only guess here, so nothing in this file is sure."""

from transect.tables.cells.rules import Match
from transect.tables.cells.words import contradiction, numerals, terms, words

_LONGEST = 5000  # characters that are looked at


def compare_prose(gold: str, answer: str) -> Match:
    gold, answer = gold[:_LONGEST], answer[:_LONGEST]
    wanted, given = terms(gold), terms(answer)
    shared = len(wanted & given)
    if not shared:
        return Match(False, False, "different-text")
    recall, precision = shared / len(wanted), shared / len(given)
    ours, theirs = set(numerals(words(gold))), set(numerals(words(answer)))
    sentence = min(len(wanted), len(given)) >= 15
    if ours - theirs and theirs - ours and not sentence:
        return Match(False, False, "different-numeral")
    if not sentence and (clash := contradiction(gold, answer)):
        return Match(False, False, clash)
    if recall == 1:
        return Match(True, False, "contained")
    if (recall >= 0.7) or (precision == 1 and recall >= 0.5) or (sentence and min(recall, precision) >= 0.25):
        return Match(True, False, "similar-text")
    return Match(False, False, "different-text")
