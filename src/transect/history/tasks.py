"""Flaky tasks, and tasks that newly fail. Both are told from the ordinary noise of the same history.

These are rules for where to look, not tests at a stated level. `benchmarks/history.py` measures how often they err.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from transect.records import Record

RECENT_VERSIONS = 20  # only these count, so that a task which has settled stops being flaky
_NOISY_TASK = 0.75  # the noise is that of the task at this quantile
_SWING_IN_DEVIATIONS = 5.5
_FALL_IN_ERRORS = 4.5
_MIN_CHANGE = 0.2  # a smaller swing or fall never counts
_MAX_CHANGE = 0.75  # a larger one always does
_MIN_TOTAL_SWING = 0.8  # such as one fall by 0.4 and back, or two by 0.2
_ROUNDING = 1e-9


class Observation(NamedTuple):
    """A task's result in one version."""

    version: str
    score: float
    repeats: int
    spread: float  # the best repeat's score minus the worst's
    regraded: bool  # the benchmark or the judge changed since the task's last result
    shift: int  # -1 or 1 if all tasks, or a slice with this one, were shown to move that way since then


class FlakyTask(Record):
    """A task whose score goes up and down, between versions or between repeats. `scores` is by version."""

    task_id: str
    flips: int
    scores: dict[str, float]


class FailingTask(Record):
    """A task that fell at the version `since`, from a mean of `before` to one of `after`, and has stayed down."""

    task_id: str
    since: str
    before: float
    after: float
    scores: dict[str, float]


def classify_tasks(tasks: Mapping[str, Sequence[Observation]]) -> tuple[list[FlakyTask], list[FailingTask]]:
    """The flaky tasks, those that flip most first, and the failing ones, those that fell furthest first."""
    noise = _noise(tasks)
    flaky, failing = [], []
    for task_id, results in tasks.items():
        scores = {result.version: result.score for result in results}
        swings = [*_swings(results, _threshold(_SWING_IN_DEVIATIONS * noise)), *_repeat_swings(results, noise)]
        if len(swings) > 1 and sum(swings) >= _MIN_TOTAL_SWING - _ROUNDING:
            flaky.append(FlakyTask(task_id=task_id, flips=len(swings), scores=scores))
        elif fall := _lasting_fall(results, noise):
            failing.append(
                FailingTask(task_id=task_id, since=fall.since, before=fall.before, after=fall.after, scores=scores)
            )
    return sorted(flaky, key=lambda task: -task.flips), sorted(failing, key=lambda task: task.after - task.before)


def _noise(tasks: Mapping[str, Sequence[Observation]]) -> float:
    """The standard deviation of a task's score from version to version, when nothing has changed."""
    deviations = []
    for results in tasks.values():
        steps = sorted(abs(new.score - old.score) for old, new in pairwise(results) if not (new.regraded or new.shift))
        if len(steps) > 3:
            steps.pop()  # it may be a real change
        if steps:
            deviations.append(math.sqrt(fmean(step**2 for step in steps) / 2))
    return float(np.quantile(deviations, _NOISY_TASK, method="lower")) if deviations else 0.0


def _threshold(from_noise: float) -> float:
    return min(max(from_noise, _MIN_CHANGE), _MAX_CHANGE) - _ROUNDING


def _swings(results: Sequence[Observation], threshold: float) -> Iterator[float]:
    """The size of each rise or fall by `threshold` that reverses the last, unless other tasks made it too."""
    low = high = results[0].score
    direction = 0
    for result in results[1:]:
        rise, fall = result.score - low, high - result.score
        turn = 1 if rise >= threshold and direction <= 0 else -1 if fall >= threshold and direction >= 0 else 0
        if result.regraded or turn:
            if not result.regraded and turn != result.shift:
                yield rise if turn > 0 else fall
            direction = 0 if result.regraded else turn
            low = high = result.score
        low, high = min(low, result.score), max(high, result.score)


def _repeat_swings(results: Sequence[Observation], noise: float) -> Iterator[float]:
    """Repeats of one version that are far apart count as a fall and a rise."""
    for result in results:
        if result.spread >= _threshold(_SWING_IN_DEVIATIONS * noise * math.sqrt(result.repeats)):
            yield from (result.spread, result.spread)


class _Fall(NamedTuple):
    strength: float
    since: str
    before: float
    after: float


def _lasting_fall(results: Sequence[Observation], noise: float) -> _Fall | None:
    """The clearest fall after which every score is below all those of the versions that led up to it."""
    falls = []
    for at in range(1, len(results)):
        after = [result.score for result in results[at:]]
        start = at
        while start and not results[start].regraded and results[start - 1].score > max(after):
            start -= 1
        if before := [result.score for result in results[start:at]]:
            size, error = fmean(before) - fmean(after), math.sqrt(1 / len(before) + 1 / len(after))
            if size >= _threshold(_FALL_IN_ERRORS * noise * error):
                falls.append(_Fall(size / error, results[at].version, fmean(before), fmean(after)))
    return max(falls, default=None)
