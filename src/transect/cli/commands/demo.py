"""`transect demo`."""

from pathlib import Path
from typing import Annotated

import typer

_DEFAULT_FOLDER = Path("demo")


def demo(
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Write the example and its results here.")
    ] = _DEFAULT_FOLDER,
) -> None:
    """Try Transect on a small example.

    This needs no API key and no network.
    """
    from transect.api.demo import run_demo
    from transect.cli.output.comparison import print_comparison
    from transect.cli.output.leaderboard import print_leaderboard
    from transect.cli.output.terminal import say
    from transect.report.html import write_report
    from transect.score.compare import compare
    from transect.score.leaderboard import leaderboard
    from transect.store.results import find_system, find_systems

    results = run_demo(out)
    say(
        "baseline and improved are model-written samples. lookup, which uses no model, has just searched a small"
        " model-written corpus for the tables. One task is vague on purpose, and only improved asks what it means."
        f" All of it is in {out / 'examples'}.\n"
    )
    # The sentence above says what the board's table and notes on that task would. The report has them in full.
    board = leaderboard(find_systems(results))
    print_leaderboard(board.replace(systems=tuple(one.replace(clarifying=(), notes=()) for one in board.systems)))
    say()
    print_comparison(compare(find_system(results / "baseline"), find_system(results / "improved")))
    say(f"\nSee one answer's lost points:\n  transect show {results / 'baseline'} apollo-landings")
    say(f"Open the report:\n  {write_report(results)}", "bold")
