"""`transect compare`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import JsonOption
from transect.cli.options.gate import GateSettings, gate_options


@gate_options
def compare(
    a: Annotated[Path, typer.Argument(metavar="DIR/A", help="The baseline system's results.")],
    b: Annotated[Path, typer.Argument(metavar="DIR/B", help="The candidate system's results.")],
    by: Annotated[
        list[str] | None,
        typer.Option(
            "--by", metavar="FIELD", help="Also compare each slice of a task field, such as tier. Repeatable."
        ),
    ] = None,
    no_gold: Annotated[
        bool, typer.Option("--no-gold", help="Name no column, criterion or example among the lost points.")
    ] = False,
    as_json: JsonOption = False,
    *,
    gate: GateSettings,
) -> None:
    """Test whether system B beats system A on the same tasks."""
    from transect.cli.commands.gate import compare_for_gate, comparison_json, gate_exit_code, junit_errors
    from transect.cli.output.comparison import print_comparison
    from transect.cli.output.terminal import print_json
    from transect.score.tally import Tally
    from transect.store.results import find_system

    with junit_errors(gate):
        result = compare_for_gate(Tally(find_system(a)), Tally(find_system(b)), gate, by or (), gold=not no_gold)
    if as_json:
        print_json(comparison_json(result, gate))
    else:
        print_comparison(result)
    raise typer.Exit(gate_exit_code(result, gate))
