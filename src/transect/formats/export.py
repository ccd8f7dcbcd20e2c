"""Writing benchmarks and answers in the formats of WideSearch and DRACO."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from transect.cells import DEFAULT_TOLERANCE
from transect.errors import InputError
from transect.files.atomic import write_text
from transect.files.values import quoted
from transect.files.write_sheet import write_sheet
from transect.formats.answers import WIDESEARCH_ENDING, read_answers, without_revisions
from transect.formats.attachments import EXPORTED_FIELD, write_attachments
from transect.formats.gold import column_kind
from transect.formats.published import CONVERSATION_FIELDS, DATE_NEAR_DAYS, EXPORT_FIELD, column_from_rule, rules_hash
from transect.formats.save import json_lines, save_benchmark, task_fields, with_canary
from transect.formats.sealed import Questions
from transect.formats.traces.lines import without_given_reply
from transect.records import Benchmark, Rubric, Table, Task, TaskKind
from transect.warn import Warn

_DEFAULT_JUDGE_INSTRUCTION = (
    "Accept the answer if it means the same as the reference, or names the same thing, in any wording."
)
_FORMAT_OF_KIND = {"wide": "widesearch", "deep": "draco", "short": "transect"}
_UNSAFE_IN_FILE_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^\.')


class Exported(NamedTuple):
    """How many tasks or answers were written to `path`, and what the format could not hold."""

    path: Path
    written: int
    losses: list[str]


def export_widesearch(benchmark: Benchmark, folder: Path) -> Exported:
    """The wide tasks, as widesearch.jsonl and widesearch_gold/."""
    tables = [(task, task.gold) for task in benchmark.tasks if isinstance(task.gold, Table)]
    _require_exportable(benchmark, len(tables), "wide")
    _require_file_names(task.id for task, _ in tables)
    canary = with_canary(benchmark).canary
    lines = [_widesearch_line(task, table, canary) for task, table in tables]
    for task, table in tables:
        write_sheet(folder / "widesearch_gold" / f"{task.id}.csv", table.names, table.rows, for_program=True)
    attached = _write_tasks([task for task, _ in tables], lines, folder / "widesearch.jsonl")
    losses = {**_other_kinds(benchmark, "wide"), **attached, **_widesearch_losses(tables)}
    return Exported(folder / "widesearch.jsonl", len(lines), _describe_losses(losses))


def _write_tasks(tasks: Sequence[Task], lines: Sequence[dict[str, Any]], path: Path) -> dict[str, int]:
    """Write each task's line, with its attachments beside the file. Returns what the format's own tools lose."""
    names = [[attachment.name for attachment in task.attachments] for task in tasks]
    with ExitStack() as stack:
        write_attachments(tasks, path.parent, stack)
    write_text(
        path, json_lines(line | {EXPORTED_FIELD: own} if own else line for line, own in zip(lines, names, strict=True))
    )
    return {"tasks whose attachments only Transect reads back (other runners ask without them)": sum(map(bool, names))}


def _widesearch_line(task: Task, table: Table, canary: str) -> dict[str, Any]:
    rules = {_widesearch_name(name): _nearest_rule(table, index) for index, name in enumerate(table.names)}
    if len(rules) < len(table.columns):
        problem = f"task {quoted(task.id)} has columns whose names differ only in case or spaces"
        raise InputError(problem, remedy="WideSearch cannot tell them apart: rename one.")
    evaluation = {
        "unique_columns": list(map(_widesearch_name, table.key)),
        "required": list(rules),
        "eval_pipeline": rules,
    }
    settings = {"rules": rules_hash(evaluation), "task": _extra_settings(task), "canary": canary}
    text = json.dumps(evaluation | {EXPORT_FIELD: settings}, ensure_ascii=False)
    line = {"instance_id": task.id, "query": task.question.text, "evaluation": text, "language": task.language}
    return line | _conversation(task)


def _conversation(task: Task) -> dict[str, Any]:
    """A published format holds a conversation as one text. This field lets Transect read its messages back."""
    fields = task.model_dump(mode="json", include=CONVERSATION_FIELDS, exclude_defaults=True)
    return {EXPORT_FIELD: fields} if fields.keys() != {"prompt"} else {}


def _conversation_losses(task: Task) -> dict[str, int]:
    return {
        "tasks whose history is written into the question (Transect reads it back)": int(bool(task.history)),
        "tasks with a hidden context, which only Transect reads": int(bool(task.hidden_context)),
        "tasks with follow-ups, which only Transect reads": int(bool(task.follow_ups)),
    }


def _widesearch_losses(tables: list[tuple[Task, Table]]) -> Counter[str]:
    restored = "WideSearch's scorer ignores them; Transect reads them back"
    losses: Counter[str] = Counter()
    for task, table in tables:
        losses.update(_conversation_losses(task))
        losses.update(
            {
                f"columns with settings beyond the nearest WideSearch rule ({restored})": sum(
                    column_from_rule(column.name, _nearest_rule(table, index)) != column
                    for index, column in enumerate(table.columns)
                ),
                f"cells with aliases ({restored})": sum(1 for note in table.notes if note.aliases),
                f"tasks with an entity to check ({restored})": int(bool(table.entity)),
                "empty cells, which WideSearch's scorer counts and Transect does not": sum(
                    row.count("") for row in table.rows
                ),
                "cells that lose their sources": sum(1 for note in table.notes if note.sources),
                "tasks that lose their `meta`": int(bool(task.meta)),
            }
        )
    return losses


def export_draco(benchmark: Benchmark, folder: Path) -> Exported:
    """The deep tasks, as test.jsonl."""
    rubrics = [(task, task.gold) for task in benchmark.tasks if isinstance(task.gold, Rubric)]
    _require_exportable(benchmark, len(rubrics), "deep")
    canary = with_canary(benchmark).canary
    lines = [_draco_line(task, rubric, canary) for task, rubric in rubrics]
    attached = _write_tasks([task for task, _ in rubrics], lines, folder / "test.jsonl")
    losses = _other_kinds(benchmark, "deep") | attached | _draco_losses(rubrics)
    return Exported(folder / "test.jsonl", len(lines), _describe_losses(losses))


def _draco_line(task: Task, rubric: Rubric, canary: str) -> dict[str, Any]:
    axes: dict[str, list[dict[str, Any]]] = {}
    for each in rubric.criteria:
        weight = each.weight if each.weight % 1 else int(each.weight)
        axes.setdefault(each.axis, []).append({"id": each.id, "requirement": each.text, "weight": weight})
    sections = [{"id": axis, "title": axis.replace("-", " ").title(), "criteria": axes[axis]} for axis in axes]
    answer = json.dumps({"id": task.id, "sections": sections}, ensure_ascii=False)
    line = {"id": task.id, "domain": task.category, "problem": task.question.text, "answer": answer, "canary": canary}
    return line | _conversation(task) | task.model_dump(include={"do_not_publish"}, exclude_defaults=True)


def _draco_losses(rubrics: list[tuple[Task, Rubric]]) -> dict[str, int]:
    conversations = sum((Counter(_conversation_losses(task)) for task, _ in rubrics), Counter[str]())
    return {
        **conversations,
        "shortened rubrics that lose the link to the full rubric's scale, so that their scores change": sum(
            1 for _, rubric in rubrics if rubric.link
        ),
        "criteria that lose their sources": sum(1 for _, rubric in rubrics for each in rubric.criteria if each.sources),
        "tasks that lose their language, as-of date, tier, approval or `meta`": sum(
            1 for task, _ in rubrics if task.language or task.as_of or task.tier or task.approved_by or task.meta
        ),
    }


def _other_kinds(benchmark: Benchmark, exported: TaskKind) -> dict[str, int]:
    return dict(Counter(f"{task.kind} tasks left out" for task in benchmark.tasks if task.kind != exported))


def export_native(benchmark: Benchmark, folder: Path) -> Exported:
    """Every task, in Transect's own format, which holds everything."""
    return Exported(folder, len(save_benchmark(benchmark, folder).tasks), [])


WRITERS = {"widesearch": export_widesearch, "draco": export_draco, "transect": export_native}


def export_responses(questions: Questions, paths: Sequence[Path], folder: Path, warn: Warn) -> Exported:
    """Answers to wide tasks as WideSearch's runner leaves them: SYSTEM_TASK_TRIAL_response.jsonl."""
    asked = {question.task_id: question for question in questions.questions}
    files: dict[str, str] = {}
    left_out: Counter[str] = Counter()
    prompts = {task_id: question.prompt for task_id, question in asked.items()}
    traced = clarified = 0
    for path in paths:
        answers = list(read_answers(path, warn, prompts))
        first_turns = without_revisions(answers)
        left_out["revisions left out, from turns after the first"] += len(answers) - len(first_turns)
        for system, line, answer in first_turns:
            question = asked.get(answer.task_id)
            name = f"{system}_{answer.task_id}_{answer.repeat}{WIDESEARCH_ENDING}"
            if question is None or name in files:
                reason = "is answered twice in one repeat" if question else "is not in the benchmark"
                problem = f"task {quoted(answer.task_id)} {reason}"
                raise InputError(problem, path=path, line=line or None, remedy="Correct or delete the answer.")
            if question.kind != "wide":
                left_out[f"answers to {question.kind} tasks left out"] += 1
                continue
            traced += bool(answer.trace or answer.usage)
            clarified += bool(answer.clarification or answer.clarifying_messages)
            reply = without_given_reply(answer, question).response
            turns = [*question.messages, {"role": "assistant", "content": reply}]
            fields = {"instance_id": answer.task_id, "response": reply, "messages": turns}
            files[name] = json_lines([fields | {"trial_idx": answer.repeat}])
    if not files:
        raise InputError("none of the answers is to a wide task", remedy="WideSearch's format holds no others.")
    _require_file_names(files)
    for name, text in files.items():
        write_text(folder / name, text)
    losses = {
        **left_out,
        "answers that lose their trace and usage": traced,
        "answers that lose their clarifying messages, and whether they had the hidden context": clarified,
    }
    return Exported(folder, len(files), _describe_losses(losses))


def _nearest_rule(table: Table, index: int) -> dict[str, Any]:
    """The WideSearch rule nearest to a column's settings."""
    column, kind = table.columns[index], column_kind(table, index)
    if column.contains:
        return _metric("in_match")
    if kind == "number":
        default = 0.0 if column.name in table.key else DEFAULT_TOLERANCE
        tolerance = default if column.tolerance is None else column.tolerance
        return _metric("number_near", "extract_number") | {"criterion": tolerance}
    if kind == "date":
        # `date_near` lets a date be a month off, which only a column that allows as much can accept.
        return _metric("date_near" if column.days >= DATE_NEAR_DAYS else "exact_match", "norm_date")
    if kind == "url" and column.host_only:
        return _metric("url_match")
    if kind in ("exact", "year", "url"):
        return _metric("exact_match")
    return _metric("llm_judge") | {"criterion": column.instruction or _DEFAULT_JUDGE_INSTRUCTION}


def _metric(name: str, preprocess: str = "norm_str") -> dict[str, Any]:
    return {"preprocess": [preprocess], "metric": [name]}


def _widesearch_name(name: str) -> str:
    """A header as WideSearch's task files spell it."""
    return name.strip().lower().replace(" ", "")


def _extra_settings(task: Task) -> dict[str, Any]:
    """What a task's line in Transect's own format says beyond what WideSearch's says."""
    fields = task_fields(task)
    for name in ("id", "language", "gold", "meta", "attachments", *CONVERSATION_FIELDS):
        fields.pop(name, None)
    cells = [cell for cell in fields.pop("cells", ()) if "aliases" in cell]
    for cell in cells:
        cell.pop("sources", None)
    return fields | ({"cells": cells} if cells else {})


def _require_exportable(benchmark: Benchmark, count: int, kind: str) -> None:
    if benchmark.sealed:
        raise InputError("exporting would write a sealed gold to disk", remedy="Open it with `transect unseal` first.")
    if not count:
        formats = {_FORMAT_OF_KIND[task.kind] for task in benchmark.tasks}
        other = formats.pop() if len(formats) == 1 else "transect"
        raise InputError(f"the benchmark has no {kind} tasks", remedy=f"Export it with --format {other}.")


def _require_file_names(names: Iterable[str]) -> None:
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1 or _UNSAFE_IN_FILE_NAME.search(name) or len(name.encode()) > 200:
            remedy = "WideSearch names files after tasks and systems: give them short, plain, distinct names."
            raise InputError(f"{quoted(name)} cannot be a file's name", remedy=remedy)


def _describe_losses(losses: dict[str, int]) -> list[str]:
    return [f"{what}: {count}" for what, count in losses.items() if count]
