"""A blind judge of two answers to one question."""

from typing import Literal, NamedTuple, get_args

from transect.judges.ask import prompt
from transect.judges.fence import fence
from transect.models.protocol import Message, Model, Request
from transect.models.structured import json_reply
from transect.records import object_schema

Winner = Literal["first", "second", "tie"]
_SCHEMA = object_schema(explanation={"type": "string"}, winner={"type": "string", "enum": list(get_args(Winner))})


class Choice(NamedTuple):
    winner: Winner
    explanation: str


async def choose(model: Model, question: str, first: str, second: str, *, pass_: int = 0) -> Choice:
    """One verdict in one order. Raises `ServiceError` when none can be had."""
    if not (first.strip() and second.strip()):
        return Choice("first" if first.strip() else "second" if second.strip() else "tie", "An answer is empty.")
    shown = "\n\n".join((fence("question", question), fence("first", first), fence("second", second)))
    request = Request(
        (Message("system", prompt("pairwise")), Message("user", shown)), schema=_SCHEMA, scope=f"pass {pass_}"
    )
    choice = _read((await model.ask(request, accept=lambda reply: _read(reply.text) is not None)).text)
    assert choice is not None
    return choice


def _read(text: str) -> Choice | None:
    fields = json_reply(text)
    named = str(fields.get("winner")).strip().lower() if isinstance(fields, dict) else ""
    return next((Choice(w, str(fields.get("explanation") or "")) for w in get_args(Winner) if w == named), None)
