"""A paired test that may stop early: it is made at a few fixed looks, which share the 5% error rate.

A look's interval holds however that look came to be the last one. So it also serves for another baseline or margin.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from statistics import stdev
from typing import Literal

from transect.records import Look, digest
from transect.stats.paired import ALPHA, Difference, paired_difference

StopReason = Literal["better", "worse", "within-margin"]

# Each look's share of the tasks in percent, and its level. The levels add up to more than 5% because the looks
# share tasks: for normal scores, the chance of a false alarm at any of them is 4.6%.
_EARLY_LOOKS = ((15, 0.002), (25, 0.004), (35, 0.006), (50, 0.01), (70, 0.014))
_LAST_LEVEL = 0.032
_Z = 1.96


def plan_looks(tasks: int) -> tuple[Look, ...]:
    """The looks for this many tasks. One that is too small to reach its level is left out."""
    early = [Look(tasks=math.ceil(tasks * share / 100), level=level) for share, level in _EARLY_LOOKS]
    early = [look for look in early if 2 * 0.5**look.tasks < look.level]
    return *early, Look(tasks=tasks, level=_LAST_LEVEL if early else ALPHA)


def seeded_order(task_ids: Iterable[str], seed: int) -> tuple[str, ...]:
    """A random order that depends only on the ids and the seed, and so is the same on every machine."""
    return tuple(sorted(task_ids, key=lambda task_id: digest(f"{seed}:{task_id}")))


def early_difference(a: Sequence[float], b: Sequence[float], level: float, baseline: Collection[float]) -> Difference:
    """B minus A at a look before the last. `baseline` has the other system's scores on all the tasks, run or not.

    Fifteen ties do not show that B never loses a whole task. So the interval is widened to Wilson's for rare, large
    changes, except on a side where that would contradict the verdict.
    """
    found = paired_difference(a, b, level)
    mean, low, high = found.estimate.value, found.estimate.low, found.estimate.high
    if low is None or high is None:
        return found
    # A task can lose all of its score, or gain all of the rest.
    change = max(_size_weighted_mean(baseline), _size_weighted_mean([1 - score for score in baseline]))
    unseen = _Z**2 * change / (2 * len(a))
    spread = _Z * stdev(after - before for before, after in zip(a, b, strict=True)) / math.sqrt(len(a))
    half = unseen + math.hypot(unseen, spread)
    if found.verdict != "better":
        low = max(min(low, mean - half), -1.0)
    if found.verdict != "worse":
        high = min(max(high, mean + half), 1.0)
    return found.replace(estimate=found.estimate.replace(low=low, high=high))


def stop_reason(found: Difference, margin: float | None) -> StopReason | None:
    """What a look has shown, if that is enough to stop. `margin` is a fraction, like the scores."""
    if found.verdict == "better":
        return "better"
    if margin is not None and found.estimate.low is not None and found.estimate.low >= -margin:
        return "within-margin"
    # A loss that looks smaller than the margin may yet be shown to be within it.
    if found.verdict == "worse" and (margin is None or found.estimate.value < -margin):
        return "worse"
    return None


def _size_weighted_mean(values: Collection[float]) -> float:
    total = math.fsum(values)
    return math.fsum(value * value for value in values) / total if total else 0.0
