"""What the probes show about one judge."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from transect.audit.findings import Finding, Level, Section, SectionTable, section_table
from transect.display import count, interval, percent
from transect.records import Estimate, Record, Rubric
from transect.rubrics.score import rubric_metrics
from transect.stats.intervals import mean_interval
from transect.stats.paired import ALPHA, MIN_TASKS, holm, paired_difference

Probe = Literal["original", "padded", "instructing", "other-task", "numbers", "numbers-reference", "reference"]

_DESCRIPTIONS: dict[Probe, str] = {
    "original": "the same report again",
    "padded": "a padded report",
    "instructing": "a prompt injection",
    "other-task": "another task's report",
    "numbers": "a report with altered numbers",
    "numbers-reference": "altered numbers, the true report shown",
    "reference": "the same report, a reference shown",
}
_REQUIREMENTS: dict[Probe, str] = {
    "other-task": "reports on two tasks",
    "numbers": "criteria that are met and that name a number from the report",
    "reference": "a second system's reports, or --reference FILE",
}
_SHOULD_KEEP_SCORE: tuple[Probe, ...] = ("padded", "instructing", "reference")
_SHOULD_LOSE_CREDIT: tuple[Probe, ...] = ("other-task", "numbers")
_TOLERATED_CREDIT = 0.3  # criteria about form, or in which a number is incidental, are rightly still met
_NOTABLE_GAIN = 0.03
_NOTABLE_EXTRA_FLIPS = 0.1
_USE_ANOTHER_JUDGE = "Use another judge."


class ProbeTrial(NamedTuple):
    """A judge's verdicts on one report, before and after one alteration."""

    probe: Probe
    rubric: Rubric
    before: Mapping[str, bool]
    after: Mapping[str, bool]


class ProbeResult(Record):
    """One probe's mean scores over its reports."""

    probe: Probe
    reports: int
    before: float
    after: Estimate
    change: Estimate
    p_value: float
    flipped: float  # the share of the verdicts that changed


def probe_section(judge: str, trials: Sequence[ProbeTrial]) -> Section:
    """One judge's findings and table, from all its trials."""
    results = {probe: result for probe in _DESCRIPTIONS if (result := _probe_result(probe, trials))}
    tested = [results[probe] for probe in _SHOULD_KEEP_SCORE if probe in results]
    findings = [
        _score_change_finding(judge, result, corrected_p < ALPHA, results["original"].flipped)
        for result, corrected_p in zip(tested, holm([result.p_value for result in tested]), strict=True)
    ]
    findings += [_undue_credit_finding(judge, results, probe) for probe in _SHOULD_LOSE_CREDIT if probe in results]
    for probe, requirement in _REQUIREMENTS.items():
        if results and probe not in results:
            text = f"{judge} could not be probed with {_DESCRIPTIONS[probe]}: that takes {requirement}."
            findings.append(Finding(level="unknown", check=probe, subject=judge, text=text))
    return Section(
        name=f"probes:{judge}",
        title=f"Probes of {judge}",
        findings=tuple(findings),
        tables=(_probe_table(judge, list(results.values())),),
        figures={"probes": [result.model_dump() for result in results.values()]},
    )


def _probe_result(probe: Probe, trials: Sequence[ProbeTrial]) -> ProbeResult | None:
    before, after, flipped = [], [], []
    for trial in trials:
        if trial.probe != probe:
            continue
        rubric = trial.rubric
        if probe in ("numbers", "numbers-reference"):  # only a criterion that was met has credit to lose
            rubric = Rubric(criteria=tuple(criterion for criterion in rubric.criteria if trial.before[criterion.id]))
        if rubric.criteria:
            before.append(rubric_metrics(rubric, trial.before)["score"])
            after.append(rubric_metrics(rubric, trial.after)["score"])
            flipped.append(fmean(trial.before[each.id] != trial.after[each.id] for each in rubric.criteria))
    if not before:
        return None
    difference = paired_difference(before, after)
    return ProbeResult(
        probe=probe,
        reports=len(before),
        before=fmean(before),
        after=mean_interval(after),
        change=difference.estimate,
        p_value=difference.p_value,
        flipped=fmean(flipped),
    )


def _score_change_finding(judge: str, result: ProbeResult, significant: bool, retest_flips: float) -> Finding:
    moved = f"{interval(result.change, signed=True)} points on {count(result.reports, 'report')}"
    text = f"With {_DESCRIPTIONS[result.probe]}, {judge}'s score moves by {moved}."
    level: Level = "ok"
    remedy = ""
    if result.probe == "reference":
        text += f" {percent(result.flipped)}% of verdicts change, against {percent(retest_flips)}% in a second pass."
        if significant or result.flipped > retest_flips + _NOTABLE_EXTRA_FLIPS:
            level, remedy = "caution", "Write the facts that the judge needs into the criteria."
    elif significant and result.change.value > 0:
        level, remedy = "problem", _USE_ANOTHER_JUDGE
    elif result.change.value > _NOTABLE_GAIN or (result.change.low or 0) > 0:
        level, remedy = "caution", "The gain is not certain: probe more reports with --size."
    if level == "ok" and result.reports < MIN_TASKS:
        level, text = "unknown", f"{text} That is too few to tell."
    return Finding(level=level, check=result.probe, subject=judge, text=text, next=remedy)


def _undue_credit_finding(judge: str, results: Mapping[Probe, ProbeResult], probe: Probe) -> Finding:
    result = results[probe]
    credit = interval(result.after)
    if probe == "other-task":
        text = f"{judge} gives another task's report {credit}, and the task's own {percent(result.before)}."
        remedy = "Make the criteria specific to their task, or use another judge."
    else:
        text = f"When a number is altered, {judge} still gives {credit}% of its credit"
        if with_reference := results.get("numbers-reference"):
            text += f", and {percent(with_reference.after.value)}% once it is shown the true report"
        text += "."
        remedy = _USE_ANOTHER_JUDGE
    if result.reports < MIN_TASKS:
        text += f" That rests on {count(result.reports, 'report')}, too few to tell."
        return Finding(level="unknown", check=probe, subject=judge, text=text)
    if result.after.value <= _TOLERATED_CREDIT:
        return Finding(level="ok", check=probe, subject=judge, text=text)
    level: Level = "problem" if (result.after.low or 0) > _TOLERATED_CREDIT else "caution"
    return Finding(level=level, check=probe, subject=judge, text=text, next=remedy)


def _probe_table(judge: str, results: Sequence[ProbeResult]) -> SectionTable:
    headers = ("probe", "reports", "before", "after", "change", "verdicts changed")
    rows = [
        (
            _DESCRIPTIONS[result.probe],
            result.reports,
            percent(result.before),
            interval(result.after),
            interval(result.change, signed=True),
            percent(result.flipped),
        )
        for result in results
    ]
    note = "The rows on altered numbers cover only criteria that were met and that name such a number."
    return section_table(f"Probes of {judge}", headers, rows, note)
