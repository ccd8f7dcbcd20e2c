"""`build table`: tasks from data that the user trusts, with no model unless a gate is asked for."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from transect.build.card import BuildResult
from transect.build.language import guess
from transect.build.stages import open_build
from transect.build.web_cache import open_kept_web
from transect.build.wide.candidate import Candidate, filled, task_id, with_kind
from transect.build.wide.checks import screen_columns
from transect.build.wide.gates import Gates, gate_facts, run_gates
from transect.build.wide.question import has_wording, placeholders, wording
from transect.build.wide.save import save_tasks
from transect.build.wide.warnings import column_cautions, task_cautions
from transect.cells import comparator
from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.rows import split_sheet, stem
from transect.files.values import find_name, listed, name_key, quoted, suggestion
from transect.formats.gold import Grid, read_grid
from transect.models.session import Models
from transect.records import Column, Table
from transect.tables.grade import prepare
from transect.web.settings import WebSettings

_SHOWN = 10


@dataclass(frozen=True)
class TableSettings:
    data: Path
    key: Sequence[str]
    columns: Sequence[str] = ()  # empty: all
    group_by: str = ""
    question: str = ""
    language: str = ""  # empty: the data's
    volatile: Sequence[str] = ()
    as_of: str = ""
    category: str = ""
    tolerance: float | None = None  # of number columns; None: the comparator's own


async def build_table(
    out: Path, settings: TableSettings, gates: Gates, web: WebSettings, models: Models, progress: Progress | None = None
) -> BuildResult:
    searches = bool(gates.complete or gates.verified)
    if web.spec and not searches:
        raise InputError("only a gate uses --web", remedy="Name a model with --complete-model or --verified-model.")
    candidates, notes = read_candidates(settings)
    with open_build(out, "table", models, progress) as build:
        if (earlier := build.remember("data", settings.data.name)) != settings.data.name:
            raise InputError(f"this benchmark was built from {earlier}", path=out, remedy="Name another with --out.")
        kept = build.screen("table", candidates, {})
        if gates.models:
            kept = screen_columns(build, "columns", kept, gates.limits.filled)
            async with models, AsyncExitStack() as stack:
                opened = (
                    await stack.enter_async_context(open_kept_web(build, web, settings.as_of)) if searches else None
                )
                kept = await run_gates(build, kept, gates, opened)
        else:
            notes += task_cautions(kept.values(), gates.limits.filled)
        facts = {"Gold": "the user's own data", **gate_facts(gates, kept)}
        result = save_tasks(build, [one.task for one in kept.values()], facts)
    return result.replace(notes=(*notes, *result.notes))


def read_candidates(settings: TableSettings) -> tuple[dict[str, Candidate], list[str]]:
    """A candidate for the whole table, or for each group; and what the user should know."""
    named = [*settings.key, *settings.columns, *settings.volatile, *filter(None, [settings.group_by])]
    grid = read_grid(settings.data, expect=named)
    if not grid.rows:
        raise InputError("the data has no rows", path=grid.path, remedy="It needs a header and a row for each member.")
    spelt = {name: _column(grid, name) for name in named}
    group_by = spelt.get(settings.group_by, "")
    key = tuple(name for name in dict.fromkeys(spelt[name] for name in settings.key) if name != group_by)
    if not key:
        raise InputError("the key needs a column besides that of --group-by", remedy="Name it with --key.")
    chosen = [spelt[name] for name in settings.columns] or [name for name in grid.header if name != group_by]
    names = list(dict.fromkeys([*(name for name in key if name not in chosen), *chosen]))
    volatile = {spelt[name] for name in settings.volatile}
    if volatile - set(names):
        raise InputError(f"--volatile names {listed(volatile - set(names))}, which is not among the task's columns")
    if volatile and not settings.as_of:
        raise InputError("a volatile column needs a date", remedy="Say with --as-of on which day the data held.")

    values = dict(zip(grid.header, zip(*grid.rows, strict=True), strict=True))
    columns = tuple(with_kind(Column(name=name, volatile=name in volatile), values[name]) for name in names)
    columns = tuple(
        column.replace(tolerance=settings.tolerance) if column.kind == "number" and column.name not in key else column
        for column in columns
    )
    groups = _groups(grid, group_by)
    _check_keys(groups, [columns[names.index(name)] for name in key])
    sample = " ".join(cell for row in (names, *grid.select(names).rows[:200]) for cell in row)
    language = settings.language or _language(settings.question, " ".join(names), sample)
    template = _template(settings, group_by, language, f"{settings.question} {sample}")
    name = unicodedata.normalize("NFC", split_sheet(settings.data)[1] or stem(settings.data))  # macOS splits Hangul
    notes = column_cautions([column for column in columns if column.name not in key], values)
    if not settings.question:
        notes.append(f"The question calls the set only {quoted(name)}. Tell an agent what it is with --question.")

    labels = {value: f"{name}-{value}" if group_by else name for value in groups}
    clashes = Counter(task_id(label, unique=False) for label in labels.values())
    candidates = {}
    for value, rows in groups.items():
        table = Table(columns=columns, key=key, rows=rows.select(names).rows)
        fields = {"name": " ".join(name.replace("_", " ").split())}
        candidate = Candidate(
            id=task_id(labels[value], unique=clashes[task_id(labels[value], unique=False)] > 1),
            template=template,
            table=table,
            language=language,
            as_of=settings.as_of,
            category=settings.category,
            fields=({group_by: value, "group": value, "group_by": group_by} if group_by else {}) | fields,
        )
        empty = {column: "empty" for column in candidate.attributes if not filled(table, column)}
        candidates[candidate.id] = candidate.without(empty)
        prepare(table)  # it refuses a table too large to score
    if emptied := dict.fromkeys(column for candidate in candidates.values() for column in candidate.dropped):
        notes.append(f"Left out of the tasks in which it has no value: {listed(emptied)}.")
    return candidates, notes


def _column(grid: Grid, name: str) -> str:
    found = find_name(name, grid.header)
    if found is None:
        several = all(find_name(part, grid.header) for part in name.split(","))
        remedy = "Repeat the option for each column." if several else suggestion(name, grid.header, "columns")
        raise InputError(f"there is no column {quoted(name)}", path=grid.path, remedy=remedy)
    return found


def _groups(grid: Grid, group_by: str) -> dict[str, Grid]:
    """Spellings that differ in case or spacing are one group: apart, neither table would be complete."""
    if not group_by:
        return {"": grid}
    at, places = grid.header.index(group_by), dict[str, list[int]]()
    for number, row in enumerate(grid.rows):
        if not row[at]:
            remedy = "Fill it in, repeating a merged cell's value in each row, or delete the row."
            raise InputError(f"{quoted(group_by)} is empty", path=grid.path, line=grid.lines[number], remedy=remedy)
        places.setdefault(name_key(row[at]), []).append(number)
    return {
        grid.rows[rows[0]][at]: grid._replace(
            rows=tuple(grid.rows[row] for row in rows), lines=tuple(grid.lines[row] for row in rows)
        )
        for rows in places.values()
    }


def _check_keys(groups: dict[str, Grid], key: Sequence[Column]) -> None:
    faults: list[tuple[int, str]] = []
    for grid in groups.values():
        rows = grid.select([column.name for column in key]).rows
        normals = [comparator(column, [row[at] for row in rows], key=True).normal for at, column in enumerate(key)]
        seen: dict[tuple[str, ...], int] = {}
        for line, row in zip(grid.lines, rows, strict=True):
            first = seen.setdefault(tuple(normal(part) for normal, part in zip(normals, row, strict=True)), line)
            if not all(row):
                faults.append((line, f"the key {quoted(key[row.index('')].name)} is empty"))
            elif first != line:
                faults.append((line, f"repeated key {quoted(' / '.join(row))}, first on line {first}"))
    if faults:
        (line, problem), *more = sorted(faults)
        problem += "".join(f"; line {number}: {text}" for number, text in more[:_SHOWN])
        problem += f"; and {len(more) - _SHOWN:,} more" if more[_SHOWN:] else ""
        remedy = "Each row needs a key of its own: mend or delete these rows, or add a --key that tells them apart."
        raise InputError(problem, path=grid.path, line=line, remedy=remedy)


def _language(question: str, header: str, sample: str) -> str:
    """That of the user's question; else of the header, unless it is the English header of data in another script."""
    if question:
        return guess(" ".join(part.rpartition("}")[2] for part in question.split("{")))
    found = guess(header)
    if found == "zh" and guess(sample) == "ja":
        return "ja"
    found = guess(sample) if found == "en" else found
    return found if has_wording(found) else "en"


def _template(settings: TableSettings, group_by: str, language: str, sample: str) -> str:
    """The user's template, with a sentence added for the columns or the date where it lacks them."""
    words = wording(language, sample)
    template = settings.question.strip() or (words.group if group_by else words.whole)
    known = ["columns", "key", "name", *(["as_of"] if settings.as_of else [])]
    known += ["group", "group_by", group_by] if group_by else []
    used = placeholders(template)
    for name in used:
        if name not in known:
            remedy = f"With these options there are: {', '.join(f'{{{each}}}' for each in known)}."
            raise InputError(f"--question has the placeholder {quoted(f'{{{name}}}')}", remedy=remedy)
    if group_by and "group" not in used and group_by not in used:
        raise InputError("--question would be the same for every group", remedy="Put {group} in it.")
    added = [words.columns] * ("columns" not in used) + [words.as_of] * (bool(settings.as_of) and "as_of" not in used)
    if added and not has_wording(language):
        remedy = "Give --question, with {columns} in it, and {as_of} if there is a date."
        raise InputError(f"there is no built-in question for the language {quoted(language)}", remedy=remedy)
    return words.space.join([template, *added])
