"""The tools `search`, `open` and `find`, as a model sees them: the same in Transect's agents and over MCP."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from transect.files.encoding import replace_surrogates
from transect.records import Step, Usage, object_schema
from transect.web.pages.html import read_html
from transect.web.pages.passages import PART_SIZE, find, read_part
from transect.web.protocol import PageError, RejectedQueryError, Web


class WebTool(NamedTuple):
    """A tool's definition, as a model is given it."""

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
_TOOL_NAMES = {tool.name for tool in WEB_TOOLS}
_COUNT_LINES = re.compile(r"^(?:Part \d+ of \d+|Matches: \d+(?:, the first \d+ shown)?|\[part \d+\])$", re.MULTILINE)
_HTML = re.compile(r"\s*<(?:!doctype html|html|head|body|table)\b", re.IGNORECASE)
_RANK = re.compile(r"\A\d+\. ")


class _BadCallError(Exception):
    """The model called a tool wrongly."""


class ToolResult(NamedTuple):
    """What one tool call gave."""

    text: str  # all that the model is shown, also after an error
    passages: tuple[tuple[str, str], ...] = ()  # the address and the text of each piece of a page that it shows
    error: str = ""

    def step(self, turn: int, tool: str, arguments: Mapping[str, Any], seconds: float = 0.0) -> Step:
        """The call as a step of an answer's trace."""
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
    """Runs a model's tool calls against a `Web`.

    No result repeats the query or the pattern, so a model's own words can never count as evidence from a page.
    """

    web: Web
    language: str = ""
    part_size: int = PART_SIZE
    hits: int = 10

    async def call(self, name: str, arguments: Mapping[str, Any] | None) -> ToolResult:
        """Run one call. A bad call, page or query becomes a result for the model. `ServiceError` is raised."""
        try:
            if arguments is None:
                raise _BadCallError("the arguments are not valid JSON")
            if name == "search":
                return await self._search(_text_argument(arguments, "query"))
            if name == "open":
                return await self._open(_text_argument(arguments, "url"), _part_argument(arguments))
            if name == "find":
                return await self._find(_text_argument(arguments, "url"), _text_argument(arguments, "pattern"))
            raise _BadCallError(f"there is no tool named {name!r}")
        except (PageError, RejectedQueryError, _BadCallError) as problem:
            return ToolResult(f"Error: {problem}", error=str(problem))

    async def _search(self, query: str) -> ToolResult:
        hits = await self.web.search(query, language=self.language, limit=self.hits)
        blocks = [f"{rank}. {hit.title}\n{hit.url}\n{hit.snippet}".rstrip() for rank, hit in enumerate(hits, 1)]
        passages = tuple((hit.url, f"{hit.title}\n{hit.snippet}") for hit in hits)
        return ToolResult("\n\n".join(blocks) or "No hits.", passages)

    async def _open(self, url: str, number: int) -> ToolResult:
        page = await self.web.open(url)
        shown = read_part(page, number, size=self.part_size)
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
        blocks = [f"{page.title}\n{page.url}\n{count}".strip(), *(f"[part {number}]\n{text}" for text, number in shown)]
        texts = [page.title, *(match.text for match in shown)]
        return ToolResult("\n\n".join(blocks), tuple((page.url, text) for text in texts))


def is_web_step(step: Step) -> bool:
    """Whether a step of a trace searched or read the web. Any tool of an imported trace may have."""
    return step.tool.removeprefix("hosted-") in _TOOL_NAMES or bool(step.urls or step.name)


def shown_texts(step: Step) -> list[str]:
    """Each page or hit in a step's output, without the addresses, ranks and counts that the tools add."""
    if step.error or not is_web_step(step):
        return []
    text = "\n".join(line for line in step.output.split("\n") if line.strip() not in step.urls)
    if _HTML.match(text):  # the user's own tool may not convert pages
        page = read_html(text, "")
        return [f"{page.title}\n\n{page.text}"]
    if step.tool != "search":
        return [_COUNT_LINES.sub("", text)]
    # A snippet joins a table's rows into one line.
    return [_RANK.sub("", hit).replace("| |", "\n\n") for hit in text.split("\n\n")]


def _text_argument(arguments: Mapping[str, Any], name: str) -> str:
    value = arguments.get(name)
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise _BadCallError(f"`{name}` must be some text")
    return replace_surrogates(str(value).strip())


def _part_argument(arguments: Mapping[str, Any]) -> int:
    try:
        return int(arguments.get("part") or 1)
    except (TypeError, ValueError, OverflowError):
        raise _BadCallError("`part` must be a whole number") from None
