"""Prediction-powered means: a judge's score, corrected by a person's labels on a random sample of its verdicts.

The estimator is a ratio estimator over strata (the kinds of verdict), in which each verdict counts for as much as
overturning it would move its clamped score. Its variance is taken over tasks, so that it holds both the spread of the
tasks and the error of the labelled sample.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from transect.records import Estimate

FEWEST_LABELS, FEWEST_TASKS = 20, 5
_PRIOR = 0.5  # pseudo-labels of each outcome in a stratum: no error in a few labels does not prove a perfect judge
_DRAWS = 100


class Judged(NamedTuple):
    """One answer as the judge saw it."""

    task: str
    raw: float  # its score before the clamp to 0..1
    steps: Sequence[float]  # what overturning each verdict would add to `raw`
    faults: Sequence[int] = ()  # the verdicts that are about faults, whose error rates differ from the rest

    @property
    def effects(self) -> np.ndarray:
        """What overturning each verdict alone would add to the clamped score."""
        return np.asarray(np.clip(self.raw + np.array(self.steps, dtype=float), 0, 1) - min(max(self.raw, 0), 1))

    @property
    def strata(self) -> np.ndarray:
        strata = (np.array(self.steps, dtype=float) > 0).astype(int)
        strata[list(self.faults)] += 2
        return strata


class Checked(NamedTuple):
    """A person's view of verdict `item` of answer `answer`, which was drawn with probability `chance`."""

    answer: int
    item: int
    chance: float
    overturned: bool


@dataclass(frozen=True)
class Corrected:
    """A corrected score for each task, in a form that can be pooled and subtracted."""

    predicted: np.ndarray
    residuals: np.ndarray  # they carry the sample's error, and have no part in the estimate
    unseen: float  # variance for the errors that the sample may have missed
    labelled_tasks: int

    def estimate(self, *, floor: float = 0) -> Estimate:
        """The mean and its 95% interval, kept between `floor` and 1."""
        tasks, value = len(self.predicted), float(self.predicted.mean())
        variance = float((self.predicted + self.residuals).var(ddof=1)) / tasks + self.unseen
        of_labels = min(float((self.residuals**2).sum()) / tasks**2 / variance, 1) if variance else 0
        freedom = 1 / (of_labels**2 / (self.labelled_tasks - 1) + (1 - of_labels) ** 2 / (tasks - 1))  # Satterthwaite
        half = float(stdtrit(min(freedom, tasks - 1), 0.975)) * variance**0.5
        value, low, high = (min(max(x, floor), 1) for x in (value, value - half, value + half))
        return Estimate(value=value, low=low, high=high)


def combine(parts: Iterable[tuple[float, Corrected]]) -> Corrected:
    """A weighted sum over the same tasks: weights that add up to 1 pool samples, and +1 with -1 gives a difference."""
    weights, each = zip(*parts, strict=True)
    return Corrected(
        predicted=np.array(weights) @ np.array([part.predicted for part in each]),
        residuals=np.array(weights) @ np.array([part.residuals for part in each]),
        unseen=sum(weight**2 * part.unseen for weight, part in zip(weights, each, strict=True)),
        labelled_tasks=max(part.labelled_tasks for part in each),
    )


def correct(answers: Sequence[Judged], checks: Sequence[Checked]) -> Corrected | None:
    """Estimate what a person would have scored, tasks in sorted order. None when the labels are too few."""
    labelled_tasks = len({answers[check.answer].task for check in checks})
    if len(checks) < FEWEST_LABELS or labelled_tasks < FEWEST_TASKS:
        return None
    names, task_of, repeats = np.unique([a.task for a in answers], return_inverse=True, return_counts=True)
    share = 1 / repeats[task_of]
    effects, strata = [a.effects for a in answers], [a.strata for a in answers]
    masses = share @ np.array([np.bincount(s, np.abs(e), 4) for e, s in zip(effects, strata, strict=True)])

    by_stratum: dict[int, list[Checked]] = defaultdict(list)
    known: dict[int, dict[int, bool]] = defaultdict(dict)
    for check in checks:
        known[check.answer][check.item] = check.overturned
        if effects[check.answer][check.item]:
            by_stratum[strata[check.answer][check.item]].append(check)
    rates, residuals, unseen = np.zeros(4), np.zeros(len(names)), 0.0
    for stratum, mass in enumerate(masses):
        if not (drawn := by_stratum[stratum]):
            unseen += (mass / len(names)) ** 2 / 4
            continue
        sizes = np.array([share[c.answer] * abs(effects[c.answer][c.item]) for c in drawn])
        weights = sizes / [c.chance for c in drawn]
        weights /= weights.sum()
        overturned, tasks = np.array([c.overturned for c in drawn]), task_of[[c.answer for c in drawn]]
        rate = rates[stratum] = weights @ overturned
        leverage = np.bincount(tasks, weights, len(names))
        misses = np.bincount(tasks, weights * (overturned - rate), len(names)) / np.sqrt(np.maximum(1 - leverage, 1e-6))
        residuals += (1 if stratum % 2 else -1) * mass * misses
        unseen += (mass / len(names)) ** 2 * _unseen(rate, 1 / (weights @ weights)) * max(1 - sizes.sum() / mass, 0)

    noise = np.random.default_rng(0)
    scores = [_expected(answer, effects[i], rates[strata[i]], known[i], noise) for i, answer in enumerate(answers)]
    return Corrected(np.bincount(task_of, share * scores), residuals, float(unseen), labelled_tasks)


def draw(answer: Judged, size: int, rng: random.Random) -> dict[int, float]:
    """Draw verdicts of one answer, the weightier ones more often. Returns the chance that each had."""
    sizes = np.abs(answer.effects)
    if len(sizes) <= size:
        return dict.fromkeys(range(len(sizes)), 1.0)
    sizes += 0.25 * sizes.mean() or 1  # a verdict that the clamp hides must still have a chance
    certain = np.zeros(len(sizes), dtype=bool)
    while True:
        chances = np.where(certain, 1, sizes * (size - certain.sum()) / sizes[~certain].sum())
        if chances.max() <= 1 + 1e-9:
            break
        certain |= chances > 1
    order = rng.sample(range(len(sizes)), len(sizes))
    hits = np.searchsorted(np.cumsum(chances[order]), rng.random() + np.arange(size), side="right")
    return {order[hit]: min(float(chances[order[hit]]), 1.0) for hit in np.minimum(hits, len(sizes) - 1)}


def _unseen(rate: float, size: float) -> float:
    """How much more variance a proportion has once pseudo-labels are added, after Agresti and Coull."""
    adjusted = (rate * size + _PRIOR) / (size + 2 * _PRIOR)
    return max(adjusted * (1 - adjusted) / (size + 2 * _PRIOR) - rate * (1 - rate) / size, 0)


def _expected(
    answer: Judged, effects: np.ndarray, rates: np.ndarray, known: dict[int, bool], noise: np.random.Generator
) -> float:
    """The clamped score to expect when each verdict is overturned at its rate."""
    steps = np.array(answer.steps, dtype=float)
    if answer.raw + steps[steps < 0].sum() > -1e-9 and answer.raw + steps[steps > 0].sum() < 1 + 1e-9:
        return float(answer.raw + rates @ steps)
    # Errors interact through the clamp. Only that part is simulated: their single effects are known exactly.
    overturned = noise.random((_DRAWS, len(steps))) < rates
    overturned[:, list(known)] = list(known.values())
    together = np.clip(answer.raw + overturned @ steps, 0, 1) - overturned @ effects
    return float(together.mean() + rates @ effects)
