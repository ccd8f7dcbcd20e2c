"""The options that the builders share."""

from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from transect.build.arguments import parse_as_of, parse_language
from transect.cli.options.groups import option_group
from transect.cli.options.models import model_options
from transect.cli.options.run import agent_options
from transect.cli.options.web import web_options
from transect.models.settings import ModelSettings
from transect.systems.settings import AgentSettings
from transect.web.settings import WebSettings

OutBenchOption = Annotated[
    Path, typer.Option("--out", metavar="BENCH", help="The benchmark's folder. Repeat the command to resume a build.")
]
AsOfOption = Annotated[
    str,
    typer.Option("--as-of", metavar="YYYY-MM-DD", callback=parse_as_of, help="The date on which the facts are true."),
]
LanguageOption = Annotated[
    str,
    typer.Option(
        "--language",
        metavar="CODE",
        callback=parse_language,
        help="The tasks' language, such as ko (default: the language of the input).",
    ),
]
AgainstOption = Annotated[
    list[Path] | None,
    typer.Option("--against", metavar="BENCH", help="Drop tasks that nearly duplicate one in BENCH. Repeatable."),
]


class ResearchOptions(NamedTuple):
    """How a builder's research agents work."""

    agent: AgentSettings
    web: WebSettings
    model_settings: ModelSettings


@model_options
@web_options
@agent_options
def _research(agent: AgentSettings, web: WebSettings, model_settings: ModelSettings) -> ResearchOptions:
    return ResearchOptions(agent, web, model_settings)


research_options = option_group("research", _research, "Research options")
