"""Numbers saved with a decimal comma, told from those with a thousands comma by their neighbours."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from transect.errors import InputError
from transect.files.values import quoted
from transect.warn import log_warning

_GAP = "[ \u00a0\u202f'’]"
_QUANTITY = re.compile(
    r"((?:[A-Z]{1,3}\$|[A-Z]{3} |[约約약])?[^\w.,#]{0,4})"  # a currency, a sign
    rf"(\d(?:[\d.,]|{_GAP}(?=\d{{3}}))*(?<![.,]))"
    r"((?:[eE][+-]?\d+)?(?!-)[^\d,]{0,16}(?:(?<=m)[23])?)"  # an exponent, a unit
)
_YEARS = re.compile(r"(?:19|20)\d\d,(?:19|20)\d\d")
_SHORT = re.compile(r"\d+(?:,\d\d?)?")  # the comparator reads these itself, and they may be lists
_COMMA = re.compile(rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:\.|{_GAP})\d{{3}})+)(?:,\d+)?")
_POINT = re.compile(rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:,|{_GAP})\d{{3}})+)(?:\.\d+)?")


def with_decimal_points(
    rows: Sequence[Sequence[str]], lines: Sequence[int], path: Path, *, delimiter: str, keep: Collection[int] = ()
) -> list[list[str]]:
    """Rewrite the columns that use decimal commas, except those in `keep`.

    `1,234` alone can be read both ways. Another value of its column decides. Failing that, the comma groups
    thousands, except between semicolons: there another column has to decide, or the file is refused.
    """
    result = [list(row) for row in rows]
    columns = {
        place: numbers
        for place in range(len(rows[0]) if rows else 0)
        if place not in keep and (numbers := _numbers([row[place] for row in rows]))
    }
    marks = {place: _decimal_marks(numbers.values()) for place, numbers in columns.items()}
    of_file = {mark for found in marks.values() if len(found) == 1 for mark in found}
    for place, numbers in columns.items():
        found = marks[place]
        if len(found) == 2 and delimiter == ";":
            found = of_file if len(of_file) == 1 else found
            doubtful = next((at for at, number in numbers.items() if "," in number[2]), None)
            if len(found) == 2 and doubtful is not None:
                problem = f"the comma in {quoted(rows[doubtful][place])} may be a decimal comma or group thousands"
                remedy = "Write the column without thousands separators and with decimal points, or save it as XLSX."
                raise InputError(problem, path=path, line=lines[doubtful], remedy=remedy)
            dotted = next((at for at, number in numbers.items() if "." in number[2]), None)
            if len(found) == 2 and dotted is not None:
                problem = f"the point in {quoted(rows[dotted][place])} is read as a decimal point"
                remedy = "If it groups thousands, leave it out."
                log_warning(str(InputError(problem, path=path, line=lines[dotted], remedy=remedy)))
        if found == {","} and not (delimiter == "," and all(_SHORT.fullmatch(each[2]) for each in numbers.values())):
            for at, number in numbers.items():
                result[at][place] = number[1] + re.sub(r"[^\d,]", "", number[2]).replace(",", ".") + number[3]
    return result


def _numbers(cells: list[str]) -> dict[int, re.Match[str]]:
    """A column's quantities by row, when most of its cells with a digit are quantities."""
    numbers = {at: found for at, cell in enumerate(cells) if (found := _QUANTITY.fullmatch(cell))}
    with_digits = sum(1 for cell in cells if any(map(str.isdigit, cell)))
    return numbers if 2 * len(numbers) > with_digits and not any(map(_YEARS.fullmatch, cells)) else {}


def _decimal_marks(numbers: Collection[re.Match[str]]) -> set[str]:
    """The decimal marks under which every one of the numbers can be read."""
    patterns = {",": _COMMA, ".": _POINT}
    return {mark for mark, pattern in patterns.items() if all(pattern.fullmatch(number[2]) for number in numbers)}
