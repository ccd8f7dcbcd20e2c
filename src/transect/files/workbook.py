"""The cells of a spreadsheet, as its author saw them."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from transect.errors import InputError
from transect.files.layout import Cells, find_header
from transect.files.text import MAX_FILE, refuse_over
from transect.files.values import listed, name_key, quoted, suggestion, to_text

MAX_CELLS = 10_000_000  # in the rectangle that a sheet's values span
_BUILT_IN = {"9": "0%", "10": "0.00%", "17": "mmm-yy"}
_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")
_Formats = dict[tuple[int, int], str]


def read_workbook(data: bytes, path: Path, expect: Collection[str], sheet: str) -> list[Cells]:
    """The rows of the sheet named, or of the only one that holds a table with the expected names."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive:
            refuse_over(path, sum(member.file_size for member in archive.infolist()), MAX_FILE)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet and sheet not in book.sheet_names:
            remedy = suggestion(sheet, book.sheet_names, "sheets")
            raise InputError(f"there is no sheet {quoted(sheet)}", path=path, remedy=remedy)
        shown = [
            each.name
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ]
        read = {name: _read_sheet(book, archive, name, path) for name in ([sheet] if sheet else shown)}
    except PasswordError:
        raise InputError("the workbook has a password", path=path, remedy="Save a copy without it.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError) as error:
        problem = f"this cannot be read as a workbook ({error})"
        raise InputError(problem, path=path, remedy="Save it again as XLSX or CSV.") from None
    name = _choose({name: rows for name, (rows, _) in read.items()}, path, expect)
    rows, unknown = read.get(name, ([], ""))
    if unknown:
        problem = f"cell {unknown} of sheet {quoted(name)} holds an error, or a formula with no saved result"
        raise InputError(problem, path=path, remedy="Open the workbook, let it calculate or mend the cell, and save.")
    return rows


def _choose(sheets: dict[str, list[Cells]], path: Path, expect: Collection[str]) -> str:
    wanted = {name_key(name) for name in expect}
    fits: dict[str, tuple[int, bool]] = {}
    for name, rows in sheets.items():
        rows = [row for row in rows if row.filled][:60]
        if (at := find_header(rows, expect)) is not None:
            is_table = rows[at].filled > 1 and at + 1 < len(rows)
            fits[name] = len(wanted.intersection(map(name_key, rows[at].texts))), is_table
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        remedy = f"Name one after the file, as in {quoted(f'{path.name}#{best[0]}')}."
        raise InputError(f"several sheets hold a table: {listed(best)}", path=path, remedy=remedy)
    return best[0] if best else ""


def _read_sheet(
    book: CalamineWorkbook, archive: zipfile.ZipFile | None, name: str, path: Path
) -> tuple[list[Cells], str]:
    is_xlsx = archive and "xl/workbook.xml" in archive.namelist()
    formats, unknown = _survey(archive, name, path) if archive and is_xlsx else ({}, "")
    sheet = book.get_sheet_by_name(name)
    grid = [
        [_show(value, formats.get((row, column), "")) for column, value in enumerate(values)]
        for row, values in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in range(top + 1, min(bottom + 1, len(grid))):  # a cell merged downwards belongs to each of its rows
            if left < len(grid[row]):
                grid[row][left] = grid[top][left]
    return [Cells(number, texts) for number, texts in enumerate(grid, 1)], unknown


def _survey(archive: zipfile.ZipFile, name: str, path: Path) -> tuple[_Formats, str]:
    """What calamine leaves out: each cell's number format, and the first cell whose value is not known."""
    styles = _number_formats(archive)
    formats: _Formats = {}
    unknown = ""
    height = width = 0
    with archive.open(_sheet_member(archive, name)) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}row"):
                element.clear()
            elif element.tag.endswith("}c") and len(element) and (at := _ADDRESS.fullmatch(element.get("r", ""))):
                row = int(at[2])
                column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(at[1])))
                height, width = max(height, row), max(width, column)
                if height * width > MAX_CELLS:
                    problem = f"sheet {quoted(name)} reaches to {at[0]}, past the limit of {MAX_CELLS:,} cells"
                    raise InputError(problem, path=path, remedy="Clear stray cells, or save the table as CSV.")
                if code := styles.get(element.get("s", "0")):
                    formats[row - 1, column - 1] = code
                pending = element[0].tag.endswith("}f") and element.get("t") != "str" and not element.findtext("{*}v")
                if pending or element.get("t") == "e":
                    unknown = unknown or at[0]
    return formats, unknown


def _sheet_member(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = {each.get("name"): value for each in sheets for key, value in each.items() if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _number_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = _BUILT_IN | own
    used = styles.iterfind("{*}cellXfs/{*}xf")
    return {str(index): codes.get(style.get("numFmtId", ""), "") for index, style in enumerate(used)}


def _show(value: object, code: str) -> str:
    """A value as text. Its format counts where it changes the meaning: percentages, codes and partial dates."""
    code = _DECORATION.sub("", code).split(";")[0].lower() if code else ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if "%" in code:
            return to_text(value * 100.0) + "%"
        return to_text(value).zfill(len(code)) if set(code) == {"0"} and not value % 1 else to_text(value)
    if isinstance(value, datetime.datetime) and value.time() != datetime.time():
        return value.isoformat(" ", "seconds" if value.second else "minutes")
    if isinstance(value, datetime.date):
        return value.isoformat()[: 10 if "d" in code or "y" not in code else 7 if "m" in code else 4]
    if isinstance(value, datetime.time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return to_text(value)
