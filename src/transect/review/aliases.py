"""Turn decisions that an answer is right into aliases in the gold, so that nobody is asked about it again."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from transect.records import Benchmark, CellVerdict, Label, Table, Task
from transect.review.marks import column_values
from transect.review.tasks.gold_edits import AddAlias, RemoveAlias, edit_gold
from transect.review.tasks.sheet import normalized
from transect.store.results import SavedSystem


class CellPair(NamedTuple):
    """A gold text and an answer's text, in one column of one task."""

    task_id: str
    column: str
    gold: str
    answer: str


def decisions_by_people(labels: Iterable[Label]) -> dict[CellPair, bool]:
    """Whether the answer is right, by the last label on each pair."""
    return {
        CellPair(label.task_id, doubt.column, doubt.gold, doubt.answer): label.value
        for label in labels
        if (doubt := label.doubt) and doubt.about in ("key", "cell")
    }


def decisions_by_judges(systems: Iterable[SavedSystem]) -> dict[CellPair, bool]:
    """Whether every ruling on each pair was for it. A panel's grades are left out: they hold one judge's rulings."""
    decisions: dict[CellPair, bool] = {}
    for system in systems:
        for grade in system.grades() if len(system.scoring.signature.table_judges) == 1 else ():
            for cell in grade.verdicts:
                if isinstance(cell, CellVerdict) and cell.by and not cell.person:
                    pair = CellPair(grade.task_id, cell.column, cell.gold, cell.answer)
                    decisions[pair] = decisions.get(pair, True) and cell.status == "right"
    return decisions


def new_aliases(benchmark: Benchmark, decisions: Mapping[CellPair, bool]) -> Iterator[AddAlias]:
    """An edit for each right answer that the benchmark can take as an alias, and does not have yet."""

    @cache
    def accepted(task_id: str, column: str) -> dict[str, set[str]]:
        return _accepted_texts(benchmark.by_id[task_id], column)

    for (task_id, column, gold, answer), is_right in decisions.items():
        if not (is_right and task_id in benchmark.by_id and gold.strip() and answer.strip()):
            continue
        texts = accepted(task_id, column)
        names_another_member = answer in texts and column in benchmark.by_id[task_id].question.key
        if gold in texts and normalized(answer) not in texts[gold] and not names_another_member:
            yield AddAlias(task_id=task_id, column=column, value=gold, alias=answer)


def refuted_aliases(benchmark: Benchmark, decisions: Mapping[CellPair, bool]) -> Iterator[RemoveAlias]:
    """An edit for each wrong answer that the benchmark has as an alias."""
    for (task_id, column, gold, answer), is_right in decisions.items():
        task = benchmark.by_id.get(task_id)
        if task and not is_right and gold in column_values(task, column):
            edit = RemoveAlias(task_id=task_id, column=column, value=gold, alias=answer)
            if edit_gold(task, [edit]) != task:
                yield edit


def _accepted_texts(task: Task, column: str) -> dict[str, set[str]]:
    """For each value in a gold column, the texts that all its cells accept already."""
    values = column_values(task, column)
    by_row = [{normalized(value)} for value in values]
    for note in task.gold.notes if isinstance(task.gold, Table) else ():
        if note.column == column:
            by_row[note.row].update(map(normalized, note.aliases))
    accepted: dict[str, set[str]] = {}
    for value, texts in zip(values, by_row, strict=True):
        accepted[value] = accepted.get(value, texts) & texts
    return accepted
