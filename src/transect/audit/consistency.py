"""Judges against each other and against themselves, and the sources of noise in a score."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from pydantic import JsonValue

from transect.audit.bias import FEWEST_LABELS, GOOD_KAPPA, POOR_KAPPA
from transect.audit.findings import Finding, Level, Section, exhibit
from transect.audit.saved_grades import Graded, Marked, criterion_groups, judges_of
from transect.display import count, decimal, percent, some, span
from transect.kinds import RANKING_METRIC
from transect.records import Estimate, Record, TaskKind
from transect.stats.agreement import kappa_interval, krippendorff_alpha, pair_agreement
from transect.stats.variance import Source, VarianceSplit, split_variance

_PANEL = "all judges"
_STEADY = 0.8  # the agreement to expect of a judge with itself
_WORTH_BUYING = 0.25  # of the variance; doubling such a source narrows the interval by 6% or more
_BUY: dict[Source, str] = {
    "tasks": "Add tasks",
    "repeats": "Add tasks if you can, else run each system more often",
    "passes": "Add tasks if you can, else judge each answer more often",
}
Units = list[tuple[str, tuple[str, ...], tuple[bool, ...]]]  # a task, the criterion's groups, and its labels


class Concord(Record):
    """How far some raters agree on one slice of the criteria."""

    raters: str
    group: str
    verdicts: int
    kappa: Estimate | None  # for two raters
    alpha: float | None
    agreement: float | None
    met_rate: float


def consistency_section(systems: Sequence[Graded]) -> Section:
    judges = judges_of([system for system in systems if system.benchmark], "deep")
    between, within = _gather(systems, judges)
    rows, findings = [], []
    for name, units in (between | {f"{judge}, pass against pass": units for judge, units in within.items()}).items():
        if units:
            whole, groups = _concord(name, "all", units), sorted({group for _, each, _ in units for group in each})
            slices = [_concord(name, group, [unit for unit in units if group in unit[1]]) for group in groups]
            rows += [whole, *slices]
            findings += [_finding(whole, itself=name not in between), *_weak_slices(whole, slices)]
    if len(judges) == 1:
        text = "With one judge, the agreement between judges cannot be computed."
        findings.append(Finding(level="unknown", check="between-judges", text=text))
    if once := [judge for judge in judges if not within.get(judge)]:
        text = f"With one pass, the test-retest agreement of {some(once)} cannot be computed."
        findings.append(Finding(level="unknown", check="retest", text=text, next="Score again with --passes 3."))
    cells = (
        (
            r.raters,
            r.group,
            r.verdicts,
            span(r.kappa, as_percent=False),
            decimal(r.alpha),
            *map(percent, (r.agreement, r.met_rate)),
        )
        for r in rows
    )
    headers = ("raters", "group", "verdicts", "kappa", "alpha", "agreement", "met")
    return Section(
        name="consistency",
        title="Judges against each other and themselves",
        findings=tuple(findings),
        tables=(exhibit("Agreement on criteria", headers, cells),),
        figures={"agreement": [row.model_dump() for row in rows]},
    )


def variance_section(systems: Sequence[Graded]) -> Section:
    findings, rows = [], []
    figures: list[JsonValue] = []
    for kind, metric in RANKING_METRIC.items():
        splits = {system.name: _split(system, kind) for system in systems if system.of_kind(kind)}
        for name, split in splits.items():
            if split and split.shares:
                shares = (percent(split.shares.get(source)) for source in _BUY)
                rows.append((name, metric, split.n_tasks, f"{split.n_repeats:.3g}", f"{split.n_passes:.3g}", *shares))
                parts = {"tasks": split.tasks, "repeats": split.repeats, "passes": split.passes}
                figures.append(
                    {
                        "system": name,
                        "metric": metric,
                        "components": {**parts},
                        "shares": {str(k): v for k, v in split.shares.items()},
                    }
                )
        if splits:
            findings.append(_advice(metric, [split for split in splits.values() if split and split.shares]))
    headers = ("system", "metric", "tasks", "repeats", "passes", "from tasks", "from repeats", "from passes")
    note = "Shares of the variance of the mean. A source that was never repeated is counted in the one to its left."
    return Section(
        name="variance",
        title="Where the noise comes from",
        findings=tuple(findings),
        tables=(exhibit("Variance", headers, rows if any(row[-2:] != ("-", "-") for row in rows) else (), note),),
        figures={"systems": figures},
    )


def _gather(systems: Sequence[Graded], judges: Sequence[str]) -> tuple[dict[str, Units], dict[str, Units]]:
    """The labels of each pair of judges and of the whole panel, and those of each judge's passes."""
    between: dict[str, Units] = defaultdict(list)
    within: dict[str, Units] = defaultdict(list)
    for system in systems:
        for (task, _), mark in system.of_kind("deep").items():
            if sum(map(len, mark.passes.values())) < 2:
                continue
            groups = {name: criterion_groups(criterion) for name, criterion in system.criteria(task).items()}
            for judge, sheets in mark.passes.items():
                within[judge] += _units(task, groups, sheets)
            # One pass of each, so that a judge's own noise counts against it as it does in a single-pass score.
            first = {judge: mark.passes[judge][0] for judge in judges if judge in mark.passes}
            if len(judges) > 2:
                between[_PANEL] += _units(task, groups, list(first.values()))
            for one, other in combinations(first, 2):
                between[f"{one} and {other}"] += _units(task, groups, [first[one], first[other]])
    return dict(between), dict(within)


def _concord(raters: str, group: str, units: Units) -> Concord:
    tasks, _, labels = zip(*units, strict=True)
    enough, kappa = len(units) >= FEWEST_LABELS, None
    if enough and raters != _PANEL and all(len(each) == 2 for each in labels):
        kappa = kappa_interval([each[0] for each in labels], [each[1] for each in labels], tasks)
    return Concord(
        raters=raters,
        group=group,
        verdicts=len(units),
        kappa=kappa,
        alpha=krippendorff_alpha(labels) if enough else None,
        agreement=pair_agreement(labels),
        met_rate=fmean(map(fmean, labels)),
    )


def _units(task: str, groups: dict[str, tuple[str, ...]], sheets: Sequence[dict[str, bool]]) -> Units:
    labels = {name: tuple(sheet[name] for sheet in sheets if name in sheet) for name in sheets[0]}
    return [(task, groups.get(name, ()), each) for name, each in labels.items() if len(each) > 1]


def _finding(row: Concord, *, itself: bool) -> Finding:
    name, verdicts, alpha, agreed = row.raters, row.verdicts, row.alpha, row.agreement
    check = "retest" if itself else "between-judges"
    if alpha is None:
        why = "they are all of one class" if verdicts >= FEWEST_LABELS else "they are too few"
        text = f"For {name}, agreement beyond chance cannot be computed from {count(verdicts, 'verdict')}: {why}."
        return Finding(level="unknown", check=check, text=text)
    text = f"For {name}, alpha is {decimal(alpha)} ({percent(agreed)}% of {count(verdicts, 'verdict')} agree)."
    if itself and agreed == 1:
        remedy = "If the passes are copies or came from a cache, run fresh ones. Steady is not the same as right."
        return Finding(level="caution", check=check, text=text, next=remedy)
    level: Level = (
        "ok" if alpha >= (_STEADY if itself else GOOD_KAPPA) else "caution" if alpha >= POOR_KAPPA else "problem"
    )
    remedy = "Average more passes." if itself else "Drop the disputed criteria with `transect audit calibrate`."
    return Finding(level=level, check=check, text=text, next="" if level == "ok" else remedy)


def _weak_slices(whole: Concord, slices: Sequence[Concord]) -> list[Finding]:
    """Faults are few and weighty: judges who differ on them move the scores, and hardly the overall agreement."""
    weak = [f"{s.group} (kappa {decimal(s.kappa.value)})" for s in slices if s.kappa and _is_weak(s.kappa)]
    if not weak or (whole.alpha or 0) < GOOD_KAPPA:
        return []
    text = f"For {whole.raters}, agreement is weak on {some(weak)}."
    remedy = "Read those criteria's verdicts, and reword the criteria that are open to two readings."
    return [Finding(level="caution", check="weak-slice", text=text, next=remedy)]


def _is_weak(kappa: Estimate) -> bool:
    return kappa.value < GOOD_KAPPA and kappa.high is not None and kappa.high < _STEADY


def _split(system: Graded, kind: TaskKind) -> VarianceSplit | None:
    tasks: dict[str, list[list[float]]] = defaultdict(list)
    for (task, _), mark in system.of_kind(kind).items():
        tasks[task].append(_panel_passes(mark))
    return split_variance(list(tasks.values()))


def _panel_passes(mark: Marked) -> list[float]:
    """The panel's score in each pass that all its judges made."""
    return [fmean(scores) for scores in zip(*mark.scores.values(), strict=False)]


def _advice(metric: str, splits: Sequence[VarianceSplit]) -> Finding:
    if not splits:
        text = f"The variance of {metric} cannot be split: that takes two tasks whose scores differ."
        return Finding(level="unknown", check="variance", text=text)
    shares = {s: fmean(found) for s in _BUY if (found := [split.shares[s] for split in splits if s in split.shares])}
    if len(shares) == 1:
        text = (
            f"With one answer a task and one pass, the noise in {metric} cannot be split. More tasks narrow all of it."
        )
        return Finding(level="unknown", check="variance", text=text, next="To see the split, run with --repeats 2.")
    listed = ", ".join(f"{percent(share)}% from {source}" for source, share in shares.items())
    worst = max(shares, key=lambda source: shares[source] if source != "tasks" else _WORTH_BUYING)
    gains = (
        f"{source} by {100 * fmean(split.narrowing[source] for split in splits if source in split.shares):.0f}%"
        for source in shares
    )
    text = f"The variance of {metric} is {listed}. Doubling narrows the interval: {', '.join(gains)}."
    return Finding(level="ok", check="variance", text=text, next=f"{_BUY[worst]}.")
