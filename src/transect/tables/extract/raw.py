"""A table as a reply wrote it, and the limits on its size."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_CHARACTERS = 10_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 500
MAX_CELLS = 1_000_000
MAX_TABLES = 2_000

Row = tuple[str, ...]


class RawTable(NamedTuple):
    """Every row is as wide as the header. A column with no name has an empty header."""

    header: Row
    rows: tuple[Row, ...]


class LooseTable(RawTable):
    """Text that may only look like a table, such as lines with commas. It counts when it fits the gold's columns."""


class TooLargeError(Exception):
    """A reply is past a size limit, which the message names."""


class Shelf:
    """Collects the tables of one reply, and holds them all to the limits."""

    def __init__(self) -> None:
        self._tables: list[tuple[int, RawTable]] = []
        self._rows = self._cells = 0

    def check(self, rows: int, columns: int) -> None:
        """Refuse a table of this size before the work of building it."""
        for size, limit, name in (
            (columns, MAX_COLUMNS, "columns"),
            (self._rows + rows, MAX_ROWS, "rows"),
            (self._cells + rows * columns, MAX_CELLS, "cells"),
            (len(self._tables) + 1, MAX_TABLES, "tables"),
        ):
            if size > limit:
                raise TooLargeError(name)

    def add(self, offset: int, header: Sequence[str], rows: Sequence[Sequence[str]], *, loose: bool = False) -> None:
        """Keep the table that starts at `offset` in the reply, without its filler rows and repeated headers."""
        width = len(header)
        if loose and (width > MAX_COLUMNS or len(self._tables) >= MAX_TABLES // 2):
            return  # prose that looks like tables must not get a reply refused
        self.check(len(rows), width)
        self._rows += len(rows)
        self._cells += len(rows) * width
        names = tuple(name.strip() for name in header)
        even = (tuple(map(str.strip, row[:width])) + ("",) * (width - len(row)) for row in rows)
        kept = tuple(row for row in even if not is_filler(row) and not same_header(row, names))
        self._tables.append((offset, (LooseTable if loose else RawTable)(names, kept)))

    def tables(self) -> list[tuple[int, RawTable]]:
        """Each table after its offset, in the reply's order."""
        return sorted(self._tables, key=lambda found: found[0])


_DOTS = r"(?:\.{2,}|\. \. \.|[…⋯⋮︙]+|。{2,}|[·・]{3,})"
_OMISSION = (
    r"etc\.?|and so on|continued|omitted|truncated|(?:and )?\d+ more\b|more (?:rows|entries|items)|and more"
    r"|(?:이하 ?)?생략|중략|계속|(?:以下|其余|中间)?省略|以下略|中略|待续|等等"
)
_NOTHING = re.compile(rf"[-–—=:*_\s]*+(?:[(\[（]?{_DOTS}[)\]）]?[*_\s]*)?")
_REMARK = re.compile(  # dots that run straight into a capital begin a title
    rf"[*_(\[（\s]*+(?:(?>{_DOTS})(?![A-Z]).*|(?i:{_OMISSION})(?: rows)? ?{_DOTS}?[*_)\]）\s]*)", re.DOTALL
)
_BRACKETED_REMARK = re.compile(rf"[*_]*[(\[（].{{0,200}}(?:{_OMISSION}|{_DOTS}).{{0,200}}[)\]）][*_]*", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|<[^<>/]*>|\[[^\[\]]*\]")


def is_filler(row: Iterable[str]) -> bool:
    """Whether a row states nothing: it is empty, a rule, an ellipsis, a note that rows are left out, or a template."""
    said: list[str] = []
    dots = False
    for cell in row:
        if len(cell) > 400:
            return False
        if _NOTHING.fullmatch(cell):
            dots = dots or bool(cell.strip("-–—=:*_ "))
        elif said and not (_PLACEHOLDER.fullmatch(cell) and _PLACEHOLDER.fullmatch(said[0])):
            return False
        else:
            said.append(cell)
    if len(said) != 1:
        return True
    return bool(_REMARK.fullmatch(said[0]) or _BRACKETED_REMARK.fullmatch(said[0]) or (dots and said[0][0] in "(（"))


def same_header(row: Sequence[str], header: Sequence[str]) -> bool:
    return len(row) == len(header) and all(
        a.strip("*_ ").casefold() == b.strip("*_ ").casefold() for a, b in zip(row, header, strict=True)
    )
