"""A frozen web as an MCP server, so that an external agent gets the same tools as Transect's own."""

import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from transect.errors import InputError, MissingExtraError
from transect.records import Step
from transect.store.journal import Journal, read_journal
from transect.web.connect import open_web
from transect.web.settings import WebSettings
from transect.web.tools import WEB_TOOLS, WebTools

try:
    from mcp.server import MCPServer
    from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
except ImportError:
    raise MissingExtraError("The MCP server", "mcp") from None


class ServedCall(Step):
    """A step of an external agent. `server` tells apart the servers that wrote to one file."""

    server: str


class _WebServer(MCPServer[Any]):
    def __init__(self, tools: WebTools, journal: Journal | None) -> None:
        super().__init__("transect", instructions="Search and read a fixed collection of web pages.")
        self._web_tools, self._journal = tools, journal
        self._run_id, self._calls = uuid.uuid4().hex[:12], 0

    async def list_tools(self) -> list[Tool]:
        hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
        return [
            Tool(name=name, description=description, input_schema=dict(schema), annotations=hints)
            for name, description, schema in WEB_TOOLS
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> CallToolResult:
        started = time.monotonic()
        result = await self._web_tools.call(name, arguments)
        self._calls += 1
        if self._journal:
            step = result.step(self._calls, name, arguments, time.monotonic() - started)
            self._journal.append(ServedCall(**dict(step), server=self._run_id))
        return CallToolResult(content=[TextContent(type="text", text=result.text)], is_error=bool(result.error))


@asynccontextmanager
async def corpus_server(
    corpus: Path, calls: Path | None = None, block: tuple[str, ...] = ()
) -> AsyncIterator[MCPServer[Any]]:
    """A server over a corpus. Each call is appended to the journal `calls` before it is answered."""
    if not corpus.exists():
        raise InputError("no such corpus", path=corpus, remedy="Make one with `transect corpus index`.")
    async with AsyncExitStack() as stack:
        web = await stack.enter_async_context(open_web(WebSettings(str(corpus.resolve()), block=block)))
        # Opening a journal trims an unfinished last line, which must not happen to some other file.
        if calls and calls.exists() and calls.stat().st_size and not next(read_journal(calls, ServedCall), None):
            raise InputError("this is not a file of calls", path=calls, remedy="Name another file.")
        yield _WebServer(WebTools(web), stack.enter_context(Journal(calls)) if calls else None)


async def serve(corpus: Path, calls: Path | None, block: tuple[str, ...], port: int | None) -> None:
    """Serve a corpus over standard input and output or, with `port`, over HTTP on the loopback address."""
    async with corpus_server(corpus, calls, block) as server:
        if port is None:
            await server.run_stdio_async()
            return
        try:
            await server.run_streamable_http_async(host="127.0.0.1", port=port)
        except SystemExit:  # how the HTTP server says that it could not start
            raise InputError(f"cannot serve on port {port}", remedy="Name a free one.") from None
