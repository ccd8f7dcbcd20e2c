"""Gold tables, from a file or from dicts."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from transect.cells import comparator, table_lexicon
from transect.cells.language import language_tag
from transect.cells.lexicon import DEFAULT_LEXICON, word_pattern
from transect.errors import InputError
from transect.files.decimals import StoredNumber, with_decimal_points
from transect.files.rows import Row, open_rows
from transect.files.text import MB
from transect.files.values import find_name, name_key, quoted, suggestion, to_text
from transect.formats.gold_lint import GoldProblem, lint_gold
from transect.records import CellKind, Column, Table
from transect.tables.extract.raw import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from transect.warn import log_warning

MAX_GOLD = 64 * MB
_FOOTNOTE = word_pattern("※|[*#] |<spreadsheets.footnote_labels> ?[:：]", re.IGNORECASE)
_MAX_GOLD_WARNINGS = 5


class Grid(NamedTuple):
    """A table of texts, with the file and the line that each row came from."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]
    path: Path | None = None

    def select(self, names: Sequence[str]) -> "Grid":
        """The grid with only these columns, in this order."""
        columns = [self.header.index(name) for name in names]
        rows = tuple(tuple([row[column] for column in columns]) for row in self.rows)
        return self._replace(header=tuple(names), rows=rows)

    def error_at(self, found: GoldProblem) -> InputError:
        """A row's problem as an error that names the row's line."""
        return InputError(found.problem, path=self.path, line=self.lines[found.row], remedy=found.remedy)


def load_table(
    source: str | PathLike[str] | Iterable[Mapping[str, object]], key: str | Sequence[str], language: str | None = None
) -> Table:
    """A gold table from a file or from dicts. Each column's kind is inferred from its cells."""
    key = [key] if isinstance(key, str) else list(key)
    grid = (
        read_grid(Path(source), expect=key) if isinstance(source, str | PathLike) else grid_from_rows(_numbered(source))
    )
    if not grid.rows:
        raise InputError("the gold has no rows", path=grid.path, remedy="It needs a header and a row for each member.")
    if not key:
        remedy = "Name the column or columns that tell one row from another."
        raise InputError("no key column is named", path=grid.path, remedy=remedy)
    names = tuple(dict.fromkeys(find_column(grid, name, "key column") for name in key))
    table = Table(columns=tuple(Column(name=name) for name in grid.header), key=names, rows=grid.rows)
    if grid.path:
        for found in islice(lint_gold(table, table_lexicon(table, language)), _MAX_GOLD_WARNINGS):
            if found.is_error:
                raise grid.error_at(found)
            log_warning(str(grid.error_at(found)))
    return table


def column_kind(table: Table, index: int, language: str = "") -> CellKind:
    """The kind of a column's cells: the one that is declared, or else the one that the comparator infers."""
    column = table.columns[index]
    if column.kind != "auto":
        return column.kind
    return comparator(
        column, [row[index] for row in table.rows], key=column.name in table.key, language=language_tag(language)
    ).kind


def find_column(grid: Grid, name: str, what: str = "column") -> str:
    """The grid's own spelling of a column's name. Raises InputError, which calls the column `what`."""
    found = find_name(name, grid.header)
    if found is None:
        remedy = suggestion(name, grid.header, "gold's columns")
        raise InputError(f"the {what} {quoted(name)} is missing from the gold", path=grid.path, remedy=remedy)
    return found


def read_grid(
    path: Path, *, expect: Collection[str] = (), verbatim: Collection[str] = (), published: bool = False
) -> Grid:
    """A file's table. Numbers get decimal points, except in the columns named in `verbatim` and in a published gold."""
    stored_numbers: set[tuple[int, int]] = set()
    with open_rows(path, expect=expect, limit=MAX_GOLD, lenient=published) as file:
        grid = grid_from_rows(_noting_stored_numbers(file.rows, stored_numbers), file.header, path)
    if published or not file.header:
        return grid
    grid = _without_footnotes(grid)
    verbatim_keys = {name_key(name) for name in verbatim}
    keep = [column for column, name in enumerate(grid.header) if name_key(name) in verbatim_keys]
    # A workbook's text cells are read as a CSV file's would be. Its numbers are neither evidence nor rewritten.
    texts = [
        ["" if (line, column) in stored_numbers else cell for column, cell in enumerate(row)]
        for line, row in zip(grid.lines, grid.rows, strict=True)
    ]
    rewritten = with_decimal_points(texts, grid.lines, path, delimiter=file.delimiter or ",", keep=keep)
    rows = (
        tuple([new or old for new, old in zip(new_row, old_row, strict=True)])
        for new_row, old_row in zip(rewritten, grid.rows, strict=True)
    )
    return grid._replace(rows=tuple(rows))


def _noting_stored_numbers(rows: Iterable[Row], found: set[tuple[int, int]]) -> Iterable[Row]:
    """Pass the rows on, and add the line and column of each `StoredNumber` to `found`."""
    for row in rows:
        cells = enumerate(row.fields.values())
        found.update((row.line, column) for column, cell in cells if isinstance(cell, StoredNumber))
        yield row


def _without_footnotes(grid: Grid) -> Grid:
    def is_footnote(row: tuple[str, ...]) -> bool:
        return len(row) > 1 and not any(row[1:]) and bool(_FOOTNOTE(DEFAULT_LEXICON).match(row[0]))

    end = len(grid.rows)
    while end and is_footnote(grid.rows[end - 1]):
        end -= 1
    return grid._replace(rows=grid.rows[:end], lines=grid.lines[:end])


def grid_from_rows(records: Iterable[Row], header: Sequence[str] = (), path: Path | None = None) -> Grid:
    """Arrange records under one header. A field that a record lacks is an empty cell."""
    names = dict.fromkeys(header)
    kept: list[Row] = []
    for record in records:
        if not header:
            names.update(dict.fromkeys(record.fields))
        kept.append(record)
        _check_size(len(kept), len(names), path, record.line)
    cells = [(line, tuple([to_text(fields.get(name)).strip() for name in names])) for line, fields in kept]
    cells = [(line, row) for line, row in cells if any(row)]
    titles = tuple(" ".join(to_text(name).splitlines()).strip() for name in names)
    if duplicate := next((title for index, title in enumerate(titles) if title in titles[:index]), None):
        raise InputError(
            f"two columns are named {quoted(duplicate)}", path=path, remedy="Spell it the same in every row."
        )
    return Grid(titles, tuple(row for _, row in cells), tuple(line for line, _ in cells), path)


def _check_size(rows: int, columns: int, path: Path | None, line: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        problem = f"the table is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS} columns or {MAX_CELLS:,} cells"
        raise InputError(problem, path=path, line=line, remedy="Split it into several tasks.")


def _numbered(records: Iterable[Mapping[str, object]]) -> Iterable[Row]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"gold row {number} is not a dict", remedy="Give a path, or a list of dicts.")
        yield Row(number, dict(record))
