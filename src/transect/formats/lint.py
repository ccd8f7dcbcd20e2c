"""Problems of tasks that load: they can be scored, but their author should know."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import assert_never

from transect.cells import Lexicon, comparator, fold, is_blank, table_lexicon
from transect.cells.language import language_caution
from transect.cells.match.urls import read_urls
from transect.cells.parse.dates import read_dates
from transect.cells.parse.quantities import read_quantity
from transect.errors import InputError
from transect.files.attachments import attachment_text, page_count
from transect.files.rows import split_sheet
from transect.files.values import quoted
from transect.formats.gold import Grid
from transect.formats.gold_lint import GoldProblem, lint_gold
from transect.formats.load import check_scorable
from transect.formats.problems import LoadedTask, Problem, Severity, TaskLocation
from transect.records import Attachment, Benchmark, Column, Rubric, ShortAnswer, Table

_READERS: dict[str, Callable[[str, Lexicon], object]] = {
    "number": read_quantity,
    "year": lambda cell, lexicon: read_dates(cell, lexicon) or re.search(r"(?<!\d)\d{1,4}(?!\d)", cell),
    "date": lambda cell, lexicon: read_dates(cell, lexicon) or re.fullmatch(r"\d{4}", cell),
    "url": lambda cell, _: read_urls(cell),
}


def lint(benchmark: Benchmark) -> list[Problem]:
    """The problems that `transect check` would report in this benchmark, once saved."""
    problems: list[Problem] = []
    tasks = [LoadedTask(task, TaskLocation(Path(benchmark.name), None, task.id, problems)) for task in benchmark.tasks]
    for loaded in tasks:
        check_scorable(loaded)
    lint_tasks(tasks, "error")
    return problems


def require_no_new_errors(before: Benchmark, after: Benchmark) -> None:
    """Raise the first error that a revision introduces. Errors that were there before do not block it."""
    if errors := [problem for problem in lint(after) if problem.severity != "warning"]:
        known = {(problem.task_id, problem.problem) for problem in lint(before)}
        for problem in errors:
            if (problem.task_id, problem.problem) not in known:
                raise problem.error()


def lint_tasks(tasks: Sequence[LoadedTask], key_severity: Severity) -> None:
    """Report each task's problems to its location. Repeated and empty keys have `key_severity`; the rest warn."""
    prompts: dict[tuple[str, ...], str] = {}
    cautions: set[tuple[str, str]] = set()  # each is reported once, for the first task that it applies to
    for task, location, grid in tasks:
        files = sorted(attachment.sha256 for attachment in task.attachments)
        first = prompts.setdefault((" ".join(task.full_request.split()), task.as_of, *files), task.id)
        if first != task.id:
            location.report(f"the prompt is that of task {quoted(first)}", "The question then counts twice.", "warning")
        if task.as_of and not _is_day(task.as_of):
            location.report(f"`as_of` is {quoted(task.as_of)}", "Write the date as YYYY-MM-DD.", "warning")
        _lint_attachments(task.attachments, location, grid)
        match task.gold:
            case Rubric():
                _lint_rubric(task.gold, location)
            case ShortAnswer():
                pass  # `check_scorable` has found all that can be wrong with one
            case Table():
                lexicon = table_lexicon(task.gold, task.language)
                _lint_table(task.gold, task.as_of, lexicon, location, grid, key_severity)
                if (caution := language_caution(task.language, lexicon)) and caution not in cautions:
                    cautions.add(caution)
                    location.report(*caution, "warning")
            case _:
                assert_never(task.gold)


def _lint_table(
    table: Table, as_of: str, lexicon: Lexicon, location: TaskLocation, grid: Grid | None, key_severity: Severity
) -> None:
    grid = grid or Grid(table.names, table.rows, tuple(range(1, len(table.rows) + 1)))
    for found in _repeated_keys(table, grid, lexicon):
        _report_row(location, grid, found, key_severity)
    for index, column in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        _lint_column(column, cells, as_of, location)
        if unreadable := _first_unreadable_cell(column, cells, lexicon):
            _report_row(location, grid, unreadable, "warning")
    for found in lint_gold(table, lexicon):
        _report_row(location, grid, found, key_severity if found.is_error else "warning")


def _repeated_keys(table: Table, grid: Grid, lexicon: Lexicon) -> Iterator[GoldProblem]:
    key_columns = [table.names.index(name) for name in table.key]
    normalised = []
    for index in key_columns:
        cells = [row[index] for row in table.rows]
        normalised.append(
            list(map(comparator(table.columns[index], cells, key=True, language=lexicon.tag).normal, cells))
        )
    first_rows: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(zip(*normalised, strict=True)):
        first = first_rows.setdefault(key, row)
        if first == row or not any(key):
            continue
        shown = quoted(" / ".join(table.rows[row][index] for index in key_columns))
        earlier = f"{'line' if grid.path else 'gold row'} {grid.lines[first]}"
        if table.rows[row] == table.rows[first]:
            remedy = "The rows are the same, and count once: delete one."
        else:
            remedy = "Scoring pairs such rows for the best fit. Add a column to the key that tells them apart."
        yield GoldProblem(row, f"repeated key {shown}, first on {earlier}", remedy)


def _lint_column(column: Column, cells: list[str], as_of: str, location: TaskLocation) -> None:
    name = quoted(column.name)
    if cells and not any(cell.strip() for cell in cells):
        location.report(f"the column {name} is empty", "Empty cells are not scored: fill or drop it.", "warning")
    if column.volatile and not as_of:
        location.report(f"the column {name} is volatile, and there is no `as_of`", "Pin it to a date.", "warning")
    if column.tolerance is not None and column.tolerance >= 1:
        problem = f"the tolerance of {name} is {column.tolerance:.0%}"
        location.report(problem, "It is a fraction: write 5% as 0.05.", "warning")


def _first_unreadable_cell(column: Column, cells: list[str], lexicon: Lexicon) -> GoldProblem | None:
    """The first cell that is not of the column's declared kind."""
    read = _READERS.get(column.kind)
    rows = [row for row, cell in enumerate(cells) if read and not is_blank(cell, lexicon) and not read(cell, lexicon)]
    if not rows:
        return None
    cell = cells[rows[0]]
    others = f" (nor do {len(rows) - 1} more of its cells)" if len(rows) > 1 else ""
    remedy = "It is compared as text. Correct it, or change the column's kind."
    if column.kind == "date" and re.fullmatch(r"\d{5}", cell):
        remedy = "It may be a spreadsheet's count of days: format the column as dates, and save it again."
    problem = f"{quoted(cell)} in {quoted(column.name)} does not read as a {column.kind}{others}"
    return GoldProblem(rows[0], problem, remedy)


def _lint_attachments(attachments: Sequence[Attachment], location: TaskLocation, grid: Grid | None) -> None:
    gold_file = split_sheet(grid.path)[0].resolve() if grid and grid.path else None
    for attachment in attachments:
        name = quoted(attachment.name)
        if (location.path.parent / attachment.name).resolve() == gold_file:
            location.report(f"the attachment {name} holds the gold", "The system would be given its answer.", "error")
        try:
            if attachment.is_pdf:
                page_count(attachment)
            elif not attachment.is_image:
                attachment_text(attachment)
        except InputError as error:
            location.report(f"the attachment {name} cannot be given to a model: {error.problem}", error.remedy, "error")


def _lint_rubric(rubric: Rubric, location: TaskLocation) -> None:
    ids_by_text: dict[str, str] = {}
    for criterion in rubric.criteria:
        name = quoted(criterion.id)
        if not criterion.weight:
            location.report(f"criterion {name} has weight 0", "It counts in no score: weight or delete it.", "warning")
        first = ids_by_text.setdefault(fold(criterion.text), criterion.id)
        if first != criterion.id:
            location.report(f"criterion {name} has the text of {quoted(first)}", "It then counts twice.", "warning")


def _report_row(location: TaskLocation, grid: Grid, found: GoldProblem, severity: Severity) -> None:
    inline_row = "" if grid.path else f"gold row {grid.lines[found.row]}: "
    location.in_gold(grid, found.row).report(inline_row + found.problem, found.remedy, severity)


def _is_day(text: str) -> bool:
    try:
        datetime.date.fromisoformat((text + "-01-01")[:10])  # a year or a month will do
    except ValueError:
        return False
    return True
