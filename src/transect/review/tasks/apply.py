"""Apply a filled task sheet, or a list of gold edits, to a benchmark. If any is invalid, nothing is applied."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from transect.build.deep.provenance import rubric_facts
from transect.build.save import save_revised
from transect.errors import InputError
from transect.files.values import quoted, to_id
from transect.formats.benchmarks import load_benchmark
from transect.formats.lint import require_no_new_errors
from transect.formats.native import TASKS
from transect.formats.sealed import sealed_folder
from transect.records import Benchmark, Record, Rubric, Task
from transect.review.tasks.gold_edits import GoldEdit, edit_gold
from transect.review.tasks.read_sheet import TaskSheetRow, read_task_sheet
from transect.review.tasks.revision import TaskRevision, lapsed_approval
from transect.review.tasks.sheet import normalized, task_id_hash, task_rows
from transect.store.journal import Journal
from transect.store.lock import locked
from transect.store.reviews import REVIEWS, Review, new_review, read_reviews


class AppliedSheet(Record):
    """What a sheet did. The first four fields count the tasks that it affected; the rest describe the benchmark."""

    approved: int
    edited: int
    rejected: int
    noted: int
    tasks: int
    tasks_approved: int
    version: str
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the reviewer wrote, each after its task's id


def apply_sheet(folder: Path, sheet: Path, by: str) -> AppliedSheet:
    """Rewrite the benchmark in `folder` as the reviewer `by` decided, and add each decision to its reviews.jsonl."""
    _check_revisable(folder, by)
    with locked(folder):
        benchmark = load_benchmark(folder)
        reviews, warnings = _review_tasks(benchmark, read_task_sheet(sheet), by.strip(), read_reviews(folder))
        if not _tasks_after(benchmark, reviews):
            raise InputError("every task is rejected, which leaves no benchmark", path=sheet, remedy="Keep one.")
        return _save_reviews(folder, benchmark, reviews, warnings)


def apply_gold_edits(folder: Path, edits: Iterable[GoldEdit], by: str) -> AppliedSheet:
    """Make the edits of the person `by` in the benchmark in `folder`: all of them, or none if one cannot be made.

    The benchmark gets a new version, and its reviews.jsonl a line for each task that changed.
    """
    _check_revisable(folder, by)
    edits_by_task: dict[str, list[GoldEdit]] = defaultdict(list)
    for edit in edits:
        edits_by_task[edit.task_id].append(edit)
    with locked(folder):
        benchmark = load_benchmark(folder)
        reviews: list[Review] = []
        warnings: list[str] = []
        for task_id, of_task in edits_by_task.items():
            if (before := benchmark.by_id.get(task_id)) is None:
                raise InputError(f"the benchmark has no task {quoted(task_id)}", path=folder)
            if (after := edit_gold(before, of_task)) != before:
                reviews.append(new_review(by.strip(), "edited", before, after.replace(approved_by="")))
                warnings += lapsed_approval(before, reviews[-1])
        return _save_reviews(folder, benchmark, reviews, warnings)


def _check_revisable(folder: Path, by: str) -> None:
    if not (folder / TASKS).is_file() or sealed_folder(folder):
        remedy = "Name a folder that holds tasks.jsonl, and is not sealed."
        raise InputError("only a benchmark in Transect's own format can be revised", path=folder, remedy=remedy)
    if not by.strip():
        raise InputError("--reviewer is empty", remedy="Name the person who made these decisions.")


def _save_reviews(
    folder: Path, benchmark: Benchmark, reviews: Sequence[Review], warnings: Sequence[str]
) -> AppliedSheet:
    tasks = _tasks_after(benchmark, reviews)
    if reviews:
        # Checked before the reviews are saved, because builders apply saved reviews without checking them.
        require_no_new_errors(benchmark, benchmark.replace(tasks=tasks))
        with Journal(folder / REVIEWS) as journal:
            for review in reviews:
                journal.append(review)
    if tasks != benchmark.tasks:
        benchmark = save_revised(folder, benchmark, tasks, rubric_facts(tasks))
    actions = [review.action for review in reviews]
    return AppliedSheet(
        approved=actions.count("approved"),
        edited=actions.count("edited"),
        rejected=actions.count("rejected"),
        noted=actions.count("noted"),
        tasks=len(tasks),
        tasks_approved=sum(bool(task.approved_by) for task in tasks),
        version=benchmark.version,
        warnings=tuple(warnings),
        notes=tuple(f"{review.task.id}: {note}" for review in reviews for note in review.notes),
    )


def _tasks_after(benchmark: Benchmark, reviews: Sequence[Review]) -> tuple[Task, ...]:
    tasks = dict(benchmark.by_id)
    for review in reviews:
        if review.action == "rejected":
            del tasks[review.task.id]
        else:
            tasks[review.task.id] = review.task
    return tuple(tasks.values())


def _review_tasks(
    benchmark: Benchmark, rows: Iterable[TaskSheetRow], reviewer: str, history: Mapping[str, Sequence[Review]]
) -> tuple[list[Review], list[str]]:
    """A review for each task about which the sheet says something new, and warnings for the reviewer."""
    rejections = {task_id: past[-1] for task_id, past in history.items() if past[-1].action == "rejected"}
    tasks = {task_id: review.task for task_id, review in rejections.items()} | benchmark.by_id
    rows_by_task = _group_by_task(rows, tasks)
    _check_texts_not_shuffled(rows_by_task, tasks)
    rubrics = [task.gold for task in tasks.values() if isinstance(task.gold, Rubric)]
    axes = {criterion.axis for rubric in rubrics for criterion in rubric.criteria}

    reviews: list[Review] = []
    warnings: list[str] = []
    for task_id, filled in rows_by_task.items():
        revision = TaskRevision(tasks[task_id], filled, reviewer, history.get(task_id, ()), axes)
        was_rejected = task_id not in benchmark.by_id
        taken_back = was_rejected and revision.label != "reject" and revision.is_same_page(rejections[task_id])
        if was_rejected and revision.label != "approve" and not taken_back:
            continue
        if was_rejected and rejections[task_id].by != reviewer:
            warnings.append(f"{task_id} stays rejected: only {rejections[task_id].by} can take that back.")
        elif review := revision.review(restored=was_rejected):
            reviews.append(review)
            warnings += revision.warnings(review)
    return reviews, warnings


def _group_by_task(rows: Iterable[TaskSheetRow], task_ids: Collection[str]) -> dict[str, list[TaskSheetRow]]:
    by_hash = {task_id_hash(task_id): task_id for task_id in task_ids}
    grouped: dict[str, list[TaskSheetRow]] = defaultdict(list)
    for row in rows:
        if row.id is None:
            task_id = _task_of_added_row(row, task_ids)
        else:
            task_id = _task_of_exported_row(row, by_hash.get(row.id.task), task_ids)
        if task_id:
            grouped[task_id].append(row)
    return grouped


def _task_of_added_row(row: TaskSheetRow, task_ids: Collection[str]) -> str | None:
    """None for a row that asks for nothing."""
    if row.label == "delete" or not (row.label or any(row.values.values())):
        return None
    task_id = to_id(row.task)
    if task_id not in task_ids:
        problem = f"the new row's task is {quoted(task_id)}, which is not in the benchmark"
        raise row.error(problem, "Put its task's id in the column `task`.")
    return task_id


def _task_of_exported_row(row: TaskSheetRow, by_item: str | None, task_ids: Collection[str]) -> str | None:
    """`by_item` is the task that the row's `item` points to. None for an untouched row whose task is gone."""
    written = to_id(row.task)
    if by_item is None:
        if row.label or row.alias or row.is_edited:
            problem = f"the row's task {quoted(written)} is not in the benchmark"
            raise row.error(problem, "Check that this is the right sheet, or delete the row.")
        return None
    # An id that names no task is ignored: a spreadsheet has turned it into a number or a date.
    if written != by_item and written in task_ids:
        remedy = "If only some columns were sorted, undo that. In a row that you add, leave `item` empty."
        raise row.error(f"the row says task {quoted(written)}, and its item belongs to {quoted(by_item)}", remedy)
    return by_item


def _check_texts_not_shuffled(rows_by_task: Mapping[str, Sequence[TaskSheetRow]], tasks: Mapping[str, Task]) -> None:
    """Sorting the column `text` alone gives rows each other's texts, which would look like edits."""
    known_texts = set()
    rewritten = []  # a row, its old text and its new text
    for task_id, rows in rows_by_task.items():
        current = task_rows(tasks[task_id])
        known_texts |= {normalized(row["text"]) for row in current.values() if row["part"] != "cell"}
        for row in rows:
            if row.id and row.id.part in current and row.is_edited:
                rewritten.append((row, normalized(current[row.id.part]["text"]), normalized(row.values["text"])))
    moved = [(row, old, new) for row, old, new in rewritten if new != old and new in known_texts]
    displaced = {old for _, old, _ in moved}
    for row, _, new in moved:
        if new in displaced:
            raise row.error("rows have exchanged their texts", "If only some columns were sorted, undo that.")
