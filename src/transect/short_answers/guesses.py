"""Notice a second guess beside a value: after "or", in brackets, or in a fragment that reads as no remark.

A reply with one is only guessed to be wrong, since a rival cannot be told surely from another name or a place.
"""

import re

from transect.cells import Rule
from transect.cells.hedges import adds_alternative
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.text import fold, has_cjk, plain, split_asides, squash
from transect.short_answers.extract import sentences, without_bullets
from transect.short_answers.values import ValueComparator

_SECOND_GUESS = word_pattern(
    r"(?:^|[.!?:]\s|[,;(\[]|\s-\s)[\s>*•-]{0,8}<short_answer.or_else:word>|<short_answer.second_guess:word>",
    re.IGNORECASE | re.MULTILINE,
)
_HEDGE = word_pattern("<hedges.maybe:word>", re.IGNORECASE)
_REMARK = word_pattern(r"<short_answer.remark_words:bounded>|\b(?![A-Z])\w*<short_answer.remark_endings>\b")
_HANGUL = re.compile("[가-힣]")
_LATIN = re.compile("[A-Za-z]")
_DIGIT = re.compile(r"\d")
_YEARS = re.compile(r"\d{4}(?:-\d{4})?")


def offers_another(text: str, gold: str, lexicon: Lexicon) -> bool:
    """Whether a text has words such as "Or," or "could also be", other than in the gold."""
    return len(_SECOND_GUESS(lexicon).findall(plain(text))) > len(_SECOND_GUESS(lexicon).findall(plain(gold)))


def has_rival(text: str, comparator: ValueComparator) -> bool:
    """Whether a text that gives the gold in one place has a second guess in another."""
    gold, lexicon = comparator.gold.text, comparator.lexicon
    if offers_another(text, gold, lexicon):
        return True
    opening = ""  # the first two words of a sentence with the gold, as in "It was Oslo. It was Bergen."
    for sentence in sentences(without_bullets(text)):  # bullets beside a stated answer are its evidence
        main, notes = split_asides(sentence)
        holds_gold = squash(split_asides(plain(gold))[0]) in squash(main) or comparator.compare(gold, main).match
        if holds_gold and adds_alternative(gold, sentence, lexicon):
            return True
        if holds_gold and is_remark(start := " ".join(main.split()[:2]), lexicon):
            opening = start
        for part in notes if holds_gold or not squash(main) else [main.removeprefix(opening)]:
            if _is_rival(part, comparator) or _is_hedged_value(part, comparator):
                return True
    return False


def _is_rival(text: str, comparator: ValueComparator) -> bool:
    """Whether a short text could answer the question too: it is written as the gold is, and is another value."""
    gold, lexicon = plain(comparator.gold.text), comparator.lexicon
    text = text.strip(' .!?-"')
    is_part_of_gold = f" {fold(text)} " in f" {fold(gold)} "
    if not fold(text) or is_part_of_gold or text.endswith(":") or is_remark(text, lexicon):
        return False
    if not _is_written_like(text, split_asides(gold)[0]):
        return False
    found = comparator.compare(comparator.gold.text, text)
    return not found.match and found.rule != Rule.ABBREVIATION


def is_remark(text: str, lexicon: Lexicon) -> bool:
    """Whether a text has a word of a sentence, such as "was". In a title, that word would have a capital."""
    return bool(_REMARK(lexicon).search(text))


def _is_written_like(text: str, gold: str) -> bool:
    """A gloss is in another script, a description is in lower case, and a name may have its years."""
    if gold[:1].isdigit() or not any(map(str.isalpha, gold)):
        return bool(_DIGIT.search(text)) and len(text.split()) <= len(gold.split()) + 1
    if _YEARS.fullmatch(text):
        return bool(_YEARS.search(gold))
    if has_cjk(gold):
        return has_cjk(text) and bool(_HANGUL.search(text)) == bool(_HANGUL.search(gold))
    is_description = text[0].islower() or (gold.istitle() and text.split()[-1].islower())
    return bool(_LATIN.search(text)) == bool(_LATIN.search(gold)) and (gold[:1].islower() or not is_description)


def _is_hedged_value(sentence: str, comparator: ValueComparator) -> bool:
    """As in "Perhaps Lisbon." or "It is possibly Lisbon."."""
    hedge = _HEDGE(comparator.lexicon).search(sentence)
    return hedge is not None and _is_rival(sentence[hedge.end() :], comparator)
