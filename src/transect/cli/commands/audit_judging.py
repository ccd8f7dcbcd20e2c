"""The subcommands of `transect audit` that call a judge."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import JsonOption, ResultsArgument, SeedOption
from transect.cli.options.encoding import encoding_option
from transect.cli.options.models import MODEL_FORMAT, judge_options
from transect.errors import InputError
from transect.models.settings import ModelSettings

_JUDGE_HELP = f"The judge. {MODEL_FORMAT} Repeatable."


@judge_options
@encoding_option
def pairwise(
    sources: Annotated[
        list[Path], typer.Argument(metavar="(DIR/A DIR/B | ITEMS)", help="Two systems' results, or one file of pairs.")
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Write pairs.jsonl and preferences.jsonl here.")],
    model_settings: ModelSettings,
    judges: Annotated[list[str] | None, typer.Option("--judge", metavar="MODEL", help=_JUDGE_HELP)] = None,
    passes: Annotated[int, typer.Option("--passes", min=1, metavar="N", help="Judge each order N times.")] = 1,
    limit: Annotated[
        int | None, typer.Option("--limit", min=1, metavar="N", help="Use only the first N pairs.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Have a judge choose the better of two systems' answers.

    The judge sees each pair in both orders, without the systems' names.
    """
    from transect.audit.pairwise.audit import audit_pairs
    from transect.audit.pairwise.files import read_pairs
    from transect.audit.pairwise.grade import ITEMS, check_replaceable, grade_pairs, pair_up, save_pairs
    from transect.cli.output.audit import print_pairs_audit
    from transect.cli.output.bill import print_bill
    from transect.cli.output.progress import progress
    from transect.cli.output.terminal import say
    from transect.models.session import Models

    if len(sources) != 2 and not (len(sources) == 1 and sources[0].is_file()):
        raise InputError("this takes two systems' folders, or one file of pairs", remedy="Name DIR/A and DIR/B.")
    pairs, notes = pair_up(*sources) if len(sources) == 2 else (read_pairs(sources[0]), [])
    pairs = dict(list(pairs.items())[:limit])
    check_replaceable(out, pairs)
    models = Models(model_settings)
    with progress("Judging", models) as update:
        verdicts, failed = grade_pairs(pairs, judges or (), models, passes=passes, progress=update)
    if not models.dry_run:
        save_pairs(out, pairs, verdicts)
        if judges or as_json:
            audit = audit_pairs(pairs, verdicts)
            print_pairs_audit(audit.replace(findings=(*failed, *notes, *audit.findings)), as_json)
        else:
            say(f"Wrote {len(pairs):,} pairs. Add --judge, or run: transect audit sample {out / ITEMS} --out FILE")
    print_bill(models.bill(), as_json=as_json)
    if failed and not models.dry_run:
        raise typer.Exit(3)


@judge_options
@encoding_option
def probe(
    folder: ResultsArgument,
    judges: Annotated[list[str], typer.Option("--judge", metavar="MODEL", help=_JUDGE_HELP)],
    model_settings: ModelSettings,
    size: Annotated[int, typer.Option("--size", min=1, metavar="N", help="Alter N reports.")] = 20,
    references: Annotated[
        Path | None,
        typer.Option("--reference", metavar="FILE", help="Reference answers (default: the best other system's)."),
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Test whether altered reports can fool a judge.

    The reports get padding, altered numbers, another task's content, or a prompt injection. This needs no labels.
    """
    from transect.audit.probes.run import run_probes
    from transect.cli.output.audit import print_audit
    from transect.cli.output.bill import print_bill
    from transect.cli.output.progress import progress
    from transect.models.session import Models

    models = Models(model_settings)
    with progress("Probing", models) as update:
        sections = run_probes(folder, judges, models, size=size, references=references, seed=seed, progress=update)
    if not models.dry_run:
        print_audit(sections, as_json)
    print_bill(models.bill(), as_json=as_json)
    if not models.dry_run and any(finding.check == "failed" for section in sections for finding in section.findings):
        raise typer.Exit(3)
