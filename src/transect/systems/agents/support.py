"""Check one cell of the agent's table against the page that the model gave for it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from transect.cells import Lexicon, compare_cell, fold, infer_kind, is_marker, read_yes_no
from transect.cells.search import contains_rounded, contains_value
from transect.records import Column, Source
from transect.systems.agents.evidence import Quote, RejectedEntryError, ShownPages, excerpt
from transect.systems.agents.ownership import Owner, Place
from transect.web.pages.mentions import PageLine, row_cells
from transect.web.pages.passages import without_links

Basis = Literal["stated", "translated", "derived"]  # how the model says that it got a value from the page

_MAX_WORDING = 120  # characters: a longer quote is a passage about the value, and no other way to write it
_LIST_SEPARATOR = re.compile(r"[,;、，·•\n]")
_OTHER_MEMBER = (
    "that place on the page is not about this member. If the page calls it something else, give that in `names`. "
    "If the page is about something linked to it, use `derived`"
)


class Claim(NamedTuple):
    """One cell as the model entered it."""

    column: str
    value: str
    quote: str = ""
    basis: Basis = "stated"


@dataclass(frozen=True)
class SourcedValue:
    """A cell's value, with the page and the quote that support it."""

    value: str
    source: Source
    wording: str = ""  # the page's own words for a translated or paraphrased value, or its own name for a member
    problem: str = ""  # why the source does not support it. A strict ledger holds no such value


class CellCheck:
    """Looks for a claim's support in what one page showed."""

    def __init__(self, claim: Claim, url: str, pages: ShownPages, owner: Owner, lexicon: Lexicon) -> None:
        self._claim, self._url, self._pages, self._owner, self._lexicon = claim, url, pages, owner, lexicon
        self._value, self._column = claim.value, Column(name=claim.column)
        self._kind = infer_kind(claim.column, [claim.value], lexicon)
        self._is_none = is_marker(claim.value, lexicon)
        self._yes_no = read_yes_no(claim.value, "cell", lexicon)
        self._is_verdict = self._is_none or self._yes_no is not None  # pages seldom state these in so many words
        self._is_text = self._kind not in ("number", "year", "date", "url") and not self._is_verdict

    def run(self) -> SourcedValue:
        """The value with its source. Raises `RejectedEntryError` with the reason when it has none."""
        if not self._claim.quote:
            return self._search_page()
        try:
            return self._check_quote(self._pages.find(self._url, self._claim.quote))
        except RejectedEntryError as reason:
            try:  # a careless quote is no reason to refuse a value that the page gives for this member
                return self._search_page()
            except RejectedEntryError:
                raise reason from None

    def _check_quote(self, quotes: Sequence[Quote]) -> SourcedValue:
        for states in (self._states, self._states_rounded):
            # The context catches a quote that is cut in the middle of a value: "234" out of "1,234,567".
            if stating := [quote for quote in quotes if states(quote.text) and states(quote.context)]:
                quote = self._owned(stating, states)
                is_same = self._is_text and compare_cell(quote.text, self._value, language=self._lexicon.tag).match
                return self._sourced(quote, derived=states != self._states, wording=quote.text if is_same else "")
        if self._is_verdict:
            return self._sourced(self._list_that_decides(quotes) or self._owned(quotes), derived=True)
        if self._claim.basis == "derived":
            return self._sourced(self._owned(quotes), derived=True)
        wording = _wording(quotes[0].text)
        self._require_translation(wording or quotes[0].text)
        quote = self._owned(quotes, lambda text: fold(wording) in fold(text))
        return self._sourced(quote, derived=True, wording=wording)

    def _search_page(self) -> SourcedValue:
        """Find the value with no quote to go by, in tables first, and then in short lines."""
        lines = sorted(self._pages.lines(self._url), key=lambda shown: (not shown.line.header, len(shown.line.text)))
        # A yes or a single digit is in almost any text, so only a table's cell counts.
        cells_only = self._is_verdict or (self._kind == "number" and sum(map(str.isdigit, self._value)) < 2)
        lines = [one for one in lines if (one.line.header or not cells_only) and self._owner.may_own(one.line)]
        is_on_page = False
        for states in (self._states, self._states_rounded):
            for url, line in lines:
                for place in _places([line], states):
                    is_on_page = True
                    if self._owns(place):
                        source = Source(url=url, quote=excerpt(line.text, states), derived=states != self._states)
                        return SourcedValue(self._value, source)
        raise RejectedEntryError(
            _OTHER_MEMBER if is_on_page else "it was not found for this member on that page. Quote the page's words"
        )

    def _states(self, text: str) -> bool:
        if not self._is_verdict:
            return contains_value(text, self._value, self._column, self._lexicon)
        if self._is_none and is_marker(text, self._lexicon):
            return True
        return self._yes_no is not None and read_yes_no(text, "cell", self._lexicon) == self._yes_no

    def _states_rounded(self, text: str) -> bool:
        return self._kind == "number" and contains_rounded(text, self._value, self._column, self._lexicon)

    def _require_translation(self, wording: str) -> None:
        """Nothing here can translate, so this refuses only what cannot be a translation or a paraphrase."""
        if not self._is_text:
            raise RejectedEntryError("the quote does not have this value. If you worked it out, use `derived`")
        verdict = compare_cell(wording, self._value, language=self._lexicon.tag)
        numbers, quoted = (set(re.findall(r"\d+", fold(text))) for text in (self._value, self._claim.quote))
        if (verdict.sure and not verdict.match) or (numbers and quoted and numbers.isdisjoint(quoted)):
            raise RejectedEntryError("the quote says something else. If you worked the value out, use `derived`")
        if self._claim.basis != "translated" and not verdict.match and _scripts(self._value) <= _scripts(wording):
            raise RejectedEntryError("the quote does not have this value. If it means the same, use `translated`")

    def _list_that_decides(self, quotes: Sequence[Quote]) -> Quote | None:
        """A quoted list that the member is on, for a yes, or that it is missing from, for a no."""
        owner = self._owner
        for quote in quotes:
            title, around = quote.lines[0].title, "\n".join(line.text for line in quote.lines)
            if self._yes_no:
                if owner.is_named(quote.text) and self._is_list(around, title):
                    return quote
            elif not owner.is_named(around):
                if self._is_list(quote.text, title):
                    return quote
            elif owner.count_others(quote.text) and self._is_list(around, title) and not owner.is_named(title):
                raise RejectedEntryError("the page names this member in or beside the quoted list")
        return None

    def _is_list(self, text: str, title: str) -> bool:
        """It names two other members, or has three items. On another member's page, commas may be a sentence's."""
        others, separators = self._owner.count_others(text), len(_LIST_SEPARATOR.findall(text))
        members = others + self._owner.is_named(text)
        has_items = separators >= 2 or (separators == 1 and members >= 2)  # "A, B and C"
        return others >= 2 or (has_items and not self._owner.count_others(title))

    def _owned(self, quotes: Sequence[Quote], holds_value: Callable[[str], bool] = lambda _: False) -> Quote:
        """The first of the quotes that is about this member."""
        for quote in quotes:
            if any(map(self._owns, list(_places(quote.lines, holds_value)) or map(Place, quote.lines))):
                return quote
        raise RejectedEntryError(_OTHER_MEMBER)

    def _owns(self, place: Place) -> bool:
        """Where no member is named nearby, a quoted sentence or a derived value needs only a page that names it."""
        if self._owner.owns(place, by_default=False):
            return True
        may_default = self._claim.quote and (not place.line.header or self._claim.basis == "derived")
        return (
            bool(may_default)
            and self._owner.owns(place, by_default=True)
            and any(self._owner.is_named(shown.line.text) for shown in self._pages.lines(self._url))
        )

    def _sourced(self, quote: Quote, *, derived: bool, wording: str = "") -> SourcedValue:
        wording = "" if fold(wording) == fold(self._value) else wording
        return SourcedValue(self._value, Source(url=quote.url, quote=quote.text, derived=derived), wording)


def _places(lines: Sequence[PageLine], holds_value: Callable[[str], bool]) -> Iterator[Place]:
    for line in lines:
        texts = row_cells(line.text) if line.header else [line.text]
        yield from (Place(line, at) for at, text in enumerate(texts) if holds_value(text))


def _wording(quote: str) -> str:
    """The value's words in a quote that holds nothing else, or only a label before them. Otherwise ""."""
    cells = row_cells(without_links(quote))
    is_short = len(cells) <= 2 and len(cells[-1]) <= _MAX_WORDING
    return cells[-1] if is_short and "…" not in quote and "\n" not in quote else ""


def _scripts(text: str) -> set[str]:
    return {unicodedata.name(char, " ").split(" ")[0] for char in text if char.isalpha()}
