"""What one command spent (`Bill`), and the limit on what it may spend (`Budget`)."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from transect.errors import StopError
from transect.records import Record, Usage


class Bill(Record):
    """What a command spent, or what a dry run or a batch would spend."""

    dry_run: bool = False
    spent: Usage = Usage()  # including `fees`
    planned: Usage = Usage()  # an estimate of the calls that a dry run or a batch did not send
    fees: float = 0.0  # for other services, such as search
    spent_by_model: dict[str, Usage] = {}
    planned_by_model: dict[str, Usage] = {}
    answered_by: dict[str, tuple[str, ...]] = {}  # for each model, the model names that its replies reported
    budget: float | None = None
    batch_files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Budget:
    """A call starts only if its estimate, the amount spent and the running calls' reservations fit the limit."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._reserved: list[float] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._used_up = False

    @asynccontextmanager
    async def reserve(self, estimate: Callable[[], tuple[float, float]]) -> AsyncIterator[None]:
        """Reserve money for one call, waiting for running calls if need be. Raises `StopError` if it cannot fit.

        `estimate` returns the likely and the worst-case cost, which change as replies arrive. The likely cost must fit,
        and the worst case is reserved, so only the call that started last can exceed the limit.
        """
        while True:
            likely, worst = estimate()
            if self._fits(likely + sum(self._reserved)):
                break
            if not self._fits(likely):
                raise self._stop()
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]  # a running call usually costs less than it reserved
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
    """An amount for display, with more digits when it is small."""
    if amount is None:
        return "unknown"
    if 0 < amount < 0.00005:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
