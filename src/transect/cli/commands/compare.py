"""`transect compare`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from transect.cli.options.common import Json
from transect.errors import InputError

if TYPE_CHECKING:
    from transect.score.compare import Comparison


def register(app: typer.Typer) -> None:
    app.command()(compare)


def compare(
    a: Annotated[Path, typer.Argument(metavar="DIR/A", help="The results of the system to beat.")],
    b: Annotated[Path, typer.Argument(metavar="DIR/B", help="The results of the candidate.")],
    metric: Annotated[
        str | None, typer.Option("--metric", metavar="NAME", help="Default: row_f1, or score for deep tasks.")
    ] = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if B is worse than A, or lacks tasks that A has.")
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option("--margin", metavar="POINTS", help="Exit 1 unless B is shown to be within this many points of A."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether B really beats A, task by task."""
    from transect.cli.output.terminal import print_json, warn
    from transect.score import compare as systems
    from transect.store.results import find_system

    if margin is not None and not (math.isfinite(margin) and 0 <= margin <= 100):
        raise InputError("--margin is in percentage points, from 0 to 100", remedy="Write --margin 2, for example.")
    result = systems.compare(find_system(a), find_system(b), metric)
    gated = fail_if_worse or margin is not None
    refusal = result.gate_failure(None if margin is None else margin / 100) if gated else None
    if as_json:
        print_json(result.model_dump(mode="json") | ({"gate_failure": refusal} if gated else {}))
    else:
        print_comparison(result)
    if refusal:
        warn(f"The gate fails: {refusal}.")
        raise typer.Exit(1)


def print_comparison(result: "Comparison") -> None:
    from transect.cli.output.terminal import print_table, say
    from transect.display import interval, percent
    from transect.kinds import metric_title

    title = metric_title(result.metric)
    finding, style = {
        "better": (f"{result.b} is better than {result.a}.", "bold green"),
        "worse": (f"{result.b} is worse than {result.a}.", "bold red"),
        "unclear": (f"It is unclear whether {result.b} or {result.a} is better.", "bold"),
    }[result.verdict]
    say(finding, style)
    say(f"{title}, B minus A: {interval(result.difference, signed=True, digits=2)} points, {_p(result.p_value)}")
    say(f"  A  {interval(result.a_score, digits=2)}  {result.a}\n  B  {interval(result.b_score, digits=2)}  {result.b}")
    say(f"On {result.tasks} paired tasks, B wins {result.wins}, ties {result.ties} and loses {result.losses}.")
    if result.detectable is not None:
        say(f"The smallest difference that these tasks could detect is about {percent(result.detectable)} points.")
    if result.judges:
        say()
        views = [
            [v.judge, interval(v.difference, signed=True, digits=2), _p(v.p_value), v.verdict] for v in result.judges
        ]
        print_table(["Judge", "B minus A", "", "Verdict"], views)
    if result.moved:
        say()
        moves = [[m.task_id, percent(m.a), percent(m.b), percent(m.b - m.a, signed=True)] for m in result.moved]
        print_table(["Task", "A", "B", "Change"], moves, title="Moved most")
    say()
    for who, tasks in ((result.b, result.only_a), (result.a, result.only_b), ("Each system", result.neither)):
        if tasks:
            say(f"{who} lacks a grade for {len(tasks)} of the tasks, such as {tasks[0]}: not compared.", "yellow")
    for note in result.notes:
        say(note, "yellow")
    say(f"Signature: {result.signature}", "dim")


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
