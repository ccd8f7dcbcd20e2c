"""A fifth of DRACO's criteria, selected on ten saved runs and tested on the six others."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from transect.audit.calibrate import METHODS, fidelity_table
from transect.formats.benchmarks import load_benchmark
from transect.formats.verdicts import read_verdicts
from transect.rubrics.calibration import TaskVerdicts, calibrate, link, select, variances
from transect.rubrics.fidelity import fidelity
from transect.rubrics.score import link_shift
from transect.stats.intervals import mean_interval, widened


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


def random_priorities(tasks, rng):
    return [rng.random(len(task.cost)) for task in tasks]


def unlinked(priorities):
    def method(tasks, budget, rng):
        rubrics = link(tasks, select(tasks, priorities(tasks, rng), budget, anchored=False))
        return [rubric.replace(link=None) for rubric in rubrics]

    return method


def coverage(tasks, budget, orders):
    """How often a held-out system's interval holds its full score, and its width, without and with the link's error.

    Each order lists the systems, and the first ten are calibrated on.
    """
    found = []
    full = np.array([task.scores() for task in tasks]).mean(0)
    for order in orders:
        rubrics = calibrate([task.only(order[:10].tolist()) for task in tasks], budget)
        short = np.array([task.scores(rubric) for task, rubric in zip(tasks, rubrics, strict=True)]).T
        error = np.hypot.reduce([rubric.link.error for rubric in rubrics]) / len(tasks)
        for system in order[10:]:
            shift = np.mean([link_shift(each.link, score) for each, score in zip(rubrics, short[system], strict=True)])
            plain = mean_interval(short[system].tolist())
            intervals = (plain, widened(plain, shift, error))
            found.append([(each.low <= full[system] <= each.high, each.high - each.low) for each in intervals])
    return np.mean(found, axis=0)


def held_out_orders(tasks, splits, rng):
    """Orders that hold out any six systems, and orders that hold out the weakest or the strongest few among them."""
    by_score = np.argsort(np.array([task.scores() for task in tasks]).mean(0))

    def ending_in(ranked, few):
        return np.concatenate([rng.permutation(ranked[few:]), ranked[:few]])

    return {
        "any": [rng.permutation(by_score) for _ in range(splits)],
        "weakest": [ending_in(by_score, rng.integers(2, 7)) for _ in range(splits)],
        "strongest": [ending_in(by_score[::-1], rng.integers(2, 7)) for _ in range(splits)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds draco/ and draco-verdicts/")
    parser.add_argument("--splits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tasks = load(options.data)
    total = sum(len(task.cost) for task in tasks)
    methods = METHODS | {
        "random, no link": unlinked(random_priorities),
        "highest variance, no link": unlinked(lambda tasks, _: variances(tasks)),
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
    for name, orders in held_out_orders(tasks, options.splits, np.random.default_rng(options.seed)).items():
        (before, narrow), (after, wide) = coverage(tasks, round(total / 5), orders)
        print(f"Held out, {name}: covered {after:.1%}, width {wide:.3f} (tasks alone: {before:.1%}, {narrow:.3f})")


if __name__ == "__main__":
    main()
