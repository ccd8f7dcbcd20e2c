"""Tells the words that any feedback may use, which a language's file lists, from those that could give a gold away."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from transect.cells import Lexicon, fold
from transect.cells.lexicon import any_text
from transect.cells.parse.words import terms, words
from transect.cells.text import has_cjk


class WordList:
    """Some words in all their forms. Chinese, Japanese and Korean ones are also found inside a run of characters."""

    def __init__(self, listed: Collection[str], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._forms = {fold(word) for word in listed}
        endings = lexicon.table("feedback.endings")
        self._cjk_endings = sorted(filter(has_cjk, endings.get("", ())), key=len, reverse=True)
        in_cjk = [word for word in self._forms if has_cjk(word) and len(word) > 1]
        self._cjk_word = re.compile(any_text(in_cjk))
        for word in [word for word in self._forms if not has_cjk(word) and len(word) > 2]:
            for replaced in filter(word.endswith, endings):
                self._forms.update(word.removesuffix(replaced) + ending for ending in endings[replaced])

    def __contains__(self, word: str) -> bool:
        return word in self._forms

    def other_terms(self, text: str, known: Collection[str]) -> set[str]:
        """The `terms` of a text, without listed words, and without the endings of those and of `known` terms."""
        found: set[str] = set()
        for word in words(text, self._lexicon):
            if word in self._forms:
                continue
            if has_cjk(word) and len(word) > 1:
                found.update(self._other_pairs(word, known))
            else:
                found.update(terms(word, self._lexicon))
        return found

    def parts(self, word: str) -> list[str]:
        """The listed words inside a run of CJK."""
        return self._cjk_word.findall(word)

    def without_ending(self, word: str) -> str:
        """A run of CJK without its longest ending. Two characters stay, since so many words only look inflected."""
        return next((word.removesuffix(ending) for ending in self._cjk_endings if word[2:].endswith(ending)), word)

    def _other_pairs(self, run: str, known: Collection[str]) -> Iterator[str]:
        """Pairs of neighbouring characters. An ending counts only after a word that is listed or known."""
        listed = {at for found in self._cjk_word.finditer(run) for at in range(*found.span())}
        end = len(run)
        for rest in (run.removesuffix(ending) for ending in self._cjk_endings if run.endswith(ending)):
            if rest and (rest in self._forms or len(rest) - 1 in listed or rest[-2:] in known):
                end = len(rest)
                break
        return (run[at : at + 2] for at in range(end - 1) if not {at, at + 1} <= listed)


@cache
def ordinary_words(lexicon: Lexicon) -> WordList:
    """Grammar and the words of reviewing, which give nothing of any gold away."""
    return WordList(lexicon.words("words.stop_words") + lexicon.words("feedback.ordinary"), lexicon)


@cache
def common_words(lexicon: Lexicon) -> WordList:
    """The ordinary words, and those that prose on any subject has."""
    lists = ("words.stop_words", "feedback.ordinary", "feedback.common")
    return WordList([word for name in lists for word in lexicon.words(name)], lexicon)
