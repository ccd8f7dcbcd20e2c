"""How many calls go to one model at once, and when its failures amount to an outage."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio import CapacityLimiter

from transect.models.cache_key import messages_key
from transect.models.errors import CallError
from transect.models.protocol import Request

_GROWTH = 1 / 8  # eight successes raise the limit by one, so that a few stray 429s leave it where it is
_FAILURES_TO_PAUSE = 3  # in a row
_PAUSE_CHECK = 0.25  # seconds between checks whether a pause has been lifted

# An outage is this many requests that used up their retries with no success between them. They must have several
# different prompt prefixes, since one or two reports that break the server are not an outage.
_OUTAGE_REQUESTS = 12
_OUTAGE_PREFIXES = 6
_OUTAGE_TIMEOUTS = 4  # attempts, at a model that has never answered


class AdaptiveLimit:
    """The concurrency limit of one model. It starts at 1, so that a bad key fails once.

    The first success raises it to `maximum`. Each overload error, such as a 429, then lowers it by one.
    """

    def __init__(self, maximum: int) -> None:
        self.successes = 0
        self._maximum = maximum
        self._failures_in_a_row = 0
        self._paused_until = 0.0
        self._attempts = CapacityLimiter(1)
        # Held across a request's retries. Without it a retry would wait behind the whole queue, and an outage would
        # be noticed only after every request had been sent several times.
        self.open_requests = CapacityLimiter(1)
        self._resize(1)

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        """Wait until one more attempt may be sent."""
        async with self._attempts:
            while (left := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(min(left, _PAUSE_CHECK))
            yield

    def record_success(self) -> None:
        """Raise the limit."""
        self._resize(min(self._limit + _GROWTH, self._maximum) if self.successes else self._maximum)
        self.successes += 1
        self._failures_in_a_row = 0

    def record_failure(self, error: CallError) -> None:
        """Lower the limit if the server is overloaded. If it keeps asking for a wait, pause all attempts."""
        self._failures_in_a_row += 1
        if error.overloaded:  # after a burst, this leaves as many calls as the server accepted
            self._resize(max(self._limit - 1, 1))
        if error.retry_after and (self._failures_in_a_row >= _FAILURES_TO_PAUSE or not self.successes):
            self._paused_until = max(self._paused_until, time.monotonic() + error.retry_after)

    def end_pause(self) -> None:
        """Let the waiting attempts through, so that they learn at once that the command has stopped."""
        self._paused_until = 0.0

    def _resize(self, limit: float) -> None:
        self._limit = limit
        self._attempts.total_tokens = int(limit)
        self.open_requests.total_tokens = 2 * int(limit) + _OUTAGE_REQUESTS  # room for those that wait to retry


class OutageDetector:
    """A circuit breaker for one model: tells a server that is down from a few requests that it cannot handle."""

    def __init__(self) -> None:
        self._has_worked = False
        self._failed: Counter[str] = Counter()  # requests since the last success, by prompt prefix
        self._timeouts: Counter[str] = Counter()  # attempts, by prompt prefix

    def record_success(self) -> None:
        """Forget the failures so far."""
        self._has_worked = True
        self._failed.clear()

    def record_timeout(self, request: Request) -> bool:
        """Count an attempt that timed out, and return whether this is an outage.

        Until the first success, calls go one at a time and each may hang for minutes, so a few are enough.
        """
        if self._has_worked:
            return False
        self._timeouts[_prefix_key(request)] += 1
        return self._timeouts.total() >= _OUTAGE_TIMEOUTS and len(self._timeouts) > 1

    def record_failure(self, request: Request, error: CallError) -> bool:
        """Count a request that used up its retries while no other succeeded, and return whether this is an outage."""
        self._failed[_prefix_key(request)] += 1
        prefixes = _OUTAGE_PREFIXES if self._has_worked else _OUTAGE_PREFIXES // 2
        return error.unreachable or (self._failed.total() >= _OUTAGE_REQUESTS and len(self._failed) >= prefixes)


def _prefix_key(request: Request) -> str:
    """Equal for the requests about one report or task."""
    ends = [n for n, message in enumerate(request.messages, 1) if message.ends_prefix and message.role != "system"]
    return messages_key("", request.messages[: ends[-1] if ends else None])
