"""The figure on tasks with a hidden context."""

from transect.kinds import metric_title
from transect.page.markup import Child, Html, h, join, user_text
from transect.report.boards import Board
from transect.report.charts import figure, number, table
from transect.score.clarifying import ReferenceRun

_NOTE = (
    "On the tasks that have a hidden context. The floor is the same system with no questions allowed, and the ceiling "
    "is the same system with the context in its prompt. A dash means that no such run is in this folder."
)


def clarifying_figure(board: Board) -> Html | None:
    """How often each system asked, and its score beside its floor and its ceiling."""
    rows: list[list[Child]] = [
        [
            user_text(entry.name),
            f"{result.tasks:,}",
            number(result.asked),
            f"{result.questions:.1f}",
            _reference(result.floor),
            number(result.score),
            _reference(result.ceiling),
        ]
        for entry in board.entries
        for result in entry.standing.clarifying
        if result.kind == board.kind
    ]
    if not rows:
        return None
    metric = metric_title(board.metric)
    headers = ["System", "Tasks", "Asked", "Questions per answer", "Floor", metric, "Ceiling"]
    return figure(f"{metric} when the system may ask", table(headers, rows), _NOTE, full_width=True)


def _reference(run: ReferenceRun | None) -> Html:
    return join(number(run.score), h("br"), h("small", user_text(run.name))) if run else number(None)
