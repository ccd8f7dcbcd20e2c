"""Numbers with a decimal comma. The rest of their column tells it apart from a thousands separator."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from transect.cells.lexicon import DEFAULT_LEXICON, word_pattern
from transect.errors import InputError
from transect.files.values import quoted
from transect.warn import log_warning

_GAP = "[ \u00a0\u202f'’]"
_QUANTITY = word_pattern(
    r"(?P<before>(?:[A-Z]{1,3}\$|[A-Z]{3} |<spreadsheets.about>)?[^\w.,#]{0,4})"  # a currency, a sign
    rf"(?P<number>\d(?:[\d.,]|{_GAP}(?=\d{{3}}))*(?<![.,]))"
    r"(?P<after>(?:[eE][+-]?\d+)?(?!-)[^\d,]{0,16}(?:(?<=m)[23])?)"  # an exponent, a unit
)
_YEARS = re.compile(r"(?:19|20)\d\d,(?:19|20)\d\d")
_SHORT = re.compile(r"\d+(?:,\d\d?)?")
_COMMA = re.compile(rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:\.|{_GAP})\d{{3}})+)(?:,\d+)?")
_POINT = re.compile(rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:,|{_GAP})\d{{3}})+)(?:\.\d+)?")

_Quantities = dict[int, re.Match[str]]  # matches of _QUANTITY, by row


class StoredNumber(str):
    """The text of a cell that a workbook holds as a number. Its point is a decimal point, whatever its column holds."""


def with_decimal_points(
    rows: Sequence[Sequence[str]], lines: Sequence[int], path: Path, *, delimiter: str, keep: Collection[int] = ()
) -> list[list[str]]:
    """Rewrite the columns that use decimal commas, except those in `keep`.

    `1,234` alone can be read both ways. Another value of its column decides. Failing that, the comma groups
    thousands, except between semicolons: there another column has to decide, or the file is refused.
    """
    result = [list(row) for row in rows]
    columns = {
        column: quantities
        for column in range(len(rows[0]) if rows else 0)
        if column not in keep and (quantities := _quantities([row[column] for row in rows]))
    }
    possible_marks = {column: _decimal_marks(quantities.values()) for column, quantities in columns.items()}
    certain_marks = {mark for marks in possible_marks.values() if len(marks) == 1 for mark in marks}
    for column, quantities in columns.items():
        marks = possible_marks[column]
        if len(marks) == 2 and delimiter == ";":
            if len(certain_marks) == 1:
                marks = certain_marks
            else:
                _report_ambiguity(quantities, lines, path)
        if marks == {","} and not (delimiter == "," and _may_be_lists(quantities)):
            for row, quantity in quantities.items():
                result[row][column] = _with_decimal_point(quantity)
    return result


def _quantities(cells: list[str]) -> _Quantities:
    """A column's quantities, when most of its cells with a digit are quantities."""
    pattern = _QUANTITY(DEFAULT_LEXICON)
    quantities = {row: found for row, cell in enumerate(cells) if (found := pattern.fullmatch(cell))}
    with_digits = sum(1 for cell in cells if any(map(str.isdigit, cell)))
    return quantities if 2 * len(quantities) > with_digits and not any(map(_YEARS.fullmatch, cells)) else {}


def _report_ambiguity(quantities: _Quantities, lines: Sequence[int], path: Path) -> None:
    """Raise for a comma that reads both ways, and warn of a point that does."""
    for row, quantity in quantities.items():
        if "," in quantity["number"]:
            problem = f"the comma in {quoted(quantity.string)} may be a decimal comma or group thousands"
            remedy = "Write the column without thousands separators and with decimal points, or save it as XLSX."
            raise InputError(problem, path=path, line=lines[row], remedy=remedy)
    for row, quantity in quantities.items():
        if "." in quantity["number"]:
            problem = f"the point in {quoted(quantity.string)} is read as a decimal point"
            remedy = "If it groups thousands, leave it out."
            log_warning(str(InputError(problem, path=path, line=lines[row], remedy=remedy)))
            return


def _may_be_lists(quantities: _Quantities) -> bool:
    """Values such as `1,2` may be lists. They are left alone, since the comparator reads them either way."""
    return all(_SHORT.fullmatch(quantity["number"]) for quantity in quantities.values())


def _with_decimal_point(quantity: re.Match[str]) -> str:
    return quantity["before"] + re.sub(r"[^\d,]", "", quantity["number"]).replace(",", ".") + quantity["after"]


def _decimal_marks(numbers: Collection[re.Match[str]]) -> set[str]:
    """The decimal marks under which every one of the numbers can be read."""
    patterns = {",": _COMMA, ".": _POINT}
    return {
        mark for mark, pattern in patterns.items() if all(pattern.fullmatch(number["number"]) for number in numbers)
    }
