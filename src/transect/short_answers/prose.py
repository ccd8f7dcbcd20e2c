"""Guess whether prose that marks no answer gives the gold. Unlike `extract`, this looks for the gold, so it is
never sure, and it passes over a mention that is denied, contrasted with something else, or one of a list.
"""

import re
from collections.abc import Iterator

from transect.cells import Lexicon, fold
from transect.cells.hedges import has_alternative
from transect.cells.lexicon import word_pattern
from transect.cells.match.places import find_place
from transect.cells.text import has_cjk, plain, split_asides
from transect.short_answers.extract import is_prose, paragraphs, sentences, without_bullets
from transect.short_answers.guesses import is_remark
from transect.short_answers.values import ValueComparator, same_text

_MAX_PARAGRAPH = 1_500  # characters. A longer one names too many things
_MAX_TEXT = 10_000
_DIGITS = re.compile(r"\d+")
_NAME = re.compile(r"\b[A-Z][\w'-]+(?: [A-Z][\w'-]+){0,9}")
_WORD = re.compile(r"[^\s(\"]+")
_SEPARATOR = re.compile(r"[,/|]")
_NOTE = re.compile(r" ?\([^()]{0,300}\)")
_PUNCTUATION = ',.;:!?)"'
_YES_OR_NO = word_pattern("<yes_no.everywhere>")
_DENIAL = word_pattern(r"<short_answer.denials:word>", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;]\s")
_CONTRAST_FOLLOWS = word_pattern(r"<short_answer.contrasts:word>", re.IGNORECASE)
_SIDE_REMARK = word_pattern(r"<short_answer.side_remarks> ")
_LIST_GOES_ON = word_pattern(r"\s?[;/|&、·?]|\s<lists.and+lists.conjunctions>\s|<short_answer.joining_endings>[\s,]")
_LIST_CAME_BEFORE = word_pattern(r"(?:[/|&、·]|\s<lists.and+lists.conjunctions>|<short_answer.joining_endings>)\s?$|;")
_PARTICLE = word_pattern(
    r"\s?<sentences.endings>|<names.suffix_endings>?"
    r"<sentences.endings+sentences.particles+sentences.short_particles+short_answer.particles>(?!\w)"
)


def gives_gold(text: str, question: str, comparator: ValueComparator) -> bool:
    """Whether a sentence of the first paragraph, or of the last two, seems to give the gold as its answer."""
    gold, lexicon = comparator.gold.text, comparator.lexicon
    if _YES_OR_NO(lexicon).fullmatch(fold(gold)):  # these words are everywhere, so only the first word counts
        opening, *rest = re.split(r"[,.!] | - ", plain(text), maxsplit=1)
        return fold(opening) == fold(gold) and bool(rest) and is_remark(rest[0], lexicon)
    if f" {fold(gold)} " in f" {fold(question)} ":  # a reply repeats what the question names
        return False
    parts = paragraphs(text) if len(text) <= _MAX_TEXT else []
    if len(parts) > 1 and same_text(gold, parts[0]) and all(map(is_prose, parts[1:])):  # the value, then its reasons
        return not _is_taken_back(text, plain(parts[0]), lexicon)
    for part in dict.fromkeys([*parts[:1], *parts[-2:]]):
        for sentence in sentences(without_bullets(part)) if len(part) <= _MAX_PARAGRAPH else ():
            for before, mention, after in _mentions(sentence, comparator):
                if (
                    _is_asserted(before, after, lexicon)
                    and not _names_another(f"{before}, {after}", mention, question, lexicon)
                    and not _is_taken_back(text, sentence, lexicon)
                    and not _has_parallel(text, before, mention, after)
                ):
                    return True
    return False


def introduces_list(opening: str, lexicon: Lexicon) -> bool:
    """Whether the start of a sentence leads up to a first item, and does not itself end in one."""
    opening = opening.rstrip()
    if opening.endswith(",") or _LIST_CAME_BEFORE(lexicon).search(opening) or _DENIAL(lexicon).search(opening):
        return False
    if has_alternative(f"{opening} _", lexicon) or _SEPARATOR.search(opening.partition(",")[2]):
        return False
    word = _last_word(opening)
    return (word.islower() and len(opening.split()) > 2) or word.endswith(
        (":", *lexicon.words("short_answer.particles"))
    )


def _mentions(sentence: str, comparator: ValueComparator) -> Iterator[tuple[str, str, str]]:
    """The text before each mention of the gold or an alias, the mention, and the text after it."""
    gold = comparator.gold
    for name in (gold.text, split_asides(plain(gold.text))[0], *gold.aliases.get(gold.text, ())):
        if name := plain(name).rstrip("."):
            pattern = rf"(?<![\w.,-]){re.escape(name)}(?![A-Za-z\d]|[.,:-]\w)"
            for found in re.finditer(pattern, sentence, re.IGNORECASE):
                yield sentence[: found.start()], found[0], sentence[found.end() :]
    if _DIGITS.search(gold.text):
        yield from _other_notations(sentence, comparator)


def _other_notations(sentence: str, comparator: ValueComparator) -> Iterator[tuple[str, str, str]]:
    """The same for runs of words that are surely the gold's number or date, such as "March 3, 1931"."""
    gold, words = comparator.gold.text, list(_WORD.finditer(sentence))
    digits = max(_DIGITS.findall(gold.replace(",", "")), key=len)
    for index, first in enumerate(words):
        for last in words[index : index + 3]:
            run = sentence[first.start() : last.end()].rstrip(_PUNCTUATION)
            if digits in run.replace(",", "") and (found := comparator.compare(gold, run)).match and found.sure:
                yield sentence[: first.start()], run, sentence[first.start() + len(run) :]


def _is_asserted(before: str, after: str, lexicon: Lexicon) -> bool:
    """Whether the rest of a mention's sentence reads as a statement of it."""
    before, after = before.rstrip('"'), _NOTE.sub("", after.removeprefix('"'))
    clause = f"{_CLAUSE_END.split(before)[-1]} {_CLAUSE_END.split(after)[0]}"
    if _DENIAL(lexicon).search(clause) or _CONTRAST_FOLLOWS(lexicon).search(after):
        return False
    if _SIDE_REMARK(lexicon).search(before):
        return False
    if has_alternative(f"{before}_{after}", lexicon) or _is_in_list(before, after, lexicon):
        return False
    if has_cjk(after[:1]):
        return bool(_PARTICLE(lexicon).match(after)) and is_remark(after, lexicon)
    follows_name = len(before.split()) > 1 and _last_word(before).istitle() and _last_word(before).isalpha()
    is_part_of_name = follows_name or after[1:2].isupper()
    return not is_part_of_name and is_remark(f"{before} {after}", lexicon)


def _is_in_list(before: str, after: str, lexicon: Lexicon) -> bool:
    """A comma beside the mention must lead to or from a clause, whose word is in lower case."""
    if _LIST_CAME_BEFORE(lexicon).search(before) or _LIST_GOES_ON(lexicon).match(after) or " / " in before + after:
        return True
    if before.endswith(", ") and not _last_word(before).islower():
        return True
    return after.startswith(", ") and not after[2:3].islower()


def _last_word(text: str) -> str:
    return "".join(text.split()[-1:])


def _names_another(rest: str, mention: str, question: str, lexicon: Lexicon) -> bool:
    """Whether the rest of the sentence has a number with as many digits, or a name with as many words."""
    if len(numbers := _DIGITS.findall(mention)) == 1:
        others = [number for number in _DIGITS.findall(_NOTE.sub("", rest)) if len(number) == len(numbers[0])]
    else:
        names = _NAME.findall(rest.partition(" ")[2] if " " not in mention else rest)  # any first word has a capital
        is_place = bool(find_place(mention, lexicon))
        others = [
            name
            for name in names
            if name.count(" ") == mention.count(" ") and (is_place or not find_place(name, lexicon))
        ]
    return any(other not in question for other in others)


def _is_taken_back(text: str, sentence: str, lexicon: Lexicon) -> bool:
    """Whether a later sentence starts with a word such as "However"."""
    every = sentences(text)
    later = every[every.index(sentence) + 1 :] if sentence in every else []
    return any(map(_CONTRAST_FOLLOWS(lexicon).match, later))


def _has_parallel(text: str, before: str, mention: str, after: str) -> bool:
    """Whether the text says the same of something else, as in "It is Oslo. It is Bergen."."""
    for other in sentences(text):
        goes_on_alike = other.removeprefix(before)[:1].islower() == mention[:1].islower()
        same_opening = len(before.split()) > 1 and other.startswith(before) and goes_on_alike
        same_ending = len(after) > 3 and other.endswith(after)
        if (same_opening or same_ending) and mention not in other:
            return True
    return False
