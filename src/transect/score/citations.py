"""A report's citations, set against what its agent opened."""

import re
from collections.abc import Iterator, Sequence

from transect.records import Citation, Step
from transect.web.reading import without_links
from transect.web.urls import url_key

_URL = re.compile(r"https?://(?:[^\s<>\"'`()\[\]|，。、；）」』]|\([^\s()]{0,200}\))+")
_MARK = re.compile(r"\[\^?(\d{1,3}(?:\s*,\s*\d{1,3})*)\](?!\()")
_REFERENCE = re.compile(r"\s*(?:[-*]\s+)?(?:\[\^?(\d{1,3})\]:?|(\d{1,3})[.)])\s")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![\[(]|https?:)|(?<=[。！？])(?![\[(（])")
_LONGEST_CLAIM = 600


def check_citations(report: str, trace: Sequence[Step]) -> tuple[Citation, ...]:
    """Each cited URL with the sentence that cites it. A hit that was only listed by a search was never opened."""
    opened = opened_pages(trace)
    failed = {url_key(str(step.arguments.get("url", ""))) for step in trace if step.error}
    return tuple(
        Citation(
            url=url,
            claim=claim,
            status="seen" if url_key(url) in opened else "unreachable" if url_key(url) in failed else "never opened",
        )
        for url, claim in dict.fromkeys(_cited(report))
    )


def opened_pages(trace: Sequence[Step]) -> dict[str, list[str]]:
    """The texts shown of each page, by the `url_key` of the address asked for and of the one that answered."""
    pages: dict[str, list[str]] = {}
    for step in trace:
        if step.tool in ("open", "find") and not step.error:
            for url in {url_key(str(url)) for url in (*step.urls, step.arguments.get("url", "")) if url}:
                texts = pages.setdefault(url, [])
                if step.output and step.output not in texts:
                    texts.append(step.output)
    return pages


def _cited(report: str) -> Iterator[tuple[str, str]]:
    lines = report.splitlines()
    marked = {number for line in lines for number in _marks(_REFERENCE.sub("", line, 1) if _urls(line) else line)}
    references: dict[str, list[str]] = {}
    body = []
    for line in lines:
        entry = _REFERENCE.match(line)
        if entry and _urls(line) and (entry[1] or entry[2] in marked):
            references[entry[1] or entry[2]] = _urls(line)
        else:
            body.append(line)
    for line in body:
        for sentence in _SENTENCE_END.split(line):
            urls = [*_urls(sentence), *(url for number in _marks(sentence) for url in references.get(number, ()))]
            claim = " ".join(_MARK.sub("", _URL.sub("", without_links(sentence))).split()).strip("-*<>() ")
            yield from ((url, claim[:_LONGEST_CLAIM]) for url in urls)
    yield from ((url, "") for number, urls in references.items() if number not in marked for url in urls)


def _urls(text: str) -> list[str]:
    return [url.rstrip(".,;:!?*_") for url in _URL.findall(text)]


def _marks(text: str) -> list[str]:
    return [number.strip() for numbers in _MARK.findall(text) for number in numbers.split(",")]
