"""`transect check`."""

from typing import TYPE_CHECKING

import typer

from transect.cli.options.common import Bench, Json

if TYPE_CHECKING:
    from transect.formats.check import Checked


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(bench: Bench, as_json: Json = False) -> None:
    """Describe a benchmark, and name its faults by file, task and line. Errors exit 2; warnings do not."""
    from transect.cli.output.terminal import print_json, warn
    from transect.formats.check import check_benchmark

    checked = check_benchmark(bench)
    if as_json:
        print_json(checked.model_dump(mode="json"))
    else:
        _show(checked)
    if checked.errors:
        warn(f"transect: {bench} fails the check. Errors: {checked.errors}. The first: {checked.faults[0].message}")
        raise typer.Exit(2)


def _show(checked: "Checked") -> None:
    from transect.cli.output.terminal import say

    say(f"{checked.name}, version {checked.version}", "bold")
    if checked.description:
        say(checked.description)
    facts = {
        "format": checked.source + (", sealed" if checked.sealed else ""),
        "tasks": f"{checked.tasks} ({checked.wide} wide, {checked.deep} deep)",
        "tables": f"{checked.rows:,} rows, {checked.cells:,} cells" if checked.cells else "",
        "columns": _tally(checked.column_kinds),
        "rubrics": f"{checked.criteria:,} criteria" if checked.criteria else "",
        "axes": _tally(checked.axes),
        **{name: _tally(counts) for name, counts in checked.facets.items()},
        "hash": checked.content_hash or "",
        "canary": checked.canary or "none",
    }
    for name, text in facts.items():
        if text:
            say(f"  {name:<9} {text}")
    say()
    for fault in checked.faults:
        say(f"{fault.severity}: {fault.message}", "red" if fault.severity == "error" else "yellow")
    say(f"Errors: {checked.errors}. Warnings: {checked.warnings}." if checked.faults else "No faults found.", "bold")


def _tally(counts: dict[str, int]) -> str:
    shown = [f"{name} ({count:,})" for name, count in list(counts.items())[:12]]
    return ", ".join(shown) + (f", and {len(counts) - len(shown)} more" if len(counts) > len(shown) else "")
