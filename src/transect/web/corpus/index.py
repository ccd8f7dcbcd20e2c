"""Turning a folder of documents into a corpus."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transect.concurrency import Progress
from transect.display import linkable
from transect.errors import InputError
from transect.files.atomic import replacing
from transect.files.encoding import replace_surrogates
from transect.files.rows import BrokenLine, read_rows
from transect.web.corpus.database import Corpus
from transect.web.pages.documents import read_document, read_plain
from transect.web.pages.html import read_html
from transect.web.protocol import Page, PageError

# A reserved domain, so that a file's URL leads nowhere outside the corpus and shows no local path.
ROOT = "https://corpus.invalid/"
_JSON_LINES = "application/jsonl"
_TYPES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text/html"),
    **dict.fromkeys((".md", ".markdown", ".txt", ".text", ".rst"), "text/plain"),
    **dict.fromkeys((".jsonl", ".ndjson", ".jsonl.gz"), _JSON_LINES),
    ".pdf": "application/pdf",
}
_INDEX_FILE = re.compile(r"/index\.html?$")
_TEXT_FIELDS = ("text", "content", "contents", "body", "markdown")
_MAX_BYTES = 200_000_000


@dataclass
class Indexed:
    """What `index_folder` did."""

    pages: int = 0
    ignored: int = 0  # files of other kinds
    problems: list[str] = field(default_factory=list)


def index_folder(folder: Path, out: Path, progress: Progress | None = None) -> Indexed:
    """Index a folder, or one file. `out` is replaced only by a finished corpus, and never if it is another file."""
    if not folder.exists():
        raise InputError("no such folder", path=folder)
    _check_replaceable(out)
    result = Indexed()
    root, paths = (folder, list(_walk(folder, result))) if folder.is_dir() else (folder.parent, [folder])
    files = [(path, content_type) for path in paths if (content_type := _content_type(path))]
    result.ignored = len(paths) - len(files)
    with replacing(out) as temporary, Corpus(temporary, write=True) as corpus, corpus.transaction():
        for done, (path, content_type) in enumerate(files, 1):
            name = os.fsencode(path.relative_to(root).as_posix()).decode("utf-8", "backslashreplace")
            address = ROOT + linkable(name.replace("%", "%25").replace("#", "%23").replace("?", "%3F"))
            for page, file_url in _pages(path, content_type, address, result.problems):
                _add_page(corpus, page, file_url)
            if progress:
                progress(done, len(files))
        result.pages = len(corpus)
        if not result.pages:
            problem = "no page could be read" + "".join(f" ({text.rstrip('.')})" for text in result.problems[:1])
            raise InputError(problem, path=folder, remedy="It should hold HTML, PDF, Markdown, text or JSON Lines.")
        corpus.optimise()
    return result


def _add_page(corpus: Corpus, page: Page, file_url: str) -> None:
    existing = corpus.page(page.url, exactly=True)
    if existing and existing.text == page.text:
        corpus.add_page(existing, file_url)
        return
    if existing:  # the pages of one paginated list often declare the same canonical URL
        page = Page(file_url, page.title, page.text)
    corpus.add_page(page, file_url, _INDEX_FILE.sub("/", file_url))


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


def _content_type(path: Path) -> str:
    return next((content_type for suffix, content_type in _TYPES.items() if path.name.lower().endswith(suffix)), "")


def _pages(path: Path, content_type: str, address: str, problems: list[str]) -> Iterator[tuple[Page, str]]:
    """Each page of a file, with the address that its path in the folder gives it."""

    def skip(broken: BrokenLine) -> None:
        problems.append(str(broken.error))

    try:
        if not path.is_file():
            raise PageError("it is not a regular file")
        if content_type == _JSON_LINES:
            for row in read_rows(path, on_broken=skip):
                file_url = f"{address}/{row.line}"
                if page := _from_fields(row.fields, file_url):
                    yield page, file_url
                else:
                    problems.append(f"{path}, line {row.line}: no `text` or `html` field.")
        elif path.stat().st_size > _MAX_BYTES:
            raise PageError(f"it is larger than {_MAX_BYTES // 10**6} MB")
        else:
            yield read_document(path.read_bytes(), address, content_type, saved=True), address
    except PageError as error:
        problems.append(f"{path}: {error}.")
    except OSError as error:
        problems.append(f"{path}: {error.strerror}.")
    except InputError as error:
        problems.append(str(error))


def _from_fields(fields: Mapping[str, Any], file_url: str) -> Page | None:
    def first(*names: str) -> str:
        texts = (value for name in names if isinstance(value := fields.get(name), str) and value.strip())
        return replace_surrogates(next(texts, ""))

    url = first("url", "link").strip() or file_url
    if first("html"):
        page = read_html(first("html"), url)
    elif first(*_TEXT_FIELDS):
        page = read_plain(first(*_TEXT_FIELDS), url)
    else:
        return None
    return Page(url, " ".join(first("title").split()) or page.title, page.text)
