"""The leaderboard: each system's means and intervals, and the ranks that the evidence supports."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from transect.kinds import KINDS, signature_parts
from transect.records import Estimate, Failure, Metrics, Record, TaskKind, Usage
from transect.rubrics.score import ABOVE_CALIBRATION, BELOW_CALIBRATION
from transect.score.clarifying import ClarifyingResult, clarifying_results, condition_notes, other_runs
from transect.score.early_stop import look_level, stop_notes
from transect.score.estimates import estimate, estimate_on
from transect.score.served_models import mixed_model_warnings
from transect.score.slices import check_fields, tasks_by_value
from transect.score.tally import Tally
from transect.score.turns import TurnResult, later_turn_warnings, turn_notes, turn_results
from transect.stats.confidence import ConfidenceCalibration, confidence_calibration
from transect.stats.paired import ALPHA, all_pairs
from transect.store.results import SavedSystem

Estimates = dict[str, Estimate]  # by metric
# Of a system like the ten that a rubric was calibrated on, at most one report in eleven scores below them all.
_MAX_SHARE_OUTSIDE_CALIBRATION = 0.15


class MetricBounds(Record):
    """The lowest and highest that a mean could be, once unsure cells and missing verdicts are settled."""

    low: float
    high: float


class TaskGroup(Record):
    """A system's results on some of its tasks."""

    tasks: int  # asked for
    graded: int
    metrics: Estimates


class Standing(Record):
    """One system, over all the tasks that it has a grade for.

    Attributes:
        name: The system's name.
        signature: What its scores depend on. See `Signature`.
        tasks: The benchmark's size.
        asked: The tasks that were chosen for scoring. Each is `graded`, `failed` or `missing`.
        graded: The tasks whose every answer has a score. Only these are in `metrics`.
        failed: The tasks with an answer that could not be graded. See `failures`.
        missing: The tasks with no answer. See `missing_tasks`.
        repeats: The most answers to any one task.
        metrics: Each metric's mean over tasks, with its interval.
        bounds: The `low` and `high` of each mean, over graded and failed tasks.
        on_tolerance: How much of the mean `row_f1` would be lost if numbers had to be exact.
        not_attempted: The share of short answers that give no answer: 1 minus `attempted`.
        confidence: How well the confidence that short answers state matches their accuracy. None if none states one.
        kinds: For each kind of task, its `tasks`, `graded` and `metrics`.
        rule_metrics: The means before the judge's rulings, when tables or short answers were judged.
        judges: Each judge's own means, when there are several.
        without_leaks: The results without the tasks that are flagged for a leak, if any are.
        by: For each field that was asked for, the results for each of its values.
        clarifying: If it could ask about hidden contexts: how often it did, and its score, `floor` and `ceiling`.
        stages: How many tables first failed at each stage.
        flags: How many answers have each flag.
        stops: How many answers ended in each way.
        usage: What the answers took, if they say.
        judge_usage: What judging them took.
        notes: Cautions for the reader.
        turns: If the answers were revised, each turn's `score`, and what it `fixed` of those `failing_before` and has
            `broken` of those `passing_before`. All the other fields are of turn 1.
    """

    name: str
    signature: str
    tasks: int
    asked: int
    graded: int
    failed: int
    missing: int
    repeats: int
    metrics: Estimates
    bounds: dict[str, MetricBounds]
    kinds: dict[str, TaskGroup]
    rule_metrics: Estimates
    judges: dict[str, Estimates]
    without_leaks: TaskGroup | None
    by: dict[str, dict[str, TaskGroup]]
    stages: dict[str, int]
    flags: dict[str, int]
    stops: dict[str, int]
    usage: Usage | None
    judge_usage: Usage | None
    failures: tuple[Failure, ...]
    missing_tasks: tuple[str, ...]
    notes: tuple[str, ...]
    on_tolerance: float = 0.0
    not_attempted: Estimate | None = None
    confidence: ConfidenceCalibration | None = None
    turns: tuple[TurnResult, ...] = ()
    clarifying: tuple[ClarifyingResult, ...] = ()


class RankedSystem(Record):
    """One system's place in a `Ranking`."""

    name: str
    estimate: Estimate  # on the common tasks
    p_value: float | None = None  # against the next system, corrected for all pairs
    apart: bool | None = None  # whether it is significantly better than the next system
    above: tuple[str, ...] = ()  # all the systems that it is significantly better than


class Ranking(Record):
    """Systems with the same signature, ranked on the tasks that all of them have."""

    kind: TaskKind
    metric: str
    tasks: int
    places: tuple[RankedSystem, ...]  # the best first


class Leaderboard(Record):
    """What `transect score --json` prints. Scores are fractions from 0 to 1.

    Attributes:
        signature: The systems' distinct signatures, joined by " ; ".
        systems: Each system's `Standing`, in the order of the first ranking.
        rankings: One for each kind of task and signature. Its `places` say which systems differ significantly.
        notes: Cautions for the reader.
        complete: Whether every system has a score on every task that was asked for.
    """

    signature: str
    systems: tuple[Standing, ...]
    rankings: tuple[Ranking, ...]
    notes: tuple[str, ...]
    complete: bool


def leaderboard(systems: Sequence[SavedSystem], by: Sequence[str] = (), folder: Path | None = None) -> Leaderboard:
    """Summarise and rank saved results. `by` names fields of the tasks to group on.

    A system's floor and ceiling are looked for among `systems`, and then in the results `folder`.
    """
    tallies = [Tally(system) for system in systems]
    return leaderboard_of_tallies(tallies, by, other_runs(tallies, folder) if folder else ())


def leaderboard_of_tallies(
    tallies: Sequence[Tally], by: Sequence[str] = (), unranked: Sequence[Tally] = ()
) -> Leaderboard:
    """As `leaderboard`, for a caller that needs the tallies too and should not read the grades twice."""
    check_fields(by, (facets for tally in tallies for facets in tally.scoring.facets.values()))
    rankings, notes = _rankings(tallies)
    order = list(dict.fromkeys(place.name for ranking in rankings for place in ranking.places))
    standings = sorted(
        (_standing(tally, by, [*tallies, *unranked]) for tally in tallies),
        key=lambda standing: (order.index(standing.name) if standing.name in order else len(order), standing.name),
    )
    return Leaderboard(
        signature=" ; ".join(dict.fromkeys(standing.signature for standing in standings)),
        systems=tuple(standings),
        rankings=tuple(rankings),
        notes=(*notes, *mixed_model_warnings(tallies)),
        complete=all(standing.graded == standing.asked for standing in standings)
        and not any(turn.failed for standing in standings for turn in standing.turns),
    )


def calibration_warnings(tally: Tally) -> list[str]:
    """Warn if many of a system's reports score outside the range that the shortened rubrics were calibrated on.

    Reports are counted because the system's mean proves nothing: the calibration pulls it into that range.
    """
    reports = sum(tally.tasks[task_id].repeats for task_id in tally.scores("score"))
    sides = {BELOW_CALIBRATION: ("below", "overrates"), ABOVE_CALIBRATION: ("above", "underrates")}
    return [
        f"Do not rely on Score: {tally.flags[flag]} of {reports} reports fall {side} all those that the shortened "
        f"rubrics were calibrated on, and it {error} such reports. Score this system on the full benchmark."
        for flag, (side, error) in sides.items()
        if reports and tally.flags[flag] >= _MAX_SHARE_OUTSIDE_CALIBRATION * reports
    ]


def _estimates(tasks: Iterable[Metrics]) -> Estimates:
    return {metric: estimate(metric, values) for metric, values in _values_by_metric(tasks).items()}


def _graded_estimates(tally: Tally, task_ids: Iterable[str]) -> Estimates:
    by_metric: dict[str, dict[str, float]] = defaultdict(dict)
    for task_id in task_ids:
        for metric, value in tally.graded[task_id].items():
            by_metric[metric][task_id] = value
    return {metric: estimate_on(tally, metric, scores) for metric, scores in by_metric.items()}


def _values_by_metric(tasks: Iterable[Metrics]) -> dict[str, list[float]]:
    values: dict[str, list[float]] = defaultdict(list)
    for metrics in tasks:
        for metric, value in metrics.items():
            values[metric].append(value)
    return values


def _standing(tally: Tally, by: Sequence[str], tallies: Sequence[Tally]) -> Standing:
    facets = tally.scoring.facets
    repeats = max((task.repeats for task in tally.tasks.values()), default=0)
    return Standing(
        name=tally.scoring.system,
        signature=str(tally.scoring.signature),
        tasks=tally.scoring.benchmark_size,
        asked=len(facets),
        graded=len(tally.graded),
        failed=len(tally.tasks) - len(tally.graded),
        missing=len(facets) - len(tally.tasks),
        repeats=repeats,
        metrics=_graded_estimates(tally, tally.graded) | _best_of_repeats(tally, repeats),
        bounds=_bounds(tally),
        on_tolerance=_on_tolerance(tally),
        turns=tuple(turn_results(tally)),
        not_attempted=_not_attempted(tally),
        confidence=confidence_calibration([tally.tasks[task_id].predictions for task_id in tally.graded]),
        kinds=_groups(tally, "kind"),
        rule_metrics=_estimates(tally.tasks[task_id].rules.get() for task_id in tally.graded),
        judges=_by_judge(tally),
        without_leaks=_without_leaks(tally),
        by={name: _groups(tally, name) for name in by},
        clarifying=tuple(clarifying_results(tally, tallies)),
        stages=tally.stages,
        flags=tally.flags,
        stops=tally.stops,
        usage=tally.usage,
        judge_usage=tally.judge_usage,
        failures=tuple(failure for task in tally.tasks.values() for failure in task.failures),
        missing_tasks=tuple(task_id for task_id in facets if task_id not in tally.tasks),
        notes=(
            *tally.scoring.notes,
            *stop_notes(tally),
            *turn_notes(tally.scoring),
            *later_turn_warnings(tally),
            *condition_notes(tally),
            *calibration_warnings(tally),
            *_uneven_repeats(tally, repeats),
        ),
    )


def _best_of_repeats(tally: Tally, repeats: int) -> Estimates:
    """The metrics "max@N:NAME" and "pass@N", if there are repeats."""
    if repeats < 2:
        return {}
    names: dict[str, str] = {}
    for kind in KINDS.values():
        names |= {metric: f"max@{repeats}:{metric}" for metric in kind.best_of_n_metrics}
        if kind.pass_at_n_metric:
            names[kind.pass_at_n_metric] = f"pass@{repeats}"
    bests = (tally.tasks[task_id].best for task_id in tally.graded)
    return _estimates({name: best[metric] for metric, name in names.items() if metric in best} for best in bests)


def _bounds(tally: Tally) -> dict[str, MetricBounds]:
    lows = _values_by_metric(task.low.get() for task in tally.tasks.values())
    highs = _values_by_metric(task.high.get() for task in tally.tasks.values())
    return {metric: MetricBounds(low=fmean(lows[metric]), high=fmean(highs[metric])) for metric in lows}


def _on_tolerance(tally: Tally) -> float:
    tables = [tally.tasks[task_id] for task_id in tally.scores("row_f1")]
    return fmean(task.on_tolerance / task.repeats for task in tables) if tables else 0.0


def _not_attempted(tally: Tally) -> Estimate | None:
    shares = [1 - attempted for attempted in tally.scores("attempted").values()]
    return estimate("attempted", shares) if shares else None


def _by_judge(tally: Tally) -> dict[str, Estimates]:
    tasks_by_judge = defaultdict(list)
    for task_id in tally.graded:
        for judge, means in tally.tasks[task_id].judges.items():
            tasks_by_judge[judge].append(means.get())
    return {judge: _estimates(tasks) for judge, tasks in tasks_by_judge.items()}


def _without_leaks(tally: Tally) -> TaskGroup | None:
    leaked = {task_id for task_id, task in tally.tasks.items() if task.leaked}
    if not leaked:
        return None
    return _group(tally, [task_id for task_id in tally.scoring.facets if task_id not in leaked])


def _uneven_repeats(tally: Tally, repeats: int) -> list[str]:
    fewer = sum(task.repeats < repeats for task in tally.tasks.values())
    return [f"{fewer} of {len(tally.tasks)} tasks have fewer than {repeats} repeats."] if fewer else []


def _groups(tally: Tally, field: str) -> dict[str, TaskGroup]:
    return {value: _group(tally, tasks) for value, tasks in tasks_by_value(tally.scoring.facets, field).items()}


def _group(tally: Tally, task_ids: Sequence[str]) -> TaskGroup:
    graded = [task_id for task_id in task_ids if task_id in tally.graded]
    return TaskGroup(tasks=len(task_ids), graded=len(graded), metrics=_graded_estimates(tally, graded))


def _rankings(tallies: Sequence[Tally]) -> tuple[list[Ranking], list[str]]:
    """The rankings, and notes on the systems that could not be ranked together."""
    rankings, notes = [], []
    for kind in KINDS:
        metric = KINDS[kind].ranking_metric
        groups = _scores_by_signature(tallies, kind)
        if len(groups) > 1:
            notes.append(
                f"The {kind} scores have different signatures; only systems that share one are ranked together."
            )
        for systems in groups:
            common = sorted(set.intersection(*(set(scores) for scores in systems.values())))
            if not common:
                notes.append(f"No {kind} task is graded for all of {', '.join(systems)}, so they are not ranked.")
                continue
            on_common = {name: {task_id: scores[task_id] for task_id in common} for name, scores in systems.items()}
            places = _rank(metric, on_common, {tally.scoring.system: tally for tally in tallies})
            rankings.append(Ranking(kind=kind, metric=metric, tasks=len(common), places=places))
    return rankings, notes


def _scores_by_signature(tallies: Sequence[Tally], kind: TaskKind) -> list[dict[str, dict[str, float]]]:
    """Groups of systems that share a signature, the largest first. Each system has its score on each task."""
    groups: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for tally in sorted(tallies, key=lambda tally: tally.scoring.system):
        if scores := tally.scores(KINDS[kind].ranking_metric):
            groups[repr(signature_parts(tally.scoring.signature, kind))][tally.scoring.system] = scores
    return sorted(groups.values(), key=len, reverse=True)


def _rank(
    metric: str, scores: Mapping[str, Mapping[str, float]], tallies: Mapping[str, Tally]
) -> tuple[RankedSystem, ...]:
    values = {name: list(by_task.values()) for name, by_task in scores.items()}
    names = sorted(values, key=lambda name: -math.fsum(values[name]))
    # The scores themselves decide which systems are neighbours, so the correction has to cover every pair.
    tests = all_pairs({name: values[name] for name in names}, look_level([tallies[name] for name in names], metric))
    ranked = []
    for position, name in enumerate(names):
        lower = names[position + 1 :]
        p_value = tests[name, lower[0]].p_value if lower else None
        ranked.append(
            RankedSystem(
                name=name,
                estimate=estimate_on(tallies[name], metric, scores[name]),
                p_value=p_value,
                apart=None if p_value is None else p_value < ALPHA,
                above=tuple(other for other in lower if tests[name, other].p_value < ALPHA),
            )
        )
    return tuple(ranked)
