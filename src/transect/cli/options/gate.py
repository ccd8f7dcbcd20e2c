"""The options that `compare` and `eval --against` share. A command under `@gate_options` gets them as `gate`."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.groups import option_group
from transect.errors import InputError


@dataclass(frozen=True)
class GateSettings:
    """What to compare, and what the comparison must show."""

    metric: str | None = None
    fail_if_worse: bool = False
    margin: float | None = None  # a fraction, like the scores
    allow_mixed_models: bool = False
    junit: Path | None = None

    @property
    def has_gate(self) -> bool:
        """Whether the comparison decides the exit code."""
        return self.fail_if_worse or self.margin is not None


def _gate_settings(
    metric: Annotated[
        str | None,
        typer.Option("--metric", metavar="NAME", help="The metric to compare (default: the one that ranks the tasks)."),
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
    junit: Annotated[
        Path | None, typer.Option("--junit", metavar="FILE", help="Write the gate and each task as JUnit XML.")
    ] = None,
) -> GateSettings:
    if margin is not None and not (math.isfinite(margin) and 0 <= margin <= 100):
        raise InputError("--margin is in percentage points, from 0 to 100", remedy="Write --margin 2, for example.")
    return GateSettings(metric, fail_if_worse, None if margin is None else margin / 100, allow_mixed_models, junit)


gate_options = option_group("gate", _gate_settings, "Comparison options")
