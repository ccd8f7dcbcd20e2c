"""The results in two other forms: Markdown for a pull request, and a sheet for a notebook."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from transect.display import p_value, printable
from transect.files.atomic import write_text
from transect.files.write_sheet import write_sheet
from transect.kinds import KINDS, metric_title
from transect.records import Estimate
from transect.report.boards import Board, BoardEntry, read_results
from transect.report.conclusion import caveats, conclude, explain_score, lead_badge, missing_work
from transect.report.formatting import FACETS, low_to_high, percent
from transect.score.tally import BriefGrade
from transect.store.results import SavedSystem, find_systems

_USAGE = ("cost", "seconds", "calls", "tool_calls", "input_tokens", "output_tokens")


def write_markdown(folder: Path, out: Path, *, gold: bool = True) -> None:
    """Write each board's conclusion and leaderboard. Without `gold`, notes that may quote it are left out."""
    results = read_results(folder)
    blocks = [f"## {_escape(results.title)}", *(f"> {_escape(note)}" for note in results.notes)]
    for board in results.boards:
        if len(results.boards) > 1:
            blocks.append(f"### {_escape(board.title)}")
        blocks += _board_blocks(board, gold=gold and not (results.sealed or results.do_not_publish))
    blocks.append("Scores are percentages, with 95% intervals over tasks.")
    write_text(out, printable("\n\n".join(blocks)) + "\n")


def _board_blocks(board: Board, *, gold: bool) -> Iterator[str]:
    conclusion = conclude(board)
    badge = f"{conclusion.badge.text}. " if conclusion.badge else ""
    yield f"**{_escape(conclusion.headline)}.** {badge}{_escape(conclusion.evidence)}"
    yield _leaderboard(board)
    yield _escape(explain_score(board))
    notes = [f"- **Incomplete:** {_escape(line)}" for line in missing_work(board)]
    notes += [f"- {_escape(line)}" for line in caveats(board, gold=gold)]
    if notes:
        yield "\n".join(notes)
    for signature, caption in board.signatures.items():
        yield f"{_escape(caption)}: `{' '.join(signature.replace('`', ' ').split())}`"


def _leaderboard(board: Board) -> str:
    entries = board.entries
    title = metric_title(board.metric) + (", common tasks" if board.uneven else "")
    columns = {
        "System": [_escape(entry.name) for entry in entries],
        title: [_with_interval(entry.score) for entry in entries],
    }
    if board.ranked:
        columns["Lead over the next"] = [*(_lead(board, *pair) for pair in pairwise(entries)), ""]
    for metric in KINDS[board.kind].secondary_metrics:
        columns[metric_title(metric)] = [_with_interval(entry.standing.metrics.get(metric)) for entry in entries]
    columns["Graded"] = [f"{len(entry.scores):,} of {len(entry.asked):,}" for entry in entries]
    rows = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _lead(board: Board, entry: BoardEntry, next_entry: BoardEntry) -> str:
    if not entry.place or entry.place.p_value is None:
        return ""
    words = lead_badge(board, entry, next_entry).words
    return f"{words} ({p_value(entry.place.p_value, labelled=True)})"


def _with_interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return percent(None)
    interval = low_to_high(estimate)
    return f"{percent(estimate.value)} ({interval})" if interval else percent(estimate.value)


def _escape(text: str) -> str:
    """Text that makes no markup, link or image in Markdown. A zero-width space after @ prevents a mention."""
    return re.sub(r"[\\`*_\[\]<>|~&#$]|:(?=//)", r"\\\g<0>", " ".join(text.split())).replace("@", "@\u200b")


def write_scores(folder: Path, out: Path) -> None:
    """Write a sheet with a row for each answer, and for each task that has none. It holds no gold and no reply."""
    systems = [turn for system in find_systems(folder) for turn in (system, *system.later_turns())]
    metrics = dict.fromkeys(
        name for system in systems for grade in system.grades_as(BriefGrade) for name in grade.metrics
    )
    header = ["system", "task_id", "repeat", "status", "kind", *FACETS, *metrics, "stage", "stop", *_USAGE, "signature"]
    rows = (row for system in systems for row in _score_rows(system))
    write_sheet(out, header, (["" if row.get(name) is None else str(row[name]) for name in header] for row in rows))


def _score_rows(system: SavedSystem) -> Iterator[dict[str, object]]:
    signature = str(system.scoring.signature)

    def task_columns(task: str, status: str) -> dict[str, object]:
        facets = system.scoring.facets.get(task, {})
        columns: dict[str, object] = {"system": system.name, "signature": signature, "task_id": task, "status": status}
        return columns | {name: facets.get(name) for name in ("kind", *FACETS)}

    answered = set()
    for grade in system.grades_as(BriefGrade):
        answered.add(grade.task_id)
        row = task_columns(grade.task_id, "failed" if grade.failure else "graded") | grade.metrics
        usage = grade.usage.model_dump(include=set(_USAGE)) if grade.usage else {}
        yield row | {"repeat": grade.repeat, "stage": grade.stage, "stop": grade.stop} | usage
    yield from (task_columns(task, "missing") for task in system.scoring.facets if task not in answered)
