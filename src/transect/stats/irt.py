"""A two-parameter item-response model, with priors that keep it finite on a handful of respondents."""

import numpy as np

# Slopes are held close together. Fitted freely on ten systems they single out whatever sets those ten apart, and
# the items so chosen rank new systems worse than a random draw does.
_SLOPE, _SLOPE_SD, _OFFSET_SD = 1.0, 0.15, 6.0


def fit_items(responses: np.ndarray, ability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's most probable slope and offset in P(pass) = logistic(slope * ability + offset).

    Both arrays are respondents by items, and `responses` lie in 0..1.
    """
    slope, offset = np.full(responses.shape[1], _SLOPE), np.zeros(responses.shape[1])
    for _ in range(100):
        chance = _logistic(slope * ability + offset)
        miss, weight = responses - chance, chance * (1 - chance)
        by_slope = (miss * ability).sum(0) - (slope - _SLOPE) / _SLOPE_SD**2
        by_offset = miss.sum(0) - offset / _OFFSET_SD**2
        ss = (weight * ability**2).sum(0) + _SLOPE_SD**-2
        so = (weight * ability).sum(0)
        oo = weight.sum(0) + _OFFSET_SD**-2
        step = np.array([oo * by_slope - so * by_offset, ss * by_offset - so * by_slope]) / (ss * oo - so**2)
        size = np.abs(step).max(0)
        step /= np.maximum(size, 1)  # a full Newton step overshoots on an item that everyone passes
        slope, offset = slope + step[0], offset + step[1]
        if size.max(initial=0) < 1e-6:
            break
    return slope, offset


def information(slope: np.ndarray, offset: np.ndarray, ability: np.ndarray) -> np.ndarray:
    """Fisher information of each item at each ability. An item that weaker respondents pass more often has none."""
    chance = _logistic(slope * ability + offset)
    return np.asarray(np.maximum(slope, 0) ** 2 * chance * (1 - chance))


def _logistic(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))
