"""Each statistic against an independent library."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from nltk.metrics.agreement import AnnotationTask
from scipy import stats
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef
from statsmodels.formula.api import ols
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.inter_rater import cohens_kappa

from transect.stats import agreement
from transect.stats.effects import effect
from transect.stats.ppi import JudgedAnswer, LabelledVerdict, correct, draw
from transect.stats.variance import split_variance


def raters(seed, count=2, size=200, classes=3):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=size)
    return [np.where(rng.random(size) < 0.7, truth, rng.integers(classes, size=size)).tolist() for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_kappa_and_its_interval(seed):
    a, b = raters(seed)
    assert agreement.cohen_kappa(a, b) == pytest.approx(cohen_kappa_score(a, b))
    theirs, ours = cohens_kappa(pd.crosstab(a, b).to_numpy()), agreement.kappa_interval(a, b, range(200))
    assert (ours.low, ours.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.005)


def test_copies_within_a_cluster_do_not_narrow_kappa():
    a, b = raters(0)
    once, copied = (agreement.kappa_interval(a * n, b * n, list(range(200)) * n) for n in (1, 5))
    assert copied.low == pytest.approx(once.low, abs=0.005)


def test_perfect_agreement_on_a_dozen_items_is_not_certain():
    assert agreement.kappa_interval([0, 1] * 6, [0, 1] * 6, range(12)).low < 0.6


@pytest.mark.parametrize("seed", range(3))
def test_alpha_with_missing_labels(seed):
    rng = random.Random(seed)
    data = [
        (who, item, x)
        for who, row in enumerate(raters(seed, 4, 60))
        for item, x in enumerate(row)
        if rng.random() < 0.7
    ]
    units = [[x for _, item, x in data if item == wanted] for wanted in range(60)]
    assert agreement.krippendorff_alpha(units) == pytest.approx(AnnotationTask(data).alpha())


@pytest.mark.parametrize("counts", [(0, 0), (1, 0), (5, 5), (3, 12), (240, 200)])
def test_mcnemar(counts):
    assert agreement.mcnemar(*counts) == pytest.approx(their_mcnemar([[9, counts[0]], [counts[1], 9]]).pvalue)


def test_error_correlation_and_a_panels_size():
    errors = raters(1, 3, classes=2)
    phi = np.mean([matthews_corrcoef(errors[i], errors[j]) for i, j in ((0, 1), (0, 2), (1, 2))])
    assert agreement.error_correlation(errors) == pytest.approx(phi)
    assert agreement.effective_size(3, phi) == pytest.approx(1 / stats.zscore(errors, axis=1).mean(0).var())
    assert agreement.effective_size(3, -0.5) == 3


def test_rank_correlation_with_ties():
    a, b = raters(2, size=30, classes=6)
    assert agreement.rank_correlation(a, b) == pytest.approx(stats.spearmanr(a, b).statistic)


def test_what_the_data_cannot_define_is_none():
    assert agreement.cohen_kappa([], []) is None
    assert agreement.cohen_kappa([1, 1], [1, 1]) is None
    assert agreement.krippendorff_alpha([[1, 1], [0]]) is None
    assert agreement.pair_agreement([[1]]) is None
    assert agreement.error_correlation([[True, True], [True, False]]) is None
    assert effect([1, 0, 1], [1, 1, 1], range(3)) is None
    assert effect([1, 0] * 10, [1] * 20, range(20), [[2] * 20]) is None
    assert split_variance([[[0.5]]]) is None
    assert split_variance([[[0.5]], [[0.5]]]).shares == {}
    assert correct([JudgedAnswer("t", 0.5, [0.1] * 30)], [LabelledVerdict(0, i, 1, False) for i in range(30)]) is None


def test_effect_is_least_squares_and_mcnemar():
    y, x, z = np.random.default_rng(0).normal(size=(3, 50))
    assert effect(y, x, range(50), [z]).value == pytest.approx(OLS(y, np.c_[x, z]).fit().params[0])
    outcome = [1] * 20 + [-1] * 9 + [0] * 40
    theirs = their_mcnemar([[20, 20], [9, 20]], exact=False, correction=False).pvalue
    assert effect(outcome, [1] * 69, range(69)).p_value == pytest.approx(theirs)
    assert effect(outcome * 4, [1] * 276, list(range(69)) * 4).p_value == pytest.approx(theirs)


def test_variance_components():
    rng = np.random.default_rng(0)
    y = rng.normal(0, 3, (12, 1, 1)) + rng.normal(0, 2, (12, 3, 1)) + rng.normal(0, 1, (12, 3, 4))
    frame = pd.DataFrame([(t, r, value) for (t, r, _), value in np.ndenumerate(y)], columns=["t", "r", "y"])
    tasks, repeats, passes = anova_lm(ols("y ~ C(t) + C(t):C(r)", frame).fit())["mean_sq"]
    split = split_variance(y.tolist())
    assert (split.tasks, split.repeats, split.passes) == pytest.approx(
        ((tasks - repeats) / 12, (repeats - passes) / 4, passes)
    )
    assert sum(split.of_mean.values()) == pytest.approx(stats.sem(y.mean((1, 2))) ** 2)
    assert split.narrowing["tasks"] == pytest.approx(1 - 0.5**0.5)


def test_unbalanced_variance_components_find_the_planted_ones():
    rng = random.Random(0)

    def around(mean, spread):
        return [rng.gauss(mean, spread) for _ in range(rng.randint(1, 4))]

    split = split_variance([[around(answer, 1) for answer in around(rng.gauss(0, 3), 2)] for _ in range(4000)])
    assert (split.tasks, split.repeats, split.passes) == pytest.approx((9, 4, 1), rel=0.07)


def test_corrected_mean_is_the_regression_estimator_when_a_task_is_one_verdict():
    """There it is prediction-powered inference with the best weight on the judge."""
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.5
    said = truth ^ (rng.random(2000) < np.where(truth, 0.1, 0.3))
    answers = [JudgedAnswer(str(task), float(met), [-1 if met else 1]) for task, met in enumerate(said)]
    ours = correct(answers, [LabelledVerdict(i, 0, 0.15, said[i] != truth[i]) for i in range(300)]).estimate()
    fit = OLS(truth[:300] * 1.0, np.c_[np.ones(300), said[:300] - said.mean()]).fit(cov_type="HC2")
    assert ours.value == pytest.approx(fit.params[0])
    error = np.hypot(fit.bse[0], fit.params[1] * stats.sem(said))
    assert ours.high - ours.value == pytest.approx(1.96 * error, rel=0.03)


def test_a_sample_with_no_error_still_widens_the_interval():
    answers = [JudgedAnswer(str(task), 0.5, [-0.1] * 5 + [0.1] * 5) for task in range(40)]
    found = correct(answers, [LabelledVerdict(task, task % 10, 0.1, False) for task in range(40)]).estimate()
    assert found.value == pytest.approx(0.5)
    assert found.low < 0.46


def test_an_overturned_negative_criterion_counts_only_as_far_as_the_clamp_allows():
    answers = [JudgedAnswer(str(task), -4.4, [5.0, -0.6, 0.4], faults=[0]) for task in range(20)]
    checks = [LabelledVerdict(task, item, 1, item == 0) for task in range(20) for item in range(3)]
    assert correct(answers, checks).estimate().value == pytest.approx(0.6)


def test_verdicts_are_drawn_with_the_chances_recorded():
    answer, rng, seen = JudgedAnswer("t", 0.6, [-0.6, 0.1, -0.05, 0.02, 0, -0.02]), random.Random(0), Counter()
    for _ in range(2000):
        seen.update({item: 1 / chance / 2000 for item, chance in draw(answer, 3, rng).items()})
    assert [seen[item] for item in range(6)] == pytest.approx([1] * 6, abs=0.1)
