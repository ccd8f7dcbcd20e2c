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
_FLIP_IN_DEVIATIONS = 9
_COLLAPSE = 0.25  # a flip to no more than this share of the higher score takes fewer deviations
_COLLAPSE_IN_DEVIATIONS = 4
_FALL_IN_ERRORS = 6
_SHARED_FALL_IN_ERRORS = 3  # if other tasks were shown to fall with it, and not to rise again
_MIN_CHANGE = 0.2  # a smaller flip or fall never counts
_MAX_CHANGE = 0.75  # a larger one always does
_TOTAL_IN_DEVIATIONS = 18  # of a flaky task's flips together, since one bad night among many tasks is often chance
_MIN_TOTAL = 0.8  # such as one fall by 0.4 and back, or two by 0.2
_MAX_TOTAL = 3  # three flips between right and wrong are always enough
_ROUNDING = 1e-9


class Observation(NamedTuple):
    """A task's result in one version."""

    version: str
    score: float
    repeats: int
    worst: float  # of the repeats
    best: float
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
    needed = min(max(_TOTAL_IN_DEVIATIONS * noise, _MIN_TOTAL), _MAX_TOTAL)
    flaky, failing = [], []
    for task_id, results in tasks.items():
        scores = {result.version: result.score for result in results}
        flips = [*_flips(results, noise), *_repeat_flips(results, noise)]
        if len(flips) > 1 and sum(flips) + _ROUNDING >= needed:
            flaky.append(FlakyTask(task_id=task_id, flips=len(flips), scores=scores))
        elif fall := _lasting_fall(results, noise):
            failing.append(
                FailingTask(task_id=task_id, since=fall.since, before=fall.before, after=fall.after, scores=scores)
            )
    return sorted(flaky, key=lambda task: -task.flips), sorted(failing, key=lambda task: task.after - task.before)


def _noise(tasks: Mapping[str, Sequence[Observation]]) -> float:
    """The standard deviation of a task's score from version to version when nothing has changed."""
    deviations = []
    for results in tasks.values():
        steps = sorted(abs(new.score - old.score) for old, new in pairwise(results) if not (new.regraded or new.shift))
        if len(steps) > 3:
            steps.pop()  # it may be a real change
        if steps:
            deviations.append(math.sqrt(fmean(step**2 for step in steps) / 2))
    return float(np.quantile(deviations, _NOISY_TASK, method="lower")) if deviations else 0.0


def _is_clear(change: float, from_noise: float) -> bool:
    return change + _ROUNDING >= min(max(from_noise, _MIN_CHANGE), _MAX_CHANGE)


def _is_flip(high: float, low: float, noise: float) -> bool:
    """Small tables are noisier than the typical task, so it takes more unless most of the score is lost."""
    deviations = _COLLAPSE_IN_DEVIATIONS if low <= _COLLAPSE * high else _FLIP_IN_DEVIATIONS
    return _is_clear(high - low, deviations * noise)


def _flips(results: Sequence[Observation], noise: float) -> Iterator[float]:
    """The size of each clear rise or fall that reverses the last, unless other tasks made it too."""
    low = high = results[0].score
    direction = 0
    for result in results[1:]:
        score, turn = result.score, 0
        if direction <= 0 and _is_flip(score, low, noise):
            turn = 1
        elif direction >= 0 and _is_flip(high, score, noise):
            turn = -1
        if result.regraded:
            low, high, direction = score, score, 0
        elif turn:
            if turn != result.shift:
                yield score - low if turn > 0 else high - score
            low, high, direction = score, score, turn
        else:
            low, high = min(low, score), max(high, score)


def _repeat_flips(results: Sequence[Observation], noise: float) -> Iterator[float]:
    """Repeats of one version that are far apart count as a fall and a rise."""
    for result in results:
        if _is_flip(result.best, result.worst, noise * math.sqrt(result.repeats)):
            yield from 2 * [result.best - result.worst]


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
            is_shared = sum(result.shift for result in results[at:]) < 0 and results[at].shift < 0
            errors = _SHARED_FALL_IN_ERRORS if is_shared else _FALL_IN_ERRORS
            has_recovered = fmean(before) - after[-1] < size / 2
            if _is_clear(size, errors * noise * error) and not has_recovered:
                falls.append(_Fall(size / error, results[at].version, fmean(before), fmean(after)))
    return max(falls, default=None)
