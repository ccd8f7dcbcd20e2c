"""`transect run` and `transect eval`."""

import sys
from collections.abc import Callable, Coroutine
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from transect.cli.commands.score import score_and_print
from transect.cli.options.common import BenchArgument, JsonOption
from transect.cli.options.encoding import encoding_option
from transect.cli.options.gate import GateSettings, gate_options
from transect.cli.options.models import model_options
from transect.cli.options.run import run_options
from transect.cli.options.score import score_options
from transect.errors import InputError
from transect.models.settings import ModelSettings
from transect.run.settings import RunSettings

if TYPE_CHECKING:
    from transect.formats.benchmarks import Questions
    from transect.models.session import Models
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
    from transect.formats.benchmarks import load_questions
    from transect.models.session import Models

    models = Models(model_settings)
    result = run_with_progress(load_questions(bench), settings, out, models)
    if models.dry_run:
        print_bill(models.bill(), as_json=as_json)
        return
    if as_json:
        print_json(result.model_dump(mode="json") | {"bill": models.bill().model_dump(mode="json")})
    else:
        say(_summary(result))
    _print_warnings(result)
    print_bill(models.bill())
    print_nothing_run(result)
    raise typer.Exit(0 if result.complete else 3)


@model_options
@gate_options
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
    against: Annotated[
        Path | None,
        typer.Option("--against", metavar="DIR/A", help="Compare the system, as B, with this baseline's results."),
    ] = None,
    stop_early: Annotated[
        bool,
        typer.Option("--stop-early", help="Stop once B is shown to be better than A, worse, or within --margin."),
    ] = False,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="The seed for --stop-early's order of tasks.")] = 0,
    as_json: JsonOption = False,
    *,
    settings: RunSettings,
    job_options: dict[str, Any],
    gate: GateSettings,
    model_settings: ModelSettings,
) -> None:
    """Run a system, score its answers and write the report.

    One --budget covers the system and the judge. Repeat the command to resume it.
    """
    from transect.cli.commands.eval_against import Evaluation, evaluate_against
    from transect.cli.commands.gate import junit_errors
    from transect.cli.output.bill import print_bill
    from transect.formats.benchmarks import load_benchmark, load_questions
    from transect.models.session import Models
    from transect.records import Answer
    from transect.run.folder import ANSWERS
    from transect.score.job import ScoreJob
    from transect.score.shortcomings import AnswerGrading
    from transect.store.journal import read_journal
    from transect.store.results import folder_name
    from transect.systems.connect import default_name

    if against is None and (stop_early or gate != GateSettings()):
        raise InputError("--stop-early and the comparison options need a baseline", remedy="Add --against DIR/A.")
    if stop_early and settings.turns > 1:
        raise InputError("--stop-early tests first answers only", remedy="Leave out --turns, or --stop-early.")
    if seed and not stop_early:
        raise InputError("--seed orders the tasks for --stop-early", remedy="Add --stop-early, or leave out --seed.")
    if model_settings.dry_run:
        gate = replace(gate, junit=None)
    with junit_errors(gate):
        run_folder = out / folder_name(name) if name else out
        name = name or default_name(settings.system)
        grades_folder = out / folder_name(name)
        models = Models(model_settings)
        answers = read_journal(run_folder / ANSWERS, Answer)  # lazy: the file is read when scoring begins
        benchmark = load_benchmark(bench)
        job = ScoreJob(
            benchmark, given={name: answers}, tasks=settings.tasks, limit=settings.limit, out=out, **job_options
        )
        _check_scoring(job, models, grades_folder)
        if settings.feedback == "themes":
            settings = replace(settings, grading=AnswerGrading(job, job.panel(models)))
        if against:
            evaluation = Evaluation(name, job, settings, models, run_folder, grades_folder, as_json)
            raise typer.Exit(evaluate_against(evaluation, against, gate, stop_early=stop_early, seed=seed))
    result = run_with_progress(load_questions(benchmark), settings, run_folder, models)
    if models.dry_run:
        print_estimate(job, models, as_json=as_json)
        return
    print_run(result)
    if not result.answered:
        print_bill(models.bill())
        raise typer.Exit(3)
    all_graded = score_and_print(job, models, as_json=as_json)
    print_nothing_run(result)
    raise typer.Exit(0 if all_graded and result.complete else 3)


def _check_scoring(job: "ScoreJob", models: "Models", grades_folder: Path) -> None:
    """Find mistakes in the scoring options before any answer is paid for."""
    from transect.cli.output.terminal import warn
    from transect.records import select_ids
    from transect.score.slices import check_fields
    from transect.store.results import check_publishable

    job.panel(models)
    facets = {task.id: task.facets for task in job.benchmark.tasks}
    check_fields(job.by, facets.values())
    check_publishable(grades_folder)
    if not job.judges and any(facets[task]["kind"] == "deep" for task in select_ids(facets, job.tasks, job.limit)):
        warn("Reports can be scored only with --judge. Without it their tasks are answered, and stay ungraded.")


def run_with_progress(
    questions: "Questions",
    settings: RunSettings,
    out: Path,
    models: "Models",
    wait: "Callable[[Coroutine[Any, Any, RunResult]], RunResult] | None" = None,
    warn: Callable[[str], None] | None = None,
) -> "RunResult":
    """Get the answers that `out` lacks. `wait` runs the coroutine, by default in a new event loop."""
    from transect.cli.output import terminal
    from transect.cli.output.progress import progress
    from transect.concurrency import run_sync
    from transect.run.job import run_benchmark

    with progress("Running", models) as update, redirect_stdout(sys.stderr):  # a py: system may print
        work = run_benchmark(questions, settings, out, models, progress=update, warn=warn or terminal.warn)
        return wait(work) if wait else run_sync(work)


def print_estimate(job: "ScoreJob", models: "Models", *, as_json: bool) -> None:
    """Print what `eval --dry-run` found."""
    from transect.cli.output.bill import print_bill

    if job.judges:
        models.note("The judge's calls depend on the answers: `transect score --dry-run` estimates them.")
    print_bill(models.bill(), as_json=as_json)


def print_run(result: "RunResult") -> None:
    """Print how `eval`'s run went, on stderr."""
    from transect.cli.output.terminal import warn

    warn(_summary(result))
    _print_warnings(result)


def _summary(result: "RunResult") -> str:
    earlier = f" ({result.answered - result.new:,} from an earlier run)" if result.new < result.answered else ""
    endings = ", ".join(f"{stop or 'not given'} {count:,}" for stop, count in result.stops.items())
    line = f"{result.answered:,} of {result.asked:,} answers are in {result.answers}{earlier}."
    return f"{line} How they ended: {endings}." if endings else line


def print_nothing_run(result: "RunResult") -> None:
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
