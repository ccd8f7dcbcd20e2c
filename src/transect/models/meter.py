"""Count one model's tokens and cost, and estimate them for the budget and for dry runs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from transect.errors import StopError
from transect.models.attachments import media_tokens
from transect.models.budget import Budget
from transect.models.cache_key import messages_key
from transect.models.errors import CallError
from transect.models.prices import CostFunction, Tokens, find_cost_function, message_tokens, request_tokens
from transect.models.protocol import Request
from transect.models.settings import Price
from transect.models.spec import ModelSpec
from transect.records import Usage

if TYPE_CHECKING:
    from transect.models.providers.base import ProviderReply

_MIN_CACHED_PREFIX = 1024  # tokens; no provider caches less
# Under a budget, each call reserves the price of a reply of this many tokens, and is sent with that as its limit.
_REPLY_LIMIT = 32_000
_HIGH_REPLY_LIMIT = 128_000  # while little is known of a model's replies, and once one has been long
_FIRST_REPLIES = 8


class Reservation(NamedTuple):
    """The part of the budget that one call may use."""

    dollars: float
    max_tokens: int | None  # the longest reply that this pays for. None if the budget needs no limit to be sent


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
        self._replies = self._longest_output = 0
        self._ratio, self._excess = 1.0, 0  # the most by which real input tokens have exceeded our estimate

    @cached_property
    def cost_function(self) -> CostFunction | None:
        """The cost of a call from its tokens, or None if the price is unknown."""
        return find_cost_function(self._spec, self._price)

    @asynccontextmanager
    async def reserve(self, request: Request, min_output: int = 0) -> AsyncIterator[Reservation]:
        """Reserve money for this request, with a reply of at least `min_output` tokens."""
        async with self._budget.reserve(lambda: self._estimates(request, min_output)) as dollars:
            yield Reservation(dollars, self._affordable_output(request, min_output, dollars))

    def stop(self) -> StopError:
        """Allow no further call under the budget, and return the error to raise."""
        return self._budget.stop()

    def record_failure(self, error: CallError, reservation: Reservation | None = None, share: float = 1.0) -> None:
        """Bill a failed call that reported its usage. If its reply was lost, the budget counts all that it reserved."""
        if error.tokens:
            self._add(self._usage(error.tokens, 1, share, 0.0))
        elif error.reply_lost and reservation:
            self._budget.count_unreported(reservation.dollars)

    def _estimates(self, request: Request, min_output: int) -> tuple[float, float]:
        """A call's likely and worst-case cost, with no discount for a cached prefix."""
        if self._budget.limit is None or not self.cost_function:
            return 0.0, 0.0
        sent = self._likely_input(request)
        output = max(request.expected_output, self._longest_output, min_output)
        likely = Tokens(sent, self._max_tokens or output, written=sent)
        most = 2 * sent + media_tokens(request.messages)  # a large image can take three times its estimate
        worst = Tokens(most, self._max_tokens or self._reply_limit(request, min_output), written=most)
        return self.cost_function(likely), self.cost_function(worst)

    def _likely_input(self, request: Request) -> int:
        expected = request_tokens(request)
        return min(round(expected * self._ratio), expected + self._excess)

    def _reply_limit(self, request: Request, min_output: int) -> int:
        usually_short = self._replies >= _FIRST_REPLIES and self._longest_output < _REPLY_LIMIT
        limit = _REPLY_LIMIT if usually_short else _HIGH_REPLY_LIMIT
        return max(limit, 2 * self._longest_output, 2 * request.expected_output, min_output)

    def _affordable_output(self, request: Request, min_output: int, dollars: float) -> int | None:
        if self._budget.limit is None or not self.cost_function or self._max_tokens:
            return None
        sent, limit = self._likely_input(request), self._reply_limit(request, min_output)
        input_cost = self.cost_function(Tokens(sent, 0, written=sent))
        output_cost = self.cost_function(Tokens(sent, limit, written=sent)) - input_cost
        if output_cost <= 0:
            return None
        return max(1, min(limit, round(limit * (dollars - input_cost) / output_cost)))

    def record(self, request: Request, received: "ProviderReply", seconds: float, share: float = 1.0) -> Usage:
        """Bill a reply, at this `share` of the price."""
        tokens, expected = received.tokens, request_tokens(request)
        if not tokens.input:  # otherwise a server that reports no counts would look free
            self.tokens_estimated = True
            tokens = Tokens(expected, tokens.output or message_tokens(received.message))
        self._replies += 1
        self._longest_output = max(self._longest_output, tokens.output)
        self._ratio = max(self._ratio, tokens.input / max(expected, 1))
        self._excess = max(self._excess, tokens.input - expected)
        usage = self._usage(tokens, 1, share, seconds)
        if received.cost is not None and self._price is None:
            usage = usage.replace(cost=received.cost)
        self.answered_by.add(received.model)
        self._add(usage)
        return usage

    def _add(self, usage: Usage) -> None:
        self.spent += usage
        self._budget.spent += usage.cost or 0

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
