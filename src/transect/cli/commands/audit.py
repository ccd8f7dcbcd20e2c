"""The subcommands of `transect audit` that call no model. The others are in `audit_judging.py`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from transect.cli.options.common import (
    DoubtsOption,
    JsonOption,
    ResultsArgument,
    SampleSizeOption,
    SeedOption,
    SystemsOption,
)
from transect.cli.options.encoding import encoding_option
from transect.errors import InputError

HELP = "Check how far the scores and their judges can be trusted.\n\n`transect audit DIR` runs `audit results DIR`."


class ResultsByDefault(TyperGroup):
    """Makes `audit DIR` short for `audit results DIR`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A results folder is often called "results", and that subcommand cannot do without its DIR.
        names_folder = [arg for arg in args if arg != "--json"] == ["results"] and Path("results").is_dir()
        has_subcommand = not args or args[0] in ctx.help_option_names or (args[0] in self.commands and not names_folder)
        return super().parse_args(ctx, args if has_subcommand else ["results", *args])


def results(folder: ResultsArgument, as_json: JsonOption = False) -> None:
    """Run every audit that needs only the saved grades.

    This calls no model.
    """
    from transect.audit.results import audit_results
    from transect.cli.output.audit import print_audit

    print_audit(audit_results(folder), as_json)


def change(
    before: Annotated[Path, typer.Argument(metavar="DIR", help="The results under one judge or protocol.")],
    after: Annotated[Path, typer.Argument(metavar="OTHER", help="The results for the same answers under another.")],
    as_json: JsonOption = False,
) -> None:
    """Compare the results of two judges or protocols.

    This shows how the scores, the ranks and the conclusions change.
    """
    from transect.audit.results import audit_change
    from transect.cli.output.audit import print_audit

    print_audit([audit_change(before, after)], as_json)


@encoding_option
def sample(
    source: Annotated[Path, typer.Argument(metavar="DIR|ITEMS", help="A results folder, or a file of answer pairs.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The sheet to write: .xlsx or .csv.")],
    size: SampleSizeOption = 200,
    systems: SystemsOption = None,
    seed: SeedOption = 0,
    doubts: DoubtsOption = False,
) -> None:
    """Write a random sample to a sheet, for a person to label.

    The sheet shows neither the system nor the verdict.
    """
    from transect.audit.pairwise.files import read_pairs
    from transect.cli.output.terminal import say, warn
    from transect.review.pairs import pair_sheet
    from transect.review.sampling import draw_sample
    from transect.review.sheet import save_sheet

    if source.is_file():
        if systems:
            raise InputError("--system chooses among the systems of a results folder", remedy="Leave it out.")
        if doubts:
            raise InputError("--doubts asks about the tables in a results folder", remedy="Leave it out.")
        save_sheet(sheet := pair_sheet(read_pairs(source), size, seed), out)
        next_command = f"transect audit pairs {source} VERDICTS --labels {out}"
    else:
        sheet = draw_sample(source, size, seed, systems or (), lambda drawn: save_sheet(drawn, out), doubts=doubts)
        next_command = f"transect audit labels {source} {out} --reviewer NAME"
    say(f"Wrote {len(sheet.rows):,} rows to {out}. From the top down, fill `label` with {'/'.join(sheet.choices)}.")
    say(f"Then run: {next_command}")
    if sheet.warning:
        warn(sheet.warning)


@encoding_option
def labels(
    folder: ResultsArgument,
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="A filled sheet from `audit sample`.")],
    reviewer: Annotated[
        str, typer.Option("--reviewer", metavar="NAME", help="Who labelled it (default: the file's name).")
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Read a filled sheet, and correct the scores by its labels."""
    from transect.audit.results import audit_labels
    from transect.cli.output.audit import print_audit
    from transect.cli.output.terminal import warn
    from transect.review.verdicts import read_labels, record_labels, verdict_notes

    for note in verdict_notes(folder, sheet):
        warn(f"Note on {note}")
    found = read_labels(folder, sheet, reviewer or sheet.stem)
    new = record_labels(folder, found)
    warn(f"Read {len(found):,} labels, {new:,} of them new. The next `score` into this folder applies them.")
    print_audit(audit_labels(folder), as_json)


@encoding_option
def pairs(
    items: Annotated[
        Path, typer.Argument(metavar="ITEMS", help="Pairs of answers, with the fields item_id, a, b and human.")
    ],
    verdicts: Annotated[
        Path | None,
        typer.Argument(
            metavar="[VERDICTS]", help="The judges' choices, with the fields item_id, judge, order and winner."
        ),
    ] = None,
    sheets: Annotated[
        list[Path] | None, typer.Option("--labels", metavar="SHEET", help="One person's filled sheet. Repeatable.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Audit the saved choices of pairwise judges.

    This measures their agreement with people, their biases, and whether a panel does better than one judge.
    """
    from transect.audit.pairwise.audit import audit_pairs
    from transect.audit.pairwise.files import read_pairs, read_preferences
    from transect.cli.output.audit import print_pairs_audit
    from transect.cli.output.terminal import warn
    from transect.review.pairs import pair_notes, with_labels

    if not verdicts and not sheets:
        raise InputError("there is nothing to audit", remedy="Give VERDICTS, or a filled sheet with --labels.")
    found = read_pairs(items)
    for sheet in dict.fromkeys(sheets or ()):
        for note in pair_notes(found, sheet):
            warn(f"Note in {sheet.name} on {note}")
        found = with_labels(found, sheet)
    print_pairs_audit(audit_pairs(found, read_preferences(verdicts, found) if verdicts else []), as_json)


def calibrate(
    folder: ResultsArgument,
    out: Annotated[Path, typer.Option("--out", metavar="BENCH", help="The folder for the new benchmark version.")],
    keep: Annotated[
        str | None, typer.Option("--keep", metavar="N|P%", help="Keep this many criteria in all (default: 20%).")
    ] = None,
    cost: Annotated[
        float | None,
        typer.Option(
            "--cost", min=0, metavar="DOLLARS", help="Instead of --keep: keep what can be judged for this cost per run."
        ),
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Shorten the rubrics to their most informative criteria.

    The result is a new version of the benchmark, which costs less to judge.
    """
    from transect.audit.calibrate import shorten
    from transect.cli.output.audit import print_audit

    if keep is not None and cost is not None:
        raise InputError("--keep and --cost are two targets", remedy="Give one of them.")
    print_audit(shorten(folder, out, keep=_parse_keep(keep or "20%"), cost=cost, seed=seed), as_json)


def _parse_keep(text: str) -> float:
    try:
        size = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        size = 0
    if not (0 < size <= 1 or (size > 1 and text.isdecimal())):
        raise InputError(f"--keep is {text!r}", remedy="Give a share such as 20%, or a number of criteria.")
    return size
