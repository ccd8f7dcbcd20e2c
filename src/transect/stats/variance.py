"""Where the noise in a mean comes from: the tasks, the system's repeats, or the judge's passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

Source = Literal["tasks", "repeats", "passes"]


@dataclass(frozen=True)
class VarianceSplit:
    """Variance components of one score. A level that was never repeated is None: the level above includes it."""

    tasks: float
    repeats: float | None
    passes: float | None
    n_tasks: int
    n_repeats: float  # answers a task
    n_passes: float  # passes an answer

    @property
    def of_mean(self) -> dict[Source, float]:
        """Each measured source's part of the variance of the benchmark's mean."""
        parts: dict[Source, float] = {"tasks": self.tasks / self.n_tasks}
        if self.repeats is not None:
            parts["repeats"] = self.repeats / (self.n_tasks * self.n_repeats)
        if self.passes is not None:
            parts["passes"] = self.passes / (self.n_tasks * self.n_repeats * self.n_passes)
        return parts

    @property
    def shares(self) -> dict[Source, float]:
        """`of_mean` as fractions. Empty when the scores do not vary at all."""
        total = sum(self.of_mean.values())
        return {source: part / total for source, part in self.of_mean.items()} if total > 1e-18 else {}

    @property
    def narrowing(self) -> dict[Source, float]:
        """The fraction by which the interval narrows when one source is doubled, with all that lies under it."""
        shares = self.shares
        return {source: 1 - (1 - sum(list(shares.values())[i:]) / 2) ** 0.5 for i, source in enumerate(shares)}


def split_variance(scores: Sequence[Sequence[Sequence[float]]]) -> VarianceSplit | None:
    """Nested analysis of variance of `scores[task][repeat][pass]`, balanced or not. None under two tasks.

    These are the method-of-moments estimates (Searle, Casella and McCulloch 1992); a negative one becomes 0.
    """
    tasks = [scored for task in scores if (scored := [answer for answer in task if answer])]
    if len(tasks) < 2:
        return None
    sizes = [[len(answer) for answer in task] for task in tasks]
    total, answers = sum(map(sum, sizes)), sum(map(len, sizes))
    grand = fmean(x for task in tasks for answer in task for x in answer)
    between_tasks = between_answers = within = 0.0
    for task in tasks:
        values = [x for answer in task for x in answer]
        task_mean = fmean(values)
        between_tasks += len(values) * (task_mean - grand) ** 2
        for answer in task:
            mean = fmean(answer)
            between_answers += len(answer) * (mean - task_mean) ** 2
            within += sum((x - mean) ** 2 for x in answer)

    nested = sum(sum(n * n for n in task) / sum(task) for task in sizes)
    passes = within / (total - answers) if total > answers else None
    repeats = None
    if answers > len(tasks):
        repeats = (between_answers - (answers - len(tasks)) * (passes or 0)) / (total - nested)
    by_repeats = (nested - sum(n * n for task in sizes for n in task) / total) * (repeats or 0)
    explained = (len(tasks) - 1) * (passes or 0) + by_repeats
    of_tasks = (between_tasks - explained) / (total - sum(sum(task) ** 2 for task in sizes) / total)
    return VarianceSplit(
        tasks=max(of_tasks, 0),
        repeats=None if repeats is None else max(repeats, 0),
        passes=passes,
        n_tasks=len(tasks),
        n_repeats=answers / len(tasks),
        n_passes=total / answers,
    )
