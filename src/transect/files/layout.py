"""Finding the table in a sheet, among titles, empty rows and empty columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from transect.errors import InputError
from transect.files.values import name_key, quoted

_INDEX_HEADER = re.compile(r"(Unnamed: \d+)?")  # what pandas writes above its row numbers


class Cells(NamedTuple):
    line: int
    texts: Sequence[str]

    @property
    def filled(self) -> int:
        return sum(1 for text in self.texts if text.strip())


def find_header(head: Sequence[Cells], expect: Collection[str]) -> int | None:
    """Which of a sheet's first rows is its header. `expect` holds names that it is likely to have."""
    used = [at for at, row in enumerate(head) if row.filled]
    if not used:
        return None
    wanted = {name_key(name) for name in expect}
    widths = Counter(head[at].filled for at in used)
    width = max(widths, key=lambda filled: (filled > 1, widths[filled], filled))

    def is_title(at: int) -> bool:
        row = head[at]
        apart = at + 1 < len(head) and not head[at + 1].filled and len(row.texts) != row.filled
        remark = bool(row.texts) and row.texts[0].startswith(("# ", "//"))
        return row.filled < width and (2 * row.filled <= width or apart or remark)

    def rank(at: int) -> tuple[int, bool]:
        return len(wanted.intersection(map(name_key, head[at].texts))), not is_title(at)

    plain = next(at for at in used if not is_title(at))
    # A name that is expected could also be a value far down, so that the search stops near the top.
    return max((at for at in used if at <= plain + 8), key=rank) if wanted and not rank(plain)[0] else plain


def named_rows(
    rows: Iterable[Cells], path: Path, expect: Collection[str], *, lenient: bool = False
) -> tuple[list[str], Iterator[tuple[int, dict[str, str]]]]:
    """The header, and each row under it by name. With `lenient`, cells that have no name of their own are dropped."""
    rows = iter(rows)
    head = list(islice(rows, 60))
    while head and not any(row.filled for row in head):
        head = list(islice(rows, 60))
    at = find_header(head, expect)
    if at is None:
        return [], iter(())
    header = head[at]
    places: dict[str, int] = {}
    for place, text in enumerate(header.texts):
        name = text.strip()
        if name in places and not lenient:
            problem = f"two columns are named {quoted(name)}"
            raise InputError(problem, path=path, line=header.line, remedy="Rename or delete one.")
        if not _INDEX_HEADER.fullmatch(name):
            places.setdefault(name, place)
    return list(places), _body(chain(head[at + 1 :], rows), header, places, path, lenient)


def _body(
    rows: Iterable[Cells], header: Cells, places: dict[str, int], path: Path, lenient: bool
) -> Iterator[tuple[int, dict[str, str]]]:
    named, width = set(places.values()), len(header.texts)
    for line, texts in rows:
        if texts == header.texts:  # left by joining two files
            continue
        if not lenient and (len(texts) > width or len(named) < width):
            _refuse_strays(Cells(line, texts), named, width, path)
        fields = {name: texts[place] if place < len(texts) else "" for name, place in places.items()}
        if any(map(str.strip, fields.values())):
            yield line, fields


def _refuse_strays(row: Cells, named: set[int], width: int, path: Path) -> None:
    first = min(named, default=0)
    for place, text in enumerate(row.texts):
        if place in named or not text.strip() or (place < first and text.strip().isdigit()):
            continue
        if place >= width:
            problem = f"the row has {len(row.texts)} cells and the header has {width}"
            remedy = "Put quotes around a cell that holds the delimiter, or name the extra column."
        else:
            problem = f"{quoted(text)} is in column {place + 1}, which has no name"
            remedy = "Name the column in the header, or clear the cell."
        raise InputError(problem, path=path, line=row.line, remedy=remedy)
