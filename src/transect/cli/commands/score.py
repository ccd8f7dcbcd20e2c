"""`transect score`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from transect.cli.options.common import Bench, Cluster, Json, Limit, Tasks
from transect.cli.options.models import judge_options, print_bill
from transect.cli.options.score import score_options
from transect.errors import InputError
from transect.models.settings import ModelSettings

if TYPE_CHECKING:
    from transect.models.session import Models
    from transect.score.job import ScoreJob


def register(app: typer.Typer) -> None:
    app.command()(score)


@judge_options
@score_options
def score(
    bench: Bench,
    answers: Annotated[
        list[Path] | None, typer.Argument(metavar="[ANSWERS]...", help="A file or folder of answers for each system.")
    ] = None,
    verdicts: Annotated[
        list[Path] | None, typer.Option("--verdicts", metavar="FILE", help="Saved rubric verdicts. Repeatable.")
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(
            "--key", metavar="COLUMN", help="Score one reply against one gold table with this key. Repeatable."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Save the grades and report.html here.")
    ] = None,
    tasks: Tasks = None,
    limit: Limit = None,
    answered: Annotated[bool, typer.Option("--answered", help="Only the tasks that some system answered.")] = False,
    workers: Annotated[
        int | None, typer.Option("--workers", min=1, metavar="N", help="Processes (default: all cores for a big job).")
    ] = None,
    cluster: Cluster = None,
    as_json: Json = False,
    *,
    job_options: dict[str, Any],
    model_settings: ModelSettings,
) -> None:
    """Score answers and print a leaderboard.

    For a single table: transect score GOLD.csv ANSWER.md --key COLUMN
    """
    from transect.formats.benchmarks import load_benchmark
    from transect.score.job import ScoreJob
    from transect.score.single import one_table

    if key:
        if len(answers or ()) != 1 or verdicts:
            raise InputError("--key scores one reply against one table", remedy="Give GOLD.csv ANSWER.md --key COLUMN.")
        benchmark, given = one_table(bench, (answers or [])[0], key)
    elif bench.suffix.lower() in (".csv", ".tsv", ".xlsx") and any(a.suffix in (".md", ".txt") for a in answers or ()):
        raise InputError("a gold table needs a key", path=bench, remedy="Name its key column with --key COLUMN.")
    else:
        benchmark, given = load_benchmark(bench), {}
    job = ScoreJob(
        benchmark,
        answers=() if key else answers or (),
        given=given,
        verdicts=verdicts or (),
        tasks=tasks or (),
        limit=limit,
        answered=answered,
        out=out,
        details=bool(out or key),
        workers=workers,
        cluster=cluster,
        **job_options,
    )
    models = None
    if job.judges or model_settings.dry_run:
        from transect.models.session import Models

        models = Models(model_settings)
    raise typer.Exit(score_and_show(job, models, as_json=as_json, diff=bool(key)))


def score_and_show(job: "ScoreJob", models: "Models | None", *, as_json: bool, diff: bool = False) -> int:
    """Do a job, print its leaderboard and bill, write its report, and return the exit code."""
    from transect.cli.output.grade import print_grade
    from transect.cli.output.leaderboard import print_leaderboard
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import print_json, say, warn
    from transect.score.job import scoring
    from transect.score.leaderboard import leaderboard

    with progress("Scoring", models) as update, scoring(job, models, progress=update, warn=warn) as scored:
        if models and models.dry_run:
            if any(task.kind == "wide" for task in job.benchmark.tasks) and job.judges:
                models.note("A ruling on a header or key can open doubts about its cells: tables may take more calls.")
            print_bill(models.bill(), as_json=as_json)
            return 0
        board = leaderboard(scored.systems, job.by)
        if as_json:
            print_json(
                board.model_dump(mode="json") | ({"bill": models.bill().model_dump(mode="json")} if models else {})
            )
            for system in board.systems:
                if system.graded < system.asked:
                    warn(f"{system.name}: {system.graded} of {system.asked} tasks are graded.")
        elif diff:
            print_grade(job.benchmark.tasks[0], next(scored.systems[0].grades()))
            say(f"\nSignature: {board.signature}", "dim")
        else:
            print_leaderboard(board)
        if models:
            print_bill(models.bill())
        if scored.stopped:
            warn(f"Stopped: {scored.stopped}\nFinished calls are kept: run the same command again to go on.")
        if job.out and scored.saved:
            warn(f"Grades: {job.out}\n{_report(job.out)}")
        elif job.out:
            warn(f"The earlier results in {job.out} are whole and these are not, so they were left as they are.")
    return 0 if board.complete else 3


def _report(folder: Path) -> str:
    """The grades are saved by now, so nothing that goes wrong with their page may fail the command."""
    from transect.report.html import REPORT, write_report

    try:
        return f"Report: {write_report(folder)}"
    except Exception as error:
        with suppress(OSError):
            (folder / REPORT).unlink()  # it would pass for a report of these grades
        return f"No report was written: {error}\nThe grades are safe. To try again: transect report {folder}"
