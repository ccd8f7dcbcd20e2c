"""Read the HTML tables in a reply, with their row and column spans filled in."""

import html
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from transect.tables.extract.raw import MAX_COLUMNS, MAX_TABLES, TableCollector, TooLargeError
from transect.tables.spans import SpanningCell, fill_spans

# Only the table's own tags are read, in one pass: a full parser takes quadratic time on deeply nested text.
_GRID_TAG = re.compile(r"<(/?)(table|thead|tbody|tfoot|tr|td|th)(\s[^<>]*+)?>", re.IGNORECASE)
_SPAN = re.compile(r"(row|col)span\s*+=\s*+[\"']?(\d{1,6})", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<(?:br|/p|/li|/div)\s*+/?>", re.IGNORECASE)
_MARKUP = re.compile(r"<(?!/?su[pb]\b)/?[a-z][a-z0-9]*+(?:[\s/][^<>]*+)?>|<!--[^<>]*+>", re.IGNORECASE)
_SUPERSCRIPT_OR_SUBSCRIPT = re.compile(r"<(su[pb])\s[^<>]*+>", re.IGNORECASE)


class _HtmlCell(NamedTuple):
    text: str
    is_heading: bool
    rowspan: int
    colspan: int


@dataclass
class _HtmlTable:
    offset: int
    rows: list[list[_HtmlCell]] = field(default_factory=lambda: [[]])
    in_head: bool = False


def read_html(text: str, collector: TableCollector) -> None:
    """Add the HTML tables of `text` to `collector`. Closing tags are optional."""
    tables: list[_HtmlTable] = []  # those still open, the innermost last
    cell: re.Match[str] | None = None  # the tag of the cell that is open
    for tag in _GRID_TAG.finditer(text):
        closing, name = bool(tag[1]), tag[2].lower()
        if cell:
            _add_cell(tables[-1], cell, text[cell.end() : tag.start()])
            collector.check_size(len(tables[-1].rows) - 1, len(tables[-1].rows[-1]))
            cell = None
        if not closing and (name == "table" or (name == "tr" and not tables)):
            tables.append(_HtmlTable(tag.start()))
            if len(tables) > MAX_TABLES:
                raise TooLargeError("tables")
        elif not tables:
            continue
        elif name == "table":
            _collect(tables.pop(), collector)
        elif name in ("td", "th"):
            cell = None if closing else tag
        elif name != "tr":
            tables[-1].in_head = name == "thead" and not closing
        elif tables[-1].rows[-1]:
            tables[-1].rows.append([])
    if cell:
        _add_cell(tables[-1], cell, text[cell.end() :].partition("\n")[0])
    for table in tables:
        _collect(table, collector)


def _add_cell(table: _HtmlTable, tag: re.Match[str], inner: str) -> None:
    spans = {axis.lower(): max(1, int(size)) for axis, size in _SPAN.findall(tag[3] or "")}
    text = _SUPERSCRIPT_OR_SUBSCRIPT.sub(r"<\1>", " ".join(inner.split()))  # the comparator reads these two tags
    text = _MARKUP.sub("", _LINE_BREAK.sub("\n", text))
    text = html.unescape(re.sub(r"&#\d{9,}", "", text)).strip()  # a very long number would make `unescape` raise
    table.rows[-1].append(
        _HtmlCell(text, table.in_head or tag[2].lower() == "th", spans.get("row", 1), spans.get("col", 1))
    )


def _collect(table: _HtmlTable, collector: TableCollector) -> None:
    has_columns = any(len(row) > 1 for row in table.rows)
    rows: list[list[_HtmlCell]] = []
    across: dict[int, str] = {}  # one cell across the table is a title, a heading or a note, and is no row
    for row in filter(None, table.rows):
        if has_columns and len(row) == 1 and row[0].colspan > 1:
            across[len(rows)] = row[0].text
        else:
            rows.append(row)
    if not rows:
        return
    grid = _fill_spans(rows, collector)
    depth = _header_depth(rows)
    header = [
        " ".join(dict.fromkeys(row[column] for row in grid[:depth] if column < len(row) and row[column]))
        for column in range(max(map(len, grid[:depth])))
    ]
    headings = {position - depth: text for position, text in across.items() if depth <= position < len(rows)}
    collector.add(table.offset, header, grid[depth:], headings=headings)


def _header_depth(rows: list[list[_HtmlCell]]) -> int:
    """How many rows the header has. A row of headings belongs to it only if a cell in the row above spans."""
    depth = 1
    for above, row in pairwise(rows):
        if not all(cell.is_heading for cell in row) or not any(cell.rowspan > 1 or cell.colspan > 1 for cell in above):
            break
        depth += 1
    return depth


def _fill_spans(rows: list[list[_HtmlCell]], collector: TableCollector) -> list[list[str]]:
    grid: list[list[str]] = []
    cells = (
        [SpanningCell(cell.text, cell.rowspan, min(cell.colspan, MAX_COLUMNS + 1)) for cell in row] for row in rows
    )
    for number, filled in enumerate(fill_spans(cells)):
        width = max(filled) + 1
        collector.check_size(number, width)
        grid.append([filled.get(column, "") for column in range(width)])
    return grid
