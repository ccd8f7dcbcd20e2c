"""A benchmark as the rows of a sheet: one for each task, criterion and disputed gold cell.

A row's `item` says which part it is, what the row held, and which version of its task it came from. So rows may be
sorted or left out, and an edit can be told from a sheet that is merely old.
"""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import ValidationError

from transect.build.deep.lint import lint_rubric
from transect.build.deep.provenance import saturation_of
from transect.errors import InputError
from transect.files.values import quoted, to_text
from transect.records import Benchmark, Record, Rubric, Table, Task, select_ids
from transect.review.sheet import Sheet, opaque

HEADER = ("task", "part", "about", "label", "text", "weight", "axis", "sources", "remarks", "note", "item")
EDITABLE = ("text", "weight", "axis", "sources")
CHOICES = {"task": ("approve", "reject"), "criterion": ("keep", "delete"), "cell": ("keep", "change", "blank")}
DISPUTED = "disputed"


class Item(NamedTuple):
    owner: str  # stands for the task's id
    part: str
    content: str
    version: str

    def __str__(self) -> str:
        return "-".join(self)


class Dispute(Record):
    """A gold cell for which a checker found another value: an entry of `task.meta["disputed"]`."""

    key: tuple[str, ...]
    column: str
    found: str
    url: str = ""
    quote: str = ""


def task_sheet(benchmark: Benchmark, patterns: Sequence[str] = (), *, unapproved: bool = False) -> Sheet:
    """Each task's row, and then its parts' rows. `patterns` choose tasks as `--task` does."""
    if benchmark.sealed:
        raise InputError("a sheet would hold the sealed gold in the clear", remedy="Use `transect unseal` first.")
    chosen = select_ids({task.id: task.facets for task in benchmark.tasks}, patterns)
    tasks = [task for name in chosen if not ((task := benchmark.by_id[name]).approved_by and unapproved)]
    if not tasks:
        raise InputError("each of these tasks is approved", remedy="Leave out --unapproved.")
    choices = tuple(dict.fromkeys(choice for each in CHOICES.values() for choice in each))
    return Sheet(HEADER, [row for task in tasks for row in task_rows(task).values()], choices)


def task_rows(task: Task) -> dict[str, dict[str, str]]:
    """The task's rows, by the `part` of their items."""
    rows = {}
    owner, version = owner_code(task.id), version_code(task.content_hash)
    for fields in _parts(task):
        row = dict.fromkeys(HEADER, "") | {"task": task.id} | fields
        part = part_code(row["part"], "" if row["part"] == "task" else row["about"])
        rows[part] = row | {"item": str(Item(owner, part, content_code(row), version))}
    return rows


def owner_code(task_id: str) -> str:
    return opaque(task_id)[:9]


def part_code(part: str, about: str = "") -> str:
    return opaque(part, about)[1:9]


def version_code(content_hash: str) -> str:
    return opaque(content_hash)[1:7]


def content_code(row: Mapping[str, str]) -> str:
    return opaque([tidy(row[name]) for name in EDITABLE])[1:7]


def tidy(text: str) -> str:
    """Without what saving a sheet may change: line ends, padding and the form of accents."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def disputes(task: Task) -> dict[str, tuple[Dispute, int]]:
    """Each open dispute with its row in the gold, by the `about` of its row in the sheet."""
    table, entries = task.gold, task.meta.get(DISPUTED)
    if not isinstance(table, Table) or not isinstance(entries, list):
        return {}
    keys = [tuple(row[table.names.index(name)] for name in table.key) for row in table.rows]
    try:
        found = [Dispute.model_validate(entry) for entry in entries]
    except ValidationError:
        problem = f"`meta.{DISPUTED}` of task {quoted(task.id)} is not a list of disputed cells"
        raise InputError(problem, remedy="Give each entry a key, a column and the value that was found.") from None
    return {
        f"{' / '.join(one.key)}: {one.column}": (one, keys.index(one.key))
        for one in found
        if one.key in keys and one.column in table.names
    }


def _parts(task: Task) -> Iterator[dict[str, str]]:
    yield {"part": "task", "about": task.category, "text": task.prompt, "remarks": _standing(task)}
    gold = task.gold
    if isinstance(gold, Rubric):
        flaws = lint_rubric(gold.criteria)
        for criterion in gold.criteria:
            remarks = [str(flaw) for flaw in flaws if flaw.criterion_id == criterion.id]
            remarks += [f"The source says: {source.quote}" for source in criterion.sources if source.quote]
            yield {
                "part": "criterion",
                "about": criterion.id,
                "text": criterion.text,
                "weight": to_text(criterion.weight),
                "axis": criterion.axis,
                "sources": "\n".join(dict.fromkeys(source.url for source in criterion.sources)),
                "remarks": "\n".join(remarks),
            }
        return
    for about, (dispute, row) in disputes(task).items():
        notes = [note for note in gold.notes if (note.row, note.column) == (row, dispute.column)]
        sources = [source for note in notes for source in note.sources]
        remarks = [f"The source says: {source.quote}" for source in sources if source.quote]
        remarks += [f"The checker found: {dispute.found}", dispute.url, dispute.quote]
        remarks.append("Label it keep, blank, or change (and put the right value in `text`).")
        yield {
            "part": "cell",
            "about": about,
            "text": gold.rows[row][gold.names.index(dispute.column)],
            "sources": "\n".join(source.url for source in sources),
            "remarks": "\n".join(filter(None, remarks)),
        }


def _standing(task: Task) -> str:
    lines = [f"Approved by {task.approved_by}." if task.approved_by else "Not approved. Label it approve or reject."]
    if task.as_of:
        lines.append(f"As of {task.as_of}.")
    if isinstance(task.gold, Table):
        lines.append(f"The gold has {len(task.gold.rows)} rows of {', '.join(task.gold.names)}.")
    elif test := saturation_of(task):
        lines.append(f"In the saturation test {test.system} scored {test.score:.0%}.")
    return "\n".join(lines)
