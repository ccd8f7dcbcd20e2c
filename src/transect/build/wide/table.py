"""`build table`: tasks from data that the user trusts, with no model unless a gate is asked for."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from transect.build.folder import stored_setting
from transect.build.language import keep_older_detections
from transect.build.save import BuildResult, save_built, save_keeping_reviews, with_dispute_note
from transect.build.spreadsheet.read import Layout
from transect.build.stages import Build, open_build
from transect.build.web_cache import open_cached_web
from transect.build.wide.candidate import WideCandidate
from transect.build.wide.checks import screen_columns, task_warnings
from transect.build.wide.gates import Gates, gate_facts, run_gates
from transect.build.wide.rebuild import BuiltTask, merge_with_saved, read_built, write_built
from transect.build.wide.sources import Source, TableRead, read_sources
from transect.build.wide.table_tasks import TableSettings, make_candidates
from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.values import listed, quoted, suggestion
from transect.models.session import Models
from transect.records import Task
from transect.web.settings import WebSettings

_OLDER_FOLDER_NOTE = (
    "Transect 0.1.0 built this folder, so the data is read as it was then, and its scores stay comparable. "
    "For values as displayed and exact small counts, build into a new folder."
)


class _Data(NamedTuple):
    """What the user's files give."""

    candidates: dict[str, WideCandidate]
    files: dict[str, str]  # the name of each candidate's file
    tables: list[TableRead]
    notes: list[str]


async def build_table(
    out: Path, settings: TableSettings, gates: Gates, web: WebSettings, models: Models, progress: Progress | None = None
) -> tuple[BuildResult, list[TableRead]]:
    """Make tasks from the user's data, put them through any gates that have a model, and save them in `out`."""
    needs_web = bool(gates.complete or gates.verified)
    if web.spec and not needs_web:
        raise InputError("only a gate uses --web", remedy="Name a model with --complete-model or --verified-model.")
    if gates.named_judge and not gates.models:
        raise InputError("only a gate uses --judge", remedy="Name a gate's model, such as --verified-model.")
    older_file = stored_setting(out, "data", "", "", write=False)  # only 0.1.0 stored this
    names = [path.name for path in settings.data]
    as_released = names == [older_file] and not (settings.cells or settings.header_rows or settings.keep_totals)
    data = _read_data(settings, as_released)
    notes = [*data.notes, *[_OLDER_FOLDER_NOTE] * as_released]
    with open_build(out, "table", models, progress) as build:
        earlier = read_built(out)
        _check_files(out, settings, data, earlier, older_file)
        keep_older_detections(build, settings.language)
        kept = build.screen("table", data.candidates, {})
        if gates.models:
            kept = screen_columns(build, "columns", kept, gates.thresholds.filled)
            async with (
                models,
                open_cached_web(build, web, settings.as_of) if needs_web else nullcontext() as cached_web,
            ):
                kept = await run_gates(build, kept, gates, cached_web)
        else:
            notes += task_warnings(kept.values(), gates.thresholds.filled)
        facts = {"Gold": "the user's own data", **gate_facts(gates, kept)}
        built = [BuiltTask(source=data.files[task_id], task=candidate.task) for task_id, candidate in kept.items()]
        if older_file and not earlier and not settings.append:
            result = _save_over_older(build, built, facts)
        else:
            result = _save(build, built, earlier, set() if settings.append else set(names), facts)
    details = {"tables": [table.model_dump(mode="json") for table in data.tables]}
    return result.replace(notes=tuple(dict.fromkeys([*notes, *result.notes])), details=details), data.tables


def _read_data(settings: TableSettings, as_released: bool) -> _Data:
    layout = Layout(
        key=list(dict.fromkeys([*settings.key, *filter(None, [settings.group_by])])),
        named=[*settings.columns, *settings.volatile],
        cells=settings.cells,
        header_rows=settings.header_rows,
        keep_totals=settings.keep_totals,
    )
    sources, notes = read_sources(settings.data, layout, as_released=as_released)
    _check_tolerance_names(settings, sources)
    data = _Data({}, {}, [], notes)
    questions: set[str] = set()
    for source in sources:
        candidates, table, notes = make_candidates(source, settings, as_released=as_released)
        if same := sorted(candidates.keys() & data.candidates.keys()):
            raise InputError(f"two tables give the task id {quoted(same[0])}", remedy="Rename one file or sheet.")
        asked = {candidate.task.prompt for candidate in candidates.values()}
        if asked & questions:
            raise InputError("--question would be the same for two tables", remedy="Put {name} or {sheet} in it.")
        questions |= asked
        data.candidates.update(candidates)
        data.files.update(dict.fromkeys(candidates, source.file))
        data.tables.append(table)
        data.notes.extend(notes)
    return data


def _check_tolerance_names(settings: TableSettings, sources: Sequence[Source]) -> None:
    for name in filter(None, settings.tolerances):
        if not any(source.table.find_column(name) for source in sources):
            remedy = suggestion(name, sources[0].table.grid.header, "columns")
            raise InputError(f"--tolerance names {quoted(name)}, and there is no such column", remedy=remedy)


def _check_files(
    out: Path, settings: TableSettings, data: _Data, earlier: Mapping[str, BuiltTask], older_file: str
) -> None:
    """Refuse a run that would mix two data sets unasked, or replace a task that it was only to add to."""
    known = {each.source for each in earlier.values()} | ({older_file} if older_file else set())
    given = {path.name for path in settings.data}
    if not settings.append:
        if given - known and known - given:
            remedy = "Add to it with --append, or name another with --out."
            raise InputError(f"this benchmark was built from {', '.join(sorted(known))}", path=out, remedy=remedy)
        return
    for task_id, candidate in data.candidates.items():
        before = earlier.get(task_id)
        if (before.task.content_hash != candidate.task.content_hash) if before else data.files[task_id] == older_file:
            remedy = "To correct it, leave out --append. To add another task, rename the file."
            raise InputError(f"the benchmark already has a task {quoted(task_id)}", path=out, remedy=remedy)


def _save(
    build: Build,
    built: Sequence[BuiltTask],
    earlier: Mapping[str, BuiltTask],
    files: set[str],
    facts: Mapping[str, str],
) -> BuildResult:
    """Save the new tasks in place of those that came from `files`, beside the folder's other tasks."""
    if not built:
        return save_built(build, [], facts)
    replaced = {task_id for task_id, each in earlier.items() if each.source in files}
    bases = {task_id: each.task for task_id, each in earlier.items()}
    fresh: list[Task] = [each.task for each in built]
    tasks, notes = merge_with_saved(build.out, fresh, bases, replaced)
    if others := sorted({each.source for each in earlier.values()} - files if files else ()):
        notes.append(f"The tasks from other files stay as they are: {listed(others)}.")
    result = with_dispute_note(save_built(build, tasks, facts), tasks)
    if result.version:
        write_built(build.out, list({**earlier, **{each.task.id: each for each in built}}.values()))
    return result.replace(notes=(*result.notes, *notes))


def _save_over_older(build: Build, built: Sequence[BuiltTask], facts: Mapping[str, str]) -> BuildResult:
    """Transect 0.1.0 did not record what it built. So a task that people reviewed can only be kept whole."""
    result = save_keeping_reviews(build, [each.task for each in built], facts)
    if result.version:
        write_built(build.out, built)
    return result
