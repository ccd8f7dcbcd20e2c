"""`transect history`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import JsonOption


def history(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...", help="Results folders, systems' folders or a folder of results folders, the oldest first."
        ),
    ],
    metric: Annotated[
        str | None,
        typer.Option("--metric", metavar="NAME", help="The metric to follow (default: each kind's ranking metric)."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            "--by",
            metavar="FIELD",
            help="Watch the slices of this field (default: category, tier, language, source and size). Repeatable.",
        ),
    ] = None,
    by_date: Annotated[
        bool, typer.Option("--by-date", help="Order the versions by when they were run, or else scored.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show scores over time, flaky tasks and tasks that newly fail.

    Folders keep the order given, except that night-2 goes before night-10 in an alphabetical list. The systems of one
    folder are ordered by when they were run, or else by name.
    """
    from transect.cli.output.history import print_history
    from transect.cli.output.terminal import print_json
    from transect.history.timeline import read_history

    result = read_history(folders, metric, by=by or (), by_date=by_date)
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print_history(result)
