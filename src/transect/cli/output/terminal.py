"""Printing lines, tables and JSON. Users' text is never read as markup, and its control characters are replaced."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from transect.display import printable, printable_json

VERDICT_STYLES = {"better": "green", "worse": "red", "unclear": ""}
_COLUMN_GAP = 2
_UNWRAPPED_WIDTH = 24  # a cell up to this wide, such as a mean with its interval, is not wrapped to make a table fit
_PIPE_WIDTH = 200  # a log or a pipe has no width, and rich's default of 80 would wrap most tables


def plain(text: str, style: str = "") -> Text:
    """Text that is safe to print, in one of rich's styles."""
    return Text(printable(text), style=style)


def say(text: str | Text = "", style: str = "") -> None:
    """Print a line of the command's result, on stdout."""
    console = _stdout()
    if isinstance(text, str):
        if sys.stdout.isatty():
            text = "\n".join(_wrap(line, console.width) for line in text.split("\n"))
        text = plain(text, style)
    console.print(text, soft_wrap=True)


def warn(text: str) -> None:
    """Print a line that is not part of the result, on stderr."""
    console = Console(stderr=True)
    with console.capture() as captured:
        console.print(plain(text, "yellow"), soft_wrap=True)
    # While a progress line is shown, `sys.stderr` prints above it. A console of our own would print across it.
    print(captured.get(), end="", file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Print a command's result as JSON, on stdout."""
    sys.stdout.write(printable_json(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False)) + "\n")


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str | Text]], *, title: str = "", label_columns: int = 0
) -> None:
    """Print a table, on stdout.

    With `label_columns`, a table that is too wide is split into several, which each repeat that many first columns.
    """
    console = _stdout()
    cells = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in (headers, *rows)]
    columns: list[Sequence[Text]] = list(zip_longest(*cells, fillvalue=Text()))
    parts = _split_to_fit(columns, label_columns, console.width) if label_columns else [columns]
    if title:
        say(title, "bold")
    for number, part in enumerate(parts):
        header, *body = zip(*part, strict=True)
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _COLUMN_GAP - 1, 0, 0))
        for name in header:
            table.add_column(name, overflow="fold")
        for row in body:
            table.add_row(*row)
        if number:
            say()
        console.print(table)


def _split_to_fit(columns: list[Sequence[Text]], label_columns: int, width: int) -> list[list[Sequence[Text]]]:
    labels, others = columns[:label_columns], columns[label_columns:]
    parts = [[*labels, *others[:1]]]
    for column in others[1:]:
        if _least_width([*parts[-1], column]) > width:
            parts.append([*labels])
        parts[-1].append(column)
    return parts


def _least_width(columns: Sequence[Sequence[Text]]) -> int:
    widths = [min(max(cell.cell_len for cell in column), _UNWRAPPED_WIDTH) for column in columns]
    return sum(widths) + _COLUMN_GAP * (len(columns) - 1)


def _wrap(line: str, width: int) -> str:
    """Wrap between words. Rich's wrapping would split a long path or signature, which could then not be copied."""
    indent = line[: len(line) - len(line.lstrip(" "))]
    continuation = f"{indent}  " if indent else ""
    lines = [""]
    for word in re.findall(r" *[^ ]+", line):
        if lines[-1] and cell_len(word) < width < cell_len(lines[-1] + word):
            lines.append(continuation + word.lstrip(" "))
        else:
            lines[-1] += word
    return "\n".join(lines)


def _stdout() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)
