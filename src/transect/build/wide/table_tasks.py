"""Make tasks from one table of the user's data: choose its columns, split it into groups, and write the question."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transect.build.language import detect_language
from transect.build.spreadsheet.area import LAYOUT_REMEDY, CellRange
from transect.build.wide.candidate import WideCandidate, count_filled, key_text, make_task_id, with_inferred_kind
from transect.build.wide.checks import column_warnings
from transect.build.wide.question import has_sentences, placeholders, sentences
from transect.build.wide.sources import Source, TableRead, describe
from transect.build.wide.tolerances import ALL_COLUMNS, column_tolerance
from transect.cells import comparator, infer_kind
from transect.cells.language import language_tag
from transect.cells.scripts import script_language
from transect.errors import InputError
from transect.files.values import find_name, listed, name_key, quoted, suggestion
from transect.formats.gold import Grid
from transect.records import Column, Table
from transect.tables.grade import prepare

_MAX_PROBLEMS_SHOWN = 10
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_SAMPLE_ROWS = 200  # for detecting the language


@dataclass(frozen=True)
class TableSettings:
    """The options of `build table`."""

    data: Sequence[Path]
    key: Sequence[str]
    columns: Sequence[str] = ()  # empty: all
    group_by: str = ""
    question: str = ""
    language: str = ""  # empty: detect it
    volatile: Sequence[str] = ()
    as_of: str = ""
    category: str = ""
    tolerances: Mapping[str, float] = field(default_factory=dict)  # by column, or under `ALL_COLUMNS`
    cells: CellRange | None = None
    header_rows: int | None = None
    keep_totals: bool = False
    append: bool = False


def make_candidates(
    source: Source, settings: TableSettings, *, as_released: bool
) -> tuple[dict[str, WideCandidate], TableRead, list[str]]:
    """A candidate for the whole table, or one for each group; an account of what was read; and notes for the user.

    With `as_released`, the columns get the settings that Transect 0.1.0 gave them.
    """
    grid, name = source.table.grid, source.name
    if not grid.rows:
        raise InputError("the data has no rows", path=grid.path, remedy="It needs a header and a row for each member.")
    values = dict(zip(grid.header, zip(*grid.rows, strict=True), strict=True))
    empty_table, group_by = _choose_columns(settings, source, values)
    if not as_released:
        empty_table = empty_table.replace(columns=tuple(_ignoring_period(each, values) for each in empty_table.columns))
    empty_table = _with_tolerances(empty_table, settings, source, values, as_released)
    names, key = empty_table.names, empty_table.key
    groups = _split_groups(grid, group_by)
    _check_keys(groups, [empty_table.columns[names.index(name)] for name in key], settings.language)

    sample = " ".join(cell for row in (names, *grid.select(names).rows[:_SAMPLE_ROWS]) for cell in row)
    language = settings.language or _detect_language(settings.question, " ".join(names), sample)
    if as_released and not (settings.language or settings.question or has_sentences(language)):
        language = "en"
    template = _question_template(settings, group_by, language, f"{settings.question} {sample}")
    notes = _question_notes(settings, name, language, template)
    shared_fields = {"name": " ".join(name.replace("_", " ").split())}
    if "sheet" in placeholders(template):
        shared_fields["sheet"] = source.table.sheet or shared_fields["name"]
    if source.table.context:
        template += " ({context})"
        shared_fields["context"] = "; ".join(source.table.context)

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
            fields=shared_fields | fields | {"name": shared_fields["name"]},
        )
        prepare(candidate.table)  # it refuses a table that is too large to score
        candidates[task_id] = _without_empty_columns(candidate)

    warnings = column_warnings([column for column in empty_table.columns if column.name not in key], values, language)
    notes = [*source.table.warnings, *warnings, *notes, *_empty_column_notes(candidates)]
    return candidates, describe(source, empty_table, values), notes


def _choose_columns(settings: TableSettings, source: Source, values: Mapping[str, Sequence[str]]) -> tuple[Table, str]:
    """The tasks' columns and key as a table with no rows, and the --group-by column, all spelt as in the header."""
    named = [*settings.key, *settings.columns, *settings.volatile, *filter(None, [settings.group_by])]
    in_header = {name: _find_column(source, name) for name in named}
    group_by = in_header.get(settings.group_by, "")
    key = tuple(dict.fromkeys(in_header[name] for name in settings.key if in_header[name] != group_by))
    if not key:
        raise InputError("the key needs a column besides that of --group-by", remedy="Name it with --key.")
    chosen = [in_header[name] for name in settings.columns] or [name for name in values if name != group_by]
    names = list(dict.fromkeys([*(name for name in key if name not in chosen), *chosen]))
    volatile = {in_header[name] for name in settings.volatile}
    _check_volatile(volatile, names, settings.as_of)
    columns = (
        with_inferred_kind(Column(name=name, volatile=name in volatile), values[name], settings.language)
        for name in names
    )
    return Table(columns=tuple(columns), key=key, rows=()), group_by


def _ignoring_period(column: Column, values: Mapping[str, Sequence[str]]) -> Column:
    """A header such as "Year 2020" says when its values were counted, and not that they are years."""
    if column.kind in ("year", "date") and _YEAR.search(column.name):
        return column.replace(kind=infer_kind("", values[column.name]))
    return column


def _with_tolerances(
    table: Table, settings: TableSettings, source: Source, values: Mapping[str, Sequence[str]], as_released: bool
) -> Table:
    given = {
        name if name == ALL_COLUMNS else source.table.find_column(name): value
        for name, value in settings.tolerances.items()
    }
    columns = []
    for column in table.columns:
        if column.kind != "number" or column.name in table.key:
            if given.get(column.name):
                problem = f"--tolerance names {quoted(column.name)}, which is not compared as numbers"
                raise InputError(problem, path=source.table.grid.path)
        elif as_released:
            column = column.replace(tolerance=given.get(column.name, given.get(ALL_COLUMNS)))
        else:
            column = column.replace(tolerance=column_tolerance(column.name, values[column.name], given), rounded=True)
        columns.append(column)
    return table.replace(columns=tuple(columns))


def _find_column(source: Source, name: str) -> str:
    grid, found = source.table.grid, source.table.find_column(name)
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


def _check_keys(groups: Mapping[str, Grid], key: Sequence[Column], language: str) -> None:
    """Raise one error that names the lines with an empty or a repeated key."""
    problems = sorted(
        problem for grid in groups.values() for problem in _key_problems(grid, key, language_tag(language))
    )
    if not problems:
        return
    (line, message), *others = problems
    message += "".join(f"; line {number}: {text}" for number, text in others[:_MAX_PROBLEMS_SHOWN])
    if len(others) > _MAX_PROBLEMS_SHOWN:
        message += f"; and {len(others) - _MAX_PROBLEMS_SHOWN:,} more"
    remedy = "Each row needs a key of its own: correct or delete these rows, or add a --key that tells them apart."
    remedy += f" If they are not part of the table: {LAYOUT_REMEDY}"
    raise InputError(message, path=next(iter(groups.values())).path, line=line, remedy=remedy)


def _key_problems(grid: Grid, key: Sequence[Column], language: str) -> Iterator[tuple[int, str]]:
    rows = grid.select([column.name for column in key]).rows
    comparators = [
        comparator(column, [row[index] for row in rows], key=True, language=language)
        for index, column in enumerate(key)
    ]
    first_lines: dict[tuple[str, ...], int] = {}
    for line, row in zip(grid.lines, rows, strict=True):
        normalised = tuple(rules.normal(part) for rules, part in zip(comparators, row, strict=True))
        first = first_lines.setdefault(normalised, line)
        if not all(row):
            yield line, f"the key {quoted(key[row.index('')].name)} is empty"
        elif first != line:
            yield line, f"repeated key {quoted(key_text(row))}, first on line {first}"


def _detect_language(question: str, header: str, sample: str) -> str:
    """The language of the user's question if there is one, or else of the data's script."""
    if question:
        without_placeholders = " ".join(part.rpartition("}")[2] for part in question.split("{"))
        return detect_language(without_placeholders)
    language = script_language(header)
    # The cells decide under an English header, and under one in Chinese characters if they are Japanese.
    if not language or (language == "zh" and script_language(sample) == "ja"):
        language = script_language(sample)
    return language or "en"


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
    known = ["columns", "key", "name", "sheet"]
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
        notes = [f"The question calls the set only {quoted(name)}. Tell an agent what it is with --question."]
        if not has_sentences(language):
            notes.append(
                f"By its script the data is read as {quoted(language)}, and the question is in English. "
                "To choose, give --language and --question."
            )
        return notes
    if not has_sentences(language) and template != settings.question.strip():
        return [
            f"The question seems to be in {quoted(language)}, and English was added to it. "
            "To avoid that, put {columns} in --question, and {as_of} if there is a date."
        ]
    return []


def _empty_column_notes(candidates: Mapping[str, WideCandidate]) -> list[str]:
    empty = dict.fromkeys(column for candidate in candidates.values() for column in candidate.dropped)
    return [f"Left out of the tasks in which it has no value: {listed(empty)}."] if empty else []
