"""The single model calls of a deep build: a prompt file, an input, and a JSON reply that fits a schema."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar

from transect.build.prompts import prompt
from transect.build.stages import StageResult
from transect.errors import ServiceError
from transect.models.prices import estimate_tokens
from transect.models.protocol import Message, Model, ReplyError, Request
from transect.models.session import Models
from transect.models.structured import ask_for
from transect.records import Record, Usage, object_schema

R = TypeVar("R", bound=Record)
T = TypeVar("T")
STRING = {"type": "string"}
BOOLEAN = {"type": "boolean"}


def one_of(names: Sequence[str]) -> dict[str, Any]:
    """The JSON schema of a choice among these names."""
    return {"type": "string", "enum": list(names)}


async def ask(
    model: Model,
    prompt_name: str,
    user_text: str,
    reply_type: type[R],
    fields: Mapping[str, dict[str, Any]],
    *,
    private: bool = False,
    check: Callable[[R], bool] = lambda _: True,
) -> tuple[R, Usage]:
    """Send the named prompt and `user_text`, and parse the reply.

    `fields` are the JSON schemas of the reply's fields, in the order wanted. A `private` request is never cached, and
    no error quotes it.
    """
    messages = (Message("system", prompt(prompt_name), ends_prefix=True), Message("user", user_text))
    request = Request(messages, schema=object_schema(**fields), private=private)
    parsed, reply = await ask_for(reply_type, model, request, check)
    return parsed, reply.worth


def drop_on_refusal(work: Callable[[T], Awaitable[StageResult[R]]]) -> Callable[[T], Awaitable[StageResult[R]]]:
    """Wrap a stage's work so that a model's refusal drops the candidate.

    A real log holds queries that a model will always refuse. As failures, they would keep a build from ever finishing.
    """

    @wraps(work)
    async def attempt(item: T) -> StageResult[R]:
        try:
            return await work(item)
        except ServiceError as error:
            if error.kind != "refusal":
                raise
            return StageResult(None, "the model refused", error.reply.usage if isinstance(error, ReplyError) else None)

    return attempt


def call_planner(
    models: Models, model: Model, prompt_name: str, input_tokens: int, output_tokens: int
) -> Callable[[int], None]:
    """For a dry run: plan one call for each candidate, with about this many tokens besides the prompt."""
    tokens = estimate_tokens(prompt(prompt_name)) + input_tokens
    return lambda calls: models.plan(model, calls=calls, input_tokens=tokens, output_tokens=output_tokens)
