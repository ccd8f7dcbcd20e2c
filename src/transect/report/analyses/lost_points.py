"""Figures that group one system's lost points, beside those of the system that it is best compared with."""

from collections.abc import Sequence
from pathlib import Path

from transect.display import count, truncate
from transect.history.timeline import Series
from transect.kinds import metric_title
from transect.page.markup import Child, Html, h, join, user_text
from transect.report.boards import Board, BoardEntry
from transect.report.charts import figure, table
from transect.report.formatting import percent
from transect.score.lost_points import LossGroup, LossGrouping, lost_points
from transect.score.tally import Tally
from transect.store.results import SavedSystem

_MAX_GROUPS = 6


def lost_point_sections(board: Board, series: Sequence[Series], *, gold: bool) -> dict[str, list[Html]]:
    """One section, by its title, or none if no points are lost."""
    before, entry, names = _pair(board, series)
    tasks = [task for task in entry.scores if before is None or task in before.graded]
    judges = entry.tally.scoring.signature.panel(board.kind)
    lost = lost_points(before.saved if before else None, entry.saved, board.kind, tasks, judges=judges, gold=gold)
    note = f"Points of {metric_title(lost.metric)}, on {count(len(tasks), 'task')}."
    if before:
        note += f" New ones are those that {names[1]} loses where {names[0]} does not."
    figures = [_figure(board, entry, grouping, names, note) for grouping in lost.groupings]
    title = f"What {names[1]} loses, against {names[0]}" if before else f"What {names[0]} loses"
    return {title: figures} if figures else {}


def _pair(board: Board, series: Sequence[Series]) -> tuple[Tally | None, BoardEntry, list[str]]:
    """A, B and their names: a history's latest version and the one before, or the runner-up and the leader."""
    entries = {entry.saved.folder.resolve(): entry for entry in board.entries}
    for one in series:
        by_label = {version.label: version for version in one.versions}
        for version in reversed(one.versions):
            entry = entries.get(Path(version.folder).resolve())
            if entry and version.change and not version.marks:
                previous = by_label[version.change.previous]
                return Tally(SavedSystem(Path(previous.folder))), entry, [previous.label, version.label]
    if board.ranked:
        leader, runner_up = board.entries[:2]
        return leader.tally, runner_up, [leader.name, runner_up.name]
    return None, board.entries[0], [board.entries[0].name]


def _figure(board: Board, entry: BoardEntry, grouping: LossGrouping, names: Sequence[str], note: str) -> Html:
    is_pair = len(names) > 1
    shown = grouping.groups[:_MAX_GROUPS]
    rows: list[list[Child]] = [
        [_caption(board, entry, group), *map(percent, (group.a, group.b, group.new) if is_pair else (group.b,))]
        for group in shown
    ]
    if more := len(grouping.groups) - len(shown) + grouping.more:
        note += f" {count(more, 'more group is', 'more groups are')} not shown."
    headers = [grouping.title, *map(user_text, names), *(["New"] if is_pair else [])]
    return figure(f"By {grouping.title.lower()}", table(headers, rows, "text.lost-points"), user_text(note))


def _caption(board: Board, entry: BoardEntry, group: LossGroup) -> Html:
    examples = []
    for example in group.examples[:2]:
        text = example.task_id if example.subject == group.name else str(example)
        link = board.link("task", id=example.task_id, system=entry.name)
        examples.append(h("small", h("a", user_text(text), href=link)))
    return join(user_text(truncate(group.name, 200)), examples)
