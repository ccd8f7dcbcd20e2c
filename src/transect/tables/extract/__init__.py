"""Find the tables in a raw reply, without knowing the gold's columns. Start at `extract_tables`.

Each format has a reader: `markdown.py`, `html_tables.py`, `json_tables.py`, `aligned.py` and `delimited.py` (CSV and
TSV). They run in that order and add what they find to one `raw.TableCollector`, which enforces the size limits.
`hidden.py` first removes invisible HTML, and `captions.py` reads the text around each table.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.reasoning import strip_reasoning, strip_tool_results
from transect.tables.extract.aligned import read_aligned
from transect.tables.extract.captions import Caption, read_captions
from transect.tables.extract.delimited import read_delimited
from transect.tables.extract.hidden import strip_hidden
from transect.tables.extract.html_tables import read_html
from transect.tables.extract.json_tables import read_json
from transect.tables.extract.markdown import read_markdown, restore_line_breaks
from transect.tables.extract.raw import MAX_CHARACTERS, LooseTable, RawTable, TableCollector, TooLargeError

__all__ = ["Caption", "ExtractedTables", "LooseTable", "RawTable", "extract_tables", "find_tables"]

_MAX_LINES = 1_000_000
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")  # in the captured output of a terminal program


class ExtractedTables(NamedTuple):
    """The tables of a reply, in order."""

    tables: list[RawTable]
    captions: list[Caption]  # of each table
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
    return ExtractedTables([table for table, _ in found], [caption for _, caption in found], flags)


def find_tables(reply: str) -> list[RawTable]:
    """`extract_tables`, for a caller that needs only the tables."""
    return extract_tables(reply).tables


def _read_formats(
    text: str, values_with_pipes: Collection[str], lexicon: Lexicon
) -> tuple[list[tuple[RawTable, Caption]], list[str]]:
    """Each table with its caption, and the JSON strings that may hold more tables."""
    collector = TableCollector(lexicon)
    text = restore_line_breaks(strip_hidden(text))
    remaining = read_markdown(text, collector, values_with_pipes)
    read_html(remaining, collector)
    remaining, json_strings = read_json(remaining, collector)
    read_delimited(read_aligned(remaining, collector), collector)
    found = collector.tables()
    captions = read_captions(text, [each.offset for each in found])
    return [
        (each.table, caption._replace(row_headings=each.row_headings))
        for each, caption in zip(found, captions, strict=True)
    ], json_strings
