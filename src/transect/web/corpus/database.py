"""A frozen web in one SQLite file: pages, their index and, in a recording, the searches that were made."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from transect.cells.search import occurs
from transect.errors import InputError
from transect.files.encoding import replace_surrogates
from transect.records import digest
from transect.versions import CORPUS
from transect.web.corpus.terms import index_terms, match_expression, normalise, query_terms, snippet
from transect.web.pages.passages import without_links
from transect.web.protocol import Hit, Page
from transect.web.urls import url_key

_APPLICATION_ID = 0x54524357  # marks the file as a corpus in its SQLite header
_MAX_TERMS = 64
_CANDIDATES = 50
_RANKED = """
SELECT id, score, title FROM (
    SELECT rowid AS id, bm25(terms, 8, 1) AS score FROM terms WHERE terms MATCH ? ORDER BY score, rowid LIMIT ?
) JOIN pages USING (id)
"""
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {CORPUS.version};
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, title TEXT NOT NULL, title_key TEXT NOT NULL,
    hash TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX titles ON pages (title_key);
CREATE TABLE addresses (url TEXT PRIMARY KEY, key TEXT NOT NULL, page INTEGER, error TEXT);
CREATE INDEX keys ON addresses (key);
CREATE TABLE searches (query TEXT, language TEXT, size INTEGER, hits TEXT NOT NULL, PRIMARY KEY (query, language));
CREATE VIRTUAL TABLE terms USING fts5(title, body, content='', tokenize='porter unicode61 remove_diacritics 2');
COMMIT;
"""


class Corpus:
    """An open corpus file. Use it as a context manager. With `write`, it is created if needed and can be added to."""

    def __init__(self, path: Path, *, write: bool = False) -> None:
        self.path = path
        if path.is_dir():
            raise InputError("this is a folder", path=path, remedy="`transect corpus index` makes a corpus of it.")
        is_new = write and (not path.exists() or not path.stat().st_size)
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise InputError("no such corpus", path=path, remedy="Make one with `transect corpus index`.")
        with self._as_input_errors():
            # Even a reader asks for "rw", to roll back what a killed recording left; SQLite falls back on "ro".
            address = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'rw'}"
            self._db = sqlite3.connect(address, uri=True, timeout=30, check_same_thread=False)
        try:
            if is_new:
                with self._as_input_errors():
                    self._db.executescript(_SCHEMA)
            self._check_format()
        except InputError:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def __len__(self) -> int:
        return int(self._execute("SELECT count(*) FROM pages")[0][0])

    @property
    def provider(self) -> str:
        """The search provider that a recording was made with. Empty for a corpus of files."""
        return next((row[0] for row in self._execute("SELECT value FROM meta WHERE name = 'provider'")), "")

    @property
    def content_hash(self) -> str:
        """A hash of the pages and the recorded searches."""
        pages = self._execute("SELECT hash FROM pages ORDER BY hash")
        return digest(json.dumps([pages, self._execute("SELECT * FROM searches ORDER BY query, language")]))

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """Pages titled as the query, then the best by BM25 over any of its terms, with a bonus for a title in it.

        The page with the longest title that the query holds whole comes no lower than second. BM25 can bury it when
        the title's words are on most pages, and always putting it first would displace better hits.
        """
        query = replace_surrogates(query)
        terms = query_terms(query)[:_MAX_TERMS]
        titled = "SELECT id FROM pages WHERE title_key = ? AND title_key != '' ORDER BY id LIMIT ?"
        found = [row[0] for row in self._execute(titled, normalise(query), limit)]
        if terms:
            ranked = self._execute(_RANKED, match_expression(terms), max(limit, _CANDIDATES))
            ranked.sort(key=lambda row: (row[1] * (1 + _title_share(row[2], terms) / 2), row[0]))  # BM25 is negative
            found += [row[0] for row in ranked]
            found[1:1] = self._titled_within(normalise(query))[:1]
        pages = (self._page(number) for number in list(dict.fromkeys(found))[:limit])
        return [Hit(page.url, page.title, snippet(page.text, terms)) for page in pages]

    def page(self, url: str, *, exactly: bool = False) -> Page | None:
        """The page at this address or, unless `exactly`, at another spelling of it."""
        query = "SELECT page FROM addresses WHERE key = ? AND page AND (url = ? OR NOT ?) ORDER BY url != ?, page"
        rows = self._execute(query, url_key(url), url, exactly, url)
        return self._page(rows[0][0]) if rows else None

    def error(self, url: str) -> str:
        """Why the page could not be opened when it was recorded."""
        rows = self._execute("SELECT error FROM addresses WHERE key = ? AND page IS NULL", url_key(url))
        return str(rows[0][0]) if rows else ""

    def recorded_hits(self, query: str, language: str) -> tuple[list[Hit], int] | None:
        """The recorded hits of this search, and how many were asked for. An empty language matches any."""
        statement = "SELECT hits, size FROM searches WHERE query = ? AND ? IN (language, '') ORDER BY language"
        rows = self._execute(statement, normalise(query), language)
        return ([Hit(**hit) for hit in json.loads(rows[0][0])], rows[0][1]) if rows else None

    def add_page(self, page: Page, *aliases: str) -> None:
        """Add a page. One that is there already stays as it is, and gains the other addresses."""
        known = self._execute("SELECT id FROM pages WHERE url = ?", page.url)
        if known:
            number = known[0][0]
        else:
            row = (page.url, page.title, normalise(page.title), digest(repr(page)), page.text)
            self._execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?)", *row)
            number = self._execute("SELECT last_insert_rowid()")[0][0]
            title, body = index_terms(page.title), index_terms(without_links(page.text))
            self._execute("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", number, title, body)
        for url in dict.fromkeys((page.url, *aliases)):
            self._execute("INSERT OR REPLACE INTO addresses VALUES (?, ?, ?, NULL)", url, url_key(url), number)

    def add_error(self, url: str, error: str) -> None:
        """Record why a page could not be opened."""
        self._execute("INSERT OR IGNORE INTO addresses VALUES (?, ?, NULL, ?)", url, url_key(url), error)

    def add_search(self, query: str, language: str, size: int, hits: list[Hit]) -> None:
        """Record the hits of a search that asked for `size` of them."""
        stored = json.dumps([asdict(hit) for hit in hits])
        self._execute("INSERT OR REPLACE INTO searches VALUES (?, ?, ?, ?)", normalise(query), language, size, stored)

    def set_provider(self, provider: str) -> None:
        """Mark the file as a recording of this search provider."""
        self._execute("INSERT OR REPLACE INTO meta VALUES ('provider', ?)", provider)

    def optimise(self) -> None:
        """Merge the full-text index, which makes searches faster."""
        self._execute("INSERT INTO terms (terms) VALUES ('optimize')")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is added inside is written completely or not at all."""
        with self._as_input_errors(), self._db:
            yield

    def _titled_within(self, query: str) -> list[int]:
        """The pages whose whole title is in the query, the longest title first."""
        statement = "SELECT id, title_key FROM pages WHERE instr(?, title_key) ORDER BY length(title_key) DESC, id"
        return [number for number, title in self._execute(statement, query) if occurs(title, query)]

    def _page(self, number: int) -> Page:
        return Page(*self._execute("SELECT url, title, text FROM pages WHERE id = ?", number)[0])

    def _check_format(self) -> None:
        if self._execute("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError("this is not a Transect corpus", path=self.path, remedy="Name another file.")
        CORPUS.check(self._execute("PRAGMA user_version")[0][0], self.path)

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._as_input_errors():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _as_input_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            is_not_sqlite = getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB"
            problem = "this is not a Transect corpus" if is_not_sqlite else f"the corpus cannot be used ({error})"
            remedy = "Name another file." if is_not_sqlite else "Check the disk's free space and permissions."
            raise InputError(problem, path=self.path, remedy=remedy) from None


def _title_share(title: str, terms: list[str]) -> float:
    """Near 1 only when the query names the whole title."""
    own = query_terms(title)
    return (sum(term in terms for term in own) / len(own)) ** 2 if own else 0.0
