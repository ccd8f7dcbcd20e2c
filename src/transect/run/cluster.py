"""Attempts on a Dask cluster. Workers only answer: this process keeps the one journal and the one budget."""

import asyncio
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

from transect.concurrency import run_sync
from transect.errors import InputError, StopError, TransectError
from transect.formats.benchmarks import Questions
from transect.models.budget import dollars
from transect.models.session import Models
from transect.models.settings import ModelSettings
from transect.records import Answer, Failure, Question, TaskKind, Usage
from transect.run.attempt import attempt, run_failure
from transect.systems.connect import ConnectedSystem, open_system
from transect.systems.settings import SystemSettings
from transect.web.corpus.frozen import HitRate


class _WorkerResult(NamedTuple):
    outcome: Answer | Failure
    stop: bool  # the failure was a `StopError`
    spent: Usage
    hit_rate: HitRate | None = None


@dataclass(frozen=True)
class _WorkerJob:
    system: SystemSettings
    models: ModelSettings
    identity: dict[str, str]
    sources: tuple[str, ...]
    kinds: frozenset[TaskKind]
    canary: str
    question: Question
    repeat: int


class ClusterAttempts:
    """Sends each task to a worker with a share of the remaining budget, and again with more if that runs out."""

    def __init__(
        self,
        executor: Executor,
        concurrency: int,
        system: SystemSettings,
        connected: ConnectedSystem,
        models: Models,
        questions: Questions,
    ) -> None:
        self._executor, self._system, self._connected = executor, system, connected
        self._concurrency, self._models = concurrency, models
        self._kinds = frozenset(question.kind for question in questions.questions)
        self._canary = questions.canary
        self._budget = models.bill().budget
        self._reserved: list[float] = []
        self._returned = asyncio.Event()

    async def __call__(self, question: Question, repeat: int) -> Answer | Failure:
        share = 1 / self._concurrency
        while True:
            result = await self._send(question, repeat, share)
            outcome = result.outcome
            if isinstance(outcome, Answer) or not result.stop:
                return outcome
            if outcome.kind != "budget":
                raise StopError(outcome.message, outcome.kind)
            if share == 1:
                raise StopError(f"The budget of {dollars(self._budget)} allows no further call.", "budget")
            share = min(2 * share, 1)

    async def _send(self, question: Question, repeat: int, share: float) -> _WorkerResult:
        models = self._models
        # What is left shrinks while a task waits, so its share is worked out again each time.
        while (
            (allowance := self._allowance(share)) is not None
            and self._reserved
            and sum(self._reserved) + allowance > self._left() + 1e-12
        ):
            await self._returned.wait()
        settings = replace(models.settings, budget=allowance)
        job = _WorkerJob(
            self._system,
            settings,
            self._connected.identity,
            self._connected.sources,
            self._kinds,
            self._canary,
            question,
            repeat,
        )
        self._reserved.append(allowance or 0)
        try:
            result = await asyncio.wrap_future(self._executor.submit(_run_on_worker, job))
            self._record(result)
            return result
        except Exception as error:  # such as a task that has crashed several workers
            return _WorkerResult(
                run_failure(question, repeat, "cluster", f"{type(error).__name__}: {error}"), False, Usage()
            )
        finally:
            self._reserved.remove(allowance or 0)
            self._returned.set()
            self._returned.clear()

    def _left(self) -> float:
        return max((self._budget or 0) - (self._models.usage.cost or 0), 0)

    def _allowance(self, share: float) -> float | None:
        return None if self._budget is None else share * self._left()

    def _record(self, result: _WorkerResult) -> None:
        if result.spent.cost is None:
            self._models.note("The price of the workers' model is unknown. Give it with --price INPUT,OUTPUT.")
        elif result.spent.cost:
            self._models.note("What the workers spent is counted under fees.")
            with suppress(StopError):  # this task is paid for; the budget stops the next one
                self._models.charge(result.spent.cost)
        total = self._connected.web.hit_rate if self._connected.web else None
        if total and result.hit_rate:
            for name in (field.name for field in fields(total)):
                setattr(total, name, getattr(total, name) + getattr(result.hit_rate, name))


def _run_on_worker(job: _WorkerJob) -> _WorkerResult:
    async def work() -> _WorkerResult:
        async with Models(job.models) as models, open_system(job.system, models, Path(), kinds=job.kinds) as connected:
            if connected.identity != job.identity:
                names = [name for name, value in job.identity.items() if connected.identity.get(name) != value]
                raise InputError(f"it has another {' and '.join(names)}")
            if connected.sources != job.sources:
                raise InputError("it has other source files")
            try:
                outcome, stop = await attempt(connected.system, job.question, job.repeat, job.canary), False
            except StopError as error:
                outcome, stop = run_failure(job.question, job.repeat, error.kind, str(error)), True
            return _WorkerResult(outcome, stop, models.usage, connected.web.hit_rate if connected.web else None)

    try:
        return run_sync(work())
    except TransectError as error:
        message = f"a worker cannot run this system: {error} Workers need the same files, keys and Transect."
        return _WorkerResult(run_failure(job.question, job.repeat, "cluster", message), True, Usage())
