"""The `Model` that callers get. It decides where a reply comes from, and whether it is one worth keeping."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from transect.concurrency import run_sync
from transect.errors import InputError, ServiceError
from transect.models.batch import DISCOUNT, BatchResults, BatchWriter
from transect.models.cache_key import from_entry, request_key, reused, to_entry
from transect.models.errors import Fault
from transect.models.meter import Meter
from transect.models.prices import request_tokens
from transect.models.protocol import Reply, ReplyError, Request
from transect.models.retry import Caller
from transect.models.spec import Spec
from transect.records import Usage
from transect.store.cache import CallCache

if TYPE_CHECKING:
    from transect.models.providers.base import Arrival

Accept = Callable[[Reply], bool] | None
# Ollama cuts a prompt to its context without a word, and then reports one of these sizes.
_CONTEXT_SIZES = {2**power - less for power in range(11, 18) for less in (0, 1)}


@dataclass
class Sources:
    """Where one command's replies come from, besides live calls."""

    offline: bool
    cache: CallCache | None
    results: BatchResults | None
    writer: BatchWriter | None
    flights: dict[str, "asyncio.Future[Reply | ServiceError | None]"] = field(default_factory=dict)
    pending: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Door:
    spec: Spec
    parameters: Mapping[str, Any]
    context: int | None
    meter: Meter
    caller: Caller
    sources: Sources

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def endpoint(self) -> str:
        return "" if self.spec.at_vendor else self.spec.url

    def parameters_sent(self, temperature: float | None = None) -> Mapping[str, Any]:
        if self.sources.offline and not (self.sources.results or self.sources.writer):
            return self.parameters  # a dry run signs nothing, and must not need the provider's library
        return run_sync(self.caller.parameters_sent(temperature))

    def keep(self, replies: Sequence[tuple[Request, Reply]]) -> None:
        entries = {self._key(request): to_entry(reply) for request, reply in replies if not request.private}
        if self.sources.cache and entries:
            self.sources.cache.put(entries)

    def cached(self, request: Request) -> Reply | None:
        return self._look_up(self._key(request), request)

    async def ask(self, request: Request, *, accept: Accept = None) -> Reply:
        key, flights = self._key(request), self.sources.flights
        if not self.sources.cache:  # then no call is shared either, or the bill would depend on timing
            return await self._fetch(key, request, accept)
        outcome: Reply | ServiceError | None = self._look_up(key, request)
        while True:
            if isinstance(outcome, Reply) and (accept is None or accept(outcome)):
                self.meter.spent += outcome.usage
                return outcome
            if isinstance(outcome, ReplyError):
                raise ReplyError(str(outcome), outcome.kind, reused(outcome.reply))
            if isinstance(outcome, ServiceError):
                raise type(outcome)(str(outcome), outcome.kind)
            if key not in flights:
                break
            outcome = await asyncio.shield(flights[key])  # the same request is on its way: share its call

        flight = flights[key] = asyncio.get_running_loop().create_future()
        outcome = None
        try:
            reply = await self._fetch(key, request, accept)
            if not request.private:
                self.sources.cache.put({key: to_entry(reply)})
            outcome = reused(reply)
        except ServiceError as error:
            outcome = error
            raise
        finally:
            del flights[key]
            flight.set_result(outcome)
        return reply

    def _key(self, request: Request) -> str:
        return request_key([self.spec.identity, sorted(self.parameters.items())], request)

    def _look_up(self, key: str, request: Request) -> Reply | None:
        entry = self.sources.cache.get(key) if self.sources.cache and not request.private else None
        if entry is None:
            return None
        if self.sources.results:
            self.sources.results.known(key)
        return from_entry(entry)

    async def _fetch(self, key: str, request: Request, accept: Accept) -> Reply:
        if self.context and (length := request_tokens(request)) > self.context:
            problem = f"the request has about {length:,} tokens, and the context holds {self.context:,}"
            raise ServiceError(f"{self.name}: {problem}. Transect never cuts a text to fit.", "too-long")
        if self.sources.offline:
            return await self._fetch_offline(key, request, accept)
        if self.sources.cache and not request.private:
            self.sources.cache.prepare()
        arrival, usage = await self.caller.call(request)
        try:
            return self._checked(request, arrival, usage, accept)
        except ReplyError as error:
            if error.kind != "unreadable":
                raise
        arrival, more = await self.caller.call(request, again=True)
        return self._checked(request, arrival, usage + more, accept)

    async def _fetch_offline(self, key: str, request: Request, accept: Accept) -> Reply:
        results, writer, pending = self.sources.results, self.sources.writer, self.sources.pending
        if request.private and (results or writer):
            raise InputError("a batch file would hold private text in the clear", remedy="Leave out the batch options.")
        failure = None
        for result in results.take(key) if results and key not in pending else ():
            try:
                return await self._from_batch(request, result, accept)
            except ServiceError as error:
                failure = failure or error
        if failure and (not writer or failure.kind == "too-long"):
            raise failure
        if key not in pending or not (writer or self.sources.cache):
            pending.add(key)
            self.meter.plan_request(request, DISCOUNT if writer else 1.0)
            if writer:
                await self.caller.parameters_sent(request.temperature)
                writer.add(key, *await self.caller.wire.render(request))
        reason = "waits in the batch file" if writer else "is not in the batch" if results else "was not sent (dry run)"
        raise ServiceError(f"{self.name}: the call {reason}.", "pending")

    async def _from_batch(self, request: Request, result: tuple[int, object], accept: Accept) -> Reply:
        try:
            arrival = await self.caller.wire.read(request, *result)
        except Fault as fault:
            fault.summary += ", in the batch"
            raise ServiceError(fault.describe(self.spec, private=False), fault.kind) from None
        return self._checked(request, arrival, self.meter.record(request, arrival, 0.0, DISCOUNT), accept)

    def _checked(self, request: Request, arrival: "Arrival", usage: Usage, accept: Accept) -> Reply:
        reply = Reply(arrival.message, arrival.model, usage)
        read = arrival.tokens.input
        if not self.spec.at_vendor and read in _CONTEXT_SIZES and request_tokens(request) > 1.25 * read:
            kind, problem = "too-long", f"the server cut the request to {read:,} tokens. Give it a larger context"
        elif arrival.ending == "cut-off":
            kind, problem = "cut-off", "the reply was cut off at its length limit. A higher max_tokens may help"
        elif arrival.ending == "refusal":
            kind, problem = "refusal", "the model refused"
        elif not reply.text.strip() and not reply.message.tool_calls:
            kind, problem = "unreadable", "the reply was empty"
        elif accept and not accept(reply):
            start = "" if request.private else f" It begins: {self.spec.scrub(reply.text)[:120]!r}"
            kind, problem = "unreadable", f"the reply could not be read.{start}".rstrip(".")
        else:
            return reply
        raise ReplyError(f"{self.name}: {problem}.", kind, reply)
