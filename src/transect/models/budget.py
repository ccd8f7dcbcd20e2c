"""The cap on one command's bill."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from transect.errors import StopError


class Budget:
    """Lets a call start only if its estimate fits beside what is spent and what the calls in flight may spend."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._reserved: list[float] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._used_up = False

    @asynccontextmanager
    async def reserving(self, estimate: Callable[[], tuple[float, float]]) -> AsyncIterator[None]:
        """`estimate` gives a call's likely and worst cost, which change as replies come in.

        The likely cost must fit, and the worst is then held: so only the call that started last can pass the limit.
        """
        while True:
            likely, worst = estimate()
            if self._fits(likely + sum(self._reserved)):
                break
            if not self._fits(likely):
                raise self._stop()
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]  # a call in flight mostly costs less than it holds
        self._reserved.append(worst)
        try:
            yield
        finally:
            self._reserved.remove(worst)
            while self._waiting:
                if not (waiter := self._waiting.pop(0)).done():
                    waiter.set_result(None)

    def charge(self, fee: float) -> None:
        """Count a fee that is spent already, and stop the work if that goes over the limit."""
        self.spent += fee
        if not self._fits(0):
            raise self._stop()

    def _fits(self, amount: float) -> bool:
        return self.limit is None or (not self._used_up and self.spent + amount <= self.limit + 1e-12)

    def _stop(self) -> StopError:
        self._used_up = True
        return StopError(
            f"The budget of {dollars(self.limit)} allows no further call ({dollars(self.spent)} is spent). "
            "Another run may spend as much again, or more with a higher --budget.",
            "budget",
        )


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.00005:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
