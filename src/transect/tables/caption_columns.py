"""Restore the column that an answer left out because it has one table for each value, named beside the table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from transect.cells import clean, contains_value
from transect.tables.columns import data_width, find_named_column
from transect.tables.extract import Caption, RawTable
from transect.tables.gold import PreparedGold

TITLE_HEADER = "(the title above each table)"

_MAX_VALUES = 100  # distinct values of a column that captions are searched for
_MAX_TABLES = 100
_MAX_DEPTH = 3  # of nested sections
_SAMPLE_SIZE = 20  # rows
_LIST_NUMBER = re.compile(r"^\d{1,2}(?:[.)] |、)")


def add_caption_columns(gold: PreparedGold, tables: list[RawTable], captions: Sequence[Caption]) -> list[RawTable]:
    """The tables, each with the columns that its caption supplies."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for position, table in enumerate(tables):
        if table.rows:
            groups[table.header].append(position)
    tables = list(tables)
    for positions in groups.values():
        if len(positions) > _MAX_TABLES or (len(positions) == 1 and len(gold.key) == 1):
            continue
        group = [tables[position] for position in positions]
        for name, values in supplied_columns(gold, group, [_with_line_below(captions, at) for at in positions]):
            for position, value in zip(positions, values, strict=True):
                table = tables[position]
                tables[position] = type(table)((*table.header, name), tuple((*row, value) for row in table.rows))
    return tables


def _with_line_below(captions: Sequence[Caption], position: int) -> Caption:
    """A table's caption, with the line after the table even if another table follows: a title may stand there."""
    caption, *following = captions[position : position + 2]
    if following and following[0].lines and not following[0].heading:
        return caption._replace(below=following[0].lines[0])
    return caption


def supplied_columns(
    gold: PreparedGold, tables: list[RawTable], captions: list[Caption]
) -> Iterator[tuple[str, list[str]]]:
    """The header of each column to add to tables that share a header, and its value for each table."""
    header = tables[0].header
    width = data_width(gold, header)
    if width >= len(gold.names) + 2:
        return
    wanted = (*gold.key, *gold.attributes) if len(tables) > 1 else gold.key
    lacking_keys = []
    for column in wanted:
        if column not in gold.key and width >= len(gold.names):
            break
        if find_named_column(gold, column, header) is not None or has_values_of(gold, column, tables):
            continue
        values, named = _values_in_captions(gold, column, captions)
        # As wide a table may have the column in other words, so its captions must name more than one value.
        if named > (width >= len(gold.names)) and (column in gold.key or named == len(tables)):
            width += 1
            yield gold.names[column], values
        elif column in gold.key:
            lacking_keys.append(column)
    titles = [_as_value(caption.title) for caption in captions]
    if lacking_keys and width < len(gold.names) and len(gold.key) > 1 and len(set(titles)) > 1:
        # No title is recognised as a value, but a judge may yet recognise them.
        yield gold.names[lacking_keys[0]] if len(lacking_keys) == 1 else TITLE_HEADER, titles


def has_values_of(gold: PreparedGold, column: int, tables: list[RawTable]) -> bool:
    """Whether half of the cells in some column of the tables are values of the gold's column."""
    rows = [row for table in tables for row in table.rows[:_SAMPLE_SIZE]]
    known = gold.members_by_value(column)
    return any(
        2 * sum(gold.lookup_form(column, text[:200]) in known for text in texts if text) >= len(texts)
        for texts in zip(*rows, strict=True)
    )


def _values_in_captions(gold: PreparedGold, column: int, captions: list[Caption]) -> tuple[list[str], int]:
    """A column's value for each caption, and how many distinct values of the gold are among them.

    All are read from the same part of their captions: whichever names the most values.
    """
    if len(gold.members_by_value(column)) > _MAX_VALUES:
        return [], 0
    known = sorted({gold.rows[member][column] for member in gold.members} - {""})
    best: tuple[list[str], int] = [], 0
    for texts in dict.fromkeys(zip(*map(_parts, captions), strict=True)):
        named = [_named_value(gold, column, known, _as_value(text)) for text in texts]
        if (count := len(set(named) - {""})) > best[1]:
            # A text that names no value is used as it is, so that its rows count as extra.
            best = [value or _as_value(text) for value, text in zip(named, texts, strict=True)], count
        if count == len(captions):
            break
    return best


def _parts(caption: Caption) -> tuple[str, ...]:
    sections = (*caption.sections, *[""] * _MAX_DEPTH)[:_MAX_DEPTH]
    lines = caption.lines or ("",)
    return (caption.title, *sections, lines[-1], lines[0], lines[-2:][0], caption.text, caption.below)


def _as_value(text: str) -> str:
    return _LIST_NUMBER.sub("", clean(text).strip("# :："))


def _named_value(gold: PreparedGold, column: int, known: list[str], text: str) -> str:
    """The one value that a text names. "" if it names none or several."""
    if not text:
        return ""
    if members := gold.members_by_value(column).get(gold.normal[column](text) if column in gold.key else ""):
        return gold.rows[members[0]][column]
    named = [value for value in known if contains_value(text, value, gold.table.columns[column], gold.lexicon)]
    longest = [value for value in named if not any(value != other and value in other for other in named)]
    return longest[0] if len(longest) == 1 else ""
