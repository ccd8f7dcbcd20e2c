"""One model's share of the bill: what it has cost, and estimates of what it would."""

from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import TYPE_CHECKING

from transect.models.budget import Budget
from transect.models.cache_key import messages_key
from transect.models.prices import Tariff, Tokens, find_tariff, message_tokens, request_tokens
from transect.models.protocol import Request
from transect.models.settings import Price
from transect.models.spec import Spec
from transect.records import Usage

if TYPE_CHECKING:
    from transect.models.providers.base import Arrival

_SHORTEST_PREFIX = 1024  # tokens; no provider caches less
_LONG_REPLY = 16_000  # tokens; a model that reasons can write this many after a run of short replies


class Meter:
    def __init__(self, spec: Spec, price: Price | None, budget: Budget, max_tokens: int | None) -> None:
        self.spent = Usage()
        self.planned = Usage()
        self.answered_by: set[str] = set()
        self.guessed = False  # some reply came without its token counts
        self._spec = spec
        self._price = price
        self._budget = budget
        self._max_tokens = max_tokens
        self._prefixes: set[str] = set()
        self._longest_output = 0
        self._ratio, self._excess = 1.0, 0  # the most by which a real count of input has exceeded our estimate

    @cached_property
    def tariff(self) -> Tariff | None:
        return find_tariff(self._spec, self._price)

    def reserving(self, request: Request) -> AbstractAsyncContextManager[None]:
        return self._budget.reserving(lambda: self._estimates(request))

    def abandon(self, request: Request) -> None:
        """A call that timed out may well be charged, so the budget counts it. What it took is unknown."""
        self._budget.spent += self._estimates(request)[0]

    def _estimates(self, request: Request) -> tuple[float, float]:
        """A call's cost without a prefix discount: with the longest reply that is likely, and at the worst."""
        if self._budget.limit is None or not self.tariff:
            return 0.0, 0.0
        expected, output = request_tokens(request), max(request.expected_output, self._longest_output)
        sent = min(round(expected * self._ratio), expected + self._excess)
        likely = Tokens(sent, self._max_tokens or output, written=sent)
        worst = Tokens(2 * sent, self._max_tokens or max(2 * output, _LONG_REPLY), written=2 * sent)
        return self.tariff(likely), self.tariff(worst)

    def record(self, request: Request, arrival: "Arrival", seconds: float, share: float = 1.0) -> Usage:
        """Bill a reply, at this `share` of the price."""
        tokens, expected = arrival.tokens, request_tokens(request)
        if not tokens.input:  # or a server that reports nothing would be free, and no budget would hold
            self.guessed = True
            tokens = Tokens(expected, tokens.output or message_tokens(arrival.message))
        self._longest_output = max(self._longest_output, tokens.output)
        self._ratio = max(self._ratio, tokens.input / max(expected, 1))
        self._excess = max(self._excess, tokens.input - expected)
        usage = self._usage(tokens, 1, share, seconds)
        if arrival.cost is not None and self._price is None:
            usage = usage.replace(cost=arrival.cost)
        self.answered_by.add(arrival.model)
        self.spent += usage
        self._budget.spent += usage.cost or 0
        return usage

    def plan_request(self, request: Request, share: float) -> None:
        """Tally a call that is not sent, taking a prefix that came before as cached."""
        cached = length = 0
        for end, message in enumerate(request.messages, 1):
            length += message_tokens(message)
            if message.ends_prefix and length >= _SHORTEST_PREFIX:
                prefix = messages_key("", request.messages[:end])
                if prefix in self._prefixes:
                    cached = length
                self._prefixes.add(prefix)
        output = min(request.expected_output, self._max_tokens or request.expected_output)
        self.plan(Tokens(request_tokens(request), output, cached), 1, share)

    def plan(self, each: Tokens, calls: int, share: float = 1.0) -> None:
        self.planned += self._usage(each, calls, share, 0.0)

    def _usage(self, each: Tokens, calls: int, share: float, seconds: float) -> Usage:
        return Usage(
            calls=calls,
            input_tokens=each.input * calls,
            cached_tokens=each.cached * calls,
            output_tokens=each.output * calls,
            cost=self.tariff(each) * calls * share if self.tariff else None,
            seconds=seconds,
        )
