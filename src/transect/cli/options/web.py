"""The options of every command that uses the web."""

import math
from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.groups import option_group
from transect.web.settings import WebSettings

Block = Annotated[
    list[str] | None,
    typer.Option("--block", metavar="HOST[/PATH]", help="Hide these pages; * stands for any text. Repeatable."),
]
_WEB = (
    "What to search: a corpus or recording file, or mediawiki, ddgs, brave, tavily, serper, naver, naver-hub or "
    "searxng. PROVIDER@BASE_URL names another server."
)


def _settings(
    spec: Annotated[str, typer.Option("--web", metavar="SPEC", help=_WEB, show_default=False)] = "",
    record: Annotated[
        Path | None, typer.Option("--record", metavar="FILE", help="Record the live web here; --web FILE replays it.")
    ] = None,
    block: Block = None,
    unblocked: Annotated[
        bool, typer.Option("--no-default-blocklist", help="Allow the known homes of public benchmarks' answers.")
    ] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Allow pages at private and loopback addresses.")
    ] = False,
    search_price: Annotated[
        float | None, typer.Option("--search-price", min=0, metavar="DOLLARS", help="What one search costs.")
    ] = None,
) -> WebSettings:
    if search_price is not None and not math.isfinite(search_price):
        raise typer.BadParameter("give a number of dollars", param_hint="--search-price")
    return WebSettings(spec, record, tuple(block or ()), not unblocked, allow_private, search_price)


web_options = option_group("web", _settings)
