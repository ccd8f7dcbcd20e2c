"""`transect check`: a benchmark's description, with every problem that can be found without a model."""

from collections import Counter
from pathlib import Path
from typing import Literal

from transect.formats.gold import column_kind
from transect.formats.hub import locate
from transect.formats.lint import lint_tasks
from transect.formats.load import NATIVE, LoadedBenchmark, read_benchmark
from transect.formats.problems import LoadedTask, Problem, TaskLocation
from transect.formats.sealed import SEALED, can_open, open_sealed, sealed_folder, sealed_questions
from transect.records import Record, Rubric, Table

# The content hashes of the published benchmarks that repeat some keys. Correcting those would make a user's scores
# incomparable with everybody else's, so they are only warnings there. The hashes depend on the readers and on
# `Task.content_hash`: a test fails if either changes, and `benchmarks.formats` checks them against the data.
PUBLISHED_HASHES = {"WideSearch": "1d62cd8abda8b6a2", "DeepWideSearch": "6c847e3dec19e8ab"}


class ReportedProblem(Record):
    """A problem as `transect check --json` prints it."""

    severity: Literal["error", "warning"]
    file: str | None
    line: int | None
    task_id: str | None
    problem: str
    remedy: str
    message: str  # all of the above as a sentence


class CheckResult(Record):
    """A benchmark's description and problems (`faults`), errors first. Tasks that cannot be read are not counted."""

    name: str
    version: str
    description: str = ""
    source: str = NATIVE  # whose format it is in
    origin: str = ""  # hf:OWNER/NAME@COMMIT, if it was downloaded
    sealed: bool
    content_hash: str | None  # None when the benchmark does not load
    canary: str
    tasks: int
    wide: int
    deep: int
    short: int = 0
    rows: int = 0
    cells: int = 0
    criteria: int = 0
    column_kinds: dict[str, int] = {}
    axes: dict[str, int] = {}
    facets: dict[str, dict[str, int]]
    errors: int
    warnings: int
    faults: tuple[ReportedProblem, ...]


def check_benchmark(path: Path) -> CheckResult:
    """Describe and check a benchmark. Of a sealed one with no passphrase, only the readable part."""
    located = locate(path)
    return _check_files(located.path).replace(origin=located.origin)


def _check_files(path: Path) -> CheckResult:
    folder = sealed_folder(path)
    if folder is None:
        return _check_loaded(read_benchmark(path))
    if not can_open():
        return _check_unopened(folder)
    benchmark = open_sealed(folder)
    problems: list[Problem] = []
    tasks = [LoadedTask(task, TaskLocation(folder / SEALED, None, task.id, problems)) for task in benchmark.tasks]
    return _check_loaded(LoadedBenchmark(benchmark, NATIVE, tasks, problems))


def _check_loaded(loaded: LoadedBenchmark) -> CheckResult:
    benchmark, problems = loaded.benchmark, loaded.problems
    lint_tasks(loaded.tasks, "warning" if benchmark.content_hash in PUBLISHED_HASHES.values() else "error")
    tables = [task.gold for task in benchmark.tasks if isinstance(task.gold, Table)]
    rubrics = [task.gold for task in benchmark.tasks if isinstance(task.gold, Rubric)]
    axes = [criterion.axis for rubric in rubrics for criterion in rubric.criteria]
    column_kinds = Counter(
        column_kind(task.gold, index, task.language)
        for task in benchmark.tasks
        if isinstance(task.gold, Table)
        for index in range(len(task.gold.columns))
    )
    reported = sorted(map(_reported, problems), key=lambda problem: problem.severity)
    severities = Counter(problem.severity for problem in problems)
    return CheckResult(
        **benchmark.model_dump(include={"name", "version", "description", "sealed", "canary"}),
        source=loaded.format_name,
        content_hash=None if severities["fatal"] else benchmark.content_hash,
        tasks=len(benchmark.tasks),
        wide=len(tables),
        deep=len(rubrics),
        short=sum(task.kind == "short" for task in benchmark.tasks),
        rows=sum(len(table.rows) for table in tables),
        cells=sum(len(table.rows) * len(table.columns) for table in tables),
        criteria=len(axes),
        column_kinds=dict(column_kinds.most_common()),
        axes=dict(Counter(filter(None, axes)).most_common()),
        facets=_count_facets([task.facets for task in benchmark.tasks]),
        errors=severities["fatal"] + severities["error"],
        warnings=severities["warning"],
        faults=tuple(reported),
    )


def _check_unopened(folder: Path) -> CheckResult:
    readable = sealed_questions(folder)
    kinds = Counter(question.kind for question in readable.questions)
    unchecked = "the gold was not checked and the questions were not authenticated"
    return CheckResult(
        **readable.model_dump(include={"name", "version", "sealed", "content_hash", "canary"}),
        tasks=len(readable.questions),
        wide=kinds["wide"],
        deep=kinds["deep"],
        short=kinds["short"],
        facets=_count_facets(list(readable.facets.values())),
        errors=0,
        warnings=1,
        faults=(_reported(Problem("warning", unchecked, "Set TRANSECT_PASSPHRASE to do both.", folder, None, "")),),
    )


def _count_facets(of_tasks: list[dict[str, str]]) -> dict[str, dict[str, int]]:
    names = dict.fromkeys(name for facets in of_tasks for name in facets if name != "kind")
    return {name: dict(Counter(each[name] for each in of_tasks if name in each).most_common()) for name in names}


def _reported(problem: Problem) -> ReportedProblem:
    return ReportedProblem(
        severity="warning" if problem.severity == "warning" else "error",
        file=str(problem.path) if problem.path else None,
        line=problem.line,
        task_id=problem.task_id or None,
        problem=problem.problem,
        remedy=problem.remedy,
        message=str(problem.error()),
    )
