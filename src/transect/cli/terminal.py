"""Printing. Users' text is never read as markup, and its control characters never reach the terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from transect.records import Estimate

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\ufffd", text), style=style)


def say(text: str | Text = "", style: str = "") -> None:
    """A line of the result, on stdout."""
    _console().print(plain(text, style) if isinstance(text, str) else text, soft_wrap=True)


def warn(text: str) -> None:
    """A line about the work, on stderr."""
    Console(stderr=True, highlight=False).print(plain(text, "yellow"), soft_wrap=True)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False) + "\n")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]], *, title: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(plain(header), overflow="fold")
    for row in rows:
        table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
    if title:
        say(title, "bold")
    _console().print(table)


def percent(value: float | None, *, signed: bool = False, digits: int = 1) -> str:
    return "-" if value is None else f"{100 * value:{'+' if signed else ''}.{digits}f}"


def interval(estimate: Estimate | None, *, signed: bool = False, digits: int = 1) -> str:
    """An estimate in percent, with its 95% interval when it has one."""
    if estimate is None:
        return "-"
    value, low, high = (percent(x, signed=signed, digits=digits) for x in (estimate.value, estimate.low, estimate.high))
    return value if estimate.low is None else f"{value} [{low}, {high}]"


def _console() -> Console:
    # A log or a pipe has no width, and folding numbers at 80 columns would make it unreadable.
    return Console(highlight=False, width=None if sys.stdout.isatty() else 200)
