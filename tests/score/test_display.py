import pytest

from transect.display import first_few, interval, p_value, percent
from transect.records import Estimate


@pytest.mark.parametrize(
    ("value", "options", "text"),
    [
        (1 / 16, {}, "6.3"),
        (-1 / 16, {}, "-6.3"),
        (-0.00001, {"signed": True}, "0.0"),
        (0.25, {"signed": True, "digits": 2}, "+25.00"),
        (None, {}, "-"),
    ],
)
def test_percent(value, options, text):
    assert percent(value, **options) == text


def test_p_values():
    assert [p_value(value) for value in (0.0009, 0.001, None)] == ["<0.001", "0.001", "-"]
    assert [p_value(value, labelled=True) for value in (0.0009, 0.0456)] == ["p < 0.001", "p = 0.046"]


def test_intervals():
    estimate = Estimate(value=0.25, low=-0.001, high=0.5)
    assert interval(estimate, signed=True) == "+25.0 [-0.1, +50.0]"
    assert interval(estimate, as_percent=False) == "0.25 [0.00, 0.50]"
    assert interval(Estimate(value=0.25)) == "25.0"


def test_a_shortened_list_counts_the_rest():
    assert (first_few(["a", "b"], 2), first_few(["a", "b", "c"], 2)) == ("a, b", "a, b and 1 more")
