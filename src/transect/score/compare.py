"""Compare two systems' saved grades, task by task."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

from transect.errors import InputError
from transect.kinds import KINDS, RANKING_METRIC, metric_kind, signature_differences
from transect.records import Estimate, Record, TaskKind
from transect.score.clarifying import unequal_condition_notes
from transect.score.early_stop import (
    EarlyStop,
    describe_stop,
    look_level,
    planned_metric,
    stop_notes,
    tasks_not_run,
    tested_difference,
)
from transect.score.estimates import estimate_on
from transect.score.leaderboard import calibration_warnings
from transect.score.lost_points import LostPoints, lost_points
from transect.score.served_models import REMEDY, mixed_model_warnings, unequal_judging
from transect.score.slices import SliceComparison, compare_slices, small_slice_notes
from transect.score.tally import Tally
from transect.score.turns import turn_notes
from transect.stats.intervals import widened
from transect.stats.paired import MIN_TASKS, Conclusion, Difference
from transect.stats.variance import split_variance
from transect.store.results import SavedSystem, Scoring

TaskScores = Mapping[str, float]  # by task id
_MAX_MOVED_TASKS = 10


class MovedTask(Record):
    """The two systems' scores on one task."""

    task_id: str
    a: float
    b: float

    @property
    def tied(self) -> bool:
        return math.isclose(self.a, self.b)


class JudgeComparison(Record):
    """B minus A according to one judge of a panel."""

    judge: str
    difference: Estimate
    p_value: float
    verdict: Conclusion


class Comparison(Record):
    """B minus A, on the tasks that both have a grade for. It is what `transect compare --json` prints.

    Attributes:
        a, b: The systems' names.
        metric: What was compared.
        tasks: How many tasks were paired.
        signature: What the scores depend on.
        a_score, b_score: Each system's mean on those tasks, as a fraction.
        difference: B minus A, with its 95% interval.
        p_value: Of a two-sided, paired sign-flip test.
        verdict: Whether B is "better" or "worse" at the 5% level, or "unclear".
        detectable: The smallest true difference that this many tasks would detect four times in five.
        wins, ties, losses: The tasks on which B scored more than, the same as, and less than A.
        moved: The ten tasks that differ most, each with its `task_id` and its scores `a` and `b`.
        only_a, only_b: The tasks that only A, or only B, has a grade for.
        neither: The tasks that were asked for, and that neither has a grade for.
        judges: Each judge's own `difference`, `p_value` and `verdict`, when there are several.
        notes: Cautions for the reader.
        stop_early: If either was run with `--stop-early`, its look and what that shows. The interval, p-value and
            verdict then allow for the looks, and the tasks that were not run are in none of the lists above.
        slices: For each value of the fields in `by`, its `difference`, corrected `p_value` and `verdict`.
        lost_points: The ranking metric's lost points, in `groupings` such as by column, with the new ones first.
    """

    a: str
    b: str
    metric: str
    tasks: int
    signature: str
    a_score: Estimate
    b_score: Estimate
    difference: Estimate
    p_value: float
    verdict: Conclusion
    detectable: float | None
    wins: int
    ties: int
    losses: int
    moved: tuple[MovedTask, ...]
    only_a: tuple[str, ...]
    only_b: tuple[str, ...]
    neither: tuple[str, ...]
    judges: tuple[JudgeComparison, ...]
    notes: tuple[str, ...]
    stop_early: EarlyStop | None = None
    slices: tuple[SliceComparison, ...] = ()
    lost_points: LostPoints | None = None

    def gate_failure(self, margin: float | None = None) -> str | None:
        """Why B may not replace A, or None if it may. `margin` is a fraction, like the scores."""
        return self.missing_evidence(margin) or self.evidence_against(margin)

    def missing_evidence(self, margin: float | None = None) -> str | None:
        """The work that has to be finished before B can pass the gate, if any."""
        if self.only_a:
            return f"{self.b} lacks {len(self.only_a)} of the tasks that {self.a} has, such as {self.only_a[0]}"
        stop = self.stop_early
        # With a margin, too few tasks fail by themselves. Without one, they would pass as "unclear".
        passes_unproven = margin is None and self.verdict == "unclear"
        if passes_unproven and stop and stop.not_run and not stop.reason:
            stopped, other = (self.b, self.a) if stop.side == "b" else (self.a, self.b)
            return f"{stopped} was run on {stop.tasks} of {stop.planned} tasks, too few for a verdict against {other}"
        return None

    def evidence_against(self, margin: float | None = None) -> str | None:
        """Why the tasks that were compared fail the gate, if they do."""
        if margin is None:
            return f"{self.b} is worse than {self.a}" if self.verdict == "worse" else None
        if self.difference.low is None or self.difference.low < -margin:
            return f"{self.b} is not shown to be within {100 * margin:g} points of {self.a}"
        return None


def compare(
    a: SavedSystem,
    b: SavedSystem,
    metric: str | None = None,
    *,
    by: Sequence[str] = (),
    allow_mixed_models: bool = False,
) -> Comparison:
    """B minus A in `metric`, by default the ranking metric of the first kind of task that both have.

    Raises InputError if the two were not scored alike, or if their judge was served by different models.
    """
    first, second = Tally(a), Tally(b)
    return with_details(
        compare_tallies(first, second, metric, allow_mixed_models=allow_mixed_models), first, second, by
    )


def compare_tallies(
    first: Tally, second: Tally, metric: str | None = None, *, allow_mixed_models: bool = False
) -> Comparison:
    """As `compare`, for a caller that has already read the grades. `with_details` adds slices and lost points."""
    _check_benchmark_and_scorer(first.scoring, second.scoring)
    chosen = _choose_metric(first, second, metric or planned_metric(first, second))
    judges = _shared_judges(first.scoring, second.scoring, metric_kind(chosen))
    result = _measure(first, second, chosen, judges)
    if not allow_mixed_models:
        _check_served_models(first, second, chosen, judges)
    notes = [
        *mixed_model_warnings([first, second]),
        *(f"{tally.scoring.system}: {note}" for tally in (first, second) for note in stop_notes(tally)),
        *(f"{tally.scoring.system}: {note}" for tally in (first, second) for note in turn_notes(tally.scoring)),
        *unequal_condition_notes(first, second),
        *_few_differences_notes(result),
        *(_other_kinds_notes(result, first, second) if metric is None else ()),
        *_judge_notes(result, first, second, judges),
        *_system_notes(result, first, second),
        *_uneven_repeats_notes(result, first, second),
        *_unsure_cells_notes(result, first, second),
    ]
    return result.replace(notes=tuple(notes))


def with_details(
    result: Comparison, first: Tally, second: Tally, by: Sequence[str] = (), *, gold: bool = True
) -> Comparison:
    """A comparison with its slices and its lost points. Those quote the gold if `gold` and its authors allow."""
    kind = metric_kind(result.metric)
    paired = {task.task_id: task for task in paired_scores(first, second, result.metric)}
    slices = compare_slices(
        {task_id: (task.a, task.b) for task_id, task in paired.items()},
        first.scoring.facets,
        by,
        lambda tasks: _difference(first, second, result.metric, [paired[task_id] for task_id in tasks]),
    )
    lost = lost_points(
        first.saved,
        second.saved,
        kind,
        list(paired),
        judges=_shared_judges(first.scoring, second.scoring, kind),
        gold=gold and not any(tally.scoring.do_not_publish or tally.scoring.sealed for tally in (first, second)),
    )
    notes = small_slice_notes(slices, look_level([first, second], result.metric))
    return result.replace(slices=slices, lost_points=lost, notes=(*result.notes, *notes))


def check_scored_alike(a: Scoring, b: Scoring, kind: TaskKind) -> None:
    """Raise InputError unless the signatures allow this kind of task to be compared."""
    _check_benchmark_and_scorer(a, b)
    _shared_judges(a, b, kind)


def paired_scores(first: Tally, second: Tally, metric: str) -> list[MovedTask]:
    """Each task that a comparison pairs, with its scores from the judges that graded both systems."""
    judges = _shared_judges(first.scoring, second.scoring, metric_kind(metric))
    a, b = _mean_over_judges(first, metric, judges), _mean_over_judges(second, metric, judges)
    return [MovedTask(task_id=task_id, a=a[task_id], b=b[task_id]) for task_id in a if task_id in b]


def _check_benchmark_and_scorer(a: Scoring, b: Scoring) -> None:
    first, second = a.signature, b.signature
    parts = {"benchmark": (first.benchmark, second.benchmark), "scorer": (first.scorer, second.scorer)}
    _refuse_differences(a, b, {name: (one, other) for name, (one, other) in parts.items() if one != other})


def _shared_judges(a: Scoring, b: Scoring, kind: TaskKind) -> list[str]:
    """The judges that graded both systems. Their panels may differ if they share a judge; nothing else may."""
    first, second = a.signature, b.signature
    shared = [judge for judge in first.panel(kind) if judge in second.panel(kind)]
    differences = signature_differences(first, second, kind)
    if shared:
        differences.pop(KINDS[kind].judge_part, None)
    _refuse_differences(a, b, differences)
    return shared


def _check_served_models(a: Tally, b: Tally, metric: str, judges: Sequence[str]) -> None:
    if problem := unequal_judging(a, b, judges, a.scores(metric).keys() & b.scores(metric).keys()):
        raise InputError(problem, remedy=f"{REMEDY} To compare them as they are, pass --allow-mixed-models.")


def _refuse_differences(a: Scoring, b: Scoring, differences: Mapping[str, tuple[str, str]]) -> None:
    if differences:
        listed = "; ".join(f"{name}: {one} against {other}" for name, (one, other) in differences.items())
        remedy = "Score both in one command, or with the same benchmark and options."
        if "scorer" in differences:
            remedy = (
                "The scoring rules changed between them. Score the saved answers again, which runs no system: "
                "transect score BENCH ANSWERS... --out DIR"
            )
        raise InputError(f"{a.system} and {b.system} were not scored alike ({listed})", remedy=remedy)


def _choose_metric(first: Tally, second: Tally, metric: str | None) -> str:
    for tally in (first, second):
        if not tally.graded:
            raise InputError(f"{tally.scoring.system} has no graded task", remedy="Finish scoring it first.")
    of_first, of_second = ({name for metrics in tally.graded.values() for name in metrics} for tally in (first, second))
    if metric is None:
        for name in RANKING_METRIC.values():
            if name in of_first and name in of_second:
                return name
        raise InputError(f"{first.scoring.system} and {second.scoring.system} have no graded task in common")
    if metric not in of_first | of_second:
        raise InputError(f"there is no metric {metric!r}", remedy=f"Use one of: {', '.join(sorted(of_first))}.")
    return metric


def _measure(first: Tally, second: Tally, metric: str, judges: Sequence[str]) -> Comparison:
    """The comparison without its notes."""
    a_name, b_name = first.scoring.system, second.scoring.system
    paired = paired_scores(first, second, metric)
    if not paired:
        raise InputError(f"{a_name} and {b_name} have no graded task in common for {metric}")
    a_scores, b_scores = {task.task_id: task.a for task in paired}, {task.task_id: task.b for task in paired}
    shared = list(a_scores)
    difference = _difference(first, second, metric, paired)
    moved = sorted((task for task in paired if not task.tied), key=lambda task: -abs(task.b - task.a))
    stop = describe_stop(first, second, metric, difference)
    not_run = tasks_not_run([first, second], metric)
    asked = first.scoring.facets | second.scoring.facets
    return Comparison(
        a=a_name,
        b=b_name,
        metric=metric,
        tasks=len(shared),
        signature=" ; ".join(dict.fromkeys([str(first.scoring.signature), str(second.scoring.signature)])),
        a_score=estimate_on(first, metric, a_scores),
        b_score=estimate_on(second, metric, b_scores),
        difference=difference.estimate,
        p_value=difference.p_value,
        verdict=difference.verdict,
        detectable=difference.detectable,
        wins=sum(task.b > task.a for task in moved),
        ties=len(shared) - len(moved),
        losses=sum(task.b < task.a for task in moved),
        moved=tuple(moved[:_MAX_MOVED_TASKS]),
        only_a=_ungraded(first.graded, not_run, second),
        only_b=_ungraded(second.graded, not_run, first),
        neither=_ungraded(asked, not_run, first, second),
        judges=_by_judge(first, second, metric, judges, shared) if len(judges) > 1 else (),
        notes=(),
        stop_early=stop,
    )


def _difference(first: Tally, second: Tally, metric: str, tasks: Sequence[MovedTask]) -> Difference:
    """B minus A on these tasks, allowing for an early stop and for shortened rubrics."""
    difference = tested_difference(first, second, metric, [task.a for task in tasks], [task.b for task in tasks])
    task_ids = [task.task_id for task in tasks]
    link_shift = second.link_error(metric, task_ids)[0] - first.link_error(metric, task_ids)[0]
    return difference.replace(estimate=widened(difference.estimate, link_shift, 0.0, floor=-1.0))


def _mean_over_judges(tally: Tally, metric: str, judges: Sequence[str]) -> TaskScores:
    if not judges:
        return tally.scores(metric)
    by_judge = [tally.scores(metric, judge) for judge in judges]
    return {task_id: math.fsum(scores[task_id] for scores in by_judge) / len(by_judge) for task_id in by_judge[0]}


def _ungraded(tasks: Mapping[str, object], not_run: Collection[str], *tallies: Tally) -> tuple[str, ...]:
    return tuple(task for task in tasks if task not in not_run and not any(task in tally.graded for tally in tallies))


def _by_judge(
    first: Tally, second: Tally, metric: str, judges: Sequence[str], tasks: Sequence[str]
) -> tuple[JudgeComparison, ...]:
    def difference(judge: str) -> Difference:
        a, b = first.scores(metric, judge), second.scores(metric, judge)
        return tested_difference(first, second, metric, [a[task] for task in tasks], [b[task] for task in tasks])

    differences = {judge: difference(judge) for judge in judges}
    return tuple(
        JudgeComparison(judge=judge, difference=found.estimate, p_value=found.p_value, verdict=found.verdict)
        for judge, found in differences.items()
    )


def _few_differences_notes(result: Comparison) -> Iterator[str]:
    differing = result.wins + result.losses
    if 0 < differing < MIN_TASKS:
        yield f"The systems differ on only {differing} of the tasks; a verdict takes at least {MIN_TASKS}."


def _other_kinds_notes(result: Comparison, first: Tally, second: Tally) -> Iterator[str]:
    kind = metric_kind(result.metric)
    for other_kind, metric in RANKING_METRIC.items():
        if other_kind != kind and first.scores(metric) and second.scores(metric):
            yield f"This covers the {kind} tasks. For the {other_kind} ones, add --metric {metric}."


def _judge_notes(result: Comparison, first: Tally, second: Tally, judges: Sequence[str]) -> Iterator[str]:
    kind = metric_kind(result.metric)
    if any(len(tally.scoring.signature.panel(kind)) > len(judges) for tally in (first, second)):
        yield f"Only the judges that graded both systems count here: {', '.join(judges)}."
    if not result.judges:
        return
    if disagreeing := [alone.judge for alone in result.judges if alone.verdict != result.verdict]:
        yield f"The conclusion depends on the judge: it does not hold for {', '.join(disagreeing)} alone."
    else:
        yield "Each judge alone reaches the same conclusion."
    yield from _judge_variance_notes(first, second, result.metric, judges)


def _judge_variance_notes(first: Tally, second: Tally, metric: str, judges: Sequence[str]) -> Iterator[str]:
    by_judge = [(first.scores(metric, judge), second.scores(metric, judge)) for judge in judges]
    shared = [task_id for task_id in by_judge[0][0] if task_id in by_judge[0][1]]
    # Each judge is treated as one pass: another measurement of the same pair of answers.
    split = split_variance([[[b[task_id] - a[task_id] for a, b in by_judge]] for task_id in shared])
    if split is not None and "passes" in split.shares:
        yield (
            f"The judges' disagreement is {split.shares['passes']:.0%} of this difference's variance."
            f" Twice the tasks would narrow its interval by {split.narrowing['tasks']:.0%},"
            f" twice the judges by {split.narrowing['passes']:.0%}."
        )


def _system_notes(result: Comparison, first: Tally, second: Tally) -> Iterator[str]:
    """Shortened rubrics, leaks, and answers that were cut off."""
    if metric_kind(result.metric) == "deep" and "calibration" in first.scoring.benchmark_meta:
        yield "The rubrics are shortened, so this gap may be much smaller than on the full ones."
    for tally in (first, second):
        if result.metric == "score":
            yield from (f"{tally.scoring.system}: {warning}" for warning in calibration_warnings(tally))
        if leaked := sum(task.leaked for task in tally.tasks.values()):
            yield f"{tally.scoring.system} may have seen leaked answers on {leaked} tasks."
        if cut := sum(tally.tasks[task_id].cut_off for task_id in tally.scores(result.metric)):
            yield f"{tally.scoring.system} was cut off on {cut} of these tasks. `transect audit` tests the rest alone."


def _uneven_repeats_notes(result: Comparison, first: Tally, second: Tally) -> Iterator[str]:
    shared = first.scores(result.metric).keys() & second.scores(result.metric).keys()
    if uneven := sum(first.tasks[task_id].repeats != second.tasks[task_id].repeats for task_id in shared):
        yield f"The systems have unequal repeats on {uneven} of the tasks: check that none was left out."


def _unsure_cells_notes(result: Comparison, first: Tally, second: Tally) -> Iterator[str]:
    kind = metric_kind(result.metric)
    if kind in ("wide", "short") and result.verdict != "unclear":
        ahead, behind = (second, first) if result.difference.value > 0 else (first, second)
        shared = ahead.scores(result.metric).keys() & behind.scores(result.metric).keys()
        lowest_ahead = math.fsum(ahead.tasks[task_id].low.get()[result.metric] for task_id in shared)
        highest_behind = math.fsum(behind.tasks[task_id].high.get()[result.metric] for task_id in shared)
        if lowest_ahead < highest_behind:
            yield f"{KINDS[kind].bounds_cause.capitalize()} could reverse this difference. Settle them with --judge."
