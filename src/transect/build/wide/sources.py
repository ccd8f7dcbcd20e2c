"""The tables that `build table` reads: their names, and the account of each that the user is shown."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.build.spreadsheet.area import LeftOut
from transect.build.spreadsheet.read import Layout, SheetTable, read_tables
from transect.cells import comparator
from transect.errors import InputError
from transect.files.rows import split_sheet, stem
from transect.files.values import quoted
from transect.formats.gold import read_grid
from transect.records import CellKind, Record, Table


class Source(NamedTuple):
    """One table of the user's data."""

    file: str  # the name of the file, as it was given
    name: str  # in the task's id and question
    table: SheetTable


class ColumnRead(Record):
    """A column as it was read, with its first and its last value."""

    name: str
    kind: CellKind
    key: bool
    tolerance: float | None  # None if it does not hold numbers
    first: str
    last: str


class TableRead(Record):
    """What was read from one sheet: an entry of `details.tables` in the result of `build table`."""

    source: str
    header_lines: tuple[int, ...]
    first_line: int
    last_line: int
    rows: int
    unit: str
    columns: tuple[ColumnRead, ...]
    kept_totals: tuple[str, ...]
    left_out: tuple[LeftOut, ...]


def read_sources(paths: Sequence[Path], layout: Layout, *, as_released: bool) -> tuple[list[Source], list[str]]:
    """Each file's tables under names that differ, and notes. `as_released` reads a file as Transect 0.1.0 did."""
    found: list[tuple[Path, SheetTable, bool]] = []
    notes = []
    for path in dict.fromkeys(paths):
        if as_released:
            tables = [SheetTable(read_grid(path, expect=[*layout.key, *layout.named]))]
        else:
            tables, skipped = read_tables(path, layout)
            notes += skipped
        found += [(path, table, len(tables) > 1) for table in tables]
    names = [_name(*each) for each in found]
    uses = Counter(names)
    sources: list[Source] = []
    for (path, table, _), name in zip(found, names, strict=True):
        if uses[name] > 1:
            name = f"{stem(path) if split_sheet(path)[1] else path.resolve().parent.name} {name}"
        if any(source.name == name for source in sources):
            raise InputError(f"two tables would be called {quoted(name)}", path=path, remedy="Rename one file.")
        # NFC, because macOS stores Hangul file names decomposed.
        sources.append(Source(path.name, unicodedata.normalize("NFC", name), table))
    return sources, notes


def _name(path: Path, table: SheetTable, is_one_of_several: bool) -> str:
    return f"{stem(path)} {table.sheet}" if is_one_of_several else split_sheet(path)[1] or stem(path)


def describe(source: Source, chosen: Table, values: Mapping[str, Sequence[str]]) -> TableRead:
    """The account of a table, of which the tasks have the columns of `chosen`."""
    table, columns = source.table, []
    for column in chosen.columns:
        cells, is_key = values[column.name], column.name in chosen.key
        tolerance = float(comparator(column, cells).tolerance) if column.kind == "number" and not is_key else None
        if any(cells):
            first, last = cells[0], cells[-1]
            columns.append(
                ColumnRead(name=column.name, kind=column.kind, key=is_key, tolerance=tolerance, first=first, last=last)
            )
    return TableRead(
        source=table.grid.path.name if table.grid.path else source.file,
        header_lines=table.header_lines,
        first_line=table.grid.lines[0],
        last_line=table.grid.lines[-1],
        rows=len(table.grid.rows),
        unit=table.unit,
        columns=tuple(columns),
        kept_totals=table.kept_totals,
        left_out=table.left_out,
    )
