"""Convert between Transect's messages and pydantic-ai's."""

import json
from collections.abc import Collection, Sequence
from functools import cache

from pydantic import TypeAdapter
from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from transect.models.attachments import message_parts
from transect.models.protocol import Message, Request, ToolCall
from transect.models.providers.base import read_arguments, without_surrogates
from transect.records import Attachment


def to_history(messages: Sequence[Message], breakpoints: Collection[str]) -> list[ai.ModelMessage]:
    """The messages as a pydantic-ai history. Consecutive user messages become one turn.

    `breakpoints` names the roles after which the provider accepts a cache breakpoint. A turn that holds a breakpoint
    or a file stays in parts, and any other is joined into one text.
    """
    history: list[ai.ModelMessage] = []
    parts: list[ai.ModelRequestPart] = []
    turn: list[ai.UserContent] = []

    def end_turn() -> None:
        if turn:
            texts = [item for item in turn if isinstance(item, str)]
            parts.append(ai.UserPromptPart(turn.copy() if len(texts) < len(turn) else "\n\n".join(texts)))
            turn.clear()

    for message in messages:
        text = without_surrogates(message.text)
        if message.role == "user":
            turn.extend(_to_content(part) for part in message_parts(message) if part or not message.attachments)
        else:
            end_turn()
        if message.role == "system":
            parts.append(ai.SystemPromptPart(text))
        elif message.role == "tool" and message.answers:
            parts.append(ai.ToolReturnPart(message.answers.name, text, message.answers.id))
        elif message.role == "assistant":
            if parts:
                history.append(ai.ModelRequest(parts))
            parts = []
            history.append(_to_response(message))
        if message.ends_prefix and message.role in breakpoints:
            turn.append(ai.CachePoint())
    end_turn()
    return [*history, ai.ModelRequest(parts)] if parts else history


def _to_content(part: str | Attachment) -> ai.UserContent:
    if isinstance(part, str):
        return without_surrogates(part)
    return ai.BinaryContent(part.data, media_type=part.media_type)


def to_parameters(request: Request) -> ModelRequestParameters:
    """The request's tools and schema, in pydantic-ai's form."""
    tools = [
        ToolDefinition(name=t.name, description=t.description, parameters_json_schema=dict(t.parameters), strict=False)
        for t in request.tools
    ]
    if request.schema is None:
        return ModelRequestParameters(function_tools=tools)
    shape = OutputObjectDefinition(json_schema=dict(request.schema), name="reply")
    return ModelRequestParameters(function_tools=tools, output_mode="native", output_object=shape)


def from_response(response: ai.ModelResponse) -> Message:
    """The assistant's message in a pydantic-ai response."""
    calls = tuple(
        ToolCall(call.tool_call_id, call.tool_name, read_arguments(call.args)) for call in response.tool_calls
    )
    plain = all(isinstance(part, ai.TextPart) and not (part.id or part.provider_details) for part in response.parts)
    return Message(
        "assistant", without_surrogates(response.text or ""), calls, native="" if plain else _to_native(response)
    )


def _to_native(response: ai.ModelResponse) -> str:
    # Without timestamps: it becomes part of the next request, and so of that request's cache key.
    parts = _parts().dump_python(list(response.parts), exclude_none=True, exclude={"__all__": {"timestamp"}})
    return json.dumps({"provider": response.provider_name, "model": response.model_name, "parts": parts}, default=str)


def _to_response(message: Message) -> ai.ModelResponse:
    native = json.loads(message.native or "{}")
    if "parts" in native:
        kept = _parts().validate_python(native["parts"])
        response = ai.ModelResponse(kept, provider_name=native["provider"], model_name=native["model"])
        if (response.text or "") == message.text and len(response.tool_calls) == len(message.tool_calls):
            return response  # otherwise the caller has edited the message
    parts: list[ai.ModelResponsePart] = [ai.TextPart(without_surrogates(message.text))] if message.text else []
    parts += [ai.ToolCallPart(call.name, dict(call.arguments or {}), call.id) for call in message.tool_calls]
    return ai.ModelResponse(parts)


@cache
def _parts() -> TypeAdapter[list[ai.ModelResponsePart]]:
    return TypeAdapter(list[ai.ModelResponsePart])
