"""Loading and saving benchmarks."""

from os import PathLike
from pathlib import Path

from transect.errors import InputError
from transect.files.text import log_warning
from transect.formats.gold_lint import suspects
from transect.formats.load import NATIVE, read_benchmark
from transect.formats.save import save_benchmark
from transect.formats.sealed import Questions, can_open, open_sealed, sealed_folder, sealed_questions, telling_ids
from transect.records import Benchmark, Table

__all__ = ["Questions", "load_benchmark", "load_questions", "save_benchmark"]


def load_benchmark(path: str | PathLike[str], *, passphrase: str | None = None) -> Benchmark:
    """Load a benchmark of any known format. A sealed one is opened in memory, by default with TRANSECT_PASSPHRASE."""
    path = Path(path)
    if folder := sealed_folder(path):
        return open_sealed(folder, passphrase)
    reading = read_benchmark(path)
    fatal = [fault for fault in reading.faults if fault.severity == "fatal"]
    if fatal:
        more = f" `transect check` names {len(fatal) - 1} more." if fatal[1:] else ""
        raise fatal[0].error(more)
    # A sheet that somebody edits is where totals and units creep in; a published one is what it is.
    for task, _, grid in reading.entries if reading.family == NATIVE else ():
        if grid and grid.path and isinstance(task.gold, Table) and (odd := next(suspects(task.gold), None)):
            log_warning(str(InputError(odd.problem, path=grid.path, line=grid.lines[odd.row], remedy=odd.remedy)))
    return reading.benchmark


def load_questions(source: Benchmark | str | PathLike[str]) -> Questions:
    """A benchmark without its gold. A sealed one needs no passphrase; if one is set, it authenticates the questions."""
    if not isinstance(source, Benchmark) and (folder := sealed_folder(Path(source))) and not can_open():
        return sealed_questions(folder)
    benchmark = source if isinstance(source, Benchmark) else load_benchmark(source)
    return Questions(
        name=benchmark.name,
        version=benchmark.version,
        content_hash=benchmark.content_hash,
        canary=benchmark.canary,
        sealed=benchmark.sealed,
        questions=tuple(task.question for task in benchmark.tasks),
        facets={task.id: task.facets for task in benchmark.tasks},
        telling_ids=telling_ids(benchmark),
    )
