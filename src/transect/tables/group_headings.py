"""Restore the column that a table gives as headings over groups of its rows, such as `| **2022** | | |`."""

import re
from collections import defaultdict
from itertools import zip_longest

from transect.tables.caption_columns import supplied_columns
from transect.tables.extract import Caption, RawTable
from transect.tables.gold import PreparedGold

MARKED_HEADING = re.compile(r"\*\*[^*]+\*\*|#+ .+")

_MAX_GROUPS = 100
_MAX_LENGTH = 200  # characters of a heading

_Row = tuple[str, ...]


def add_heading_columns(gold: PreparedGold, table: RawTable, caption: Caption) -> RawTable:
    """The table with its headings' values in every row. It is unchanged if they supply none of the gold's columns."""
    if caption.row_headings:
        headed = [
            (heading or caption.title, row) for heading, row in zip(caption.row_headings, table.rows, strict=True)
        ]
    else:
        headed = _under_heading_rows(gold, table)
        if headed and not any(row[0] for _, row in headed):  # the first column is kept for the headings
            return type(table)(table.header, tuple((heading, *row[1:]) for heading, row in headed))

    groups: dict[str, list[_Row]] = defaultdict(list)
    for heading, row in headed:
        groups[heading].append(row)
    if not 0 < len(groups) <= _MAX_GROUPS or len(groups) == len(gold.key) == 1:
        return table
    parts = [RawTable(table.header, tuple(rows)) for rows in groups.values()]
    supplied = {
        name: dict(zip(groups, values, strict=True))
        for name, values in supplied_columns(gold, parts, [Caption(heading) for heading in groups])
    }
    if not supplied:
        return table
    rows = tuple((*row, *(values[heading] for values in supplied.values())) for heading, row in headed)
    return type(table)((*table.header, *supplied), rows)


def _under_heading_rows(gold: PreparedGold, table: RawTable) -> list[tuple[str, _Row]]:
    """Each row of data with the heading above it. Nothing unless the table's first row is a heading."""
    if len(table.header) < 2 or not table.rows or not _has_only_first_cell(table.rows[0]):
        return []
    is_marked = bool(MARKED_HEADING.fullmatch(table.rows[0][0]))
    own_columns = _keys_in_first_column(gold, table)

    def is_heading(row: _Row) -> bool:
        """A member whose other cells are empty looks the same, but its name belongs in the first column."""
        if not _has_only_first_cell(row) or (is_marked and not MARKED_HEADING.fullmatch(row[0])):
            return False
        return not any(gold.is_key_value(column, row[0]) for column in own_columns)

    headed, heading = [], ""
    for row, below in zip_longest(table.rows, table.rows[1:]):
        if is_heading(row):
            if not is_marked and (below is None or is_heading(below)):  # it heads nothing, so it is a row
                return []
            heading = row[0]
        elif heading:
            headed.append((heading, row))
        else:
            return []
    return headed


def _has_only_first_cell(row: _Row) -> bool:
    return 0 < len(row[0]) <= _MAX_LENGTH and not any(cell.strip("-–—") for cell in row[1:])


def _keys_in_first_column(gold: PreparedGold, table: RawTable) -> list[int]:
    """The gold's key columns that have a value at the start of some row of data."""
    texts = {row[0][:_MAX_LENGTH] for row in table.rows if row[0] and not _has_only_first_cell(row)}
    return [column for column in gold.key if any(gold.is_key_value(column, text) for text in texts)]
