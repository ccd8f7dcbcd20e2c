"""What a command's model calls cost, or in a dry run what they would cost."""

from collections.abc import Iterator

from transect.cli.output.terminal import print_json, say, warn
from transect.display import count
from transect.models.budget import Bill, dollars
from transect.records import Usage


def print_bill(bill: Bill, *, as_json: bool = False) -> None:
    """A dry run's estimate is its result, and goes to stdout. Any other bill goes to stderr, unless it is empty."""
    if bill.dry_run and as_json:
        planned = bill.planned.model_dump(include={"calls", "input_tokens", "cached_tokens", "output_tokens", "cost"})
        print_json(planned | {"cached_calls": bill.spent.cached_calls} | bill.model_dump(mode="json"))
    elif bill.dry_run:
        for line in ("Dry run: nothing was sent.", *_spent(bill), *_planned(bill), *bill.notes):
            say(line)
    else:
        for line in (*_spent(bill), *_planned(bill), *bill.notes):
            warn(line)


def _spent(bill: Bill) -> list[str]:
    lines = [f"{name}: {_describe(usage)}" for name, usage in bill.spent_by_model.items()]
    if bill.fees:
        lines.append(f"Fees of other services: {dollars(bill.fees)}")
    if len(lines) > 1 and not bill.dry_run:
        lines.append(f"In all: {_describe(bill.spent)}")
    return lines


def _planned(bill: Bill) -> Iterator[str]:
    for name, usage in bill.planned_by_model.items():
        yield f"{name}, still to send: {_describe(usage, estimated=True)}"
    if bill.dry_run:
        yield f"Estimate: {_describe(bill.planned, estimated=True)}"
        if bill.planned.calls:
            yield "Tokens are estimated from the text's length. A reasoning model can write far more."
    if bill.budget is not None and (bill.planned.cost or 0) > bill.budget:
        yield f"That is more than the budget of {dollars(bill.budget)}."
    if bill.batch_files:
        yield f"Wrote {', '.join(bill.batch_files)}. Run the batch, then repeat this command with --batch-in."


def _describe(usage: Usage, *, estimated: bool = False) -> str:
    about = "about " if estimated else ""
    parts = [count(usage.calls, "call")]
    if usage.cached_calls:
        parts[0] += f" ({usage.cached_calls:,} more answered by the cache)"
    if usage.calls:
        cached = f" ({usage.cached_tokens:,} in a cached prefix)" if usage.cached_tokens else ""
        parts += [f"{about}{usage.input_tokens:,} tokens in{cached}", f"{usage.output_tokens:,} out"]
    if usage.cost is None:
        parts.append("cost unknown")
    else:
        parts.append(f"{about if usage.cost else ''}{dollars(usage.cost)}")
    return ", ".join(parts)
