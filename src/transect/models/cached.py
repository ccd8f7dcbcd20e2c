"""The implementation of `Model`: gets a reply from the cache, a batch file or the provider, and validates it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from transect.concurrency import run_sync
from transect.errors import InputError, ServiceError
from transect.models.batch import DISCOUNT, BatchResults, BatchWriter
from transect.models.cache_key import as_cache_hit, from_entry, request_key, to_entry
from transect.models.errors import CallError
from transect.models.meter import UsageMeter
from transect.models.prices import request_tokens, text_tokens
from transect.models.protocol import Reply, ReplyError, Request
from transect.models.retry import RetryingClient
from transect.models.served import record_served_model
from transect.models.spec import ModelSpec
from transect.models.truncation import was_truncated
from transect.records import Usage
from transect.store.cache import CallCache

if TYPE_CHECKING:
    from transect.models.providers.base import ProviderReply

Accept = Callable[[Reply], bool] | None


@dataclass
class ReplySources:
    """Where one command's replies come from, besides live calls."""

    offline: bool
    cache: CallCache | None
    results: BatchResults | None
    writer: BatchWriter | None
    in_flight: dict[str, "asyncio.Future[Reply | ServiceError | None]"] = field(default_factory=dict)  # by cache key
    pending: set[str] = field(default_factory=set)  # keys of the requests that a dry run or a batch did not send


@dataclass(eq=False)
class CachedModel:
    """One model behind the call cache. The `Model` protocol documents its methods."""

    spec: ModelSpec
    parameters: Mapping[str, Any]
    context: int | None
    meter: UsageMeter
    client: RetryingClient
    sources: ReplySources

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def endpoint(self) -> str:
        return "" if self.spec.at_vendor else self.spec.url

    def parameters_sent(self, temperature: float | None = None) -> Mapping[str, Any]:
        if self.sources.offline and not (self.sources.results or self.sources.writer):
            return self.parameters  # a dry run writes no signature, and must not need the provider's library
        return run_sync(self.client.parameters_sent(temperature))

    def keep(self, replies: Sequence[tuple[Request, Reply]]) -> None:
        entries = {self._key(request): to_entry(reply) for request, reply in replies if not request.private}
        if self.sources.cache and entries:
            self.sources.cache.put(entries)

    def cached(self, request: Request) -> Reply | None:
        reply = self._look_up(self._key(request), request)
        if reply:
            self._record_served_model(reply)
        return reply

    async def ask(self, request: Request, *, accept: Accept = None) -> Reply:
        reply = await self._get_reply(request, accept)
        self._record_served_model(reply)
        return reply

    def _record_served_model(self, reply: Reply) -> None:
        self.meter.answered_by.add(reply.model)
        record_served_model(self, reply)

    async def _get_reply(self, request: Request, accept: Accept) -> Reply:
        key, in_flight = self._key(request), self.sources.in_flight
        if not self.sources.cache:  # then identical calls are not shared either, or the bill would depend on timing
            return await self._fetch(key, request, accept)
        reply = self._look_up(key, request)
        while reply is None or (accept and not accept(reply)):
            if key not in in_flight:
                return await self._fetch_and_share(key, request, accept, self.sources.cache)
            reply = await _shared_reply(in_flight[key])
        self.meter.spent += reply.usage
        return reply

    async def _fetch_and_share(self, key: str, request: Request, accept: Accept, cache: CallCache) -> Reply:
        """Fetch and cache a reply. Identical requests that arrive meanwhile get the same reply or error."""
        shared = self.sources.in_flight[key] = asyncio.get_running_loop().create_future()
        outcome: Reply | ServiceError | None = None
        try:
            reply = await self._fetch(key, request, accept)
            if not request.private:
                await cache.save({key: to_entry(reply)})
            outcome = as_cache_hit(reply)
        except ServiceError as error:
            outcome = error
            raise
        finally:
            del self.sources.in_flight[key]
            shared.set_result(outcome)
        return reply

    def _key(self, request: Request) -> str:
        return request_key([self.spec.identity, sorted(self.parameters.items())], request)

    def _look_up(self, key: str, request: Request) -> Reply | None:
        entry = self.sources.cache.get(key) if self.sources.cache and not request.private else None
        if entry is None:
            return None
        if self.sources.results:
            self.sources.results.mark_matched(key)
        reply = from_entry(entry)
        # An earlier version may have cached the reply to a prompt that the server had cut.
        return None if self._was_truncated(request, reply.worth.input_tokens) else reply

    def _was_truncated(self, request: Request, input_tokens: int) -> bool:
        may_truncate = not self.spec.at_vendor or self.spec.provider == "openrouter"
        return may_truncate and was_truncated(request, input_tokens)

    async def _fetch(self, key: str, request: Request, accept: Accept) -> Reply:
        if self.context and (length := text_tokens(request)) > self.context:
            sizes = f"the request has about {length:,} tokens, and the context holds {self.context:,}"
            raise ServiceError(f"{self.name}: {sizes}. Transect never cuts a text to fit.", "too-long")
        if self.sources.offline:
            return await self._fetch_offline(key, request, accept)
        if self.sources.cache and not request.private:
            self.sources.cache.prepare()
        received, usage = await self.client.call(request)
        try:
            return self._validate(request, received, usage, accept)
        except ReplyError as error:
            if error.kind != "unreadable":
                raise
        received, more = await self.client.call(request)  # an unreadable reply gets one more try
        return self._validate(request, received, usage + more, accept)

    async def _fetch_offline(self, key: str, request: Request, accept: Accept) -> Reply:
        """The reply from the batch results. Without one, the request is estimated and left pending."""
        results, writer = self.sources.results, self.sources.writer
        if request.private and (results or writer):
            raise InputError("a batch file would hold private text in the clear", remedy="Leave out the batch options.")
        if results and key not in self.sources.pending:
            reply = await self._read_batch(results, key, request, accept)
            if reply:
                return reply
        await self._defer(key, request)
        reason = "waits in the batch file" if writer else "is not in the batch" if results else "was not sent (dry run)"
        raise ServiceError(f"{self.name}: the call {reason}.", "pending")

    async def _read_batch(self, results: BatchResults, key: str, request: Request, accept: Accept) -> Reply | None:
        """The latest usable result. A failed one raises, unless the request can go into a new batch file."""
        failure = None
        for status, body in results.read(key):
            try:
                return await self._parse_batch_result(request, status, body, accept)
            except ServiceError as error:
                failure = failure or error
        if failure and (not self.sources.writer or failure.kind == "too-long"):
            raise failure
        return None

    async def _parse_batch_result(self, request: Request, status: int, body: object, accept: Accept) -> Reply:
        try:
            received = await self.client.provider.parse_response(request, status, body)
        except CallError as error:
            self.meter.record_failure(error, share=DISCOUNT)
            error.summary += ", in the batch"
            raise ServiceError(error.describe(self.spec, private=False), error.kind) from None
        return self._validate(request, received, self.meter.record(request, received, 0.0, DISCOUNT), accept)

    async def _defer(self, key: str, request: Request) -> None:
        """Add a request to the estimate, and to the batch file if there is one."""
        writer = self.sources.writer
        if key in self.sources.pending and (writer or self.sources.cache):  # a repeat would be paid for only once
            return
        self.sources.pending.add(key)
        self.meter.plan_request(request, DISCOUNT if writer else 1.0)
        if writer:
            await self.client.parameters_sent(request.temperature)
            writer.add(key, *await self.client.provider.render_request(request))

    def _validate(self, request: Request, received: "ProviderReply", usage: Usage, accept: Accept) -> Reply:
        """The reply, if it is complete and accepted. Otherwise raises `ReplyError`."""
        reply = Reply(received.message, received.model, usage)
        read = received.tokens.input
        if self._was_truncated(request, read):
            cut = f"the server cut the request: it read {read:,} of about {request_tokens(request):,} tokens"
            kind, reason = "too-long", f"{cut}. Give it a larger context (in Ollama, OLLAMA_CONTEXT_LENGTH)"
        elif received.ending == "too-long":
            kind, reason = "too-long", "the request and its reply are too long for the model's context"
        elif received.ending == "cut-off":
            kind, reason = "cut-off", "the reply was cut off at its length limit. A higher max_tokens may help"
        elif received.ending == "refusal":
            kind, reason = "refusal", "the model refused"
        elif not reply.text.strip() and not reply.message.tool_calls:
            kind, reason = "unreadable", "the reply was empty"
        elif accept and not accept(reply):
            start = "" if request.private else f" It begins: {self.spec.redact(reply.text)[:120]!r}"
            kind, reason = "unreadable", f"the reply could not be read.{start}".rstrip(".")
        else:
            return reply
        raise ReplyError(f"{self.name}: {reason}.", kind, reply)


async def _shared_reply(call: "asyncio.Future[Reply | ServiceError | None]") -> Reply | None:
    """Wait for an identical request's call, and raise a copy of its error. None means that it was cancelled."""
    outcome = await asyncio.shield(call)
    if isinstance(outcome, ReplyError):
        raise ReplyError(str(outcome), outcome.kind, as_cache_hit(outcome.reply))
    if isinstance(outcome, ServiceError):
        raise type(outcome)(str(outcome), outcome.kind)
    return outcome
