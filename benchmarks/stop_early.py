"""`eval --stop-early`, replayed on every pair of DRACO's complete runs and on simulated systems."""

import json
from itertools import combinations

import numpy as np

from benchmarks.measure import parser
from tests.standins.looks import POPULATIONS, finds_a_difference, replay
from transect.stats.paired import paired_difference
from transect.stats.sequential import seeded_order


def complete_runs(data):
    """Each run's stored scores, which `benchmarks.draco` reproduces from the verdicts."""
    runs = json.loads((data / "draco/stored-scores.json").read_text())
    most = max(map(len, runs.values()))
    return [scores for scores in runs.values() if len(scores) == most]


def draco(runs, seeds):
    rows = []
    for a, b in combinations(runs, 2):
        full = paired_difference(list(a.values()), [b[task] for task in a])
        for seed in range(seeds):
            order = seeded_order(a, seed)
            tasks, found, _ = replay([a[task] for task in order], [b[task] for task in order])
            sizes = abs(full.estimate.value), abs(found.estimate.value)
            opposite = {found.verdict, full.verdict} == {"better", "worse"}
            rows.append((seed, tasks, full.verdict != "unclear", found.verdict == full.verdict, opposite, *sizes))
    seed, tasks, differs, agrees, opposite, gap, early_gap = map(np.array, zip(*rows, strict=True))
    for name, chosen in ((f"{seeds} orders", seed >= 0), ("the default order", seed == 0)):
        orders, large, stopped = len(set(seed[chosen])), chosen & (gap >= 0.05), chosen & (tasks < len(runs[0]))
        print(f"{chosen.sum() // orders} pairs, {name}")
        print(f"  {(chosen & differs).sum() // orders} that differ: {tasks[chosen & differs].mean():.1f} tasks")
        print(f"  {large.sum() // orders} with a gap of 5 points or more: {tasks[large].mean():.1f} tasks")
        print(f"  the full run's verdict: {agrees[chosen].mean():.1%}; the opposite: {opposite[chosen].sum()} times")
        print(f"  an early stop overstates the gap by {100 * (early_gap - gap)[stopped].mean():.2f} points")


def swapped(runs):
    """Equal systems with real scores: two runs, exchanged on a random half of the tasks."""

    def draw(rng, tasks):
        one, other = rng.choice(len(runs), 2, replace=False)
        pairs = np.array([(score, runs[other][task]) for task, score in runs[one].items()])
        return rng.permuted(rng.choice(pairs, tasks, replace=False), axis=1).T

    return draw


def false_alarms(populations, trials):
    print(f"False alarms on equal systems, of {trials:,} trials")
    for name, draw in populations.items():
        rates = []
        for tasks in (30, 100):
            rng = np.random.default_rng(0)
            alarms = sum(finds_a_difference(*draw(rng, tasks)) for _ in range(trials))
            rates.append(f"{alarms / trials:.1%} at {tasks} tasks")
        print(f"  {name}: {', '.join(rates)}")


def margins(populations, trials, margin=0.05):
    print(f"B passes a margin of {100 * margin:g} points at 100 tasks, of {trials:,} trials")
    for name, draw in populations.items():
        rng = np.random.default_rng(0)
        mean = np.mean([draw(rng, 100)[1] for _ in range(1000)])
        early = ever = plain = 0
        for _ in range(trials):
            a, b = draw(rng, 100)
            b = b * (rng.random(100) >= margin / mean)  # B loses whole tasks, by just the margin on average
            tasks, _, reason = replay(a, b, margin)
            passed = reason in ("better", "within-margin")
            early, ever = early + (passed and tasks < 100), ever + passed
            plain += paired_difference(a, b).estimate.low >= -margin
        equal = [replay(*draw(rng, 100), margin) for _ in range(trials // 5)]
        passes = np.mean([one.reason in ("better", "within-margin") for one in equal])
        print(f"  {name}: wrongly {ever / trials:.1%}, {early / trials:.1%} early; a plain run {plain / trials:.1%}")
        print(f"    an equal B passes {passes:.0%}, after {np.mean([one.tasks for one in equal]):.0f} tasks")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=10)
    options.add_argument("--trials", type=int, default=2000)
    options = options.parse_args()
    runs = complete_runs(options.data)
    populations = {"DRACO's runs, exchanged": swapped(runs), **POPULATIONS}
    draco(runs, options.seeds)
    false_alarms(populations, options.trials)
    margins(populations, options.trials // 4)
