"""Find the tables in a raw reply: Markdown, JSON, HTML, CSV and TSV."""

import re
from collections.abc import Collection
from typing import NamedTuple

from transect.reasoning import strip_reasoning, strip_tool_results
from transect.tables.extract.delimited import read_delimited
from transect.tables.extract.html_tables import read_html
from transect.tables.extract.json_tables import read_json
from transect.tables.extract.markdown import read_markdown, unfold
from transect.tables.extract.raw import MAX_CHARACTERS, LooseTable, RawTable, Shelf, TooLargeError

__all__ = ["LooseTable", "RawTable", "Reading", "find_tables", "read_reply", "strip_reasoning"]

_MAX_LINES = 1_000_000
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")  # in the captured output of a terminal program
_NEAR = 300  # characters above a table in which its title is sought


class Reading(NamedTuple):
    tables: list[RawTable]
    titles: list[str]  # the line of text above each table
    flags: tuple[str, ...]  # "reasoning-removed", and "too-large:" with the limit that was passed


def find_tables(reply: str) -> list[RawTable]:
    """Every table outside the reply's reasoning, in order. No text makes it raise; one past the limits has none."""
    return read_reply(reply).tables


def read_reply(reply: str, whole: Collection[str] = ()) -> Reading:
    """`find_tables`, with what else happened. `whole` lists values whose pipes are not the borders of cells."""
    if len(reply) > MAX_CHARACTERS:
        return Reading([], [], ("too-large:characters",))
    reply = _COLOUR.sub("", reply).replace("\r\n", "\n").replace("\r", "\n")
    if reply.count("\n") > _MAX_LINES:
        return Reading([], [], ("too-large:lines",))
    text = strip_reasoning(strip_tool_results(reply))
    flags = () if text == reply else ("reasoning-removed",)
    try:
        found = _read(text, whole, nested=False)
    except TooLargeError as limit:
        return Reading([], [], (*flags, f"too-large:{limit}"))
    return Reading([table for table, _ in found], [title for _, title in found], flags)


def _read(text: str, whole: Collection[str], *, nested: bool) -> list[tuple[RawTable, str]]:
    shelf = Shelf()
    unfolded = unfold(text)
    text = read_markdown(unfolded, shelf, whole)
    read_html(text, shelf)
    text, inner = read_json(text, shelf)
    read_delimited(text, shelf)
    tables = [(table, _title(unfolded, offset)) for offset, table in shelf.tables()]
    if inner and not nested:  # {"answer": "| a | b |\n..."}
        tables += _read("\n\n".join(inner), whole, nested=True)
    return tables


def _title(text: str, offset: int) -> str:
    lines = text[max(0, offset - _NEAR) : offset].split("\n")
    return next((line for line in reversed(lines) if line.strip() and not line.lstrip().startswith("```")), "")
