"""Near-duplicate questions, in any language: within a set, and against other benchmarks."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from transect.formats.benchmarks import load_questions
from transect.web.corpus.terms import query_terms

THRESHOLD = 0.8


class Twin(NamedTuple):
    of: str
    similarity: float

    def __str__(self) -> str:
        return f"a near-duplicate of {self.of} ({self.similarity:.0%} alike)"


def other_questions(paths: Iterable[Path]) -> dict[str, str]:
    """The prompts of other benchmarks, by BENCHMARK/TASK. A sealed one needs no passphrase."""
    found = {}
    for path in paths:
        benchmark = load_questions(path)
        for question in benchmark.questions:
            name = f"{benchmark.name}/{question.task_id}"
            found[f"{path}/{question.task_id}" if name in found else name] = question.prompt
    return found


def near_duplicates(
    texts: Mapping[str, str], others: Mapping[str, str] | None = None, threshold: float = THRESHOLD
) -> dict[str, Twin]:
    """Each text that is too like one of `others`, or like an earlier text that is itself no duplicate.

    Likeness is the cosine between sets of terms (words, or pairs of Chinese, Japanese and Korean characters), each
    weighted by its rarity, so that shared boilerplate counts for little. Texts that each hold a number which the
    other lacks ask about different years or editions, and are never duplicates.
    """
    entries = [*(others or {}).items(), *texts.items()]
    terms = [frozenset(query_terms(text)) for _, text in entries]
    spread = Counter(term for each in terms for term in each)
    weight = {term: math.log(1 + len(entries) / count) ** 2 for term, count in spread.items()}
    sizes = [math.fsum(weight[term] for term in each) for each in terms]
    numbers = [{term for term in each if any(map(str.isdigit, term))} for each in terms]
    holders: defaultdict[str, list[int]] = defaultdict(list)
    twins = {}
    for at, (name, _) in enumerate(entries):
        if at >= len(entries) - len(texts):
            likeness = {
                other: math.fsum(weight[term] for term in terms[at] & terms[other])
                / math.sqrt(sizes[at] * sizes[other])
                for other in sorted({o for term in _telling(terms[at], weight, threshold) for o in holders[term]})
                if numbers[at] <= numbers[other] or numbers[other] <= numbers[at]
            }
            best = max(likeness, key=likeness.__getitem__, default=None)
            if best is not None and likeness[best] >= threshold - 1e-9:
                twins[name] = Twin(entries[best][0], min(likeness[best], 1.0))
                continue
        for term in terms[at]:
            holders[term].append(at)
    return twins


def _telling(terms: frozenset[str], weight: Mapping[str, float], threshold: float) -> list[str]:
    """The rarest terms, enough of them that a text which shares none cannot reach the threshold."""
    ranked = sorted(terms, key=lambda term: (-weight[term], term))
    rest = whole = math.fsum(weight[term] for term in ranked)
    for count, term in enumerate(ranked, 1):
        rest -= weight[term]
        if rest < whole * threshold**2 - 1e-6:
            return ranked[:count]
    return ranked
