"""The check that keeps a task's gold out of feedback that a model wrote. It calls no model.

It errs towards refusing: the writer is told why, and tries again.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, assert_never

from transect.cells import fold, lexicon_for
from transect.cells.lexicon import word_pattern
from transect.cells.parse.amounts import scan_amounts
from transect.cells.parse.notation import number_text
from transect.cells.parse.words import terms, tokens, words
from transect.cells.text import CJK, HANGUL, has_cjk
from transect.records import Rubric, ShortAnswer, Table, Task
from transect.run.feedback_words import common_words, ordinary_words

_PHRASE_WORDS = 4  # besides articles and prepositions
_PHRASE_CHARACTERS = 8  # in Chinese, Japanese or Korean
_LARGEST_COUNT = 10  # "two sources" is ordinary speech, unless the gold has that number
_SHORTEST_STEM = 4  # that is looked for at the start of a longer word
_WORD = re.compile(rf"(?P<starts_sentence>(?:^|[.!?:]\s)\W*)?(?P<word>[^\W\d_{CJK}]{{2,}})", re.MULTILINE)
_HANGUL_RUN = re.compile(f"[{HANGUL}]+")
_LETTER_BY_LETTER = re.compile(r"\b[^\W\d](?:\W{1,2}[^\W\d]\b){2,}")  # P.T.A.
_DIGIT_AFTER_LETTER = re.compile(r"(?<=[A-Za-z])(?=\d)")
_LONG_NUMERAL = word_pattern(r"<numerals.hangul_digits+multipliers.hangul_powers>{3,30}+(?=\S)")
_BRACKETS = re.compile(r"[][()<>]")


class _Word(NamedTuple):
    folded: str
    capitalised: bool
    starts_sentence: bool
    follows_space: bool  # and so goes on from the word before it

    @property
    def is_name(self) -> bool:
        return self.capitalised and not self.starts_sentence


class GoldCheck:
    """Finds what a text would give away of one task's gold.

    What the question says is no secret, and nor is what the user has `told` the system since. `answers` are the
    system's own so far. A rubric is prose, so its words may be used if they are there too, or are common words. Its
    names, figures and phrases may not.
    """

    def __init__(self, task: Task, answers: Sequence[str], told: Sequence[str] = ()) -> None:
        question = task.question
        asked = _prepared([question.text, question.as_of, *question.columns, *told])
        gold = _prepared([*_gold_texts(task), task.hidden_context])
        prose, values = (gold, _prepared([task.hidden_context])) if isinstance(task.gold, Rubric) else ([], gold)
        self._lexicon = lexicon_for(task.language, asked)
        self._ordinary, self._common = ordinary_words(self._lexicon), common_words(self._lexicon)

        self._asked_figures = {value for text in asked for value, _ in self._figures(text)}
        self._gold_figures = {value for text in gold for value, _ in self._figures(text)}

        self._asked_words = {word.folded for text in asked for word in _words(text)}
        sentences = [list(_words(text)) for text in gold]
        found = [word for sentence in sentences for word in sentence]
        self._capitalised = {word.folded for word in found if word.capitalised} - self._asked_words
        in_lower_case = {word.folded for word in found if not word.capitalised}
        lone_names = {name for sentence in sentences for name in _lone_names(sentence)} - in_lower_case
        self._names = {word.folded for word in found if word.is_name} - in_lower_case - self._asked_words

        self._asked_terms = self._terms(asked)
        # With no capitals to mark a Korean name, a word of the system's own might be one.
        own_terms = {term for term in self._terms(answers if prose else ()) if not _HANGUL_RUN.match(term)}
        own_terms -= self._terms([*self._capitalised - in_lower_case, *(word.folded for word in found if word.is_name)])
        self._value_terms = self._terms([*values, *lone_names]) - self._asked_terms
        self._prose_terms = self._terms(prose) - self._asked_terms - own_terms

        self._phrases = {phrase for text in gold for phrase in _telling_phrases(self._stems(text))}
        self._phrases |= {pair for text in prose for pair in self._pairs(text)}
        self._phrases |= {pair for sentence in sentences for pair in self._names_of_two_words(sentence)}
        self._phrases -= {phrase for text in asked for phrase in self._phrases_of(text)}

    def problems(self, text: str) -> list[str]:
        """Why the text must not be sent, if it must not. It has to be `clean`, since markup is not read."""
        found = [f"the figure {figure!r}" for figure in self._new_figures(text)]
        joined = _LETTER_BY_LETTER.sub(lambda letters: re.sub(r"\W", "", letters[0]), text)
        for form in dict.fromkeys((text, joined)):
            found += [f"the name {word.folded!r}" for word in _words(form) if self._is_name(word)]
            found += [f"a word with {term!r}" for term in sorted(self._secret_terms(form))]
            found += [f"the wording {' '.join(one)!r}" for one in self._phrases_of(form) if one in self._phrases]
        return list(dict.fromkeys(found))

    def _new_figures(self, text: str) -> Iterator[str]:
        """A figure need not be the gold's own to give it away: it may be rounded, or in another unit."""
        for value, written in self._figures(text):
            is_count = value in range(_LARGEST_COUNT + 1) and not any(map(str.isdigit, written))
            is_harmless = is_count and (value == 1 or value not in self._gold_figures or written in self._common)
            if value not in self._asked_figures and not is_harmless:
                yield written
        months = self._lexicon.word_set("dates.months") - self._asked_words  # the gold may have one as a number
        for word in _words(text):
            if word.folded in months and (word.is_name or word.folded not in self._common):
                yield word.folded

    def _figures(self, text: str) -> Iterator[tuple[Fraction, str]]:
        """The comparator reads no Korean numeral before an ending, and no digits after a letter, as in Q4."""
        bare = _LONG_NUMERAL(self._lexicon).sub(r"\g<0> ", self._without_endings(text))
        bare = _DIGIT_AFTER_LETTER.sub(" ", bare)
        for form in dict.fromkeys(number_text(one, self._lexicon) for one in (text, bare)):
            for amount, start, end in scan_amounts(form, self._lexicon):
                yield abs(amount.value), form[start:end]
        for word in fold(text).split():
            if number := self._lexicon.meanings("feedback.numbers").get(word):
                yield Fraction(number), word

    def _without_endings(self, text: str) -> str:
        return _HANGUL_RUN.sub(lambda run: self._common.without_ending(run[0]), text)

    def _is_name(self, word: _Word) -> bool:
        """Even a common word is a name if both the gold and the text capitalise it."""
        if word.is_name:
            return word.folded in self._capitalised
        return word.folded in self._names and word.folded not in self._common

    def _secret_terms(self, text: str) -> Iterator[str]:
        for allowed, secret in ((self._ordinary, self._value_terms), (self._common, self._prose_terms)):
            for term in allowed.other_terms(text, self._asked_terms) - self._asked_terms:
                if term in secret or any(term[:length] in secret for length in range(_SHORTEST_STEM, len(term))):
                    yield term

    def _terms(self, texts: Iterable[str]) -> set[str]:
        """Word stems, and pairs of neighbouring CJK characters. Numbers have a rule of their own."""
        lines = (line for text in texts for line in text.splitlines())
        return {term for line in lines for term in terms(line, self._lexicon) if not term[-1].isdigit()}

    def _stems(self, text: str) -> tuple[str, ...]:
        return tuple(map(self._stem, tokens(self._without_endings(text), self._lexicon)))

    def _stem(self, word: str) -> str:
        return min(terms(word, self._lexicon), default=word) if word.isalpha() and not has_cjk(word) else word

    def _pairs(self, text: str) -> Iterator[tuple[str, ...]]:
        """Neighbouring words that are not ordinary. Two common words can make a technical term."""
        parts: list[str] = []
        for word in words(text, self._lexicon):
            parts += (self._common.parts(word) or [""]) if has_cjk(word) else [word]
        for pair in pairwise(parts):
            if all(word.isalpha() and word not in self._ordinary for word in pair):
                yield tuple(map(self._stem, pair))

    def _names_of_two_words(self, sentence: Sequence[_Word]) -> Iterator[tuple[str, ...]]:
        for first, second in pairwise(sentence):
            is_one_name = first.capitalised and second.is_name and second.follows_space
            if is_one_name and len(stems := self._stems(f"{first.folded} {second.folded}")) > 1:
                yield stems

    def _phrases_of(self, text: str) -> Iterator[tuple[str, ...]]:
        found = self._stems(text)
        for start in range(len(found)):
            yield from (found[start : start + length] for length in range(1, _PHRASE_CHARACTERS + 1))
        yield from self._pairs(text)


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


def _prepared(texts: Iterable[str]) -> list[str]:
    """The texts without brackets: the comparator would drop a link's address or a citation as markup."""
    return [_BRACKETS.sub(" ", text) for text in dict.fromkeys(texts) if text.strip()]


def _words(text: str) -> Iterator[_Word]:
    end = 0
    for found in _WORD.finditer(text):
        word = found["word"]
        starts_sentence = found["starts_sentence"] is not None and word[1:].islower()  # an acronym is a name anywhere
        yield _Word(fold(word), word != word.lower(), starts_sentence, text[end : found.start("word")] in (" ", "-"))
        end = found.end()


def _lone_names(sentence: Sequence[_Word]) -> Iterator[str]:
    """The names of one word. Such a word gives the whole name away, however common it is."""
    for at, word in enumerate(sentence):
        joins_last = at > 0 and word.follows_space and sentence[at - 1].is_name
        joins_next = at + 1 < len(sentence) and sentence[at + 1].follows_space and sentence[at + 1].is_name
        if word.is_name and not (joins_last or joins_next):
            yield word.folded
