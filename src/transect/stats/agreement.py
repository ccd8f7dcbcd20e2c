"""How far raters agree. A statistic that the data cannot define is None, never NaN."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy.special import bdtr, stdtrit

from transect.records import Estimate

_MIN_CLUSTERS = 5  # with fewer, their spread is too uncertain to give an interval


def cohen_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    """Two raters' agreement beyond chance. None when both give one and the same label to everything."""
    size, ours, theirs = len(first), Counter(first), Counter(second)
    chance = sum(count * theirs[label] for label, count in ours.items())
    if chance == size * size:
        return None
    return (size * sum(a == b for a, b in zip(first, second, strict=True)) - chance) / (size * size - chance)


def kappa_interval(
    first: Sequence[Hashable], second: Sequence[Hashable], clusters: Sequence[Hashable]
) -> Estimate | None:
    """Cohen's kappa, with a jackknife interval over the clusters."""
    value = cohen_kappa(first, second)
    if value is None:
        return None
    groups, labels = integer_codes(clusters), integer_codes([*first, *second])
    count, classes = int(groups.max()) + 1, int(labels.max()) + 1
    tables = np.zeros((count, classes, classes))
    np.add.at(tables, (groups, labels[: len(first)], labels[len(first) :]), 1)
    # One observation spread over the table keeps perfect agreement on a few items from looking certain.
    rest = tables.sum(0) - tables + 1 / classes**2
    if count < _MIN_CLUSTERS:
        return Estimate(value=value)
    sizes = rest.sum((1, 2))
    chance = (rest.sum(1) * rest.sum(2)).sum(1) / sizes**2
    agreed = np.trace(rest, axis1=1, axis2=2) / sizes
    variance = (count - 1) * ((agreed - chance) / (1 - chance)).var()
    variance += (1.5 / (len(first) * (1 - chance.mean()))) ** 2  # room for the disagreements that were not drawn
    half = float(stdtrit(count - 1, 0.975) * variance**0.5)
    return Estimate(value=value, low=max(value - half, -1), high=min(value + half, 1))


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Nominal alpha. Each unit holds the labels that it got, however many; one with a single label is ignored."""
    totals: Counter[Hashable] = Counter()
    disagreement = 0.0
    for labels, times in Counter(tuple(unit) for unit in units if len(unit) > 1).items():
        counts = Counter(labels)
        totals.update({label: count * times for label, count in counts.items()})
        disagreement += times * (len(labels) ** 2 - sum(n * n for n in counts.values())) / (len(labels) - 1)
    size = totals.total()
    expected = size * size - sum(n * n for n in totals.values())
    return 1 - (size - 1) * disagreement / expected if expected else None


def pair_agreement(units: Iterable[Sequence[Hashable]]) -> float | None:
    """The chance that two labels of one unit are equal, as a mean over units."""
    counts = Counter(tuple(unit) for unit in units if len(unit) > 1)
    shares = [fmean(a == b for a, b in combinations(unit, 2)) for unit in counts]
    return fmean(shares, list(counts.values())) if counts else None


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the two counts of discordant pairs."""
    size = only_first + only_second
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), size, 0.5))) if size else 1.0


def correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Pearson's, which for two yes-or-no series is phi. None when either is constant."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's, with tied values sharing their mean rank."""
    return correlation(_ranks(first), _ranks(second))


def error_correlation(errors: Sequence[Sequence[bool]]) -> float | None:
    """The mean correlation between two raters' errors on the same items."""
    found = [phi for a, b in combinations(errors, 2) if (phi := correlation(a, b)) is not None]
    return fmean(found) if found else None


def effective_size(raters: int, correlated: float) -> float:
    """How many independent raters a panel is worth (Kish), and never more than its size."""
    return raters / (1 + (raters - 1) * max(correlated, 0))


def integer_codes(values: Sequence[Hashable]) -> np.ndarray:
    """Number the distinct values in order of appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=int)


def _ranks(values: Sequence[float]) -> list[float]:
    rounded = [round(value, 12) for value in values]  # equal scores that were summed in another order still tie
    return [sum(x < value for x in rounded) + rounded.count(value) / 2 for value in rounded]
