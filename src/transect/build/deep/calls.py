"""The short calls of a deep build: a prompt, some material, and a reply that fits a schema."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar

from transect.build.prompts import prompt
from transect.build.stages import Decision
from transect.errors import ServiceError
from transect.models.prices import estimate_tokens
from transect.models.protocol import Message, Model, ReplyError, Request
from transect.models.session import Models
from transect.models.structured import ask_for
from transect.records import Record, Usage, object_schema

R = TypeVar("R", bound=Record)
T = TypeVar("T")
TEXT, TRUTH = {"type": "string"}, {"type": "boolean"}


def one_of(names: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(names)}


async def ask(
    model: Model,
    name: str,
    material: str,
    form: type[R],
    fields: Mapping[str, dict[str, Any]],
    *,
    private: bool = False,
    check: Callable[[R], bool] = lambda _: True,
) -> tuple[R, Usage]:
    """Ask with the prompt of this `name`. `fields` are the schemas of the reply's fields, in the order wanted."""
    messages = (Message("system", prompt(name), ends_prefix=True), Message("user", material))
    request = Request(messages, schema=object_schema(**fields), private=private)
    read, reply = await ask_for(form, model, request, check)
    return read, reply.worth


def dropping_refusals(work: Callable[[T], Awaitable[Decision[R]]]) -> Callable[[T], Awaitable[Decision[R]]]:
    """Real traffic holds queries that a model will never work on: as failures, they would keep a build incomplete."""

    @wraps(work)
    async def attempt(item: T) -> Decision[R]:
        try:
            return await work(item)
        except ServiceError as error:
            if error.kind != "refusal":
                raise
            return Decision(None, "the model refused", error.reply.usage if isinstance(error, ReplyError) else None)

    return attempt


def planner(models: Models, model: Model, name: str, read: int, written: int) -> Callable[[int], None]:
    """For a dry run: one call a candidate, with about this many tokens besides the prompt."""
    tokens = estimate_tokens(prompt(name)) + read
    return lambda calls: models.plan(model, calls=calls, input_tokens=tokens, output_tokens=written)
