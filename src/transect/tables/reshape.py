"""Bring the tables of a reply into the gold's layout: the header in the first row, and one row for each member."""

import re
from collections.abc import Sequence

from transect.cells import clean, is_blank
from transect.cells.lexicon import word_pattern
from transect.tables.caption_columns import add_caption_columns
from transect.tables.columns import count_named_columns, find_named_column
from transect.tables.extract import Caption, RawTable
from transect.tables.extract.raw import MAX_COLUMNS, MAX_ROWS
from transect.tables.gold import PreparedGold
from transect.tables.group_headings import add_heading_columns
from transect.tables.header_similarity import parse_header_name
from transect.tables.join_columns import join_column_parts
from transect.tables.joined_keys import split_joined_key

_BARE_NUMBER = re.compile(r"\d[\d,./-]*")
_DIGIT = re.compile(r"\d")
_REMARK_HEADER = word_pattern("<tables.remark_headers>", re.IGNORECASE)
_FULL_WIDTH_PIPE = "｜"


def reshape(gold: PreparedGold, tables: Sequence[RawTable], captions: Sequence[Caption]) -> list[RawTable]:
    """The tables in the gold's layout, in the same order."""
    reshaped = []
    for written, caption in zip(tables, captions, strict=True):
        table = _find_header(gold, _split_only_column(gold, written))
        if gold.mode.reshape_tables:
            if table is not written:  # its rows have moved
                caption = caption._replace(row_headings=())
            table = _unpivot(gold, add_heading_columns(gold, table, caption))
        reshaped.append(table)
    if not gold.mode.reshape_tables:
        return reshaped
    reshaped = [split_joined_key(gold, table) for table in add_caption_columns(gold, reshaped, captions)]
    return join_column_parts(gold, reshaped, captions)


def _split_only_column(gold: PreparedGold, table: RawTable) -> RawTable:
    """Split a table of one column whose cells are whole rows, with full-width pipes between their values."""
    if len(table.header) > 1 or len(gold.names) == 1 or not table.rows:
        return table
    rows = tuple(tuple(map(str.strip, row[0].split(_FULL_WIDTH_PIPE))) for row in table.rows)
    width = len(rows[0])
    if not 1 < width <= MAX_COLUMNS or any(len(row) != width for row in rows):
        return table
    header = tuple(map(str.strip, table.header[0].split(_FULL_WIDTH_PIPE)))
    if len(header) != width:  # the names may have run together
        header = tuple(sorted((name for name in gold.names if name in header[0]), key=header[0].find))
    return type(table)(header if len(header) == width else ("",) * width, rows)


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
    # A member's name may begin like its column's: "Museum (North Wing)".
    has_name = named and any(parse_header_name(text).whole in stems for text in header for stems in gold.header_stems)
    if gold.mode.reshape_tables and not has_name and (_names_member if named else _is_data_row)(gold, header):
        return type(table)(("",) * len(header), (header, *rows))
    return table


def _names_member(gold: PreparedGold, row: tuple[str, ...]) -> bool:
    return all(any(0 < len(text) <= 1_000 and gold.is_key_value(column, text) for text in row) for column in gold.key)


def _is_data_row(gold: PreparedGold, row: tuple[str, ...]) -> bool:
    """Whether a first row names a member, is half made of the gold's values, or has a bare number where they do."""
    if any(len(text) > 1_000 for text in row):
        return False
    if _names_member(gold, row):
        return True
    if len(row) == len(gold.names):
        known = [gold.lookup_form(at, text) in gold.members_by_value(at) for at, text in enumerate(row) if text]
        if 2 * sum(known) >= len(row) and not _DIGIT.search("".join(gold.names)):
            return True
    return len(row) == len(gold.names) and any(
        _BARE_NUMBER.fullmatch(text) and _holds_bare_numbers(gold, column) for column, text in enumerate(row)
    )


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
    known = [text for text in header if len(text) < 200 and gold.is_key_value(across, text)]
    if len(known) < 2 or header[side] in known:
        return None
    others = [(position, text) for position, text in enumerate(header) if position != side and text]
    if all(map(_DIGIT.search, known)):
        return [position for position, text in others if _DIGIT.search(text)]
    remark = _REMARK_HEADER(gold.lexicon)
    return [position for position, text in others if not remark.fullmatch(clean(text[:200]))]


def _is_member(gold: PreparedGold, cells: Sequence[str]) -> bool:
    return gold.key_of([cell[:1_000] for cell in cells]) in gold.members_by_key
