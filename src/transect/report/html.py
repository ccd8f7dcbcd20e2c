"""The report as one HTML file."""

from collections.abc import Sequence
from pathlib import Path

from transect.display import count
from transect.files.atomic import write_text
from transect.formats.sealed import revealing_ids
from transect.history.timeline import History
from transect.page.markup import Html, h
from transect.page.shell import asset, page
from transect.records import digest
from transect.report.analyses import analyses
from transect.report.analyses.lost_points import lost_point_sections
from transect.report.boards import Board, ReportResults, read_results
from transect.report.explorer_data import ExplorerData
from transect.report.grade_summary import GradeSummary
from transect.report.history import history_figures, report_history, series_on
from transect.report.overview import overview
from transect.report.provenance import audit_figures, build_figures
from transect.warn import log_warning

REPORT = "report.html"
_STYLES = ("overview", "history", "explorer")
_SCRIPTS = (
    "routes",
    "widgets",
    "task_list",
    "marks",
    "table_diff",
    "rubric",
    "short_answer",
    "missed_criteria",
    "turns",
    "task",
    "app",
)


def write_report(folder: Path, *, gold: bool = True, out: Path | None = None, history: Sequence[Path] = ()) -> Path:
    """Write the report of a results folder to `out`, by default `folder/report.html`, and return its path.

    With `gold=False`, or if the benchmark is sealed, it holds scores only: no questions, gold, answers or traces.
    `history` names the results folders of earlier versions, as for `transect history`.
    """
    results = read_results(folder)
    gold = gold and not results.sealed
    explorer = ExplorerData(results, gold=gold)
    timeline = report_history(folder, [Path(other) for other in history])
    sections = {board.title: _sections(board, explorer, timeline, gold=gold) for board in results.boards}
    provenance = {"Audit": audit_figures(folder, gold=gold), "How the benchmark was built": build_figures(results)}
    sections[""] = {title: figures for title, figures in provenance.items() if figures}
    text = page(
        f"{results.title} · Transect report",
        (overview(results, sections, explorer.omitted(), gold=gold), h("div", id="explorer", hidden=True)),
        nav=_navigation(results, gold=gold),
        data=explorer.elements(),
        styles=[asset(__package__, f"assets/{name}.css") for name in _STYLES],
        scripts=[asset(__package__, f"assets/{name}.js") for name in _SCRIPTS],
    )
    path = out or folder / REPORT
    write_text(path, text)
    if not gold:
        warn_of_revealing_ids(results, path)
    return path


def warn_of_revealing_ids(results: ReportResults, path: Path) -> None:
    """Warn if `path`, which is meant to hold no gold, lists task ids that give a hidden subject away."""
    ids = {
        task_id: None
        for board in results.boards
        if board.benchmark
        for task_id in revealing_ids(board.benchmark)
        if task_id in board.tasks
    }
    if ids:
        log_warning(
            f"{path} holds no gold, but the ids of {count(len(ids), 'task')} in it name the subject that the question "
            f"hides, as {next(iter(ids))!r} does. The Markdown summary (--out FILE.md) lists no tasks."
        )


def _sections(board: Board, explorer: ExplorerData, history: History | None, *, gold: bool) -> dict[str, list[Html]]:
    """A board's figures, by the title of their section."""
    series = series_on(board, history)
    over_time = [figure for one in series for figure in history_figures(board, one, history.notes if history else ())]
    return (
        ({"History": over_time} if over_time else {})
        | lost_point_sections(board, series, gold=gold)
        | analyses(board, _read_grades(board, explorer), gold=gold)
    )


def _navigation(results: ReportResults, *, gold: bool) -> Html:
    views = {"overview": "#", "tasks": "#/tasks"}
    if any(board.ranked for board in results.boards):
        views["compare"] = "#/compare"
    if gold and any(board.kind == "deep" for board in results.boards):
        views["criteria"] = "#/criteria"
    links = (h("a", view.capitalize(), href=target, data_view=view) for view, target in views.items())
    return h("nav.scripted", links, _marks_link(results) if gold else None, aria_label="Views")


def _marks_link(results: ReportResults) -> Html:
    """assets/marks.js shows it once there is a mark. The version tells it which marks belong to older results."""
    signatures = sorted(signature for board in results.boards for signature in board.signatures)
    return h("a", href="#/marks", data_view="marks", data_version=digest(repr(signatures)), hidden=True)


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
        for turn in entry.saved.later_turns():  # they are in no summary
            for grade in board.grades(entry, turn):
                gold = tasks[grade.task_id].gold if grade.task_id in tasks else None
                explorer.add_grade(grade, gold, is_revision=True)
        explorer.end_system(entry)
    return summaries
