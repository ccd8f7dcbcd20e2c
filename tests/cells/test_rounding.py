import pytest

from transect.cells import comparator
from transect.records import Column


@pytest.mark.parametrize(
    ("header", "gold", "answer", "right"),
    [
        ("Index", "0.286", "0.2857142857", True),
        ("Index", "0.286", "0.2855", True),
        ("Index", "0.286", "0.2865", False),
        ("Index", "0.286", "0.29", False),
        ("Index", "0.290", "0.294", False),
        ("Index", "-1.5", "-1.54", True),
        ("Index", "-1.5", "1.54", False),
        ("Index", "0.0", "0.04", True),
        ("Index", "0.0", "0.05", False),
        ("Share", "12.3%", "12.34%", True),
        ("Wins", "12", "13", False),
        ("People", "1,204", "1203.6", True),
        ("People (thousands)", "1,204", "1.2043 million", True),
        ("Length (km)", "7.5", "7,460 m", True),
        ("Length (km)", "7.5", "7.46 kg", False),
        ("Rank", "3", "3.2", False),
    ],
)
def test_an_answer_that_rounds_to_a_rounded_gold_is_right(header, gold, answer, right):
    column = Column(name=header, kind="number", tolerance=0, rounded=True)
    assert comparator(column, [gold]).compare(gold, answer).match == right
    assert not comparator(column.replace(rounded=False), [gold]).compare(gold, answer).match
