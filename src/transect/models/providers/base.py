"""The base class of the providers' clients, and the helpers that they share."""

import asyncio
import json
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import httpx2

from transect.errors import InputError
from transect.models.errors import CallError, as_media_error, from_exception
from transect.models.prices import Tokens
from transect.models.protocol import SAMPLING, Message, Request
from transect.models.providers.transport import Transport, local_handler, responses_seen
from transect.models.providers.usage import reported_tokens
from transect.models.spec import ModelSpec

NO_KEY = "none"  # the libraries require a key, and would otherwise look for other credentials
_FAILED = ("abort", "error", "failed", "cancelled", "schema_enforcement_failed", "server_timeout")  # finish reasons


class ProviderReply(NamedTuple):
    """A reply as the provider gave it, before it is billed and validated."""

    message: Message
    model: str
    tokens: Tokens
    ending: str  # "" for a whole reply, or else "cut-off", "too-long" or "refusal"
    cost: float | None  # where the provider states it


class ProviderClient(ABC):
    """Makes single attempts at calls to one model. A subclass implements `_exchange`."""

    def __init__(self, spec: ModelSpec, parameters: Mapping[str, Any], timeout: float) -> None:
        self._spec = spec
        self._parameters = parameters
        self._timeout = timeout
        self._transport = Transport(spec)
        self.max_output_tokens: float = math.inf  # the limit on a reply that is sent when nobody sets one

    @abstractmethod
    async def _exchange(self, request: Request, parameters: dict[str, Any]) -> ProviderReply:
        """Post the request and read the reply. An HTTP error raises `CallError`."""

    async def close(self) -> None:
        await self._transport.aclose()

    async def send(self, request: Request, max_tokens: int | None = None) -> ProviderReply:
        """Make one attempt. Any failure raises `CallError`, with the usage that the response reported."""
        responses: list[httpx2.Response] = []
        before = responses_seen.set(responses)
        try:
            async with asyncio.timeout(self._timeout):
                return await self._exchange(request, self._parameters_for(request, max_tokens))
        except Exception as error:  # a malformed response makes the libraries raise errors of any class
            failure = from_exception(error, self._spec)
            if any(attachment.is_media for message in request.messages for attachment in message.attachments):
                failure = as_media_error(failure)
            failure.tokens = reported_tokens(responses[-1].content) if responses else None
            raise failure from None
        finally:
            responses_seen.reset(before)

    async def render_request(self, request: Request) -> tuple[str, Any]:
        """The batch API's name for the endpoint, and the body that `send` would post."""
        seen: list[httpx2.Request] = []

        def capture(posted: httpx2.Request) -> httpx2.Response:
            seen.append(posted)
            return httpx2.Response(400)

        try:
            await self._send_to(capture, request)
        except CallError as error:
            if not seen:
                raise InputError(error.describe(self._spec, private=request.private)) from None
        path = "/v1/responses" if self._spec.provider == "openai" else "/v1/chat/completions"
        return path, json.loads(seen[0].content)

    async def parse_response(self, request: Request, status: int, body: object) -> ProviderReply:
        """Parse a response from a batch file, as `send` would."""
        content = json.dumps(body).encode()
        headers = {"content-type": "application/json"}
        return await self._send_to(lambda _: httpx2.Response(status, headers=headers, content=content), request)

    async def sampling_parameters(self, temperature: float | None) -> dict[str, Any]:
        """The sampling parameters in the body of a request with this temperature."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sampling parameters")
            _, body = await self.render_request(Request((Message("user", "?"),), temperature=temperature))
        sent = {name.replace("topP", "top_p"): value for name, value in body.get("generationConfig", body).items()}
        return {name: sent[name] for name in SAMPLING if sent.get(name) is not None}

    def _parameters_for(self, request: Request, max_tokens: int | None) -> dict[str, Any]:
        parameters = dict(self._parameters)
        if max_tokens is not None:
            parameters["max_tokens"] = max_tokens
        if request.temperature is not None:
            parameters["temperature"] = request.temperature
        if request.must_answer and request.tools:
            parameters["tool_choice"] = "none"
        return parameters

    async def _send_to(self, handler: Callable[[httpx2.Request], httpx2.Response], request: Request) -> ProviderReply:
        before = local_handler.set(handler)
        try:
            return await self.send(request)
        finally:
            local_handler.reset(before)


def read_finish_reason(*reasons: object) -> str:
    """Map any server's finish reason to "", "cut-off", "too-long" or "refusal"."""
    if "model_context_window_exceeded" in reasons:
        return "too-long"
    if any(reason in _FAILED for reason in reasons):
        raise CallError("server", "retry", "the provider failed in the middle of its reply")
    if any(reason in ("content_filter", "refusal") for reason in reasons):
        return "refusal"
    return (
        "cut-off" if any(reason in ("length", "max_tokens", "model_length", "incomplete") for reason in reasons) else ""
    )


def read_arguments(given: object) -> dict[str, Any] | None:
    """A tool call's arguments, or None if they are not a JSON object."""
    try:
        arguments = json.loads(given.strip() or "{}", strict=False) if isinstance(given, str) else given or {}
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def without_surrogates(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot encode. Truncated JSON leaves them in pages and reports."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
