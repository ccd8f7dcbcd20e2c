"""Attempts on a Dask cluster. Workers only answer: this process keeps the one journal and the one budget."""

import asyncio
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

from transect.concurrency import run_sync
from transect.errors import InputError, StopError, TransectError
from transect.models.budget import dollars
from transect.models.session import Models
from transect.models.settings import ModelSettings
from transect.records import Answer, Failure, Question, Usage
from transect.run.attempt import attempt, failure
from transect.systems.connect import Connected, open_system
from transect.systems.settings import SystemSettings
from transect.web.corpus.frozen import HitRate


class _Report(NamedTuple):
    outcome: Answer | Failure
    stop: bool  # the failure was a `StopError`
    spent: Usage
    hit_rate: HitRate | None = None


@dataclass(frozen=True)
class _Order:
    system: SystemSettings
    models: ModelSettings
    identity: dict[str, str]
    canary: str
    question: Question
    repeat: int


class ClusterAttempts:
    """Each task leaves with a share of what remains of the budget, and is sent again with more if that runs out."""

    def __init__(
        self, executor: Executor, width: int, system: SystemSettings, connected: Connected, models: Models, canary: str
    ) -> None:
        self._executor, self._system, self._connected = executor, system, connected
        self._width, self._models, self._canary = width, models, canary
        self._budget = models.bill().budget
        self._held: list[float] = []
        self._returned = asyncio.Event()

    async def __call__(self, question: Question, repeat: int) -> Answer | Failure:
        share = 1 / self._width
        while True:
            report = await self._send(question, repeat, share)
            outcome = report.outcome
            if isinstance(outcome, Answer) or not report.stop:
                return outcome
            if outcome.kind != "budget":
                raise StopError(outcome.message, outcome.kind)
            if share == 1:
                raise StopError(f"The budget of {dollars(self._budget)} allows no further call.", "budget")
            share = min(2 * share, 1)

    async def _send(self, question: Question, repeat: int, share: float) -> _Report:
        models = self._models
        # What is left shrinks while a task waits, so its share is worked out again each time.
        while (
            (allowance := self._allowance(share)) is not None
            and self._held
            and sum(self._held) + allowance > self._left() + 1e-12
        ):
            await self._returned.wait()
        settings = replace(models.settings, budget=allowance)
        order = _Order(self._system, settings, self._connected.identity, self._canary, question, repeat)
        self._held.append(allowance or 0)
        try:
            report = await asyncio.wrap_future(self._executor.submit(_carry_out, order))
            self._count(report)
            return report
        except Exception as error:  # such as a task that has taken several workers down with it
            return _Report(failure(question, repeat, "cluster", f"{type(error).__name__}: {error}"), False, Usage())
        finally:
            self._held.remove(allowance or 0)
            self._returned.set()
            self._returned.clear()

    def _left(self) -> float:
        return max((self._budget or 0) - (self._models.usage.cost or 0), 0)

    def _allowance(self, share: float) -> float | None:
        return None if self._budget is None else share * self._left()

    def _count(self, report: _Report) -> None:
        if report.spent.cost is None:
            self._models.note("The price of the workers' model is unknown. Give it with --price INPUT,OUTPUT.")
        elif report.spent.cost:
            self._models.note("What the workers spent is counted under fees.")
            with suppress(StopError):  # it is the next task that gets nothing
                self._models.charge(report.spent.cost)
        total = self._connected.web.hit_rate if self._connected.web else None
        if total and report.hit_rate:
            for name in (field.name for field in fields(total)):
                setattr(total, name, getattr(total, name) + getattr(report.hit_rate, name))


def _carry_out(order: _Order) -> _Report:
    """On a worker."""

    async def work() -> _Report:
        async with Models(order.models) as models, open_system(order.system, models, Path()) as connected:
            if connected.identity != order.identity:
                names = [name for name, value in order.identity.items() if connected.identity.get(name) != value]
                raise InputError(f"it has another {' and '.join(names)}")
            try:
                outcome, stop = await attempt(connected.system, order.question, order.repeat, order.canary), False
            except StopError as error:
                outcome, stop = failure(order.question, order.repeat, error.kind, str(error)), True
            return _Report(outcome, stop, models.usage, connected.web.hit_rate if connected.web else None)

    try:
        return run_sync(work())
    except TransectError as error:
        message = f"a worker cannot run this system: {error} Workers need the same files, keys and Transect."
        return _Report(failure(order.question, order.repeat, "cluster", message), True, Usage())
