"""Count one model's tokens and cost, and estimate them for the budget and for dry runs."""

from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import TYPE_CHECKING

from transect.models.budget import Budget
from transect.models.cache_key import messages_key
from transect.models.prices import CostFunction, Tokens, find_cost_function, message_tokens, request_tokens
from transect.models.protocol import Request
from transect.models.settings import Price
from transect.models.spec import ModelSpec
from transect.records import Usage

if TYPE_CHECKING:
    from transect.models.providers.base import ProviderReply

_MIN_CACHED_PREFIX = 1024  # tokens; no provider caches less
_LONG_REPLY = 16_000  # tokens; a reasoning model can write this many after a run of short replies


class UsageMeter:
    """One model's part of the bill."""

    def __init__(self, spec: ModelSpec, price: Price | None, budget: Budget, max_tokens: int | None) -> None:
        self.spent = Usage()
        self.planned = Usage()
        self.answered_by: set[str] = set()
        self.tokens_estimated = False  # some reply came without its token counts
        self._spec = spec
        self._price = price
        self._budget = budget
        self._max_tokens = max_tokens
        self._prefixes: set[str] = set()
        self._longest_output = 0
        self._ratio, self._excess = 1.0, 0  # the most by which real input tokens have exceeded our estimate

    @cached_property
    def cost_function(self) -> CostFunction | None:
        """The cost of a call from its tokens, or None if the price is unknown."""
        return find_cost_function(self._spec, self._price)

    def reserve(self, request: Request) -> AbstractAsyncContextManager[None]:
        """Reserve this request's estimated cost from the budget."""
        return self._budget.reserve(lambda: self._estimates(request))

    def record_timeout(self, request: Request) -> None:
        """A call that timed out may still be charged, so the budget counts its likely cost."""
        self._budget.spent += self._estimates(request)[0]

    def _estimates(self, request: Request) -> tuple[float, float]:
        """A call's likely and worst-case cost, with no discount for a cached prefix."""
        if self._budget.limit is None or not self.cost_function:
            return 0.0, 0.0
        expected, output = request_tokens(request), max(request.expected_output, self._longest_output)
        sent = min(round(expected * self._ratio), expected + self._excess)
        likely = Tokens(sent, self._max_tokens or output, written=sent)
        worst = Tokens(2 * sent, self._max_tokens or max(2 * output, _LONG_REPLY), written=2 * sent)
        return self.cost_function(likely), self.cost_function(worst)

    def record(self, request: Request, received: "ProviderReply", seconds: float, share: float = 1.0) -> Usage:
        """Bill a reply, at this `share` of the price."""
        tokens, expected = received.tokens, request_tokens(request)
        if not tokens.input:  # otherwise a server that reports no counts would look free
            self.tokens_estimated = True
            tokens = Tokens(expected, tokens.output or message_tokens(received.message))
        self._longest_output = max(self._longest_output, tokens.output)
        self._ratio = max(self._ratio, tokens.input / max(expected, 1))
        self._excess = max(self._excess, tokens.input - expected)
        usage = self._usage(tokens, 1, share, seconds)
        if received.cost is not None and self._price is None:
            usage = usage.replace(cost=received.cost)
        self.answered_by.add(received.model)
        self.spent += usage
        self._budget.spent += usage.cost or 0
        return usage

    def plan_request(self, request: Request, share: float) -> None:
        """Estimate a call that is not sent. A prompt prefix that was seen before counts as cached."""
        cached = length = 0
        for end, message in enumerate(request.messages, 1):
            length += message_tokens(message)
            if message.ends_prefix and length >= _MIN_CACHED_PREFIX:
                prefix = messages_key("", request.messages[:end])
                if prefix in self._prefixes:
                    cached = length
                self._prefixes.add(prefix)
        output = min(request.expected_output, self._max_tokens or request.expected_output)
        self.plan(Tokens(request_tokens(request), output, cached), 1, share)

    def plan(self, each: Tokens, calls: int, share: float = 1.0) -> None:
        """Add `calls` calls of `each` tokens to the estimate."""
        self.planned += self._usage(each, calls, share, 0.0)

    def _usage(self, each: Tokens, calls: int, share: float, seconds: float) -> Usage:
        return Usage(
            calls=calls,
            input_tokens=each.input * calls,
            cached_tokens=each.cached * calls,
            output_tokens=each.output * calls,
            cost=self.cost_function(each) * calls * share if self.cost_function else None,
            seconds=seconds,
        )
