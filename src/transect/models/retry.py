"""Send one request to one model, with retries. Each attempt waits for the concurrency limits and the budget."""

import gc
import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

from anyio import CapacityLimiter
from tenacity import AsyncRetrying, retry_if_exception_type

from transect.backoff import retry_wait
from transect.errors import ServiceError, StopError
from transect.models.errors import CallError
from transect.models.limits import AdaptiveLimit, OutageDetector
from transect.models.meter import Reservation, UsageMeter
from transect.models.protocol import SAMPLING, Message, Request
from transect.models.spec import ModelSpec
from transect.records import Usage

if TYPE_CHECKING:
    from transect.models.providers.base import ProviderClient, ProviderReply

_MAX_ATTEMPTS = 6
_MAX_ATTEMPTS_UNREACHED = 3  # an address that has never answered is more likely wrong than busy
_MAX_TIMEOUTS = 2  # each may take minutes, and may be billed
_LATE_FAILURE = 25.0  # seconds; a gateway gives up on a long reply after 30 or more, while the model goes on writing
_LOW_REPLY_LIMIT = 4096  # tokens; every model can write this many, so a lower limit is never rejected as too high


@dataclass
class _Attempts:
    """What has happened to one request so far."""

    failures: int = 0
    timeouts: int = 0
    successes_before: int = 0  # the model's, when this request was first sent


class RetryingClient:
    """Calls one model. `shared_limit` is the concurrency limit over all models, and `note` adds a line to the bill."""

    def __init__(
        self,
        spec: ModelSpec,
        parameters: Mapping[str, Any],
        *,
        timeout: float,
        shared_limit: CapacityLimiter,
        meter: UsageMeter,
        note: Callable[[str], None],
    ) -> None:
        self._spec = spec
        self._parameters = parameters
        self._timeout = timeout
        self._shared_limit = shared_limit
        self._meter = meter
        self._note = note
        self._limit = AdaptiveLimit(int(shared_limit.total_tokens))
        self._outages = OutageDetector()
        self._provider: ProviderClient | None = None
        self._stopped: tuple[str, str] | None = None  # the message and kind of the error that stopped the command
        self._schema_rejected = False
        self._rejected_limit = math.inf  # the lowest of the budget's limits on a reply that the server has rejected
        self._sent_parameters: dict[float | None, Mapping[str, Any]] = {}  # by temperature

    @property
    def provider(self) -> "ProviderClient":
        """The provider's client. It is made on first use, because importing its library takes seconds."""
        if self._provider is None:
            gc_was_enabled = gc.isenabled()
            gc.disable()  # the import creates almost no garbage, so garbage collection only slows it down
            try:
                self._provider = _provider_class(self._spec)(self._spec, self._parameters, self._timeout)
            finally:
                if gc_was_enabled:
                    gc.enable()
        return self._provider

    async def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        if provider := self._provider:
            self._provider = None
            await provider.close()

    async def parameters_sent(self, temperature: float | None) -> Mapping[str, Any]:
        """The parameters that are sent with a request of this temperature. Any that are not get a note on the bill."""
        if temperature not in self._sent_parameters:
            wanted = {**self._parameters, **({} if temperature is None else {"temperature": temperature})}
            sent = {name: value for name, value in wanted.items() if name not in SAMPLING}
            if len(sent) < len(wanted):  # only the provider's library knows, and loading it is slow
                sent |= await self.provider.sampling_parameters(temperature)
            if ignored := [name for name in wanted if name not in sent]:
                self._note(f"{self._spec.name} does not take {' or '.join(ignored)}, so its own default was used.")
            self._sent_parameters[temperature] = sent
        return self._sent_parameters[temperature]

    async def call(self, request: Request) -> tuple["ProviderReply", Usage]:
        """The provider's reply, billed but not yet validated. Raises `ServiceError` when it gives up."""
        await self.parameters_sent(request.temperature)
        # There is no `stop` condition: `_handle_error` gives up by raising an error that is not retried.
        retrying = AsyncRetrying(retry=retry_if_exception_type(CallError), wait=retry_wait)
        async with self._limit.open_requests:
            return await retrying(self._attempt, request, _Attempts())

    async def _attempt(self, request: Request, attempts: _Attempts) -> tuple["ProviderReply", Usage]:
        async with self._limit.attempt(), self._shared_limit:
            if self._stopped:
                raise StopError(*self._stopped)
            if not attempts.failures:
                attempts.successes_before = self._limit.successes
            try:
                return await self._send_with_schema_fallback(request)
            except CallError as error:
                self._handle_error(error, request, attempts)  # inside the limit, so that no call follows a stop
                raise

    async def _send_with_schema_fallback(self, request: Request) -> tuple["ProviderReply", Usage]:
        """Once the server has rejected a JSON schema, schemas go into the prompt instead."""
        if not request.schema:
            return await self._send(request)
        if not self._schema_rejected:
            try:
                return await self._send(request)
            except CallError as error:
                if not error.about_schema:
                    raise
            self._schema_rejected = True
            self._note(f"{self._spec.name} is not known to take JSON schemas, so its prompts state them.")
        return await self._send(_with_schema_in_prompt(request))

    async def _send(self, request: Request) -> tuple["ProviderReply", Usage]:
        """Send within the budget. A reply that the budget's limit cut off is paid for, dropped and asked for again.

        The caller never sees such a reply, which would otherwise be graded as the system's own.
        """
        provider, min_output = self.provider, 0
        while True:
            async with self._meter.reserve(request, min_output) as reservation:
                if self._stopped:  # while this call waited for the budget
                    raise StopError(*self._stopped)
                started = time.monotonic()
                received, limit = await self._send_with_limit(provider, request, reservation)
                self._limit.record_success()
                self._outages.record_success()
                usage = self._meter.record(request, received, time.monotonic() - started)
            if limit is None or not _was_cut_at(limit, received):
                return received, usage
            self._note(f"The budget cut off replies of {self._spec.name}. They are on the bill, and were not used.")
            min_output = 2 * limit

    async def _send_with_limit(
        self, provider: "ProviderClient", request: Request, reservation: Reservation
    ) -> tuple["ProviderReply", int | None]:
        """The reply, and the budget's limit on it if one was sent.

        A server rejects a limit that is above the model's own, or above the room in its context. None is then needed.
        """
        limit = reservation.max_tokens
        if limit is None or limit >= min(self._rejected_limit, provider.max_output_tokens):
            return await self._send_once(provider, request, reservation, None), None
        try:
            return await self._send_once(provider, request, reservation, limit), limit
        except CallError as error:
            if error.kind not in ("request", "too-long") or (error.about_schema and request.schema):
                raise
            if error.kind == "request" and limit < _LOW_REPLY_LIMIT:
                if "token" in error.detail.lower():  # the budget pays for less than the model's minimum
                    raise self._meter.stop() from None
                raise
            depends_on_request = error.kind == "too-long"
        received = await self._send_once(provider, request, reservation, None)
        if not depends_on_request:
            self._rejected_limit = min(self._rejected_limit, limit)
        self._note(f"{self._spec.name} rejected the budget's limit on a reply's length, so only its own applied.")
        return received, None

    async def _send_once(
        self, provider: "ProviderClient", request: Request, reservation: Reservation, limit: int | None
    ) -> "ProviderReply":
        started = time.monotonic()
        try:
            return await provider.send(request, limit)
        except CallError as error:
            if error.kind in ("network", "server") and time.monotonic() - started >= _LATE_FAILURE:
                error.reply_lost = True
            self._meter.record_failure(error, reservation)
            raise

    def _handle_error(self, error: CallError, request: Request, attempts: _Attempts) -> None:
        """Return if the request should be tried again. Otherwise raise `ServiceError`, or `StopError`."""
        if error.action != "retry":
            # Once other calls have succeeded, a rejected parameter concerns this request alone.
            affects_all = error.kind != "request" or not self._limit.successes
            self._give_up(error, request, stop=error.action == "stop" and affects_all)
        attempts.failures += 1
        self._limit.record_failure(error)
        if error.kind == "timeout":
            attempts.timeouts += 1
            if self._outages.record_timeout(request):
                self._give_up(error, request, stop=True)
        never_reached = error.unreachable and not self._limit.successes
        allowed = _MAX_ATTEMPTS_UNREACHED if never_reached else _MAX_ATTEMPTS
        if attempts.failures >= allowed or attempts.timeouts >= _MAX_TIMEOUTS:
            error.summary += f", after {attempts.failures} attempts"
            none_succeeded = self._limit.successes == attempts.successes_before
            self._give_up(error, request, stop=none_succeeded and self._outages.record_failure(request, error))

    def _give_up(self, error: CallError, request: Request, *, stop: bool) -> NoReturn:
        message = error.describe(self._spec, private=request.private)
        if not stop:
            raise ServiceError(message, error.kind) from None
        self._stopped = (message, error.kind)
        self._limit.end_pause()
        raise StopError(*self._stopped) from None


def _was_cut_at(limit: int, received: "ProviderReply") -> bool:
    """Whether this limit cut the reply off, and not a lower one of the server's. Without a count, it may have."""
    return received.ending == "cut-off" and (not received.tokens.output or received.tokens.output >= 0.9 * limit)


def _provider_class(spec: ModelSpec) -> "type[ProviderClient]":
    # OpenRouter's names are MAKER/NAME, so a bare name at another address belongs to a compatible server.
    if not spec.at_vendor and (
        spec.provider == "openai-chat" or (spec.provider == "openrouter" and "/" not in spec.model)
    ):
        from transect.models.providers.compatible import CompatibleClient

        return CompatibleClient
    from transect.models.providers.vendors import VendorClient

    return VendorClient


def _with_schema_in_prompt(request: Request) -> Request:
    text = f"Reply with JSON alone, in the shape of this JSON schema:\n{json.dumps(request.schema, default=dict)}"
    return replace(request, schema=None, messages=(*request.messages, Message("user", text)))
