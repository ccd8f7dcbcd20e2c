"""Put the rows of an answer's table under the gold's columns, with each value complete in itself."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from transect.cells import Lexicon, with_unit
from transect.cells.lexicon import word_pattern
from transect.cells.result import MAX_CELL_CHARACTERS
from transect.tables.caption_units import header_with_unit
from transect.tables.cell_verdicts import Cells
from transect.tables.columns import ColumnMapping
from transect.tables.extract import RawTable
from transect.tables.gold import Key, PreparedGold
from transect.tables.group_headings import MARKED_HEADING

_LIST_NUMBER = re.compile(r"^\d{1,5}(?:[.)] |、)(?=[^\d\s])")
_BARE_MONTH = word_pattern(r"\d\d? ?(<tables.year_before_month>)|<tables.month_stems>[a-z]{0,6}\.?", re.IGNORECASE)


class AnswerRow(NamedTuple):
    """A row of the answer, with its cells under the gold's columns."""

    cells: Cells
    key: Key


def answer_rows(gold: PreparedGold, table: RawTable, mapping: ColumnMapping, units: Sequence[str]) -> list[AnswerRow]:
    """A table's rows under the gold's columns. `units` are those that its caption states."""
    sources = mapping.sources
    rows = [row for row, below in zip_longest(table.rows, table.rows[1:]) if not _is_group_heading(gold, row, below)]
    # All but the last key column may be left empty to imitate merged cells.
    outer_keys = sorted(sources[column].position for column in gold.key if column in sources)[: len(gold.key) - 1]
    columns: list[Sequence[str | None]] = []
    for column in range(len(gold.names)):
        if column in sources:
            position = sources[column].position
            texts = _fill_down(gold, column, [row[position] for row in rows], fill_empty=position in outer_keys)
            header = table.header[position]
            header = header_with_unit(gold, column, header, units, texts) if units else header
            columns.append(_complete_values(gold, column, header, texts))
        else:
            columns.append([None] * len(rows))
    return [AnswerRow(cells, gold.key_of(_truncate(cells))) for cells in zip(*columns, strict=True)]


def _is_group_heading(gold: PreparedGold, row: tuple[str, ...], below: tuple[str, ...] | None) -> bool:
    """Whether a row, such as `| **Europe** | | |`, only heads the rows below it and names no member."""
    if len(row) < 2 or row[-1] or any(row[1:]) or not MARKED_HEADING.fullmatch(row[0][:200]):
        return False
    if not gold.mode.drop_group_headings or not below or not any(below[1:]):
        return False
    return len(gold.key) > 1 or not gold.is_key_value(gold.key[0], row[0])


def _fill_down(gold: PreparedGold, column: int, texts: list[str], *, fill_empty: bool) -> list[str]:
    """Replace ditto marks, and empty cells if `fill_empty`, with the value above, unless the gold has such cells."""
    ditto = gold.lexicon.word_set("tables.ditto")
    marks = {text for text in set(texts) if len(text) < 20 and text.lower() in ditto}
    if fill_empty and "" in texts:
        marks.add("")
    if marks:
        marks -= {row[column].strip() for row in gold.rows}
        for position in range(1, len(texts)):
            if texts[position] in marks:
                texts[position] = texts[position - 1]
    return texts


def _complete_values(gold: PreparedGold, column: int, header: str, texts: list[str]) -> list[str]:
    """Make each value stand alone: without its list number, with its year, and with the unit in its header."""
    if column in gold.key:
        texts = _add_year(gold, column, _strip_list_numbers(gold, column, texts))
    name = gold.names[column]
    if header != name:
        texts = [with_unit(text, header, name, gold.lexicon) if len(text) < 100 else text for text in texts]
    return texts


def _strip_list_numbers(gold: PreparedGold, column: int, texts: list[str]) -> list[str]:
    """Drop the "1. ", "2. " that an answer put before every member."""
    if all(map(_LIST_NUMBER.match, texts)) and not any(_LIST_NUMBER.match(row[column]) for row in gold.rows):
        return [_LIST_NUMBER.sub("", text) for text in texts]
    return texts


def _add_year(gold: PreparedGold, column: int, texts: list[str]) -> list[str]:
    """Add the year to a column of bare months, if every member falls in the same year."""
    if not gold.mode.infer_year or not all(map(_BARE_MONTH(gold.lexicon).fullmatch, texts)):
        return texts
    prefixes = {value[:5] for value in gold.members_by_value(column)}
    if len(prefixes) > 1 or not (year := re.fullmatch(r"(\d{4})-", prefixes.pop())):
        return texts
    return [_month_with_year(text, year[1], gold.lexicon) for text in texts]


def _month_with_year(month: str, year: str, lexicon: Lexicon) -> str:
    """A month's name is followed by the year. A numbered month, such as 3月, follows it: 2025年3月."""
    found = _BARE_MONTH(lexicon).fullmatch(month)
    if found and found[1]:
        return year + lexicon.meanings("tables.year_before_month")[found[1].lower()] + month
    return f"{month} {year}"


def _truncate(cells: Cells) -> Cells:
    return tuple([cell and cell[:MAX_CELL_CHARACTERS] for cell in cells])


def drop_duplicates(gold: PreparedGold, rows: list[AnswerRow]) -> list[AnswerRow]:
    """Keep the first of rows that are equal after normalisation. That is slow, so only repeated keys are normalised."""
    first_with_key: dict[Key, AnswerRow] = {}
    seen: dict[Key, set[tuple[str, ...]]] = {}
    kept = []
    for row in rows:
        first = first_with_key.setdefault(row.key, row)
        if first is not row:
            if row.key not in seen:
                seen[row.key] = {gold.normal_row(_truncate(first.cells))}
            normal = gold.normal_row(_truncate(row.cells))
            if normal in seen[row.key]:
                continue
            seen[row.key].add(normal)
        kept.append(row)
    return kept
