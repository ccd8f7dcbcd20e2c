"""`audit calibrate`: shorten a benchmark's rubrics using saved verdicts, and write the result as a new version.

The selection of criteria is in `transect.rubrics.calibration`. This file feeds it, and reports on the result.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from transect.audit.coverage import benchmark_section
from transect.audit.findings import Finding, Section, SectionTable, input_hashes, save_sections, section_table
from transect.audit.saved_grades import AuditedAnswer, AuditedSystem, load_systems, unsealed_benchmark
from transect.display import count, decimal, percent
from transect.errors import InputError
from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Record, Rubric
from transect.rubrics.calibration import TaskVerdicts, calibrate
from transect.rubrics.fidelity import MIN_SYSTEMS, Fidelity, Method, at_random, fidelity
from transect.rubrics.score import rubric_metrics
from transect.store.lock import LOCK, locked

METHODS: dict[str, Method] = {"calibrated": lambda tasks, budget, _: calibrate(tasks, budget), "random": at_random}
_FIDELITY_SPLITS = 30
_JUDGE_INSTRUCTIONS_LENGTH = 2_000  # in characters, roughly
_GOOD_SCORE_ERROR = 0.02
_GOOD_RANK_CORRELATION = 0.9


class Calibration(Record):
    """How a calibrated benchmark was made. It is saved in the benchmark's `meta`."""

    source: str  # the content hash of the full benchmark
    systems: tuple[str, ...]
    score_range: tuple[float, float]
    floor: float  # the mean intercept: about what a report gets for meeting its easiest criterion
    criteria_before: int
    criteria: int
    severe: int  # negative criteria that are too heavy to drop
    disputed: int | None  # criteria on which the judges disagree; None with one judge
    over_target: bool
    fidelity: dict[str, Fidelity]  # for each of METHODS


def shorten(folder: Path, out: Path, *, keep: float = 0.2, cost: float | None = None, seed: int = 0) -> list[Section]:
    """Write a benchmark with shorter rubrics to `out`, from the results in `folder`.

    `keep` is the share of the criteria to keep, or above 1 their number. `cost`, in dollars for judging one run,
    replaces it.
    """
    hashes = input_hashes(folder)
    systems = [system for system in load_systems(folder) if system.of_kind("deep")]
    benchmark = _full_benchmark(systems, folder)
    if out.is_file() or (out.is_dir() and any(path.name != LOCK for path in out.iterdir())):
        raise InputError("this is not an empty folder", path=out, remedy="Name a new folder for the new version.")
    evidence = collect_verdicts(systems, benchmark, by_cost=cost is not None)
    tasks = list(evidence.values())
    if not any(task.usable for task in tasks):
        raise InputError("no deep task is graded for two systems", path=folder, remedy="Score more on the same tasks.")

    total_cost = float(sum(task.cost.sum() for task in tasks))
    if cost is None:
        budget = keep if keep > 1 else round(keep * total_cost)
    else:
        budget = total_cost * cost / (_dollars_per_report(systems, folder) * len(tasks))
    rubrics = calibrate(tasks, budget)
    calibration = _describe(benchmark, systems, tasks, rubrics, budget, seed)
    shortened = _new_version(benchmark, dict(zip(evidence, rubrics, strict=True)), systems, calibration)
    with locked(out):
        save_benchmark(shortened, out)

    section = Section(
        name="calibration",
        title="A shorter rubric",
        findings=(*_selection_findings(calibration, shortened.version), *_fidelity_findings(calibration.fidelity)),
        tables=(fidelity_table(calibration.fidelity),),
        figures=calibration.model_dump(mode="json"),
    )
    save_sections(folder, [section], hashes)
    return [benchmark_section(systems, ["deep"]), section]


def _full_benchmark(systems: Sequence[AuditedSystem], folder: Path) -> Benchmark:
    if len(systems) < 2:
        problem = f"calibration takes the graded reports of at least two systems, and this folder has {len(systems)}"
        raise InputError(problem, path=folder, remedy="Score more systems into this folder; ten is a good number.")
    if len({system.signature.benchmark for system in systems}) > 1:
        raise InputError("these systems were scored on different benchmarks", path=folder, remedy="Score all on one.")
    benchmark = unsealed_benchmark(systems[0], "Calibration")
    if any(isinstance(task.gold, Rubric) and task.gold.link for task in benchmark.tasks):
        remedy = "Start from results on the full one."
        raise InputError("this benchmark is calibrated already", path=folder, remedy=remedy)
    return benchmark


def collect_verdicts(
    systems: Sequence[AuditedSystem], benchmark: Benchmark, *, by_cost: bool = False
) -> dict[str, TaskVerdicts]:
    """The verdicts on every deep task, by id. A criterion costs 1, or with `by_cost` its judge prompt's length."""
    answers: dict[str, dict[int, list[AuditedAnswer]]] = defaultdict(lambda: defaultdict(list))
    report_lengths: dict[str, list[int]] = defaultdict(list)
    for number, system in enumerate(systems):
        for answer_id, answer in system.of_kind("deep").items():
            answers[answer_id.task_id][number].append(answer)
            if by_cost and answer_id in system.answer_info:
                report_lengths[answer_id.task_id].append(system.answer_info[answer_id].length)
    evidence = {}
    for task in benchmark.tasks:
        if isinstance(task.gold, Rubric):
            shared_length = _JUDGE_INSTRUCTIONS_LENGTH + len(task.full_request) + fmean(report_lengths[task.id] or [0])
            costs = [shared_length + len(criterion.text) if by_cost else 1.0 for criterion in task.gold.criteria]
            evidence[task.id] = _task_verdicts(task.gold, answers[task.id], costs)
    return evidence


def _task_verdicts(
    rubric: Rubric, by_system: Mapping[int, Sequence[AuditedAnswer]], costs: list[float]
) -> TaskVerdicts:
    """One row for each system, and one column for each criterion."""
    ids = [criterion.id for criterion in rubric.criteria]
    met, agreed, compared = [], [], []
    for answers in by_system.values():
        met.append(np.mean([[answer.final_met.get(name, 0.0) for name in ids] for answer in answers], axis=0))
        agreements = [_judge_agreement(answer, ids) for answer in answers if len(answer.passes) > 1]
        agreed.append(np.sum([[0.0] * len(ids), *agreements], axis=0))
        compared.append(len(agreements))
    return TaskVerdicts(
        rubric=rubric,
        systems=np.array(list(by_system), dtype=int),
        met=np.array(met).reshape(-1, len(ids)),
        agreed=np.array(agreed).reshape(-1, len(ids)),
        compared=np.array(compared),
        cost=np.array(costs),
    )


def _judge_agreement(answer: AuditedAnswer, criterion_ids: Sequence[str]) -> list[float]:
    """For each criterion, the chance that two of the answer's judges agree."""
    verdicts = [answer.overrides | answer.majority(judge) for judge in answer.passes]
    return [fmean(one[name] == other[name] for one, other in combinations(verdicts, 2)) for name in criterion_ids]


def _dollars_per_report(systems: Sequence[AuditedSystem], folder: Path) -> float:
    """What judging a report on the full rubric costs, estimated from the calls that were paid for."""
    usages = [answer.grade.judge_usage for system in systems for answer in system.of_kind("deep").values()]
    costs = [
        usage.cost * (1 + usage.cached_calls / usage.calls) for usage in usages if usage and usage.cost and usage.calls
    ]
    if not costs:
        raise InputError("these grades record no judge's cost", path=folder, remedy="Give the target with --keep.")
    return fmean(costs)


def _describe(
    benchmark: Benchmark,
    systems: Sequence[AuditedSystem],
    tasks: Sequence[TaskVerdicts],
    rubrics: Sequence[Rubric],
    budget: float,
    seed: int,
) -> Calibration:
    means = [fmean(answer.grade.metrics["score"] for answer in system.of_kind("deep").values()) for system in systems]
    spent = sum(task.cost[task.weights_in(rubric) != 0].sum() for task, rubric in zip(tasks, rubrics, strict=True))
    several_judges = any(task.compared.any() for task in tasks)
    return Calibration(
        source=benchmark.content_hash,
        systems=tuple(system.name for system in systems),
        score_range=(min(means), max(means)),
        floor=fmean(min(max(rubric.link.intercept, 0), 1) if rubric.link else 0 for rubric in rubrics),
        criteria_before=sum(len(task.cost) for task in tasks),
        criteria=sum(len(rubric.criteria) for rubric in rubrics),
        severe=sum(int(task.severe.sum()) for task in tasks),
        disputed=sum(int(task.disputed.sum()) for task in tasks) if several_judges else None,
        over_target=bool(spent > budget * (1 + 1e-6)),
        fidelity=fidelity(tasks, budget, METHODS, splits=_FIDELITY_SPLITS, seed=seed),
    )


def _new_version(
    benchmark: Benchmark, rubrics: Mapping[str, Rubric], systems: Sequence[AuditedSystem], calibration: Calibration
) -> Benchmark:
    tasks = []
    for task in benchmark.tasks:
        if task.id in rubrics and rubrics[task.id] != task.gold:
            # Nobody has approved the changed rubric.
            task = task.replace(gold=_with_fitted_range(task.id, rubrics[task.id], systems), approved_by="")
        tasks.append(task)
    return benchmark.replace(
        tasks=tuple(tasks),
        version=f"{benchmark.version}-short{calibration.criteria}",
        meta=benchmark.meta | {"calibration": calibration.model_dump(mode="json")},
    )


def _with_fitted_range(task_id: str, rubric: Rubric, systems: Sequence[AuditedSystem]) -> Rubric:
    """Record in the rubric's link the lowest and highest score of the reports that it was fitted on."""
    scores = [
        _score_under(rubric, answer)
        for system in systems
        for answer_id, answer in system.answers.items()
        if answer_id.task_id == task_id and answer.passes
    ]
    if not (rubric.link and scores):
        return rubric
    return rubric.replace(link=rubric.link.replace(low=round(min(scores), 6), high=round(max(scores), 6)))


def _score_under(rubric: Rubric, answer: AuditedAnswer) -> float:
    return fmean(
        fmean(rubric_metrics(rubric, met | answer.overrides)["score"] for met in passes)
        for passes in answer.passes.values()
    )


def _selection_findings(calibration: Calibration, version: str) -> Iterator[Finding]:
    kept = f"{calibration.criteria:,} of {calibration.criteria_before:,} criteria"
    text = f"Version {version} keeps {kept}, including every severe negative criterion ({calibration.severe})."
    yield Finding(level="ok", check="calibrated", text=text)
    if calibration.over_target:
        text = (
            "The target is exceeded: each task keeps its easiest and its most telling positive criterion and its "
            "severe negative ones, and a task that fewer than two systems answered stays whole."
        )
        yield Finding(level="caution", check="over-target", text=text)
    if calibration.disputed is None:
        text = "With one judge, the agreement filter and the weighting by agreement were skipped."
        yield Finding(level="unknown", check="agreement-filter", text=text, next="Score with a second --judge.")
    else:
        disputed = count(calibration.disputed, "criterion", "criteria")
        text = f"The agreement filter rules out {disputed} on which the judges disagree, and weights the rest."
        yield Finding(level="ok", check="agreement-filter", text=text)
    low, high = map(percent, calibration.score_range)
    text = (
        f"The link to the full scale was fitted on {len(calibration.systems)} systems that score {low} to {high}. It "
        "pulls others towards that range: a report that meets no positive criterion gets 0, but one that meets any "
        f"gets about {percent(calibration.floor)} or more. Intervals are widened for this. "
        "If these systems are alike, the fidelity is overstated too."
    )
    remedy = "Use the full rubric for a much weaker or stronger system, for rewards, and for axes or the pass rate."
    yield Finding(level="caution", check="range", text=text, next=remedy)


def _fidelity_findings(measured: Mapping[str, Fidelity]) -> Iterator[Finding]:
    if not measured:
        text = f"The fidelity cannot be measured: that takes {MIN_SYSTEMS} systems with tasks in common."
        yield Finding(
            level="problem", check="fidelity", text=text, next="Do not rely on this version; score more systems."
        )
        return
    selected, random = measured["calibrated"], measured["random"]
    text = (
        f"On held-out systems the mean score is off by {percent(selected.score_error)} points, "
        f"and one task's by {percent(selected.task_error)}"
    )
    if selected.rank_correlation is None or random.rank_correlation is None:
        text += ". A rank correlation cannot be computed: that takes seven systems, three of them held out."
        better = selected.score_error < random.score_error
    else:
        text += f"; the rank correlation is {decimal(selected.rank_correlation)}."
        standard_error = float(np.hypot(selected.rank_correlation_error or 0, random.rank_correlation_error or 0))
        better = selected.rank_correlation - random.rank_correlation > 2 * standard_error
    if selected.score_error < _GOOD_SCORE_ERROR and (selected.rank_correlation or 0) >= _GOOD_RANK_CORRELATION:
        yield Finding(level="ok", check="fidelity", text=text)
    else:
        yield Finding(level="caution", check="fidelity", text=text, next="Keep more criteria, or add systems.")

    baseline = f"rank correlation {decimal(random.rank_correlation)}, error {percent(random.score_error)} points"
    text = f"The selection is {'better' if better else 'no better'} than a random one of the same size ({baseline})."
    yield Finding(level="ok" if better else "caution", check="versus-random", text=text)


def fidelity_table(measured: Mapping[str, Fidelity]) -> SectionTable:
    """How closely each method of selection reproduces the full rubric, as a table for display."""
    error_headers = ("error of a mean", "at worst", "error on a task")
    headers = ("selection", "rank correlation", *error_headers, "verdicts kept", "reversed")
    rows = [
        (
            method,
            "-" if row.rank_correlation is None else f"{row.rank_correlation:.3f}",
            *(percent(error, digits=2) for error in (row.score_error, row.worst_score_error, row.task_error)),
            percent(row.verdicts_kept),
            percent(row.verdicts_reversed),
        )
        for method, row in measured.items()
    ]
    note = ""
    if first := next(iter(measured.values()), None):
        note = (
            f"Means over {first.splits} splits: select on {first.selected_on} systems, test on {first.tested_on}. "
            "Errors are in points."
        )
    return section_table("Fidelity on held-out systems", headers, rows, note)
