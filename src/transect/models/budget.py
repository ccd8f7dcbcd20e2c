"""What one command spent (`Bill`), and the limit on what it may spend (`Budget`)."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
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
        self.spent = 0.0  # including `unreported`
        self.unreported = 0.0  # the most that calls which gave no usage, such as those that timed out, can have cost
        self._reserved: list[float] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._used_up = False

    @asynccontextmanager
    async def reserve(self, estimate: Callable[[], tuple[float, float]]) -> AsyncIterator[float]:
        """Reserve money for one call, waiting for running calls if need be. Raises `StopError` if it cannot fit.

        `estimate` returns the likely and the worst-case cost, which change as replies arrive. The likely cost must fit.
        The worst case is reserved, or all that is free if that is less. The call must keep to the amount yielded.
        """
        while True:
            likely, worst = estimate()
            if self._fits(likely + sum(self._reserved)):
                break
            if not self._fits(likely):
                raise self.stop()
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]  # a running call usually costs less than it reserved
        amount = worst if self.limit is None else min(worst, self.limit - self.spent - sum(self._reserved))
        self._reserved.append(amount)
        try:
            yield amount
        finally:
            self._reserved.remove(amount)
            while self._waiting:
                if not (waiter := self._waiting.pop(0)).done():
                    waiter.set_result(None)

    def charge(self, fee: float) -> None:
        """Count a fee that is spent already, and stop the work if that goes over the limit."""
        self.spent += fee
        if not self._fits(0):
            raise self.stop()

    def count_unreported(self, amount: float) -> None:
        """Count what a call may have cost, although it is not on the bill."""
        self.spent += amount
        self.unreported += amount

    def stop(self) -> StopError:
        """Allow no further call, and return the error to raise."""
        self._used_up = True
        # The amount spent is left to `notes`: calls that are still running will add to it.
        return StopError(
            f"The budget of {dollars(self.limit)} allows no further call. "
            "Another run may spend as much again, or more with a higher --budget.",
            "budget",
        )

    def notes(self) -> Iterator[str]:
        """Lines for the bill, on how the budget was used."""
        if self._used_up:
            yield f"Of the budget of {dollars(self.limit)}, {dollars(self.spent - self.unreported)} is spent."
        if self.unreported:
            amount = dollars(self.unreported)
            yield f"Calls whose reply never arrived may be charged too. The budget counted {amount} for them."

    def _fits(self, amount: float) -> bool:
        return self.limit is None or (not self._used_up and self.spent + amount <= self.limit + 1e-12)


def dollars(amount: float | None) -> str:
    """An amount for display, with more digits when it is small."""
    if amount is None:
        return "unknown"
    if 0 < amount < 0.00005:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
