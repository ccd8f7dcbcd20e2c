"""Loading and saving benchmarks."""

import os
from pathlib import Path

from transect.formats.reading import read_benchmark
from transect.formats.saving import save_benchmark
from transect.formats.sealed import PASSPHRASE, Questions, open_sealed, sealed_folder, sealed_questions
from transect.records import Benchmark

__all__ = ["Questions", "load_benchmark", "load_questions", "save_benchmark"]


def load_benchmark(path: Path | str, *, passphrase: str | None = None) -> Benchmark:
    """Load a benchmark of any known format. A sealed one is opened in memory, by default with TRANSECT_PASSPHRASE."""
    path = Path(path)
    if folder := sealed_folder(path):
        return open_sealed(folder, passphrase)
    reading = read_benchmark(path)
    fatal = [fault for fault in reading.faults if fault.severity == "fatal"]
    if fatal:
        more = f" `transect check` names {len(fatal) - 1} more." if fatal[1:] else ""
        raise fatal[0].error(more)
    return reading.benchmark


def load_questions(path: Path | str) -> Questions:
    """A benchmark without its gold. A sealed one needs no passphrase; if one is set, it authenticates the questions."""
    folder = sealed_folder(Path(path))
    if folder and not os.environ.get(PASSPHRASE):
        return sealed_questions(folder)
    benchmark = load_benchmark(path)
    return Questions(
        name=benchmark.name,
        version=benchmark.version,
        content_hash=benchmark.content_hash,
        canary=benchmark.canary,
        sealed=benchmark.sealed,
        questions=tuple(task.question for task in benchmark.tasks),
        facets={task.id: task.facets for task in benchmark.tasks},
    )
