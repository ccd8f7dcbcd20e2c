"""What the analyses need from a system's grades beyond its `Tally`, which has no cells, criteria or citations.

It is gathered in one pass, in memory that grows with the tasks and not with the answers.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import assert_never

from transect.cells import Rule
from transect.records import CellVerdict, Estimate, Gold, Grade, Rubric, ShortAnswer, Table, Usage, Verdict
from transect.report.boards import BoardEntry
from transect.rubrics.score import deciding_verdicts, share_met
from transect.stats.intervals import mean_interval

ALL_AXES = ""  # the name in `negative_criteria` of the figure over all of them


class TaskMeans:
    """Named values, averaged within each task and then over tasks, because the task is the unit of every interval."""

    def __init__(self) -> None:
        self._totals: dict[str, dict[str, tuple[float, int]]] = defaultdict(dict)

    def add(self, name: str, task: str, value: float) -> None:
        total, count = self._totals[name].get(task, (0.0, 0))
        self._totals[name][task] = (total + value, count + 1)

    def by_task(self, name: str) -> list[float]:
        return [total / count for total, count in self._totals.get(name, {}).values()]

    def estimates(self) -> dict[str, Estimate]:
        return {name: mean_interval(self.by_task(name)) for name in self._totals}


class GradeSummary:
    """Counts over one system's graded tasks on one board. Cost, time and tool calls are over `common_tasks` only."""

    def __init__(self, entry: BoardEntry, common_tasks: Iterable[str]) -> None:
        self._entry = entry
        self._common_tasks = set(common_tasks)
        tasks = [entry.tally.tasks[task] for task in entry.scores]
        self.answers = sum(task.repeats for task in tasks)
        self.stages = sum((task.stages for task in tasks), Counter[str]())  # answers, by first failing stage
        self.flags: Counter[str] = Counter()  # answers, by flag without its details
        self.cell_statuses: Counter[str] = Counter()
        self.cell_origins: Counter[str] = Counter()  # lost cells, by whether the trace held the gold
        self.cell_support: Counter[tuple[str, bool]] = Counter()  # by status, and whether a page has the value
        self.citation_statuses: Counter[str] = Counter()
        self.citation_support: Counter[bool] = Counter()  # by whether the cited page supports the claim
        self.right_by_cell_kind = TaskMeans()
        self.iteration_limit = TaskMeans()  # "reached", "score_if_reached" and "score_otherwise"
        self.negative_criteria = TaskMeans()  # the share that is met, for ALL_AXES and for each "axis:NAME"
        self.times_negative_met: dict[tuple[str, str], float] = defaultdict(float)  # by task and criterion
        self._usage = TaskMeans()
        self._unknown_usage: set[str] = set()

    def add(self, grade: Grade, gold: Gold | None) -> None:
        """Count one grade, unless a repeat of its task failed. `gold` is None for a sealed benchmark."""
        if grade.task_id not in self._entry.scores:
            return
        self.flags.update({":".join(flag.split(":")[:2]) for flag in grade.flags})
        self._add_stop(grade)
        self._add_citations(grade)
        if grade.task_id in self._common_tasks:
            self._add_usage(grade.task_id, grade.usage)
        match gold:
            case Table():
                self._add_cells(grade, gold)
            case Rubric():
                self._add_negative_criteria(grade, gold)
            case ShortAnswer() | None:
                pass
            case _:
                assert_never(gold)

    def per_answer(self, measure: str) -> float | None:
        """The mean "cost", "tool_calls" or "seconds". None if any answer lacks it: a missing cost is not zero."""
        task_means = self._usage.by_task(measure)
        if measure in self._unknown_usage or not task_means:
            return None
        mean = sum(task_means) / len(task_means)
        return mean if mean or measure == "tool_calls" else None

    def _add_stop(self, grade: Grade) -> None:
        if grade.stop:
            reached = grade.stop == "iterations"
            score = grade.metrics[self._entry.metric]
            self.iteration_limit.add("reached", grade.task_id, reached)
            self.iteration_limit.add("score_if_reached" if reached else "score_otherwise", grade.task_id, score)

    def _add_citations(self, grade: Grade) -> None:
        for citation in grade.citations:
            self.citation_statuses[citation.status] += 1
            if citation.supports is not None:
                self.citation_support[citation.supports] += 1

    def _add_usage(self, task: str, usage: Usage | None) -> None:
        if usage is None:
            self._unknown_usage |= {"cost", "seconds", "tool_calls"}
            return
        # If a system reports no calls of any sort, its tool calls are unknown and not zero.
        reports_calls = usage.calls or usage.cached_calls or usage.tool_calls
        measures: dict[str, float | None] = {"tool_calls": usage.tool_calls if reports_calls else None}
        if not usage.cached_calls:  # cached calls are free and instant, and would make the system look cheap
            measures |= {"cost": usage.cost, "seconds": usage.seconds}
        for measure, value in measures.items():
            if value is None or value < 0:
                self._unknown_usage.add(measure)
            else:
                self._usage.add(measure, task, value)

    def _add_cells(self, grade: Grade, gold: Table) -> None:
        for cell in grade.verdicts:
            if not isinstance(cell, CellVerdict) or cell.status == "unscored" or cell.column in gold.key:
                continue
            self.cell_statuses["no column" if cell.rule == Rule.MISSING_COLUMN else cell.status] += 1
            if cell.kind:
                self.right_by_cell_kind.add(cell.kind, grade.task_id, cell.status == "right")
            if cell.origin:
                self.cell_origins[cell.origin] += 1
            if cell.supported is not None:
                self.cell_support[cell.status, cell.supported] += 1

    def _add_negative_criteria(self, grade: Grade, gold: Rubric) -> None:
        if not grade.verdicts:
            return
        deciding = deciding_verdicts(verdict for verdict in grade.verdicts if isinstance(verdict, Verdict))
        for criterion in gold.criteria:
            if criterion.weight >= 0:
                continue
            met = share_met(deciding.get(criterion.id, ()))
            self.negative_criteria.add(ALL_AXES, grade.task_id, met)
            if criterion.axis:
                self.negative_criteria.add(f"axis:{criterion.axis}", grade.task_id, met)
            if met:
                self.times_negative_met[grade.task_id, criterion.id] += met
