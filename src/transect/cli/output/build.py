"""How every build ends: its funnel, what became of the candidates, the bill and the exit code."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from transect.build.card import BuildResult
    from transect.models.session import Models

_SHOWN = 10


def finish(result: "BuildResult", models: "Models | None", as_json: bool) -> None:
    from transect.cli.options.models import print_bill
    from transect.cli.output.terminal import print_json, print_table, say, warn

    if models and models.dry_run:
        for note in result.notes:
            warn(note)
        print_bill(models.bill(), as_json=as_json)
        return
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        counts = [[step.stage, f"{step.kept:,}", f"{step.dropped:,}", f"{step.failed:,}"] for step in result.funnel]
        print_table(["Stage", "Kept", "Dropped", "Failed"], counts)
        for drop in result.drops[:_SHOWN]:
            say(f"Dropped {drop.id} ({drop.stage}): {drop.reason}")
        if result.drops[_SHOWN:]:
            say(f"Every reason is in {result.work}.")
        if result.tasks:
            version = f" (version {result.version})" if result.version else ""
            say(f"{result.folder} holds {result.tasks:,} task{'s' * (result.tasks != 1)}{version}.")
    for note in result.notes:
        warn(note)
    for failure in result.failures[:_SHOWN]:
        warn(f"Failed {failure.task_id} ({failure.stage}): {failure.message}")
    if models:
        print_bill(models.bill())
    if result.failures:
        warn(f"Incomplete: {len(result.failures):,} failed. Run the same command again to retry only those.")
        raise typer.Exit(3)
    if not result.tasks:
        warn("No candidate passed every stage, so no benchmark was written.")
        raise typer.Exit(1)
