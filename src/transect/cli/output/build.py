"""The end of every build: how many candidates each stage kept, the bill, and the exit code."""

import typer

from transect.build.save import BuildResult
from transect.cli.output.bill import print_bill
from transect.cli.output.terminal import print_json, print_table, say, warn
from transect.display import count
from transect.models.session import Models

_MAX_LISTED = 10  # dropped or failed candidates


def finish_build(result: BuildResult, models: Models, as_json: bool) -> None:
    """Print a build's result. Exit with 3 if any candidate failed, or else with 1 if no task was made."""
    if models.dry_run:
        for note in result.notes:
            warn(note)
        print_bill(models.bill(), as_json=as_json)
        return
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        _print_stages(result)
    for note in result.notes:
        warn(note)
    for failure in result.failures[:_MAX_LISTED]:
        warn(f"Failed {failure.task_id} ({failure.stage}): {failure.message}")
    print_bill(models.bill())
    if result.failures:
        warn(f"Incomplete: {len(result.failures):,} failed. Run the same command again to retry only those.")
        raise typer.Exit(3)
    if not result.tasks:
        warn("No candidate passed every stage, so no benchmark was written.")
        raise typer.Exit(1)


def _print_stages(result: BuildResult) -> None:
    rows = [[step.stage, f"{step.kept:,}", f"{step.dropped:,}", f"{step.failed:,}"] for step in result.funnel]
    print_table(["Stage", "Kept", "Dropped", "Failed"], rows)
    for drop in result.drops[:_MAX_LISTED]:
        say(f"Dropped {drop.id} ({drop.stage}): {drop.reason}")
    if len(result.drops) > _MAX_LISTED:
        say(f"Every reason is in {result.work}.")
    if result.tasks:
        version = f" (version {result.version})" if result.version else ""
        say(f"{result.folder} holds {count(result.tasks, 'task')}{version}.")
