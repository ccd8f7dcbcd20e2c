"""What moved when a results folder was scored again."""

from collections.abc import Sequence

from transect.cli.output.terminal import print_table, say
from transect.display import percent
from transect.kinds import KINDS, metric_title
from transect.score.rescore import Move

_MAX_TASKS = 10


def print_moves(moves: Sequence[Move]) -> None:
    """Print each system's score before and after, and the tasks that moved the most."""
    say()
    if not any(move.changed for move in moves):
        say("No score moved on the tasks that are graded both before and after.")
    else:
        title = "What moved (%, on the tasks that are graded both before and after)"
        headers = ["System", "Metric", "Before", "After", "Change", "Tasks", "Up", "Down"]
        print_table(headers, map(_system_row, moves), title=title)
        say()
        _print_tasks(moves)
    causes = {(part, *pair): None for move in moves for part, pair in move.other_causes.items()}
    for part, before, after in causes:
        say(f"Besides the gold, {part} has changed: it was {before}, and is {after}.", "yellow")


def _system_row(move: Move) -> list[str]:
    up = sum(task.after > task.before for task in move.changed)
    counts = [f"{number:,}" for number in (move.tasks, up, len(move.changed) - up)]
    return [move.system, metric_title(move.metric), *_change(move, move.before, move.after), *counts]


def _print_tasks(moves: Sequence[Move]) -> None:
    changed = [(move, task) for move in moves for task in move.changed]
    changed.sort(key=lambda pair: -abs(pair[1].after - pair[1].before))
    rows = [[task.task_id, move.system, *_change(move, task.before, task.after)] for move, task in changed[:_MAX_TASKS]]
    print_table(["Task", "System", "Before", "After", "Change"], rows)
    if len(changed) > _MAX_TASKS:
        say(f"and {len(changed) - _MAX_TASKS:,} smaller changes")


def _change(move: Move, before: float, after: float) -> list[str]:
    digits = KINDS[move.kind].digits
    return [
        percent(before, digits=digits),
        percent(after, digits=digits),
        percent(after - before, signed=True, digits=digits),
    ]
