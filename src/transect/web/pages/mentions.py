"""Which member of a table a line of a page is about. A "3" or a "2019" is on almost any page, and in many rows."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from transect.cells import DEFAULT_LEXICON, Lexicon, fold
from transect.cells.search import contains_value
from transect.records import Column
from transect.web.pages.passages import without_links

_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")


@dataclass(frozen=True)
class PageLine:
    """A line of a page, with the context that may say what it is about."""

    text: str
    title: str  # its page's
    heading: str
    header: str  # its table's first row, and empty outside tables
    before: str  # outside tables, the line above it
    words: str  # the fields above, folded

    @property
    def frame(self) -> str:
        """Its page's title, its heading and its table's header."""
        return f"{self.title}\n{self.heading}\n{self.header}"

    @property
    def framed(self) -> str:
        """The line followed by its `frame`."""
        return f"{self.text}\n{self.frame}"


def page_lines(text: str) -> Iterator[PageLine]:
    """Every line of a page with its context, blank ones too. The first is taken as the title."""
    title = heading = header = before = ""
    for line in without_links(text).split("\n"):
        is_row = line.lstrip().startswith("|")
        title = title or line
        heading = line if line.startswith("#") else heading
        header = (header or line) if is_row else ""
        before = "" if is_row else before
        words = "\n".join(map(fold, (line, title, heading, header, before)))
        yield PageLine(line, title, heading, header, before, words)
        before = "" if is_row else line


def row_cells(row: str) -> list[str]:
    """The cells of a Markdown table's row, or of a piece of one."""
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]


class Member:
    """Finds one member in pages, given the spellings of each key column. A column with none is ignored."""

    def __init__(self, parts: Iterable[tuple[Column, Collection[str]]], lexicon: Lexicon = DEFAULT_LEXICON) -> None:
        self._lexicon = lexicon
        spellings = (
            (column, [(text, _required_substring(text)) for text in texts if fold(text)]) for column, texts in parts
        )
        self._parts = [(column, texts) for column, texts in spellings if texts]
        self._is_named_cached = cache(self.is_named)  # many lines share a frame

    def may_be_in(self, words: str) -> bool:
        """A cheap test of folded text. `is_named` then rules out a name inside a longer word or number."""
        return all(any(substring in words for _, substring in texts) for _, texts in self._parts)

    def is_named(self, text: str) -> bool:
        """Whether the text names every part of the member's key."""
        return self.may_be_in(fold(text)) and all(
            any(contains_value(text, spelling, column, self._lexicon) for spelling, _ in texts)
            for column, texts in self._parts
        )

    def owns(self, line: PageLine, members: Sequence["Member"]) -> bool:
        """Whether the line or its context names this member, unless the line itself points to another."""
        if not self.may_be_in(line.words):
            return False
        if self._is_named_cached(line.frame) or self.is_named(line.text):
            return True
        if self.is_named(line.framed):
            nearer = line.text
        elif self.is_named(f"{line.framed}\n{line.before}"):
            nearer = line.framed
        else:
            return False
        others = (one for one in members if one.may_be_in(line.words))
        return not any(one.is_named(nearer) and not one._is_named_cached(line.frame) for one in others)


def _required_substring(text: str) -> str:
    """What any notation of the text must hold. Of a date, that is only its year."""
    year = _YEAR.search(text)
    return year[0] if year else fold(text)
