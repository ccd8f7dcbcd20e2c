"""Join two tables of an answer that each have the key, and different columns beside it."""

from collections.abc import Sequence

from transect.cells.result import MAX_CELL_CHARACTERS
from transect.tables.caption_units import header_with_unit, stated_units
from transect.tables.columns import find_named_column
from transect.tables.extract import Caption, RawTable
from transect.tables.gold import Key, PreparedGold

_Positions = dict[int, int]  # of the gold's columns that a table has by name


def join_column_parts(gold: PreparedGold, tables: Sequence[RawTable], captions: Sequence[Caption]) -> list[RawTable]:
    """The tables in the same order. One that was joined to the next is left with no rows."""
    tables = list(tables)
    for position in range(1, len(tables)):
        earlier, later = tables[position - 1], tables[position]
        if earlier.header != later.header and (joined := _join(gold, earlier, captions[position - 1], later)):
            tables[position - 1], tables[position] = type(earlier)(earlier.header, ()), joined
    return tables


def _join(gold: PreparedGold, earlier: RawTable, caption: Caption, later: RawTable) -> RawTable | None:
    """`later` with the attributes of `earlier`. None unless both name the key, and each names other attributes."""
    first, second = _named_columns(gold, earlier), _named_columns(gold, later)
    if first.keys() & second.keys() != set(gold.key) or min(len(first), len(second)) == len(gold.key):
        return None
    first_rows, second_rows = _rows_by_key(gold, earlier, first), _rows_by_key(gold, later, second)
    repeats_a_key = len(first_rows) < len(earlier.rows) or len(second_rows) < len(later.rows)
    if repeats_a_key or first_rows.keys().isdisjoint(second_rows):
        return None

    header = list(earlier.header)
    if units := stated_units(gold, caption):  # the joined table has the later caption
        for column, at in first.items():
            header[at] = header_with_unit(gold, column, header[at], units, [row[at] for row in earlier.rows])
    key_positions = {second[column]: first[column] for column in gold.key}
    added = [at for at in range(len(header)) if at not in key_positions.values()]
    rows = []
    for key in first_rows | second_rows:
        first_row = first_rows.get(key) or ("",) * len(header)
        only_key = (first_row[key_positions[at]] if at in key_positions else "" for at in range(len(later.header)))
        rows.append((*(second_rows.get(key) or only_key), *(first_row[at] for at in added)))
    return type(later)((*later.header, *(header[at] for at in added)), tuple(rows))


def _named_columns(gold: PreparedGold, table: RawTable) -> _Positions:
    positions = {column: find_named_column(gold, column, table.header) for column in gold.columns_by_name}
    return {column: at for column, at in positions.items() if at is not None}


def _rows_by_key(gold: PreparedGold, table: RawTable, positions: _Positions) -> dict[Key, tuple[str, ...]]:
    def key_of(row: tuple[str, ...]) -> Key:
        return tuple(gold.normal[column](row[positions[column]][:MAX_CELL_CHARACTERS]) for column in gold.key)

    return {key_of(row): row for row in table.rows}
