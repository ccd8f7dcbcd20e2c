"""A two-parameter item-response model, with priors that keep it finite on a handful of respondents."""

import numpy as np

# The prior on slopes is tight. Free slopes overfit ten systems, and the items that they select rank new systems worse
# than a random choice does.
_SLOPE, _SLOPE_SD, _OFFSET_SD = 1.0, 0.15, 6.0


def fit_items(responses: np.ndarray, ability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's most probable slope and offset in P(pass) = logistic(slope * ability + offset).

    Both arrays are respondents by items, and `responses` lie in 0..1.
    """
    slope, offset = np.full(responses.shape[1], _SLOPE), np.zeros(responses.shape[1])
    for _ in range(100):
        chance = _logistic(slope * ability + offset)
        residual, weight = responses - chance, chance * (1 - chance)
        slope_gradient = (residual * ability).sum(0) - (slope - _SLOPE) / _SLOPE_SD**2
        offset_gradient = residual.sum(0) - offset / _OFFSET_SD**2
        # One Newton step. The negative Hessian is [[ss, so], [so, oo]].
        ss = (weight * ability**2).sum(0) + _SLOPE_SD**-2
        so = (weight * ability).sum(0)
        oo = weight.sum(0) + _OFFSET_SD**-2
        step = np.array([oo * slope_gradient - so * offset_gradient, ss * offset_gradient - so * slope_gradient])
        step /= ss * oo - so**2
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
