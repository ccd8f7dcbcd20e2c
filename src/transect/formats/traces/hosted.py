"""What vendors' own web tools leave in a reply: the pages that they name, and citations."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from transect.display import linkable
from transect.records import Step

Json = Mapping[str, Any]
CITATIONS = "hosted-citations"  # the last step of a trace, which is no tool call: cited pages that no other step names
HOSTED_ITEMS = ("web_search_call", "search_results", "fetch_url_results")  # the last two are Perplexity's
_SOURCE_MARK = re.compile(r"\[(?:web:)?(\d+)\](?!\()")


def response_steps(item: Json) -> list[Step]:
    """The steps for one of the `HOSTED_ITEMS` of a Responses output."""
    kind, action = item.get("type"), item.get("action") or {}
    if kind == "search_results":
        return [hosted_step("search", item.get("results") or (), query="; ".join(item.get("queries") or ()))]
    if kind == "fetch_url_results":
        return [hosted_step("open", [page], url=page["url"]) for page in item.get("contents") or ()]
    if kind == "web_search_call" and action.get("url"):
        return [hosted_step("open", [action], url=action["url"])]
    if kind == "web_search_call":
        queries = dict.fromkeys(filter(None, [action.get("query"), *(action.get("queries") or ())]))
        return [hosted_step("search", action.get("sources") or (), query="; ".join(queries))]
    return []


def hosted_step(tool: str, pages: Iterable[Json], **arguments: str) -> Step:
    """Not named "search" or "open": those promise all the text that the model was shown, and vendors give little."""
    pages = [page for page in pages if page.get("url")]
    texts = (page.get(name) for page in pages for name in ("title", "snippet"))
    output, urls = "\n".join(filter(None, texts)), tuple(dict.fromkeys(page["url"] for page in pages))
    return Step(turn=0, tool=f"hosted-{tool}", arguments=dict(arguments), output=output, urls=urls)


def citation_steps(parts: Iterable[Json], trace: Iterable[Step]) -> list[Step]:
    """A page that is cited was seen, so the leak scan needs its address and any text that is quoted from it."""
    known = {url for step in trace for url in step.urls}
    notes = (note for part in parts for note in part.get("annotations") or () if note.get("type") == "url_citation")
    pages = {
        (note["url"], note.get("snippet")): note
        for note in notes
        if note.get("url") and (note["url"] not in known or note.get("snippet"))
    }
    return [hosted_step("citations", pages.values())] if pages else []


def with_links(part: Json, encoding: str, width: int) -> str:
    """The text with a link after each cited span that has none. Offsets count units of `width` bytes."""
    data = (part.get("text") or part.get("refusal") or "").encode(encoding, "replace")
    links = _links_by_offset(part.get("annotations") or (), data, encoding, width)
    numbers: dict[str, int] = {}
    text, start = "", 0
    for end, urls in sorted(links.items()):
        span = data[start:end].decode(encoding)
        words = span.rstrip("| \t\n")  # a link after a table row's last bar would add a cell
        marks = "".join(f" [{numbers.setdefault(url, len(numbers) + 1)}]({linkable(url)})" for url in urls)
        text, start = text + words + marks + span[len(words) :], end
    return text + data[start:].decode(encoding)


def _links_by_offset(annotations: Iterable[Json], data: bytes, encoding: str, width: int) -> dict[int, dict[str, None]]:
    """The URLs to insert at each byte offset of `data`."""
    links: dict[int, dict[str, None]] = {}
    for note in annotations:
        if note.get("type") == "url_citation" and note.get("url"):
            end = len(data) if note.get("end_index") is None else min(max(note["end_index"], 0) * width, len(data))
            while width == 1 and end < len(data) and data[end] & 0xC0 == 0x80:  # never inside a character
                end += 1
            if note["url"] not in data[(note.get("start_index") or 0) * width : end].decode(encoding, "ignore"):
                links.setdefault(end, {})[note["url"]] = None
    return links


def link_sources(text: str, results: Iterable[Json]) -> str:
    """Turn Perplexity's [1] and [web:1] into links to its search results."""
    urls = {str(result.get("id")): linkable(result["url"]) for result in results}
    return _SOURCE_MARK.sub(lambda mark: f"[{mark[1]}]({urls[mark[1]]})" if mark[1] in urls else mark[0], text)
