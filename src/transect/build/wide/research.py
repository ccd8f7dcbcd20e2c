"""Run the agents of a wide build. Each has its own cache scope and view of the web, so that they are independent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from transect.build.prompts import prompt
from transect.build.stages import UNFINISHED, Build
from transect.build.web_cache import CachedWeb, web_outage, web_steps
from transect.build.wide.candidate import key_text, row_keys, select_columns
from transect.cells import clean, fold
from transect.errors import ServiceError
from transect.models.prompts import fence
from transect.models.protocol import Model
from transect.records import Answer, Question, Table, Task
from transect.systems.agents.builtin import ClosedBook, LedgerAgent, plan_task
from transect.systems.agents.instructions import prompts_hash
from transect.systems.agents.ledger import SourcedValue
from transect.systems.settings import AgentSettings
from transect.tables.grade import TableResult, grade_table, prepare

SourcedRow = dict[str, SourcedValue]  # by column: a value with its page and quote
MatchedRows = dict[int, SourcedRow]  # by the index of the gold row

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
    """The ledger agent's answer, and its rows with their sources."""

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

    def grade(self, table: Table, language: str) -> tuple[TableResult, MatchedRows]:
        """Grade the agent's table against this one, and find the agent's row for each gold row that it matched."""
        result = grade_table(prepare(table, language=language), self.answer.response)
        rows_by_key = {_normalised_key([row[name].value for name in table.key]): row for row in self.rows}
        answered = {(cell.row, cell.column): cell.answer for cell in result.verdicts}
        keys = {index: _normalised_key([answered[index, name] for name in table.key]) for index, _ in answered}
        return result, {index: rows_by_key[key] for index, key in keys.items() if key in rows_by_key}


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
        prompts = prompts_hash("ledger" if self.web else "closed-book", ["wide"], self.settings)
        return [prompts, *([self.web.identity, self.settings] if self.web else [])]

    async def answer_closed_book(self, question: Question) -> Answer:
        """Answer with no web. A reply that is cut off, refused or empty is a failure."""
        answer = await ClosedBook(self.model, self._settings(question)).answer(question)
        if answer.stop != "answered":
            raise ServiceError(f"the model {_STOP_REASONS.get(answer.stop, answer.stop)}.", UNFINISHED)
        return answer

    async def research(self, question: Question) -> ResearchResult:
        """Fill in the question's table from the web."""
        assert self.web
        settings = self._settings(question)
        return ResearchResult(*await LedgerAgent(self.model, self.web.view(settings.scope), settings).table(question))

    def plan(self, tasks: int) -> None:
        """For a dry run: add the calls of this many tasks to the estimate."""
        assert self.build.models
        for _ in range(tasks):
            plan_task(
                "ledger" if self.web else "closed-book", _TYPICAL_QUESTION, self.settings, self.model, self.build.models
            )

    def _settings(self, question: Question) -> AgentSettings:
        # After an agent gave up, the same scope would replay the same conversation from the cache.
        attempt = self.build.unfinished_attempts(self.stage, question.task_id)
        return replace(self.settings, scope=f"build/{self.stage}/{question.task_id}/{attempt}")


def question_with_members(task: Task, prompt_name: str, columns: Sequence[str]) -> Question:
    """The task's question with its members named, asking for these columns. No attribute's value is in it."""
    assert isinstance(task.gold, Table)
    members = "\n".join(key_text(key) for key in sorted(row_keys(task.gold)))  # the gold's order may be a ranking
    text = f"{task.prompt}\n\n{prompt(prompt_name)}\n{fence('members', members)}"
    return task.question.replace(prompt=text, columns=select_columns(task.gold, columns).names)


def _normalised_key(key: Sequence[str]) -> tuple[str, ...]:
    return tuple(fold(clean(part)) for part in key)
