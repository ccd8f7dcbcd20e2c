"""Shorten rubrics: filter criteria by the judges' agreement, select by information, and link back to the full scale."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from scipy.special import betainc

from transect.records import Rubric, ScoreLink
from transect.stats.irt import fit_items, information

_PRIOR = (4.0, 1.0)  # agreements and disagreements that a criterion starts with
_RELIABLE, _SURE = 0.75, 0.8  # drop a criterion when it is this sure that the judges' agreement is under that
_SYSTEM_WEIGHT = 10  # the link is fitted mostly for systems' means, and somewhat for single tasks


@dataclass(frozen=True)
class Evidence:
    """One task's verdicts. The arrays are systems by criteria."""

    rubric: Rubric
    systems: np.ndarray  # the number of each row's system
    met: np.ndarray  # the share of repeats, judges and passes
    agreed: np.ndarray  # over answers that several judges graded, the sum of the shares of their pairs that agree
    compared: np.ndarray  # how many such answers each system has
    cost: np.ndarray  # of grading each criterion

    def only(self, systems: Sequence[int]) -> "Evidence":
        rows = np.isin(self.systems, systems)
        return Evidence(
            self.rubric, self.systems[rows], self.met[rows], self.agreed[rows], self.compared[rows], self.cost
        )

    @cached_property
    def weights(self) -> np.ndarray:
        return np.array([criterion.weight for criterion in self.rubric.criteria])

    @cached_property
    def worth(self) -> np.ndarray:
        """What each criterion adds to the score."""
        return np.asarray(self.weights / (self.weights[self.weights > 0].sum() or 1))

    @cached_property
    def severe(self) -> np.ndarray:
        """Faults that cost a tenth of the score, or two and a half times the weightiest merit."""
        return np.asarray((self.worth <= -0.1) | (self.weights <= -2.5 * max(self.weights.max(), 1e-9)))

    @cached_property
    def reliability(self) -> np.ndarray:
        """The posterior mean of the judges' agreement on each criterion; 1 when no two judges met."""
        if not self.compared.any():
            return np.ones(len(self.weights))
        return np.asarray((_PRIOR[0] + self.agreed.sum(0)) / (sum(_PRIOR) + self.compared.sum()))

    @cached_property
    def disputed(self) -> np.ndarray:
        agreed = self.agreed.sum(0)
        doubt = betainc(_PRIOR[0] + agreed, _PRIOR[1] + self.compared.sum() - agreed, _RELIABLE)
        return np.asarray((doubt > _SURE) & ~self.severe)

    @cached_property
    def usable(self) -> bool:
        return len(self.systems) > 1 and bool((self.weights > 0).any())

    def weights_in(self, rubric: Rubric) -> np.ndarray:
        """Each criterion's weight in a shortened rubric, where a dropped one has 0."""
        given = {criterion.id: criterion.weight for criterion in rubric.criteria}
        return np.array([given.get(criterion.id, 0.0) for criterion in self.rubric.criteria])

    def scores(self, rubric: Rubric | None = None) -> np.ndarray:
        """Each system's score under the full rubric, or under a shortened one."""
        weights, rubric = self.weights_in(rubric) if rubric else self.weights, rubric or self.rubric
        raw = self.met @ weights / (weights[weights > 0].sum() or np.inf)
        if rubric.link:
            raw = rubric.link.intercept * self.earned(weights != 0) + rubric.link.slope * raw
        return np.asarray(np.clip(raw, 0, 1))

    def earned(self, kept: np.ndarray) -> np.ndarray:
        """Whether each system meets any of the kept merits."""
        return np.asarray(np.minimum(self.met @ (kept & (self.weights > 0)), 1))


def calibrate(tasks: Sequence[Evidence], budget: float) -> list[Rubric]:
    """The most telling rubrics whose criteria cost `budget` in all."""
    return link(tasks, select(tasks, informativeness(tasks), budget))


def informativeness(tasks: Sequence[Evidence]) -> list[np.ndarray]:
    """Each criterion's item-response information about the answers that were seen, in squared points of score."""
    gaps = [task.scores() - task.scores().mean() if task.usable else np.zeros(1) for task in tasks]
    spread = float(np.concatenate(gaps).std()) or 1
    found = []
    for task, gap in zip(tasks, gaps, strict=True):
        if not task.usable:
            found.append(np.zeros(len(task.weights)))
            continue
        ability = np.broadcast_to(gap[:, None] / spread, task.met.shape)
        slope, offset = fit_items(np.where(task.weights < 0, 1 - task.met, task.met), ability)
        found.append(information(slope, offset, ability).mean(0) * (task.worth * task.reliability) ** 2)
    return found


def select(
    tasks: Sequence[Evidence], merits: Sequence[np.ndarray], budget: float, *, even: bool = True, anchored: bool = True
) -> list[np.ndarray]:
    """Which criteria to keep, greedily by merit for cost. With `even`, a task's further criteria count for less.

    Whatever the budget, every task keeps its severe faults, its best positive criterion and, if `anchored`, its
    easiest. A task that fewer than two systems answered stays whole.
    """
    typical = float(np.concatenate(merits).mean()) or 1
    kept, gains = [], []
    for task, merit, anchor in zip(tasks, merits, _anchors(tasks), strict=True):
        order = np.lexsort((-merit / task.cost, task.disputed))
        keep = task.severe.copy() if task.usable else np.ones(len(merit), dtype=bool)
        keep[order[task.weights[order] > 0][:1]] = True
        keep[anchor] |= anchored
        gain = merit.copy()
        if even:  # the gain in log information, which is the relative gain in precision
            gain[order] /= np.cumsum(merit[order]) - merit[order] / 2 + 10 * typical
        kept.append(keep)
        gains.append(np.where(task.disputed, -np.inf, gain / task.cost))
    chosen, gain, cost = np.concatenate(kept), np.concatenate(gains), np.concatenate([task.cost for task in tasks])
    queue = np.argsort(-gain, kind="stable")
    queue = queue[~chosen[queue] & (gain[queue] > -np.inf)]
    chosen[queue[cost[chosen].sum() + np.cumsum(cost[queue]) <= budget * (1 + 1e-9)]] = True
    return np.split(chosen, np.cumsum([len(keep) for keep in kept])[:-1])


def _anchors(tasks: Sequence[Evidence]) -> list[np.ndarray]:
    """Each task's easiest merit, which tells a report that misses all the hard ones from one that is worth nothing.

    Many merits are met by every system that was seen. Of those, one on the easiest axis is likeliest to be met again.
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


def link(tasks: Sequence[Evidence], kept: Sequence[np.ndarray]) -> list[Rubric]:
    """Weight what is kept, and map its score to the full scale: an intercept for each task, and one stretch for all.

    A severe fault is left out of the stretch, so that it costs exactly what it did.
    """
    parts = {}
    for index, (task, keep) in enumerate(zip(tasks, kept, strict=True)):
        if task.usable and not (keep.all() and (task.reliability == 1).all()):
            ordinary = task.worth * ~task.severe
            parts[index] = task.met @ (ordinary * task.reliability * keep), task.met @ ordinary
    stretch = _stretch([(tasks[index].systems, short, full) for index, (short, full) in parts.items()])
    rubrics = [task.rubric for task in tasks]
    for index, (short, full) in parts.items():
        task = tasks[index]
        weights = np.where(task.severe, task.weights / stretch, task.weights * task.reliability) * kept[index]
        criteria = tuple(
            criterion if weight == criterion.weight else criterion.replace(weight=float(f"{weight:.6g}"))
            for criterion, weight, keep in zip(task.rubric.criteria, weights.tolist(), kept[index], strict=True)
            if keep
        )
        slope = stretch * weights[weights > 0].sum() / task.weights[task.weights > 0].sum()
        intercept = (full.mean() - stretch * short.mean()) / (task.earned(kept[index]).mean() or 1)
        rubrics[index] = Rubric(criteria=criteria, link=ScoreLink(intercept=round(intercept, 6), slope=round(slope, 6)))
    return rubrics


def _stretch(tasks: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> float:
    """The slope of the full score on the kept part. It is at least 1: what is kept counts for no less than before."""
    if not tasks:
        return 1.0
    systems = np.concatenate([numbers for numbers, _, _ in tasks])
    short = np.concatenate([x - x.mean() for _, x, _ in tasks])
    full = np.concatenate([y - y.mean() for _, _, y in tasks])
    means = (np.bincount(systems, short) / np.maximum(np.bincount(systems), 1))[systems]
    lever = short + _SYSTEM_WEIGHT * means
    return max(float(lever @ full / (lever @ short)), 1.0) if lever @ short > 1e-12 else 1.0
