"""The one reader of users' files: CSV, TSV, workbooks, JSON and JSON Lines, compressed with gzip or not."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from transect.files.delimited import read_delimited
from transect.files.errors import FileError, FileProblem
from transect.files.json_rows import BrokenLine, OnBroken, Row, read_objects
from transect.files.layout import named_rows
from transect.files.text import MAX_FILE, TextLine, open_bytes, read_lines, read_whole

__all__ = ["BrokenLine", "Row", "RowFile", "format_suffix", "open_rows", "read_rows", "split_sheet", "stem"]


WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # XLSX and ODS; XLS
OTHER_SIGNATURES = (b"%PDF", b"PAR1")  # PDF; Parquet


class RowFile(NamedTuple):
    """An open file of records. JSON has no `header`, and only delimited text has a `delimiter`."""

    rows: Iterator[Row]
    header: list[str]
    delimiter: str = ""


def read_rows(path: Path | str, *, expect: Collection[str] = (), on_broken: OnBroken | None = None) -> Iterator[Row]:
    """Stream a file's records. A spreadsheet's values are all text; JSON's keep their types. Raises FileError.

    `expect` holds names that the header is likely to have: they help to find it, its delimiter and its sheet.
    `book.xlsx#Name` names a sheet. A broken line of JSON Lines is passed to `on_broken`, if there is one.
    To state the encoding, read within `encoding.use_encoding`.
    """
    with open_rows(path, expect=expect, on_broken=on_broken) as file:
        yield from file.rows


@contextmanager
def open_rows(
    path: Path | str,
    *,
    expect: Collection[str] = (),
    on_broken: OnBroken | None = None,
    limit: int | None = None,
    lenient: bool = False,
) -> Iterator[RowFile]:
    """`read_rows`, with the header and the delimiter. `limit` bounds the size; `lenient` ignores stray cells."""
    path, sheet = split_sheet(Path(path))
    with open_bytes(path) as file:
        signature = file.read(4)
        file.seek(0)
        if signature in OTHER_SIGNATURES:
            raise FileError(FileProblem.NOT_TEXT, path)
        delimiter = ""
        if signature in WORKBOOK_SIGNATURES:
            from transect.files.workbook import read_workbook

            sheet_rows = iter(read_workbook(read_whole(file, path, limit or MAX_FILE), path, expect, sheet))
        else:
            lines = read_lines(file, path, limit)
            head = list(islice(lines, 3))
            lines = chain(head, lines)
            if is_json(path, head):
                yield RowFile(read_objects(lines, path, on_broken), [])
                return
            delimiter, sheet_rows = read_delimited(lines, path, expect, lenient=lenient)
        header, body = named_rows(sheet_rows, path, expect, lenient=lenient)
        yield RowFile((Row(line, fields) for line, fields in body), header, delimiter)


def split_sheet(path: Path) -> tuple[Path, str]:
    """Split `book.xlsx#Name` into the file and the sheet's name."""
    name, mark, sheet = path.name.partition("#")
    if mark and name and not path.exists() and path.with_name(name).is_file():
        return path.with_name(name), sheet
    return path, ""


def stem(path: Path) -> str:
    """A file's name without its format's suffixes."""
    return Path(split_sheet(path)[0].name.removesuffix(".gz")).stem


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format, in lower case: `.csv` for `a.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_json(path: Path, head: list[TextLine]) -> bool:
    """Whether a text file with these first lines holds JSON."""
    if format_suffix(path) in (".json", ".jsonl", ".ndjson"):
        return True
    start = "".join(line.text[:80] for line in head)
    return "".join(start.split()).startswith(('{"', '[{"', '[["'))
