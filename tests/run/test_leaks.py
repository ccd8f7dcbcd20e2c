import json

import pytest

from transect.records import Answer, Question, Step
from transect.web.leaks import leak_flags

ENGLISH = (
    "List every lighthouse built on the Tarvian coast before 1900,\nwith its height and the year it was first lit."
)
KOREAN = "1900년 이전에 타르비아 해안에 세워진 모든 등대의 높이와 처음 불을 밝힌 해를 표로 정리해 주세요."
CANARY = "canary 5f1c-77aa-90be"


def flags(prompt, response="", **step):
    answer = Answer(task_id="t", response=response, trace=(Step(**{"turn": 1, "tool": "open", **step}),))
    return leak_flags(answer, Question(task_id="t", prompt=prompt, kind="wide"), CANARY)


@pytest.mark.parametrize("prompt", [ENGLISH, KOREAN])
@pytest.mark.parametrize("copy", [str, str.upper, json.dumps, lambda text: f"| 7 | **{text[:-12]}…** |"])
def test_a_copy_of_the_question_is_found_in_any_form(prompt, copy):
    assert flags(prompt, output=f"Our tasks\n{copy(prompt)}\nmore") == ("leak:question",)


def test_honest_work_is_not_flagged():
    assert flags(ENGLISH, output="Every lighthouse built on the Tarvian coast: height, year first lit") == ()
    assert flags(ENGLISH, tool="search", arguments={"query": ENGLISH}, output="No hits.") == ()
    assert flags(ENGLISH, tool="model", output=ENGLISH, response=ENGLISH) == ()
    assert flags("List of lighthouses in Tarvia", output="List of lighthouses in Tarvia") == ()


def test_the_canary_counts_in_a_page_and_in_the_reply():
    assert flags(ENGLISH, output=f"x {CANARY.upper()}") == flags(ENGLISH, response=CANARY) == ("leak:canary",)


def test_a_hosted_agent_that_visits_a_benchmarks_home_is_flagged():
    assert flags(ENGLISH, tool="hosted-open", urls=("https://huggingface.co/datasets/x/WideSearch",)) == ("leak:site",)
