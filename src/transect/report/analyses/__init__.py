"""The figures that explain a board's scores. `analyses` lists their sections in order.

A function for one figure returns None if there is no data for it, and the figure is then left out.
"""

from collections.abc import Mapping

from transect.page.markup import Html
from transect.report.analyses.clarifying import clarifying_figure
from transect.report.analyses.facets import facet_figures
from transect.report.analyses.grading import grading_figures
from transect.report.analyses.losses import loss_figures, trace_figures
from transect.report.analyses.turns import turn_figures
from transect.report.analyses.usage import usage_figures
from transect.report.boards import Board
from transect.report.grade_summary import GradeSummary


def analyses(board: Board, summaries: Mapping[str, GradeSummary], *, gold: bool) -> dict[str, list[Html]]:
    """The figures of each section, by its title. `summaries` is by system. Without `gold`, no criterion is quoted."""
    sections = {
        "Revision": turn_figures(board),
        "Where points are lost": loss_figures(board, summaries, gold=gold),
        "Which tasks are hard": facet_figures(board),
        "Clarifying questions": [clarifying_figure(board)],
        "What the traces show": trace_figures(summaries),
        "Cost and effort": usage_figures(board, summaries),
        "How much depends on the grading": grading_figures(board, summaries),
    }
    return {title: list(filter(None, figures)) for title, figures in sections.items() if any(figures)}
