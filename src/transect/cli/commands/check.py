"""`transect check`."""

from typing import TYPE_CHECKING

import typer

from transect.cli.options.common import BenchArgument, JsonOption
from transect.cli.options.encoding import encoding_option

if TYPE_CHECKING:
    from transect.formats.check import CheckResult


@encoding_option
def check(bench: BenchArgument, as_json: JsonOption = False) -> None:
    """Describe a benchmark, and list its problems.

    Each problem is named by file, task and line. The exit code is 2 if any is an error, and 0 for warnings alone.
    """
    from transect.cli.output.terminal import print_json, warn
    from transect.formats.check import check_benchmark

    checked = check_benchmark(bench)
    if as_json:
        print_json(checked.model_dump(mode="json"))
    else:
        _print_description(checked)
    if checked.errors:
        warn(f"transect: {bench} fails the check. Errors: {checked.errors}. The first: {checked.faults[0].message}")
        raise typer.Exit(2)


def _print_description(checked: "CheckResult") -> None:
    from transect.cli.output.terminal import say

    say(f"{checked.name}, version {checked.version}", "bold")
    if checked.description:
        say(checked.description)
    short = f", {checked.short} short" if checked.short else ""
    facts = {
        "format": checked.source + (", sealed" if checked.sealed else ""),
        "origin": checked.origin,
        "tasks": f"{checked.tasks} ({checked.wide} wide, {checked.deep} deep{short})",
        "tables": f"{checked.rows:,} rows, {checked.cells:,} cells" if checked.cells else "",
        "columns": _list_counts(checked.column_kinds),
        "rubrics": f"{checked.criteria:,} criteria" if checked.criteria else "",
        "axes": _list_counts(checked.axes),
        **{name: _list_counts(counts) for name, counts in checked.facets.items()},
        "hash": checked.content_hash or "",
        "canary": checked.canary or "none",
    }
    for name, text in facts.items():
        if text:
            say(f"  {name:<9} {text}")
    say()
    for problem in checked.faults:
        say(f"{problem.severity}: {problem.message}", "red" if problem.severity == "error" else "yellow")
    say(f"Errors: {checked.errors}. Warnings: {checked.warnings}." if checked.faults else "No problems found.", "bold")


def _list_counts(counts: dict[str, int]) -> str:
    from transect.display import first_few

    return first_few([f"{name} ({count:,})" for name, count in counts.items()], 12)
