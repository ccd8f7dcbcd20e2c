"""`build refresh`: look the volatile cells up again, so that a changed fact is not taken for a worse agent.

A task moves to the new date completely or not at all, so an old value is never saved under the new date.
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
from transect.build.web_cache import open_cached_web, with_search_price
from transect.build.wide.candidate import column_values, key_text, row_keys, select_columns
from transect.build.wide.question import replace_date
from transect.build.wide.research import MatchedRows, Researcher, ResearchResult, question_with_members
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
from transect.systems.settings import AgentSettings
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
    status: Literal["changed", "within tolerance", "not found"]
    url: str = ""


class _RefreshedTask(Record):
    task: Task
    changes: tuple[CellChange, ...] = ()


async def refresh(
    source: Path,
    out: Path,
    model: Model,
    web: WebSettings,
    agent: AgentSettings,
    models: Models,
    *,
    as_of: str = "",
    progress: Progress | None = None,
) -> tuple[BuildResult, list[CellChange]]:
    """Write a new version of the benchmark in `source` to `out`, and return the cells that differ."""
    old = _load_source(source, out)
    with open_build(out, "refresh", models, progress) as build:
        if (earlier := build.remember("source", old.name)) != old.name:
            raise InputError(f"this is a refresh of {earlier}", path=out, remedy="Name another with --out.")
        as_of = build.remember("as_of", datetime.date.today().isoformat(), as_of)
        asked = {task.id: _with_new_date(task, as_of, source) for task in old.tasks if _volatile_columns(task)}
        async with models, open_cached_web(build, web, as_of) as cached_web:
            researcher = Researcher(build, "refresh", model, cached_web, with_search_price(agent, web))
            work = partial(_refresh_task, agent=researcher)
            settings = [researcher.identity, prompt("refresh")]
            refreshed_tasks = await build.stage(
                "refresh", asked, work, _RefreshedTask, settings=settings, model=model, plan=researcher.plan
            )
        changes = [change for one in refreshed_tasks.values() for change in one.changes]
        result = _save(build, old, refreshed_tasks, len(asked), as_of)
        if refreshed_tasks and not build.dry_run:
            rows = [list(change.model_dump().values()) for change in changes]
            write_sheet(out / CHANGES, list(CellChange.model_fields), rows)
    return result, changes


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
        "Cells changed": str(len(statuses) - not_found),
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


async def _refresh_task(task: Task, *, agent: Researcher) -> StageResult[_RefreshedTask]:
    table = task.gold
    assert isinstance(table, Table)
    columns = [name for name in _volatile_columns(task) if name not in table.key]
    research = await agent.research(question_with_members(task, "refresh", [*table.key, *columns]))
    result, rows = research.grade(select_columns(table, [*table.key, *columns]), task.language)
    usage = research.answer.usage
    if result.missing_rows or result.extra_rows:
        research.require_finished()
        if not rows:
            raise ServiceError("the agent found none of the members.", UNFINISHED)
        reason = f"the members may have changed ({_member_changes(table, result)}), so the task keeps its old date"
        return StageResult(None, reason, usage)
    for column in columns:
        _require_values_found(research, table, column, rows)
    changes = [change for column in columns for change in _column_changes(task, table, column, rows)]
    gold, meta = _updated_table(table, columns, rows, changes), _updated_meta(task, changes)
    refreshed = _RefreshedTask(task=task.replace(gold=gold, meta=meta, approved_by=""), changes=tuple(changes))
    return StageResult(refreshed, f"{len(changes)} cells differ", usage)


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


def _column_changes(task: Task, table: Table, column: str, rows: MatchedRows) -> list[CellChange]:
    old_values = column_values(table, column)
    rules, changes = (
        comparator(
            table.columns[table.names.index(column)], old_values, language=table_lexicon(table, task.language).tag
        ),
        [],
    )
    for row, (key, old) in enumerate(zip(row_keys(table), old_values, strict=True)):
        entry = rows.get(row, {}).get(column)
        change = CellChange(task_id=task.id, key=key_text(key), column=column, old=old, new="", status="not found")
        if entry and rules.normal(old) != rules.normal(entry.value):
            status = "within tolerance" if old and rules.compare(old, entry.value).match else "changed"
            changes.append(change.replace(new=entry.value, status=status, url=entry.source.url))
        elif old and not entry:
            changes.append(change)
    return changes


def _updated_table(table: Table, columns: list[str], rows: MatchedRows, changes: list[CellChange]) -> Table:
    """The table with the new values and sources of these columns."""
    new_values = {(change.key, change.column): change.new for change in changes}
    aliases = {(note.row, note.column): note.aliases for note in table.notes if note.aliases}
    cells = [list(row) for row in table.rows]
    notes = [note for note in table.notes if note.column not in columns]
    for row, key in enumerate(map(key_text, row_keys(table))):
        for column in columns:
            if (key, column) in new_values:
                cells[row][table.names.index(column)] = new_values[key, column]
                aliases.pop((row, column), None)  # they are spellings of the old value
            if entry := rows.get(row, {}).get(column):
                kept = aliases.get((row, column), ())
                notes.append(CellNote(row=row, column=column, aliases=kept, sources=(entry.source,)))
    return table.replace(rows=tuple(map(tuple, cells)), notes=tuple(notes))


def _updated_meta(task: Task, changes: list[CellChange]) -> dict[str, JsonValue]:
    """Name the cells that were not found, and drop the disputes about values that have changed."""
    meta = {name: value for name, value in task.meta.items() if name not in ("disputed", "not_found")}
    if isinstance(disputes := task.meta.get("disputed"), list) and (
        still_open := [dispute for dispute in disputes if not _is_about(dispute, changes)]
    ):
        meta["disputed"] = still_open
    if not_found := [change for change in changes if change.status == "not found"]:
        meta["not_found"] = [{"key": change.key, "column": change.column} for change in not_found]
    return meta


def _is_about(dispute: JsonValue, changes: list[CellChange]) -> bool:
    """People can edit `meta`, so an entry of any other form is left alone."""
    if not isinstance(dispute, dict) or not isinstance(parts := dispute.get("key"), list):
        return False
    cell = (key_text([str(part) for part in parts]), dispute.get("column"))
    return any(cell == (change.key, change.column) for change in changes)
