"""The options that `score` and `eval` share. A command under `@score_options` gets them as `job_options`."""

from typing import Annotated, Any

import typer

from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_HELP


def _options(
    judges: Annotated[
        list[str] | None, typer.Option("--judge", metavar="MODEL", help=f"{MODEL_HELP} Repeat it for a panel.")
    ] = None,
    protocol: Annotated[
        str,
        typer.Option(
            "--protocol",
            metavar="NAME",
            help="How reports are judged: report-first, which caches well, or draco, the published way.",
        ),
    ] = "report-first",
    passes: Annotated[
        int | None,
        typer.Option("--passes", min=1, metavar="N", help="Judge each report N times (default 1; 5 for draco)."),
    ] = None,
    criteria_per_call: Annotated[
        int, typer.Option("--criteria-per-call", min=1, metavar="N", help="Judge N criteria in one call.")
    ] = 1,
    by: Annotated[
        list[str] | None,
        typer.Option("--by", metavar="FIELD", help="Break scores down by a task field, such as tier. Repeatable."),
    ] = None,
) -> dict[str, Any]:
    """Fields of a `ScoreJob`."""
    return {
        "judges": judges or (),
        "protocol": protocol,
        "passes": passes,
        "criteria_per_call": criteria_per_call,
        "by": by or (),
    }


score_options = option_group("job_options", _options)
