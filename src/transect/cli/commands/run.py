"""`transect run` and `transect eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from transect.cli.options.common import Bench, Cluster, Json, Limit, Tasks
from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_HELP, model_options, print_bill
from transect.cli.options.score import score_options
from transect.cli.options.web import web_options
from transect.models.settings import ModelSettings
from transect.run.settings import RunSettings
from transect.systems.settings import ITERATIONS, PAGE_SIZE, TIMEOUT, AgentSettings, SystemSettings
from transect.web.settings import WebSettings

if TYPE_CHECKING:
    from transect.models.session import Models
    from transect.run.job import RunResult

_SYSTEM = "react, ledger, closed-book, lookup, cmd:COMMAND, py:MODULE:FUNCTION, a URL, or hosted:VENDOR:NAME."
System = Annotated[str, typer.Option("--system", metavar="SPEC", help=_SYSTEM)]
Model = Annotated[str, typer.Option("--model", metavar="MODEL", help=f"The agent's model: {MODEL_HELP}")]
Repeats = Annotated[int, typer.Option("--repeats", min=1, metavar="N", help="Answer each task N times.")]
Timeout = Annotated[float, typer.Option("--timeout", metavar="SECONDS", help="The system's time for one task.")]
Retry = Annotated[bool, typer.Option("--retry-crashed", help="Redo the system's own crashes and timeouts too.")]


def register(app: typer.Typer) -> None:
    app.command()(run)
    app.command("eval")(evaluate)


def _agent(
    iterations: Annotated[
        int, typer.Option("--iterations", min=1, metavar="N", help="An agent's turns for tool calls.")
    ] = ITERATIONS,
    actions: Annotated[
        Literal["native", "json"], typer.Option("--actions", help="Use json for a server without tool calls.")
    ] = "native",
    page_size: Annotated[
        int, typer.Option("--page-size", min=500, metavar="CHARACTERS", help="How much of a page one call shows.")
    ] = PAGE_SIZE,
) -> AgentSettings:
    return AgentSettings(iterations, actions, page_size)


agent_options = option_group("agent", _agent)


@model_options
@web_options
@agent_options
def run(
    bench: Bench,
    system: System,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Write DIR/answers.jsonl, or go on with it.")],
    model: Model = "",
    repeats: Repeats = 1,
    timeout: Timeout = TIMEOUT,
    retry_crashed: Retry = False,
    tasks: Tasks = None,
    limit: Limit = None,
    cluster: Cluster = None,
    as_json: Json = False,
    *,
    agent: AgentSettings,
    web: WebSettings,
    model_settings: ModelSettings,
) -> None:
    """Run a system on a benchmark, --concurrency tasks at a time. The same command resumes it."""
    from transect.cli.output.terminal import print_json, say
    from transect.models.session import Models

    chosen = SystemSettings(system, model, web, agent, timeout)
    models = Models(model_settings)
    result = _run(bench, RunSettings(chosen, repeats, tuple(tasks or ()), limit, retry_crashed, cluster), out, models)
    if models.dry_run:
        print_bill(models.bill(), as_json=as_json)
        return
    if as_json:
        print_json(result.model_dump(mode="json") | {"bill": models.bill().model_dump(mode="json")})
    else:
        say(_summary(result))
    _warn(result)
    print_bill(models.bill())
    raise typer.Exit(0 if result.complete else 3)


@model_options
@score_options
@web_options
@agent_options
def evaluate(
    bench: Bench,
    system: System,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Write answers, grades and report.html here.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Run in DIR/NAME/, beside other systems.")] = "",
    model: Model = "",
    repeats: Repeats = 1,
    timeout: Timeout = TIMEOUT,
    retry_crashed: Retry = False,
    tasks: Tasks = None,
    limit: Limit = None,
    cluster: Cluster = None,
    as_json: Json = False,
    *,
    agent: AgentSettings,
    web: WebSettings,
    job_options: dict[str, Any],
    model_settings: ModelSettings,
) -> None:
    """Run a system, score its answers and write the report, on one budget. The same command resumes it."""
    from transect.cli.commands.score import score_and_show
    from transect.cli.output.terminal import warn
    from transect.formats.benchmarks import load_benchmark
    from transect.models.session import Models
    from transect.records import Answer, select_ids
    from transect.run.folder import ANSWERS
    from transect.score.job import ScoreJob
    from transect.score.leaderboard import check_fields
    from transect.store.journal import read_journal
    from transect.store.results import check_publishable, folder_name
    from transect.systems.connect import default_name

    chosen = SystemSettings(system, model, web, agent, timeout)
    settings = RunSettings(chosen, repeats, tuple(tasks or ()), limit, retry_crashed, cluster)
    folder = out / folder_name(name) if name else out
    name, models = name or default_name(chosen), Models(model_settings)
    answers = read_journal(folder / ANSWERS, Answer)  # read only when scoring begins
    job = ScoreJob(
        load_benchmark(bench), given={name: answers}, tasks=settings.tasks, limit=limit, out=out, **job_options
    )
    # A fault in the scoring options must not wait until the answers are paid for.
    job.panel(models)
    facets = {task.id: task.facets for task in job.benchmark.tasks}
    check_fields(job.by, facets.values())
    check_publishable(out / folder_name(name))
    if not job.judges and any(facets[task_id]["kind"] == "deep" for task_id in select_ids(facets, job.tasks, limit)):
        warn("Reports can be scored only with --judge. Without it their tasks are answered, and stay ungraded.")
    result = _run(bench, settings, folder, models)
    if models.dry_run:
        if job.judges:
            models.note("The judge's calls depend on the answers: `transect score --dry-run` estimates them.")
        print_bill(models.bill(), as_json=as_json)
        return
    warn(_summary(result))
    _warn(result)
    if not result.answered:
        print_bill(models.bill())
        raise typer.Exit(3)
    raise typer.Exit(score_and_show(job, models, as_json=as_json) or (0 if result.complete else 3))


def _run(bench: Path, settings: RunSettings, out: Path, models: "Models") -> "RunResult":
    import sys
    from contextlib import redirect_stdout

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


def _warn(result: "RunResult") -> None:
    from transect.cli.output.terminal import warn

    for line in result.warnings():
        warn(line)
    if result.stopped:
        warn(f"Stopped: {result.stopped.message}")
    if not result.complete:
        warn(f"{result.asked - result.answered:,} are still to do. Run the same command again to go on.")
