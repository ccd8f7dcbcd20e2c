"""Score all the systems of a results folder again, against a new version of their benchmark, and say what moved."""

import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from transect.concurrency import Progress
from transect.display import count, first_few
from transect.errors import InputError, StopError
from transect.formats.save import json_lines
from transect.kinds import KINDS, signature_differences
from transect.records import Answer, AnswerId, Benchmark, Record, Rubric, Signature, Task, TaskKind, Verdict
from transect.score.graders.panel import Panel
from transect.score.job import ScoreJob, scoring
from transect.score.tally import Tally
from transect.store.journal import Journal
from transect.store.label_criteria import criterion_hash
from transect.store.labels import read_corrections
from transect.store.results import SavedSystem, find_systems, folder_name
from transect.warn import Warn, log_warning

if TYPE_CHECKING:
    from transect.models.session import Models

OUTDATED = "outdated-answers.jsonl"  # in a system's folder: scored answers whose question has since changed or gone
_SAVED = "saved"  # in a signature's protocol, if some verdicts came from files


class TaskMove(Record):
    """One task's score under the old version and the new."""

    task_id: str
    before: float
    after: float


class Move(Record):
    """How one system's ranking metric moved, on the tasks of one kind that have a score both before and after."""

    system: str
    kind: TaskKind
    metric: str
    tasks: int
    before: float
    after: float
    changed: tuple[TaskMove, ...]  # the largest change first
    other_causes: dict[str, tuple[str, str]]  # parts of the signature that differ, besides the gold and people's labels


@dataclass(frozen=True)
class Rescored:
    """The result of `rescore`. `unsaved` names the systems that keep their earlier results: judging is unfinished."""

    moves: Sequence[Move]
    unsaved: Sequence[str]
    stopped: StopError | None


@dataclass(frozen=True)
class EarlierResults:
    """One system's saved results, and which of its answers a new benchmark can still use."""

    system: SavedSystem
    benchmark: Benchmark | None  # as it was scored. None if it was sealed
    valid: frozenset[str]  # the tasks whose question is unchanged
    outdated: tuple[str, ...]  # the other tasks that it answered
    scores: Mapping[TaskKind, Mapping[str, float]]
    signature: Signature

    @classmethod
    def read(cls, system: SavedSystem, new: Benchmark) -> "EarlierResults":
        """Read all that is needed of the results, since scoring replaces them."""
        old, tally = system.benchmark(), Tally(system)
        valid = {task_id for task_id in tally.tasks if task_id in new.by_id}
        if old:
            valid = {task for task in valid if _asked_hash(old.by_id[task]) == _asked_hash(new.by_id[task])}
        outdated = tuple(task_id for task_id in tally.tasks if task_id not in valid)
        scores = {name: tally.scores(kind.ranking_metric) for name, kind in KINDS.items()}
        return cls(system, old, frozenset(valid), outdated, scores, system.scoring.signature)


def read_earlier(folder: Path, benchmark: Benchmark, *, has_judge: bool, drop_judge: bool) -> list[EarlierResults]:
    """The folder's systems. Raises InputError, before anything is changed, if they cannot be scored again."""
    found = [EarlierResults.read(system, benchmark) for system in find_systems(folder)]
    if not any(earlier.valid for earlier in found):
        problem = f"no answer here is to a question of {benchmark.name}"
        raise InputError(problem, path=folder, remedy="Check that this is the right benchmark.")
    for earlier in found:
        system, signature = earlier.system, earlier.signature
        if system.folder == folder:
            raise InputError("this is one system's folder", path=folder, remedy="Name the results folder around it.")
        if system.folder.name != folder_name(system.name):
            remedy = f"Name it {folder_name(system.name)} again, or move it away."
            raise InputError("this system's folder was renamed", path=system.folder, remedy=remedy)
        judges = signature.table_judges or signature.short_judges or (signature.judges if signature.prompt else ())
        if judges and earlier.valid and not (has_judge or drop_judge):
            raise InputError(
                f"{system.name} was scored with the judge {', '.join(judges)}",
                remedy="Add --judge MODEL: calls that are in the cache cost nothing. With --no-judge, tables and "
                "short answers are scored by the rules alone, and reports by the verdicts that they have.",
            )
        if earlier.benchmark is None and signature.judges and not (has_judge and signature.prompt):
            problem = f"the benchmark was sealed, so the verdicts on the reports of {system.name} were not kept"
            raise InputError(problem, remedy="Use `transect score`, with --judge or --verdicts.")
    return found


def rescore(
    job: ScoreJob,
    systems: Sequence[EarlierResults],
    models: "Models | None" = None,
    *,
    progress: Progress | None = None,
    warn: Warn = log_warning,
) -> Rescored:
    """Score the systems into `job.out`, each on its own tasks and by its own protocol. `job` holds no answers."""
    groups: dict[tuple[object, ...], list[EarlierResults]] = defaultdict(list)
    for earlier in systems:
        for warning in _warnings(earlier, job.benchmark):
            warn(warning)
        if earlier.valid:
            own = _own_job(job, earlier)
            groups[own.tasks, own.protocol, own.passes, own.criteria_per_call].append(earlier)

    moves: list[Move] = []
    unsaved: list[str] = []
    stopped = None
    for group in groups.values():
        with tempfile.TemporaryDirectory(prefix="transect-") as scratch:
            group_job = _with_inputs(_own_job(job, group[0]), group, models, Path(scratch))
            if not (models and models.dry_run):
                for earlier in group:
                    _keep_outdated_answers(earlier)
            with scoring(group_job, models, progress=progress, warn=warn) as scored:
                stopped = stopped or scored.stopped
                if not scored.saved:
                    unsaved += [earlier.system.name for earlier in group]
                by_name = {system.name: system for system in scored.systems}
                for earlier in group:
                    if earlier.system.name in by_name:
                        moves += _moves(earlier, Tally(by_name[earlier.system.name]))
    return Rescored(moves, unsaved, stopped)


def _asked_hash(task: Task) -> str:
    return task.question.given_context(task.hidden_context).content_hash


def _warnings(earlier: EarlierResults, benchmark: Benchmark) -> Iterator[str]:
    name = earlier.system.name
    if not earlier.valid:
        yield f"{name} has no answer to a question of this version, and keeps its earlier results."
    elif earlier.outdated:
        yield (
            f"{name}: the question of {count(len(earlier.outdated), 'task')} has changed or gone "
            f"({first_few(earlier.outdated)}), so those answers no longer count. `transect eval` asks the new ones."
        )
    if earlier.benchmark is None and earlier.signature.benchmark != benchmark.content_hash:
        yield f"{name} was scored on a sealed benchmark, so whether its questions have changed could not be checked."


def _own_job(job: ScoreJob, earlier: EarlierResults) -> ScoreJob:
    """The job with the system's choice of tasks, and the protocol by which its reports were judged."""
    asked, signature = earlier.system.scoring.facets, earlier.signature
    if len(asked) < earlier.system.scoring.benchmark_size:
        job = replace(job, tasks=tuple(task_id for task_id in asked if task_id in job.benchmark.by_id))
    if not (job.judges and signature.prompt):
        return job
    return replace(
        job,
        protocol=signature.protocol.removesuffix(f"+{_SAVED}"),
        passes=int(signature.settings["passes"]),
        criteria_per_call=int(signature.settings["criteria-per-call"]),
    )


def _with_inputs(job: ScoreJob, group: Sequence[EarlierResults], models: "Models | None", scratch: Path) -> ScoreJob:
    """The job with the systems' valid answers, and with a file of the verdicts that no judge will give again."""
    panel = job.panel(models)
    lines = [
        {"format": 1, "system": earlier.system.name} | verdict.model_dump(mode="json")
        for earlier in group
        for turn in (earlier.system, *earlier.system.later_turns())
        for verdict in _valid_verdicts(earlier, turn, job.benchmark)
        if verdict.person or not (panel and _is_judged_again(verdict, earlier.signature, panel))
    ]
    verdicts = scratch / "verdicts.jsonl"
    verdicts.write_text(json_lines(lines), encoding="utf-8")
    given = {earlier.system.name: _answers_to(earlier.system, earlier.valid) for earlier in group}
    return replace(job, given=given, verdicts=[verdicts] if lines else [])


def _is_judged_again(verdict: Verdict, signature: Signature, panel: Panel) -> bool:
    """Whether the panel takes the place of this verdict's judge. It does not if the verdict came from a file."""
    return _SAVED not in signature.protocol or verdict.judge in panel.judges


def _answers_to(system: SavedSystem, task_ids: Collection[str]) -> Iterator[Answer]:
    turns = (system, *system.later_turns())
    return (answer for turn in turns for answer in turn.answers() if answer.task_id in task_ids)


def _valid_verdicts(earlier: EarlierResults, turn: SavedSystem, benchmark: Benchmark) -> Iterator[Verdict]:
    """The verdicts on criteria whose wording is unchanged, without those that scoring itself adds."""
    if not any(isinstance(benchmark.by_id[task_id].gold, Rubric) for task_id in earlier.valid):
        return
    labels = read_corrections(earlier.system.folder.parent)
    labelled = {(AnswerId.of(label), label.criterion_id) for label in labels if label.system == turn.name}
    for grade in turn.grades():
        for verdict in grade.verdicts if grade.task_id in earlier.valid else ():
            if not isinstance(verdict, Verdict) or "empty-report" in verdict.flags:
                continue
            old, new = (
                criterion_hash(one, grade.task_id, verdict.criterion_id) for one in (earlier.benchmark, benchmark)
            )
            if old == new and not (verdict.person and (AnswerId.of(verdict), verdict.criterion_id) in labelled):
                yield verdict


def _keep_outdated_answers(earlier: EarlierResults) -> None:
    """The results may hold the only copy of them."""
    if earlier.outdated:
        with Journal(earlier.system.folder / OUTDATED) as journal:
            for answer in _answers_to(earlier.system, set(earlier.outdated)):
                journal.append(answer)


def _moves(earlier: EarlierResults, now: Tally) -> Iterator[Move]:
    for name, kind in KINDS.items():
        before, after = earlier.scores[name], now.scores(kind.ranking_metric)
        tasks = [TaskMove(task_id=task, before=before[task], after=after[task]) for task in after if task in before]
        if not tasks:
            continue
        changed = [task for task in tasks if abs(task.after - task.before) > 1e-12]
        differences = signature_differences(earlier.signature, now.scoring.signature, name)
        yield Move(
            system=earlier.system.name,
            kind=name,
            metric=kind.ranking_metric,
            tasks=len(tasks),
            before=fmean(task.before for task in tasks),
            after=fmean(task.after for task in tasks),
            changed=tuple(sorted(changed, key=lambda task: -abs(task.after - task.before))),
            other_causes={part: pair for part, pair in differences.items() if part not in ("bench", "corrections")},
        )
