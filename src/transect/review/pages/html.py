"""Writes a sheet's rows, with the scripts and styles that show them, into one HTML file."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.errors import InputError
from transect.files.atomic import write_text
from transect.page.attachments import EmbeddedAttachments
from transect.page.data import embed
from transect.page.markup import h
from transect.page.shell import asset, page
from transect.records import Attachment

_STYLES = ("frame.css", "views.css")
_MAX_ATTACHMENT_BYTES = 100_000_000  # more than a report holds, since a reviewer cannot decide without them


class WrittenPage(NamedTuple):
    """The result of writing a review page."""

    items: int  # how many decisions it asks for
    warnings: tuple[str, ...] = ()


class PageMode(NamedTuple):
    """One of the three kinds of review page."""

    name: str
    title: str
    scripts: tuple[str, ...]  # one of them defines `reviewView`
    command: str  # that reads the saved file. It has placeholders, because a real path could name a system


def check_new_page(path: Path) -> None:
    """Raise unless `path` is a free name for an HTML file."""
    if path.suffix.lower() not in (".html", ".htm"):
        remedy = "End the name in .html. For a spreadsheet, use `transect audit sample` or `transect build sheet`."
        raise InputError("a review page is an HTML file", path=path, remedy=remedy)
    if path.exists():
        raise InputError("this file exists, and someone may be working in it", path=path, remedy="Name a new file.")


def write_page(
    path: Path,
    mode: PageMode,
    rows: Iterable[Mapping[str, str]],
    columns: Sequence[str],
    attachments: Mapping[str, Sequence[Attachment]],
    **context: object,
) -> None:
    """`columns` are those of the CSV file that the page saves. `context` is further data for the mode's scripts.

    `attachments` are the files to show with a row, by its item.
    """
    embedded = EmbeddedAttachments(_MAX_ATTACHMENT_BYTES)
    text_indexes: dict[str, int] = {}  # each text is stored once, since many rows share one report
    indexed_rows = [
        {name: text_indexes.setdefault(text, len(text_indexes)) for name, text in row.items()} for row in rows
    ]
    sheet = {
        "id": secrets.token_hex(8),  # two pages of the same rows are for two people, and must not share progress
        "mode": mode.name,
        "command": mode.command,
        "columns": columns,
        "rows": indexed_rows,
        "texts": list(text_indexes),
        "attachments": {item: embedded.add(files) for item, files in attachments.items() if files},
    }
    body = (
        h("h1.visually-hidden", mode.title),
        h("p.notice", "This page needs a browser from 2025 or later, with scripts on.", id="needs-scripts"),
        h("div", id="notices", role="alert"),
        h("div", id="view"),
    )
    scripts = ("state.js", "csv.js", "controls.js", "typing.js", *mode.scripts, "dialogs.js", "app.js")
    html = page(
        f"{mode.title} · Transect review",
        body,
        nav=h("div.tools.scripted", id="tools"),
        data=(embed("sheet", sheet | context), embedded.elements()),
        styles=[asset(__package__, f"assets/{name}") for name in _STYLES],
        scripts=[asset(__package__, f"assets/{name}") for name in scripts],
    )
    write_text(path, html)
