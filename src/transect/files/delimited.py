"""The cells of a CSV or TSV file."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from transect.files.errors import FileError, FileProblem
from transect.files.layout import SheetRow
from transect.files.text import MAX_LINE, TextLine
from transect.files.values import name_key

_DELIMITERS = "\t;,|"  # in order of preference
_SAMPLE_LINES = 200
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's first line
_CODE_FENCE = re.compile(r"```\w*\s*")
_END_OF_FILE_MARK = "\x1a"  # Ctrl-Z, which old Windows tools append
_QUOTE_INSIDE_TSV_CELL = re.compile(r'(?:^|\t)"[^"\t]+"[^"\t\n]')
_FORMULA = re.compile(r"'*[=+\-@]")
_SIGNED_NUMBER_OR_DASHES = re.compile(r"[+-][\d.,%]*|-+")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping leading zeros


def escape_formula(cell: str) -> str:
    """Put `'` before a cell that a spreadsheet would run as a formula. Reading removes it again."""
    return "'" + cell if _FORMULA.match(cell.lstrip()) and not _SIGNED_NUMBER_OR_DASHES.fullmatch(cell) else cell


def _unescape_formula(cell: str) -> str:
    if cell[0] == "=":
        return found[1] if (found := _TEXT_FORMULA.fullmatch(cell)) else cell
    return cell[1:] if _FORMULA.match(cell[1:].lstrip()) else cell


def read_delimited(
    lines: Iterable[TextLine], path: Path, expect: Collection[str], *, lenient: bool = False
) -> tuple[str, Iterator[SheetRow]]:
    """The delimiter, and every row. With `lenient`, stray quotes are no error."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    texts = _line_texts(lines)
    head = list(islice(texts, _SAMPLE_LINES))
    if head and (declared := _DECLARED_DELIMITER.fullmatch(head[0])):
        delimiter, head[0] = declared[1], "\n"
    elif ".tsv" in path.suffixes and any("\t" in line for line in head):
        delimiter = "\t"
    else:
        delimiter = detect_delimiter(head, expect)
    # Programs that join cells with tabs seldom quote, so a quote there may be part of the text.
    unquoted = delimiter == "\t" and any(map(_QUOTE_INSIDE_TSV_CELL.search, head))
    return delimiter, _rows(chain(head, texts), path, delimiter, unquoted=unquoted, lenient=lenient)


def _line_texts(lines: Iterable[TextLine]) -> Iterator[str]:
    """Each line's text. A line that is not part of the table becomes empty, so that line numbers stay right."""
    is_fenced = False
    for line in lines:
        if line.error:
            raise line.error
        # A code fence counts only around the whole file: a quoted cell may hold a reply with fences of its own.
        is_fenced = is_fenced or (line.number == 1 and line.text.startswith("```"))
        is_clutter = line.text == _END_OF_FILE_MARK or (is_fenced and _CODE_FENCE.fullmatch(line.text))
        yield "\n" if is_clutter else line.text


class _DelimiterFit(NamedTuple):
    """How well a delimiter splits a file's first lines. Earlier fields count for more."""

    finds_expected_name: bool
    share_of_equal_rows: float
    width: int


def detect_delimiter(head: list[str], expect: Collection[str] = ()) -> str:
    """The delimiter of a file's first lines; a comma if nothing splits them. `expect` holds likely header names."""
    # Not a library: on the public gold tables, saved with each delimiter, CleverCSV was wrong for 1% and took 25 times
    # as long, and csv.Sniffer was wrong for 5%. This was right for all.
    expected = {name_key(name) for name in expect}
    fits = {mark: _fit(head, mark, expected) for mark in _DELIMITERS if any(mark in line for line in head)}
    usable = [mark for mark, fit in fits.items() if fit.finds_expected_name or fit.share_of_equal_rows]
    return max(usable, key=fits.__getitem__, default=",")


def _fit(head: list[str], delimiter: str, expected: set[str]) -> _DelimiterFit:
    rows = [row for row in csv.reader(head, delimiter=delimiter, skipinitialspace=True) if any(row)]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    return _DelimiterFit(
        finds_expected_name=any(name_key(cell) in expected for row in rows[:20] if len(row) > 1 for cell in row),
        share_of_equal_rows=count / len(rows) if width > 1 else 0,
        # Of two delimiters that split every line evenly, the comma is more likely to be part of the text.
        width=min(width, 2) if delimiter == "," else width,
    )


def _rows(texts: Iterable[str], path: Path, delimiter: str, *, unquoted: bool, lenient: bool) -> Iterator[SheetRow]:
    reached_end = False

    def all_texts() -> Iterator[str]:
        nonlocal reached_end
        yield from texts
        reached_end = True

    reader = csv.reader(
        all_texts(),
        delimiter=delimiter,
        skipinitialspace=delimiter != " ",
        strict=not lenient,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
    )
    line = 1
    try:
        for row in reader:
            yield SheetRow(line, [_unescape_formula(cell) if cell.startswith(("'", "=")) else cell for cell in row])
            line = reader.line_num + 1
    except csv.Error:
        raise FileError(FileProblem.UNCLOSED_QUOTE if reached_end else FileProblem.STRAY_QUOTE, path, line) from None
