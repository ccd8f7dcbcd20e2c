"""What people decided about each task. Builders read it, so that a rebuild keeps their work."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from transect.formats.benchmarks import load_benchmark
from transect.formats.native import TASKS
from transect.records import Record, Task
from transect.store.journal import read_journal

REVIEWS = "reviews.jsonl"
Action = Literal["approved", "edited", "rejected", "noted"]


class Review(Record):
    """One person's work on one task, from one spreadsheet."""

    by: str
    action: Action
    before: str  # the task's content hash before the review
    task: Task  # as they left it
    notes: tuple[str, ...] = ()
    original: Task | None = None  # as they found it, if that differs. Transect 0.1.0 did not record it
    page: str = ""  # if the work was done on a review page: its id, a hyphen, and the time of saving in milliseconds


def new_review(by: str, action: Action, before: Task, after: Task, notes: tuple[str, ...] = ()) -> Review:
    """The record of one person's change from `before` to `after`."""
    original = None if before == after else before
    return Review(by=by, action=action, before=before.content_hash, task=after, notes=notes, original=original)


def read_reviews(folder: Path) -> dict[str, list[Review]]:
    """Each task's reviews, the oldest first."""
    found: dict[str, list[Review]] = {}
    for review in read_journal(folder / REVIEWS, Review):
        found.setdefault(review.task.id, []).append(review)
    return found


def last_decisions(folder: Path) -> dict[str, Review]:
    """The last review of each task that did more than leave a note."""
    return {review.task.id: review for review in read_journal(folder / REVIEWS, Review) if review.action != "noted"}


def saved_tasks(folder: Path) -> dict[str, Task]:
    """The tasks of the benchmark in `folder`, by id, or none if there is no benchmark yet."""
    return dict(load_benchmark(folder).by_id) if (folder / TASKS).exists() else {}


def apply_reviews(folder: Path, tasks: Sequence[Task]) -> list[Task]:
    """A builder's tasks, without the rejected ones, and with the folder's version of each approved or edited one."""
    decisions = last_decisions(folder)
    saved = saved_tasks(folder) if decisions else {}
    merged = {task.id: task for task in tasks}
    for task_id, review in decisions.items():
        if review.action == "rejected":
            merged.pop(task_id, None)
        elif task_id in saved or task_id in merged:
            merged[task_id] = saved.get(task_id, review.task)
    return list(merged.values())
