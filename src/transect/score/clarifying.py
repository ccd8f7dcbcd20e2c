"""Tasks with a hidden context: how often a system asks, and its score beside its own floor and ceiling."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from transect.display import count
from transect.errors import InputError
from transect.kinds import KINDS, signature_parts
from transect.records import Clarification, Estimate, Record, TaskKind
from transect.score.estimates import estimate_on
from transect.score.tally import Tally
from transect.stats.intervals import mean_interval
from transect.store.results import find_systems


class ReferenceRun(Record):
    """The same system's run at the floor or at the ceiling."""

    name: str
    score: Estimate


class ClarifyingResult(Record):
    """A system that could ask, on the tasks of one kind that have a hidden context.

    Attributes:
        kind, metric: The kind of task, and its ranking metric.
        tasks: How many are graded for this run, its floor and its ceiling alike. All the figures are over these.
        asked: The share of answers before which it asked.
        questions: The mean number of questions before an answer.
        score: The metric's mean.
        floor, ceiling: The `name` and `score` of the run with no questions, and of that with the context given.
    """

    kind: TaskKind
    metric: str
    tasks: int
    asked: Estimate
    questions: float
    score: Estimate
    floor: ReferenceRun | None
    ceiling: ReferenceRun | None


def clarifying_results(tally: Tally, tallies: Sequence[Tally]) -> Iterator[ClarifyingResult]:
    """One result for each kind of task on which the system could ask. Its floor and ceiling are among `tallies`."""
    if tally.scoring.turn > 1:  # a floor and a ceiling are first answers
        return
    tallies = [other for other in tallies if other.scoring.turn == 1]
    for kind in KINDS:
        metric = KINDS[kind].ranking_metric
        systems = _systems_by_task(tally, metric, "ask")
        tasks = list(systems)
        references = {}
        for condition in ("floor", "ceiling"):
            # If it was run several times under a condition, the most complete run stands for it.
            shared = {other: _shared_tasks(tally, other, kind, condition, systems, tasks) for other in tallies}
            best = max(shared, key=lambda other: len(shared[other]))
            if shared[best]:
                references[condition], tasks = best, shared[best]
        if not tasks:
            continue
        runs = {
            condition: ReferenceRun(name=run.scoring.system, score=estimate_on(run, metric, _on(run, metric, tasks)))
            for condition, run in references.items()
        }
        questions = [[one.questions for one in tally.tasks[task_id].clarifications] for task_id in tasks]
        yield ClarifyingResult(
            kind=kind,
            metric=metric,
            tasks=len(tasks),
            asked=mean_interval([fmean(number > 0 for number in repeats) for repeats in questions]),
            questions=fmean(map(fmean, questions)),
            score=estimate_on(tally, metric, _on(tally, metric, tasks)),
            floor=runs.get("floor"),
            ceiling=runs.get("ceiling"),
        )


def other_runs(tallies: Sequence[Tally], folder: Path) -> list[Tally]:
    """The folder's other systems, which may be a floor or a ceiling. None is read unless one of `tallies` could ask."""
    if any(one.limit for tally in tallies for task in tally.tasks.values() for one in task.clarifications):
        names = {tally.scoring.system for tally in tallies}
        with suppress(InputError):  # another system's damaged results must not fail this command
            return [Tally(system) for system in find_systems(folder) if system.name not in names]
    return []


def condition_notes(tally: Tally) -> list[str]:
    """Say what the system could know of the hidden contexts, since its scores depend on that."""
    return [
        f"The hidden context of {count(tasks, 'task')} was {description}."
        for description, tasks in _tasks_by_description(tally).items()
    ]


def unequal_condition_notes(first: Tally, second: Tally) -> list[str]:
    """For a comparison: warn if the two systems did not have the same way to learn the hidden contexts."""
    ways = [" or ".join(sorted(_tasks_by_description(tally))) for tally in (first, second)]
    if not all(ways) or ways[0] == ways[1]:
        return []
    return [f"Hidden contexts were {ways[0]} for {first.scoring.system}, but {ways[1]} for {second.scoring.system}."]


def _tasks_by_description(tally: Tally) -> dict[str, int]:
    descriptions = [{one.description for one in task.clarifications} for task in tally.tasks.values()]
    return {text: sum(text in of_task for of_task in descriptions) for text in sorted(set().union(*descriptions))}


def _systems_by_task(tally: Tally, metric: str, condition: str) -> dict[str, set[str]]:
    """The graded tasks whose every answer was made under this condition, each with the hashes of who answered."""
    made: dict[str, list[Clarification]] = {task: tally.tasks[task].clarifications for task in tally.scores(metric)}
    return {
        task_id: {one.system for one in answers}
        for task_id, answers in made.items()
        if {one.condition for one in answers} == {condition}
    }


def _shared_tasks(
    tally: Tally, other: Tally, kind: TaskKind, condition: str, systems: Mapping[str, set[str]], tasks: Sequence[str]
) -> list[str]:
    """Those of `tasks` that `other` has from the same system under this condition, scored in the same way."""
    if not tasks or signature_parts(other.scoring.signature, kind) != signature_parts(tally.scoring.signature, kind):
        return []
    theirs = _systems_by_task(other, KINDS[kind].ranking_metric, condition)
    return [task_id for task_id in tasks if theirs.get(task_id) == systems[task_id]]


def _on(tally: Tally, metric: str, tasks: Sequence[str]) -> dict[str, float]:
    return {task_id: tally.graded[task_id][metric] for task_id in tasks}
