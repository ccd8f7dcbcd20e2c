"""The task files of WideSearch, DeepWideSearch, DRACO, HealthBench and ResearchRubrics."""

import json
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from transect.errors import InputError
from transect.files.rows import stem
from transect.files.values import find_name, quoted, to_id, to_text
from transect.formats.gold import Grid, read_grid
from transect.formats.native import find_columns, read_task
from transect.formats.problems import LoadedTask, TaskLocation
from transect.records import Column, Criterion, Rubric, Table, Task, digest

Fields = Mapping[str, Any]
DATE_NEAR_DAYS = 31
CONVERSATION_FIELDS = {"prompt", "history", "hidden_context", "follow_ups"}
EXPORT_FIELD = "transect"  # the field of `evaluation` in which an export keeps what WideSearch cannot express
_GOLD_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


class GoldFiles:
    """The gold tables beside a task file, by task id."""

    def __init__(self, tasks: Path) -> None:
        self._tasks = tasks

    @cached_property
    def _by_id(self) -> dict[str, Path]:
        home, own = self._tasks.parent, stem(self._tasks)
        folders = [each for each in sorted(home.iterdir()) if each.name.lower().endswith(("gold", "tables"))]
        # Another release's tables may be here too, under the same ids.
        folders = [each for each in folders if each.name.rpartition("_")[0] == own] or folders
        found: dict[str, Path] = {}
        for folder in (*filter(Path.is_dir, folders), home):
            for file in sorted(folder.iterdir()):
                if file.suffix.lower() in _GOLD_SUFFIXES and file != self._tasks:
                    found.setdefault(to_id(file.stem), file)
        return found

    def find(self, task_id: str) -> Path:
        """A task's gold file. Raises InputError if there is none."""
        if task_id not in self._by_id:
            remedy = f"Put it in {self._tasks.with_name(stem(self._tasks) + '_gold')}."
            raise InputError(f"the gold table {quoted(task_id + '.csv')} is missing", remedy=remedy)
        return self._by_id[task_id]


def published_format(fields: Fields) -> str:
    """The published benchmark whose lines have these fields; empty for any other line."""
    if "evaluation" in fields or ("instance_id" in fields and "query" in fields and "response" not in fields):
        return "DeepWideSearch" if "question" in fields or "entity" in fields else "WideSearch"
    if "problem" in fields and "prompt" not in fields and "response" not in fields:
        return "DRACO"
    if "rubrics" in fields and "prompt_id" in fields:
        return "HealthBench"
    return "ResearchRubrics" if "rubrics" in fields and "sample_id" in fields else ""


def read_published(format_name: str, fields: Fields, location: TaskLocation, golds: GoldFiles) -> LoadedTask | None:
    """The task of a line in a published format, or None after reporting why not."""
    try:
        if format_name in _RUBRIC_READERS:
            return LoadedTask(_RUBRIC_READERS[format_name](fields, location), location)
        return _widesearch(fields, location, golds)
    except InputError as error:
        location.report_error(error)
        return None


def _widesearch(fields: Fields, location: TaskLocation, golds: GoldFiles) -> LoadedTask | None:
    evaluation = _nested(fields, "evaluation", dict)
    required = [to_text(name) for name in _nested(evaluation, "required", list)]
    unique = [to_text(name) for name in _nested(evaluation, "unique_columns", list)]
    rules = _nested(evaluation, "eval_pipeline", dict) if evaluation.get("eval_pipeline") else {}
    if not unique:
        raise InputError("`unique_columns` is empty", remedy="Name the columns that tell one row from another.")
    grid = read_grid(golds.find(location.task_id), expect=required, published=True)
    named = find_columns(grid, required, unique, location)
    columns = {own: _column(own, rules.get(find_name(name, rules)), location) for name, own in named.items()}
    key = tuple(dict.fromkeys(named[name] for name in unique if name in named))
    if not key:
        return None
    grid = _without_empty_rows(grid.select(list(columns)))
    prompt, language = to_text(fields.get("query") or fields.get("question")), to_text(fields.get("language"))
    if named.keys() >= {*required, *unique} and (exported := _exported_task(fields, evaluation, location)):
        shared = {"id": location.task_id, "prompt": prompt, "language": language, "gold": grid}
        loaded = read_task(exported | shared, location)
        return loaded._replace(task=_with_conversation(loaded.task, fields, location)) if loaded else None
    table = Table(columns=tuple(columns.values()), key=key, rows=grid.rows, entity=to_text(fields.get("entity")))
    category = to_text(fields.get("topic"))
    task = Task(id=location.task_id, prompt=prompt, gold=table, language=language, category=category)
    return LoadedTask(task, location, grid)


def _without_empty_rows(grid: Grid) -> Grid:
    kept = [index for index, row in enumerate(grid.rows) if any(row)]
    rows, lines = tuple(grid.rows[index] for index in kept), tuple(grid.lines[index] for index in kept)
    return grid._replace(rows=rows, lines=lines)


def _exported_task(fields: Fields, evaluation: Fields, location: TaskLocation) -> dict[str, Any]:
    """The task's fields that `transect export` saved. Empty if there are none, or if the rules have changed since."""
    settings = _exported_settings(fields)
    if not settings.get("task"):
        return {}
    if settings.get("rules") != rules_hash(evaluation):
        problem = f"the rules were edited after export, so the settings under `{EXPORT_FIELD}` are not used"
        location.report(problem, "Delete that field, or export again.", "warning")
        return {}
    return dict(_nested(settings, "task", dict))


def rules_hash(evaluation: Fields) -> str:
    """A hash of a WideSearch task's rules, to tell whether they were edited after an export."""
    return digest(
        json.dumps({name: value for name, value in evaluation.items() if name != EXPORT_FIELD}, sort_keys=True)
    )


def canary_of(fields: Fields) -> str:
    """The canary on a task's line, in any format."""
    return to_text(fields.get("canary") or _exported_settings(fields).get("canary"))


def is_marked_do_not_publish(fields: Fields) -> bool:
    """Whether `transect export` marked the line's text as not to be published, in any format."""
    settings = _exported_settings(fields).get("task")
    return any(isinstance(each, Mapping) and each.get("do_not_publish") is True for each in (fields, settings))


def _exported_settings(fields: Fields) -> Fields:
    """What `transect export` left in a WideSearch task."""
    try:
        settings = _nested(fields, "evaluation", dict).get(EXPORT_FIELD)
    except InputError:
        return {}
    return settings if isinstance(settings, dict) else {}


def _column(name: str, rule: object, location: TaskLocation) -> Column:
    rule = rule if isinstance(rule, dict) else {}
    column = column_from_rule(name, rule)
    if column.kind == "auto":
        problem = f"the unknown metric {quoted(to_text(rule['metric']))}" if rule.get("metric") else "no metric"
        location.report(f"the column {quoted(name)} has {problem}", "It is compared by its inferred kind.", "warning")
    elif column.kind == "number" and rule.get("criterion") and (column.tolerance is None or column.tolerance < 0):
        location.report(
            f"the tolerance of {quoted(name)} is {quoted(str(rule['criterion']))}", "Give one such as 0.05."
        )
    return column


def column_from_rule(name: str, rule: Fields) -> Column:
    """The settings that an entry of WideSearch's `eval_pipeline` stands for."""
    metrics, criterion = rule.get("metric") or [""], rule.get("criterion")
    match metrics[0] if isinstance(metrics, list) else metrics:
        case "llm_judge":
            return Column(name=name, kind="text", instruction=to_text(criterion))
        case "exact_match" if rule.get("preprocess") == ["norm_date"]:
            return Column(name=name, kind="date")
        case "exact_match":
            return Column(name=name, kind="exact")
        case "number_near":
            return Column(name=name, kind="number", tolerance=_number(criterion))
        case "date_near":
            return Column(name=name, kind="date", days=DATE_NEAR_DAYS)
        case "url_match":
            return Column(name=name, kind="url", host_only=True)
        case "in_match":
            return Column(name=name, kind="text", contains=True)
    return Column(name=name)


def _draco(fields: Fields, location: TaskLocation) -> Task:
    criteria = [
        _criterion(item.get("id"), item.get("requirement"), item.get("weight"), section.get("id"), location)
        for section in _nested_objects(_nested(fields, "answer", dict), "sections")
        for item in _nested_objects(section, "criteria")
    ]
    task = _rubric_task(location, to_text(fields.get("problem")), criteria, to_text(fields.get("domain")))
    return _with_conversation(task, fields, location)


def _with_conversation(task: Task, fields: Fields, location: TaskLocation) -> Task:
    """The task with the history and hidden context that `transect export` saved in a field of its own."""
    saved = fields.get(EXPORT_FIELD)
    if not isinstance(saved, Mapping):
        return task
    try:
        restored = Task.model_validate(dict(task) | {name: saved[name] for name in saved.keys() & CONVERSATION_FIELDS})
    except ValidationError:
        raise InputError(f"`{EXPORT_FIELD}` is damaged", remedy="Delete that field, or export again.") from None
    if restored.question.text != task.prompt:
        problem = f"the question was edited after export, so the conversation under `{EXPORT_FIELD}` is not used"
        location.report(problem, "Delete that field, or export again.", "warning")
        return task
    return restored


def _healthbench(fields: Fields, location: TaskLocation) -> Task:
    prompt = fields.get("prompt")
    if not isinstance(prompt, str):
        turns = [
            (to_text(turn.get("role")), to_text(turn.get("content"))) for turn in _nested_objects(fields, "prompt")
        ]
        prompt = turns[0][1] if len(turns) == 1 else "\n\n".join(f"{role}: {text}" for role, text in turns)
    criteria = [
        _criterion(
            item.get("id", index), item.get("criterion"), item.get("points"), _tag(item.get("tags"), "axis"), location
        )
        for index, item in enumerate(_nested_objects(fields, "rubrics"))
    ]
    return _rubric_task(location, to_text(prompt), criteria, _tag(fields.get("example_tags"), "theme"))


def _researchrubrics(fields: Fields, location: TaskLocation) -> Task:
    criteria = [
        _criterion(item.get("id", index), item.get("criterion"), item.get("weight"), item.get("axis"), location)
        for index, item in enumerate(_nested_objects(fields, "rubrics"))
    ]
    task = _rubric_task(location, to_text(fields.get("prompt")), criteria, to_text(fields.get("domain")))
    facets = ("conceptual_breadth", "logical_nesting", "exploration")
    return task.replace(meta={name: to_text(fields[name]) for name in facets if fields.get(name)})


_RUBRIC_READERS: dict[str, Callable[[Fields, TaskLocation], Task]] = {
    "DRACO": _draco, "HealthBench": _healthbench, "ResearchRubrics": _researchrubrics,
}  # fmt: skip


def _rubric_task(location: TaskLocation, prompt: str, criteria: list[Criterion], category: str) -> Task:
    return Task(id=location.task_id, prompt=prompt, gold=Rubric(criteria=tuple(criteria)), category=category)


def _criterion(name: object, text: object, weight: object, axis: object, location: TaskLocation) -> Criterion:
    number = _number(weight)
    if number is None:
        shown = "NaN" if isinstance(weight, float) and math.isnan(weight) else quoted(json.dumps(weight))
        location.report(f"the weight of criterion {quoted(to_id(name))} is {shown}", "Give a finite number.")
    # That problem is fatal. The weight of 1 only lets the check go on to the other criteria.
    return Criterion(id=to_id(name), text=to_text(text), weight=1 if number is None else number, axis=to_text(axis))


def _number(value: object) -> float | None:
    try:
        number = float(to_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _tag(tags: object, prefix: str) -> str:
    texts = map(to_text, tags if isinstance(tags, list) else ())
    return next((tag.removeprefix(f"{prefix}:") for tag in texts if tag.startswith(f"{prefix}:")), "")


def _nested(fields: Fields, name: str, kind: type) -> Any:
    """A nested value, which these files hold as JSON or as a string of JSON."""
    value = fields.get(name)
    if isinstance(value, str):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError) as error:
            raise InputError(f"`{name}` is not valid JSON ({error})", remedy="Correct it.") from None
    if not isinstance(value, kind):
        problem = "is missing" if value is None else f"is not {'an object' if kind is dict else 'a list'}"
        raise InputError(f"`{name}` {problem}", remedy="Compare the line with a published one.")
    return value


def _nested_objects(fields: Fields, name: str) -> list[Fields]:
    items: list[Fields] = _nested(fields, name, list)
    if not all(isinstance(item, dict) for item in items):
        raise InputError(f"`{name}` is not a list of objects", remedy="Compare the line with a published one.")
    return items
