"""Describing a benchmark, with every fault that can be found without a model."""

from collections import Counter
from pathlib import Path
from typing import Literal

from transect.cells import comparator
from transect.formats.lint import lint_entries
from transect.formats.load import NATIVE, Reading, read_benchmark
from transect.formats.problems import Entry, Fault, Place
from transect.formats.sealed import SEALED, can_open, open_sealed, sealed_folder, sealed_questions
from transect.records import Record, Rubric, Table

# The content hashes of WideSearch and DeepWideSearch as released. They repeat some keys, and to mend that would part
# a user's scores from everybody else's.
_RELEASES = ("1d62cd8abda8b6a2", "1147cf6287eb9337")


class Finding(Record):
    severity: Literal["error", "warning"]
    file: str | None
    line: int | None
    task_id: str | None
    problem: str
    remedy: str
    message: str  # all of the above as a sentence


class Checked(Record):
    """A benchmark's description and faults, errors first. Tasks that cannot be read are not counted."""

    name: str
    version: str
    description: str = ""
    source: str = NATIVE  # whose format it is in
    sealed: bool
    content_hash: str | None  # None when the benchmark does not load
    canary: str
    tasks: int
    wide: int
    deep: int
    rows: int = 0
    cells: int = 0
    criteria: int = 0
    column_kinds: dict[str, int] = {}
    axes: dict[str, int] = {}
    facets: dict[str, dict[str, int]]
    errors: int
    warnings: int
    faults: tuple[Finding, ...]


def check_benchmark(path: Path) -> Checked:
    folder = sealed_folder(path)
    if folder is None:
        return _described(read_benchmark(path))
    if not can_open():
        return _unopened(folder)
    benchmark, faults = open_sealed(folder), list[Fault]()
    entries = [Entry(task, Place(folder / SEALED, None, task.id, faults)) for task in benchmark.tasks]
    return _described(Reading(benchmark, NATIVE, entries, faults))


def _described(reading: Reading) -> Checked:
    benchmark, family, entries, faults = reading
    lint_entries(entries, "warning" if benchmark.content_hash in _RELEASES else "error")
    tables = [task.gold for task in benchmark.tasks if isinstance(task.gold, Table)]
    criteria = [each for task in benchmark.tasks if isinstance(task.gold, Rubric) for each in task.gold.criteria]
    kinds = Counter(
        comparator(column, [row[place] for row in table.rows], key=column.name in table.key).kind
        if column.kind == "auto"
        else column.kind
        for table in tables
        for place, column in enumerate(table.columns)
    )
    findings = sorted(map(_finding, faults), key=lambda finding: finding.severity)
    errors = sum(finding.severity == "error" for finding in findings)
    return Checked(
        **benchmark.model_dump(include={"name", "version", "description", "sealed", "canary"}),
        source=family,
        content_hash=None if any(fault.severity == "fatal" for fault in faults) else benchmark.content_hash,
        tasks=len(benchmark.tasks),
        wide=len(tables),
        deep=len(benchmark.tasks) - len(tables),
        rows=sum(len(table.rows) for table in tables),
        cells=sum(len(table.rows) * len(table.columns) for table in tables),
        criteria=len(criteria),
        column_kinds=dict(kinds.most_common()),
        axes=dict(Counter(each.axis for each in criteria if each.axis).most_common()),
        facets=_facets([task.facets for task in benchmark.tasks]),
        errors=errors,
        warnings=len(findings) - errors,
        faults=tuple(findings),
    )


def _unopened(folder: Path) -> Checked:
    known = sealed_questions(folder)
    wide = sum(question.kind == "wide" for question in known.questions)
    problem = "the gold was not checked and the questions were not authenticated"
    return Checked(
        **known.model_dump(include={"name", "version", "sealed", "content_hash", "canary"}),
        tasks=len(known.questions),
        wide=wide,
        deep=len(known.questions) - wide,
        facets=_facets(list(known.facets.values())),
        errors=0,
        warnings=1,
        faults=(_finding(Fault("warning", problem, "Set TRANSECT_PASSPHRASE to do both.", folder, None, "")),),
    )


def _facets(of_tasks: list[dict[str, str]]) -> dict[str, dict[str, int]]:
    names = dict.fromkeys(name for facets in of_tasks for name in facets if name != "kind")
    return {name: dict(Counter(each[name] for each in of_tasks if name in each).most_common()) for name in names}


def _finding(fault: Fault) -> Finding:
    return Finding(
        severity="warning" if fault.severity == "warning" else "error",
        file=str(fault.path) if fault.path else None,
        line=fault.line,
        task_id=fault.task_id or None,
        problem=fault.problem,
        remedy=fault.remedy,
        message=str(fault.error()),
    )
