"""The page on which tasks are approved and edited."""

from collections.abc import Sequence
from pathlib import Path

from transect.errors import InputError
from transect.formats.benchmarks import load_benchmark
from transect.formats.native import TASKS as TASKS_FILE
from transect.records import Rubric, Task
from transect.review.pages.html import Mode, Written, check_new_page, write_page
from transect.review.tasks.sheet import CHOICES, disputes, task_sheet

TASKS = Mode(
    "tasks", "Approve tasks", ("rules.js", "rows.js", "tasks.js"), "transect build apply BENCH FILE --reviewer NAME"
)


def write_tasks_page(folder: Path, out: Path, *, tasks: Sequence[str] = (), unapproved: bool = False) -> Written:
    """The rows of `build sheet`, with each gold table beside its task."""
    check_new_page(out)
    benchmark = load_benchmark(folder)
    sheet = task_sheet(benchmark, tasks, unapproved=unapproved)
    if not (folder / TASKS_FILE).is_file():  # said now, and not by `build apply` after the expert's work
        remedy = "Convert it with `transect export BENCH --format transect --out DIR`."
        raise InputError("only a benchmark in Transect's own format can be revised", path=folder, remedy=remedy)
    rubrics = [task.gold for task in benchmark.tasks if isinstance(task.gold, Rubric)]
    write_page(
        out,
        TASKS,
        sheet.rows,
        sheet.header,
        choices=CHOICES,
        axes=sorted({criterion.axis for rubric in rubrics for criterion in rubric.criteria}),
        tasks=[_context(benchmark.by_id[row["task"]]) for row in sheet.rows if row["part"] == "task"],
    )
    return Written(sum(row["part"] != "criterion" for row in sheet.rows))


def _context(task: Task) -> dict[str, object]:
    gold = task.gold
    if isinstance(gold, Rubric):
        return {"id": task.id, "language": task.language, "calibrated": bool(gold.link)}
    cells = [
        {
            "about": about,
            "row": row,
            "column": gold.names.index(dispute.column),
            "key": dispute.column in gold.key,
            "sources": [
                source.model_dump()
                for note in gold.notes
                if (note.row, note.column) == (row, dispute.column)
                for source in note.sources
            ],
            "checker": dispute.model_dump(include={"found", "url", "quote"}),
        }
        for about, (dispute, row) in disputes(task).items()
    ]
    table = {"header": gold.names, "rows": gold.rows, "entity": gold.entity, "disputed": cells}
    return {"id": task.id, "language": task.language, "table": table}
