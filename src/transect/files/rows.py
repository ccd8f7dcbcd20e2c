"""The one reader of users' files: CSV, TSV, spreadsheets, JSON and JSON Lines, packed with gzip or not."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from transect.files.delimited import read_delimited
from transect.files.json_rows import Broken, OnBroken, Row, read_objects
from transect.files.layout import named_rows
from transect.files.text import MAX_FILE, open_bytes, read_lines, read_whole

__all__ = ["Broken", "Row", "RowFile", "open_rows", "read_rows", "split_sheet", "stem"]

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class RowFile(NamedTuple):
    """An open file of records. JSON has no `header`, and only delimited text has a `delimiter`."""

    rows: Iterator[Row]
    header: list[str]
    delimiter: str = ""


def read_rows(path: Path | str, *, expect: Collection[str] = (), on_broken: OnBroken | None = None) -> Iterator[Row]:
    """Stream a file's records. A sheet's values are all text; JSON's keep their types.

    `expect` holds names that the header is likely to have: they help to find it, its delimiter and its sheet.
    `book.xlsx#Name` names a sheet. A broken line of JSON Lines raises, unless `on_broken` takes it; a row that
    `on_broken` returns stands in for the line.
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
    """`read_rows`, with what is known of the file. `limit` bounds its size; `lenient` forgives stray cells."""
    path, sheet = split_sheet(Path(path))
    with open_bytes(path) as file:
        is_workbook = file.read(4) in _WORKBOOK_MARKS
        file.seek(0)
        delimiter = ""
        if is_workbook:
            from transect.files.workbook import read_workbook

            cells = iter(read_workbook(read_whole(file, path, limit or MAX_FILE), path, expect, sheet))
        else:
            lines = read_lines(file, path, limit, expect)
            head = list(islice(lines, 3))
            lines = chain(head, lines)
            if _is_json(path, "".join(line.text[:80] for line in head).lstrip()):
                yield RowFile(read_objects(lines, path, on_broken), [])
                return
            delimiter, cells = read_delimited(lines, path, expect, lenient=lenient)
        header, body = named_rows(cells, path, expect, lenient=lenient)
        yield RowFile((Row(line, fields) for line, fields in body), header, delimiter)


def split_sheet(path: Path) -> tuple[Path, str]:
    """Part `book.xlsx#Name` into the file and the sheet's name."""
    name, mark, sheet = path.name.partition("#")
    if mark and name and not path.exists() and path.with_name(name).is_file():
        return path.with_name(name), sheet
    return path, ""


def stem(path: Path) -> str:
    """A file's name without its format's suffixes."""
    return Path(split_sheet(path)[0].name.removesuffix(".gz")).stem


def _is_json(path: Path, start: str) -> bool:
    if Path(path.name.lower().removesuffix(".gz")).suffix in (".json", ".jsonl", ".ndjson"):
        return True
    return "".join(start.split()).startswith(('{"', '[{"', '[["'))
