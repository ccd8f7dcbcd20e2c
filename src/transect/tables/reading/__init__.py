"""Find the tables in a raw reply: Markdown, JSON, HTML, CSV and TSV."""

from collections.abc import Collection
from typing import NamedTuple

from transect.tables.reading.delimited import read_delimited
from transect.tables.reading.html_tables import read_html
from transect.tables.reading.json_tables import read_json
from transect.tables.reading.markdown import read_markdown, unfold
from transect.tables.reading.raw import MAX_CHARACTERS, LooseTable, RawTable, Shelf, TooLargeError
from transect.tables.reading.reasoning import strip_reasoning

__all__ = ["LooseTable", "RawTable", "Reading", "find_tables", "read_reply", "strip_reasoning"]

_MAX_LINES = 1_000_000


class Reading(NamedTuple):
    tables: list[RawTable]
    flags: tuple[str, ...]  # "reasoning-removed", and "too-large:" with the limit that was passed


def find_tables(reply: str) -> list[RawTable]:
    """Every table outside the reply's reasoning, in order. No text makes it raise; one past the limits has none."""
    return read_reply(reply).tables


def read_reply(reply: str, whole: Collection[str] = ()) -> Reading:
    """`find_tables`, with what else happened. `whole` lists values whose pipes are not the borders of cells."""
    if len(reply) > MAX_CHARACTERS:
        return Reading([], ("too-large:characters",))
    reply = reply.replace("\r\n", "\n").replace("\r", "\n")
    if reply.count("\n") > _MAX_LINES:
        return Reading([], ("too-large:lines",))
    text = strip_reasoning(reply)
    flags = () if text == reply else ("reasoning-removed",)
    try:
        return Reading(_read(text, whole, nested=False), flags)
    except TooLargeError as limit:
        return Reading([], (*flags, f"too-large:{limit}"))


def _read(text: str, whole: Collection[str], *, nested: bool) -> list[RawTable]:
    shelf = Shelf()
    text = read_markdown(unfold(text), shelf, whole)
    read_html(text, shelf)
    text, inner = read_json(text, shelf)
    read_delimited(text, shelf)
    tables = shelf.tables()
    if inner and not nested:  # {"answer": "| a | b |\n..."}
        tables += _read("\n\n".join(inner), whole, nested=True)
    return tables
