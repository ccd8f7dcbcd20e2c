"""Writing a benchmark in Transect's own format."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, assert_never

from transect.errors import InputError
from transect.files.atomic import replacing, write_text
from transect.files.write_sheet import write_sheet
from transect.formats.attachments import write_attachments
from transect.formats.gold import read_grid
from transect.formats.native import ABOUT, TASKS
from transect.records import Benchmark, Rubric, ShortAnswer, Table, Task, digest
from transect.versions import BENCHMARK

_SAFE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .-]{0,59}", re.IGNORECASE)


def with_canary(benchmark: Benchmark) -> Benchmark:
    """The benchmark, with a new canary string if it has none."""
    return benchmark if benchmark.canary else benchmark.replace(canary=f"transect-canary-{uuid.uuid4()}")


def save_benchmark(benchmark: Benchmark, folder: Path | str, *, inline: bool = False) -> Benchmark:
    """Write a folder that loads as the benchmark returned: the one given, with a canary if it had none.

    Each gold table goes to gold/TASK.csv, or with `inline` into its line of tasks.jsonl.
    """
    folder = Path(folder)
    if benchmark.sealed:
        problem = "the gold of a sealed benchmark is not written to disk"
        raise InputError(problem, path=folder, remedy="Open it with `transect unseal` first.")
    benchmark = with_canary(benchmark)
    ids_ignoring_case = Counter(task.id.casefold() for task in benchmark.tasks)
    about = {"format": BENCHMARK.version} | benchmark.model_dump(mode="json", exclude={"tasks", "sealed"})
    attached = {attachment.name.casefold() for task in benchmark.tasks for attachment in task.attachments}
    lines, unused = [], []
    with ExitStack() as stack:  # a full disk must not leave new gold beside old tasks
        new_tasks, new_about = (stack.enter_context(replacing(folder / name)) for name in (TASKS, ABOUT))
        write_attachments(benchmark.tasks, folder, stack)
        for task in benchmark.tasks:
            fields = task_fields(task)
            if isinstance(task.gold, Table) and not inline:
                is_safe = _SAFE_NAME.fullmatch(task.id) and ids_ignoring_case[task.id.casefold()] == 1
                name = f"gold/{task.id if is_safe else digest(task.id)}.csv"
                if name.casefold() in attached:  # the gold must not take an attachment's place
                    name = f"gold/{task.content_hash}.csv"
                if _write_gold(task.gold, stack.enter_context(replacing(folder / name))):
                    fields["gold"] = name
                else:
                    unused.append(folder / name)
            lines.append(fields | {"canary": benchmark.canary})  # tasks.jsonl may be copied without the rest
        write_text(new_about, json.dumps(about, ensure_ascii=False, indent=2) + "\n")
        write_text(new_tasks, json_lines(lines))
    for path in unused:
        path.unlink()
    return benchmark


def json_lines(records: Iterable[Mapping[str, Any]]) -> str:
    """The records as the text of a JSON Lines file."""
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _write_gold(table: Table, path: Path) -> bool:
    """Write the table as CSV. False if reading would clean it up (padding, decimal commas) and so change its hash."""
    write_sheet(path, table.names, table.rows)
    verbatim = [column.name for column in table.columns if column.kind not in ("auto", "number")]
    try:
        grid = read_grid(path, expect=table.names, verbatim=verbatim)
    except InputError:
        return False
    return (grid.header, grid.rows) == (table.names, table.rows)


def task_fields(task: Task) -> dict[str, Any]:
    """A task's line, with its gold inline and its attachments by name."""
    fields = {"format": BENCHMARK.version} | task.model_dump(
        mode="json", exclude_defaults=True, exclude={"gold", "attachments"}
    )
    if task.attachments:
        fields["attachments"] = [attachment.name for attachment in task.attachments]
    gold = task.gold.model_dump(mode="json", exclude_defaults=True)
    match task.gold:
        case Rubric():
            return fields | {"rubric": gold.pop("criteria")} | gold
        case Table():
            return fields | _table_fields(task.gold, gold)
        case ShortAnswer():
            return fields | _short_answer_fields(gold)
        case _:
            assert_never(task.gold)


def _short_answer_fields(dumped: dict[str, Any]) -> dict[str, Any]:
    values, form = dumped.pop("values"), dumped.pop("form", "value")
    fields = {"answer": values if form == "set" else values[0]}
    return fields | ({"answer_type": "set"} if form == "unsplit set" else {}) | dumped


def _table_fields(table: Table, dumped: dict[str, Any]) -> dict[str, Any]:
    fields = {
        "key": dumped["key"],
        "columns": [column if len(column) > 1 else column["name"] for column in dumped["columns"]],
        "gold": dumped["rows"],
    }
    if table.entity:
        fields["entity"] = table.entity
    if table.notes:
        references = _row_references(table)
        fields["cells"] = [references[note.pop("row")] | note for note in dumped["notes"]]
    return fields


def _row_references(table: Table) -> list[dict[str, Any]]:
    """How `cells` names each row: by its key, so that the rows may be sorted."""
    key_columns = [table.names.index(name) for name in table.key]
    seen: Counter[tuple[str, ...]] = Counter()
    references: list[dict[str, Any]] = []
    for row in table.rows:
        key = tuple(row[column] for column in key_columns)
        seen[key] += 1
        references.append({"key": key} | ({"occurrence": seen[key]} if seen[key] > 1 else {}))
    return references
