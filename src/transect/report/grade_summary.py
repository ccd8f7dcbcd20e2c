"""What the analyses need from inside the grades, gathered in one pass and in memory that grows only with the tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from transect.records import CellVerdict, Criterion, Estimate, Grade, Rubric, Table, Usage, Verdict
from transect.stats.intervals import mean_interval


class Shares:
    """Named values, pooled within a task and then averaged over tasks, which are the unit of every interval."""

    def __init__(self) -> None:
        self._parts: dict[str, dict[str, list[float]]] = defaultdict(dict)

    def add(self, name: str, task: str, value: float) -> None:
        part = self._parts[name].setdefault(task, [0.0, 0.0])
        part[0] += value
        part[1] += 1

    def by_task(self, name: str) -> list[float]:
        return [total / n for total, n in self._parts.get(name, {}).values()]

    def estimates(self) -> dict[str, Estimate]:
        return {name: mean_interval(self.by_task(name)) for name in self._parts}


class Survey:
    """One system's graded answers on one board. Its spending counts only on `common`, the tasks behind its rank."""

    def __init__(self, common: Iterable[str]) -> None:
        self._common = set(common)
        self.answers = 0
        self.stages: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.cells: Counter[str] = Counter()
        self.origins: Counter[str] = Counter()
        self.support: Counter[str] = Counter()
        self.citations: Counter[str] = Counter()
        self.claims: Counter[str] = Counter()
        self.cell_kinds = Shares()
        self.budget = Shares()
        self.faults = Shares()
        self.faults_made: dict[tuple[str, str], float] = defaultdict(float)  # by task and criterion, in answers
        self._spent = Shares()
        self._unknown: set[str] = set()

    def add(self, grade: Grade, score: float, gold: Table | Rubric | None) -> None:
        self.answers += 1
        self.flags.update({":".join(flag.split(":")[:2]) for flag in grade.flags})
        if grade.stage:
            self.stages[grade.stage] += 1
        if grade.stop:
            self.budget.add("share", grade.task_id, grade.stop == "iterations")
            self.budget.add("spent" if grade.stop == "iterations" else "spared", grade.task_id, score)
        for citation in grade.citations:
            self.citations[citation.status] += 1
            if citation.supports is not None:
                self.claims["supported" if citation.supports else "unsupported"] += 1
        if grade.task_id in self._common:
            self._add_usage(grade.task_id, grade.usage)
        if isinstance(gold, Table):
            self._add_cells(grade, gold)
        elif isinstance(gold, Rubric) and grade.verdicts:
            self._add_faults(grade, [criterion for criterion in gold.criteria if criterion.weight < 0])

    def per_answer(self, measure: str) -> float | None:
        """The mean cost, tool calls or seconds. None if any answer lacks it, lest a gap pass for thrift."""
        tasks = self._spent.by_task(measure)
        if measure in self._unknown or not tasks:
            return None
        mean = sum(tasks) / len(tasks)
        return mean if mean or measure == "tool_calls" else None

    def _add_usage(self, task: str, usage: Usage | None) -> None:
        if usage is None:
            self._unknown |= {"cost", "seconds", "tool_calls"}
            return
        # A program that reports no calls at all has not told us that it used no tools.
        counted = usage.calls or usage.cached_calls or usage.tool_calls
        spent: dict[str, float | None] = {"tool_calls": usage.tool_calls if counted else None}
        if not usage.cached_calls:  # the call cache is free and instant, which says nothing of the system
            spent |= {"cost": usage.cost, "seconds": usage.seconds}
        for measure, value in spent.items():
            if value is None or value < 0:
                self._unknown.add(measure)
            else:
                self._spent.add(measure, task, value)

    def _add_cells(self, grade: Grade, gold: Table) -> None:
        for cell in grade.verdicts:
            if not isinstance(cell, CellVerdict) or cell.status == "unscored" or cell.column in gold.key:
                continue
            self.cells[cell.status] += 1
            if cell.kind:
                self.cell_kinds.add(cell.kind, grade.task_id, cell.status == "right")
            if cell.origin:
                self.origins[cell.origin] += 1
            if cell.supported is not None:
                self.support[f"{cell.status}, {'on a page' if cell.supported else 'on no page'}"] += 1

    def _add_faults(self, grade: Grade, faults: Sequence[Criterion]) -> None:
        for fault in faults:
            verdicts = [v for v in grade.verdicts if isinstance(v, Verdict) and v.criterion_id == fault.id]
            made = _share_met(verdicts)
            self.faults.add("All faults", grade.task_id, made)
            if fault.axis:
                self.faults.add(f"axis:{fault.axis}", grade.task_id, made)
            if made:
                self.faults_made[grade.task_id, fault.id] += made


def _share_met(verdicts: Sequence[Verdict]) -> float:
    """As scoring weighs them: a person's verdict alone, or else each judge's passes and then the judges."""
    passes: dict[str, list[bool]] = defaultdict(list)
    for verdict in reversed(verdicts):
        if verdict.person:
            return float(verdict.met)
        passes[verdict.judge].append(verdict.met)
    return sum(sum(met) / len(met) for met in passes.values()) / max(len(passes), 1)
