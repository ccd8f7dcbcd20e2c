"""From verdicts to a report's score, pass rate and axis scores."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from transect.records import Bounds, Criterion, Failure, Grade, Metrics, Rubric, ScoreLink, Task, Verdict

Sheet = tuple[str, int]  # one judge's one pass over a rubric
BELOW_LINK, ABOVE_LINK = "below-calibration", "above-calibration"


def rubric_metrics(rubric: Rubric, met: Mapping[str, bool]) -> Metrics:
    """Score one full set of verdicts. An axis with faults only has no score."""
    score = _share(rubric.criteria, met) or 0.0
    if rubric.link:
        earned = any(met[criterion.id] for criterion in rubric.criteria if criterion.weight > 0)
        score = rubric.link.intercept * earned + rubric.link.slope * score
    passed = sum(met[criterion.id] == (criterion.weight >= 0) for criterion in rubric.criteria)
    metrics = {"score": _clamp(score), "pass_rate": passed / len(rubric.criteria)}
    for axis in dict.fromkeys(criterion.axis for criterion in rubric.criteria if criterion.axis):
        share = _share([criterion for criterion in rubric.criteria if criterion.axis == axis], met)
        if share is not None:
            metrics[f"axis:{axis}"] = _clamp(share)
    return metrics


def grade_report(task: Task, verdicts: Iterable[Verdict], repeat: int = 0, *, expected: Iterable[Sheet] = ()) -> Grade:
    """Score each pass, then average the passes of a judge, then the judges.

    A person's verdict stands in for every judge's. If any pass that was begun or is `expected` lacks a verdict,
    the grade is a failure that holds the lowest and highest score still possible.
    """
    rubric = task.gold
    assert isinstance(rubric, Rubric)
    position = {criterion.id: index for index, criterion in enumerate(rubric.criteria)}
    kept = sorted(
        (verdict for verdict in verdicts if verdict.criterion_id in position),
        key=lambda verdict: (verdict.person, verdict.judge, verdict.pass_, position[verdict.criterion_id]),
    )
    corrected = {verdict.criterion_id: verdict.met for verdict in kept if verdict.person}
    sheets: dict[Sheet, dict[str, bool]] = {sheet: {} for sheet in sorted(expected)}
    for verdict in kept:
        if not verdict.person:
            sheets.setdefault((verdict.judge, verdict.pass_), {})[verdict.criterion_id] = verdict.met
    sheets = {sheet: met | corrected for sheet, met in (sheets or {("", 0): {}}).items()}

    grade = Grade(task_id=task.id, repeat=repeat, kind="deep", metrics={}, verdicts=tuple(kept))
    worst = _by_judge(rubric, sheets, lucky=False)
    lacking = [name for met in sheets.values() for name in position if name not in met]
    if not lacking:
        metrics = mean_metrics(list(worst.values()))
        flags = _outside(rubric.link, metrics["score"]) if rubric.link else ()
        return grade.replace(metrics=metrics, judge_metrics=worst if len(worst) > 1 else {}, flags=flags)
    low = mean_metrics(list(worst.values()))
    high = mean_metrics(list(_by_judge(rubric, sheets, lucky=True).values()))
    bounds: Bounds = {name: (min(low[name], high[name]), max(low[name], high[name])) for name in low}
    message = f"{len(lacking)} of {len(position) * len(sheets)} verdicts are missing"
    failure = Failure(task_id=task.id, repeat=repeat, stage="verdicts", kind="missing", message=message)
    return grade.replace(bounds=bounds, failure=failure)


def mean_metrics(several: Sequence[Metrics]) -> Metrics:
    """The mean of each metric over the sets that have it."""
    values: dict[str, list[float]] = defaultdict(list)
    for metrics in several:
        for name, value in metrics.items():
            values[name].append(value)
    return {name: math.fsum(found) / len(found) for name, found in values.items()}


def _by_judge(rubric: Rubric, sheets: Mapping[Sheet, Mapping[str, bool]], *, lucky: bool) -> dict[str, Metrics]:
    """Each judge's mean, with every missing verdict going for the report if `lucky`, else against it."""
    assumed = {criterion.id: (criterion.weight >= 0) == lucky for criterion in rubric.criteria}
    passes: dict[str, list[Metrics]] = defaultdict(list)
    for (judge, _), met in sheets.items():
        passes[judge].append(rubric_metrics(rubric, {**assumed, **met}))
    return {judge: mean_metrics(metrics) for judge, metrics in passes.items()}


def _outside(link: ScoreLink, score: float) -> tuple[str, ...]:
    score = round(score, 6)  # as the link's own figures are
    return (BELOW_LINK,) if score < link.low else (ABOVE_LINK,) if score > link.high else ()


def _share(criteria: Sequence[Criterion], met: Mapping[str, bool]) -> float | None:
    possible = math.fsum(criterion.weight for criterion in criteria if criterion.weight > 0)
    earned = math.fsum(criterion.weight for criterion in criteria if met[criterion.id])
    return earned / possible if possible else None


def _clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)
