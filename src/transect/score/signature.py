"""What a system's scores depend on (their signature), and the notes that are saved with them."""

from collections.abc import Collection, Sequence

from transect.cells import table_lexicon
from transect.kinds import KINDS
from transect.records import Benchmark, Label, Signature, Table, Task, TaskKind, digest
from transect.score.corrections import Corrections
from transect.score.graders import grader_for
from transect.score.graders.panel import Panel
from transect.score.inputs import SystemInput
from transect.short_answers.grade import task_lexicon
from transect.store.results import Scoring

# Raise it with any change to the rules or the arithmetic that can change a score.
SCORER_VERSION = "2"


def sign(
    benchmark: Benchmark,
    panel: Panel | None,
    kinds: Collection[TaskKind],
    saved_judges: Collection[str] = (),
    labels: Sequence[Label] = (),
) -> Signature:
    """The signature of answers of these kinds. `saved_judges` are the judges of any saved verdicts."""
    signature = Signature(benchmark=benchmark.content_hash, scorer=SCORER_VERSION)
    if languages := _languages(benchmark):
        signature = signature.replace(settings={"language": languages})
    if labels:
        corrections = digest("".join(label.model_dump_json() for label in labels))[:8]
        signature = signature.replace(settings=signature.settings | {"corrections": corrections})
    if saved_judges:
        signature = signature.replace(judges=tuple(sorted(saved_judges)), protocol="saved")
    for kind in KINDS:
        if panel and kind in kinds:
            signature = grader_for(kind).sign(signature, panel)
    return signature


def _languages(benchmark: Benchmark) -> str:
    """The languages of tables and short answers, unless all are English. The content hash leaves them out."""
    tags = {
        task.id: table_lexicon(task.gold, task.language).tag for task in benchmark.tasks if isinstance(task.gold, Table)
    }
    tags |= {task.id: task_lexicon(task).tag for task in benchmark.tasks if task.kind == "short"}
    distinct = sorted(set(tags.values()))
    if len(distinct) > 1:  # which task has which matters too
        return f"{'+'.join(distinct)}@{digest(repr(sorted(tags.items())))[:8]}"
    return "" if distinct == ["en"] else "".join(distinct)


def describe_scoring(
    benchmark: Benchmark, tasks: Sequence[Task], system: SystemInput, panel: Panel | None, corrections: Corrections
) -> Scoring:
    """The contents of a system's `scoring.json`."""
    answered_kinds = {task.kind for task in tasks if system.offsets.get(task.id)}
    signature = sign(benchmark, panel, answered_kinds, system.saved_judges, corrections.labels)
    settings, notes = dict(signature.settings), [*corrections.notes, *system.notes]
    if len(tasks) < len(benchmark.tasks):
        settings["tasks"] = f"{len(tasks)}of{len(benchmark.tasks)}"
    if system.skipped:
        notes.append(f"{system.skipped} lines for tasks outside the benchmark were skipped.")
    for kind in KINDS:
        notes += grader_for(kind).notes(benchmark, tasks, signature, panel)
    return Scoring(
        system=system.name,
        benchmark=benchmark.name,
        benchmark_version=benchmark.version,
        benchmark_size=len(benchmark.tasks),
        benchmark_meta={} if benchmark.sealed else benchmark.meta,
        signature=signature.replace(settings=settings),
        facets={task.id: _facets(task, benchmark) for task in tasks},
        sealed=benchmark.sealed,
        do_not_publish=benchmark.do_not_publish,
        origin=benchmark.origin,
        notes=tuple(notes),
        turn=system.turn,
        turns=system.turns,
    )


def _facets(task: Task, benchmark: Benchmark) -> dict[str, str]:
    # A sealed task's `meta` is as secret as its gold.
    return (task.replace(meta={}) if benchmark.sealed else task).facets
