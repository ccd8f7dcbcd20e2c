"""The marks that a person makes on cells in the report, and what they become: labels, and edits of the gold.

report/assets/marks.js writes the file. A mark holds the gold as the person saw it, so one that was made on an older
version is applied only while that still stands.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.values import quoted
from transect.records import Benchmark, Doubt, Label, Record, Table, Task
from transect.review.tasks.gold_edits import AddRow, GoldEdit, RemoveRow, SetCell, edit_gold
from transect.store.journal import Journal
from transect.store.labels import read_corrections
from transect.store.results import CORRECTIONS
from transect.versions import RECORD


class Mark(Record):
    """One line of a marks file."""

    mark: Literal["right", "wrong", "set-gold", "add-row", "remove-row"]
    task_id: str
    as_of: str = ""
    system: str  # whose answer the person was looking at
    row: dict[str, str]  # the gold's cells by column, or for "add-row" the answer's
    key: tuple[str, ...] = ()  # the columns by which the report names the row
    column: str = ""
    text: str = ""  # the answer's cell, or for "set-gold" the new value


@dataclass
class MarkedChanges:
    """What a file of marks asks for. `outdated` says why each of its other marks no longer fits."""

    labels: list[Label] = field(default_factory=list)
    edits: list[GoldEdit] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    done: int = 0  # edits that the gold has already


def read_marks(path: Path, benchmark: Benchmark, by: str) -> MarkedChanges:
    """The changes that the person `by` marked. Raises InputError if none of them fits the benchmark."""
    changes = MarkedChanges()
    for mark in _parse(path):
        try:
            task = _marked_task(mark, benchmark)
            if mark.mark in ("right", "wrong"):
                changes.labels.append(_label(mark, task, by))
            elif edit_gold(task, [edit := _edit(mark)]) != task:
                changes.edits.append(edit)
            else:
                changes.done += 1
        except InputError as error:
            changes.outdated.append(error.problem)
    if not (changes.labels or changes.edits or changes.done):
        first = f": {changes.outdated[0]}" if changes.outdated else ""
        remedy = "Check that this is the right benchmark, or mark again in the report as it is now."
        raise InputError(f"no mark here fits {benchmark.name}{first}", path=path, remedy=remedy)
    return changes


def _parse(path: Path) -> Iterator[Mark]:
    for row in read_rows(path):
        try:
            yield Mark.model_validate(RECORD.upgrade(dict(row.fields), path, row.line))
        except ValidationError:
            remedy = "Give the file that the report saves, under Marks. A review sheet goes to `build apply`."
            raise InputError("this is not a mark", path=path, line=row.line, remedy=remedy) from None


def _marked_task(mark: Mark, benchmark: Benchmark) -> Task:
    task = benchmark.by_id.get(mark.task_id)
    if task is None:
        raise InputError(f"the benchmark has no task {quoted(mark.task_id)}")
    if task.as_of != mark.as_of:
        raise InputError(f"task {quoted(task.id)} was marked when it asked about another date")
    return task


def _label(mark: Mark, task: Task, by: str) -> Label:
    gold = mark.row.get(mark.column, "")
    if gold not in column_values(task, mark.column):
        raise InputError(f"task {quoted(task.id)}: the gold no longer has {quoted(gold)} in {quoted(mark.column)}")
    doubt = Doubt("cell", mark.column, gold, mark.text)
    return Label(task_id=task.id, system=mark.system, doubt=doubt, value=mark.mark == "right", by=by)


def _edit(mark: Mark) -> GoldEdit:
    if mark.mark == "set-gold":
        return SetCell(task_id=mark.task_id, row=mark.row, column=mark.column, value=mark.text)
    return (AddRow if mark.mark == "add-row" else RemoveRow)(task_id=mark.task_id, row=mark.row)


def column_values(task: Task, column: str) -> list[str]:
    """A gold column's cells. Empty if the task has no such column."""
    if not isinstance(task.gold, Table) or column not in task.gold.names:
        return []
    position = task.gold.names.index(column)
    return [row[position] for row in task.gold.rows]


def with_edits(benchmark: Benchmark, edits: Sequence[GoldEdit]) -> Benchmark:
    """The benchmark as the edits would leave it. Nothing is saved."""
    by_task: dict[str, list[GoldEdit]] = {}
    for edit in edits:
        by_task.setdefault(edit.task_id, []).append(edit)
    return benchmark.replace(tasks=tuple(edit_gold(task, by_task.get(task.id, ())) for task in benchmark.tasks))


def new_labels(folder: Path, labels: Iterable[Label]) -> list[Label]:
    """The labels that say something other than the folder's last one on the same two texts."""
    known = {(label.task_id, label.doubt): label.value for label in read_corrections(folder)}
    latest = {(label.task_id, label.doubt): label for label in labels}
    return [label for subject, label in latest.items() if known.get(subject) != label.value]


def save_labels(folder: Path, labels: Sequence[Label]) -> None:
    """Add labels to a results folder. Hold its lock."""
    if labels:
        with Journal(folder / CORRECTIONS) as journal:
            for label in labels:
                journal.append(label)
