"""What one graded answer lost its points on: cells, rows or criteria. It reads saved verdicts, and calls no model."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from statistics import fmean
from typing import NamedTuple, assert_never

from transect.cells import Lexicon, Rule, explain, table_lexicon
from transect.cells.error_kinds import error_kind
from transect.display import truncate
from transect.kinds import KINDS, metric_title
from transect.records import CellVerdict, Grade, Rubric, ShortAnswer, Table, Task, Verdict
from transect.rubrics.score import deciding_verdicts, share_met
from transect.short_answers.grade import answer_verdicts

_WHOLE_ANSWER = {"no table": "no table", "entity": "about the wrong subject"}  # by the grade's stage
_NO_REPLY = ("crash", "timeout")
_ROW = 2  # Row-F1 counts a wrong row twice: as a gold row that was missed, and as an answer's row that is not right


class Loss(NamedTuple):
    """One thing that an answer lost points on."""

    place: tuple[str, ...]  # the same in every answer to the task. A cell's begins with its row's; () is the answer
    weight: float  # `losses` scales it to a fraction of the task's score
    groups: dict[str, str]  # its group in each grouping that applies: {"reason": "missing row"}
    subject: str = ""  # the member and column, or the criterion
    gold: str = ""
    answer: str = ""
    frequency: float = 1.0  # below 1 if judges or passes disagree


def losses(grade: Grade, task: Task | None, judges: Collection[str] = ()) -> list[Loss]:
    """An answer's losses, whose weights add up to what its ranking metric lacks of 1.

    `task` is None if the benchmark was not saved. With `judges`, only those of a panel count.
    """
    metric = KINDS[grade.kind].ranking_metric
    by_judge = [metrics[metric] for judge, metrics in grade.judge_metrics.items() if judge in judges]
    lost = 1 - (fmean(by_judge) if by_judge else grade.metrics[metric])
    if lost < 1e-12:
        return []
    if grade.stop in _NO_REPLY and lost == 1:
        return [Loss((), lost, {"reason": grade.stop})]
    if grade.stage in _WHOLE_ANSWER:
        return [Loss((), lost, {"reason": _WHOLE_ANSWER[grade.stage]})]
    found = list(_itemise(grade, task, judges)) if task else []
    total = sum(loss.weight for loss in found)
    if not total:
        return [Loss((), lost, {"reason": "the saved grades do not say"})]
    return [loss._replace(weight=loss.weight * lost / total) for loss in found]


def _itemise(grade: Grade, task: Task, judges: Collection[str]) -> Iterator[Loss]:
    match task.gold:
        case Table():
            return _table_losses(grade, task.gold, table_lexicon(task.gold, task.language))
        case Rubric():
            return _report_losses(grade, task.gold, judges)
        case ShortAnswer():
            return _short_answer_losses(grade)
        case _:
            assert_never(task.gold)


def _table_losses(grade: Grade, table: Table, lexicon: Lexicon) -> Iterator[Loss]:
    key_columns = [table.names.index(name) for name in table.key]

    def member(values: tuple[str, ...]) -> str:
        return ", ".join(values[column] for column in key_columns)

    for row in grade.missing_rows:
        name = member(table.rows[row])
        yield Loss((name,), 1, {"reason": "missing row"}, name)
    for extra in grade.extra_rows:
        name = member(extra.values)
        yield Loss(("", name), 1, {"reason": "extra row"}, name)
    lost_cells = defaultdict(list)
    for cell in grade.verdicts:
        if isinstance(cell, CellVerdict) and cell.status in ("wrong", "blank") and cell.column not in table.key:
            lost_cells[cell.row].append(cell)
    for row, cells in lost_cells.items():
        name = member(table.rows[row])
        for cell in cells:
            groups = _cell_groups(cell, lexicon)
            yield Loss(
                (name, cell.column), _ROW / len(cells), groups, f"{name} / {cell.column}", cell.gold, cell.answer
            )


def _cell_groups(cell: CellVerdict, lexicon: Lexicon) -> dict[str, str]:
    groups = {"column": cell.column, "reason": _cell_reason(cell)}
    if cell.status == "wrong":
        groups["error"] = error_kind(cell, lexicon)
    if cell.origin:
        groups["origin"] = cell.origin
    return groups


def _cell_reason(cell: CellVerdict) -> str:
    if cell.status == "blank":
        return "missing column" if cell.rule == Rule.MISSING_COLUMN else "blank cell"
    if cell.by:
        return f"wrong cell: rejected by a {'person' if cell.person else 'judge'}"
    return f"wrong cell: {explain(cell.rule)}"


def _short_answer_losses(grade: Grade) -> Iterator[Loss]:
    whole, items = answer_verdicts(grade)
    if whole is None:
        return
    statuses = {item.status for item in items}
    if whole.status == "blank":
        reason = "not attempted"
    elif "right" in statuses and len(statuses) == 2:
        reason = "missing items" if "blank" in statuses else "extra items"
    else:
        reason = "wrong answer"
    yield Loss(("answer",), 1, {"reason": reason}, "the answer", whole.gold, truncate(whole.answer))


def _report_losses(grade: Grade, rubric: Rubric, judges: Collection[str]) -> Iterator[Loss]:
    deciding = deciding_verdicts(
        verdict
        for verdict in grade.verdicts
        if isinstance(verdict, Verdict) and (verdict.person or verdict.judge in judges or not judges)
    )
    for criterion in rubric.criteria:
        if criterion.id not in deciding or not criterion.weight:
            continue
        met = share_met(deciding[criterion.id])
        failed, reason = (1 - met, "criterion not met") if criterion.weight > 0 else (met, "negative criterion met")
        if failed:
            groups = {"axis": metric_title(f"axis:{criterion.axis}") or "(none)", "reason": reason}
            groups["criterion"] = criterion.text
            yield Loss((criterion.id,), failed * abs(criterion.weight), groups, criterion.text, frequency=failed)
