"""Read the tables in a reply whose columns are aligned with spaces, as a terminal program prints them."""

import re
from itertools import accumulate
from unicodedata import east_asian_width

from transect.tables.extract.raw import MAX_COLUMNS, TableCollector

_GAP = re.compile(r"\S(?:  |\u3000)[ \u3000]*+\S")
_CELL = re.compile(r"\S++(?: \S++)*+")
_RULE = re.compile(r"[-=─━—+ ]*+")
_OTHER_FORMAT = re.compile(r"[|\t<{]|[,;] {2}")
_MAX_LINE = 10_000  # characters


def read_aligned(text: str, collector: TableCollector) -> str:
    """Add each run of such lines as a `LooseTable`. Returns the text with those lines blanked out."""
    if not _GAP.search(text):
        return text
    lines = text.split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    at = 0
    while at < len(lines):
        end = at
        while end < len(lines) and (_is_row(lines[end]) or (end > at and _is_rule(lines[end]))):
            end += 1
        rows = [line for line in lines[at:end] if not _is_rule(line)]
        if len(rows) > 1 and (cells := _split(rows)):
            collector.add(offsets[at], cells[0], cells[1:], loose=True)
            if "," not in rows[0]:  # or else the commas in its numbers would make it CSV too
                lines[at:end] = [" " * len(line) for line in lines[at:end]]
        at = max(end, at + 1)
    return "\n".join(lines)


def _is_row(line: str) -> bool:
    return len(line) < _MAX_LINE and bool(_GAP.search(line)) and not _OTHER_FORMAT.search(line)


def _is_rule(line: str) -> bool:
    return len(line.strip()) > 2 and bool(_RULE.fullmatch(line))


def _split(lines: list[str]) -> list[list[str]]:
    """The cells of each line. A line with too few has them placed under the nearest cells of a full line."""
    found = [list(_CELL.finditer(line)) for line in lines]
    fullest = max(found, key=len)
    if len(fullest) > MAX_COLUMNS:
        return []
    columns = [_span(cell) for cell in fullest]
    return [[cell[0] for cell in cells] if len(cells) == len(columns) else _place(cells, columns) for cells in found]


def _place(cells: list[re.Match[str]], columns: list[tuple[int, int]]) -> list[str]:
    row = [""] * len(columns)
    for cell in cells:
        start, end = _span(cell)
        distances = [min(abs(start - left), abs(end - right)) for left, right in columns]
        nearest = distances.index(min(distances))
        row[nearest] = f"{row[nearest]} {cell[0]}".strip()
    return row


def _span(cell: re.Match[str]) -> tuple[int, int]:
    """Where a cell starts and ends on a screen, on which a CJK character is twice as wide."""
    start = _width(cell.string[: cell.start()])
    return start, start + _width(cell[0])


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(2 if east_asian_width(char) in "WF" else 1 for char in text)
