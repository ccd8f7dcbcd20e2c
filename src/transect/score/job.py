"""One scoring job, from answers and verdicts to saved grades."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from transect.concurrency import Progress, cores, ordered_gather, ordered_map, run_sync
from transect.errors import InputError, StopError
from transect.files.text import Warn, log_warning
from transect.formats.benchmarks import save_benchmark
from transect.records import Answer, Benchmark, Label, Table, Task, select_ids
from transect.score.graders.rules import Bundle, Entry, Graded, grade_bundle
from transect.score.inputs import Entrant, Intake
from transect.score.leaderboard import check_fields
from transect.score.signature import describe
from transect.store import results
from transect.store.journal import read_journal
from transect.store.lock import locked
from transect.store.results import SavedSystem

if TYPE_CHECKING:
    from transect.models.session import Models
    from transect.score.graders.judged import Panel

_BUNDLE_ANSWERS = 64
_BUNDLE_BYTES = 4_000_000
_PARALLEL_FROM = 1_000  # tables; fewer are done before more processes have warmed up
_DRAFT = ".scoring"


@dataclass(frozen=True)
class ScoreJob:
    benchmark: Benchmark
    answers: Sequence[Path] = ()
    given: Mapping[str, Iterable[Answer]] = field(default_factory=dict)  # answers in memory, by system
    verdicts: Sequence[Path] = ()
    judges: Sequence[str] = ()
    protocol: str = "report-first"
    passes: int | None = None
    criteria_per_call: int = 1
    tasks: Sequence[str] = ()
    limit: int | None = None
    answered: bool = False  # only the tasks that some system answered
    by: Sequence[str] = ()
    out: Path | None = None
    details: bool = True  # keep each cell's and criterion's verdict
    workers: int | None = None
    cluster: str | None = None

    def panel(self, models: "Models | None") -> "Panel | None":
        """The job's judges. This checks their names, keys and protocol, and sends nothing."""
        if not self.judges:
            if self.passes or self.criteria_per_call != 1 or self.protocol != ScoreJob.protocol:
                raise InputError("--protocol, --passes and --criteria-per-call set up a judge", remedy="Add --judge.")
            return None
        from transect.judges.rubric import RubricProtocol
        from transect.score.graders.judged import Panel

        assert models is not None
        return Panel(models, self.judges, RubricProtocol.named(self.protocol, self.passes, self.criteria_per_call))


@dataclass(frozen=True)
class Scored:
    systems: Sequence[SavedSystem]
    saved: bool  # they are in the job's `out`
    stopped: StopError | None = None  # why the judge could not go on


@contextmanager
def scoring(
    job: ScoreJob, models: "Models | None" = None, *, progress: Progress | None = None, warn: Warn = log_warning
) -> Iterator[Scored]:
    """Do the job. The results can be read until the block ends, and afterwards if they were saved.

    Earlier results in `job.out` are replaced only once the new ones are whole.
    """
    if not (job.answers or job.given or job.verdicts):
        raise InputError("there is nothing to score", remedy="Give files of answers, or --verdicts FILE.")
    facets = {task.id: task.facets for task in job.benchmark.tasks}
    check_fields(job.by, facets.values())
    asked = select_ids(facets, job.tasks, job.limit)
    panel = job.panel(models)
    if panel and job.cluster:
        raise InputError("a judge's calls are made from one process", remedy="Leave out --cluster, or --judge.")
    out = None if models and models.dry_run else job.out
    with _draft_folder(out) as draft:
        intake = Intake(job.benchmark, draft, lenient=bool(job.tasks))
        intake.add_answer_files(job.answers, warn)
        for name, answers in job.given.items():
            intake.add_answers(name, answers)
        intake.add_verdict_files(job.verdicts)
        entrants = list(intake.entrants.values())
        answered = [name for name in asked if any(entrant.repeats(name) for entrant in entrants)]
        if not answered:
            raise InputError("no answer or verdict is for any of the tasks asked for", remedy="Check the task ids.")
        tasks = [job.benchmark.by_id[name] for name in (answered if job.answered else asked)]
        labels = list(read_journal(job.out / results.CORRECTIONS, Label)) if job.out else []
        for entrant in entrants:
            results.write_scoring(entrant.draft, describe(job.benchmark, tasks, entrant, panel, labels))
            if out:
                results.check_publishable(out / entrant.draft.name)

        write = _writer(entrants, _count(tasks, entrants), progress)
        bundles = _bundles(job, tasks, entrants, labels, alone=panel is not None)
        if panel and models:
            run_sync(_judge(panel, models, bundles, write))
        else:
            many = _count([task for task in tasks if task.kind == "wide"], entrants) >= _PARALLEL_FROM
            workers = job.workers or (cores() if many else 1)
            for graded in ordered_map(grade_bundle, bundles, workers=workers, cluster=job.cluster):
                write(graded)

        stopped = panel.stopped if panel else None
        # A mistyped key, a spent budget or a batch that is yet to run must not wipe out results that were whole.
        unheard = models is not None and (bool(stopped) or models.bill().planned.calls > 0)
        if out is None or (unheard and any(results.is_whole(out / e.draft.name) for e in entrants)):
            yield Scored([SavedSystem(entrant.draft) for entrant in entrants], False, stopped)
        else:
            _snapshot(job.benchmark, entrants)
            yield Scored([results.publish(e.draft, out / e.draft.name) for e in entrants], True, stopped)


@contextmanager
def _draft_folder(out: Path | None) -> Iterator[Path]:
    if out is None:
        with tempfile.TemporaryDirectory(prefix="transect-") as name:
            yield Path(name)
        return
    with locked(out):
        draft = out / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)  # left by a command that was killed
        draft.mkdir()
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _bundles(
    job: ScoreJob, tasks: Sequence[Task], entrants: Sequence[Entrant], labels: Sequence[Label], *, alone: bool
) -> Iterator[Bundle]:
    """With `alone`, each report is a bundle, so that its calls follow each other while its prefix is cached."""
    labelled = defaultdict(list)
    for label in labels:
        labelled[label.task_id].append(label)
    details = job.details and not job.benchmark.sealed  # a verdict names the gold
    for task in tasks:
        most = 1 if alone and not isinstance(task.gold, Table) else _BUNDLE_ANSWERS
        entries: list[Entry] = []
        size = 0
        for entrant in entrants:
            verdicts = entrant.verdicts.get(task.id, {})
            for repeat, line in entrant.answer_lines(task.id):
                entries.append(Entry(entrant.name, repeat, line, verdicts.get(repeat, ()), sorted(entrant.judges)))
                size += len(line or b"")
                if len(entries) == most or size > _BUNDLE_BYTES:
                    yield Bundle(task, entries, labelled[task.id], details)
                    entries, size = [], 0
        if entries:
            yield Bundle(task, entries, labelled[task.id], details)


async def _judge(
    panel: "Panel", models: "Models", bundles: Iterable[Bundle], write: Callable[[Sequence[Graded]], None]
) -> None:
    graded = ordered_gather(panel.grade, bundles, weight=panel.calls, capacity=8 * models.concurrency)
    async with models, aclosing(graded):
        async for some in graded:
            write(some)


def _count(tasks: Sequence[Task], entrants: Sequence[Entrant]) -> int:
    return sum(len(entrant.repeats(task.id)) for task in tasks for entrant in entrants)


def _writer(entrants: Sequence[Entrant], total: int, progress: Progress | None) -> Callable[[Sequence[Graded]], None]:
    folders = {entrant.name: entrant.draft for entrant in entrants}
    names = {False: results.GRADES, True: results.FAILURES}
    done = 0
    for folder in folders.values():
        for name in names.values():
            (folder / name).touch()

    def write(graded: Sequence[Graded]) -> None:
        nonlocal done
        lines = defaultdict(list)
        for system, failed, line in graded:
            lines[folders[system] / names[failed]].append(line)
        for path, some in lines.items():
            with path.open("ab") as file:
                file.writelines(some)
        done += len(graded)
        if progress:
            progress(done, total)

    return write


def _snapshot(benchmark: Benchmark, entrants: Sequence[Entrant]) -> None:
    if benchmark.sealed:
        return
    for entrant in entrants:
        benchmark = save_benchmark(benchmark, entrant.draft / results.INPUTS, inline=True)
