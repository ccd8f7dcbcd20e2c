"""The looks of `eval --stop-early` on plain scores, and pairs of equal systems to try them on."""

from typing import NamedTuple

import numpy as np

from transect.stats.paired import Difference, paired_difference, sign_flip_p
from transect.stats.sequential import early_difference, plan_looks, stop_reason


class Replayed(NamedTuple):
    tasks: int
    found: Difference
    reason: str | None


def replay(a, b, margin=None):
    """Where a run stops, if its tasks come in this order."""
    a, b = list(map(float, a)), list(map(float, b))
    *early, last = plan_looks(len(a))
    for look in early:
        found = early_difference(a[: look.tasks], b[: look.tasks], look.level, a)
        if reason := stop_reason(found, margin):
            return Replayed(look.tasks, found, reason)
    found = paired_difference(a, b, last.level)
    return Replayed(last.tasks, found, stop_reason(found, margin))


def finds_a_difference(a, b):
    """Whether `replay` would end on "better" or "worse". It is quicker, since it computes no interval."""
    return any(sign_flip_p(a[: look.tasks], b[: look.tasks]) < look.level for look in plan_looks(len(a)))


def _unchanged(rng, tasks):
    return np.tile(rng.random(tasks) < 0.7, (2, 1)).astype(float)


# Each gives two rows of scores, for A and B.
POPULATIONS = {
    "continuous": lambda rng, tasks: np.clip(rng.beta(6, 3, tasks) + rng.normal(0, 0.05, (2, tasks)), 0, 1),
    "sparse, 80% zeros": lambda rng, tasks: rng.beta(2, 2, (2, tasks)) * (rng.random((2, tasks)) < 0.2),
    "yes or no, 50%": lambda rng, tasks: (rng.random((2, tasks)) < 0.5).astype(float),
    "yes or no, 10%": lambda rng, tasks: (rng.random((2, tasks)) < 0.1).astype(float),
    "yes or no, the same answers": _unchanged,
}
