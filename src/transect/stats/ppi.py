"""Prediction-powered inference (PPI): a judge's score, corrected by people's labels on a sample of its verdicts.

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

MIN_LABELS = 20
MIN_LABELLED_TASKS = 5
_STRATA = 4  # a positive or a negative criterion, whose overturning lowers or raises the score
_PRIOR = 0.5  # pseudo-labels of each outcome in a stratum: no error in a few labels does not prove a perfect judge
_SIMULATIONS = 100


class JudgedAnswer(NamedTuple):
    """One answer as the judge saw it."""

    task: str
    raw: float  # its score before the clamp to 0..1
    steps: Sequence[float]  # what overturning each verdict would add to `raw`
    faults: Sequence[int] = ()  # the indexes of the verdicts on negative criteria, which have their own error rates

    @property
    def effects(self) -> np.ndarray:
        """What overturning each verdict alone would add to the clamped score."""
        return np.asarray(np.clip(self.raw + np.array(self.steps, dtype=float), 0, 1) - min(max(self.raw, 0), 1))

    @property
    def strata(self) -> np.ndarray:
        """Each verdict's stratum: 1 if overturning it raises the score, else 0, plus 2 for a negative criterion."""
        strata = (np.array(self.steps, dtype=float) > 0).astype(int)
        strata[list(self.faults)] += 2
        return strata


class LabelledVerdict(NamedTuple):
    """A person's label on verdict `item` of answer `answer`, which was drawn with probability `chance`."""

    answer: int
    item: int
    chance: float
    overturned: bool


@dataclass(frozen=True)
class CorrectedScores:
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


def combine(parts: Iterable[tuple[float, CorrectedScores]]) -> CorrectedScores:
    """A weighted sum over the same tasks: weights that add up to 1 pool samples, and +1 with -1 gives a difference."""
    weights, each = zip(*parts, strict=True)
    return CorrectedScores(
        predicted=np.array(weights) @ np.array([part.predicted for part in each]),
        residuals=np.array(weights) @ np.array([part.residuals for part in each]),
        unseen=sum(weight**2 * part.unseen for weight, part in zip(weights, each, strict=True)),
        labelled_tasks=max(part.labelled_tasks for part in each),
    )


def correct(answers: Sequence[JudgedAnswer], labels: Sequence[LabelledVerdict]) -> CorrectedScores | None:
    """Estimate what a person would have scored, tasks in sorted order. None when the labels are too few."""
    labelled_tasks = len({answers[label.answer].task for label in labels})
    if len(labels) < MIN_LABELS or labelled_tasks < MIN_LABELLED_TASKS:
        return None
    task_ids, task_of, repeats = np.unique([a.task for a in answers], return_inverse=True, return_counts=True)
    tasks = len(task_ids)
    share = 1 / repeats[task_of]  # each answer's weight in its task's mean
    effects, strata = [answer.effects for answer in answers], [answer.strata for answer in answers]
    # A stratum's mass is how far the sum of the tasks' scores would move if all its verdicts were overturned.
    masses = share @ np.array([np.bincount(s, np.abs(e), _STRATA) for e, s in zip(effects, strata, strict=True)])

    by_stratum: dict[int, list[LabelledVerdict]] = defaultdict(list)
    known: dict[int, dict[int, bool]] = defaultdict(dict)
    for label in labels:
        known[label.answer][label.item] = label.overturned
        if effects[label.answer][label.item]:
            by_stratum[strata[label.answer][label.item]].append(label)

    rates, residuals, unseen = np.zeros(_STRATA), np.zeros(tasks), 0.0
    for stratum, mass in enumerate(masses):
        drawn = by_stratum[stratum]
        if not drawn:
            unseen += (mass / tasks) ** 2 / 4  # the largest variance that a rate can have
            continue
        sizes = np.array([share[label.answer] * abs(effects[label.answer][label.item]) for label in drawn])
        rate, task_residuals, effective_labels = _overturn_rate(drawn, sizes, task_of)
        rates[stratum] = rate
        raises_score = stratum % 2
        residuals += (1 if raises_score else -1) * mass * task_residuals
        unlabelled_share = max(1 - sizes.sum() / mass, 0)
        unseen += (mass / tasks) ** 2 * _added_variance(rate, effective_labels) * unlabelled_share

    rng = np.random.default_rng(0)
    scores = [_expected_score(a, effects[i], rates[strata[i]], known[i], rng) for i, a in enumerate(answers)]
    return CorrectedScores(np.bincount(task_of, share * scores), residuals, float(unseen), labelled_tasks)


def _overturn_rate(
    labels: Sequence[LabelledVerdict], sizes: np.ndarray, task_of: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """One stratum's rate of overturned verdicts, each task's residual from it, and the effective number of labels.

    Each label is weighted by its effect on the score (`sizes`), over its probability of being drawn.
    """
    weights = sizes / [label.chance for label in labels]
    weights /= weights.sum()
    overturned = np.array([label.overturned for label in labels])
    rate = weights @ overturned
    label_tasks, tasks = task_of[[label.answer for label in labels]], task_of.max() + 1
    leverage = np.bincount(label_tasks, weights, tasks)
    residuals = np.bincount(label_tasks, weights * (overturned - rate), tasks) / np.sqrt(np.maximum(1 - leverage, 1e-6))
    return rate, residuals, 1 / (weights @ weights)


def draw(answer: JudgedAnswer, size: int, rng: random.Random) -> dict[int, float]:
    """Draw verdicts of one answer, those with a larger effect more often. Returns the probability of each."""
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


def _added_variance(rate: float, size: float) -> float:
    """How much more variance a proportion has once pseudo-labels are added, after Agresti and Coull."""
    adjusted = (rate * size + _PRIOR) / (size + 2 * _PRIOR)
    return max(adjusted * (1 - adjusted) / (size + 2 * _PRIOR) - rate * (1 - rate) / size, 0)


def _expected_score(
    answer: JudgedAnswer, effects: np.ndarray, rates: np.ndarray, known: dict[int, bool], rng: np.random.Generator
) -> float:
    """The clamped score to expect when each verdict is overturned at its rate."""
    steps = np.array(answer.steps, dtype=float)
    if answer.raw + steps[steps < 0].sum() > -1e-9 and answer.raw + steps[steps > 0].sum() < 1 + 1e-9:
        return float(answer.raw + rates @ steps)
    # Errors interact through the clamp. Only that part is simulated: their single effects are known exactly.
    overturned = rng.random((_SIMULATIONS, len(steps))) < rates
    overturned[:, list(known)] = list(known.values())
    together = np.clip(answer.raw + overturned @ steps, 0, 1) - overturned @ effects
    return float(together.mean() + rates @ effects)
