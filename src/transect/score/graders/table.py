"""Grading wide tasks. The rules in `transect.tables` decide what they can, and judges rule on the doubts."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from transect.judges.ask import CallLog
from transect.records import Answer, Benchmark, Doubt, Grade, Ruling, Signature, Table, Task, Usage
from transect.rubrics.score import mean_metrics
from transect.score.attribution import attribute_cells
from transect.score.graders.base import MAX_BUNDLE_SIZE, Bundle, reply_text
from transect.score.graders.panel import Panel
from transect.tables.gold import PreparedGold
from transect.tables.grade import TableResult, grade_table, prepare


class TableGrader:
    """The `Grader` of wide tasks."""

    cpu_bound = True
    judged_bundle_size = MAX_BUNDLE_SIZE  # the answers to one task share many doubts, and each is asked once

    def grade(self, bundle: Bundle) -> Iterator[Grade]:
        gold, corrections = prepare(_gold_table(bundle.task), language=bundle.task.language), _corrections(bundle)
        for answer in _answers(bundle):
            yield table_grade(bundle.task, answer, grade_table(gold, answer.response, corrections))

    async def grade_with_judges(self, bundle: Bundle, panel: Panel) -> list[Grade]:
        gold, corrections = prepare(_gold_table(bundle.task), language=bundle.task.language), _corrections(bundle)
        by_rules = [(answer, grade_table(gold, answer.response, corrections)) for answer in _answers(bundle)]
        by_judge = await asyncio.gather(
            *(_JudgeRun(panel, judge, bundle.task, gold, corrections).grade(by_rules) for judge in panel.table_judges)
        )
        return [
            _panel_grade(dict(zip(panel.table_judges, grades, strict=True))).replace(rule_metrics=result.metrics)
            for (_, result), *grades in zip(by_rules, *by_judge, strict=True)
        ]

    def concurrent_calls(self, bundle: Bundle, panel: Panel) -> int:
        return len(panel.judges)

    def sign(self, signature: Signature, panel: Panel) -> Signature:
        from transect.judges.table import table_prompt_hash

        return signature.replace(table_judges=tuple(panel.table_judges), table_prompt=table_prompt_hash())

    def notes(
        self, benchmark: Benchmark, tasks: Sequence[Task], signature: Signature, panel: Panel | None
    ) -> Iterator[str]:
        if not panel and any(isinstance(task.gold, Table) and task.gold.entity for task in tasks):
            yield "Whether an answer is about the right entity was not checked: that takes --judge."


def table_grade(task: Task, answer: Answer, result: TableResult) -> Grade:
    """The grade to store for an answer, from the table scorer's result."""
    verdicts = attribute_cells(_gold_table(task), result.verdicts, answer.trace) if answer.trace else result.verdicts
    return Grade(
        task_id=task.id,
        repeat=answer.repeat,
        kind="wide",
        metrics=result.metrics,
        bounds={name: (low, high) for name, (low, high) in result.bounds.items() if low != high},
        verdicts=verdicts,
        stage=result.stage,
        headers=result.headers,
        missing_rows=result.missing_rows,
        extra_rows=result.extra_rows,
        flags=(*answer.flags, *result.flags),
        answer_hash=answer.content_hash,
        stop=answer.stop,
        usage=answer.usage,
    )


def _gold_table(task: Task) -> Table:
    assert isinstance(task.gold, Table)
    return task.gold


def _answers(bundle: Bundle) -> Iterator[Answer]:
    for submission in bundle.submissions:
        answer = submission.answer()
        assert answer is not None  # only a report can be graded from saved verdicts alone
        yield answer


def _corrections(bundle: Bundle) -> dict[Doubt, Ruling]:
    """People's rulings on pairs of texts. They apply to every system's answers."""
    return {label.doubt: Ruling(label.value, label.by, label.note, True) for label in bundle.labels if label.doubt}


@dataclass
class _AnswerState:
    """One answer while a judge works on it."""

    answer: Answer
    result: TableResult  # with the rulings so far
    entity_check: CallLog = field(default_factory=CallLog)  # its usage and errors
    wrong_entity: bool = False


class _JudgeRun:
    """One judge's work on the answers of one bundle."""

    def __init__(
        self, panel: Panel, judge: str, task: Task, gold: PreparedGold, corrections: Mapping[Doubt, Ruling]
    ) -> None:
        from transect.judges.table import TableJudging

        self._panel = panel
        self._task = task
        self._gold = gold
        self._corrections = corrections
        self._judging = TableJudging(panel.table_judges[judge], task, judge=judge)

    async def grade(self, by_rules: Sequence[tuple[Answer, TableResult]]) -> list[Grade]:
        states = [_AnswerState(answer, result) for answer, result in by_rules]
        if _gold_table(self._task).entity:
            await asyncio.gather(*(self._check_entity(state) for state in states if _could_score(state.result)))
        await self._settle_doubts([state for state in states if not state.wrong_entity])
        first, *others = map(self._grade, states)
        # The answers share the calls about doubts, so the first one carries their usage.
        return [first.replace(judge_usage=states[0].entity_check.usage + self._judging.usage), *others]

    async def _check_entity(self, state: _AnswerState) -> None:
        with state.entity_check.attempt():
            verdict = await self._judging.is_about_entity(reply_text(state.answer), state.entity_check)
            state.wrong_entity = not verdict.met

    async def _settle_doubts(self, states: Sequence[_AnswerState]) -> None:
        """Ask and grade in rounds: a ruling on a header raises doubts about keys, and one on a key about cells."""
        while unsettled := [state for state in states if self._can_ask_about(state.result)]:
            await self._judging.settle(doubt for state in unsettled for doubt in state.result.doubts)
            rulings = {**self._judging.rulings, **self._corrections}
            for state in unsettled:
                state.result = grade_table(self._gold, state.answer.response, rulings)

    def _can_ask_about(self, result: TableResult) -> bool:
        return bool(result.doubts) and self._judging.failed.keys().isdisjoint(result.doubts)

    def _grade(self, state: _AnswerState) -> Grade:
        result, failed = state.result, self._judging.failed
        grade = table_grade(self._task, state.answer, result).replace(judge_usage=state.entity_check.usage)
        if state.wrong_entity:
            zeros = dict.fromkeys(result.metrics, 0.0) | {"parsed": 1.0}
            return grade.replace(metrics=zeros, bounds={}, stage="entity", flags=(*grade.flags, "wrong-entity"))

        errors = [*state.entity_check.errors, *(failed[doubt] for doubt in result.doubts if doubt in failed)]
        error = CallLog(errors=errors).error
        if error is None:
            return grade
        bounds = dict(result.bounds)
        if state.entity_check.errors:  # the entity may be wrong, and the score then 0
            bounds |= {name: (0.0, high) for name, (_, high) in bounds.items() if name != "parsed"}
        return grade.replace(metrics={}, bounds=bounds, failure=self._panel.record_failure(grade, error))


def _could_score(result: TableResult) -> bool:
    """Whether any rulings could give the answer a point. If not, its entity need not be checked."""
    return bool(result.doubts) or result.bounds["item_f1"][1] > 0


def _panel_grade(by_judge: Mapping[str, Grade]) -> Grade:
    """One grade from several judges' grades: the mean of their scores, with the first judge's cell verdicts."""
    grades = list(by_judge.values())
    if len(grades) == 1:
        return grades[0]
    lows = mean_metrics([grade.metrics | {name: low for name, (low, _) in grade.bounds.items()} for grade in grades])
    highs = mean_metrics([grade.metrics | {name: high for name, (_, high) in grade.bounds.items()} for grade in grades])
    bounds = {name: (lows[name], highs[name]) for name in lows}
    merged = grades[0].replace(judge_usage=sum((grade.judge_usage or Usage() for grade in grades), Usage()))
    for grade in grades:
        if grade.failure:
            return merged.replace(metrics={}, bounds=bounds, failure=grade.failure)
    return merged.replace(
        metrics=mean_metrics([grade.metrics for grade in grades]),
        bounds={name: (low, high) for name, (low, high) in bounds.items() if low != high},
        judge_metrics={judge: grade.metrics for judge, grade in by_judge.items()},
    )
