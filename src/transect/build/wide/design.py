"""A model proposes topics for a category. Then, with the web, it designs each topic's columns and question."""

from dataclasses import dataclass

from transect.build.language import may_be_in
from transect.build.prompts import prompt
from transect.build.stages import UNFINISHED, StageResult
from transect.build.wide.candidate import WideCandidate
from transect.build.wide.question import fill_template, placeholders
from transect.build.wide.research import Researcher, ResearchResult
from transect.build.wide.tiers import SHAPES, shape_feedback, why_too_small
from transect.errors import ServiceError
from transect.files.values import find_name, listed, name_key
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Request, ToolCall
from transect.models.structured import ask_for, read_as
from transect.records import Column, Record, Table
from transect.systems.agents.toolbox import WebToolbox
from transect.web.tools import ToolResult, WebTools
from transect.web.urls import url_key

DESIGN_TURNS = 12
_MAX_ATTEMPTS = 3


class TopicRequest(Record):
    """A category for which `count` topics are wanted."""

    name: str
    count: int
    language: str


class ProposedTopics(Record):
    """The prompt and the stage call a topic a parent: the thing whose members a table lists, such as a season."""

    parents: tuple[str, ...]


class Topic(Record):
    """What one task is to be about."""

    id: str
    text: str
    language: str
    as_of: str
    category: str = ""
    target: str = ""  # the tier to aim for


class _DesignedColumn(Record):
    name: str
    format: str = ""
    volatile: bool = False
    source: str = ""


class _DesignReply(Record):
    question: str
    edition: str = ""
    date_sentence: str = ""
    columns: tuple[_DesignedColumn, ...]
    key: tuple[str, ...]


async def propose_topics(category: TopicRequest, *, model: Model) -> StageResult[ProposedTopics]:
    """Ask for distinct topics in a category."""
    task = f"Category:\n{fence('category', category.name)}\nNumber: {category.count}\nLanguage: {category.language}"
    request = Request((Message("system", prompt("parents")), Message("user", task)), scope="build/design")
    proposed, reply = await ask_for(ProposedTopics, model, request)
    distinct: dict[str, str] = {}
    for topic in filter(str.strip, proposed.parents):
        distinct.setdefault(name_key(topic), topic)
    topics = tuple(distinct.values())[: category.count]
    reason = f"{len(topics)} of {category.count} topics proposed"
    return StageResult(ProposedTopics(parents=topics) if topics else None, reason, reply.worth)


@dataclass(frozen=True)
class Designer:
    """The agent that reads about a topic, and then designs its table."""

    agent: Researcher
    min_attributes: int

    @property
    def identity(self) -> list[object]:
        """What a design depends on besides the model and the topic, for the stage's fingerprint."""
        return [prompt("design"), self.min_attributes, *self.agent.web_identity]

    async def design(self, topic: Topic) -> StageResult[WideCandidate]:
        """Design a topic's question and columns."""
        return await self._run(topic, "", lost=())

    async def widen(self, candidate: WideCandidate) -> StageResult[WideCandidate]:
        """Redesign a finished table that is too small, without the columns that were dropped from it."""
        topic = Topic(text=candidate.topic, **candidate.model_dump(include=set(Topic.model_fields)))
        values = {
            "question": candidate.template,
            "columns": "; ".join(candidate.table.names),
            "lost": "; ".join(f"{name} ({reason})" for name, reason in candidate.dropped.items()) or "none",
            "knobs": shape_feedback(candidate.table, candidate.target, self.min_attributes),
        }
        return await self._run(topic, fill_template(prompt("widen"), values), lost=tuple(candidate.dropped))

    async def _run(self, topic: Topic, history: str, lost: tuple[str, ...]) -> StageResult[WideCandidate]:
        shape = f"{SHAPES[topic.target]} At least {self.min_attributes} of the columns must be outside the key."
        details = f"Language: {topic.language}\nDate: {topic.as_of}\nShape: {shape}"
        task = f"Topic:\n{fence('topic', topic.text)}\n{details}\n\n{history}".strip()
        instructions = fill_template(prompt("design"), {"iterations": str(self.agent.settings.iterations)})
        toolbox = _DesignToolbox(self.agent.web_tools(topic.id, topic.language), topic, self.min_attributes, lost)
        answer = await self.agent.run(topic.id, toolbox, instructions, task)
        feedback = toolbox.review(answer.response)  # the loop does not review a reply that it had to force
        if best := toolbox.best:
            return StageResult(best, f"designed as {best.table.tier}. {feedback}".strip(), answer.usage)
        if not toolbox.pages_read:
            ResearchResult(answer, []).require_finished()
            return StageResult(None, "the designer found no page to read", answer.usage)
        if not read_as(_DesignReply, answer.response):
            raise ServiceError(f"the designer gave no design (it stopped with: {answer.stop}).", UNFINISHED)
        return StageResult(None, feedback, answer.usage)


class _DesignToolbox(WebToolbox):
    """The web's tools. A design that has a fault is sent back with feedback, and the last usable one is kept."""

    last_turn = "You have no tool calls left. Give your design now, as the JSON object."

    def __init__(self, web: WebTools, topic: Topic, min_attributes: int, lost: tuple[str, ...]) -> None:
        super().__init__(web)
        self._topic, self._min_attributes, self._lost = topic, min_attributes, lost
        self._attempts = 0
        self.pages_read: set[str] = set()
        self.best: WideCandidate | None = None

    def shown(self, call: ToolCall, result: ToolResult) -> None:
        if call.name != "search" and not result.error:
            asked_for = str((call.arguments or {}).get("url", ""))  # it may have redirected
            self.pages_read |= {url_key(url) for url in (asked_for, *(url for url, _ in result.passages)) if url}

    def objection(self, reply: str) -> str:
        self._attempts += 1
        feedback = self.review(reply)
        if feedback and self._attempts < _MAX_ATTEMPTS:
            return f"{feedback} Use the tools if you need to, then give the whole JSON object again."
        return ""

    def review(self, reply: str) -> str:
        """What is wrong with this design, or could be better, or ""."""
        if not self.pages_read:
            return "You have opened no page. Search first, and propose only columns that you have seen."
        design = read_as(_DesignReply, reply)
        if design is None:
            return "That is not the JSON object that was asked for, with those fields and no others."
        candidate = _to_candidate(self._topic, design)
        table, target = candidate.table, self._topic.target
        if problem := _why_invalid(candidate, design.edition):
            return problem
        if reused := [name for name in self._lost if find_name(name, table.names)]:
            return f"These columns were lost, and must not come back: {listed(reused)}."
        if not why_too_small(table, target, self._min_attributes):
            self.best = candidate
        return shape_feedback(table, target, self._min_attributes) or self._source_feedback(candidate)

    def _source_feedback(self, candidate: WideCandidate) -> str:
        sources = {name: url_key(url) for name, url in candidate.sources.items()}
        if unseen := [name for name in candidate.table.names if sources.get(name) not in self.pages_read]:
            return f"The source of each column must be a page that you opened. It is not for: {listed(unseen)}."
        lists = {sources[name] for name in candidate.table.key}
        if 2 * sum(sources[name] in lists for name in candidate.attributes) > len(candidate.attributes):
            return (
                "Most attributes stand on the page that lists the members. Take them from other pages, such as "
                "each member's own. If there are none, keep the design."
            )
        return ""


def _to_candidate(topic: Topic, design: _DesignReply) -> WideCandidate:
    names = [" ".join(column.name.split()) for column in design.columns]
    designed = list(zip(names, design.columns, strict=True))
    table = Table(
        columns=tuple(Column(name=name, volatile=column.volatile) for name, column in designed),
        key=tuple(dict.fromkeys(find_name(name, names) or name for name in design.key)),
        rows=(),
    )
    return WideCandidate(
        template=design.question.strip(),
        date_sentence=design.date_sentence.strip(),
        formats={name: " ".join(column.format.split()) for name, column in designed if column.format.strip()},
        sources={name: column.source.strip() for name, column in designed if column.source.strip()},
        table=table,
        topic=topic.text,
        **topic.model_dump(exclude={"text"}),
    )


def _why_invalid(candidate: WideCandidate, edition: str) -> str:
    """Feedback for the model, or "" if the design is valid."""
    table = candidate.table
    if not all(table.names) or len(set(map(name_key, table.names))) < len(table.names) or "|" in "".join(table.names):
        return "Each column needs a name of its own, without a | in it."
    if len(table.key) not in (1, 2) or not set(table.key) < set(table.names):
        return "The key must be one or two of the columns, and leave at least one attribute."
    if set(placeholders(candidate.template)) != {"columns"}:
        return "The question must hold the placeholder {columns}, and no other. The date belongs in date_sentence."
    if candidate.is_volatile and set(placeholders(candidate.date_sentence)) != {"as_of"}:
        return "A column is volatile, so date_sentence must hold the placeholder {as_of}, and no other."
    if missing := [name for name in candidate.attributes if name not in candidate.formats]:
        return f"Say in `format` how to write the values of: {listed(missing)}."
    if name_key(edition) not in name_key(candidate.template):
        return "The question must name the edition, in the same words as `edition`."
    if not may_be_in(candidate.question_text, candidate.language):
        return f"The question is not in the language asked for ({candidate.language})."
    return ""
