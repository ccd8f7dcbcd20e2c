"""How well stated confidence matches accuracy."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from transect.records import Estimate, Record
from transect.stats.intervals import mean_interval

BINS = 10


class Prediction(NamedTuple):
    """One answer's stated confidence and its accuracy, both from 0 to 1."""

    confidence: float
    accuracy: float  # a fraction if judges disagree


class ConfidenceBin(Record):
    """The answers whose confidence is at least `low` and below `high`. The last bin includes 1."""

    low: float
    high: float
    answers: int
    confidence: float
    accuracy: float


class ConfidenceCalibration(Record):
    """Over the answers that state a confidence. Each task weighs the same, however many repeats it has.

    Attributes:
        answers: How many state one.
        confidence, accuracy: Their means.
        error: The expected calibration error: the weighted mean, over `bins`, of abs(confidence - accuracy).
        brier: The mean squared difference between an answer's confidence and whether it is right.
        bins: Those of ten equally wide bins that hold an answer.
    """

    answers: int
    confidence: float
    accuracy: float
    error: float
    brier: Estimate
    bins: tuple[ConfidenceBin, ...]


def confidence_calibration(by_task: Sequence[Sequence[Prediction]]) -> ConfidenceCalibration | None:
    """None if no answer states a confidence."""
    tasks = [task for task in by_task if task]
    if not tasks:
        return None
    weighted: dict[int, list[tuple[Prediction, float]]] = defaultdict(list)
    for task in tasks:
        for one in task:
            weighted[min(int(round(one.confidence * BINS, 6)), BINS - 1)].append((one, 1 / len(task)))
    bins = [_bin(index, weighted[index]) for index in sorted(weighted)]
    weights = [sum(weight for _, weight in weighted[index]) for index in sorted(weighted)]
    return ConfidenceCalibration(
        answers=sum(map(len, tasks)),
        confidence=fmean([each.confidence for each in bins], weights),
        accuracy=fmean([each.accuracy for each in bins], weights),
        error=fmean([abs(each.confidence - each.accuracy) for each in bins], weights),
        brier=mean_interval([fmean(map(_squared_error, task)) for task in tasks]),
        bins=tuple(bins),
    )


def _bin(index: int, weighted: Sequence[tuple[Prediction, float]]) -> ConfidenceBin:
    weights = [weight for _, weight in weighted]
    return ConfidenceBin(
        low=index / BINS,
        high=(index + 1) / BINS,
        answers=len(weighted),
        confidence=fmean([one.confidence for one, _ in weighted], weights),
        accuracy=fmean([one.accuracy for one, _ in weighted], weights),
    )


def _squared_error(one: Prediction) -> float:
    """With several judges, the mean over them."""
    return one.accuracy * (1 - one.confidence) ** 2 + (1 - one.accuracy) * one.confidence**2
