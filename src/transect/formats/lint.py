"""Faults of tasks that load: scoring copes with them, but their author should know."""

import datetime
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from transect.cells import comparator, fold, is_blank
from transect.cells.match.urls import read_addresses
from transect.cells.parse.dates import read_dates
from transect.cells.parse.quantities import read_quantity
from transect.files.values import quoted
from transect.formats.gold import Grid
from transect.formats.gold_lint import suspects
from transect.formats.load import require_scorable
from transect.formats.problems import Entry, Fault, Place, Severity
from transect.records import Benchmark, Rubric, Table, Task

_READERS: dict[str, Callable[[str], object]] = {
    "number": read_quantity,
    "year": lambda cell: read_dates(cell) or re.search(r"(?<!\d)\d{1,4}(?!\d)", cell),
    "date": lambda cell: read_dates(cell) or re.fullmatch(r"\d{4}", cell),
    "url": read_addresses,
}


def lint(benchmark: Benchmark) -> list[Fault]:
    """The faults that `transect check` would name in this benchmark, once saved."""
    faults: list[Fault] = []
    entries = [Entry(task, Place(Path(benchmark.name), None, task.id, faults)) for task in benchmark.tasks]
    for entry in entries:
        require_scorable(entry)
    lint_entries(entries, "error")
    return faults


def refuse_new_faults(before: Benchmark, after: Benchmark) -> None:
    """Raise the first fault that a revision brings. Those that it found there are no reason to lose it."""
    if faults := [fault for fault in lint(after) if fault.severity != "warning"]:
        known = {(fault.task_id, fault.problem) for fault in lint(before)}
        for fault in faults:
            if (fault.task_id, fault.problem) not in known:
                raise fault.error()


def lint_entries(entries: Sequence[Entry], serious: Severity) -> None:
    """Report to each entry's place. `serious` is the severity of what its author should have to mend."""
    prompts: dict[tuple[str, str], str] = {}
    for task, place, grid in entries:
        first = prompts.setdefault((" ".join(task.prompt.split()), task.as_of), task.id)
        if first != task.id:
            place.report(f"the prompt is that of task {quoted(first)}", "The question then counts twice.", "warning")
        if task.as_of and not _is_day(task.as_of):
            place.report(f"`as_of` is {quoted(task.as_of)}", "Write the date as YYYY-MM-DD.", "warning")
        if isinstance(task.gold, Rubric):
            _rubric(task.gold, place)
        else:
            grid = grid or Grid(task.gold.names, task.gold.rows, tuple(range(1, len(task.gold.rows) + 1)))
            _keys(task.gold, place, grid, serious)
            _columns(task, task.gold, place, grid)
            for odd in suspects(task.gold):
                _report_row(place, grid, odd.row, odd.problem, odd.remedy, serious if odd.certain else "warning")


def _keys(table: Table, place: Place, grid: Grid, serious: Severity) -> None:
    parts = []
    for name in table.key:
        at = table.names.index(name)
        values = [row[at] for row in table.rows]
        parts.append(list(map(comparator(table.columns[at], values, key=True).normal, values)))
    seen: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(zip(*parts, strict=True)):
        first = seen.setdefault(key, row)
        if first == row or not any(key):
            continue
        shown = quoted(" / ".join(table.rows[row][table.names.index(name)] for name in table.key))
        earlier = f"{'line' if grid.path else 'gold row'} {grid.lines[first]}"
        if table.rows[row] == table.rows[first]:
            remedy = "The rows are the same, and count once: delete one."
        else:
            remedy = "Scoring pairs such rows for the best fit. Add a column to the key that tells them apart."
        _report_row(place, grid, row, f"repeated key {shown}, first on {earlier}", remedy, serious)


def _columns(task: Task, table: Table, place: Place, grid: Grid) -> None:
    for at, column in enumerate(table.columns):
        name, values = quoted(column.name), [row[at] for row in table.rows]
        if values and not any(value.strip() for value in values):
            place.report(f"the column {name} is empty", "Empty cells are not scored: fill or drop it.", "warning")
        if column.volatile and not task.as_of:
            place.report(f"the column {name} is volatile, and there is no `as_of`", "Pin it to a date.", "warning")
        if column.tolerance is not None and column.tolerance >= 1:
            problem = f"the tolerance of {name} is {column.tolerance:.0%}"
            place.report(problem, "It is a fraction: write 5% as 0.05.", "warning")
        read = _READERS.get(column.kind)
        odd = [row for row, value in enumerate(values) if read and not is_blank(value) and not read(value)]
        if odd:
            others = f" (nor do {len(odd) - 1} more of its cells)" if odd[1:] else ""
            problem = f"{quoted(values[odd[0]])} in {name} does not read as a {column.kind}{others}"
            remedy = "It is compared as text. Mend it, or change the column's kind."
            if column.kind == "date" and re.fullmatch(r"\d{5}", values[odd[0]]):
                remedy = "It may be a spreadsheet's count of days: format the column as dates, and save it again."
            _report_row(place, grid, odd[0], problem, remedy, "warning")


def _rubric(rubric: Rubric, place: Place) -> None:
    texts: dict[str, str] = {}
    for criterion in rubric.criteria:
        name = quoted(criterion.id)
        if not criterion.weight:
            place.report(f"criterion {name} has weight 0", "It counts in no score: weight or delete it.", "warning")
        first = texts.setdefault(fold(criterion.text), criterion.id)
        if first != criterion.id:
            place.report(f"criterion {name} has the text of {quoted(first)}", "It then counts twice.", "warning")


def _report_row(place: Place, grid: Grid, row: int, problem: str, remedy: str, severity: Severity) -> None:
    inline = "" if grid.path else f"gold row {grid.lines[row]}: "
    place.in_gold(grid, row).report(inline + problem, remedy, severity)


def _is_day(text: str) -> bool:
    try:
        datetime.date.fromisoformat((text + "-01-01")[:10])  # a year or a month will do
    except ValueError:
        return False
    return True
