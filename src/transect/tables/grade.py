"""Grade a reply against a gold table. `grade_table` and `_grade_selected` hold the steps, in order."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from transect.cells import table_lexicon
from transect.records import Bounds, CellVerdict, Doubt, ExtraRow, Metrics, Ruling, Stage, Table
from transect.tables import layout_bounds, metrics
from transect.tables.cell_verdicts import CellGrader
from transect.tables.column_values import ColumnExamples
from transect.tables.extract import Caption, RawTable, extract_tables
from transect.tables.gold import PreparedGold
from transect.tables.mode import EVALUATION, REWARD
from transect.tables.possible_pairs import count_possible_pairs
from transect.tables.reshape import reshape
from transect.tables.rows.leftovers import LeftoverLists
from transect.tables.rows.match import RowMatching, RowPair, match_rows
from transect.tables.select_table import SelectedTable, select_table

__all__ = ["PreparedGold", "TableResult", "grade_table", "prepare"]


@dataclass(frozen=True)
class TableResult:
    """The fields of a wide `Grade`, and the doubts that a judge could still settle."""

    metrics: Metrics
    bounds: Bounds  # for every metric; the ends are equal when nothing is unsure
    stage: Stage  # the earliest at which the answer went wrong
    headers: dict[str, str] = field(default_factory=dict)
    unmatched_columns: tuple[str, ...] = ()
    verdicts: tuple[CellVerdict, ...] = ()
    missing_rows: tuple[int, ...] = ()
    extra_rows: tuple[ExtraRow, ...] = ()
    doubts: tuple[Doubt, ...] = ()  # tables and headers, then rows, keys and cells
    header_examples: dict[Doubt, ColumnExamples] = field(default_factory=dict)  # for each doubt about a header
    leftovers: LeftoverLists | None = None  # what the doubt about rows refers to
    flags: tuple[str, ...] = ()  # "reasoning-removed", "too-large:rows", ...


def prepare(table: Table, *, strict: bool = False, language: str | None = None, question: str = "") -> PreparedGold:
    """Do the work that all answers to one task share. `strict` selects the mode for rewards: see `mode.py`.

    `language` is the task's. If it is empty or unknown, the gold's script decides. The task's `question` may
    give other names for the columns.
    """
    return PreparedGold(table, REWARD if strict else EVALUATION, table_lexicon(table, language), question)


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Garbage collection takes a tenth of a large table's time, and grading leaves it almost nothing to free."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_gc_paused()
def grade_table(gold: PreparedGold, reply: str, rulings: Mapping[Doubt, Ruling] | None = None) -> TableResult:
    """Grade a system's whole reply. To use a judge, grade, have it rule on `.doubts`, and grade again."""
    rulings = rulings or {}
    extracted = extract_tables(reply, gold.values_with_pipes, gold.lexicon)
    tables = reshape(gold, extracted.tables, extracted.captions)
    return replace(_grade_tables(gold, tables, extracted.captions, rulings), flags=extracted.flags)


def _grade_tables(
    gold: PreparedGold, tables: Sequence[RawTable], captions: Sequence[Caption], rulings: Mapping[Doubt, Ruling]
) -> TableResult:
    """Grade the selected table, with bounds that also cover rulings on headers and on which table is the answer."""
    answer = select_table(gold, tables, captions, rulings)
    if answer is None:
        zeros = metrics.no_table(gold)
        return TableResult(zeros, metrics.exact_bounds(zeros), "no table", missing_rows=tuple(gold.members))
    result = _grade_selected(gold, answer, rulings)
    bounds = result.bounds

    selections, mappings = answer.other_selections, layout_bounds.header_outcomes(gold, answer)
    if selections is None or not layout_bounds.can_regrade(gold, answer, len(selections)):
        return replace(result, bounds=layout_bounds.within_size(gold, tables, layout_bounds.any_table(bounds)))
    if mappings is None:
        bounds = layout_bounds.any_headers(gold, answer, bounds)
    for assumed in (*selections, *(mappings or ())):
        bounds = metrics.widen(bounds, _bounds_if(gold, tables, captions, {**rulings, **assumed}))
    return replace(result, bounds=layout_bounds.within_size(gold, tables, bounds) if result.doubts else bounds)


def _bounds_if(
    gold: PreparedGold, tables: Sequence[RawTable], captions: Sequence[Caption], rulings: Mapping[Doubt, Ruling]
) -> Bounds:
    """The bounds under assumed rulings. Other tables than were first selected may have open headers of their own."""
    answer = select_table(gold, tables, captions, rulings)
    if answer is None:
        return metrics.exact_bounds(metrics.no_table(gold))
    bounds = _grade_selected(gold, answer, rulings).bounds
    return layout_bounds.any_headers(gold, answer, bounds) if answer.open_headers else bounds


def _grade_selected(gold: PreparedGold, answer: SelectedTable, rulings: Mapping[Doubt, Ruling]) -> TableResult:
    grader = CellGrader(gold, [row.cells for row in answer.rows], rulings)
    matching = match_rows(grader, answer)
    verdicts, cell_doubts = _cell_verdicts(grader, answer, matching.pairs)

    paired = [_count_paired(grader, answer, pair) for pair in matching.pairs]
    possible = count_possible_pairs(grader, answer, matching)
    most_unsure = matching.leftovers.most_pairs if matching.leftovers else 0
    if not answer.unsure_columns.isdisjoint(gold.key):  # then no pair is sure
        most_unsure += len(paired)
    scores = metrics.compute(gold, len(answer.rows), paired)
    bounds = metrics.bounds(gold, len(answer.rows), paired, possible, most_unsure)

    return TableResult(
        metrics=scores,
        bounds=metrics.widen(metrics.exact_bounds(scores), bounds),
        stage=_earliest_wrong_stage(scores),
        headers=answer.headers,
        unmatched_columns=tuple(answer.unmatched_columns),
        verdicts=verdicts,
        missing_rows=tuple(sorted(set(gold.members) - {pair.member for pair in matching.pairs})),
        extra_rows=tuple(_extra_rows(gold, answer, matching)),
        doubts=_all_doubts(answer, matching, cell_doubts),
        header_examples=answer.header_examples,
        leftovers=matching.lists,
    )


def _cell_verdicts(
    grader: CellGrader, answer: SelectedTable, pairs: Sequence[RowPair]
) -> tuple[tuple[CellVerdict, ...], set[Doubt]]:
    """A verdict on every cell of the paired rows, and the doubts among them."""
    verdicts, doubts = [], set()
    for pair in pairs:
        key_verdicts = dict(zip(grader.gold.key, pair.key_verdicts, strict=True))
        for column, text in enumerate(answer.rows[pair.row].cells):
            verdict = key_verdicts.get(column) or grader.verdict(pair.member, column, text)
            verdicts.append(grader.record(verdict, pair.member, column, text))
            if verdict.doubt:
                doubts.add(verdict.doubt)
    return tuple(verdicts), doubts


def _count_paired(grader: CellGrader, answer: SelectedTable, pair: RowPair) -> metrics.CountedPair:
    counts = grader.count(pair.member, answer.rows[pair.row].cells, answer.unsure_columns)
    sure = pair.sure and answer.unsure_columns.isdisjoint(grader.gold.key)
    return metrics.CountedPair(pair.member, pair.row, pair.scored_key_cells, counts, sure)


def _earliest_wrong_stage(scores: Metrics) -> Stage:
    if scores["item_f1"] < 1:
        return "membership"
    return "none" if scores["success"] else "cell"


def _all_doubts(answer: SelectedTable, matching: RowMatching, cell_doubts: set[Doubt]) -> tuple[Doubt, ...]:
    pairs = (*matching.pairs, *matching.possible_pairs)
    key_doubts = {verdict.doubt for pair in pairs for verdict in pair.key_verdicts if verdict.doubt}
    row_doubts = [matching.lists.doubt] if matching.lists else []
    return (*dict.fromkeys(answer.doubts), *row_doubts, *sorted(key_doubts), *sorted(cell_doubts - key_doubts))


def _extra_rows(gold: PreparedGold, answer: SelectedTable, matching: RowMatching) -> Iterator[ExtraRow]:
    """The answer's rows that were paired with no member, each with the reason."""
    paired = {pair.row for pair in matching.pairs}
    likeliest_member = {pair.row: pair.member for pair in reversed(matching.possible_pairs)}
    for position, row in enumerate(answer.rows):
        if position in paired:
            continue
        if answer.missing_key_columns:
            reason = f"the answer has no column for the key {', '.join(answer.missing_key_columns)}"
        elif position in matching.duplicates:
            reason = f"a second row for {gold.member_name(matching.duplicates[position])}"
        elif position in likeliest_member:
            reason = f"no member has this key, unless it means {gold.member_name(likeliest_member[position])}"
        elif any(row.key):
            reason = "no member has this key"
        else:
            reason = "the row has no key"
        yield ExtraRow(values=tuple(cell or "" for cell in row.cells), reason=reason)
