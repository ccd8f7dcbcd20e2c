"""`transect show`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import JsonOption
from transect.errors import InputError


def show(
    folder: Annotated[Path, typer.Argument(metavar="DIR/SYSTEM", help="One system's folder in a results folder.")],
    task_id: Annotated[str, typer.Argument(metavar="TASK", help="A task's id.")],
    repeat: Annotated[
        int | None, typer.Option("--repeat", metavar="N", help="Show this repeat of the task (default: the first).")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show one answer, with the reason for each lost point."""
    from transect.cli.output.grade import print_grade
    from transect.cli.output.terminal import print_json, say
    from transect.files.values import suggestion
    from transect.store.results import find_system

    system = find_system(folder)
    if task_id not in system.scoring.facets:
        raise InputError(f"there is no task {task_id!r}", remedy=suggestion(task_id, system.scoring.facets, "tasks"))
    grade = next((g for g in system.grades() if g.task_id == task_id and repeat in (None, g.repeat)), None)
    if grade is None:
        raise InputError(f"{system.name} has no such answer to {task_id!r}", path=folder)
    if as_json:
        print_json(grade.model_dump(mode="json"))
        return
    benchmark = system.benchmark()
    if benchmark is None:
        raise InputError(
            "the benchmark was sealed, so its gold is not in the results", path=folder, remedy="Use --json."
        )
    say(f"{system.name} on {task_id}, repeat {grade.repeat}\n", "bold")
    print_grade(benchmark.by_id[task_id], grade)
