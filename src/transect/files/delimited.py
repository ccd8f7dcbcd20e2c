"""The cells of a CSV or TSV file."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from transect.errors import InputError
from transect.files.layout import Cells
from transect.files.text import MAX_LINE, Line
from transect.files.values import name_key

_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_FORMULA = re.compile(r"'*[=+\-@]")
_HARMLESS = re.compile(r"[+-][\d.,%]*|-+")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping leading zeros


def shield(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. Reading takes the shield off again."""
    return "'" + cell if _FORMULA.match(cell.lstrip()) and not _HARMLESS.fullmatch(cell) else cell


def read_delimited(
    lines: Iterable[Line], path: Path, expect: Collection[str], *, lenient: bool = False
) -> tuple[str, Iterator[Cells]]:
    """The delimiter, and every row with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    texts = _texts(lines, path)
    head = list(islice(texts, 200))
    if head and (declared := _DECLARATION.fullmatch(head[0])):
        delimiter, head[0] = declared[1], "\n"
    else:
        delimiter = _delimiter(head, {name_key(name) for name in expect}, ".tsv" in path.suffixes)
    # Programs that join cells with tabs seldom quote, so that a quote there may be part of the text.
    literal = delimiter == "\t" and any(re.search(r'(?:^|\t)"[^"\t]+"[^"\t\n]', line) for line in head)
    return delimiter, _rows(chain(head, texts), path, delimiter, literal=literal, lenient=lenient)


def _texts(lines: Iterable[Line], path: Path) -> Iterator[str]:
    fenced = False
    for line in lines:
        if line.flaw:
            remedy = "Shorten it." if line.oversized else "Mend the line, and save the file as UTF-8."
            raise InputError(line.flaw, path=path, line=line.number, remedy=remedy)
        # A fence counts only around the whole file: a quoted cell may hold a reply with fences of its own.
        fenced = fenced or (line.number == 1 and line.text.startswith("```"))
        yield "\n" if line.text == "\x1a" or (fenced and _FENCE.fullmatch(line.text)) else line.text


def _delimiter(head: list[str], expect: set[str], tabs_first: bool) -> str:
    def fit(delimiter: str) -> tuple[bool, float, int]:
        rows = [row for row in csv.reader(head, delimiter=delimiter, skipinitialspace=True) if any(row)]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        named = any(name_key(cell) in expect for row in rows[:20] if len(row) > 1 for cell in row)
        return named, count / len(rows) if width > 1 else 0, width if delimiter != "," else min(width, 2)

    # Of two that split every line alike, the comma is the one more likely to be part of the text.
    present = [mark for mark in ("\t;,|" if not tabs_first else "\t") if any(mark in line for line in head)]
    fits = {mark: fit(mark) for mark in present}
    if tabs_first and not present:
        return _delimiter(head, expect, tabs_first=False)
    best = max(fits, key=fits.__getitem__, default=",")
    if fits and not any(fits[best][:2]) and not tabs_first:
        return ","
    return best


def _rows(texts: Iterable[str], path: Path, delimiter: str, *, literal: bool, lenient: bool) -> Iterator[Cells]:
    reader = csv.reader(
        texts,
        delimiter=delimiter,
        skipinitialspace=delimiter != " ",
        strict=not lenient,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
    )
    start = 1
    try:
        for row in reader:
            yield Cells(start, [_unshield(cell) if cell.startswith(("'", "=")) else cell for cell in row])
            start = reader.line_num + 1
    except csv.Error as error:
        problem = "a quote that opens here is never closed" if "end of data" in str(error) else "a stray quote"
        remedy = 'Put the whole cell in quotes, and double each quote inside it ("").'
        raise InputError(problem, path=path, line=start, remedy=remedy) from None


def _unshield(cell: str) -> str:
    if cell[0] == "=":
        return found[1] if (found := _TEXT_FORMULA.fullmatch(cell)) else cell
    return cell[1:] if _FORMULA.match(cell[1:].lstrip()) else cell
