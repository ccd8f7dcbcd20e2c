"""A fifth of DRACO's criteria, selected on ten saved runs and tested on the six others."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from transect.audit.calibrate import METHODS, fidelity_table
from transect.formats.benchmarks import load_benchmark
from transect.formats.verdicts import read_verdicts
from transect.rubrics.calibration import TaskVerdicts, link, select
from transect.rubrics.fidelity import fidelity


def load(data: Path) -> list[TaskVerdicts]:
    tasks = load_benchmark(data / "draco" / "test.jsonl").tasks
    runs = defaultdict(dict)
    for path in sorted((data / "draco-verdicts").glob("*.jsonl")):
        for system, _, verdict in read_verdicts(path):
            runs[system][verdict.task_id, verdict.criterion_id] = verdict.met
    complete = [run for run in runs.values() if len(run) == sum(len(task.gold.criteria) for task in tasks)]
    found = []
    for task in tasks:
        met = np.array([[run[task.id, criterion.id] for criterion in task.gold.criteria] for run in complete], float)
        found.append(
            TaskVerdicts(task.gold, np.arange(len(met)), met, 0 * met, np.zeros(len(met)), np.ones(met.shape[1]))
        )
    return found


def variances(tasks, _):
    return [task.met.var(0) * task.worth**2 for task in tasks]


def random_priorities(tasks, rng):
    return [rng.random(len(task.cost)) for task in tasks]


def baseline(priorities, *, linked):
    def method(tasks, budget, rng):
        rubrics = link(tasks, select(tasks, priorities(tasks, rng), budget, even=False, anchored=linked))
        return rubrics if linked else [rubric.replace(link=None) for rubric in rubrics]

    return method


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds draco/ and draco-verdicts/")
    parser.add_argument("--splits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tasks = load(options.data)
    total = sum(len(task.cost) for task in tasks)
    methods = METHODS | {
        "highest variance": baseline(variances, linked=True),
        "random, no link": baseline(random_priorities, linked=False),
        "highest variance, no link": baseline(variances, linked=False),
    }
    measured = fidelity(tasks, round(total / 5), methods, splits=options.splits, seed=options.seed)
    table = fidelity_table(measured)
    print(f"{len(tasks[0].systems)} runs, {round(total / 5)} of {total} criteria. {table.note}")
    for row in (table.headers, *table.rows):
        print(
            f"{row[0]:26}",
            *(cell.rjust(len(header)) for cell, header in zip(row[1:], table.headers[1:], strict=True)),
            sep="  ",
        )
    error = measured["calibrated"].rank_correlation_error
    print(f"Standard error of the calibrated rank correlation over splits: {error:.3f}")


if __name__ == "__main__":
    main()
