"""`build refresh`: look the volatile cells up again, so that a changed fact is not taken for a worse agent.

A task moves to the new date whole or not at all, and no old value ever stands under the new date.
"""

import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from transect.build.card import BuildResult
from transect.build.prompts import prompt
from transect.build.stages import UNFINISHED, Decision, open_build
from transect.build.web_cache import open_kept_web, priced
from transect.build.wide.candidate import keys_of, select, values_of
from transect.build.wide.question import redate
from transect.build.wide.research import Researcher, about_members
from transect.build.wide.save import save_tasks
from transect.cells import comparator, is_blank
from transect.concurrency import Progress
from transect.errors import InputError, ServiceError
from transect.files.values import listed, quoted
from transect.files.write_sheet import write_sheet
from transect.formats.benchmarks import load_benchmark
from transect.formats.lint import lint
from transect.formats.sealed import sealed_folder
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Benchmark, CellNote, Record, Table, Task
from transect.systems.agents.ledger import Entry
from transect.systems.settings import AgentSettings
from transect.web.settings import WebSettings

CHANGES = "changes.csv"
_LEAST_FOUND = 0.9


class Change(Record):
    task_id: str
    key: str
    column: str
    old: str
    new: str
    status: Literal["changed", "within tolerance", "not found"]
    url: str = ""


class _Refreshed(Record):
    task: Task
    changes: tuple[Change, ...] = ()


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
) -> tuple[BuildResult, list[Change]]:
    old = _load(source, out)
    with open_build(out, "refresh", models, progress) as build:
        if (earlier := build.remember("source", old.name)) != old.name:
            raise InputError(f"this is a refresh of {earlier}", path=out, remedy="Name another with --out.")
        as_of = build.remember("as_of", datetime.date.today().isoformat(), as_of)
        asked = {task.id: _redated(task, as_of, source) for task in old.tasks if _volatile(task)}
        async with models, open_kept_web(build, web, as_of) as opened:
            researcher = Researcher(build, "refresh", model, opened, priced(agent, web))
            work, settings = partial(_look_up, agent=researcher), [researcher.identity, prompt("refresh")]
            fresh = await build.stage(
                "refresh", asked, work, _Refreshed, settings=settings, model=model, plan=researcher.plan
            )
        changes = [change for one in fresh.values() for change in one.changes]
        lost = sum(change.status == "not found" for change in changes)
        if lost:
            build.notes.append(f"Volatile cells that were not found again, and are now empty and not scored: {lost}.")
        if len(fresh) < len(asked) and not build.dry_run:
            build.notes.append(f"Tasks that keep their old values and their old date: {len(asked) - len(fresh)}.")
        facts = {
            "Refreshed from": f"version {old.version} ({old.content_hash})",
            "Refreshed": f"{len(fresh)} of {len(asked)} tasks with volatile columns, as of {as_of}",
            "Cells changed": str(len(changes) - lost),
        }
        tasks = [fresh[task.id].task if task.id in fresh else task for task in old.tasks]
        built = {"first_card": old.meta["card"]} if "card" in old.meta else {}
        result = save_tasks(build, tasks if fresh else [], facts, old.replace(meta=built | old.meta))
        if fresh and not build.dry_run:
            write_sheet(out / CHANGES, list(Change.model_fields), [list(one.model_dump().values()) for one in changes])
    return result, changes


def _load(source: Path, out: Path) -> Benchmark:
    if sealed_folder(source):
        raise InputError("the benchmark is sealed", path=source, remedy="Open it with `transect unseal` first.")
    if out.resolve() in (source.resolve(), source.resolve().parent if source.is_file() else None):
        remedy = "Name a new folder with --out: results already scored need the old version."
        raise InputError("a refresh does not replace the benchmark", path=out, remedy=remedy)
    benchmark = load_benchmark(source)
    if not any(map(_volatile, benchmark.tasks)):
        remedy = 'Mark the columns whose values change with "volatile": true.'
        raise InputError("no task has a volatile column", path=source, remedy=remedy)
    for fault in lint(benchmark):
        if fault.severity != "warning":
            raise fault.error()
    return benchmark


def _volatile(task: Task) -> list[str]:
    return [column.name for column in task.gold.columns if column.volatile] if isinstance(task.gold, Table) else []


def _redated(task: Task, as_of: str, source: Path) -> Task:
    if task.as_of > as_of:
        raise InputError(f"task {quoted(task.id)} is as of {task.as_of}, which is after {as_of}", path=source)
    text = redate(task.prompt, task.as_of, as_of, task.language)
    if text is None:
        problem = f"task {quoted(task.id)}: its date, {task.as_of}, cannot be found in its prompt"
        raise InputError(problem, path=source, remedy="Write the date as YYYY-MM-DD in both.")
    return task.replace(prompt=text, as_of=as_of)


async def _look_up(task: Task, *, agent: Researcher) -> Decision[_Refreshed]:
    table = task.gold
    assert isinstance(table, Table)
    names = [name for name in _volatile(task) if name not in table.key]
    found = await agent.research(about_members(task, "refresh", [*table.key, *names]))
    result, rows = found.against(select(table, [*table.key, *names]))
    keys, usage = [" / ".join(key) for key in keys_of(table)], found.answer.usage
    if result.missing_rows or result.extra_rows:
        found.require_finished()
        sides = {
            "new": [" / ".join(row.values[: len(table.key)]) for row in result.extra_rows],
            "not found": [keys[at] for at in result.missing_rows],
        }
        told = "; ".join(f"{side}: {listed(members)}" for side, members in sides.items() if members)
        if not rows:
            raise ServiceError("the agent found none of the members.", UNFINISHED)
        return Decision(None, f"the members may have changed ({told}), so the task keeps its old date", usage)
    for name in names:
        valued = [at for at, old in enumerate(values_of(table, name)) if not is_blank(old)]
        again, known = sum(name in rows.get(at, {}) for at in valued), len(valued)
        if again < known:
            found.require_finished()
            if again / known < _LEAST_FOUND:
                raise ServiceError(f"only {again} of the {known} values of {name} were found again.", UNFINISHED)
    changes = [change for name in names for change in _changes(task.id, table, name, keys, rows)]
    refreshed = _Refreshed(task=_updated(task, table, names, rows, changes), changes=tuple(changes))
    return Decision(refreshed, f"{len(changes)} cells differ", usage)


def _changes(task_id: str, table: Table, name: str, keys: list[str], rows: dict[int, dict[str, Entry]]) -> list[Change]:
    olds = values_of(table, name)
    compared, changes = comparator(table.columns[table.names.index(name)], olds), []
    for at, old in enumerate(olds):
        entry = rows.get(at, {}).get(name)
        change = Change(task_id=task_id, key=keys[at], column=name, old=old, new="", status="not found")
        if entry and compared.normal(old) != compared.normal(entry.value):
            status = "within tolerance" if old and compared.compare(old, entry.value).match else "changed"
            changes.append(change.replace(new=entry.value, status=status, url=entry.source.url))
        elif old and not entry:
            changes.append(change)
    return changes


def _updated(
    task: Task, table: Table, names: list[str], rows: dict[int, dict[str, Entry]], changes: list[Change]
) -> Task:
    keys, cells = [" / ".join(key) for key in keys_of(table)], [list(row) for row in table.rows]
    changed = {(change.key, change.column): change.new for change in changes}
    aliases = {(note.row, note.column): note.aliases for note in table.notes if note.aliases}
    notes = [note for note in table.notes if note.column not in names]
    for at, key in enumerate(keys):
        for name in names:
            if (key, name) in changed:
                cells[at][table.names.index(name)] = changed[key, name]
                aliases.pop((at, name), None)  # they spell the old value
            if entry := rows.get(at, {}).get(name):
                notes.append(
                    CellNote(row=at, column=name, aliases=aliases.get((at, name), ()), sources=(entry.source,))
                )
    meta = {name: value for name, value in task.meta.items() if name not in ("disputed", "not_found")}
    disputed = task.meta.get("disputed")
    # A dispute about a value that has since changed is over.
    left = [
        one
        for one in (disputed if isinstance(disputed, list) else ())
        if not isinstance(one, dict)
        or not isinstance(key_parts := one.get("key"), list)
        or (" / ".join(map(str, key_parts)), one.get("column")) not in changed
    ]
    lost = [change.model_dump(include={"key", "column"}) for change in changes if change.status == "not found"]
    meta |= {"disputed": left} if left else {}
    meta |= {"not_found": [*lost]} if lost else {}
    gold = table.replace(rows=tuple(map(tuple, cells)), notes=tuple(notes))
    return task.replace(gold=gold, meta=meta, approved_by="")
