"""People's labels in a results folder: which of them a scoring job applies, and what it says about them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.display import count
from transect.records import AnswerId, Benchmark, Label, ShortAnswer, Table, Task
from transect.score.inputs import SystemInput
from transect.store.label_criteria import LabelCriteria, has_lapsed
from transect.store.labels import read_corrections


class Corrections(NamedTuple):
    """The labels that have not lapsed with their criterion, and notes that count those which apply."""

    labels: Sequence[Label] = ()
    notes: Sequence[str] = ()


def load_corrections(
    folder: Path, benchmark: Benchmark, tasks: Sequence[Task], systems: Sequence[SystemInput], *, dry_run: bool
) -> Corrections:
    """Call it under the folder's lock, before its results are replaced."""
    criteria = LabelCriteria(folder, benchmark)
    labels = criteria.with_hashes(read_corrections(folder))
    if not dry_run:
        criteria.keep()
    scored = {task.id: task for task in tasks}
    answer_hashes = _answer_hashes(systems, {label.task_id for label in labels if label.criterion_id} & scored.keys())
    applying: set[Hashable] = set()  # what they decide, since only the latest label on each counts
    lapsed: set[Hashable] = set()
    for label in (label for label in labels if label.task_id in scored):
        answer = (label.system, AnswerId.of(label))
        if label.doubt:
            (applying if _is_in_gold(label, scored[label.task_id]) else lapsed).add((label.task_id, label.doubt))
        elif answer in answer_hashes:
            applies = label.answer_hash in ("", answer_hashes[answer]) and not has_lapsed(label, benchmark)
            (applying if applies else lapsed).add((answer, label.criterion_id))
    fields = set(Label.model_fields)
    kept = [Label(**label.model_dump(include=fields)) for label in labels if not has_lapsed(label, benchmark)]
    return Corrections(kept, list(_notes(len(applying), len(lapsed - applying))))


def _answer_hashes(systems: Sequence[SystemInput], task_ids: set[str]) -> Mapping[tuple[str, AnswerId], str]:
    return {
        (system.name, submission.answer_id): answer.content_hash if (answer := submission.answer()) else ""
        for system in systems
        for task_id in task_ids
        for submission in system.submissions(task_id)
    }


def _is_in_gold(label: Label, task: Task) -> bool:
    """Whether the table still has the column that a label is about and, for a cell, its gold text.

    For a short answer, whether its gold is unchanged.
    """
    doubt, table = label.doubt, task.gold
    if doubt and isinstance(task.gold, ShortAnswer):
        return doubt.gold == task.gold.text
    if not doubt or not isinstance(table, Table):
        return False
    if doubt.about != "cell":
        return True
    if doubt.column not in table.names:
        return False
    column = table.names.index(doubt.column)
    return any(row[column] == doubt.gold for row in table.rows)


def _notes(applying: int, lapsed: int) -> Iterator[str]:
    if applying:
        yield f"People's corrections apply ({applying} in all)."
    if lapsed:
        yield f"{count(lapsed, 'label')} lapsed, since the criterion, the gold or the answer has changed."
