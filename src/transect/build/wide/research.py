"""The agents of a build: each has a cache scope and a view of the web of its own, so that none leans on another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from transect.build.prompts import prompt
from transect.build.stages import UNFINISHED, Build
from transect.build.web_cache import KeptWeb, unreadable, web_steps
from transect.build.wide.candidate import keys_of, select
from transect.cells import clean, fold
from transect.errors import ServiceError
from transect.judges.fence import fence
from transect.models.protocol import Model
from transect.records import Answer, Question, Table, Task
from transect.systems.agents.builtin import ClosedBook, LedgerAgent, plan_task
from transect.systems.agents.instructions import prompts_hash
from transect.systems.agents.ledger import Entry
from transect.systems.settings import AgentSettings
from transect.tables.grade import TableResult, grade_table, prepare

_TYPICAL = Question(task_id="", prompt="word " * 150, kind="wide")
_STOPS = {
    "iterations": "used all of its turns (--iterations gives it more)",
    "stalled": "stopped calling tools before it had finished",
    "context": "ran out of context (try a smaller --page-size)",
    "cut-off": "was cut off at its length limit",
    "refusal": "refused",
    "empty": "gave an empty reply",
}


class Research(NamedTuple):
    answer: Answer
    rows: list[dict[str, Entry]]

    @property
    def hindrance(self) -> str:
        """Why what the agent did not find says nothing about the task. Empty when it worked to the end."""
        if not web_steps(self.answer) and self.answer.stop in ("answered", "stalled"):
            return "never used the web (if its server drops tool calls, use --actions json)"
        if self.answer.stop != "answered":
            return _STOPS.get(self.answer.stop, f"stopped early ({self.answer.stop})")
        return unreadable(self.answer)

    def require_finished(self) -> None:
        if self.hindrance:
            raise ServiceError(f"the agent {self.hindrance}.", UNFINISHED)

    def against(self, table: Table) -> tuple[TableResult, dict[int, dict[str, Entry]]]:
        """The agent's table as the scorer grades it, and the agent's row for each gold row that it matched."""
        result = grade_table(prepare(table), self.answer.response)
        own = {_plain([row[name].value for name in table.key]): row for row in self.rows}
        said = {(cell.row, cell.column): cell.answer for cell in result.verdicts}
        keys = {at: _plain([said[at, name] for name in table.key]) for at, _ in said}
        return result, {at: own[key] for at, key in keys.items() if key in own}


@dataclass(frozen=True)
class Researcher:
    """One stage's model, with the web."""

    build: Build
    stage: str
    model: Model
    web: KeptWeb | None
    settings: AgentSettings

    @property
    def identity(self) -> list[object]:
        """What its findings depend on, besides the model."""
        prompts = prompts_hash("ledger" if self.web else "closed-book", ["wide"], self.settings)
        return [prompts, *([self.web.identity, self.settings] if self.web else [])]

    async def recall(self, question: Question) -> Answer:
        answer = await ClosedBook(self.model, self._settings(question)).answer(question)
        if answer.stop != "answered":
            raise ServiceError(f"the model {_STOPS.get(answer.stop, answer.stop)}.", UNFINISHED)
        return answer

    async def research(self, question: Question) -> Research:
        assert self.web
        settings = self._settings(question)
        return Research(*await LedgerAgent(self.model, self.web.view(settings.scope), settings).table(question))

    def plan(self, tasks: int) -> None:
        assert self.build.models
        for _ in range(tasks):
            plan_task("ledger" if self.web else "closed-book", _TYPICAL, self.settings, self.model, self.build.models)

    def _settings(self, question: Question) -> AgentSettings:
        # After an agent gave up, the same scope would replay its very conversation from the cache.
        attempt = self.build.attempts(self.stage, question.task_id)
        return replace(self.settings, scope=f"build/{self.stage}/{question.task_id}/{attempt}")


def about_members(task: Task, instruction: str, columns: Sequence[str]) -> Question:
    """The task's question with its members named, asking for these columns. No attribute's value is in it."""
    assert isinstance(task.gold, Table)
    members = "\n".join(" / ".join(key) for key in sorted(keys_of(task.gold)))  # the gold's order may be a ranking
    text = f"{task.prompt}\n\n{prompt(instruction)}\n{fence('members', members)}"
    return task.question.replace(prompt=text, columns=select(task.gold, columns).names)


def _plain(key: Sequence[str]) -> tuple[str, ...]:
    return tuple(fold(clean(part)) for part in key)
