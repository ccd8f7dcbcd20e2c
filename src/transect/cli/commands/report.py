"""`transect report`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import ResultsArgument
from transect.errors import InputError


def report(
    folder: ResultsArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            metavar="FILE",
            help="The file to write: .html, .md (a summary), or .csv or .xlsx (one row for each answer).",
        ),
    ] = None,
    no_gold: Annotated[
        bool, typer.Option("--no-gold", help="Leave questions, gold, rubrics, answers and traces out of the file.")
    ] = False,
    history: Annotated[
        list[Path] | None,
        typer.Option(
            "--history",
            metavar="DIR",
            help="Draw the history of these earlier results, or a folder of them. Repeatable.",
        ),
    ] = None,
) -> None:
    """Write the report of a results folder.

    By default this is DIR/report.html, one file that opens offline.
    """
    from transect.cli.output.terminal import say
    from transect.report.boards import read_results
    from transect.report.exports import write_markdown, write_scores
    from transect.report.html import warn_of_revealing_ids, write_report

    if out is None or out.suffix.lower() in (".html", ".htm"):
        out = write_report(folder, gold=not no_gold, out=out, history=history or ())
    elif history:
        raise InputError("only the HTML report draws a history", path=out, remedy="Use `transect history --json`.")
    elif out.suffix.lower() == ".md":
        write_markdown(folder, out, gold=not no_gold)
    elif out.suffix.lower() in (".csv", ".xlsx"):
        write_scores(folder, out)
        if no_gold:
            warn_of_revealing_ids(read_results(folder), out)
    else:
        raise InputError(
            "this name does not say what to write", path=out, remedy="End it in .html, .md, .csv or .xlsx."
        )
    say(f"Wrote {out}")
