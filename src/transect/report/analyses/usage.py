"""Figures that set the score against its cost, tool calls and time, and against the limit on iterations."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from transect.display import count
from transect.kinds import metric_title
from transect.page.markup import Child, Html, h, join, user_text
from transect.report.boards import Board
from transect.report.charts import ScatterPoint, bar_table, figure, number, pareto_frontier, scatter, table
from transect.report.grade_summary import GradeSummary


class _UsageMeasure(NamedTuple):
    field: str  # of `Usage`
    noun: str
    axis_title: str
    number_format: str


_MEASURES = (
    _UsageMeasure("cost", "cost", "US dollars per answer", ",.4f"),
    _UsageMeasure("tool_calls", "tool calls", "Tool calls per answer", ",.1f"),
    _UsageMeasure("seconds", "time", "Seconds per answer", ",.1f"),
)


def usage_figures(board: Board, summaries: Mapping[str, GradeSummary]) -> list[Html | None]:
    """What the scores cost."""
    return [*(_score_against(measure, board, summaries) for measure in _MEASURES), _iteration_limit(board, summaries)]


def _score_against(measure: _UsageMeasure, board: Board, summaries: Mapping[str, GradeSummary]) -> Html | None:
    points = [
        ScatterPoint(rank, entry.name, used, entry.score)
        for rank, entry in enumerate(board.entries, 1)
        if entry.score and (used := summaries[entry.name].per_answer(measure.field)) is not None
    ]
    if not any(point.x for point in points):
        return None
    metric = metric_title(board.metric)
    headers = ["System", measure.axis_title, metric]
    if len(points) == 1:
        body = table(headers, [_row(points[0], measure, on_frontier=False)])
    else:
        frontier = pareto_frontier(points)
        rows = [
            [*_row(point, measure, on_frontier=point in frontier), "★ yes" if point in frontier else "no"]
            for point in points
        ]
        body = h(
            "div.chart-and-table", scatter(points, measure.axis_title, metric), table([*headers, "Frontier"], rows)
        )
    return figure(f"{metric} against {measure.noun}", body, _note(board, points), full_width=len(points) > 5)


def _row(point: ScatterPoint, measure: _UsageMeasure, *, on_frontier: bool) -> list[Child]:
    dot = h("span.dot.best" if on_frontier else "span.dot", str(point.rank))
    return [join(dot, user_text(point.name)), format(point.x, measure.number_format), number(point.score)]


def _note(board: Board, points: Sequence[ScatterPoint]) -> str:
    sentences = []
    if len(points) > 1:
        sentences.append("On the frontier, no other system scores as well for less.")
    if board.incomplete:
        sentences.append(f"Both are taken on the {count(len(board.common_tasks), 'task')} behind the leaderboard.")
    plotted = {point.name for point in points}
    if unknown := [entry.name for entry in board.entries if entry.name not in plotted]:
        sentences.append(f"Not known for every answer of {', '.join(unknown)}.")
    return " ".join(sentences)


def _iteration_limit(board: Board, summaries: Mapping[str, GradeSummary]) -> Html | None:
    estimates = {name: summary.iteration_limit.estimates() for name, summary in summaries.items()}
    limit_was_reached = any("score_if_reached" in by_name for by_name in estimates.values())
    tools_were_used = any(summary.per_answer("tool_calls") for summary in summaries.values())
    if not (limit_was_reached or tools_were_used):
        return None
    metric = metric_title(board.metric)
    captions = {
        "reached": "Answers that reached it",
        "score_if_reached": f"{metric} when they did",
        "score_otherwise": f"{metric} when they did not",
    }
    note = "Hard tasks reach the limit more often, so this does not show that the limit lowers scores."
    return bar_table("Reaching the iteration limit", captions, estimates, note)
