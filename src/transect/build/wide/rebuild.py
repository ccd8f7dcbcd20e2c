"""Run `build table` on a folder that already holds tasks, and keep what people have changed in them.

The folder records each task as it came from the data. What the saved task has beyond that is a person's work, and is
applied again to the task that the data gives now. Where both changed one value, the data wins, and the user is told.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from transect.build.folder import BUILT_FILE, WORK_FOLDER, is_edited
from transect.build.wide.candidate import key_text, row_keys
from transect.errors import InputError
from transect.files.atomic import write_text
from transect.files.values import listed
from transect.formats.native import TASKS
from transect.records import CellNote, Column, Record, Table, Task
from transect.store.journal import read_journal
from transect.store.reviews import last_decisions, saved_tasks

_Key = tuple[str, ...]
R = TypeVar("R", bound=Record)


class BuiltTask(Record):
    """A task as the data gave it, before any person's change."""

    source: str  # the file's name
    task: Task


def read_built(out: Path) -> dict[str, BuiltTask]:
    """What earlier runs built, by task id. Empty for a new folder, and for one that Transect 0.1.0 built."""
    path = out / WORK_FOLDER / BUILT_FILE
    return {each.task.id: each for each in read_journal(path, BuiltTask)} if path.exists() else {}


def write_built(out: Path, built: Sequence[BuiltTask]) -> None:
    """Record what the folder's tasks were built from."""
    lines = (each.model_dump_json(exclude_defaults=True) + "\n" for each in built)
    write_text(out / WORK_FOLDER / BUILT_FILE, "".join(lines))


def merge_with_saved(
    out: Path, fresh: Sequence[Task], earlier: Mapping[str, Task], replaced: set[str]
) -> tuple[list[Task], list[str]]:
    """The folder's tasks after this run, and notes for the user.

    `earlier` holds the tasks as they were last built, and `replaced` the ids that came from the files read now.
    """
    decisions = last_decisions(out)
    rejected = {task_id for task_id, review in decisions.items() if review.action == "rejected"}
    saved = _saved_tasks(out)
    gone = (replaced & saved.keys()) - {task.id for task in fresh}
    merged = {task_id: task for task_id, task in saved.items() if task_id not in gone or task_id in decisions}
    notes, lapsed = [], []
    if reviewed := sorted(gone & decisions.keys()):
        notes.append(f"No longer in the data, but kept because people reviewed them: {listed(reviewed)}.")
    for task in fresh:
        current = saved.get(task.id) or (decisions[task.id].task if task.id in decisions else None)
        if current is None:
            merged[task.id] = task
            continue
        if task.id in decisions and task.id not in earlier:  # nothing says which parts are a person's work
            merged[task.id] = current
            notes.append(f"{task.id} stays as people reviewed it. Build into a new folder to get it from the data.")
            continue
        merged[task.id], lost = _merge_task(earlier.get(task.id, current), current, task)
        if lost:
            notes.append(f"{task.id}: the data now differs, so people's changes no longer apply to: {listed(lost)}.")
        if unused := _changed_rows_left_out(earlier.get(task.id, current), merged[task.id], task):
            notes.append(f"{task.id}: the data changed rows that stay removed or renamed by people: {listed(unused)}.")
        if current.approved_by and not merged[task.id].approved_by and task.id not in rejected:
            lapsed.append(task.id)
    if lapsed:
        notes.append(f"Changed since they were approved, and so to be approved again: {listed(lapsed)}.")
    return [task for task_id, task in merged.items() if task_id not in rejected], notes


def _saved_tasks(out: Path) -> dict[str, Task]:
    try:
        return saved_tasks(out)
    except InputError:
        if is_edited(out, TASKS):
            raise
        return {}  # a save was killed halfway, or a gold file was moved away


def _merge_task(base: Task, current: Task, fresh: Task) -> tuple[Task, list[str]]:
    """`fresh` with the changes from `base` to `current`, and the names of those that cannot be kept."""
    if not (isinstance(base.gold, Table) and isinstance(current.gold, Table) and isinstance(fresh.gold, Table)):
        return fresh, ["the gold"]
    lost: list[str] = []
    new_names = _new_column_names(base.gold, fresh.gold)
    was, now = _renamed(base.gold, new_names), _renamed(current.gold, new_names)
    if was == fresh.gold:
        gold = now
    elif was.key == now.key == fresh.gold.key:
        gold, lost = _merge_table(was, now, fresh.gold)
    else:
        gold, lost = fresh.gold, ["the gold"] if now != was else []
    if base.prompt not in (current.prompt, fresh.prompt) and current.prompt != fresh.prompt:
        lost.append("the question")
    task = _merge_fields(base, current, fresh).replace(gold=gold)
    return task.replace(approved_by=current.approved_by if task.content_hash == current.content_hash else ""), lost


def _new_column_names(base: Table, fresh: Table) -> dict[str, str]:
    """By its old name, each column that has another header in the data now, and the same place and cells."""
    return {
        old: new
        for index, (old, new) in enumerate(zip(base.names, fresh.names, strict=False))
        if old not in fresh.names
        and new not in base.names
        and [row[index] for row in base.rows] == [row[index] for row in fresh.rows]
    }


def _renamed(table: Table, names: Mapping[str, str]) -> Table:
    return table.replace(
        columns=tuple(column.replace(name=names.get(column.name, column.name)) for column in table.columns),
        key=tuple(names.get(name, name) for name in table.key),
        notes=tuple(note.replace(column=names.get(note.column, note.column)) for note in table.notes),
    )


def _changed_rows_left_out(base: Task, merged: Task, fresh: Task) -> list[str]:
    """The keys of the rows that the data has changed, and that the merged task lacks."""
    if not (isinstance(base.gold, Table) and isinstance(merged.gold, Table) and isinstance(fresh.gold, Table)):
        return []
    was, kept, new = _cells_by_key(base.gold), _cells_by_key(merged.gold), _cells_by_key(fresh.gold)
    return [key_text(key) for key, cells in new.items() if key not in kept and cells != was.get(key)]


def _merge_fields(base: R, current: R, fresh: R) -> R:
    """`fresh`, with the current value of each field that the data has not changed."""
    same = [name for name in type(fresh).model_fields if getattr(fresh, name) == getattr(base, name)]
    return fresh.replace(**{name: getattr(current, name) for name in same})


def _cells_by_key(table: Table) -> dict[_Key, dict[str, str]]:
    return {key: dict(zip(table.names, row, strict=True)) for key, row in zip(row_keys(table), table.rows, strict=True)}


def _merge_table(base: Table, current: Table, fresh: Table) -> tuple[Table, list[str]]:
    columns = _merge_columns(base, current, fresh)
    was, now, new = _cells_by_key(base), _cells_by_key(current), _cells_by_key(fresh)
    rows: dict[_Key, dict[str, str]] = {}
    lost = []
    for key, cells in new.items():
        if key in was and key not in now:  # a person removed it
            continue
        rows[key] = dict(cells)
        for name, value in now.get(key, {}).items():
            before = was.get(key, {}).get(name, "")
            if cells.get(name, before) == before:
                rows[key][name] = value
            elif value not in (before, cells[name]):
                lost.append(f"{key_text(key)}: {name}")
    rows |= {key: cells for key, cells in now.items() if key not in was and key not in new}  # a person added them
    lost += [key_text(key) for key, cells in now.items() if key not in rows and cells != was[key]]

    # An alias stands for one value, so it goes when its cell gets another.
    names = [column.name for column in columns]
    places, current_keys = {key: index for index, key in enumerate(rows)}, row_keys(current)
    lost += [name for name in current.names if name not in names and _is_edited_column(name, base, current)]
    notes: list[CellNote] = []
    for note in current.notes:
        key = current_keys[note.row]
        if note.column in names and rows.get(key, {}).get(note.column) in (now[key][note.column], *note.aliases):
            notes.append(note.replace(row=places[key]))
        elif note.aliases:
            lost.append(f"{key_text(key)}: {note.column}")
    shared, noted = _shared_aliases(current), {(note.row, note.column) for note in notes}
    for index, cells in enumerate(rows.values()):
        for name in names:
            if (index, name) not in noted and (aliases := shared.get((name, cells.get(name, "")))):
                notes.append(CellNote(row=index, column=name, aliases=aliases))
    merged = tuple(tuple(cells.get(name, "") for name in names) for cells in rows.values())
    return _merge_fields(base, current, fresh).replace(columns=columns, rows=merged, notes=tuple(notes)), lost


def _is_edited_column(name: str, base: Table, current: Table) -> bool:
    """Whether a person changed a column's settings or one of its cells, or filled it in a row that they added."""
    was = _cells_by_key(base)
    has_edits = any(cells[name] != was.get(key, {}).get(name, "") for key, cells in _cells_by_key(current).items())
    return has_edits or current.columns[current.names.index(name)] not in base.columns


def _shared_aliases(table: Table) -> dict[tuple[str, str], tuple[str, ...]]:
    """By column and value: the aliases that all cells with the value have. One cell's may be meant for its row only."""
    of_cell = {(note.row, note.column): note.aliases for note in table.notes}
    of_value: dict[tuple[str, str], list[tuple[str, ...]]] = defaultdict(list)
    for index, row in enumerate(table.rows):
        for name, value in zip(table.names, row, strict=True):
            of_value[name, value].append(of_cell.get((index, name), ()))
    return {
        value: tuple(alias for alias in first if all(alias in other for other in others))
        for value, (first, *others) in of_value.items()
        if others
    }


def _merge_columns(base: Table, current: Table, fresh: Table) -> tuple[Column, ...]:
    was, now = ({column.name: column for column in table.columns} for table in (base, current))
    columns = []
    for column in fresh.columns:
        if column.name in now:
            columns.append(_merge_fields(was.get(column.name, column), now[column.name], column))
        elif column.name not in was:
            columns.append(column)
    return (*columns, *(column for name, column in now.items() if name not in was and name not in fresh.names))
