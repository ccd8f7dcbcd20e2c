"""A sheet's rows inside a page."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.errors import InputError
from transect.files.atomic import write_text
from transect.page.data import embed
from transect.page.markup import h
from transect.page.shell import asset, page


class Written(NamedTuple):
    """A page on disk."""

    items: int  # the decisions that it asks for
    warnings: tuple[str, ...] = ()


class Mode(NamedTuple):
    """A kind of page."""

    name: str
    title: str
    scripts: tuple[str, ...]
    reader: str  # the command that reads its file. Real paths stay out of it, since one may name a system


def check_new_page(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        remedy = "End the name in .html. For a spreadsheet, use `transect audit sample` or `transect build sheet`."
        raise InputError("a review page is an HTML file", path=path, remedy=remedy)
    if path.exists():
        raise InputError("this file exists, and someone may be at work on it", path=path, remedy="Name a new file.")


def write_page(
    path: Path, mode: Mode, rows: Iterable[Mapping[str, str]], columns: Sequence[str], **context: object
) -> None:
    """`columns` are those of the file that the page saves. `context` is shown beside the rows."""
    texts: dict[str, int] = {}  # many rows share one report
    numbered = [{name: texts.setdefault(text, len(texts)) for name, text in row.items()} for row in rows]
    sheet = {
        "id": secrets.token_hex(8),  # two pages of the same rows are two people's, and share no progress
        "mode": mode.name,
        "reader": mode.reader,
        "columns": columns,
        "rows": numbered,
        "texts": list(texts),
    }
    waiting = h("p.notice", "This page needs a browser from 2025 or later, with scripts on.", id="waiting")
    text = page(
        f"{mode.title} · Transect review",
        (h("h1.unseen", mode.title), waiting, h("div", id="notices", role="alert"), h("div", id="desk")),
        nav=h("div.tools.scripted", id="tools"),
        data=embed("sheet", sheet | context),
        styles=[asset(__package__, f"assets/{name}") for name in ("frame.css", "desk.css")],
        scripts=[
            asset(__package__, f"assets/{name}")
            for name in ("work.js", "file.js", "parts.js", *mode.scripts, "dialogs.js", "app.js")
        ],
    )
    write_text(path, text)
