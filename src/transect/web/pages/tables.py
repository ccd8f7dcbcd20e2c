"""HTML tables as Markdown, with every spanned cell filled in."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from transect.tables.render import to_markdown

INFOBOX_HEADER = ("Field", "Value")
_MAX_WIDTH = 250
_MAX_REPEATED = 2_000_000  # characters: spans let a small page describe an enormous table
_NUMBER = re.compile(r"\s*\+?([0-9]{1,6})")

Reader = Callable[[LexborNode], str]


class _Cell(NamedTuple):
    text: str
    heading: bool
    origin: int  # the copies of a spanned cell share it


def table_text(table: LexborNode, read: Reader) -> str:
    """Empty for a table that only lays a page out, whose content should be read as ordinary text."""
    groups = list(_row_groups(table))
    cells = [cell for group in groups for row in group for cell in row]
    headed = any(cell.tag == "th" for cell in cells)
    infobox = "infobox" in table.attrs.sget("class").lower()
    wraps = not headed and any(cell.css_first("table, h1, h2") for cell in cells)
    if not infobox and (wraps or (not headed and table.attrs.sget("role") == "presentation")):
        return ""
    grid = [row for row in _fill(groups, read) if any(cell.text for cell in row)]
    if not grid or (not headed and (len(grid) < 2 or max(map(len, grid)) < 2)):
        return ""
    captions = [read(node) for node in table.iter() if node.tag == "caption"]
    width = max(map(len, grid))
    while len(grid) > 1 and len(grid[0]) == width > 1 and len(_distinct(grid[0])) == 1:
        captions.append(grid.pop(0)[0].text)
    body = _infobox(grid, declared=infobox) or _columns(grid, width)
    return "\n\n".join([*filter(None, captions), body.strip("\n")])


def list_text(node: LexborNode, read: Reader) -> str:
    """A description list of short values is an infobox in all but name."""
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


def _fill(groups: list[list[list[LexborNode]]], read: Reader) -> Iterator[list[_Cell]]:
    """Nothing at all when the spans would blow the table up."""
    grid: list[dict[int, _Cell]] = []
    repeated = 0
    for rows in groups:
        placed: list[dict[int, _Cell]] = [{} for _ in rows]
        for at, row in enumerate(rows):
            column = 0
            for node in row:
                while column in placed[at]:
                    column += 1
                section = node.parent.parent if node.parent else None
                heading = node.tag == "th" or (section is not None and section.tag == "thead")
                cell = _Cell(read(node), heading, node.mem_id)
                across = min(_span(node, "colspan") or 1, _MAX_WIDTH)
                down = min(_span(node, "rowspan") or len(rows), len(rows) - at)  # 0 runs to the group's end
                repeated += (across * down - 1) * (len(cell.text) + 3)
                if repeated > _MAX_REPEATED:
                    return
                for target in placed[at : at + down]:
                    for offset in range(across):
                        target.setdefault(column + offset, cell)
                column += across
        grid += placed
    # A column in which no cell starts exists only because a span, such as colspan=99, overshoots.
    starts = {column for line in grid for column, cell in line.items() if line.get(column - 1) != cell}
    if len(starts) * len(grid) > _MAX_REPEATED:
        return
    columns = sorted(starts)
    for line in grid:
        last = max(line, default=-1)
        yield [line.get(column, _Cell("", False, -column)) for column in columns if column <= last]


def _span(node: LexborNode, name: str) -> int:
    number = _NUMBER.match(node.attrs.sget(name))
    return int(number[1]) if number else 1


def _distinct(row: list[_Cell]) -> list[_Cell]:
    return list(dict.fromkeys(row))


def _infobox(grid: list[list[_Cell]], *, declared: bool) -> str:
    """Labels beside their values, one or more pairs to a row."""
    pairs, labelled = [], False
    for row in map(_distinct, grid):
        while len(row) > 2 and row[0].heading and row[1].heading and not row[-1].heading:
            row = [row[0]._replace(text=f"{row[0].text} {row[1].text}".strip()), *row[2:]]
        alternates = len(row) % 2 == 0 and all(cell.heading == (at % 2 == 0) for at, cell in enumerate(row))
        if alternates:
            labelled = True
            pairs += [(label.text, value.text) for label, value in zip(row[::2], row[1::2], strict=True)]
        elif len(row) == 1 or (declared and len(row) == 2):
            pairs.append((row[0].text, row[1].text if row[1:] else ""))
        else:
            return ""
    return to_markdown(INFOBOX_HEADER, pairs) if labelled or declared else ""


def _columns(grid: list[list[_Cell]], width: int) -> str:
    """Stacked header rows become one. A table with no marked header is headed by its first row."""
    heads = list(takewhile(lambda row: all(cell.heading or not cell.text for cell in row), grid))
    if not heads or len(heads) == len(grid):
        heads = grid[:1]
    while len(heads) > 1 and len(_distinct(heads[-1])) == 1:  # the title of the first section
        heads.pop()
    header = [" ".join(dict.fromkeys(row[at].text for row in heads if at < len(row))).strip() for at in range(width)]
    rows = [[cell.text for cell in row] + [""] * (width - len(row)) for row in grid[len(heads) :]]
    return to_markdown(header, rows)
