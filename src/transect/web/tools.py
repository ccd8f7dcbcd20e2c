"""Search, open and find as a model meets them: the same in Transect's agents and over MCP."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from transect.files.text import whole_characters
from transect.records import Step, Usage, object_schema
from transect.web.pages.passages import PART_SIZE, find, part
from transect.web.protocol import PageError, Web


class WebTool(NamedTuple):
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON schema


_URL = {"type": "string", "description": "The page's address."}
WEB_TOOLS = (
    WebTool(
        "search",
        "Search the web. Gives the title, address and a snippet of each hit.",
        object_schema(query={"type": "string", "description": "A few keywords."}),
    ),
    WebTool(
        "open",
        "Read a page as text, with its tables and links. A long page comes in numbered parts.",
        object_schema("part", url=_URL, part={"type": "integer", "description": "Which part to read. The first is 1."}),
    ),
    WebTool(
        "find",
        "Show the places in a page where some words occur. A table's row comes with its header.",
        object_schema(url=_URL, pattern={"type": "string", "description": "Plain text, not a regex."}),
    ),
)
_NAMES = {tool.name for tool in WEB_TOOLS}
_COUNTS = re.compile(r"^(?:Part \d+ of \d+|Matches: \d+(?:, the first \d+ shown)?|\[part \d+\])$", re.MULTILINE)
_RANK = re.compile(r"\A\d+\. ")


class _MisuseError(Exception):
    """The model called a tool wrongly."""


class ToolResult(NamedTuple):
    text: str  # all that the model is shown, also after an error
    passages: tuple[tuple[str, str], ...] = ()  # the address and the text of each piece of a page that it shows
    error: str = ""

    def step(self, turn: int, tool: str, arguments: Mapping[str, Any], seconds: float = 0.0) -> Step:
        return Step(
            turn=turn,
            tool=tool,
            arguments=dict(arguments),
            output=self.text,
            urls=tuple(dict.fromkeys(url for url, _ in self.passages)),
            error=self.error,
            usage=Usage(tool_calls=1, seconds=round(seconds, 3)),
        )


@dataclass(frozen=True)
class WebTools:
    """No result repeats the query or the pattern: a model's own words must never pass for text that it was shown."""

    web: Web
    language: str = ""
    part_size: int = PART_SIZE
    hits: int = 10

    async def call(self, name: str, arguments: Mapping[str, Any] | None) -> ToolResult:
        """A wrong call or a page that cannot be had is the model's to deal with. `ServiceError` passes through."""
        try:
            if arguments is None:
                raise _MisuseError("the arguments are not valid JSON")
            if name == "search":
                return await self._search(_text(arguments, "query"))
            if name == "open":
                return await self._open(_text(arguments, "url"), _number(arguments))
            if name == "find":
                return await self._find(_text(arguments, "url"), _text(arguments, "pattern"))
            raise _MisuseError(f"there is no tool named {name!r}")
        except (PageError, _MisuseError) as problem:
            return ToolResult(f"Error: {problem}", error=str(problem))

    async def _search(self, query: str) -> ToolResult:
        hits = await self.web.search(query, language=self.language, limit=self.hits)
        blocks = [f"{rank}. {hit.title}\n{hit.url}\n{hit.snippet}".rstrip() for rank, hit in enumerate(hits, 1)]
        passages = tuple((hit.url, f"{hit.title}\n{hit.snippet}") for hit in hits)
        return ToolResult("\n\n".join(blocks) or "No hits.", passages)

    async def _open(self, url: str, number: int) -> ToolResult:
        page = await self.web.open(url)
        shown = part(page, number, size=self.part_size)
        where = f"\nPart {shown.number} of {shown.total}" if shown.total > 1 else ""
        text = f"{page.title}\n{page.url}{where}\n\n{shown.text}".strip()
        return ToolResult(text, ((page.url, f"{page.title}\n{shown.text}"),))

    async def _find(self, url: str, pattern: str) -> ToolResult:
        page = await self.web.open(url)
        matches = find(page, pattern, size=self.part_size)
        shown, room = matches[:1], self.part_size // 2
        for match in matches[1:]:
            room -= len(match.text)
            if room < 0:
                break
            shown.append(match)
        count = f"Matches: {len(matches)}" + (f", the first {len(shown)} shown" if len(shown) < len(matches) else "")
        blocks = [f"{page.title}\n{page.url}\n{count}".strip(), *(f"[part {at}]\n{text}" for text, at in shown)]
        texts = [page.title, *(match.text for match in shown)]
        return ToolResult("\n\n".join(blocks), tuple((page.url, text) for text in texts))


def is_web_step(step: Step) -> bool:
    return step.tool.removeprefix("hosted-") in _NAMES or bool(step.urls)


def shown_texts(step: Step) -> list[str]:
    """Each page or hit in a step's output, without the addresses, ranks and counts that the tools add."""
    if step.error or not is_web_step(step):
        return []
    text = "\n".join(line for line in step.output.split("\n") if line.strip() not in step.urls)
    if step.tool != "search":
        return [_COUNTS.sub("", text)]
    # A snippet runs a table's rows into one line.
    return [_RANK.sub("", hit).replace("| |", "\n\n") for hit in text.split("\n\n")]


def _text(arguments: Mapping[str, Any], name: str) -> str:
    value = arguments.get(name)
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise _MisuseError(f"`{name}` must be some text")
    return whole_characters(str(value).strip())


def _number(arguments: Mapping[str, Any]) -> int:
    try:
        return int(arguments.get("part") or 1)
    except (TypeError, ValueError, OverflowError):
        raise _MisuseError("`part` must be a whole number") from None
