"""Figures on where points are lost, and on what the traces say about the losses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import assert_never

from transect.display import count
from transect.kinds import KINDS, metric_title
from transect.page.markup import Child, Html, h, join, user_text
from transect.records import Rubric
from transect.report.analyses.short_answers import confidence_figures, outcome_figure
from transect.report.boards import Board
from transect.report.charts import Segment, bar_table, figure, stacked_bars, table
from transect.report.grade_summary import ALL_AXES, GradeSummary
from transect.rubrics.score import positive_weight

_MAX_CRITERIA = 10
_LEVELS = {
    "item_f1": "members found",
    "column_f1": "their cells right",
    "row_f1": "whole rows right",
    "success": "whole tables right",
}
_STAGES = {
    "no table": Segment("No table", "grey"),
    "entity": Segment("Wrong entity", "violet"),
    "membership": Segment("Members", "red"),
    "cell": Segment("A cell", "amber"),
    "none": Segment("All right", "teal"),
}
_CELL_STATUSES = {
    "right": Segment("Right", "teal"),
    "blank": Segment("Blank", "grey"),
    "no column": Segment("No column matched", "amber"),
    "wrong": Segment("Wrong", "red"),
}
_CELL_ORIGINS = {
    "never retrieved": Segment("Never retrieved", "grey"),
    "retrieved but misread": Segment("Retrieved, misread", "red"),
    "retrieved but left out": Segment("Retrieved, left out", "amber"),
}
_CELL_SUPPORT = {
    ("right", True): Segment("Right, on a page", "teal"),
    ("right", False): Segment("Right, on none", "grey"),
    ("wrong", True): Segment("Wrong, on a page", "amber"),
    ("wrong", False): Segment("Wrong, on none", "red"),
}
_CITATION_STATUSES = {
    "seen": Segment("Seen", "teal"),
    "never opened": Segment("Never opened", "red"),
    "unreachable": Segment("Unreachable", "grey"),
}
_CITATION_SUPPORT = {True: Segment("Supported", "teal"), False: Segment("Not supported", "red")}


def loss_figures(board: Board, summaries: Mapping[str, GradeSummary], *, gold: bool) -> list[Html | None]:
    """Where the systems lose points. The figures depend on the kind of task."""
    match board.kind:
        case "wide":
            return _table_losses(board, summaries)
        case "deep":
            return _report_losses(board, summaries, gold=gold)
        case "short":
            return _short_answer_losses(board)
        case _:
            assert_never(board.kind)


def trace_figures(summaries: Mapping[str, GradeSummary]) -> list[Html | None]:
    """Cells and citations, checked against the pages that each system was shown."""
    return [
        stacked_bars(
            "Why cells were lost",
            _CELL_ORIGINS,
            {name: summary.cell_origins for name, summary in summaries.items()},
            "Percent and number of lost cells, by whether the trace held the gold.",
        ),
        stacked_bars(
            "Where values came from",
            _CELL_SUPPORT,
            {name: summary.cell_support for name, summary in summaries.items()},
            "Percent and number of cells, by whether a page in the trace contains their value.",
        ),
        stacked_bars(
            "Citations",
            _CITATION_STATUSES,
            {name: summary.citation_statuses for name, summary in summaries.items()},
            "Percent and number of cited URLs, checked against the trace.",
        ),
        stacked_bars(
            "Do the cited pages support the claims?",
            _CITATION_SUPPORT,
            {name: summary.citation_support for name, summary in summaries.items()},
            "Percent and number of citations that a judge read.",
        ),
    ]


def _table_losses(board: Board, summaries: Mapping[str, GradeSummary]) -> list[Html | None]:
    return [
        bar_table(
            "From members to whole tables",
            {metric: join(metric_title(metric), h("small", meaning)) for metric, meaning in _LEVELS.items()},
            {entry.name: entry.standing.metrics for entry in board.entries},
            "Column-F1 looks only at the members that were found, and is 0 for an answer that found none.",
        ),
        _metrics_figure(
            board,
            "Precision and recall",
            ("item_precision", "item_recall", "row_precision", "row_recall"),
            "Low recall is rows left out; low precision is rows that are not right.",
        ),
        stacked_bars(
            "The first stage that failed",
            _STAGES,
            {name: summary.stages for name, summary in summaries.items()},
            "Percent and number of answers. “Members” means that a row was missing or extra.",
        ),
        stacked_bars(
            "Blank against wrong",
            _CELL_STATUSES,
            {name: summary.cell_statuses for name, summary in summaries.items()},
            "Percent and number of attribute cells, in the rows that matched a member.",
        ),
        _right_by_cell_kind(summaries),
        _best_of_repeats(board, [board.metric]),
    ]


def _short_answer_losses(board: Board) -> list[Html | None]:
    note = "Low recall is items left out; low precision is items that do not belong. One value is a set of one."
    return [
        outcome_figure(board),
        _metrics_figure(board, "Precision and recall", ("set_precision", "set_recall", "set_f1"), note),
        *confidence_figures(board),
        _best_of_repeats(board, [board.metric]),
    ]


def _report_losses(board: Board, summaries: Mapping[str, GradeSummary], *, gold: bool) -> list[Html | None]:
    axes = board.metrics_starting_with("axis:")
    return [
        _metrics_figure(board, "Score by axis", axes, "The share of each axis's weight that was earned."),
        _negative_criteria_met(summaries),
        _costliest_negative_criteria(board, summaries) if gold else None,
        _best_of_repeats(board, KINDS[board.kind].best_of_n_metrics),
    ]


def _metrics_figure(board: Board, title: str, metrics: Iterable[str], note: str) -> Html | None:
    captions = {metric: user_text(metric_title(metric)) for metric in metrics}
    return bar_table(title, captions, {entry.name: entry.standing.metrics for entry in board.entries}, note)


def _best_of_repeats(board: Board, metrics: Iterable[str]) -> Html | None:
    wanted = set(metrics)
    best = [name for name in board.metrics_starting_with("max@") if name.partition(":")[2] in wanted]
    if not best:
        return None
    shown = [board.metric, *best, *board.metrics_starting_with("pass@")]
    return _metrics_figure(
        board, "Best of the repeats", shown, "The mean over repeats, beside each task's best repeat."
    )


def _right_by_cell_kind(summaries: Mapping[str, GradeSummary]) -> Html | None:
    estimates = {name: summary.right_by_cell_kind.estimates() for name, summary in summaries.items()}
    kinds = sorted({kind for by_kind in estimates.values() for kind in by_kind})
    captions = {kind: "URL" if kind == "url" else kind.capitalize() for kind in kinds}
    note = "Attribute cells of matched rows, as a mean over tasks. A kind that one task has gets no interval."
    return bar_table("Cells right, by kind", captions, estimates, note)


def _negative_criteria_met(summaries: Mapping[str, GradeSummary]) -> Html | None:
    estimates = {name: summary.negative_criteria.estimates() for name, summary in summaries.items()}
    axes = sorted({axis for by_axis in estimates.values() for axis in by_axis})
    captions = {axis: user_text("All axes" if axis == ALL_AXES else metric_title(axis)) for axis in axes}
    note = "The share of a task's negative criteria that a report met. Lower is better."
    return bar_table("Negative criteria met", captions, estimates, note)


def _costliest_negative_criteria(board: Board, summaries: Mapping[str, GradeSummary]) -> Html | None:
    shares: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)  # of each system's repeats that met it
    for entry in board.entries:
        for (task, criterion_id), times in summaries[entry.name].times_negative_met.items():
            shares[task, criterion_id][entry.name] = times / entry.tally.tasks[task].repeats
    if not (shares and board.benchmark):
        return None
    costs_and_rows: list[tuple[float, list[Child]]] = []
    for (task, criterion_id), systems in shares.items():
        rubric = board.benchmark.by_id[task].gold
        assert isinstance(rubric, Rubric)
        criterion = next(criterion for criterion in rubric.criteria if criterion.id == criterion_id)
        share_of_score = min(-criterion.weight / (positive_weight(rubric.criteria) or 1.0), 1.0)
        link = board.link("task", id=task, system=max(systems, key=systems.__getitem__), show="negativeMet")
        met_by = ", ".join(systems) if len(systems) <= 2 else f"{len(systems)} of {len(board.entries)} systems"
        row: list[Child] = [h("a", user_text(criterion.text), href=link), f"−{-criterion.weight:g}", user_text(met_by)]
        costs_and_rows.append((share_of_score * sum(systems.values()), row))
    rows = [row for _, row in sorted(costs_and_rows, key=lambda pair: -pair[0])[:_MAX_CRITERIA]]
    total = count(len(costs_and_rows), "negative criterion", "negative criteria")
    note = f"{len(rows)} of the {total} met, by share of the task's weight and by how often."
    body = table(["Criterion", "Weight", "Met by"], rows, "text.negative-criteria")
    return figure("The costliest negative criteria", body, note, full_width=True)
