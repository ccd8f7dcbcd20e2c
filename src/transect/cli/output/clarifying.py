"""The table on tasks with a hidden context, in a terminal."""

from collections.abc import Sequence

from transect.cli.output.terminal import print_table, say
from transect.display import interval
from transect.kinds import KINDS, metric_title
from transect.records import TaskKind
from transect.score.leaderboard import Standing


def print_clarifying(kind: TaskKind, systems: Sequence[Standing]) -> None:
    """Print how often each system asked, and its score beside its floor and its ceiling."""
    rows = [
        [
            system.name,
            f"{result.tasks:,}",
            interval(result.asked),
            f"{result.questions:.1f}",
            interval(result.floor.score if result.floor else None),
            interval(result.score),
            interval(result.ceiling.score if result.ceiling else None),
        ]
        for system in systems
        for result in system.clarifying
        if result.kind == kind
    ]
    if rows:
        headers = [
            "System",
            "Tasks",
            "Asked",
            "Questions",
            "Floor",
            metric_title(KINDS[kind].ranking_metric),
            "Ceiling",
        ]
        print_table(headers, rows, title="Tasks with a hidden context (%, 95% interval)", label_columns=1)
        say()
