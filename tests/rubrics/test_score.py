import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.benchmarks import deep_task
from transect.records import Criterion, Rubric, ScoreLink, Verdict
from transect.rubrics.score import deciding_verdicts, grade_report, rubric_metrics, share_met

TASK = deep_task("t")


def one_pass(*met, **fields):
    return [
        Verdict(task_id="t", criterion_id=f"c{at}", met=m, **fields) for at, m in enumerate(met, 1) if m is not None
    ]


@pytest.mark.parametrize(
    ("met", "score", "pass_rate"),
    [((1, 1, 1), 0.25, 2 / 3), ((1, 1, 0), 1, 1), ((1, 0, 1), 0, 1 / 3), ((0, 0, 0), 0, 1 / 3)],
)
def test_score_and_pass_rate(met, score, pass_rate):
    metrics = grade_report(TASK, one_pass(*met)).metrics
    assert (metrics["score"], metrics["pass_rate"]) == pytest.approx((score, pass_rate))


def test_each_axis_is_scored_alone_and_one_with_only_negative_criteria_has_no_score():
    weights = {"a": (4, "x"), "b": (1, "x"), "c": (5, "y"), "d": (-9, "y"), "e": (-1, "z")}
    rubric = Rubric(criteria=tuple(Criterion(id=i, text=i, weight=w, axis=a) for i, (w, a) in weights.items()))
    metrics = rubric_metrics(rubric, {"a": True, "b": False, "c": True, "d": True, "e": False})
    assert metrics == {"score": 0, "pass_rate": 0.6, "axis:x": 0.8, "axis:y": 0}


def test_passes_are_clamped_then_averaged_and_never_voted():
    verdicts = one_pass(1, 1, 0) + one_pass(1, 1, 0, pass_=1) + one_pass(0, 0, 1, pass_=2)
    assert grade_report(TASK, verdicts).metrics["score"] == pytest.approx(2 / 3)


def test_judges_weigh_the_same_whatever_their_passes():
    grade = grade_report(
        TASK, one_pass(1, 1, 0, judge="a") + one_pass(1, 1, 0, judge="a", pass_=1) + one_pass(1, 0, 0, judge="b")
    )
    assert grade.metrics["score"] == 0.75
    assert {judge: metrics["score"] for judge, metrics in grade.judge_metrics.items()} == {"a": 1, "b": 0.5}


def test_a_missing_verdict_is_a_failure_with_bounds():
    grade = grade_report(TASK, one_pass(1, 1, None))
    assert (grade.metrics, grade.bounds["score"], grade.failure.kind) == ({}, (0.25, 1), "missing")


def test_a_judge_that_gave_nothing_is_not_dropped_from_the_panel():
    grade = grade_report(TASK, one_pass(1, 1, 0, judge="a"), expected=[("a", 0), ("b", 0)])
    assert grade.bounds["score"] == (0.5, 1)


def test_a_person_overrides_every_judge_and_fills_a_gap():
    person = one_pass(0, None, 0, judge="me", person=True)
    grade = grade_report(TASK, one_pass(1, 1, None, judge="a") + one_pass(1, 1, 1, judge="b") + person)
    assert grade.metrics["score"] == 0.5
    assert len(grade.verdicts) == 7


def test_the_deciding_verdicts_give_the_grades_own_score():
    judges = one_pass(1, 1, 0, judge="a") + one_pass(1, 0, 0, judge="a", pass_=1) + one_pass(1, 1, 0, judge="b")
    people = one_pass(1, judge="kim", person=True) + one_pass(0, judge="lee", person=True)
    grade = grade_report(TASK, people + judges)
    shares = {criterion: share_met(verdicts) for criterion, verdicts in deciding_verdicts(grade.verdicts).items()}
    assert shares == {"c1": 0, "c2": 0.75, "c3": 0}
    assert grade.metrics["score"] == (shares["c1"] + shares["c2"]) / 2


def test_a_link_maps_the_score_before_it_is_clamped():
    rubric = TASK.gold.replace(link=ScoreLink(intercept=0.3, slope=0.4))
    assert rubric_metrics(rubric, {"c1": True, "c2": False, "c3": True})["score"] == pytest.approx(0.2)


@given(st.lists(st.tuples(st.integers(-50, 20), st.booleans(), st.booleans()), min_size=1, max_size=12))
def test_the_true_score_lies_within_the_bounds(rows):
    task = deep_task("t", [weight for weight, _, _ in rows])
    truth = grade_report(task, one_pass(*(met for _, met, _ in rows))).metrics
    partial = grade_report(task, one_pass(*(met if known else None for _, met, known in rows)))
    for name, value in truth.items():
        low, high = partial.bounds.get(name) or (partial.metrics[name],) * 2
        assert 0 <= low <= value <= high <= 1
