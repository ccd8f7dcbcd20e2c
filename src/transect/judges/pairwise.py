"""The pairwise judge: which of two answers is better? It is not told which system wrote either."""

from typing import Literal, NamedTuple, get_args

from transect.judges.ask import prompt
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Request
from transect.models.structured import ask_parsed, json_reply
from transect.records import Attachment, object_schema

Winner = Literal["first", "second", "tie"]
_SCHEMA = object_schema(explanation={"type": "string"}, winner={"type": "string", "enum": list(get_args(Winner))})


class PairVerdict(NamedTuple):
    """Which of two answers is better, by the order in which they were shown."""

    winner: Winner
    explanation: str


async def judge_pair(
    model: Model, question: str, first: str, second: str, *, pass_: int = 0, attachments: tuple[Attachment, ...] = ()
) -> PairVerdict:
    """Judge the two answers in this order. Raises `ServiceError` if the call fails."""
    if not (first.strip() and second.strip()):
        return PairVerdict("first" if first.strip() else "second" if second.strip() else "tie", "An answer is empty.")
    shown = "\n\n".join((fence("question", question), fence("first", first), fence("second", second)))
    messages = (Message("system", prompt("pairwise")), Message("user", shown, attachments=attachments))
    request = Request(messages, schema=_SCHEMA, scope=f"pass {pass_}")
    verdict, _ = await ask_parsed(model, request, _parse)
    return verdict


def _parse(text: str) -> PairVerdict | None:
    fields = json_reply(text)
    named = str(fields.get("winner")).strip().lower() if isinstance(fields, dict) else ""
    for winner in get_args(Winner):
        if winner == named:
            return PairVerdict(winner, str(fields.get("explanation") or ""))
    return None
