"""Select the table that is the answer, among those in a reply, and put its rows under the gold's columns."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from transect.cells import Lexicon, with_unit
from transect.cells.lexicon import word_pattern
from transect.cells.result import MAX_CELL_CHARACTERS
from transect.records import Doubt, Ruling
from transect.tables.cell_verdicts import Cells
from transect.tables.columns import ColumnMapping, count_named_columns, map_columns
from transect.tables.extract import LooseTable, RawTable
from transect.tables.gold import Key, PreparedGold

_MAX_HEADERS = 30  # distinct header rows in one reply whose columns are mapped
_LIST_NUMBER = re.compile(r"^\d{1,5}(?:[.)] |、)(?=[^\d\s])")
_BARE_MONTH = word_pattern(r"\d\d? ?(<tables.year_before_month>)|<tables.month_stems>[a-z]{0,6}\.?", re.IGNORECASE)
_HEADING = re.compile(r"\*\*[^*]+\*\*|#+ .+")


class AnswerRow(NamedTuple):
    """A row of the answer, with its cells under the gold's columns."""

    cells: Cells
    key: Key


class SelectedTable(NamedTuple):
    """The rows to grade, and how their columns were mapped."""

    rows: list[AnswerRow]  # in the reply's order, with no two equal after normalisation
    headers: dict[str, str]  # the answer's header for each gold column that it has
    missing_key_columns: list[str]
    unsure_columns: frozenset[int]  # gold columns whose mapping is a guess
    doubts: list[Doubt]  # about headers


class _ColumnFit(NamedTuple):
    """How well a table fits the gold's columns. As tuples, a better fit compares greater."""

    usable: bool  # it has rows, and every column of the key
    identified: int  # columns mapped by more than their position
    mapped: int


class _MappedTable(NamedTuple):
    table: RawTable
    mapping: ColumnMapping
    fit: _ColumnFit


def select_table(
    gold: PreparedGold, tables: Sequence[RawTable], rulings: Mapping[Doubt, Ruling]
) -> SelectedTable | None:
    """The last table that best fits the gold's columns, joined with any earlier parts of it. None if there is none."""
    candidates = [mapped for mapped in _map_tables(gold, tables, rulings) if _counts_as_table(gold, mapped)]
    if not candidates:
        return None
    position = max(range(len(candidates)), key=lambda at: (candidates[at].fit, at))
    best = candidates[position]
    parts, rows = _join_earlier_parts(gold, best, candidates[:position])

    headers, unsure_columns = {}, set()
    for part in parts:
        for column, source in sorted(part.mapping.sources.items()):
            headers[gold.names[column]] = part.table.header[source.position]
            if not source.sure:
                unsure_columns.add(column)
    return SelectedTable(
        rows=_drop_duplicates(gold, rows) if best.fit.usable else rows,
        headers=headers,
        missing_key_columns=[name for name in gold.table.key if name not in headers],
        unsure_columns=frozenset(unsure_columns),
        doubts=[doubt for part in parts for doubt in part.mapping.doubts],
    )


def _map_tables(gold: PreparedGold, tables: Sequence[RawTable], rulings: Mapping[Doubt, Ruling]) -> list[_MappedTable]:
    """Map each table's columns. Tables with the same header share one mapping, made from all their rows."""
    rows_by_header: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for table in reversed(tables):
        rows_by_header.setdefault(table.header, []).extend(table.rows)
    headers = sorted(rows_by_header, key=lambda header: -count_named_columns(gold, header))[:_MAX_HEADERS]
    mappings = {
        header: map_columns(gold, RawTable(header, tuple(rows_by_header[header])), rulings) for header in headers
    }
    return [
        _MappedTable(table, mappings[table.header], _fit(gold, table, mappings[table.header]))
        for table in tables
        if table.header in mappings
    ]


def _fit(gold: PreparedGold, table: RawTable, mapping: ColumnMapping) -> _ColumnFit:
    return _ColumnFit(
        usable=bool(table.rows) and all(column in mapping.sources for column in gold.key),
        identified=sum(source.basis != "position" for source in mapping.sources.values()),
        mapped=len(mapping.sources),
    )


def _counts_as_table(gold: PreparedGold, mapped: _MappedTable) -> bool:
    """A `LooseTable` may be prose, so it counts only if it fits the gold's columns."""
    table, _, fit = mapped
    if not isinstance(table, LooseTable) or fit.identified >= 2:
        return True
    has_every_column = fit.identified >= 1 and fit.mapped == len(gold.names)
    return fit.usable and (has_every_column or count_named_columns(gold, table.header) > 0)


def _join_earlier_parts(
    gold: PreparedGold, best: _MappedTable, earlier: Sequence[_MappedTable]
) -> tuple[list[_MappedTable], list[AnswerRow]]:
    """The tables that make up the answer, and their rows. An earlier table that repeats a key is a draft."""
    parts = [(best, _answer_rows(gold, best))]
    keys = {row.key for row in parts[0][1]}
    for other in reversed(earlier):
        if _may_be_part_of(gold, other, best):
            rows = _answer_rows(gold, other)
            if keys.isdisjoint(row.key for row in rows):
                parts.append((other, rows))
                keys.update(row.key for row in rows)
    parts.reverse()
    return [part for part, _ in parts], [row for _, rows in parts for row in rows]


def _may_be_part_of(gold: PreparedGold, other: _MappedTable, best: _MappedTable) -> bool:
    if not (best.fit.usable and other.fit.usable) or other.fit.mapped < best.fit.mapped:
        return False
    key_is_identified = all(other.mapping.sources[column].basis != "position" for column in gold.key)
    return key_is_identified or other.table.header == best.table.header


def _answer_rows(gold: PreparedGold, mapped: _MappedTable) -> list[AnswerRow]:
    """A table's rows under the gold's columns."""
    table, sources = mapped.table, mapped.mapping.sources
    rows = [row for row, below in zip_longest(table.rows, table.rows[1:]) if not _is_group_heading(gold, row, below)]
    # All but the last key column may be left empty to imitate merged cells.
    outer_keys = sorted(sources[column].position for column in gold.key if column in sources)[: len(gold.key) - 1]
    columns: list[Sequence[str | None]] = []
    for column in range(len(gold.names)):
        if column in sources:
            position = sources[column].position
            texts = _fill_down(gold, column, [row[position] for row in rows], fill_empty=position in outer_keys)
            columns.append(_complete_values(gold, column, table.header[position], texts))
        else:
            columns.append([None] * len(rows))
    return [AnswerRow(cells, gold.key_of(_truncate(cells))) for cells in zip(*columns, strict=True)]


def _is_group_heading(gold: PreparedGold, row: tuple[str, ...], below: tuple[str, ...] | None) -> bool:
    """Whether a row, such as `| **Europe** | | |`, only heads the rows below it and names no member."""
    if len(row) < 2 or row[-1] or any(row[1:]) or not _HEADING.fullmatch(row[0][:200]):
        return False
    if not gold.mode.drop_group_headings or not below or not any(below[1:]):
        return False
    return len(gold.key) > 1 or gold.normal[gold.key[0]](row[0]) not in gold.members_by_value(gold.key[0])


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


def _drop_duplicates(gold: PreparedGold, rows: list[AnswerRow]) -> list[AnswerRow]:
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
