"""Turning a folder of documents into a corpus."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.atomic import replacing
from transect.files.rows import BrokenLine, read_rows
from transect.files.text import whole_characters
from transect.web.corpus.database import Corpus
from transect.web.pages.documents import read_document, read_plain
from transect.web.pages.html import read_html
from transect.web.protocol import Page, PageError
from transect.web.urls import linkable

# A reserved name: the addresses of files lead nowhere outside the corpus, and show no path of this machine.
ROOT = "https://corpus.invalid/"
_LINES = "application/jsonl"
_TYPES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text/html"),
    **dict.fromkeys((".md", ".markdown", ".txt", ".text", ".rst"), "text/plain"),
    **dict.fromkeys((".jsonl", ".ndjson", ".jsonl.gz"), _LINES),
    ".pdf": "application/pdf",
}
_INDEX_FILE = re.compile(r"/index\.html?$")
_TEXT_FIELDS = ("text", "content", "contents", "body", "markdown")
_MAX_BYTES = 200_000_000


@dataclass
class Indexed:
    pages: int = 0
    ignored: int = 0  # files of other kinds
    problems: list[str] = field(default_factory=list)


def index_folder(folder: Path, out: Path, progress: Progress | None = None) -> Indexed:
    """`out` is replaced only by a finished corpus, and only if it is a corpus of files itself."""
    if not folder.exists():
        raise InputError("no such folder", path=folder)
    _check_replaceable(out)
    result = Indexed()
    root, paths = (folder, list(_walk(folder, result))) if folder.is_dir() else (folder.parent, [folder])
    files = [(path, kind) for path in paths if (kind := _kind(path))]
    result.ignored = len(paths) - len(files)
    with replacing(out) as draft, Corpus(draft, write=True) as corpus, corpus.transaction():
        for done, (path, kind) in enumerate(files, 1):
            name = os.fsencode(path.relative_to(root).as_posix()).decode("utf-8", "backslashreplace")
            address = ROOT + linkable(name.replace("%", "%25").replace("#", "%23").replace("?", "%3F"))
            for page, own in _pages(path, kind, address, result.problems):
                taken = corpus.page(page.url, exactly=True)
                if taken and taken.text == page.text:
                    corpus.add_page(taken, own)
                    continue
                if taken:  # the pages of one list often name the same canonical address
                    page = Page(own, page.title, page.text)
                corpus.add_page(page, own, _INDEX_FILE.sub("/", own))
            if progress:
                progress(done, len(files))
        result.pages = len(corpus)
        if not result.pages:
            problem = "no page could be read" + "".join(f" ({text.rstrip('.')})" for text in result.problems[:1])
            raise InputError(problem, path=folder, remedy="It should hold HTML, PDF, Markdown, text or JSON Lines.")
        corpus.optimise()
    return result


def _check_replaceable(out: Path) -> None:
    if out.is_dir():
        raise InputError("this is a folder", path=out, remedy="Name a file for the corpus.")
    if out.exists() and out.stat().st_size:
        with Corpus(out) as existing:
            if existing.provider:
                raise InputError(
                    "this is a recording, which cannot be made again", path=out, remedy="Use another file."
                )


def _walk(folder: Path, result: Indexed) -> Iterator[Path]:
    """In a fixed order, without hidden files and folders."""

    def unreadable(error: OSError) -> None:
        result.problems.append(f"{error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _kind(path: Path) -> str:
    return next((kind for suffix, kind in _TYPES.items() if path.name.lower().endswith(suffix)), "")


def _pages(path: Path, kind: str, address: str, problems: list[str]) -> Iterator[tuple[Page, str]]:
    """Each page of a file, with the address that its place in the folder gives it."""

    def skip(broken: BrokenLine) -> None:
        problems.append(str(broken.error))

    try:
        if not path.is_file():
            raise PageError("it is not a regular file")
        if kind == _LINES:
            for row in read_rows(path, on_broken=skip):
                own = f"{address}/{row.line}"
                if page := _from_fields(row.fields, own):
                    yield page, own
                else:
                    problems.append(f"{path}, line {row.line}: no `text` or `html` field.")
        elif path.stat().st_size > _MAX_BYTES:
            raise PageError(f"it is larger than {_MAX_BYTES // 10**6} MB")
        else:
            yield read_document(path.read_bytes(), address, kind, saved=True), address
    except PageError as error:
        problems.append(f"{path}: {error}.")
    except OSError as error:
        problems.append(f"{path}: {error.strerror}.")
    except InputError as error:
        problems.append(str(error))


def _from_fields(fields: Mapping[str, Any], own: str) -> Page | None:
    def first(*names: str) -> str:
        texts = (value for name in names if isinstance(value := fields.get(name), str) and value.strip())
        return whole_characters(next(texts, ""))

    url = first("url", "link").strip() or own
    if first("html"):
        page = read_html(first("html"), url)
    elif first(*_TEXT_FIELDS):
        page = read_plain(first(*_TEXT_FIELDS), url)
    else:
        return None
    return Page(url, " ".join(first("title").split()) or page.title, page.text)
