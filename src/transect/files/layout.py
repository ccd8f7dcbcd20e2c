"""Finding the table in a spreadsheet, among titles, empty rows and empty columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from transect.files.errors import FileError, FileProblem
from transect.files.values import name_key, quoted

HEADER_SEARCH_ROWS = 60
_NO_NAME = re.compile(r"(Unnamed: \d+)?")  # an empty header, or what pandas writes above its row numbers
_ROWS_BELOW_TITLES = 8  # further down, an expected name is more likely a value than a header


class SheetRow(NamedTuple):
    """The cells of one row of a CSV file or a workbook, with the line on which it starts."""

    line: int
    texts: Sequence[str]

    @property
    def filled(self) -> int:
        """How many cells are not blank."""
        return sum(1 for text in self.texts if text.strip())


def find_header(head: Sequence[SheetRow], expect: Collection[str]) -> int | None:
    """Which of a sheet's first rows is its header; None if all are empty. `expect` holds names that it likely has."""
    used = [index for index, row in enumerate(head) if row.filled]
    if not used:
        return None
    widths = Counter(head[index].filled for index in used)
    table_width = max(widths, key=lambda filled: (filled > 1, widths[filled], filled))
    titles = {index for index in used if _is_title(head, index, table_width)}
    first = next(index for index in used if index not in titles)
    if not expect or count_expected(head[first], expect):
        return first
    near_top = [index for index in used if index <= first + _ROWS_BELOW_TITLES]
    return max(near_top, key=lambda index: (count_expected(head[index], expect), index not in titles))


def count_expected(row: SheetRow, expect: Collection[str]) -> int:
    """How many of the expected names a row holds."""
    return len(set(map(name_key, expect)).intersection(map(name_key, row.texts)))


def _is_title(head: Sequence[SheetRow], index: int, table_width: int) -> bool:
    row = head[index]
    if row.filled >= table_width:
        return False
    before_empty_row = index + 1 < len(head) and not head[index + 1].filled and len(row.texts) != row.filled
    is_comment = row.texts[0].startswith(("# ", "//"))
    return 2 * row.filled <= table_width or before_empty_row or is_comment


def named_rows(
    rows: Iterable[SheetRow], path: Path, expect: Collection[str], *, lenient: bool = False
) -> tuple[list[str], Iterator[tuple[int, dict[str, str]]]]:
    """The header, and the line and the cells by name of each row under it.

    A cell with no name of its own is an error. With `lenient`, it is dropped.
    """
    rows = iter(rows)
    head = list(islice(rows, HEADER_SEARCH_ROWS))
    while head and not any(row.filled for row in head):
        head = list(islice(rows, HEADER_SEARCH_ROWS))
    header_index = find_header(head, expect)
    if header_index is None:
        return [], iter(())
    header = head[header_index]
    columns: dict[str, int] = {}
    for column, text in enumerate(header.texts):
        name = text.strip()
        if name in columns and not lenient:
            raise FileError(
                FileProblem.DUPLICATE_COLUMN, path, header.line, problem=f"two columns are named {quoted(name)}"
            )
        if not _NO_NAME.fullmatch(name):
            columns.setdefault(name, column)
    return list(columns), _body(chain(head[header_index + 1 :], rows), header, columns, path, lenient)


def _body(
    rows: Iterable[SheetRow], header: SheetRow, columns: dict[str, int], path: Path, lenient: bool
) -> Iterator[tuple[int, dict[str, str]]]:
    named, width = set(columns.values()), len(header.texts)
    for line, texts in rows:
        if texts == header.texts:  # left by joining two files
            continue
        if not lenient and (len(texts) > width or len(named) < width):
            _check_unnamed_cells(SheetRow(line, texts), named, width, path)
        fields = {name: texts[column] if column < len(texts) else "" for name, column in columns.items()}
        if any(map(str.strip, fields.values())):
            yield line, fields


def _check_unnamed_cells(row: SheetRow, named: set[int], width: int, path: Path) -> None:
    first_named = min(named, default=0)
    for column, text in enumerate(row.texts):
        is_row_number = column < first_named and text.strip().isdigit()
        if column in named or not text.strip() or is_row_number:
            continue
        if column >= width:
            raise FileError(FileProblem.ROW_TOO_WIDE, path, row.line, cells=len(row.texts), width=width)
        problem = f"{quoted(text)} is in column {column + 1}, which has no name"
        raise FileError(FileProblem.UNNAMED_COLUMN, path, row.line, problem=problem, column=column + 1)
