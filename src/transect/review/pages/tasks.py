"""The page on which a person approves, rejects and edits tasks."""

from collections.abc import Sequence
from pathlib import Path
from typing import assert_never

from transect.errors import InputError
from transect.formats.benchmarks import load_benchmark
from transect.formats.native import TASKS
from transect.records import Rubric, ShortAnswer, Table, Task
from transect.review.pages.html import PageMode, WrittenPage, check_new_page, write_page
from transect.review.sheet import ITEM
from transect.review.tasks.gold_rows import GOLD_CHOICES, gold_item, row_places, tolerance_texts
from transect.review.tasks.read_sheet import ALIAS, PAGE
from transect.review.tasks.sheet import CHOICES, cell_sources, open_disputes, task_remarks, task_sheet

_SCRIPTS = ("validation.js", "cards.js", "gold.js", "tasks.js")
_MODE = PageMode("tasks", "Approve tasks", _SCRIPTS, "transect build apply BENCH FILE --reviewer NAME")


def write_tasks_page(folder: Path, out: Path, *, tasks: Sequence[str] = (), unapproved: bool = False) -> WrittenPage:
    """Write the rows of `build sheet` as a page, with each gold table beside its task."""
    check_new_page(out)
    benchmark = load_benchmark(folder)
    sheet = task_sheet(benchmark, tasks, unapproved=unapproved)
    if not (folder / TASKS).is_file():  # `build apply` would refuse it too, but only after the reviewer's work
        remedy = "Convert it with `transect export BENCH --format transect --out DIR`."
        raise InputError("only a benchmark in Transect's own format can be revised", path=folder, remedy=remedy)
    rubrics = [task.gold for task in benchmark.tasks if isinstance(task.gold, Rubric)]
    write_page(
        out,
        _MODE,
        sheet.rows,
        (*sheet.header, ALIAS, PAGE),
        {row[ITEM]: benchmark.by_id[row["task"]].attachments for row in sheet.rows if row["part"] == "task"},
        choices=CHOICES | GOLD_CHOICES,
        axes=sorted({criterion.axis for rubric in rubrics for criterion in rubric.criteria}),
        tasks=[_task_data(benchmark.by_id[row["task"]]) for row in sheet.rows if row["part"] == "task"],
    )
    return WrittenPage(sum(row["part"] != "criterion" for row in sheet.rows))


def _task_data(task: Task) -> dict[str, object]:
    """What the page shows of a task besides its rows."""
    data: dict[str, object] = {"id": task.id, "language": task.language, "remarks": task_remarks(task)}
    match task.gold:
        case Rubric():
            return data | {"rubric": {"calibrated": bool(task.gold.link)}}
        case Table():
            return data | {"table": _table_data(task, task.gold)}
        case ShortAnswer():
            return data
        case _:
            assert_never(task.gold)


def _table_data(task: Task, table: Table) -> dict[str, object]:
    disputed = [
        {
            "about": about,
            "row": row,
            "column": table.names.index(dispute.column),
            "key": dispute.column in table.key,
            "sources": [source.model_dump() for source in cell_sources(table, row, dispute.column)],
            "checker": dispute.model_dump(include={"found", "url", "quote"}),
        }
        for about, (dispute, row) in open_disputes(task).items()
    ]
    return {
        "header": table.names,
        "key": table.key,
        "rows": table.rows,
        "entity": table.entity,
        "disputed": disputed,
        "aliases": {
            f"{note.row} {table.names.index(note.column)}": note.aliases for note in table.notes if note.aliases
        },
        "tolerances": tolerance_texts(task, table),
        "places": row_places(table),
        "item": str(gold_item(task, "PLACE")),
    }
