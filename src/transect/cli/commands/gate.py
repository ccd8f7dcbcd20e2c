"""The end of `compare` and `eval --against`: the comparison, its JUnit file and its gate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from transect.cli.options.gate import GateSettings
from transect.cli.output.terminal import warn
from transect.errors import TransectError
from transect.report.junit import write_junit, write_junit_error
from transect.score.compare import Comparison, compare_tallies, with_details
from transect.score.tally import Tally


@contextmanager
def junit_errors(gate: GateSettings) -> Iterator[None]:
    """Until the block writes a comparison, the JUnit file holds an error, with its cause if that is known."""
    if gate.junit:
        write_junit_error(gate.junit, "The command ended before it could compare.")
    try:
        yield
    except TransectError as error:
        if gate.junit:
            write_junit_error(gate.junit, str(error))
        raise


def compare_for_gate(first: Tally, second: Tally, gate: GateSettings, by: Sequence[str], *, gold: bool) -> Comparison:
    """Compare as the options say, and write the JUnit file."""
    result = compare_tallies(first, second, gate.metric, allow_mixed_models=gate.allow_mixed_models)
    result = with_details(result, first, second, by, gold=gold)
    if gate.junit:
        write_junit(gate.junit, result, first, second, gate.margin)
    return result


def comparison_json(result: Comparison, gate: GateSettings) -> dict[str, Any]:
    """The comparison, with `gate_failure` if there is a gate."""
    failure = {"gate_failure": result.gate_failure(gate.margin)} if gate.has_gate else {}
    return result.model_dump(mode="json") | failure


def gate_exit_code(result: Comparison, gate: GateSettings) -> int:
    """1 if the gate fails, after saying why."""
    if gate.has_gate and (failure := result.gate_failure(gate.margin)):
        warn(f"The gate fails: {failure}.")
        return 1
    return 0
