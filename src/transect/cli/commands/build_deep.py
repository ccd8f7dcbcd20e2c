"""`transect build deep`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.build.deep.settings import (
    CANDIDATES_A_TASK,
    ROUNDS,
    SATURATION,
    TASKS,
    DeepSettings,
    LogSettings,
    SaturationSettings,
    parse_fields,
    parse_mix,
)
from transect.cli.commands.run import Timeout, agent_options
from transect.cli.options.build import Against, AsOf, Language, Out
from transect.cli.options.common import Json, Seed
from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_HELP, model_options
from transect.cli.options.web import web_options
from transect.cli.output.build import finish
from transect.models.settings import ModelSettings
from transect.systems.settings import TIMEOUT, AgentSettings
from transect.web.settings import WebSettings

_FIELD = "Where the log has query, feedback, follow_up, domain, messages, conversation or role. Repeatable."
_MIX = "log (the default), any, or weights such as Law=2,Finance=3."


def register(build_app: typer.Typer) -> None:
    build_app.command()(deep)


def _saturation(
    system: Annotated[
        str, typer.Option("--system", metavar="SPEC", help="Run the saturation test on this system, named as in `run`.")
    ] = "",
    system_model: Annotated[
        str, typer.Option("--system-model", metavar="MODEL", help="A built-in system's model (default: --model).")
    ] = "",
    judge: Annotated[str, typer.Option("--judge", metavar="MODEL", help="Grades the system's reports.")] = "",
    threshold: Annotated[
        float, typer.Option("--saturation", metavar="SHARE", help="A task that scores over this is hardened.")
    ] = SATURATION,
    rounds: Annotated[
        int, typer.Option("--rounds", min=0, metavar="N", help="Harden a task at most N times, then drop it.")
    ] = ROUNDS,
    timeout: Timeout = TIMEOUT,
) -> SaturationSettings:
    return SaturationSettings(system, system_model, judge, threshold, rounds, timeout)


@model_options
@web_options
@agent_options
@option_group("saturation", _saturation)
def deep(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="Queries or chat transcripts: JSON Lines, CSV or XLSX.")],
    out: Out,
    rewriter: Annotated[
        str, typer.Option("--rewriter", metavar="MODEL", help=f"The only model that sees raw queries: {MODEL_HELP}")
    ],
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", help="Augments, filters and drafts (default: the rewriter).")
    ] = "",
    fields: Annotated[list[str] | None, typer.Option("--field", metavar="OURS=THEIRS", help=_FIELD)] = None,
    negative: Annotated[
        list[str] | None,
        typer.Option("--negative", metavar="VALUE", help="Feedback that means thumbs-down. Repeatable."),
    ] = None,
    all_queries: Annotated[bool, typer.Option("--all-queries", help="Sample with no regard to feedback.")] = False,
    tasks: Annotated[int, typer.Option("--tasks", min=1, metavar="N", help="How many tasks to make.")] = TASKS,
    candidates: Annotated[
        int | None,
        typer.Option(
            "--candidates", min=1, metavar="N", help=f"Queries to sample (default: {CANDIDATES_A_TASK} a task)."
        ),
    ] = None,
    mix: Annotated[list[str] | None, typer.Option("--mix", metavar="MIX", help=_MIX)] = None,
    domains: Annotated[
        list[str] | None,
        typer.Option("--domain", metavar="NAME", help="A domain to sort into (default: DRACO's ten). Repeatable."),
    ] = None,
    language: Language = "",
    as_of: AsOf = "",
    against: Against = None,
    prompts_only: Annotated[
        bool, typer.Option("--prompts-only", help="Stop before the rubrics, and write BENCH/prompts.csv.")
    ] = False,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    saturation: SaturationSettings,
    agent: AgentSettings,
    web: WebSettings,
    model_settings: ModelSettings,
) -> None:
    """Make rubric tasks from the hard queries of a log, without anyone seeing a raw query."""
    import sys
    from contextlib import redirect_stdout

    from transect.build.deep.job import build_deep
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import warn
    from transect.concurrency import run_sync
    from transect.models.session import Models

    settings = DeepSettings(
        log=LogSettings(log, parse_fields(fields or ()), tuple(negative or ()), all_queries),
        rewriter=rewriter,
        model=model,
        tasks=tasks,
        candidates=candidates,
        mix=parse_mix(mix or ()),
        domains=tuple(domains or ()),
        language=language,
        as_of=as_of,
        against=tuple(against or ()),
        seed=seed,
        prompts_only=prompts_only,
        web=web,
        agent=agent,
        saturation=saturation,
    )
    models = Models(model_settings)
    with progress("Building", models) as update, redirect_stdout(sys.stderr):  # a py: system may print
        result = run_sync(build_deep(settings, out, models, progress=update, warn=warn))
    finish(result, models, as_json)
    if not (models.dry_run or prompts_only):
        if not saturation.system:
            warn("To run the saturation test, repeat this command with --system and --judge.")
        warn("Experts revise and approve tasks with `transect build sheet` and `transect build apply`.")
