"""How many calls go at once, and when a failed one is tried again."""

import asyncio
import random
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

ATTEMPTS = 6
FIRST_WAIT = 0.5  # seconds; the five waits between six attempts come to about ten
_GROWTH = 1 / 8  # eight successes win back one place, so that a few stray 429s leave the limit where it is
_STREAK_TO_PAUSE = 3
_STREAK_TO_CRAWL = 24


def retry_wait(attempt: int, named: float | None) -> float:
    """Seconds to wait after the failure of `attempt` (from 1), and never less than the server has `named`."""
    backoff = FIRST_WAIT * min(2 ** (attempt - 1), 8) * random.uniform(0.7, 1)
    return backoff / 4 if named == 0 else max(backoff, named or 0)


class Gate:
    """A semaphore whose limit can change, which can pause, and which lets retries pass the queue."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.spacing = 0.0  # seconds between first attempts
        self._active = 0
        self._retries: deque[asyncio.Future[None]] = deque()
        self._firsts: deque[asyncio.Future[None]] = deque()
        self._opens_at = self._last_first = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def pause(self, seconds: float) -> None:
        self._opens_at = max(self._opens_at, time.monotonic() + seconds)

    @asynccontextmanager
    async def place(self, *, retry: bool) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        (self._retries if retry else self._firsts).append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._active -= 1
            self._admit()

    def open(self) -> None:
        """End any pause, so that those who wait learn at once that the work has stopped."""
        self._opens_at = self.spacing = 0.0
        self._admit()

    def _admit(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._active < int(self.limit) and (queue := self._retries or self._firsts):
            if queue[0].done():
                queue.popleft()
                continue
            now = time.monotonic()
            due = self._opens_at if queue is self._retries else max(self._opens_at, self._last_first + self.spacing)
            if due > now:
                self._timer = queue[0].get_loop().call_later(due - now, self._admit)
                return
            if queue is self._firsts:
                self._last_first = now
            self._active += 1
            queue.popleft().set_result(None)


class Throttle(Gate):
    """One model's gate: a single call until one succeeds, then as many as its server bears."""

    def __init__(self, most: int) -> None:
        super().__init__(1)
        self.successes = 0
        self._most = most
        self._streak = 0

    def succeeded(self) -> None:
        self.limit = min(self.limit + _GROWTH, self._most) if self.successes else self._most
        self.successes += 1
        self._streak = 0
        self.spacing = 0.0

    def failed(self, *, crowded: bool, wait: float | None) -> None:
        self._streak += 1
        if crowded:  # a burst loses as many places as calls were turned away, which leaves what the server took
            self.limit = max(self.limit - 1, 1)
        if wait and (self._streak >= _STREAK_TO_PAUSE or not self.successes):
            self.pause(wait)
        if self._streak >= _STREAK_TO_CRAWL:  # probably an outage: don't feed it the whole queue
            self.spacing = FIRST_WAIT / 10
