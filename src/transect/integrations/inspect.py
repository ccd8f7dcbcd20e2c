"""Transect's benchmarks as an Inspect AI task, and its two graders as Inspect scorers.

The gold never enters a sample, where a solver could read it and the log would keep it: each scorer opens the benchmark.
"""

import math
from collections.abc import Sequence

from transect.api.scoring import listed
from transect.errors import InputError, MissingExtraError
from transect.formats.benchmarks import load_benchmark, load_questions
from transect.judges.rubric import RubricProtocol
from transect.models.session import Models
from transect.records import Answer, Grade, Signature, TaskKind, select_ids
from transect.score.graders.judged import Panel
from transect.score.graders.rules import Bundle, Entry, grade_bundle
from transect.score.signature import sign
from transect.store.journal import to_line

try:
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import TaskState, generate
except ImportError:
    raise MissingExtraError("Inspect AI", "inspect") from None

__all__ = ["benchmark", "rubric", "table"]

_WIDE = ("row_f1", "item_f1", "column_f1", "cell_f1", "success", "parsed")
_DEEP = ("score", "pass_rate")
Names = str | list[str] | None


@task
def benchmark(path: str, judge: Names = None, protocol: str = "report-first", tasks: Names = None) -> Task:
    """Any benchmark that Transect loads. `judge` is named as in Transect, and reports need one."""
    loaded = load_questions(path)
    chosen = set(select_ids(loaded.facets, listed(tasks or ())))
    questions = [question for question in loaded.questions if question.task_id in chosen]
    kinds = {question.kind for question in questions}
    if "deep" in kinds and not judge:
        raise InputError("this benchmark has reports to grade", remedy="Add -T judge=MODEL, or -T tasks=kind=wide.")
    scorers = [table(path, judge)] if "wide" in kinds else []
    scorers += [rubric(path, judge, protocol)] if "deep" in kinds else []
    return Task(
        dataset=[Sample(input=q.prompt, id=q.task_id, metadata=dict(loaded.facets[q.task_id])) for q in questions],
        solver=generate(),
        scorer=scorers,
        display_name=loaded.name,
        version=loaded.content_hash,
    )


@scorer(metrics={name: [mean(), stderr()] for name in _WIDE})
def table(path: str, judge: Names = None) -> Scorer:
    """Grades the samples whose ids are wide tasks of the benchmark at `path`."""
    return _grader(path, "wide", _WIDE, listed(judge or ()), RubricProtocol())


@scorer(metrics={name: [mean(), stderr()] for name in _DEEP})
def rubric(path: str, judge: Names, protocol: str = "report-first") -> Scorer:
    """Grades the samples whose ids are deep tasks of the benchmark at `path`."""
    return _grader(path, "deep", _DEEP, listed(judge or ()), RubricProtocol.named(protocol))


def _grader(path: str, kind: TaskKind, names: Sequence[str], judges: list[str], protocol: RubricProtocol) -> Scorer:
    loaded = load_benchmark(path)
    models = Models()
    panel = Panel(models, judges, protocol) if judges else None
    signature = sign(loaded, panel, {kind})

    async def score(state: TaskState, target: Target) -> Score | None:
        found = loaded.by_id.get(str(state.sample_id))
        if found is None:
            raise InputError(f"unknown task {state.sample_id!r}", path=path, remedy="A sample's id must be its task's.")
        if found.kind != kind:
            return None
        answer = Answer(task_id=found.id, repeat=state.epoch - 1, response=state.output.completion)
        bundle = Bundle(found, [Entry("inspect", answer.repeat, to_line(answer))], details=False)
        async with models:
            (graded,) = await panel.grade(bundle) if panel else grade_bundle(bundle)
        if panel and panel.stopped:
            raise panel.stopped
        return _score(Grade.model_validate_json(graded.line), names, signature)

    return score


def _score(grade: Grade, names: Sequence[str], signature: Signature) -> Score:
    about = {"signature": str(signature), "bounds": grade.bounds, "stage": grade.stage, "flags": grade.flags}
    if grade.failure:
        return Score.unscored(explanation=grade.failure.message, metadata=about)
    # NaN is how Inspect leaves one value out of its means.
    return Score(value={name: grade.metrics.get(name, math.nan) for name in names}, metadata=about)
