"""Where the noise in a mean comes from: the tasks, the system's repeats, or the judge's passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

NoiseSource = Literal["tasks", "repeats", "passes"]


@dataclass(frozen=True)
class VarianceSplit:
    """Variance components of one score. A level that was never repeated is None: the level above includes it."""

    tasks: float
    repeats: float | None
    passes: float | None
    n_tasks: int
    n_repeats: float  # the mean number of answers to a task
    n_passes: float  # the mean number of passes over an answer

    @property
    def of_mean(self) -> dict[NoiseSource, float]:
        """Each measured source's part of the variance of the benchmark's mean."""
        parts: dict[NoiseSource, float] = {"tasks": self.tasks / self.n_tasks}
        if self.repeats is not None:
            parts["repeats"] = self.repeats / (self.n_tasks * self.n_repeats)
        if self.passes is not None:
            parts["passes"] = self.passes / (self.n_tasks * self.n_repeats * self.n_passes)
        return parts

    @property
    def shares(self) -> dict[NoiseSource, float]:
        """`of_mean` as fractions. Empty when the scores do not vary at all."""
        total = sum(self.of_mean.values())
        return {source: part / total for source, part in self.of_mean.items()} if total > 1e-18 else {}

    @property
    def narrowing(self) -> dict[NoiseSource, float]:
        """The fraction by which the interval narrows when one source is doubled, and so the levels below it too."""
        shares = self.shares
        return {source: 1 - (1 - sum(list(shares.values())[i:]) / 2) ** 0.5 for i, source in enumerate(shares)}


def split_variance(scores: Sequence[Sequence[Sequence[float]]]) -> VarianceSplit | None:
    """Nested analysis of variance of `scores[task][repeat][pass]`, balanced or not. None under two tasks.

    These are the method-of-moments estimates (Searle, Casella and McCulloch 1992); a negative one becomes 0.
    """
    tasks = [scored for task in scores if (scored := [answer for answer in task if answer])]
    if len(tasks) < 2:
        return None
    between_tasks, between_answers, within_answers = _sums_of_squares(tasks)
    sizes = [[len(answer) for answer in task] for task in tasks]  # the passes of each answer
    total, answers = sum(map(sum, sizes)), sum(map(len, sizes))
    # The coefficients of the expected sums of squares.
    k1 = sum(sum(task) ** 2 for task in sizes) / total
    k3 = sum(n * n for task in sizes for n in task) / total
    k12 = sum(sum(n * n for n in task) / sum(task) for task in sizes)

    passes = within_answers / (total - answers) if total > answers else None
    repeats = None
    if answers > len(tasks):
        repeats = (between_answers - (answers - len(tasks)) * (passes or 0)) / (total - k12)
    from_lower_levels = (len(tasks) - 1) * (passes or 0) + (k12 - k3) * (repeats or 0)
    of_tasks = (between_tasks - from_lower_levels) / (total - k1)
    return VarianceSplit(
        tasks=max(of_tasks, 0),
        repeats=None if repeats is None else max(repeats, 0),
        passes=passes,
        n_tasks=len(tasks),
        n_repeats=answers / len(tasks),
        n_passes=total / answers,
    )


def _sums_of_squares(tasks: Sequence[Sequence[Sequence[float]]]) -> tuple[float, float, float]:
    """Between tasks, between the answers to one task, and between the passes over one answer."""
    grand_mean = fmean(score for task in tasks for answer in task for score in answer)
    between_tasks = between_answers = within_answers = 0.0
    for task in tasks:
        scores = [score for answer in task for score in answer]
        task_mean = fmean(scores)
        between_tasks += len(scores) * (task_mean - grand_mean) ** 2
        for answer in task:
            answer_mean = fmean(answer)
            between_answers += len(answer) * (answer_mean - task_mean) ** 2
            within_answers += sum((score - answer_mean) ** 2 for score in answer)
    return between_tasks, between_answers, within_answers
