"""The difference between two gradings of the same answers: in scores, in conclusions and in single verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from transect.audit.judge_accuracy import MIN_LABELS
from transect.records import AnswerId, Estimate, Record
from transect.stats.agreement import kappa_interval, krippendorff_alpha, rank_correlation
from transect.stats.paired import ALPHA, all_pairs, paired_difference

_MAX_CAUSES = 10


class AnswerGrading(NamedTuple):
    """One answer under one judge or protocol."""

    score: float
    verdicts: Mapping[str, float]  # how often each criterion is met, or whether each cell is right


class VerdictSubject(NamedTuple):
    """The criterion or column that a verdict is about."""

    name: str
    group: str
    score_effect: float | None = None  # what it adds to its task's score when met, if that is known


Grading = Mapping[str, Mapping[AnswerId, AnswerGrading]]  # by system
SubjectLookup = Callable[[str, str], VerdictSubject]  # from a task's id and a key of `AnswerGrading.verdicts`
_TaskScores = Mapping[str, Mapping[str, float]]  # system -> task -> mean over repeats


class ScoreShift(Record):
    """One system's mean under each grading, and the paired test of the difference."""

    system: str
    tasks: int
    before: float
    after: float
    change: Estimate
    p_value: float


class ConclusionChange(Record):
    """B minus A under each grading, and whether B is better, worse or unclear after Holm's correction."""

    a: str
    b: str
    gap_before: float
    gap_after: float
    before: str
    after: str


class ChangeCause(Record):
    """A criterion or column, or a whole group of them, whose verdicts changed."""

    task_id: str  # empty for a group
    name: str
    group: str
    flips: float
    points: float | None  # its effect on the mean score


class GradingChange(Record):
    """Everything that differs between two gradings, for one metric."""

    before: str
    after: str
    metric: str
    shifts: tuple[ScoreShift, ...]
    common_tasks: int
    same_ranking: bool | None
    rank_correlation: float | None
    conclusions: tuple[ConclusionChange, ...]
    verdicts: int
    flipped: float | None  # the share of the verdicts that changed
    kappa: Estimate | None
    alpha: float | None
    groups: tuple[ChangeCause, ...]
    causes: tuple[ChangeCause, ...]


class _VerdictPair(NamedTuple):
    """One verdict under both gradings."""

    task_id: str
    key: str
    before: float
    after: float
    weight: float  # how much of its effect on the answer's score reaches the mean over all answers


def measure_change(
    names: tuple[str, str],
    metric: str,
    before: Grading,
    after: Grading,
    subject_of: SubjectLookup,
    level: float = ALPHA,
) -> GradingChange | None:
    """Compare two gradings, called `names`, on the answers that both have. None if they share no answer.

    Systems are tested against each other at `level`, which is stricter if one of them stopped early.
    """
    shared = _shared_answers(before, after)
    if not shared:
        return None
    scores_before = _task_scores(before, shared)
    scores_after = _task_scores(after, shared)
    shifts = [_score_shift(system, scores_before[system], scores_after[system]) for system in shared]

    common_tasks = sorted(set.intersection(*map(set, scores_before.values())))
    common_before = _on_tasks(scores_before, common_tasks)
    common_after = _on_tasks(scores_after, common_tasks)
    conclusions = _conclusions(common_before, common_after, level)

    verdicts = list(_verdict_pairs(before, after, shared, subject_of))
    kappa, alpha = _verdict_agreement(verdicts)
    return GradingChange(
        before=names[0],
        after=names[1],
        metric=metric,
        shifts=tuple(sorted(shifts, key=lambda shift: -shift.before)),
        common_tasks=len(common_tasks),
        same_ranking=all(pair.gap_before * pair.gap_after > -1e-18 for pair in conclusions) if conclusions else None,
        rank_correlation=rank_correlation(_means(common_before), _means(common_after)) if len(shared) > 2 else None,
        conclusions=tuple(conclusions),
        verdicts=len(verdicts),
        flipped=fmean(abs(pair.after - pair.before) for pair in verdicts) if verdicts else None,
        kappa=kappa,
        alpha=alpha,
        groups=_causes(verdicts, subject_of, whole_groups=True),
        causes=_causes(verdicts, subject_of, whole_groups=False),
    )


def _shared_answers(before: Grading, after: Grading) -> dict[str, list[AnswerId]]:
    shared = {}
    for system, answers in before.items():
        if answer_ids := [answer_id for answer_id in answers if answer_id in after.get(system, ())]:
            shared[system] = answer_ids
    return shared


def _task_scores(grading: Grading, shared: Mapping[str, Sequence[AnswerId]]) -> _TaskScores:
    means = {}
    for system, answer_ids in shared.items():
        scores: dict[str, list[float]] = defaultdict(list)
        for answer_id in answer_ids:
            scores[answer_id.task_id].append(grading[system][answer_id].score)
        means[system] = {task_id: fmean(repeats) for task_id, repeats in scores.items()}
    return means


def _on_tasks(scores: _TaskScores, tasks: Sequence[str]) -> dict[str, list[float]]:
    """Each system's scores on these tasks. Empty if there are no tasks."""
    return {system: [by_task[task_id] for task_id in tasks] for system, by_task in scores.items()} if tasks else {}


def _means(scores: Mapping[str, Sequence[float]]) -> list[float]:
    return [fmean(values) for values in scores.values()]


def _score_shift(system: str, before: Mapping[str, float], after: Mapping[str, float]) -> ScoreShift:
    difference = paired_difference(list(before.values()), list(after.values()))
    return ScoreShift(
        system=system,
        tasks=len(before),
        before=fmean(before.values()),
        after=fmean(after.values()),
        change=difference.estimate,
        p_value=difference.p_value,
    )


def _conclusions(
    before: Mapping[str, Sequence[float]], after: Mapping[str, Sequence[float]], level: float
) -> list[ConclusionChange]:
    tests_after = all_pairs(after, level)
    return [
        ConclusionChange(
            a=a,
            b=b,
            gap_before=test.difference,
            before=test.verdict,
            gap_after=tests_after[a, b].difference,
            after=tests_after[a, b].verdict,
        )
        for (a, b), test in all_pairs(before, level).items()
    ]


def _verdict_pairs(
    before: Grading, after: Grading, shared: Mapping[str, Sequence[AnswerId]], subject_of: SubjectLookup
) -> Iterator[_VerdictPair]:
    for system, answer_ids in shared.items():
        for answer_id in answer_ids:
            old, new = before[system][answer_id], after[system][answer_id]
            weight = _unclamped_share(answer_id.task_id, old, new, subject_of) / len(shared) / len(answer_ids)
            for key, verdict in old.verdicts.items():
                if key in new.verdicts:
                    yield _VerdictPair(answer_id.task_id, key, verdict, new.verdicts[key], weight)


def _unclamped_share(task_id: str, old: AnswerGrading, new: AnswerGrading, subject_of: SubjectLookup) -> float:
    """How much of the changed verdicts' effect shows in the answer's score, which is clamped to 0..1."""
    effect = sum(
        (new.verdicts.get(key, verdict) - verdict) * (subject_of(task_id, key).score_effect or 0)
        for key, verdict in old.verdicts.items()
    )
    return min(max((new.score - old.score) / effect, 0), 1) if abs(effect) > 1e-9 else 1


def _verdict_agreement(verdicts: Sequence[_VerdictPair]) -> tuple[Estimate | None, float | None]:
    """Kappa and alpha between the gradings' majority verdicts. Ties between passes or judges are left out."""
    decided = [pair for pair in verdicts if 0.5 not in (pair.before, pair.after)]
    if len(decided) < MIN_LABELS:
        return None, None
    before = [pair.before > 0.5 for pair in decided]
    after = [pair.after > 0.5 for pair in decided]
    kappa = kappa_interval(before, after, [pair.task_id for pair in decided])
    return kappa, krippendorff_alpha(zip(before, after, strict=True))


def _causes(
    verdicts: Sequence[_VerdictPair], subject_of: SubjectLookup, *, whole_groups: bool
) -> tuple[ChangeCause, ...]:
    """The criteria or columns that move the mean score most, or with `whole_groups` the groups that do."""
    flips: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    points: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for pair in verdicts:
        if pair.before == pair.after:
            continue
        subject = subject_of(pair.task_id, pair.key)
        cause = ("", "", subject.group) if whole_groups else (pair.task_id, subject.name, subject.group)
        flips[cause].append(abs(pair.after - pair.before))
        if subject.score_effect is not None:
            points[cause].append((pair.after - pair.before) * subject.score_effect * pair.weight)
    causes = [
        ChangeCause(
            task_id=task_id,
            name=name,
            group=group,
            flips=round(sum(sizes), 2),
            points=sum(points[task_id, name, group]) if (task_id, name, group) in points else None,
        )
        for (task_id, name, group), sizes in flips.items()
    ]
    return tuple(sorted(causes, key=lambda cause: (-abs(cause.points or 0), -cause.flips))[:_MAX_CAUSES])
