"""A baseline with no model: find a table that lists the members, and join other tables and infoboxes to it.

It cannot read a question's conditions or a page's prose. An agent that does no better has added nothing to search.
"""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from pydantic import JsonValue

from transect.cells import Lexicon, clean, fold, is_blank, lexicon_for, with_unit
from transect.errors import ServiceError
from transect.models.attachments import CANNOT_TAKE
from transect.records import Answer, Question, Step, Usage
from transect.tables.extract import LooseTable, RawTable, find_tables
from transect.tables.header_similarity import conflict, parse_header_name, similarity
from transect.tables.render import to_markdown
from transect.web.corpus.terms import query_terms
from transect.web.pages.passages import LINK, without_links
from transect.web.pages.tables import INFOBOX_HEADER
from transect.web.protocol import Page, PageError, Web
from transect.web.tools import ToolResult, WebTools

_HITS = 5
_MAX_MEMBER_PAGES = 60
_MIN_HEADER_SIMILARITY = 0.8
_PASSAGES = 6
_FIRST_SENTENCE = re.compile(r".{12,}?(?:[.?!](?=\s)|[。？！\n])", re.DOTALL)

Key = tuple[str, ...]


class Lookup:
    """The `lookup` system. For other tasks than wide ones it returns the paragraphs that best match the question."""

    def __init__(self, web: Web) -> None:
        self._web = web

    async def answer(self, question: Question, repeat: int) -> Answer:
        if question.attachments:
            raise ServiceError("`lookup` cannot read attachments. Leave such tasks out with --task.", CANNOT_TAKE)
        started = time.monotonic()
        browser = _Browser(self._web, question.language)
        asked = [message["content"].strip() for message in question.messages if message["role"] == "user"]
        topic = " ".join(opening[0].strip() if (opening := _FIRST_SENTENCE.match(text)) else text for text in asked)[
            :300
        ]
        match question.kind:
            case "wide":
                pages = await browser.read_hits(topic, " ".join([topic[:150], *question.columns]))
                response = await _TableBuilder(question, browser).table(pages) if question.columns else ""
            case "deep":
                response = _best_paragraphs(" ".join(asked), await browser.read_hits(topic))
            case "short":
                response = _best_paragraphs(" ".join(asked), await browser.read_hits(topic), 1)
            case _:
                assert_never(question.kind)
        return Answer(
            task_id=question.task_id,
            response=response,
            repeat=repeat,
            stop="answered" if response else "nothing found",
            usage=Usage(tool_calls=len(browser.steps), seconds=round(time.monotonic() - started, 3)),
            trace=tuple(browser.steps),
        )


class _Browser:
    """One task's use of the web, with its trace."""

    def __init__(self, web: Web, language: str) -> None:
        self._web, self._tools = web, WebTools(web, language, hits=_HITS)
        self._pages: dict[str, Page | None] = {}
        self.steps: list[Step] = []

    async def search(self, query: str) -> list[tuple[str, str]]:
        """The address and title of each hit."""
        started = time.monotonic()
        result = await self._tools.call("search", {"query": query})
        self._trace("search", {"query": query}, result, time.monotonic() - started)
        return [(url, text.partition("\n")[0]) for url, text in result.passages]

    async def read_hits(self, *queries: str) -> list[Page]:
        return await self.open([url for query in queries for url, _ in await self.search(query)])

    async def open(self, urls: Sequence[str]) -> list[Page]:
        """The pages that could be opened, in order. The trace holds them whole, since all of each is read."""
        urls = list(dict.fromkeys(urls))
        new = [url for url in urls if url not in self._pages]
        for url, (result, seconds) in zip(new, await asyncio.gather(*map(self._fetch, new)), strict=True):
            self._trace("open", {"url": url}, result, seconds)
        return list(dict.fromkeys(page for url in urls if (page := self._pages[url])))

    async def _fetch(self, url: str) -> tuple[ToolResult, float]:
        started = time.monotonic()
        try:
            page = self._pages[url] = await self._web.open(url)
            text = f"{page.title}\n{page.url}\n\n{page.text}"
            result = ToolResult(text, ((page.url, text),))
        except PageError as error:
            self._pages[url] = None
            result = ToolResult(f"Error: {error}", error=str(error))
        return result, time.monotonic() - started

    def _trace(self, tool: str, arguments: dict[str, JsonValue], result: ToolResult, seconds: float) -> None:
        self.steps.append(result.step(len(self.steps) + 1, tool, arguments, seconds))


class _MatchedTable(NamedTuple):
    page: Page
    table: RawTable
    positions: dict[str, int]  # where each of the question's columns is in the table


class _TableBuilder:
    def __init__(self, question: Question, browser: _Browser) -> None:
        self._columns, self._key, self._browser = question.columns, question.key or question.columns[:1], browser
        self._lexicon = lexicon_for(question.language, question.columns)
        self._rows: dict[Key, dict[str, str]] = {}
        self._links: dict[Key, str] = {}

    async def table(self, pages: list[Page]) -> str:
        matches = [matched for page in pages for table in _tables(page) if (matched := self._match_table(page, table))]
        if not matches:
            return ""
        # The members come from the best hit that has more than their names; there, from the table that has most.
        rank = {page.url: index for index, page in enumerate(pages)}
        matches.sort(
            key=lambda matched: (
                len(matched.positions) == len(self._key),
                rank[matched.page.url],
                -len(matched.positions),
            )
        )
        best = matches[0]

        def lists_members(matched: _MatchedTable) -> bool:
            return matched.page is best.page and matched.table.header == best.table.header

        for matched in sorted(matches, key=lists_members, reverse=True):
            self._add_rows(matched, adds_members=lists_members(matched))
        await self._read_member_pages()
        rows = [[row.get(column, "") for column in self._columns] for row in self._rows.values()]
        return to_markdown(self._columns, rows) if rows else ""

    def _match_table(self, page: Page, table: RawTable) -> _MatchedTable | None:
        if table.header == INFOBOX_HEADER or not table.rows:
            return None
        positions = _match_headers(self._columns, table.header, self._lexicon)
        unnamed = [column for column in self._key if column not in positions]
        if len(unnamed) == 1 and len(positions) >= max(len(self._key), min(2, len(self._columns) - 1)):
            # The other columns match, so the first free column of words is taken to name the members.
            for index in sorted(set(range(len(table.header))) - set(positions.values())):
                if 2 * sum(any(map(str.isalpha, without_links(row[index]))) for row in table.rows) > len(table.rows):
                    return _MatchedTable(page, table, positions | {unnamed[0]: index})
        return None if unnamed else _MatchedTable(page, table, positions)

    def _add_rows(self, matched: _MatchedTable, *, adds_members: bool) -> None:
        for cells in matched.table.rows:
            values = {column: _plain(cells[index]) for column, index in matched.positions.items()}
            key = tuple(fold(values[column]) for column in self._key)
            spans_all_columns = len(cells) > 1 and len(set(cells)) == 1
            if spans_all_columns or not all(key) or not (adds_members or key in self._rows):
                continue
            row = self._rows.setdefault(key, {column: values[column] for column in self._key})
            for column, index in matched.positions.items():
                _fill(row, column, cells[index], matched.table.header[index], self._lexicon)
            if len(key) == 1 and (link := LINK.search(cells[matched.positions[self._key[0]]])):
                self._links.setdefault(key, link[2])

    async def _read_member_pages(self) -> None:
        """Fill the missing cells from the infobox on each member's own page."""
        incomplete = [key for key, row in self._rows.items() if len(row) < len(self._columns)]
        for key in incomplete[:_MAX_MEMBER_PAGES]:
            row = self._rows[key]
            for page in await self._browser.open(await self._member_urls(key)):
                pairs = _infobox_pairs(page)
                for column, index in _match_headers(
                    self._columns, [label for label, _ in pairs], self._lexicon
                ).items():
                    _fill(row, column, pairs[index][1], pairs[index][0], self._lexicon)

    async def _member_urls(self, key: Key) -> list[str]:
        """A member's own page is the one that its name links to, or else the first hit titled with its whole key."""
        if key in self._links:
            return [self._links[key]]
        name = " ".join(self._rows[key][column] for column in self._key)
        terms = set(query_terms(name))
        return [url for url, title in await self._browser.search(name) if terms <= set(query_terms(title))][:1]


def _infobox_pairs(page: Page) -> list[Sequence[str]]:
    """Each label with its value, where it has one."""
    return [pair for table in _tables(page) if table.header == INFOBOX_HEADER for pair in table.rows if pair[1]]


def _tables(page: Page) -> Iterator[RawTable]:
    return (table for table in find_tables(page.text) if not isinstance(table, LooseTable))


def _plain(cell: str) -> str:
    return clean(without_links(cell))


def _fill(row: dict[str, str], column: str, cell: str, header: str, lexicon: Lexicon) -> None:
    if column not in row and not is_blank(value := _plain(cell), lexicon):
        row[column] = with_unit(value, _plain(header), column, lexicon)


def _match_headers(columns: Sequence[str], headers: Sequence[str], lexicon: Lexicon) -> dict[str, int]:
    """Pair columns with headers one to one, the most similar first."""
    ours, theirs = (
        [parse_header_name(name) for name in columns],
        [parse_header_name(without_links(name)) for name in headers],
    )
    pairs = sorted(
        (-score, a.whole != b.whole, index, column)
        for column, a in zip(columns, ours, strict=True)
        for index, b in enumerate(theirs)
        if (score := similarity(a, b)) >= _MIN_HEADER_SIMILARITY and not conflict(a, b, lexicon)
    )
    positions: dict[str, int] = {}
    for *_, index, column in pairs:
        if column not in positions and index not in positions.values():
            positions[column] = index
    return positions


def _best_paragraphs(prompt: str, pages: list[Page], most: int = _PASSAGES) -> str:
    """The paragraphs that share most terms with the question, each with its source."""
    wanted = {term for term in query_terms(prompt) if len(term) > (3 if term.isascii() else 1)}
    shared: dict[str, tuple[int, str]] = {}
    for page in pages:
        for line in without_links(page.text).split("\n"):
            if 40 <= len(line) <= 1500 and not line.startswith(("|", "#")):
                shared.setdefault(line, (len(wanted.intersection(query_terms(line))), page.url))
    best = sorted((line for line in shared if shared[line][0] >= 2), key=lambda line: -shared[line][0])[:most]
    return "\n\n".join(f"{line} ({url})" for line, (_, url) in shared.items() if line in best)
