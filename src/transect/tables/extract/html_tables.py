"""HTML tables, with their spans filled in."""

import html
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from transect.tables.extract.raw import MAX_COLUMNS, MAX_TABLES, Shelf, TooLargeError
from transect.tables.spans import SpanningCell, fill_spans

# Only the tags of the grid are read, in one pass: a full parser takes quadratic time on deeply nested text.
_GRID_TAG = re.compile(r"<(/?)(table|thead|tbody|tfoot|tr|td|th)(\s[^<>]*+)?>", re.IGNORECASE)
_SPAN = re.compile(r"(row|col)span\s*+=\s*+[\"']?(\d{1,6})", re.IGNORECASE)
_BREAK = re.compile(r"<(?:br|/p|/li|/div)\s*+/?>", re.IGNORECASE)
_MARKUP = re.compile(r"<(?!/?su[pb]\b)/?[a-z][a-z0-9]*+(?:[\s/][^<>]*+)?>|<!--[^<>]*+>", re.IGNORECASE)
_SUP = re.compile(r"<(su[pb])\s[^<>]*+>", re.IGNORECASE)


class _Cell(NamedTuple):
    text: str
    heading: bool
    rows: int
    columns: int


@dataclass
class _Table:
    offset: int
    rows: list[list[_Cell]] = field(default_factory=lambda: [[]])
    in_head: bool = False


def read_html(text: str, shelf: Shelf) -> None:
    tables: list[_Table] = []  # those still open, the innermost last
    cell: re.Match[str] | None = None
    for tag in _GRID_TAG.finditer(text):
        closing, name = bool(tag[1]), tag[2].lower()
        if cell:
            _add_cell(tables[-1], cell, text[cell.end() : tag.start()])
            shelf.check(len(tables[-1].rows) - 1, len(tables[-1].rows[-1]))
            cell = None
        if not closing and (name == "table" or (name == "tr" and not tables)):
            tables.append(_Table(tag.start()))
            if len(tables) > MAX_TABLES:
                raise TooLargeError("tables")
        elif not tables:
            continue
        elif name == "table":
            _shelve(tables.pop(), shelf)
        elif name in ("td", "th"):
            cell = None if closing else tag
        elif name != "tr":
            tables[-1].in_head = name == "thead" and not closing
        elif tables[-1].rows[-1]:
            tables[-1].rows.append([])
    if cell:
        _add_cell(tables[-1], cell, text[cell.end() :].partition("\n")[0])
    for table in tables:
        _shelve(table, shelf)


def _add_cell(table: _Table, tag: re.Match[str], inner: str) -> None:
    spans = {axis.lower(): max(1, int(size)) for axis, size in _SPAN.findall(tag[3] or "")}
    text = _MARKUP.sub("", _BREAK.sub("\n", _SUP.sub(r"<\1>", " ".join(inner.split()))))
    text = html.unescape(re.sub(r"&#\d{9,}", "", text)).strip()
    table.rows[-1].append(
        _Cell(text, table.in_head or tag[2].lower() == "th", spans.get("row", 1), spans.get("col", 1))
    )


def _shelve(table: _Table, shelf: Shelf) -> None:
    rows = [row for row in table.rows if row]
    if any(len(row) > 1 for row in rows):  # one cell across the table is a title or a note
        rows = [row for row in rows if len(row) > 1 or row[0].columns == 1]
    if not rows:
        return
    grid = _fill_spans(rows, shelf)
    depth = 1  # a header has further rows only where its cells span
    while (
        depth < len(rows)
        and all(cell.heading for cell in rows[depth])
        and any(cell.rows > 1 or cell.columns > 1 for cell in rows[depth - 1])
    ):
        depth += 1
    header = [
        " ".join(dict.fromkeys(row[at] for row in grid[:depth] if at < len(row) and row[at]))
        for at in range(max(map(len, grid[:depth])))
    ]
    shelf.add(table.offset, header, grid[depth:])


def _fill_spans(rows: list[list[_Cell]], shelf: Shelf) -> list[list[str]]:
    grid: list[list[str]] = []
    cells = ([SpanningCell(cell.text, cell.rows, min(cell.columns, MAX_COLUMNS + 1)) for cell in row] for row in rows)
    for number, filled in enumerate(fill_spans(cells)):
        width = max(filled) + 1
        shelf.check(number, width)
        grid.append([filled.get(column, "") for column in range(width)])
    return grid
