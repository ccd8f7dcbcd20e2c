"""The agent that researches a task and writes its rubric, or makes both harder."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from transect.build.deep.lint import lint_rubric
from transect.build.deep.provenance import AXES, FACTS, marked, marks_of, new_ids
from transect.build.prompts import prompt
from transect.build.stages import UNFINISHED, Build, Decision
from transect.build.web_cache import KeptWeb, unreadable
from transect.errors import ServiceError
from transect.files.values import find_name
from transect.judges.fence import fence
from transect.models.protocol import Model
from transect.models.session import Models
from transect.models.structured import read_as
from transect.records import Criterion, Question, Record, Rubric, Task
from transect.systems.agents import instructions
from transect.systems.agents.builtin import plan_task
from transect.systems.agents.ledger_tools import MEMORY, NotesToolbox
from transect.systems.agents.loop import run_agent
from transect.systems.settings import AgentSettings
from transect.web.tools import WebTools

_REPAIRS = 2
TYPICAL = Question(task_id="", prompt="word " * 150, kind="deep")  # for a dry run


class Saturated(Record):
    task: Task
    report: str


class _Proposed(Record):
    text: str
    weight: float
    axis: str
    notes: tuple[int | str, ...] | None = None


class _Proposal(Record):
    criteria: tuple[_Proposed, ...]
    prompt: str | None = None
    remove: tuple[str, ...] | None = None


@dataclass(frozen=True)
class _Reading:
    """What can be kept of a proposal. With a `fatal` fault that is nothing."""

    task: Task
    fatal: str = ""
    left_out: tuple[str, ...] = ()
    flaws: tuple[str, ...] = ()


class _RubricToolbox(NotesToolbox):
    """Sends a rubric back with what the lint found, while the agent still has its notes and the web."""

    last_turn = "You have no tool calls left. Give the JSON now, from your notes."

    def __init__(self, web: WebTools, task: Task) -> None:
        super().__init__(web)
        self._task = task
        self._repairs = _REPAIRS
        self.last_sound: _Reading | None = None

    def objection(self, reply: str) -> str:
        reading = self.read(reply)
        faults = [fault for fault in (reading.fatal, *reading.left_out, *reading.flaws) if fault]
        if not faults or not self._repairs:
            return ""
        self._repairs -= 1
        return "\n".join(["Mend these, and give the whole JSON again:", *(f"- {fault}" for fault in faults)])

    def response(self, reply: str) -> str:
        return reply

    def read(self, reply: str) -> _Reading:
        proposal = read_as(_Proposal, reply)
        if proposal is None:
            return _Reading(self._task, "the reply is not JSON of the form asked for")
        old = self._task.gold
        assert isinstance(old, Rubric)
        kept = [criterion for criterion in old.criteria if criterion.id not in (proposal.remove or ())]
        names = new_ids(criterion.id for criterion in old.criteria)
        new, left_out = [], []
        for proposed in proposal.criteria:
            made = self._criterion(next(names), proposed)
            if isinstance(made, str):
                left_out.append(f"{proposed.text!r} {made}")
            else:
                new.append(made)
        texts = {criterion.id: criterion.text for criterion in new}
        flaws = [flaw for flaw in lint_rubric([*kept, *new]) if flaw.criterion_id in texts]
        repeats = {flaw.criterion_id for flaw in flaws if flaw.kind == "repeated"}
        left_out += [f"{text!r} repeats another criterion" for name, text in texts.items() if name in repeats]
        new = [criterion for criterion in new if criterion.id not in repeats]
        asked = (proposal.prompt or "").strip() if old.criteria else ""  # a draft leaves the curated prompt alone
        task = self._task.replace(prompt=asked or self._task.prompt, gold=Rubric(criteria=(*kept, *new)))
        told = tuple(f"{texts[flaw.criterion_id]!r} is {flaw}" for flaw in flaws if flaw.criterion_id not in repeats)
        reading = _Reading(task, _lack(old, task, bool(new)), tuple(left_out), told)
        if not reading.fatal:
            self.last_sound = reading
        return reading

    def _criterion(self, name: str, proposed: _Proposed) -> Criterion | str:
        """The criterion, or why there is none."""
        axis, notes = find_name(proposed.axis.strip().replace(" ", "-").replace("_", "-"), AXES), self.notebook.notes
        if not axis:
            return f"has none of the axes {', '.join(AXES)}"
        if not proposed.text.strip() or not proposed.weight:
            return "needs a text, and a weight other than 0"
        numbers = [int(number) for mark in proposed.notes or () for number in re.findall(r"\d{1,6}", str(mark))]
        sources = tuple(dict.fromkeys(notes[number - 1].source for number in numbers if 0 < number <= len(notes)))
        if axis == FACTS and proposed.weight > 0 and not sources:
            return "is a fact with no source: name one of your notes"
        lowest, highest = AXES[axis]
        weight = min(max(proposed.weight, lowest), highest)
        return Criterion(id=name, text=" ".join(proposed.text.split()), weight=weight, axis=axis, sources=sources)


def _lack(old: Rubric, task: Task, has_new: bool) -> str:
    """A hardened rubric need not have what an expert took out of it."""
    assert isinstance(task.gold, Rubric)
    criteria = task.gold.criteria
    if not has_new:
        return "there is no usable new criterion"
    needed = {criterion.axis for criterion in old.criteria if criterion.weight > 0} if old.criteria else set(AXES)
    if lacking := sorted(needed - {criterion.axis for criterion in criteria if criterion.weight > 0}):
        return f"no criterion with a positive weight is on the axis {' or '.join(lacking)}"
    if not old.criteria and all(criterion.weight > 0 for criterion in criteria):
        return "no criterion describes a fault"
    return ""


@dataclass(frozen=True)
class Drafter:
    build: Build
    models: Models
    model: Model
    web: KeptWeb
    agent: AgentSettings

    async def draft(self, blanks: Mapping[str, Task]) -> dict[str, Task]:
        """`blanks` are tasks with no criteria yet."""

        async def work(blank: Task) -> Decision[Task]:
            decision = await self._research(
                "draft", blank, instructions.task_text(blank.question), self.build.attempts("rubric", blank.id)
            )
            task = decision.value
            return replace(decision, value=task and marked(task, draft=task.content_hash))

        settings = self._settings("draft")
        return await self.build.stage("rubric", blanks, work, Task, settings=settings, model=self.model, plan=self.plan)

    async def harden(self, saturated: Mapping[str, Saturated]) -> dict[str, Task]:
        keys = {one.task.id: key for key, one in saturated.items()}

        async def work(one: Saturated) -> Decision[Task]:
            assert isinstance(one.task.gold, Rubric)
            rubric = "\n".join(f"{c.id} ({c.axis}, {c.weight:g}): {c.text}" for c in one.task.gold.criteria)
            parts = (instructions.task_text(one.task.question), fence("rubric", rubric), fence("report", one.report))
            attempt = self.build.attempts("harden", keys[one.task.id])
            decision = await self._research("harden", one.task, "\n\n".join(parts), attempt)
            # A model has changed the task, so nobody has approved it as it now stands.
            task = decision.value and decision.value.replace(approved_by="")
            return replace(decision, value=task and marked(task, hardened=marks_of(task).hardened + 1, saturation=None))

        settings = self._settings("harden")
        return await self.build.stage("harden", saturated, work, Task, settings=settings, model=self.model)

    def plan(self, tasks: int) -> None:
        for _ in range(tasks):
            plan_task("ledger", TYPICAL, self.agent, self.model, self.models)

    def _instructions(self, name: str) -> str:
        research = instructions.prompt("research").format(iterations=self.agent.iterations)
        return "\n\n".join((research, prompt("criteria").format(memory=MEMORY), prompt(name)))

    def _settings(self, name: str) -> object:
        return self._instructions(name), self.agent.actions, self.agent.page_size, self.web.identity

    async def _research(self, name: str, task: Task, material: str, attempt: int) -> Decision[Task]:
        # After an outage, the same scope would replay its failed pages and its very conversation.
        scope = f"{name} {task.content_hash} {attempt}"
        toolbox = _RubricToolbox(WebTools(self.web.view(scope), task.language, self.agent.page_size), task)
        answer = await run_agent(
            self.model, toolbox, self._instructions(name), material, replace(self.agent, scope=scope)
        )
        fatal = toolbox.read(answer.response).fatal
        if reading := toolbox.last_sound:  # a repair that went wrong does not cost the rubric before it
            assert isinstance(reading.task.gold, Rubric)
            reason = f"{len(reading.task.gold.criteria)} criteria; {len(reading.left_out)} were left out"
            return Decision(reading.task, reason, answer.usage, list(reading.left_out) or None)
        if answer.stop in ("cut-off", "context"):
            problem = answer.error or "the rubric was cut off at the length limit. A higher max_tokens may help."
            raise ServiceError(problem, "too-long" if answer.stop == "context" else answer.stop)
        if outage := unreadable(answer):
            raise ServiceError(f"the agent {outage}.", UNFINISHED)
        if answer.stop == "refusal":
            fatal = "the model refused"
        elif answer.usage and not answer.usage.tool_calls and self.agent.actions == "native":
            fatal += "; the model never used the web, and may need --actions json"
        return Decision(None, fatal, answer.usage)
