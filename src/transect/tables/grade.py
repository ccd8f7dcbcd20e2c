"""Grade a reply against a gold table."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from transect.records import Bounds, CellVerdict, Doubt, ExtraRow, Metrics, Ruling, Stage, Table
from transect.tables import metrics
from transect.tables.cell_verdicts import REASONS, Decider, Decision
from transect.tables.extract import RawTable, read_reply
from transect.tables.gold import Prepared
from transect.tables.reshape import arrange
from transect.tables.rows.match import Matching, Pairing, match_rows
from transect.tables.select_table import Chosen, choose

__all__ = ["Prepared", "TableResult", "grade_table", "prepare"]


@dataclass(frozen=True)
class TableResult:
    """The fields of a wide `Grade`, and what a judge should still be asked."""

    metrics: Metrics
    bounds: Bounds  # for every metric; the ends are equal when nothing is unsure
    stage: Stage
    headers: dict[str, str] = field(default_factory=dict)
    verdicts: tuple[CellVerdict, ...] = ()
    missing_rows: tuple[int, ...] = ()
    extra_rows: tuple[ExtraRow, ...] = ()
    doubts: tuple[Doubt, ...] = ()  # headers, then keys, then cells
    flags: tuple[str, ...] = ()  # "reasoning-removed", "too-large:rows", ...


def prepare(table: Table, *, strict: bool = False) -> Prepared:
    """Do the work that all answers to one task share. With `strict`, for rewards, only sure matches count."""
    return Prepared(table, strict=strict)


@contextmanager
def _without_sweeps() -> Iterator[None]:
    """Grading keeps nearly all that it makes, and searching that for garbage takes a tenth of a large table's time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_without_sweeps()
def grade_table(prepared: Prepared, reply: str, rulings: Mapping[Doubt, Ruling] | None = None) -> TableResult:
    """Grade a system's whole reply. To use a judge, grade, have it rule on `.doubts`, and repeat until none is left."""
    rulings = rulings or {}
    found, titles, flags = read_reply(reply, prepared.piped)
    tables = arrange(prepared, found, titles)
    result = _grade(prepared, tables, rulings)
    if hopes := _likeliest_headers(result):
        hoped = _grade(prepared, tables, {**rulings, **hopes}).bounds
        result = replace(result, bounds=_widen(result.bounds, hoped))
    return replace(result, flags=flags)


def _likeliest_headers(result: TableResult) -> dict[Doubt, Ruling]:
    """A yes to one candidate for each column that has no header yet: what the upper bounds must allow for."""
    hopes: dict[str, Doubt] = {}
    for doubt in result.doubts:
        used = {*result.headers.values(), *(hope.answer for hope in hopes.values())} if doubt.about == "header" else ()
        if doubt.about == "header" and doubt.column not in result.headers and doubt.answer not in used:
            hopes.setdefault(doubt.column, doubt)
    return dict.fromkeys(hopes.values(), Ruling(True, ""))


def _widen(ours: Bounds, theirs: Bounds) -> Bounds:
    return {name: (min(low, theirs[name][0]), max(high, theirs[name][1])) for name, (low, high) in ours.items()}


def _exactly(values: Metrics) -> Bounds:
    return {name: (value, value) for name, value in values.items()}


def _grade(gold: Prepared, tables: Sequence[RawTable], rulings: Mapping[Doubt, Ruling]) -> TableResult:
    chosen = choose(gold, tables, rulings)
    if chosen is None:
        zeros = metrics.no_table(gold)
        return TableResult(zeros, _exactly(zeros), "no table", missing_rows=tuple(gold.members))
    decider = Decider(gold, [row.cells for row in chosen.rows], rulings)
    keyed = all(gold.names[column] in chosen.headers for column in gold.key)
    matching = match_rows(decider, chosen.rows) if keyed else Matching([], [], {})
    pairs = sorted(matching.pairs, key=lambda pair: pair.member)
    scored = _count(decider, chosen, pairs)
    rivals = [
        metrics.Scored(member, row, _known(key), decider.estimate(member, chosen.rows[row].cells), False)
        for member, row, key in matching.open
    ]
    values = metrics.measure(gold, len(chosen.rows), scored)
    bounds = metrics.bounds(gold, len(chosen.rows), scored, rivals)
    verdicts, cells = _verdicts(decider, chosen, pairs)
    keys = {part.doubt for pair in (*pairs, *matching.open) for part in pair.key if part.doubt}
    return TableResult(
        values,
        _widen(_exactly(values), bounds),
        "membership" if values["item_f1"] < 1 else "none" if values["success"] else "cell",
        chosen.headers,
        verdicts,
        tuple(sorted(set(gold.members) - {pair.member for pair in pairs})),
        tuple(_extra_rows(gold, chosen, matching)),
        (*dict.fromkeys(chosen.doubts), *sorted(keys), *sorted(cells - keys)),
    )


def _count(decider: Decider, chosen: Chosen, pairs: Sequence[Pairing]) -> list[metrics.Scored]:
    sure_columns = chosen.unsure_columns.isdisjoint(decider.gold.key)
    return [
        metrics.Scored(
            pair.member,
            pair.row,
            _known(pair.key),
            decider.counts(pair.member, chosen.rows[pair.row].cells, chosen.unsure_columns),
            pair.sure and sure_columns,
        )
        for pair in pairs
    ]


def _known(key: Sequence[Decision]) -> int:
    return sum(part.status != "unscored" for part in key)


def _verdicts(decider: Decider, chosen: Chosen, pairs: Sequence[Pairing]) -> tuple[tuple[CellVerdict, ...], set[Doubt]]:
    """A verdict on every cell of the matched rows, and the doubts among them."""
    gold, verdicts, doubts = decider.gold, [], set()
    columns = [(name, compared.kind) for name, compared in zip(gold.names, gold.comparators, strict=True)]
    for member, row, parts in pairs:
        key = dict(zip(gold.key, parts, strict=True))
        for at, text in enumerate(chosen.rows[row].cells):
            status, sure, rule, doubt, ruling = key.get(at) or decider.cell(member, at, text)
            name, kind = columns[at]
            verdict = CellVerdict(
                row=member,
                column=name,
                gold=gold.rows[member][at],
                answer=text or "",
                status=status,
                rule=rule,
                kind=kind,
                sure=sure,
            )
            if ruling:
                verdict = verdict.replace(by=ruling.by, person=ruling.person, reason=ruling.reason)
            elif rule in REASONS:
                verdict = verdict.replace(reason=REASONS[rule])
            verdicts.append(verdict)
            if doubt:
                doubts.add(doubt)
    return tuple(verdicts), doubts


def _extra_rows(gold: Prepared, chosen: Chosen, matching: Matching) -> Iterator[ExtraRow]:
    matched = {pair.row for pair in matching.pairs}
    doubted = {pair.row: pair.member for pair in reversed(matching.open)}
    lacking = [name for name in gold.table.key if name not in chosen.headers]

    def name(member: int) -> str:
        return " / ".join(gold.rows[member][column] for column in sorted(gold.key))

    for at, row in enumerate(chosen.rows):
        if at in matched:
            continue
        if lacking:
            reason = f"the answer has no column for the key {', '.join(lacking)}"
        elif at in matching.seconds:
            reason = f"a second row for {name(matching.seconds[at])}"
        elif at in doubted:
            reason = f"no member has this key, unless it means {name(doubted[at])}"
        else:
            reason = "no member has this key" if any(row.key) else "the row has no key"
        yield ExtraRow(values=tuple(cell or "" for cell in row.cells), reason=reason)
