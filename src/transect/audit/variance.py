"""How much of a score's variance comes from tasks, repeats and judging passes, and which to add more of."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from pydantic import JsonValue

from transect.audit.findings import Finding, Section, section_table
from transect.audit.saved_grades import AuditedSystem
from transect.display import percent
from transect.kinds import RANKING_METRIC
from transect.records import TaskKind
from transect.stats.variance import NoiseSource, VarianceSplit, split_variance

# More repeats or passes are advised from this share of the variance. Doubling them then narrows the interval by 6%.
_MIN_ADVISED_SHARE = 0.25
_ADVICE: dict[NoiseSource, str] = {
    "tasks": "Add tasks.",
    "repeats": "Add tasks if you can, else run each system more often.",
    "passes": "Add tasks if you can, else judge each answer more often.",
}


def variance_section(systems: Sequence[AuditedSystem]) -> Section:
    """Each system's variance components, and one finding for each kind of task."""
    findings = []
    measured: list[tuple[str, str, VarianceSplit]] = []
    for kind, metric in RANKING_METRIC.items():
        graded = [system for system in systems if system.of_kind(kind)]
        splits = {system.name: split for system in graded if (split := _split(system, kind)) and split.shares}
        measured += [(name, metric, split) for name, split in splits.items()]
        if graded:
            findings.append(_variance_finding(metric, list(splits.values())))

    headers = ("system", "metric", "tasks", "repeats", "passes", "from tasks", "from repeats", "from passes")
    any_repeated = any(split.shares.keys() - {"tasks"} for _, _, split in measured)
    rows = [_table_row(*entry) for entry in measured] if any_repeated else []
    note = "Shares of the variance of the mean. A source that was never repeated is counted in the one to its left."
    return Section(
        name="variance",
        title="Where the noise comes from",
        findings=tuple(findings),
        tables=(section_table("Variance", headers, rows, note),),
        figures={"systems": [_figures(*entry) for entry in measured]},
    )


def _split(system: AuditedSystem, kind: TaskKind) -> VarianceSplit | None:
    scores: dict[str, list[list[float]]] = defaultdict(list)  # task -> repeat -> pass
    for answer_id, answer in system.of_kind(kind).items():
        # The panel's score in each pass that all its judges made.
        scores[answer_id.task_id].append([fmean(by_judge) for by_judge in zip(*answer.scores.values(), strict=False)])
    return split_variance(list(scores.values()))


def _table_row(system: str, metric: str, split: VarianceSplit) -> tuple[object, ...]:
    shares = [percent(split.shares.get(source)) for source in _ADVICE]
    return (system, metric, split.n_tasks, f"{split.n_repeats:.3g}", f"{split.n_passes:.3g}", *shares)


def _figures(system: str, metric: str, split: VarianceSplit) -> JsonValue:
    return {
        "system": system,
        "metric": metric,
        "components": {"tasks": split.tasks, "repeats": split.repeats, "passes": split.passes},
        "shares": {str(source): share for source, share in split.shares.items()},
    }


def _variance_finding(metric: str, splits: Sequence[VarianceSplit]) -> Finding:
    if not splits:
        text = f"The variance of {metric} cannot be split: that takes two tasks whose scores differ."
        missing = "the sources of variance (two tasks whose scores differ)"
        return Finding(level="unknown", check="variance", text=text, not_computed=missing)
    shares: dict[NoiseSource, float] = {}
    narrowing: dict[NoiseSource, float] = {}
    for source in _ADVICE:
        if with_source := [split for split in splits if source in split.shares]:
            shares[source] = fmean(split.shares[source] for split in with_source)
            narrowing[source] = fmean(split.narrowing[source] for split in with_source)
    if len(shares) == 1:
        text = f"With one repeat and one pass, the variance of {metric} cannot be split. More tasks reduce all of it."
        remedy, missing = "To see the split, run with --repeats 2.", "the sources of variance (--repeats 2)"
        return Finding(level="unknown", check="variance", text=text, next=remedy, not_computed=missing)
    sources = ", ".join(f"{percent(share)}% from {source}" for source, share in shares.items())
    gains = ", ".join(f"{source} by {100 * gain:.0f}%" for source, gain in narrowing.items())
    text = f"The variance of {metric} is {sources}. Doubling narrows the interval: {gains}."
    advised = max(shares, key=lambda source: _MIN_ADVISED_SHARE if source == "tasks" else shares[source])
    return Finding(level="ok", check="variance", text=text, next=_ADVICE[advised])
