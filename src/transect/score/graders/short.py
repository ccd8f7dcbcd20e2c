"""Grading short answers. The rules in `transect.short_answers` decide what they can, and judges decide the rest."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence

from transect.judges.ask import CallLog
from transect.judges.injection import has_prompt_injection
from transect.records import Answer, Benchmark, Doubt, Grade, Ruling, Signature, Task
from transect.score.graders.base import Bundle, language_notes
from transect.score.graders.panel import Panel, panel_grade
from transect.short_answers.grade import ShortResult, grade_by_rules, shown_reply, task_lexicon


class ShortGrader:
    """The `Grader` of short-answer tasks."""

    cpu_bound = False
    judged_bundle_size = 1  # so that a grade names only the models that judged it

    def grade(self, bundle: Bundle) -> Iterator[Grade]:
        labels = bundle.rulings()
        for answer in bundle.answers():
            yield _grade(answer, grade_by_rules(bundle.task, answer.response), labels)

    async def grade_with_judges(self, bundle: Bundle, panel: Panel) -> list[Grade]:
        task, labels = bundle.task, bundle.rulings()

        async def grade_one(answer: Answer) -> Grade:
            result = grade_by_rules(task, answer.response)
            judges = panel.table_judges
            grades = await asyncio.gather(*(_judged(panel, judge, task, answer, result, labels) for judge in judges))
            merged = panel_grade(dict(zip(judges, grades, strict=True)))
            return merged.replace(rule_metrics=_grade(answer, result, labels).metrics)

        return await asyncio.gather(*map(grade_one, bundle.answers()))

    def concurrent_calls(self, bundle: Bundle, panel: Panel) -> int:
        return len(panel.judges) * len(bundle.submissions)

    def sign(self, signature: Signature, panel: Panel) -> Signature:
        from transect.judges.short_answer import short_prompt_hash

        return signature.replace(short_judges=tuple(panel.table_judges), short_prompt=short_prompt_hash())

    def notes(
        self, benchmark: Benchmark, tasks: Sequence[Task], signature: Signature, panel: Panel | None
    ) -> Iterator[str]:
        yield from language_notes((task.language, task_lexicon(task)) for task in tasks if task.kind == "short")


async def _judged(
    panel: Panel, judge: str, task: Task, answer: Answer, result: ShortResult, labels: Mapping[Doubt, Ruling]
) -> Grade:
    """One judge's grade. It is not asked if the rules or a person have settled every metric."""
    from transect.judges.short_answer import judge_short_answer

    label = labels.get(result.doubt)
    if result.sure or (label and label.match):
        return _grade(answer, result, labels)
    log = CallLog()
    with log.attempt():
        said, usage = await judge_short_answer(panel.table_judges[judge], task, shown_reply(answer.response))
        log.usage += usage
        ruling = Ruling(said.right, judge, said.explanation)
        result = result.with_ruling(ruling, attempted=said.attempted, items=said.items)
    grade = _grade(answer, result, labels).replace(judge_usage=log.usage)
    if log.error:
        return grade.replace(metrics={}, bounds=result.bounds, failure=panel.record_failure(grade, log.error))
    return grade


def _grade(answer: Answer, result: ShortResult, labels: Mapping[Doubt, Ruling]) -> Grade:
    bounds = result.bounds
    if label := labels.get(result.doubt):
        bounds = result.bounds_after(label)
        result = result.with_label(label)
    injection_flags = ["addresses-judge"] if has_prompt_injection(shown_reply(answer.response)) else []
    return Grade(
        task_id=answer.task_id,
        repeat=answer.repeat,
        kind="short",
        metrics=result.metrics,
        bounds=bounds,
        verdicts=result.verdicts,
        confidence=result.confidence if answer.confidence is None else answer.confidence,
        flags=(*answer.flags, *injection_flags),
        answer_hash=answer.content_hash,
        stop=answer.stop,
        usage=answer.usage,
    )
