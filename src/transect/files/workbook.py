"""The cells of a workbook, as its author saw them.

calamine reads the values of XLSX, XLS and ODS. It leaves out number formats and errors, so for XLSX these are read
from the XML here. openpyxl could supply them, but reading took over three times as long with it, and it rejects
workbooks that calamine reads: Strict Open XML, and those whose styles are missing or have an empty fill.
"""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from transect.files.decimals import StoredNumber
from transect.files.errors import FileError, FileProblem
from transect.files.layout import HEADER_SEARCH_ROWS, SheetRow, count_expected, find_header
from transect.files.number_formats import displayed_number
from transect.files.sheets import Sheet, Span
from transect.files.superscripts import cell_raised_text, shared_raised_texts
from transect.files.text import MAX_FILE, check_size
from transect.files.values import listed, quoted, suggestion, to_text

MAX_CELLS = 10_000_000  # in the rectangle that a sheet's values span
_LITERALS_AND_COLOURS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')  # in a number format
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError)
_BUILT_IN_FORMATS = {"2": "0.00", "9": "0%", "10": "0.00%", "17": "mmm-yy", "1": "0"}
_BUILT_IN_FORMATS |= dict.fromkeys(("3", "5", "6", "37", "38", "41", "42"), "#,##0")
_BUILT_IN_FORMATS |= dict.fromkeys(("4", "7", "8", "39", "40", "43", "44"), "#,##0.00")
_CELL_ADDRESS = re.compile(r"([A-Z]+)(\d+)")


@dataclass
class _CellDetails:
    """What calamine leaves out of a sheet."""

    number_formats: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column, from 0
    raised_texts: dict[tuple[int, int], str] = field(default_factory=dict)  # of the cells that have superscripts
    # The row, column and address of each cell that holds an error, or a formula with no saved result.
    unknown_cells: list[tuple[int, int, str]] = field(default_factory=list)


def read_workbook(data: bytes, path: Path, expect: Collection[str], sheet: str) -> list[SheetRow]:
    """The rows of the sheet named, or else of the only sheet that holds a table with the expected names."""
    with _reporting_damage(path):
        book, details = _open_workbook(data, path, sheet)
        sheets = {name: _read_sheet(book, name, each) for name, each in details.items()}
    name = _select_sheet(sheets, path, expect)
    if name is None:
        return []
    if details[name].unknown_cells:
        cell = details[name].unknown_cells[0][2]
        problem = f"cell {cell} of sheet {quoted(name)} holds an error, or a formula with no saved result"
        raise FileError(FileProblem.UNKNOWN_VALUE, path, problem=problem, cell=cell)
    return sheets[name]


def read_displayed(data: bytes, path: Path, sheet: str) -> list[Sheet]:
    """The sheet named, or else every visible one. Unlike in `read_workbook`, numbers are rounded as they are shown."""
    with _reporting_damage(path):
        book, details = _open_workbook(data, path, sheet)
        if not data.startswith(b"PK"):
            from transect.files.xls_formats import read_xls_formats

            formats = read_xls_formats(data, path)
            details = {name: _CellDetails(formats.get(name, {})) for name in details}
        return [_displayed_sheet(book, name, each) for name, each in details.items()]


def _displayed_sheet(book: CalamineWorkbook, name: str, details: _CellDetails) -> Sheet:
    sheet = book.get_sheet_by_name(name)
    rows, numbers = [], set()
    for row, values in enumerate(sheet.to_python(skip_empty_area=False)):
        texts = []
        for column, value in enumerate(values):
            number_format = details.number_formats.get((row, column), "")
            if isinstance(value, int | float) and not isinstance(value, bool):
                numbers.add((row, column))
                texts.append(displayed_number(value, number_format))
            else:
                texts.append(details.raised_texts.get((row, column)) or _as_shown(value, number_format))
        rows.append(SheetRow(row + 1, texts))
    merges = [Span(*first, *last) for first, last in sheet.merged_cell_ranges or ()]
    return Sheet(rows, name, merges=merges, stored_numbers=numbers, unknown=details.unknown_cells)


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise FileError(FileProblem.PASSWORD, path) from None
    except _DAMAGE as error:
        raise FileError(
            FileProblem.DAMAGED_WORKBOOK, path, problem=f"this cannot be read as a workbook ({error})"
        ) from None


def _open_workbook(data: bytes, path: Path, sheet: str) -> tuple[CalamineWorkbook, dict[str, _CellDetails]]:
    """The workbook, and the details of each sheet to read. These come before any value, since they check the size."""
    archive = _open_xlsx(data, path)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = _sheets_to_read(book, sheet, path)
    return book, {name: _read_details(archive, name, path) if archive else _CellDetails() for name in names}


def _open_xlsx(data: bytes, path: Path) -> zipfile.ZipFile | None:
    """The archive of an XLSX workbook; None for another format. Checks the decompressed size of any archive."""
    if not data.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(path, sum(member.file_size for member in archive.infolist()), MAX_FILE)
    return archive if "xl/workbook.xml" in archive.namelist() else None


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


def _read_details(archive: zipfile.ZipFile, name: str, path: Path) -> _CellDetails:
    formats_by_style = _number_formats(archive)
    shared = shared_raised_texts(archive)
    details = _CellDetails()
    height = width = 0
    for address, row, column, cell in _filled_cells(archive, name):
        height, width = max(height, row), max(width, column)
        if height * width > MAX_CELLS:
            problem = f"sheet {quoted(name)} reaches to {address}, past the limit of {MAX_CELLS:,} cells"
            raise FileError(FileProblem.SHEET_TOO_LARGE, path, problem=problem, cell=address, limit=MAX_CELLS)
        if number_format := formats_by_style.get(cell.get("s", "0")):
            details.number_formats[row - 1, column - 1] = number_format
        if raised := cell_raised_text(cell, shared):
            details.raised_texts[row - 1, column - 1] = raised
        if _is_unknown(cell):
            details.unknown_cells.append((row - 1, column - 1, address))
    return details


def _filled_cells(archive: zipfile.ZipFile, name: str) -> Iterator[tuple[str, int, int, ElementTree.Element]]:
    """The address, row, column (both from 1) and XML element of each cell that has content."""
    with archive.open(_sheet_member(archive, name)) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}row"):
                element.clear()
            elif (
                element.tag.endswith("}c") and len(element) and (found := _CELL_ADDRESS.fullmatch(element.get("r", "")))
            ):
                column = 0
                for letter in found[1]:
                    column = 26 * column + ord(letter) - ord("A") + 1
                yield found[0], int(found[2]), column, element


def _is_unknown(cell: ElementTree.Element) -> bool:
    """Whether a cell holds an error, or a formula with no saved result. One of type "str" may give empty text."""
    has_formula = cell[0].tag.endswith("}f")
    return cell.get("t") == "e" or (has_formula and cell.get("t") != "str" and not cell.findtext("{*}v"))


def _sheet_member(archive: zipfile.ZipFile, name: str) -> str:
    """The path of a sheet's XML within the archive."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = {sheet.get("name"): value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _number_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """The number format of each cell style, by the style's index."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    formats = _BUILT_IN_FORMATS | custom
    cell_styles = styles.iterfind("{*}cellXfs/{*}xf")
    return {str(index): formats.get(style.get("numFmtId", ""), "") for index, style in enumerate(cell_styles)}


def _as_shown(value: object, number_format: str) -> str:
    """A value as text. Its format counts where it changes the meaning: percentages, codes and partial dates."""
    code = _LITERALS_AND_COLOURS.sub("", number_format).split(";")[0].lower() if number_format else ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return StoredNumber(_number_as_shown(value, code))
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
