"""Check one cell of the agent's table against the page that the model gave for it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from transect.cells import Lexicon, compare_cell, fold, infer_kind, is_marker, read_yes_no
from transect.cells.search import contains_rounded, contains_value
from transect.records import Column, Source
from transect.systems.agents.evidence import LIST_ITEM, Quote, RejectedEntryError, ShownPages, excerpt
from transect.systems.agents.ownership import Owner, Place, is_label_of, is_listing
from transect.systems.agents.separators import in_task_notation
from transect.web.pages.mentions import PageLine, row_cells
from transect.web.pages.passages import without_links

Basis = Literal["stated", "translated", "derived"]  # how the model says that it got a value from the page

_MAX_WORDING = 120  # characters: a longer quote is a passage about the value, and no other way to write it
_LIST_SEPARATOR = re.compile(r"[,;、，·•\n]")
_CLAUSE_END = re.compile(r"(?<=[,;.])\s+|(?<=[，；。、])")
_OTHER_MEMBER = (
    "that place on the page is not about this member. If the page calls it something else, give that in `names`. "
    "If the place is about it without naming it, or about something linked to it, use `derived`"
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
        self._decimal_mark = pages.decimal_mark(url) if self._kind == "number" else ""

    def run(self) -> SourcedValue:
        """The value with its source. Raises `RejectedEntryError` with the reason when it has none."""
        if not self._claim.quote:
            return self._search_page()
        quotes: list[Quote] = []
        try:
            quotes = self._pages.find(self._url, self._claim.quote)
            return self._check_quote(quotes)
        except RejectedEntryError as reason:
            if quotes and self._is_verdict:  # some other yes or no on the page must not outweigh the quote
                raise
            try:  # a careless quote is no reason to refuse a value that the page gives for this member
                return self._search_page()
            except RejectedEntryError:
                raise reason from None

    def _check_quote(self, quotes: Sequence[Quote]) -> SourcedValue:
        is_whole_row = len(row_cells(quotes[0].text)) > 2
        if self._claim.basis == "stated" and (self._is_verdict or (is_whole_row and not self._is_text)):
            self._from_labelled_cell([line for quote in quotes for line in quote.lines])
        for states in (self._states, self._states_rounded):
            # The context catches a quote that is cut in the middle of a value: "234" out of "1,234,567".
            if stating := [quote for quote in quotes if states(quote.text) and states(quote.context)]:
                quote = self._owned(stating, states)
                is_same = self._is_text and compare_cell(quote.text, self._value, language=self._lexicon.tag).match
                return self._sourced(quote, derived=states != self._states, wording=quote.text if is_same else "")
        if self._is_verdict:
            return self._sourced(self._list_that_decides(quotes) or self._not_contradicting(quotes), derived=True)
        if self._claim.basis == "derived":
            return self._sourced(self._owned(quotes), derived=True)
        wording = _wording(quotes[0].text)
        self._require_translation(wording or quotes[0].text)
        pieces = list(filter(None, map(fold, [wording] if wording else _last_cells(quotes[0].text))))
        quote = self._owned(quotes, lambda text: any(piece in fold(text) for piece in pieces))
        return self._sourced(quote, derived=True, wording=wording)

    def _search_page(self) -> SourcedValue:
        """Find the value with no quote to go by, in tables first, and then in short lines."""
        lines = sorted(self._pages.lines(self._url), key=lambda shown: (not shown.line.header, len(shown.line.text)))
        if labelled := self._from_labelled_cell([shown.line for shown in lines]):
            lines = [shown for shown in lines if shown.line in labelled]
        # A yes or a single digit is in almost any text, so only a table's cell counts.
        cells_only = self._is_verdict or (self._kind == "number" and sum(map(str.isdigit, self._value)) < 2)
        lines = [one for one in lines if (one.line.header or not cells_only) and self._owner.may_own(one.line)]
        # Some number on a long page rounds to almost any 40,000, so that needs a quote or the column's name.
        may_round = labelled or len(re.sub(r"\D", "", self._value).strip("0")) > 1
        is_on_page = False
        for states in (self._states, self._states_rounded) if may_round else (self._states,):
            for url, line in lines:
                for place in self._places([line], states):
                    is_on_page = True
                    if self._owns(place):
                        source = Source(url=url, quote=excerpt(line.text, states), derived=states != self._states)
                        return SourcedValue(self._value, source)
        raise RejectedEntryError(
            _OTHER_MEMBER if is_on_page else "it was not found for this member on that page. Quote the page's words"
        )

    def _from_labelled_cell(self, lines: Sequence[PageLine]) -> list[PageLine]:
        """The rows that give the value under the column's own name. Raises if such rows give only other values."""
        rows = [line for line in lines if line.header and line.text != line.header and self._owner.may_own(line)]
        cells = {
            place: row_cells(place.line.text)[place.cell]
            for place in self._places(rows, lambda text: bool(fold(text)) or self._states(text))
            if is_label_of(place.label, self._claim.column) and self._owner.owns(place, by_default=False)
        }
        stating = [place.line for place, text in cells.items() if self._states(text) or self._states_rounded(text)]
        if cells and not stating:
            raise RejectedEntryError(
                f"under this column's name the page has {next(iter(cells.values()))!r}. If that means the same, use "
                "`translated`. If you mean another place, quote only that"
            )
        return stating

    def _not_contradicting(self, quotes: Sequence[Quote]) -> Quote:
        """The member's quote for a yes, no or none. Prose cannot be checked, but a table's cell or a bare word can."""
        quote = self._owned(quotes)
        if self._claim.basis == "derived" or any(map(self._states, row_cells(quote.text))):
            return quote
        said = read_yes_no(_last_cells(quote.text)[-1].rpartition(":")[2], "cell", self._lexicon)
        is_opposite = said is not None and said != bool(self._yes_no)
        if is_opposite or (self._is_none and quote.lines[-1].header and self._claim.basis == "stated"):
            raise RejectedEntryError("the quote does not have this value. If you worked it out, use `derived`")
        return quote

    def _states(self, text: str) -> bool:
        if not self._is_verdict:
            text = in_task_notation(text, self._decimal_mark, self._lexicon)
            return contains_value(text, self._value, self._column, self._lexicon)
        if self._is_none and is_marker(text, self._lexicon):
            return True
        return self._yes_no is not None and read_yes_no(text, "cell", self._lexicon) == self._yes_no

    def _states_rounded(self, text: str) -> bool:
        text = in_task_notation(text, self._decimal_mark, self._lexicon)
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
            title, around = quote.lines[0].title, quote.whole
            if self._yes_no:
                if owner.is_named(quote.text) and self._is_list(around, title):
                    return quote
                if owner.count_others(quote.text) >= 2 and not owner.is_named(f"{quote.text}\n{quote.lines[0].frame}"):
                    raise RejectedEntryError("the quoted list does not name this member")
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
            # An ellipsis can join one member's name to another's row, so what follows it decides.
            lines = quote.lines[-1:] if " … " in quote.text else quote.lines
            if any(map(self._owns, list(self._places(quote.lines, holds_value)) or map(Place, lines))):
                return quote
        raise RejectedEntryError(_OTHER_MEMBER)

    def _places(self, lines: Sequence[PageLine], holds_value: Callable[[str], bool]) -> Iterator[Place]:
        for line in lines:
            if line.header:
                yield from (Place(line, at) for at, text in enumerate(row_cells(line.text)) if holds_value(text))
            elif holds_value(line.text):
                by_clause = not self._is_text and self._claim.basis != "derived"
                clauses = list(filter(holds_value, _clauses(line.text))) if by_clause else []
                yield from (Place(line, clause=clause) for clause in clauses or [""])

    def _owns(self, place: Place) -> bool:
        """Where no member is named nearby, a quote needs a page that names this member and no other.

        On a page that names others too, only a value that is derived from a sentence may do without a name.
        """
        if self._owner.owns(place, by_default=False):
            return True
        is_derived = self._claim.basis == "derived"
        if not self._claim.quote or (place.line.header and not is_derived):
            return False
        texts = [shown.line.text for shown in self._pages.lines(self._url)]
        if not self._owner.owns(place, by_default=True) or not any(map(self._owner.is_named, texts)):
            return False
        is_entry = is_listing(place.line) or LIST_ITEM.match(place.line.text)
        return (is_derived and not is_entry) or not any(map(self._owner.count_others, texts))

    def _sourced(self, quote: Quote, *, derived: bool, wording: str = "") -> SourcedValue:
        wording = "" if fold(wording) == fold(self._value) else wording
        return SourcedValue(self._value, Source(url=quote.url, quote=quote.text, derived=derived), wording)


def _clauses(text: str) -> list[str]:
    """A line cut at the first punctuation after each number: "A has 12, B has 7" is two, "A, B and C have 7" one."""
    clauses = [""]
    for piece in _CLAUSE_END.split(text):
        clauses[-1] += f"{piece} "
        if any(map(str.isdigit, piece)):
            clauses.append("")
    return [*clauses[:-2], "".join(clauses[-2:])]


def _last_cells(quote: str) -> list[str]:
    """What follows a quote's last ellipsis or line break, split at any table bars."""
    return row_cells(re.split("[…\n]", without_links(quote))[-1])


def _wording(quote: str) -> str:
    """The value's words in a quote that holds nothing else, or only a label before them. Otherwise ""."""
    cells = row_cells(without_links(quote))
    is_short = len(cells) <= 2 and len(cells[-1]) <= _MAX_WORDING
    return cells[-1] if is_short and "…" not in quote and "\n" not in quote else ""


def _scripts(text: str) -> set[str]:
    return {unicodedata.name(char, " ").split(" ")[0] for char in text if char.isalpha()}
