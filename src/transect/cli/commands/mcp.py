"""`transect mcp`: serve a corpus to an outside agent."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.web import BlockOption


def mcp(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="A corpus file, or a recording made with --record.")],
    calls: Annotated[
        Path | None, typer.Option("--calls", metavar="FILE", help="Append every call and its result to this file.")
    ] = None,
    block: BlockOption = None,
    port: Annotated[
        int | None,
        typer.Option("--port", min=1, max=65535, metavar="N", help="Serve http://127.0.0.1:N/mcp instead of stdio."),
    ] = None,
) -> None:
    """Serve a corpus to an agent, as an MCP server.

    The agent gets the tools search, open and find, by the Model Context Protocol.
    """
    from transect.concurrency import run_sync
    from transect.integrations.mcp import serve

    run_sync(serve(corpus, calls, tuple(block or ()), port))
