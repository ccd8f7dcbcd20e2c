"""A report's citations, set against what its agent opened."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from transect.records import Citation, Step
from transect.web.urls import url_key

_ADDRESS = r"https?://(?:[^\s<>\"`()\[\]|，。、；：！？（）「」『』【】《》“”]|\([^\s()]{0,200}\))+"
_URL = re.compile(_ADDRESS)
_LINK = re.compile(rf"!?\[([^\[\]\n]*)\]\(<?({_ADDRESS})>?(?: \"[^\"\n]*\")?\)")
_PUNCTUATION = ".,;:!?*_'’"
_PARTICLE = re.compile(r"(?<=[!-~])[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]+$")
_MARK = re.compile(r"\[\^?(\d{1,3}(?:\s*,\s*\d{1,3})*)\](?!\()")
_REFERENCE = re.compile(r"\s*(?:[-*]\s+)?(?:\[\^?(\d{1,3})\]:?|(\d{1,3})[.)])\s")
_PLACE = re.compile("\x02(\\d+)\x03")  # stands for a citation while a line is cut into sentences
_BRACKETED = re.compile("[(（<]\\s*((?:\x02\\d+\x03[\\s,;]*)+)[)）>]")
_NO_END = r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|No|vs|al))(?<!\be\.g)(?<!\bi\.e)"
# The citations that follow a full stop belong to the sentence before it.
_SENTENCE = re.compile(rf".+?(?:(?:{_NO_END}[.!?](?=[\s\x02])|[。！？])(?:\s*\x02\d+\x03)*|$)")
_LONGEST_CLAIM = 600


def check_citations(report: str, trace: Sequence[Step]) -> tuple[Citation, ...]:
    """Each cited URL with the sentence that cites it. A hit that was only listed by a search was never opened."""
    opened = opened_pages(trace)
    failed = {url_key(str(step.arguments.get("url", ""))) for step in trace if step.error}
    known = {*opened, *failed, *(url_key(url) for step in trace for url in step.urls)}
    cited = dict.fromkeys((_trimmed(url, known), claim) for url, claim in _cited(report))
    return tuple(
        Citation(
            url=url,
            claim=claim,
            status="seen" if url_key(url) in opened else "unreachable" if url_key(url) in failed else "never opened",
        )
        for url, claim in cited
    )


def opened_pages(trace: Sequence[Step]) -> dict[str, list[str]]:
    """The texts shown of each page, by the `url_key` of the address asked for and of the one that answered.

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


def _cited(report: str) -> Iterator[tuple[str, str]]:
    lines = report.replace("\x02", "").splitlines()
    marked = {n for line in lines for n in _marks(_REFERENCE.sub("", line, 1) if _URL.search(line) else line)}
    references: dict[str, list[str]] = {}
    body = []
    for line in lines:
        entry = _REFERENCE.match(line)
        if entry and _URL.search(line) and (entry[1] or entry[2] in marked):
            references[entry[1] or entry[2]] = _URL.findall(line)
        else:
            body.append(line)
    for line in body:
        yield from _claims(line, references)
    yield from ((url, "") for number, urls in references.items() if number not in marked for url in urls)


def _claims(line: str, references: Mapping[str, list[str]]) -> Iterator[tuple[str, str]]:
    places: list[tuple[list[str], str]] = []  # the URLs of each citation, and the words that it adds to the claim

    def place(urls: list[str], words: str = "") -> str:
        places.append((urls, words if re.search(r"[^\W\d]", words) and not _URL.match(words) else ""))
        return f"\x02{len(places) - 1}\x03"

    line = _LINK.sub(lambda link: place([link[2]], link[1]), line)
    line = _URL.sub(lambda url: place([url[0]]) + url[0][len(url[0].rstrip(_PUNCTUATION)) :], line)
    line = _MARK.sub(lambda mark: place([url for n in _marks(mark[0]) for url in references.get(n, ())]), line)
    for sentence in _SENTENCE.findall(_BRACKETED.sub(r"\1", line)) if places else ():
        claim = " ".join(_PLACE.sub(lambda at: places[int(at[1])][1], sentence).split()).strip("-* ")
        claim = re.sub(r" (?=[.,;!?](?: |$))", "", claim)[:_LONGEST_CLAIM]
        yield from ((url, claim) for at in _PLACE.findall(sentence) for url in places[int(at)][0])


def _trimmed(url: str, known: Collection[str]) -> str:
    """A last full stop or a Korean particle may be the sentence's or the address's. The trace tells which."""
    bare = url.rstrip(_PUNCTUATION)
    forms = (*(url[: len(bare) + marks] for marks in range(3)), _PARTICLE.sub("", bare))
    return next((form for form in forms if url_key(form) in known), bare)


def _marks(text: str) -> list[str]:
    return [number.strip() for numbers in _MARK.findall(text) for number in numbers.split(",")]
