"""A history in a terminal."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from transect.cli.output.terminal import VERDICT_STYLES, plain, print_table, say
from transect.display import count, interval, p_value, percent
from transect.history.timeline import History, Series, Version
from transect.kinds import metric_title

_MAX_TASKS = 20
_MAX_SCORES = 10


def print_history(history: History) -> None:
    """Print each series' versions, then what moved."""
    for series in history.series:
        _print_versions(series)
        _print_tasks(series)
        say()
    for note in history.notes:
        say(note, "yellow")
    say("A change is paired with the version before. Its p, unlike its interval, is corrected for their number.", "dim")


def _print_versions(series: Series) -> None:
    title = f"{metric_title(series.metric)} of {series.name}" if series.name else metric_title(series.metric)
    headers = ["Version", "Tasks", metric_title(series.metric), "Change", "p", "Verdict"]
    print_table(headers, map(_row, series.versions), title=f"{title} over {count(len(series.versions), 'version')}")
    if any(version.marks or version.slices for version in series.versions):
        say()
    for version in series.versions:
        for mark in version.marks:
            say(f"{version.label}: {mark}.", "yellow")
        for one in version.slices:
            say(f"{version.label}: {one}.", VERDICT_STYLES[one.verdict])


def _row(version: Version) -> list[str | Text]:
    tasks = f"{version.graded:,}" + (f" of {version.asked:,}" if version.graded < version.asked else "")
    change = version.change
    test = [interval(change.difference, signed=True), p_value(change.corrected_p_value)] if change else ["", ""]
    verdict, words = version.outcome
    return [version.label, tasks, interval(version.score), *test, plain(words, VERDICT_STYLES[verdict])]


def _print_tasks(series: Series) -> None:
    failing = [
        [task.task_id, task.since, percent(task.before), percent(task.after), _scores(task.scores)]
        for task in series.newly_failing
    ]
    _print_list("Tasks that newly fail", ["Task", "Since", "Before", "After", "Latest scores"], failing)
    flaky = [[task.task_id, str(task.flips), _scores(task.scores)] for task in series.flaky]
    _print_list("Flaky tasks", ["Task", "Flips", "Latest scores"], flaky)


def _print_list(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    say()
    if not rows:
        say(f"{title}: none.")
        return
    print_table(headers, rows[:_MAX_TASKS], title=f"{title}: {len(rows):,}")
    if len(rows) > _MAX_TASKS:
        say(f"--json lists the other {len(rows) - _MAX_TASKS:,}.", "dim")


def _scores(scores: Mapping[str, float]) -> str:
    return " ".join(f"{percent(score, digits=0):>3}" for score in list(scores.values())[-_MAX_SCORES:])
