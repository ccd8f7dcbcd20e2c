"""From one task's rows in a filled sheet to a review: the changed task, and what the reviewer decided."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from transect.build.deep.lint import lint_rubric
from transect.build.wide.candidate import row_keys
from transect.cells import compare_cell
from transect.files.values import quoted
from transect.records import Rubric, Table, Task
from transect.review.tasks.edits import add_criterion, edit_criterion, edit_prompt, settle_cell
from transect.review.tasks.gold_edits import RemoveRow, SetCell, edit_gold
from transect.review.tasks.gold_rows import gold_edits, is_gold_row
from transect.review.tasks.read_sheet import EXPORT_AGAIN, PAGE, TaskSheetRow
from transect.review.tasks.sheet import CHOICES, EDITABLE, normalized, part_hash, task_rows, values_hash, version_hash
from transect.store.reviews import Action, Review, new_review


class TaskRevision:
    """One reviewer's rows for one task. The task may have changed since the sheet was exported.

    A file from a page holds all that the page shows. So it replaces earlier files from that page: its rows are applied
    to the task as it was before the first of them.
    """

    def __init__(
        self, task: Task, rows: Sequence[TaskSheetRow], reviewer: str, history: Sequence[Review], axes: Collection[str]
    ) -> None:
        self._present = task
        self._reviewer = reviewer
        self._history = history
        self._axes = axes
        self._first_row = rows[0]
        self._page = rows[0].source.cells.get(PAGE, "")
        self._replaced = [review for review in history if review.action != "noted" and self.is_same_page(review)]
        self._start, before_start = task, history
        if self._replaced:
            first = self._replaced[0]
            self._start, before_start = first.original or first.task, history[: history.index(first)]
        self._current_rows = task_rows(self._start)  # as a sheet exported from that version would have them
        self._gold_rows = [row for row in rows if is_gold_row(row)]
        self._filled_rows = _rows_by_part([row for row in rows if not is_gold_row(row)])
        self._added_rows = [row for row in rows if row.id is None and not is_gold_row(row)]
        self._task_row = self._filled_rows.get(part_hash("task"))
        self._seen_versions = _versions_seen_by(reviewer, self._start, before_start)

    @property
    def label(self) -> str:
        """The label of the task's own row."""
        return self._task_row.label if self._task_row else ""

    def is_same_page(self, review: Review) -> bool:
        """Whether a review came from the same reviewer's work on the same page as these rows."""
        same_id = review.page.partition("-")[0] == self._page.partition("-")[0]
        return bool(self._page) and same_id and review.by == self._reviewer

    def review(self, *, restored: bool) -> Review | None:
        """None if the rows hold nothing new. `restored` says that the reviewer takes back a rejection."""
        notes = self._new_notes()
        if self._replaced and _saved_at(self._page) < _saved_at(self._replaced[-1].page):
            raise self._first_row.error("a later file from the same page has been applied", "Apply only the latest.")
        if self.label == "reject":
            return self._record("rejected", self._present, notes)
        task = self._with_approval(self._edited_task())
        if self._replaced and task == self._replaced[-1].task:
            task = self._present
        elif self._replaced and self._present.content_hash != self._replaced[-1].task.content_hash:
            raise self._first_row.error("the task was changed after this page's earlier file was applied", EXPORT_AGAIN)
        if task != self._present or restored:
            return self._record("approved" if self.label == "approve" else "edited", task, notes)
        return self._record("noted", task, notes) if notes else None

    def warnings(self, review: Review) -> Iterator[str]:
        """What the reviewer should be told about the result of `review()`."""
        before, after = self._present, review.task
        absent = len(self._current_rows.keys() - self._filled_rows.keys())
        if review.action == "approved" and absent:
            yield f"{after.id} was approved with {absent} rows that the sheet lacks. Only a label deletes one."
        yield from lapsed_approval(before, review)
        if review.action != "rejected" and isinstance(after.gold, Rubric) and isinstance(before.gold, Rubric):
            known = set(lint_rubric(before.gold.criteria))
            for problem in lint_rubric(after.gold.criteria):
                if problem not in known:
                    yield f"{after.id}, criterion {problem.criterion_id}, may be {problem}."

    def _record(self, action: Action, task: Task, notes: tuple[str, ...]) -> Review:
        return new_review(self._reviewer, action, self._present, task, notes).replace(page=self._page)

    def _with_approval(self, task: Task) -> Task:
        """Without a new approval, the task has one only if someone approved exactly this content."""
        if self.label == "approve":
            self._check_reviewer_saw(task)
            return task.replace(approved_by=self._reviewer)
        approved = [each for each in (self._start, self._present) if each.content_hash == task.content_hash]
        if self._replaced and self._present.approved_by == self._reviewer:  # they have taken their approval back
            approved = [each for each in approved if each is self._start]
        return task.replace(approved_by=next((each.approved_by for each in reversed(approved) if each.approved_by), ""))

    def _new_notes(self) -> tuple[str, ...]:
        prefixes = {part: f"{row['about']}: " for part, row in self._current_rows.items() if row["part"] != "task"}
        notes = [prefixes.get(part, "") + row.note for part, row in self._filled_rows.items() if row.note]
        notes += [row.note for row in self._added_rows if row.note]
        notes += [f"{row.source.cells.get('about', '')}: {row.note}" for row in self._gold_rows if row.note]
        recorded = {note for review in self._history if review.by == self._reviewer for note in review.notes}
        return tuple(note for note in notes if note not in recorded)

    def _edited_task(self) -> Task:
        task = self._start
        for part, row in self._filled_rows.items():
            if part not in self._current_rows:
                self._check_obsolete_row(row)
            elif self._changes_something(row, self._current_rows[part]):
                task = self._apply_row(task, row, self._current_rows[part])
        task = self._edit_gold(self._add_criteria(task))
        if isinstance(task.gold, Rubric) and not any(criterion.weight > 0 for criterion in task.gold.criteria):
            last_row = [*self._filled_rows.values(), *self._added_rows][-1]
            raise last_row.error("no criterion with a positive weight is left", "Keep one, or label the task reject.")
        return task

    def _check_obsolete_row(self, row: TaskSheetRow) -> None:
        """A criterion that was deleted, or a cell that was settled, since the export can no longer be changed."""
        assert row.id
        if row.label in ("change", "blank") and row.id.version not in self._seen_versions:
            raise row.error("this cell was settled after the sheet was written", EXPORT_AGAIN)
        if row.label != "delete" and row.values.get("weight") and row.is_edited:
            raise row.error("this criterion has been deleted", "Delete the row, or clear `item` to add it again.")

    def _changes_something(self, row: TaskSheetRow, current: Mapping[str, str]) -> bool:
        """Also raises if the row's label is invalid, or if its change would overwrite someone else's."""
        assert row.id
        part = current["part"]
        if row.label and row.label not in CHOICES[part]:
            remedy = f"Write {' or '.join(CHOICES[part])}, or leave it empty."
            raise row.error(f"the label of a {part} is {quoted(row.label)}", remedy)
        has_new_values = values_hash(_values(row, current)) not in (row.id.content, values_hash(current))
        settles_a_cell = part == "cell" and bool(row.label)
        if not (has_new_values or settles_a_cell or row.label == "delete"):
            return False
        if row.id.content != values_hash(current) and row.id.version not in self._seen_versions:
            raise row.error(f"this {part} was changed after the sheet was written", EXPORT_AGAIN)
        return True

    def _apply_row(self, task: Task, row: TaskSheetRow, current: Mapping[str, str]) -> Task:
        values = _values(row, current)
        row.check_characters_kept(current["text"])
        if current["part"] == "task":
            return edit_prompt(task, row, values)
        if current["part"] == "criterion":
            return edit_criterion(task, current["about"], row, values, self._axes)
        # A spreadsheet rewrites dates and numbers by itself, so only a label changes a gold cell.
        if row.label in ("", "keep") and not compare_cell(current["text"], values["text"], tolerance=0).match:
            raise row.error("the cell's text is new, and its label is not change", "Label it change, or undo it.")
        return settle_cell(task, current["about"], row, values["text"]) if row.label else task

    def _edit_gold(self, task: Task) -> Task:
        if not self._gold_rows:
            return task
        known = [each for review in self._history for each in (review.original, review.task) if each]
        versions = {version_hash(each.content_hash): each for each in (*known, self._start)}
        edits = gold_edits(task, self._gold_rows, versions)
        if isinstance(task.gold, Table) and isinstance(self._start.gold, Table):
            new_keys = zip(row_keys(self._start.gold), row_keys(task.gold), strict=True)
            settled = {old for old, new in new_keys if old != new}
            rows = [edit.row for edit in edits if isinstance(edit, SetCell | RemoveRow)]
            if any(tuple(row[name] for name in task.gold.key) in settled for row in rows):
                problem = f"a row of {quoted(task.id)} is edited, and its disputed key is changed too"
                raise self._gold_rows[0].error(problem, "Change the key first, and the rest in a new sheet or page.")
        return edit_gold(task, edits)

    def _add_criteria(self, task: Task) -> Task:
        # A criterion that an earlier file from this page added keeps its id while it keeps its text.
        if (
            self._replaced
            and isinstance(task.gold, Rubric)
            and isinstance(last := self._replaced[-1].task.gold, Rubric)
        ):
            texts = {normalized(row.values.get("text", "")) for row in self._added_rows}
            exported = {row["about"] for row in self._current_rows.values() if row["part"] == "criterion"}
            kept = [each for each in last.criteria if each.id not in exported and normalized(each.text) in texts]
            task = task.replace(gold=task.gold.replace(criteria=(*task.gold.criteria, *kept)))
        # The id of a deleted criterion is not used again, because saved verdicts may refer to it.
        golds = [self._present.gold, *(review.task.gold for review in self._history)]
        used_ids = [criterion.id for gold in golds if isinstance(gold, Rubric) for criterion in gold.criteria]
        # Sorted by text, so that the new ids do not depend on how the sheet was sorted.
        for row in sorted(self._added_rows, key=lambda row: row.values.get("text", "")):
            if row.label not in ("", "keep", "add"):
                raise row.error(f"a new row is labelled {quoted(row.label)}", "Label the task in its own row.")
            task = add_criterion(task, row, self._axes, used_ids)
        return task

    def _check_reviewer_saw(self, task: Task) -> None:
        """An approval holds only for the version of the task that the reviewer had in front of them."""
        assert self._task_row and self._task_row.id
        final_rows = task_rows(task)
        has_outdated_row = any(
            values_hash(final_rows[part]) != values_hash(row.values)
            for part, row in self._filled_rows.items()
            if part in final_rows and part in self._current_rows
            if final_rows[part]["part"] != "cell" and row.has_all_values and not row.is_edited
        )
        if has_outdated_row or self._task_row.id.version not in self._seen_versions:
            problem = "the task was changed after this sheet was written, so the sheet cannot approve it"
            raise self._task_row.error(problem, EXPORT_AGAIN)


def lapsed_approval(before: Task, review: Review) -> Iterator[str]:
    """A warning, if the review's edits have ended an approval."""
    if review.action == "edited" and before.approved_by and not review.task.approved_by:
        yield f"{before.id} was changed, so the approval of {before.approved_by} no longer holds."


def _saved_at(page: str) -> int:
    time = page.partition("-")[2]
    return int(time) if time.isdecimal() else 0


def _rows_by_part(rows: Sequence[TaskSheetRow]) -> dict[str, TaskSheetRow]:
    """The exported rows by their `part_hash`. A row may be repeated only exactly."""
    by_part: dict[str, TaskSheetRow] = {}
    for row in rows:
        if row.id is None:
            continue
        first = by_part.setdefault(row.id.part, row)
        if (first.label, first.values) != (row.label, row.values):
            remedy = "Keep one of the two. In a row that you add, leave `item` empty."
            raise row.error(f"line {first.source.line} has the same item, and says something else", remedy)
    return by_part


def _versions_seen_by(reviewer: str, task: Task, history: Sequence[Review]) -> set[str]:
    """The present version, and the earlier ones from which only this reviewer's own edits lead to it.

    So a reviewer can apply a sheet, keep working in it, and apply it again.
    """
    content_hash = task.content_hash
    versions = {version_hash(content_hash)}
    for review in reversed(history):
        if review.task.content_hash == content_hash and review.by == reviewer:
            content_hash = review.before
            versions.add(version_hash(content_hash))
    return versions


def _values(row: TaskSheetRow, current: Mapping[str, str]) -> dict[str, str]:
    """The row's editable values. A column that was removed from the sheet keeps its present value."""
    return {name: current[name] for name in EDITABLE} | row.values
