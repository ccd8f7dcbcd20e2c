"""Expand the `rowspan` and `colspan` of HTML cells into a plain grid, for tables in answers and in web pages."""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class SpanningCell(NamedTuple, Generic[T]):
    """A cell as the HTML wrote it. Both spans are at least 1."""

    value: T
    rowspan: int = 1
    colspan: int = 1


def fill_spans(rows: Iterable[Iterable[SpanningCell[T]]]) -> Iterator[dict[int, T]]:
    """Yield each row as `{column: value}`, with a cell's value repeated in every position that the cell covers.

    A position that no cell covers is absent. A rowspan ends at the last row. Where malformed spans overlap, the later
    cell wins. A little HTML can describe a huge grid, so the caller must cap `colspan`, and stop once it has too much.
    """
    from_above: dict[int, tuple[T, int]] = {}  # by column: a value, and the first row that it no longer covers
    for number, row in enumerate(rows):
        from_above = {column: span for column, span in from_above.items() if span[1] > number}
        filled = {column: value for column, (value, _) in from_above.items()}
        start = 0
        for cell in row:
            while start in filled:
                start += 1
            for column in range(start, start + cell.colspan):
                filled[column] = cell.value
                if cell.rowspan > 1:
                    from_above[column] = (cell.value, number + cell.rowspan)
        yield filled
