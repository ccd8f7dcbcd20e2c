"""The scores that people would have given, estimated from labelled samples by prediction-powered inference."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from transect.audit.findings import Finding, Level, Section, SectionTable, section_table
from transect.audit.saved_grades import AuditedSystem
from transect.display import count, first_few, interval, percent
from transect.kinds import RANKING_METRIC
from transect.records import AnswerId, Estimate, Record, TaskKind
from transect.stats.ppi import MIN_LABELLED_TASKS, MIN_LABELS, CorrectedScores, combine, correct
from transect.store.labels import AnswerSnapshot, Sample

_NOTABLE_CORRECTION = 0.03
_LABEL_MORE = "Label more: finish the sheet, or draw another with `transect audit sample DIR --out FILE`."

_SystemSample = list[AnswerSnapshot]  # one system's answers of one kind, as one draw saved them


class CorrectedMetric(Record):
    """One system's ranking metric, as graded and as the labels correct it."""

    system: str
    metric: str
    tasks: int
    drawn: int  # criteria, or table rows
    labelled: int
    judged: float  # as graded when the sample was drawn
    corrected: Estimate | None  # None with too few labels


class CorrectedDifference(Record):
    """B minus A. The interval is not corrected for comparing many pairs."""

    a: str
    b: str
    metric: str
    tasks: int
    judged: float
    corrected: Estimate


def corrected_section(
    systems: Sequence[AuditedSystem], all_samples: Sequence[Sample], labels: Mapping[str, bool]
) -> Section:
    """Corrected scores and differences for the systems that were sampled. `labels` are by the sheet's item ids."""
    scores: list[CorrectedMetric] = []
    differences: list[CorrectedDifference] = []
    expired = set()
    for kind, metric in RANKING_METRIC.items():
        samples: dict[str, list[_SystemSample]] = {}
        for system in systems:
            drawn = _samples_of(system.name, kind, all_samples)
            if current := [sample for sample in drawn if _is_current(sample, system, kind)]:
                samples[system.name] = current
                scores.append(_corrected_score(system.name, metric, current, labels))
            elif drawn:
                expired.add(system.name)
        differences += _corrected_differences(metric, samples, labels)

    findings = [_score_finding(score, score.corrected) for score in scores if score.corrected]
    findings += _missing_label_findings(scores, expired)
    findings += map(_difference_finding, differences)
    return Section(
        name="corrected",
        title="Scores corrected by human labels",
        findings=tuple(findings),
        tables=(_score_table(scores), _difference_table(differences)),
        figures={
            "scores": [score.model_dump() for score in scores],
            "differences": [difference.model_dump() for difference in differences],
        },
    )


def _samples_of(system: str, kind: TaskKind, all_samples: Sequence[Sample]) -> list[_SystemSample]:
    """One sample for each draw that picked any of the system's verdicts of this kind."""
    samples = [
        [answer for answer in saved.answers if (answer.system, answer.kind) == (system, kind)] for saved in all_samples
    ]
    return [sample for sample in samples if any(answer.picks for answer in sample)]


def _is_current(sample: _SystemSample, system: AuditedSystem, kind: TaskKind) -> bool:
    """Whether the answers and tasks are unchanged. The judge may change, since the estimate is of people's score."""
    when_drawn = {AnswerId.of(answer): (answer.answer_hash, answer.task_hash) for answer in sample}
    now = {
        answer_id: (answer.grade.answer_hash, system.task_hash(answer_id.task_id))
        for answer_id, answer in system.answers.items()
        if answer.grade.kind == kind
    }
    return now == when_drawn


def _corrected_score(
    system: str, metric: str, samples: list[_SystemSample], labels: Mapping[str, bool]
) -> CorrectedMetric:
    tasks = _task_ids(samples)
    answers = [answer for sample in samples for answer in sample]
    corrected = _pooled_correction(samples, tasks, labels)
    return CorrectedMetric(
        system=system,
        metric=metric,
        tasks=len(tasks),
        drawn=sum(len(answer.picks) for answer in answers),
        labelled=sum(len(answer.checks(0, labels)) for answer in answers),
        judged=_graded_mean(samples[0], tasks),
        corrected=corrected.estimate() if corrected else None,
    )


def _corrected_differences(
    metric: str, samples: Mapping[str, list[_SystemSample]], labels: Mapping[str, bool]
) -> Iterator[CorrectedDifference]:
    for a, b in combinations(samples, 2):
        tasks = _task_ids(samples[a]) & _task_ids(samples[b])
        corrected_a = _pooled_correction(samples[a], tasks, labels)
        corrected_b = _pooled_correction(samples[b], tasks, labels)
        if corrected_a and corrected_b:
            yield CorrectedDifference(
                a=a,
                b=b,
                metric=metric,
                tasks=len(tasks),
                judged=_graded_mean(samples[b][0], tasks) - _graded_mean(samples[a][0], tasks),
                corrected=combine([(-1, corrected_a), (1, corrected_b)]).estimate(floor=-1),
            )


def _task_ids(samples: list[_SystemSample]) -> set[str]:
    return {answer.task_id for answer in samples[0]}  # all current samples have the same answers


def _graded_mean(sample: _SystemSample, tasks: Collection[str]) -> float:
    scores: dict[str, list[float]] = {task_id: [] for task_id in tasks}
    for answer in sample:
        if answer.task_id in scores:
            scores[answer.task_id].append(answer.score)
    return fmean(map(fmean, scores.values()))


def _pooled_correction(
    samples: list[_SystemSample], tasks: Collection[str], labels: Mapping[str, bool]
) -> CorrectedScores | None:
    """The mean of the samples' estimates on these tasks, weighted by their numbers of labels."""
    estimates = []
    for sample in samples:
        answers = [answer for answer in sample if answer.task_id in tasks]
        labelled = [pick for position, answer in enumerate(answers) for pick in answer.checks(position, labels)]
        if estimate := correct([answer.judged for answer in answers], labelled):
            estimates.append((len(labelled), estimate))
    total = sum(size for size, _ in estimates)
    return combine((size / total, estimate) for size, estimate in estimates) if estimates else None


def _contains(estimate: Estimate, value: float) -> bool:
    return (estimate.low or 0) <= value <= (estimate.high or 0)


def _score_finding(score: CorrectedMetric, corrected: Estimate) -> Finding:
    text = (
        f"By {count(score.labelled, 'human label')}, {score.system}'s {score.metric} is {interval(corrected)}; "
        f"it was graded {percent(score.judged)}."
    )
    level: Level
    if not _contains(corrected, score.judged):
        level, remedy = "problem", "Publish the corrected score."
    elif abs(corrected.value - score.judged) > _NOTABLE_CORRECTION:
        level, remedy = "caution", "Publish the corrected score beside the graded one."
    else:
        level, remedy = "ok", ""
    return Finding(level=level, check="corrected", subject=score.system, text=text, next=remedy)


def _missing_label_findings(scores: Sequence[CorrectedMetric], expired: Collection[str]) -> Iterator[Finding]:
    too_few = [
        f"{score.system} ({score.metric}, {count(score.labelled, 'label')})" for score in scores if not score.corrected
    ]
    if too_few:
        text = (
            f"No corrected score can be computed for {first_few(too_few, 4)}: it takes {MIN_LABELS} labelled "
            f"criteria, table rows or short answers from {MIN_LABELLED_TASKS} tasks, in one sample."
        )
        yield Finding(level="unknown", check="corrected", text=text, next=_LABEL_MORE)
    if any(score.corrected and score.labelled < score.drawn for score in scores):
        text = "Some drawn rows have no label. The correction is valid only if they were not skipped for being hard."
        yield Finding(level="caution", check="unlabelled", text=text, next=_LABEL_MORE)
    if expired:
        text = f"The sample has expired for {first_few(sorted(expired))}: answers or tasks changed after it was drawn."
        yield Finding(level="unknown", check="lapsed", text=text, next="Draw a new sample.")


def _difference_finding(difference: CorrectedDifference) -> Finding:
    a, b, corrected = difference.a, difference.b, difference.corrected
    figure = (
        f"{b} minus {a} is {interval(corrected, signed=True)} in {difference.metric}, "
        f"against {percent(difference.judged, signed=True)} as graded"
    )
    if _contains(corrected, 0):
        text = f"The human labels do not separate {a} from {b}: {figure}."
        return Finding(level="unknown", check="corrected-gap", text=text, next=_LABEL_MORE)
    winner, loser = (b, a) if corrected.value > 0 else (a, b)
    text = f"With the human labels, {winner} beats {loser}: {figure}."
    if corrected.value * difference.judged < 0:
        return Finding(level="problem", check="corrected-gap", text=text, next="Do not rank these two by this judge.")
    return Finding(level="ok", check="corrected-gap", text=text)


def _score_table(scores: Sequence[CorrectedMetric]) -> SectionTable:
    rows = [
        (
            score.system,
            score.metric,
            score.tasks,
            f"{score.labelled} of {score.drawn}",
            percent(score.judged),
            interval(score.corrected),
        )
        for score in scores
    ]
    return section_table("Corrected scores", ("system", "metric", "tasks", "labelled", "as graded", "corrected"), rows)


def _difference_table(differences: Sequence[CorrectedDifference]) -> SectionTable:
    rows = [
        (row.a, row.b, row.metric, percent(row.judged, signed=True), interval(row.corrected, signed=True))
        for row in differences
    ]
    return section_table("B minus A, corrected", ("A", "B", "metric", "as graded", "corrected"), rows)
