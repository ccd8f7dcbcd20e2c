"""Choose, among the tables of a reply, the rows to grade."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from transect.cells import with_unit
from transect.records import Doubt, Ruling
from transect.tables.cell_verdicts import MAX_CELL_CHARACTERS, Cells
from transect.tables.columns import HeaderMap, count_named, map_headers
from transect.tables.extract import LooseTable, RawTable
from transect.tables.gold import Key, Prepared

_MOST_HEADERS = 30  # different ones in a reply that are worth mapping
_DITTO = frozenset(["〃", "″", "同上", "상동", "위와 같음", "ditto", "same as above"])
_NUMBERED = re.compile(r"^\d{1,5}(?:[.)] |、)(?=[^\d\s])")
_MONTH = re.compile(r"\d\d? ?[月월]份?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?", re.IGNORECASE)
_HEADING = re.compile(r"\*\*[^*]+\*\*|#+ .+")


class Row(NamedTuple):
    cells: Cells
    key: Key


class Chosen(NamedTuple):
    rows: list[Row]  # in the reply's order, with no two equal after normalisation
    headers: dict[str, str]
    unsure_columns: frozenset[int]
    doubts: list[Doubt]


class _Fit(NamedTuple):
    """How well a table fits the gold's columns. A larger one is better."""

    usable: bool  # it has rows, and every column of the key
    founded: int  # columns mapped by more than their position
    mapped: int


def choose(gold: Prepared, tables: Sequence[RawTable], rulings: Mapping[Doubt, Ruling]) -> Chosen | None:
    """The last table that fits the columns best, joined with earlier ones that share no key with it."""
    maps = _map_all(gold, tables, rulings)
    fits = [(table, _fit(gold, table, maps[table.header])) for table in tables if table.header in maps]
    fits = [(table, fit) for table, fit in fits if not isinstance(table, LooseTable) or _is_real(gold, table, fit)]
    if not fits:
        return None
    last = max(range(len(fits)), key=lambda at: (fits[at][1], at))
    table, best = fits[last]
    parts = [(table, _project(gold, table, maps[table.header]))]
    keys = {row.key for row in parts[0][1]}
    for table, fit in reversed(fits[:last]):
        founded = all(found.basis != "position" for at, found in maps[table.header].sources.items() if at in gold.key)
        if best.usable and fit.usable and fit.mapped >= best.mapped and (founded or table.header == parts[0][0].header):
            rows = _project(gold, table, maps[table.header])
            if keys.isdisjoint(row.key for row in rows):
                parts.append((table, rows))
                keys.update(row.key for row in rows)
    parts.reverse()
    used = [(table.header, maps[table.header]) for table, _ in parts]
    return Chosen(
        _distinct(gold, [row for _, rows in parts for row in rows], keyed=best.usable),
        {gold.names[at]: header[found.sources[at].at] for header, found in used for at in sorted(found.sources)},
        frozenset(column for _, found in used for column, source in found.sources.items() if not source.sure),
        [doubt for _, found in used for doubt in found.doubts],
    )


def _map_all(
    gold: Prepared, tables: Sequence[RawTable], rulings: Mapping[Doubt, Ruling]
) -> dict[tuple[str, ...], HeaderMap]:
    """Tables under one header share one mapping, made from all their rows."""
    pooled: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for table in reversed(tables):
        pooled.setdefault(table.header, []).extend(table.rows)
    headers = sorted(pooled, key=lambda header: -count_named(gold, header))[:_MOST_HEADERS]
    return {header: map_headers(gold, RawTable(header, tuple(pooled[header])), rulings) for header in headers}


def _fit(gold: Prepared, table: RawTable, found: HeaderMap) -> _Fit:
    usable = bool(table.rows) and all(column in found.sources for column in gold.key)
    return _Fit(usable, sum(source.basis != "position" for source in found.sources.values()), len(found.sources))


def _is_real(gold: Prepared, table: RawTable, fit: _Fit) -> bool:
    """Whether text that only looks like a table is one."""
    whole = fit.founded >= 1 and fit.mapped == len(gold.names)
    return fit.founded >= 2 or (fit.usable and (whole or count_named(gold, table.header) > 0))


def _project(gold: Prepared, table: RawTable, found: HeaderMap) -> list[Row]:
    """A table's rows under the gold's columns."""
    rows = [row for row, below in zip_longest(table.rows, table.rows[1:]) if not _is_heading(gold, row, below)]
    leading = sorted(found.sources[at].at for at in gold.key if at in found.sources)[: len(gold.key) - 1]
    columns: list[Sequence[str | None]] = []
    for column, name in enumerate(gold.names):
        if column not in found.sources:
            columns.append([None] * len(rows))
            continue
        at = found.sources[column].at
        texts = _fill_down(gold, column, [row[at] for row in rows], merged=at in leading)
        if column in gold.key:
            texts = _add_year(gold, column, _unnumber(gold, column, texts))
        if table.header[at] != name:
            texts = [with_unit(text, table.header[at], name) if len(text) < 100 else text for text in texts]
        columns.append(texts)
    return [Row(cells, gold.key_of(_clipped(cells))) for cells in zip(*columns, strict=True)]


def _is_heading(gold: Prepared, row: tuple[str, ...], below: tuple[str, ...] | None) -> bool:
    """A row such as `| **Europe** | | |`, which heads a group and names no member.

    Dropping only those that are no members would make guesses in bold free, so a reward drops none.
    """
    if len(row) < 2 or row[-1] or any(row[1:]) or not _HEADING.fullmatch(row[0][:200]):
        return False
    if gold.strict or not below or not any(below[1:]):
        return False
    return len(gold.key) > 1 or gold.normal[gold.key[0]](row[0]) not in gold.index(gold.key[0])


def _fill_down(gold: Prepared, column: int, texts: list[str], *, merged: bool) -> list[str]:
    """Spell out ditto marks, and the empty cells by which a grid's leading columns imitate merged ones."""
    marks = {text for text in set(texts) if len(text) < 20 and (text.lower() in _DITTO or (merged and not text))}
    if marks:
        marks -= {row[column].strip() for row in gold.rows}
        for at in range(1, len(texts)):
            if texts[at] in marks:
                texts[at] = texts[at - 1]
    return texts


def _unnumber(gold: Prepared, column: int, texts: list[str]) -> list[str]:
    """Drop the "1. ", "2. " that an answer put before every member."""
    if all(map(_NUMBERED.match, texts)) and not any(_NUMBERED.match(row[column]) for row in gold.rows):
        return [_NUMBERED.sub("", text) for text in texts]
    return texts


def _add_year(gold: Prepared, column: int, texts: list[str]) -> list[str]:
    """Where every member falls in one year, "March" or "3月" alone names one."""
    if gold.strict or not all(map(_MONTH.fullmatch, texts)):
        return texts
    years = {key[:5] for key in gold.index(column)}
    if len(years) > 1 or not re.fullmatch(r"\d{4}-", year := years.pop()):
        return texts
    return [
        f"{text} {year[:4]}" if text.isascii() else f"{year[:4]}{'년 ' if '월' in text else '年'}{text}"
        for text in texts
    ]


def _clipped(cells: Cells) -> Cells:
    return tuple([cell and cell[:MAX_CELL_CHARACTERS] for cell in cells])


def _distinct(gold: Prepared, rows: list[Row], *, keyed: bool) -> list[Row]:
    """Rows equal after normalisation count once. Only rows that share a key need normalising."""
    first: dict[Key, Row] = {}
    seen: dict[Key, set[tuple[str, ...]]] = {}
    kept = []
    for row in rows:
        if keyed and first.setdefault(row.key, row) is not row:
            forms = seen.get(row.key) or seen.setdefault(row.key, {gold.normal_row(_clipped(first[row.key].cells))})
            form = gold.normal_row(_clipped(row.cells))
            if form in forms:
                continue
            forms.add(form)
        kept.append(row)
    return kept
