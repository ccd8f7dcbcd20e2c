"""Two groups of different tasks: the Mann-Whitney rank-sum test."""

from collections.abc import Sequence


def rank_sum_p(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p-value, by the normal approximation with ties. Values that differ only by rounding are tied."""
    from scipy.stats import mannwhitneyu

    groups = [[round(value, 9) for value in group] for group in (first, second)]
    if len({*groups[0], *groups[1]}) == 1:
        return 1.0
    return float(mannwhitneyu(*groups, method="asymptotic").pvalue)
