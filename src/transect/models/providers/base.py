"""One attempt at one call: what is the same for every provider."""

import asyncio
import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import httpx2

from transect.errors import InputError
from transect.models.errors import Fault, from_exception
from transect.models.prices import Tokens
from transect.models.protocol import SAMPLING, Message, Request
from transect.models.providers.transport import Connections, diverted
from transect.models.spec import Spec

NO_KEY = "none"  # the clients insist on one, and would otherwise look for other credentials


class Arrival(NamedTuple):
    message: Message
    model: str
    tokens: Tokens
    ending: str  # "" for a whole reply, or else "cut-off" or "refusal"
    cost: float | None  # where the provider states it


class Wire(ABC):
    def __init__(self, spec: Spec, parameters: Mapping[str, Any], timeout: float) -> None:
        self._spec = spec
        self._parameters = parameters
        self._timeout = timeout
        self._connections = Connections(spec)

    @abstractmethod
    async def _exchange(self, request: Request) -> Arrival:
        """Post the request and read the reply. An HTTP error raises `Fault`."""

    async def close(self) -> None:
        await self._connections.aclose()

    async def send(self, request: Request) -> Arrival:
        """Raises `Fault`, and nothing else."""
        try:
            async with asyncio.timeout(self._timeout):
                return await self._exchange(request)
        except Fault:
            raise
        except Exception as error:  # a server that sends nonsense makes the clients raise errors of any class
            raise from_exception(error, self._spec) from None

    async def render(self, request: Request) -> tuple[str, Any]:
        """The batch API's name for the endpoint, and the body that `send` would post."""
        seen: list[httpx2.Request] = []

        def keep(posted: httpx2.Request) -> httpx2.Response:
            seen.append(posted)
            return httpx2.Response(400)

        try:
            await self._send_to(keep, request)
        except Fault as fault:
            if not seen:
                raise InputError(fault.describe(self._spec, private=request.private)) from None
        path = "/v1/responses" if self._spec.provider == "openai" else "/v1/chat/completions"
        return path, json.loads(seen[0].content)

    async def read(self, request: Request, status: int, body: object) -> Arrival:
        """What `send` would make of this response."""
        content = json.dumps(body).encode()
        headers = {"content-type": "application/json"}
        return await self._send_to(lambda _: httpx2.Response(status, headers=headers, content=content), request)

    async def sampling(self, temperature: float | None) -> dict[str, Any]:
        """The sampling parameters in the body of a request with this temperature."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sampling parameters")
            _, body = await self.render(Request((Message("user", "?"),), temperature=temperature))
        sent = {name.replace("topP", "top_p"): value for name, value in body.get("generationConfig", body).items()}
        return {name: sent[name] for name in SAMPLING if sent.get(name) is not None}

    def _parameters_for(self, request: Request) -> dict[str, Any]:
        parameters = dict(self._parameters)
        if request.temperature is not None:
            parameters["temperature"] = request.temperature
        if request.must_answer and request.tools:
            parameters["tool_choice"] = "none"
        return parameters

    async def _send_to(self, server: Callable[[httpx2.Request], httpx2.Response], request: Request) -> Arrival:
        before = diverted.set(server)
        try:
            return await self.send(request)
        finally:
            diverted.reset(before)


def ending_of(*reasons: object) -> str:
    """What a reply's finish reason means, in any server's words."""
    if any(reason in ("abort", "error", "failed", "cancelled") for reason in reasons):
        raise Fault("server", "retry", "the provider failed in the middle of its reply")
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


def encodable(text: str) -> str:
    """Without halves of surrogate pairs, which cut-off JSON leaves in pages and reports."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
