"""Find the URLs that a report cites, and check in the trace whether its agent opened them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Literal

from transect.cells import DEFAULT_LEXICON, Lexicon
from transect.formats.traces.tool_calls import UNKNOWN_ARGUMENTS
from transect.records import Citation, Step
from transect.web.urls import url_key

_ADDRESS = r"https?://(?:[^\s<>\"`()\[\]|，。、；：！？（）「」『』【】《》“”]|\([^\s()]{0,200}\))+"
_URL = re.compile(_ADDRESS)
_MARKDOWN_LINK = re.compile(rf"!?\[([^\[\]\n]*)\]\(<?({_ADDRESS})>?(?: \"[^\"\n]*\")?\)")
_TRAILING_PUNCTUATION = ".,;:!?*_'’"
_TRAILING_CJK = re.compile(r"(?<=[!-~])[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]+$")  # such as a Korean particle
_FOOTNOTE_MARK = re.compile(r"\[\^?(\d{1,3}(?:\s*,\s*\d{1,3})*)\](?!\()")  # [1], [^1] or [1, 2]
_REFERENCE = re.compile(r"\s*(?:[-*]\s+)?(?:\[\^?(\d{1,3})\]:?|(\d{1,3})[.)])\s")  # a line that starts [1] or 1.
# While a line is split into sentences, a placeholder replaces each citation: its number between two control codes.
_PLACEHOLDER = re.compile("\x02(\\d+)\x03")
_BRACKETED_PLACEHOLDERS = re.compile("[(（<]\\s*((?:\x02\\d+\x03[\\s,;]*)+)[)）>]")
_MAX_CLAIM_LENGTH = 600


def check_citations(report: str, trace: Sequence[Step]) -> tuple[Citation, ...]:
    """Each cited URL with the sentence that cites it. A page that a search only listed counts as never opened.

    There are none if the trace does not show what some tool was asked, since that call may have opened any page.
    """
    if any(step.arguments == UNKNOWN_ARGUMENTS for step in trace):
        return ()
    opened = opened_pages(trace)
    failed = {url_key(str(url)) for step in trace if step.error for url in (*step.urls, step.arguments.get("url", ""))}
    known = {*opened, *failed, *(url_key(url) for step in trace for url in step.urls)}

    def status(url: str) -> Literal["seen", "never opened", "unreachable"]:
        if url_key(url) in opened:
            return "seen"
        return "unreachable" if url_key(url) in failed else "never opened"

    cited = dict.fromkeys((_trim_url(url, known), claim) for url, claim in _cited_urls(report))
    return tuple(Citation(url=url, claim=claim, status=status(url)) for url, claim in cited)


def opened_pages(trace: Sequence[Step]) -> dict[str, list[str]]:
    """The texts that were shown of each page, by the `url_key` of its address before and after any redirect.

    A hosted agent's pages have no texts: its vendor does not say what it read there.
    """
    pages: dict[str, list[str]] = {}
    for step in trace:
        if step.tool in ("open", "find", "hosted-open") and not step.error:
            for url in {url_key(str(url)) for url in (*step.urls, step.arguments.get("url", "")) if url}:
                texts = pages.setdefault(url, [])
                if step.output and step.output not in texts and step.tool != "hosted-open":
                    texts.append(step.output)
    return pages


def _cited_urls(report: str) -> Iterator[tuple[str, str]]:
    """Each URL with its claim. A reference that no footnote mark points to has no claim."""
    lines = report.replace("\x02", "").splitlines()
    marked: set[str] = set()
    for line in lines:
        marked.update(_footnote_numbers(_REFERENCE.sub("", line, 1) if _URL.search(line) else line))

    references: dict[str, list[str]] = {}
    body = []
    for line in lines:
        reference = _REFERENCE.match(line)
        # "1. ..." may be an item of an ordinary list, so it is a reference only if the text has a mark [1].
        if reference and _URL.search(line) and (reference[1] or reference[2] in marked):
            references[reference[1] or reference[2]] = _URL.findall(line)
        else:
            body.append(line)

    for line in body:
        yield from _claims(line, references)
    for number, urls in references.items():
        if number not in marked:
            yield from ((url, "") for url in urls)


def _claims(line: str, references: Mapping[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Each URL that a line cites, with the sentence that it is in."""
    urls_of: list[list[str]] = []  # by the placeholder's number
    link_text_of: list[str] = []

    def placeholder(urls: list[str], link_text: str = "") -> str:
        is_words = re.search(r"[^\W\d]", link_text) and not _URL.match(link_text)
        urls_of.append(urls)
        link_text_of.append(link_text if is_words else "")
        return f"\x02{len(urls_of) - 1}\x03"

    def for_url(url: re.Match[str]) -> str:
        return placeholder([url[0]]) + url[0][len(url[0].rstrip(_TRAILING_PUNCTUATION)) :]

    def for_mark(mark: re.Match[str]) -> str:
        return placeholder([url for number in _footnote_numbers(mark[0]) for url in references.get(number, ())])

    line = _MARKDOWN_LINK.sub(lambda link: placeholder([link[2]], link[1]), line)
    line = _FOOTNOTE_MARK.sub(for_mark, _URL.sub(for_url, line))
    if not urls_of:
        return
    for sentence in _sentence_pattern(DEFAULT_LEXICON).findall(_BRACKETED_PLACEHOLDERS.sub(r"\1", line)):
        claim = _tidy_claim(_PLACEHOLDER.sub(lambda found: link_text_of[int(found[1])], sentence))
        for number in _PLACEHOLDER.findall(sentence):
            yield from ((url, claim) for url in urls_of[int(number)])


@cache
def _sentence_pattern(lexicon: Lexicon) -> re.Pattern[str]:
    """A sentence does not end after an initial or an abbreviation. It includes the citations after its full stop."""
    not_abbreviated = "".join(rf"(?<!\b{re.escape(word)})" for word in lexicon.words("citations.abbreviations"))
    end = rf"(?<!\b[A-Z]){not_abbreviated}[.!?](?=[\s\x02])|[。！？]"
    return re.compile(rf".+?(?:(?:{end})(?:\s*\x02\d+\x03)*|$)")


def _tidy_claim(sentence: str) -> str:
    """A sentence without list markers, and without the spaces that its citations left behind."""
    claim = " ".join(sentence.split()).strip("-* ")
    return re.sub(r" (?=[.,;!?](?: |$))", "", claim)[:_MAX_CLAIM_LENGTH]


def _trim_url(url: str, known: Collection[str]) -> str:
    """A final full stop or Korean particle may belong to the sentence or to the URL. Prefer the form in the trace."""
    bare = url.rstrip(_TRAILING_PUNCTUATION)
    forms = (*(url[: len(bare) + marks] for marks in range(3)), _TRAILING_CJK.sub("", bare))
    return next((form for form in forms if url_key(form) in known), bare)


def _footnote_numbers(text: str) -> list[str]:
    return [number.strip() for numbers in _FOOTNOTE_MARK.findall(text) for number in numbers.split(",")]
