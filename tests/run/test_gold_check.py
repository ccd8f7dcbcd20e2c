"""The check on feedback that a model wrote. The tasks and the sentences are model-written."""

import pytest

from transect.cells import clean
from transect.records import CellNote, Column, Criterion, Rubric, Table, Task
from transect.run.gold_check import GoldCheck


def report(prompt, *criteria, **fields):
    rubric = Rubric(criteria=tuple(Criterion(id=str(n), text=text, weight=1) for n, text in enumerate(criteria)))
    return Task(id="t", prompt=prompt, gold=rubric, **fields)


def table(prompt, names, *rows, **fields):
    gold = Table(columns=tuple(Column(name=name) for name in names), key=names[:1], rows=rows, **fields)
    return Task(id="t", prompt=prompt, gold=gold)


CHECKS = {
    "report": GoldCheck(
        report(
            "How did the ferries of Tarnmouth do in 2031?",
            "States that revenue was $4,200,000, up 17.5% on the year",
            "Names Odile Varga as the operator, citing [the register](https://harbourbook.invalid/7)",
            "Brennock is identified as the busiest of the seven piers",
            "Explains that winter storms cut evening sailings sharply",
            "Mentions the biofouling of the hulls and the PTA's audit",
            hidden_context="I care about the catamarans.",
        ),
        ["Revenue rose. Odile Varga and the PTA spoke of winter storms, evening sailings, a cut, and Brennock."],
    ),
    "korean": GoldCheck(
        report("한빛시의 버스 노선을 분석해 주세요.", "가람운수가 3만 2천 명을 수송했다고 언급한다"), ["버스."]
    ),
    "table": GoldCheck(
        table(
            "List the schools of Tarnmouth, with their level and the year of opening.",
            ("School", "Level", "Opened"),
            ("Quill Lane", "primary", "1887"),
            ("青川中学", "secondary", "1954"),
            notes=(CellNote(row=0, column="School", aliases=("Featherby",)),),
        ),
        ["| Quill Lane | primary | 1887 |"],
    ),
}


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("report", "Revenue was nearer 4.2 million."),
        ("report", "Revenue was about 4 million."),  # rounded
        ("report", "Think of four million two hundred thousand."),
        ("report", "It rose by １７.５％."),
        ("report", "There are seven of them."),
        ("report", "Say more about Varga."),  # the answer has it, but not that it matters
        ("report", "say more about varga"),
        ("report", "Say more about **Várga**."),
        ("report", "Brennock deserves a section."),
        ("report", "What did the pta find?"),
        ("report", "Look at harbourbook."),
        ("report", "What about biofouling?"),
        ("report", "What about the catamaran?"),
        ("report", "Note that winter storms cut the evening sailings."),
        ("korean", "가람운수를 살펴보세요."),
        ("korean", "승객은 32,000명입니다."),
        ("korean", "승객은 삼만 이천 명입니다."),
        ("table", "The row for quill lane is right."),
        ("table", "Is it primary?"),
        ("table", "You missed Featherby."),
        ("table", "请查找青川。"),
        ("table", "One opened in the 1950s."),
    ],
)
def test_what_gives_the_gold_away_is_refused(task, text):
    assert CHECKS[task].problems(clean(text))


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("report", "Give more specific figures on revenue in 2031, and cite two sources."),
        ("report", "Explain how the weather affects the ferries of Tarnmouth."),
        ("report", "One section should say who runs them."),
        ("korean", "한빛시 버스의 이용 규모를 구체적인 자료로 보완해 주세요."),
        ("table", "A school is missing, and some values under Opened are wrong."),
    ],
)
def test_a_theme_may_use_the_question_and_ordinary_words(task, text):
    assert CHECKS[task].problems(clean(text)) == []
