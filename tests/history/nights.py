"""Nightly results of a made-up agent, scored by the real scorer."""

import random

from tests.standins.benchmarks import wide_task, write_benchmark
from transect import score_answers
from transect.tables.render import to_markdown

HEADER = ("Tree", "Age", "Country")
TREES = ("Ash", "Birch", "Cedar", "Elm", "Fir", "Larch", "Maple", "Oak", "Pine", "Yew")
ROWS = tuple((tree, str(100 + 40 * at), ("France", "Japan")[at % 2]) for at, tree in enumerate(TREES))
CATEGORIES = ("parks", "forests", "gardens")
TASKS = [wide_task(f"t{n}", ROWS, HEADER, category=CATEGORIES[n % 3], tier=("EASY", "HARD")[n % 2]) for n in range(30)]
PARKS = {task.id for task in TASKS if task.category == "parks"}
FLAKY = "t4"


def reply(task, night, rng):
    """A tenth of the ages are wrong. From night 7, so are most countries of parks. FLAKY often has no table."""
    if task.id == FLAKY and night in (2, 5, 6, 9):
        return "The search failed."
    rows = [[tree, "1" if rng.random() < 0.1 else age, country] for tree, age, country in ROWS]
    if night >= 7 and task.id in PARKS:
        for row in rows[:6]:
            row[2] = "Peru"
    return to_markdown(HEADER, rows)


def write_nights(folder):
    """Write folder/nights/night-N/agent for ten nights, and return folder/nights."""
    bench, rng = write_benchmark(folder / "bench", *TASKS), random.Random(0)
    for night in range(1, 11):
        answers = [{"task_id": task.id, "response": reply(task, night, rng)} for task in TASKS]
        score_answers(bench, {"agent": answers}, out=folder / "nights" / f"night-{night}")
    return folder / "nights"
