"""DRACO's stored scores from their verdicts, three comparisons, and the coverage of the intervals."""

import json
import tempfile

import numpy as np
from scipy import stats

from benchmarks.measure import parser
from transect import compare_systems, score_answers
from transect.stats.intervals import mean_interval, wilson
from transect.stats.paired import paired_difference

TASKS = 100


def reproduce(data, results):
    stored = json.loads((data / "draco/stored-scores.json").read_text())
    ours = {(row["system"], row["task_id"]): row["score"] for row in results.rows()}
    gaps = [abs(ours[run, task] - score) for run, scores in stored.items() for task, score in scores.items()]
    print(f"{len(gaps)} stored scores of {len(stored)} runs: the largest gap is {max(gaps):.1e}")
    for system in results.leaderboard().systems:
        print(f"  {system.name}: {100 * system.metrics['score'].value:.2f} on {system.graded} tasks")
    for other in ("opus", "kimi", "minimax"):
        result = compare_systems(results[other], results["minimax"])
        value, low, high = (100 * x for x in (result.difference.value, result.difference.low, result.difference.high))
        print(f"minimax - {other}: {value:+.2f} [{low:+.2f}, {high:+.2f}], p = {result.p_value:.4f}, {result.verdict}")


def coverage(name, population, interval, trials, rng):
    truth = population.mean()
    estimates = (interval(rng.choice(population, TASKS).tolist()) for _ in range(trials))
    print(f"  {name}: {np.mean([estimate.low <= truth <= estimate.high for estimate in estimates]):.1%} of {trials}")


def difference(gaps):
    return paired_difference([0.0] * len(gaps), gaps).estimate


def simulate(results):
    rng = np.random.default_rng(0)
    opus, minimax = (np.array([row["score"] for row in results[name].rows()]) for name in ("opus", "minimax"))
    print(f"Coverage of 95% intervals at {TASKS} tasks")
    coverage("mean, drawn from opus's task scores", opus, mean_interval, 10_000, rng)
    coverage("mean, skewed: Beta(0.3, 3)", rng.beta(0.3, 3, 100_000), mean_interval, 10_000, rng)
    sparse = rng.beta(1, 3, 100_000) * (rng.random(100_000) < 0.2)
    coverage("mean, 80% zeros", sparse, mean_interval, 10_000, rng)
    coverage("mean, 95% zeros", sparse * (rng.random(100_000) < 0.25), mean_interval, 10_000, rng)
    coverage("difference, drawn from minimax - opus", minimax - opus, difference, 2_000, rng)
    for name, wins, losses in (("6% won, 3% lost", 6, 3), ("2% lost", 0, 2)):
        gaps = np.array([1.0] * wins + [-1.0] * losses + [0.0] * (100 - wins - losses))
        coverage(f"difference in success, {name}, the rest tied", gaps, difference, 1_000, rng)
    for rate in (0.01, 0.2):
        covered = [wilson(k, TASKS).low <= rate <= wilson(k, TASKS).high for k in range(TASKS + 1)]
        print(f"  success rate of {rate:.0%}: {stats.binom.pmf(range(TASKS + 1), TASKS, rate) @ covered:.1%} (exact)")


if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as out:
        results = score_answers(data / "draco", verdicts=sorted(data.glob("draco-verdicts/*.jsonl")), out=out)
        reproduce(data, results)
        simulate(results)
