"""From verdicts to a report's score, pass rate and axis scores."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from transect.records import Bounds, Criterion, Failure, Grade, Metrics, Rubric, ScoreLink, Task, Verdict

JudgePass = tuple[str, int]  # a judge, and the number of one of its passes over a report
# Flags of a report whose score lies outside the range that a shortened rubric was calibrated on.
BELOW_CALIBRATION = "below-calibration"
ABOVE_CALIBRATION = "above-calibration"


def positive_weight(criteria: Iterable[Criterion]) -> float:
    """The denominator of a rubric's score: the sum of the positive weights. It is 0 if there are none."""
    return math.fsum(criterion.weight for criterion in criteria if criterion.weight > 0)


def deciding_verdicts(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    """The verdicts that count for each criterion of one report: the last person's alone, or else all the judges'."""
    by_judges: dict[str, list[Verdict]] = {}
    by_person: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        if verdict.person:
            by_person[verdict.criterion_id] = [verdict]
        else:
            by_judges.setdefault(verdict.criterion_id, []).append(verdict)
    return by_judges | by_person


def person_overrides(verdicts: Iterable[Verdict]) -> dict[str, bool]:
    """Whether each criterion that a person decided is met."""
    deciding = deciding_verdicts(verdict for verdict in verdicts if verdict.person)
    return {criterion_id: verdict.met for criterion_id, (verdict,) in deciding.items()}


def share_met(verdicts: Iterable[Verdict]) -> float:
    """How often one criterion's `deciding_verdicts` say that it is met: a mean over passes, then over judges."""
    passes: dict[str, list[bool]] = defaultdict(list)
    for verdict in verdicts:
        passes[verdict.judge].append(verdict.met)
    return sum(sum(met) / len(met) for met in passes.values()) / max(len(passes), 1)


def rubric_metrics(rubric: Rubric, met: Mapping[str, bool]) -> Metrics:
    """Score one complete pass. An axis that has only negative criteria has no score."""
    score = _weighted_share(rubric.criteria, met) or 0.0
    if rubric.link:
        meets_a_positive = any(met[criterion.id] for criterion in rubric.criteria if criterion.weight > 0)
        score = rubric.link.intercept * meets_a_positive + rubric.link.slope * score
    passed = sum(met[criterion.id] == (criterion.weight >= 0) for criterion in rubric.criteria)
    metrics = {"score": _clamp(score), "pass_rate": passed / len(rubric.criteria)}
    for axis in dict.fromkeys(criterion.axis for criterion in rubric.criteria if criterion.axis):
        share = _weighted_share([criterion for criterion in rubric.criteria if criterion.axis == axis], met)
        if share is not None:
            metrics[f"axis:{axis}"] = _clamp(share)
    return metrics


def grade_report(
    task: Task, verdicts: Iterable[Verdict], repeat: int = 0, *, expected: Iterable[JudgePass] = ()
) -> Grade:
    """Score each pass, then average the passes of a judge, then the judges.

    A person's verdict overrides every judge's. If any pass that was begun or is `expected` lacks a verdict,
    the grade is a failure that holds the lowest and highest score still possible.
    """
    rubric = task.gold
    assert isinstance(rubric, Rubric)
    position = {criterion.id: index for index, criterion in enumerate(rubric.criteria)}
    kept = sorted(
        (verdict for verdict in verdicts if verdict.criterion_id in position),
        key=lambda verdict: (verdict.person, verdict.judge, verdict.pass_, position[verdict.criterion_id]),
    )
    passes = _passes(kept, expected)
    grade = Grade(task_id=task.id, repeat=repeat, kind="deep", metrics={}, verdicts=tuple(kept))

    missing = sum(len(position) - len(met) for met in passes.values())
    if missing:
        message = f"{missing} of {len(position) * len(passes)} verdicts are missing"
        failure = Failure(task_id=task.id, repeat=repeat, stage="verdicts", kind="missing", message=message)
        return grade.replace(bounds=_bounds(rubric, passes), failure=failure)

    by_judge = _metrics_by_judge(rubric, passes, assumed={})
    metrics = mean_metrics(list(by_judge.values()))
    grade = grade.replace(metrics=metrics, judge_metrics=by_judge if len(by_judge) > 1 else {})
    if link := rubric.link:
        score = metrics["score"]
        flags = _calibration_flags(link, score)
        return grade.replace(flags=flags, link_shift=link_shift(link, score), link_error=link.error)
    return grade


def mean_metrics(several: Sequence[Metrics]) -> Metrics:
    """The mean of each metric over the sets that have it."""
    values: dict[str, list[float]] = defaultdict(list)
    for metrics in several:
        for name, value in metrics.items():
            values[name].append(value)
    return {name: math.fsum(found) / len(found) for name, found in values.items()}


def _passes(verdicts: Sequence[Verdict], expected: Iterable[JudgePass]) -> dict[JudgePass, dict[str, bool]]:
    """Whether each criterion is met in each pass, with people's verdicts in place of the judge's."""
    passes: dict[JudgePass, dict[str, bool]] = {judge_pass: {} for judge_pass in sorted(expected)}
    for verdict in verdicts:
        if not verdict.person:
            passes.setdefault((verdict.judge, verdict.pass_), {})[verdict.criterion_id] = verdict.met
    if not passes:  # people alone may have graded the report
        passes["", 0] = {}
    overrides = person_overrides(verdicts)
    return {judge_pass: met | overrides for judge_pass, met in passes.items()}


def _metrics_by_judge(
    rubric: Rubric, passes: Mapping[JudgePass, Mapping[str, bool]], *, assumed: Mapping[str, bool]
) -> dict[str, Metrics]:
    """Each judge's mean over its passes. A verdict that is missing is taken from `assumed`."""
    by_judge: dict[str, list[Metrics]] = defaultdict(list)
    for (judge, _), met in passes.items():
        by_judge[judge].append(rubric_metrics(rubric, {**assumed, **met}))
    return {judge: mean_metrics(metrics) for judge, metrics in by_judge.items()}


def _bounds(rubric: Rubric, passes: Mapping[JudgePass, Mapping[str, bool]]) -> Bounds:
    """Each metric if every missing verdict went against the report, and if every one went for it."""
    worst_case = {criterion.id: criterion.weight < 0 for criterion in rubric.criteria}
    best_case = {criterion.id: criterion.weight >= 0 for criterion in rubric.criteria}
    low = mean_metrics(list(_metrics_by_judge(rubric, passes, assumed=worst_case).values()))
    high = mean_metrics(list(_metrics_by_judge(rubric, passes, assumed=best_case).values()))
    return {name: (min(low[name], high[name]), max(low[name], high[name])) for name in low}


def _calibration_flags(link: ScoreLink, score: float) -> tuple[str, ...]:
    score = round(score, 6)  # as the link's own figures are
    if score < link.low:
        return (BELOW_CALIBRATION,)
    if score > link.high:
        return (ABOVE_CALIBRATION,)
    return ()


def link_shift(link: ScoreLink, score: float) -> float:
    """What the link leaves out if the dropped criteria rise and fall as much as the kept ones do.

    Among the fitted systems they moved less, but a much weaker or stronger system differs on all criteria.
    """
    if link.mean is None or link.slope <= 0:
        return 0.0
    return round(_clamp(link.mean + (score - link.mean) / link.slope) - score, 6)


def _weighted_share(criteria: Sequence[Criterion], met: Mapping[str, bool]) -> float | None:
    possible = positive_weight(criteria)
    earned = math.fsum(criterion.weight for criterion in criteria if met[criterion.id])
    return earned / possible if possible else None


def _clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)
