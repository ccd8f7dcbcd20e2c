"""Rows and cells of a gold sheet that were probably not meant as gold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from transect.files.values import quoted
from transect.records import Table

_TOTAL = re.compile(
    r"((grand|sub) ?)?totals?|sum|average|합 ?계|총 ?계|소계|계|평균|[合总總小共][计計]|平均", re.IGNORECASE
)
_SHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|#{2,})")
_DAY_COUNT = re.compile(r"[1-5]\d{4}")  # how spreadsheets store the dates of 1927 to 2064
_EITHER_WAY = re.compile(r"(\d{1,2})/(\d{1,2})/\d{4}")


class Suspect(NamedTuple):
    row: int
    problem: str
    remedy: str
    certain: bool = False  # no answer could be right about it


def suspects(table: Table) -> Iterator[Suspect]:
    places = [table.names.index(name) for name in table.key]
    for at, row in enumerate(table.rows):
        empty = [table.names[place] for place in places if not row[place].strip()]
        if len(empty) == len(places):
            remedy = "Fill it in, or delete the row if it holds units or totals."
            yield Suspect(at, f"the row's key ({', '.join(empty)}) is empty", remedy, certain=True)
        elif empty:
            yield Suspect(at, f"the row's key has no {quoted(empty[0])}", "Repeat a merged cell's value in each row.")
        elif at in (0, len(table.rows) - 1) and _TOTAL.fullmatch(row[places[0]].rstrip(":：")):
            problem = f"the row {quoted(row[places[0]])} counts as a member"
            yield Suspect(at, problem, "Delete it unless the question asks for it.")
        for name, cell in zip(table.names, row, strict=True):
            if cell.startswith("#") and _SHEET_ERROR.fullmatch(cell):
                problem = f"{quoted(name)} holds the spreadsheet error {cell}"
                yield Suspect(at, problem, "Give the value, or leave the cell empty if it is unknown.")
    for place, name in enumerate(table.names):
        filled = [at for at, row in enumerate(table.rows) if row[place]]
        if (
            filled
            and table.columns[place].kind == "auto"
            and all(_DAY_COUNT.fullmatch(table.rows[at][place]) for at in filled)
        ):
            from transect.cells.column import read_header  # loading a benchmark seldom needs the comparator

            if read_header(name).role == "date":
                problem = f"{quoted(name)} holds numbers such as {table.rows[filled[0]][place]}, not dates"
                yield Suspect(filled[0], problem, "Format the column as dates, and save it again.")
        dates = {at: found for at, row in enumerate(table.rows) if (found := _EITHER_WAY.fullmatch(row[place]))}
        parts = {at: (int(found[1]), int(found[2])) for at, found in dates.items()}
        unsure = [at for at, (first, second) in parts.items() if first != second]
        if unsure and all(max(pair) <= 12 for pair in parts.values()):
            problem = f"the dates in {quoted(name)}, such as {dates[unsure[0]][0]}, may be day first or month first"
            yield Suspect(unsure[0], problem, "Write them as YYYY-MM-DD.")
