"""Figures that break the score down by a facet of the tasks, such as their tier or language."""

from collections import defaultdict
from collections.abc import Sequence

from transect.display import count
from transect.kinds import metric_title
from transect.page.markup import Html, h, join, user_text
from transect.report.boards import Board
from transect.report.charts import bar_table
from transect.report.formatting import facet_title

_MAX_GROUPS = 30
_CONFOUNDED = 0.25  # the gap between two tiers' shares of cross-source tasks from which a warning is given


def facet_figures(board: Board) -> list[Html | None]:
    """One figure for each facet in which the board's tasks differ."""
    return [_score_by_facet(board, facet) for facet in board.facets]


def _score_by_facet(board: Board, facet: str) -> Html | None:
    groups: dict[str, list[str]] = {value: [] for value in board.facets[facet]}
    for task, facets in board.tasks.items():
        if facet in facets:
            groups[facets[facet]].append(task)
    largest = set(sorted(groups, key=lambda value: -len(groups[value]))[:_MAX_GROUPS])
    shown = {value: tasks for value, tasks in groups.items() if value in largest}
    captions = {
        value: join(
            h("a", user_text(value), href=board.link("tasks", **{f"by.{facet}": value})),
            h("small", _graded_tasks(board, tasks)),
        )
        for value, tasks in shown.items()
    }
    scores = {
        entry.name: {value: score for value, tasks in shown.items() if (score := entry.score_on(tasks))}
        for entry in board.entries
    }
    title = f"{metric_title(board.metric)} by {facet_title(facet, board.kind).lower()}"
    return bar_table(title, captions, scores, _note(board, facet, len(groups)))


def _graded_tasks(board: Board, tasks: Sequence[str]) -> str:
    """How many of a group's tasks its scores rest on: "12 tasks", or "3 to 5 of 12 tasks graded"."""
    graded = [sum(task in entry.scores for task in tasks) for entry in board.entries]
    fewest, most, total = min(graded), max(graded), count(len(tasks), "task")
    if fewest == len(tasks):
        return total
    return f"{fewest:,} of {total} graded" if fewest == most else f"{fewest:,} to {most:,} of {total} graded"


def _note(board: Board, facet: str, groups: int) -> str:
    sentences = []
    if facet == "size":
        sentences.append("Set size is the number of gold rows.")
    if groups > _MAX_GROUPS:
        sentences.append(f"These are the {_MAX_GROUPS} largest of {groups:,} groups.")
    if board.incomplete:
        sentences.append("Each system counts the tasks that it has a grade for.")
    if facet in ("tier", "source") and (warning := _confounding_warning(board)):
        sentences.append(warning)
    return " ".join(sentences)


def _confounding_warning(board: Board) -> str:
    """A sentence if the tiers differ much in their share of cross-source tasks. Otherwise empty."""
    cross_source: dict[str, list[bool]] = defaultdict(list)
    for facets in board.tasks.values():
        if "tier" in facets and "source" in facets:
            cross_source[facets["tier"]].append(facets["source"] == "cross-source")
    share = {tier: sum(tasks) / len(tasks) for tier, tasks in cross_source.items()}
    if not share or max(share.values()) - min(share.values()) < _CONFOUNDED:
        return ""
    most, least = max(share, key=share.__getitem__), min(share, key=share.__getitem__)
    return (
        f"Tier and source go together here ({share[most]:.0%} of {most} tasks are cross-source, against "
        f"{share[least]:.0%} of {least}), so their effects cannot be told apart."
    )
