"""Find the slices that moved apart from the other tasks, from one version to the next.

A history tests every slice at every version. The sign-flip test of `compare --by` cannot survive that correction: on
ten tasks its smallest p-value is 0.002. So a slice's changes are ranked against those of the other tasks, which can.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from transect import display
from transect.display import count, interval
from transect.records import Estimate, Record
from transect.score.slices import Facets, tasks_by_value
from transect.stats.paired import ALPHA, MIN_TASKS, Conclusion, paired_difference, sign_flip_p
from transect.stats.rank_sum import rank_sum_p

Slices = Mapping[tuple[str, str], Sequence[str]]  # the tasks of each field and value
_MIN_SLICE = MIN_TASKS - 1  # the direction is known, so one task fewer can be significant


class SliceChange(Record):
    """A slice's paired change at one version. `p_value` is corrected for every slice at every version."""

    field: str
    value: str
    task_ids: tuple[str, ...]
    difference: Estimate
    p_value: float
    verdict: Conclusion

    def __str__(self) -> str:
        change = f"{interval(self.difference, signed=True)} points on {count(len(self.task_ids), 'task')}"
        return f"{self.field}={self.value} is {self.verdict}: {change}, {display.p_value(self.p_value, labelled=True)}"


class _Candidate(NamedTuple):
    p_value: float
    size: float  # of the mean change
    name: tuple[str, str]


def testable_slices(facets: Facets, by: Sequence[str]) -> Slices:
    """The slices of these fields that have enough tasks, and not all. Of two with the same tasks, the first."""
    names: dict[tuple[str, ...], tuple[str, str]] = {}
    for field in by:
        for value, tasks in tasks_by_value(facets, field).items():
            if _MIN_SLICE <= len(tasks) < len(facets):
                names.setdefault(tuple(tasks), (field, value))
    return {name: tasks for tasks, name in names.items()}


def moved_slices(
    before: Mapping[str, float], after: Mapping[str, float], slices: Slices, steps: int, level: float
) -> tuple[SliceChange, ...]:
    """The slices that moved between two versions' scores. `steps` is the number of such pairs in the history.

    `level` is that of the look if either version stopped early, and scales the p-values as in `paired_difference`.
    Once a slice is found its tasks are set aside, so that a slice which only overlaps it is not named too.
    """
    changes = {task: after[task] - before[task] for task in after if task in before}
    left, found = dict(changes), []
    while level and (candidates := [one for name, tasks in slices.items() if (one := _test(name, tasks, left))]):
        best = min(candidates, key=lambda one: (one.p_value, -one.size))
        p_value = best.p_value * len(slices) * steps * (ALPHA / level)
        if p_value >= ALPHA:
            break
        tasks = [task for task in slices[best.name] if task in changes]
        old, new = [before[task] for task in tasks], [after[task] for task in tasks]
        difference = paired_difference(old, new, level).estimate
        field, value = best.name
        verdict: Conclusion = "better" if difference.value > 0 else "worse"
        found.append(
            SliceChange(
                field=field, value=value, task_ids=tuple(tasks), difference=difference, p_value=p_value, verdict=verdict
            )
        )
        left = {task: change for task, change in left.items() if task not in tasks}
    return tuple(found)


def _test(name: tuple[str, str], tasks: Sequence[str], changes: Mapping[str, float]) -> _Candidate | None:
    """None unless the slice itself moved, further than the other tasks did and in the direction away from them."""
    members = set(tasks)
    inside = [change for task, change in changes.items() if task in members]
    outside = [change for task, change in changes.items() if task not in members]
    if len(inside) < _MIN_SLICE or not outside or abs(fmean(inside)) <= abs(fmean(outside)):
        return None
    p_value = rank_sum_p(inside, outside)
    if p_value >= ALPHA or sign_flip_p([0.0] * len(inside), inside) >= 2 * ALPHA:  # one-sided
        return None
    return _Candidate(p_value, abs(fmean(inside)), name)
