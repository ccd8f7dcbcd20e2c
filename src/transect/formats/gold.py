"""Gold tables, from a file or from dicts."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from transect.errors import InputError
from transect.files.decimals import with_decimal_points
from transect.files.rows import Row, open_rows
from transect.files.text import MB, log_warning
from transect.files.values import find_name, name_key, quoted, suggestion, to_text
from transect.formats.gold_lint import suspects
from transect.records import Column, Table
from transect.tables.extract.raw import MAX_CELLS, MAX_COLUMNS, MAX_ROWS

MAX_GOLD = 64 * MB
_FOOTNOTE = re.compile(
    r"※|[*#] |(sources?|notes?|exported|generated|출처|자료|주|비고"
    r"|[资数資數][料据據][来來]源|[来來]源|[备備]?[注註]|出典) ?[:：]",
    re.IGNORECASE,
)


class Grid(NamedTuple):
    """A table of texts, with the place that each row came from."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]
    path: Path | None = None

    def select(self, names: Sequence[str]) -> "Grid":
        places = [self.header.index(name) for name in names]
        rows = tuple(tuple([row[place] for place in places]) for row in self.rows)
        return self._replace(header=tuple(names), rows=rows)


def load_table(source: str | PathLike[str] | Iterable[Mapping[str, object]], key: str | Sequence[str]) -> Table:
    """A gold table whose columns all compare by their inferred kinds."""
    key = [key] if isinstance(key, str) else list(key)
    grid = read_grid(Path(source), expect=key) if isinstance(source, str | PathLike) else grid_of(_numbered(source))
    if not grid.rows:
        raise InputError("the gold has no rows", path=grid.path, remedy="It needs a header and a row for each member.")
    if not key:
        remedy = "Name the column or columns that tell one row from another."
        raise InputError("no key column is named", path=grid.path, remedy=remedy)
    names = tuple(dict.fromkeys(column_of(grid, name, "key column") for name in key))
    table = Table(columns=tuple(Column(name=name) for name in grid.header), key=names, rows=grid.rows)
    for odd in islice(suspects(table), 5) if grid.path else ():
        error = InputError(odd.problem, path=grid.path, line=grid.lines[odd.row], remedy=odd.remedy)
        if odd.certain:
            raise error
        log_warning(str(error))
    return table


def column_of(grid: Grid, name: str, what: str = "column") -> str:
    """The grid's own spelling of a column's name."""
    found = find_name(name, grid.header)
    if found is None:
        remedy = suggestion(name, grid.header, "gold's columns")
        raise InputError(f"the {what} {quoted(name)} is missing from the gold", path=grid.path, remedy=remedy)
    return found


def read_grid(
    path: Path, *, expect: Collection[str] = (), verbatim: Collection[str] = (), published: bool = False
) -> Grid:
    """A file's table. Numbers get decimal points, except in the columns named in `verbatim` and in a published gold."""
    with open_rows(path, expect=expect, limit=MAX_GOLD, lenient=published) as file:
        grid = grid_of(file.rows, file.header, path)
    if published or not file.header:
        return grid
    end = len(grid.rows)
    while end and len(grid.header) > 1 and _FOOTNOTE.match(grid.rows[end - 1][0]) and not any(grid.rows[end - 1][1:]):
        end -= 1
    grid = grid._replace(rows=grid.rows[:end], lines=grid.lines[:end])
    if not file.delimiter:
        return grid
    kept = {name_key(name) for name in verbatim}
    keep = [place for place, name in enumerate(grid.header) if name_key(name) in kept]
    rows = with_decimal_points(grid.rows, grid.lines, path, delimiter=file.delimiter, keep=keep)
    return grid._replace(rows=tuple(map(tuple, rows)))


def grid_of(records: Iterable[Row], header: Sequence[str] = (), path: Path | None = None) -> Grid:
    """Line records up under one header. A field that a record lacks is an empty cell."""
    names = dict.fromkeys(header)
    kept: list[Row] = []
    for record in records:
        if not header:
            names.update(dict.fromkeys(record.fields))
        if len(kept) == MAX_ROWS or len(names) > MAX_COLUMNS or (len(kept) + 1) * len(names) > MAX_CELLS:
            problem = f"the table is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS} columns or {MAX_CELLS:,} cells"
            raise InputError(problem, path=path, line=record.line, remedy="Split it into several tasks.")
        kept.append(record)
    cells = [(line, tuple([to_text(fields.get(name)).strip() for name in names])) for line, fields in kept]
    cells = [(line, row) for line, row in cells if any(row)]
    titles = tuple(" ".join(to_text(name).splitlines()).strip() for name in names)
    if twice := next((title for at, title in enumerate(titles) if title in titles[:at]), None):
        raise InputError(f"two columns are named {quoted(twice)}", path=path, remedy="Spell it alike in every row.")
    return Grid(titles, tuple(row for _, row in cells), tuple(line for line, _ in cells), path)


def _numbered(records: Iterable[Mapping[str, object]]) -> Iterable[Row]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"gold row {number} is not a dict", remedy="Give a path, or a list of dicts.")
        yield Row(number, dict(record))
