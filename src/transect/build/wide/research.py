"""Run the agents of a wide build. Each has its own cache scope and view of the web, so that they are independent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from transect.build.prompts import prompt
from transect.build.stages import UNFINISHED, Build
from transect.build.web_cache import CachedWeb, web_outage, web_steps
from transect.build.wide.candidate import key_text, row_keys, select_columns
from transect.errors import ServiceError
from transect.models.prompts import fence
from transect.models.protocol import Model
from transect.records import Answer, Question, Table, Task
from transect.systems.agents.builtin import ClosedBook, LedgerAgent, plan_task
from transect.systems.agents.instructions import V1_HASH, prompts_hash
from transect.systems.agents.ledger import SourcedValue
from transect.systems.agents.loop import run_agent
from transect.systems.agents.toolbox import Toolbox
from transect.systems.settings import AgentSettings
from transect.web.tools import WebTools

SourcedRow = dict[str, SourcedValue]  # by column: a value with its page and quote

_TYPICAL_QUESTION = Question(task_id="", prompt="word " * 150, kind="wide")  # for a dry run
_STOP_REASONS = {
    "iterations": "used all of its turns (--iterations gives it more)",
    "stalled": "stopped calling tools before it had finished",
    "context": "ran out of context (try a smaller --page-size)",
    "cut-off": "was cut off at its length limit",
    "refusal": "refused",
    "empty": "gave an empty reply",
}


class ResearchResult(NamedTuple):
    """An agent's answer and, from the ledger agent, its rows with their sources."""

    answer: Answer
    rows: list[SourcedRow]

    @property
    def why_unfinished(self) -> str:
        """What kept the agent from finishing, or "". What an unfinished agent missed says nothing about the task."""
        if not web_steps(self.answer) and self.answer.stop in ("answered", "stalled"):
            return "never used the web (if its server drops tool calls, use --actions json)"
        if self.answer.stop != "answered":
            return _STOP_REASONS.get(self.answer.stop, f"stopped early ({self.answer.stop})")
        return web_outage(self.answer)

    def require_finished(self) -> None:
        """Make an unfinished run a failure, which the next run of the build retries."""
        if self.why_unfinished:
            raise ServiceError(f"the agent {self.why_unfinished}.", UNFINISHED)


@dataclass(frozen=True)
class Researcher:
    """The agent of one stage: a model, and the web unless it answers closed-book."""

    build: Build
    stage: str
    model: Model
    web: CachedWeb | None
    settings: AgentSettings

    @property
    def identity(self) -> list[object]:
        """What its results depend on besides the model, for the stage's fingerprint."""
        return [prompts_hash("ledger" if self.web else "closed-book", ["wide"], self.settings), *self.web_identity]

    @property
    def older_identity(self) -> list[object]:
        """Its `identity` under Transect 0.1.0."""
        return [V1_HASH, *self.web_identity]

    @property
    def web_identity(self) -> list[object]:
        """Its web and its limits there, if it has a web."""
        return [self.web.identity, self.settings] if self.web else []

    async def answer_closed_book(self, question: Question) -> ResearchResult:
        """Answer with no web. A reply that is cut off, refused or empty is a failure."""
        answer = await ClosedBook(self.model, self._settings(question.task_id)).answer(question)
        if answer.stop != "answered":
            raise ServiceError(f"the model {_STOP_REASONS.get(answer.stop, answer.stop)}.", UNFINISHED)
        return ResearchResult(answer, [])

    async def research(self, question: Question) -> ResearchResult:
        """Fill in the question's table from the web."""
        assert self.web
        settings = self._settings(question.task_id)
        return ResearchResult(*await LedgerAgent(self.model, self.web.view(settings.scope), settings).table(question))

    def web_tools(self, task_id: str, language: str) -> WebTools:
        """Search, open and find, for a toolbox that is given to `run`."""
        assert self.web
        return WebTools(self.web.view(self._settings(task_id).scope), language, self.settings.page_size)

    async def run(self, task_id: str, toolbox: Toolbox, instructions: str, task: str) -> Answer:
        """Run the agent loop on work other than filling in a table."""
        return await run_agent(self.model, toolbox, instructions, task, self._settings(task_id), task_id=task_id)

    def plan(self, tasks: int, agent: str = "ledger") -> None:
        """For a dry run: add the calls of this many tasks to the estimate."""
        assert self.build.models
        for _ in range(tasks):
            plan_task(
                agent if self.web else "closed-book", _TYPICAL_QUESTION, self.settings, self.model, self.build.models
            )

    def _settings(self, task_id: str) -> AgentSettings:
        # After an agent gave up, the same scope would replay the same conversation from the cache.
        attempt = self.build.unfinished_attempts(self.stage, task_id)
        return replace(self.settings, scope=f"build/{self.stage}/{task_id}/{attempt}")


def question_with_members(task: Task, prompt_name: str, columns: Sequence[str]) -> Question:
    """The task's question with its members named, asking for these columns. No attribute's value is in it."""
    assert isinstance(task.gold, Table)
    members = "\n".join(key_text(key) for key in sorted(row_keys(task.gold)))  # the gold's order may be a ranking
    text = f"{task.prompt}\n\n{prompt('gold')}\n\n{prompt(prompt_name)}\n{fence('members', members)}"
    return task.question.replace(prompt=text, columns=select_columns(task.gold, columns).names)
