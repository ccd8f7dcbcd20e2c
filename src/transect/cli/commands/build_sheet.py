"""`transect build sheet` and `transect build apply`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import Json, Tasks

Folder = Annotated[Path, typer.Argument(metavar="BENCH", help="A benchmark's folder, in Transect's own format.")]


def register(build_app: typer.Typer) -> None:
    build_app.command()(sheet)
    build_app.command()(apply)


def sheet(
    bench: Folder,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A new .xlsx or .csv file.")],
    tasks: Tasks = None,
    unapproved: Annotated[bool, typer.Option("--unapproved", help="Only tasks that nobody has approved.")] = False,
) -> None:
    """Write a sheet in which experts edit criteria, settle disputed cells, and approve or reject tasks."""
    from transect.cli.output.terminal import say
    from transect.formats.benchmarks import load_benchmark
    from transect.review.sheet import save_sheet
    from transect.review.tasks.sheet import task_sheet

    made = task_sheet(load_benchmark(bench), tasks or (), unapproved=unapproved)
    save_sheet(made, out)
    say(f"Wrote {len(made.rows):,} rows to {out}. It holds gold, so keep it private.")
    say("Edit text, weight, axis and sources in place. To add a criterion, add a row with its task and no item.")
    say("Label a task approve or reject, a criterion delete, and a disputed cell keep, change or blank.")
    say("Then read it back with `transect build apply BENCH FILE --reviewer NAME`.")


def apply(
    bench: Folder,
    filled: Annotated[Path, typer.Argument(metavar="FILE", help="The filled sheet: XLSX, CSV or JSON Lines.")],
    by: Annotated[str, typer.Option("--reviewer", metavar="NAME", help="The person who filled it in.")],
    as_json: Json = False,
) -> None:
    """Apply a filled sheet to its benchmark: all of it, or nothing if a row is at fault."""
    from transect.cli.output.terminal import print_json, say, warn
    from transect.review.tasks.apply import apply_sheet

    done = apply_sheet(bench, filled, by)
    if as_json:
        print_json(done.model_dump(mode="json"))
    else:
        counts = {"approved": done.approved, "edited": done.edited, "rejected": done.rejected, "noted": done.noted}
        changes = ", ".join(f"{count:,} {action}" for action, count in counts.items() if count)
        say(f"Tasks: {changes}." if changes else "The sheet holds nothing new.")
        say(f"{bench} (version {done.version}): a person approved {done.tasks_approved:,} of {done.tasks:,} tasks.")
    for warning in done.warnings:
        warn(warning)
