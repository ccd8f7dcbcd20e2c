"""The report as one HTML file."""

from pathlib import Path

from transect.files.atomic import write_text
from transect.page.markup import Html, h
from transect.page.shell import asset, page
from transect.report.analyses import analyses
from transect.report.boards import Board, ReportResults, read_results
from transect.report.explorer_data import ExplorerData
from transect.report.grade_summary import GradeSummary
from transect.report.overview import overview
from transect.report.provenance import audit_figures, build_figures

REPORT = "report.html"
_STYLES = ("overview.css", "explorer.css")
_SCRIPTS = ("routes.js", "widgets.js", "task_list.js", "table_diff.js", "rubric.js", "task.js", "app.js")


def write_report(folder: Path, *, gold: bool = True, out: Path | None = None) -> Path:
    """Write the report of a results folder to `out`, by default `folder/report.html`, and return its path.

    With `gold=False`, or if the benchmark is sealed, it holds scores only: no questions, gold, answers or traces.
    """
    results = read_results(folder)
    gold = gold and not results.sealed
    explorer = ExplorerData(results, gold=gold)
    sections = {board.title: analyses(board, _read_grades(board, explorer), gold=gold) for board in results.boards}
    provenance = {"Audit": audit_figures(folder, gold=gold), "How the benchmark was built": build_figures(results)}
    sections[""] = {title: figures for title, figures in provenance.items() if figures}
    text = page(
        f"{results.title} · Transect report",
        (overview(results, sections, explorer.omitted(), gold=gold), h("div", id="explorer", hidden=True)),
        nav=_navigation(results),
        data=explorer.elements(),
        styles=[asset(__package__, f"assets/{name}") for name in _STYLES],
        scripts=[asset(__package__, f"assets/{name}") for name in _SCRIPTS],
    )
    path = out or folder / REPORT
    write_text(path, text)
    return path


def _navigation(results: ReportResults) -> Html:
    views = {"overview": "#", "tasks": "#/tasks"}
    if any(board.ranked for board in results.boards):
        views["compare"] = "#/compare"
    links = (h("a", view.capitalize(), href=target, data_view=view) for view, target in views.items())
    return h("nav.scripted", links, aria_label="Views")


def _read_grades(board: Board, explorer: ExplorerData) -> dict[str, GradeSummary]:
    """Stream each system's full grades once, into both its summary and the explorer's data."""
    tasks = board.benchmark.by_id if board.benchmark else {}
    summaries = {entry.name: GradeSummary(entry, board.common_tasks) for entry in board.entries}
    explorer.begin_board(board)
    for entry in board.entries:
        explorer.begin_system()
        for grade in board.grades(entry):
            gold = tasks[grade.task_id].gold if grade.task_id in tasks else None
            explorer.add_grade(grade, gold)
            summaries[entry.name].add(grade, gold)
        explorer.end_system(entry)
    return summaries
