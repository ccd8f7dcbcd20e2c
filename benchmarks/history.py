"""Ten simulated nights with a regression in one slice and one flaky task: are both named, and nothing else?

The scores are drawn, and saved as results folders. `history` and `compare --by` then read them as they read any.
"""

import argparse
import math
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from transect.history.timeline import read_history
from transect.records import Grade, Signature
from transect.score.compare import compare
from transect.store.journal import to_line
from transect.store.results import GRADES, SavedSystem, Scoring, write_scoring

NIGHTS = 10
FIRST_BAD_NIGHT = 7
CATEGORIES = ("sports", "places", "science", "history")
SLICE = ("category", CATEGORIES[0])
FLAKY = "t1"  # outside the slice


@dataclass(frozen=True)
class Scenario:
    """A task has 8 to 40 rows. Each is right with the task's own chance, which also drifts from night to night."""

    tasks: int = 60
    skill: float = 1.5  # in logits
    drift: float = 0.3  # in logits
    loss: float = 0.5  # the share of its right rows that the slice loses
    flaky: bool = True  # FLAKY scores 0 on three of the nights from 2 to 9


SCENARIOS = {
    "60 tasks, the slice loses half": Scenario(),
    "100 tasks, it loses a quarter": Scenario(tasks=100, loss=0.25),
    "60 tasks, it loses a quarter": Scenario(loss=0.25),
    "60 steady tasks, it loses half": Scenario(skill=3, drift=0.1),
    "60 noisy tasks, it loses half": Scenario(skill=0.5, drift=0.6),
    "100 tasks, nothing planted": Scenario(tasks=100, loss=0, flaky=False),
}


def write_nights(folder: Path, scenario: Scenario, rng: random.Random) -> list[Path]:
    facets = {
        f"t{n}": {"kind": "wide", "category": CATEGORIES[n % 4], "tier": rng.choice(("EASY", "MEDIUM", "HARD"))}
        for n in range(scenario.tasks)
    }
    tasks = {task: (rng.randint(8, 40), rng.gauss(scenario.skill, 0.7)) for task in facets}
    bad_nights = rng.sample(range(2, NIGHTS), 3) if scenario.flaky else ()
    signature = Signature(benchmark="simulated", scorer="simulated")
    scoring = Scoring(system="agent", benchmark="", benchmark_size=len(facets), signature=signature, facets=facets)
    nights = [folder / f"night-{night}" / "agent" for night in range(1, NIGHTS + 1)]
    for night, path in enumerate(nights, 1):
        grades = []
        for task, (rows, skill) in tasks.items():
            chance = 1 / (1 + math.exp(-rng.gauss(skill, scenario.drift)))
            if night >= FIRST_BAD_NIGHT and facets[task]["category"] == SLICE[1]:
                chance *= 1 - scenario.loss
            if task == FLAKY and night in bad_nights:
                chance = 0
            score = sum(rng.random() < chance for _ in range(rows)) / rows
            grades.append(Grade(task_id=task, kind="wide", metrics={"row_f1": score}))
        path.mkdir(parents=True, exist_ok=True)
        write_scoring(path, scoring)
        (path / GRADES).write_bytes(b"".join(map(to_line, grades)))
    return nights


def trial(nights: list[Path], scenario: Scenario) -> dict[str, bool]:
    (series,) = read_history(nights).series
    before, after = (SavedSystem(path) for path in nights[FIRST_BAD_NIGHT - 2 : FIRST_BAD_NIGHT])
    bad_night = series.versions[FIRST_BAD_NIGHT - 1].label
    planted = {("slice", bad_night, *SLICE, "worse"), ("compare", *SLICE, "worse")} if scenario.loss else set()
    planted |= {("flaky", FLAKY)} if scenario.flaky else set()

    named: set[tuple[str, ...]] = {("flaky", task.task_id) for task in series.flaky}
    for version in series.versions:
        named |= {("slice", version.label, one.field, one.value, one.verdict) for one in version.slices}
        is_planted = scenario.loss and version.label == bad_night
        if version.change and version.change.verdict != "unclear" and not is_planted:
            named.add(("change", version.label))
    slices = compare(before, after, by=["category"]).slices
    named |= {("compare", one.field, one.value, one.verdict) for one in slices if one.verdict != "unclear"}
    in_slice = {task for task, facets in after.scoring.facets.items() if facets["category"] == SLICE[1]}
    named |= {("fails", one.task_id) for one in series.newly_failing if not (scenario.loss and one.task_id in in_slice)}
    return {
        "just what was planted": named == planted,
        **{f"{name[0]} found": name in named for name in sorted(planted)},
        **{f"false {name[0]}": True for name in named - planted},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    for title, scenario in SCENARIOS.items():
        counts: Counter[str] = Counter()
        with tempfile.TemporaryDirectory() as folder:
            for seed in range(options.seeds):
                counts.update(trial(write_nights(Path(folder), scenario, random.Random(seed)), scenario))
        print(f"{title}, of {options.seeds}: {', '.join(f'{name} {int(n)}' for name, n in counts.items())}", flush=True)


if __name__ == "__main__":
    main()
