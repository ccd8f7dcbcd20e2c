"""Bring the tables of a reply into the gold's layout: the header in the first row, and one row for each member."""

import re
from collections.abc import Sequence

from transect.cells import clean, contains_value, is_blank
from transect.cells.lexicon import word_pattern
from transect.tables.columns import count_named_columns, find_named_column
from transect.tables.extract import RawTable
from transect.tables.extract.raw import MAX_COLUMNS, MAX_ROWS
from transect.tables.gold import PreparedGold

_BARE_NUMBER = re.compile(r"\d[\d,./-]*")
_DIGIT = re.compile(r"\d")
_REMARK_HEADER = word_pattern("<tables.remark_headers>", re.IGNORECASE)
_MAX_TITLE_VALUES = 100  # distinct values of a key column that titles are searched for
_MAX_SPLIT_TABLES = 100


def reshape(gold: PreparedGold, tables: Sequence[RawTable], titles: Sequence[str]) -> list[RawTable]:
    """The tables in the gold's layout, in the same order. `titles` holds the line of text above each."""
    tables = [_find_header(gold, table) for table in tables]
    if not gold.mode.reshape_tables or len(gold.key) < 2:
        return tables
    return _add_key_from_titles(gold, [_unpivot(gold, table) for table in tables], titles)


def _find_header(gold: PreparedGold, table: RawTable) -> RawTable:
    """Repair a table whose first row is not its header: that is under a title row, down the side, or missing."""
    header, rows = table
    named = count_named_columns(gold, header)
    if named > 1 or named == len(gold.names):
        return table
    for position, row in enumerate(rows[:2]):
        if count_named_columns(gold, row) > max(named, min(1, len(gold.names) - 1)):
            return type(table)(row, rows[position + 1 :])
    if 0 < len(rows) < min(MAX_COLUMNS, 3 * len(gold.names)) and len(header) > 1:
        first_column, *other_columns = zip(header, *rows, strict=True)
        if count_named_columns(gold, first_column) > max(named, len(gold.names) / 2):
            return type(table)(first_column, tuple(other_columns))
    if not named and gold.mode.reshape_tables and _is_data_row(gold, header):
        return type(table)(("",) * len(header), (header, *rows))
    return table


def _is_data_row(gold: PreparedGold, row: tuple[str, ...]) -> bool:
    """Whether a first row names a member, or has a bare number in a column where the gold's rows have them."""
    if any(len(text) > 1_000 for text in row):
        return False
    if all(any(text and _is_key_value(gold, column, text) for text in row) for column in gold.key):
        return True
    return len(row) == len(gold.names) and any(
        _BARE_NUMBER.fullmatch(text) and _holds_bare_numbers(gold, column) for column, text in enumerate(row)
    )


def _is_key_value(gold: PreparedGold, column: int, text: str) -> bool:
    return gold.normal[column](text) in gold.members_by_value(column)


def _holds_bare_numbers(gold: PreparedGold, column: int) -> bool:
    return not _DIGIT.search(gold.names[column]) and any(_BARE_NUMBER.fullmatch(row[column]) for row in gold.rows)


def _unpivot(gold: PreparedGold, table: RawTable) -> RawTable:
    """Undo a pivot: one key column across the top, the other down the side, and the only attribute in the cells."""
    header, rows = table
    if len(gold.attributes) != 1 or len(gold.key) != 2 or len(header) * len(rows) > MAX_ROWS:
        return table
    attribute = gold.attributes[0]
    if find_named_column(gold, attribute, header) is not None:
        return table
    for across, down in (gold.key, gold.key[::-1]):
        side = find_named_column(gold, down, header) or 0
        positions = _pivoted_columns(gold, across, header, side)
        if positions is None:
            continue
        long_rows = []
        for row in rows:
            for position in positions:
                by_column = {down: row[side], across: header[position], attribute: row[position]}
                cells = (by_column[0], by_column[1], by_column[2])
                if not is_blank(row[position][:200], gold.lexicon) or _is_member(gold, cells):
                    long_rows.append(cells)
        return type(table)(gold.names, tuple(long_rows))
    return table


def _pivoted_columns(gold: PreparedGold, across: int, header: tuple[str, ...], side: int) -> list[int] | None:
    """The positions of the headers that are values of the key column `across`. None if it is not across the top.

    A value that the gold lacks, such as another year, is included, and gives extra rows. Notes and sources are not.
    """
    known = [text for text in header if len(text) < 200 and _is_key_value(gold, across, text)]
    if len(known) < 2 or header[side] in known:
        return None
    others = [(position, text) for position, text in enumerate(header) if position != side and text]
    if all(map(_DIGIT.search, known)):
        return [position for position, text in others if _DIGIT.search(text)]
    remark = _REMARK_HEADER(gold.lexicon)
    return [position for position, text in others if not remark.fullmatch(clean(text[:200]))]


def _is_member(gold: PreparedGold, cells: Sequence[str]) -> bool:
    return gold.key_of([cell[:1_000] for cell in cells]) in gold.members_by_key


def _add_key_from_titles(gold: PreparedGold, tables: list[RawTable], titles: Sequence[str]) -> list[RawTable]:
    """Where an answer has one table for each value of a key column, add that column from the tables' titles."""
    for header in {table.header for table in tables}:
        positions = [position for position, table in enumerate(tables) if table.header == header]
        missing = [column for column in gold.key if find_named_column(gold, column, header) is None]
        if len(missing) != 1 or len(header) >= len(gold.names) or len(positions) > _MAX_SPLIT_TABLES:
            continue
        values = _values_in_titles(gold, missing[0], [titles[position] for position in positions])
        for position, value in zip(positions, values, strict=False):
            table = tables[position]
            rows = tuple((*row, value) for row in table.rows)
            tables[position] = type(table)((*header, gold.names[missing[0]]), rows)
    return tables


def _values_in_titles(gold: PreparedGold, column: int, titles: list[str]) -> list[str]:
    """The value of a key column that each title names. Empty if no title names one."""
    if len(gold.members_by_value(column)) > _MAX_TITLE_VALUES:
        return []
    known = sorted({gold.rows[member][column] for member in gold.members})
    definition = gold.table.columns[column]
    values, any_named = [], False
    for title in titles:
        text = clean(title).strip("# :：")
        equal = [value for value in known if gold.normal[column](value) == gold.normal[column](text)]
        named = equal[:1] or [value for value in known if contains_value(text, value, definition, gold.lexicon)]
        # A title that names no value is used as it is, so that its rows count as extra.
        values.append(named[0] if len(named) == 1 else text)
        any_named = any_named or len(named) == 1
    return values if any_named else []
