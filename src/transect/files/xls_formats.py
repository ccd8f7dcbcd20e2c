"""The number formats of an XLS workbook, which calamine does not give."""

import io
import struct
from pathlib import Path

import xlrd

from transect.files.errors import FileError, FileProblem


def read_xls_formats(data: bytes, path: Path) -> dict[str, dict[tuple[int, int], str]]:
    """The format of each cell that holds a number or a date, by sheet, and then by row and column."""
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, struct.error, UnicodeError):
        raise FileError(FileProblem.DAMAGED_WORKBOOK, path) from None
    codes = {key: each.format_str or "" for key, each in book.format_map.items()}
    return {
        sheet.name: {
            (row, column): codes.get(book.xf_list[cell.xf_index].format_key, "")
            for row in range(sheet.nrows)
            for column, cell in enumerate(sheet.row(row))
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE)
        }
        for sheet in book.sheets()
    }
