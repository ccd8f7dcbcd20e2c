"""Calibrate a benchmark's rubrics on saved verdicts, and write the result as a new version."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from transect.audit.coverage import benchmark_section
from transect.audit.findings import Exhibit, Finding, Section, basis_of, exhibit, save_sections
from transect.audit.saved_grades import Graded, Marked, load_graded, open_benchmark
from transect.display import count, decimal, percent
from transect.errors import InputError
from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Record, Rubric
from transect.rubrics.calibration import Evidence, calibrate
from transect.rubrics.fidelity import FEWEST_SYSTEMS, Fidelity, Method, at_random, fidelity
from transect.rubrics.score import rubric_metrics
from transect.store.lock import LOCK, locked

METHODS: dict[str, Method] = {"calibrated": lambda tasks, budget, _: calibrate(tasks, budget), "random": at_random}
_SPLITS = 30
_PROMPT = 2_000  # about the characters of a judge's instructions


class Calibration(Record):
    """What a calibrated benchmark records of its making, in its `meta`."""

    source: str  # the content hash of the full benchmark
    systems: tuple[str, ...]
    score_range: tuple[float, float]
    floor: float  # the mean intercept: about what a report gets for meeting its easiest criterion
    criteria_before: int
    criteria: int
    severe: int
    disputed: int | None  # None with one judge
    over_target: bool
    fidelity: dict[str, Fidelity]


def shorten(folder: Path, out: Path, *, keep: float = 0.2, cost: float | None = None, seed: int = 0) -> list[Section]:
    """`keep` is a share of the criteria, or above 1 their number. `cost`, in dollars to judge one run, replaces it."""
    basis, systems = basis_of(folder), [system for system in load_graded(folder) if system.of_kind("deep")]
    benchmark = _benchmark(systems, folder)
    if out.is_file() or (out.is_dir() and any(path.name != LOCK for path in out.iterdir())):
        raise InputError("this is not an empty folder", path=out, remedy="Name a new folder for the new version.")
    tasks = gather(systems, benchmark, by_cost=cost is not None)
    evidence = list(tasks.values())
    if not any(task.usable for task in evidence):
        raise InputError("no deep task is graded for two systems", path=folder, remedy="Score more on the same tasks.")
    total = float(sum(task.cost.sum() for task in evidence))
    if cost is None:
        budget = keep if keep > 1 else round(keep * total)
    else:
        budget = total * cost / (_dollars_a_report(systems, folder) * len(tasks))
    rubrics = calibrate(evidence, budget)
    means = [fmean(mark.grade.metrics["score"] for mark in system.of_kind("deep").values()) for system in systems]
    spent = sum(task.cost[task.weights_in(rubric) != 0].sum() for task, rubric in zip(evidence, rubrics, strict=True))
    made = Calibration(
        source=benchmark.content_hash,
        systems=tuple(system.name for system in systems),
        score_range=(min(means), max(means)),
        floor=fmean(min(max(rubric.link.intercept, 0), 1) if rubric.link else 0 for rubric in rubrics),
        criteria_before=sum(len(task.cost) for task in evidence),
        criteria=sum(len(rubric.criteria) for rubric in rubrics),
        severe=sum(int(task.severe.sum()) for task in evidence),
        disputed=sum(int(t.disputed.sum()) for t in evidence) if any(t.compared.any() for t in evidence) else None,
        over_target=bool(spent > budget * (1 + 1e-6)),
        fidelity=fidelity(evidence, budget, METHODS, splits=_SPLITS, seed=seed),
    )
    changed = {
        name: _with_range(name, rubric, systems)
        for name, rubric in zip(tasks, rubrics, strict=True)
        if rubric != tasks[name].rubric
    }
    shortened = benchmark.replace(
        # Nobody has approved a rubric that was just changed.
        tasks=tuple(t.replace(gold=changed[t.id], approved_by="") if t.id in changed else t for t in benchmark.tasks),
        version=f"{benchmark.version}-short{made.criteria}",
        meta=benchmark.meta | {"calibration": made.model_dump(mode="json")},
    )
    with locked(out):
        save_benchmark(shortened, out)
    section = Section(
        name="calibration",
        title="A shorter rubric",
        findings=(*_findings(made, shortened.version), *_fidelity_findings(made.fidelity)),
        tables=(fidelity_table(made.fidelity),),
        figures=made.model_dump(mode="json"),
    )
    save_sections(folder, [section], basis)
    return [benchmark_section(systems, ["deep"]), section]


def gather(systems: Sequence[Graded], benchmark: Benchmark, *, by_cost: bool = False) -> dict[str, Evidence]:
    """Every deep task's evidence. A criterion costs 1, or with `by_cost` the characters of its judge's prompt."""
    answers: dict[str, dict[int, list[Marked]]] = defaultdict(lambda: defaultdict(list))
    lengths: dict[str, list[int]] = defaultdict(list)
    for number, system in enumerate(systems):
        for key, mark in system.of_kind("deep").items():
            answers[key[0]][number].append(mark)
            lengths[key[0]] += [system.authors[key][1]] if by_cost and key in system.authors else []
    found = {}
    for task in benchmark.tasks:
        if isinstance(task.gold, Rubric):
            names, rows = [criterion.id for criterion in task.gold.criteria], answers[task.id]
            agreed = [[each for mark in marks if (each := _agreed(mark, names))] for marks in rows.values()]
            shared = _PROMPT + len(task.prompt) + fmean(lengths[task.id] or [0])
            found[task.id] = Evidence(
                rubric=task.gold,
                systems=np.array(list(rows), dtype=int),
                met=np.array([np.mean([_met(mark, names) for mark in marks], 0) for marks in rows.values()]).reshape(
                    -1, len(names)
                ),
                agreed=np.array([np.sum([[0.0] * len(names), *each], 0) for each in agreed]).reshape(-1, len(names)),
                compared=np.array([len(each) for each in agreed]),
                cost=np.array([shared + len(c.text) if by_cost else 1.0 for c in task.gold.criteria]),
            )
    return found


def fidelity_table(measured: dict[str, Fidelity]) -> Exhibit:
    headers = (
        "selection",
        "rank correlation",
        "error of a mean",
        "at worst",
        "error on a task",
        "verdicts kept",
        "reversed",
    )
    rows = (
        (
            name,
            "-" if f.rank_correlation is None else f"{f.rank_correlation:.3f}",
            *(f"{100 * x:.2f}" for x in (f.score_error, f.worst_score_error, f.task_error)),
            percent(f.verdicts_kept),
            percent(f.verdicts_reversed),
        )
        for name, f in measured.items()
    )
    notes = [
        f"Means over {f.splits} splits: select on {f.selected_on} systems, test on {f.tested_on}. Errors are in points."
        for f in measured.values()
    ]
    return exhibit("Fidelity on systems that the selection never saw", headers, rows, "".join(notes[:1]))


def _benchmark(systems: Sequence[Graded], folder: Path) -> Benchmark:
    if len(systems) < 2:
        problem = f"calibration takes the graded reports of at least two systems, and {len(systems)} is here"
        raise InputError(problem, path=folder, remedy="Score more systems into this folder; ten is a good number.")
    if len({system.signature.benchmark for system in systems}) > 1:
        raise InputError("these systems were scored on different benchmarks", path=folder, remedy="Score all on one.")
    benchmark = open_benchmark(systems[0], "Calibration")
    if any(isinstance(task.gold, Rubric) and task.gold.link for task in benchmark.tasks):
        raise InputError(
            "this benchmark is calibrated already", path=folder, remedy="Start from results on the full one."
        )
    return benchmark


def _with_range(task: str, rubric: Rubric, systems: Sequence[Graded]) -> Rubric:
    """Record what the single reports that a link was fitted on score under it."""
    scores = [
        fmean(
            fmean(rubric_metrics(rubric, sheet | mark.people)["score"] for sheet in sheets)
            for sheets in mark.passes.values()
        )
        for system in systems
        for key, mark in system.marks.items()
        if key[0] == task and mark.passes
    ]
    if not (rubric.link and scores):
        return rubric
    return rubric.replace(link=rubric.link.replace(low=round(min(scores), 6), high=round(max(scores), 6)))


def _dollars_a_report(systems: Sequence[Graded], folder: Path) -> float:
    """What judging a report on the full rubric costs, by the calls that were really paid for."""
    usages = [mark.grade.judge_usage for system in systems for mark in system.of_kind("deep").values()]
    paid = [used.cost * (1 + used.cached_calls / used.calls) for used in usages if used and used.cost and used.calls]
    if not paid:
        raise InputError("these grades record no judge's cost", path=folder, remedy="Give the target with --keep.")
    return fmean(paid)


def _met(mark: Marked, names: Sequence[str]) -> list[float]:
    met = mark.met() | mark.people
    return [float(met.get(name, 0)) for name in names]


def _agreed(mark: Marked, names: Sequence[str]) -> list[float]:
    """The chance that two of an answer's judges agree on each criterion. Empty with fewer than two."""
    if len(mark.passes) < 2:
        return []
    said = [mark.people | mark.said(judge) for judge in mark.passes]
    return [fmean(a[name] == b[name] for a, b in combinations(said, 2)) for name in names]


def _findings(made: Calibration, version: str) -> Iterator[Finding]:
    kept = f"{made.criteria:,} of {made.criteria_before:,} criteria"
    text = f"Version {version} keeps {kept}, and every severe fault ({made.severe})."
    yield Finding(level="ok", check="calibrated", text=text)
    if made.over_target:
        text = (
            "The target is exceeded: each task keeps its easiest merit, its most telling one and its severe faults, "
            "and one that fewer than two systems answered stays whole."
        )
        yield Finding(level="caution", check="over-target", text=text)
    if made.disputed is None:
        text = "With one judge, the agreement filter and the weighting by agreement were skipped."
        yield Finding(level="unknown", check="agreement-filter", text=text, next="Score with a second --judge.")
    else:
        disputed = count(made.disputed, "criterion", "criteria")
        text = f"The agreement filter rules out {disputed} on which the judges disagree, and weights the rest."
        yield Finding(level="ok", check="agreement-filter", text=text)
    low, high = map(percent, made.score_range)
    text = (
        f"The link to the full scale was fitted on {len(made.systems)} systems that score {low} to {high}. It pulls "
        f"others towards that range: a report that meets no merit gets 0, but one that meets any gets about "
        f"{percent(made.floor)} or more. If these systems are close relatives, the fidelity is flattered too."
    )
    remedy = "Use the full rubric for a much weaker or stronger system, for rewards, and for axes or the pass rate."
    yield Finding(level="caution", check="range", text=text, next=remedy)


def _fidelity_findings(measured: dict[str, Fidelity]) -> list[Finding]:
    if not measured:
        text = f"The fidelity cannot be measured: that takes {FEWEST_SYSTEMS} systems with tasks in common."
        return [
            Finding(
                level="problem", check="fidelity", text=text, next="Do not rely on this version; score more systems."
            )
        ]
    ours, chance = measured["calibrated"], measured["random"]
    text = f"On unseen systems the mean score is off by {percent(ours.score_error)} points"
    text += f", and one task's by {percent(ours.task_error)}"
    if ours.rank_correlation is None or chance.rank_correlation is None:
        text += ". A rank correlation cannot be computed: that takes seven systems, three of them held out."
        better = ours.score_error < chance.score_error
    else:
        text += f"; the rank correlation is {decimal(ours.rank_correlation)}."
        noise = float(np.hypot(ours.rank_correlation_error or 0, chance.rank_correlation_error or 0))
        better = ours.rank_correlation - chance.rank_correlation > 2 * noise
    good = ours.score_error < 0.02 and (ours.rank_correlation or 0) >= 0.9
    findings = [
        Finding(
            level="ok" if good else "caution",
            check="fidelity",
            text=text,
            next="" if good else "Keep more criteria, or add systems.",
        )
    ]
    versus = f"rank correlation {decimal(chance.rank_correlation)}, error {percent(chance.score_error)} points"
    text = f"The selection is {'better' if better else 'no better'} than a random one of the same size ({versus})."
    return [*findings, Finding(level="ok" if better else "caution", check="versus-random", text=text)]
