"""95% intervals for a mean over tasks."""

import math
from collections.abc import Sequence

from transect.records import Estimate

Z = 1.959963984540054  # the normal distribution's 97.5% quantile


def t_quantile(probability: float, degrees: int) -> float:
    """A quantile of Student's t distribution."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, probability))


def wilson(successes: float, n: int) -> Estimate:
    """Wilson's interval for a share of `n` tasks."""
    share = successes / n
    return Estimate(value=share) if n < 2 else _score_interval(share, n, Z)


def mean_interval(values: Sequence[float]) -> Estimate:
    """The mean of one score in 0..1 for each task.

    This is Wilson's interval at the sample size whose yes-or-no variance equals the variance observed. Mid-scale
    it is Student's interval; near 0 or 1, where scores are skewed, it is asymmetric like them and stays within 0..1.
    """
    n = len(values)
    mean = min(max(math.fsum(values) / n, 0.0), 1.0)
    if n < 2:
        return Estimate(value=mean)
    variance = math.fsum((value - mean) ** 2 for value in values) / (n - 1)
    if variance < 1e-18:
        # Equal scores show no spread, yet this share of unseen tasks could still score anything.
        unseen = Z * Z / (n + Z * Z)
        return Estimate(value=mean, low=mean * (1 - unseen), high=mean + (1 - mean) * unseen)
    return _score_interval(mean, n * mean * (1 - mean) / variance, t_quantile(0.975, n - 1))


def pooled_share(counts: Sequence[tuple[int, int]]) -> Estimate | None:
    """The share of all items that are hits, from each task's (hits, items). None if there are no items.

    One task's items are not independent. So this is Wilson's interval at the sample size that the variance between
    tasks implies (Korn and Graubard, 1998), which is never more than the number of items.
    """
    counts = [(hits, items) for hits, items in counts if items]
    if not counts:
        return None
    n, total = len(counts), sum(items for _, items in counts)
    share = sum(hits for hits, _ in counts) / total
    if n < 2 or share in (0, 1):  # with no spread to go by, each task counts as one item
        return wilson(share * n, n)
    variance = math.fsum((hits - share * items) ** 2 for hits, items in counts) * n / (n - 1) / total**2
    size = min(share * (1 - share) / variance, total) if variance else total
    return _score_interval(share, size, t_quantile(0.975, n - 1))


def widened(estimate: Estimate, shift: float, standard_error: float, *, floor: float = 0.0) -> Estimate:
    """The interval with one more independent error, and with room for a bias of anything from 0 to `shift`."""
    if estimate.low is None or estimate.high is None or not (shift or standard_error):
        return estimate
    below = math.hypot(estimate.value - estimate.low, Z * standard_error) - min(shift, 0.0)
    above = math.hypot(estimate.high - estimate.value, Z * standard_error) + max(shift, 0.0)
    return estimate.replace(low=max(estimate.value - below, floor), high=min(estimate.value + above, 1.0))


def _score_interval(share: float, n: float, z: float) -> Estimate:
    centre = (share + z * z / (2 * n)) / (1 + z * z / n)
    half = z * math.sqrt(share * (1 - share) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return Estimate(value=share, low=min(max(centre - half, 0.0), share), high=max(min(centre + half, 1.0), share))
