"""Find the tables in a raw reply, without knowing the gold's columns. Start at `extract_tables`.

Each format has a reader: `markdown.py`, `html_tables.py`, `json_tables.py` and `delimited.py` (CSV and TSV). They run
in that order and add what they find to one `raw.TableCollector`, which enforces the size limits.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.reasoning import strip_reasoning, strip_tool_results
from transect.tables.extract.delimited import read_delimited
from transect.tables.extract.html_tables import read_html
from transect.tables.extract.json_tables import read_json
from transect.tables.extract.markdown import read_markdown, restore_line_breaks
from transect.tables.extract.raw import MAX_CHARACTERS, LooseTable, RawTable, TableCollector, TooLargeError

__all__ = ["ExtractedTables", "LooseTable", "RawTable", "extract_tables", "find_tables"]

_MAX_LINES = 1_000_000
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")  # in the captured output of a terminal program
_TITLE_DISTANCE = 300  # characters above a table that are searched for its title


class ExtractedTables(NamedTuple):
    """The tables of a reply, in order."""

    tables: list[RawTable]
    titles: list[str]  # the line of text above each table
    flags: tuple[str, ...]  # "reasoning-removed", and "too-large:" with the limit that was exceeded


def extract_tables(
    reply: str, values_with_pipes: Collection[str] = (), lexicon: Lexicon = DEFAULT_LEXICON
) -> ExtractedTables:
    """Every table outside the reply's reasoning. It never raises: a reply over a size limit has a flag and no tables.

    `values_with_pipes` are texts whose `|` is not a border between cells, even if it is not escaped.
    """
    if len(reply) > MAX_CHARACTERS:
        return ExtractedTables([], [], ("too-large:characters",))
    reply = _ANSI_ESCAPE.sub("", reply).replace("\r\n", "\n").replace("\r", "\n")
    if reply.count("\n") > _MAX_LINES:
        return ExtractedTables([], [], ("too-large:lines",))
    text = strip_reasoning(strip_tool_results(reply))
    flags = () if text == reply else ("reasoning-removed",)
    try:
        found, json_strings = _read_formats(text, values_with_pipes, lexicon)
        if json_strings:  # such as {"answer": "| a | b |\n..."}
            found += _read_formats("\n\n".join(json_strings), values_with_pipes, lexicon)[0]
    except TooLargeError as error:
        return ExtractedTables([], [], (*flags, f"too-large:{error.limit}"))
    return ExtractedTables([table for table, _ in found], [title for _, title in found], flags)


def find_tables(reply: str) -> list[RawTable]:
    """`extract_tables`, for a caller that needs only the tables."""
    return extract_tables(reply).tables


def _read_formats(
    text: str, values_with_pipes: Collection[str], lexicon: Lexicon
) -> tuple[list[tuple[RawTable, str]], list[str]]:
    """Each table with its title, and the JSON strings that may hold more tables."""
    collector = TableCollector(lexicon)
    text = restore_line_breaks(text)
    remaining = read_markdown(text, collector, values_with_pipes)
    read_html(remaining, collector)
    remaining, json_strings = read_json(remaining, collector)
    read_delimited(remaining, collector)
    return [(table, _title(text, offset)) for offset, table in collector.tables()], json_strings


def _title(text: str, offset: int) -> str:
    lines = text[max(0, offset - _TITLE_DISTANCE) : offset].split("\n")
    return next((line for line in reversed(lines) if line.strip() and not line.lstrip().startswith("```")), "")
