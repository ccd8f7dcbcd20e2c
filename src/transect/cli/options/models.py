"""The options of every command that calls a model, and its bill.

A command under `@model_options` or `@judge_options` gets them as one parameter, `model_settings: ModelSettings`.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from transect.cli.options.groups import option_group
from transect.errors import InputError
from transect.models.settings import CONCURRENCY, TIMEOUT, ModelSettings, parse_price

if TYPE_CHECKING:
    from transect.models.bill import Bill
    from transect.records import Usage

MODEL_HELP = "provider:name, with @BASE_URL for a compatible server, or a name from transect.toml."


def _settings(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost; send nothing.")] = False,
    budget: Annotated[
        float | None, typer.Option("--budget", metavar="DOLLARS", help="Stop, resumably, before the bill passes this.")
    ] = None,
    prices: Annotated[
        list[str] | None,
        typer.Option("--price", metavar="[MODEL=]IN,OUT[,CACHED]", help="US dollars for a million tokens. Repeatable."),
    ] = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option("--param", metavar="NAME=VALUE", help="A model parameter, such as temperature=0. Repeatable."),
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option("--concurrency", min=1, metavar="N", help=f"Most model calls at once (default {CONCURRENCY})."),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option("--call-timeout", metavar="SECONDS", help=f"The limit for one model call (default {TIMEOUT:g})."),
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the call cache.")] = False,
    batch_out: Annotated[
        Path | None, typer.Option("--batch-out", metavar="FILE", help="Write the calls as an OpenAI batch; send none.")
    ] = None,
    batch_in: Annotated[
        list[Path] | None,
        typer.Option("--batch-in", metavar="FILE", help="Take replies from a batch's results; send none. Repeatable."),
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


judge_options = option_group("model_settings", _settings)
# A batch suits work whose calls are all known at the start, and an agent's are not.
model_options = option_group("model_settings", _settings, without=("batch_out", "batch_in"))


def print_bill(bill: "Bill", *, as_json: bool = False) -> None:
    """A dry run's plan is its result, and goes to stdout. Any other bill goes to stderr, if there is anything on it."""
    from transect.cli.output.terminal import print_json, say, warn
    from transect.models.budget import dollars

    if bill.dry_run and as_json:
        planned = bill.planned.model_dump(include={"calls", "input_tokens", "cached_tokens", "output_tokens", "cost"})
        print_json(planned | {"cached_calls": bill.spent.cached_calls} | bill.model_dump(mode="json"))
        return
    lines = ["Dry run: nothing was sent."] if bill.dry_run else []
    lines += [f"{name}: {_describe(usage)}" for name, usage in bill.spent_by_model.items()]
    if bill.fees:
        lines.append(f"Fees of other services: {dollars(bill.fees)}")
    if not bill.dry_run and len(lines) > 1:
        lines.append(f"In all: {_describe(bill.spent)}")
    lines += [f"{name}, still to send: {_describe(usage, 'about ')}" for name, usage in bill.planned_by_model.items()]
    if bill.dry_run:
        lines.append(f"Estimate: {_describe(bill.planned, 'about ')}")
        if bill.planned.calls:
            lines.append("Tokens are estimated from the text's length. A model that reasons can write far more.")
    if bill.budget is not None and (bill.planned.cost or 0) > bill.budget:
        lines.append(f"That is more than the budget of {dollars(bill.budget)}.")
    if bill.batch_files:
        lines.append(f"Wrote {', '.join(bill.batch_files)}. Run the batch, then repeat this command with --batch-in.")
    for line in (*lines, *bill.notes):
        (say if bill.dry_run else warn)(line)


def _describe(usage: "Usage", about: str = "") -> str:
    from transect.models.budget import dollars

    parts = [f"{usage.calls:,} call{'' if usage.calls == 1 else 's'}"]
    if usage.cached_calls:
        parts[0] += f" ({usage.cached_calls:,} more answered by the cache)"
    if usage.calls:
        cached = f" ({usage.cached_tokens:,} in a cached prefix)" if usage.cached_tokens else ""
        parts += [f"{about}{usage.input_tokens:,} tokens in{cached}", f"{usage.output_tokens:,} out"]
    parts.append("cost unknown" if usage.cost is None else f"{about if usage.cost else ''}{dollars(usage.cost)}")
    return ", ".join(parts)
