"""Small runs of benchmarks/audit_simulations.py, with bounds that fit their size."""

import pytest

from benchmarks import audit_simulations as simulations


def test_the_corrected_interval_covers_where_the_judges_own_does_not():
    covered, error, _, naive = simulations.coverage(simulations.Scenario(tasks=40, labels=120, over=0.4), 100)
    assert 0.9 <= covered < 1
    assert abs(error) < 0.015
    assert naive < 0.3


def test_the_interval_covers_when_a_few_reports_give_all_labels_and_hold_most_errors():
    covered, _, half_width, _ = simulations.coverage(simulations.Scenario(tasks=30, labels=40, evenness=0.3), 100)
    assert covered >= 0.9
    assert half_width < 0.25


@pytest.mark.parametrize(
    ("flags", "bias"),
    [(simulations.pair_flags, bias) for bias in ("position", "length", "own-family")]
    + [(simulations.criterion_flags, bias) for bias in ("leniency", "length", "own-family")],
)
def test_a_planted_bias_is_flagged(flags, bias):
    assert sum(bias in flags(bias, seed) for seed in range(5)) >= 4


@pytest.mark.parametrize("flags", [simulations.pair_flags, simulations.criterion_flags])
def test_a_fair_judge_is_seldom_flagged(flags):
    assert sum(bool(flags("fair", seed, 60)) for seed in range(100)) <= 9
