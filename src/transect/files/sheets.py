"""Every cell of a spreadsheet as it is displayed, for a caller that finds the table itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from transect.files.delimited import read_delimited
from transect.files.errors import FileError, FileProblem
from transect.files.layout import SheetRow
from transect.files.rows import OTHER_SIGNATURES, WORKBOOK_SIGNATURES, is_json, split_sheet
from transect.files.text import open_bytes, read_lines, read_whole


class Span(NamedTuple):
    """Merged cells. Rows and columns are counted from 0, and both ends belong to it."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, or a whole CSV file, which has no name."""

    rows: Sequence[SheetRow]
    name: str = ""
    delimiter: str = ""
    merges: Sequence[Span] = ()
    stored_numbers: Collection[tuple[int, int]] = ()  # the cells that hold a number, and not text
    unknown: Sequence[tuple[int, int, str]] = ()  # the row, column and address of errors and of unsaved results

    def require_known(self, origin: tuple[int, int], rows: range, columns: range, path: Path) -> None:
        """Raise if one of these cells, counted from `origin`, holds an error or a formula with no saved result."""
        for row, column, address in self.unknown:
            if row - origin[0] in rows and column - origin[1] in columns:
                raise FileError(FileProblem.UNKNOWN_VALUE, path, cell=address)


def read_sheets(path: Path, *, expect: Collection[str], limit: int) -> list[Sheet] | None:
    """The sheet that `book.xlsx#Name` names, or else all visible sheets. None for JSON, which has no layout."""
    path, name = split_sheet(path)
    with open_bytes(path) as file:
        signature = file.read(4)
        file.seek(0)
        if signature in OTHER_SIGNATURES:
            raise FileError(FileProblem.NOT_TEXT, path)
        if signature in WORKBOOK_SIGNATURES:
            from transect.files.workbook import read_displayed

            return read_displayed(read_whole(file, path, limit), path, name)
        lines = read_lines(file, path, limit)
        head = list(islice(lines, 3))
        if is_json(path, head):
            return None
        delimiter, rows = read_delimited(chain(head, lines), path, expect)
        return [Sheet(list(rows), delimiter=delimiter)]
