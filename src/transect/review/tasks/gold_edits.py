"""The changes that a person can make to a gold table. `apply.apply_gold_edits` saves them in a benchmark.

An edit names a row by its cells as the person saw them, by column: the key's at least. Any others tell apart rows with
the same key. Making an edit a second time changes nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import assert_never

from transect.build.wide.candidate import key_text
from transect.cells import comparator
from transect.errors import InputError
from transect.files.values import listed, quoted
from transect.records import CellNote, Record, Table, Task
from transect.review.tasks.sheet import DISPUTED, normalized, open_disputes


class SetCell(Record):
    """Give a cell another value, or with "" leave it unscored. Its aliases and sources go with the old value.

    If `row` has the cell's old value, the edit is refused when the gold has since got a third one.
    """

    task_id: str
    row: dict[str, str]
    column: str
    value: str


class AddAlias(Record):
    """Accept `alias` wherever the column has `value`, or only in `row` if one is given."""

    task_id: str
    column: str
    value: str
    alias: str
    row: dict[str, str] | None = None


class RemoveAlias(Record):
    """No longer accept `alias` where the column has `value`."""

    task_id: str
    column: str
    value: str
    alias: str


class AddRow(Record):
    """Add a member. A column that `row` lacks is left empty."""

    task_id: str
    row: dict[str, str]


class RemoveRow(Record):
    """Remove a member."""

    task_id: str
    row: dict[str, str]


class SetTolerance(Record):
    """Set the relative difference that a column's numbers may have, from 0 to 1. None takes the default."""

    task_id: str
    column: str
    tolerance: float | None


GoldEdit = SetCell | AddAlias | RemoveAlias | AddRow | RemoveRow | SetTolerance
_ORDER = (SetCell, RemoveRow, AddRow, RemoveAlias, AddAlias, SetTolerance)  # so an alias may be for a value that is new
_LOOK_AGAIN = "Look at the benchmark as it is now, with `transect review tasks`."


def edit_gold(task: Task, edits: Sequence[GoldEdit]) -> Task:
    """The task with all these edits made. Their order does not matter. Raises InputError if one cannot be made."""
    if not edits:
        return task
    if not isinstance(task.gold, Table):
        raise InputError(f"task {quoted(task.id)} has no gold table")
    draft = _Draft(task, task.gold, edits)
    for edit in sorted(edits, key=lambda edit: _ORDER.index(type(edit))):
        match edit:
            case SetCell():
                draft.set_cell(edit)
            case RemoveRow():
                draft.remove_row(edit)
            case AddRow():
                draft.add_row(edit)
            case AddAlias():
                draft.add_alias(edit)
            case RemoveAlias():
                draft.remove_alias(edit)
            case SetTolerance():
                draft.set_tolerance(edit)
            case _:
                assert_never(edit)
    return draft.finish()


def number_columns(task: Task, table: Table) -> dict[str, float]:
    """The columns that have a tolerance, each with the one that is in force."""
    found = {}
    for column, cells in zip(table.columns, zip(*table.rows, strict=True), strict=False):
        rules = comparator(column, cells, language=task.language or None)
        if rules.kind == "number" and column.name not in table.key:
            found[column.name] = float(rules.tolerance)
    return found


@dataclass(eq=False)
class _Row:
    before: Mapping[str, str]  # its cells before any of the edits
    cells: dict[str, str]
    notes: list[CellNote] = field(default_factory=list)


class _Draft:
    """A gold table while it is edited. Rows are found by what they held at the start, so a key can be edited too."""

    def __init__(self, task: Task, table: Table, edits: Sequence[GoldEdit]) -> None:
        self._task, self._table = task, table
        self._columns = {column.name: column for column in table.columns}
        cells = [dict(zip(table.names, row, strict=True)) for row in table.rows]
        self._rows = [_Row(row, dict(row)) for row in cells]
        for note in table.notes:
            self._rows[note.row].notes.append(note)
        self._disputes = [(dispute, self._rows[index]) for dispute, index in open_disputes(task).values()]
        self._new_keys: dict[tuple[str, ...], dict[str, str]] = {}  # finds a row whose key these edits changed before
        for edit in edits:
            if isinstance(edit, SetCell) and edit.column in table.key:
                self._new_keys.setdefault(self._key(edit.row), {})[edit.column] = edit.value.strip()

    def set_cell(self, edit: SetCell) -> None:
        row, column, value = self._find(edit.row), self._column(edit.column), edit.value.strip()
        where = f"{quoted(key_text(self._key(edit.row)))} in {quoted(column)}"
        if column in self._table.key and not value:
            raise self._error(f"the key {where} cannot be blank", "Remove the row instead.")
        if row.cells[column] == value:
            return
        if row.cells[column] != row.before[column]:
            raise self._error(f"{where} is given two different values", "Keep one of them.")
        if edit.row.get(column, row.before[column]) != row.before[column]:
            raise self._error(f"{where} has since been changed to {quoted(row.before[column])}", _LOOK_AGAIN)
        row.cells[column] = value
        row.notes = [note for note in row.notes if note.column != column]

    def remove_row(self, edit: RemoveRow) -> None:
        if not self._with_key(edit.row):
            return
        row = self._find(edit.row)
        if not edit.row.items() <= row.before.items():
            raise self._error(f"the row {quoted(key_text(self._key(edit.row)))} has since been changed", _LOOK_AGAIN)
        self._rows.remove(row)

    def add_row(self, edit: AddRow) -> None:
        cells = dict.fromkeys(self._columns, "") | {self._column(name): text.strip() for name, text in edit.row.items()}
        key = self._key(cells)
        if not all(key):
            raise self._error("a new row has no key", f"Give it a value in: {listed(self._table.key)}.")
        same_key = [row.cells for row in self._rows if self._key(row.cells) == key]
        if not same_key:
            self._rows.append(_Row(cells, dict(cells)))
        elif cells not in same_key:
            raise self._error(f"the gold already has a row {quoted(key_text(key))}", "Edit that row's cells instead.")

    def add_alias(self, edit: AddAlias) -> None:
        column, value, alias = self._column(edit.column), normalized(edit.value), edit.alias.strip()
        if not value or not alias:
            raise self._error(f"an alias in {quoted(column)} is empty, or is for an empty cell", "Give both texts.")
        rows = self._rows if edit.row is None else [self._find(edit.row)]
        rows = [row for row in rows if normalized(row.cells[column]) == value]
        if not rows:
            raise self._error(f"the gold no longer has {quoted(edit.value)} in {quoted(column)}", _LOOK_AGAIN)
        for row in rows:
            notes = [note for note in row.notes if note.column == column]
            if normalized(alias) not in {value, *(normalized(known) for note in notes for known in note.aliases)}:
                note = notes[0] if notes else CellNote(row=0, column=column)
                row.notes = [other for other in row.notes if other is not note]
                row.notes.append(note.replace(aliases=(*note.aliases, alias)))

    def remove_alias(self, edit: RemoveAlias) -> None:
        column, alias = self._column(edit.column), normalized(edit.alias)
        for row in self._rows:
            if normalized(row.cells[column]) != normalized(edit.value):
                continue
            for position, note in enumerate(row.notes):
                if note.column == column:
                    kept = tuple(known for known in note.aliases if normalized(known) != alias)
                    row.notes[position] = note.replace(aliases=kept)
            row.notes = [note for note in row.notes if note != CellNote(row=note.row, column=column)]

    def set_tolerance(self, edit: SetTolerance) -> None:
        name = self._column(edit.column)
        if name not in number_columns(self._task, self._edited_table()):
            raise self._error(f"{quoted(name)} is a key, or is not compared as numbers", "It can have no tolerance.")
        if not 0 <= (edit.tolerance or 0) <= 1:
            raise self._error(f"the tolerance of {quoted(name)} is {edit.tolerance}", "Give a fraction from 0 to 1.")
        self._columns[name] = self._columns[name].replace(tolerance=edit.tolerance)

    def finish(self) -> Task:
        """The edited task. A dispute ends when its cell is changed or its row removed."""
        if not self._rows:
            raise self._error("no row of the gold is left", "Reject the task instead.")
        task = self._task.replace(gold=self._edited_table())
        if task.content_hash == self._task.content_hash:
            return self._task
        meta = {name: entry for name, entry in task.meta.items() if name != DISPUTED}
        if still_open := [
            dispute.replace(key=self._key(row.cells))
            for dispute, row in self._disputes
            if row in self._rows and row.cells[dispute.column] == row.before[dispute.column]
        ]:
            meta[DISPUTED] = [dispute.model_dump(mode="json") for dispute in still_open]
        return task.replace(meta=meta)

    def _edited_table(self) -> Table:
        return self._table.replace(
            columns=tuple(self._columns.values()),
            rows=tuple(tuple(row.cells.values()) for row in self._rows),
            notes=tuple(note.replace(row=index) for index, row in enumerate(self._rows) for note in row.notes),
        )

    def _key(self, cells: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(cells.get(name, "") for name in self._table.key)

    def _with_key(self, cells: Mapping[str, str]) -> list[_Row]:
        key = self._key(cells)
        return [row for row in self._rows if self._key(row.before) == key]

    def _find(self, cells: Mapping[str, str]) -> _Row:
        """The row with this key. Of several, the one that has most of the other cells."""
        key = self._key(cells)
        rows = self._with_key(cells) or self._with_key({**cells, **self._new_keys.get(key, {})})
        if not rows:
            raise self._error(f"the gold has no row {quoted(key_text(key))}", _LOOK_AGAIN)
        shared = [len(row.before.items() & cells.items()) for row in rows]
        best = [row for row, count in zip(rows, shared, strict=True) if count == max(shared)]
        if any(row.before != best[0].before for row in best):
            raise self._error(f"several rows have the key {quoted(key_text(key))}", _LOOK_AGAIN)
        return best[0]

    def _column(self, name: str) -> str:
        if name not in self._columns:
            raise self._error(f"the gold has no column {quoted(name)}", f"It has: {listed(self._columns)}.")
        return name

    def _error(self, problem: str, remedy: str) -> InputError:
        return InputError(f"task {quoted(self._task.id)}: {problem}", remedy=remedy)
