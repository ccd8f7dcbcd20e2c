"""A request's cache key, and a reply's form in the cache."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from transect.models.protocol import Message, Reply, Request, ToolCall
from transect.records import Usage

_HIT = Usage(cached_calls=1)


def request_key(model: object, request: Request) -> str:
    """A hash of who is asked (`model`) and of everything that is asked. Changing its recipe empties every cache."""
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    rest = [tools, request.schema, request.temperature, request.must_answer, request.scope, request.private]
    return messages_key([model, rest], request.messages)


def messages_key(head: object, messages: Sequence[Message]) -> str:
    state = hashlib.sha256(json.dumps(head, default=dict).encode())
    for message in messages:
        text = message.text.encode("utf-8", "surrogatepass")
        calls = [_call(call) for call in message.tool_calls]
        frame = [message.role, len(text), calls, message.answers and _call(message.answers), message.native]
        state.update(json.dumps(frame, default=dict).encode())
        state.update(text)
    return state.hexdigest()[:48]


def to_entry(reply: Reply) -> dict[str, Any]:
    message = reply.message
    return {
        "model": reply.model,
        "text": message.text,
        "tool_calls": [_call(call) for call in message.tool_calls],
        "native": message.native,
        "usage": reply.worth.model_dump(exclude_defaults=True),
    }


def from_entry(entry: dict[str, Any]) -> Reply:
    calls = tuple(ToolCall(*call) for call in entry["tool_calls"])
    message = Message("assistant", entry["text"], calls, native=entry["native"])
    return reused(Reply(message, entry["model"], Usage.model_validate(entry["usage"])))


def reused(reply: Reply) -> Reply:
    """The same reply for someone who did not pay for it."""
    return Reply(reply.message, reply.model, _HIT, original=reply.worth)


def _call(call: ToolCall) -> tuple[object, ...]:
    return call.id, call.name, call.arguments
