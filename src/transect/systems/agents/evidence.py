"""The page text that a model was shown, and the check of a quote against it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from transect.systems.agents.separators import decimal_mark
from transect.web.pages.mentions import PageLine, page_lines
from transect.web.pages.passages import LINK, without_links
from transect.web.urls import url_key

LIST_ITEM = re.compile(r"(\s*)(?:[-*•]|\d+[.)])\s+")
MAX_QUOTE = 600  # a whole page would contain almost any value
# Models copy words well, and table bars, emphasis, spacing and the shape of quotation marks badly.
_GAP = r"[\s|*\\]+"
_SAME_PUNCTUATION = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------")
_ELLIPSIS = re.compile(r"[\[(]?(?:…+|⋯+|\.{3,})[\])]?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)")
_MARGIN = 30
_MAX_PLACES = 300  # of one quote in one passage


class RejectedEntryError(Exception):
    """An entry in the table or the notes was rejected. The message tells the model why."""


@dataclass(frozen=True)
class Quote:
    """A quote as the page has it. `context` adds the words around it."""

    url: str
    text: str
    context: str
    lines: tuple[PageLine, ...]  # those that it touches
    whole: str  # their text, and the rest of a list or a table of which it touches several lines


class ShownLine(NamedTuple):
    """A line of a page, and the page's URL as it was shown."""

    url: str
    line: PageLine


class ShownPages:
    """The passages that one agent has been shown, by page."""

    def __init__(self) -> None:
        self._passages: defaultdict[str, dict[str, str]] = defaultdict(dict)  # page -> text -> its URL as shown
        self._redirects: dict[str, str] = {}
        self._decimal_marks: dict[str, str] = {}  # by page

    def add(self, url: str, text: str, asked_as: str = "") -> None:
        """Record a passage. `asked_as` is the URL that the model opened, which may have redirected to `url`."""
        for form in (without_links(text), text):  # a model may quote a link as its words, or whole
            self._passages[url_key(url)][unicodedata.normalize("NFC", form)] = url
        self._decimal_marks[url_key(url)] = decimal_mark(self._without_links(url))
        if asked_as:
            self._redirects[url_key(asked_as)] = url_key(url)

    def page(self, url: str) -> str:
        """What all the URLs of one page have in common."""
        return self._redirects.get(url_key(url), url_key(url))

    def find(self, url: str, quote: str) -> list[Quote]:
        """The places where a page showed this quote, which may skip words with an ellipsis.

        Raises `RejectedEntryError` when there is none.
        """
        passages = self._require_shown(url)
        quote = unicodedata.normalize("NFC", quote).translate(_SAME_PUNCTUATION)
        if not 0 < len(" ".join(_words(quote))) <= MAX_QUOTE:
            raise RejectedEntryError(f"a quote must have 1 to {MAX_QUOTE} characters")
        for stretches in ([quote], list(filter(_words, _ELLIPSIS.split(quote))) or [quote]):
            pattern = _pattern(stretches)
            quotes = [
                _quote(shown_url, text, found)
                for text, shown_url in passages.items()
                for found in islice(pattern.finditer(text.translate(_SAME_PUNCTUATION)), _MAX_PLACES)
            ]
            if quotes:
                return quotes
        raise RejectedEntryError("the quote is not in what that page showed you; copy one stretch exactly")

    def lines(self, url: str) -> list[ShownLine]:
        """Every line with some text that the page showed. Raises `RejectedEntryError` if it was not shown."""
        self._require_shown(url)
        passages = self._without_links(url).items()
        lines = [ShownLine(shown, line) for text, shown in passages for line in _lines(text) if line.text.strip("|-: ")]
        if not lines:
            raise RejectedEntryError("that page showed you no text")
        return lines

    def links(self, url: str) -> Iterator[tuple[str, str, str]]:
        """Each link that the page showed: the text of its line, its own words, and its target."""
        for line in (line for text in self._shown(url) for line in text.splitlines()):
            if links := LINK.findall(line):
                text = without_links(line)
                yield from ((text, words, target) for words, target in links)

    def decimal_mark(self, url: str) -> str:
        """The page's decimal mark or, if it showed too few numbers, the one on which its site's pages agree, or ""."""
        page = self.page(url)
        on_site = {mark for one, mark in self._decimal_marks.items() if mark and _site(one) == _site(page)}
        return self._decimal_marks.get(page) or (on_site.pop() if len(on_site) == 1 else "")

    def _without_links(self, url: str) -> dict[str, str]:
        return {text: shown for text, shown in self._shown(url).items() if not LINK.search(text)}

    def _shown(self, url: str) -> dict[str, str]:
        return self._passages.get(url_key(url), {}) | self._passages.get(self.page(url), {})

    def _require_shown(self, url: str) -> dict[str, str]:
        if passages := self._shown(url):
            return passages
        raise RejectedEntryError("you have not been shown that URL; open it, and quote it on a later turn")


def excerpt(line: str, holds_value: Callable[[str], bool]) -> str:
    """A line as a source's quote. Of a long one, only the sentence with the value."""
    sentences = _SENTENCE_END.split(line) if len(line) > MAX_QUOTE else []
    return next(filter(holds_value, sentences), line).strip()


@lru_cache(maxsize=256)
def _lines(text: str) -> tuple[PageLine, ...]:
    """The text's lines. For an item of a list, `before` is the item under which it is indented, if there is one."""
    lines: list[PageLine] = []
    parents: list[tuple[int, str]] = []
    for line in page_lines(text):
        if item := LIST_ITEM.match(line.text):
            parents = [(indent, parent) for indent, parent in parents if indent < len(item[1])]
            lines.append(replace(line, before=parents[-1][1] if parents else ""))
            parents.append((len(item[1]), line.text))
        else:
            parents = parents if not line.text.strip() else []
            lines.append(line)
    return tuple(lines)


def _site(page: str) -> str:
    return page.partition("/")[0]


def _words(text: str) -> list[str]:
    return list(filter(None, re.split(_GAP, text)))


def _pattern(stretches: Sequence[str]) -> re.Pattern[str]:
    """A group for each stretch. Each later one is the first that follows and does not begin inside a number."""
    first, *rest = (f"({_GAP.join(map(re.escape, _words(stretch)))})" for stretch in stretches)
    return re.compile(first + "".join(rf"(?>.*?(?<!\d)(?<!\d[.,]){one})" for one in rest), re.IGNORECASE | re.DOTALL)


def _quote(url: str, text: str, found: re.Match[str]) -> Quote:
    spans = [found.span(group) for group in range(1, found.re.groups + 1)]
    numbers = {n for start, end in spans for n in range(text.count("\n", 0, start), text.count("\n", 0, end) + 1)}
    return Quote(
        url,
        " … ".join(text[start:end] for start, end in spans),
        " … ".join(_around(text, start, end) for start, end in spans),
        tuple(_lines(text)[number] for number in sorted(numbers)),
        _whole(_lines(text), min(numbers), max(numbers)),
    )


def _whole(lines: Sequence[PageLine], first: int, last: int) -> str:
    if first < last:
        while first > 0 and _are_siblings(lines[first - 1], lines[first]):
            first -= 1
        while last + 1 < len(lines) and _are_siblings(lines[last], lines[last + 1]):
            last += 1
    return "\n".join(line.text for line in lines[first : last + 1])


def _are_siblings(one: PageLine, other: PageLine) -> bool:
    """Whether two neighbouring lines are rows of one table or items of one list."""
    if one.header:
        return one.header == other.header
    return all(LIST_ITEM.match(line.text) for line in (one, other)) and one.before == other.before


def _around(text: str, start: int, end: int) -> str:
    """The span with a margin on each side that cuts no word or number in two."""
    before = re.search(r"[0-9A-Za-z.,+-]*$", text[max(0, start - 2 * _MARGIN) : max(0, start - _MARGIN)])
    after = re.match(r"[0-9A-Za-z.,]*", text[end + _MARGIN : end + 2 * _MARGIN])
    assert before and after
    return before[0] + text[max(0, start - _MARGIN) : end + _MARGIN] + after[0]
