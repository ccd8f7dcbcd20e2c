"""The options of every command that calls a model.

A command under `@model_options` or `@judge_options` gets them as one parameter, `model_settings: ModelSettings`.
"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from transect.cli.options.groups import option_group
from transect.errors import InputError
from transect.models.settings import CONCURRENCY, TIMEOUT, ModelSettings, parse_price

MODEL_FORMAT = "Write PROVIDER:NAME, PROVIDER:NAME@BASE_URL, or a name from transect.toml."
_BATCH = "Batch options"


def _model_settings(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate the calls, tokens and cost, and send nothing.")
    ] = False,
    budget: Annotated[
        float | None,
        typer.Option("--budget", metavar="DOLLARS", help="Stop before the cost exceeds this. You can resume later."),
    ] = None,
    prices: Annotated[
        list[str] | None,
        typer.Option(
            "--price",
            metavar="[MODEL=]IN,OUT[,CACHED]",
            help="A model's prices, in US dollars per million tokens. Repeatable.",
        ),
    ] = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option("--param", metavar="NAME=VALUE", help="A model parameter, such as temperature=0. Repeatable."),
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(
            "--concurrency", min=1, metavar="N", help=f"Make at most N model calls at once (default: {CONCURRENCY})."
        ),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            "--call-timeout", metavar="SECONDS", help=f"The time limit for one model call (default: {TIMEOUT:g})."
        ),
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Do not read or write the call cache.")] = False,
    batch_out: Annotated[
        Path | None,
        typer.Option(
            "--batch-out",
            metavar="FILE",
            help="Write the calls to an OpenAI batch file instead of sending them.",
            rich_help_panel=_BATCH,
        ),
    ] = None,
    batch_in: Annotated[
        list[Path] | None,
        typer.Option(
            "--batch-in",
            metavar="FILE",
            help="Read the replies from a batch's results instead of sending calls. Repeatable.",
            rich_help_panel=_BATCH,
        ),
    ] = None,
) -> ModelSettings:
    return ModelSettings(
        concurrency=concurrency,
        budget=budget,
        timeout=timeout,
        prices=dict(map(parse_price, prices or ())),
        parameters=dict(map(_parse_parameter, parameters or ())),
        cache=not no_cache,
        dry_run=dry_run,
        batch_out=batch_out,
        batch_in=tuple(batch_in or ()),
    )


def _parse_parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError("--param takes NAME=VALUE", remedy="Write --param temperature=0, for example.")
    try:
        return name.strip(), json.loads(value)
    except ValueError:
        return name.strip(), value.strip()


judge_options = option_group("model_settings", _model_settings, "Model options")
# Only judges have the batch options: a batch needs all calls in advance, and an agent's depend on earlier replies.
model_options = option_group("model_settings", _model_settings, "Model options", without=("batch_out", "batch_in"))
