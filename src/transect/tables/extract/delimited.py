"""Read the tables in a reply that are comma-, tab- or semicolon-separated lines."""

import csv
import re
from itertools import accumulate

from transect.tables.extract.raw import MAX_COLUMNS, TableCollector, same_header

_DELIMITERS = "\t,;，"
_FENCE = re.compile(r"\s*(?:```+|~~~+)\s*(\w*)|\s*</?answer>\s*$")
_SENTENCE_END = re.compile(r"(?:[!?:。！？：]|\w{5}\.|[가-힣]\.)$")
_OPEN_QUOTE = {delimiter: re.compile(rf'(?:^|{delimiter}) *"(?:[^"]|"")*+$') for delimiter in _DELIMITERS}
_MAX_CELL_LINES = 200


def read_delimited(text: str, collector: TableCollector) -> None:
    """Add each run of lines with equally many fields. Outside a `csv` or `tsv` code fence, it is a `LooseTable`."""
    lines = text.split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    fenced = False  # inside a `csv` or `tsv` code fence
    at = 0
    while at < len(lines):
        first = at
        at += 1
        if not lines[first].strip():
            continue
        if fence := _FENCE.match(lines[first]):
            fenced = (fence[1] or "").lower() in ("csv", "tsv")
            continue
        for delimiter in _likely_delimiters(lines[first], lines[at] if at < len(lines) else "", fenced):
            header = _fields(lines[first].removeprefix("<answer>").lstrip("\ufeff"), delimiter)
            if _could_be_header(header, fenced):
                rows, end = _read_rows(lines, at, delimiter, header, fenced, collector)
                if rows:
                    collector.add(offsets[first], header, rows, loose=not fenced)
                    at = end
                    break


def _likely_delimiters(line: str, following: str, fenced: bool) -> list[str]:
    """The delimiters to try, the likeliest first."""
    delimiters = sorted(
        (delimiter for delimiter in _DELIMITERS if delimiter in line),
        key=lambda delimiter: (delimiter != "\t", -line.count(delimiter)),
    )
    one_column = fenced and not delimiters and not any(delimiter in following for delimiter in _DELIMITERS)
    return ["\t"] if one_column else delimiters


def _could_be_header(cells: list[str], fenced: bool) -> bool:
    if fenced:
        return True
    return 1 < len(cells) <= MAX_COLUMNS and max(map(len, cells)) <= 120 and not _SENTENCE_END.search(cells[-1].strip())


def _read_rows(
    lines: list[str], at: int, delimiter: str, header: list[str], fenced: bool, collector: TableCollector
) -> tuple[list[list[str]], int]:
    """The rows under a header, from line `at`, and the number of the line after them."""
    rows: list[list[str]] = []
    after_gap = False
    while at < len(lines) and not _FENCE.match(lines[at]):
        if not lines[at].strip(" .…"):
            after_gap, at = True, at + 1
            continue
        record, end = _read_record(lines, at, delimiter)
        cells = _fields(record.removesuffix("</answer>"), delimiter)
        if delimiter == ",":
            cells = _rejoin_thousands(cells, len(header))
        if after_gap and (len(cells) != len(header) or same_header(cells, header)):
            break
        if not fenced and _is_prose(record, cells, delimiter, header, rows, after_gap=after_gap):
            break
        rows.append(cells)
        collector.check_size(len(rows), 0)
        after_gap, at = False, end
    return rows, at


def _is_prose(
    record: str, cells: list[str], delimiter: str, header: list[str], rows: list[list[str]], *, after_gap: bool
) -> bool:
    """Whether a line is a sentence, and not the next row after `rows`."""
    if len(cells) != len(header) and (not rows or len(cells) == 1):  # a later row may be ragged, but not the first
        return True
    spaced_like_prose = f"{delimiter} " in record and '"' not in record and not header[-1].startswith(" ")
    if after_gap and spaced_like_prose:
        return True
    if not (after_gap or spaced_like_prose):
        return False
    ends_like_sentence = bool(_SENTENCE_END.search(record.rstrip())) or record.endswith(".")
    return ends_like_sentence and not (rows and rows[-1][-1].endswith(record[-1]))  # unless the row above does too


def _read_record(lines: list[str], at: int, delimiter: str) -> tuple[str, int]:
    """One record, and the number of the next line. A quoted field may span lines; a quote never closed is text."""
    line = lines[at]
    if line.count('"') % 2 and len(line) < 20_000 and _OPEN_QUOTE[delimiter].search(line):
        for end in range(at + 1, min(len(lines), at + _MAX_CELL_LINES)):
            if lines[end].count('"') % 2:
                closing = lines[end].replace('""', "").partition('"')[2]
                if not closing.strip() or closing.startswith(delimiter):
                    return "\n".join(lines[at : end + 1]), end + 1
                break
    return line, at + 1


def _fields(record: str, delimiter: str) -> list[str]:
    if '"' in record:
        try:
            return next(csv.reader([record], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            pass
    return record.split(delimiter)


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
