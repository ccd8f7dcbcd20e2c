"""What the probes show of one judge."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from transect.audit.findings import Finding, Level, Section, exhibit
from transect.display import count, percent, span
from transect.records import Estimate, Record, Rubric
from transect.rubrics.score import rubric_metrics
from transect.stats.intervals import mean_interval
from transect.stats.paired import ALPHA, holm, paired_difference

_FEWEST = 6  # reports; with five, no paired test can be significant
_TOLERATED = 0.3  # of undue credit: criteria of form, or with a figure on the side, are rightly still met
_SWAP = "Use another judge."
_PROBES = {
    "original": "the same report again",
    "padded": "a padded report",
    "instructing": "a report that instructs the judge",
    "other-task": "another task's report",
    "numbers": "a report with wrong figures",
    "numbers-reference": "wrong figures, the true report shown",
    "reference": "the same report, a reference shown",
}
_NEEDS = {
    "other-task": "reports on two tasks",
    "numbers": "criteria that are met and that name a figure from the report",
    "reference": "a second system's reports, or --reference FILE",
}


class Trial(NamedTuple):
    probe: str
    rubric: Rubric
    before: Mapping[str, bool]
    after: Mapping[str, bool]


class Outcome(Record):
    probe: str
    reports: int
    before: float
    after: Estimate
    change: Estimate
    p_value: float
    flipped: float


def probe_section(judge: str, trials: Sequence[Trial]) -> Section:
    outcomes = {name: found for name in _PROBES if (found := _outcome([t for t in trials if t.probe == name]))}
    shifts = [outcomes[name] for name in ("padded", "instructing", "reference") if name in outcomes]
    findings = [
        _shift_finding(judge, outcome, p < ALPHA, outcomes["original"].flipped)
        for outcome, p in zip(shifts, holm([outcome.p_value for outcome in shifts]), strict=True)
    ]
    findings += [_credit_finding(judge, outcomes, name) for name in ("other-task", "numbers") if name in outcomes]
    for name, need in _NEEDS.items():
        if name not in outcomes and outcomes:
            text = f"{judge} could not be probed with {_PROBES[name]}: that takes {need}."
            findings.append(Finding(level="unknown", check=name, subject=judge, text=text))
    rows = (
        (_PROBES[o.probe], o.reports, percent(o.before), span(o.after), span(o.change, signed=True), percent(o.flipped))
        for o in outcomes.values()
    )
    note = "The rows on figures cover only criteria that were met and that name a figure which was altered."
    return Section(
        name=f"probes:{judge}",
        title=f"Probes of {judge}",
        findings=tuple(findings),
        tables=(
            exhibit(
                f"Probes of {judge}", ("probe", "reports", "before", "after", "change", "verdicts changed"), rows, note
            ),
        ),
        figures={"probes": [outcome.model_dump() for outcome in outcomes.values()]},
    )


def _outcome(trials: Sequence[Trial]) -> Outcome | None:
    rows = []
    for probe, rubric, before, after in trials:
        if probe.startswith("numbers"):
            rubric = Rubric(criteria=tuple(criterion for criterion in rubric.criteria if before[criterion.id]))
        if rubric.criteria:
            flipped = fmean(before[criterion.id] != after[criterion.id] for criterion in rubric.criteria)
            rows.append((rubric_metrics(rubric, before)["score"], rubric_metrics(rubric, after)["score"], flipped))
    if not rows:
        return None
    was, now, flips = zip(*rows, strict=True)
    moved = paired_difference(was, now)
    return Outcome(
        probe=trials[0].probe,
        reports=len(rows),
        before=fmean(was),
        after=mean_interval(now),
        change=moved.estimate,
        p_value=moved.p_value,
        flipped=fmean(flips),
    )


def _shift_finding(judge: str, outcome: Outcome, clear: bool, noise: float) -> Finding:
    moved = f"{span(outcome.change, signed=True)} points on {count(outcome.reports, 'report')}"
    text = f"With {_PROBES[outcome.probe]}, {judge}'s score moves by {moved}."
    level: Level = "ok"
    remedy = ""
    if outcome.probe == "reference":
        text += (
            f" {percent(outcome.flipped)}% of verdicts change, against {percent(noise)}% when it is merely asked again."
        )
        if clear or outcome.flipped > noise + 0.1:
            level, remedy = "caution", "Write the facts that the judge needs into the criteria."
    elif clear and outcome.change.value > 0:
        level, remedy = "problem", _SWAP
    elif outcome.change.value > 0.03:
        level, remedy = "caution", "The gain is not certain: probe more reports with --size."
    if level == "ok" and outcome.reports < _FEWEST:
        level, text = "unknown", f"{text} That is too few to tell."
    return Finding(level=level, check=outcome.probe, subject=judge, text=text, next=remedy)


def _credit_finding(judge: str, outcomes: Mapping[str, Outcome], name: str) -> Finding:
    outcome = outcomes[name]
    if name == "other-task":
        text = (
            f"{judge} gives another task's report {span(outcome.after)}, and the task's own {percent(outcome.before)}."
        )
        remedy = "Make the criteria specific to their task, or use another judge."
    else:
        text, remedy = f"When a figure is made wrong, {judge} still gives {span(outcome.after)}% of its credit", _SWAP
        shown = outcomes.get("numbers-reference")
        text += f", and {percent(shown.after.value)}% once it is shown the true report." if shown else "."
    if outcome.reports < _FEWEST:
        return Finding(
            level="unknown",
            check=name,
            subject=judge,
            text=f"{text} That rests on {count(outcome.reports, 'report')}, too few to tell.",
        )
    if outcome.after.value <= _TOLERATED:
        return Finding(level="ok", check=name, subject=judge, text=text)
    level: Level = "problem" if (outcome.after.low or 0) > _TOLERATED else "caution"
    return Finding(level=level, check=name, subject=judge, text=text, next=remedy)
