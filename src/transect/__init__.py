"""Transect measures web research agents. The names below load on first use, so that the command starts quickly."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from transect.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name == "compare_cell":
        return importlib.import_module("transect.tables.cells").compare_cell
    if name == "score_table":
        return importlib.import_module("transect.api").score_table
    raise AttributeError(f"module 'transect' has no attribute {name!r}")
