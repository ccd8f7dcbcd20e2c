"""A line of `tasks.jsonl`, and `benchmark.json`: Transect's own benchmark format."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError
from pydantic_core import ErrorDetails

from transect.errors import InputError
from transect.files.rows import Row, split_sheet
from transect.files.values import find_name, name_key, quoted, suggestion, to_id, to_text
from transect.formats.attachments import read_attachments
from transect.formats.gold import Grid, find_column, grid_from_rows, read_grid
from transect.formats.problems import LoadedTask, TaskLocation
from transect.records import (
    CellKind,
    CellNote,
    ChatMessage,
    Column,
    Criterion,
    Gold,
    Rubric,
    ScoreLink,
    ShortAnswer,
    Source,
    Table,
    Task,
)
from transect.versions import BENCHMARK

TASKS = "tasks.jsonl"
ABOUT = "benchmark.json"


def _text(value: object) -> object:
    return value if isinstance(value, bool | list | dict) else to_text(value)


def _short_for(field: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {field: value} if isinstance(value, str) else value)


_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_aliases_of_the_answer = BeforeValidator(lambda value: value if isinstance(value, dict) else {"": value})
Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], _one_or_more]


class _Form(BaseModel):
    """The schema of what a person may write. Unlike a record, it accepts short forms and rejects unknown fields."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class _SourceForm(_Form):
    url: str
    quote: Text = ""
    derived: bool = False


_Sources = Annotated[tuple[Annotated[_SourceForm, _short_for("url")], ...], _one_or_more]


class _ColumnForm(_Form):
    name: Text
    kind: CellKind = "auto"
    aliases: Texts = ()
    tolerance: float | None = Field(default=None, ge=0)
    days: int = Field(default=0, ge=0)
    host_only: bool = False
    contains: bool = False
    instruction: str = ""
    volatile: bool = False
    rounded: bool = False


class _CellForm(_Form):
    key: Texts
    occurrence: int = Field(default=1, ge=1)  # which row, where several have this key
    column: Text
    aliases: Texts = ()
    sources: _Sources = ()


class _CriterionForm(_Form):
    id: Text
    text: str
    weight: float
    axis: str = ""
    sources: _Sources = ()


class _LinkForm(_Form):
    intercept: float
    slope: float
    low: float = 0
    high: float = 1
    mean: float | None = None
    error: float = 0


class _MessageForm(_Form):
    role: Literal["user", "assistant"]
    content: Text


class _TaskForm(_Form):
    format: int = BENCHMARK.version
    id: Text
    prompt: Annotated[str, BeforeValidator(_text)]
    history: tuple[_MessageForm, ...] = ()
    attachments: Texts = ()
    hidden_context: Annotated[str, BeforeValidator(_text)] = ""
    follow_ups: Texts = ()
    language: str = ""
    as_of: Text = ""
    category: Text = ""
    tier: Text = ""
    cross_source: bool | None = None
    approved_by: str = ""
    do_not_publish: bool = False
    key: Texts = ()
    columns: tuple[Annotated[_ColumnForm, _short_for("name")], ...] = ()
    gold: Any = None
    cells: tuple[_CellForm, ...] = ()
    entity: str = ""
    rubric: tuple[_CriterionForm, ...] | None = None
    link: _LinkForm | None = None
    answer: Texts | None = None
    answer_type: Literal["value", "set"] | None = None
    aliases: Annotated[dict[str, Texts], _aliases_of_the_answer] = {}
    tolerance: float | None = Field(default=None, ge=0, lt=1)
    meta: dict[str, JsonValue] = {}
    canary: str = ""


class About(_Form):
    """The fields of `benchmark.json`."""

    format: int = BENCHMARK.version
    name: Text = ""
    version: Text = "1"
    description: str = ""
    canary: str = ""
    meta: dict[str, JsonValue] = {}


F = TypeVar("F", bound=_Form)
_NESTED: dict[object, type[_Form]] = {
    "columns": _ColumnForm, "cells": _CellForm, "rubric": _CriterionForm, "sources": _SourceForm, "link": _LinkForm,
    "history": _MessageForm,
}  # fmt: skip


def read_form(form: type[F], fields: Mapping[str, Any], location: TaskLocation) -> F | None:
    """Validate the fields, and report every one that is wrong. A null is a field left out."""
    try:
        if type(fields.get("format")) is int:
            fields = BENCHMARK.upgrade(dict(fields))
        return form.model_validate({name: value for name, value in fields.items() if value is not None})
    except InputError as error:
        location.report_error(error)
        return None
    except ValidationError as error:
        details = error.errors()
    for detail in details:
        location.report(*_explain(detail, form))
    if all(detail["type"] == "extra_forbidden" and len(detail["loc"]) == 1 for detail in details):
        # Without its unknown fields, the rest can still be checked.
        return read_form(form, {name: fields[name] for name in form.model_fields if name in fields}, location)
    return None


def _explain(detail: ErrorDetails, form: type[_Form]) -> tuple[str, str]:
    """One of pydantic's errors as a problem and a remedy."""
    steps = detail["loc"]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if detail["type"] == "extra_forbidden":
        owner = next((_NESTED[step] for step in reversed(steps[:-1]) if step in _NESTED), form)
        hint = " Fields of your own go in `meta`." if owner is form else ""
        return f"unknown field {quoted(field)}", suggestion(str(steps[-1]), owner.model_fields, "fields") + hint
    if detail["type"] == "missing":
        return f"`{field}` is missing", "Add it."
    given = json.dumps(detail["input"]) if isinstance(detail["input"], float) else quoted(str(detail["input"]))
    wanted = detail["msg"].replace("Input", "It").replace("valid tuple", "list").split(" or instance of")[0]
    return f"`{field}` is {given}", f"{wanted}."


def read_task(fields: Mapping[str, Any], location: TaskLocation) -> LoadedTask | None:
    """The task of a line, or None after reporting why not. Its `gold` may be a `Grid` that has been read already."""
    form = read_form(_TaskForm, fields, location)
    if form is None:
        return None
    gold: Gold | None
    if form.answer is not None:
        gold, grid = _read_short_answer(form, isinstance(fields["answer"], list), location), None
    elif stray := next((name for name in ("answer_type", "aliases", "tolerance") if name in form.model_fields_set), ""):
        location.report(f"the task has `{stray}` and no `answer`", "A table's settings go in `columns` and `cells`.")
        return None
    elif form.rubric is not None:
        gold, grid = _read_rubric(form, location), None
    elif form.gold is not None and form.key:
        gold, grid = _read_table(form, location)
    else:
        remedy = (
            "A wide task needs `gold` (a file or rows) and `key`; a deep task needs `rubric`, a short one `answer`."
        )
        location.report(f"`{'gold' if form.gold is None else 'key'}` is missing", remedy)
        return None
    if gold is None:
        return None
    shared = {name: getattr(form, name) for name in Task.model_fields if name not in ("id", "gold")}
    shared["history"] = tuple(ChatMessage(**message.model_dump()) for message in form.history)
    shared["attachments"] = read_attachments(form.attachments, location)
    return LoadedTask(Task(id=to_id(form.id), gold=gold, **shared), location, grid)


def _read_short_answer(form: _TaskForm, is_list: bool, location: TaskLocation) -> ShortAnswer | None:
    for name in ("gold", "key", "columns", "cells", "entity", "rubric", "link"):
        if getattr(form, name):
            location.report(f"the task has both `answer` and `{name}`", "Make it two tasks, one of each kind.")
            return None
    values = tuple(value.strip() for value in form.answer or ())
    if is_list and form.answer_type == "value":
        location.report("`answer` is a list, and `answer_type` is value", "Put other right answers in `aliases`.")
        return None
    aliases = {}
    for given, others in form.aliases.items():
        value = find_name(given, values) if given or is_list else values[0]
        if value is None:
            remedy = 'Give them by item, as in {"ITEM": ["ALIAS"]}.'
            location.report(f"`aliases` names {quoted(given) if given else 'no item'}, which `answer` lacks", remedy)
        elif others:
            aliases[value] = others
    gold = ShortAnswer(values=values, aliases=aliases, tolerance=form.tolerance)
    if is_list:
        return gold.replace(form="set")
    if form.answer_type != "set":
        return gold
    if aliases:
        location.report("a set that is one text cannot have `aliases`", "Write `answer` as a list of its items.")
    return gold.replace(form="unsplit set")


def _read_rubric(form: _TaskForm, location: TaskLocation) -> Rubric | None:
    for name in ("gold", "key", "columns", "cells", "entity"):
        if getattr(form, name):
            location.report(f"the task has both `rubric` and `{name}`", "Make it two tasks, one deep and one wide.")
            return None
    criteria = (Criterion.model_validate(each.model_dump() | {"id": to_id(each.id)}) for each in form.rubric or ())
    return Rubric(criteria=tuple(criteria), link=ScoreLink(**form.link.model_dump()) if form.link else None)


def gold_path(folder: Path, name: str) -> Path:
    """A gold file's path, which may not lead out of the benchmark's folder."""
    path = folder / name.replace("\\", "/")
    if "\0" in name or not split_sheet(path)[0].resolve().is_relative_to(folder.resolve()):
        remedy = "Move the file into it, and give its path from there."
        raise InputError(f"the gold {quoted(name)} is outside the benchmark's folder", remedy=remedy)
    if not path.exists() and path.parent.is_dir():  # macOS decomposes the names of files
        decomposed = next((other for other in path.parent.iterdir() if to_id(other.name) == to_id(path.name)), None)
        if decomposed and decomposed.exists():
            return gold_path(folder, str(decomposed.relative_to(folder)))
    if not split_sheet(path)[0].is_file():
        raise InputError(f"the gold file {quoted(name)} does not exist", remedy=f"Its path starts from {folder}.")
    return path


def _read_table(form: _TaskForm, location: TaskLocation) -> tuple[Table | None, Grid | None]:
    try:
        grid = _read_gold(form, location)
    except InputError as error:
        location.report_error(error)
        return None, None
    named = find_columns(grid, [column.name for column in form.columns], form.key, location)
    if any(name not in named for name in form.key):
        return None, None
    found = [each for each in form.columns if each.name in named]  # a missing column does not end the check
    settings = {named[each.name]: each.model_dump() for each in found}
    if len(settings) < len(found):
        location.report("`columns` names one column twice", "Keep one entry for each.")
    if len(settings) == len(grid.header):
        grid = grid.select(list(settings))
    columns = tuple(Column.model_validate(settings.get(name, {}) | {"name": name}) for name in grid.header)
    key = tuple(dict.fromkeys(named[name] for name in form.key))
    notes = _read_cell_notes(form.cells, grid, key, location)
    return Table(columns=columns, key=key, rows=grid.rows, notes=notes, entity=form.entity), grid


def find_columns(grid: Grid, names: Sequence[str], key: Sequence[str], location: TaskLocation) -> dict[str, str]:
    """The gold's own spelling of each column that the task names. Those that it lacks are reported."""
    named: dict[str, str] = {}
    for name in dict.fromkeys([*names, *key]):
        try:
            named[name] = find_column(grid, name, "key column" if name in key else "column")
        except InputError as error:
            location.report(error.problem + (f" in {grid.path.name}" if grid.path else ""), error.remedy)
    return named


def _read_gold(form: _TaskForm, location: TaskLocation) -> Grid:
    names = [column.name for column in form.columns]
    if isinstance(form.gold, Grid):
        return form.gold
    if isinstance(form.gold, str):
        verbatim = [column.name for column in form.columns if column.kind not in ("auto", "number")]
        return read_grid(gold_path(location.path.parent, form.gold), expect=[*form.key, *names], verbatim=verbatim)
    return _inline_gold(form.gold, names)


def _inline_gold(gold: object, names: list[str]) -> Grid:
    rows: list[Any] = gold if isinstance(gold, list) else [None]
    if rows and all(isinstance(row, dict) for row in rows):
        return grid_from_rows(Row(number, row) for number, row in enumerate(rows, 1))
    if not all(isinstance(row, list) for row in rows):
        raise InputError("`gold` is neither a path nor a list of rows", remedy="Write rows all as objects or as lists.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            problem = f"gold row {number} has {len(row)} cells and `columns` names {len(names)}"
            raise InputError(problem, remedy="Rows that are lists follow `columns`, which must name them all.")
    return Grid(tuple(names), tuple(tuple(map(to_text, row)) for row in rows), tuple(range(1, len(rows) + 1)))


def _read_cell_notes(
    cells: tuple[_CellForm, ...], grid: Grid, key: tuple[str, ...], location: TaskLocation
) -> tuple[CellNote, ...]:
    if not cells:
        return ()
    exact: dict[tuple[str, ...], list[int]] = {}
    loose: dict[tuple[str, ...], list[int]] = {}
    for row, values in enumerate(grid.select(key).rows):
        exact.setdefault(values, []).append(row)
        loose.setdefault(tuple(map(name_key, values)), []).append(row)
    notes = []
    for cell in cells:
        rows = exact.get(cell.key) or loose.get(tuple(map(name_key, cell.key)), [])
        column = find_name(cell.column, grid.header)
        if column is None:
            remedy = suggestion(cell.column, grid.header, "gold's columns")
            location.report(f"`cells` names the column {quoted(cell.column)}, which the gold lacks", remedy)
        elif len(rows) < cell.occurrence:
            problem = f"`cells` names the key {quoted(' / '.join(cell.key))}, which no gold row has"
            location.report(problem, f"Give the row's value for each of: {', '.join(key)}.")
        else:
            sources = tuple(Source(**source.model_dump()) for source in cell.sources)
            notes.append(CellNote(row=rows[cell.occurrence - 1], column=column, aliases=cell.aliases, sources=sources))
    return tuple(notes)
