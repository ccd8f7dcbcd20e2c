"""The change that one row of a task sheet makes to its task. Each function returns the changed task."""

import re
from collections.abc import Collection, Mapping

from transect.build.deep.provenance import AXES, new_ids
from transect.build.wide.candidate import Dispute
from transect.files.values import listed, quoted
from transect.records import CellNote, Criterion, Rubric, Source, Table, Task
from transect.review.tasks.read_sheet import TaskSheetRow
from transect.review.tasks.sheet import DISPUTED, EDITABLE, cell_sources, disputed_value, normalized, open_disputes


def edit_prompt(task: Task, row: TaskSheetRow, values: Mapping[str, str]) -> Task:
    """Take the prompt from the task's own row."""
    if not values["text"]:
        raise row.error("the task's text is empty", "Write the prompt, or label the row reject.")
    if values["weight"] or values["axis"] or values["sources"]:
        remedy = "Clear them. If only some columns were sorted, undo that."
        raise row.error("a task's row has a weight, an axis or sources", remedy)
    return task.replace(prompt=values["text"])


def edit_criterion(
    task: Task, criterion_id: str, row: TaskSheetRow, values: Mapping[str, str], axes: Collection[str]
) -> Task:
    """Change or delete a criterion. `axes` are those that the benchmark uses."""
    criteria = _editable_criteria(task, row)
    if row.label == "delete":
        del criteria[criterion_id]
    else:
        criteria[criterion_id] = _criterion(criterion_id, criteria[criterion_id], row, values, axes)
    return task.replace(gold=Rubric(criteria=tuple(criteria.values())))


def add_criterion(task: Task, row: TaskSheetRow, axes: Collection[str], used_ids: Collection[str]) -> Task:
    """Add a criterion, or update the one with the same text, so that applying a sheet twice adds it once."""
    criteria = _editable_criteria(task, row)
    values = dict.fromkeys(EDITABLE, "") | row.values
    text = normalized(values["text"])
    existing = next((criterion for criterion in criteria.values() if normalized(criterion.text) == text), None)
    criterion_id = existing.id if existing else next(new_ids([*used_ids, *criteria]))
    criteria[criterion_id] = _criterion(criterion_id, existing, row, values, axes)
    return task.replace(gold=Rubric(criteria=tuple(criteria.values())))


def settle_cell(task: Task, about: str, row: TaskSheetRow, text: str) -> Task:
    """Keep, blank or change a disputed gold cell as the row's label says, and close the dispute."""
    table = task.gold
    assert isinstance(table, Table)
    disputes = open_disputes(task)
    dispute, row_index = disputes.pop(about)
    old = disputed_value(table, row_index, dispute)
    new = {"keep": old, "blank": "", "change": text}[row.label]
    if row.label == "change" and normalized(new) in ("", normalized(old)):
        raise row.error("the label is change, and `text` has no new value", "Write it there, or label it otherwise.")
    if new != old:
        if dispute.column in table.key and not new:
            raise row.error("a key cannot be blank", "Label it keep or change.")
        sources = _sources_of_new_value(new, dispute, row, cell_sources(table, row_index, dispute.column))
        table = _with_cell(table, row_index, dispute.column, new, sources)
    else:
        table = _with_cell(table, row_index, dispute.column, old, []).replace(notes=table.notes)
    meta = {name: entry for name, entry in task.meta.items() if name != DISPUTED}
    if disputes:
        meta[DISPUTED] = [still_open.model_dump(mode="json") for still_open, _ in disputes.values()]
    return task.replace(gold=table, meta=meta)


def _sources_of_new_value(
    value: str, dispute: Dispute, row: TaskSheetRow, old_sources: Collection[Source]
) -> list[Source]:
    """The URLs that the reviewer added, and the checker's source if the value is the one that it found."""
    old_urls = {source.url for source in old_sources}
    added = [Source(url=url) for url in row.values.get("sources", "").split() if url not in old_urls]
    if dispute.url and normalized(value) == normalized(dispute.found):
        return [
            Source(url=dispute.url, quote=dispute.quote),
            *(source for source in added if source.url != dispute.url),
        ]
    return added


def _with_cell(table: Table, row_index: int, column: str, value: str, sources: list[Source]) -> Table:
    """The table with one cell replaced. The old value's notes go with it."""
    rows = [list(cells) for cells in table.rows]
    rows[row_index][table.names.index(column)] = value
    notes = [note for note in table.notes if (note.row, note.column) != (row_index, column)]
    if value and sources:
        notes.append(CellNote(row=row_index, column=column, sources=tuple(sources)))
    return table.replace(rows=tuple(map(tuple, rows)), notes=tuple(notes))


def _editable_criteria(task: Task, row: TaskSheetRow) -> dict[str, Criterion]:
    if not isinstance(task.gold, Rubric):
        raise row.error(f"task {quoted(task.id)} has no rubric", "Delete the row.")
    if task.gold.link:
        problem = "this rubric is calibrated, and a change would make its scores wrong"
        raise row.error(problem, "Edit the full benchmark, and calibrate again.")
    return {criterion.id: criterion for criterion in task.gold.criteria}


def _criterion(
    criterion_id: str, old: Criterion | None, row: TaskSheetRow, values: Mapping[str, str], axes: Collection[str]
) -> Criterion:
    if not values["text"]:
        raise row.error("the criterion has no text", "Write it, or label the row delete.")
    if not float(values["weight"] or 0):
        raise row.error("the criterion has no weight", "Write a number other than 0, below zero for a negative one.")
    same_text = old is not None and normalized(old.text) == normalized(values["text"])
    return Criterion(
        id=criterion_id,
        text=old.text if old and same_text else values["text"],
        weight=float(values["weight"]),
        axis=_axis(values["axis"], axes, row),
        sources=_criterion_sources(values["sources"], old.sources if old else ()),
    )


def _axis(written: str, axes: Collection[str], row: TaskSheetRow) -> str:
    """One of the benchmark's axes or of the standard ones. The start of its name is enough if only one fits."""
    if written in axes:
        return written
    prefix = re.sub(r"[\s_]+", "-", written.lower())
    matching = [axis for axis in dict.fromkeys([*axes, *AXES]) if prefix and axis.lower().startswith(prefix)]
    if len(matching) != 1:
        raise row.error(f"the axis is {quoted(written)}", f"Use one of {listed(sorted(filter(None, axes)) or AXES)}.")
    return matching[0]


def _criterion_sources(written: str, old: tuple[Source, ...]) -> tuple[Source, ...]:
    """The sources that a cell lists. One that the criterion already had keeps its quote."""
    if normalized(written) == normalized(" ".join(dict.fromkeys(source.url for source in old))):
        return old
    sources: list[Source] = []
    for line in filter(None, map(str.strip, written.splitlines())):
        # A line that is not made of URLs is one reference, such as a book's title.
        for url in line.split() if re.fullmatch(r"(http\S+\s*)+", line) else [line]:
            sources += [source for source in old if source.url == url] or [Source(url=url)]
    return tuple(sources)
