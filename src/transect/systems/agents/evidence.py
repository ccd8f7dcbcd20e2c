"""The page text that a model was shown, and the check of a quote against it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from transect.cells import DEFAULT_LEXICON, Lexicon, fold, is_blank
from transect.cells.search import contains_value
from transect.records import Column, Source
from transect.web.pages.mentions import Member, PageLine, page_lines
from transect.web.pages.passages import LINK, without_links
from transect.web.urls import url_key

MAX_QUOTE = 600  # a whole page would contain almost any value
# Models copy words well, and table bars, emphasis, spacing and the shape of quotation marks badly.
_GAP = r"[\s|*\\]+"
_SAME_PUNCTUATION = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------")
_MARGIN = 30


class RejectedEntryError(Exception):
    """An entry in the table or the notes was rejected. The message tells the model why."""


@dataclass(frozen=True)
class Quote:
    """A quote as the page has it. `context` adds the words around it."""

    url: str
    text: str
    context: str
    lines: tuple[PageLine, ...]  # those that it touches

    def contains_value(self, value: str, column: Column, lexicon: Lexicon) -> bool:
        """Whether the quote states this value."""
        # The context catches a quote that is cut in the middle of a value: "234" out of "1,234,567".
        return contains_value(self.text, value, column, lexicon) and contains_value(
            self.context, value, column, lexicon
        )

    def support(
        self, value: str, column: Column, facts: Sequence[str] = (), lexicon: Lexicon = DEFAULT_LEXICON
    ) -> Source | None:
        """The source of a value that the quote contains, or that is derived from `facts` that it contains."""
        if self.contains_value(value, column, lexicon):
            return Source(url=self.url, quote=self.text)
        if facts and all(
            not is_blank(fact, lexicon) and self.contains_value(fact, Column(name=""), lexicon) for fact in facts
        ):
            return Source(url=self.url, quote=self.text, derived=True)
        return None


class ShownPages:
    """The passages that one agent has been shown, by page."""

    def __init__(self) -> None:
        self._passages: defaultdict[str, dict[str, str]] = defaultdict(dict)  # page -> text -> its URL as shown
        self._redirects: dict[str, str] = {}

    def add(self, url: str, text: str, asked_as: str = "") -> None:
        """Record a passage. `asked_as` is the URL that the model opened, which may have redirected to `url`."""
        for form in (without_links(text), text):  # a model may quote a link as its words, or whole
            self._passages[url_key(url)][unicodedata.normalize("NFC", form)] = url
        if asked_as:
            self._redirects[url_key(asked_as)] = url_key(url)

    def find(self, url: str, quote: str) -> list[Quote]:
        """The places where a page showed this quote. Raises `RejectedEntryError` when there is none."""
        passages = self._shown(url)
        if not passages:
            raise RejectedEntryError("you have not been shown that URL; open it, and quote it on a later turn")
        words = [
            word for word in re.split(_GAP, unicodedata.normalize("NFC", quote).translate(_SAME_PUNCTUATION)) if word
        ]
        if not words or len(" ".join(words)) > MAX_QUOTE:
            raise RejectedEntryError(f"a quote must have 1 to {MAX_QUOTE} characters")
        pattern = re.compile(_GAP.join(map(re.escape, words)), re.IGNORECASE)
        quotes = [
            _quote(shown_url, text, found.start(), found.end())
            for text, shown_url in passages.items()
            for found in pattern.finditer(text.translate(_SAME_PUNCTUATION))
        ]
        if not quotes:
            raise RejectedEntryError("the quote is not in what that page showed you; copy one stretch exactly")
        return quotes[:50]

    def line_containing(self, url: str, value: str, column: Column, lexicon: Lexicon) -> Source | None:
        """A line of the page that contains the value, such as the heading that names a grid's year."""
        for text, shown_url in self._shown(url).items():
            for line in text.splitlines():
                if len(line) <= MAX_QUOTE and contains_value(line, value, column, lexicon):
                    return Source(url=shown_url, quote=line.strip())
        return None

    def mentions(self, url: str, member: Member) -> bool:
        """Whether the page names this member."""
        return any(member.is_named(text) for text in self._shown(url) if not LINK.search(text))

    def link_of(self, url: str, key: Sequence[str]) -> str:
        """The URL that the member's name links to, on a line of the page that holds its whole key."""
        parts = [fold(part) for part in key]
        for line in (line for text in self._shown(url) for line in text.splitlines()):
            for words, target in LINK.findall(line):
                if fold(words) in parts and all(part in fold(without_links(line)) for part in parts):
                    return str(target)
        return ""

    def _shown(self, url: str) -> dict[str, str]:
        page = url_key(url)
        return self._passages.get(page, {}) | self._passages.get(self._redirects.get(page, page), {})


@lru_cache(maxsize=64)
def _lines(text: str) -> tuple[PageLine, ...]:
    return tuple(page_lines(text))


def _quote(url: str, text: str, start: int, end: int) -> Quote:
    lines = _lines(text)[text.count("\n", 0, start) : text.count("\n", 0, end) + 1]
    return Quote(url, text[start:end], _around(text, start, end), lines)


def _around(text: str, start: int, end: int) -> str:
    """The span with a margin on each side that cuts no word or number in two."""
    before = re.search(r"[0-9A-Za-z.,+-]*$", text[max(0, start - 2 * _MARGIN) : max(0, start - _MARGIN)])
    after = re.match(r"[0-9A-Za-z.,]*", text[end + _MARGIN : end + 2 * _MARGIN])
    assert before and after
    return before[0] + text[max(0, start - _MARGIN) : end + _MARGIN] + after[0]
