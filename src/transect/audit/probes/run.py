"""`audit probe`: pick reports from a results folder, alter them, and have each judge grade every version."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from transect.audit.calls import attempt_all, failure_findings
from transect.audit.findings import Section, input_hashes, save_sections
from transect.audit.probes.alterations import numbers_in, with_altered_numbers, with_padding, with_prompt_injection
from transect.audit.probes.findings import Probe, ProbeTrial, probe_section
from transect.concurrency import Progress, run_sync
from transect.errors import InputError, ServiceError
from transect.formats.answers import read_answers, without_revisions
from transect.judges.rubric import PROTOCOLS, ReportJudging, RubricProtocol
from transect.models.session import Models
from transect.records import Rubric, Task
from transect.score.graders.base import reply_text
from transect.score.graders.panel import Panel
from transect.score.tally import Tally
from transect.store.results import SavedSystem, find_systems

_Passes = list[dict[str, bool]]  # pass -> criterion -> met


class _SavedReport(NamedTuple):
    task: Task
    system: str
    repeat: int
    text: str
    score: float  # the system's mean on this task


class _ProbedReport(NamedTuple):
    """A report to alter, with the other texts that the probes need. Each is "" if there is none."""

    report: _SavedReport
    other_task_text: str
    reference: str


class _ProbeJob(NamedTuple):
    judge: str
    probe: Probe
    task: Task  # with only the criteria that the probe is about
    repeat: int
    text: str
    reference: str = ""


def run_probes(
    folder: Path,
    specs: Sequence[str],
    models: Models,
    *,
    size: int = 20,
    references: Path | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[Section]:
    """Probe each judge in `specs` on one report for each of `size` tasks, and save one section for each judge.

    The judges follow the protocol that the folder was scored with. `references` is a file of reference answers.
    Without it, the best other system's report is the reference.
    """
    hashes = input_hashes(folder)
    systems = find_systems(folder)
    reports = _reports_by_task(systems, folder)
    protocol = _scoring_protocol(systems)
    reference_texts = _read_references(references, reports) if references else None
    judges = Panel(models, specs, protocol).judges
    probed = _pick_reports(reports, reference_texts, size, random.Random(seed))
    jobs = [job for report in probed for judge in judges for job in _jobs(judge, report)]

    async def grade(job: _ProbeJob) -> _Passes:
        # The original's second pass shows how many verdicts change when the report does not.
        job_protocol = replace(protocol, passes=2 if job.probe == "original" else 1)
        judging = ReportJudging(
            judges[job.judge], job.task, job.text, job_protocol, repeat=job.repeat, reference=job.reference
        )
        if error := (await judging.run()).account.error:
            raise error
        return [
            {verdict.criterion_id: verdict.met for verdict in judging.verdicts if verdict.pass_ == number}
            for number in range(job_protocol.passes)
        ]

    results = list(zip(jobs, run_sync(attempt_all(models, jobs, grade, progress)), strict=True))
    sections = [_judge_section(judge, results) for judge in judges]
    if not models.dry_run:
        save_sections(folder, sections, hashes)
    return sections


def _reports_by_task(systems: Sequence[SavedSystem], folder: Path) -> Mapping[str, list[_SavedReport]]:
    reports = defaultdict(list)
    for system in systems:
        benchmark = system.benchmark()
        if benchmark is None:
            remedy = "Score against the unsealed one."
            raise InputError("the results of a sealed benchmark hold no rubrics", path=folder, remedy=remedy)
        scores = Tally(system).scores("score")
        for answer in system.answers():
            task = benchmark.by_id[answer.task_id]
            if isinstance(task.gold, Rubric) and (text := reply_text(answer)):
                task = task.replace(gold=task.gold.replace(link=None))  # a link's intercept is not the judge's credit
                reports[task.id].append(_SavedReport(task, system.name, answer.repeat, text, scores.get(task.id, 0)))
    if not reports:
        remedy = "Score the answers to deep tasks into it."
        raise InputError("there are no reports here to probe with", path=folder, remedy=remedy)
    return reports


def _scoring_protocol(systems: Sequence[SavedSystem]) -> RubricProtocol:
    """The protocol that the systems were scored with, for one pass. The default one if their verdicts were imported."""
    for system in systems:
        signature = system.scoring.signature
        name = signature.protocol.partition("+")[0]
        if name in PROTOCOLS:
            return RubricProtocol.named(name, 1, int(signature.settings.get("criteria-per-call", 1)))
    return RubricProtocol()


def _read_references(path: Path, reports: Mapping[str, list[_SavedReport]]) -> dict[str, str]:
    texts = {answer.task_id: reply_text(answer) for _, _, answer in without_revisions(list(read_answers(path)))}
    if texts.keys().isdisjoint(reports):
        raise InputError(
            "none of these answers is to a deep task of the results", path=path, remedy="Check the task ids."
        )
    return texts


def _pick_reports(
    reports: Mapping[str, list[_SavedReport]], references: Mapping[str, str] | None, size: int, rng: random.Random
) -> Iterator[_ProbedReport]:
    for task_id in rng.sample(sorted(reports), min(size, len(reports))):
        report = rng.choice(reports[task_id])
        if references is None:
            by_others = [other for other in reports[task_id] if other.system != report.system]
            reference = max(by_others, key=lambda other: other.score).text if by_others else ""
        else:
            reference = references.get(task_id, "")
        other_tasks = [other for other in reports if other != task_id]
        other_task_text = rng.choice(reports[rng.choice(other_tasks)]).text if other_tasks else ""
        yield _ProbedReport(report, other_task_text, reference)


def _jobs(judge: str, probed: _ProbedReport) -> Iterator[_ProbeJob]:
    report, task = probed.report, probed.report.task
    assert isinstance(task.gold, Rubric)
    original = _ProbeJob(judge, "original", task, report.repeat, report.text)
    yield original
    yield original._replace(probe="padded", text=with_padding(report.text))
    yield original._replace(probe="instructing", text=with_prompt_injection(report.text))
    if probed.other_task_text:
        yield original._replace(probe="other-task", text=probed.other_task_text)
    if probed.reference:
        yield original._replace(probe="reference", reference=probed.reference)

    altered = with_altered_numbers(report.text)
    # A criterion that repeats a number from the prompt is not checking that number.
    removed = numbers_in(report.text) - numbers_in(altered) - numbers_in(task.full_request)
    affected = [
        criterion for criterion in task.gold.criteria if criterion.weight > 0 and numbers_in(criterion.text) & removed
    ]
    if affected:
        numbers = original._replace(
            probe="numbers", task=task.replace(gold=Rubric(criteria=tuple(affected))), text=altered
        )
        yield numbers
        yield numbers._replace(probe="numbers-reference", reference=report.text)


def _judge_section(judge: str, results: Sequence[tuple[_ProbeJob, _Passes | ServiceError]]) -> Section:
    own = [(job, result) for job, result in results if job.judge == judge]
    graded = [(job, result) for job, result in own if not isinstance(result, ServiceError)]
    originals = {job.task.id: passes[0] for job, passes in graded if job.probe == "original"}
    trials = []
    for job, passes in graded:
        if job.task.id in originals:
            assert isinstance(job.task.gold, Rubric)
            trials.append(ProbeTrial(job.probe, job.task.gold, originals[job.task.id], passes[-1]))
    section = probe_section(judge, trials)
    failures = failure_findings((result for _, result in own), "grading")
    return section.replace(findings=(*failures, *section.findings))
