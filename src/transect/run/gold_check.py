"""The check that keeps a task's gold out of feedback that a model wrote. It calls no model.

It errs towards refusing: the writer is told why, and tries again.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, assert_never

from transect.cells import fold, lexicon_for
from transect.cells.parse.amounts import scan_amounts
from transect.cells.parse.notation import number_text
from transect.cells.parse.words import terms, tokens
from transect.cells.text import has_cjk
from transect.records import Rubric, ShortAnswer, Table, Task

_PHRASE_WORDS = 4  # besides articles and prepositions
_PHRASE_CHARACTERS = 8  # in Chinese, Japanese or Korean
_LARGEST_COUNT = 10  # "two sources" is ordinary speech, unless the gold has that number
_WORD = re.compile(r"(?P<starts_sentence>(?:^|[.!?:]\s)\W*)?(?P<word>[^\W\d_]{2,})", re.MULTILINE)
_BRACKETS = re.compile(r"[][()<>]")


class _Word(NamedTuple):
    folded: str
    capitalised: bool
    starts_sentence: bool


class GoldCheck:
    """Finds what a text would give away of one task's gold. What the question itself says is no secret.

    `answers` are the system's own so far. A rubric is prose, so its words may be used if they are there too, or are
    among the language's ordinary words of feedback. Its names, figures and phrases may not.
    """

    def __init__(self, task: Task, answers: Sequence[str]) -> None:
        question = task.question
        asked = [_without_brackets(text) for text in (question.text, question.as_of, *question.columns)]
        gold, own_words = _gold_texts(task), answers if isinstance(task.gold, Rubric) else ()
        gold = [_without_brackets(text) for text in dict.fromkeys([*gold, task.hidden_context]) if text.strip()]
        self._lexicon = lexicon_for(task.language, asked)

        self._asked_figures = {value for text in asked for value, _ in self._figures(text)}
        self._gold_figures = {value for text in gold for value, _ in self._figures(text)}

        self._ordinary = self._lexicon.word_set("words.stop_words") | self._lexicon.word_set("feedback.ordinary")
        asked_words = {word.folded for text in asked for word in _words(text)}
        words = [word for text in gold for word in _words(text) if word.folded not in asked_words]
        self._capitalised = {word.folded for word in words if word.capitalised}
        self._names = {word.folded for word in words if word.capitalised and not word.starts_sentence}
        self._names -= {word.folded for word in words if not word.capitalised}

        self._new_terms = self._terms(gold) - self._terms([*asked, *own_words, *self._ordinary])
        self._phrases = {phrase for text in gold for phrase in _telling_phrases(tokens(text, self._lexicon))}
        self._phrases -= {phrase for text in asked for phrase in self._phrases_of(text)}

    def problems(self, text: str) -> list[str]:
        """Why the text must not be sent, if it must not. It has to be `clean`, since markup is not read."""
        found = [
            *(f"the figure {figure!r}" for figure in self._new_figures(text)),
            *(f"the name {word.folded!r}" for word in _words(text) if self._is_name(word)),
            *(f"a word with {term!r}" for term in sorted(self._terms([text]) & self._new_terms)),
            *(f"the wording {' '.join(phrase)!r}" for phrase in self._phrases_of(text) if phrase in self._phrases),
        ]
        return list(dict.fromkeys(found))

    def _new_figures(self, text: str) -> Iterator[str]:
        """A figure need not be the gold's own to give it away: it may be rounded, or in another unit."""
        for value, written in self._figures(text):
            is_count = value in range(_LARGEST_COUNT + 1) and not any(map(str.isdigit, written))
            is_harmless = is_count and (value == 1 or value not in self._gold_figures)
            if value not in self._asked_figures and not is_harmless:
                yield written

    def _is_name(self, word: _Word) -> bool:
        if word.folded in self._ordinary and (word.starts_sentence or not word.capitalised):
            return False
        return word.folded in self._names or (word.capitalised and word.folded in self._capitalised)

    def _figures(self, text: str) -> Iterator[tuple[Fraction, str]]:
        text = number_text(text, self._lexicon)
        for amount, start, end in scan_amounts(text, self._lexicon):
            yield abs(amount.value), text[start:end]

    def _terms(self, texts: Sequence[str]) -> set[str]:
        """Word stems, and pairs of neighbouring CJK characters. Numbers have a rule of their own."""
        lines = (line for text in texts for line in text.splitlines())
        return {term for line in lines for term in terms(line, self._lexicon) if not term[-1].isdigit()}

    def _phrases_of(self, text: str) -> Iterator[tuple[str, ...]]:
        found = tokens(text, self._lexicon)
        for start in range(len(found)):
            yield from (found[start : start + length] for length in range(1, _PHRASE_CHARACTERS + 1))


def _telling_phrases(found: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """A short text as a whole, such as most cells, and each run of words that is too long to recur by chance."""
    if len(found) <= _PHRASE_CHARACTERS and len("".join(found)) > 1:
        yield found
    for start in range(len(found)):
        length = _PHRASE_CHARACTERS if has_cjk("".join(found[start : start + _PHRASE_WORDS])) else _PHRASE_WORDS
        if start + length <= len(found):
            yield found[start : start + length]


def _gold_texts(task: Task) -> list[str]:
    match task.gold:
        case Table(rows=rows, notes=notes, entity=entity):
            return [entity, *(cell for row in rows for cell in row), *(one for note in notes for one in note.aliases)]
        case Rubric(criteria=criteria):
            return [criterion.text for criterion in criteria]
        case ShortAnswer(values=values, aliases=aliases):
            return [*values, *(alias for of_value in aliases.values() for alias in of_value)]
        case _:
            assert_never(task.gold)


def _without_brackets(text: str) -> str:
    """The comparator would drop a link's address or a citation as markup."""
    return _BRACKETS.sub(" ", text)


def _words(text: str) -> Iterator[_Word]:
    for found in _WORD.finditer(text):
        word = found["word"]
        starts_sentence = found["starts_sentence"] is not None and word[1:].islower()  # an acronym is a name anywhere
        yield _Word(fold(word), word != word.lower(), starts_sentence)
