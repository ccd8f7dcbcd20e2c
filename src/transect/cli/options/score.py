"""The options that `score` and `eval` share. A command under `@score_options` gets them as `job_options`."""

from typing import Annotated, Any

import typer

from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_FORMAT


def _job_options(
    judges: Annotated[
        list[str] | None,
        typer.Option(
            "--judge", metavar="MODEL", help=f"The judge. {MODEL_FORMAT} Repeat the option for a panel of judges."
        ),
    ] = None,
    protocol: Annotated[
        str,
        typer.Option(
            "--protocol",
            metavar="NAME",
            help="How reports are judged: report-first, which suits prompt caching, or draco, as in DRACO's paper.",
        ),
    ] = "report-first",
    passes: Annotated[
        int | None,
        typer.Option("--passes", min=1, metavar="N", help="Judge each report N times (default: 1, or 5 for draco)."),
    ] = None,
    criteria_per_call: Annotated[
        int, typer.Option("--criteria-per-call", min=1, metavar="N", help="Judge N criteria in one call.")
    ] = 1,
    by: Annotated[
        list[str] | None,
        typer.Option("--by", metavar="FIELD", help="Break scores down by a task field, such as tier. Repeatable."),
    ] = None,
) -> dict[str, Any]:
    """Keyword arguments for `ScoreJob`."""
    return {
        "judges": judges or (),
        "protocol": protocol,
        "passes": passes,
        "criteria_per_call": criteria_per_call,
        "by": by or (),
    }


score_options = option_group("job_options", _job_options, "Scoring options")
