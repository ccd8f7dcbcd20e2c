"""`transect review`: the sheets of `audit sample` and `build sheet`, as a page."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from transect.cli.options.common import (
    BenchFolderArgument,
    DoubtsOption,
    ResultsArgument,
    SampleSizeOption,
    SeedOption,
    SystemsOption,
    TasksOption,
    UnapprovedOption,
)
from transect.cli.options.encoding import encoding_option

if TYPE_CHECKING:
    from transect.review.pages.html import WrittenPage

OutPageOption = Annotated[Path, typer.Option("--out", metavar="FILE", help="The page to write: a new .html file.")]


def verdicts(
    folder: ResultsArgument,
    out: OutPageOption,
    size: SampleSizeOption = 200,
    systems: SystemsOption = None,
    seed: SeedOption = 0,
    doubts: DoubtsOption = False,
) -> None:
    """Write a page for labelling a sample of criteria and cells.

    The sample is random, and the page shows neither the system nor the verdict.
    """
    from transect.review.pages.blind import write_verdicts_page

    written = write_verdicts_page(folder, out, size=size, seed=seed, systems=systems or (), doubts=doubts)
    _print_next_steps(written, out, "gold", f"transect audit labels {shlex.quote(str(folder))} FILE --reviewer NAME")


@encoding_option
def pairs(
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="Pairs of answers, as `audit pairwise` writes them.")],
    out: OutPageOption,
    size: SampleSizeOption = 200,
    seed: SeedOption = 0,
) -> None:
    """Write a page for choosing the better of two answers.

    The answers are in random order, and the page does not name their systems.
    """
    from transect.review.pages.blind import write_pairs_page

    written = write_pairs_page(items, out, size=size, seed=seed)
    _print_next_steps(
        written, out, "prompts and answers", f"transect audit pairs {shlex.quote(str(items))} VERDICTS --labels FILE"
    )


@encoding_option
def tasks(
    bench: BenchFolderArgument,
    out: OutPageOption,
    patterns: TasksOption = None,
    unapproved: UnapprovedOption = False,
) -> None:
    """Write a page for approving, rejecting and editing tasks.

    It shows their criteria and disputed gold cells.
    """
    from transect.review.pages.tasks import write_tasks_page

    written = write_tasks_page(bench, out, tasks=patterns or (), unapproved=unapproved)
    _print_next_steps(written, out, "gold", f"transect build apply {shlex.quote(str(bench))} FILE --reviewer NAME")


def _print_next_steps(written: "WrittenPage", out: Path, private_content: str, next_command: str) -> None:
    from transect.cli.output.terminal import say, warn

    say(f"Wrote {out}, with {written.items:,} to decide. It holds {private_content}, so send it to the reviewer alone.")
    say(f"The page saves a CSV file. Read that with: {next_command}")
    for warning in written.warnings:
        warn(warning)
