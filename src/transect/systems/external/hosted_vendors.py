"""How each vendor's hosted research job is started, and how its result is read."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from transect.records import Step, Usage
from transect.systems.settings import ITERATIONS
from transect.web.urls import linkable

Json = Mapping[str, Any]
_PRESETS = ("fast", "low", "medium", "high", "xhigh")
CITATIONS = "hosted-citations"  # the last step of a trace, which is no tool call: cited pages that no other step names
_CLAUDE_OUTPUT_TOKENS = 64_000
_SOURCE_MARK = re.compile(r"\[(?:web:)?(\d+)\](?!\()")


class JobResult(NamedTuple):
    """What a finished job produced."""

    text: str
    usage: Usage  # its cost is None unless the vendor states it
    trace: tuple[Step, ...]


@dataclass(frozen=True)
class HostedVendor:
    """One vendor's API for research jobs."""

    url: str
    key_variable: str
    header: tuple[str, str]  # the authentication header: its name, and what precedes the key
    create: str  # the path that starts a job
    jobs: str  # the path under which a job is polled
    body: Callable[[str, str], dict[str, Any]]  # from the model's name and the task
    read: Callable[[Json], JobResult]
    states_cost: bool = False
    cancel: str = ""  # the path under which a job is cancelled, if it is not `jobs`
    limits: Callable[[str], dict[str, int]] = lambda model: {}  # more fields of the body, which do not name a job


def _openai_body(model: str, task: str) -> dict[str, Any]:
    tool = "web_search_preview" if "deep-research" in model else "web_search"
    return {"model": model, "input": task, "tools": [{"type": tool}], "include": ["web_search_call.action.sources"]}


def _perplexity_body(model: str, task: str) -> dict[str, Any]:
    chosen = {"preset": model} if model in _PRESETS else {"model": model, "tools": [{"type": "web_search"}]}
    return {**chosen, "input": task}


def _perplexity_limits(model: str) -> dict[str, int]:
    """A preset has its own. Without one, a model would get a single step, and Anthropic's would be refused."""
    if model in _PRESETS:
        return {}
    output = {"max_output_tokens": _CLAUDE_OUTPUT_TOKENS} if model.startswith("anthropic/") else {}
    return {"max_steps": ITERATIONS} | output


def _read_response(job: Json) -> JobResult:
    """OpenAI's Responses format, which Perplexity extends."""
    items = job.get("output") or []
    trace = [step for item in items for step in _response_steps(item)]
    messages = [item for item in items if item.get("type") == "message" and item.get("content")]
    parts = messages[-1]["content"] if messages else []  # earlier messages are progress updates
    text = "".join(_with_links(part, "utf-32-le", 4) for part in parts)
    trace += _citation_steps(parts, trace)
    return JobResult(_link_sources(text, items), _response_usage(job.get("usage") or {}), tuple(trace))


def _link_sources(text: str, items: Iterable[Json]) -> str:
    """Turn Perplexity's [1] and [web:1] into links to its search results."""
    results = [result for item in items if item.get("type") == "search_results" for result in item.get("results") or ()]
    urls = {str(result.get("id")): linkable(result["url"]) for result in results}
    return _SOURCE_MARK.sub(lambda mark: f"[{mark[1]}]({urls[mark[1]]})" if mark[1] in urls else mark[0], text)


def _response_usage(counts: Json) -> Usage:
    details = counts.get("input_tokens_details") or {}
    return Usage(
        input_tokens=counts.get("input_tokens") or 0,
        cached_tokens=details.get("cached_tokens") or details.get("cache_read_input_tokens") or 0,
        output_tokens=counts.get("output_tokens") or 0,
        cost=(counts.get("cost") or {}).get("total_cost"),
    )


def _response_steps(item: Json) -> list[Step]:
    kind, action = item.get("type"), item.get("action") or {}
    if kind == "search_results":
        return [_step("search", item.get("results") or (), query="; ".join(item.get("queries") or ()))]
    if kind == "fetch_url_results":
        return [_step("open", [page], url=page["url"]) for page in item.get("contents") or ()]
    if kind == "web_search_call" and action.get("url"):
        return [_step("open", [action], url=action["url"])]
    if kind == "web_search_call":
        queries = dict.fromkeys(filter(None, [action.get("query"), *(action.get("queries") or ())]))
        return [_step("search", action.get("sources") or (), query="; ".join(queries))]
    return []


def _read_interaction(job: Json) -> JobResult:
    """Gemini's Interactions format."""
    text, trace = "", []
    parts: list[Json] = []
    answering = False
    for step in job.get("steps") or ():
        kind = step.get("type")
        if kind == "model_output":  # the report is the last run of these steps; its offsets count bytes
            output = "".join(_with_links(part, "utf-8", 1) for part in step.get("content") or ())
            text = (f"{text}\n\n{output}" if answering else output or text).strip()
            parts += step.get("content") or ()
        elif kind == "google_search_call":
            trace.append(_step("search", (), query="; ".join((step.get("arguments") or {}).get("queries") or ())))
        elif kind == "url_context_result":
            trace += [_step("open", [page], url=page["url"]) for page in step.get("result") or () if page.get("url")]
        answering = kind == "model_output" or (answering and kind == "thought")
    trace += _citation_steps(parts, trace)
    return JobResult(text, _interaction_usage(job.get("usage") or {}), tuple(trace))


def _interaction_usage(counts: Json) -> Usage:
    return Usage(
        input_tokens=(counts.get("total_input_tokens") or 0) + (counts.get("total_tool_use_tokens") or 0),
        cached_tokens=counts.get("total_cached_tokens") or 0,
        output_tokens=(counts.get("total_output_tokens") or 0) + (counts.get("total_thought_tokens") or 0),
        cost=None,
    )


def _step(tool: str, pages: Iterable[Json], **arguments: str) -> Step:
    """Not named "search" or "open": those promise all the text that the model was shown, and vendors give little."""
    pages = [page for page in pages if page.get("url")]
    texts = (page.get(name) for page in pages for name in ("title", "snippet"))
    output, urls = "\n".join(filter(None, texts)), tuple(page["url"] for page in pages)
    return Step(turn=0, tool=f"hosted-{tool}", arguments=dict(arguments), output=output, urls=urls)


def _citation_steps(parts: Iterable[Json], trace: Iterable[Step]) -> list[Step]:
    """A page that is cited was seen, so the leak scan needs its address even if no search names it."""
    known = {url for step in trace for url in step.urls}
    notes = (note for part in parts for note in part.get("annotations") or () if note.get("type") == "url_citation")
    pages = {note["url"]: note for note in notes if note.get("url") and note["url"] not in known}
    return [_step("citations", pages.values())] if pages else []


def _with_links(part: Json, encoding: str, width: int) -> str:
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


_BEARER = ("Authorization", "Bearer ")
VENDORS = {
    "openai": HostedVendor(
        "https://api.openai.com/v1", "OPENAI_API_KEY", _BEARER, "responses", "responses", _openai_body, _read_response
    ),
    "perplexity": HostedVendor(
        "https://api.perplexity.ai/v1",
        "PERPLEXITY_API_KEY",
        _BEARER,
        "agent",
        "responses",
        _perplexity_body,
        _read_response,
        states_cost=True,
        cancel="agent",
        limits=_perplexity_limits,
    ),
    "gemini": HostedVendor(
        "https://generativelanguage.googleapis.com/v1beta",
        "GEMINI_API_KEY",
        ("x-goog-api-key", ""),
        "interactions",
        "interactions",
        lambda agent, task: {"agent": agent, "input": task},
        _read_interaction,
    ),
}
