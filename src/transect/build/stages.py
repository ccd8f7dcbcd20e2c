"""A build's work folder: one journal for each stage, which says what became of each candidate and why.

An outcome is saved with a fingerprint of the candidate and of the stage's settings. It is reused while both stay
the same, so a second run retries failures, and redoes only what a changed setting touches.
"""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import JsonValue

from transect.build.folder import WORK, check_writable, claim, remembered
from transect.concurrency import Progress
from transect.errors import ServiceError, StopError
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Failure, Record, Usage, digest
from transect.store.journal import Journal, read_journal
from transect.store.lock import locked

T = TypeVar("T", bound=Record | str)
R = TypeVar("R", bound=Record)
Status = Literal["kept", "dropped", "failed"]
UNFINISHED = "unfinished"  # the kind of failure in which the services worked, and an agent gave up


@dataclass(frozen=True)
class Decision(Generic[R]):
    """A stage's word on one candidate: the `value` that goes on, or None to drop it."""

    value: R | None
    reason: str = ""
    usage: Usage | None = None  # what the work took, whether or not the call cache answered
    detail: JsonValue = None  # evidence to keep beside the reason


class Outcome(Record):
    """A line of a stage's journal."""

    id: str
    status: Status
    reason: str = ""
    inputs: str = ""
    value: JsonValue = None
    detail: JsonValue = None
    usage: Usage | None = None


class Count(Record):
    """One step of the funnel."""

    stage: str
    kept: int
    dropped: int
    failed: int


class Drop(Record):
    id: str
    stage: str
    reason: str


class Build:
    """One run of a build. Get it from `open_build`."""

    def __init__(self, out: Path, kind: str, models: Models | None, progress: Progress | None) -> None:
        self.out, self.kind, self.work = out, kind, out / WORK
        self.dry_run = bool(models and models.dry_run)
        self.models = models
        self.waiting = 0  # in a dry run: the candidates that earlier stages have yet to pass on
        self.failures: list[Failure] = []
        self.notes: list[str] = []
        self.roles: dict[str, str] = {}  # the model that plays each part
        self._progress = progress or (lambda done, total: None)
        self._outcomes: dict[str, dict[str, Outcome]] = {}
        self._stop: StopError | None = None
        self._unfinished: dict[str, Counter[str]] = {}

    def remember(self, name: str, default: str, given: str = "") -> str:
        """A setting whose default must not move between runs, such as today's date. `given` replaces it."""
        return remembered(self.out, name, default, given, write=not self.dry_run)

    def attempts(self, stage: str, key: str) -> int:
        """How often earlier runs left this candidate `UNFINISHED` at this stage."""
        if stage not in self._unfinished:
            failed = (one for one in self._saved(stage) if one.status == "failed")
            self._unfinished[stage] = Counter(one.id for one in failed if one.reason.startswith(f"{UNFINISHED}:"))
        return self._unfinished[stage][key]

    async def stage(
        self,
        name: str,
        items: Mapping[str, T],
        work: Callable[[T], Awaitable[Decision[R]]],
        kind: type[R],
        *,
        settings: object = None,
        model: Model | None = None,
        plan: Callable[[int], None] | None = None,
    ) -> dict[str, R]:
        """Do `work` on each candidate that has no outcome yet, and return what is kept, in the order given.

        `settings` is whatever else the outcome depends on, prompts included. A `ServiceError` makes a failure.
        A dry run does no work: it calls `plan` with the number of candidates that may come to this stage.
        """
        if model:
            self.roles[name] = model.name
        fixed = _fingerprint([settings, model and [model.name, model.endpoint, dict(model.parameters)]])
        inputs = {key: _fingerprint([fixed, item]) for key, item in items.items()}
        saved = {(one.id, one.inputs): one for one in self._saved(name) if one.status != "failed"}
        found = {key: saved[key, mark] for key, mark in inputs.items() if (key, mark) in saved}
        todo = [key for key in items if key not in found]
        if self.dry_run:
            self.waiting += len(todo)
            if plan and self.waiting:
                plan(self.waiting)
        elif todo:
            queue = iter(todo)

            async def worker(journal: Journal) -> None:
                for key in queue:
                    found[key] = await self._attempt(name, key, inputs[key], work, items[key])
                    journal.append(found[key])
                    self._progress(len(found), len(items))
                    await asyncio.sleep(0)  # cached work never waits, and an interrupt must still get through

            with Journal(self._path(name)) as journal:
                width = min(self.models.concurrency if self.models else 1, len(todo))
                workers = [asyncio.create_task(worker(journal)) for _ in range(width)]
                try:
                    await asyncio.gather(*workers)
                finally:
                    for task in workers:
                        if not task.cancelling():
                            task.cancel()
                    await asyncio.gather(*workers, return_exceptions=True)
        self._outcomes.setdefault(name, {}).update((key, found[key]) for key in items if key in found)
        kept = (key for key in items if key in found and found[key].status == "kept")
        return {key: kind.model_validate(found[key].value) for key in kept}

    def screen(self, name: str, items: Mapping[str, T], drops: Mapping[str, str]) -> dict[str, T]:
        """Record a stage that costs nothing, and so is decided anew on each run: `drops` gives each one's reason."""
        outcomes = {
            key: Outcome(id=key, status="dropped" if key in drops else "kept", reason=drops.get(key, ""))
            for key in items
        }
        self._outcomes.setdefault(name, {}).update(outcomes)
        if not self.dry_run:
            latest = {one.id: one for one in self._saved(name)}
            with Journal(self._path(name)) as journal:
                for outcome in outcomes.values():
                    if latest.get(outcome.id) != outcome:
                        journal.append(outcome)
        return {key: item for key, item in items.items() if key not in drops}

    def recall(self, name: str) -> None:
        """Count in the funnel and the cost what earlier runs did at a stage that this run need not repeat."""
        latest = {one.id: one for one in self._saved(name) if one.status != "failed"}
        self._outcomes[name] = latest | self._outcomes.get(name, {})

    @property
    def stopped(self) -> bool:
        """Whether the budget or the account has ended this run's work."""
        return self._stop is not None

    @property
    def funnel(self) -> list[Count]:
        """This run's candidates, with the outcomes of earlier runs."""
        counts = {name: Counter(one.status for one in found.values()) for name, found in self._outcomes.items()}
        return [
            Count(stage=name, kept=n["kept"], dropped=n["dropped"], failed=n["failed"]) for name, n in counts.items()
        ]

    @property
    def drops(self) -> list[Drop]:
        outcomes = ((name, one) for name, found in self._outcomes.items() for one in found.values())
        return [Drop(id=one.id, stage=name, reason=one.reason) for name, one in outcomes if one.status == "dropped"]

    @property
    def usage(self) -> Usage:
        """What the funnel's outcomes took, over every run, and as if no call had come from the cache."""
        return sum((one.usage for found in self._outcomes.values() for one in found.values() if one.usage), Usage())

    def _path(self, name: str) -> Path:
        return self.work / f"{name}.jsonl"

    def _saved(self, name: str) -> Iterator[Outcome]:
        return read_journal(self._path(name), Outcome)

    async def _attempt(
        self, name: str, key: str, inputs: str, work: Callable[[T], Awaitable[Decision[R]]], item: T
    ) -> Outcome:
        error: ServiceError | None = self._stop
        if error is None:
            try:
                decision = await work(item)
            except ServiceError as raised:
                error = raised
                if isinstance(raised, StopError):
                    self._stop = raised
            else:
                return Outcome(
                    id=key,
                    status="dropped" if decision.value is None else "kept",
                    reason=decision.reason,
                    inputs=inputs,
                    value=None if decision.value is None else _plain(decision.value),
                    detail=decision.detail,
                    usage=decision.usage,
                )
        self.failures.append(Failure(task_id=key, stage=name, kind=error.kind, message=str(error)))
        return Outcome(id=key, status="failed", reason=f"{error.kind}: {error}", inputs=inputs)


@contextmanager
def open_build(out: Path, kind: str, models: Models | None = None, progress: Progress | None = None) -> Iterator[Build]:
    """Lock `out` for a build of this kind. What could not be saved is refused now, before anything is spent."""
    build = Build(out, kind, models, progress)
    check_writable(out, kind)
    if build.dry_run:
        yield build
        return
    with locked(out):
        claim(out, kind)
        yield build


def _plain(record: Record) -> Any:
    return record.model_dump(mode="json", exclude_defaults=True)


def _fingerprint(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True, default=lambda x: _plain(x) if isinstance(x, Record) else repr(x)))
