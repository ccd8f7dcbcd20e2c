"""The same results as Markdown for a pull request, and as a sheet for a notebook."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from transect.files.atomic import write_text
from transect.files.write_sheet import write_sheet
from transect.records import Estimate
from transect.report.boards import Board, read_results
from transect.report.conclusion import caveats, conclude, gaps
from transect.report.labels import BESIDE, FACETS, metric_name, p_value, percent, span
from transect.score.tally import Outcome
from transect.store.results import SavedSystem, find_systems

_USAGE = ("cost", "seconds", "calls", "tool_calls", "input_tokens", "output_tokens")


def write_markdown(folder: Path, out: Path, *, gold: bool = True) -> None:
    """Each board's conclusion and leaderboard."""
    results = read_results(folder)
    blocks = [f"## {_text(results.title)}", *(f"> {_text(note)}" for note in results.notes)]
    for board in results.boards:
        conclusion = conclude(board)
        label = f"{conclusion.label}. " if conclusion.label else ""
        notes = [f"- **Incomplete:** {_text(line)}" for line in gaps(board)]
        notes += [f"- {_text(line)}" for line in caveats(board, gold=gold and not results.sealed)]
        blocks += [
            f"### {_text(board.title)}" if len(results.boards) > 1 else "",
            f"**{_text(conclusion.headline)}.** {label}{_text(conclusion.evidence)}",
            "\n".join(f"| {' | '.join(row)} |" for row in _leaderboard(board)),
            "\n".join(notes),
            *(
                f"{_text(name)}: `{' '.join(text.replace('`', ' ').split())}`"
                for text, name in board.signatures.items()
            ),
        ]
    blocks.append("Scores are percentages, with 95% intervals over tasks.")
    write_text(out, "\n\n".join(filter(None, blocks)) + "\n")


def write_scores(folder: Path, out: Path) -> None:
    """One row for each answer, and one for each task that has none. It holds no gold and no answer's text."""
    systems = find_systems(folder)
    metrics = list(dict.fromkeys(name for one in systems for grade in one.grades_as(Outcome) for name in grade.metrics))
    header = ["system", "task_id", "repeat", "status", "kind", *FACETS, *metrics, "stage", "stop", *_USAGE, "signature"]
    write_sheet(out, header, ([_cell(row.get(name)) for name in header] for one in systems for row in _rows(one)))


def _rows(system: SavedSystem) -> Iterator[dict[str, object]]:
    facets, answered = system.scoring.facets, set()
    shared: dict[str, object] = {"system": system.name, "signature": str(system.scoring.signature)}

    def about(task: str, status: str) -> dict[str, object]:
        known = facets.get(task, {})
        return shared | {"task_id": task, "status": status} | {name: known.get(name) for name in ("kind", *FACETS)}

    for grade in system.grades_as(Outcome):
        answered.add(grade.task_id)
        row = about(grade.task_id, "failed" if grade.failure else "graded") | grade.metrics
        usage = grade.usage.model_dump(include=set(_USAGE)) if grade.usage else {}
        yield row | {"repeat": grade.repeat, "stage": grade.stage, "stop": grade.stop} | usage
    yield from (about(task, "missing") for task in facets if task not in answered)


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _leaderboard(board: Board) -> Iterator[Sequence[str]]:
    ranked = board.ranked
    others = BESIDE[board.kind]
    header = [
        "System",
        metric_name(board.metric) + ", common tasks" * board.uneven,
        *["Lead over the next"] * ranked,
        *map(metric_name, others),
        "Graded",
    ]
    yield header
    yield ["---"] * len(header)
    for entry in board.entries:
        place, metrics = entry.place, entry.standing.metrics
        lead = ""
        if place and place.p_value is not None:
            lead = f"{'established' if place.apart else 'not established'} ({p_value(place.p_value)})"
        yield [
            _text(entry.name),
            _estimate(entry.score),
            *[lead] * ranked,
            *(_estimate(metrics.get(name)) for name in others),
            f"{len(entry.scores):,} of {len(entry.asked):,}",
        ]


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return percent(None)
    return percent(estimate.value) + (span(estimate) and f" ({span(estimate)})")


def _text(text: str) -> str:
    """Text that makes no markup, link or image. A zero-width space keeps a name from mentioning a person."""
    return re.sub(r"[\\`*_\[\]<>|~&#$]|:(?=//)", r"\\\g<0>", " ".join(text.split())).replace("@", "@\u200b")
