"""The agent that researches a task and writes its rubric, or makes both harder."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from transect.build.deep.lint import lint_rubric
from transect.build.deep.provenance import AXES, FACTUAL_AXIS, new_ids, provenance_of, with_provenance
from transect.build.prompts import prompt
from transect.build.stages import UNFINISHED, Build, StageResult
from transect.build.web_cache import CachedWeb, web_outage
from transect.errors import ServiceError
from transect.files.values import find_name
from transect.models.prompts import fence
from transect.models.protocol import Model
from transect.models.session import Models
from transect.models.structured import read_as
from transect.records import Answer, Criterion, Question, Record, Rubric, Source, Task
from transect.systems.agents import instructions
from transect.systems.agents.builtin import plan_task
from transect.systems.agents.ledger_tools import MEMORY, NotesToolbox
from transect.systems.agents.loop import run_agent
from transect.systems.settings import AgentSettings
from transect.web.tools import WebTools

_MAX_REPAIRS = 2
TYPICAL_QUESTION = Question(task_id="", prompt="word " * 150, kind="deep")  # for a dry run


class TaskWithReport(Record):
    """A task, and the report that the system under test wrote for it."""

    task: Task
    report: str


class _ProposedCriterion(Record):
    text: str
    weight: float
    axis: str
    notes: tuple[int | str, ...] | None = None


class _Proposal(Record):
    criteria: tuple[_ProposedCriterion, ...]
    prompt: str | None = None
    remove: tuple[str, ...] | None = None


@dataclass(frozen=True)
class _CheckedProposal:
    """The task with the usable part of a proposal. The agent is shown the other fields' texts."""

    task: Task
    error: str = ""  # why none of it can be used
    left_out: tuple[str, ...] = ()  # criteria that were removed, each with the reason
    lint_problems: tuple[str, ...] = ()  # of criteria that stay


class _RubricToolbox(NotesToolbox):
    """Sends a rubric back with its problems, while the agent still has its notes and the web."""

    last_turn = "You have no tool calls left. Give the JSON now, from your notes."

    def __init__(self, web: WebTools, task: Task) -> None:
        super().__init__(web)
        self._task = task
        self._repairs_left = _MAX_REPAIRS
        self.last_usable: _CheckedProposal | None = None

    def objection(self, reply: str) -> str:
        checked = self.check(reply)
        problems = [problem for problem in (checked.error, *checked.left_out, *checked.lint_problems) if problem]
        if not problems or not self._repairs_left:
            return ""
        self._repairs_left -= 1
        return "\n".join(["Mend these, and give the whole JSON again:", *(f"- {problem}" for problem in problems)])

    def response(self, reply: str) -> str:
        return reply

    def check(self, reply: str) -> _CheckedProposal:
        """Apply the proposal in a reply to the task, and store the result in `last_usable` if it has no error."""
        proposal = read_as(_Proposal, reply)
        if proposal is None:
            return _CheckedProposal(self._task, "the reply is not JSON of the form asked for")
        old = _criteria(self._task)
        kept = [criterion for criterion in old if criterion.id not in (proposal.remove or ())]
        new, invalid = self._new_criteria(proposal)
        new, repeated, lint_problems = _lint_new_criteria(kept, new)
        new_prompt = (proposal.prompt or "").strip() if old else ""  # a first draft may not change the curated prompt
        task = self._task.replace(prompt=new_prompt or self._task.prompt, gold=Rubric(criteria=(*kept, *new)))
        checked = _CheckedProposal(task, _why_unusable(old, kept, new), (*invalid, *repeated), tuple(lint_problems))
        if not checked.error:
            self.last_usable = checked
        return checked

    def _new_criteria(self, proposal: _Proposal) -> tuple[list[Criterion], list[str]]:
        """The valid criteria, and a message about each invalid one."""
        ids = new_ids(criterion.id for criterion in _criteria(self._task))
        valid, invalid = [], []
        for proposed in proposal.criteria:
            made = self._criterion(next(ids), proposed)
            if isinstance(made, str):
                invalid.append(f"{proposed.text!r} {made}")
            else:
                valid.append(made)
        return valid, invalid

    def _criterion(self, criterion_id: str, proposed: _ProposedCriterion) -> Criterion | str:
        """The criterion, or why it is invalid."""
        axis = find_name(proposed.axis.strip().replace(" ", "-").replace("_", "-"), AXES)
        if not axis:
            return f"has none of the axes {', '.join(AXES)}"
        if not proposed.text.strip() or not proposed.weight:
            return "needs a text, and a weight other than 0"
        sources = self._sources(proposed.notes or ())
        if axis == FACTUAL_AXIS and proposed.weight > 0 and not sources:
            return "is a fact with no source: name one of your notes"
        lowest, highest = AXES[axis]
        weight = min(max(proposed.weight, lowest), highest)
        text = " ".join(proposed.text.split())
        return Criterion(id=criterion_id, text=text, weight=weight, axis=axis, sources=sources)

    def _sources(self, references: Sequence[int | str]) -> tuple[Source, ...]:
        """The sources of the notes that the agent refers to, as 4 or as "N4"."""
        notes = self.notebook.notes
        numbers = [int(number) for reference in references for number in re.findall(r"\d{1,6}", str(reference))]
        return tuple(dict.fromkeys(notes[number - 1].source for number in numbers if 0 < number <= len(notes)))


def _criteria(task: Task) -> tuple[Criterion, ...]:
    assert isinstance(task.gold, Rubric)
    return task.gold.criteria


def _lint_new_criteria(kept: list[Criterion], new: list[Criterion]) -> tuple[list[Criterion], list[str], list[str]]:
    """The new criteria that repeat no other; messages about those that do; and messages about other problems."""
    texts = {criterion.id: criterion.text for criterion in new}
    problems = [problem for problem in lint_rubric([*kept, *new]) if problem.criterion_id in texts]
    repeats = [problem.criterion_id for problem in problems if problem.kind == "repeated"]
    return (
        [criterion for criterion in new if criterion.id not in repeats],
        [f"{texts[criterion_id]!r} repeats another criterion" for criterion_id in repeats],
        [f"{texts[one.criterion_id]!r} is {one}" for one in problems if one.criterion_id not in repeats],
    )


def _why_unusable(old: Sequence[Criterion], kept: Sequence[Criterion], new: Sequence[Criterion]) -> str:
    """A first draft needs every axis and a negative criterion. A hardened rubric needs only the axes that it had."""
    if not new:
        return "there is no usable new criterion"
    needed = _positive_axes(old) if old else set(AXES)
    if lacking := sorted(needed - _positive_axes([*kept, *new])):
        return f"no criterion with a positive weight is on the axis {' or '.join(lacking)}"
    if not old and all(criterion.weight > 0 for criterion in new):
        return "no criterion describes a fault"  # the prompt's word for a negative criterion
    return ""


def _positive_axes(criteria: Sequence[Criterion]) -> set[str]:
    return {criterion.axis for criterion in criteria if criterion.weight > 0}


@dataclass(frozen=True)
class RubricDrafter:
    """Runs the stages `rubric` and `harden`."""

    build: Build
    models: Models
    model: Model
    web: CachedWeb
    agent: AgentSettings

    async def draft(self, tasks: Mapping[str, Task]) -> dict[str, Task]:
        """Write a rubric for each of these tasks, which have no criteria yet."""

        async def work(original: Task) -> StageResult[Task]:
            attempt = self.build.unfinished_attempts("rubric", original.id)
            result = await self._research("draft", original, instructions.task_text(original.question), attempt)
            task = result.value
            return replace(result, value=task and with_provenance(task, draft=task.content_hash))

        settings = self._settings("draft")
        return await self.build.stage("rubric", tasks, work, Task, settings=settings, model=self.model, plan=self.plan)

    async def harden(self, saturated: Mapping[str, TaskWithReport]) -> dict[str, Task]:
        """Make each task harder, given a report that scored too well on it."""
        keys = {one.task.id: key for key, one in saturated.items()}

        async def work(one: TaskWithReport) -> StageResult[Task]:
            rubric = "\n".join(f"{c.id} ({c.axis}, {c.weight:g}): {c.text}" for c in _criteria(one.task))
            parts = (instructions.task_text(one.task.question), fence("rubric", rubric), fence("report", one.report))
            attempt = self.build.unfinished_attempts("harden", keys[one.task.id])
            result = await self._research("harden", one.task, "\n\n".join(parts), attempt)
            if result.value is None:
                return result
            task = result.value.replace(approved_by="")  # an approval does not cover a model's later changes
            return replace(
                result, value=with_provenance(task, hardened=provenance_of(task).hardened + 1, saturation=None)
            )

        settings = self._settings("harden")
        return await self.build.stage("harden", saturated, work, Task, settings=settings, model=self.model)

    def plan(self, tasks: int) -> None:
        """For a dry run: add the calls of this many drafts to the estimate."""
        for _ in range(tasks):
            plan_task("ledger", TYPICAL_QUESTION, self.agent, self.model, self.models)

    def _instructions(self, prompt_name: str) -> str:
        research = instructions.prompt("research").format(iterations=self.agent.iterations)
        return "\n\n".join((research, prompt("criteria").format(memory=MEMORY), prompt(prompt_name)))

    def _settings(self, prompt_name: str) -> object:
        return self._instructions(prompt_name), self.agent.actions, self.agent.page_size, self.web.identity

    async def _research(self, prompt_name: str, task: Task, user_text: str, attempt: int) -> StageResult[Task]:
        # After an outage, the same scope would replay the same page errors and the same conversation.
        scope = f"{prompt_name} {task.content_hash} {attempt}"
        toolbox = _RubricToolbox(WebTools(self.web.view(scope), task.language, self.agent.page_size), task)
        answer = await run_agent(
            self.model, toolbox, self._instructions(prompt_name), user_text, replace(self.agent, scope=scope)
        )
        error = toolbox.check(answer.response).error
        if checked := toolbox.last_usable:  # if a repair went wrong, the rubric before it is used
            reason = f"{len(_criteria(checked.task))} criteria; {len(checked.left_out)} were left out"
            return StageResult(checked.task, reason, answer.usage, list(checked.left_out) or None)
        _raise_if_failed(answer)
        if answer.stop == "refusal":
            error = "the model refused"
        elif answer.usage and not answer.usage.tool_calls and self.agent.actions == "native":
            error += "; the model never used the web, and may need --actions json"
        return StageResult(None, error, answer.usage)


def _raise_if_failed(answer: Answer) -> None:
    """A length limit or a web outage is a failure, and no reason to drop the task."""
    if answer.stop in ("cut-off", "context"):
        message = answer.error or "the rubric was cut off at the length limit. A higher max_tokens may help."
        raise ServiceError(message, "too-long" if answer.stop == "context" else answer.stop)
    if outage := web_outage(answer):
        raise ServiceError(f"the agent {outage}.", UNFINISHED)
