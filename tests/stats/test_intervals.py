import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from transect.stats.intervals import mean_interval, wilson
from transect.stats.paired import MIN_TASKS, all_pairs, holm, paired_difference, sign_flip_p

scores = st.lists(st.floats(0, 1), min_size=2, max_size=40)


@pytest.mark.parametrize(("successes", "n"), [(0, 100), (1, 100), (7, 12), (12, 12)])
def test_wilson_matches_statsmodels(successes, n):
    estimate = wilson(successes, n)
    assert (estimate.low, estimate.high) == pytest.approx(proportion_confint(successes, n, method="wilson"))


def test_one_task_has_no_interval():
    for estimate in (wilson(1, 1), mean_interval([0.4]), paired_difference([0.2], [0.6]).estimate):
        assert (estimate.low, estimate.high) == (None, None)


def test_equal_scores_still_leave_room():
    assert mean_interval([0.0] * 100).high == pytest.approx(wilson(0, 100).high)
    assert mean_interval([0.5] * 3).low < 0.3


def test_mid_scale_the_interval_is_students():
    values = np.random.default_rng(1).beta(5, 5, 100)
    estimate = mean_interval(values)
    assert (estimate.low, estimate.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=5e-4)


@pytest.mark.parametrize(("a", "b"), [(7, 3), (0.3, 0.9)])
def test_coverage_at_100_tasks(a, b):
    draws = np.random.default_rng(2).beta(a, b, (2000, 100)).tolist()
    covered = [estimate.low <= a / (a + b) <= estimate.high for estimate in map(mean_interval, draws)]
    assert 0.93 <= np.mean(covered) <= 0.97


def test_coverage_of_a_rare_success():
    covered = [wilson(k, 100).low <= 0.01 <= wilson(k, 100).high for k in range(101)]
    assert stats.binom.pmf(range(101), 100, 0.01) @ covered >= 0.90


@given(scores)
def test_an_interval_holds_its_mean_and_stays_in_range(values):
    estimate = mean_interval(values)
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1


@pytest.mark.parametrize(("n", "tolerance"), [(9, 1e-9), (40, 0.02), (1200, 0.02)])
def test_sign_flip_matches_scipy(n, tolerance):
    rng = np.random.default_rng(n)
    a, b = rng.integers(0, 5, (2, n)) / 4
    oracle = stats.permutation_test((b - a,), np.mean, permutation_type="samples", n_resamples=9999, rng=0)
    assert sign_flip_p(a, b) == pytest.approx(oracle.pvalue, abs=tolerance)


@given(scores)
def test_a_system_against_itself(values):
    result = paired_difference(values, values)
    assert (result.p_value, result.verdict, result.estimate.low, result.estimate.high) == (1, "unclear", 0, 0)


def test_five_wins_are_not_enough_and_six_are():
    assert paired_difference([0] * 50, [1] * 5 + [0] * 45).verdict == "unclear"
    assert paired_difference([0] * 50, [1] * 6 + [0] * 44).verdict == "better"
    assert paired_difference([1] * 6, [0] * 6).verdict == "worse"


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=2, max_size=30))
def test_neither_order_of_tasks_nor_of_systems_changes_p(pairs):
    a, b = zip(*pairs, strict=True)
    assert sign_flip_p(a, b) == sign_flip_p(a[::-1], b[::-1]) == sign_flip_p(b, a)


def test_the_interval_agrees_with_the_verdict():
    rng = np.random.default_rng(3)
    verdicts = set()
    for n in (3, 6, 10, 14) * 25:
        a = rng.uniform(0.2, 0.6, n)
        result = paired_difference(a, a + rng.normal(0.05, 0.08, n))
        verdicts.add(result.verdict)
        assert (result.verdict == "unclear") == (result.estimate.low <= 0 <= result.estimate.high)
    assert {"better", "unclear"} <= verdicts


def test_the_detectable_difference_is_found_four_times_in_five():
    from statsmodels.stats.power import TTestPower

    gaps = np.random.default_rng(4).normal(0, 0.1, 60)
    result = paired_difference([0.5] * 60, 0.5 + gaps)
    assert TTestPower().power(result.detectable / gaps.std(ddof=1), 60, 0.05) == pytest.approx(0.8, abs=0.005)


def test_holm_matches_statsmodels():
    p_values = [0.01, 0.04, 0.03, 0.005, 0.9, 0.03]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_min_tasks_is_the_fewest_that_can_give_a_verdict():
    verdicts = [paired_difference([0] * tasks, [1] * tasks).verdict for tasks in (MIN_TASKS - 1, MIN_TASKS)]
    assert verdicts == ["unclear", "better"]


def test_all_pairs_are_corrected_together():
    tests = all_pairs({"mid": [0.5] * 7, "low": [0.25] * 7, "high": [1.0] * 7})
    assert {pair: (test.difference, test.p_value, test.verdict) for pair, test in tests.items()} == {
        ("mid", "low"): (-0.25, 3 * 2 / 2**7, "worse"),
        ("mid", "high"): (0.5, 3 * 2 / 2**7, "better"),
        ("low", "high"): (0.75, 3 * 2 / 2**7, "better"),
    }
