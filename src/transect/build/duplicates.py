"""Find near-duplicate questions, in any language: within a set, and against other benchmarks."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.formats.benchmarks import load_questions
from transect.web.corpus.terms import query_terms

THRESHOLD = 0.8


class Duplicate(NamedTuple):
    """Which text another one repeats, and how closely."""

    of: str
    similarity: float

    def __str__(self) -> str:
        return f"a near-duplicate of {self.of} ({self.similarity:.0%} similar)"


def other_questions(paths: Iterable[Path]) -> dict[str, str]:
    """The prompts of other benchmarks, by BENCHMARK/TASK. A sealed benchmark needs no passphrase."""
    prompts = {}
    for path in paths:
        benchmark = load_questions(path)
        for question in benchmark.questions:
            name = f"{benchmark.name}/{question.task_id}"
            name = f"{path}/{question.task_id}" if name in prompts else name
            prompts[name] = question.prompt
            if hidden_context := benchmark.hidden_contexts.get(question.task_id):  # an augmented prompt, if built
                prompts[f"{name}'s hidden context"] = hidden_context
    return prompts


def near_duplicates(
    texts: Mapping[str, str], others: Mapping[str, str] | None = None, threshold: float = THRESHOLD
) -> dict[str, Duplicate]:
    """Each of `texts` that is too similar to one of `others`, or to an earlier text that is not itself a duplicate.

    Similarity is the cosine between IDF-weighted sets of terms (words, or pairs of Chinese, Japanese and Korean
    characters), so shared boilerplate counts for little. Two texts that each hold a number which the other lacks ask
    about different years or editions, and are never duplicates.
    """
    others = others or {}
    names = [*others, *texts]
    index = _SimilarityIndex([*others.values(), *texts.values()])
    for position in range(len(others)):
        index.add(position)
    duplicates = {}
    for position, name in enumerate(texts, len(others)):
        similarities = index.similarities(position, threshold)
        best = max(similarities, key=similarities.__getitem__, default=None)
        if best is not None and similarities[best] >= threshold - 1e-9:
            duplicates[name] = Duplicate(names[best], min(similarities[best], 1.0))
        else:
            index.add(position)
    return duplicates


class _SimilarityIndex:
    """An inverted index. Term weights come from all of the texts, but only those that were added can be found."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._terms = [frozenset(query_terms(text)) for text in texts]
        frequencies = Counter(term for terms in self._terms for term in terms)
        self._weights = {term: math.log(1 + len(texts) / count) ** 2 for term, count in frequencies.items()}
        self._totals = [self._weight(terms) for terms in self._terms]
        self._numbers = [{term for term in terms if any(map(str.isdigit, term))} for terms in self._terms]
        self._postings: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, position: int) -> None:
        for term in self._terms[position]:
            self._postings[term].append(position)

    def similarities(self, position: int, threshold: float) -> dict[int, float]:
        """The similarity of one text to each added text that could reach the threshold."""
        others = {other for term in self._rarest_terms(position, threshold) for other in self._postings[term]}
        return {
            other: self._cosine(position, other) for other in sorted(others) if self._numbers_agree(position, other)
        }

    def _cosine(self, first: int, second: int) -> float:
        shared = self._weight(self._terms[first] & self._terms[second])
        return shared / math.sqrt(self._totals[first] * self._totals[second])

    def _numbers_agree(self, first: int, second: int) -> bool:
        return self._numbers[first] <= self._numbers[second] or self._numbers[second] <= self._numbers[first]

    def _rarest_terms(self, position: int, threshold: float) -> list[str]:
        """Prefix filtering: enough of the rarest terms that a text which shares none cannot reach the threshold."""
        ranked = sorted(self._terms[position], key=lambda term: (-self._weights[term], term))
        remaining = total = self._totals[position]
        for count, term in enumerate(ranked, 1):
            remaining -= self._weights[term]
            if remaining < total * threshold**2 - 1e-6:
                return ranked[:count]
        return ranked

    def _weight(self, terms: Iterable[str]) -> float:
        return math.fsum(self._weights[term] for term in terms)
