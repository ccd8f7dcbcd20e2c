"""A system's grades reduced to one entry for each task, the unit of every statistic."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from transect.records import Bounds, Failure, Metrics, Record, Stage, Usage
from transect.store.results import SavedSystem


class Outcome(Record):
    """A grade without its details, which are most of its bytes."""

    task_id: str
    repeat: int = 0
    metrics: Metrics
    bounds: Bounds = {}
    rule_metrics: Metrics = {}
    judge_metrics: dict[str, Metrics] = {}
    stage: Stage | None = None
    flags: tuple[str, ...] = ()
    stop: str = ""
    usage: Usage | None = None
    judge_usage: Usage | None = None
    failure: Failure | None = None


class _Means:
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
    leaked: bool = False
    best: Metrics = field(default_factory=dict)
    mean: _Means = field(default_factory=_Means)
    low: _Means = field(default_factory=_Means)
    high: _Means = field(default_factory=_Means)
    rules: _Means = field(default_factory=_Means)
    judges: dict[str, _Means] = field(default_factory=lambda: defaultdict(_Means))

    def add(self, outcome: Outcome) -> None:
        self.repeats += 1
        if outcome.failure:
            self.failures.append(outcome.failure)
        self.leaked |= any(flag.startswith("leak:") for flag in outcome.flags)
        self.best |= {name: value for name, value in outcome.metrics.items() if value >= self.best.get(name, 0.0)}
        self.mean.add(outcome.metrics)
        self.low.add(outcome.metrics | {name: low for name, (low, _) in outcome.bounds.items()})
        self.high.add(outcome.metrics | {name: high for name, (_, high) in outcome.bounds.items()})
        self.rules.add(outcome.rule_metrics)
        for judge, metrics in outcome.judge_metrics.items():
            self.judges[judge].add(metrics)


class Tally:
    """One system's tasks, in the benchmark's order, and its totals over answers."""

    def __init__(self, system: SavedSystem) -> None:
        self.scoring = system.scoring
        self.stages: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.stops: Counter[str] = Counter()
        self.usage: Usage | None = None
        self.judge_usage: Usage | None = None
        found: dict[str, TaskTally] = defaultdict(TaskTally)
        for outcome in system.grades_as(Outcome):
            found[outcome.task_id].add(outcome)
            self.flags.update(outcome.flags)
            if outcome.stage and not outcome.failure:
                self.stages[outcome.stage] += 1
            if outcome.stop:
                self.stops[outcome.stop] += 1
            if outcome.usage:
                self.usage = (self.usage or Usage()) + outcome.usage
            if outcome.judge_usage:
                self.judge_usage = (self.judge_usage or Usage()) + outcome.judge_usage
        self.tasks = {name: found[name] for name in self.scoring.facets if name in found}
        self.graded = {name: task.mean.get() for name, task in self.tasks.items() if not task.failures}

    def scores(self, metric: str, judge: str | None = None) -> dict[str, float]:
        """Each graded task's mean over its repeats, by the whole panel or by one of several judges."""
        found = self.graded
        if judge is not None:
            panels = ((name, self.tasks[name].judges) for name in found)
            found = {name: panel[judge].get() if judge in panel else found[name] for name, panel in panels}
        return {name: metrics[metric] for name, metrics in found.items() if metric in metrics}
