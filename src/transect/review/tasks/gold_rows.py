"""The rows of a task sheet that edit a gold table: one for each cell, each row, and each column of numbers.

In such a row's `item`, the second part is a place such as r04c02. It counts the rows of the gold in sorted order, so it
means the same cell in every copy of that version of the task. The tasks page writes the same rows, in assets/gold.js.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from transect.cells import compare_cell
from transect.files.values import listed, quoted
from transect.records import Benchmark, Table, Task
from transect.review.sheet import ITEM, Sheet
from transect.review.tasks.gold_edits import (
    AddAlias,
    AddRow,
    GoldEdit,
    RemoveAlias,
    RemoveRow,
    SetCell,
    SetTolerance,
    number_columns,
)
from transect.review.tasks.read_sheet import ALIAS, EXPORT_AGAIN, TaskSheetRow
from transect.review.tasks.sheet import HEADER, RowId, normalized, task_id_hash, values_hash, version_hash

GOLD_CHOICES = {"gold": ("keep", "change", "blank"), "row": ("keep", "delete"), "column": ("keep", "change")}
_PLACE = re.compile(r"(?:r0(\d+))?(?:c0(\d+))?")  # no `part_hash` has a 0
_REMOVAL = re.compile(r"remove ?: *(.*)", re.IGNORECASE)  # a line of `alias` that takes a saved one away


def with_gold_rows(sheet: Sheet, benchmark: Benchmark) -> Sheet:
    """A task sheet with the rows of each gold table after its task's own, and a column for aliases."""
    rows = []
    for row, following in zip(sheet.rows, [*sheet.rows[1:], None], strict=True):
        rows.append(row | {ALIAS: ""})
        task = benchmark.by_id[row["task"]]
        if isinstance(task.gold, Table) and (following is None or following["part"] == "task"):
            rows += _gold_rows(task, task.gold)
    after_text = HEADER.index("text") + 1
    return replace(sheet, header=(*HEADER[:after_text], ALIAS, *HEADER[after_text:]), rows=rows)


def row_places(table: Table) -> list[int]:
    """Each row's place among the sorted rows."""
    places = {index: place for place, index in enumerate(sorted(range(len(table.rows)), key=table.rows.__getitem__))}
    return [places[index] for index in range(len(table.rows))]


def tolerance_texts(task: Task, table: Table) -> list[str]:
    """Each column's tolerance as a percentage, or "" if it can have none."""
    tolerances = number_columns(task, table)
    return [f"{100 * tolerances[name]:g}%" if name in tolerances else "" for name in table.names]


def gold_item(task: Task, place: str) -> RowId:
    """The `item` of a row for this place, without a hash of the row's content."""
    return RowId(task_id_hash(task.id), place, "0", version_hash(task.content_hash))


def is_gold_row(row: TaskSheetRow) -> bool:
    """Whether `gold_edits` reads this row."""
    if row.id is None:
        return row.source.cells.get("part", "").lower() == "row"
    return bool(row.id.part and _PLACE.fullmatch(row.id.part))


def gold_edits(task: Task, rows: Sequence[TaskSheetRow], versions: Mapping[str, Task]) -> list[GoldEdit]:
    """What these rows ask for. `versions` has the task's present and earlier versions, by `version_hash`."""
    edits: list[GoldEdit] = []
    for row in rows:
        if row.id is None:
            edits.append(_new_row(task, row))
        elif row.alias or (row.label != "keep" and (row.label or row.is_edited)):
            seen = versions.get(row.id.version)
            if seen is None or not isinstance(seen.gold, Table):
                raise row.error("the gold was changed after the sheet was written", EXPORT_AGAIN)
            edits += _edits_of_row(task.id, seen.gold, row)
    return edits


def _gold_rows(task: Task, table: Table) -> Iterator[dict[str, str]]:
    item = gold_item(task, "")

    def sheet_row(place: str, part: str, about: str, text: str, remarks: str) -> dict[str, str]:
        row = dict.fromkeys((*HEADER, ALIAS), "")
        row |= {"task": task.id, "part": part, "about": about, "text": text, "remarks": remarks}
        return row | {ITEM: str(item._replace(part=place, content=values_hash(row)))}

    for column, tolerance in enumerate(tolerance_texts(task, table)):
        if tolerance:
            remarks = "Its tolerance. To set another, write it as 2% and label it change."
            yield sheet_row(f"c0{column}", "column", table.names[column], tolerance, remarks)
    aliases = {(note.row, note.column): note.aliases for note in table.notes if note.aliases}
    for index, (place, cells) in enumerate(zip(row_places(table), table.rows, strict=True)):
        member = " / ".join(cells[table.names.index(name)] for name in table.key)
        yield sheet_row(f"r0{place}", "row", member, "", "To remove this row, label it delete.")
        for column, name in enumerate(table.names):
            remarks = f"Also right: {'; '.join(aliases[index, name])}" if (index, name) in aliases else ""
            yield sheet_row(f"r0{place}c0{column}", "gold", f"{member}: {name}", cells[column], remarks)


def _new_row(task: Task, row: TaskSheetRow) -> AddRow:
    """Its `text` has the cells, with | between them. A backslash makes a | or a backslash part of a cell."""
    if not isinstance(task.gold, Table):
        raise row.error(f"task {quoted(task.id)} has no gold table", "Delete the row.")
    written = re.findall(r"((?:\\.|[^|])*)\|", row.values.get("text", "") + "|", re.DOTALL)
    if len(written) != len(task.gold.names):
        remedy = f"Write a value or nothing for each of {listed(task.gold.names)} in `text`, with | between them."
        raise row.error(f"the new row has {len(written)} cells, and the gold {len(task.gold.names)}", remedy)
    if row.alias or row.label not in ("", "keep", "add"):
        raise row.error("a new row has a label or an alias", "Leave them empty, and add aliases in a later sheet.")
    cells = (re.sub(r"\\([\\|])", r"\1", cell.strip()) for cell in written)
    return AddRow(task_id=task.id, row=dict(zip(task.gold.names, cells, strict=True)))


def _edits_of_row(task_id: str, table: Table, row: TaskSheetRow) -> Iterator[GoldEdit]:
    """`table` is the gold as the reviewer saw it."""
    assert row.id
    place, column = (int(number) if number else None for number in _PLACE.findall(row.id.part)[0])
    if (place or 0) >= len(table.rows) or (column or 0) >= len(table.names):
        raise row.error(f"the item is {quoted(row.source.item)}", "Leave that column as it was.")
    part = "column" if place is None else "row" if column is None else "gold"
    if row.label and row.label not in GOLD_CHOICES[part]:
        remedy = f"Write {' or '.join(GOLD_CHOICES[part])}, or leave it empty."
        raise row.error(f"the label is {quoted(row.label)}", remedy)
    if row.alias and part != "gold":
        raise row.error(f"a {part} has an alias", "Write it beside a cell that has the value.")
    name, text = table.names[column or 0], row.values.get("text", "")
    cells = dict(zip(table.names, sorted(table.rows)[place or 0], strict=True))
    if part == "gold":
        yield from _cell_edits(task_id, table, cells, name, row)
    elif part == "column" and row.label == "change":
        yield SetTolerance(task_id=task_id, column=name, tolerance=_tolerance(text, row))
    elif part == "row" and row.label == "delete":
        yield RemoveRow(task_id=task_id, row=cells)
    elif part == "row":
        raise row.error("a row's own line was edited", "Edit its cells. In a row that you add, leave `item` empty.")
    else:
        raise row.error("the tolerance is new, and its label is not change", "Label it change, or keep.")


def _cell_edits(
    task_id: str, table: Table, cells: dict[str, str], column: str, row: TaskSheetRow
) -> Iterator[GoldEdit]:
    """A spreadsheet rewrites dates and numbers by itself, so only a label changes a cell."""
    old, text = cells[column], row.values.get("text", cells[column])
    is_new = normalized(text) != normalized(old)
    if row.label == "change" and not (is_new and text):
        raise row.error("the label is change, and `text` has no new value", "Write it there, or label it otherwise.")
    if row.label == "change":
        row.check_characters_kept(old)
    if not row.label and is_new and not _is_same_number(old, text):
        remedy = "Label it change, or keep if the spreadsheet rewrote it."
        raise row.error("the cell's text is new, and it has no label", remedy)
    value = {"change": text, "blank": ""}.get(row.label, old)
    if value != old:
        yield SetCell(task_id=task_id, row=cells, column=column, value=value)
    for line in filter(str.strip, row.alias.splitlines()):
        if removal := _REMOVAL.fullmatch(line.strip()):
            _check_saved(table, column, old, removal[1], row)
            yield RemoveAlias(task_id=task_id, column=column, value=old, alias=removal[1])
        else:
            yield AddAlias(task_id=task_id, column=column, value=value, alias=line)


def _check_saved(table: Table, column: str, value: str, alias: str, row: TaskSheetRow) -> None:
    """Raise unless a cell with this value has the alias, so that a misspelt one does not stay unnoticed."""
    index = table.names.index(column)
    notes = [note for note in table.notes if note.column == column]
    notes = [note for note in notes if normalized(table.rows[note.row][index]) == normalized(value)]
    if normalized(alias) not in {normalized(saved) for note in notes for saved in note.aliases}:
        raise row.error(f"{quoted(value)} has no alias {quoted(alias)} to remove", "Spell it as it was saved.")


def _is_same_number(old: str, new: str) -> bool:
    """Whether a spreadsheet may only have changed the format of a number or a date."""
    found = compare_cell(old, new, tolerance=0)
    return bool(re.search(r"\d", old)) and found.match and found.sure


def _tolerance(text: str, row: TaskSheetRow) -> float:
    """A percentage such as 2%, or a fraction, which is what a spreadsheet may turn it into."""
    found = re.fullmatch(r"(\d*[.,]?\d+) ?(%?)", text)
    tolerance = round(float(found[1].replace(",", ".")) / (100 if found[2] else 1), 12) if found else 1
    if tolerance >= 1:
        raise row.error(f"the tolerance is {quoted(text)}", "Write a percentage under 100%, such as 2%.")
    return tolerance
