"""The scores that people would have given, estimated from the labelled samples."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from transect.audit.findings import Finding, Level, Section, exhibit
from transect.audit.saved_grades import Graded
from transect.display import count, percent, some, span
from transect.kinds import RANKING_METRIC
from transect.records import Estimate, Record, TaskKind
from transect.stats.ppi import FEWEST_LABELS, FEWEST_TASKS, Corrected, combine, correct
from transect.store.labels import Draw, Frame

_NOTABLE = 0.03
_MORE = "Label more: finish the sheet, or draw another with `transect audit sample DIR --out FILE`."


class CorrectedScore(Record):
    system: str
    metric: str
    tasks: int
    drawn: int
    labelled: int  # criteria, or table rows
    judged: float  # when the sample was drawn
    corrected: Estimate | None


class CorrectedGap(Record):
    """B minus A. The interval is for this one pair."""

    a: str
    b: str
    metric: str
    tasks: int
    judged: float
    corrected: Estimate


Samples = list[list[Frame]]  # one system's answers of one kind, in each draw


def corrected_section(systems: Sequence[Graded], draws: Sequence[Draw], labels: Mapping[str, bool]) -> Section:
    scores, gaps, lapsed = [], [], []
    for kind, metric in RANKING_METRIC.items():
        samples: dict[str, Samples] = {}
        for system in systems:
            drawn = [[f for f in draw.answers if (f.system, f.kind) == (system.name, kind)] for draw in draws]
            drawn = [frames for frames in drawn if any(frame.picks for frame in frames)]
            if current := [frames for frames in drawn if _is_current(frames, system, kind)]:
                samples[system.name] = current
            elif drawn:
                lapsed.append(system.name)
        for name, each in samples.items():
            tasks, frames = _tasks(each), [frame for frames in each for frame in frames]
            found = _pooled(each, tasks, labels)
            scores.append(
                CorrectedScore(
                    system=name,
                    metric=metric,
                    tasks=len(tasks),
                    drawn=sum(len(frame.picks) for frame in frames),
                    labelled=sum(len(frame.checks(0, labels)) for frame in frames),
                    judged=_judged(each[0], tasks),
                    corrected=found.estimate() if found else None,
                )
            )
        for a, b in combinations(samples, 2):
            tasks = _tasks(samples[a]) & _tasks(samples[b])
            first, second = (_pooled(samples[name], tasks, labels) for name in (a, b))
            if first and second:
                gap = combine([(-1, first), (1, second)]).estimate(floor=-1)
                judged = _judged(samples[b][0], tasks) - _judged(samples[a][0], tasks)
                gaps.append(CorrectedGap(a=a, b=b, metric=metric, tasks=len(tasks), judged=judged, corrected=gap))
    rows = (
        (s.system, s.metric, s.tasks, f"{s.labelled} of {s.drawn}", percent(s.judged), span(s.corrected))
        for s in scores
    )
    pairs = ((g.a, g.b, g.metric, percent(g.judged, signed=True), span(g.corrected, signed=True)) for g in gaps)
    return Section(
        name="corrected",
        title="Scores corrected by human labels",
        findings=(*_findings(scores, lapsed), *map(_gap_finding, gaps)),
        tables=(
            exhibit("Corrected scores", ("system", "metric", "tasks", "labelled", "as graded", "corrected"), rows),
            exhibit("B minus A, corrected", ("A", "B", "metric", "as graded", "corrected"), pairs),
        ),
        figures={"scores": [s.model_dump() for s in scores], "differences": [gap.model_dump() for gap in gaps]},
    )


def _is_current(frames: Sequence[Frame], system: Graded, kind: TaskKind) -> bool:
    """A change of judge leaves a sample good, since what it estimates is the people's score. Other changes do not."""
    now = {
        key: (mark.grade.answer_hash, system.task_hash(key[0]))
        for key, mark in system.marks.items()
        if mark.grade.kind == kind
    }
    return now == {(frame.task_id, frame.repeat): (frame.answer_hash, frame.task_hash) for frame in frames}


def _tasks(samples: Samples) -> set[str]:
    return {frame.task_id for frame in samples[0]}


def _judged(frames: Sequence[Frame], tasks: Collection[str]) -> float:
    scores: dict[str, list[float]] = {task: [] for task in tasks}
    for frame in frames:
        scores.get(frame.task_id, []).append(frame.score)
    return fmean(map(fmean, scores.values()))


def _pooled(samples: Samples, tasks: Collection[str], labels: Mapping[str, bool]) -> Corrected | None:
    parts = []
    for sample in samples:
        frames = [frame for frame in sample if frame.task_id in tasks]
        checks = [check for position, frame in enumerate(frames) for check in frame.checks(position, labels)]
        if found := correct([frame.judged for frame in frames], checks):
            parts.append((len(checks), found))
    total = sum(size for size, _ in parts)
    return combine((size / total, found) for size, found in parts) if parts else None


def _findings(scores: Sequence[CorrectedScore], lapsed: Sequence[str]) -> list[Finding]:
    findings = []
    for score in scores:
        if score.corrected:
            text = (
                f"By {count(score.labelled, 'human label')}, {score.system}'s {score.metric} is "
                f"{span(score.corrected)}; it was graded {percent(score.judged)}."
            )
            level: Level = "ok"
            remedy = ""
            if not (score.corrected.low or 0) <= score.judged <= (score.corrected.high or 0):
                level, remedy = "problem", "Publish the corrected score."
            elif abs(score.corrected.value - score.judged) > _NOTABLE:
                level, remedy = "caution", "Publish the corrected score beside the graded one."
            findings.append(Finding(level=level, check="corrected", subject=score.system, text=text, next=remedy))
    if few := [f"{s.system} ({s.metric}, {count(s.labelled, 'label')})" for s in scores if not s.corrected]:
        text = (
            f"No corrected score can be computed for {some(few, 4)}: it takes {FEWEST_LABELS} labelled criteria or "
            f"table rows from {FEWEST_TASKS} tasks, in one sample."
        )
        findings.append(Finding(level="unknown", check="corrected", text=text, next=_MORE))
    if any(score.corrected and score.labelled < score.drawn for score in scores):
        text = "Some drawn rows have no label. The correction is valid only if they were not skipped for being hard."
        findings.append(Finding(level="caution", check="unlabelled", text=text, next=_MORE))
    if lapsed:
        text = f"The sample has lapsed for {some(sorted(set(lapsed)))}: answers or tasks changed after the draw."
        findings.append(Finding(level="unknown", check="lapsed", text=text, next="Draw a new sample."))
    return findings


def _gap_finding(gap: CorrectedGap) -> Finding:
    figure = f"{gap.b} minus {gap.a} is {span(gap.corrected, signed=True)} in {gap.metric}"
    figure += f", against {percent(gap.judged, signed=True)} as graded"
    if (gap.corrected.low or 0) <= 0 <= (gap.corrected.high or 0):
        text = f"The human labels do not tell {gap.a} from {gap.b}: {figure}."
        return Finding(level="unknown", check="corrected-gap", text=text, next=_MORE)
    winner, loser = (gap.b, gap.a) if gap.corrected.value > 0 else (gap.a, gap.b)
    text = f"With the human labels, {winner} beats {loser}: {figure}."
    if gap.corrected.value * gap.judged < 0:
        return Finding(level="problem", check="corrected-gap", text=text, next="Do not rank these two by this judge.")
    return Finding(level="ok", check="corrected-gap", text=text)
