"""A table as a reply wrote it, the collector that all readers add tables to, and the limits on their size."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon, word_pattern

MAX_CHARACTERS = 10_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 500
MAX_CELLS = 1_000_000
MAX_TABLES = 2_000


class RawTable(NamedTuple):
    """Every row is as wide as the header. A column with no name has an empty header."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class LooseTable(RawTable):
    """Text that may only look like a table, such as lines with commas. It counts when it fits the gold's columns."""


class FoundTable(NamedTuple):
    """A table, and where it starts in the reply."""

    offset: int
    table: RawTable
    row_headings: tuple[str, ...]  # as in `Caption`


class TooLargeError(Exception):
    """A reply exceeds a size limit."""

    def __init__(self, limit: str) -> None:
        super().__init__(limit)
        self.limit = limit  # "rows", "columns", "cells" or "tables"


class TableCollector:
    """Collects the tables of one reply, and enforces the size limits on all of them together."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._tables: list[FoundTable] = []
        self._rows = self._cells = 0

    def check_size(self, rows: int, columns: int) -> None:
        """Raise TooLargeError if a table of this size would exceed a limit. Call it before building a large one."""
        for size, limit, name in (
            (columns, MAX_COLUMNS, "columns"),
            (self._rows + rows, MAX_ROWS, "rows"),
            (self._cells + rows * columns, MAX_CELLS, "cells"),
            (len(self._tables) + 1, MAX_TABLES, "tables"),
        ):
            if size > limit:
                raise TooLargeError(name)

    def add(
        self,
        offset: int,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        *,
        loose: bool = False,
        headings: Mapping[int, str] | None = None,
    ) -> None:
        """Keep the table that starts at `offset` in the reply, without its filler rows and repeated headers.

        `headings` are those that stand between its rows, by the position of the row below each.
        """
        width = len(header)
        if loose and (width > MAX_COLUMNS or len(self._tables) >= MAX_TABLES // 2):
            return  # prose that looks like tables must not make a reply too large
        self.check_size(len(rows), width)
        self._rows += len(rows)
        self._cells += len(rows) * width
        names = tuple(name.strip() for name in header)
        padded = (tuple(map(str.strip, row[:width])) + ("",) * (width - len(row)) for row in rows)
        kept, row_headings, heading = [], [], ""
        for position, row in enumerate(padded):
            heading = headings.get(position, heading) if headings else ""
            if not is_filler(row, self.lexicon) and not same_header(row, names):
                kept.append(row)
                row_headings.append(heading)
        table = (LooseTable if loose else RawTable)(names, tuple(kept))
        self._tables.append(FoundTable(offset, table, tuple(row_headings) if headings else ()))

    def tables(self) -> list[FoundTable]:
        """The tables in the reply's order."""
        return sorted(self._tables, key=lambda found: found.offset)


_DOTS = r"(?:\.{2,}|\. \. \.|[…⋯⋮︙]+|。{2,}|[·・]{3,})"
_OMISSION = r"<tables.omission.phrases>|(?:<tables.omission.before_count> )?\d+ <tables.omission.after_count>\b"
_EMPTY_CELL = re.compile(rf"[-–—=:*_\s]*+(?:[(\[（]?{_DOTS}[)\]）]?[*_\s]*)?")  # nothing but dashes or an ellipsis
_OMISSION_NOTE = word_pattern(  # dots that run straight into a capital letter begin a title
    rf"[*_(\[（\s]*+(?:(?>{_DOTS})(?![A-Z]).*|(?i:{_OMISSION})(?: <tables.omission.rows>)? ?{_DOTS}?[*_)\]）\s]*)",
    re.DOTALL,
)
_BRACKETED_OMISSION_NOTE = word_pattern(
    rf"[*_]*[(\[（].{{0,200}}(?:{_OMISSION}|{_DOTS}).{{0,200}}[)\]）][*_]*", re.IGNORECASE
)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|<[^<>/]*>|\[[^\[\]]*\]")


def is_filler(row: Iterable[str], lexicon: Lexicon = DEFAULT_LEXICON) -> bool:
    """Whether a row has no data: it is empty, dashes, an ellipsis, a note that rows are omitted, or a template."""
    texts: list[str] = []
    has_ellipsis = False
    for cell in row:
        if len(cell) > 400:
            return False
        if _EMPTY_CELL.fullmatch(cell):
            has_ellipsis = has_ellipsis or bool(cell.strip("-–—=:*_ "))
        elif texts and not (_PLACEHOLDER.fullmatch(cell) and _PLACEHOLDER.fullmatch(texts[0])):
            return False
        else:
            texts.append(cell)
    if len(texts) != 1:
        return True  # no text, or only placeholders such as {name}
    if has_ellipsis and texts[0][0] in "(（":
        return True
    return any(note(lexicon).fullmatch(texts[0]) for note in (_OMISSION_NOTE, _BRACKETED_OMISSION_NOTE))


def same_header(row: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a row repeats the header, apart from case and emphasis."""
    return len(row) == len(header) and all(
        a.strip("*_ ").casefold() == b.strip("*_ ").casefold() for a, b in zip(row, header, strict=True)
    )
