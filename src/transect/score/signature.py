"""What a system's scores depend on, and what a reader should know of them."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from transect.errors import InputError
from transect.records import Benchmark, Label, Signature, Table, Task, TaskKind, digest
from transect.score.graders.rules import SCORER_VERSION
from transect.score.inputs import Entrant
from transect.store.results import Scoring

if TYPE_CHECKING:
    from transect.score.graders.judged import Panel


def sign(
    benchmark: Benchmark, panel: "Panel | None", kinds: Collection[TaskKind], saved: Collection[str] = ()
) -> Signature:
    """The signature of answers of these kinds. `saved` names the judges of any saved verdicts."""
    signature = Signature(benchmark=benchmark.content_hash, scorer=SCORER_VERSION)
    if saved:
        signature = signature.replace(judges=tuple(sorted(saved)), protocol="saved")
    if panel and "deep" in kinds:
        if twice := panel.judges.keys() & set(saved):
            raise InputError(
                f"{twice.pop()} is a --judge and has saved verdicts too", remedy="Leave out one of the two."
            )
        protocol = panel.protocol
        signature = signature.replace(
            judges=tuple(sorted((*saved, *panel.judges))),
            prompt=protocol.prompt_hash,
            protocol=protocol.name + ("+saved" if saved else ""),
            settings={"passes": str(protocol.passes), "criteria-per-call": str(protocol.criteria_per_call)},
        )
    if panel and "wide" in kinds:
        from transect.judges.table import table_prompt_hash

        signature = signature.replace(table_judges=tuple(panel.table_judges), table_prompt=table_prompt_hash())
    return signature


def describe(
    benchmark: Benchmark, tasks: Sequence[Task], entrant: Entrant, panel: "Panel | None", labels: Sequence[Label]
) -> Scoring:
    signature = sign(benchmark, panel, {task.kind for task in tasks if entrant.offsets.get(task.id)}, entrant.judges)
    settings, notes = dict(signature.settings), []
    if len(tasks) < len(benchmark.tasks):
        settings["tasks"] = f"{len(tasks)}of{len(benchmark.tasks)}"
    if labels:
        settings["corrections"] = digest("".join(label.model_dump_json() for label in labels))[:8]
        notes.append(f"People's corrections apply ({len(labels)} in all).")
    if entrant.skipped:
        notes.append(f"{entrant.skipped} lines for tasks outside the benchmark were skipped.")
    if panel and signature.prompt:
        notes += panel.notes()
    if not panel and any(isinstance(task.gold, Table) and task.gold.entity for task in tasks):
        notes.append("Whether an answer is about the right entity was not checked: that takes --judge.")
    if isinstance(calibration := benchmark.meta.get("calibration"), dict):
        span = calibration.get("score_range")
        ends = [f"{100 * end:.0f}" for end in span if isinstance(end, int | float)] if isinstance(span, list) else []
        fitted = f" ({' to '.join(ends)})" if ends else ""
        notes.append(
            "The rubrics are shortened. Score estimates the full rubrics', but is pulled towards the systems that they "
            f"were calibrated on{fitted}: it flatters a weaker one. Axes and pass rate are not on the full scale."
        )
    return Scoring(
        system=entrant.name,
        benchmark=benchmark.name,
        benchmark_version=benchmark.version,
        benchmark_size=len(benchmark.tasks),
        benchmark_meta={} if benchmark.sealed else benchmark.meta,
        signature=signature.replace(settings=settings),
        facets={task.id: _facets(task, benchmark) for task in tasks},
        sealed=benchmark.sealed,
        notes=tuple(notes),
    )


def _facets(task: Task, benchmark: Benchmark) -> dict[str, str]:
    # A sealed task's free fields are sealed with its gold.
    return (task.replace(meta={}) if benchmark.sealed else task).facets
