"""`transect build table`, `build wide` and `build refresh`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from transect.cli.options.build import (
    AgainstOption,
    AsOfOption,
    LanguageOption,
    OutBenchOption,
    ResearchOptions,
    research_options,
)
from transect.cli.options.common import BenchArgument, JsonOption
from transect.cli.options.encoding import encoding_option
from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_FORMAT

if TYPE_CHECKING:
    from transect.build.wide.gates import Gates
    from transect.models.session import Models

_MAX_CHANGES_SHOWN = 40

_VerifiedModelOption = Annotated[
    str, typer.Option("--verified-model", metavar="MODEL", help="Gate 3: this model looks up each value again.")
]
_JudgeOption = Annotated[
    str, typer.Option("--judge", metavar="MODEL", help="This model rules on the cells that a gate finds unsure.")
]
_MinAgreementOption = Annotated[
    float,
    typer.Option("--min-agreement", metavar="FRACTION", help="Gate 3 must confirm this much of each column."),
]


class _GateOptions(NamedTuple):
    """The three gates' models, as the user wrote them, and their thresholds."""

    memorised_model: Annotated[
        str,
        typer.Option("--memorised-model", metavar="MODEL", help="Gate 1: this model tries the task without the web."),
    ] = ""
    complete_model: Annotated[
        str,
        typer.Option("--complete-model", metavar="MODEL", help="Gate 2: this model lists the table's members again."),
    ] = ""
    verified_model: _VerifiedModelOption = ""
    judge: _JudgeOption = ""
    max_memorised: Annotated[
        float,
        typer.Option(
            "--max-memorised", metavar="FRACTION", help="Drop a task if gate 1 gets this fraction of its cells right."
        ),
    ] = 0.5
    min_overlap: Annotated[
        float,
        typer.Option("--min-overlap", metavar="FRACTION", help="Drop a task if gate 2's Item-F1 is below this."),
    ] = 0.7
    min_agreement: _MinAgreementOption = 0.6
    min_filled: Annotated[
        float,
        typer.Option(
            "--min-filled", metavar="FRACTION", help="Before the gates, drop a column that is less full than this."
        ),
    ] = 0.9

    def make_gates(self, models: "Models", research: ResearchOptions, default_model: str = "") -> "Gates":
        from transect.build.web_cache import with_search_price
        from transect.build.wide.gates import Gates, Thresholds

        specs = [spec or default_model for spec in (self.memorised_model, self.complete_model, self.verified_model)]
        memorised, complete, verified, judge, default_judge = (
            models.get(spec) if spec else None for spec in (*specs, self.judge, default_model)
        )
        thresholds = Thresholds(self.max_memorised, self.min_overlap, self.min_agreement, self.min_filled)
        agent = with_search_price(research.agent, research.web)
        return Gates(memorised, complete, verified, thresholds, agent, judge, default_judge)


_gate_options = option_group("gates", _GateOptions, "Gate options")


@research_options
@_gate_options
@encoding_option
def table(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="Tables: CSV, TSV, JSON Lines, or a workbook (book.xlsx#Sheet for only one sheet)."
        ),
    ],
    key: Annotated[
        list[str],
        typer.Option(
            "--key",
            metavar="COLUMN",
            help="The column that identifies a row, or a name for it if it has no header. Repeatable.",
        ),
    ],
    out: OutBenchOption,
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="COLUMN", help="Ask for this column (default: all of them). Repeatable."),
    ] = None,
    group_by: Annotated[
        str, typer.Option("--group-by", metavar="COLUMN", help="Make one task for each value of this column.")
    ] = "",
    question: Annotated[
        str,
        typer.Option(
            "--question",
            metavar="TEMPLATE",
            help="The tasks' question. It may contain {columns}, {key}, {group}, {as_of}, {name} (the file's) "
            "and {sheet}.",
        ),
    ] = "",
    language: LanguageOption = "",
    volatile: Annotated[
        list[str] | None,
        typer.Option("--volatile", metavar="COLUMN", help="A column whose values change over time. Repeatable."),
    ] = None,
    as_of: AsOfOption = "",
    category: Annotated[str, typer.Option("--category", metavar="NAME", help="The tasks' category.")] = "",
    tolerances: Annotated[
        list[str] | None,
        typer.Option(
            "--tolerance",
            metavar="[COLUMN=]VALUE",
            help="The relative error with which a number still counts as right, in one column or in all "
            "(default: 0 for whole numbers under 1,000, or else 0.05). Repeatable.",
        ),
    ] = None,
    cells: Annotated[
        str, typer.Option("--range", metavar="A4:N30", help="The table's cells, header included (default: find them).")
    ] = "",
    header_rows: Annotated[
        int | None,
        typer.Option("--header-rows", min=1, metavar="N", help="The header has N rows (default: find them)."),
    ] = None,
    keep_totals: Annotated[bool, typer.Option("--keep-totals", help="Keep rows of totals as members.")] = False,
    append: Annotated[bool, typer.Option("--append", help="Add the tasks to those that the folder holds.")] = False,
    as_json: JsonOption = False,
    *,
    gates: _GateOptions,
    research: ResearchOptions,
) -> None:
    """Make table tasks from data that you trust.

    This needs no model. A gate runs only if you name a model for it.
    """
    from transect.build.spreadsheet.area import parse_range
    from transect.build.wide.table import build_table
    from transect.build.wide.table_tasks import TableSettings
    from transect.build.wide.tolerances import parse_tolerances
    from transect.cli.output.build import finish_build
    from transect.cli.output.progress import progress
    from transect.cli.output.tables_read import print_tables_read
    from transect.concurrency import run_sync
    from transect.models.session import Models

    settings = TableSettings(
        data=data,
        key=key,
        columns=columns or (),
        group_by=group_by,
        question=question,
        language=language,
        volatile=volatile or (),
        as_of=as_of,
        category=category,
        tolerances=parse_tolerances(tolerances or ()),
        cells=parse_range(cells) if cells else None,
        header_rows=header_rows,
        keep_totals=keep_totals,
        append=append,
    )
    models = Models(research.model_settings)
    with progress("Tasks in this gate", models) as update:
        job = build_table(out, settings, gates.make_gates(models, research), research.web, models, update)
        result, tables = run_sync(job)
    if not as_json:
        print_tables_read(tables)
    finish_build(result, models, as_json)


@research_options
@_gate_options
@encoding_option
def wide(
    out: OutBenchOption,
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODEL",
            help=f"It builds the tasks, and plays any gate or judge that has no model of its own. {MODEL_FORMAT}",
        ),
    ],
    topics: Annotated[
        list[str] | None,
        typer.Option(
            "--topic",
            metavar="TEXT",
            help="A set of things to list in one table, such as the clubs of a league's season. Repeatable.",
        ),
    ] = None,
    topics_file: Annotated[
        Path | None,
        typer.Option(
            "--topics",
            metavar="FILE",
            help="A .txt file with one topic on each line, or a sheet with the columns topic and category.",
        ),
    ] = None,
    categories: Annotated[
        list[str] | None,
        typer.Option("--category", metavar="NAME", help="Have the model propose topics in this category. Repeatable."),
    ] = None,
    per_category: Annotated[
        int, typer.Option("--per-category", min=1, max=200, metavar="N", help="Propose N topics in each category.")
    ] = 5,
    mix: Annotated[
        list[str] | None,
        typer.Option("--mix", metavar="MIX", help="The mix of difficulty tiers, such as EASY=1,MEDIUM=2,HARD=1."),
    ] = None,
    language: LanguageOption = "",
    as_of: AsOfOption = "",
    min_rows: Annotated[
        int, typer.Option("--min-rows", min=1, metavar="N", help="Drop a table with fewer than N rows.")
    ] = 5,
    min_attributes: Annotated[
        int,
        typer.Option(
            "--min-attributes", min=1, metavar="N", help="Widen or drop a table with under N columns besides its key."
        ),
    ] = 2,
    against: AgainstOption = None,
    as_json: JsonOption = False,
    *,
    gates: _GateOptions,
    research: ResearchOptions,
) -> None:
    """Make table tasks by researching topics on the web.

    An agent fills each gold table, and three gates check that it is not memorised, is complete and can be verified.
    """
    from transect.build.wide.tiers import parse_mix
    from transect.build.wide.topics import WideSettings, build_wide, read_topics
    from transect.cli.output.build import finish_build
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import warn
    from transect.concurrency import run_sync
    from transect.models.session import Models

    models = Models(research.model_settings)
    settings = WideSettings(
        builder=models.get(model),
        gates=gates.make_gates(models, research, default_model=model),
        web=research.web,
        topics=[*(read_topics(topics_file) if topics_file else ()), *((topic, "") for topic in topics or ())],
        categories=categories or (),
        per_category=per_category,
        language=language,
        as_of=as_of,
        mix=parse_mix(mix or ()),
        least_rows=min_rows,
        min_attributes=min_attributes,
        against=against or (),
    )
    if settings.caution:  # shown before anything is spent, and so not again at the end
        warn(f"{settings.caution} Name others with --memorised-model, --complete-model and --verified-model.")
    with progress("Candidates in this stage", models) as update:
        result = run_sync(build_wide(out, settings, models, update))
    other_notes = tuple(note for note in result.notes if note != settings.caution)
    finish_build(result.replace(notes=other_notes), models, as_json)


@research_options
@encoding_option
def refresh(
    bench: BenchArgument,
    out: Annotated[Path, typer.Option("--out", metavar="NEW", help="The folder for the new version.")],
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", help=f"The model that looks up the values. {MODEL_FORMAT}")
    ],
    verified_model: _VerifiedModelOption = "",
    judge: _JudgeOption = "",
    min_agreement: _MinAgreementOption = 0.6,
    as_of: AsOfOption = "",
    as_json: JsonOption = False,
    *,
    research: ResearchOptions,
) -> None:
    """Update the gold values that change over time.

    This looks up the volatile cells again, has gate 3 check them, shows what changed, and writes a new version of the
    benchmark. --model also plays the gate and the judge, unless they have models of their own.
    """
    from transect.build.wide.refresh import CHANGES
    from transect.build.wide.refresh import refresh as refresh_benchmark
    from transect.cli.output.build import finish_build
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import print_table, say
    from transect.concurrency import run_sync
    from transect.models.session import Models

    models = Models(research.model_settings)
    options = _GateOptions(verified_model=verified_model, judge=judge, min_agreement=min_agreement)
    gates = options.make_gates(models, research, default_model=model)
    with progress("Tasks", models) as update:
        job = refresh_benchmark(
            bench, out, models.get(model), research.web, gates, models, as_of=as_of, progress=update
        )
        result, changes = run_sync(job)
    if result.tasks and not (as_json or models.dry_run):
        rows = [[cell.task_id, cell.key, cell.column, cell.old, cell.new, cell.status] for cell in changes]
        if rows:
            print_table(["Task", "Member", "Column", "Old", "New", ""], rows[:_MAX_CHANGES_SHOWN])
        say(f"Cells that differ: {len(changes):,}, listed in {out / CHANGES}.\n")
    finish_build(result.replace(details={"changes": [cell.model_dump() for cell in changes]}), models, as_json)
