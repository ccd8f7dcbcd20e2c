"""What is wrong with a benchmark, gathered so that all of it can be named at once."""

from pathlib import Path
from typing import Literal, NamedTuple

from transect.errors import InputError
from transect.files.values import quoted
from transect.formats.gold import Grid
from transect.records import Task

# "fatal": no score could be trusted, so nothing loads. "error": scoring copes, but the check fails.
Severity = Literal["fatal", "error", "warning"]


class Fault(NamedTuple):
    severity: Severity
    problem: str
    remedy: str
    path: Path | None
    line: int | None
    task_id: str

    def error(self, more: str = "") -> InputError:
        task = f"task {quoted(self.task_id)}: " if self.task_id else ""
        return InputError(task + self.problem, path=self.path, line=self.line, remedy=self.remedy + more)


class Place(NamedTuple):
    """A task's line, and the list that takes its faults."""

    path: Path
    line: int | None
    task_id: str
    faults: list[Fault]

    def report(self, problem: str, remedy: str = "", severity: Severity = "fatal") -> None:
        self.faults.append(Fault(severity, problem, remedy, self.path, self.line, self.task_id))

    def report_error(self, error: InputError) -> None:
        """Take over a reader's error, at its own place if it has one."""
        place = self if error.path is None else self._replace(path=Path(error.path), line=error.line)
        place.report(error.problem, error.remedy)

    def in_gold(self, grid: Grid, row: int | None = None) -> "Place":
        if grid.path is None:
            return self
        return self._replace(path=grid.path, line=None if row is None else grid.lines[row])


class Entry(NamedTuple):
    """A task as it was read. `grid` tells where its gold rows came from."""

    task: Task
    place: Place
    grid: Grid | None = None
