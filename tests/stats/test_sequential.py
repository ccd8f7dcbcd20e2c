import numpy as np
import pytest
from scipy import stats

from tests.standins.looks import POPULATIONS, finds_a_difference, replay
from transect.stats.paired import paired_difference
from transect.stats.sequential import early_difference, plan_looks, seeded_order, stop_reason


def test_the_looks_for_100_tasks_and_for_too_few():
    assert [look.tasks for look in plan_looks(100)] == [15, 25, 35, 50, 70, 100]
    assert [(look.tasks, look.level) for look in plan_looks(8)] == [(8, 0.05)]


def test_any_number_of_tasks_has_rising_looks_that_can_each_decide():
    for tasks in range(1, 400):
        *early, last = looks = plan_looks(tasks)
        assert last.tasks == tasks and [look.tasks for look in looks] == sorted({look.tasks for look in looks})
        assert all(2 / 2**look.tasks < look.level for look in early)


@pytest.mark.parametrize("tasks", [12, 37, 100, 5000])
def test_the_levels_together_stay_under_five_percent(tasks):
    sizes, levels = np.array([(look.tasks, look.level) for look in plan_looks(tasks)]).T
    steps = np.random.default_rng(0).normal(size=(200_000, len(sizes))) * np.sqrt(np.diff(sizes, prepend=0))
    alarms = (np.abs(steps.cumsum(axis=1)) / np.sqrt(sizes) > stats.norm.isf(levels / 2)).any(axis=1)
    assert 0.03 < alarms.mean() < 0.05


@pytest.mark.parametrize("population", ["continuous", "sparse, 80% zeros", "yes or no, 50%"])
def test_equal_systems_rarely_raise_an_alarm(population):
    rng = np.random.default_rng(0)
    alarms = sum(finds_a_difference(*POPULATIONS[population](rng, 30)) for _ in range(300))
    assert alarms <= stats.binom.ppf(0.95, 300, 0.05)


def test_a_few_ties_do_not_show_that_b_is_within_the_margin():
    """If B loses 5% of the tasks, the chance that it passes a 5-point margin at each early look is known exactly."""
    chance = 0.0
    for look in plan_looks(100)[:-1]:
        for lost in range(4):
            a, b = [1.0] * look.tasks, [0.0] * lost + [1.0] * (look.tasks - lost)
            if stop_reason(early_difference(a, b, look.level, a), 0.05):
                chance += stats.binom.pmf(lost, look.tasks, 0.05)
    assert chance < 0.025
    assert replay([1] * 100, [1] * 100, 0.1)[::2] == (50, "within-margin")


@pytest.mark.parametrize("population", ["continuous", "sparse, 80% zeros", "yes or no, the same answers"])
def test_a_system_that_loses_just_the_margin_rarely_passes_early(population):
    rng, margin, passed = np.random.default_rng(0), 0.08, 0
    mean = POPULATIONS[population](rng, 10_000)[1].mean()
    for _ in range(60):
        a, b = POPULATIONS[population](rng, 40)
        tasks, _, reason = replay(a, b * (rng.random(40) >= margin / mean), margin)
        passed += tasks < 40 and reason != "worse"
    assert passed <= 3


def test_a_small_sure_loss_goes_on_until_it_is_shown_to_be_within_the_margin():
    a, b = [0.6] * 100, [0.59] * 100
    assert replay(a, b)[::2] == (15, "worse")
    assert replay(a, b, 0.005)[::2] == (15, "worse")
    assert replay(a, b, 0.1)[::2] == (35, "within-margin")


def test_the_interval_and_the_scaled_p_value_agree_with_the_verdict():
    rng, verdicts = np.random.default_rng(0), set()
    for shift in np.linspace(-0.2, 0.2, 15):
        a = rng.uniform(0.3, 0.7, 14)
        b = a + shift + rng.normal(0, 0.08, 14)
        found = early_difference(a.tolist(), b.tolist(), 0.004, a.tolist())
        assert (found.p_value < 0.05) == (paired_difference(a, b).p_value < 0.004)
        assert (found.verdict == "unclear") == (found.estimate.low <= 0 <= found.estimate.high)
        verdicts.add(found.verdict)
    assert len(verdicts) == 3


def test_the_order_depends_on_the_seed_and_not_on_the_file():
    ids = [f"t{n}" for n in range(30)]
    assert seeded_order(ids, 0) == seeded_order(ids[::-1], 0) != seeded_order(ids, 1)
