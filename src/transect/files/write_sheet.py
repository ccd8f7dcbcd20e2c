"""Writing spreadsheets for people to read and fill in."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from transect.errors import InputError
from transect.files.atomic import replacing
from transect.files.delimited import escape_formula
from transect.files.values import to_text

_EXCEL_CELL = 32_767
_EXCEL_ROWS = 1_048_576


def write_sheet(
    path: Path | str, header: Sequence[str], rows: Iterable[Sequence[object]], *, for_program: bool = False
) -> None:
    """Write XLSX, CSV or TSV, by the suffix. Every cell is text, and none can run as a formula.

    A CSV file `for_program` leaves cells such as `=x` as they are: another program would not unescape them.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (".xlsx", ".csv", ".tsv"):
        raise InputError("cannot tell which kind of sheet to write", path=path, remedy="End the name in .xlsx or .csv.")
    texts = [[to_text(cell) for cell in row] for row in (header, *rows)]
    if suffix == ".xlsx" and (len(texts) > _EXCEL_ROWS or any(len(cell) > _EXCEL_CELL for r in texts for cell in r)):
        problem = f"XLSX holds at most {_EXCEL_CELL:,} characters a cell and {_EXCEL_ROWS:,} rows"
        raise InputError(problem, path=path, remedy="Write a .csv file instead.")
    with replacing(path) as draft:
        if suffix == ".xlsx":
            draft.write_bytes(_workbook(texts))
            return
        # Excel reads a CSV file as UTF-8 only when it starts with the byte-order mark.
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
            writer.writerows(texts if for_program else ([escape_formula(cell) for cell in row] for row in texts))


def _workbook(texts: list[list[str]]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        # The text format also keeps what a person types later from turning into a date or a formula.
        body = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        title = book.add_format({"num_format": "@", "bold": True, "bottom": 1})
        for column in range(len(texts[0])):
            longest = max(len(row[column]) for row in texts[:200] if column < len(row))
            sheet.set_column(column, column, min(max(longest + 2, 10), 70), body)
        for number, row in enumerate(texts):
            for column, cell in enumerate(row):
                if cell:
                    sheet.write_string(number, column, cell, body if number else title)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(texts) - 1, max(len(texts[0]) - 1, 0))
    return data.getvalue()
