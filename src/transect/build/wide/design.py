"""A model proposes parents for a category, and designs each one's table and question."""

from collections.abc import Callable
from typing import TypeVar

from transect.build.language import is_in
from transect.build.prompts import prompt
from transect.build.stages import Decision
from transect.build.wide.candidate import Candidate
from transect.build.wide.question import fill, placeholders
from transect.build.wide.tiers import SHAPES, turn_knobs
from transect.files.values import find_name, name_key
from transect.judges.fence import fence
from transect.models.protocol import Message, Model, Reply, Request
from transect.models.structured import ask_for
from transect.records import Column, Record, Table, Usage

R = TypeVar("R", bound=Record)
_TRIES = 3


class Category(Record):
    name: str
    count: int
    language: str


class Parents(Record):
    parents: tuple[str, ...]


class Topic(Record):
    id: str
    text: str
    language: str
    as_of: str
    category: str = ""
    target: str = ""


class _Heading(Record):
    name: str
    volatile: bool = False


class _Design(Record):
    question: str
    columns: tuple[_Heading, ...]
    key: tuple[str, ...]


async def propose(category: Category, *, model: Model) -> Decision[Parents]:
    task = f"Category:\n{fence('category', category.name)}\nNumber: {category.count}\nLanguage: {category.language}"
    found, reply = await _ask(model, [Message("system", prompt("parents")), Message("user", task)], Parents)
    distinct: dict[str, str] = {}
    for parent in filter(str.strip, found.parents):
        distinct.setdefault(name_key(parent), parent)
    parents = tuple(distinct.values())[: category.count]
    reason = f"{len(parents)} of {category.count} parents proposed"
    return Decision(Parents(parents=parents) if parents else None, reason, reply.worth)


async def design(topic: Topic, *, model: Model) -> Decision[Candidate]:
    """A design that stays at another tier is kept: the tier is derived from the finished table anyway."""
    return await _converse(model, topic, "", lambda _: True)


async def widen(candidate: Candidate, *, model: Model) -> Decision[Candidate]:
    """Design again a finished table that is under its tier, without the columns that it lost."""
    topic = Topic(text=candidate.topic, **candidate.model_dump(include=set(Topic.model_fields)))
    lost = "; ".join(f"{name} ({why})" for name, why in candidate.dropped.items()) or "none"
    values = {"question": candidate.template, "columns": "; ".join(candidate.table.names), "lost": lost}
    history = fill(prompt("widen"), values | {"knobs": turn_knobs(candidate.table, candidate.target)})

    def is_new(wider: Candidate) -> bool:
        return wider.table.tier == topic.target and not any(find_name(n, wider.table.names) for n in candidate.dropped)

    return await _converse(model, topic, history, is_new)


async def _converse(model: Model, topic: Topic, history: str, good: Callable[[Candidate], bool]) -> Decision[Candidate]:
    task = f"Topic:\n{fence('topic', topic.text)}\nLanguage: {topic.language}\nShape: {SHAPES[topic.target]}"
    messages = [Message("system", prompt("design")), Message("user", f"{task}\n\n{history}".strip())]
    usage, best, fault = Usage(), None, ""
    for _ in range(_TRIES):
        found, reply = await _ask(model, messages, _Design)
        usage += reply.worth
        candidate = _candidate(topic, found)
        fault = _fault(candidate)
        if not fault:
            best = candidate if good(candidate) else best
            fault = turn_knobs(candidate.table, topic.target) or ("" if good(candidate) else "It has a lost column.")
        if not fault:
            break
        messages += [reply.message, Message("user", f"{fault} Reply with the whole JSON object again.")]
    return Decision(best, fault or f"designed as {candidate.table.tier}", usage)


def _candidate(topic: Topic, found: _Design) -> Candidate:
    columns = tuple(Column(name=" ".join(one.name.split()), volatile=one.volatile) for one in found.columns)
    key = tuple(dict.fromkeys(find_name(name, (column.name for column in columns)) or name for name in found.key))
    table = Table(columns=columns, key=key, rows=())
    shared = topic.model_dump(exclude={"text"})
    return Candidate(template=found.question.strip(), table=table, topic=topic.text, **shared)


def _fault(candidate: Candidate) -> str:
    table = candidate.table
    if not all(table.names) or len(set(map(name_key, table.names))) < len(table.names) or "|" in "".join(table.names):
        return "Each column needs a name of its own, without a | in it."
    if not table.key or not set(table.key) < set(table.names):
        return "The key must be one or two of the columns, and leave at least one attribute."
    if set(placeholders(candidate.template)) != {"columns", "as_of"}:
        return "The question must hold the placeholders {columns} and {as_of}, and no other."
    if not is_in(candidate.wording, candidate.language):
        return f"The question is not in the language asked for ({candidate.language})."
    return ""


async def _ask(model: Model, messages: list[Message], form: type[R]) -> tuple[R, Reply]:
    return await ask_for(form, model, Request(tuple(messages), scope="build/design"))
