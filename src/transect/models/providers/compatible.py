"""Chat Completions at a compatible server (vLLM, llama.cpp, Ollama, a gateway), posted without a client library.

Such servers leave out fields that pydantic-ai requires. They can also answer hundreds of calls a second, and
pydantic-ai over OpenAI's client takes several times the CPU for each.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import httpx2
from pydantic_core import to_json

from transect.models.attachments import message_parts
from transect.models.errors import from_status
from transect.models.protocol import Message, Request, ToolCall
from transect.models.providers.base import (
    NO_KEY,
    ProviderClient,
    ProviderReply,
    read_arguments,
    read_finish_reason,
    without_surrogates,
)
from transect.models.providers.usage import chat_tokens
from transect.models.spec import ModelSpec
from transect.records import Attachment

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "transect"}
_REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
_OPENAI_REASONING_MODEL = re.compile(r"(openai/)?(o\d|gpt-([5-9]|\d\d)(?!-turbo))")
_OPENAI_BREAKPOINT_MODEL = re.compile(r"([\w-]+/)*gpt-(5\.([6-9]|\d\d)|[6-9])")  # from GPT-5.6
# Many servers treat a chat template's control tokens inside a message as real, so a page or a report could forge a
# turn (prompt injection). A zero-width joiner is inserted into them in requests, and removed again from replies.
_CONTROL = r"(?=[|｜][\w▁]{1,64}[|｜]?>|\w{1,32}\|>|(?:start|end)_of_turn>|/?(?:INST|SYSTEM_PROMPT)\])"
_CONTROL_TOKENS = [(opening, re.compile(re.escape(opening) + _CONTROL)) for opening in "<["]
_INSERTED_JOINER = re.compile(rf"\u200d(?<=[<\[].){_CONTROL}")


class CompatibleClient(ProviderClient):
    """The client for an OpenAI-compatible server."""

    def __init__(self, spec: ModelSpec, parameters: Mapping[str, Any], timeout: float) -> None:
        super().__init__(spec, parameters, timeout)
        self._url = httpx2.URL(f"{spec.url}/chat/completions")
        self._headers = httpx2.Headers({"Authorization": f"Bearer {spec.key or NO_KEY}", **_HEADERS})
        self._breakpoint = _cache_breakpoint(spec.model)

    async def _exchange(self, request: Request, parameters: dict[str, Any]) -> ProviderReply:
        breakpoint_field = self._breakpoint
        response = await self._post(request, parameters)
        if response.status_code in (400, 422) and any(name in response.text for name in breakpoint_field):
            self._breakpoint = {}  # this gateway does not know the field
            response = await self._post(request, parameters)
        if not response.is_success:
            raise from_status(response.status_code, _error_body(response), response.headers, self._spec)
        body = response.json()
        if failure := body.get("error"):  # gateways report an upstream failure inside a 200
            code = failure.get("code") if isinstance(failure, dict) else None
            raise from_status(
                code if isinstance(code, int) and code >= 400 else 502, failure, response.headers, self._spec
            )
        choice = body["choices"][0]
        reasons = choice.get("finish_reason"), choice.get("native_finish_reason")
        return ProviderReply(
            _from_message(choice["message"]),
            str(body.get("model") or self._spec.model),
            chat_tokens(body.get("usage") or {}),
            "refusal" if choice["message"].get("refusal") else read_finish_reason(*reasons),
            None,
        )

    async def _post(self, request: Request, parameters: Mapping[str, Any]) -> httpx2.Response:
        content = to_json(self._body(request, parameters))
        posted = httpx2.Request("POST", self._url, headers=self._headers, content=content)
        return await self._transport.handle_async_request(posted)

    def _body(self, request: Request, parameters: Mapping[str, Any]) -> dict[str, Any]:
        body = {"model": self._spec.model, "messages": _to_messages(request.messages, self._breakpoint), **parameters}
        if _OPENAI_REASONING_MODEL.match(self._spec.model):  # behind a gateway; other servers expect max_tokens
            if "max_tokens" in body:
                body["max_completion_tokens"] = body.pop("max_tokens")
            if body.get("reasoning_effort") != "none":
                body = {name: value for name, value in body.items() if name not in ("temperature", "top_p")}
        if request.tools:
            functions = (
                {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
                for tool in request.tools
            )
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        if request.schema is not None:
            shape = {"name": "reply", "schema": dict(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        extra: dict[str, Any] = body.pop("extra_body", {})
        return body | extra


def _cache_breakpoint(model: str) -> dict[str, Any]:
    """The field that ends a cached prefix, for a model behind a gateway that caches nothing without one."""
    if _OPENAI_BREAKPOINT_MODEL.match(model):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return {"cache_control": {"type": "ephemeral"}} if "claude-" in model else {}


def _error_body(response: httpx2.Response) -> object:
    try:
        return response.json()
    except ValueError:
        return response.text


def _to_messages(messages: Sequence[Message], breakpoint_field: Mapping[str, Any]) -> list[dict[str, Any]]:
    turns: list[dict[str, Any]] = []
    for message in messages:
        ends_prefix = message.ends_prefix and message.role in ("system", "user")
        content = _to_content(message, breakpoint_field if ends_prefix else {})
        if turns and turns[-1]["role"] == message.role and message.role in ("system", "user"):
            # Many chat templates require that the roles alternate.
            turns[-1]["content"] = _join(turns[-1]["content"], content)
            continue
        kept = json.loads(message.native).get("chat", {}) if message.native else {}
        turn = {"role": message.role, "content": content, **kept.get("message", {})}
        if message.answers:
            turn["tool_call_id"] = message.answers.id
        if message.tool_calls:
            turn["tool_calls"] = [
                _to_call(call) | kept.get("calls", {}).get(call.id, {}) for call in message.tool_calls
            ]
        turns.append(turn)
    return turns


def _to_content(message: Message, breakpoint_field: Mapping[str, Any]) -> str | list[dict[str, Any]]:
    """One text, which every server takes, or parts if there is a file or a cache breakpoint."""
    *parts, last = map(_to_part, message_parts(message))
    return [*parts, {**last, **breakpoint_field}] if parts or breakpoint_field else last["text"]


def _to_part(part: str | Attachment) -> dict[str, Any]:
    if isinstance(part, str):
        text = without_surrogates(part)
        for opening, control in _CONTROL_TOKENS:
            text = control.sub(f"{opening}\u200d", text)
        return {"type": "text", "text": text}
    if part.is_image:
        return {"type": "image_url", "image_url": {"url": part.data_url}}
    return {"type": "file", "file": {"filename": part.file_name, "file_data": part.data_url}}


def _join(first: str | list[dict[str, Any]], second: str | list[dict[str, Any]]) -> str | list[dict[str, Any]]:
    """Two messages' content as one text, or as parts if either is in parts."""
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    parts: list[dict[str, Any]] = []
    for content in (first, second):
        parts += [{"type": "text", "text": content}] if isinstance(content, str) else content
    return parts


def _to_call(call: ToolCall) -> dict[str, Any]:
    arguments = without_surrogates(json.dumps(dict(call.arguments or {}), ensure_ascii=False))
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _from_message(message: dict[str, Any]) -> Message:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    calls, signatures = [], {}
    for number, call in enumerate(message.get("tool_calls") or ()):
        function = call["function"]
        name, arguments = str(function["name"]), read_arguments(function.get("arguments"))
        calls.append(ToolCall(str(call.get("id") or f"call_{number}"), name, arguments))
        if signed := _reasoning(call):  # as on Gemini's compatible endpoint
            signatures[calls[-1].id] = signed
    # Only a turn that calls tools needs its reasoning back, and some servers reject it on any other.
    kept = {"message": _reasoning(message), "calls": signatures} if calls else {}
    native = json.dumps({"chat": kept}) if any(kept.values()) else ""
    return Message("assistant", _INSERTED_JOINER.sub("", without_surrogates(content)), tuple(calls), native=native)


def _reasoning(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: fields[name] for name in _REASONING_FIELDS if fields.get(name)}
