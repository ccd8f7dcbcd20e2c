"""How many statistical tables, as their publishers export them, `build table` reads rightly with only `--key`."""

import argparse
import asyncio
import json
import logging
import tempfile
from collections import Counter
from pathlib import Path

from transect.build.wide.gates import Gates, Thresholds
from transect.build.wide.table import build_table
from transect.build.wide.table_tasks import TableSettings
from transect.errors import InputError
from transect.formats.benchmarks import load_benchmark
from transect.models.session import Models
from transect.models.settings import ModelSettings
from transect.systems.settings import AgentSettings
from transect.web.settings import WebSettings


def digits(text: str) -> str:
    return text.replace(",", "").strip()


def outcome(folder: Path, expected: dict, out: Path) -> tuple[str, str]:
    """Right means: the number of rows with the totals, one row's values in their order, and the unit."""
    name = expected["file"] + (f"#{expected['sheet']}" if expected["sheet"] else "")
    settings = TableSettings([folder / name], expected["key"])
    gates = Gates(None, None, None, Thresholds(0.5, 0.7, 0.6, 0.9), AgentSettings())
    try:
        _, (read,) = asyncio.run(build_table(out, settings, gates, WebSettings(), Models(ModelSettings())))
    except InputError as error:
        return "refused", str(error)
    (task,) = load_benchmark(out).tasks
    gold, probe = task.gold, expected["probe"]
    totals = sum(each.what == "totals row" for each in read.left_out)
    if len(gold.rows) + totals != expected["rows"]:
        return "MISREAD", f"{len(gold.rows)} rows and {totals} of totals, not {expected['rows']}"
    key = probe["key"] if isinstance(probe["key"], list) else [probe["key"]]
    rows = [row for row in gold.rows if [row[gold.names.index(part)] for part in gold.key] == key]
    cells = iter(map(digits, rows[0] if rows else ()))
    if not all(digits(value) in cells for value in probe["values"]):
        return "MISREAD", f"the row of {key} lacks a value"
    unit = (expected["unit"] or "").strip("()").rpartition(":")[2].strip()
    if unit not in task.prompt:
        return "MISREAD", "the question lacks the unit"
    return "right", f"{len(gold.rows)} rows, {len(gold.names)} columns, {totals} of totals left out"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    folder = parser.parse_args().data / "spreadsheets"
    logging.disable(logging.WARNING)
    counts: Counter[str] = Counter()
    for line in (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines():
        expected = json.loads(line)
        with tempfile.TemporaryDirectory() as scratch:
            result, detail = outcome(folder, expected, Path(scratch) / "bench")
        counts[result] += 1
        print(f"{expected['file']:32} {result:8} {detail}")
    print(dict(counts))


if __name__ == "__main__":
    main()
