"""Figures on how much of a score depends on unsure rules and on the judges."""

from collections.abc import Mapping
from typing import assert_never

from transect.kinds import metric_title
from transect.page.markup import Child, Html, h, user_text
from transect.records import TaskKind
from transect.report.boards import Board
from transect.report.charts import bar_table, figure, number, table
from transect.report.formatting import percent
from transect.report.grade_summary import GradeSummary
from transect.stats.paired import paired_difference

_MAX_FLAGS = 8  # for each system


def grading_figures(board: Board, summaries: Mapping[str, GradeSummary]) -> list[Html | None]:
    """The bounds of each score, what the judges changed, and the flagged answers."""
    return [_bounds(board), _effect_of_judge(board), _score_by_judge(board), _flags(board, summaries)]


def _bounds(board: Board) -> Html | None:
    rows: list[list[Child]] = []
    for entry in board.entries:
        bounds = entry.standing.bounds.get(board.metric)
        if bounds and bounds.high - bounds.low > 1e-12:
            score = entry.standing.metrics.get(board.metric)
            value = h("b", percent(score.value if score else None))
            rows.append([user_text(entry.name), percent(bounds.low), value, percent(bounds.high)])
    if not rows:
        return None
    body = table(["System", "Lowest", metric_title(board.metric), "Highest"], rows)
    return figure("What is not settled", body, _bounds_note(board.kind))


def _bounds_note(kind: TaskKind) -> str:
    match kind:
        case "wide":
            return "If every unsure cell and key went against the system, or for it. A judge (--judge) settles them."
        case "short":
            return "If every unsure answer went against the system, or for it. A judge (--judge) settles them."
        case "deep":
            return "If every missing verdict went against the system, or for it. The ends include the ungraded tasks."
        case _:
            assert_never(kind)


def _effect_of_judge(board: Board) -> Html | None:
    metric = board.metric
    rows: list[list[Child]] = []
    for entry in board.entries:
        if before := entry.standing.rule_metrics.get(metric):
            by_rules = [entry.tally.tasks[task].rules.get().get(metric, score) for task, score in entry.scores.items()]
            change = paired_difference(by_rules, list(entry.scores.values())).estimate
            after = entry.standing.metrics[metric]
            rows.append([user_text(entry.name), number(before), number(after), number(change, signed=True)])
    if not rows:
        return None
    body = table(["System", "Rules alone", "With the judge", "Change"], rows, "stacked")
    note = f"{metric_title(metric)} before and after a judge ruled on what the rules were unsure of."
    return figure("The judge's effect", body, note)


def _score_by_judge(board: Board) -> Html | None:
    metric = board.metric
    scores = {
        entry.name: {judge: metrics[metric] for judge, metrics in entry.standing.judges.items() if metric in metrics}
        for entry in board.entries
    }
    captions = {judge: user_text(judge) for by_judge in scores.values() for judge in by_judge}
    note = "A lead that holds under every judge is the safer one."
    return bar_table(f"{metric_title(metric)} by judge", captions, scores, note)


def _flags(board: Board, summaries: Mapping[str, GradeSummary]) -> Html | None:
    rows: list[list[Child]] = []
    for name, summary in summaries.items():
        link = board.link("tasks", system=name, outcome="flagged")
        for flag, answers in summary.flags.most_common(_MAX_FLAGS):
            rows.append([user_text(name), h("code", flag), h("a", f"{answers:,} of {summary.answers:,}", href=link)])
    return figure("Flagged answers", table(["System", "Flag", "Answers"], rows)) if rows else None
