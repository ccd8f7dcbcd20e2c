"""The leaderboard: each system's means and intervals, and the ranks that the evidence supports."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from transect.errors import InputError
from transect.kinds import RANKING_METRIC, bearing_parts
from transect.records import Estimate, Failure, Metrics, Record, TaskKind, Usage
from transect.score.reach import out_of_reach
from transect.score.tally import Tally
from transect.stats.intervals import mean_interval, wilson
from transect.stats.paired import ALPHA, holm, sign_flip_p
from transect.store.results import SavedSystem

Estimates = dict[str, Estimate]
_YES_OR_NO = ("success", "parsed", "pass@")
_BEST_OF_N = ("item_f1", "column_f1", "row_f1", "cell_f1", "score", "pass_rate")


class Range(Record):
    low: float
    high: float


class Group(Record):
    """Some of a system's tasks."""

    tasks: int  # asked for
    graded: int
    metrics: Estimates


class Standing(Record):
    """One system, over all the tasks that it has a grade for."""

    name: str
    signature: str
    tasks: int  # the benchmark's size
    asked: int
    graded: int
    failed: int
    missing: int
    repeats: int
    metrics: Estimates
    bounds: dict[str, Range]  # over graded and failed tasks, as unsure cells and missing verdicts allow
    kinds: dict[str, Group]
    rule_metrics: Estimates  # before the judge, when tables were judged
    judges: dict[str, Estimates]  # when there are several
    without_leaks: Group | None  # when any task is flagged
    by: dict[str, dict[str, Group]]
    stages: dict[str, int]  # these three count answers
    flags: dict[str, int]
    stops: dict[str, int]
    usage: Usage | None
    judge_usage: Usage | None
    failures: tuple[Failure, ...]
    missing_tasks: tuple[str, ...]
    notes: tuple[str, ...]


class Place(Record):
    name: str
    estimate: Estimate  # on the common tasks
    p_value: float | None = None  # against the next place, corrected for all pairs
    apart: bool | None = None  # from the next place
    above: tuple[str, ...] = ()  # all the lower places that it is apart from


class Ranking(Record):
    """Systems of like signature, ranked on the tasks that all of them have."""

    kind: TaskKind
    metric: str
    tasks: int
    places: tuple[Place, ...]


class Leaderboard(Record):
    signature: str
    systems: tuple[Standing, ...]  # in the order of the first ranking
    rankings: tuple[Ranking, ...]
    notes: tuple[str, ...]
    complete: bool


def leaderboard(systems: Sequence[SavedSystem], by: Sequence[str] = ()) -> Leaderboard:
    tallies = [Tally(system) for system in systems]
    check_fields(by, (facets for tally in tallies for facets in tally.scoring.facets.values()))
    rankings, notes = _rankings(tallies)
    order = list(dict.fromkeys(place.name for ranking in rankings for place in ranking.places))
    standings = sorted(
        (_standing(tally, by) for tally in tallies),
        key=lambda standing: (order.index(standing.name) if standing.name in order else len(order), standing.name),
    )
    return Leaderboard(
        signature=" ; ".join(dict.fromkeys(standing.signature for standing in standings)),
        systems=tuple(standings),
        rankings=tuple(rankings),
        notes=tuple(notes),
        complete=all(standing.graded == standing.asked for standing in standings),
    )


def check_fields(by: Sequence[str], facets: Iterable[Mapping[str, str]]) -> None:
    known = {name for one in facets for name in one}
    for name in by:
        if _field(name, known) not in known:
            raise InputError(f"no task has the field {name!r}", remedy=f"Group by one of: {', '.join(sorted(known))}.")


def estimate(metric: str, values: Sequence[float]) -> Estimate:
    """A metric's mean and interval, from one value for each task."""
    return wilson(math.fsum(values), len(values)) if metric.startswith(_YES_OR_NO) else mean_interval(values)


def estimates(tasks: Iterable[Metrics]) -> Estimates:
    return {name: estimate(name, values) for name, values in _columns(tasks).items()}


def _columns(tasks: Iterable[Metrics]) -> dict[str, list[float]]:
    columns: dict[str, list[float]] = defaultdict(list)
    for metrics in tasks:
        for name, value in metrics.items():
            columns[name].append(value)
    return columns


def _field(name: str, known: set[str]) -> str:
    """Published benchmarks have their own names for two of our fields."""
    return (
        name if name in known else {"domain": "category", "topic": "category", "cross_source": "source"}.get(name, name)
    )


def _standing(tally: Tally, by: Sequence[str]) -> Standing:
    facets, graded = tally.scoring.facets, tally.graded
    done = [tally.tasks[name] for name in graded]
    repeats = max((task.repeats for task in tally.tasks.values()), default=0)
    metrics = estimates(graded.values())
    if repeats > 1:
        names = {name: f"max@{repeats}:{name}" for name in _BEST_OF_N} | {"success": f"pass@{repeats}"}
        metrics |= estimates({names[name]: task.best[name] for name in names if name in task.best} for task in done)
    lows = _columns(task.low.get() for task in tally.tasks.values())
    highs = _columns(task.high.get() for task in tally.tasks.values())
    judges = dict.fromkeys(judge for task in done for judge in task.judges)
    leaked = {name for name, task in tally.tasks.items() if task.leaked}
    known = {name for one in facets.values() for name in one}
    return Standing(
        name=tally.scoring.system,
        signature=str(tally.scoring.signature),
        tasks=tally.scoring.benchmark_size,
        asked=len(facets),
        graded=len(graded),
        failed=len(tally.tasks) - len(graded),
        missing=len(facets) - len(tally.tasks),
        repeats=repeats,
        metrics=metrics,
        bounds={name: Range(low=fmean(lows[name]), high=fmean(highs[name])) for name in lows},
        kinds=_groups(tally, "kind"),
        rule_metrics=estimates(task.rules.get() for task in done),
        judges={
            judge: estimates(task.judges[judge].get() for task in done if judge in task.judges) for judge in judges
        },
        without_leaks=_group(tally, [name for name in facets if name not in leaked]) if leaked else None,
        by={name: _groups(tally, _field(name, known)) for name in by},
        stages=tally.stages,
        flags=tally.flags,
        stops=tally.stops,
        usage=tally.usage,
        judge_usage=tally.judge_usage,
        failures=tuple(failure for task in tally.tasks.values() for failure in task.failures),
        missing_tasks=tuple(name for name in facets if name not in tally.tasks),
        notes=(*tally.scoring.notes, *out_of_reach(tally), *_uneven(tally, repeats)),
    )


def _uneven(tally: Tally, repeats: int) -> list[str]:
    short = sum(task.repeats < repeats for task in tally.tasks.values())
    return [f"{short} of {len(tally.tasks)} tasks have fewer than {repeats} repeats."] if short else []


def _groups(tally: Tally, field: str) -> dict[str, Group]:
    members: dict[str, list[str]] = defaultdict(list)
    for name, facets in tally.scoring.facets.items():
        members[facets.get(field, "(none)")].append(name)
    natural = ("wide", "deep", "EASY", "MEDIUM", "HARD", "under 8", "8-15", "16-30", "over 30")
    order = sorted(members, key=lambda value: (natural.index(value) if value in natural else len(natural), value))
    return {value: _group(tally, members[value]) for value in order}


def _group(tally: Tally, names: Sequence[str]) -> Group:
    graded = [tally.graded[name] for name in names if name in tally.graded]
    return Group(tasks=len(names), graded=len(graded), metrics=estimates(graded))


def _rankings(tallies: Sequence[Tally]) -> tuple[list[Ranking], list[str]]:
    rankings, notes = [], []
    for kind, metric in RANKING_METRIC.items():
        alike: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
        for tally in sorted(tallies, key=lambda tally: tally.scoring.system):
            if scores := tally.scores(metric):
                alike[repr(bearing_parts(tally.scoring.signature, kind))][tally.scoring.system] = scores
        if len(alike) > 1:
            notes.append(
                f"The {kind} scores have different signatures; only systems that share one are ranked together."
            )
        for systems in sorted(alike.values(), key=len, reverse=True):
            common = sorted(set.intersection(*(set(scores) for scores in systems.values())))
            if not common:
                notes.append(f"No {kind} task is graded for all of {', '.join(systems)}, so they are not ranked.")
                continue
            values = {name: [scores[task] for task in common] for name, scores in systems.items()}
            rankings.append(Ranking(kind=kind, metric=metric, tasks=len(common), places=_places(metric, values)))
    return rankings, notes


def _places(metric: str, values: Mapping[str, Sequence[float]]) -> tuple[Place, ...]:
    names = sorted(values, key=lambda name: -math.fsum(values[name]))
    # The scores themselves decide who is whose neighbour, so the correction has to cover every pair.
    pairs = list(combinations(names, 2))
    adjusted = dict(zip(pairs, holm([sign_flip_p(values[a], values[b]) for a, b in pairs]), strict=True))
    places = []
    for name, below in zip(names, [*names[1:], ""], strict=True):
        p_value = adjusted.get((name, below))
        apart = None if p_value is None else p_value < ALPHA
        above = tuple(other for other in names if adjusted.get((name, other), 1.0) < ALPHA)
        score = estimate(metric, values[name])
        places.append(Place(name=name, estimate=score, p_value=p_value, apart=apart, above=above))
    return tuple(places)
