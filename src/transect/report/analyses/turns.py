"""The figure on answers that were revised: each turn's score, and what it fixed and broke."""

from transect.kinds import metric_title
from transect.page.markup import Child, Html, h, join, user_text
from transect.records import Estimate
from transect.report.boards import Board
from transect.report.charts import figure, number, table

_NOTE = (
    "Fixed is the share of the criteria or cells that failed at the turn before and now pass. Broken is the share of "
    "those that passed and now fail, a judge's noise included. Intervals are over tasks. All other figures are of "
    "turn 1. A task's page shows two turns side by side."
)


def turn_figures(board: Board) -> list[Html | None]:
    """A table with a row for each system and turn."""
    rows: list[list[Child]] = [
        [
            join(user_text(entry.name), f", turn {turn.turn}"),
            f"{turn.tasks:,}",
            number(turn.estimate),
            number(turn.change, signed=True),
            _share(turn.fixed, turn.failing_before, turn.fixed_share),
            _share(turn.broken, turn.passing_before, turn.broken_share),
        ]
        for entry in board.entries
        for turn in entry.standing.turns
        if turn.kind == board.kind
    ]
    if not rows:
        return []
    title = metric_title(board.metric)
    body = table(["System", "Tasks", title, "Change", "Fixed", "Broken"], rows, "stacked")
    return [figure(f"{title} by turn", body, _NOTE, full_width=True)]


def _share(hits: int, total: int, share: Estimate | None) -> Html:
    return join(number(share), h("small", f" {hits:,} of {total:,}") if share else None)
