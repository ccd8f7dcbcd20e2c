"""Transect measures web research agents. The names below load on first use, so that the command starts quickly."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transect.api.results import Results, compare_systems, load_results
    from transect.api.running import run_system
    from transect.api.scoring import score_answers
    from transect.api.table import TableScore, score_table
    from transect.cells import Match, compare_cell
    from transect.errors import InputError, ServiceError, StopError, TransectError
    from transect.formats.benchmarks import load_benchmark
    from transect.records import Answer, Benchmark, Question

__all__ = [
    "Answer",
    "Benchmark",
    "InputError",
    "Match",
    "Question",
    "Results",
    "ServiceError",
    "StopError",
    "TableScore",
    "TransectError",
    "compare_cell",
    "compare_systems",
    "load_benchmark",
    "load_results",
    "run_system",
    "score_answers",
    "score_table",
]
# Lightest first, since a name is looked for in this order.
_HOMES = (
    "errors",
    "records",
    "cells",
    "api.table",
    "formats.benchmarks",
    "api.results",
    "api.scoring",
    "api.running",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home in _HOMES if name in __all__ else ():
            module = importlib.import_module(f"transect.{home}")
            if hasattr(module, name):
                globals()[name] = getattr(module, name)
                return globals()[name]
        raise AttributeError(f"module 'transect' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
