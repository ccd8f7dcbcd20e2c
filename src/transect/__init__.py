"""Transect measures web research agents. This module is its Python interface, which docs/python.md describes.

    compare_cell, score_table         one cell, or one reply against a gold table
    load_benchmark, run_system        get a system's answers to a benchmark
    score_answers, load_results       grade them, or open saved grades
    compare_systems                   is B better than A?
    write_report, write_*_page        HTML pages for reading results and for labelling

Each name is imported on first use, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transect.api.results import Results, compare_systems, load_results
    from transect.api.running import run_system
    from transect.api.scoring import score_answers
    from transect.api.table import TableScore, score_table
    from transect.cells import Comparator, Match, comparator, compare_cell
    from transect.errors import InputError, ServiceError, StopError, TransectError
    from transect.formats.benchmarks import load_benchmark
    from transect.records import (
        Answer,
        Attachment,
        Benchmark,
        CellVerdict,
        Column,
        Criterion,
        Estimate,
        ExtraRow,
        Failure,
        Grade,
        Question,
        Rubric,
        ShortAnswer,
        Table,
        Task,
        Verdict,
    )
    from transect.report.html import write_report
    from transect.review.pages.blind import write_pairs_page, write_verdicts_page
    from transect.review.pages.tasks import write_tasks_page
    from transect.run.job import RunResult
    from transect.score.compare import Comparison
    from transect.score.leaderboard import Leaderboard, Standing

__all__ = [
    "Answer",
    "Attachment",
    "Benchmark",
    "CellVerdict",
    "Column",
    "Comparator",
    "Comparison",
    "Criterion",
    "Estimate",
    "ExtraRow",
    "Failure",
    "Grade",
    "InputError",
    "Leaderboard",
    "Match",
    "Question",
    "Results",
    "Rubric",
    "RunResult",
    "ServiceError",
    "ShortAnswer",
    "Standing",
    "StopError",
    "Table",
    "TableScore",
    "Task",
    "TransectError",
    "Verdict",
    "comparator",
    "compare_cell",
    "compare_systems",
    "load_benchmark",
    "load_results",
    "run_system",
    "score_answers",
    "score_table",
    "write_pairs_page",
    "write_report",
    "write_tasks_page",
    "write_verdicts_page",
]

# Where each name comes from. A test checks that this, `__all__` and the imports above agree.
_MODULES = {
    "Answer": "transect.records",
    "Attachment": "transect.records",
    "Benchmark": "transect.records",
    "CellVerdict": "transect.records",
    "Column": "transect.records",
    "Comparator": "transect.cells",
    "Comparison": "transect.score.compare",
    "Criterion": "transect.records",
    "Estimate": "transect.records",
    "ExtraRow": "transect.records",
    "Failure": "transect.records",
    "Grade": "transect.records",
    "InputError": "transect.errors",
    "Leaderboard": "transect.score.leaderboard",
    "Match": "transect.cells",
    "Question": "transect.records",
    "Results": "transect.api.results",
    "Rubric": "transect.records",
    "ShortAnswer": "transect.records",
    "RunResult": "transect.run.job",
    "ServiceError": "transect.errors",
    "Standing": "transect.score.leaderboard",
    "StopError": "transect.errors",
    "Table": "transect.records",
    "TableScore": "transect.api.table",
    "Task": "transect.records",
    "TransectError": "transect.errors",
    "Verdict": "transect.records",
    "comparator": "transect.cells",
    "compare_cell": "transect.cells",
    "compare_systems": "transect.api.results",
    "load_benchmark": "transect.formats.benchmarks",
    "load_results": "transect.api.results",
    "run_system": "transect.api.running",
    "score_answers": "transect.api.scoring",
    "score_table": "transect.api.table",
    "write_pairs_page": "transect.review.pages.blind",
    "write_report": "transect.report.html",
    "write_tasks_page": "transect.review.pages.tasks",
    "write_verdicts_page": "transect.review.pages.blind",
}

if not TYPE_CHECKING:  # a type checker would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'transect' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(_MODULES[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
