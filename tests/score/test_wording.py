import pytest

from transect.display import percent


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
