"""Shorten rubrics: filter criteria by the judges' agreement, select by variance, and link back to the full scale."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from scipy.special import betainc

from transect.records import Rubric, ScoreLink
from transect.rubrics.score import positive_weight

_PRIOR = (4.0, 1.0)  # agreements and disagreements that a criterion starts with
# A criterion is disputed if, with this confidence, the judges agree on it less often than this.
_CONFIDENCE = 0.8
_MIN_AGREEMENT = 0.75
_SYSTEM_WEIGHT = 10  # the link is fitted mostly for systems' means, and somewhat for single tasks


@dataclass(frozen=True)
class TaskVerdicts:
    """One task's verdicts. The arrays are systems by criteria."""

    rubric: Rubric
    systems: np.ndarray  # the number of each row's system
    met: np.ndarray  # the share of repeats, judges and passes
    agreed: np.ndarray  # over answers that several judges graded, the sum of the shares of their pairs that agree
    compared: np.ndarray  # how many such answers each system has
    cost: np.ndarray  # of grading each criterion

    def only(self, systems: Sequence[int]) -> "TaskVerdicts":
        """The verdicts on some of the systems."""
        rows = np.isin(self.systems, systems)
        return TaskVerdicts(
            self.rubric, self.systems[rows], self.met[rows], self.agreed[rows], self.compared[rows], self.cost
        )

    @cached_property
    def weights(self) -> np.ndarray:
        return np.array([criterion.weight for criterion in self.rubric.criteria])

    @cached_property
    def worth(self) -> np.ndarray:
        """What each criterion adds to the score."""
        return np.asarray(self.weights / (positive_weight(self.rubric.criteria) or 1))

    @cached_property
    def severe(self) -> np.ndarray:
        """Negative criteria that cost a tenth of the score, or 2.5 times the largest positive weight."""
        return np.asarray((self.worth <= -0.1) | (self.weights <= -2.5 * max(self.weights.max(), 1e-9)))

    @cached_property
    def reliability(self) -> np.ndarray:
        """The posterior mean of the judges' agreement on each criterion; 1 when no answer had two judges."""
        if not self.compared.any():
            return np.ones(len(self.weights))
        return np.asarray((_PRIOR[0] + self.agreed.sum(0)) / (sum(_PRIOR) + self.compared.sum()))

    @cached_property
    def disputed(self) -> np.ndarray:
        """Criteria on which the judges probably disagree too often. A severe one is kept all the same."""
        agreed = self.agreed.sum(0)
        chance_unreliable = betainc(_PRIOR[0] + agreed, _PRIOR[1] + self.compared.sum() - agreed, _MIN_AGREEMENT)
        return np.asarray((chance_unreliable > _CONFIDENCE) & ~self.severe)

    @cached_property
    def usable(self) -> bool:
        """Whether the task can be shortened: it has two systems and a positive criterion."""
        return len(self.systems) > 1 and bool((self.weights > 0).any())

    def weights_in(self, rubric: Rubric) -> np.ndarray:
        """Each criterion's weight in a shortened rubric, where a dropped one has 0."""
        given = {criterion.id: criterion.weight for criterion in rubric.criteria}
        return np.array([given.get(criterion.id, 0.0) for criterion in self.rubric.criteria])

    def scores(self, rubric: Rubric | None = None) -> np.ndarray:
        """Each system's score under the full rubric, or under a shortened one."""
        weights = self.weights_in(rubric) if rubric else self.weights
        rubric = rubric or self.rubric
        raw = self.met @ weights / (weights[weights > 0].sum() or np.inf)
        if rubric.link:
            raw = rubric.link.intercept * self.earned(weights != 0) + rubric.link.slope * raw
        return np.asarray(np.clip(raw, 0, 1))

    def earned(self, kept: np.ndarray) -> np.ndarray:
        """Whether each system meets any of the kept positive criteria."""
        return np.asarray(np.minimum(self.met @ (kept & (self.weights > 0)), 1))


def calibrate(tasks: Sequence[TaskVerdicts], budget: float) -> list[Rubric]:
    """The rubrics that best tell systems apart, among those whose criteria cost `budget` in all."""
    return link(tasks, select(tasks, variances(tasks), budget))


def variances(tasks: Sequence[TaskVerdicts]) -> list[np.ndarray]:
    """How much each criterion's part of the score varies between systems.

    An item-response model ranked held-out systems no better than this, on 16 runs of DRACO.
    """
    return [
        task.met.var(0) * (task.worth * task.reliability) ** 2 if task.usable else np.zeros(len(task.weights))
        for task in tasks
    ]


def select(
    tasks: Sequence[TaskVerdicts],
    priorities: Sequence[np.ndarray],
    budget: float,
    *,
    anchored: bool = True,
) -> list[np.ndarray]:
    """Which criteria to keep, greedily by priority per cost.

    Whatever the budget, every task keeps its severe negative criteria, its best positive criterion and, if `anchored`,
    its easiest. A task that fewer than two systems answered stays whole.
    """
    kept, gains = [], []
    for task, priority, easiest in zip(tasks, priorities, _easiest_positives(tasks), strict=True):
        order = np.lexsort((-priority / task.cost, task.disputed))
        keep = task.severe.copy() if task.usable else np.ones(len(priority), dtype=bool)
        keep[order[task.weights[order] > 0][:1]] = True
        keep[easiest] |= anchored
        kept.append(keep)
        gains.append(np.where(task.disputed, -np.inf, priority / task.cost))
    chosen, gain, cost = np.concatenate(kept), np.concatenate(gains), np.concatenate([task.cost for task in tasks])
    queue = np.argsort(-gain, kind="stable")
    queue = queue[~chosen[queue] & (gain[queue] > -np.inf)]
    chosen[queue[cost[chosen].sum() + np.cumsum(cost[queue]) <= budget * (1 + 1e-9)]] = True
    return np.split(chosen, np.cumsum([len(keep) for keep in kept])[:-1])


def _easiest_positives(tasks: Sequence[TaskVerdicts]) -> list[np.ndarray]:
    """Each task's easiest positive criterion. It separates a report that misses the hard ones from a worthless one.

    Many criteria are met by every system that was seen. Of those, one on the easiest axis is likeliest to be met again.
    """
    rates = [task.met.sum(0) / max(len(task.systems), 1) for task in tasks]
    by_axis = defaultdict(list)
    for task, each in zip(tasks, rates, strict=True):
        for criterion, rate in zip(task.rubric.criteria, each.tolist(), strict=True):
            by_axis[criterion.axis, criterion.weight > 0].append(rate)
    ease = {group: fmean(each) for group, each in by_axis.items()}
    found = []
    for task, each in zip(tasks, rates, strict=True):
        of_axis = np.array([ease[criterion.axis, criterion.weight > 0] for criterion in task.rubric.criteria])
        order = np.lexsort((task.cost, -of_axis, -each, task.disputed))
        found.append(order[task.weights[order] > 0][:1])
    return found


def link(tasks: Sequence[TaskVerdicts], kept: Sequence[np.ndarray]) -> list[Rubric]:
    """Weight what is kept, and map its score to the full scale: an intercept for each task, and one slope for all.

    A severe negative criterion is exempt from the slope, so that it costs exactly what it did.
    """
    parts = {}  # for each task that changes: each system's score on what is kept, and on everything
    for index, (task, keep) in enumerate(zip(tasks, kept, strict=True)):
        if task.usable and not (keep.all() and (task.reliability == 1).all()):
            ordinary = task.worth * ~task.severe
            parts[index] = task.met @ (ordinary * task.reliability * keep), task.met @ ordinary
    common_slope = _common_slope([(tasks[index].systems, short, full) for index, (short, full) in parts.items()])
    rubrics = [task.rubric for task in tasks]
    for index, (short, full) in parts.items():
        rubrics[index] = _shortened(tasks[index], kept[index], common_slope, full.mean() - common_slope * short.mean())
    return rubrics


def _shortened(task: TaskVerdicts, kept: np.ndarray, common_slope: float, shortfall: float) -> Rubric:
    """One task's shortened rubric. `shortfall` is the part of the mean score that the slope does not make up."""
    weights = np.where(task.severe, task.weights / common_slope, task.weights * task.reliability) * kept
    criteria = tuple(
        criterion if weight == criterion.weight else criterion.replace(weight=float(f"{weight:.6g}"))
        for criterion, weight, keep in zip(task.rubric.criteria, weights.tolist(), kept, strict=True)
        if keep
    )
    slope = common_slope * weights[weights > 0].sum() / positive_weight(task.rubric.criteria)
    intercept = shortfall / (task.earned(kept).mean() or 1)
    line = ScoreLink(intercept=round(intercept, 6), slope=round(slope, 6))
    linked = task.scores(Rubric(criteria=criteria, link=line))
    # A new system's error is larger than that of the systems whose mean the intercept was fitted to.
    count = len(task.systems)
    error = np.sqrt(np.mean((linked - task.scores()) ** 2) * (count + 1) / (count - 1))
    return Rubric(criteria=criteria, link=line.replace(mean=round(linked.mean(), 6), error=round(error, 6)))


def _common_slope(tasks: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> float:
    """The slope of the full score on the kept part. It is at least 1: what is kept counts for no less than before."""
    if not tasks:
        return 1.0
    systems = np.concatenate([numbers for numbers, _, _ in tasks])
    short = np.concatenate([x - x.mean() for _, x, _ in tasks])
    full = np.concatenate([y - y.mean() for _, _, y in tasks])
    means = (np.bincount(systems, short) / np.maximum(np.bincount(systems), 1))[systems]
    instrument = short + _SYSTEM_WEIGHT * means
    return max(float(instrument @ full / (instrument @ short)), 1.0) if instrument @ short > 1e-12 else 1.0
