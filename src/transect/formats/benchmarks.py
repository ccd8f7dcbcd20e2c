"""Loading and saving benchmarks."""

from os import PathLike
from pathlib import Path

from transect.cells import table_lexicon
from transect.formats.gold_lint import lint_gold
from transect.formats.hub import locate
from transect.formats.ko_widesearch import KO_WIDESEARCH
from transect.formats.load import NATIVE, read_benchmark
from transect.formats.problems import LoadedTask
from transect.formats.save import save_benchmark
from transect.formats.sealed import Questions, can_open, open_sealed, revealing_ids, sealed_folder, sealed_questions
from transect.records import Benchmark, Table
from transect.warn import log_warning

__all__ = ["Questions", "load_benchmark", "load_questions", "save_benchmark"]


def load_benchmark(path: str | PathLike[str], *, passphrase: str | None = None) -> Benchmark:
    """Load a benchmark of any known format. A sealed one is opened in memory, by default with TRANSECT_PASSPHRASE.

    `path` may be hf:OWNER/NAME[@REVISION], a data set on the Hugging Face Hub.
    """
    located = locate(path)
    return located.with_origin(_load_files(located.path, passphrase))


def _load_files(path: Path, passphrase: str | None) -> Benchmark:
    if folder := sealed_folder(path):
        return open_sealed(folder, passphrase)
    loaded = read_benchmark(path)
    fatal = [problem for problem in loaded.problems if problem.severity == "fatal"]
    if fatal:
        more = f" `transect check` names {len(fatal) - 1} more." if len(fatal) > 1 else ""
        raise fatal[0].error(more)
    if loaded.format_name == NATIVE:  # users edit these gold files; they cannot correct a published one
        _warn_about_gold_files(loaded.tasks)
    if loaded.format_name == KO_WIDESEARCH:  # settings that were ignored can change a score
        for problem in loaded.problems:
            log_warning(str(problem.error()))
    return loaded.benchmark


def _warn_about_gold_files(tasks: list[LoadedTask]) -> None:
    for task, _, grid in tasks:
        if not (grid and grid.path and isinstance(task.gold, Table)):
            continue
        if found := next(lint_gold(task.gold, table_lexicon(task.gold, task.language)), None):
            log_warning(str(grid.error_at(found)))


def load_questions(source: Benchmark | str | PathLike[str]) -> Questions:
    """A benchmark without its gold. A sealed one needs no passphrase; if one is set, it authenticates the questions."""
    if isinstance(source, Benchmark):
        benchmark = source
    else:
        located = locate(source)
        if (folder := sealed_folder(located.path)) and not can_open():
            return sealed_questions(folder).replace(origin=located.origin)
        benchmark = located.with_origin(_load_files(located.path, None))
    return Questions(
        name=benchmark.name,
        version=benchmark.version,
        content_hash=benchmark.content_hash,
        canary=benchmark.canary,
        sealed=benchmark.sealed,
        questions=tuple(task.question for task in benchmark.tasks),
        facets={task.id: task.facets for task in benchmark.tasks},
        hidden_contexts={task.id: task.hidden_context for task in benchmark.tasks if task.hidden_context},
        follow_ups={task.id: task.follow_ups for task in benchmark.tasks if task.follow_ups},
        telling_ids=revealing_ids(benchmark),
        do_not_publish=benchmark.do_not_publish,
        origin=benchmark.origin,
    )
