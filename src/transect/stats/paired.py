"""Two systems on the same tasks: a sign-flip test, and the interval that agrees with it."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from transect.records import Estimate, Record
from transect.stats.intervals import t_quantile

Conclusion = Literal["better", "worse", "unclear"]  # of B, compared with A

ALPHA = 0.05
MIN_TASKS = 6  # for a paired test to be significant: with five tasks that differ, the smallest possible p is 1/16
_EXACT_UP_TO = 14  # tasks; every assignment of signs is tried
_DRAWS = 19_999
_NORMAL_FROM = 1_000  # tasks; here the sign-flip distribution is normal for every purpose
_TIE = 1e-12


class Difference(Record):
    """B minus A, as a mean over tasks."""

    tasks: int
    estimate: Estimate
    p_value: float
    detectable: float | None  # the smallest true difference detected at 80% power; None if the gaps do not vary

    @property
    def verdict(self) -> Conclusion:
        return _conclusion(self.estimate.value, self.p_value)


class PairTest(NamedTuple):
    """One pair among several systems."""

    difference: float  # B minus A
    p_value: float  # corrected for testing all pairs

    @property
    def verdict(self) -> Conclusion:
        return _conclusion(self.difference, self.p_value)


def paired_difference(a: Sequence[float], b: Sequence[float], level: float = ALPHA) -> Difference:
    """B minus A, from one score in 0..1 for each task and system.

    A stricter `level` widens the interval, and scales the p-value so that it can still be compared with `ALPHA`.
    At level 0 there is no test.
    """
    gaps = _gaps(a, b)
    n = len(gaps)
    mean = math.fsum(gaps) / n
    if n < 2 or not level:
        return Difference(tasks=n, estimate=Estimate(value=mean), p_value=1.0, detectable=None)
    error = float(gaps.std(ddof=1)) / math.sqrt(n)
    low, high = _interval(gaps, mean, error, level)
    detectable = (t_quantile(1 - level / 2, n - 1) + t_quantile(0.8, n - 1)) * error
    return Difference(
        tasks=n,
        estimate=Estimate(value=mean, low=max(min(low, mean), -1.0), high=min(max(high, mean), 1.0)),
        p_value=_scaled(sign_flip_p(a, b), level),
        detectable=min(detectable, 1.0) if error > _TIE else None,
    )


def sign_flip_p(a: Sequence[float], b: Sequence[float]) -> float:
    """The two-sided p-value. A flip that ties with the observed sum counts, so equal systems give 1."""
    gaps = _gaps(a, b)
    sizes = np.abs(gaps[gaps != 0])
    if not len(sizes):
        return 1.0
    observed = abs(math.fsum(gaps))
    z = observed / math.sqrt(float(sizes @ sizes))
    if len(sizes) >= _NORMAL_FROM:
        return math.erfc(z / math.sqrt(2))
    as_extreme = int(np.sum(np.abs(2 * _subset_sums(sizes) - sizes.sum()) >= observed - 1e-9))
    if len(sizes) <= _EXACT_UP_TO:
        return float(as_extreme / 2 ** len(sizes))
    # Hoeffding's bound reaches smaller p-values than the draws can. Holm's correction needs them with many systems.
    return min((as_extreme + 1) / (_DRAWS + 1), 2 * math.exp(-z * z / 2))


def all_pairs(scores: Mapping[str, Sequence[float]], level: float = ALPHA) -> dict[tuple[str, str], PairTest]:
    """Test every pair of systems, with Holm's correction. Each system has one score for each of the same tasks.

    The keys are (A, B), where A comes before B in `scores`. `level` is as in `paired_difference`.
    """
    pairs = list(combinations(scores, 2))
    p_values = holm([_scaled(sign_flip_p(scores[a], scores[b]), level) for a, b in pairs])
    return {
        (a, b): PairTest(fmean(scores[b]) - fmean(scores[a]), p_value)
        for (a, b), p_value in zip(pairs, p_values, strict=True)
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(highest, 1.0)
    return adjusted


def _scaled(p_value: float, level: float) -> float:
    return min(p_value * (ALPHA / level), 1.0) if level else 1.0


def _conclusion(difference: float, p_value: float) -> Conclusion:
    if p_value >= ALPHA:
        return "unclear"
    return "better" if difference > 0 else "worse"


def _gaps(a: Sequence[float], b: Sequence[float]) -> NDArray[np.float64]:
    gaps = np.array([after - before for before, after in zip(a, b, strict=True)], dtype=float)
    gaps[np.abs(gaps) < _TIE] = 0
    return gaps[np.lexsort((gaps, np.abs(gaps)))]  # sorted, so that the order of tasks changes no draw


def _interval(gaps: NDArray[np.float64], mean: float, error: float, level: float) -> tuple[float, float]:
    """The shifts that the test does not reject: quantiles of the means of subsets of tasks (Hartigan, 1969)."""
    if not gaps.any():
        return 0.0, 0.0
    if len(gaps) >= _NORMAL_FROM:
        half = t_quantile(1 - level / 2, len(gaps) - 1) * error
        return mean - half, mean + half
    sizes = _subsets(len(gaps)).sum(axis=1)
    means = np.sort(_subset_sums(gaps)[sizes > 0] / sizes[sizes > 0])
    outside = int((len(means) + 1) * level / 2)
    if not outside:  # with so few tasks, no shift can be rejected
        return -1.0, 1.0
    return float(means[outside - 1]), float(means[-outside])


def _subset_sums(values: NDArray[np.float64]) -> NDArray[np.float64]:
    subsets = _subsets(len(values))
    return np.concatenate([subsets[start : start + 2048] @ values for start in range(0, len(subsets), 2048)])


@lru_cache(maxsize=4)
def _subsets(n: int) -> NDArray[np.uint8]:
    """Subsets of n tasks as rows of 0 and 1: all of them, or a fixed random sample when they are too many."""
    if n <= _EXACT_UP_TO:
        return ((np.arange(2**n)[:, None] >> np.arange(n)) & 1).astype(np.uint8)
    bits = np.frombuffer(np.random.default_rng(0).bytes(_DRAWS * ((n + 7) // 8)), np.uint8)
    return np.unpackbits(bits.reshape(_DRAWS, -1), axis=1, count=n)
