"""`transect correct` and `transect rescore`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from transect.cli.options.common import BenchArgument, JsonOption, ResultsArgument
from transect.cli.options.encoding import encoding_option
from transect.cli.options.models import MODEL_FORMAT, judge_options
from transect.errors import InputError
from transect.models.settings import ModelSettings

if TYPE_CHECKING:
    from transect.models.session import Models
    from transect.records import Benchmark
    from transect.review.tasks.gold_edits import AddAlias
    from transect.score.job import ScoreJob
    from transect.score.rescore import EarlierResults

JudgesOption = Annotated[
    list[str] | None,
    typer.Option("--judge", metavar="MODEL", help=f"The judge, if the results had one. {MODEL_FORMAT} Repeatable."),
]
NoJudgeOption = Annotated[
    bool,
    typer.Option("--no-judge", help="Score judged tables by the rules alone, and reports by their saved verdicts."),
]
_MAX_ALIASES_SHOWN = 10


@judge_options
@encoding_option
def rescore(
    bench: BenchArgument,
    folder: ResultsArgument,
    judges: JudgesOption = None,
    no_judge: NoJudgeOption = False,
    as_json: JsonOption = False,
    *,
    model_settings: ModelSettings,
) -> None:
    """Score a results folder again, and say what moved.

    Every system in DIR is scored against BENCH as it is now. An answer counts while its question is unchanged.
    """
    from transect.formats.benchmarks import load_benchmark

    job, earlier, models = _prepare(load_benchmark(bench), folder, judges or (), no_judge, model_settings)
    raise typer.Exit(_rescore_and_print(job, earlier, models, as_json=as_json))


@judge_options
@encoding_option
def correct(
    bench: BenchArgument,
    folder: ResultsArgument,
    reviewer: Annotated[str, typer.Option("--reviewer", metavar="NAME", help="The person who decides.")],
    marks: Annotated[Path | None, typer.Argument(metavar="[MARKS]", help="The file that the report saved.")] = None,
    aliases: Annotated[
        bool | None,
        typer.Option(
            "--aliases/--no-aliases", help="Make aliases of the answers that people found right (default: ask)."
        ),
    ] = None,
    judge_aliases: Annotated[
        bool, typer.Option("--judge-aliases", help="Make aliases of the answers that the judge found right.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FOLDER", help="Correct a new copy of BENCH, such as of a published benchmark."),
    ] = None,
    judges: JudgesOption = None,
    no_judge: NoJudgeOption = False,
    as_json: JsonOption = False,
    *,
    model_settings: ModelSettings,
) -> None:
    """Apply the marks from a report, and score again.

    Corrections of the gold go into BENCH, and decisions on answers into DIR. Then every system in DIR is scored again.
    """
    from dataclasses import replace

    from transect.cli.output.terminal import warn
    from transect.display import count
    from transect.formats.benchmarks import load_benchmark
    from transect.formats.obfuscation import PLAIN_TEXT_WARNING
    from transect.review import correct as corrections
    from transect.store.lock import locked

    if not (reviewer := reviewer.strip()):
        raise InputError("--reviewer is empty", remedy="Name the person who made these decisions.")
    benchmark = load_benchmark(bench)
    job, earlier, models = _prepare(benchmark, folder, judges or (), no_judge, model_settings)
    plan = corrections.plan_corrections(benchmark, folder, marks, reviewer)
    for problem in plan.outdated:
        warn(f"A mark is left out, as it does not fit this version: {problem}.")
    editable = bool(out) or corrections.is_editable(benchmark, bench)
    if aliases is None and editable and plan.people_aliases and sys.stdin.isatty() and not model_settings.dry_run:
        _list_aliases(plan.people_aliases)
        aliases = typer.confirm("Add these to the benchmark as aliases?", default=True, err=True)
    new_aliases = [*(plan.people_aliases if aliases else ()), *(plan.judge_aliases if judge_aliases else ())]
    gold_edits = [*plan.edits, *(plan.refuted_aliases if editable else ())]
    if plan.refuted_aliases and not editable:
        warn(f"The benchmark keeps {count(len(plan.refuted_aliases), 'alias', 'aliases')} that the marks call wrong.")
    edits = [*gold_edits, *new_aliases]
    corrections.check_target(benchmark, bench, edits, out)
    summary = (
        f"{count(len(gold_edits), 'correction')} of the gold, {count(len(new_aliases), 'alias', 'aliases')} and "
        f"{count(len(plan.labels), 'decision')} on answers"
    )
    if model_settings.dry_run:
        _list_aliases(new_aliases, most=len(new_aliases))
        warn(f"This would save {summary}. Nothing was changed.")
        return
    with locked(folder):
        if out:
            corrections.save_copy(benchmark, out)
        for warning in corrections.save_corrections(out or bench, folder, edits, plan.labels, reviewer):
            warn(warning)
        warn(f"Saved {summary}.")
        if edits or out:
            benchmark = load_benchmark(out or bench)
            warn(f"{out or bench} is now at version {benchmark.version}.")
        if out and benchmark.do_not_publish:
            warn(PLAIN_TEXT_WARNING)
        code = _rescore_and_print(replace(job, benchmark=benchmark), earlier, models, as_json=as_json)
    to_copy = "" if editable else " --out FOLDER"
    if aliases is None and plan.people_aliases and not benchmark.sealed:
        warn(_offer(len(plan.people_aliases), "people", f"--aliases{to_copy}"))
    if not judge_aliases and plan.judge_aliases and not benchmark.sealed:
        warn(_offer(len(plan.judge_aliases), "the judge", f"--judge-aliases{to_copy}"))
    raise typer.Exit(code)


def _offer(number: int, who: str, options: str) -> str:
    from transect.display import count

    return (
        f"{count(number, 'answer')} that {who} found right could be kept in the benchmark as aliases, so that other "
        f"runs and rewards accept them with no judge. To do that, run `transect correct` with {options}."
    )


def _list_aliases(aliases: Sequence["AddAlias"], most: int = _MAX_ALIASES_SHOWN) -> None:
    from transect.cli.output.terminal import warn
    from transect.display import truncate

    for alias in aliases[:most]:
        warn(f"  {alias.task_id}, {alias.column}: “{truncate(alias.alias)}” for “{truncate(alias.value)}”")
    if len(aliases) > most:
        warn(f"  and {len(aliases) - most:,} more")


def _prepare(
    benchmark: "Benchmark", folder: Path, judges: Sequence[str], no_judge: bool, settings: ModelSettings
) -> "tuple[ScoreJob, list[EarlierResults], Models | None]":
    """Find any mistake in the results or the judges before something is changed."""
    from transect.score.job import ScoreJob
    from transect.score.rescore import read_earlier

    if judges and no_judge:
        raise InputError("--judge and --no-judge contradict each other", remedy="Leave out one of them.")
    earlier = read_earlier(folder, benchmark, has_judge=bool(judges), drop_judge=no_judge)
    job, models = ScoreJob(benchmark, judges=judges, out=folder), None
    if judges or settings.dry_run:
        from transect.models.session import Models

        models = Models(settings)
        job.panel(models)
    return job, earlier, models


def _rescore_and_print(
    job: "ScoreJob", earlier: Sequence["EarlierResults"], models: "Models | None", *, as_json: bool
) -> int:
    """Returns the exit code."""
    from transect.cli.commands.score import try_to_write_report
    from transect.cli.output.bill import print_bill
    from transect.cli.output.leaderboard import print_leaderboard
    from transect.cli.output.moves import print_moves
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import print_json, warn
    from transect.run.folder import record_questions
    from transect.score.leaderboard import leaderboard
    from transect.score.rescore import rescore
    from transect.store.lock import locked
    from transect.store.results import find_systems

    assert job.out
    dry_run = bool(models and models.dry_run)
    with locked(job.out), progress("Scoring", models) as update:
        for one in earlier:
            if one.benchmark and not dry_run:  # the last chance to learn what a run of version 0.1.0 was asked
                for run_folder in (job.out, one.system.folder):
                    record_questions(run_folder, one.benchmark)
        result = rescore(job, earlier, models, progress=update, warn=warn)
    if models and dry_run and job.judges:
        print_bill(models.bill(), as_json=as_json)
        return 0
    moves = [move for move in result.moves if dry_run or move.system not in result.unsaved]
    board = None if dry_run else leaderboard(find_systems(job.out))
    if as_json:
        bill = {"bill": models.bill().model_dump(mode="json")} if models else {}
        moved = {"moved": [move.model_dump(mode="json") for move in moves]}
        print_json((board.model_dump(mode="json") if board else {}) | moved | bill)
    else:
        if board:
            print_leaderboard(board)
        print_moves(moves)
    if not board:
        warn("Nothing was saved.")
        return 0
    if models:
        print_bill(models.bill())
    if result.stopped:
        warn(f"Stopped: {result.stopped}")
    if result.unsaved:
        warn(f"Judging is unfinished, so {', '.join(result.unsaved)} keep the earlier results. Run `transect rescore`.")
    warn(try_to_write_report(job.out))
    return 0 if board.complete and not result.unsaved else 3
