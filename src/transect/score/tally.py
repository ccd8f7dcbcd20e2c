"""A system's grades reduced to one entry for each task, the unit of every statistic."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from transect.records import Bounds, Clarification, Failure, Metrics, Record, Stage, Usage
from transect.stats.confidence import Prediction
from transect.store.results import SavedSystem

LINKED_METRIC = "score"  # the only one that a shortened rubric maps back to the full scale


class BriefGrade(Record):
    """A `Grade` without its verdicts, rows and citations, which are slow to read."""

    task_id: str
    repeat: int = 0
    metrics: Metrics
    bounds: Bounds = {}
    on_tolerance: float = 0.0
    link_shift: float = 0.0
    link_error: float = 0.0
    rule_metrics: Metrics = {}
    judge_metrics: dict[str, Metrics] = {}
    passing: str = ""
    confidence: float | None = None
    stage: Stage | None = None
    flags: tuple[str, ...] = ()
    stop: str = ""
    clarification: Clarification | None = None
    usage: Usage | None = None
    judge_usage: Usage | None = None
    served_models: dict[str, tuple[str, ...]] = {}
    failure: Failure | None = None


class _VerdictSource(Record):
    judge: str = ""
    model: str = ""


class _VerdictSources(Record):
    """Of a `Grade`, only who gave its verdicts."""

    task_id: str
    verdicts: tuple[_VerdictSource, ...] = ()


class _RunningMeans:
    """Running means, so that memory does not grow with the repeats."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, metrics: Metrics) -> None:
        for name, value in metrics.items():
            self._sums[name] += value
            self._counts[name] += 1

    def get(self) -> Metrics:
        return {name: total / self._counts[name] for name, total in self._sums.items()}


@dataclass
class TaskTally:
    """One task's repeats. If any of them failed, the task is in no mean."""

    repeats: int = 0
    failures: list[Failure] = field(default_factory=list)
    leaked: bool = False  # the system may have seen a leaked copy of the gold
    cut_off: bool = False  # an answer ended at a length limit
    on_tolerance: float = 0.0  # the Row-F1 that rests on the tolerance, summed over the repeats
    link_shift: float = 0.0  # summed over the repeats
    link_error: float = 0.0  # the same for each repeat
    stages: Counter[str] = field(default_factory=Counter)  # the graded repeats, by their first failing stage
    passing: dict[int, str] = field(default_factory=dict)  # by repeat, if the system has several turns
    clarifications: list[Clarification] = field(default_factory=list)  # of the repeats that have one
    predictions: list[Prediction] = field(default_factory=list)  # of the repeats that state a confidence
    best: Metrics = field(default_factory=dict)
    worst: Metrics = field(default_factory=dict)
    mean: _RunningMeans = field(default_factory=_RunningMeans)
    low: _RunningMeans = field(default_factory=_RunningMeans)  # of the lower bounds
    high: _RunningMeans = field(default_factory=_RunningMeans)  # of the upper bounds
    rules: _RunningMeans = field(default_factory=_RunningMeans)  # before any judge
    judges: dict[str, _RunningMeans] = field(default_factory=lambda: defaultdict(_RunningMeans))

    def add(self, grade: BriefGrade) -> None:
        self.repeats += 1
        if grade.failure:
            self.failures.append(grade.failure)
        elif grade.stage:
            self.stages[grade.stage] += 1
        if grade.passing:
            self.passing[grade.repeat] = grade.passing
        if grade.clarification:
            self.clarifications.append(grade.clarification)
        if grade.confidence is not None and not grade.failure:
            self.predictions.append(Prediction(grade.confidence, grade.metrics["accuracy"]))
        self.leaked |= any(flag.startswith("leak:") for flag in grade.flags)
        self.cut_off |= grade.stop == "cut-off"
        self.best |= {name: value for name, value in grade.metrics.items() if value >= self.best.get(name, 0.0)}
        self.worst |= {name: value for name, value in grade.metrics.items() if value <= self.worst.get(name, value)}
        self.mean.add(grade.metrics)
        self.low.add(grade.metrics | {name: low for name, (low, _) in grade.bounds.items()})
        self.high.add(grade.metrics | {name: high for name, (_, high) in grade.bounds.items()})
        self.on_tolerance += grade.on_tolerance * grade.metrics.get("row_f1", 0.0)
        self.link_shift += grade.link_shift
        self.link_error = grade.link_error
        self.rules.add(grade.rule_metrics)
        for judge, metrics in grade.judge_metrics.items():
            self.judges[judge].add(metrics)


class Tally:
    """One system's tasks, in the benchmark's order, and its totals over answers.

    `tasks` has every task with a grade or a failure. `graded` has the mean metrics of the tasks with no failure.
    """

    def __init__(self, system: SavedSystem) -> None:
        self.saved = system
        self.scoring = system.scoring
        self.stages: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.stops: Counter[str] = Counter()
        self.usage: Usage | None = None
        self.judge_usage: Usage | None = None
        self.served_models: dict[str, dict[str, set[str]]] = {}  # by judge, then by task
        found: dict[str, TaskTally] = defaultdict(TaskTally)
        for grade in system.grades_as(BriefGrade):
            found[grade.task_id].add(grade)
            self._add_to_totals(grade)
        if not self.served_models and self.scoring.signature.judges and self.judge_usage:
            self._read_models_from_verdicts(system)
        self.tasks = {task_id: found[task_id] for task_id in self.scoring.facets if task_id in found}
        self.graded = {task_id: task.mean.get() for task_id, task in self.tasks.items() if not task.failures}

    @cached_property
    def later_turns(self) -> list["Tally"]:
        """Turns 2 and up, if the answers were revised. Nothing else here counts them."""
        return [Tally(system) for system in self.saved.later_turns()]

    def scores(self, metric: str, judge: str | None = None) -> dict[str, float]:
        """Each graded task's mean over its repeats, by the whole panel or by one of several judges."""
        scores = {}
        for task_id, metrics in self.graded.items():
            by_judge = self.tasks[task_id].judges  # empty if there was only one
            if judge is not None and judge in by_judge:
                metrics = by_judge[judge].get()
            if metric in metrics:
                scores[task_id] = metrics[metric]
        return scores

    def link_error(self, metric: str, task_ids: Collection[str]) -> tuple[float, float]:
        """The possible bias and the standard error that shortened rubrics add to a metric's mean over these tasks."""
        if metric != LINKED_METRIC or not task_ids:
            return 0.0, 0.0
        tasks = [self.tasks[task_id] for task_id in task_ids]
        shift = math.fsum(task.link_shift / task.repeats for task in tasks)
        return shift / len(tasks), math.hypot(*(task.link_error for task in tasks)) / len(tasks)

    def _read_models_from_verdicts(self, system: SavedSystem) -> None:
        """Grades that an earlier version saved name the models only in their verdicts."""
        for grade in system.grades_as(_VerdictSources):
            for verdict in grade.verdicts:
                if verdict.model:
                    self._add_served_models(verdict.judge, grade.task_id, [verdict.model])

    def _add_served_models(self, judge: str, task_id: str, models: Iterable[str]) -> None:
        self.served_models.setdefault(judge, {}).setdefault(task_id, set()).update(models)

    def _add_to_totals(self, grade: BriefGrade) -> None:
        for judge, models in grade.served_models.items():
            self._add_served_models(judge, grade.task_id, models)
        self.flags.update(grade.flags)
        if grade.stage and not grade.failure:
            self.stages[grade.stage] += 1
        if grade.stop:
            self.stops[grade.stop] += 1
        if grade.usage:
            self.usage = (self.usage or Usage()) + grade.usage
        if grade.judge_usage:
            self.judge_usage = (self.judge_usage or Usage()) + grade.judge_usage
