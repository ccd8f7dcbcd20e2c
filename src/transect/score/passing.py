"""Which criteria or gold cells an answer passes. `Grade.passing` stores it as marks, which reveal no gold."""

from collections.abc import Iterator
from typing import assert_never

from transect.records import CellVerdict, Grade, Rubric, ShortAnswer, Table, Task, Verdict
from transect.rubrics.score import deciding_verdicts, share_met

PASSES, FAILS, UNSCORED = "1", "0", "-"


def passing_marks(task: Task, grade: Grade) -> str:
    """One mark for each criterion, for each gold cell row by row, or for a whole short answer.

    The grade must have a score and its verdicts.
    """
    match task.gold:
        case Table():
            return "".join(_cell_marks(task.gold, grade))
        case Rubric():
            return "".join(_criterion_marks(task.gold, grade))
        case ShortAnswer():
            return PASSES if grade.metrics["accuracy"] > 0.5 else FAILS
        case _:
            assert_never(task.gold)


def _criterion_marks(rubric: Rubric, grade: Grade) -> Iterator[str]:
    """A criterion passes if it is positive and met, or negative and not met, in more than half of the verdicts."""
    deciding = deciding_verdicts(verdict for verdict in grade.verdicts if isinstance(verdict, Verdict))
    for criterion in rubric.criteria:
        met = share_met(deciding[criterion.id])
        in_favour = met if criterion.weight >= 0 else 1 - met
        yield PASSES if in_favour > 0.5 + 1e-9 else FAILS


def _cell_marks(table: Table, grade: Grade) -> Iterator[str]:
    """The cells of a missing row fail, and so does every cell of an answer about the wrong subject."""
    statuses = {(cell.row, cell.column): cell.status for cell in grade.verdicts if isinstance(cell, CellVerdict)}
    for number, row in enumerate(table.rows):
        for column, gold in zip(table.names, row, strict=True):
            status = statuses.get((number, column))
            if status == "unscored" or not gold.strip():
                yield UNSCORED
            else:
                yield PASSES if status == "right" and grade.stage != "entity" else FAILS
