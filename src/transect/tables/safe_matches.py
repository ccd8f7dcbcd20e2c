"""Which of the comparator's unsure matches a training reward may count.

A model in training learns whatever earns more than one committed value does. That is an answer that fits several
possible golds: it adds a second candidate, or leaves out what tells candidates apart. A safe match does neither.
"""

import re

from transect.cells import Rule
from transect.cells.hedges import adds_alternative, adds_hedge, is_vague
from transect.cells.parse.words import words
from transect.cells.text import has_cjk, plain, split_asides, squash
from transect.tables.gold import PreparedGold
from transect.tables.header_similarity import in_different_scripts

_RESPELLING_RULES = frozenset([Rule.SPELLING, Rule.ABBREVIATION, Rule.SAME_NAME, Rule.SAME_ITEMS])
_SHORTENING_RULES = _RESPELLING_RULES | {Rule.CONTAINED, Rule.QUALIFIED, Rule.SIMILAR_TEXT}
_MIN_SHARE_KEPT = 0.6  # of the gold's characters
_MAX_LENGTH = 1_000
_NUMBER = re.compile(r"\d+")
_WHOLE_NUMBER = re.compile(r"-?(?:\d+|\d{1,3}(?:,\d{3})+)")
_LIST_SEPARATOR = re.compile("[,;/、]")


def is_safe_match(gold: PreparedGold, column: int, expected: str, answer: str) -> bool:
    """Whether an answer that the comparator guesses to match cannot have gained by guessing."""
    lexicon, compare = gold.lexicon, gold.compare[column]
    if max(len(expected), len(answer)) > _MAX_LENGTH:
        return False
    if adds_hedge(expected, answer, lexicon) or adds_alternative(expected, answer, lexicon):
        return False
    if is_vague(answer, lexicon) and not is_vague(expected, lexicon):
        return False

    # A note in brackets never earns: the rest of the answer must match without it.
    value, notes = split_asides(plain(answer))
    gold_value, gold_notes = split_asides(plain(expected))
    new_notes = [note for note in notes if squash(note) not in map(squash, gold_notes)]
    if not value or any(_may_be_second_guess(gold, column, value, note) for note in new_notes):
        return False
    if _fits_another_value(gold, column, expected, answer):
        return False
    match, sure, rule = compare(gold_value or expected, value)
    if not match or sure or rule == Rule.ROMANISED:
        return match
    if rule == Rule.WITHIN_TOLERANCE:  # unsure only of whether the column is a measurement, if the answer is bare
        return bool(_WHOLE_NUMBER.fullmatch(value))
    if rule in (Rule.SAME_DATE, Rule.SAME_NUMBER):  # "Fiscal year 2015" for the key "FY2015"
        return column in gold.key and _NUMBER.findall(value) == _NUMBER.findall(gold_value)
    if column in gold.key and rule in _SHORTENING_RULES and _adds_only_from_question(gold, column, gold_value, value):
        return True
    keeps_most = len(squash(value)) >= _MIN_SHARE_KEPT * len(squash(gold_value))
    return rule in _SHORTENING_RULES and keeps_most and _adds_nothing(gold, gold_value, value, rule)


def _may_be_second_guess(gold: PreparedGold, column: int, value: str, note: str) -> bool:
    """Whether a note could stand in the value's place, as in "Oslo (Bergen)". A year or a translation could not."""
    if _LIST_SEPARATOR.search(note):
        return True
    form = gold.lookup_form(column, note)
    if form in gold.members_by_value(column) and form != gold.lookup_form(column, value):
        return True
    if column in gold.key:  # "7th (2018)", "Mercury (planet)"
        return False
    if _NUMBER.search(value):  # a second figure, or a bound such as "(at most)"
        return True
    return any(map(str.isalpha, note)) and not in_different_scripts(value, note)


def _fits_another_value(gold: PreparedGold, column: int, expected: str, answer: str) -> bool:
    """Whether the answer is a part of the gold's value, and of a different value in the same column."""
    part, whole = squash(answer), squash(expected)
    if part == whole or part not in whole:
        return False
    others = {squash(gold.rows[members[0]][column]) for members in gold.members_by_value(column).values()}
    return any(part in other for other in others - {whole})


def _adds_only_from_question(gold: PreparedGold, column: int, expected: str, answer: str) -> bool:
    """Whether a key adds only words that the question gave, such as a brand, and that name no member."""
    before, found, after = squash(answer).partition(squash(expected))
    additions = [text for text in (before, after) if text]
    members = gold.members_by_value(column)
    question = squash(gold.question)
    return bool(found) and all(text in question and gold.lookup_form(column, text) not in members for text in additions)


def _adds_nothing(gold: PreparedGold, expected: str, answer: str, rule: str) -> bool:
    """Whether the answer has only the gold's words, or respells them and has no more."""
    gold_words, answer_words = words(expected, gold.lexicon), words(answer, gold.lexicon)
    if set(answer_words) <= set(gold_words) or squash(answer) in squash(expected):
        return True
    if has_cjk(answer):  # it has no spaces to count words by
        return rule in _RESPELLING_RULES and len(squash(answer)) <= len(squash(expected)) + 1
    full_words = [word for word in answer_words if len(word) > 1 or not word.isalpha()]  # an initial is no candidate
    return rule in _RESPELLING_RULES and len(full_words) <= len(gold_words)
