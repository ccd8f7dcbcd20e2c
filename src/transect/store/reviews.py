"""What people decided about each task. Builders read it, so that running a build again undoes no review."""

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
    """One person's work on one task, from one sheet."""

    by: str
    action: Action
    before: str  # the task's content hash
    task: Task  # as they left it
    notes: tuple[str, ...] = ()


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
    return dict(load_benchmark(folder).by_id) if (folder / TASKS).exists() else {}


def revised(folder: Path, tasks: Sequence[Task]) -> list[Task]:
    """A builder's tasks without the rejected ones, and with those that people worked on as the folder holds them."""
    decisions = last_decisions(folder)
    saved = saved_tasks(folder) if decisions else {}
    merged = {task.id: task for task in tasks}
    for name, review in decisions.items():
        if review.action == "rejected":
            merged.pop(name, None)
        elif name in saved or name in merged:
            merged[name] = saved.get(name, review.task)
    return list(merged.values())
