"""Rows and cells of a gold spreadsheet that were probably not meant as gold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from transect.cells.lexicon import Lexicon, word_pattern
from transect.files.values import quoted
from transect.records import Table

_TOTAL = word_pattern("<spreadsheets.totals>", re.IGNORECASE)
_SHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|#{2,})")
_DAY_COUNT = re.compile(r"[1-5]\d{4}(?:\.\d+)?")  # how spreadsheets store the dates of 1927 to 2064
_SLASHED_DATE = re.compile(r"(\d{1,2})/(\d{1,2})/\d{4}")


class GoldProblem(NamedTuple):
    """A problem in one row of a gold table, counted from 0."""

    row: int
    problem: str
    remedy: str
    is_error: bool = False  # no answer could get the row right


def lint_gold(table: Table, lexicon: Lexicon) -> Iterator[GoldProblem]:
    """The table's problems: first row by row, then column by column."""
    key_columns = [table.names.index(name) for name in table.key]
    for row in range(len(table.rows)):
        yield from _key_problems(table, row, key_columns, lexicon)
        yield from _spreadsheet_errors(table, row)
    for index, column in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        if column.kind in ("auto", "number"):  # a builder writes down the kind that it inferred
            yield from _dates_saved_as_numbers(column.name, cells, lexicon)
        yield from _ambiguous_dates(column.name, cells)


def _key_problems(table: Table, row: int, key_columns: list[int], lexicon: Lexicon) -> Iterator[GoldProblem]:
    key = [table.rows[row][column] for column in key_columns]
    empty = [name for name, cell in zip(table.key, key, strict=True) if not cell.strip()]
    if len(empty) == len(key):
        remedy = "Fill it in, or delete the row if it holds units or totals."
        yield GoldProblem(row, f"the row's key ({', '.join(empty)}) is empty", remedy, is_error=True)
    elif empty:
        yield GoldProblem(row, f"the row's key has no {quoted(empty[0])}", "Repeat a merged cell's value in each row.")
    elif row in (0, len(table.rows) - 1) and _TOTAL(lexicon).fullmatch(key[0].rstrip(":：")):
        problem = f"the row {quoted(key[0])} counts as a member"
        yield GoldProblem(row, problem, "Delete it unless the question asks for it.")


def _spreadsheet_errors(table: Table, row: int) -> Iterator[GoldProblem]:
    for column, cell in zip(table.columns, table.rows[row], strict=True):
        if cell.startswith("#") and _SHEET_ERROR.fullmatch(cell):
            problem = f"{quoted(column.name)} holds the spreadsheet error {cell}"
            yield GoldProblem(row, problem, "Give the value, or leave the cell empty if it is unknown.")


def _dates_saved_as_numbers(name: str, cells: list[str], lexicon: Lexicon) -> Iterator[GoldProblem]:
    # One is enough: earlier dates are shorter numbers, and those before 1900 stay text.
    first = next((row for row, cell in enumerate(cells) if _DAY_COUNT.fullmatch(cell)), None)
    if first is None:
        return
    from transect.cells.column import read_header

    if read_header(name, lexicon).role in ("date", "year"):
        problem = f"{quoted(name)} holds numbers such as {cells[first]}, not dates"
        remedy = "They look like a spreadsheet's day counts. Format the column as dates, and save it again."
        yield GoldProblem(first, problem, remedy)


def _ambiguous_dates(name: str, cells: list[str]) -> Iterator[GoldProblem]:
    dates = {
        row: (int(found[1]), int(found[2]))
        for row, cell in enumerate(cells)
        if (found := _SLASHED_DATE.fullmatch(cell))
    }
    ambiguous = [row for row, (first, second) in dates.items() if first != second]
    if ambiguous and all(max(pair) <= 12 for pair in dates.values()):
        problem = f"the dates in {quoted(name)}, such as {cells[ambiguous[0]]}, may be day first or month first"
        yield GoldProblem(ambiguous[0], problem, "Write them as YYYY-MM-DD.")
