"""A regression test of whether one factor, such as length, affects verdicts when the others are held fixed."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from transect.stats.agreement import integer_codes

_MIN_CLUSTERS = 10  # clusters in which the cause varies


class Effect(NamedTuple):
    """A regression coefficient, and the two-sided p-value of its being 0."""

    value: float
    p_value: float


def effect(
    outcome: Sequence[float],
    cause: Sequence[float],
    clusters: Sequence[Hashable],
    controls: Sequence[Sequence[float]] = (),
) -> Effect | None:
    """The least-squares coefficient of `cause`, with a score test that is clustered. No intercept is added.

    The test takes its variance under the null, so it stays valid with few errors, where a Wald test does not. With a
    constant cause it is McNemar's test for clustered pairs.
    None when the cause is collinear with the controls, or varies in too few clusters.
    """
    y, x, groups = np.array(outcome, dtype=float), np.array(cause, dtype=float), integer_codes(clusters)
    if len(set(groups[x != 0])) < _MIN_CLUSTERS:
        return None
    if controls:
        held, both = np.array(controls, dtype=float).T, np.column_stack([y, x])
        y, x = (both - held @ np.linalg.lstsq(held, both, rcond=None)[0]).T
    if x @ x < 1e-9:
        return None
    scores = np.bincount(groups, x * y)
    spread = float(scores @ scores)
    if spread < 1e-18:
        return Effect(0.0, 1.0)
    return Effect(float(x @ y / (x @ x)), math.erfc(abs(scores.sum()) / math.sqrt(2 * spread)))
