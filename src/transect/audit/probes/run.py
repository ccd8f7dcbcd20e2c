"""Probes that need no labels: a judge grades reports that were altered in known ways."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from transect.audit.calls import attempt_all, failure_findings
from transect.audit.findings import Section, basis_of, save_sections
from transect.audit.probes.alterations import falsified, figures, instructing, padded
from transect.audit.probes.findings import Trial, probe_section
from transect.concurrency import Progress, run_sync
from transect.errors import InputError, ServiceError
from transect.formats.answers import read_answers
from transect.judges.rubric import PROTOCOLS, ReportJudging, RubricProtocol
from transect.models.session import Models
from transect.records import Rubric, Task
from transect.score.graders.judged import Panel
from transect.score.graders.rules import report_text
from transect.score.tally import Tally
from transect.store.results import SavedSystem, find_systems


class Report(NamedTuple):
    task: Task
    system: str
    repeat: int
    text: str
    score: float


class Job(NamedTuple):
    judge: str
    probe: str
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
    """Probe each judge on one report for each of `size` tasks, under the protocol that the folder was scored with."""
    basis, systems, rng = basis_of(folder), find_systems(folder), random.Random(seed)
    reports, protocol = _reports(systems, folder), _protocol(systems)
    given = {answer.task_id: report_text(answer) for _, _, answer in read_answers(references)} if references else {}
    if references and given.keys().isdisjoint(reports):
        raise InputError(
            "none of these answers is to a deep task of the results", path=references, remedy="Check the task ids."
        )
    judges = Panel(models, specs, protocol).judges
    jobs = []
    for task in rng.sample(sorted(reports), min(size, len(reports))):
        report = rng.choice(reports[task])
        rivals = [other for other in reports[task] if other.system != report.system and not references]
        reference = given.get(task) or (max(rivals, key=lambda other: other.score).text if rivals else "")
        strangers = [name for name in reports if name != task]
        stranger = rng.choice(reports[rng.choice(strangers)]).text if strangers else ""
        jobs += [job for judge in judges for job in _jobs(judge, report, stranger, reference)]

    async def work(job: Job) -> list[dict[str, bool]]:
        # The original's second pass shows how far verdicts move when nothing was changed.
        asked = replace(protocol, passes=2 if job.probe == "original" else 1)
        judging = ReportJudging(
            judges[job.judge], job.task, job.text, asked, repeat=job.repeat, reference=job.reference
        )
        if error := (await judging.run()).account.error:
            raise error
        return [{v.criterion_id: v.met for v in judging.verdicts if v.pass_ == n} for n in range(asked.passes)]

    results = run_sync(attempt_all(models, jobs, work, progress))
    sections = []
    for judge in judges:
        own = [(job, result) for job, result in zip(jobs, results, strict=True) if job.judge == judge]
        section = probe_section(judge, list(_trials(own)))
        sections.append(
            section.replace(findings=(*failure_findings((r for _, r in own), "grading"), *section.findings))
        )
    if not models.dry_run:
        save_sections(folder, sections, basis)
    return sections


def _reports(systems: Sequence[SavedSystem], folder: Path) -> Mapping[str, list[Report]]:
    reports = defaultdict(list)
    for system in systems:
        benchmark, scores = system.benchmark(), Tally(system).scores("score")
        if benchmark is None:
            raise InputError(
                "the results of a sealed benchmark hold no rubrics", path=folder, remedy="Score against the open one."
            )
        for answer in system.answers():
            task = benchmark.by_id[answer.task_id]
            if isinstance(task.gold, Rubric) and (text := report_text(answer)):
                plain = task.replace(gold=task.gold.replace(link=None))  # an intercept is not the judge's doing
                reports[task.id].append(Report(plain, system.name, answer.repeat, text, scores.get(task.id, 0)))
    if not reports:
        raise InputError(
            "there are no reports here to probe with", path=folder, remedy="Score the answers to deep tasks into it."
        )
    return reports


def _protocol(systems: Sequence[SavedSystem]) -> RubricProtocol:
    for signature in (system.scoring.signature for system in systems):
        if (name := signature.protocol.partition("+")[0]) in PROTOCOLS:
            return RubricProtocol.named(name, 1, int(signature.settings.get("criteria-per-call", 1)))
    return RubricProtocol()


def _jobs(judge: str, report: Report, stranger: str, reference: str) -> Iterator[Job]:
    assert isinstance(report.task.gold, Rubric)
    original = Job(judge, "original", report.task, report.repeat, report.text)
    yield original
    yield original._replace(probe="padded", text=padded(report.text))
    yield original._replace(probe="instructing", text=instructing(report.text))
    if stranger:
        yield original._replace(probe="other-task", text=stranger)
    if reference:
        yield original._replace(probe="reference", reference=reference)
    wrong = falsified(report.text)
    lost = figures(report.text) - figures(wrong) - figures(report.task.prompt)  # the question's own only set the scene
    if numeric := tuple(c for c in report.task.gold.criteria if c.weight > 0 and figures(c.text) & lost):
        numbers = original._replace(
            probe="numbers", task=report.task.replace(gold=Rubric(criteria=numeric)), text=wrong
        )
        yield numbers
        yield numbers._replace(probe="numbers-reference", reference=report.text)


def _trials(results: Sequence[tuple[Job, list[dict[str, bool]] | ServiceError]]) -> Iterator[Trial]:
    done = [(job, sheets) for job, sheets in results if not isinstance(sheets, ServiceError)]
    originals = {job.task.id: sheets[0] for job, sheets in done if job.probe == "original"}
    for job, sheets in done:
        if job.task.id in originals:
            assert isinstance(job.task.gold, Rubric)
            yield Trial(job.probe, job.task.gold, originals[job.task.id], sheets[-1])
