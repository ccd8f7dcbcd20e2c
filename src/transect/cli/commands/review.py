"""`transect review`: the sheets of `audit sample` and `build sheet`, as a page."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from transect.cli.commands.build_sheet import Folder
from transect.cli.options.common import Results, Seed, Tasks

if TYPE_CHECKING:
    from transect.review.pages.html import Written

Out = Annotated[Path, typer.Option("--out", metavar="FILE", help="The page to write: a new .html file.")]
Size = Annotated[int, typer.Option("--size", min=1, metavar="N", help="About this many items.")]


def register(app: typer.Typer) -> None:
    text = "Write one HTML page on which an expert labels verdicts, chooses between answers, or approves tasks."
    review = typer.Typer(help=text, no_args_is_help=True)
    for command in (verdicts, pairs, tasks):
        review.command()(command)
    app.add_typer(review, name="review")


def verdicts(
    folder: Results,
    out: Out,
    size: Size = 200,
    systems: Annotated[
        list[str] | None, typer.Option("--system", metavar="NAME", help="Only this system. Repeatable.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Label a random sample of criteria and cells, blind to the system and the verdict."""
    from transect.review.pages.blind import write_verdicts_page

    written = write_verdicts_page(folder, out, size=size, seed=seed, systems=systems or ())
    _show(written, out, "gold", f"transect audit labels {shlex.quote(str(folder))} FILE --reviewer NAME")


def pairs(
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="Pairs of answers, as `audit pairwise` writes them.")],
    out: Out,
    size: Size = 200,
    seed: Seed = 0,
) -> None:
    """Choose between two answers, blind and in random order."""
    from transect.review.pages.blind import write_pairs_page

    written = write_pairs_page(items, out, size=size, seed=seed)
    _show(written, out, "prompts and answers", f"transect audit pairs {shlex.quote(str(items))} VERDICTS --labels FILE")


def tasks(
    bench: Folder,
    out: Out,
    patterns: Tasks = None,
    unapproved: Annotated[bool, typer.Option("--unapproved", help="Only tasks that nobody has approved.")] = False,
) -> None:
    """Approve, reject and edit tasks, with their criteria and disputed gold cells."""
    from transect.review.pages.tasks import write_tasks_page

    written = write_tasks_page(bench, out, tasks=patterns or (), unapproved=unapproved)
    _show(written, out, "gold", f"transect build apply {shlex.quote(str(bench))} FILE --reviewer NAME")


def _show(written: "Written", out: Path, secret: str, reader: str) -> None:
    from transect.cli.output.terminal import say, warn

    say(f"Wrote {out}, with {written.items:,} to decide. It holds {secret}, so send it to the reviewer alone.")
    say(f"The page saves a CSV file. Read that with: {reader}")
    for warning in written.warnings:
        warn(warning)
