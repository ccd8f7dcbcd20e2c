"""The three built-in agents, and a dry run's estimate of them."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import assert_never

from transect.models.prices import estimate_tokens, message_tokens
from transect.models.protocol import Message, Model
from transect.models.session import Models
from transect.reasoning import strip_reasoning
from transect.records import Answer, Question, conversation_text
from transect.systems.agents.instructions import prompt, prompt_names, task_text
from transect.systems.agents.ledger import SourcedValue
from transect.systems.agents.ledger_tools import MEMORY, NotesToolbox, ShortNotesToolbox, TableToolbox
from transect.systems.agents.loop import run_agent
from transect.systems.agents.toolbox import Toolbox, WebToolbox
from transect.systems.asking import ASKED, with_earlier_work
from transect.systems.settings import AgentSettings
from transect.web.protocol import Web
from transect.web.tools import WebTools

_INSTRUCTION_TOKENS, _TURN_TOKENS, _ANSWER_TOKENS = 600, 300, 2000  # guesses, for a dry run
_ASK = re.compile(r"^\W*ASK[*_ ]*[:：][*_\s]*(\S.*)", re.IGNORECASE | re.MULTILINE | re.DOTALL)  # see clarify.txt


@dataclass(frozen=True)
class ClosedBook:
    """The model alone, with no tools."""

    model: Model
    settings: AgentSettings = field(default_factory=AgentSettings)

    async def answer(self, question: Question, repeat: int = 0) -> Answer:
        return await _run("closed-book", self.model, Toolbox(), question, repeat, self.settings)


@dataclass(frozen=True)
class _WebAgent:
    model: Model
    web: Web
    settings: AgentSettings = field(default_factory=AgentSettings)

    def _web_tools(self, question: Question) -> WebTools:
        return WebTools(self.web, question.language, self.settings.page_size)


class React(_WebAgent):
    """A ReAct agent with search, open and find. Everything that it has read stays in its context."""

    async def answer(self, question: Question, repeat: int = 0) -> Answer:
        return await _run("react", self.model, WebToolbox(self._web_tools(question)), question, repeat, self.settings)


class LedgerAgent(_WebAgent):
    """Keeps its table or notes outside the conversation. Each entry is checked against its page."""

    async def answer(self, question: Question, repeat: int = 0) -> Answer:
        match question.kind:
            case "wide":
                answer, _ = await self.table(question, repeat, strict=self.settings.strict_quotes)
                return answer
            case "deep":
                toolbox = NotesToolbox(self._web_tools(question))
                return await _run("ledger", self.model, toolbox, question, repeat, self.settings)
            case "short":
                toolbox = ShortNotesToolbox(self._web_tools(question))
                return await _run("ledger", self.model, toolbox, question, repeat, self.settings)
            case _:
                assert_never(question.kind)

    async def table(
        self, question: Question, repeat: int = 0, *, strict: bool = True
    ) -> tuple[Answer, list[dict[str, SourcedValue]]]:
        """The answer to a wide task, and each row's filled cells by column, with their sources.

        Gold is built `strict`: a value that fails its check is refused. Otherwise it is kept, and the answer flagged.
        """
        toolbox = TableToolbox(self._web_tools(question), question, strict=strict)
        if question.history and question.history[-1].role == "assistant":  # a revision begins with what it revises
            toolbox.ledger.restore(question.history[-1].content)
        if toolbox.ledger.rows:
            question = question.replace(prompt=f"{question.prompt}\n\n{prompt('ledger_restored')}")
        answer = await _run("ledger", self.model, toolbox, question, repeat, self.settings)
        if toolbox.ledger.unsupported:
            answer = answer.replace(flags=(*answer.flags, "unsupported-values"))
        return answer, toolbox.ledger.rows


def plan_task(agent: str, question: Question, settings: AgentSettings, model: Model, models: Models) -> None:
    """Add one task to a dry run's estimate."""
    start = _INSTRUCTION_TOKENS + estimate_tokens(conversation_text(question.history, task_text(question)))
    if question.attachments:
        start += message_tokens(Message("user", "", attachments=question.attachments))
    if question.questions_left:
        models.plan(model, calls=question.questions_left, input_tokens=start, output_tokens=_TURN_TOKENS)
    if agent == "closed-book":
        models.plan(model, calls=1, input_tokens=start, output_tokens=_ANSWER_TOKENS)
        return
    turns, page = settings.iterations, settings.page_size // 4
    in_context = min(MEMORY, turns / 2) * page + _ANSWER_TOKENS if agent == "ledger" else turns / 2 * page
    models.plan(
        model,
        calls=turns + 1,
        input_tokens=round(start + in_context),
        output_tokens=_TURN_TOKENS + _ANSWER_TOKENS // (turns + 1),
        fees=turns * settings.search_price,
    )
    models.note(f"The estimate assumes {turns} iterations on every task, each with one search and one part of a page.")


async def _run(
    agent: str, model: Model, toolbox: Toolbox, question: Question, repeat: int, settings: AgentSettings
) -> Answer:
    template = "\n\n".join(map(prompt, prompt_names(agent, question.kind)))
    instructions = template.format(iterations=settings.iterations, memory=MEMORY)
    run = partial(
        run_agent,
        model,
        task=task_text(question),
        settings=settings,
        task_id=question.task_id,
        repeat=repeat,
        history=question.history,
        attachments=question.attachments,
    )
    if not question.questions_left:
        return await run(toolbox, instructions)
    # The decision to ask is a call of its own, so that the research is the same whether or not questions are allowed.
    decision = await run(Toolbox(), prompt("clarify").format(questions_left=question.questions_left))
    if decision.stop == "answered" and (asked := _ASK.search(strip_reasoning(decision.response))):
        return decision.replace(response=asked[1].strip(), stop=ASKED)
    return with_earlier_work(await run(toolbox, instructions), [decision])
