"""Find the rows of a table's header: start from one row that surely belongs to it, and add those above and below."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from transect.build.language import ALL_LANGUAGES
from transect.build.spreadsheet.area import Area, header_text, is_figure, is_number, is_period, is_value, number_columns
from transect.build.spreadsheet.units import is_unit, is_unit_line
from transect.cells.column import read_header
from transect.files.layout import HEADER_SEARCH_ROWS, SheetRow, find_header
from transect.files.values import name_key, quoted

_MAX_ROWS = 6
_SAMPLE_ROWS = 300  # for finding the columns of numbers
_MAX_SPANNER_LENGTH = 40  # a longer text above all the columns is a title
_MAX_YEARS_APART = 10  # in a row that may say which year each column is from
_YEAR = re.compile(r"(?<!\d)(?:1[89]|2[01])\d\d(?!\d)")
_COLUMN_NUMBER = re.compile(r"[(\[-]?(\d{1,3})[)\]]?")


class Header(NamedTuple):
    """Where a table's header is."""

    rows: list[int]
    end: int  # the first row under it
    label_column: int  # the column that names the rows: the key's, or else the first
    numbers: list[int]  # the columns of numbers, without the label column


def find_key_cell(area: Area, names: Sequence[str]) -> tuple[int, int] | None:
    """The header's cell that holds the first of these names that it has. A title or a metadata row may hold one too."""
    wanted = [name_key(header_text(name)) for name in names]
    found = []
    for row, cells in enumerate(area.rows[: 2 * HEADER_SEARCH_ROWS]):
        keys = [name_key(header_text(cell)) for cell in cells]
        if columns := [keys.index(name) for name in wanted if name in keys]:
            stands_apart = row + 1 == len(area.rows) or not area.filled(row + 1)
            is_narrow = 2 * len(area.filled(row)) <= len(area.filled(min(row + 1, len(area.rows) - 1)))
            has_figure = any(map(is_figure, cells))
            found.append(((-len(columns), has_figure, stands_apart, is_narrow, row), (row, columns[0])))
    return min(found)[1] if found else None


def locate_header(area: Area, key: Sequence[str], height: int | None) -> Header | None:
    """The header of the table in an area, or None if it is empty. `height` is the value of --header-rows."""
    start = find_key_cell(area, key) or _above_first_figures(area) or _first_wide_row(area)
    if start is None:
        return None
    anchor, label = start
    sample = area.rows[anchor + 1 :][:_SAMPLE_ROWS]
    while sample and not any(is_number(cell) for column, cell in enumerate(sample[-1]) if column != label):  # notes
        sample.pop()
    numbers = [column for column in number_columns(sample) if column != label]
    last = _last_row(area, anchor, label, numbers, must_know=not height)
    first = anchor
    while first and _continues_upwards(area, first - 1, last, label, numbers):
        first -= 1
    if height:
        first_in_range = next(row for row in range(anchor + 1) if area.filled(row))
        first = first_in_range if area.has_fixed_end else max(first, anchor - height + 1)
        last = min(first + height, len(area.rows)) - 1
    rows = [row for row in range(first, last + 1) if area.filled(row)]
    if not height and len(rows) > _MAX_ROWS:
        raise area.unclear(f"the header seems to have {len(rows)} rows", first)
    for row in rows[1:]:
        if _numbers_the_columns(area, row) and _has_names(area, rows[0], row):
            area.leave_out("column numbers", row)
            rows.remove(row)
    for (row, column), span in area.merges.items():
        if span.top <= last < row:  # a header's cell that is merged down beside a row of totals
            area.rows[row][column] = ""
    return Header(rows, last + 1, label, numbers)


def holds_no_values(cells: Sequence[str], numbers: Sequence[int]) -> bool:
    """Whether a row has words, and nothing but words, where the table has numbers."""
    filled = [cells[column] for column in numbers if cells[column]]
    return bool(filled) and not any(map(is_value, filled))


def _above_first_figures(area: Area) -> tuple[int, int] | None:
    """For a table whose key is not named: the top of the rows that stand on its first two rows of figures."""
    with_figures = [
        (row, filled[0])
        for row in range(min(len(area.rows), 2 * HEADER_SEARCH_ROWS))
        if (filled := area.filled(row)) and any(is_figure(area.rows[row][column]) for column in filled[1:])
    ]
    for (row, label), (following, its_label) in pairwise(with_figures):
        if its_label > label or (its_label < label and not is_number(area.rows[row][label])) or following - row > 3:
            label = min(label, its_label)
        elif its_label != label:
            continue
        columns = [column for column in area.filled(row)[1:] if is_value(area.rows[row][column])]
        top = None
        for above in reversed(range(row)):
            filled = area.filled(above)
            if not filled and top is not None:
                break
            is_wide = not area.rows[above][label] or 2 * len(filled) > len(area.filled(row))
            if is_wide and len(set(filled) & set(columns)) * 2 >= len(columns) and not _is_remark(area, above):
                top = above
        if top is not None:
            return top, label
    return None


def _first_wide_row(area: Area) -> tuple[int, int] | None:
    row = find_header([SheetRow(0, cells) for cells in area.rows[:HEADER_SEARCH_ROWS]], ())
    if row is None:
        return None
    return row, min(column for each in range(row, min(row + 3, len(area.rows))) for column in area.filled(each))


def _last_row(area: Area, anchor: int, label: int, numbers: Sequence[int], *, must_know: bool) -> int:
    last = anchor
    for row in range(anchor + 1, len(area.rows)):
        if not area.filled(row):
            continue
        continues = _continues_downwards(area, row, anchor, label, numbers)
        if continues is None and must_know:
            raise area.unclear(f"{quoted(area.text(row))} may be part of the header, or a member", row)
        if not continues:
            break
        last = row
    return last


def _continues_downwards(area: Area, row: int, anchor: int, label: int, numbers: Sequence[int]) -> bool | None:
    """Whether a row under the header belongs to it. None if it may as well be a member."""
    cells, filled = area.rows[row], area.filled(row)
    if cells[label] and cells[label] == area.rows[anchor][label]:  # merged or repeated
        return True
    values = [cells[column] for column in numbers if cells[column]]
    if _numbers_the_columns(area, row) and _is_number_among_names(area, row, label):
        return True
    if values and all(map(is_period, values)) and _names_periods(cells[label]):
        return True
    if not cells[label]:
        if not numbers:
            return not _has_names(area, anchor, row)
        if not values:
            return False
        is_in_header = not any(is_figure(value) for value in values) and not all(map(_is_dash, values))
        return (
            is_in_header or _numbers_the_columns(area, row) or (filled[0] > label and not _has_names(area, anchor, row))
        )
    # With a label of its own, it takes more to tell a header from a member. A run of such rows is metadata.
    following = area.rows[row + 1 : row + 2]
    if len(values) < 2 or not following or (following[0][label] and holds_no_values(following[0], numbers)):
        return False
    is_needed = not _has_names(area, anchor, row)
    if all(map(is_period, values)):
        if any(is_period(each[column]) for each in area.rows[row + 1 : row + 6] for column in numbers):
            return False
        return is_needed or (None if _are_close_years(values) else False)
    if not holds_no_values(cells, numbers):
        return False
    if all(map(_YEAR.search, values)) and all(is_figure(following[0][column]) for column in numbers):
        return True  # periods such as 2023 Q4
    if values[0][0].isdigit():
        return False
    is_laid_out = anchor > 0 or not following[0][label]
    return is_needed or is_laid_out or len(set(values)) > 2 or all(map(is_unit, values)) or None


def _continues_upwards(area: Area, row: int, last: int, label: int, numbers: Sequence[int]) -> bool:
    cells, filled = area.rows[row], area.filled(row)
    if not filled or filled[-1] <= label:
        return bool(filled) and cells[label] == area.rows[row + 1][label] != ""
    if _is_remark(area, row):
        return False
    is_needed = not _has_names(area, row + 1, last + 1)
    if len(filled) == 1:
        span = area.merges.get((row, filled[0]))
        first_value = min((column for column in numbers if column > label), default=label + 1)
        if filled[0] == first_value and (not span or span.right >= max(numbers, default=0)):
            return len(cells[filled[0]]) <= _MAX_SPANNER_LENGTH
        return is_needed or bool(span and span.right > span.left and area.rows[row + 1][span.right] and numbers)
    below = area.rows[row + 1]
    has_own_label = any(cells[column] not in ("", below[column]) for column in range(label + 1))
    spans_columns = any(span.right > span.left for (each, _), span in area.merges.items() if each == row)
    names_periods = all(is_period(cells[column]) for column in filled if column > label) and len(filled) > 2
    return is_needed or not has_own_label or names_periods or (spans_columns and len(filled) > 2)


def _is_remark(area: Area, row: int) -> bool:
    """A unit line, or a label with a colon and its value."""
    cells = [cell for cell in area.rows[row] if cell]
    return len(cells) <= 3 and (cells[0].endswith((":", "：")) or is_unit_line(cells))


def _has_names(area: Area, first: int, end: int) -> bool:
    """Whether these rows alone give each column that has values a name of its own."""
    body = area.rows[end : end + 5]
    used = [column for column in range(area.width) if any(cells[column] for cells in body)]
    names = [tuple(cells[column] for cells in area.rows[first:end]) for column in used]
    return all(map(any, names[1:])) and len(set(names)) == len(names)


def _numbers_the_columns(area: Area, row: int) -> bool:
    """A row such as (1) (2) (3)."""
    found = [_COLUMN_NUMBER.fullmatch(cell) for cell in area.rows[row][1:] if cell]
    numbers = [int(each[1]) for each in found if each]
    return len(numbers) == len(found) >= 3 and numbers[0] <= 2 and numbers == list(range(numbers[0], numbers[-1] + 1))


def _is_number_among_names(area: Area, row: int, label: int) -> bool:
    below = [cells[label] for cells in area.rows[row + 1 : row + 4]]
    return bool(_COLUMN_NUMBER.fullmatch(area.rows[row][label])) and not any(map(is_number, below))


def _names_periods(label: str) -> bool:
    """Whether a row's label is a word such as "Year"."""
    return label.isalpha() and read_header(label, ALL_LANGUAGES).role in ("year", "date")


def _are_close_years(periods: Sequence[str]) -> bool:
    years = [int(year) for period in periods for year in _YEAR.findall(period)]
    return max(years) - min(years) < _MAX_YEARS_APART


def _is_dash(text: str) -> bool:
    return is_value(text) and not is_number(text)
