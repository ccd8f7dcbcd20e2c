"""A benchmark as the rows of a sheet: one for each task, each criterion and each disputed gold cell.

A row's `item` holds hashes of its task's id, of which part of the task it is, of what it held, and of the task's
version. So rows may be sorted or left out, and an edited row can be told from one that is only out of date.
"""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, assert_never

from pydantic import ValidationError

from transect.build.deep.lint import lint_rubric
from transect.build.deep.provenance import saturation_of
from transect.build.wide.candidate import Dispute
from transect.errors import InputError
from transect.files.values import quoted, to_text
from transect.records import Benchmark, Rubric, ShortAnswer, Source, Table, Task, select_ids
from transect.review.sheet import ITEM, LABEL, NOTE, Sheet, opaque_id

HEADER = ("task", "part", "about", LABEL, "text", "weight", "axis", "sources", "remarks", NOTE, ITEM)
EDITABLE = ("text", "weight", "axis", "sources")
CHOICES = {"task": ("approve", "reject"), "criterion": ("keep", "delete"), "cell": ("keep", "change", "blank")}
DISPUTED = "disputed"  # the entry of `task.meta` that lists the disputed cells


class RowId(NamedTuple):
    """The four hashes in a row's `item`."""

    task: str
    part: str
    content: str
    version: str

    def __str__(self) -> str:
        return "-".join(self)


def task_sheet(benchmark: Benchmark, patterns: Sequence[str] = (), *, unapproved: bool = False) -> Sheet:
    """Each task's row, followed by the rows of its parts. `patterns` choose tasks as `--task` does."""
    if benchmark.sealed:
        raise InputError("a sheet would reveal the sealed gold", remedy="Use `transect unseal` first.")
    task_ids = select_ids({task.id: task.facets for task in benchmark.tasks}, patterns)
    tasks = [benchmark.by_id[task_id] for task_id in task_ids]
    if unapproved:
        tasks = [task for task in tasks if not task.approved_by]
    if not tasks:
        raise InputError("each of these tasks is approved", remedy="Leave out --unapproved.")
    choices = tuple(dict.fromkeys(choice for of_part in CHOICES.values() for choice in of_part))
    return Sheet(HEADER, [row for task in tasks for row in task_rows(task).values()], choices)


def task_rows(task: Task) -> dict[str, dict[str, str]]:
    """The task's rows, by their `part_hash`."""
    id_hash, version = task_id_hash(task.id), version_hash(task.content_hash)
    rows = {}
    for fields in _row_fields(task):
        row = dict.fromkeys(HEADER, "") | {"task": task.id} | fields
        part = part_hash(row["part"], "" if row["part"] == "task" else row["about"])
        rows[part] = row | {ITEM: str(RowId(id_hash, part, values_hash(row), version))}
    return rows


# Sheets that are out with reviewers hold these four hashes, so they must not change.


def task_id_hash(task_id: str) -> str:
    """Identifies the task even after a spreadsheet has turned an id such as 007 into a number."""
    return opaque_id(task_id)[:9]


def part_hash(part: str, about: str = "") -> str:
    """Identifies the task's own row, a criterion or a disputed cell, within a task."""
    return opaque_id(part, about)[1:9]


def values_hash(row: Mapping[str, str]) -> str:
    """Changes when any editable column of the row does."""
    return opaque_id([normalized(row[name]) for name in EDITABLE])[1:7]


def version_hash(content_hash: str) -> str:
    """Changes when anything in the task does."""
    return opaque_id(content_hash)[1:7]


def normalized(text: str) -> str:
    """A text without the differences that saving a sheet may cause: line ends, spaces and the Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def open_disputes(task: Task) -> dict[str, tuple[Dispute, int]]:
    """Each disputed cell with the index of its gold row, by the `about` of its row in the sheet."""
    table, entries = task.gold, task.meta.get(DISPUTED)
    if not isinstance(table, Table) or not isinstance(entries, list):
        return {}
    keys = [tuple(row[table.names.index(name)] for name in table.key) for row in table.rows]
    try:
        disputes = [Dispute.model_validate(entry) for entry in entries]
    except ValidationError:
        problem = f"`meta.{DISPUTED}` of task {quoted(task.id)} is not a list of disputed cells"
        raise InputError(problem, remedy="Give each entry a key, a column and the value that was found.") from None
    return {
        f"{' / '.join(dispute.key)}: {dispute.column}": (dispute, keys.index(dispute.key))
        for dispute in disputes
        if dispute.key in keys and dispute.column in table.names
    }


def disputed_value(table: Table, row: int, dispute: Dispute) -> str:
    """The value that is in dispute. A build takes it out of the table, where Transect 0.1.0 left it."""
    return table.rows[row][table.names.index(dispute.column)] or dispute.gold


def cell_sources(table: Table, row: int, column: str) -> list[Source]:
    """The sources that the gold gives for one cell."""
    return [source for note in table.notes if (note.row, note.column) == (row, column) for source in note.sources]


def task_remarks(task: Task) -> list[str]:
    """What a reviewer should know about a task besides its prompt, a sentence for each fact."""
    remarks = [f"Earlier, the {message.role} said: {message.content}" for message in task.history]
    if task.attachments:
        remarks.append(f"Attached: {', '.join(attachment.name for attachment in task.attachments)}.")
    if task.hidden_context:
        remarks.append(f"Hidden context, which a system learns only by asking: {task.hidden_context}")
    if task.approved_by:
        remarks.append(f"Approved by {task.approved_by}.")
    if task.as_of:
        remarks.append(f"As of {task.as_of}.")
    match task.gold:
        case Table():
            remarks.append(f"The gold has {len(task.gold.rows)} rows of {', '.join(task.gold.names)}.")
        case Rubric():
            if test := saturation_of(task):
                remarks.append(f"In the saturation test {test.system} scored {test.score:.0%}.")
        case ShortAnswer():
            remarks.append(f"The answer is: {task.gold.text}")
        case _:
            assert_never(task.gold)
    return remarks


def _row_fields(task: Task) -> Iterator[dict[str, str]]:
    remarks = task_remarks(task)
    if not task.approved_by:
        remarks.insert(0, "Not approved. Label it approve or reject.")
    yield {"part": "task", "about": task.category, "text": task.prompt, "remarks": "\n".join(remarks)}
    match task.gold:
        case Rubric():
            yield from _criterion_fields(task.gold)
        case Table():
            yield from _disputed_cell_fields(task, task.gold)
        case ShortAnswer():
            pass  # it is among the remarks
        case _:
            assert_never(task.gold)


def _criterion_fields(rubric: Rubric) -> Iterator[dict[str, str]]:
    problems = lint_rubric(rubric.criteria)
    for criterion in rubric.criteria:
        remarks = [str(problem) for problem in problems if problem.criterion_id == criterion.id]
        yield {
            "part": "criterion",
            "about": criterion.id,
            "text": criterion.text,
            "weight": to_text(criterion.weight),
            "axis": criterion.axis,
            "sources": "\n".join(dict.fromkeys(source.url for source in criterion.sources)),
            "remarks": "\n".join([*remarks, *_source_quotes(criterion.sources)]),
        }


def _disputed_cell_fields(task: Task, table: Table) -> Iterator[dict[str, str]]:
    for about, (dispute, row) in open_disputes(task).items():
        sources = cell_sources(table, row, dispute.column)
        remarks = [
            *_source_quotes(sources),
            f"The checker found: {dispute.found}",
            dispute.url,
            dispute.quote,
            "Label it keep, blank, or change (and put the right value in `text`).",
        ]
        yield {
            "part": "cell",
            "about": about,
            "text": disputed_value(table, row, dispute),
            "sources": "\n".join(source.url for source in sources),
            "remarks": "\n".join(filter(None, remarks)),
        }


def _source_quotes(sources: Sequence[Source]) -> list[str]:
    return [f"The source says: {source.quote}" for source in sources if source.quote]
