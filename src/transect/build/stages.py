"""Run the stages of a build, and journal what became of each candidate and why.

Each stage has a journal in the work folder. An outcome is saved with a fingerprint of the candidate and of the stage's
settings, and is reused while both stay the same. So a second run retries failures, and redoes only the work that a
changed setting affects.
"""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import JsonValue

from transect.build.folder import WORK_FOLDER, check_writable, mark_as_build, stored_setting
from transect.concurrency import Progress, map_concurrently
from transect.errors import ServiceError, StopError
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Failure, Record, Usage, digest
from transect.store.journal import Journal, read_journal
from transect.store.lock import locked

T = TypeVar("T", bound=Record | str)
R = TypeVar("R", bound=Record)
UNFINISHED = "unfinished"  # the kind of failure in which the services worked but an agent did not finish


@dataclass(frozen=True)
class StageResult(Generic[R]):
    """What a stage's work returns for one candidate: the `value` for the next stage, or None to drop the candidate."""

    value: R | None
    reason: str = ""
    usage: Usage | None = None  # counted even when the call cache answered
    detail: JsonValue = None  # evidence to store beside the reason


class StageOutcome(Record):
    """One line of a stage's journal."""

    id: str
    status: Literal["kept", "dropped", "failed"]
    reason: str = ""
    inputs: str = ""  # the fingerprint
    value: JsonValue = None
    detail: JsonValue = None
    usage: Usage | None = None


class StageCount(Record):
    """One row of the funnel: how many candidates a stage kept, dropped and failed on."""

    stage: str
    kept: int
    dropped: int
    failed: int


class DroppedCandidate(Record):
    """A candidate that a stage dropped, with the reason."""

    id: str
    stage: str
    reason: str


class Build:
    """One run of a build. Get it from `open_build`."""

    def __init__(self, out: Path, kind: str, models: Models | None, progress: Progress | None) -> None:
        self.out = out
        self.kind = kind  # the subcommand: table, wide, refresh or deep
        self.work = out / WORK_FOLDER
        self.models = models
        self.dry_run = bool(models and models.dry_run)
        self.pending = 0  # in a dry run: how many candidates the earlier stages have yet to pass on
        self.failures: list[Failure] = []
        self.notes: list[str] = []
        self.stage_models: dict[str, str] = {}  # the name of each stage's model
        # Other forms that a candidate had under an older Transect. An outcome for one of them is reused too.
        self.older_forms: Callable[[Record | str], Iterable[Record]] = lambda item: ()
        self._progress = progress or (lambda done, total: None)
        self._outcomes: dict[str, dict[str, StageOutcome]] = {}
        self._stop_error: StopError | None = None
        self._unfinished: dict[str, Counter[str]] = {}

    def remember(self, name: str, default: str, given: str = "") -> str:
        """A setting whose default must stay the same between runs, such as today's date. `given` replaces it."""
        return stored_setting(self.out, name, default, given, write=not self.dry_run)

    def unfinished_attempts(self, stage: str, key: str) -> int:
        """How often earlier runs left this candidate `UNFINISHED` at this stage."""
        if stage not in self._unfinished:
            self._unfinished[stage] = Counter(
                outcome.id
                for outcome in self.saved_outcomes(stage)
                if outcome.status == "failed" and outcome.reason.partition(":")[0] == UNFINISHED  # "KIND: message"
            )
        return self._unfinished[stage][key]

    async def stage(
        self,
        name: str,
        items: Mapping[str, T],
        work: Callable[[T], Awaitable[StageResult[R]]],
        result_type: type[R],
        *,
        settings: object = None,
        older_settings: object = None,
        model: Model | None = None,
        plan: Callable[[int], None] | None = None,
    ) -> dict[str, R]:
        """Do `work` on each candidate that has no outcome yet, and return those that are kept, in the order given.

        `settings` is whatever else the outcome depends on, prompts included. A `ServiceError` is recorded as a failure.
        `older_settings` is what Transect 0.1.0 had in its place: what that version finished is not paid for again.
        A dry run does no work: it calls `plan` with the number of candidates that may reach this stage.
        """
        if model:
            self.stage_models[name] = model.name
        model_identity = model and [model.name, model.endpoint, dict(model.parameters)]
        shared = _fingerprint([settings, model_identity])
        outcomes = self._reusable_outcomes(name, items, shared)
        if older_settings is not None:
            outcomes = self._reusable_outcomes(name, items, _fingerprint([older_settings, model_identity])) | outcomes
        todo = [key for key in items if key not in outcomes]
        if self.dry_run:
            self.pending += len(todo)
            if plan and self.pending:
                plan(self.pending)
        elif todo:
            with Journal(self._path(name)) as journal:

                async def run_one(key: str) -> None:
                    fingerprint = _fingerprint([shared, items[key]])
                    outcomes[key] = await self._attempt(name, key, fingerprint, work, items[key])
                    await journal.save(outcomes[key])
                    self._progress(len(outcomes), len(items))

                await map_concurrently(run_one, todo, limit=self.models.concurrency if self.models else 1)
        in_order = {key: outcomes[key] for key in items if key in outcomes}
        self._outcomes.setdefault(name, {}).update(in_order)
        return {
            key: result_type.model_validate(outcome.value)
            for key, outcome in in_order.items()
            if outcome.status == "kept"
        }

    def screen(self, name: str, items: Mapping[str, T], drops: Mapping[str, str]) -> dict[str, T]:
        """Record a stage that costs nothing, and so is decided again on each run. `drops` maps ids to reasons."""
        outcomes = {
            key: StageOutcome(id=key, status="dropped" if key in drops else "kept", reason=drops.get(key, ""))
            for key in items
        }
        self._outcomes.setdefault(name, {}).update(outcomes)
        if not self.dry_run:
            latest = {outcome.id: outcome for outcome in self.saved_outcomes(name)}
            with Journal(self._path(name)) as journal:
                for outcome in outcomes.values():
                    if latest.get(outcome.id) != outcome:
                        journal.append(outcome)
        return {key: item for key, item in items.items() if key not in drops}

    def has_journal(self, name: str) -> bool:
        """Whether any run has reached this stage."""
        return self._path(name).exists()

    def saved_outcomes(self, name: str) -> Iterator[StageOutcome]:
        """Every line of a stage's journal, oldest first."""
        return read_journal(self._path(name), StageOutcome)

    def count_earlier_runs(self, name: str) -> None:
        """Add to the funnel and the cost what earlier runs did at a stage that this run need not repeat."""
        latest = {outcome.id: outcome for outcome in self.saved_outcomes(name) if outcome.status != "failed"}
        self._outcomes[name] = latest | self._outcomes.get(name, {})

    @property
    def funnel(self) -> list[StageCount]:
        """The counts of each stage for this run's candidates, reused outcomes included."""
        funnel = []
        for name, outcomes in self._outcomes.items():
            counts = Counter(outcome.status for outcome in outcomes.values())
            funnel.append(
                StageCount(stage=name, kept=counts["kept"], dropped=counts["dropped"], failed=counts["failed"])
            )
        return funnel

    @property
    def drops(self) -> list[DroppedCandidate]:
        """The candidates that were dropped, stage by stage."""
        return [
            DroppedCandidate(id=outcome.id, stage=name, reason=outcome.reason)
            for name, outcomes in self._outcomes.items()
            for outcome in outcomes.values()
            if outcome.status == "dropped"
        ]

    @property
    def usage(self) -> Usage:
        """The usage of the funnel's outcomes over all runs, as if no call had come from the cache."""
        outcomes = (outcome for stage in self._outcomes.values() for outcome in stage.values())
        return sum((outcome.usage for outcome in outcomes if outcome.usage), Usage())

    def _path(self, name: str) -> Path:
        return self.work / f"{name}.jsonl"

    def _reusable_outcomes(self, name: str, items: Mapping[str, T], shared: str) -> dict[str, StageOutcome]:
        saved = {(one.id, one.inputs): one for one in self.saved_outcomes(name) if one.status != "failed"}
        reusable = {}
        for key, item in items.items():
            for form in (item, *self.older_forms(item)):
                if outcome := saved.get((key, _fingerprint([shared, form]))):
                    reusable[key] = outcome
                    break
        return reusable

    async def _attempt(
        self, name: str, key: str, fingerprint: str, work: Callable[[T], Awaitable[StageResult[R]]], item: T
    ) -> StageOutcome:
        if self._stop_error:  # the budget or the account has ended this run's work
            return self._fail(name, key, fingerprint, self._stop_error)
        try:
            result = await work(item)
        except ServiceError as error:
            if isinstance(error, StopError):
                self._stop_error = error
            return self._fail(name, key, fingerprint, error)
        return StageOutcome(
            id=key,
            status="dropped" if result.value is None else "kept",
            reason=result.reason,
            inputs=fingerprint,
            value=None if result.value is None else _dump(result.value),
            detail=result.detail,
            usage=result.usage,
        )

    def _fail(self, name: str, key: str, fingerprint: str, error: ServiceError) -> StageOutcome:
        self.failures.append(Failure(task_id=key, stage=name, kind=error.kind, message=str(error)))
        return StageOutcome(id=key, status="failed", reason=f"{error.kind}: {error}", inputs=fingerprint)


@contextmanager
def open_build(out: Path, kind: str, models: Models | None = None, progress: Progress | None = None) -> Iterator[Build]:
    """Lock `out` for a build of this kind. A folder that cannot be saved to is refused before anything is spent."""
    build = Build(out, kind, models, progress)
    check_writable(out, kind)
    if build.dry_run:
        yield build
        return
    with locked(out):
        mark_as_build(out, kind)
        yield build


def _dump(record: Record) -> Any:
    """Defaults are left out, so that a new optional field changes no fingerprint."""
    return record.model_dump(mode="json", exclude_defaults=True)


def _fingerprint(value: object) -> str:
    """Any object that is neither JSON nor a record is hashed by its repr, which includes the name of its class."""
    return digest(json.dumps(value, sort_keys=True, default=lambda x: _dump(x) if isinstance(x, Record) else repr(x)))
