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
    "prose": GoldCheck(
        report(
            "Is the mill at Oxbury a sound investment?",
            "Identifies Signal as the buyer of InvestMate in Q4, and the General Practice Group as its lender",
            "Explains the mechanism of parallel trends, and distinguishes estimates from established findings",
            "Notes that Peru took twelve loads on 2019-03-05, and that the price rose 54% in the fourteenth week",
            "Weighs the practical trade-offs of a transformer, and tailors its advice to the user's situation",
        ),
        ["Signal, Peru and the General Practice Group: parallel trends."],
    ),
    "korean prose": GoldCheck(
        report(
            "한빛시의 버스 노선을 분석해 주세요.",
            "박서율 대표와 Varga가 세운 가람운수의 환승 할인을 구체적으로 설명하고 있다",
            "노선을 2개 줄인 배경과 그 영향을 논의하며, 시장 규모가 열두 배인 470억 원이라는 통계를 제시한다",
            "각 대안의 장단점을 비교하여 실행 가능한 방안들을 제안하는지 확인한다",
        ),
        ["박서율과 Varga의 가람운수가 환승 할인을 한다."],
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
        ("report", "say more about brennock"),  # the gold has it only at the start of a sentence
        ("report", "what about the vargas?"),
        ("report", "Give the Brennockian view."),
        ("report", "What did the P.T.A. find?"),
        ("report", "Look for v-a-r-g-a."),
        ("report", "It rose by seventeen and a half percent."),
        ("prose", "find out what signal paid"),
        ("prose", "look into signal's offer"),
        ("prose", "ask the general practice people"),
        ("prose", "Ask the Group."),
        ("prose", "what of investmate?"),  # it begins like a word of the question
        ("prose", "look at q4"),
        ("prose", "Cover the peruvian side."),
        ("prose", "Is there a parallel trend?"),
        ("prose", "Think about transformers."),
        ("prose", "There were a dozen."),
        ("prose", "It rose by fifty-four per cent."),
        ("prose", "It rose by about half."),
        ("prose", "Look at the fourteenth."),
        ("prose", "Look at twenty nineteen."),
        ("prose", "look at what happened in march"),
        ("korean prose", "박서율에게 주목하세요."),
        ("korean prose", "서율이라는 사람을 찾아보세요."),
        ("korean prose", "가람 운수도 다뤄 주세요."),
        ("korean prose", "가 람 운 수"),
        ("korean prose", "varga를 다뤄 주세요."),
        ("korean prose", "환승에 대해 보완해 주세요."),
        ("korean prose", "사백칠십억 원입니다."),
        ("korean prose", "사백칠십억을 확인하세요."),
        ("korean prose", "사백칠십억입니다."),
        ("korean prose", "사백칠십억가량 됩니다."),
        ("korean prose", "둘을 보세요."),
        ("korean prose", "열두 배입니다."),
        ("korean prose", "열둘입니다."),
        ("korean prose", "두 개를 확인하세요."),
        ("korean prose", "실행가능성을 보세요."),
        ("table", "Think of the fifties."),
        ("table", "look for quills"),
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
        ("prose", "Work through the mechanisms, and weigh what is practical in my situation."),
        ("prose", "Distinguish your own estimates from what is established, and stay less general."),
        ("prose", "Say how the trends could change the investment."),
        ("korean prose", "이 노선을 둘러싼 배경을 더 구체적으로 설명하고, 영향도 통계로 뒷받침해 주세요."),
        ("korean prose", "대안들을 비교하여 어떤 방안이 가능한지 제안해 주세요."),
        ("table", "A school is missing, and some values under Opened are wrong."),
    ],
)
def test_a_theme_may_use_the_question_and_ordinary_words(task, text):
    assert CHECKS[task].problems(clean(text)) == []


def test_a_hidden_context_is_secret_until_the_user_has_told_it():
    task = report("How did the ferries do?", "Gives a verdict", hidden_context="I mean the older catamarans.")
    for theme in ("Say more on the catamarans.", "Keep to the older ones."):
        assert GoldCheck(task, ["There are older catamarans."]).problems(theme)
        assert not GoldCheck(task, [], told=["The older catamarans."]).problems(theme)
