"""`build table`: tasks from data that the user trusts, with no model unless a gate is asked for."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from transect.build.language import detect_language, keep_older_detections
from transect.build.save import BuildResult, save_keeping_reviews
from transect.build.stages import open_build
from transect.build.web_cache import open_cached_web
from transect.build.wide.candidate import WideCandidate, count_filled, key_text, make_task_id, with_inferred_kind
from transect.build.wide.checks import column_warnings, screen_columns, task_warnings
from transect.build.wide.gates import Gates, gate_facts, run_gates
from transect.build.wide.question import has_sentences, placeholders, sentences
from transect.cells import comparator
from transect.cells.scripts import script_language
from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.rows import split_sheet, stem
from transect.files.values import find_name, listed, name_key, quoted, suggestion
from transect.formats.gold import Grid, read_grid
from transect.models.session import Models
from transect.records import Column, Table
from transect.tables.grade import prepare
from transect.web.settings import WebSettings

_MAX_PROBLEMS_SHOWN = 10
_SAMPLE_ROWS = 200  # for detecting the language


@dataclass(frozen=True)
class TableSettings:
    """The options of `build table`."""

    data: Path
    key: Sequence[str]
    columns: Sequence[str] = ()  # empty: all
    group_by: str = ""
    question: str = ""
    language: str = ""  # empty: detect it
    volatile: Sequence[str] = ()
    as_of: str = ""
    category: str = ""
    tolerance: float | None = None  # of number columns; None: the comparator's default


async def build_table(
    out: Path, settings: TableSettings, gates: Gates, web: WebSettings, models: Models, progress: Progress | None = None
) -> BuildResult:
    """Make tasks from the user's data, put them through any gates that have a model, and save them in `out`."""
    needs_web = bool(gates.complete or gates.verified)
    if web.spec and not needs_web:
        raise InputError("only a gate uses --web", remedy="Name a model with --complete-model or --verified-model.")
    candidates, notes = read_candidates(settings)
    with open_build(out, "table", models, progress) as build:
        if (earlier := build.remember("data", settings.data.name)) != settings.data.name:
            raise InputError(f"this benchmark was built from {earlier}", path=out, remedy="Name another with --out.")
        keep_older_detections(build, settings.language)
        kept = build.screen("table", candidates, {})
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
        result = save_keeping_reviews(build, [candidate.task for candidate in kept.values()], facts)
    return result.replace(notes=(*notes, *result.notes))


def read_candidates(settings: TableSettings) -> tuple[dict[str, WideCandidate], list[str]]:
    """A candidate for the whole table, or one for each group; and notes for the user."""
    grid = read_grid(settings.data, expect=_named_columns(settings))
    if not grid.rows:
        raise InputError("the data has no rows", path=grid.path, remedy="It needs a header and a row for each member.")
    values = dict(zip(grid.header, zip(*grid.rows, strict=True), strict=True))
    empty_table, group_by = _choose_columns(settings, grid, values)
    names, key = empty_table.names, empty_table.key
    groups = _split_groups(grid, group_by)
    _check_keys(groups, [empty_table.columns[names.index(name)] for name in key])

    sample = " ".join(cell for row in (names, *grid.select(names).rows[:_SAMPLE_ROWS]) for cell in row)
    language = settings.language or _detect_language(settings.question, " ".join(names), sample)
    template = _question_template(settings, group_by, language, f"{settings.question} {sample}")
    # NFC, because macOS stores Hangul file names decomposed.
    name = unicodedata.normalize("NFC", split_sheet(settings.data)[1] or stem(settings.data))

    candidates = {}
    for group, task_id in _task_ids(name, list(groups)).items():
        fields = {group_by: group, "group": group, "group_by": group_by} if group_by else {}
        candidate = WideCandidate(
            id=task_id,
            template=template,
            table=empty_table.replace(rows=groups[group].select(names).rows),
            language=language,
            as_of=settings.as_of,
            category=settings.category,
            fields=fields | {"name": " ".join(name.replace("_", " ").split())},
        )
        prepare(candidate.table)  # it refuses a table that is too large to score
        candidates[task_id] = _without_empty_columns(candidate)

    notes = column_warnings([column for column in empty_table.columns if column.name not in key], values)
    return candidates, notes + _question_notes(settings, name, language, template) + _empty_column_notes(candidates)


def _named_columns(settings: TableSettings) -> list[str]:
    return [*settings.key, *settings.columns, *settings.volatile, *filter(None, [settings.group_by])]


def _choose_columns(settings: TableSettings, grid: Grid, values: Mapping[str, Sequence[str]]) -> tuple[Table, str]:
    """The tasks' columns and key as a table with no rows, and the --group-by column, all spelt as in the header."""
    in_header = {name: _find_column(grid, name) for name in _named_columns(settings)}
    group_by = in_header.get(settings.group_by, "")
    key = tuple(dict.fromkeys(in_header[name] for name in settings.key if in_header[name] != group_by))
    if not key:
        raise InputError("the key needs a column besides that of --group-by", remedy="Name it with --key.")
    chosen = [in_header[name] for name in settings.columns] or [name for name in grid.header if name != group_by]
    names = list(dict.fromkeys([*(name for name in key if name not in chosen), *chosen]))
    volatile = {in_header[name] for name in settings.volatile}
    _check_volatile(volatile, names, settings.as_of)
    columns = []
    for name in names:
        column = with_inferred_kind(Column(name=name, volatile=name in volatile), values[name])
        has_tolerance = column.kind == "number" and name not in key
        columns.append(column.replace(tolerance=settings.tolerance) if has_tolerance else column)
    return Table(columns=tuple(columns), key=key, rows=()), group_by


def _find_column(grid: Grid, name: str) -> str:
    found = find_name(name, grid.header)
    if found is None:
        several = all(find_name(part, grid.header) for part in name.split(","))
        remedy = "Repeat the option for each column." if several else suggestion(name, grid.header, "columns")
        raise InputError(f"there is no column {quoted(name)}", path=grid.path, remedy=remedy)
    return found


def _check_volatile(volatile: set[str], names: Sequence[str], as_of: str) -> None:
    if unknown := volatile - set(names):
        raise InputError(f"--volatile names {listed(unknown)}, which is not among the task's columns")
    if volatile and not as_of:
        raise InputError("a volatile column needs a date", remedy="Give the date of the data with --as-of.")


def _split_groups(grid: Grid, group_by: str) -> dict[str, Grid]:
    """Spellings that differ only in case or spacing are one group, or else neither table would be complete."""
    if not group_by:
        return {"": grid}
    column = grid.header.index(group_by)
    indexes: dict[str, list[int]] = {}
    for index, row in enumerate(grid.rows):
        if not row[column]:
            remedy = "Fill it in, repeating a merged cell's value in each row, or delete the row."
            raise InputError(f"{quoted(group_by)} is empty", path=grid.path, line=grid.lines[index], remedy=remedy)
        indexes.setdefault(name_key(row[column]), []).append(index)
    return {
        grid.rows[rows[0]][column]: grid._replace(
            rows=tuple(grid.rows[row] for row in rows), lines=tuple(grid.lines[row] for row in rows)
        )
        for rows in indexes.values()
    }


def _check_keys(groups: Mapping[str, Grid], key: Sequence[Column]) -> None:
    """Raise one error that names the lines with an empty or a repeated key."""
    problems = sorted(problem for grid in groups.values() for problem in _key_problems(grid, key))
    if not problems:
        return
    (line, message), *others = problems
    message += "".join(f"; line {number}: {text}" for number, text in others[:_MAX_PROBLEMS_SHOWN])
    if len(others) > _MAX_PROBLEMS_SHOWN:
        message += f"; and {len(others) - _MAX_PROBLEMS_SHOWN:,} more"
    remedy = "Each row needs a key of its own: correct or delete these rows, or add a --key that tells them apart."
    raise InputError(message, path=next(iter(groups.values())).path, line=line, remedy=remedy)


def _key_problems(grid: Grid, key: Sequence[Column]) -> Iterator[tuple[int, str]]:
    rows = grid.select([column.name for column in key]).rows
    comparators = [comparator(column, [row[index] for row in rows], key=True) for index, column in enumerate(key)]
    first_lines: dict[tuple[str, ...], int] = {}
    for line, row in zip(grid.lines, rows, strict=True):
        normalised = tuple(rules.normal(part) for rules, part in zip(comparators, row, strict=True))
        first = first_lines.setdefault(normalised, line)
        if not all(row):
            yield line, f"the key {quoted(key[row.index('')].name)} is empty"
        elif first != line:
            yield line, f"repeated key {quoted(key_text(row))}, first on line {first}"


def _detect_language(question: str, header: str, sample: str) -> str:
    """The language of the user's question if there is one, or else of the data, if it has built-in sentences."""
    if question:
        without_placeholders = " ".join(part.rpartition("}")[2] for part in question.split("{"))
        return detect_language(without_placeholders)
    language = script_language(header)
    # The cells decide under an English header, and under one in Chinese characters if they are Japanese.
    if not language or (language == "zh" and script_language(sample) == "ja"):
        language = script_language(sample)
    return language if has_sentences(language) else "en"


def _question_template(settings: TableSettings, group_by: str, language: str, sample: str) -> str:
    """The user's template or the built-in one, with a sentence added for the columns or the date if it lacks them."""
    built_in = sentences(language, sample)
    template = settings.question.strip() or (built_in.group if group_by else built_in.whole)
    used = placeholders(template)
    _check_placeholders(used, group_by, settings.as_of)
    added = []
    if "columns" not in used:
        added.append(built_in.columns)
    if settings.as_of and "as_of" not in used:
        added.append(built_in.as_of)
    # A question in Latin letters with no --language gets the English sentences, and a note.
    if added and not has_sentences(language) and (settings.language or script_language(template)):
        remedy = "Give --question, with {columns} in it, and {as_of} if there is a date."
        raise InputError(f"there is no built-in question for the language {quoted(language)}", remedy=remedy)
    return built_in.space.join([template, *added])


def _check_placeholders(used: Sequence[str], group_by: str, as_of: str) -> None:
    known = ["columns", "key", "name"]
    if as_of:
        known.append("as_of")
    if group_by:
        known += ["group", "group_by", group_by]
    for name in used:
        if name not in known:
            remedy = f"With these options there are: {', '.join(f'{{{each}}}' for each in known)}."
            raise InputError(f"--question has the placeholder {quoted(f'{{{name}}}')}", remedy=remedy)
    if group_by and "group" not in used and group_by not in used:
        raise InputError("--question would be the same for every group", remedy="Put {group} in it.")


def _task_ids(name: str, groups: Sequence[str]) -> dict[str, str]:
    """The id of each group's task. Groups whose ids would clash, such as C++ and C#, get a hash added."""
    labels = {group: f"{name}-{group}" if group else name for group in groups}
    plain = {group: make_task_id(label, unique=False) for group, label in labels.items()}
    uses = Counter(plain.values())
    return {group: make_task_id(label, unique=uses[plain[group]] > 1) for group, label in labels.items()}


def _without_empty_columns(candidate: WideCandidate) -> WideCandidate:
    empty = [name for name in candidate.attributes if not count_filled(candidate.table, name)]
    return candidate.drop_columns(dict.fromkeys(empty, "empty"))


def _question_notes(settings: TableSettings, name: str, language: str, template: str) -> list[str]:
    if not settings.question:
        return [f"The question calls the set only {quoted(name)}. Tell an agent what it is with --question."]
    if not has_sentences(language) and template != settings.question.strip():
        return [
            f"The question seems to be in {quoted(language)}, and English was added to it. "
            "To avoid that, put {columns} in --question, and {as_of} if there is a date."
        ]
    return []


def _empty_column_notes(candidates: Mapping[str, WideCandidate]) -> list[str]:
    empty = dict.fromkeys(column for candidate in candidates.values() for column in candidate.dropped)
    return [f"Left out of the tasks in which it has no value: {listed(empty)}."] if empty else []
