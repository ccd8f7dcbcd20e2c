"""Slices: the tasks that share one value of a field, and how two systems differ on each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from transect.display import count, first_few
from transect.errors import InputError
from transect.kinds import facet_order
from transect.records import Estimate, Record
from transect.stats.paired import Conclusion, Difference, PairTest, holm

Facets = Mapping[str, Mapping[str, str]]  # each task's fields, by its id
_FIELD_ALIASES = {"domain": "category", "topic": "category", "cross_source": "source"}  # published benchmarks' names


class SliceComparison(Record):
    """B minus A on the paired tasks whose `field` has this `value`.

    Attributes:
        field, value: The slice.
        tasks: How many of its tasks were paired.
        a, b: Each system's mean on them.
        difference: B minus A, with its own 95% interval, which is not corrected.
        p_value: Corrected for the number of slices of all the fields, by Holm's method.
        verdict: By the corrected p-value.
    """

    field: str
    value: str
    tasks: int
    a: float
    b: float
    difference: Estimate
    p_value: float
    verdict: Conclusion


def check_fields(by: Sequence[str], facets: Iterable[Mapping[str, str]]) -> None:
    """Raise InputError unless each field in `by` is among the facets of some task."""
    known = {name for of_task in facets for name in of_task}
    for name in by:
        if _resolve_field(name, known) not in known:
            raise InputError(f"no task has the field {name!r}", remedy=f"Group by one of: {', '.join(sorted(known))}.")


def tasks_by_value(facets: Facets, field: str) -> dict[str, list[str]]:
    """The slices of one field, in order. Tasks that lack the field are under "(none)"."""
    field = _resolve_field(field, {name for of_task in facets.values() for name in of_task})
    found = defaultdict(list)
    for task_id, of_task in facets.items():
        found[of_task.get(field, "(none)")].append(task_id)
    return {value: found[value] for value in sorted(found, key=facet_order)}


def compare_slices(
    scores: Mapping[str, tuple[float, float]],
    facets: Facets,
    by: Sequence[str],
    difference_on: Callable[[Sequence[str]], Difference],
) -> tuple[SliceComparison, ...]:
    """Each slice's difference, the largest fall first. `scores` has A's and B's on each paired task."""
    check_fields(by, facets.values())
    paired = {task_id: facets[task_id] for task_id in scores}
    members = {(field, value): tasks for field in by for value, tasks in tasks_by_value(paired, field).items()}
    differences = [difference_on(tasks) for tasks in members.values()]
    p_values = holm([difference.p_value for difference in differences])
    slices = [
        SliceComparison(
            field=field,
            value=value,
            tasks=len(tasks),
            a=fmean(scores[task_id][0] for task_id in tasks),
            b=fmean(scores[task_id][1] for task_id in tasks),
            difference=difference.estimate,
            p_value=p_value,
            verdict=PairTest(difference.estimate.value, p_value).verdict,
        )
        for ((field, value), tasks), difference, p_value in zip(members.items(), differences, p_values, strict=True)
    ]
    return tuple(sorted(slices, key=lambda one: (one.verdict != "worse", one.difference.value)))


def small_slice_notes(slices: Sequence[SliceComparison], level: float) -> Iterator[str]:
    """Say so if a slice is "unclear" for want of tasks: the test's smallest p-value on n tasks is 2 / 2^n."""
    if not level:  # a look that lacks a grade tests nothing
        return
    needed = next(tasks for tasks in range(1, 64) if len(slices) * 2 / 2**tasks < level)
    if small := [f"{one.field}={one.value}" for one in slices if one.tasks < needed and one.verdict == "unclear"]:
        yield f"Among {count(len(slices), 'slice')}, a verdict takes {needed} tasks. Too small: {first_few(small)}."


def _resolve_field(name: str, known: set[str]) -> str:
    return name if name in known else _FIELD_ALIASES.get(name, name)
