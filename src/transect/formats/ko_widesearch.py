"""Ko-WideSearch's task files: easy.jsonl, medium.jsonl and hard.jsonl.

Its dataset card names the fields, but does not give the shapes of `answer_set`, `column_specs` and `evaluation`. So
the likely shapes are all accepted, and every setting that is not used is named in a warning.
"""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from transect.errors import InputError
from transect.files.values import find_field, find_name, listed, to_id, to_text
from transect.formats.native import read_task
from transect.formats.obfuscation import reveal
from transect.formats.problems import LoadedTask, Problem, TaskLocation
from transect.formats.published import column_from_rule

KO_WIDESEARCH = "Ko-WideSearch"
SPLITS = ("easy", "medium", "hard")

Fields = Mapping[str, Any]
_ANSWER_FIELDS = {
    "answer_set", "columns", "key_columns", "column_specs", "n_rows", "exclusions", "sources", "hardness_tier", "as_of",
    "evaluation",
}  # fmt: skip
_NAME_FIELDS = ("name", "column")
_TYPE_FIELDS = ("type", "kind", "format", "dtype", "value_type")
_TOLERANCE_FIELDS = ("tolerance", "rel_tol", "relative_tolerance", "numeric_tolerance", "number_tolerance")
_RULE_FIELDS = ("metric", "criterion", "preprocess")  # WideSearch's
# A type that says only "number" or "string" is left to inference: years, ranks and codes have those types too.
_INFERRED_TYPES = ("int", "integer", "float", "number", "numeric", "str", "string", "text", "free_text", "auto")
_KINDS = {kind: kind for kind in ("name", "exact", "enum", "year", "date", "url", "list")}
_KINDS |= dict.fromkeys(_INFERRED_TYPES, "auto")


def is_ko_widesearch(fields: Fields) -> bool:
    """Whether a line is one of Ko-WideSearch's tasks."""
    has_its_marks = "difficulty_tier" in fields or to_id(fields.get("id")).startswith("kws-")
    return has_its_marks and fields.keys() >= {"question", "answer", "canary"}


def read_ko_widesearch(fields: Fields, location: TaskLocation, unknown: set[str]) -> LoadedTask | None:
    """The task of a line, or None after reporting why not. Settings that are not recognised are added to `unknown`."""
    try:
        task = _native_fields(fields, location, unknown)
    except InputError as error:
        location.report_error(error)
        return None
    return read_task(task, location)


def unknown_settings_problem(unknown: Iterable[str], file: Path) -> Problem:
    """One warning for all of a file's settings that were not recognised. It quotes no question and no gold."""
    problem = f"these settings are not recognised, and are ignored: {listed(sorted(unknown))}"
    remedy = "Transect's own rules apply instead, so scores may differ from the authors'."
    return Problem("warning", problem, remedy, file, None, "")


def _native_fields(fields: Fields, location: TaskLocation, unknown: set[str]) -> dict[str, Any]:
    """The line in Transect's own format."""
    answer = _parsed(reveal(fields, "answer"))
    if not isinstance(answer, dict):
        raise InputError("the decoded `answer` is not a JSON object", remedy="Use the file as it was published.")
    answer = answer | {name: _parsed(answer.get(name)) for name in ("answer_set", "column_specs", "evaluation")}
    unknown.update(answer.keys() - _ANSWER_FIELDS)
    rows = _as_list(answer["answer_set"])
    names = [_column_name(column) for column in _as_list(answer.get("columns"))]
    if not names and rows and isinstance(rows[0], dict):
        names = list(rows[0])
    key = [_column_name(column) for column in _as_list(answer.get("key_columns"))]
    if not key:
        raise InputError("`key_columns` is missing or empty", remedy="Use the file as it was published.")
    if isinstance(answer.get("n_rows"), int) and answer["n_rows"] != len(rows):
        problem = f"`n_rows` is {answer['n_rows']}, and `answer_set` has {len(rows)} rows"
        location.report(problem, "The rows are used as they are.", "warning")
    # As lists, since results are grouped by the texts in `meta`, and these may give away the gold.
    meta = {name: _as_list(answer[name]) for name in ("exclusions", "sources") if answer.get(name)}
    return {
        "id": location.task_id,
        "prompt": reveal(fields, "question"),
        "language": "ko",
        "as_of": to_text(answer.get("as_of")),
        "category": to_text(fields.get("category")),
        "tier": to_text(fields.get("difficulty_tier")).upper(),
        "key": key,
        "columns": _columns(names, key, answer, unknown),
        "gold": [_cells(row, names, unknown) for row in rows],
        "meta": meta | ({"hardness_tier": answer["hardness_tier"]} if answer.get("hardness_tier") else {}),
        "do_not_publish": True,
    }


def _parsed(value: object) -> Any:
    """A nested value, which may be held as a string of JSON."""
    try:
        return json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _as_list(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _column_name(column: object) -> str:
    if isinstance(column, dict) and (field := find_field(column, _NAME_FIELDS)):
        return to_text(column[field])
    return to_text(column)


def _cells(row: object, names: list[str], unknown: set[str]) -> list[Any]:
    """A row's values in the order of the columns. It may be an object, a list, or the value of a single column."""
    if not isinstance(row, dict):
        return _as_list(row)
    fields = [find_name(name, row) for name in names]
    if not any(fields):
        raise InputError("a row of `answer_set` has none of the `columns`", remedy="Use the file as it was published.")
    if row.keys() - set(fields):
        unknown.add("answer_set: fields that are not columns")
    return [None if field is None else row[field] for field in fields]


def _columns(names: list[str], key: list[str], answer: Fields, unknown: set[str]) -> list[dict[str, Any]]:
    """Each column's settings, from `evaluation` and then from the more specific `column_specs`."""
    for_all, rules = _read_evaluation(answer["evaluation"], names, key, unknown)
    columns = {name: {"name": name} | for_all for name in names}
    objects = [column for column in _as_list(answer.get("columns")) if isinstance(column, dict)]
    for source, specs in (("evaluation", rules), ("columns", objects), ("column_specs", answer["column_specs"])):
        for name, spec in _specs_by_column(specs, names, source, unknown).items():
            columns[name] |= _column_settings(spec, source, unknown)
    return [columns[name] for name in names]


def _read_evaluation(
    evaluation: object, names: list[str], key: list[str], unknown: set[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings that `evaluation` gives to all columns, and the rules that it gives to single ones."""
    for_all: dict[str, Any] = {}
    rules: dict[str, Any] = {}
    if not isinstance(evaluation, dict):
        unknown.update(["evaluation"] if evaluation else [])
        return for_all, rules
    known_lists = {"required": names, "unique_columns": key, "key_columns": key}
    for field, value in evaluation.items():
        if field in _TOLERANCE_FIELDS and _is_share(value):
            for_all["tolerance"] = value
        elif field == "eval_pipeline" and isinstance(value, dict):
            rules |= value
        elif find_name(field, names):
            rules[field] = value
        elif field not in known_lists or not _same_columns(value, known_lists[field]):
            unknown.add(f"evaluation.{field}")
    return for_all, rules


def _same_columns(given: object, names: list[str]) -> bool:
    return {find_name(to_text(name), names) for name in _as_list(given)} == set(names)


def _specs_by_column(specs: object, names: list[str], source: str, unknown: set[str]) -> dict[str, Any]:
    """`specs` may be an object by column, a list of objects that name their columns, or a list in their order."""
    if not specs:
        return {}
    pairs: Iterable[tuple[str, Any]] = ()
    if isinstance(specs, dict):
        pairs = specs.items()
    elif isinstance(specs, list) and all(isinstance(spec, dict) and find_field(spec, _NAME_FIELDS) for spec in specs):
        pairs = [(_column_name(spec), spec) for spec in specs]
    elif isinstance(specs, list) and len(specs) == len(names):
        pairs = zip(names, specs, strict=True)
    else:
        unknown.add(source)
    by_column = {}
    for given, spec in pairs:
        if name := find_name(given, names):
            by_column[name] = spec
        else:
            unknown.add(f"{source}: an entry that names no column")
    return by_column


def _column_settings(spec: object, source: str, unknown: set[str]) -> dict[str, Any]:
    """The settings of one column, as `columns` holds them in Transect's own format."""
    given = spec if isinstance(spec, dict) else {"type": spec}
    settings: dict[str, Any] = {}
    rule = column_from_rule("", given)
    if rule.kind != "auto":
        settings = rule.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    for field, value in given.items():
        if value is None or field in _NAME_FIELDS or (field in _RULE_FIELDS and rule.kind != "auto"):
            continue
        if field in _TYPE_FIELDS or field == "metric":
            # What follows the type, as in "enum:a|b" or "date (YYYY-MM)", describes the gold, which shows it too.
            type_name = re.split(r"[^a-z_]", to_text(value).strip().lower())[0]
            if type_name in _KINDS:
                settings.setdefault("kind", _KINDS[type_name])
            else:
                unknown.add(f"{source}.{field}" + (f"={type_name}" if type_name else ""))
        elif field in _TOLERANCE_FIELDS and _is_share(value):
            settings["tolerance"] = value
        elif field == "aliases" and all(isinstance(alias, str) for alias in _as_list(value)):
            settings["aliases"] = value
        else:
            unknown.add(f"{source}.{field}")
    return settings


def _is_share(value: object) -> bool:
    """Whether a tolerance is plainly relative. One of 1 or more may be a percentage or an absolute difference."""
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1
