"""Write a table as Markdown that `extract.find_tables` reads back."""

import re
from collections.abc import Iterable, Sequence

_LINE_BREAK = re.compile(r"\r\n|[\r\n]")


def to_markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table. Pipes are escaped and line breaks become `<br>`; only the space around a cell is lost."""
    return "\n".join([_line(header), "|" + " --- |" * len(header), *map(_line, rows)]) + "\n"


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(_LINE_BREAK.sub("<br>", cell.strip()).replace("|", r"\|") for cell in cells) + " |"
