"""Split a column whose cells hold two parts of the key, such as "2021 100m" for a year and an event."""

import re
from collections.abc import Iterator
from itertools import islice, permutations
from typing import NamedTuple

from transect.cells import clean
from transect.tables.caption_columns import has_values_of
from transect.tables.columns import data_width, find_named_column
from transect.tables.extract import RawTable
from transect.tables.gold import PreparedGold

_SAMPLE_SIZE = 20  # rows
_MAX_LENGTH = 200  # of a cell that is split
_MAX_CUTS = 12  # places at which one cell is tried
# Punctuation or a space, or the place after a counter in a script that has no spaces: "2021年春".
_GAP = re.compile(r"[\s(（,，、/|:：·–—-]+|(?<=\d[^\x00-\x7f])(?=\w)")


class _Split(NamedTuple):
    """A cell in two pieces."""

    known: int  # how many of them are values of their key column
    first: str
    second: str


def split_joined_key(gold: PreparedGold, table: RawTable) -> RawTable:
    """The table with a column for each part of the key, if one of its columns holds two. Otherwise it is unchanged."""
    if len(gold.key) == 1 or not table.rows:
        return table
    named_at = {column: find_named_column(gold, column, table.header) for column in gold.key}
    if None not in named_at.values():
        return table
    samples = list(zip(*table.rows[:_SAMPLE_SIZE], strict=True))
    lacking = [column for column in gold.key if not has_values_of(gold, column, [table])]
    # Half a cell is weak evidence, so it counts only in a table that has no room for the key's other part.
    needed = 1 if data_width(gold, table.header) < len(gold.names) else 2

    best: tuple[int, int, int, int] | None = None
    for first, second in permutations(lacking, 2):
        for position, texts in enumerate(samples):
            if not {named_at[first], named_at[second]} <= {None, position}:
                continue
            known = [_split(gold, first, second, text).known for text in texts]
            if 2 * sum(count >= needed for count in known) >= len(texts) and (best is None or sum(known) > best[0]):
                best = sum(known), position, first, second
    if best is None:
        return table

    _, position, first, second = best
    header = (*table.header[:position], gold.names[first], gold.names[second], *table.header[position + 1 :])
    rows = (
        (*row[:position], *_split(gold, first, second, row[position])[1:], *row[position + 1 :]) for row in table.rows
    )
    return type(table)(header, tuple(rows))


def _split(gold: PreparedGold, first: int, second: int, text: str) -> _Split:
    """The cut that gives the most known values. If none gives any, both parts get the text, for a judge to read."""
    best = _Split(0, text, text)
    for before, after in islice(_cuts(text), _MAX_CUTS):
        known = gold.is_key_value(first, before) + gold.is_key_value(second, after)
        if known > best.known:
            best = _Split(known, before, after)
    return best


def _cuts(text: str) -> Iterator[tuple[str, str]]:
    text = clean(text) if len(text) <= _MAX_LENGTH else ""
    for gap in _GAP.finditer(text):
        before, after = text[: gap.start()], text[gap.end() :]
        if gap[0].rstrip().endswith(("(", "（")):
            after = after.removesuffix(")").removesuffix("）")
        if before and after:
            yield before, after
