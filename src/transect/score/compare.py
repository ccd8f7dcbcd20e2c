"""Pair two systems' saved grades task by task."""

import math
from collections.abc import Sequence
from typing import Literal

from transect.errors import InputError
from transect.kinds import RANKING_METRIC, differences, metric_kind
from transect.records import Estimate, Record, TaskKind
from transect.score.leaderboard import estimate
from transect.score.reach import out_of_reach
from transect.score.tally import Tally
from transect.stats.paired import Difference, paired_difference
from transect.stats.variance import split_variance
from transect.store.results import SavedSystem

Conclusion = Literal["better", "worse", "unclear"]
_MOVED_SHOWN = 10
_FEWEST_TO_TELL = 6  # with five tasks that differ, the smallest possible p is 1/16


class Move(Record):
    task_id: str
    a: float
    b: float


class JudgeView(Record):
    judge: str
    difference: Estimate
    p_value: float
    verdict: Conclusion


class Comparison(Record):
    """B minus A, on the tasks that both have a grade for."""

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
    detectable: float | None  # the smallest true difference that these tasks would show four times in five
    wins: int
    ties: int
    losses: int
    moved: tuple[Move, ...]
    only_a: tuple[str, ...]  # tasks that B lacks
    only_b: tuple[str, ...]
    neither: tuple[str, ...]  # tasks that were asked for, and that both lack
    judges: tuple[JudgeView, ...]
    notes: tuple[str, ...]

    def gate_failure(self, margin: float | None = None) -> str | None:
        """Why B may not replace A, or None if it may. `margin` is a fraction, like the scores."""
        if self.only_a:
            return f"{self.b} lacks {len(self.only_a)} of the tasks that {self.a} has, such as {self.only_a[0]}"
        if margin is None:
            return f"{self.b} is worse than {self.a}" if self.verdict == "worse" else None
        if self.difference.low is None or self.difference.low < -margin:
            return f"{self.b} is not shown to be within {100 * margin:g} points of {self.a}"
        return None


def compare(a: SavedSystem, b: SavedSystem, metric: str | None = None) -> Comparison:
    first, second = Tally(a), Tally(b)
    _refuse_unlike(a, b, "wide", only=("bench", "scorer"))
    chosen = _choose_metric(first, second, metric)
    judges = _shared_judges(a, b, metric_kind(chosen))
    before, after = _panel(first, chosen, judges), _panel(second, chosen, judges)
    shared = [name for name in before if name in after]
    if not shared:
        raise InputError(f"{a.name} and {b.name} have no graded task in common for {chosen}")
    result = _difference(before, after, shared)
    gaps = {name: after[name] - before[name] for name in shared if not math.isclose(after[name], before[name])}
    moved = sorted(gaps, key=lambda name: -abs(gaps[name]))[:_MOVED_SHOWN]
    views = []
    for judge in judges if len(judges) > 1 else ():
        view = _difference(first.scores(chosen, judge), second.scores(chosen, judge), shared)
        views.append(JudgeView(judge=judge, difference=view.estimate, p_value=view.p_value, verdict=view.verdict))
    done = first.graded.keys() | second.graded.keys()
    comparison = Comparison(
        a=a.name,
        b=b.name,
        metric=chosen,
        tasks=len(shared),
        signature=" ; ".join(dict.fromkeys(str(system.scoring.signature) for system in (a, b))),
        a_score=estimate(chosen, [before[name] for name in shared]),
        b_score=estimate(chosen, [after[name] for name in shared]),
        difference=result.estimate,
        p_value=result.p_value,
        verdict=result.verdict,
        detectable=result.detectable,
        wins=sum(gap > 0 for gap in gaps.values()),
        ties=len(shared) - len(gaps),
        losses=sum(gap < 0 for gap in gaps.values()),
        moved=tuple(Move(task_id=name, a=before[name], b=after[name]) for name in moved),
        only_a=tuple(name for name in first.graded if name not in second.graded),
        only_b=tuple(name for name in second.graded if name not in first.graded),
        neither=tuple(name for name in a.scoring.facets | b.scoring.facets if name not in done),
        judges=tuple(views),
        notes=(),
    )
    return comparison.replace(notes=tuple(_notes(comparison, first, second, judges, chose=metric is None)))


def _difference(before: dict[str, float], after: dict[str, float], tasks: Sequence[str]) -> Difference:
    return paired_difference([before[name] for name in tasks], [after[name] for name in tasks])


def _choose_metric(first: Tally, second: Tally, metric: str | None) -> str:
    for tally in (first, second):
        if not tally.graded:
            raise InputError(f"{tally.scoring.system} has no graded task", remedy="Finish scoring it first.")
    known = [{name for metrics in tally.graded.values() for name in metrics} for tally in (first, second)]
    if metric is None:
        return next((name for name in RANKING_METRIC.values() if name in known[0] & known[1]), "row_f1")
    if metric not in known[0] | known[1]:
        raise InputError(f"there is no metric {metric!r}", remedy=f"Use one of: {', '.join(sorted(known[0]))}.")
    return metric


def _shared_judges(a: SavedSystem, b: SavedSystem, kind: TaskKind) -> list[str]:
    """The judges of both systems. Only a panel's membership may differ, since its members can be paired."""
    part = "judge" if kind == "deep" else "table-judge"
    panels = [system.scoring.signature.panel(kind) for system in (a, b)]
    shared = [judge for judge in panels[0] if judge in panels[1]]
    _refuse_unlike(a, b, kind, ignore=part if shared else "")
    return shared


def _refuse_unlike(a: SavedSystem, b: SavedSystem, kind: TaskKind, only: Sequence[str] = (), ignore: str = "") -> None:
    found = differences(a.scoring.signature, b.scoring.signature, kind)
    found = {name: pair for name, pair in found.items() if name != ignore and (name in only or not only)}
    if found:
        words = {"bench": "benchmark"}
        listed = "; ".join(f"{words.get(name, name)}: {one} against {other}" for name, (one, other) in found.items())
        raise InputError(
            f"{a.name} and {b.name} were not scored alike ({listed})",
            remedy="Score both in one command, or with the same benchmark and options.",
        )


def _panel(tally: Tally, metric: str, judges: Sequence[str]) -> dict[str, float]:
    if not judges:
        return tally.scores(metric)
    each = [tally.scores(metric, judge) for judge in judges]
    return {name: math.fsum(scores[name] for scores in each) / len(each) for name in each[0]}


def _notes(result: Comparison, first: Tally, second: Tally, judges: Sequence[str], *, chose: bool) -> list[str]:
    notes = []
    kind = metric_kind(result.metric)
    if 0 < result.wins + result.losses < _FEWEST_TO_TELL:
        notes.append(f"The systems differ on only {result.wins + result.losses} of the tasks; a verdict takes six.")
    if chose and kind == "wide" and first.scores("score") and second.scores("score"):
        notes.append("This covers the wide tasks. For the deep ones, add --metric score.")
    if any(len(tally.scoring.signature.panel(kind)) > len(judges) for tally in (first, second)):
        notes.append(f"Only the judges that graded both systems count here: {', '.join(judges)}.")
    if dissent := [view.judge for view in result.judges if view.verdict != result.verdict]:
        notes.append(f"The conclusion depends on the judge: it does not hold for {', '.join(dissent)} alone.")
    elif result.judges:
        notes.append("Each judge alone reaches the same conclusion.")
    if result.judges:
        notes += _judge_noise(first, second, result.metric, judges)
    if kind == "deep" and "calibration" in first.scoring.benchmark_meta:
        notes.append("The rubrics are shortened, so this gap may be much smaller than on the full ones.")
    for tally in (first, second):
        notes += [f"{tally.scoring.system}: {note}" for note in out_of_reach(tally) if result.metric == "score"]
        if leaked := sum(task.leaked for task in tally.tasks.values()):
            notes.append(f"{tally.scoring.system} may have seen leaked answers on {leaked} tasks.")
    counts = [{name: tally.tasks[name].repeats for name in tally.scores(result.metric)} for tally in (first, second)]
    if uneven := sum(counts[1].get(name, count) != count for name, count in counts[0].items()):
        notes.append(f"The systems have unequal repeats on {uneven} of the tasks: check that none was left out.")
    if kind == "wide" and result.verdict != "unclear" and _unsure_could_reverse(result, first, second):
        notes.append("Unsure cells could reverse this difference. Settle them with --judge.")
    return notes


def _judge_noise(first: Tally, second: Tally, metric: str, judges: Sequence[str]) -> list[str]:
    pairs = [(first.scores(metric, judge), second.scores(metric, judge)) for judge in judges]
    shared = [name for name in pairs[0][0] if name in pairs[0][1]]
    # A judge stands where a pass would: one more look at the same pair of answers.
    split = split_variance([[[after[name] - before[name] for before, after in pairs]] for name in shared])
    if split is None or "passes" not in split.shares:
        return []
    return [
        f"The judges' disagreement is {split.shares['passes']:.0%} of this difference's variance. Twice the tasks would"
        f" narrow its interval by {split.narrowing['tasks']:.0%}, twice the judges by {split.narrowing['passes']:.0%}."
    ]


def _unsure_could_reverse(result: Comparison, first: Tally, second: Tally) -> bool:
    ahead, behind = (second, first) if result.difference.value > 0 else (first, second)
    shared = ahead.scores(result.metric).keys() & behind.scores(result.metric).keys()
    lowest = math.fsum(ahead.tasks[name].low.get()[result.metric] for name in shared)
    return lowest < math.fsum(behind.tasks[name].high.get()[result.metric] for name in shared)
