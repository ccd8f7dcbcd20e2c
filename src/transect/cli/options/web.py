"""The options of every command that uses the web. A command under `@web_options` gets them as `web: WebSettings`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.groups import option_group
from transect.web.settings import WebSettings

BlockOption = Annotated[
    list[str] | None,
    typer.Option(
        "--block", metavar="HOST[/PATH]", help="Hide these pages from the agent. * matches any text. Repeatable."
    ),
]
_WEB_HELP = (
    "What to search: a corpus or recording file, or a provider (mediawiki, ddgs, brave, tavily, serper, naver, "
    "naver-hub, searxng). Write PROVIDER@BASE_URL to use another server."
)


def _web_settings(
    spec: Annotated[str, typer.Option("--web", metavar="SPEC", help=_WEB_HELP, show_default=False)] = "",
    record: Annotated[
        Path | None,
        typer.Option("--record", metavar="FILE", help="Record the searches and pages. --web FILE replays them."),
    ] = None,
    block: BlockOption = None,
    no_default_blocklist: Annotated[
        bool, typer.Option("--no-default-blocklist", help="Allow the sites that publish public benchmarks' answers.")
    ] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Allow pages at private and loopback addresses.")
    ] = False,
    search_price: Annotated[
        float | None, typer.Option("--search-price", min=0, metavar="DOLLARS", help="The cost of one search.")
    ] = None,
) -> WebSettings:
    if search_price is not None and not math.isfinite(search_price):
        raise typer.BadParameter("give a number of dollars", param_hint="--search-price")
    return WebSettings(spec, record, tuple(block or ()), not no_default_blocklist, allow_private, search_price)


web_options = option_group("web", _web_settings, "Web options")
