"""HTML tables as Markdown, with every spanned cell filled in."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from transect.tables.render import to_markdown
from transect.tables.spans import SpanningCell, fill_spans

INFOBOX_HEADER = ("Field", "Value")
_MAX_WIDTH = 250
_MAX_REPEATED = 2_000_000  # characters: spans let a small page describe an enormous table
_NUMBER = re.compile(r"\s*\+?([0-9]{1,6})")

CellReader = Callable[[LexborNode], str]


class _GridCell(NamedTuple):
    text: str
    heading: bool
    origin: int  # the copies of a spanned cell share it


def table_text(table: LexborNode, read: CellReader) -> str:
    """A table as Markdown. Empty for a layout table, whose content should be read as ordinary text."""
    groups = list(_row_groups(table))
    cells = [cell for group in groups for row in group for cell in row]
    has_headings = any(cell.tag == "th" for cell in cells)
    is_infobox = "infobox" in table.attrs.sget("class").lower()
    if not (has_headings or is_infobox) and _is_layout(table, cells):
        return ""
    grid = [row for row in _grid(groups, read) if any(cell.text for cell in row)]
    width = max(map(len, grid), default=0)
    if not grid or (not has_headings and min(len(grid), width) < 2):
        return ""
    captions = [read(node) for node in table.iter() if node.tag == "caption"] + _pop_title_rows(grid, width)
    body = _as_infobox(grid, declared=is_infobox) or _as_columns(grid, width)
    return "\n\n".join([*filter(None, captions), body.strip("\n")])


def _is_layout(table: LexborNode, cells: list[LexborNode]) -> bool:
    return table.attrs.sget("role") == "presentation" or any(cell.css_first("table, h1, h2") for cell in cells)


def _pop_title_rows(grid: list[list[_GridCell]], width: int) -> list[str]:
    """Remove the first rows that are one cell across the whole table, and return their texts."""
    titles = []
    while len(grid) > 1 and len(grid[0]) == width > 1 and len(_distinct(grid[0])) == 1:
        titles.append(grid.pop(0)[0].text)
    return titles


def list_text(node: LexborNode, read: CellReader) -> str:
    """A description list of short values as an infobox. Empty for any other list."""
    pairs: list[list[str]] = []
    if node.css_first("table, pre, dd dl"):
        return ""
    for child in node.iter():
        for item in child.iter() if child.tag == "div" else [child]:
            if item.tag == "dt":
                pairs.append([read(item), ""])
            elif item.tag == "dd" and pairs:
                pairs[-1][1] = "; ".join(filter(None, (pairs[-1][1], read(item))))
            elif item.text().strip():
                return ""
    short = len(pairs) > 1 and all(len(value) < 500 for _, value in pairs)
    return to_markdown(INFOBOX_HEADER, pairs).strip("\n") if short else ""


def _row_groups(table: LexborNode) -> Iterator[list[list[LexborNode]]]:
    order = {"thead": 0, "tbody": 1, "tfoot": 2}
    for group in sorted((node for node in table.iter() if node.tag in order), key=lambda node: order[node.tag or ""]):
        yield [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in group.iter() if row.tag == "tr"]


def _grid(groups: list[list[list[LexborNode]]], read: CellReader) -> list[list[_GridCell]]:
    """The rows with their spans filled in. Empty if the spans would make the table too large."""
    spanning = [
        [[_read_cell(node, len(rows) - index, read) for node in row] for index, row in enumerate(rows)]
        for rows in groups
    ]
    if sum(_repeated_characters(cell) for rows in spanning for row in rows for cell in row) > _MAX_REPEATED:
        return []
    filled = [row for rows in spanning for row in fill_spans(rows)]
    # A column in which no cell starts exists only because a span, such as colspan=99, overshoots.
    columns = sorted({column for row in filled for column, cell in row.items() if row.get(column - 1) != cell})
    if len(columns) * len(filled) > _MAX_REPEATED:
        return []
    return [_as_list(row, columns) for row in filled]


def _read_cell(node: LexborNode, rows_left: int, read: CellReader) -> SpanningCell[_GridCell]:
    section = node.parent.parent if node.parent else None
    is_heading = node.tag == "th" or (section is not None and section.tag == "thead")
    return SpanningCell(
        _GridCell(read(node), is_heading, node.mem_id),
        rowspan=min(_span(node, "rowspan") or rows_left, rows_left),  # 0 means the rest of the group
        colspan=min(_span(node, "colspan") or 1, _MAX_WIDTH),
    )


def _repeated_characters(cell: SpanningCell[_GridCell]) -> int:
    return (cell.rowspan * cell.colspan - 1) * len(f" {cell.value.text} |")


def _as_list(row: dict[int, _GridCell], columns: list[int]) -> list[_GridCell]:
    last = max(row, default=-1)
    return [row.get(column, _GridCell("", False, -column)) for column in columns if column <= last]


def _span(node: LexborNode, name: str) -> int:
    number = _NUMBER.match(node.attrs.sget(name))
    return int(number[1]) if number else 1


def _distinct(row: list[_GridCell]) -> list[_GridCell]:
    return list(dict.fromkeys(row))


def _as_infobox(grid: list[list[_GridCell]], *, declared: bool) -> str:
    """A table of labels beside their values, one or more pairs to a row, as two columns. Empty for any other."""
    pairs, labelled = [], False
    for row in map(_distinct, grid):
        while len(row) > 2 and row[0].heading and row[1].heading and not row[-1].heading:
            row = [row[0]._replace(text=f"{row[0].text} {row[1].text}".strip()), *row[2:]]
        alternates = len(row) % 2 == 0 and all(cell.heading == (index % 2 == 0) for index, cell in enumerate(row))
        if alternates:
            labelled = True
            pairs += [(label.text, value.text) for label, value in zip(row[::2], row[1::2], strict=True)]
        elif len(row) == 1 or (declared and len(row) == 2):
            pairs.append((row[0].text, row[1].text if row[1:] else ""))
        else:
            return ""
    return to_markdown(INFOBOX_HEADER, pairs) if labelled or declared else ""


def _as_columns(grid: list[list[_GridCell]], width: int) -> str:
    """Stacked header rows become one. If none is marked, the first row is the header."""
    header_rows = list(takewhile(lambda row: all(cell.heading or not cell.text for cell in row), grid))
    if not header_rows or len(header_rows) == len(grid):
        header_rows = grid[:1]
    while len(header_rows) > 1 and len(_distinct(header_rows[-1])) == 1:  # the title of the first section
        header_rows.pop()
    header = [
        " ".join(dict.fromkeys(row[index].text for row in header_rows if index < len(row))).strip()
        for index in range(width)
    ]
    rows = [[cell.text for cell in row] + [""] * (width - len(row)) for row in grid[len(header_rows) :]]
    return to_markdown(header, rows)
