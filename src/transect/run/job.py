"""Run a system on a benchmark, doing only what the folder does not hold yet."""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

from transect.concurrency import Progress, cluster_client, map_concurrently
from transect.display import first_few
from transect.errors import InputError, StopError
from transect.formats.benchmarks import Questions
from transect.models.session import Models
from transect.records import Answer, AnswerId, Failure, Question, Record, Usage, select_ids
from transect.run.attempt import Attempt, attempt, run_failure
from transect.run.clarify import Clarifier
from transect.run.folder import (
    ANSWERS,
    FAILURES,
    OUTDATED,
    AnswerSummary,
    RunInfo,
    TurnId,
    begin,
    last_answered,
    read_run,
    saved_answers,
    set_aside,
    write_run,
)
from transect.run.revision import Reviser
from transect.run.settings import RunSettings
from transect.store.journal import Journal, read_journal
from transect.store.lock import locked
from transect.systems.connect import ConnectedSystem, open_system
from transect.systems.external.exchange import NO_SYSTEM
from transect.systems.external.function import Answerer

_CRASHES = ("crash", "timeout", "flood")  # values of `Answer.stop`; "flood" is a reply over the size limit
_SYSTEMS_GIVEN_IDS = ("cmd", "py", "http", "https")


class RunResult(Record):
    """The result of a run. It can be used as the path of the answers file.

    The counts cover all the tasks, repeats and turns that were asked for, including those that earlier runs answered.

    Attributes:
        answers: The path of the answers file.
        asked, answered: How many answers were asked for, and how many there are. `complete` says if they are equal.
        new: How many of them this run made.
        stops, flags: How many answers ended in each way, and how many have each flag.
        usage: What all the answers took.
        failures: What got no answer through no fault of the system. Running again retries it.
        stopped: Why the run ended early, if it did.
        notes: Cautions for the reader.
        nothing_run: If every answer is from an earlier run, a sentence that says so, with their date.
    """

    answers: str
    asked: int
    answered: int
    new: int
    stops: dict[str, int]
    flags: dict[str, int]
    usage: Usage
    failures: tuple[Failure, ...] = ()
    stopped: Failure | None = None
    notes: tuple[str, ...] = ()
    nothing_run: str = ""

    @property
    def complete(self) -> bool:
        """Whether every task, repeat and turn has an answer."""
        return self.answered == self.asked

    def warnings(self) -> list[str]:
        """The notes, and one line for each kind of failure."""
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
    """Get the answers that `out` lacks, `models.concurrency` at a time.

    A dry run only adds its estimate to `models`, and writes nothing.
    """
    by_id = {question.task_id: question for question in questions.questions}
    chosen = select_ids({name: questions.facets.get(name, {}) for name in by_id}, settings.tasks, settings.limit)
    reviser = Reviser(settings, questions, models)
    # Repeats come last, so that a run which stops early has covered as many tasks as it could.
    wanted = [
        TurnId(task_id, repeat, turn)
        for repeat in range(settings.repeats)
        for task_id in chosen
        for turn in range(1, reviser.turns(task_id) + 1)
    ]
    kinds = {question.kind for question in questions.questions}
    settings = _with_cache_scope(settings, out)
    async with models, open_system(settings.system, models, out, function, kinds=kinds) as connected:
        clarifier = Clarifier(settings, questions, connected, models)
        for warning in (
            _start_warnings(connected, questions, chosen) + clarifier.warnings(chosen) + reviser.warnings(chosen)
        ):
            warn(warning)
        info = RunInfo(
            benchmark=questions.name,
            benchmark_hash=questions.content_hash,
            system=connected.identity | clarifier.identity,
            transect=version("transect"),
            origin=questions.origin,
            sources=connected.sources,
            cache_scope=settings.system.cache_scope,
            questions={task_id: clarifier.question_hash(question) for task_id, question in by_id.items()},
        )
        with ExitStack() as stack:
            if not models.dry_run:
                stack.enter_context(locked(out))
            if settings.fresh and not models.dry_run and (aside := set_aside(out)):
                warn(f"The earlier run is kept in {aside}.")
            saved = {} if settings.fresh and models.dry_run else saved_answers(out, info)
            if saved:
                info = _resumed(out, info, warn)
            info = reviser.resumed(info, saved)
            run = _Run(out, by_id, wanted, saved, reviser, retry_crashed=settings.retry_crashed)
            if models.dry_run:
                todo = [(by_id[answer_id.task_id], answer_id.turn) for answer_id in run.todo]
                planned = [clarifier.plan(one) if turn == 1 else reviser.plan(one, turn) for one, turn in todo]
                _plan(connected, planned, models)
            else:
                concurrency = min(models.concurrency, len(set(map(AnswerId.of, run.todo))))
                get_answer: Attempt = partial(attempt, connected.system, canary=questions.canary)
                if settings.cluster and run.todo:
                    from transect.run.cluster import ClusterAttempts

                    executor = stack.enter_context(cluster_client(settings.cluster)).get_executor(pure=False)
                    get_answer = ClusterAttempts(executor, concurrency, settings.system, connected, models, questions)
                get_first = stack.enter_context(clarifier.around(get_answer, out))
                begin(out, info, is_new=not saved, redo=set(run.todo), drop=run.dropped)
                try:
                    await run.answer_all(get_first, get_answer, concurrency, progress)
                finally:
                    if run.answered_at:
                        write_run(out, info.replace(answered_at=run.answered_at))
        result = run.result(connected)
        if info.answered_at and not run.todo:
            return result.replace(nothing_run=_nothing_run(info.answered_at))
        return result


def _with_cache_scope(settings: RunSettings, out: Path) -> RunSettings:
    """A fresh run gets a scope of its own in the call cache, and keeps it when it is resumed."""
    scope = ""
    if settings.fresh:
        scope = uuid.uuid4().hex
    elif before := read_run(out):
        scope = before.cache_scope
    return replace(settings, system=replace(settings.system, cache_scope=scope))


def _resumed(out: Path, info: RunInfo, warn: Callable[[str], None]) -> RunInfo:
    """The folder's own run, on this version of the benchmark. From now on it records its sources and its date."""
    before = read_run(out) or info
    begun = "An earlier version of Transect began this run"
    if before.sources is None and set(info.sources or ()) - {info.system.get("source")}:
        warn(f"{begun}, and watched fewer of the system's files. If one was edited since, add --fresh.")
    if before.sources is None and re.match(r"perplexity:[^@]*/", info.system.get("model", "")):
        warn(f"{begun}, and gave this model one research step. Add --fresh to give every task the same number.")
    if changed := sorted(before.changed_questions(info)):
        warn(f"These questions have changed or gone: {first_few(changed)}. Answers to them go to {out / OUTDATED}.")
    benchmark = info.model_dump(include={"benchmark", "benchmark_hash", "origin", "questions"})
    return before.replace(**benchmark, sources=info.sources, answered_at=last_answered(out, before))


def _nothing_run(answered_at: datetime) -> str:
    return (
        f"No task was run: every answer is from an earlier run, which ended on {answered_at:%Y-%m-%d at %H:%M} UTC. "
        "If the system has changed since, add --fresh."
    )


class _Run:
    """The state of one run: which answers are saved, which are still to get, and what has failed."""

    def __init__(
        self,
        out: Path,
        questions: Mapping[str, Question],
        wanted: Sequence[TurnId],
        saved: Mapping[TurnId, AnswerSummary],
        reviser: Reviser,
        *,
        retry_crashed: bool,
    ) -> None:
        self._out, self._questions, self._wanted, self._reviser = out, questions, wanted, reviser
        crashed = {answer_id for answer_id in wanted if answer_id in saved and saved[answer_id].stop in _CRASHES}
        self.retried = crashed if retry_crashed else set()
        self._saved: dict[TurnId, AnswerSummary] = {}
        for answer_id in sorted(saved):  # a revision is valid only while the answer that it revises is
            revised = answer_id._replace(turn=answer_id.turn - 1)
            if answer_id not in self.retried and (answer_id.turn == 1 or revised in self._saved):
                self._saved[answer_id] = saved[answer_id]
        self.dropped = saved.keys() - self._saved.keys()
        self.todo = [answer_id for answer_id in wanted if answer_id not in self._saved]
        self._failures: list[Failure] = []
        self._stopped: Failure | None = None
        self._new = 0
        self.answered_at: datetime | None = None  # of the last new answer

    async def answer_all(self, get_first: Attempt, get_revision: Attempt, concurrency: int, progress: Progress) -> None:
        total = len(self._wanted)
        done_before = total - len(self.todo)

        todo: dict[AnswerId, list[TurnId]] = defaultdict(list)
        for answer_id in self.todo:
            todo[AnswerId.of(answer_id)].append(answer_id)
        resumed = self._unfinished_conversations(todo)

        async def converse(conversation: AnswerId) -> None:
            earlier = resumed.pop(conversation, [])
            for answer_id in takewhile(lambda _: not self._stopped, todo[conversation]):
                outcome = await self._attempt(get_revision if earlier else get_first, answer_id, earlier)
                if isinstance(outcome, Answer):
                    await answers.save(outcome)
                    earlier.append(outcome)
                    self._saved[answer_id] = AnswerSummary.of(outcome)
                    self._new += 1
                    self.answered_at = datetime.now(UTC).replace(microsecond=0)
                else:
                    failures.append(outcome)
                    self._failures.append(outcome)
                progress(done_before + self._new + len(self._failures), total)
                if isinstance(outcome, Failure):
                    return

        progress(done_before, total)
        with Journal(self._out / ANSWERS) as answers, Journal(self._out / FAILURES) as failures:
            # After a stop, the running tasks go on: some are nearly done, and the others stop by themselves.
            await map_concurrently(converse, takewhile(lambda _: not self._stopped, todo), limit=concurrency)

    def _unfinished_conversations(self, todo: Collection[AnswerId]) -> dict[AnswerId, list[Answer]]:
        """The saved answers that are still to be revised, turn by turn."""
        found: dict[AnswerId, dict[int, Answer]] = defaultdict(dict)
        if any(answer_id.turn > 1 for answer_id in self.todo):
            for answer in read_journal(self._out / ANSWERS, Answer):
                if AnswerId.of(answer) in todo:
                    found[AnswerId.of(answer)][answer.turn] = answer.replace(trace=())
        return {conversation: [turns[turn] for turn in sorted(turns)] for conversation, turns in found.items()}

    async def _attempt(self, get_answer: Attempt, answer_id: TurnId, earlier: Sequence[Answer]) -> Answer | Failure:
        question = self._questions[answer_id.task_id]
        try:
            if earlier:
                outcome = await self._reviser.next_turn(get_answer, question, earlier)
            else:
                outcome = await get_answer(question, answer_id.repeat)
        except StopError as error:
            outcome = run_failure(question, answer_id.repeat, error.kind, str(error))
            self._stopped = self._stopped or outcome
        if isinstance(outcome, Answer) and answer_id in self.retried:
            outcome = outcome.replace(flags=(*outcome.flags, "retried"))
        return outcome.replace(turn=answer_id.turn)

    def result(self, connected: ConnectedSystem) -> RunResult:
        if not self._saved and self._failures and all(one.kind == NO_SYSTEM for one in self._failures):
            raise InputError(self._failures[0].message, remedy="Check --system.")
        summaries = [self._saved[answer_id] for answer_id in self._wanted if answer_id in self._saved]
        web_notes = connected.web.notes() if connected.web and self._new else ()
        return RunResult(
            answers=str(self._out / ANSWERS),
            asked=len(self._wanted),
            answered=len(summaries),
            new=self._new,
            stops=dict(Counter(summary.stop for summary in summaries).most_common()),
            flags=dict(Counter(flag for summary in summaries for flag in summary.flags).most_common()),
            usage=sum((summary.usage or Usage(cost=None) for summary in summaries), Usage()),
            failures=tuple(self._failures),
            stopped=self._stopped,
            notes=(*web_notes, *_setup_warnings(connected, summaries)),
        )


def _plan(connected: ConnectedSystem, todo: Sequence[Question], models: Models) -> None:
    models.note(f"Answers still to get: {len(todo):,}.")
    if connected.plan:
        for question in todo:
            connected.plan(question)
    elif todo and connected.identity["system"] != "lookup":
        models.note("What this system itself will spend is not known in advance, and is not in the estimate.")


def _start_warnings(connected: ConnectedSystem, questions: Questions, chosen: Collection[str]) -> list[str]:
    warnings = list(connected.web.warnings) if connected.web else []
    revealing = [task_id for task_id in questions.telling_ids if task_id in chosen]
    if revealing and connected.identity["system"] in _SYSTEMS_GIVEN_IDS:
        warnings.append(
            f"The ids of {len(revealing):,} of these tasks give away what the question hides, as {revealing[0]!r} "
            "does. Your system gets task_id: keep it from the model."
        )
    return warnings


def _setup_warnings(connected: ConnectedSystem, summaries: Sequence[AnswerSummary]) -> list[str]:
    """Signs that low scores will measure the set-up, and not the system."""
    notes = []
    crashes = [summary for summary in summaries if summary.stop in _CRASHES]
    if crashes:
        first = crashes[0]
        notes.append(
            f"{len(crashes):,} of {len(summaries):,} crashed, timed out or wrote too much, and will score 0; "
            f"--retry-crashed runs them again. The first, {first.task_id}: {first.error}"
        )
    elif with_error := next((summary for summary in summaries if summary.error), None):
        notes.append(f"{with_error.task_id}: {with_error.error}")
    searched = any(summary.usage and summary.usage.tool_calls for summary in summaries)
    if summaries and not searched and connected.identity.get("actions") == "native":
        notes.append("The model never used the web. If its server drops tool calls, run with --actions json.")
    if leaked := sum(any(flag.startswith("leak:") for flag in summary.flags) for summary in summaries):
        notes.append(f"{leaked:,} of {len(summaries):,} may have seen the benchmark itself: look for leak: in flags.")
    return notes
