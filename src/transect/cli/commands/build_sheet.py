"""`transect build sheet` and `transect build apply`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import BenchFolderArgument, JsonOption, TasksOption, UnapprovedOption
from transect.cli.options.encoding import encoding_option


@encoding_option
def sheet(
    bench: BenchFolderArgument,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The sheet to write: a new .xlsx or .csv file.")],
    tasks: TasksOption = None,
    unapproved: UnapprovedOption = False,
    gold: Annotated[bool, typer.Option("--gold", help="List every gold cell, so that tables can be edited.")] = False,
) -> None:
    """Write a sheet in which experts review the tasks.

    They can edit criteria and gold tables, and approve or reject tasks. `build apply` reads the sheet back.
    """
    from transect.cli.output.terminal import say
    from transect.formats.benchmarks import load_benchmark
    from transect.review.sheet import save_sheet
    from transect.review.tasks.gold_rows import with_gold_rows
    from transect.review.tasks.sheet import task_sheet

    benchmark = load_benchmark(bench)
    new_sheet = task_sheet(benchmark, tasks or (), unapproved=unapproved)
    if gold:
        new_sheet = with_gold_rows(new_sheet, benchmark)
    save_sheet(new_sheet, out)
    say(f"Wrote {len(new_sheet.rows):,} rows to {out}. It holds gold, so keep it private.")
    say("Edit text, weight, axis and sources in place. To add a criterion, add a row with its task and no item.")
    say("Label a task approve or reject, a criterion delete, and a disputed cell keep, change or blank.")
    if gold:
        say("To correct a gold cell, edit its text and label it change. Write other right answers under alias.")
        say("To take a saved alias away, write `remove:` before it.")
        say("To add to a table, add a row with its task, the part `row`, and `a | b | c` as its text.")
    elif any(task.kind == "wide" for task in benchmark.tasks):
        say("To edit any gold cell, row, alias or tolerance, write the sheet with --gold.")
    say("Then read it back with `transect build apply BENCH FILE --reviewer NAME`.")


@encoding_option
def apply(
    bench: BenchFolderArgument,
    filled: Annotated[Path, typer.Argument(metavar="FILE", help="The filled sheet: XLSX, CSV or JSON Lines.")],
    reviewer: Annotated[str, typer.Option("--reviewer", metavar="NAME", help="The person who filled it in.")],
    as_json: JsonOption = False,
) -> None:
    """Apply a filled review sheet to its benchmark.

    If any row has a problem, nothing is applied.
    """
    from transect.cli.output.terminal import print_json, say, warn
    from transect.review.tasks.apply import apply_sheet

    applied = apply_sheet(bench, filled, reviewer)
    if as_json:
        print_json(applied.model_dump(mode="json"))
    else:
        counts = {
            "approved": applied.approved,
            "edited": applied.edited,
            "rejected": applied.rejected,
            "noted": applied.noted,
        }
        changes = ", ".join(f"{count:,} {action}" for action, count in counts.items() if count)
        say(f"Tasks: {changes}." if changes else "The sheet holds nothing new.")
        approved = f"{applied.tasks_approved:,} of {applied.tasks:,} tasks"
        say(f"{bench} (version {applied.version}): a person approved {approved}.")
        for note in applied.notes:
            say(f"Note on {note}")
    for warning in applied.warnings:
        warn(warning)
