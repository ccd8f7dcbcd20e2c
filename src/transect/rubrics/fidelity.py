"""How well a shortened rubric reproduces the full one, on systems that the selection never saw."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from statistics import fmean

import numpy as np

from transect.records import Record, Rubric
from transect.rubrics.calibration import TaskVerdicts, link, select
from transect.stats.agreement import rank_correlation
from transect.stats.paired import ALPHA, sign_flip_p

Method = Callable[[Sequence[TaskVerdicts], float, np.random.Generator], list[Rubric]]
MIN_SYSTEMS = 3  # two to select on, and one to test
_TESTED_SPLITS = 20  # the paired tests are most of the work, and their mean converges quickly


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


def at_random(tasks: Sequence[TaskVerdicts], budget: float, rng: np.random.Generator) -> list[Rubric]:
    """The baseline: the same rules and the same link, with random priorities in place of variances."""
    return link(tasks, select(tasks, [rng.random(len(task.cost)) * task.cost for task in tasks], budget))


def fidelity(
    tasks: Sequence[TaskVerdicts], budget: float, methods: Mapping[str, Method], *, splits: int, seed: int = 0
) -> dict[str, Fidelity]:
    """Run each method on five eighths of the systems and score the rest. Empty when that cannot be done."""
    systems = np.unique(np.concatenate([task.systems for task in tasks]))
    complete = [index for index, task in enumerate(tasks) if len(task.systems) == len(systems)]
    if len(systems) < MIN_SYSTEMS or not complete:
        return {}
    rng = np.random.default_rng(seed)
    held_out = round(len(systems) * 3 / 8)
    test_sets = _test_sets(len(systems), held_out, splits, rng)
    full = np.array([tasks[index].scores() for index in complete]).T  # systems by tasks

    @cache
    def full_verdict(a: int, b: int) -> int:
        return _verdict(full[a], full[b])

    measured = {name: _Measurements() for name in methods}
    for number, test_set in enumerate(test_sets):
        seen = [task.only(np.delete(systems, test_set).tolist()) for task in tasks]
        for name, method in methods.items():
            rubrics = method(seen, budget, rng)
            short = np.array([tasks[index].scores(rubrics[index]) for index in complete]).T
            measured[name].add_split(short[list(test_set)], full[list(test_set)])
            if number < _TESTED_SPLITS:
                pairs = combinations(test_set, 2)
                measured[name].verdicts += [(full_verdict(a, b), _verdict(short[a], short[b])) for a, b in pairs]
    return {name: found.summary(len(systems) - held_out, held_out) for name, found in measured.items()}


def _test_sets(systems: int, size: int, splits: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Distinct random sets of systems to hold out."""
    found: dict[tuple[int, ...], None] = {}
    while len(found) < min(splits, math.comb(systems, size)):
        found[tuple(sorted(rng.choice(systems, size, replace=False).tolist()))] = None
    return list(found)


@dataclass
class _Measurements:
    """One method's results, collected over the splits."""

    rank_correlations: list[float] = field(default_factory=list)
    score_errors: list[float] = field(default_factory=list)
    task_errors: list[float] = field(default_factory=list)  # one for each split
    verdicts: list[tuple[int, int]] = field(default_factory=list)  # under the full and the shortened rubrics

    def add_split(self, short: np.ndarray, full: np.ndarray) -> None:
        """Add the held-out systems' scores, as systems by tasks."""
        short_means, full_means = short.mean(1), full.mean(1)
        self.score_errors += np.abs(short_means - full_means).tolist()
        self.task_errors.append(float(np.abs(short - full).mean()))
        if len(full) > 2 and len(set(full_means)) > 1:
            # The correlation is undefined if the shortened rubrics tie all systems. That has lost the ranking: 0.
            self.rank_correlations.append(rank_correlation(short_means.tolist(), full_means.tolist()) or 0.0)

    def summary(self, selected_on: int, tested_on: int) -> Fidelity:
        ranks, verdicts = self.rank_correlations, self.verdicts
        return Fidelity(
            splits=len(self.task_errors),
            selected_on=selected_on,
            tested_on=tested_on,
            rank_correlation=fmean(ranks) if ranks else None,
            rank_correlation_error=float(np.std(ranks) / len(ranks) ** 0.5) if ranks else None,
            score_error=fmean(self.score_errors),
            worst_score_error=max(self.score_errors),
            task_error=fmean(self.task_errors),
            verdicts_kept=fmean(a == b for a, b in verdicts) if verdicts else None,
            verdicts_reversed=fmean(a * b < 0 for a, b in verdicts) if verdicts else None,
        )


def _verdict(a: np.ndarray, b: np.ndarray) -> int:
    """1 if B is significantly better than A, -1 if worse, and 0 if that is unclear."""
    return int(np.sign(b.sum() - a.sum())) if sign_flip_p(a.tolist(), b.tolist()) < ALPHA else 0
