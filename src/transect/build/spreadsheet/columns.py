"""Decide which of a sheet's columns are the table's, and what each is called."""

import re
from collections.abc import Collection, Sequence

from transect.build.spreadsheet.area import (
    LAYOUT_REMEDY,
    Area,
    LeftOut,
    any_word_of,
    header_text,
    is_figure,
)
from transect.build.spreadsheet.header import Header
from transect.build.spreadsheet.names import column_names, own_texts
from transect.errors import InputError
from transect.files.values import find_name, name_key, quoted, suggestion

_FLAG = re.compile(r"[(\[]?(?:[a-zA-Z](?:,? ?[a-z]){0,2}|[*†‡]+)[)\]]?|\(?\d?\)|\[\w+ \d+\]")
_FLAG_NAME = re.compile(rf"(?:.*[ _])?{any_word_of('flag_columns')}", re.IGNORECASE)
_MIN_CONSTANT_ROWS = 5


class MissingKey(InputError):
    """A sheet that has no column for the key."""


def table_columns(area: Area, header: Header, rows: Sequence[int], key: Sequence[str]) -> dict[int, str]:
    """The table's columns with their names, from the left. The key's columns are spelt as in the header."""
    cells = {column: [area.rows[row][column] for row in rows] for column in range(area.width)}
    columns = []
    for column, values in cells.items():
        texts = [text for text in own_texts(area, header, column) if text]
        is_key = any(find_name(name, texts) for name in key)
        if not is_key and _holds_flags(area, header, column, values):
            if any(values):
                _leave_out(area, "flag column", " ".join(texts) or area.letter(column))
        elif texts or any(values):
            columns.append(column)
    names = column_names(area, header, columns)
    missing = [name for name in key if not _claim_name(area, header, names, name)]
    unnamed = [column for column in columns if not names[column]]
    if any(each.what == "metadata" for each in area.left_out) and missing:
        unnamed = sorted({header.label_column, *unnamed})  # its header is the label of the metadata's first row
    _name_keys(area, header, names, {column: cells[column] for column in unnamed}, missing)
    _drop_unnamed(area, header, names, cells, rows)
    _check_distinct(area, header, names, cells)
    return names


def _leave_out(area: Area, what: str, name: str) -> None:
    area.left_out.append(LeftOut(what=what, text=name))


def _holds_flags(area: Area, header: Header, column: int, values: Sequence[str]) -> bool:
    """Flags are letters that qualify the numbers beside them, under no name of their own or under one that says so."""
    texts = own_texts(area, header, column)
    name = " ".join(filter(None, texts))
    if _stands_before_its_numbers(area, header, column) and all(_FLAG.fullmatch(value) for value in values if value):
        return True
    is_after_number = any(number < column for number in header.numbers)
    if not is_after_number and any(len(value) > 1 or not value.islower() for value in values if value):
        return False
    if _FLAG_NAME.fullmatch(name):
        return 2 * sum(map(bool, values)) <= len(values) or all(len(value) <= 2 for value in values if value.isascii())
    is_footnote_mark = len(header.rows) > 1 and len(name) == 1 and name.islower() and not any(values)
    has_no_name = not name or is_footnote_mark or (column > 0 and texts == own_texts(area, header, column - 1))
    if not has_no_name and column - 1 in header.numbers:  # "Note" after each column of numbers
        beside = [number + 1 for number in header.numbers if number + 1 < area.width]
        has_no_name = len(beside) > 1 and all(own_texts(area, header, other) == texts for other in beside)
    return has_no_name and all(_FLAG.fullmatch(value) for value in values if value)


def _stands_before_its_numbers(area: Area, header: Header, column: int) -> bool:
    """Whether a column's header is merged over a column of numbers that has no header of its own."""
    spans = [area.merges.get((row, column)) for row in header.rows]
    is_shared = any(span and span.right == column + 1 for span in spans)
    return is_shared and column + 1 in header.numbers and not any(own_texts(area, header, column + 1))


def _claim_name(area: Area, header: Header, names: dict[int, str], wanted: str) -> bool:
    """Whether a column is called `wanted`. One that has it in a single row of its header is renamed to that text."""
    wanted = header_text(wanted)
    if find_name(wanted, names.values()):
        return True
    found = {column: text for column in names if (text := find_name(wanted, own_texts(area, header, column)))}
    if len(found) > 1:
        raise area.unclear(f"{quoted(wanted)} stands above {len(found)} columns", header.rows[0])
    names.update(found)
    return bool(found)


def _name_keys(
    area: Area, header: Header, names: dict[int, str], unnamed: dict[int, list[str]], missing: Sequence[str]
) -> None:
    """Give the names of the key that no header has to the columns of labels that have no header."""
    if not missing:
        return
    labels = [column for column, values in unnamed.items() if not counts_rows(values)]
    if len(labels) > len(missing):  # beside a column of names, there may be one of codes
        labels = [column for column in labels if not _holds_codes(unnamed[column])]
    if len(labels) < len(missing):
        remedy = f"{suggestion(missing[0], filter(None, names.values()), 'columns')} {LAYOUT_REMEDY}"
        if all(find_name(part, names.values()) for part in missing[0].split(",")):
            remedy = "Repeat the option for each column."
        raise MissingKey(f"there is no column {quoted(missing[0])}", path=area.path, remedy=remedy)
    if len(labels) > len(missing):
        problem = f"columns {' and '.join(map(area.letter, labels[:3]))} have no header, and either may be the key"
        raise area.unclear(problem, header.rows[-1], "Give a --key for each.")
    for column, name in zip(labels, missing, strict=True):
        names[column] = name
        area.warnings.append(f"Column {area.letter(column)} has no header, and is taken as the key {quoted(name)}.")


def _drop_unnamed(
    area: Area, header: Header, names: dict[int, str], cells: dict[int, list[str]], rows: Sequence[int]
) -> None:
    """Row numbers and codes to the left of the values need no name. Any other column does."""
    first_value = min((column for column in header.numbers if names.get(column)), default=header.label_column)
    for column in [column for column, name in names.items() if not name]:
        values = cells[column]
        if column > max(first_value, header.label_column) or not (counts_rows(values) or _holds_codes(values)):
            row, text = next((row, text) for row, text in zip(rows, values, strict=True) if text)
            problem = f"{quoted(text)} is in column {area.letter(column)}, which has no name"
            raise area.unclear(problem, row, "Name the column, or put quotes around a cell that holds the delimiter.")
        _leave_out(area, "column with no name", area.letter(column))
        del names[column]


def _check_distinct(area: Area, header: Header, names: dict[int, str], cells: dict[int, list[str]]) -> None:
    seen: dict[str, int] = {}
    for column, name in list(names.items()):
        first = seen.setdefault(name, column)
        if first != column and not any(cells[column]):
            del names[column]
        elif first != column:
            problem = f"two columns are named {quoted(name)}: {area.letter(first)} and {area.letter(column)}"
            raise area.unclear(problem, header.rows[0], "Rename or delete one.")


def counts_rows(values: Sequence[str]) -> bool:
    """Whether a column holds the rows' numbers."""
    return any(list(values) == [str(start + index) for index in range(len(values))] for start in (0, 1))


def _holds_codes(values: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[A-Z\d_.-]+", value) for value in values if value)


def redundant_columns(
    area: Area, columns: dict[str, list[str]], key: Sequence[str], wanted: Collection[str], *, is_plain: bool
) -> tuple[dict[str, str], list[str]]:
    """The columns that say what the whole table is about, with their one value; and those that repeat the key.

    An export of a database starts each row with the same few words, which no agent could be asked to find.
    """
    names = list(columns)
    last_key = max(map(names.index, key))
    with_figures = [index for index in range(last_key + 1, len(names)) if any(map(is_figure, columns[names[index]]))]
    # In a plain list, what follows the key is the members' own, even if all have the same.
    end = 0 if not with_figures else last_key if is_plain else with_figures[0]
    constants, repeats = {}, []
    for index, (name, values) in enumerate(columns.items()):
        if name in wanted:
            continue
        if index < end and len(values) >= _MIN_CONSTANT_ROWS and set(values) == {values[0]} != {""}:
            constants[name] = values[0]
            _leave_out(area, "constant column", name)
        elif any(name_key(name) == name_key(part) and values == columns[part] for part in key):
            repeats.append(name)
            _leave_out(area, "copy of the key", name)
    return constants, repeats
