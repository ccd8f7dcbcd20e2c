"""Figures on short answers: what became of them, and how far their stated confidence can be trusted."""

from transect.page.markup import Child, Html, h, join, user_text
from transect.report.boards import Board
from transect.report.charts import bar_table, figure, number, table
from transect.report.formatting import percent
from transect.score.estimates import estimate

_OUTCOMES = {"right": "Right", "wrong": "Wrong", "blank": "Not attempted"}


def outcome_figure(board: Board) -> Html | None:
    """The shares of right, wrong and not attempted answers."""
    shares = {}
    for entry in board.entries:
        tasks = [entry.tally.graded[task] for task in entry.scores]
        by_outcome = {
            "right": [task["accuracy"] for task in tasks],
            "wrong": [task["attempted"] - task["accuracy"] for task in tasks],
            "blank": [1 - task["attempted"] for task in tasks],
        }
        shares[entry.name] = {name: estimate("accuracy", values) for name, values in by_outcome.items() if values}
    return bar_table("Wrong against not attempted", _OUTCOMES, shares, "A set is right only if it is exactly the gold.")


def confidence_figures(board: Board) -> list[Html | None]:
    """Each system's calibration, and its accuracy at each level of confidence."""
    stated = {entry.name: found for entry in board.entries if (found := entry.standing.confidence)}
    if not stated:
        return []
    rows: list[list[Child]] = [
        [
            user_text(name),
            f"{one.answers:,}",
            *map(percent, (one.confidence, one.accuracy, one.error)),
            number(one.brier),
        ]
        for name, one in stated.items()
    ]
    summary = table(
        ["System", "Answers", "Confidence", "Accuracy", "Calibration error", "Brier score"], rows, "stacked"
    )
    note = "Over the answers that state one. The error is the mean gap in ten equally wide bins. Lower is better."

    ranges = sorted({(each.low, each.high) for one in stated.values() for each in one.bins})
    by_range: list[list[Child]] = []
    for name, one in stated.items():
        cells = {
            each.low: join(h("b", percent(each.accuracy)), " ", h("small", f"of {each.answers:,}")) for each in one.bins
        }
        by_range.append([user_text(name), *(cells.get(low, h("span.muted", "–")) for low, _ in ranges)])
    headers = ["System", *(f"{100 * low:.0f}–{100 * high:.0f}" for low, high in ranges)]
    return [
        figure("Stated confidence", summary, note, full_width=True),
        figure(
            "Accuracy by stated confidence",
            table(headers, by_range),
            "A calibrated system's accuracy lies in each column's range.",
            full_width=True,
        ),
    ]
