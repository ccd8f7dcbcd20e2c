"""`transect build deep`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from transect.build.deep.settings import (
    CANDIDATES_PER_TASK,
    ROUNDS,
    SATURATION,
    TASKS,
    DeepSettings,
    LogSettings,
    SaturationSettings,
    parse_fields,
    parse_mix,
)
from transect.cli.options.build import (
    AgainstOption,
    AsOfOption,
    LanguageOption,
    OutBenchOption,
    ResearchOptions,
    research_options,
)
from transect.cli.options.common import JsonOption, SeedOption
from transect.cli.options.encoding import encoding_option
from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_FORMAT
from transect.cli.options.run import TimeoutOption
from transect.systems.settings import TIMEOUT

_FIELD_HELP = (
    "Read one of our fields from the log's field THEIRS. OURS is query, feedback, follow_up, domain, messages, "
    "conversation or role. Repeatable."
)
_MIX_HELP = "The mix of domains: log (as in the log, the default), any, or weights such as Law=2,Finance=3."


def _saturation(
    system: Annotated[
        str,
        typer.Option(
            "--system", metavar="SPEC", help="Test whether the tasks are too easy for this system, named as in `run`."
        ),
    ] = "",
    system_model: Annotated[
        str, typer.Option("--system-model", metavar="MODEL", help="A built-in system's model (default: --model).")
    ] = "",
    version: Annotated[
        str,
        typer.Option("--system-version", metavar="TEXT", help="The system's version. Another one is tested again."),
    ] = "",
    judge: Annotated[str, typer.Option("--judge", metavar="MODEL", help="The judge of the system's reports.")] = "",
    threshold: Annotated[
        float,
        typer.Option("--saturation", metavar="FRACTION", help="Make a task harder if the system scores above this."),
    ] = SATURATION,
    rounds: Annotated[
        int, typer.Option("--rounds", min=0, metavar="N", help="Make a task harder at most N times, then drop it.")
    ] = ROUNDS,
    timeout: TimeoutOption = TIMEOUT,
) -> SaturationSettings:
    return SaturationSettings(system, system_model, judge, threshold, rounds, timeout, version)


@research_options
@option_group("saturation", _saturation, "Saturation test options")
@encoding_option
def deep(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="Queries or chat transcripts: JSON Lines, CSV or XLSX.")],
    out: OutBenchOption,
    rewriter: Annotated[
        str,
        typer.Option(
            "--rewriter",
            metavar="MODEL",
            help=f"The model that rewrites the queries. No other model sees them. {MODEL_FORMAT}",
        ),
    ],
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="The model that adds context, filters tasks and drafts rubrics (default: the rewriter).",
        ),
    ] = "",
    fields: Annotated[list[str] | None, typer.Option("--field", metavar="OURS=THEIRS", help=_FIELD_HELP)] = None,
    negative: Annotated[
        list[str] | None,
        typer.Option("--negative", metavar="VALUE", help="A feedback value that means thumbs-down. Repeatable."),
    ] = None,
    all_queries: Annotated[
        bool, typer.Option("--all-queries", help="Sample from all queries, whatever their feedback.")
    ] = False,
    tasks: Annotated[int, typer.Option("--tasks", min=1, metavar="N", help="Make N tasks.")] = TASKS,
    candidates: Annotated[
        int | None,
        typer.Option(
            "--candidates", min=1, metavar="N", help=f"Sample N queries (default: {CANDIDATES_PER_TASK} for each task)."
        ),
    ] = None,
    mix: Annotated[list[str] | None, typer.Option("--mix", metavar="MIX", help=_MIX_HELP)] = None,
    domains: Annotated[
        list[str] | None,
        typer.Option(
            "--domain", metavar="NAME", help="A domain to classify queries into (default: DRACO's ten). Repeatable."
        ),
    ] = None,
    language: LanguageOption = "",
    as_of: AsOfOption = "",
    against: AgainstOption = None,
    prompts_only: Annotated[
        bool, typer.Option("--prompts-only", help="Stop before the rubrics, and write BENCH/prompts.csv.")
    ] = False,
    keep_natural: Annotated[
        bool,
        typer.Option("--keep-natural", help="Ask each short question, with the augmented prompt as a hidden context."),
    ] = False,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    *,
    saturation: SaturationSettings,
    research: ResearchOptions,
) -> None:
    """Make rubric tasks from the hard queries in a log.

    No person sees a raw query.
    """
    from transect.build.deep.job import build_deep
    from transect.cli.output.build import finish_build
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
        keep_natural=keep_natural,
        web=research.web,
        agent=research.agent,
        saturation=saturation,
    )
    models = Models(research.model_settings)
    with progress("Building", models) as update, redirect_stdout(sys.stderr):  # a py: system may print
        result = run_sync(build_deep(settings, out, models, progress=update, warn=warn))
    finish_build(result, models, as_json)
    if not (models.dry_run or prompts_only):
        if not saturation.system:
            warn("To run the saturation test, repeat this command with --system and --judge.")
        warn("Experts revise and approve tasks with `transect build sheet` and `transect build apply`.")
