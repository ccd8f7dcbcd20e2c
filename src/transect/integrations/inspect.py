"""Transect's benchmarks as an Inspect AI task, and its graders as Inspect scorers.

The gold never enters a sample, where a solver could read it and the log would keep it: each scorer opens the benchmark.
"""

import math
from collections.abc import Sequence
from typing import assert_never

from transect.api.scoring import as_list
from transect.errors import InputError, MissingExtraError
from transect.formats.benchmarks import load_benchmark, load_questions
from transect.judges.rubric import RubricProtocol
from transect.kinds import KINDS
from transect.models.attachments import message_parts
from transect.models.protocol import Message
from transect.models.session import Models
from transect.records import Answer, AnswerId, Attachment, Grade, Question, Signature, TaskKind, select_ids
from transect.score.graders import grade_bundle, judge_bundle
from transect.score.graders.base import Bundle, Submission
from transect.score.graders.panel import Panel
from transect.score.signature import sign
from transect.store.journal import to_line

try:
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import (
        ChatMessage,
        ChatMessageAssistant,
        ChatMessageUser,
        Content,
        ContentDocument,
        ContentImage,
        ContentText,
    )
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import TaskState, generate
except ImportError:
    raise MissingExtraError("Inspect AI", "inspect") from None

__all__ = ["benchmark", "rubric", "short_answer", "table"]

Names = str | list[str] | None


@task
def benchmark(path: str, judge: Names = None, protocol: str = "report-first", tasks: Names = None) -> Task:
    """Any benchmark that Transect loads. `judge` is named as in Transect, and reports need one."""
    loaded = load_questions(path)
    chosen = set(select_ids(loaded.facets, as_list(tasks or ())))
    questions = [question for question in loaded.questions if question.task_id in chosen]
    kinds = {question.kind for question in questions}
    if "deep" in kinds and not judge:
        raise InputError("this benchmark has reports to grade", remedy="Add -T judge=MODEL, or -T tasks=kind=wide.")
    return Task(
        dataset=[Sample(input=_input(q), id=q.task_id, metadata=dict(loaded.facets[q.task_id])) for q in questions],
        solver=generate(),
        scorer=[_scorer_for(kind, path, judge, protocol) for kind in KINDS if kind in kinds],
        display_name=loaded.name,
        version=loaded.content_hash,
    )


def _input(question: Question) -> str | list[ChatMessage]:
    if not (question.history or question.attachments):
        return question.prompt
    earlier: list[ChatMessage] = [
        ChatMessageUser(content=one.content) if one.role == "user" else ChatMessageAssistant(content=one.content)
        for one in question.history
    ]
    parts = message_parts(Message("user", question.prompt, attachments=question.attachments))
    return [*earlier, ChatMessageUser(content=list(map(_content, parts)) if question.attachments else question.prompt)]


def _content(part: str | Attachment) -> Content:
    if isinstance(part, str):
        return ContentText(text=part)
    if part.is_image:
        return ContentImage(image=part.data_url)
    return ContentDocument(document=part.data_url, filename=part.file_name)


@scorer(metrics={name: [mean(), stderr()] for name in KINDS["wide"].shown_metrics})
def table(path: str, judge: Names = None) -> Scorer:
    """Grades the samples whose ids are wide tasks of the benchmark at `path`."""
    return _make_scorer(path, "wide", as_list(judge or ()), RubricProtocol())


@scorer(metrics={name: [mean(), stderr()] for name in KINDS["deep"].shown_metrics})
def rubric(path: str, judge: Names, protocol: str = "report-first") -> Scorer:
    """Grades the samples whose ids are deep tasks of the benchmark at `path`."""
    return _make_scorer(path, "deep", as_list(judge or ()), RubricProtocol.named(protocol))


@scorer(metrics={name: [mean(), stderr()] for name in KINDS["short"].shown_metrics})
def short_answer(path: str, judge: Names = None) -> Scorer:
    """Grades the samples whose ids are short-answer tasks of the benchmark at `path`."""
    return _make_scorer(path, "short", as_list(judge or ()), RubricProtocol())


def _scorer_for(kind: TaskKind, path: str, judge: Names, protocol: str) -> Scorer:
    match kind:
        case "wide":
            return table(path, judge)
        case "deep":
            return rubric(path, judge, protocol)
        case "short":
            return short_answer(path, judge)
        case _:
            assert_never(kind)


def _make_scorer(path: str, kind: TaskKind, judges: list[str], protocol: RubricProtocol) -> Scorer:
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
        bundle = Bundle(found, [Submission("inspect", AnswerId.of(answer), to_line(answer))], details=False)
        async with models:
            (graded,) = await judge_bundle(bundle, panel) if panel else grade_bundle(bundle)
        if panel and panel.stopped:
            raise panel.stopped
        return _inspect_score(Grade.model_validate_json(graded.line), KINDS[kind].shown_metrics, signature)

    return score


def _inspect_score(grade: Grade, names: Sequence[str], signature: Signature) -> Score:
    metadata = {"signature": str(signature), "bounds": grade.bounds, "stage": grade.stage, "flags": grade.flags}
    if grade.failure:
        return Score.unscored(explanation=grade.failure.message, metadata=metadata)
    # NaN is how Inspect leaves one value out of its means.
    return Score(value={name: grade.metrics.get(name, math.nan) for name in names}, metadata=metadata)
