"""Applying a filled sheet to its benchmark: all of it, or nothing and the row at fault."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from transect.build.card import save_revised
from transect.build.deep.lint import lint_rubric
from transect.build.deep.provenance import rubric_facts
from transect.cells import compare_cell
from transect.errors import InputError
from transect.files.values import quoted, to_id
from transect.formats.benchmarks import load_benchmark
from transect.formats.lint import refuse_new_faults
from transect.formats.native import TASKS
from transect.formats.sealed import sealed_folder
from transect.records import Benchmark, Record, Rubric, Task
from transect.review.tasks.edits import add_criterion, edit_criterion, edit_prompt, settle_cell
from transect.review.tasks.read_sheet import Filled, read_filled
from transect.review.tasks.sheet import (
    CHOICES,
    EDITABLE,
    content_code,
    owner_code,
    part_code,
    task_rows,
    tidy,
    version_code,
)
from transect.store.journal import Journal
from transect.store.lock import locked
from transect.store.reviews import REVIEWS, Action, Review, read_reviews

_AGAIN = "Export a new sheet with `transect build sheet`, and do it there."


class Applied(Record):
    """The first four count the tasks that this sheet changed; the others are of the whole benchmark."""

    approved: int
    edited: int
    rejected: int
    noted: int
    tasks: int
    tasks_approved: int
    version: str
    warnings: tuple[str, ...] = ()


def apply_sheet(folder: Path, sheet: Path, by: str) -> Applied:
    """Rewrite the benchmark in `folder`, and add each decision to its journal of reviews."""
    if not (folder / TASKS).is_file() or sealed_folder(folder):
        remedy = "Name a folder that holds tasks.jsonl, and is not sealed."
        raise InputError("only a benchmark in Transect's own format can be revised", path=folder, remedy=remedy)
    if not by.strip():
        raise InputError("--reviewer is empty", remedy="Name the person who filled in the sheet.")
    with locked(folder):
        benchmark = load_benchmark(folder)
        reviews, warnings = review_tasks(benchmark, read_filled(sheet), by.strip(), read_reviews(folder))
        tasks = dict(benchmark.by_id) | {review.task.id: review.task for review in reviews}
        for review in reviews:
            if review.action == "rejected":
                del tasks[review.task.id]
        if not tasks:
            raise InputError("every task is rejected, which leaves no benchmark", path=sheet, remedy="Keep one.")
        kept = tuple(tasks.values())
        if reviews:
            refuse_new_faults(benchmark, benchmark.replace(tasks=kept))  # before the journal, which builders trust
            with Journal(folder / REVIEWS) as journal:
                for review in reviews:
                    journal.append(review)
        if kept != benchmark.tasks:
            benchmark = save_revised(folder, benchmark, kept, rubric_facts(kept))
    actions = [review.action for review in reviews]
    return Applied(
        approved=actions.count("approved"),
        edited=actions.count("edited"),
        rejected=actions.count("rejected"),
        noted=actions.count("noted"),
        tasks=len(kept),
        tasks_approved=sum(bool(task.approved_by) for task in kept),
        version=benchmark.version,
        warnings=tuple(warnings),
    )


def review_tasks(
    benchmark: Benchmark, rows: Iterable[Filled], by: str, history: Mapping[str, Sequence[Review]]
) -> tuple[list[Review], list[str]]:
    """What is new in a sheet, task by task, and what its author should be told. It writes nothing."""
    rejected = {name: past[-1] for name, past in history.items() if past[-1].action == "rejected"}
    tasks = {name: review.task for name, review in rejected.items()} | benchmark.by_id
    owners = {owner_code(name): name for name in tasks}
    grouped: dict[str, list[Filled]] = {}
    for row in rows:
        if name := _owner(row, owners, tasks):
            grouped.setdefault(name, []).append(row)
    rubrics = [task.gold for task in tasks.values() if isinstance(task.gold, Rubric)]
    axes = {criterion.axis for rubric in rubrics for criterion in rubric.criteria}
    _check_aligned(grouped, tasks)
    reviews, warnings = [], []
    for name, filled in grouped.items():
        revision = _Revision(tasks[name], filled, by, history.get(name, ()), axes)
        if name not in benchmark.by_id and not (revision.label == "approve" and rejected[name].by == by):
            if revision.label == "approve":
                warnings.append(f"{name} stays rejected: only {rejected[name].by} can take that back.")
        elif review := revision.review(restored=name not in benchmark.by_id):
            reviews.append(review)
            warnings += revision.warnings(review)
    return reviews, warnings


def _owner(row: Filled, owners: Mapping[str, str], tasks: Collection[str]) -> str:
    """The row's task, or "" for a row that asks for nothing and whose task is gone."""
    named = to_id(row.task)
    if row.item is None:
        if row.label == "delete" or not (row.label or any(row.values.values())):
            return ""
        if named not in tasks:
            remedy = "Put its task's id in the column `task`."
            raise row.fault(f"the new row's task is {quoted(named)}, which is not in the benchmark", remedy)
        return named
    owner = owners.get(row.item.owner, "")
    if not owner and (row.label or _is_edited(row)):
        problem = f"the row's task {quoted(named)} is not in the benchmark"
        raise row.fault(problem, "Check that this is the right sheet, or delete the row.")
    if owner and named != owner and named in tasks:  # any other name is a spreadsheet's idea of a number or a date
        remedy = "If only some columns were sorted, undo that. In a row that you add, leave `item` empty."
        raise row.fault(f"the row says task {quoted(named)}, and its item belongs to {quoted(owner)}", remedy)
    return owner


def _check_aligned(grouped: Mapping[str, Sequence[Filled]], tasks: Mapping[str, Task]) -> None:
    """Sorting one column alone gives rows each other's texts, which would pass for edits."""
    shown = {name: task_rows(tasks[name]) for name in grouped}
    texts = {tidy(row["text"]) for rows in shown.values() for row in rows.values() if row["part"] != "cell"}
    moved = [
        (row, old, new)
        for name, rows in grouped.items()
        for row in rows
        if row.item and row.item.part in shown[name] and _is_edited(row)
        for old, new in [(tidy(shown[name][row.item.part]["text"]), tidy(row.values["text"]))]
        if new != old and new in texts
    ]
    replaced = {old for _, old, _ in moved}
    for row, _, new in moved:
        if new in replaced:
            raise row.fault("rows have exchanged their texts", "If only some columns were sorted, undo that.")


def _is_edited(row: Filled) -> bool:
    return bool(row.item and len(row.values) == len(EDITABLE) and content_code(row.values) != row.item.content)


class _Revision:
    """One sheet's rows for one task."""

    def __init__(
        self, task: Task, rows: Sequence[Filled], by: str, past: Sequence[Review], axes: Collection[str]
    ) -> None:
        self._before = self._task = task
        self._by, self._past, self._axes = by, past, axes
        self._shown = task_rows(task)
        self._added = [row for row in rows if row.item is None]
        self._rows: dict[str, Filled] = {}
        for row in rows:
            first = self._rows.setdefault(row.item.part, row) if row.item else row
            if (first.label, first.values) != (row.label, row.values):
                remedy = "Keep one of the two. In a row that you add, leave `item` empty."
                raise row.fault(f"line {first.line} has the same item, and says something else", remedy)
        self._head = self._rows.get(part_code("task"))
        self.label = self._head.label if self._head else ""
        # The versions that only this person's own edits part from the present one: they may go on in one sheet.
        self._own = {version_code(reached := task.content_hash)}
        for review in reversed(past):
            if review.task.content_hash == reached and review.by == by:
                self._own.add(version_code(reached := review.before))

    def review(self, *, restored: bool) -> Review | None:
        told = {note for review in self._past if review.by == self._by for note in review.notes}
        notes = tuple(note for note in self._notes() if note not in told)
        before = self._before
        if self.label == "reject":
            return Review(by=self._by, action="rejected", before=before.content_hash, task=before, notes=notes)
        for part, row in self._rows.items():
            self._apply(part, row)
        self._add()
        task = self._task
        if isinstance(task.gold, Rubric) and not any(criterion.weight > 0 for criterion in task.gold.criteria):
            remedy = "Keep one, or label the task reject."
            raise [*self._rows.values(), *self._added][-1].fault("no criterion with a positive weight is left", remedy)
        if self.label == "approve":
            self._check_seen()
            task = task.replace(approved_by=self._by)
        elif task.content_hash != before.content_hash:
            task = task.replace(approved_by="")
        changed = task != before or restored
        action: Action = "noted" if not changed else "approved" if self.label == "approve" else "edited"
        review = Review(by=self._by, action=action, before=before.content_hash, task=task, notes=notes)
        return review if changed or notes else None

    def warnings(self, review: Review) -> list[str]:
        task, lines = review.task, []
        if review.action == "approved" and (absent := len(self._shown.keys() - self._rows.keys())):
            lines.append(f"{task.id} was approved with {absent} rows that the sheet lacks. Only a label deletes one.")
        if review.action == "edited" and self._before.approved_by and not task.approved_by:
            lines.append(f"{task.id} was changed, so the approval of {self._before.approved_by} has lapsed.")
        if review.action != "rejected" and isinstance(task.gold, Rubric) and isinstance(self._before.gold, Rubric):
            old = set(lint_rubric(self._before.gold.criteria))
            new = [flaw for flaw in lint_rubric(task.gold.criteria) if flaw not in old]
            lines += [f"{task.id}, criterion {flaw.criterion_id}, may be {flaw}." for flaw in new]
        return lines

    def _notes(self) -> list[str]:
        about = {part: f"{row['about']}: " for part, row in self._shown.items() if row["part"] != "task"}
        notes = [about.get(part, "") + row.note for part, row in self._rows.items() if row.note]
        return [*notes, *(row.note for row in self._added if row.note)]

    def _values(self, part: str, row: Filled) -> dict[str, str]:
        return {name: self._shown[part][name] for name in EDITABLE} | row.values

    def _apply(self, part: str, row: Filled) -> None:
        assert row.item
        if part not in self._shown:  # deleted or settled since the sheet was written
            if row.label in ("change", "blank") and row.item.version not in self._own:
                raise row.fault("this cell was settled after the sheet was written", _AGAIN)
            if row.label != "delete" and row.values.get("weight") and _is_edited(row):
                raise row.fault("this criterion has been deleted", "Delete the row, or clear `item` to add it anew.")
            return
        shown, values = self._shown[part], self._values(part, row)
        kind = shown["part"]
        if row.label and row.label not in CHOICES[kind]:
            remedy = f"Write {' or '.join(CHOICES[kind])}, or leave it empty."
            raise row.fault(f"the label of a {kind} is {quoted(row.label)}", remedy)
        edited = content_code(values) not in (row.item.content, content_code(shown))
        if not edited and not (row.label == "delete" or (row.label and kind == "cell")):
            return
        if row.item.content != content_code(shown) and row.item.version not in self._own:
            raise row.fault(f"this {kind} was changed after the sheet was written", _AGAIN)
        if _is_garbled(shown["text"], values["text"]):
            remedy = "Save the sheet as XLSX or as CSV UTF-8."
            raise row.fault("the text has lost characters that the file's encoding cannot hold", remedy)
        if kind == "task":
            self._task = edit_prompt(self._task, row, values)
        elif kind == "criterion":
            self._task = edit_criterion(self._task, shown["about"], row, values, self._axes)
        else:
            # A spreadsheet rewrites dates and numbers by itself, so only a label changes the gold.
            if row.label in ("", "keep") and not compare_cell(shown["text"], values["text"], tolerance=0).match:
                raise row.fault("the cell's text is new, and its label is not change", "Label it change, or undo it.")
            if row.label:
                self._task = settle_cell(self._task, shown["about"], row, values["text"])

    def _add(self) -> None:
        golds = [self._before.gold, *(review.task.gold for review in self._past)]
        used = [criterion.id for gold in golds if isinstance(gold, Rubric) for criterion in gold.criteria]
        for row in sorted(self._added, key=lambda row: row.values.get("text", "")):  # ids must not depend on sorting
            if row.label not in ("", "keep", "add"):
                raise row.fault(f"a new row is labelled {quoted(row.label)}", "Label the task in its own row.")
            self._task = add_criterion(self._task, row, self._axes, used)

    def _check_seen(self) -> None:
        """An approval is of what the person saw."""
        assert self._head and self._head.item
        now = task_rows(self._task)
        differing = (
            content_code(now[part]) != content_code(self._values(part, row)) and not _is_edited(row)
            for part, row in self._rows.items()
            if part in now and part in self._shown and now[part]["part"] != "cell" and len(row.values) == len(EDITABLE)
        )
        if self._head.item.version not in self._own or any(differing):
            raise self._head.fault("the task was changed after this sheet was written, so it cannot approve it", _AGAIN)


def _is_garbled(old: str, new: str) -> bool:
    """Whether each of some characters outside ASCII has become a question mark, or the text holds a broken one."""
    old, new = tidy(old), tidy(new)
    marks, lost = new.count("?") - old.count("?"), len(re.findall(r"[^ -~]", old)) - len(re.findall(r"[^ -~]", new))
    return new.count("\ufffd") > old.count("\ufffd") or 0 < lost <= 2 * marks
