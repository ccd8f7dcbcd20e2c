"""The cache key of a request, and the stored form of a reply. Changing either would invalidate users' caches."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from transect.models.attachments import sent_text
from transect.models.protocol import Message, Reply, Request, ToolCall
from transect.records import Usage

_HIT = Usage(cached_calls=1)


def request_key(model: object, request: Request) -> str:
    """A hash of the model's identity and of everything in the request that can affect the reply."""
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    rest = [tools, request.schema, request.temperature, request.must_answer, request.scope, request.private]
    return messages_key([model, rest], request.messages)


def messages_key(head: object, messages: Sequence[Message]) -> str:
    """A hash of `head` (any JSON value) and the messages."""
    state = hashlib.sha256(json.dumps(head, default=dict).encode())
    for message in messages:
        text = sent_text(message).encode("utf-8", "surrogatepass")
        calls = [_call(call) for call in message.tool_calls]
        frame = [message.role, len(text), calls, message.answers and _call(message.answers), message.native]
        frame += [attachment.sha256 for attachment in message.attachments]
        state.update(json.dumps(frame, default=dict).encode())
        state.update(text)
    return state.hexdigest()[:48]


def to_entry(reply: Reply) -> dict[str, Any]:
    """A reply as the cache stores it."""
    message = reply.message
    return {
        "model": reply.model,
        "text": message.text,
        "tool_calls": [_call(call) for call in message.tool_calls],
        "native": message.native,
        "usage": reply.worth.model_dump(exclude_defaults=True),
    }


def from_entry(entry: dict[str, Any]) -> Reply:
    """The reply in a cache entry."""
    calls = tuple(ToolCall(*call) for call in entry["tool_calls"])
    message = Message("assistant", entry["text"], calls, native=entry["native"])
    return as_cache_hit(Reply(message, entry["model"], Usage.model_validate(entry["usage"])))


def as_cache_hit(reply: Reply) -> Reply:
    """The same reply, billed as a cache hit. Its first cost stays in `original`."""
    return Reply(reply.message, reply.model, _HIT, original=reply.worth)


def _call(call: ToolCall) -> tuple[object, ...]:
    return call.id, call.name, call.arguments
