"""`transect run` and `transect eval`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from transect.cli.commands.score import score_and_print
from transect.cli.options.common import BenchArgument, JsonOption
from transect.cli.options.encoding import encoding_option
from transect.cli.options.models import model_options
from transect.cli.options.run import run_options
from transect.cli.options.score import score_options
from transect.models.settings import ModelSettings
from transect.run.settings import RunSettings

if TYPE_CHECKING:
    from transect.models.session import Models
    from transect.records import Benchmark
    from transect.run.job import RunResult
    from transect.score.job import ScoreJob


@model_options
@run_options
@encoding_option
def run(
    bench: BenchArgument,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Write the answers to DIR/answers.jsonl.")],
    as_json: JsonOption = False,
    *,
    settings: RunSettings,
    model_settings: ModelSettings,
) -> None:
    """Run a system on a benchmark, and save its answers.

    --concurrency also sets how many tasks run at once. Repeat the command to resume a run.
    """
    from transect.cli.output.bill import print_bill
    from transect.cli.output.terminal import print_json, say
    from transect.models.session import Models

    models = Models(model_settings)
    result = _run_with_progress(bench, settings, out, models)
    if models.dry_run:
        print_bill(models.bill(), as_json=as_json)
        return
    if as_json:
        print_json(result.model_dump(mode="json") | {"bill": models.bill().model_dump(mode="json")})
    else:
        say(_summary(result))
    _print_warnings(result)
    print_bill(models.bill())
    _print_nothing_run(result)
    raise typer.Exit(0 if result.complete else 3)


@model_options
@score_options
@run_options
@encoding_option
def evaluate(
    bench: BenchArgument,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Write the answers, grades and report.html here.")],
    name: Annotated[
        str,
        typer.Option("--name", metavar="NAME", help="Name the system, and run it in DIR/NAME/ beside other systems."),
    ] = "",
    as_json: JsonOption = False,
    *,
    settings: RunSettings,
    job_options: dict[str, Any],
    model_settings: ModelSettings,
) -> None:
    """Run a system, score its answers and write the report.

    One --budget covers the system and the judge. Repeat the command to resume it.
    """
    from transect.cli.output.bill import print_bill
    from transect.cli.output.terminal import warn
    from transect.formats.benchmarks import load_benchmark
    from transect.models.session import Models
    from transect.records import Answer
    from transect.run.folder import ANSWERS
    from transect.score.job import ScoreJob
    from transect.store.journal import read_journal
    from transect.store.results import folder_name
    from transect.systems.connect import default_name

    run_folder = out / folder_name(name) if name else out
    name = name or default_name(settings.system)
    models = Models(model_settings)
    answers = read_journal(run_folder / ANSWERS, Answer)  # lazy: the file is read when scoring begins
    job = ScoreJob(
        load_benchmark(bench), given={name: answers}, tasks=settings.tasks, limit=settings.limit, out=out, **job_options
    )
    _check_scoring(job, models, out / folder_name(name))
    result = _run_with_progress(job.benchmark, settings, run_folder, models)
    if models.dry_run:
        if job.judges:
            models.note("The judge's calls depend on the answers: `transect score --dry-run` estimates them.")
        print_bill(models.bill(), as_json=as_json)
        return
    warn(_summary(result))
    _print_warnings(result)
    if not result.answered:
        print_bill(models.bill())
        raise typer.Exit(3)
    all_graded = score_and_print(job, models, as_json=as_json)
    _print_nothing_run(result)
    raise typer.Exit(0 if all_graded and result.complete else 3)


def _check_scoring(job: "ScoreJob", models: "Models", grades_folder: Path) -> None:
    """Find mistakes in the scoring options before any answer is paid for."""
    from transect.cli.output.terminal import warn
    from transect.records import select_ids
    from transect.score.leaderboard import check_fields
    from transect.store.results import check_publishable

    job.panel(models)
    facets = {task.id: task.facets for task in job.benchmark.tasks}
    check_fields(job.by, facets.values())
    check_publishable(grades_folder)
    if not job.judges and any(facets[task]["kind"] == "deep" for task in select_ids(facets, job.tasks, job.limit)):
        warn("Reports can be scored only with --judge. Without it their tasks are answered, and stay ungraded.")


def _run_with_progress(bench: "Path | Benchmark", settings: RunSettings, out: Path, models: "Models") -> "RunResult":
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import warn
    from transect.concurrency import run_sync
    from transect.formats.benchmarks import load_questions
    from transect.run.job import run_benchmark

    questions = load_questions(bench)
    with progress("Running", models) as update, redirect_stdout(sys.stderr):  # a py: system may print
        return run_sync(run_benchmark(questions, settings, out, models, progress=update, warn=warn))


def _summary(result: "RunResult") -> str:
    earlier = f" ({result.answered - result.new:,} from an earlier run)" if result.new < result.answered else ""
    endings = ", ".join(f"{stop or 'not given'} {count:,}" for stop, count in result.stops.items())
    line = f"{result.answered:,} of {result.asked:,} answers are in {result.answers}{earlier}."
    return f"{line} How they ended: {endings}." if endings else line


def _print_nothing_run(result: "RunResult") -> None:
    """Last and set apart, so that old answers are not taken for those of a changed system."""
    from transect.cli.output.terminal import warn

    if result.nothing_run:
        warn("")
        warn(f"WARNING: {result.nothing_run}")


def _print_warnings(result: "RunResult") -> None:
    from transect.cli.output.terminal import warn

    for line in result.warnings():
        warn(line)
    if result.stopped:
        warn(f"Stopped: {result.stopped.message}")
    if not result.complete:
        warn(f"{result.asked - result.answered:,} are still to do. Run the same command again to resume.")
