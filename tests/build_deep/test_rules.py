"""The rubric lint and the arithmetic of curation."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transect.build.deep.curation import apportion, shares
from transect.build.deep.lint import lint_rubric
from transect.records import Criterion


def problem_kinds(*texts):
    criteria = [Criterion(id=str(at), text=text, weight=1) for at, text in enumerate(texts)]
    return [problem.kind for problem in lint_rubric(criteria)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("States the 2023 revenue and explains why it fell", ["compound"]),
        ("Names the regulator; also gives the size of the fine", ["compound"]),
        ("Nennt den Umsatz; erklärt den Rückgang", ["compound"]),
        ("2023년 매출을 제시하고 감소 원인을 설명한다", ["compound"]),
        ("指出2023年的收入，并解释下降的原因", ["compound"]),
        ("Is well organized", ["vague"]),
        ("Uses appropriate sources", ["vague"]),
        ("분석이 충분하다", ["vague"]),
        ("分析全面深入", ["vague"]),
        ("States that research and development spending was $4.1 billion", []),
        ("Compares the costs and uses of each alloy", []),
        ("Cites the filing (Form 10-K; not a news story)", []),
        ("States that the effective rate is 21%", []),
        ("Gives a clear recommendation in the opening paragraph", []),
        ("매출이 3조 원이라고 명시하고 있다", []),
    ],
)
def test_compound_and_vague_criteria(text, found):
    assert problem_kinds(text) == found


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("States that the fee is $40", "Mentions the fee of $40.", True),
        ("Cites the annual report", "Cites annual reports", True),
        ("수수료가 4만 원이라고 명시한다", "수수료는 4만 원이라고 언급한다", True),
        ("指出费用为40元", "提到费用为40元。", True),
        ("States that the fee is $40", "States that the fee is $45", False),
        ("Gives the population of Austria", "Gives the population of Australia", False),
        ("Gives the population of Niger", "Gives the population of Nigeria", False),
        ("States that it is safe", "States that it is not safe", False),
        ("States that Norland is larger than Tarvia", "States that Tarvia is larger than Norland", False),
    ],
)
def test_repeats(first, second, same):
    assert ("repeated" in problem_kinds(first, second)) == same


def test_shares_are_exact():
    assert apportion({"a": 0.3, "b": 0.6, "c": 0.1}, dict.fromkeys("abc", 9), 10) == {"a": 3, "b": 6, "c": 1}


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 4)), min_size=1, max_size=4), st.integers(1, 15))
def test_the_set_is_the_largest_that_keeps_every_domain_within_one_task(domains, wanted):
    weights, supply = ({str(at): pair[side] for at, pair in enumerate(domains)} for side in (0, 1))

    parts = shares(weights).values()

    def fits(counts):
        near = all(abs(count - part * sum(counts)) < 1 for count, part in zip(counts, parts, strict=True))
        return near and sum(counts) <= wanted

    possible = [counts for counts in product(*(range(most + 1) for most in supply.values())) if fits(counts)]
    chosen = tuple(apportion(weights, supply, wanted).values())
    assert chosen in possible and sum(chosen) == max(map(sum, possible))
