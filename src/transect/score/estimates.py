"""A metric's mean over tasks, with the kind of interval that suits the metric."""

import math
from collections.abc import Mapping, Sequence

from transect.kinds import is_binary
from transect.records import Estimate
from transect.score.tally import Tally
from transect.stats.intervals import mean_interval, widened, wilson


def estimate(metric: str, values: Sequence[float]) -> Estimate:
    """A metric's mean and interval, from one value for each task."""
    return wilson(math.fsum(values), len(values)) if is_binary(metric) else mean_interval(values)


def estimate_on(tally: Tally, metric: str, scores: Mapping[str, float]) -> Estimate:
    """The same from some of a system's scores, by task. The interval also holds the error of shortened rubrics."""
    return widened(estimate(metric, list(scores.values())), *tally.link_error(metric, scores.keys()))
