"""Seeded simulations of the audit: do corrected intervals cover, and are planted biases, and only those, flagged?"""

import argparse
import random
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from transect.audit.bias import bias_findings
from transect.audit.human_agreement import VerdictWithLabel, bias_effects
from transect.audit.pairwise.audit import audit_pairs
from transect.audit.pairwise.files import Pair, Preference
from transect.records import Criterion, Rubric
from transect.review.sampling import DrawableAnswer, draw_units, report_steps
from transect.stats.intervals import mean_interval
from transect.stats.ppi import LabelledVerdict, combine, correct
from transect.store.labels import AnswerSnapshot, SampleItem

BIASES = ("position", "length", "own-family", "leniency")
_UNIT = (SampleItem(item="", said=True),)


@dataclass(frozen=True)
class Scenario:
    """Tasks differ in how hard they are, and in how often the judge errs on them."""

    tasks: int = 100
    labels: int = 200
    skill: float = 0.4  # in logits
    over: float = 0.25  # the judge credits what a person would not
    under: float = 0.05
    severe: float = 0.1  # the share of tasks with a negative criterion that outweighs all positive ones
    filled: float = 1.0  # the share of the sheet that is labelled
    evenness: float = 2  # the gamma shape of the reports' error rates: under 1, a few reports hold most errors


SCENARIOS = {
    "lenient judge": Scenario(),
    "harsh judge": Scenario(over=0.04, under=0.2),
    "nearly right judge": Scenario(over=0.06, under=0.02),
    "weak system, often clamped": Scenario(skill=-1.2, severe=0.4),
    "25 labels": Scenario(labels=25),
    "25 labels, bunched errors": Scenario(labels=25, evenness=0.3),
    "50 labels, bunched errors": Scenario(labels=50, evenness=0.3),
    "100 labels, bunched errors": Scenario(labels=100, evenness=0.3),
    "60 labels": Scenario(labels=60),
    "600 labels": Scenario(labels=600),
    "30 tasks": Scenario(tasks=30, labels=120),
    "half-filled sheet": Scenario(filled=0.5),
}


def _logistic(x):
    return 1 / (1 + np.exp(-x))


def _weights(scenario: Scenario, tasks: int, rng) -> np.ndarray:
    weights = np.hstack([rng.choice([3, 5, 8, 10, 20], (tasks, 26)), -rng.choice([10, 15, 20], (tasks, 4))])
    weights[rng.random(tasks) < scenario.severe, -1] = -300
    return weights


def _truth(scenario: Scenario, weights: np.ndarray, ease: np.ndarray, rng) -> np.ndarray:
    logits = np.where(weights > 0, scenario.skill + ease, -2 - ease / 2)
    return rng.random(weights.shape) < _logistic(logits)


def _score(weights: np.ndarray, met: np.ndarray) -> np.ndarray:
    return np.clip((weights * met).sum(1) / np.maximum(weights, 0).sum(1), 0, 1)


def population_score(scenario: Scenario) -> float:
    rng = np.random.default_rng(10**6)
    weights = _weights(scenario, 200_000, rng)
    return float(_score(weights, _truth(scenario, weights, rng.normal(size=(len(weights), 1)), rng)).mean())


def trial(scenarios: list[Scenario], seed: int):
    """One benchmark, sampled as `audit sample` does. For each system: its corrected score, and the judge's scores."""
    rng, scenario = np.random.default_rng(seed), scenarios[0]
    weights, ease = _weights(scenario, scenario.tasks, rng), rng.normal(size=(scenario.tasks, 1))
    criteria = {(i, w): Criterion(id=str(i), text="", weight=w) for i in range(30) for w in set(weights[:, i].tolist())}
    rubrics = [Rubric(criteria=tuple(criteria[each] for each in enumerate(row))) for row in weights.tolist()]
    answers, wrong, judged = [], [], []
    for number, system in enumerate(scenarios):
        truth = _truth(system, weights, ease, rng)
        of_report = rng.gamma(system.evenness, 1 / system.evenness, (scenario.tasks, 1))
        rate = np.where(truth == (weights > 0), system.under, system.over) * of_report
        errors = rng.random(truth.shape) < rate
        wrong += errors.tolist()
        judged.append(_score(weights, truth ^ errors))
        for task, said in enumerate((truth ^ errors).tolist()):
            raw, steps, negative = report_steps(rubrics[task], {str(i): met for i, met in enumerate(said)})
            where = {"system": str(number), "task_id": str(task), "kind": "deep", "answer_hash": "", "task_hash": ""}
            answers.append(
                DrawableAnswer(AnswerSnapshot(**where, score=0, raw=raw, steps=steps, faults=negative), [_UNIT] * 30)
            )
    drawn = list(draw_units(answers, scenario.labels * len(scenarios), random.Random(seed)).items())
    drawn = drawn[: round(len(drawn) * scenario.filled)]
    found = []
    for number in range(len(scenarios)):
        first = number * scenario.tasks
        checks = [
            LabelledVerdict(index - first, item, chance, wrong[index][item])
            for index, chances in drawn
            if index // scenario.tasks == number
            for item, chance in chances.items()
        ]
        found.append(correct([each.snapshot.judged for each in answers[first : first + scenario.tasks]], checks))
    return found, judged


def coverage(scenario: Scenario, runs: int) -> tuple[float, float, float, float]:
    """The corrected interval's coverage, mean error and half-width, and the coverage of the judge's own."""
    truth, rows = population_score(scenario), []
    for seed in range(runs):
        (corrected,), (judged,) = trial([scenario], seed)
        ours, naive = corrected.estimate(), mean_interval(judged.tolist())
        rows.append(
            (
                ours.low <= truth <= ours.high,
                ours.value - truth,
                (ours.high - ours.low) / 2,
                naive.low <= truth <= naive.high,
            )
        )
    return tuple(np.mean(rows, 0))


def difference_coverage(runs: int) -> float:
    """B is the better system, but the judge is more lenient to A."""
    scenarios = [Scenario(skill=0.2, over=0.4), Scenario(skill=0.5, over=0.1)]
    truth = population_score(scenarios[1]) - population_score(scenarios[0])
    gaps = (combine(zip((-1, 1), trial(scenarios, seed)[0], strict=True)).estimate(floor=-1) for seed in range(runs))
    return fmean(gap.low <= truth <= gap.high for gap in gaps)


def pair_flags(bias: str, seed: int, items: int = 200, strength: float = 0.25) -> set[str]:
    """A judge that is right four times in five, and with chance `strength` follows its bias instead.

    People prefer the longer answer, and the judge's own family, 70% of the time: a fair judge does so too.
    """
    rng, pairs, verdicts = random.Random(seed), {}, []
    for number in map(str, range(items)):
        better, worse = rng.sample("ab", 2)
        longer, own = (better if rng.random() < 0.7 else worse for _ in range(2))
        texts = {side: "x" * (2 if side == longer else 1) for side in "ab"}
        pairs[number] = Pair(item_id=number, human=(better,), **texts, **{f"family_{own}": "acme"})
        view = better if rng.random() < 0.85 else worse  # most errors repeat in both orders
        for order in ("ab", "ba"):
            winner = view if rng.random() < 0.86 else rng.choice("ab")
            if bias != "fair" and rng.random() < strength:
                winner = {"position": order[0], "length": longer, "own-family": own}[bias]
            verdicts.append(Preference(item_id=number, judge="acme", family="acme", order=order, winner=winner))
    return {finding.check for finding in audit_pairs(pairs, verdicts).findings} & set(BIASES)


def criterion_flags(bias: str, seed: int, answers: int = 100, strength: float = 0.4) -> set[str]:
    """Four labels an answer. The fair judge errs on 8% of verdicts; a biased one also forgives `strength` of misses."""
    rng, checks = random.Random(seed), []
    for answer in range(answers):
        quality, sloppiness = rng.betavariate(3, 2.5), rng.gammavariate(2, 0.04)
        length, own = round(1000 * (quality + rng.random())), rng.random() < quality
        swayed = {"fair": False, "leniency": True, "length": length > 1050, "own-family": own}[bias]
        for item in range(4):
            due, negative = rng.random() < quality, rng.random() < 0.15
            given = (due != (rng.random() < sloppiness)) or (swayed and rng.random() < strength)
            checks.append(
                VerdictWithLabel(
                    "judge", str(answer // 2), item, given != negative, due != negative, negative, (), length, own
                )
            )
    return {finding.check for finding in bias_findings("judge", bias_effects(checks))} & set(BIASES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulations for each line")
    runs = parser.parse_args().runs
    print(f"Corrected score, {runs} runs each: coverage, mean error, half-width | coverage of the judge's own interval")
    for name, scenario in SCENARIOS.items():
        covered, error, half, naive = coverage(scenario, runs)
        print(f"  {name:28} {covered:6.1%} {100 * error:+5.2f} {100 * half:5.1f} | {naive:6.1%}", flush=True)
    print(f"  {'difference of two systems':28} {difference_coverage(runs):6.1%}")
    print("Judges flagged: for the planted bias, or a fair one for any")
    for title, flags, planted in (("200 pairs", pair_flags, BIASES[:3]), ("400 criteria", criterion_flags, BIASES[1:])):
        print(f"  {title:13} {'fair':11} {fmean(bool(flags('fair', seed)) for seed in range(runs)):6.1%}")
        for bias in planted:
            print(f"  {title:13} {bias:11} {fmean(bias in flags(bias, seed) for seed in range(runs // 5)):6.1%}")


if __name__ == "__main__":
    main()
