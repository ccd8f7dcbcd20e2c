"""The options that say which system to run, and how.

A command under `@run_options` gets them as `settings: RunSettings`, and one under `@agent_options` gets only those of
the built-in agents, as `agent: AgentSettings`.
"""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from transect.cli.options.common import ClusterOption, LimitOption, TasksOption
from transect.cli.options.groups import option_group
from transect.cli.options.models import MODEL_FORMAT
from transect.cli.options.web import web_options
from transect.run.settings import MAX_QUESTIONS, Feedback, RunSettings
from transect.systems.settings import ITERATIONS, PAGE_SIZE, TIMEOUT, AgentSettings, SystemSettings
from transect.web.settings import WebSettings

TimeoutOption = Annotated[
    float, typer.Option("--timeout", metavar="SECONDS", help="The system's time limit for one task.")
]
_SYSTEM_HELP = (
    "The system to run: a built-in one (react, ledger, closed-book, lookup), cmd:COMMAND, py:MODULE:FUNCTION, "
    "an endpoint's URL, or hosted:VENDOR:NAME."
)


def _agent_settings(
    iterations: Annotated[
        int, typer.Option("--iterations", min=1, metavar="N", help="Let an agent call tools in at most N turns.")
    ] = ITERATIONS,
    actions: Annotated[
        Literal["native", "json"],
        typer.Option(
            "--actions",
            metavar="native|json",
            help="How the model calls tools. Use json for a server that has no native tool calls.",
        ),
    ] = "native",
    page_size: Annotated[
        int,
        typer.Option("--page-size", min=500, metavar="CHARACTERS", help="How much of a web page one tool call shows."),
    ] = PAGE_SIZE,
) -> AgentSettings:
    return AgentSettings(iterations, actions, page_size)


agent_options = option_group("agent", _agent_settings, "Agent options")


@web_options
@agent_options
def _run_settings(
    system: Annotated[str, typer.Option("--system", metavar="SPEC", help=_SYSTEM_HELP)],
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", help=f"A built-in agent's model. {MODEL_FORMAT}")
    ] = "",
    repeats: Annotated[int, typer.Option("--repeats", min=1, metavar="N", help="Answer each task N times.")] = 1,
    timeout: TimeoutOption = TIMEOUT,
    retry_crashed: Annotated[
        bool, typer.Option("--retry-crashed", help="Also redo the answers on which the system crashed or timed out.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Run everything again. The old answers are kept in earlier-runs/.")
    ] = False,
    system_version: Annotated[
        str,
        typer.Option(
            "--system-version", metavar="TEXT", help="The system's version. A run does not resume under another."
        ),
    ] = "",
    strict_quotes: Annotated[
        bool, typer.Option("--strict-quotes", help="Make ledger leave out a value that its page does not support.")
    ] = False,
    user_model: Annotated[
        str, typer.Option("--user-model", metavar="MODEL", help="The model that plays the user in a conversation.")
    ] = "",
    max_questions: Annotated[
        int | None,
        typer.Option(
            "--max-questions",
            min=0,
            metavar="N",
            help=f"Let the system ask --user-model N times about a hidden context (default {MAX_QUESTIONS}). "
            "0 gives the floor.",
        ),
    ] = None,
    give_context: Annotated[
        bool, typer.Option("--give-context", help="Put each hidden context in the prompt, which gives the ceiling.")
    ] = False,
    turns: Annotated[
        int, typer.Option("--turns", min=1, metavar="N", help="Give feedback on each answer, and get N in all.")
    ] = 1,
    feedback: Annotated[
        Feedback,
        typer.Option(
            "--feedback",
            metavar="KIND",
            help="With --turns: reflect (a fixed request), scripted (the task's follow-ups), or, in eval, themes "
            "(which --user-model writes from the lost points).",
        ),
    ] = "reflect",
    tasks: TasksOption = None,
    limit: LimitOption = None,
    cluster: ClusterOption = None,
    *,
    agent: AgentSettings,
    web: WebSettings,
) -> RunSettings:
    agent = replace(agent, strict_quotes=strict_quotes)
    system_settings = SystemSettings(system, model, web, agent, timeout, version=system_version)
    return RunSettings(
        system_settings,
        repeats,
        tuple(tasks or ()),
        limit,
        retry_crashed,
        cluster,
        fresh=fresh,
        user_model=user_model,
        max_questions=max_questions,
        give_context=give_context,
        turns=turns,
        feedback=feedback,
    )


run_options = option_group("settings", _run_settings, "Run options")
