"""`build refresh`: look the volatile cells up again, so that a changed fact is not taken for a worse agent.

A task moves to the new date completely or not at all, so an old value is never saved under the new date. The new
values go through gate 3.
"""

import datetime
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from transect.build.prompts import prompt
from transect.build.save import BuildResult, save_keeping_reviews
from transect.build.stages import UNFINISHED, Build, StageResult, open_build
from transect.build.web_cache import open_cached_web
from transect.build.wide.candidate import (
    column_values,
    dispute_entries,
    key_text,
    row_keys,
    select_columns,
    without_disputed,
)
from transect.build.wide.gates import Gates, verify_values
from transect.build.wide.grading import Graded, MatchedRows, grade, judge_identity
from transect.build.wide.question import replace_date
from transect.build.wide.research import Researcher, ResearchResult, question_with_members
from transect.build.wide.spellings import WORD_KINDS, page_aliases
from transect.cells import comparator, is_blank, table_lexicon
from transect.concurrency import Progress
from transect.errors import InputError, ServiceError
from transect.files.values import listed, quoted
from transect.files.write_sheet import write_sheet
from transect.formats.benchmarks import load_benchmark
from transect.formats.hub import locate
from transect.formats.lint import lint
from transect.formats.sealed import sealed_folder
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Benchmark, CellNote, Record, Table, Task
from transect.tables.grade import TableResult
from transect.web.settings import WebSettings

CHANGES = "changes.csv"
_MIN_FOUND = 0.9  # of a column's values; with fewer, the task keeps its old values


class CellChange(Record):
    """One line of `changes.csv`."""

    task_id: str
    key: str
    column: str
    old: str
    new: str
    status: Literal["changed", "within tolerance", "not found", "disputed"]
    url: str = ""


class _RefreshedTask(Record):
    task: Task
    changes: tuple[CellChange, ...] = ()


async def refresh(
    source: Path,
    out: Path,
    model: Model,
    web: WebSettings,
    gates: Gates,
    models: Models,
    *,
    as_of: str = "",
    progress: Progress | None = None,
) -> tuple[BuildResult, list[CellChange]]:
    """Write a new version of the benchmark in `source` to `out`, and return the cells that differ.

    Of the `gates`, only the third is run.
    """
    old = _load_source(source, out)
    with open_build(out, "refresh", models, progress) as build:
        if (earlier := build.remember("source", old.name)) != old.name:
            raise InputError(f"this is a refresh of {earlier}", path=out, remedy="Name another with --out.")
        as_of = build.remember("as_of", datetime.date.today().isoformat(), as_of)
        asked = {task.id: _with_new_date(task, as_of, source) for task in old.tasks if _volatile_columns(task)}
        async with models, open_cached_web(build, web, as_of) as cached_web:
            agent = Researcher(build, "refresh", model, cached_web, gates.agent)
            checker = Researcher(build, "verified", gates.verified or model, cached_web, gates.agent)
            refreshed_tasks = await _refresh_and_verify(asked, agent, checker, gates)
        changes = [change for one in refreshed_tasks.values() for change in one.changes]
        result = _save(build, old, refreshed_tasks, len(asked), as_of)
        if refreshed_tasks and not build.dry_run:
            rows = [list(change.model_dump().values()) for change in changes]
            write_sheet(out / CHANGES, list(CellChange.model_fields), rows)
    return result, changes


async def _refresh_and_verify(
    tasks: Mapping[str, Task], agent: Researcher, checker: Researcher, gates: Gates
) -> dict[str, _RefreshedTask]:
    shared, threshold = [prompt("gold"), judge_identity(gates.judge)], gates.thresholds.agreement
    refreshed = await agent.build.stage(
        agent.stage,
        tasks,
        partial(_refresh_task, agent=agent, judge=gates.judge),
        _RefreshedTask,
        settings=[agent.identity, prompt("refresh"), shared],
        older_settings=None if gates.named_judge else [agent.older_identity, prompt("refresh")],
        model=agent.model,
        plan=agent.plan,
    )
    return await checker.build.stage(
        checker.stage,
        refreshed,
        partial(_verify_task, agent=checker, judge=gates.judge, threshold=threshold),
        _RefreshedTask,
        settings=[checker.identity, prompt("values"), threshold, shared],
        model=checker.model,
        plan=checker.plan,
    )


def _save(
    build: Build, old: Benchmark, refreshed_tasks: Mapping[str, _RefreshedTask], asked: int, as_of: str
) -> BuildResult:
    """Save the refreshed tasks, and the others as they were. If none was refreshed, nothing is saved."""
    statuses = [change.status for one in refreshed_tasks.values() for change in one.changes]
    if not_found := statuses.count("not found"):
        build.notes.append(f"Volatile cells that were not found again, and are now empty and not scored: {not_found}.")
    if len(refreshed_tasks) < asked and not build.dry_run:
        build.notes.append(f"Tasks that keep their old values and their old date: {asked - len(refreshed_tasks)}.")
    facts = {
        "Refreshed from": f"version {old.version} ({old.content_hash})",
        "Refreshed": f"{len(refreshed_tasks)} of {asked} tasks with volatile columns, as of {as_of}",
        "Cells changed": str(statuses.count("changed") + statuses.count("within tolerance")),
        "Cells that the checker disputed": str(statuses.count("disputed")),
    }
    tasks = [refreshed_tasks[task.id].task if task.id in refreshed_tasks else task for task in old.tasks]
    first_card = {"first_card": old.meta["card"]} if "card" in old.meta else {}
    return save_keeping_reviews(
        build, tasks if refreshed_tasks else [], facts, based_on=old.replace(meta=first_card | old.meta)
    )


def _load_source(source: Path, out: Path) -> Benchmark:
    if sealed_folder(locate(source).path):
        raise InputError("the benchmark is sealed", path=source, remedy="Open it with `transect unseal` first.")
    if out.resolve() in (source.resolve(), source.resolve().parent if source.is_file() else None):
        remedy = "Name a new folder with --out: results already scored need the old version."
        raise InputError("a refresh does not replace the benchmark", path=out, remedy=remedy)
    benchmark = load_benchmark(source)
    if not any(map(_volatile_columns, benchmark.tasks)):
        remedy = 'Mark the columns whose values change with "volatile": true.'
        raise InputError("no task has a volatile column", path=source, remedy=remedy)
    for problem in lint(benchmark):
        if problem.severity != "warning":
            raise problem.error()
    return benchmark


def _volatile_columns(task: Task) -> list[str]:
    return [column.name for column in task.gold.columns if column.volatile] if isinstance(task.gold, Table) else []


def _with_new_date(task: Task, as_of: str, source: Path) -> Task:
    if task.as_of > as_of:
        raise InputError(f"task {quoted(task.id)} is as of {task.as_of}, which is after {as_of}", path=source)
    text = replace_date(task.prompt, task.as_of, as_of, task.language)
    if text is None:
        problem = f"task {quoted(task.id)}: its date, {task.as_of}, cannot be found in its prompt"
        raise InputError(problem, path=source, remedy="Write the date as YYYY-MM-DD in both.")
    return task.replace(prompt=text, as_of=as_of)


async def _refresh_task(task: Task, *, agent: Researcher, judge: Model | None) -> StageResult[_RefreshedTask]:
    table = task.gold
    assert isinstance(table, Table)
    columns = [name for name in _volatile_columns(task) if name not in table.key]
    research = await agent.research(question_with_members(task, "refresh", [*table.key, *columns]))
    graded = await grade(research, task, select_columns(table, [*table.key, *columns]), judge)
    result, rows, usage = graded.result, graded.rows, graded.usage
    if result.missing_rows or result.extra_rows:
        research.require_finished()
        if not rows:
            raise ServiceError("the agent found none of the members.", UNFINISHED)
        reason = f"the members may have changed ({_member_changes(table, result)}), so the task keeps its old date"
        return StageResult(None, reason, usage)
    for column in columns:
        _require_values_found(research, table, column, rows)
    changes = [change for column in columns for change in _column_changes(task, table, column, graded)]
    gold, meta = _updated_table(table, columns, rows, changes), _updated_meta(task, columns, changes)
    refreshed = _RefreshedTask(task=task.replace(gold=gold, meta=meta, approved_by=""), changes=tuple(changes))
    return StageResult(refreshed, f"{len(changes)} cells differ", usage)


async def _verify_task(
    refreshed: _RefreshedTask, *, agent: Researcher, judge: Model | None, threshold: float
) -> StageResult[_RefreshedTask]:
    """Gate 3. A refresh drops no column, so with too little agreement the whole task keeps its old date."""
    task, table = refreshed.task, refreshed.task.gold
    assert isinstance(table, Table)
    columns = [name for name in _volatile_columns(task) if name not in table.key]
    if not columns:
        return StageResult(refreshed, "only the members can change")
    check = await verify_values(task, select_columns(table, [*table.key, *columns]), agent, judge, threshold)
    if any(share < threshold for share in check.agreement.values()):
        return StageResult(None, f"{check.summary}, so the task keeps its old date", check.usage)

    changes = {(change.key, change.column): change for change in refreshed.changes}
    rows = dict(zip(row_keys(table), table.rows, strict=True))
    for dispute in check.disputes:
        key, value = key_text(dispute.key), rows[dispute.key][table.names.index(dispute.column)]
        same = CellChange(task_id=task.id, key=key, column=dispute.column, old=value, new=value, status="disputed")
        changes[key, dispute.column] = changes.get((key, dispute.column), same).replace(status="disputed")
    meta = dict(task.meta)
    if disputed := [*_disputes_outside(task, columns), *dispute_entries(table, check.disputes)]:
        meta["disputed"] = disputed
    if isinstance(gates := meta.get("gates"), dict) and isinstance(earlier := gates.get("agreement"), dict):
        meta["gates"] = {**gates, "agreement": {**earlier, **check.agreement}}
    task = task.replace(gold=without_disputed(table, check.disputes), meta=meta)
    return StageResult(_RefreshedTask(task=task, changes=tuple(changes.values())), check.summary, check.usage)


def _member_changes(table: Table, result: TableResult) -> str:
    keys = row_keys(table)
    groups = {
        "new": [key_text(row.values[: len(table.key)]) for row in result.extra_rows],
        "not found": [key_text(keys[row]) for row in result.missing_rows],
    }
    return "; ".join(f"{label}: {listed(members)}" for label, members in groups.items() if members)


def _require_values_found(research: ResearchResult, table: Table, column: str, rows: MatchedRows) -> None:
    """A few values may be missing, but only if the agent finished its work."""
    known = [row for row, old in enumerate(column_values(table, column)) if not is_blank(old)]
    found = sum(column in rows.get(row, {}) for row in known)
    if found < len(known):
        research.require_finished()
        if found / len(known) < _MIN_FOUND:
            raise ServiceError(f"only {found} of the {len(known)} values of {column} were found again.", UNFINISHED)


def _column_changes(task: Task, table: Table, column: str, graded: Graded) -> list[CellChange]:
    """Other words for the same value are no change. Another number or date is one, however near it is."""
    old_values, language = column_values(table, column), table_lexicon(table, task.language).tag
    rules = comparator(table.columns[table.names.index(column)], old_values, language=language)
    agreed = {cell.row for cell in graded.result.verdicts if cell.column == column and cell.status == "right"}
    changes = []
    for row, (key, old) in enumerate(zip(row_keys(table), old_values, strict=True)):
        entry = graded.rows.get(row, {}).get(column)
        change = CellChange(task_id=task.id, key=key_text(key), column=column, old=old, new="", status="not found")
        if not entry:
            changes += [change] if old else []
        elif rules.normal(old) != rules.normal(entry.value) and not (row in agreed and rules.kind in WORD_KINDS):
            status = "within tolerance" if row in agreed else "changed"
            changes.append(change.replace(new=entry.value, status=status, url=entry.source.url))
    return changes


def _updated_table(table: Table, columns: list[str], rows: MatchedRows, changes: list[CellChange]) -> Table:
    """The table with the new values and sources of these columns."""
    new_values = {(change.key, change.column): change.new for change in changes}
    aliases = {(note.row, note.column): note.aliases for note in table.notes if note.aliases}
    cells = [list(row) for row in table.rows]
    notes = [note for note in table.notes if note.column not in columns]
    for row, key in enumerate(map(key_text, row_keys(table))):
        for column in columns:
            index, entry = table.names.index(column), rows.get(row, {}).get(column)
            if (key, column) in new_values:
                cells[row][index] = new_values[key, column]
                aliases[row, column] = page_aliases(entry, table.columns[index]) if entry else ()
            if entry:
                kept = aliases.get((row, column), ())
                notes.append(CellNote(row=row, column=column, aliases=kept, sources=(entry.source,)))
    return table.replace(rows=tuple(map(tuple, cells)), notes=tuple(notes))


def _updated_meta(task: Task, columns: list[str], changes: list[CellChange]) -> dict[str, JsonValue]:
    """Name the cells that were not found, and drop the disputes about the old values of these columns."""
    meta = {name: value for name, value in task.meta.items() if name not in ("disputed", "not_found")}
    if still_open := _disputes_outside(task, columns):
        meta["disputed"] = still_open
    if not_found := [change for change in changes if change.status == "not found"]:
        meta["not_found"] = [{"key": change.key, "column": change.column} for change in not_found]
    return meta


def _disputes_outside(task: Task, columns: list[str]) -> list[JsonValue]:
    """The task's disputes about other columns. People can edit `meta`, so an entry of any other form is left alone."""
    disputes = task.meta.get("disputed")
    if not isinstance(disputes, list):
        return []
    return [dispute for dispute in disputes if not (isinstance(dispute, dict) and dispute.get("column") in columns)]
