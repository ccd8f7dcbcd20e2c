"""Grading wide tasks. The rules in `transect.tables` decide what they can, and judges rule on the doubts."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence

from transect.cells import Rule, is_blank, table_lexicon
from transect.judges.ask import CallLog
from transect.judges.injection import has_prompt_injection
from transect.records import Answer, Benchmark, CellVerdict, Doubt, Grade, Ruling, Signature, Table, Task
from transect.score.attribution import attribute_cells
from transect.score.graders.base import MAX_BUNDLE_SIZE, Bundle, language_notes, reply_text
from transect.score.graders.panel import Panel, panel_grade
from transect.tables.gold import PreparedGold
from transect.tables.grade import TableResult, grade_table, prepare

_SUBJECT_SHARE = 0.5
_SUBJECT_VALUES = 5  # fewer may agree by chance
_MAX_KEY_DOUBTS = 20  # stored with one grade


class TableGrader:
    """The `Grader` of wide tasks."""

    cpu_bound = True
    judged_bundle_size = MAX_BUNDLE_SIZE  # the answers to one task share its prepared gold

    def grade(self, bundle: Bundle) -> Iterator[Grade]:
        gold, corrections = _prepared_gold(bundle.task), bundle.rulings()
        for answer in bundle.answers():
            yield table_grade(bundle.task, answer, grade_table(gold, answer.response, corrections))

    async def grade_with_judges(self, bundle: Bundle, panel: Panel) -> list[Grade]:
        gold, corrections = _prepared_gold(bundle.task), bundle.rulings()

        async def grade_one(answer: Answer) -> Grade:
            by_rules = grade_table(gold, answer.response, corrections)
            runs = [_JudgeRun(panel, judge, bundle.task, gold, answer, corrections) for judge in panel.table_judges]
            grades = await asyncio.gather(*(run.grade(by_rules) for run in runs))
            merged = panel_grade(dict(zip(panel.table_judges, grades, strict=True)))
            return merged.replace(rule_metrics=by_rules.metrics)

        return await asyncio.gather(*map(grade_one, bundle.answers()))

    def concurrent_calls(self, bundle: Bundle, panel: Panel) -> int:
        return len(panel.judges) * len(bundle.submissions)

    def sign(self, signature: Signature, panel: Panel) -> Signature:
        from transect.judges.table_prompt import table_prompt_hash

        return signature.replace(table_judges=tuple(panel.table_judges), table_prompt=table_prompt_hash())

    def notes(
        self, benchmark: Benchmark, tasks: Sequence[Task], signature: Signature, panel: Panel | None
    ) -> Iterator[str]:
        tables = [(task.language, task.gold) for task in tasks if isinstance(task.gold, Table)]
        yield from language_notes((language, table_lexicon(table, language)) for language, table in tables)
        if not panel and any(isinstance(task.gold, Table) and task.gold.entity for task in tasks):
            yield "Whether an answer is about the right entity was not checked: that takes --judge."


def table_grade(task: Task, answer: Answer, result: TableResult) -> Grade:
    """The grade to store for an answer, from the table scorer's result."""
    table, verdicts = _gold_table(task), result.verdicts
    if answer.trace:
        verdicts = attribute_cells(table, verdicts, answer.trace, table_lexicon(table, task.language))
    injection_flags = ["addresses-judge"] if has_prompt_injection(reply_text(answer)) else []
    return Grade(
        task_id=task.id,
        repeat=answer.repeat,
        kind="wide",
        metrics=result.metrics,
        bounds={name: (low, high) for name, (low, high) in result.bounds.items() if low != high},
        on_tolerance=_share_on_tolerance(verdicts),
        verdicts=verdicts,
        stage=result.stage,
        headers=result.headers,
        unmatched_columns=result.unmatched_columns,
        layout_doubts=_layout_doubts(result),
        missing_rows=result.missing_rows,
        extra_rows=result.extra_rows,
        flags=(*answer.flags, *result.flags, *injection_flags),
        answer_hash=answer.content_hash,
        stop=answer.stop,
        usage=answer.usage,
    )


def _layout_doubts(result: TableResult) -> tuple[Doubt, ...]:
    """The open doubts that no cell's verdict shows: about a table, a header, or the key of a row left unpaired."""
    doubts = [doubt for doubt in result.doubts if doubt.about in ("table", "header")]
    if result.extra_rows and (keys := [doubt for doubt in result.doubts if doubt.about == "key"]):
        paired = {(cell.column, cell.answer) for cell in result.verdicts if not cell.sure}
        doubts += [doubt for doubt in keys if (doubt.column, doubt.answer) not in paired][:_MAX_KEY_DOUBTS]
    return tuple(doubts)


def _share_on_tolerance(verdicts: Sequence[CellVerdict]) -> float:
    """The share of the right rows that hold a number which is only near the gold's."""
    near = {cell.row for cell in verdicts if cell.rule == Rule.WITHIN_TOLERANCE}
    if not near:
        return 0.0
    right = {cell.row for cell in verdicts} - {cell.row for cell in verdicts if cell.status in ("wrong", "blank")}
    return len(near & right) / len(right) if right else 0.0


def _gold_table(task: Task) -> Table:
    assert isinstance(task.gold, Table)
    return task.gold


def _prepared_gold(task: Task) -> PreparedGold:
    return prepare(_gold_table(task), language=task.language, question=task.full_request)


class _JudgeRun:
    """One judge's work on one answer. It shares no call and no ruling with the work on any other answer."""

    def __init__(
        self,
        panel: Panel,
        judge: str,
        task: Task,
        gold: PreparedGold,
        answer: Answer,
        corrections: Mapping[Doubt, Ruling],
    ) -> None:
        from transect.judges.table import TableJudging

        self._panel = panel
        self._task = task
        self._gold = gold
        self._answer = answer
        self._corrections = corrections
        self._judging = TableJudging(panel.table_judges[judge], task, gold, answer.response, judge=judge)

    async def grade(self, by_rules: TableResult) -> Grade:
        """The answer's grade with this judge's rulings. The first call also checks the subject."""
        judging = self._judging
        subject = self._subject_doubts(by_rules)
        await judging.settle(by_rules, *subject)
        if any(doubt in judging.rulings and not judging.rulings[doubt].match for doubt in subject):
            return self._wrong_entity_grade(by_rules)
        return self._final_grade(await judging.settle_in_rounds(by_rules, self._grade_again), subject)

    def _grade_again(self, rulings: Mapping[Doubt, Ruling]) -> TableResult:
        return grade_table(self._gold, self._answer.response, {**rulings, **self._corrections})

    def _subject_doubts(self, result: TableResult) -> list[Doubt]:
        """DeepWideSearch's check that the answer has found the subject that the question hides, if it is needed."""
        from transect.judges.table_prompt import subject_doubt

        entity = self._gold.table.entity
        if not entity or not _could_score(result) or _rows_show_subject(self._gold, result):
            return []
        return [subject_doubt(entity, reply_text(self._answer))]

    def _grade_of(self, result: TableResult) -> Grade:
        return table_grade(self._task, self._answer, result).replace(judge_usage=self._judging.usage)

    def _wrong_entity_grade(self, result: TableResult) -> Grade:
        grade, zeros = self._grade_of(result), dict.fromkeys(result.metrics, 0.0) | {"parsed": 1.0}
        return grade.replace(metrics=zeros, bounds={}, stage="entity", flags=(*grade.flags, "wrong-entity"))

    def _final_grade(self, result: TableResult, subject: Sequence[Doubt]) -> Grade:
        grade, failed = self._grade_of(result), self._judging.failed
        error = CallLog(errors=list(failed.values())).error
        if error is None:
            return grade
        bounds = dict(result.bounds)
        if not failed.keys().isdisjoint(subject):  # the entity may be wrong, and the score then 0
            bounds |= {name: (0.0, high) for name, (_, high) in bounds.items() if name != "parsed"}
        return grade.replace(metrics={}, bounds=bounds, failure=self._panel.record_failure(grade, error))


def _rows_show_subject(gold: PreparedGold, result: TableResult) -> bool:
    """Whether the answer surely has at least half of the gold's members, and of the distinct values in their rows.

    Keys alone show nothing, since a table about another subject has the same years. Nor does one repeated value.
    """
    if result.bounds["item_recall"][0] < _SUBJECT_SHARE:
        return False
    cells = [
        cell for cell in result.verdicts if cell.column not in gold.table.key and not is_blank(cell.gold, gold.lexicon)
    ]
    values = {(cell.column, cell.gold) for cell in cells}
    right = {(cell.column, cell.gold) for cell in cells if cell.status == "right" and cell.sure}
    return len(right) >= max(_SUBJECT_VALUES, _SUBJECT_SHARE * len(values))


def _could_score(result: TableResult) -> bool:
    """Whether any rulings could give the answer a point. If not, its entity need not be checked."""
    return bool(result.doubts) or result.bounds["item_f1"][1] > 0
