"""Bring the tables of a reply into the gold's layout: names in the first row, and one row for each member."""

import re
from collections.abc import Sequence

from transect.cells import bears, clean, is_blank
from transect.tables.columns import count_named, place_named
from transect.tables.extract import RawTable
from transect.tables.extract.raw import MAX_COLUMNS, MAX_ROWS
from transect.tables.gold import Prepared

_FIGURE = re.compile(r"\d[\d,./-]*")
_DIGIT = re.compile(r"\d")
_REMARKS = re.compile(r"#|no\.?|(?:note|remark|source)s?|번호|순번|비고|출처|序号|备注|来源|備考|出典", re.IGNORECASE)
_LONGEST_AXIS = 100  # values of a key's part that a title is searched for
_MOST_TITLES = 100


def arrange(gold: Prepared, tables: Sequence[RawTable], titles: Sequence[str]) -> list[RawTable]:
    tables = [_upright(gold, table) for table in tables]
    if gold.strict or len(gold.key) < 2:
        return tables
    tables = [_unpivot(gold, table) for table in tables]
    for header in {table.header for table in tables}:
        places = [at for at, table in enumerate(tables) if table.header == header]
        absent = [column for column in gold.key if place_named(gold, column, header) is None]
        if len(absent) == 1 and len(header) < len(gold.names) and len(places) <= _MOST_TITLES:
            values = _titled(gold, absent[0], [titles[at] for at in places])
            for at, value in zip(places, values, strict=False):
                rows = tuple((*row, value) for row in tables[at].rows)
                tables[at] = type(tables[at])((*header, gold.names[absent[0]]), rows)
    return tables


def _upright(gold: Prepared, table: RawTable) -> RawTable:
    """Put right a table whose names are not in its first row: under a title, down its side, or nowhere."""
    header, rows = table
    named = count_named(gold, header)
    if named > 1 or named == len(gold.names):
        return table
    for at, row in enumerate(rows[:2]):
        if count_named(gold, row) > max(named, len(gold.names) > 1):
            return type(table)(row, rows[at + 1 :])
    if 0 < len(rows) < min(MAX_COLUMNS, 3 * len(gold.names)) and len(header) > 1:
        side, *columns = zip(header, *rows, strict=True)
        if count_named(gold, side) > max(named, len(gold.names) / 2):
            return type(table)(side, tuple(columns))
    if not named and not gold.strict and _is_data(gold, header):
        return type(table)(("",) * len(header), (header, *rows))
    return table


def _is_data(gold: Prepared, header: tuple[str, ...]) -> bool:
    """Whether a first row names a member, or holds bare figures where the gold's rows do."""
    if any(len(text) > 1_000 for text in header):
        return False
    if all(any(text and gold.normal[at](text) in gold.index(at) for text in header) for at in gold.key):
        return True
    return len(header) == len(gold.names) and any(
        _FIGURE.fullmatch(text) and not _FIGURE.search(name) and any(_FIGURE.fullmatch(row[at]) for row in gold.rows)
        for at, (text, name) in enumerate(zip(header, gold.names, strict=True))
    )


def _unpivot(gold: Prepared, table: RawTable) -> RawTable:
    """A grid with one attribute may have one part of its key across the top, and the attribute in the cells."""
    header, rows = table
    if len(gold.attributes) != 1 or len(gold.key) != 2 or place_named(gold, gold.attributes[0], header) is not None:
        return table
    for across, down in (gold.key, gold.key[::-1]):
        known = [text for text in header if len(text) < 200 and gold.normal[across](text) in gold.index(across)]
        side = place_named(gold, down, header) or 0
        if len(known) < 2 or header[side] in known or len(header) * len(rows) > MAX_ROWS:
            continue
        # A column for a year that the gold lacks holds extra rows. One of notes or sources holds none.
        figures = all(map(_DIGIT.search, known))
        spread = [
            at
            for at, text in enumerate(header)
            if at != side and (_DIGIT.search(text) if figures else text and not _REMARKS.fullmatch(clean(text[:200])))
        ]
        long = []
        for row in rows:
            for at in spread:
                cells = {down: row[side], across: header[at], gold.attributes[0]: row[at]}
                member = tuple(cells[column] for column in range(len(cells)))
                if not is_blank(row[at][:200]) or gold.key_of([cell[:1_000] for cell in member]) in gold.by_key:
                    long.append(member)
        return type(table)(gold.names, tuple(long))
    return table


def _titled(gold: Prepared, column: int, titles: list[str]) -> list[str]:
    """For tables that lack one part of the key, the value that each title gives it. Nothing, if no title gives one."""
    if len(gold.index(column)) > _LONGEST_AXIS:
        return []
    known = sorted({gold.rows[member][column] for member in gold.members})
    values, found = [], False
    for title in titles:
        text = clean(title).strip("# :：")
        named = [value for value in known if gold.normal[column](value) == gold.normal[column](text)]
        named = named[:1] or [value for value in known if bears(text, value, gold.table.columns[column])]
        # A title that names no member still heads rows, which are then extra.
        values.append(named[0] if len(named) == 1 else text)
        found = found or len(named) == 1
    return values if found else []
