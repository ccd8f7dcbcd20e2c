"""How quickly the public benchmarks load, and whether their gold reads the same however it is saved."""

import argparse
import csv
import io
import logging
import tempfile
import time
from collections import Counter
from pathlib import Path

from transect.errors import InputError
from transect.files.encoding import use_encoding
from transect.files.write_sheet import write_sheet
from transect.formats.benchmarks import load_benchmark
from transect.formats.check import PUBLISHED_HASHES
from transect.formats.export import WRITERS
from transect.formats.gold import read_grid
from transect.records import Table

BENCHMARKS = {"widesearch": "widesearch", "deepwidesearch": "widesearch", "draco": "draco"}
# A delimiter, an encoding, the lines above the header, and how many rows to keep.
WAYS = {
    "semicolons": (";", "utf-8", "", None),
    "tabs, UTF-16": ("\t", "utf-16", "", None),
    "a title": (",", "utf-8-sig", "Results\r\n\r\n", None),
    "GBK": (",", "gbk", "", None),
    "GBK, stated": (",", "gbk", "", None),
    "GBK, 2 rows": (",", "gbk", "", 2),
    "cp1252": (",", "cp1252", "", None),
}
STATED = ("GBK, stated",)  # read as with --encoding


def outcome(path: Path, table: Table, rows: tuple[tuple[str, ...], ...]) -> str:
    try:
        grid = read_grid(path, expect=table.key)
    except InputError:
        return "refused with a message"
    return "same" if (grid.header, grid.rows) == (table.names, rows) else "DIFFERENT"


def saved_again(table: Table, folder: Path) -> dict[str, str]:
    outcomes = {}
    for way, (delimiter, encoding, title, keep) in WAYS.items():
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([table.names, *table.rows[:keep]])
        if encoding.startswith("utf") or not text.getvalue().isascii():
            try:
                (folder / "gold.csv").write_bytes((title + text.getvalue()).encode(encoding))
            except UnicodeEncodeError:
                continue
            with use_encoding(encoding if way in STATED else None):
                outcomes[way] = outcome(folder / "gold.csv", table, table.rows[:keep])
    write_sheet(folder / "gold.xlsx", table.names, table.rows)
    return outcomes | {"XLSX": outcome(folder / "gold.xlsx", table, table.rows)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    logging.disable(logging.WARNING)
    counts: dict[str, Counter[str]] = {}
    stale = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, form in BENCHMARKS.items():
            start = time.process_time()
            benchmark = load_benchmark(data / name)
            seconds = time.process_time() - start
            if PUBLISHED_HASHES.get(benchmark.name) not in (None, benchmark.content_hash):
                stale[benchmark.name] = benchmark.content_hash
            again = load_benchmark(WRITERS[form](benchmark, Path(scratch, name)).path)
            kept = again.content_hash == benchmark.content_hash
            print(f"{name}: {len(benchmark.tasks)} tasks in {seconds:.2f} CPU s; same hash after export: {kept}")
            for task in benchmark.tasks:
                for way, result in saved_again(task.gold, Path(scratch)).items() if task.kind == "wide" else ():
                    counts.setdefault(way, Counter())[result] += 1
    for way, results in counts.items():
        print(f"{way}: {', '.join(f'{count} {result}' for result, count in results.most_common())}")
    if stale:
        raise SystemExit(f"formats.check.PUBLISHED_HASHES does not match this data, whose hashes are {stale}")


if __name__ == "__main__":
    main()
