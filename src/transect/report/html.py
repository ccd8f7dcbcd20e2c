"""The report: one HTML file, from a results folder."""

from pathlib import Path

from transect.files.atomic import write_text
from transect.page.markup import h
from transect.page.shell import asset, page
from transect.report.analyses import Analyses
from transect.report.boards import Board, read_results
from transect.report.detail import Detail
from transect.report.grade_summary import Survey
from transect.report.overview import overview
from transect.report.provenance import audit_figures, build_figures

REPORT = "report.html"
_STYLES = ("overview.css", "explorer.css")
_SCRIPTS = ("routes.js", "tasks.js", "diff.js", "rubric.js", "task.js", "app.js")


def write_report(folder: Path, *, gold: bool = True, out: Path | None = None) -> Path:
    """Write a results folder's report, by default into it. Without `gold`, or when sealed, it holds scores only."""
    results = read_results(folder)
    gold = gold and not results.sealed
    detail = Detail(results, gold=gold)
    sections = {board.title: Analyses(board, _read(board, detail), gold=gold).sections() for board in results.boards}
    closing = {"Audit": audit_figures(folder, gold=gold), "How the benchmark was built": build_figures(results)}
    sections[""] = {title: figures for title, figures in closing.items() if figures}
    views = {"overview": "#", "tasks": "#/tasks"}
    if any(board.ranked for board in results.boards):
        views["compare"] = "#/compare"
    links = (h("a", view.capitalize(), href=target, data_view=view) for view, target in views.items())
    text = page(
        f"{results.title} · Transect report",
        (overview(results, sections, detail.omitted(), gold=gold), h("div", id="explorer", hidden=True)),
        nav=h("nav.scripted", links, aria_label="Views"),
        data=detail.elements(),
        styles=[asset(__package__, f"assets/{name}") for name in _STYLES],
        scripts=[asset(__package__, f"assets/{name}") for name in _SCRIPTS],
    )
    path = out or folder / REPORT
    write_text(path, text)
    return path


def _read(board: Board, detail: Detail) -> dict[str, Survey]:
    """Stream each system's grades once, for the analyses and the drill-down alike."""
    tasks = board.benchmark.by_id if board.benchmark else {}
    surveys = {entry.name: Survey(board.common) for entry in board.entries}
    detail.begin_board(board)
    for entry in board.entries:
        detail.begin_entry()
        for grade in board.grades(entry):
            gold = tasks[grade.task_id].gold if grade.task_id in tasks else None
            detail.add(grade, gold)
            if grade.task_id in entry.scores:
                surveys[entry.name].add(grade, grade.metrics[board.metric], gold)
        detail.end_entry(entry)
    return surveys
