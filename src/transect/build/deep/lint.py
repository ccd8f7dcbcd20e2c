"""Find criteria that a judge cannot decide cleanly: compound, vague and repeated ones.

The words are in the `[criteria]` section of each file in `cells/languages/`. Punctuation and repeats are checked in
any language.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from transect.build.language import ALL_LANGUAGES, any_language_pattern
from transect.cells.lexicon import fill_pattern
from transect.records import Criterion

_ASIDE = re.compile(r"\([^()]*\)|\"[^\"]*\"|“[^”]*”|「[^」]*」|《[^》]*》")
_TWO_CLAUSES = r"\w{2}[;。]\s*\w.{8}"
_COMPOUND = re.compile(f"{any_language_pattern('criteria.compound_patterns')}|{_TWO_CLAUSES}")
_VAGUE = re.compile(any_language_pattern("criteria.vague_patterns"))
_NOT_VAGUE = re.compile(fill_pattern("<criteria.not_vague>", ALL_LANGUAGES))
_SPECIFIC = re.compile(rf"\d|[(\"“「《:]|{any_language_pattern('criteria.specific_patterns')}")
_PROPER_NAME = re.compile(r"(?<=\w)\W+[A-Z]|[A-Z]{2}")
_FILLER = re.compile(any_language_pattern("criteria.filler_patterns"))
_TOKEN = re.compile(r"[-<>≤≥]?\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")  # number, CJK character or word
_MAX_VAGUE_WORDS = 10  # a longer criterion usually says what it means


class CriterionProblem(NamedTuple):
    """What the lint found in one criterion. The drafting agent is shown its text."""

    criterion_id: str
    kind: Literal["compound", "vague", "repeated"]
    advice: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.advice}"


def lint_rubric(criteria: Sequence[Criterion]) -> list[CriterionProblem]:
    """The problems of these criteria, in order. Of two that say the same, the later is reported."""
    problems = []
    earlier: list[tuple[str, list[str]]] = []
    for criterion in criteria:
        text = unicodedata.normalize("NFKC", criterion.text)
        if _is_compound(text.strip()):
            problems.append(CriterionProblem(criterion.id, "compound", "it asks for more than one thing; split it"))
        if word := _vague_word(text.strip()):
            advice = f"say what a judge should see in place of {word!r}"
            problems.append(CriterionProblem(criterion.id, "vague", advice))
        words = _content_words(text)
        if same := [other_id for other_id, other in earlier if _say_the_same(other, words)]:
            problems.append(CriterionProblem(criterion.id, "repeated", f"it says what {same[0]} says; keep one"))
        earlier.append((criterion.id, words))
    return problems


def _is_compound(text: str) -> bool:
    return bool(_COMPOUND.search(_ASIDE.sub("", text).casefold()))


def _vague_word(text: str) -> str:
    """The first vague word of a short criterion that names nothing specific, or ""."""
    word = _VAGUE.search(_NOT_VAGUE.sub("", text.casefold()))
    length = len(text.split()) + len(re.findall(r"[\u3040-\u9fff]", text)) / 2  # two CJK characters make a word
    if not word or _SPECIFIC.search(text) or _PROPER_NAME.search(text) or length > _MAX_VAGUE_WORDS:
        return ""
    return word[0].strip()


def _content_words(text: str) -> list[str]:
    return _TOKEN.findall(_FILLER.sub(" ", text.casefold()))


def _say_the_same(first: list[str], second: list[str]) -> bool:
    """Distinct criteria often differ only in one name, one number or word order, so only word endings may differ."""
    return bool(first) and len(first) == len(second) and all(map(_same_word, first, second))


def _same_word(word: str, other: str) -> bool:
    if word == other:
        return True
    if word >= "\uac00":  # Hangul, in which a particle is the word's last syllable
        return len(word) > 2 and word[:-1] == other[:-1] and word[-1] in ALL_LANGUAGES.word_set("criteria.particles")
    endings = ALL_LANGUAGES.words("criteria.plural_endings")
    return len(word) > 3 and any(word.removesuffix(ending) == other.removesuffix(ending) for ending in endings)
