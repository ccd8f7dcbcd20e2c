"""A model proposes topics for a category, and designs each topic's columns and question."""

from collections.abc import Callable
from typing import TypeVar

from transect.build.language import may_be_in
from transect.build.prompts import prompt
from transect.build.stages import StageResult
from transect.build.wide.candidate import WideCandidate
from transect.build.wide.question import fill_template, placeholders
from transect.build.wide.tiers import SHAPES, tier_feedback
from transect.files.values import find_name, name_key
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Reply, Request
from transect.models.structured import ask_for
from transect.records import Column, Record, Table, Usage

R = TypeVar("R", bound=Record)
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
    volatile: bool = False


class _DesignReply(Record):
    question: str
    columns: tuple[_DesignedColumn, ...]
    key: tuple[str, ...]


async def propose_topics(category: TopicRequest, *, model: Model) -> StageResult[ProposedTopics]:
    """Ask for distinct topics in a category."""
    task = f"Category:\n{fence('category', category.name)}\nNumber: {category.count}\nLanguage: {category.language}"
    proposed, reply = await _ask(model, [Message("system", prompt("parents")), Message("user", task)], ProposedTopics)
    distinct: dict[str, str] = {}
    for topic in filter(str.strip, proposed.parents):
        distinct.setdefault(name_key(topic), topic)
    topics = tuple(distinct.values())[: category.count]
    reason = f"{len(topics)} of {category.count} topics proposed"
    return StageResult(ProposedTopics(parents=topics) if topics else None, reason, reply.worth)


async def design_table(topic: Topic, *, model: Model) -> StageResult[WideCandidate]:
    """Design a topic's question and columns. A design of another tier is kept, since the finished table decides it."""
    return await _design(model, topic, "", lambda candidate: True)


async def widen_table(candidate: WideCandidate, *, model: Model) -> StageResult[WideCandidate]:
    """Redesign a finished table that is below its target tier, without the columns that were dropped from it."""
    topic = Topic(text=candidate.topic, **candidate.model_dump(include=set(Topic.model_fields)))
    values = {
        "question": candidate.template,
        "columns": "; ".join(candidate.table.names),
        "lost": "; ".join(f"{name} ({reason})" for name, reason in candidate.dropped.items()) or "none",
        "knobs": tier_feedback(candidate.table, candidate.target),
    }

    def is_acceptable(wider: WideCandidate) -> bool:
        reuses_column = any(find_name(name, wider.table.names) for name in candidate.dropped)
        return wider.table.tier == topic.target and not reuses_column

    return await _design(model, topic, fill_template(prompt("widen"), values), is_acceptable)


async def _design(
    model: Model, topic: Topic, history: str, is_acceptable: Callable[[WideCandidate], bool]
) -> StageResult[WideCandidate]:
    """Ask for a design, and send it back with feedback until there is none. The last acceptable design is kept."""
    task = f"Topic:\n{fence('topic', topic.text)}\nLanguage: {topic.language}\nShape: {SHAPES[topic.target]}"
    messages = [Message("system", prompt("design")), Message("user", f"{task}\n\n{history}".strip())]
    usage, best, feedback = Usage(), None, ""
    for _ in range(_MAX_ATTEMPTS):
        design, reply = await _ask(model, messages, _DesignReply)
        usage += reply.worth
        candidate = _to_candidate(topic, design)
        feedback = _why_invalid(candidate)
        if not feedback:
            feedback = tier_feedback(candidate.table, topic.target)
            if is_acceptable(candidate):
                best = candidate
            else:
                feedback = feedback or "It has a lost column."
        if not feedback:
            break
        messages += [reply.message, Message("user", f"{feedback} Reply with the whole JSON object again.")]
    return StageResult(best, feedback or f"designed as {candidate.table.tier}", usage)


def _to_candidate(topic: Topic, design: _DesignReply) -> WideCandidate:
    columns = tuple(Column(name=" ".join(column.name.split()), volatile=column.volatile) for column in design.columns)
    names = [column.name for column in columns]
    key = tuple(dict.fromkeys(find_name(name, names) or name for name in design.key))
    table = Table(columns=columns, key=key, rows=())
    shared = topic.model_dump(exclude={"text"})
    return WideCandidate(template=design.question.strip(), table=table, topic=topic.text, **shared)


def _why_invalid(candidate: WideCandidate) -> str:
    """Feedback for the model, or "" if the design is valid."""
    table = candidate.table
    if not all(table.names) or len(set(map(name_key, table.names))) < len(table.names) or "|" in "".join(table.names):
        return "Each column needs a name of its own, without a | in it."
    if not table.key or not set(table.key) < set(table.names):
        return "The key must be one or two of the columns, and leave at least one attribute."
    if set(placeholders(candidate.template)) != {"columns", "as_of"}:
        return "The question must hold the placeholders {columns} and {as_of}, and no other."
    if not may_be_in(candidate.question_text, candidate.language):
        return f"The question is not in the language asked for ({candidate.language})."
    return ""


async def _ask(model: Model, messages: list[Message], reply_type: type[R]) -> tuple[R, Reply]:
    return await ask_for(reply_type, model, Request(tuple(messages), scope="build/design"))
