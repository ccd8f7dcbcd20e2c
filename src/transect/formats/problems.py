"""Problems in a benchmark's files, collected so that all of them can be reported at once."""

from pathlib import Path
from typing import Literal, NamedTuple

from transect.errors import InputError
from transect.files.values import quoted
from transect.formats.gold import Grid
from transect.records import Task

# "fatal": no score could be trusted, so nothing loads. "error": it can be scored, but `transect check` fails.
Severity = Literal["fatal", "error", "warning"]


class Problem(NamedTuple):
    """Something wrong in a benchmark, where it is, and what to do about it."""

    severity: Severity
    problem: str
    remedy: str
    path: Path | None
    line: int | None
    task_id: str

    def error(self, more: str = "") -> InputError:
        """The problem as an exception, with `more` after its remedy."""
        task = f"task {quoted(self.task_id)}: " if self.task_id else ""
        return InputError(task + self.problem, path=self.path, line=self.line, remedy=self.remedy + more)


class TaskLocation(NamedTuple):
    """Where a task is defined, and the benchmark's list of problems, to which `report` adds."""

    path: Path
    line: int | None
    task_id: str
    problems: list[Problem]

    def report(self, problem: str, remedy: str = "", severity: Severity = "fatal") -> None:
        """Record a problem at this location."""
        self.problems.append(Problem(severity, problem, remedy, self.path, self.line, self.task_id))

    def report_error(self, error: InputError) -> None:
        """Record a reader's error, at its own location if it has one."""
        location = self if error.path is None else self._replace(path=Path(error.path), line=error.line)
        location.report(error.problem, error.remedy)

    def in_gold(self, grid: Grid, row: int | None = None) -> "TaskLocation":
        """The location of the task's gold file, or of one of its rows. For an inline gold, the task's own."""
        if grid.path is None:
            return self
        return self._replace(path=grid.path, line=None if row is None else grid.lines[row])


class LoadedTask(NamedTuple):
    """A task with its location. `grid` tells which lines its gold rows came from."""

    task: Task
    location: TaskLocation
    grid: Grid | None = None
