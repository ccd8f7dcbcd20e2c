"""Tables of comma-, tab- or semicolon-separated lines."""

import csv
import re
from itertools import accumulate

from transect.tables.extract.raw import MAX_COLUMNS, Shelf, same_header

_DELIMITERS = "\t,;，"
_FENCE = re.compile(r"\s*(?:```+|~~~+)\s*(\w*)|\s*</?answer>\s*$")
_SENTENCE = re.compile(r"(?:[!?:。！？：]|\w{5}\.|[가-힣]\.)$")
_QUOTED = {mark: re.compile(rf'(?:^|{mark}) *"(?:[^"]|"")*+$') for mark in _DELIMITERS}
_LONGEST_CELL = 200  # lines


def read_delimited(text: str, shelf: Shelf) -> None:
    """Add each run of lines that split evenly. Outside a `csv` or `tsv` fence it may be prose, so it is loose."""
    lines = text.split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    declared = False
    at = 0
    while at < len(lines):
        first = at
        at += 1
        if not lines[first].strip():
            continue
        if fence := _FENCE.match(lines[first]):
            declared = (fence[1] or "").lower() in ("csv", "tsv")
            continue
        for mark in _marks(lines[first], lines[at] if at < len(lines) else "", declared):
            header = _fields(lines[first].removeprefix("<answer>").lstrip("\ufeff"), mark)
            if _could_be_header(header, declared):
                rows, end = _rows(lines, at, mark, header, declared, shelf)
                if rows:
                    shelf.add(offsets[first], header, rows, loose=not declared)
                    at = end
                    break


def _marks(line: str, following: str, declared: bool) -> list[str]:
    """The delimiters to try, the likeliest first."""
    marks = sorted((mark for mark in _DELIMITERS if mark in line), key=lambda mark: (mark != "\t", -line.count(mark)))
    one_column = declared and not marks and not any(mark in following for mark in _DELIMITERS)
    return ["\t"] if one_column else marks


def _could_be_header(cells: list[str], declared: bool) -> bool:
    if declared:
        return True
    return 1 < len(cells) <= MAX_COLUMNS and max(map(len, cells)) <= 120 and not _SENTENCE.search(cells[-1].strip())


def _rows(
    lines: list[str], at: int, mark: str, header: list[str], declared: bool, shelf: Shelf
) -> tuple[list[list[str]], int]:
    rows: list[list[str]] = []
    gap = False
    while at < len(lines) and not _FENCE.match(lines[at]):
        if not lines[at].strip(" .…"):
            gap, at = True, at + 1
            continue
        record, end = _record(lines, at, mark)
        cells = _fields(record.removesuffix("</answer>"), mark)
        if mark == ",":
            cells = _rejoin_thousands(cells, len(header))
        if gap and (len(cells) != len(header) or same_header(cells, header)):
            break
        if not declared:
            # Further down, a row may be ragged. Right under the header, or after a gap, that is a sign of prose.
            uneven = len(cells) != len(header) and (not rows or len(cells) == 1)
            prose = _SENTENCE.search(record.rstrip()) or record.endswith(".")
            spaced = f"{mark} " in record and '"' not in record and not header[-1].startswith(" ")
            if (
                uneven
                or (gap and spaced)
                or (prose and (gap or spaced) and not (rows and rows[-1][-1].endswith(record[-1])))
            ):
                break
        rows.append(cells)
        shelf.check(len(rows), 0)
        gap, at = False, end
    return rows, at


def _record(lines: list[str], at: int, mark: str) -> tuple[str, int]:
    """One record, which a quoted field may carry over several lines. A quote that never closes is text."""
    line = lines[at]
    if line.count('"') % 2 and len(line) < 20_000 and _QUOTED[mark].search(line):
        for end in range(at + 1, min(len(lines), at + _LONGEST_CELL)):
            if lines[end].count('"') % 2:
                closing = lines[end].replace('""', "").partition('"')[2]
                if not closing.strip() or closing.startswith(mark):
                    return "\n".join(lines[at : end + 1]), end + 1
                break
    return line, at + 1


def _fields(record: str, mark: str) -> list[str]:
    if '"' in record:
        try:
            return next(csv.reader([record], delimiter=mark, skipinitialspace=True, strict=True))
        except csv.Error:
            pass
    return record.split(mark)


def _rejoin_thousands(cells: list[str], width: int) -> list[str]:
    """Undo the split of an unquoted `1,234,567`, when that alone explains why a row is too wide."""
    if len(cells) <= width:
        return cells
    joined = cells[:1]
    for cell in cells[1:]:
        if re.match(r"\d{3}(?!\d)", cell) and re.search(r"(?<![\d.])\d{1,3}$", joined[-1][-5:]):
            joined[-1] += "," + cell
        else:
            joined.append(cell)
    return joined if len(joined) == width else cells
