"""Grade an agent's table against a gold in the making: by the scorer's rules, and then by a judge."""

from functools import partial
from typing import NamedTuple

from transect.build.wide.research import ResearchResult, SourcedRow
from transect.cells import clean, fold
from transect.judges.table import TableJudging
from transect.judges.table_prompt import table_prompt_hash
from transect.models.protocol import Model
from transect.records import Table, Task, Usage
from transect.tables.grade import TableResult, grade_table, prepare

MatchedRows = dict[int, SourcedRow]  # by the index of the gold row


class Graded(NamedTuple):
    """An agent's table, graded."""

    result: TableResult
    rows: MatchedRows  # the agent's row for each gold row that it matched
    usage: Usage  # of the agent and the judge
    by_judge: int  # the cells that are right only because the judge says so

    @property
    def remark(self) -> str:
        """For a stage's log: how much of the result rests on the judge, or is open because there is none."""
        if unsure := sum(not cell.sure for cell in self.result.verdicts) if self.result.doubts else 0:
            return f"; cells that are unsure, with no judge: {unsure}"
        return f"; cells that only the judge accepted: {self.by_judge}" if self.by_judge else ""


async def grade(research: ResearchResult, task: Task, table: Table, judge: Model | None) -> Graded:
    """Grade against `table`, which holds some of the task's columns. If the judge fails, so does the stage."""
    reply, usage = research.answer.response, research.answer.usage or Usage()
    gold = prepare(table, language=task.language, question=task.prompt)
    result = by_rules = grade_table(gold, reply)
    if judge:
        judging = TableJudging(judge, task.replace(gold=table), gold, reply)
        result = await judging.settle_in_rounds(by_rules, partial(grade_table, gold, reply))
        if judging.failed:
            raise next(iter(judging.failed.values()))
        usage += judging.usage
    return Graded(result, _matched_rows(research, table, result), usage, len(_right(result) - _right(by_rules)))


def judge_identity(judge: Model | None) -> object:
    """What the judge's rulings depend on, for a stage's fingerprint."""
    return judge and [judge.name, judge.endpoint, dict(judge.parameters), table_prompt_hash()]


def _right(result: TableResult) -> set[tuple[int, str]]:
    return {(cell.row, cell.column) for cell in result.verdicts if cell.status == "right"}


def _matched_rows(research: ResearchResult, table: Table, result: TableResult) -> MatchedRows:
    by_key = {tuple(fold(clean(row[name].value)) for name in table.key): row for row in research.rows}
    answered = {(cell.row, cell.column): cell.answer for cell in result.verdicts}
    keys = {index: tuple(fold(clean(answered[index, name])) for name in table.key) for index, _ in answered}
    return {index: by_key[key] for index, key in keys.items() if key in by_key}
