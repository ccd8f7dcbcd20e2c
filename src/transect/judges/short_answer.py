"""The judge of short answers: does one reply give the gold's value, or which items of the gold's set?

A call holds one reply only, and its ruling applies to that reply only. So nothing that one system writes can change
the score of another.
"""

import json
from functools import partial
from typing import NamedTuple

from pydantic import StrictBool

from transect.judges.ask import prompt
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Request
from transect.models.structured import ask_parsed, read_as
from transect.records import Record, ShortAnswer, Task, Usage, digest, object_schema
from transect.short_answers.sets import Item

_TEXT, _BOOLEAN = {"type": "string"}, {"type": "boolean"}
_VALUE_SCHEMA = object_schema(explanation=_TEXT, attempted=_BOOLEAN, same=_BOOLEAN)
_SET_SCHEMA = object_schema(
    explanation=_TEXT,
    attempted=_BOOLEAN,
    items={"type": "array", "items": object_schema(item=_TEXT, found=_BOOLEAN)},
    extra={"type": "array", "items": _TEXT},
)
_PROMPTS = {"value": "short_value", "set": "short_set", "unsplit set": "short_unsplit_set"}  # by the gold's form
_EXPLANATION_TOKENS = 60


class _ValueReply(Record):
    explanation: str = ""
    attempted: StrictBool = True
    same: StrictBool


class _ItemReply(Record):
    item: str
    found: StrictBool


class _SetReply(Record):
    explanation: str = ""
    attempted: StrictBool = True
    items: tuple[_ItemReply, ...]
    extra: tuple[str, ...]


class ShortVerdict(NamedTuple):
    """A judge's decision on one reply."""

    right: bool
    attempted: bool
    explanation: str
    items: tuple[Item, ...] = ()


def short_prompt_hash() -> str:
    """A hash of everything that this judge is told, for the signature."""
    return digest("".join(prompt(name) for name in ("short_answer", *_PROMPTS.values())))[:8]


async def judge_short_answer(model: Model, task: Task, reply: str) -> tuple[ShortVerdict, Usage]:
    """Ask for the verdict on a reply. Raises ServiceError."""
    gold = task.gold
    assert isinstance(gold, ShortAnswer)
    question = task.full_request + (f"\n\nAs of {task.as_of}." if task.as_of else "")
    parts = [fence("question", question), fence("gold", _gold_text(gold)), fence("reply", reply)]
    is_value = gold.form == "value"
    request = Request(
        (
            Message("system", f"{prompt('short_answer')}\n\n{prompt(_PROMPTS[gold.form])}"),
            Message("user", "\n\n".join(parts), attachments=task.attachments),
        ),
        schema=_VALUE_SCHEMA if is_value else _SET_SCHEMA,
        expected_output=_EXPLANATION_TOKENS + (0 if is_value else len(gold.text)),
    )
    verdict, answered = await ask_parsed(model, request, _parse_value if is_value else partial(_parse_set, gold))
    return verdict, answered.usage


def _gold_text(gold: ShortAnswer) -> str:
    lines = []
    for number, value in enumerate(gold.values, 1):
        lines.append(f"{number}. {value}" if gold.form == "set" else value)
        if aliases := gold.aliases.get(value):
            lines.append(f"Also right: {json.dumps(aliases, ensure_ascii=False)}")
    if gold.tolerance is not None:
        lines.append(f"Tolerance: numbers may differ by {100 * gold.tolerance:g}%, and by no more.")
    return "\n".join(lines)


def _parse_value(text: str) -> ShortVerdict | None:
    said = read_as(_ValueReply, text)
    if said is None or (said.same and not said.attempted):
        return None
    return ShortVerdict(said.same, said.attempted, said.explanation)


def _parse_set(gold: ShortAnswer, text: str) -> ShortVerdict | None:
    """None if the reply contradicts itself, or does not go through the gold's items."""
    said = read_as(_SetReply, text)
    if said is None or not said.items or not all(item.item.strip() for item in said.items):
        return None
    names = gold.values if gold.form == "set" else [item.item for item in said.items]
    found = [item.found for item in said.items]
    if len(names) != len(found) or (any(found) and not said.attempted):
        return None
    extra = [Item("", name, False) for name in dict.fromkeys(said.extra) if name.strip() and said.attempted]
    items = (*(Item(name, "", is_found) for name, is_found in zip(names, found, strict=True)), *extra)
    return ShortVerdict(all(found) and not extra, said.attempted, said.explanation, items)
