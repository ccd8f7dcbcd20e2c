"""The cells of a workbook, as its author saw them.

calamine reads the values of XLSX, XLS and ODS. It leaves out number formats and errors, which openpyxl adds for XLSX.
"""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from transect.files.errors import FileError, FileProblem
from transect.files.layout import HEADER_SEARCH_ROWS, SheetRow, count_expected, find_header
from transect.files.text import MAX_FILE, check_size
from transect.files.values import listed, quoted, suggestion, to_text

MAX_CELLS = 10_000_000  # in the rectangle that a sheet's values span
_LITERALS_AND_COLOURS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')  # in a number format
# What the two libraries raise for a damaged file. XML parsers raise SyntaxError, and openpyxl lets much else through.
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError, OSError)


@dataclass
class _CellDetails:
    """What calamine leaves out of a sheet."""

    number_formats: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column, from 0
    unknown_cell: str = ""  # the first that holds an error, or a formula with no saved result


def read_workbook(data: bytes, path: Path, expect: Collection[str], sheet: str) -> list[SheetRow]:
    """The rows of the sheet named, or else of the only sheet that holds a table with the expected names."""
    try:
        is_xlsx = _check_archive(data, path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = _sheets_to_read(book, sheet, path)
        # The details come first, since they include the size check.
        details = _read_details(data, names, path) if is_xlsx else {name: _CellDetails() for name in names}
        sheets = {name: _read_sheet(book, name, details[name]) for name in names}
    except FileError:
        raise
    except PasswordError:
        raise FileError(FileProblem.PASSWORD, path) from None
    except _DAMAGE as error:
        raise FileError(
            FileProblem.DAMAGED_WORKBOOK, path, problem=f"this cannot be read as a workbook ({error})"
        ) from None
    name = _select_sheet(sheets, path, expect)
    if name is None:
        return []
    if cell := details[name].unknown_cell:
        problem = f"cell {cell} of sheet {quoted(name)} holds an error, or a formula with no saved result"
        raise FileError(FileProblem.UNKNOWN_VALUE, path, problem=problem, cell=cell)
    return sheets[name]


def _check_archive(data: bytes, path: Path) -> bool:
    """Check the decompressed size of a workbook that is a ZIP archive. Returns whether it is XLSX."""
    if not data.startswith(b"PK"):
        return False
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(path, sum(member.file_size for member in archive.infolist()), MAX_FILE)
    return "xl/workbook.xml" in archive.namelist()


def _sheets_to_read(book: CalamineWorkbook, named: str, path: Path) -> list[str]:
    if named in book.sheet_names:
        return [named]
    if named:
        remedy = suggestion(named, book.sheet_names, "sheets")
        raise FileError(FileProblem.NO_SUCH_SHEET, path, problem=f"there is no sheet {quoted(named)}", remedy=remedy)
    return [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _select_sheet(sheets: dict[str, list[SheetRow]], path: Path, expect: Collection[str]) -> str | None:
    """The sheet whose header has the most expected names, preferring one with a table. None if all are empty."""
    fits: dict[str, tuple[int, bool]] = {}
    for name, rows in sheets.items():
        head = [row for row in rows if row.filled][:HEADER_SEARCH_ROWS]
        if (index := find_header(head, expect)) is not None:
            is_table = head[index].filled > 1 and index + 1 < len(head)
            fits[name] = count_expected(head[index], expect), is_table
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        problem = f"several sheets hold a table: {listed(best)}"
        remedy = f"Name one after the file, as in {quoted(f'{path.name}#{best[0]}')}."
        raise FileError(FileProblem.SEVERAL_SHEETS, path, problem=problem, remedy=remedy)
    return best[0] if best else None


def _read_sheet(book: CalamineWorkbook, name: str, details: _CellDetails) -> list[SheetRow]:
    sheet = book.get_sheet_by_name(name)
    grid = [
        [_as_shown(value, details.number_formats.get((row, column), "")) for column, value in enumerate(values)]
        for row, values in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in range(top + 1, min(bottom + 1, len(grid))):  # a cell merged downwards belongs to each of its rows
            if left < len(grid[row]):
                grid[row][left] = grid[top][left]
    return [SheetRow(line, texts) for line, texts in enumerate(grid, 1)]


def _read_details(data: bytes, names: list[str], path: Path) -> dict[str, _CellDetails]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about features that openpyxl would lose if it saved the file
        # openpyxl gives a cell's formula or its saved result, never both.
        formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
        results = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False, data_only=True)
        return {name: _sheet_details(formulas[name], results[name], path) for name in names}


def _sheet_details(formulas: Any, results: Any, path: Path) -> _CellDetails:
    details = _CellDetails()
    computed: set[str] = set()  # the cells that hold a formula or an error
    width = 0
    for cell in _stored_cells(formulas):
        if cell.value is None:
            continue
        width = max(width, cell.column)
        if cell.row * width > MAX_CELLS:
            name = quoted(formulas.title)
            problem = f"sheet {name} reaches to {cell.coordinate}, past the limit of {MAX_CELLS:,} cells"
            raise FileError(FileProblem.SHEET_TOO_LARGE, path, problem=problem, cell=cell.coordinate, limit=MAX_CELLS)
        if cell.has_style:
            details.number_formats[cell.row - 1, cell.column - 1] = cell.number_format
        if cell.data_type in ("f", "e"):
            computed.add(cell.coordinate)
    if computed:
        unknown = (cell for cell in _stored_cells(results) if cell.coordinate in computed and _is_unknown(cell))
        details.unknown_cell = next((cell.coordinate for cell in unknown), "")
    return details


def _stored_cells(sheet: Any) -> Iterator[Any]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    return (cell for row in sheet.iter_rows() for cell in row if cell is not EMPTY_CELL)


def _is_unknown(result: Any) -> bool:
    """Whether a saved result is an error or is missing. A formula whose result is empty text has the type "str"."""
    return bool(result.data_type == "e" or (result.value is None and result.data_type != "str"))


def _as_shown(value: object, number_format: str) -> str:
    """A value as text. Its format counts where it changes the meaning: percentages, codes and partial dates."""
    code = _LITERALS_AND_COLOURS.sub("", number_format).split(";")[0].lower() if number_format else ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number_as_shown(value, code)
    if isinstance(value, datetime.date):
        return _date_as_shown(value, code)
    if isinstance(value, datetime.time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return to_text(value)


def _number_as_shown(value: float, code: str) -> str:
    if "%" in code:
        return to_text(value * 100.0) + "%"
    if set(code) == {"0"} and not value % 1:  # a code with leading zeros, such as 007
        return to_text(value).zfill(len(code))
    return to_text(value)


def _date_as_shown(value: datetime.date, code: str) -> str:
    if isinstance(value, datetime.datetime) and value.time() != datetime.time():
        return value.isoformat(" ", "seconds" if value.second else "minutes")
    if "d" in code or "y" not in code:
        return value.isoformat()[: len("2000-01-31")]
    return value.isoformat()[: len("2000-01" if "m" in code else "2000")]
