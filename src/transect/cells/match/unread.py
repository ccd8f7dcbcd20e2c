"""Decide whether the words and notes beside a number or a date were understood. If not, equal values are no match."""

from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.sentences import is_neutral
from transect.cells.parse.dates import ABOUT, read_dates
from transect.cells.parse.quantities import bound_and_words
from transect.cells.text import has_cjk

_MIN_STEM = 4  # letters of a word that must be in a header, which may be stored without spaces
_HEDGES = word_pattern("<hedges.maybe+hedges.maybe_before_space+hedges.or_words:word>")


def unread_words(gold_words: str, answer_words: str, context: str) -> set[str]:
    """The words that only one cell has and that `context`, the folded words of the column, does not explain."""
    if gold_words.replace(" ", "") == answer_words.replace(" ", ""):
        return set()
    ours, theirs = set(gold_words.split()), set(answer_words.split())
    unread = {word for word in ours if not is_among(word, f"{context} {answer_words}")}
    return unread | {word for word in theirs if not is_among(word, f"{context} {gold_words}")}


def may_change_value(gold_words: str, answer_words: str, context: str, lexicon: Lexicon) -> bool:
    """Whether an unread word does more than make a sentence of the value, or name a rate that the other leaves out."""
    unread = unread_words(gold_words, answer_words, context)
    telling = {word for word in unread if not is_neutral(word, context, lexicon)}
    rates = lexicon.word_set("sentences.rates")
    ours, theirs = (rates.intersection(words.split()) for words in (f"{gold_words} {context}", answer_words))
    rates_differ = ours and theirs and not any(one in other or other in one for one in ours for other in theirs)
    return bool(telling if rates_differ else telling - rates)


def without_hedges(words: str, lexicon: Lexicon) -> str:
    """Folded words without "maybe" and "or", which are understood, though they keep a match from being sure."""
    return _HEDGES(lexicon).sub(" ", words)


def is_among(word: str, words: str) -> bool:
    """Whether folded text holds a word, in any inflection: "goal" in "goals scored", 승 in 승수."""
    if has_cjk(word):
        return word in words
    stem = word[: max(len(word) - 2, _MIN_STEM)]
    return word in words.split() or f"{word}s" in words.split() or (len(stem) >= _MIN_STEM and stem in words)


def is_plain_note(note: str, context: str, lexicon: Lexicon) -> bool:
    """Whether a note in brackets says only "about", what is counted, or what the column says: "(est.)", "(명)"."""
    bound, words = bound_and_words(ABOUT(lexicon).sub(" ", note.casefold()), lexicon)
    return bound in ("", "about") and not unread_words("", words, context)


def is_dating_note(note: str, lexicon: Lexicon) -> bool:
    """Whether a note in brackets only says when a figure held: "(as of May 2023)", "(2023년 기준)"."""
    dates = read_dates(note, lexicon)
    if not dates or not all(point.year and 1800 <= point.year <= 2100 for point in dates.points):
        return False
    return not unread_words("", ABOUT(lexicon).sub(" ", dates.words), " ".join(lexicon.words("dates.as_of")))
