"""One row's change to its task."""

import re
from collections.abc import Collection, Mapping

from transect.build.deep.provenance import AXES, new_ids
from transect.files.values import listed, quoted
from transect.records import CellNote, Criterion, Rubric, Source, Table, Task
from transect.review.tasks.read_sheet import Filled
from transect.review.tasks.sheet import DISPUTED, disputes, tidy


def edit_prompt(task: Task, row: Filled, values: Mapping[str, str]) -> Task:
    if not values["text"]:
        raise row.fault("the task's text is empty", "Write the prompt, or label the row reject.")
    if values["weight"] or values["axis"] or values["sources"]:
        remedy = "Clear them. If only some columns were sorted, undo that."
        raise row.fault("a task's row has a weight, an axis or sources", remedy)
    return task.replace(prompt=values["text"])


def edit_criterion(task: Task, name: str, row: Filled, values: Mapping[str, str], axes: Collection[str]) -> Task:
    criteria = _criteria(task, row)
    if row.label == "delete":
        del criteria[name]
    else:
        criteria[name] = _criterion(name, criteria[name], row, values, axes)
    return task.replace(gold=Rubric(criteria=tuple(criteria.values())))


def add_criterion(task: Task, row: Filled, axes: Collection[str], used: Collection[str]) -> Task:
    """A criterion with the same text is this one, from an earlier reading of the sheet."""
    criteria = _criteria(task, row)
    values = dict.fromkeys(("text", "weight", "axis", "sources"), "") | row.values
    same = next((one for one in criteria.values() if tidy(one.text) == tidy(values["text"])), None)
    name = same.id if same else next(new_ids([*used, *criteria]))
    criteria[name] = _criterion(name, same, row, values, axes)
    return task.replace(gold=Rubric(criteria=tuple(criteria.values())))


def settle_cell(task: Task, about: str, row: Filled, text: str) -> Task:
    table, open_ = task.gold, disputes(task)
    assert isinstance(table, Table)
    dispute, at = open_.pop(about)
    place = table.names.index(dispute.column)
    old = table.rows[at][place]
    value = {"keep": old, "blank": "", "change": text}[row.label]
    if row.label == "change" and tidy(value) in ("", tidy(old)):
        raise row.fault("the label is change, and `text` has no new value", "Write it there, or label it otherwise.")
    if value != old:
        if dispute.column in table.key and not value:
            raise row.fault("a key cannot be blank", "Label it keep or change.")
        notes = [note for note in table.notes if (note.row, note.column) != (at, dispute.column)]
        known = {source.url for note in table.notes if note not in notes for source in note.sources}
        sources = [Source(url=url) for url in row.values.get("sources", "").split() if url not in known]
        if tidy(value) == tidy(dispute.found) and dispute.url:
            sources = [Source(url=dispute.url, quote=dispute.quote), *(s for s in sources if s.url != dispute.url)]
        if value and sources:
            notes.append(CellNote(row=at, column=dispute.column, sources=tuple(sources)))
        rows = [list(cells) for cells in table.rows]
        rows[at][place] = value
        table = table.replace(rows=tuple(map(tuple, rows)), notes=tuple(notes))
    meta = {name: entry for name, entry in task.meta.items() if name != DISPUTED}
    if open_:
        meta[DISPUTED] = [one.model_dump(mode="json") for one, _ in open_.values()]
    return task.replace(gold=table, meta=meta)


def _criteria(task: Task, row: Filled) -> dict[str, Criterion]:
    if not isinstance(task.gold, Rubric):
        raise row.fault(f"task {quoted(task.id)} has a table, and no criteria", "Delete the row.")
    if task.gold.link:
        problem = "this rubric is calibrated, and a change would make its scores wrong"
        raise row.fault(problem, "Edit the full benchmark, and calibrate again.")
    return {criterion.id: criterion for criterion in task.gold.criteria}


def _criterion(
    name: str, old: Criterion | None, row: Filled, values: Mapping[str, str], axes: Collection[str]
) -> Criterion:
    if not values["text"]:
        raise row.fault("the criterion has no text", "Write it, or label the row delete.")
    if not float(values["weight"] or 0):
        raise row.fault("the criterion has no weight", "Write a number other than 0, below zero for a fault.")
    axis = values["axis"]
    if axis not in axes:
        start = re.sub(r"[\s_]+", "-", axis.lower())
        fitting = [known for known in dict.fromkeys([*axes, *AXES]) if start and known.lower().startswith(start)]
        if len(fitting) != 1:
            raise row.fault(f"the axis is {quoted(axis)}", f"Use one of {listed(sorted(filter(None, axes)) or AXES)}.")
        axis = fitting[0]
    sources = old.sources if old else ()
    if tidy(values["sources"]) != tidy(" ".join(dict.fromkeys(source.url for source in sources))):
        # Words that are no addresses are one reference, such as a book's title.
        lines = [line.strip() for line in values["sources"].splitlines() if line.strip()]
        urls = [url for line in lines for url in (line.split() if re.fullmatch(r"(http\S+\s*)+", line) else [line])]
        sources = tuple(one for url in urls for one in [s for s in sources if s.url == url] or [Source(url=url)])
    text = old.text if old and tidy(old.text) == tidy(values["text"]) else values["text"]
    return Criterion(id=name, text=text, weight=float(values["weight"]), axis=axis, sources=sources)
