"""One scoring job, from answers and verdicts to saved grades. `scoring` is the entry point."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from transect.concurrency import Progress, cores, ordered_gather, ordered_map, run_sync
from transect.errors import InputError, StopError
from transect.formats.benchmarks import save_benchmark
from transect.records import Answer, Benchmark, Label, StoppingDesign, Task, select_ids
from transect.score.corrections import Corrections, load_corrections
from transect.score.graders import grade_bundle, grader_for, judge_bundle
from transect.score.graders.base import MAX_BUNDLE_SIZE, Bundle, GradeLine, Submission
from transect.score.graders.panel import Panel
from transect.score.inputs import InputReader, SystemInput
from transect.score.shifted_ids import shifted_ids_note
from transect.score.signature import describe_scoring
from transect.score.slices import check_fields
from transect.store import results
from transect.store.journal import to_line
from transect.store.lock import locked
from transect.store.results import SavedSystem
from transect.warn import Warn, log_warning

if TYPE_CHECKING:
    from transect.models.session import Models

_MAX_BUNDLE_BYTES = 4_000_000
_MIN_ANSWERS_FOR_PROCESSES = 1_000  # fewer are graded before more processes have started up
_DRAFT = ".scoring"


@dataclass(frozen=True)
class ScoreJob:
    """What to score, and how. The fields follow the options of `transect score`."""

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
    stop_early: StoppingDesign | None = None  # of the one system, when `tasks` are those of a look
    keep: SavedSystem | None = None  # its results at the look before, whose tasks are not graded again

    def panel(self, models: "Models | None") -> Panel | None:
        """The job's judges. This checks their names, keys and protocol, and sends nothing."""
        if not self.judges:
            if self.passes or self.criteria_per_call != 1 or self.protocol != ScoreJob.protocol:
                raise InputError("--protocol, --passes and --criteria-per-call set up a judge", remedy="Add --judge.")
            return None
        from transect.judges.rubric import RubricProtocol

        assert models is not None
        return Panel(models, self.judges, RubricProtocol.named(self.protocol, self.passes, self.criteria_per_call))


@dataclass(frozen=True)
class ScoreJobResult:
    """Each system's results, on disk."""

    systems: Sequence[SavedSystem]
    saved: bool  # they are in the job's `out`, not in a temporary folder
    stopped: StopError | None = None  # why the judge could not go on


@contextmanager
def scoring(
    job: ScoreJob, models: "Models | None" = None, *, progress: Progress | None = None, warn: Warn = log_warning
) -> Iterator[ScoreJobResult]:
    """Do the job. The results can be read until the `with` block ends, and afterwards if they were saved.

    They are put together in a draft folder, and replace earlier results in `job.out` only at the end.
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
        systems = _read_inputs(job, draft, warn)
        tasks = _tasks_to_score(job, asked, systems)
        corrections = Corrections()
        if job.out:
            corrections = load_corrections(job.out, job.benchmark, tasks, systems, dry_run=out is None)
        for system in systems:
            place = system.draft.relative_to(draft)
            design = job.stop_early or _earlier_design(job, system, place)
            not_run = set(design.not_run if design else ())
            own_tasks = [task for task in tasks if task.id not in not_run]
            if system.turn > 1:  # a conversation may end sooner
                own_tasks = [task for task in own_tasks if system.answer_ids(task.id)]
            described = describe_scoring(job.benchmark, own_tasks, system, panel, corrections)
            results.write_scoring(system.draft, described.replace(stop_early=design))
            if out:
                results.check_publishable(out / place)

        writer = _GradeWriter(systems, _count_answers(tasks, systems), progress)
        if job.keep:
            for kept in (job.keep, *job.keep.later_turns()):
                writer.write([GradeLine(kept.name, bool(one.failure), to_line(one)) for one in kept.grades()])
            tasks = [task for task in tasks if task.id not in job.keep.scoring.facets]
        bundles = _bundles(job, tasks, systems, corrections.labels)
        if panel and models:
            run_sync(_grade_with_judges(bundles, panel, models, writer))
        else:
            for lines in ordered_map(grade_bundle, bundles, workers=_workers(job, tasks, systems), cluster=job.cluster):
                writer.write(lines)
        yield _finish(job.benchmark, systems, out, models, panel.stopped if panel else None)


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


def _read_inputs(job: ScoreJob, draft: Path, warn: Warn) -> list[SystemInput]:
    reader = InputReader(job.benchmark, draft, skip_unknown=bool(job.tasks))
    reader.add_answer_files(job.answers, warn)
    for name, answers in job.given.items():
        reader.add_answers(name, answers)
    reader.add_verdict_files(job.verdicts)
    systems = reader.finish()
    for system in systems:
        if note := shifted_ids_note(job.benchmark, system):
            system.notes.append(note)
    return systems


def _tasks_to_score(job: ScoreJob, asked: Sequence[str], systems: Sequence[SystemInput]) -> list[Task]:
    answered = [task_id for task_id in asked if any(system.answer_ids(task_id) for system in systems)]
    if not answered:
        raise InputError("no answer or verdict is for any of the tasks asked for", remedy="Check the task ids.")
    return [job.benchmark.by_id[task_id] for task_id in (answered if job.answered else asked)]


def _earlier_design(job: ScoreJob, system: SystemInput, place: Path) -> StoppingDesign | None:
    """A run that stopped early keeps its design when it is scored again, until it has an answer to another task."""
    design = results.saved_design(job.out / place) if job.out else None
    if not design or not design.not_run or any(system.answer_ids(task_id) for task_id in design.not_run):
        return None
    return design if all(task_id in job.benchmark.by_id for task_id in design.order) else None


def _count_answers(tasks: Sequence[Task], systems: Sequence[SystemInput]) -> int:
    return sum(len(system.answer_ids(task.id)) for task in tasks for system in systems)


def _workers(job: ScoreJob, tasks: Sequence[Task], systems: Sequence[SystemInput]) -> int:
    if job.workers:
        return job.workers
    cpu_bound = [task for task in tasks if grader_for(task.kind).cpu_bound]
    return cores() if _count_answers(cpu_bound, systems) >= _MIN_ANSWERS_FOR_PROCESSES else 1


def _bundles(
    job: ScoreJob, tasks: Sequence[Task], systems: Sequence[SystemInput], labels: Sequence[Label]
) -> Iterator[Bundle]:
    """All the answers, task by task. They are read from disk only as the bundles are taken."""
    labels_by_task = defaultdict(list)
    for label in labels:
        labels_by_task[label.task_id].append(label)
    details = job.details and not job.benchmark.sealed  # a verdict would show the gold
    for task in tasks:
        max_size = grader_for(task.kind).judged_bundle_size if job.judges else MAX_BUNDLE_SIZE
        submissions = (submission for system in systems for submission in system.submissions(task.id))
        for group in _split(submissions, max_size):
            yield Bundle(task, group, labels_by_task[task.id], details)


def _split(submissions: Iterable[Submission], max_size: int) -> Iterator[list[Submission]]:
    group: list[Submission] = []
    group_bytes = 0
    for submission in submissions:
        group.append(submission)
        group_bytes += len(submission.line or b"")
        if len(group) == max_size or group_bytes > _MAX_BUNDLE_BYTES:
            yield group
            group, group_bytes = [], 0
    if group:
        yield group


class _GradeWriter:
    """Appends grades and failures to the systems' draft folders, and reports progress."""

    def __init__(self, systems: Sequence[SystemInput], total: int, progress: Progress | None) -> None:
        self._folders = {system.name: system.draft for system in systems}
        self._progress = progress
        self._total = total
        self._done = 0
        for folder in self._folders.values():
            (folder / results.GRADES).touch()
            (folder / results.FAILURES).touch()

    def write(self, grades: Sequence[GradeLine]) -> None:
        lines_by_file = defaultdict(list)
        for system, failed, line in grades:
            lines_by_file[self._folders[system] / (results.FAILURES if failed else results.GRADES)].append(line)
        for path, lines in lines_by_file.items():
            with path.open("ab") as file:
                file.writelines(lines)
        self._done += len(grades)
        if self._progress:
            self._progress(self._done, self._total)


async def _grade_with_judges(bundles: Iterable[Bundle], panel: Panel, models: "Models", writer: _GradeWriter) -> None:
    graded = ordered_gather(
        lambda bundle: judge_bundle(bundle, panel),
        bundles,
        weight=lambda bundle: grader_for(bundle.task.kind).concurrent_calls(bundle, panel),
        capacity=8 * models.concurrency,
    )
    async with models, aclosing(graded):
        async for lines in graded:
            writer.write(lines)


def _finish(
    benchmark: Benchmark,
    systems: Sequence[SystemInput],
    out: Path | None,
    models: "Models | None",
    stopped: StopError | None,
) -> ScoreJobResult:
    """Move the drafts to `out`, with a copy of the benchmark, unless that would replace better results."""
    drafts = [system.draft for system in systems if system.turn == 1]  # the later turns are inside these
    # A mistyped key, a spent budget or a batch that is yet to run must not replace results that were complete.
    judging_unfinished = models is not None and (bool(stopped) or models.bill().planned.calls > 0)
    if out is None or (judging_unfinished and any(results.is_complete(out / draft.name) for draft in drafts)):
        return ScoreJobResult([SavedSystem(draft) for draft in drafts], saved=False, stopped=stopped)
    if not benchmark.sealed:
        for system in systems:
            benchmark = save_benchmark(benchmark, system.draft / results.INPUTS, inline=True)  # all get one canary
    return ScoreJobResult([results.publish(draft, out / draft.name) for draft in drafts], saved=True, stopped=stopped)
