"""One attempt at one call, through pydantic-ai. Importing this takes seconds, so only a real call does."""

import asyncio
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelResponse
from pydantic_ai.settings import ModelSettings

from transect.errors import InputError
from transect.models.convert import from_response, to_history, to_parameters
from transect.models.faults import Fault, diagnose
from transect.models.prices import Tokens
from transect.models.protocol import Message, Request
from transect.models.providers import connect, provider_settings
from transect.models.spec import Spec
from transect.models.transport import Connections, diverted

_CONNECT_SECONDS = 10.0
_SAMPLING = {"temperature": "temperature", "top_p": "topP", "seed": "seed"}  # with Gemini's spellings


class Arrival(NamedTuple):
    message: Message
    model: str
    tokens: Tokens
    ending: str  # "" for a whole reply, or else "cut-off" or "refusal"
    cost: float | None  # where the provider states it


class Wire:
    def __init__(self, spec: Spec, parameters: Mapping[str, Any], timeout: float) -> None:
        self._spec = spec
        self._timeout = timeout
        self._settings = provider_settings(spec, parameters)
        limits = httpx2.Timeout(timeout + 1, connect=_CONNECT_SECONDS)  # ours is the one that counts
        self._http = httpx2.AsyncClient(transport=Connections(spec), timeout=limits)
        self._model = connect(spec, self._http)
        self._breakpoints = ["user"] if self._model.profile.get("supports_cache") else []
        if spec.provider == "anthropic":
            self._breakpoints = ["user", "tool"]

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, request: Request) -> Arrival:
        """Raises `Fault`."""
        history = to_history(request.messages, self._breakpoints)
        settings, parameters = self._settings_for(request), to_parameters(request)
        try:
            async with asyncio.timeout(self._timeout):
                response = await model_request(
                    self._model, history, model_settings=settings, model_request_parameters=parameters, instrument=False
                )
        except Exception as error:  # a server that sends nonsense makes the clients raise errors of any class
            fault = diagnose(error, self._spec)
        else:
            return self._arrival(response)
        raise fault  # outside the handler, so that no traceback shows the provider's own words

    async def render(self, request: Request) -> tuple[str, Any]:
        """The path and the body that `send` would post."""
        seen: list[httpx2.Request] = []

        def keep(posted: httpx2.Request) -> httpx2.Response:
            seen.append(posted)
            return httpx2.Response(400)

        try:
            await self._send_to(keep, request)
        except Fault as fault:
            if not seen:
                raise InputError(fault.describe(self._spec, private=request.private)) from None
        return "/v1/responses" if self._spec.provider == "openai" else "/v1/chat/completions", json.loads(
            seen[0].content
        )

    async def ignored(self, request: Request) -> list[str]:
        """The sampling parameters that are set, and that pydantic-ai leaves out since the model would reject them."""
        wanted = [name for name in _SAMPLING if name in self._settings_for(request)]
        if not wanted:
            return []
        _, body = await self.render(Request((Message("user", "?"),), temperature=request.temperature))
        sent = {*body, *body.get("generationConfig", ())}
        return [name for name in wanted if not sent & {name, _SAMPLING[name]}]

    async def read(self, request: Request, status: int, body: object) -> Arrival:
        """What `send` would make of this response."""
        content = json.dumps(body).encode()
        headers = {"content-type": "application/json"}
        return await self._send_to(lambda _: httpx2.Response(status, headers=headers, content=content), request)

    async def _send_to(self, server: Callable[[httpx2.Request], httpx2.Response], request: Request) -> Arrival:
        before = diverted.set(server)
        try:
            return await self.send(request)
        finally:
            diverted.reset(before)

    def _settings_for(self, request: Request) -> ModelSettings:
        settings = self._settings.copy()
        if request.temperature is not None:
            settings["temperature"] = request.temperature
        if self._spec.provider == "anthropic" and settings.keys() & {"temperature", "top_p"}:
            settings["extra_headers"] = {"anthropic-version": "2023-06-01"}  # later versions reject both
        if request.must_answer and request.tools:
            settings["tool_choice"] = "none"
        if request.private and self._spec.provider == "openai":
            settings["openai_store"] = False  # the Responses API keeps calls unless it is told not to
        if self._spec.provider == "anthropic" and any(m.role == "system" and m.ends_prefix for m in request.messages):
            settings["anthropic_cache_instructions"] = True
        return cast(ModelSettings, settings)

    def _arrival(self, response: ModelResponse) -> Arrival:
        details = response.provider_details or {}
        if response.finish_reason == "error" or details.get("finish_reason") in ("abort", "error"):
            raise Fault("server", "retry", "the provider failed in the middle of its reply")
        ending = {"length": "cut-off", "content_filter": "refusal"}.get(response.finish_reason or "", "")
        if details.get("finish_reason") in ("max_tokens", "model_length", "incomplete"):  # other servers' words
            ending = "cut-off"
        used = response.usage
        sent = max(used.input_tokens, used.cache_read_tokens + used.cache_write_tokens)
        tokens = Tokens(sent, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens)
        cost = details.get("cost")
        return Arrival(from_response(response), response.model_name or self._spec.model, tokens, ending, cost)
