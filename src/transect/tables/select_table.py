"""Select the tables that are the answer, among those in a reply.

The answer is the last table that best fits the gold's columns, with any other parts of it. A table that the reply sets
aside, for reference or as a list of exclusions, is passed over. Where several tables could be the answer, each raises a
doubt, and rulings decide.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from transect.cells.lexicon import word_pattern
from transect.records import Doubt, Ruling
from transect.tables.answer_rows import AnswerRow, answer_rows, drop_duplicates
from transect.tables.caption_units import stated_units
from transect.tables.column_values import ColumnExamples
from transect.tables.columns import ColumnMapping, count_named_columns, data_width, map_columns
from transect.tables.extract import Caption, LooseTable, RawTable
from transect.tables.gold import Key, PreparedGold

__all__ = ["AnswerRow", "SelectedTable", "select_table"]

_MAX_HEADERS = 30  # distinct header rows in one reply whose columns are mapped
_MAX_OPEN_TABLES = 6  # for which every combination of rulings is tried
_MAX_TABLES_IN_DOUBT = 100  # the last ones
_MAX_TITLE = 30  # characters of a line that is a title, and not a paragraph
_SHOWN_ROWS = 3
_SHOWN_NEIGHBOURS = 3  # on each side of a table, whose captions are shown with it
_BRACKETED = re.compile(r"[(（][^()（）]*[)）]")
_ASIDE = word_pattern("<tables.aside.reference+tables.aside.exclusions+tables.aside.not_these:word>", re.IGNORECASE)
_FINAL = word_pattern("<tables.aside.final:word>", re.IGNORECASE)


class SelectedTable(NamedTuple):
    """The rows to grade, how their columns were mapped, and what rulings could change about that."""

    rows: list[AnswerRow]  # in the reply's order, with no two equal after normalisation
    headers: dict[str, str]  # the answer's header for each gold column that it has
    unmatched_columns: list[str]  # its other headers
    missing_key_columns: list[str]
    unsure_columns: frozenset[int]  # gold columns whose mapping is a guess
    doubts: list[Doubt]  # about tables, then about headers
    header_examples: dict[Doubt, ColumnExamples]
    open_headers: list[dict[int, list[Doubt]]]  # `ColumnMapping.open_headers`, for each header row that has any
    guessed_headers: set[Doubt]
    other_selections: list[dict[Doubt, Ruling]] | None  # rulings that select other tables. None if there are too many


class _ColumnFit(NamedTuple):
    """How well a table fits the gold's columns. As tuples, a better fit compares greater."""

    usable: bool  # it has rows, and every column of the key
    identified: int  # columns mapped by more than their position
    mapped: int


@dataclass(eq=False)
class _Candidate:
    """A table of the reply, with its columns mapped."""

    gold: PreparedGold
    position: int  # among the reply's tables
    table: RawTable
    caption: Caption
    mapping: ColumnMapping
    aside: bool = False  # the reply gives it for reference, or as a list of exclusions

    @cached_property
    def fit(self) -> _ColumnFit:
        sources = self.mapping.sources
        return _ColumnFit(
            usable=bool(self.table.rows) and all(column in sources for column in self.gold.key),
            identified=sum(source.basis != "position" for source in sources.values()),
            mapped=len(sources),
        )

    @cached_property
    def rows(self) -> list[AnswerRow]:
        return answer_rows(self.gold, self.table, self.mapping, stated_units(self.gold, self.caption))

    @cached_property
    def keys(self) -> set[Key]:
        return {row.key for row in self.rows} if self.fit.usable else set()

    @property
    def key_is_identified(self) -> bool:
        return self.fit.usable and all(self.mapping.sources[column].basis != "position" for column in self.gold.key)


def select_table(
    gold: PreparedGold, tables: Sequence[RawTable], captions: Sequence[Caption], rulings: Mapping[Doubt, Ruling]
) -> SelectedTable | None:
    """The answer among a reply's tables. None if there is no table."""
    candidates = [each for each in _map_tables(gold, tables, captions, rulings) if _counts_as_table(each)]
    if not candidates:
        return None
    rivals = _rivals(candidates)
    if len(rivals) == 1:
        return _selected(gold, rivals, [], [])
    parts = _choose(rivals, {})
    if not gold.mode.accept_unsure:
        return _selected(gold, parts, [], [])

    sure = _sure_parts(rivals, parts)
    doubts = {each: _doubt(each, tables, captions) for each in rivals[-_MAX_TABLES_IN_DOUBT:] if each not in sure}
    ruled = {each: rulings[doubt].match for each, doubt in doubts.items() if doubt in rulings}
    parts = _choose(rivals, ruled, sure) if ruled else parts
    still_open = {each: doubt for each, doubt in doubts.items() if each not in ruled}
    if len(still_open) > _MAX_OPEN_TABLES:
        return _selected(gold, parts, list(still_open.values()), None)
    selections: dict[tuple[_Candidate, ...], dict[Doubt, Ruling]] = {}
    for matches in product((True, False), repeat=len(still_open)):
        assumed = dict(zip(still_open, matches, strict=True))
        if assumed and (other := _choose(rivals, ruled | assumed, sure)) != parts:
            selections[tuple(other)] = {doubts[each]: Ruling(match, "") for each, match in assumed.items()}
    return _selected(gold, parts, list(still_open.values()), list(selections.values()))


def _selected(
    gold: PreparedGold, parts: list[_Candidate], doubts: list[Doubt], others: list[dict[Doubt, Ruling]] | None
) -> SelectedTable:
    mappings = {part.table.header: part.mapping for part in parts}
    headers, unsure_columns = {}, set()
    for header, mapping in mappings.items():
        for column, source in sorted(mapping.sources.items()):
            headers[gold.names[column]] = header[source.position]
            if not source.sure:
                unsure_columns.add(column)
    rows = [row for part in parts for row in part.rows]
    return SelectedTable(
        rows=drop_duplicates(gold, rows) if all(part.fit.usable for part in parts) else rows,
        headers=headers,
        unmatched_columns=list(dict.fromkeys(text for mapping in mappings.values() for text in mapping.unmatched)),
        missing_key_columns=[name for name in gold.table.key if name not in headers],
        unsure_columns=frozenset(unsure_columns),
        doubts=[*doubts, *(doubt for mapping in mappings.values() for doubt in mapping.doubts)],
        header_examples={doubt: values for mapping in mappings.values() for doubt, values in mapping.examples.items()},
        open_headers=[mapping.open_headers for mapping in mappings.values() if mapping.open_headers],
        guessed_headers={doubt for mapping in mappings.values() for doubt in mapping.guessed},
        other_selections=others,
    )


def _map_tables(
    gold: PreparedGold, tables: Sequence[RawTable], captions: Sequence[Caption], rulings: Mapping[Doubt, Ruling]
) -> list[_Candidate]:
    """Map each table's columns. Tables with the same header share one mapping, made from all their rows."""
    rows_by_header: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for table in reversed(tables):
        rows_by_header.setdefault(table.header, []).extend(table.rows)
    headers = sorted(rows_by_header, key=lambda header: -count_named_columns(gold, header))[:_MAX_HEADERS]
    mappings = {
        header: map_columns(gold, RawTable(header, tuple(rows_by_header[header])), rulings) for header in headers
    }
    return [
        _Candidate(gold, position, table, captions[position], mappings[table.header])
        for position, table in enumerate(tables)
        if table.header in mappings
    ]


def _counts_as_table(candidate: _Candidate) -> bool:
    """A `LooseTable` may be prose, so it counts only if it fits the gold's columns."""
    gold, table, fit = candidate.gold, candidate.table, candidate.fit
    if not isinstance(table, LooseTable) or (table.rows and fit.identified >= 2):
        return True
    has_every_column = fit.identified >= 1 and fit.mapped == len(gold.names)
    return fit.usable and (has_every_column or count_named_columns(gold, table.header) > 0)


def _rivals(candidates: list[_Candidate]) -> list[_Candidate]:
    """The tables that could be the answer or a part of it, in the reply's order. Of equal tables, the last."""
    if len(candidates) == 1:
        return candidates
    distinct: dict[RawTable, _Candidate] = {}
    for each in candidates:
        earlier = distinct.pop(each.table, None)
        each.aside = _is_set_aside(each, first=each is candidates[0]) and (earlier is None or earlier.aside)
        distinct[each.table] = each
    best = max(distinct.values(), key=lambda each: (each.fit, each.position))
    return [each for each in distinct.values() if each is best or _could_be_answer(each, best)]


def _could_be_answer(other: _Candidate, best: _Candidate) -> bool:
    gold = other.gold
    if not other.table.rows:
        return False
    if other.table.header == best.table.header:
        return True
    if other.key_is_identified and other.fit.identified > max(len(gold.key), best.fit.identified / 2):
        return True
    if data_width(gold, other.table.header) < min(data_width(gold, best.table.header), len(gold.names)):
        return other.key_is_identified and other.fit.mapped >= best.fit.mapped
    return other.fit.identified > 0 or best.aside or not _lists_members(best)


def _lists_members(candidate: _Candidate) -> bool:
    """Whether most of a table's keys are the gold's, or hold a value of the gold that the caption supplied."""
    gold, keys = candidate.gold, candidate.keys
    if len(gold.key) > 1 and any(
        len(values := {key[part] for key in keys}) == 1 < len(keys) and values <= gold.members_by_value(column).keys()
        for part, column in enumerate(gold.key)
    ):
        return True
    return 2 * len(keys & gold.members_by_key.keys()) > len(keys)


def _is_set_aside(candidate: _Candidate, *, first: bool) -> bool:
    """Whether a caption gives its table for reference or as exclusions."""
    caption, lexicon = candidate.caption, candidate.gold.lexicon
    texts = [caption.heading]
    for line in caption.lines[-2:]:
        is_title = len(line) <= _MAX_TITLE and not line.endswith((".", "。"))
        # An introduction, or the prose under a heading, often says what the answer itself leaves out.
        may_introduce_answer = (first or bool(caption.heading)) and _lists_members(candidate)
        if is_title or (line == caption.lines[-1] and not may_introduce_answer and (not first or line[-1] in ":：")):
            texts.append(line)
    text = "\n".join(texts)
    if _FINAL(lexicon).search(text):
        return False
    # "Europe (Russia excluded)" is a part of the answer.
    anywhere, outside = (
        {word.lower() for word in _ASIDE(lexicon).findall(it)} for it in (text, _BRACKETED.sub("", text))
    )
    return bool(
        anywhere & lexicon.word_set("tables.aside.reference") or outside & lexicon.word_set("tables.aside.exclusions")
    )


def _choose(
    rivals: list[_Candidate], ruled: Mapping[_Candidate, bool], sure: Collection[_Candidate] = ()
) -> list[_Candidate]:
    """The tables that make up the answer. If rulings reject them all, the rules' choice stands."""
    allowed = [each for each in rivals if ruled.get(each, True)]
    if not allowed:
        return _choose(rivals, {})

    def preference(each: _Candidate) -> tuple[bool, bool, _ColumnFit, int]:
        # What is set aside follows what it is set aside from.
        order = -each.position if each.aside else each.position
        return each in ruled or each in sure, each.key_is_identified and not each.aside, each.fit, order

    best = max(allowed, key=preference)
    parts, keys = [best], set(best.keys)
    for other in reversed(allowed):
        if other is best:
            continue
        if other in ruled or other in sure:  # two parts may share a few rows, but two versions of a table share most
            joins = 2 * len(keys & other.keys) <= min(len(keys), len(other.keys))
        else:  # a table that repeats a key is a draft
            joins = not other.aside and _may_be_part_of(other, best) and keys.isdisjoint(other.keys)
        if joins:
            parts.append(other)
            keys |= other.keys
    return sorted(parts, key=lambda part: part.position)


def _may_be_part_of(other: _Candidate, best: _Candidate) -> bool:
    if not (best.fit.usable and other.fit.usable) or other.fit.mapped < best.fit.mapped:
        return False
    return other.key_is_identified or other.table.header == best.table.header


def _sure_parts(rivals: list[_Candidate], parts: list[_Candidate]) -> set[_Candidate]:
    """The parts that need no ruling: they list members, and no other table repeats one or may be their real version."""
    if len(parts) < len(rivals):
        others = [each for each in rivals if each not in parts]
        if not all(each.aside and each.key_is_identified for each in others):
            return set()
        repeated = {key for each in others for key in each.keys}
        parts = [part for part in parts if repeated.isdisjoint(part.keys)]
    return {part for part in parts if not part.aside and _lists_members(part)}


def _doubt(candidate: _Candidate, tables: Sequence[RawTable], captions: Sequence[Caption]) -> Doubt:
    """The question whether a table is the answer. It holds all that a judge needs, and nothing of the gold's values."""
    position, table = candidate.position, candidate.table
    lines = [f"Table {position + 1} of {len(tables)}, with {len(table.rows)} rows."]
    lines.append(f"Text above it: {candidate.caption.text[-500:]}")
    lines += [" | ".join(cell[:60] for cell in row[:12]) for row in (table.header, *table.rows[:_SHOWN_ROWS])]
    for other in range(max(0, position - _SHOWN_NEIGHBOURS), min(len(tables), position + _SHOWN_NEIGHBOURS + 1)):
        if other != position:
            lines.append(
                f"Text above table {other + 1} ({len(tables[other].rows)} rows): {captions[other].text[-200:]}"
            )
    if captions[-1].below:
        lines.append(f"Text below the last table: {captions[-1].below}")
    return Doubt("table", "", ", ".join(candidate.gold.names), "\n".join(lines))
