"""The three agents that share the loop."""

from dataclasses import dataclass, field

from transect.models.prices import estimate_tokens
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Answer, Question
from transect.systems.agents.instructions import prompt, task_text
from transect.systems.agents.ledger import Entry
from transect.systems.agents.ledger_tools import MEMORY, NotesToolbox, TableToolbox
from transect.systems.agents.loop import run_agent
from transect.systems.agents.toolbox import Toolbox, WebToolbox
from transect.systems.settings import AgentSettings
from transect.web.protocol import Web
from transect.web.tools import WebTools

_INSTRUCTION_TOKENS, _TURN_TOKENS, _ANSWER_TOKENS = 600, 300, 2000  # guesses, for a dry run


@dataclass(frozen=True)
class ClosedBook:
    """The model alone."""

    model: Model
    settings: AgentSettings = field(default_factory=AgentSettings)

    async def answer(self, question: Question, repeat: int = 0) -> Answer:
        instructions = f"{prompt('closed_book')}\n\n{_form(question)}"
        return await _run(self.model, Toolbox(), instructions, question, repeat, self.settings)


@dataclass(frozen=True)
class _Researcher:
    model: Model
    web: Web
    settings: AgentSettings = field(default_factory=AgentSettings)

    def _web_tools(self, question: Question) -> WebTools:
        return WebTools(self.web, question.language, self.settings.page_size)

    async def _research(self, toolbox: Toolbox, form: str, question: Question, repeat: int) -> Answer:
        instructions = f"{prompt('research').format(iterations=self.settings.iterations)}\n\n{form}"
        return await _run(self.model, toolbox, instructions, question, repeat, self.settings)


class React(_Researcher):
    """Search, open and find, with all that it has read in its context."""

    async def answer(self, question: Question, repeat: int = 0) -> Answer:
        return await self._research(WebToolbox(self._web_tools(question)), _form(question), question, repeat)


class LedgerAgent(_Researcher):
    """Keeps its table or notes outside the conversation, and only what a quote supports."""

    async def answer(self, question: Question, repeat: int = 0) -> Answer:
        if question.kind == "wide":
            return (await self.table(question, repeat))[0]
        form = prompt("ledger_report").format(memory=MEMORY)
        return await self._research(NotesToolbox(self._web_tools(question)), form, question, repeat)

    async def table(self, question: Question, repeat: int = 0) -> tuple[Answer, list[dict[str, Entry]]]:
        """The answer, and each row's filled cells by column, with their sources."""
        toolbox = TableToolbox(self._web_tools(question), question)
        answer = await self._research(toolbox, prompt("ledger_table").format(memory=MEMORY), question, repeat)
        return answer, toolbox.ledger.rows


def plan_task(kind: str, question: Question, settings: AgentSettings, model: Model, models: Models) -> None:
    """Add one task to a dry run's estimate."""
    start = _INSTRUCTION_TOKENS + estimate_tokens(task_text(question))
    if kind == "closed-book":
        models.plan(model, calls=1, input_tokens=start, output_tokens=_ANSWER_TOKENS)
        return
    turns, page = settings.iterations, settings.page_size // 4
    in_view = min(MEMORY, turns / 2) * page + _ANSWER_TOKENS if kind == "ledger" else turns / 2 * page
    models.plan(
        model,
        calls=turns + 1,
        input_tokens=round(start + in_view),
        output_tokens=_TURN_TOKENS + _ANSWER_TOKENS // (turns + 1),
        fees=turns * settings.search_price,
    )
    models.note(f"The estimate supposes {turns} iterations on every task, each with one search and one part of a page.")


def _form(question: Question) -> str:
    return prompt("table" if question.kind == "wide" else "report")


async def _run(
    model: Model, toolbox: Toolbox, instructions: str, question: Question, repeat: int, settings: AgentSettings
) -> Answer:
    task = task_text(question)
    return await run_agent(model, toolbox, instructions, task, settings, task_id=question.task_id, repeat=repeat)
