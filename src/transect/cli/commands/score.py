"""`transect score`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from transect.cli.options.common import BenchArgument, ClusterOption, JsonOption, LimitOption, TasksOption
from transect.cli.options.encoding import encoding_option
from transect.cli.options.models import judge_options
from transect.cli.options.score import score_options
from transect.errors import InputError
from transect.models.settings import ModelSettings

if TYPE_CHECKING:
    from transect.models.session import Models
    from transect.score.job import ScoreJob, ScoreJobResult
    from transect.score.leaderboard import Leaderboard
    from transect.store.results import SavedSystem


@judge_options
@score_options
@encoding_option
def score(
    bench: BenchArgument,
    answers: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[ANSWERS]...", help="One file or folder of answers for each system."),
    ] = None,
    verdicts: Annotated[
        list[Path] | None,
        typer.Option("--verdicts", metavar="FILE", help="Score reports from saved rubric verdicts. Repeatable."),
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(
            "--key",
            metavar="COLUMN",
            help="Score one answer against one gold table, whose rows this column identifies. Repeatable.",
        ),
    ] = None,
    language: Annotated[
        str,
        typer.Option(
            "--language",
            metavar="TAG",
            show_default=False,
            help="With --key: the table's language, such as ko or de (default: that of the gold's script).",
        ),
    ] = "",
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Save the grades and report.html here.")
    ] = None,
    tasks: TasksOption = None,
    limit: LimitOption = None,
    answered: Annotated[
        bool, typer.Option("--answered", help="Use only the tasks that at least one system answered.")
    ] = False,
    workers: Annotated[
        int | None,
        typer.Option("--workers", min=1, metavar="N", help="Use N processes (default: all cores for a large job)."),
    ] = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
    *,
    job_options: dict[str, Any],
    model_settings: ModelSettings,
) -> None:
    """Score answers and print a leaderboard.

    For a single table: transect score GOLD.csv ANSWER.md --key COLUMN
    """
    from transect.formats.benchmarks import load_benchmark
    from transect.score.inputs import one_table
    from transect.score.job import ScoreJob

    answers = answers or []
    if key:
        if len(answers) != 1 or verdicts:
            raise InputError("--key scores one reply against one table", remedy="Give GOLD.csv ANSWER.md --key COLUMN.")
        benchmark, given = one_table(bench, answers[0], key, language)
    elif _looks_like_single_table(bench, answers):
        raise InputError("a gold table needs a key", path=bench, remedy="Name its key column with --key COLUMN.")
    elif language:
        raise InputError("--language goes with --key", remedy="In a benchmark, set each task's `language`.")
    else:
        benchmark, given = load_benchmark(bench), {}
    job = ScoreJob(
        benchmark,
        answers=() if key else answers,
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
    complete = score_and_print(job, models, as_json=as_json, as_diff=bool(key))
    raise typer.Exit(0 if complete else 3)


def _looks_like_single_table(bench: Path, answers: Sequence[Path]) -> bool:
    return bench.suffix.lower() in (".csv", ".tsv", ".xlsx") and any(path.suffix in (".md", ".txt") for path in answers)


def score_and_print(job: "ScoreJob", models: "Models | None", *, as_json: bool, as_diff: bool = False) -> bool:
    """Run a scoring job, print its result and bill, and write its report. False if any task is left ungraded."""
    with score_with_progress(job, models) as scored:
        if models and models.dry_run:
            _print_estimate(job, models, as_json)
            return True
        return print_scores(job, scored, models, as_json=as_json, as_diff=as_diff)


@contextmanager
def score_with_progress(job: "ScoreJob", models: "Models | None") -> Iterator["ScoreJobResult"]:
    """Run a scoring job. The block begins after the progress line has gone, and can read the grades."""
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import warn
    from transect.score.job import scoring

    with ExitStack() as stack:
        with progress("Scoring", models) as update:
            scored = stack.enter_context(scoring(job, models, progress=update, warn=warn))
        yield scored


def print_scores(
    job: "ScoreJob",
    scored: "ScoreJobResult",
    models: "Models | None",
    *,
    as_json: bool,
    as_diff: bool = False,
    extra_json: Mapping[str, object] | None = None,
) -> bool:
    """Print a job's result and bill, and write its report. False if any task is left ungraded."""
    from transect.cli.output.grade import print_grade
    from transect.cli.output.leaderboard import print_leaderboard
    from transect.cli.output.terminal import say, warn
    from transect.score.leaderboard import leaderboard

    board = leaderboard(scored.systems, job.by, job.out)
    if as_json:
        _print_as_json(board, models, extra_json or {})
    elif as_diff:
        print_grade(job.benchmark.tasks[0], next(scored.systems[0].grades()))
        say(f"\nSignature: {board.signature}", "dim")
    else:
        print_leaderboard(board)
    if models:
        from transect.cli.output.bill import print_bill

        print_bill(models.bill())
    if job.judges or job.verdicts:
        shown = () if as_json or as_diff else board.notes
        _warn_of_mixed_models(scored.systems, job.out if scored.saved else None, shown)
    if scored.stopped:
        warn(f"Stopped: {scored.stopped}\nFinished calls are kept: run the same command again to resume.")
    if job.out and scored.saved:
        warn(f"Grades: {job.out}\n{try_to_write_report(job.out)}")
    elif job.out:
        warn(f"These results are incomplete, so the earlier, complete results in {job.out} were kept.")
    return board.complete


def _warn_of_mixed_models(scored: Sequence["SavedSystem"], out: Path | None, shown: Sequence[str]) -> None:
    """Warn if a judge was served by different models, also for the systems that were scored into `out` earlier."""
    from transect.cli.output.terminal import warn
    from transect.score.served_models import mixed_model_warnings
    from transect.score.tally import Tally
    from transect.store.results import find_systems

    with suppress(InputError):  # another system's damaged results must not fail this command
        for warning in mixed_model_warnings([Tally(system) for system in (find_systems(out) if out else scored)]):
            if warning not in shown:
                warn(warning)


def _print_estimate(job: "ScoreJob", models: "Models", as_json: bool) -> None:
    from transect.cli.output.bill import print_bill

    if job.judges and any(task.kind == "wide" for task in job.benchmark.tasks):
        models.note("A ruling on a header or key can open doubts about its cells: tables may take more calls.")
    print_bill(models.bill(), as_json=as_json)


def _print_as_json(board: "Leaderboard", models: "Models | None", extra: Mapping[str, object]) -> None:
    from transect.cli.output.terminal import print_json, warn

    bill = {"bill": models.bill().model_dump(mode="json")} if models else {}
    print_json({**board.model_dump(mode="json"), **bill, **extra})
    for system in board.systems:
        if system.graded < system.asked:
            warn(f"{system.name}: {system.graded} of {system.asked} tasks are graded.")


def try_to_write_report(folder: Path) -> str:
    """Return a line for the user. The grades are already saved, so an error here must not fail the command."""
    from transect.report.html import REPORT, write_report

    try:
        return f"Report: {write_report(folder)}"
    except Exception as error:
        with suppress(OSError):
            (folder / REPORT).unlink()  # an older report would be mistaken for one of these grades
        return f"No report was written: {error}\nThe grades are safe. To try again: transect report {folder}"
