"""`transect compare`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import JsonOption
from transect.errors import InputError


def compare(
    a: Annotated[Path, typer.Argument(metavar="DIR/A", help="The baseline system's results.")],
    b: Annotated[Path, typer.Argument(metavar="DIR/B", help="The candidate system's results.")],
    metric: Annotated[
        str | None,
        typer.Option(
            "--metric", metavar="NAME", help="The metric to compare (default: row_f1 for tables, score for reports)."
        ),
    ] = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if B is worse than A, or lacks tasks that A has.")
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option("--margin", metavar="POINTS", help="Exit 1 unless B is shown to be no more than POINTS below A."),
    ] = None,
    allow_mixed_models: Annotated[
        bool,
        typer.Option("--allow-mixed-models", help="Compare even if the judge was served by different models."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Test whether system B beats system A on the same tasks."""
    from transect.cli.output.comparison import print_comparison
    from transect.cli.output.terminal import print_json, warn
    from transect.score.compare import compare as compare_systems
    from transect.store.results import find_system

    if margin is not None and not (math.isfinite(margin) and 0 <= margin <= 100):
        raise InputError("--margin is in percentage points, from 0 to 100", remedy="Write --margin 2, for example.")
    result = compare_systems(find_system(a), find_system(b), metric, allow_mixed_models=allow_mixed_models)
    has_gate = fail_if_worse or margin is not None
    gate_failure = result.gate_failure(None if margin is None else margin / 100) if has_gate else None
    if as_json:
        print_json(result.model_dump(mode="json") | ({"gate_failure": gate_failure} if has_gate else {}))
    else:
        print_comparison(result)
    if gate_failure:
        warn(f"The gate fails: {gate_failure}.")
        raise typer.Exit(1)
