"""A comparison of two systems in a terminal."""

from transect.cli.output.regressions import print_lost_points, print_slices
from transect.cli.output.terminal import print_table, say
from transect.display import count, interval, p_value, percent
from transect.kinds import metric_title
from transect.records import Estimate
from transect.score.compare import Comparison
from transect.score.early_stop import EarlyStop


def print_comparison(result: Comparison) -> None:
    """Print which system is better, the evidence for it, and what was left out."""
    conclusion, style = {
        "better": (f"{result.b} is better than {result.a}.", "bold green"),
        "worse": (f"{result.b} is worse than {result.a}.", "bold red"),
        "unclear": (f"It is unclear whether {result.b} or {result.a} is better.", "bold"),
    }[result.verdict]
    say(conclusion, style)
    if result.stop_early:
        _print_stop(result, result.stop_early)
    p = p_value(result.p_value, labelled=True)
    say(f"{metric_title(result.metric)}, B minus A: {_signed(result.difference)} points, {p}")
    say(f"  A  {interval(result.a_score, digits=2)}  {result.a}")
    say(f"  B  {interval(result.b_score, digits=2)}  {result.b}")
    say(f"On {result.tasks} paired tasks, B wins {result.wins}, ties {result.ties} and loses {result.losses}.")
    if result.detectable is not None:
        say(f"The smallest difference that these tasks could detect is about {percent(result.detectable)} points.")
    if result.judges:
        say()
        rows = [
            [view.judge, _signed(view.difference), p_value(view.p_value, labelled=True), view.verdict]
            for view in result.judges
        ]
        print_table(["Judge", "B minus A", "", "Verdict"], rows)
    print_slices(result.slices)
    if result.moved:
        say()
        rows = [
            [task.task_id, percent(task.a), percent(task.b), percent(task.b - task.a, signed=True)]
            for task in result.moved
        ]
        print_table(["Task", "A", "B", "Change"], rows, title="Largest changes")
    if result.lost_points:
        print_lost_points(result.lost_points)
    say()
    for who, tasks in ((result.b, result.only_a), (result.a, result.only_b), ("Each system", result.neither)):
        if tasks:
            say(f"{who} lacks a grade for {len(tasks)} of the tasks, such as {tasks[0]}: not compared.", "yellow")
    for note in result.notes:
        say(note, "yellow")
    say(f"Signature: {result.signature}", "dim")


def _print_stop(result: Comparison, stop: EarlyStop) -> None:
    if stop.reason == "within-margin" and stop.margin is not None:
        say(f"{result.b} is shown to be no more than {100 * stop.margin:g} points below {result.a}.", "bold green")
    name = result.b if stop.side == "b" else result.a
    progress = f"after {stop.tasks:,} of {stop.planned:,} tasks"
    if not stop.not_run:
        say(f"{name} was run with --stop-early, and needed all its tasks.")
    elif stop.reason:
        cost = f" and about ${stop.saved_cost:,.2f}" if stop.saved_cost else ""
        say(f"{name} stopped early, {progress}. That saved {count(len(stop.not_run), 'task')}{cost}.")
    elif stop.side == "a":
        say(f"{name} stopped early, {progress}. To finish it, repeat its command without --stop-early.", "yellow")
    else:
        say(f"{name} has no verdict {progress}. `transect eval --against` goes on from there.", "yellow")
    say("The interval and the p-value allow for the repeated looks.", "dim")


def _signed(difference: Estimate) -> str:
    return interval(difference, signed=True, digits=2)
