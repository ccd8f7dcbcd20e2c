"""`transect build table`, `build wide` and `build refresh`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from transect.cli.commands.run import agent_options
from transect.cli.options.build import Against, AsOf, Language, Out
from transect.cli.options.common import Bench, Json
from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_HELP, model_options
from transect.cli.options.web import web_options
from transect.cli.output.build import finish
from transect.models.settings import ModelSettings
from transect.systems.settings import AgentSettings
from transect.web.settings import WebSettings

if TYPE_CHECKING:
    from transect.build.wide.gates import Gates
    from transect.models.session import Models

Model = Annotated[str, typer.Option("--model", metavar="MODEL", help=MODEL_HELP)]
_SHOWN = 40


def register(app: typer.Typer) -> None:
    for command in (table, wide, refresh):
        app.command()(command)


class _GateOptions(NamedTuple):
    specs: tuple[str, str, str]
    limits: tuple[float, float, float, float]

    def open(self, models: "Models", agent: AgentSettings, web: WebSettings, default: str = "") -> "Gates":
        from transect.build.web_cache import priced
        from transect.build.wide.gates import Gates, Thresholds

        first, second, third = (models.get(spec or default) if spec or default else None for spec in self.specs)
        return Gates(first, second, third, Thresholds(*self.limits), priced(agent, web))


def _gates(
    memorised: Annotated[
        str, typer.Option("--memorised-model", metavar="MODEL", help="Gate 1: tries the task with no web.")
    ] = "",
    complete: Annotated[
        str, typer.Option("--complete-model", metavar="MODEL", help="Gate 2: lists the members again.")
    ] = "",
    verified: Annotated[
        str, typer.Option("--verified-model", metavar="MODEL", help="Gate 3: looks each value up again.")
    ] = "",
    known: Annotated[
        float, typer.Option("--max-memorised", metavar="SHARE", help="Gate 1 rejects at this share of cells.")
    ] = 0.5,
    overlap: Annotated[float, typer.Option("--min-overlap", metavar="SHARE", help="Gate 2 rejects under this.")] = 0.7,
    agreement: Annotated[
        float, typer.Option("--min-agreement", metavar="SHARE", help="Gate 3 drops a column under this.")
    ] = 0.6,
    filled: Annotated[
        float, typer.Option("--min-filled", metavar="SHARE", help="Before the gates, drop a column less filled.")
    ] = 0.9,
) -> _GateOptions:
    return _GateOptions((memorised, complete, verified), (known, overlap, agreement, filled))


gate_options = option_group("gates", _gates)


@model_options
@web_options
@agent_options
@gate_options
def table(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="CSV, TSV, XLSX (book.xlsx#Sheet) or JSON Lines.")],
    key: Annotated[list[str], typer.Option("--key", metavar="COLUMN", help="Tells the rows apart. Repeatable.")],
    out: Out,
    columns: Annotated[
        list[str] | None, typer.Option("--column", metavar="COLUMN", help="Ask for this (default: all). Repeatable.")
    ] = None,
    group_by: Annotated[
        str, typer.Option("--group-by", metavar="COLUMN", help="Make one task for each value of this column.")
    ] = "",
    question: Annotated[
        str, typer.Option("--question", metavar="TEMPLATE", help="May hold {columns}, {key}, {group} and {as_of}.")
    ] = "",
    language: Language = "",
    volatile: Annotated[
        list[str] | None, typer.Option("--volatile", metavar="COLUMN", help="Its values change. Repeatable.")
    ] = None,
    as_of: AsOf = "",
    category: Annotated[str, typer.Option("--category", metavar="NAME", help="The tasks' category.")] = "",
    tolerance: Annotated[
        float | None,
        typer.Option("--tolerance", min=0, max=1, metavar="SHARE", help="How far a number may be off (default: 0.05)."),
    ] = None,
    as_json: Json = False,
    *,
    gates: _GateOptions,
    agent: AgentSettings,
    web: WebSettings,
    model_settings: ModelSettings,
) -> None:
    """Make tasks from data that you trust. It needs no model; a gate runs only if you name one for it."""
    from transect.build.wide.table import TableSettings, build_table
    from transect.cli.output.progress import progress
    from transect.concurrency import run_sync
    from transect.models.session import Models

    settings = TableSettings(
        data, key, columns or (), group_by, question, language, volatile or (), as_of, category, tolerance
    )
    models = Models(model_settings)
    with progress("Tasks in this gate", models) as update:
        result = run_sync(build_table(out, settings, gates.open(models, agent, web), web, models, update))
    finish(result, models, as_json)


@model_options
@web_options
@agent_options
@gate_options
def wide(
    out: Out,
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", help=f"The builder, and any gate's default: {MODEL_HELP}")
    ],
    topic: Annotated[
        list[str] | None, typer.Option("--topic", metavar="TEXT", help="A parent, such as a season. Repeatable.")
    ] = None,
    topics: Annotated[
        Path | None,
        typer.Option("--topics", metavar="FILE", help="A .txt file of topics, or a sheet: topic, category."),
    ] = None,
    category: Annotated[
        list[str] | None, typer.Option("--category", metavar="NAME", help="Have parents proposed for it. Repeatable.")
    ] = None,
    per_category: Annotated[int, typer.Option("--per-category", min=1, max=200, metavar="N", help="How many.")] = 5,
    mix: Annotated[
        list[str] | None, typer.Option("--mix", metavar="MIX", help="Such as EASY=1,MEDIUM=2,HARD=1.")
    ] = None,
    language: Language = "",
    as_of: AsOf = "",
    min_rows: Annotated[int, typer.Option("--min-rows", min=1, metavar="N", help="Drop a smaller table.")] = 5,
    against: Against = None,
    as_json: Json = False,
    *,
    gates: _GateOptions,
    agent: AgentSettings,
    web: WebSettings,
    model_settings: ModelSettings,
) -> None:
    """Research gold tables from topics or categories, and put them through three gates."""
    from transect.build.wide.tiers import parse_mix
    from transect.build.wide.topics import WideSettings, build_wide, read_topics
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import warn
    from transect.concurrency import run_sync
    from transect.models.session import Models

    models = Models(model_settings)
    settings = WideSettings(
        builder=models.get(model),
        gates=gates.open(models, agent, web, model),
        web=web,
        topics=[*(read_topics(topics) if topics else ()), *((text, "") for text in topic or ())],
        categories=category or (),
        per_category=per_category,
        language=language,
        as_of=as_of,
        mix=parse_mix(mix or ()),
        least_rows=min_rows,
        against=against or (),
    )
    if settings.caution:  # before anything is spent
        warn(f"{settings.caution} Name others with --memorised-model, --complete-model and --verified-model.")
    with progress("Candidates in this stage", models) as update:
        result = run_sync(build_wide(out, settings, models, update))
    finish(result.replace(notes=tuple(note for note in result.notes if note != settings.caution)), models, as_json)


@model_options
@web_options
@agent_options
def refresh(
    bench: Bench,
    out: Annotated[Path, typer.Option("--out", metavar="NEW", help="The folder for the new version.")],
    model: Model,
    as_of: AsOf = "",
    as_json: Json = False,
    *,
    agent: AgentSettings,
    web: WebSettings,
    model_settings: ModelSettings,
) -> None:
    """Look the volatile cells up again, show what changed, and write a new version."""
    from transect.build.wide import refresh as refreshing
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import print_table, say
    from transect.concurrency import run_sync
    from transect.models.session import Models

    models = Models(model_settings)
    with progress("Tasks", models) as update:
        work = refreshing.refresh(bench, out, models.get(model), web, agent, models, as_of=as_of, progress=update)
        result, changes = run_sync(work)
    if result.tasks and not (as_json or models.dry_run):
        rows = [[one.task_id, one.key, one.column, one.old, one.new, one.status] for one in changes[:_SHOWN]]
        if rows:
            print_table(["Task", "Member", "Column", "Old", "New", ""], rows)
        say(f"Cells that differ: {len(changes):,}, listed in {out / refreshing.CHANGES}.\n")
    finish(result.replace(details={"changes": [one.model_dump() for one in changes]}), models, as_json)
