"""`transect audit`: does the conclusion survive? These subcommands call no model."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from transect.cli.commands.audit_judging import pairwise, probe
from transect.cli.options.common import Json, Results, Seed
from transect.cli.output.audit import show, show_pairs
from transect.errors import InputError

_DEFAULT = "results"


class _Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`audit DIR` is short for `audit results DIR`."""
        named = not args or args[0] in self.commands or args[0] in ctx.help_option_names
        return super().parse_args(ctx, args if named else [_DEFAULT, *args])


def register(app: typer.Typer) -> None:
    text = "Check the judge, and whether the conclusion survives. `transect audit DIR` runs `results`."
    audit = typer.Typer(cls=_Group, help=text, no_args_is_help=True)
    for command in (results, change, sample, labels, probe, pairwise, pairs, calibrate):
        audit.command()(command)
    app.add_typer(audit, name="audit")


def results(folder: Results, as_json: Json = False) -> None:
    """Run every audit that the saved grades allow, with no model call."""
    from transect.audit.results import audit_results

    show(audit_results(folder), as_json)


def change(
    before: Annotated[Path, typer.Argument(metavar="DIR", help="The results under one judge or protocol.")],
    after: Annotated[Path, typer.Argument(metavar="OTHER", help="The same answers under another.")],
    as_json: Json = False,
) -> None:
    """See what another judge or protocol does to scores, ranks and conclusions."""
    from transect.audit.results import audit_change

    show([audit_change(before, after)], as_json)


def sample(
    source: Annotated[Path, typer.Argument(metavar="DIR|ITEMS", help="A results folder, or a file of answer pairs.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The sheet to write: .xlsx or .csv.")],
    size: Annotated[int, typer.Option("--size", min=1, metavar="N", help="About this many rows.")] = 200,
    systems: Annotated[
        list[str] | None, typer.Option("--system", metavar="NAME", help="Only this system. Repeatable.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Draw a blind random sample into a sheet, for a person to label."""
    from transect.audit.pairwise.files import read_pairs
    from transect.cli.output.terminal import say, warn
    from transect.review.pairs import pair_sheet
    from transect.review.sampling import draw_sample
    from transect.review.sheet import save_sheet

    if source.is_file():
        if systems:
            raise InputError("--system chooses among the systems of a results folder", remedy="Leave it out.")
        save_sheet(sheet := pair_sheet(read_pairs(source), size, seed), out)
        then = f"transect audit pairs {source} VERDICTS --labels {out}"
    else:
        sheet = draw_sample(source, size, seed, systems or (), lambda drawn: save_sheet(drawn, out))
        then = f"transect audit labels {source} {out} --reviewer NAME"
    say(f"Wrote {len(sheet.rows):,} rows to {out}. From the top down, fill `label` with {'/'.join(sheet.choices)}.")
    say(f"Then run: {then}")
    if sheet.warning:
        warn(sheet.warning)


def labels(
    folder: Results,
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="A filled sheet from `audit sample`.")],
    by: Annotated[
        str, typer.Option("--reviewer", metavar="NAME", help="Who labelled it (default: the file's name).")
    ] = "",
    as_json: Json = False,
) -> None:
    """Read a filled sheet, and give the scores corrected by its labels."""
    from transect.audit.results import audit_labels
    from transect.cli.output.terminal import warn
    from transect.review.sampling import read_labels, record_labels

    found = read_labels(folder, sheet, by or sheet.stem)
    new = record_labels(folder, found)
    warn(f"Read {len(found):,} labels, {new:,} of them new. The next `score` into this folder applies them.")
    show(audit_labels(folder), as_json)


def pairs(
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="Pairs of answers: item_id, a, b, human.")],
    verdicts: Annotated[
        Path | None, typer.Argument(metavar="VERDICTS", help="Judges' choices: item_id, judge, order, winner.")
    ] = None,
    sheets: Annotated[
        list[Path] | None, typer.Option("--labels", metavar="SHEET", help="One person's filled sheet. Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Audit pairwise judges: agreement with people, biases, and a panel's worth."""
    from transect.audit.pairwise.audit import audit_pairs
    from transect.audit.pairwise.files import read_pairs, read_preferences
    from transect.review.pairs import with_labels

    if not verdicts and not sheets:
        raise InputError("there is nothing to audit", remedy="Give VERDICTS, or a filled sheet with --labels.")
    found = read_pairs(items)
    for sheet in dict.fromkeys(sheets or ()):
        found = with_labels(found, sheet)
    show_pairs(audit_pairs(found, read_preferences(verdicts, found) if verdicts else []), as_json)


def calibrate(
    folder: Results,
    out: Annotated[Path, typer.Option("--out", metavar="BENCH", help="The folder for the new benchmark version.")],
    keep: Annotated[
        str | None, typer.Option("--keep", metavar="N|P%", help="How many criteria to keep in all (default 20%).")
    ] = None,
    cost: Annotated[
        float | None, typer.Option("--cost", min=0, metavar="DOLLARS", help="Or what judging one run may cost.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Shorten the rubrics to their most telling criteria, as a new benchmark version."""
    from transect.audit.calibrate import shorten

    if keep is not None and cost is not None:
        raise InputError("--keep and --cost are two targets", remedy="Give one of them.")
    show(shorten(folder, out, keep=_size(keep or "20%"), cost=cost, seed=seed), as_json)


def _size(text: str) -> float:
    try:
        size = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        size = 0
    if not (0 < size <= 1 or (size > 1 and text.isdecimal())):
        raise InputError(f"--keep is {text!r}", remedy="Give a share such as 20%, or a number of criteria.")
    return size
