"""How well a shortened rubric stands in for the full one, on systems that the selection never saw."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import combinations
from statistics import fmean

import numpy as np

from transect.records import Record, Rubric
from transect.rubrics.calibration import Evidence, link, select
from transect.stats.agreement import rank_correlation
from transect.stats.paired import ALPHA, sign_flip_p

Method = Callable[[Sequence[Evidence], float, np.random.Generator], list[Rubric]]
FEWEST_SYSTEMS = 3  # two to select on, and one to test
_TESTED_SPLITS = 20  # the paired tests are most of the work, and settle quickly


class Fidelity(Record):
    """Means over splits of the systems. Errors are absolute, as fractions of the scale."""

    splits: int
    selected_on: int
    tested_on: int
    rank_correlation: float | None  # takes three held-out systems
    rank_correlation_error: float | None  # its standard error over splits
    score_error: float  # of a system's mean
    worst_score_error: float
    task_error: float  # of one system's score on one task
    verdicts_kept: float | None  # better, worse or unclear, for two held-out systems
    verdicts_reversed: float | None


def at_random(tasks: Sequence[Evidence], budget: float, rng: np.random.Generator) -> list[Rubric]:
    """The baseline: the same rules and the same link, with chance in place of information."""
    return link(tasks, select(tasks, [rng.random(len(task.cost)) * task.cost for task in tasks], budget, even=False))


def fidelity(
    tasks: Sequence[Evidence], budget: float, methods: Mapping[str, Method], *, splits: int, seed: int = 0
) -> dict[str, Fidelity]:
    """Run each method on five eighths of the systems and score the rest. Empty when that cannot be done."""
    systems = np.unique(np.concatenate([task.systems for task in tasks]))
    complete = [index for index, task in enumerate(tasks) if len(task.systems) == len(systems)]
    if len(systems) < FEWEST_SYSTEMS or not complete:
        return {}
    rng, held = np.random.default_rng(seed), round(len(systems) * 3 / 8)
    tests: dict[tuple[int, ...], None] = {}
    while len(tests) < min(splits, math.comb(len(systems), held)):
        tests[tuple(sorted(rng.choice(len(systems), held, replace=False).tolist()))] = None
    full = np.array([tasks[index].scores() for index in complete]).T

    @cache
    def truth(a: int, b: int) -> int:
        return _verdict(full[a], full[b])

    ranks: dict[str, list[float]] = defaultdict(list)
    errors: dict[str, list[float]] = defaultdict(list)
    task_errors: dict[str, list[float]] = defaultdict(list)
    verdicts: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, test in enumerate(tests):
        seen = [task.only(np.delete(systems, test).tolist()) for task in tasks]
        for name, method in methods.items():
            rubrics = method(seen, budget, rng)
            short = np.array([tasks[index].scores(rubrics[index]) for index in complete]).T
            ours, theirs = short[list(test)], full[list(test)]
            errors[name] += np.abs(ours.mean(1) - theirs.mean(1)).tolist()
            task_errors[name].append(float(np.abs(ours - theirs).mean()))
            if held > 2 and len(set(theirs.mean(1))) > 1:  # a rubric that ties everyone has lost the ranking
                ranks[name].append(rank_correlation(ours.mean(1).tolist(), theirs.mean(1).tolist()) or 0.0)
            if number < _TESTED_SPLITS:
                verdicts[name] += [(truth(a, b), _verdict(short[a], short[b])) for a, b in combinations(test, 2)]
    return {
        name: Fidelity(
            splits=len(tests),
            selected_on=len(systems) - held,
            tested_on=held,
            rank_correlation=fmean(ranks[name]) if ranks[name] else None,
            rank_correlation_error=float(np.std(ranks[name]) / len(ranks[name]) ** 0.5) if ranks[name] else None,
            score_error=fmean(errors[name]),
            worst_score_error=max(errors[name]),
            task_error=fmean(task_errors[name]),
            verdicts_kept=fmean(a == b for a, b in verdicts[name]) if verdicts[name] else None,
            verdicts_reversed=fmean(a * b < 0 for a, b in verdicts[name]) if verdicts[name] else None,
        )
        for name in methods
    }


def _verdict(a: np.ndarray, b: np.ndarray) -> int:
    return int(np.sign(b.sum() - a.sum())) if sign_flip_p(a.tolist(), b.tolist()) < ALPHA else 0
