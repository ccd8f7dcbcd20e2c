"""Figures of a history: the score over time, each version's change, and the tasks to look at."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from transect.display import count, p_value, truncate
from transect.errors import InputError
from transect.history.folders import look_like_versions
from transect.history.timeline import History, Series, Version, read_history
from transect.kinds import metric_title
from transect.page.markup import Child, Html, h, join, user_text
from transect.report.boards import Board
from transect.report.charts import figure, number, table
from transect.report.formatting import percent
from transect.store.results import find_systems

_TONES = {"better": "up", "worse": "down", "unclear": "muted"}
_MAX_ROWS = 12  # the rest are folded
_MAX_SCORES = 10
_TOP, _BOTTOM = 14, 184  # of the plot, in pixels
_CHART_NOTE = (
    "Vertical lines are 95% intervals. A change is paired with the version before, and only its p-value is corrected "
    "for the number of versions. A dashed line marks a change of benchmark, judge or scoring."
)


def report_history(folder: Path, others: Sequence[Path]) -> History | None:
    """The history of `others` and then `folder`. With no others, of its systems if they are versions of one."""
    if others:
        return read_history([*others, folder])
    with suppress(InputError):  # such as when nothing is graded yet
        systems = find_systems(folder)
        if len(systems) > 1 and look_like_versions(systems):
            return read_history([folder])
    return None


def series_on(board: Board, history: History | None) -> list[Series]:
    """The series that are shown with a board: those whose latest version in this report is on it."""
    found = []
    for series in history.series if history else ():
        own = {entry.saved.folder.resolve() for entry in board.entries}
        beside = {folder.parent for folder in own}
        here = [path for version in series.versions if (path := Path(version.folder).resolve()).parent in beside]
        if series.kind == board.kind and here and here[-1] in own:
            found.append(series)
    return found


def history_figures(board: Board, series: Series, notes: Sequence[str]) -> list[Html]:
    """The chart with its table, then the tasks that newly fail and the flaky ones, if there are any."""
    title = metric_title(series.metric) + (f" of {series.name}" if series.name else "") + " over time"
    headers = ["Version", metric_title(series.metric), "Change"]
    rows = [_version_row(version) for version in reversed(series.versions)]
    body = join(_chart(series, title), _events(series), _folded_table(headers, rows, "text.versions"))
    figures = [figure(title, body, " ".join([_CHART_NOTE, *notes]), full_width=True)]
    if failing := [
        [_task(board, task.task_id), user_text(task.since), _scores(task.scores)] for task in series.newly_failing
    ]:
        note = "Each fell by more than this history's noise, and has stayed down."
        figures.append(
            figure("Tasks that newly fail", _folded_table(["Task", "Since", "Latest scores"], failing), note)
        )
    if flaky := [[_task(board, task.task_id), str(task.flips), _scores(task.scores)] for task in series.flaky]:
        note = "Each goes up and down by more than this history's noise, between versions or repeats."
        figures.append(figure("Flaky tasks", _folded_table(["Task", "Flips", "Latest scores"], flaky), note))
    return figures


def _folded_table(headers: Sequence[str], rows: Sequence[Sequence[Child]], classes: str = "text") -> Html:
    rest = rows[_MAX_ROWS:]
    more = h("details", h("summary", f"{len(rest):,} more"), table(headers, rest, classes)) if rest else None
    return join(table(headers, rows[:_MAX_ROWS], classes), more)


def _version_row(version: Version) -> list[Child]:
    tasks = (
        h("small", f"{version.graded:,} of {count(version.asked, 'task')}") if version.graded < version.asked else None
    )
    verdict, words = version.outcome
    change = h("span.muted", words or "–")
    if found := version.change:
        p = p_value(found.corrected_p_value, labelled=True)
        change = join(number(found.difference, signed=True), h(f"small.outcome.{_TONES[verdict]}", f" {p}; {words}"))
    return [join(user_text(version.label), tasks), number(version.score), change]


def _events(series: Series) -> Html | None:
    items = []
    for version in reversed(series.versions):
        label = h("b", user_text(version.label))
        items += [h("li", label, ": ", user_text(f"{mark}.")) for mark in version.marks]
        items += [
            h("li", label, ": ", h(f"span.{_TONES[one.verdict]}", user_text(f"{one}."))) for one in version.slices
        ]
    return h("ul.events", items) if items else None


def _task(board: Board, task_id: str) -> Html:
    if task_id not in board.tasks:
        return user_text(task_id)
    return h("a", user_text(task_id), href=board.link("task", id=task_id))


def _scores(scores: Mapping[str, float]) -> Html:
    """A small bar for each of a task's latest scores."""
    latest = list(scores.items())[-_MAX_SCORES:]
    bars = [
        h(
            "g",
            h("title", f"{version}: {percent(score)}"),
            h("rect.track", x=10 * at, width=8, height=20),
            h("rect.fill", x=10 * at, y=round(20 - 20 * score, 1), width=8, height=round(20 * score, 1)),
        )
        for at, (version, score) in enumerate(latest)
    ]
    label = ", ".join(percent(score) for _, score in latest)
    return h("svg.task-scores", bars, width=10 * len(latest), height=20, role="img", aria_label=label)


def _chart(series: Series, title: str) -> Html:
    """Positions across are percentages, so that the chart fits any width and its text keeps its size."""
    versions = series.versions
    scores = [version.score for version in versions if version.score]
    ends = [end for score in scores for end in (score.low, score.value, score.high) if end is not None]
    low = min(math.floor(10 * min(ends)), 9) / 10
    high = max(math.ceil(10 * max(ends)) / 10, low + 0.1)

    def x(at: float) -> str:
        return f"{100 * (at + 0.5) / len(versions):.2f}%"

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - low) / (high - low), 1)

    shapes = []
    for tick in (low, (low + high) / 2, high):
        shapes.append(h("line.gridline", x1=0, x2="100%", y1=y(tick), y2=y(tick)))
        shapes.append(h("text", f"{100 * tick:.0f}", x=-6, y=y(tick) + 4, text_anchor="end"))
    points = [(at, version, version.score) for at, version in enumerate(versions) if version.score]
    for (start, _, before), (at, version, after) in pairwise(points):
        if version.marks:
            shapes.append(h("line.mark", x1=x(at - 0.5), x2=x(at - 0.5), y1=0, y2=_BOTTOM))
        else:
            shapes.append(h("line.step", x1=x(start), x2=x(at), y1=y(before.value), y2=y(after.value)))
    for at, version, score in points:
        span = None
        if score.low is not None and score.high is not None:
            span = h("line", x1=x(at), x2=x(at), y1=y(score.low), y2=y(score.high))
        dot = h("circle", cx=x(at), cy=y(score.value), r=4 if len(versions) <= 30 else 2)
        tone = _TONES[version.outcome[0]]
        shapes.append(h(f"g.version.{tone}", h("title", f"{version.label}: {percent(score.value)}"), span, dot))
    for at, version in enumerate(versions):
        shapes.append(_version_label(version.label, at, len(versions), x(at)))
    return h("div.history", h("svg", shapes, width="100%", height=_BOTTOM + 22, role="img", aria_label=title))


def _version_label(label: str, at: int, versions: int, x: str) -> Html:
    """About ten labels where there is room, and only the first and the last on a narrow screen."""
    place = {"y": _BOTTOM + 18}
    every = math.ceil(versions / 10)
    labels = []
    if (versions - 1 - at) % every == 0:
        labels.append(h("text.roomy", truncate(label, 12), x=x, text_anchor="middle", **place))
    if at in (0, versions - 1):
        anchor = "end" if at else "start"
        labels.append(h("text.narrow", truncate(label, 20), x="100%" if at else 0, text_anchor=anchor, **place))
    return join(labels)
