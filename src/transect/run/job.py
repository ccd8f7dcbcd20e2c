"""Run a system on a benchmark, doing only what the folder does not hold yet."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from pathlib import Path

from transect.concurrency import Progress
from transect.errors import InputError, StopError
from transect.formats.benchmarks import Questions
from transect.models.session import Models
from transect.records import Answer, Failure, Question, Record, Usage, select_ids
from transect.run.attempt import attempt, failure
from transect.run.folder import ANSWERS, FAILURES, Outline, Run, Slot, begin, saved_answers
from transect.run.settings import RunSettings
from transect.store.journal import Journal
from transect.store.lock import locked
from transect.systems.connect import Connected, open_system
from transect.systems.external.exchange import MISNAMED
from transect.systems.external.function import Answerer

_CRASHES = ("crash", "timeout", "flood")
_GIVEN_IDS = ("cmd", "py", "http", "https")
Attempt = Callable[[Question, int], Awaitable[Answer | Failure]]


class RunResult(Record):
    """The counts cover the tasks and repeats that were asked for, earlier runs' too. As a path, it is `answers`."""

    answers: str  # the file
    asked: int
    answered: int
    new: int
    stops: dict[str, int]
    flags: dict[str, int]
    usage: Usage  # what the answers took
    failures: tuple[Failure, ...] = ()
    stopped: Failure | None = None  # why the run ended early
    notes: tuple[str, ...] = ()

    @property
    def complete(self) -> bool:
        return self.answered == self.asked

    def warnings(self) -> list[str]:
        lines = list(self.notes)
        for kind, count in Counter(one.kind for one in self.failures).items():
            first = next(one for one in self.failures if one.kind == kind)
            if not self.stopped or kind != self.stopped.kind:
                lines.append(f"{count:,} got no answer ({kind}). The first, {first.task_id}: {first.message}")
        return lines

    def __fspath__(self) -> str:
        return self.answers


async def run_benchmark(
    questions: Questions,
    settings: RunSettings,
    out: Path,
    models: Models,
    *,
    function: Answerer | None = None,
    progress: Progress = lambda done, total: None,
    warn: Callable[[str], None] = lambda text: None,
) -> RunResult:
    """`models.concurrency` tasks run at once. A dry run only adds its estimate to `models`, and writes nothing."""
    by_id = {question.task_id: question for question in questions.questions}
    chosen = select_ids({name: questions.facets.get(name, {}) for name in by_id}, settings.tasks, settings.limit)
    # Repeats come last, so that a run which stops early has covered as many tasks as it could.
    slots = [(name, repeat) for repeat in range(settings.repeats) for name in chosen]
    async with models, open_system(settings.system, models, out, function) as connected:
        for warning in connected.web.warnings if connected.web else ():
            warn(warning)
        telling = [name for name in questions.telling_ids if name in chosen]
        if telling and connected.identity["system"] in _GIVEN_IDS:
            warn(
                f"The ids of {len(telling):,} of these tasks give away what the question hides, as {telling[0]!r} "
                "does. Your system gets task_id: keep it from the model."
            )
        run = Run(
            benchmark=questions.name,
            benchmark_hash=questions.content_hash,
            system=connected.identity,
            transect=version("transect"),
        )
        with ExitStack() as stack:
            if not models.dry_run:
                stack.enter_context(locked(out))
            saved = saved_answers(out, run)
            crashed = {slot for slot in slots if slot in saved and saved[slot].stop in _CRASHES}
            work = _Work(saved, retried=crashed if settings.retry_crashed else set())
            todo = [(by_id[slot[0]], slot[1]) for slot in slots if slot not in saved or slot in work.retried]
            if models.dry_run:
                _plan(connected, todo, models)
            else:
                redo = {(question.task_id, repeat) for question, repeat in todo}
                one: Attempt = partial(attempt, connected.system, canary=questions.canary)
                width = min(models.concurrency, len(todo))
                if settings.cluster and todo:
                    from transect.concurrency import cluster_client
                    from transect.run.cluster import ClusterAttempts

                    executor = stack.enter_context(cluster_client(settings.cluster)).get_executor(pure=False)
                    one = ClusterAttempts(executor, width, settings.system, connected, models, questions.canary)
                begin(out, run, fresh=not saved, redo=redo, drop=work.retried)
                await work.do(one, todo, out, width, lambda left: progress(len(slots) - left, len(slots)))
        if not work.saved and work.failures and all(one.kind == MISNAMED for one in work.failures):
            raise InputError(work.failures[0].message, remedy="Check --system.")
        outlines = [work.saved[slot] for slot in slots if slot in work.saved]
        return RunResult(
            answers=str(out / ANSWERS),
            asked=len(slots),
            answered=len(outlines),
            new=work.new,
            stops=dict(Counter(outline.stop for outline in outlines).most_common()),
            flags=dict(Counter(flag for outline in outlines for flag in outline.flags).most_common()),
            usage=sum((outline.usage or Usage(cost=None) for outline in outlines), Usage()),
            failures=tuple(work.failures),
            stopped=work.stopped,
            notes=(*(connected.web.notes() if connected.web and work.new else ()), *_cautions(connected, outlines)),
        )


class _Work:
    def __init__(self, saved: dict[Slot, Outline], retried: set[Slot]) -> None:
        self.saved = {slot: outline for slot, outline in saved.items() if slot not in retried}
        self.retried = retried
        self.failures: list[Failure] = []
        self.stopped: Failure | None = None
        self.new = 0

    async def do(
        self,
        one: Attempt,
        todo: Sequence[tuple[Question, int]],
        out: Path,
        width: int,
        show_left: Callable[[int], None],
    ) -> None:
        waiting = iter(todo)

        async def worker() -> None:
            # After a stop the tasks in flight go on: some are nearly done, and the others stop by themselves.
            while not self.stopped and (item := next(waiting, None)):
                outcome = await self._attempt(one, *item)
                if isinstance(outcome, Answer):
                    answers.append(outcome)
                    self.saved[outcome.task_id, outcome.repeat] = Outline.of(outcome)
                    self.new += 1
                else:
                    failures.append(outcome)
                    self.failures.append(outcome)
                show_left(len(todo) - self.new - len(self.failures))
                await asyncio.sleep(0)  # cached work never waits, and an interrupt must still get through

        show_left(len(todo))
        with Journal(out / ANSWERS) as answers, Journal(out / FAILURES) as failures:
            workers = [asyncio.create_task(worker()) for _ in range(width)]
            try:
                await asyncio.gather(*workers)
            finally:
                for task in workers:
                    if not task.cancelling():  # a second cancel would cut its cleaning up short
                        task.cancel()
                await asyncio.gather(*workers, return_exceptions=True)

    async def _attempt(self, one: Attempt, question: Question, repeat: int) -> Answer | Failure:
        try:
            outcome = await one(question, repeat)
        except StopError as error:
            outcome = failure(question, repeat, error.kind, str(error))
            self.stopped = self.stopped or outcome
        if isinstance(outcome, Answer) and (question.task_id, repeat) in self.retried:
            return outcome.replace(flags=(*outcome.flags, "retried"))
        return outcome


def _plan(connected: Connected, todo: Sequence[tuple[Question, int]], models: Models) -> None:
    models.note(f"Answers still to get: {len(todo):,}.")
    if connected.plan:
        for question, _ in todo:
            connected.plan(question)
    elif todo and connected.identity["system"] != "lookup":
        models.note("What this system itself will spend is not known in advance, and is not in the estimate.")


def _cautions(connected: Connected, outlines: Sequence[Outline]) -> list[str]:
    """Signs that low scores will measure the set-up, and not the system."""
    notes = []
    crashes = [outline for outline in outlines if outline.stop in _CRASHES]
    if crashes:
        first = crashes[0]
        notes.append(
            f"{len(crashes):,} of {len(outlines):,} crashed, timed out or flooded, and will score 0; --retry-crashed "
            f"runs them again. The first, {first.task_id}: {first.error}"
        )
    elif odd := next((outline for outline in outlines if outline.error), None):
        notes.append(f"{odd.task_id}: {odd.error}")
    searched = any(outline.usage and outline.usage.tool_calls for outline in outlines)
    if outlines and not searched and connected.identity.get("actions") == "native":
        notes.append("The model never used the web. If its server drops tool calls, run with --actions json.")
    if leaked := sum(any(flag.startswith("leak:") for flag in outline.flags) for outline in outlines):
        notes.append(f"{leaked:,} of {len(outlines):,} may have seen the benchmark itself: look for leak: in flags.")
    return notes
