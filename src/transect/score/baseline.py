"""Before `eval --against` pays for anything: check that the baseline can be compared with, and plan the looks."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from transect.errors import InputError
from transect.kinds import RANKING_METRIC, metric_kind
from transect.records import StoppingDesign, select_ids
from transect.score.compare import check_scored_alike
from transect.score.corrections import load_corrections
from transect.score.job import ScoreJob
from transect.score.signature import sign
from transect.score.tally import Tally
from transect.stats.sequential import plan_looks, seeded_order

if TYPE_CHECKING:
    from transect.models.session import Models


def check_baseline(baseline: Tally, job: ScoreJob, models: "Models", name: str, metric: str | None) -> str:
    """Raise InputError unless the job's results could be compared with the baseline. Return the metric to compare."""
    chosen = _chosen_tasks(job)
    labels = load_corrections(job.out, job.benchmark, [], [], dry_run=True).labels if job.out else ()
    signature = sign(job.benchmark, job.panel(models), {job.benchmark.by_id[task].kind for task in chosen}, (), labels)
    candidates = [metric] if metric else list(RANKING_METRIC.values())
    graded = [candidate for candidate in candidates if not baseline.scores(candidate).keys().isdisjoint(chosen)]
    planned = baseline.scoring.replace(system=name, signature=signature)
    check_scored_alike(baseline.scoring, planned, metric_kind((graded or candidates)[0]))
    if not graded:
        problem = f"{baseline.scoring.system} has no {metric or 'grade'} for any of these tasks"
        raise InputError(problem, remedy="Check --against, --task and --metric.")
    return graded[0]


def plan_designs(
    baseline: Tally, job: ScoreJob, metric: str, *, margin: float | None, seed: int, repeats: int
) -> list[StoppingDesign]:
    """The design at each look. The looks take the tasks that the baseline has a score for, and the last takes all."""
    if baseline.scoring.stop_early and baseline.scoring.stop_early.not_run:
        raise InputError(
            f"the baseline {baseline.scoring.system} was itself stopped early",
            remedy="Finish it first: repeat its command without --stop-early.",
        )
    chosen = _chosen_tasks(job)
    order = seeded_order(baseline.scores(metric).keys() & chosen, seed)
    looks = plan_looks(len(order))
    return [
        StoppingDesign(
            baseline=baseline.scoring.system,
            metric=metric,
            margin=margin,
            seed=seed,
            repeats=repeats,
            order=order,
            looks=looks,
            look=look,
            not_run=() if look == looks[-1] else _without(chosen, set(order[: look.tasks])),
        )
        for look in looks
    ]


def tasks_to_run(job: ScoreJob, design: StoppingDesign) -> tuple[str, ...]:
    """The tasks of a look, in the seeded order."""
    return seeded_order(_without(_chosen_tasks(job), set(design.not_run)), design.seed)


def _chosen_tasks(job: ScoreJob) -> list[str]:
    return select_ids({task.id: task.facets for task in job.benchmark.tasks}, job.tasks, job.limit)


def _without(tasks: Sequence[str], left_out: Collection[str]) -> tuple[str, ...]:
    return tuple(task for task in tasks if task not in left_out)
