"""How the results of `eval --stop-early` are tested. `compare`, the leaderboard and the report all come here.

Such a run ends on a look that happened to be clear, so an ordinary test of its tasks would find too many differences.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from transect.display import count
from transect.kinds import metric_kind, metric_title
from transect.records import Record, StoppingDesign
from transect.score.tally import Tally
from transect.stats.paired import ALPHA, Difference, paired_difference
from transect.stats.sequential import StopReason, early_difference, stop_reason


class EarlyStop(Record):
    """How a comparison was tested, when one of its systems was run with `--stop-early`.

    Attributes:
        side: Which system was run so, "a" or "b".
        tasks, planned: How many tasks its last look took, and how many a full run has.
        level: The level of that look. The p-value is scaled so that it is under 0.05 just when the look is significant.
        margin: The run's margin, as a fraction.
        reason: What the look shows of B: "better", "worse" or "within-margin". None if it shows none of these.
        not_run: The tasks that were left out, on purpose.
        saved_cost: About what they would have cost in US dollars, answers and judging, if that is known.
    """

    side: Literal["a", "b"]
    tasks: int
    planned: int
    level: float
    margin: float | None
    reason: StopReason | None
    not_run: tuple[str, ...]
    saved_cost: float | None


def look_level(tallies: Sequence[Tally], metric: str) -> float:
    """The level at which these systems' common tasks are tested. It is 0 while an early look lacks a grade."""
    return min((_own_level(tally, design) for tally, design in _designs(tallies, metric)), default=ALPHA)


def tasks_not_run(tallies: Sequence[Tally], metric: str) -> set[str]:
    """The tasks that any of these systems left out on purpose."""
    return {task for _, design in _designs(tallies, metric) for task in design.not_run}


def tested_difference(first: Tally, second: Tally, metric: str, a: Sequence[float], b: Sequence[float]) -> Difference:
    """B minus A, from these two systems' scores on some tasks, allowing for any early stop."""
    level = look_level([first, second], metric)
    found = _first_to_stop([second, first], metric)
    if not found or not found[1].not_run:
        return paired_difference(a, b, level)
    other = first if found[0] is second else second
    return early_difference(a, b, level, other.scores(metric).values())


def planned_metric(first: Tally, second: Tally) -> str | None:
    """The metric on which one of the two was run against the other, if it was."""
    for tally, other in ((second, first), (first, second)):
        design = tally.scoring.stop_early
        if design and design.baseline == other.scoring.system and other.scores(design.metric):
            return design.metric
    return None


def describe_stop(first: Tally, second: Tally, metric: str, difference: Difference) -> EarlyStop | None:
    """None unless the comparison of these two is a look."""
    if not (found := _first_to_stop([second, first], metric)):
        return None
    tally, design = found
    return EarlyStop(
        side="b" if tally is second else "a",
        tasks=len(tally.scoring.facets),
        planned=len(tally.scoring.facets) + len(design.not_run),
        level=design.look.level,
        margin=design.margin,
        reason=stop_reason(difference, design.margin if tally is second else None),
        not_run=design.not_run,
        saved_cost=_saved_cost(tally, design),
    )


def stop_notes(tally: Tally) -> Iterator[str]:
    """What a reader of one system's scores should know, if it was not run on every task."""
    design, run = tally.scoring.stop_early, len(tally.scoring.facets)
    if design and design.not_run:
        yield (
            f"Run with --stop-early against {design.baseline}, on {run:,} of {count(run + len(design.not_run), 'task')}"
            f" in a random order. A difference in {metric_title(design.metric)} that stops a run early tends to be"
            " larger than the true one: finish the run before you quote its size."
        )


def _first_to_stop(tallies: Sequence[Tally], metric: str) -> tuple[Tally, StoppingDesign] | None:
    """The system with the strictest look."""
    return min(_designs(tallies, metric), key=lambda pair: pair[1].look.level, default=None)


def _designs(tallies: Sequence[Tally], metric: str) -> list[tuple[Tally, StoppingDesign]]:
    """The designs that bear on this test. A run that reached its last look is complete, except to its baseline."""
    return [
        (tally, design)
        for tally in tallies
        if (design := tally.scoring.stop_early)
        and metric_kind(design.metric) == metric_kind(metric)
        and (design.not_run or any(other.scoring.system == design.baseline for other in tallies if other is not tally))
    ]


def _own_level(tally: Tally, design: StoppingDesign) -> float:
    tasks = design.order[: design.look.tasks]
    complete = all(task in tally.graded and tally.tasks[task].repeats >= design.repeats for task in tasks)
    return design.look.level if complete or not design.not_run else 0.0


def _saved_cost(tally: Tally, design: StoppingDesign) -> float | None:
    if tally.usage is None or tally.usage.cost is None or (tally.judge_usage and tally.judge_usage.cost is None):
        return None
    judging = tally.judge_usage.cost or 0.0 if tally.judge_usage else 0.0
    return (tally.usage.cost + judging) / len(tally.tasks) * len(design.not_run)
