"""Printing. Users' text is never read as markup, and its control characters never reach the terminal."""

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

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_GAP = 2  # between columns
_SHORT = 24  # a cell up to this wide, such as a mean with its interval, is better moved than wrapped


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\ufffd", text), style=style)


def say(text: str | Text = "", style: str = "") -> None:
    """A line of the result, on stdout. A terminal gets it broken between words."""
    console = _console()
    if isinstance(text, str):
        lines = (_wrapped(line, console.width) if sys.stdout.isatty() else line for line in text.split("\n"))
        text = plain("\n".join(lines), style)
    console.print(text, soft_wrap=True)


def _wrapped(line: str, width: int) -> str:
    """Rich's own wrapping would cut a path or a signature in two, which spoils it for copying."""
    indent = line[: len(line) - len(line.lstrip(" "))]
    lines = [""]
    for word in re.findall(r" *[^ ]+", line):
        if lines[-1] and cell_len(word) < width < cell_len(lines[-1] + word):
            lines.append(f"{indent and indent + '  '}{word.lstrip(' ')}")
        else:
            lines[-1] += word
    return "\n".join(lines)


def warn(text: str) -> None:
    """A line about the work, on stderr."""
    Console(stderr=True, highlight=False).print(plain(text, "yellow"), soft_wrap=True)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False) + "\n")


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str | Text]], *, title: str = "", repeat: int = 0
) -> None:
    """With `repeat`, a table that is too wide goes on in more blocks, each led by that many of its first columns."""
    console = _console()
    lines = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in (headers, *rows)]
    columns = list(zip_longest(*lines, fillvalue=Text()))
    full = [min(max(cell.cell_len for cell in column), console.width) for column in columns]
    least = [min(width, _SHORT if repeat else _longest_word(each)) for width, each in zip(full, columns, strict=True)]
    if title:
        say(title, "bold")
    for number, block in enumerate(_blocks(least, repeat, console.width) if repeat else [list(range(len(full)))]):
        widths = {at: full[at] for at in block}
        for _ in range(sum(widths.values()) + _GAP * (len(block) - 1) - console.width):
            widths[max(block, key=lambda at: (widths[at] > least[at], widths[at]))] -= 1
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
        for at in block:
            table.add_column(columns[at][0], overflow="fold", width=max(widths[at], 1))
        for row in zip(*(columns[at][1:] for at in block), strict=True):
            table.add_row(*row)
        if number:
            say()
        console.print(table)


def _longest_word(column: Sequence[Text]) -> int:
    return min(max((cell_len(word) for cell in column for word in cell.plain.split()), default=1), _SHORT)


def _blocks(widths: Sequence[int], repeat: int, room: int) -> list[list[int]]:
    blocks = [list(range(min(repeat + 1, len(widths))))]
    for at in range(repeat + 1, len(widths)):
        if sum(widths[each] + _GAP for each in blocks[-1]) + widths[at] > room:
            blocks.append(list(range(repeat)))
        blocks[-1].append(at)
    return blocks


def _console() -> Console:
    # A log or a pipe has no width, and folding numbers at 80 columns would make it unreadable.
    return Console(highlight=False, width=None if sys.stdout.isatty() else 200)
