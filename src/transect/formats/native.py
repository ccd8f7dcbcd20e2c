"""A line of `tasks.jsonl`, and `benchmark.json`: Transect's own benchmark format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from transect.errors import InputError
from transect.files.rows import Row, split_sheet
from transect.files.values import find_name, name_key, quoted, suggestion, to_id, to_text
from transect.formats.fields import FORMAT
from transect.formats.gold import Grid, column_of, grid_of, read_grid
from transect.formats.problems import Entry, Place
from transect.records import CellKind, CellNote, Column, Criterion, Rubric, ScoreLink, Source, Table, Task

TASKS = "tasks.jsonl"
ABOUT = "benchmark.json"


def _text(value: object) -> object:
    return value if isinstance(value, bool | list | dict) else to_text(value)


def _short_for(field: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {field: value} if isinstance(value, str) else value)


_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], _one_or_more]


class _Form(BaseModel):
    """What a person may write. Unlike a record, it has short forms, and no field that it does not know."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class _Source(_Form):
    url: str
    quote: Text = ""
    derived: bool = False


_Sources = Annotated[tuple[Annotated[_Source, _short_for("url")], ...], _one_or_more]


class _Column(_Form):
    name: Text
    kind: CellKind = "auto"
    aliases: Texts = ()
    tolerance: float | None = Field(default=None, ge=0)
    days: int = Field(default=0, ge=0)
    host_only: bool = False
    contains: bool = False
    instruction: str = ""
    volatile: bool = False


class _Cell(_Form):
    key: Texts
    occurrence: int = Field(default=1, ge=1)  # which row, where several have this key
    column: Text
    aliases: Texts = ()
    sources: _Sources = ()


class _Criterion(_Form):
    id: Text
    text: str
    weight: float
    axis: str = ""
    sources: _Sources = ()


class _Link(_Form):
    intercept: float
    slope: float
    low: float = 0
    high: float = 1


class _Task(_Form):
    format: int = FORMAT
    id: Text
    prompt: Annotated[str, BeforeValidator(_text)]
    language: str = ""
    as_of: Text = ""
    category: Text = ""
    tier: Text = ""
    cross_source: bool | None = None
    approved_by: str = ""
    key: Texts = ()
    columns: tuple[Annotated[_Column, _short_for("name")], ...] = ()
    gold: Any = None
    cells: tuple[_Cell, ...] = ()
    entity: str = ""
    rubric: tuple[_Criterion, ...] | None = None
    link: _Link | None = None
    meta: dict[str, JsonValue] = {}
    canary: str = ""


class About(_Form):
    """The fields of `benchmark.json`."""

    format: int = FORMAT
    name: Text = ""
    version: Text = "1"
    description: str = ""
    canary: str = ""
    meta: dict[str, JsonValue] = {}


F = TypeVar("F", bound=_Form)
_NESTED: dict[object, type[_Form]] = {
    "columns": _Column, "cells": _Cell, "rubric": _Criterion, "sources": _Source, "link": _Link,
}  # fmt: skip


def read_form(form: type[F], fields: Mapping[str, Any], place: Place) -> F | None:
    """Validate the fields, and report every one that is wrong. A null is a field left out."""
    version = fields.get("format")
    if isinstance(version, int) and version != FORMAT:
        place.report(f"this is format {version}, and this Transect reads format {FORMAT}", "Upgrade Transect.")
        return None
    try:
        return form.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        for each in error.errors():
            steps = each["loc"]
            where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
            if each["type"] == "extra_forbidden":
                owner = next((_NESTED[step] for step in reversed(steps[:-1]) if step in _NESTED), form)
                remedy = suggestion(str(steps[-1]), owner.model_fields, "fields")
                own = " Fields of your own go in `meta`." if owner is form else ""
                place.report(f"unknown field {quoted(where)}", remedy + own)
            elif each["type"] == "missing":
                place.report(f"`{where}` is missing", "Add it.")
            else:
                given = json.dumps(each["input"]) if isinstance(each["input"], float) else quoted(str(each["input"]))
                wanted = each["msg"].replace("Input", "It").replace("valid tuple", "list").split(" or instance of")[0]
                place.report(f"`{where}` is {given}", f"{wanted}.")
        if all(each["type"] == "extra_forbidden" and len(each["loc"]) == 1 for each in error.errors()):
            return read_form(form, {name: fields[name] for name in form.model_fields if name in fields}, place)
        return None


def read_task(fields: Mapping[str, Any], place: Place) -> Entry | None:
    """A task's line. Its `gold` may also be a `Grid` that has been read already."""
    form = read_form(_Task, fields, place)
    if form is None:
        return None
    wide = [name for name in ("gold", "key", "columns", "cells", "entity") if getattr(form, name)]
    grid = None
    gold: Table | Rubric | None
    if form.rubric is not None and wide:
        place.report(f"the task has both `rubric` and `{wide[0]}`", "Make it two tasks, one deep and one wide.")
        return None
    if form.rubric is not None:
        criteria = tuple(Criterion.model_validate(each.model_dump() | {"id": to_id(each.id)}) for each in form.rubric)
        gold = Rubric(criteria=criteria, link=ScoreLink(**form.link.model_dump()) if form.link else None)
    elif form.gold is None or not form.key:
        remedy = "A wide task needs `gold` (a file or rows) and `key`; a deep task needs `rubric`."
        place.report(f"`{'gold' if form.gold is None else 'key'}` is missing", remedy)
        return None
    else:
        gold, grid = _table(form, place)
    if gold is None:
        return None
    shared = {name: getattr(form, name) for name in Task.model_fields if name not in ("id", "gold")}
    return Entry(Task(id=to_id(form.id), gold=gold, **shared), place, grid)


def gold_path(folder: Path, name: str) -> Path:
    """A gold file's path, which may not lead out of the benchmark's folder."""
    path = folder / name.replace("\\", "/")
    if "\0" in name or not split_sheet(path)[0].resolve().is_relative_to(folder.resolve()):
        remedy = "Move the file into it, and give its path from there."
        raise InputError(f"the gold {quoted(name)} is outside the benchmark's folder", remedy=remedy)
    if not path.exists() and path.parent.is_dir():  # macOS decomposes the names of files
        twin = next((other for other in path.parent.iterdir() if to_id(other.name) == to_id(path.name)), None)
        if twin and twin.exists():
            return gold_path(folder, str(twin.relative_to(folder)))
    if not split_sheet(path)[0].is_file():
        raise InputError(f"the gold file {quoted(name)} does not exist", remedy=f"Its path starts from {folder}.")
    return path


def _table(form: _Task, place: Place) -> tuple[Table | None, Grid | None]:
    try:
        grid = _grid(form, place)
    except InputError as error:
        place.report_error(error)
        return None, None
    named: dict[str, str] = {}
    for name in dict.fromkeys([*(column.name for column in form.columns), *form.key]):
        try:
            named[name] = column_of(grid, name, "key column" if name in form.key else "column")
        except InputError as error:
            place.report(error.problem + (f" in {grid.path.name}" if grid.path else ""), error.remedy)
    if any(name not in named for name in form.key):
        return None, None
    found = [each for each in form.columns if each.name in named]  # the rest is worth checking without the others
    settings = {named[each.name]: each.model_dump() for each in found}
    if len(settings) < len(found):
        place.report("`columns` names one column twice", "Keep one entry for each.")
    if len(settings) == len(grid.header):
        grid = grid.select(list(settings))
    columns = tuple(Column.model_validate(settings.get(name, {}) | {"name": name}) for name in grid.header)
    key = tuple(dict.fromkeys(named[name] for name in form.key))
    notes = _notes(form.cells, grid, key, place)
    return Table(columns=columns, key=key, rows=grid.rows, notes=notes, entity=form.entity), grid


def _grid(form: _Task, place: Place) -> Grid:
    names = [column.name for column in form.columns]
    if isinstance(form.gold, Grid):
        return form.gold
    if isinstance(form.gold, str):
        verbatim = [column.name for column in form.columns if column.kind not in ("auto", "number")]
        return read_grid(gold_path(place.path.parent, form.gold), expect=[*form.key, *names], verbatim=verbatim)
    rows: list[Any] = form.gold if isinstance(form.gold, list) else [None]
    if rows and all(isinstance(row, dict) for row in rows):
        return grid_of(Row(number, row) for number, row in enumerate(rows, 1))
    if not all(isinstance(row, list) for row in rows):
        raise InputError("`gold` is neither a path nor a list of rows", remedy="Write rows all as objects or as lists.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            problem = f"gold row {number} has {len(row)} cells and `columns` names {len(names)}"
            raise InputError(problem, remedy="Rows that are lists follow `columns`, which must name them all.")
    return Grid(tuple(names), tuple(tuple(map(to_text, row)) for row in rows), tuple(range(1, len(rows) + 1)))


def _notes(cells: tuple[_Cell, ...], grid: Grid, key: tuple[str, ...], place: Place) -> tuple[CellNote, ...]:
    if not cells:
        return ()
    exact: dict[tuple[str, ...], list[int]] = {}
    loose: dict[tuple[str, ...], list[int]] = {}
    for at, values in enumerate(grid.select(key).rows):
        exact.setdefault(values, []).append(at)
        loose.setdefault(tuple(map(name_key, values)), []).append(at)
    notes = []
    for cell in cells:
        rows = exact.get(cell.key) or loose.get(tuple(map(name_key, cell.key)), [])
        column = find_name(cell.column, grid.header)
        if column is None:
            remedy = suggestion(cell.column, grid.header, "gold's columns")
            place.report(f"`cells` names the column {quoted(cell.column)}, which the gold lacks", remedy)
        elif len(rows) < cell.occurrence:
            problem = f"`cells` names the key {quoted(' / '.join(cell.key))}, which no gold row has"
            place.report(problem, f"Give the row's value for each of: {', '.join(key)}.")
        else:
            sources = tuple(Source(**source.model_dump()) for source in cell.sources)
            notes.append(CellNote(row=rows[cell.occurrence - 1], column=column, aliases=cell.aliases, sources=sources))
    return tuple(notes)
