"""Answers that were revised: the score at each turn, and what each turn fixed and broke.

Each later turn is graded and saved as a system of its own, NAME/turn-N, so no statistic ever pools two turns.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from transect.display import count
from transect.kinds import KINDS
from transect.records import Estimate, Record, TaskKind
from transect.score.estimates import estimate_on
from transect.score.passing import FAILS, PASSES
from transect.score.served_models import mixed_model_warnings
from transect.score.tally import Tally
from transect.stats.intervals import pooled_share
from transect.stats.paired import paired_difference
from transect.store.results import Scoring, turn_folder_name


class TurnResult(Record):
    """One turn of one system, on one kind of task. The counts are of criteria or gold cells, pooled over tasks.

    Attributes:
        turn: From 1.
        kind, metric: The kind of task, and its ranking metric.
        tasks, failed: How many tasks have a score at this turn, and how many could not be graded.
        score, estimate: The metric's mean over `tasks`, alone and with its interval. None if there are none.
        change, p_value: This turn minus the one before, on the tasks that have both, and its paired test.
        fixed, failing_before: How many of those that failed at the turn before now pass. Both are 0 at turn 1.
        broken, passing_before: How many of those that passed at the turn before now fail.
        fixed_share, broken_share: The two ratios, with intervals clustered by task.
    """

    turn: int
    kind: TaskKind
    metric: str
    tasks: int
    failed: int
    score: float | None
    estimate: Estimate | None
    change: Estimate | None = None
    p_value: float | None = None
    fixed: int = 0
    failing_before: int = 0
    broken: int = 0
    passing_before: int = 0
    fixed_share: Estimate | None = None
    broken_share: Estimate | None = None


class _Counts(NamedTuple):
    fixed: int
    failing_before: int
    broken: int
    passing_before: int


def turn_results(first: Tally) -> Iterator[TurnResult]:
    """Every turn of each kind of task that has more than one."""
    tallies = [first, *first.later_turns]
    for kind in KINDS:
        if not any(_tasks_of_kind(tally, kind) for tally in tallies[1:]):
            continue
        for index, tally in enumerate(tallies):
            if not _tasks_of_kind(tally, kind):
                continue
            result = _scored(tally, kind)
            yield _with_changes(result, tallies[index - 1], tally) if index else result


def turn_notes(scoring: Scoring) -> Iterator[str]:
    """Say which turn a system's figures are of, if it has several."""
    if scoring.turn == 1 and scoring.turns > 1:
        last = turn_folder_name(scoring.turns)
        yield f"Figures that name no turn are of turn 1 of {scoring.turns}. The last is in its folder's {last}/."
    elif scoring.turn > 1:
        yield f"These answers are revisions, from turn {scoring.turn} of {scoring.turns}."


def later_turn_warnings(first: Tally) -> Iterator[str]:
    """What weakens the later turns' figures."""
    for before, tally in pairwise([first, *first.later_turns]):
        start = f"Turn {tally.scoring.turn}:"
        if failures := [task.failures[0] for task in tally.tasks.values() if task.failures]:
            yield f"{start} {count(len(failures), 'task')} failed and not scored: {failures[0].message}"
        kinds = {facets.get("kind") for facets in tally.scoring.facets.values()}
        tasks = [task_id for task_id in before.tasks if before.scoring.facets[task_id].get("kind") in kinds]
        if ended := sum(task_id not in tally.tasks for task_id in tasks):
            yield f"{start} {ended} of {len(tasks)} tasks end before it, so go by its change, and not by its score."
        shared = [task_id for task_id in tasks if task_id in tally.tasks]
        if uneven := sum(before.tasks[task_id].repeats != tally.tasks[task_id].repeats for task_id in shared):
            yield f"{start} the number of repeats is not that of the turn before on {count(uneven, 'task')}."
        if leaked := sum(task.leaked for task in tally.tasks.values()):
            yield f"{start} the system may have seen leaked answers on {count(leaked, 'task')}."
        yield from (f"{start} {count(number, 'answer')} {what}." for what, number in _mishaps(tally).items() if number)
        yield from (f"{start} {warning}" for warning in mixed_model_warnings([before, tally]))


def _mishaps(tally: Tally) -> dict[str, int]:
    """How many of a turn's answers were not an ordinary revision, by what happened."""
    return {
        "got the request to reflect, since no theme passed the check": tally.flags["feedback-withheld"],
        "ended in a crash or a timeout": tally.stops["crash"] + tally.stops["timeout"],
        "ended at a length limit": tally.stops["cut-off"] + tally.stops["flood"],
        "asked the user a question, which is no answer": tally.stops["question"],
        "had no reply to the feedback": tally.flags["reply-missing"],
        "had a transcript that ends with the user, so an earlier reply was graded": tally.flags["reply-not-last"],
    }


def _tasks_of_kind(tally: Tally, kind: TaskKind) -> list[str]:
    return [task_id for task_id in tally.tasks if tally.scoring.facets[task_id].get("kind") == kind]


def _scored(tally: Tally, kind: TaskKind) -> TurnResult:
    metric = KINDS[kind].ranking_metric
    scores = tally.scores(metric)
    estimate = estimate_on(tally, metric, scores) if scores else None
    return TurnResult(
        turn=tally.scoring.turn,
        kind=kind,
        metric=metric,
        tasks=len(scores),
        failed=len(_tasks_of_kind(tally, kind)) - len(scores),
        score=estimate.value if estimate else None,
        estimate=estimate,
    )


def _with_changes(result: TurnResult, before: Tally, after: Tally) -> TurnResult:
    old, new = before.scores(result.metric), after.scores(result.metric)
    paired = [task_id for task_id in new if task_id in old]
    if not paired:
        return result
    difference = paired_difference([old[task_id] for task_id in paired], [new[task_id] for task_id in paired])
    counts = [_count(before.tasks[task_id].passing, after.tasks[task_id].passing) for task_id in paired]
    return result.replace(
        change=difference.estimate,
        p_value=difference.p_value,
        fixed=sum(task.fixed for task in counts),
        failing_before=sum(task.failing_before for task in counts),
        broken=sum(task.broken for task in counts),
        passing_before=sum(task.passing_before for task in counts),
        fixed_share=pooled_share([(task.fixed, task.failing_before) for task in counts]),
        broken_share=pooled_share([(task.broken, task.passing_before) for task in counts]),
    )


def _count(before: Mapping[int, str], after: Mapping[int, str]) -> _Counts:
    """One task's counts. Each repeat is a conversation of its own, and is paired with itself."""
    pairs = [
        pair for repeat in before.keys() & after.keys() for pair in zip(before[repeat], after[repeat], strict=True)
    ]
    fixed, broken = pairs.count((FAILS, PASSES)), pairs.count((PASSES, FAILS))
    return _Counts(fixed, fixed + pairs.count((FAILS, FAILS)), broken, broken + pairs.count((PASSES, PASSES)))
