"""Writing a benchmark in Transect's own format."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from transect.errors import InputError
from transect.files.atomic import replacing, write_text
from transect.files.write_sheet import write_sheet
from transect.formats.fields import FORMAT
from transect.formats.gold import read_grid
from transect.formats.native import ABOUT, TASKS
from transect.records import Benchmark, Rubric, Table, Task, digest

_SAFE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .-]{0,59}", re.IGNORECASE)


def with_canary(benchmark: Benchmark) -> Benchmark:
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
    cased = Counter(task.id.casefold() for task in benchmark.tasks)
    about = {"format": FORMAT} | benchmark.model_dump(mode="json", exclude={"tasks", "sealed"})
    lines, unused = [], []
    with ExitStack() as drafts:  # a full disk must not leave new gold beside old tasks
        tasks_draft, about_draft = (drafts.enter_context(replacing(folder / name)) for name in (TASKS, ABOUT))
        for task in benchmark.tasks:
            fields = task_fields(task)
            if isinstance(task.gold, Table) and not inline:
                plain = _SAFE_NAME.fullmatch(task.id) and cased[task.id.casefold()] == 1
                name = f"gold/{task.id if plain else digest(task.id)}.csv"
                if _write_gold(task.gold, drafts.enter_context(replacing(folder / name))):
                    fields["gold"] = name
                else:
                    unused.append(folder / name)
            lines.append(fields | {"canary": benchmark.canary})  # tasks.jsonl may travel alone
        write_text(about_draft, json.dumps(about, ensure_ascii=False, indent=2) + "\n")
        write_text(tasks_draft, json_lines(lines))
    for path in unused:
        path.unlink()
    return benchmark


def json_lines(records: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _write_gold(table: Table, path: Path) -> bool:
    """Write the table as CSV. False if reading would tidy it (padding, decimal commas) and so change its hash."""
    write_sheet(path, table.names, table.rows)
    verbatim = [column.name for column in table.columns if column.kind not in ("auto", "number")]
    try:
        grid = read_grid(path, expect=table.names, verbatim=verbatim)
    except InputError:
        return False
    return (grid.header, grid.rows) == (table.names, table.rows)


def task_fields(task: Task) -> dict[str, Any]:
    """A task's line, with its gold inline."""
    fields = {"format": FORMAT} | task.model_dump(mode="json", exclude_defaults=True, exclude={"gold"})
    gold = task.gold.model_dump(mode="json", exclude_defaults=True)
    if isinstance(task.gold, Rubric):
        return fields | {"rubric": gold.pop("criteria")} | gold
    fields["key"] = gold["key"]
    fields["columns"] = [column if len(column) > 1 else column["name"] for column in gold["columns"]]
    fields["gold"] = gold["rows"]
    if task.gold.entity:
        fields["entity"] = task.gold.entity
    if task.gold.notes:
        addresses = _addresses(task.gold)
        fields["cells"] = [addresses[note.pop("row")] | note for note in gold["notes"]]
    return fields


def _addresses(table: Table) -> list[dict[str, Any]]:
    """How `cells` names each row: by its key, so that the rows may be sorted."""
    places = [table.names.index(name) for name in table.key]
    seen: Counter[tuple[str, ...]] = Counter()
    addresses: list[dict[str, Any]] = []
    for row in table.rows:
        key = tuple(row[place] for place in places)
        seen[key] += 1
        addresses.append({"key": key} | ({"occurrence": seen[key]} if seen[key] > 1 else {}))
    return addresses
