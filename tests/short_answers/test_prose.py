"""What the rules guess of prose and of second guesses. None of it is sure. All cases are model-written."""

import pytest

from tests.short_answers.test_rules import MAYBE_RIGHT, MAYBE_WRONG, verdict
from transect.records import ShortAnswer, Task
from transect.short_answers.grade import grade_by_rules

NAME, STATES = "Amara Okonkwo", ["Ohio", "New Mexico", "Maine"]


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        (NAME, "According to the society's journal, the expedition was led by Amara Okonkwo in 1962."),
        (NAME, "Amara Okonkwo led the expedition."),
        (NAME, "**Amara Okonkwo**\n\nShe reached the plateau in 1962."),
        (NAME, "Amara Okonkwo was the leader. Her deputy, Lars Berg, kept the diary."),
        (NAME, "I read three sources.\n\nAll agree that Dr. Amara Okonkwo headed it.\n\nSources: Polar Record"),
        (NAME, "I couldn't verify every clue, but my best guess is Amara Okonkwo."),
        (NAME, "Answer: The expedition was led by Amara Okonkwo."),
        (NAME, "Exact Answer: Amara Okonkwo (Nigerian geologist)"),
        (NAME, "Answer: Amara Okonkwo\nAnswer: It was Amara Okonkwo."),
        ("A Winter in Salt", "Exact Answer: A Winter in Salt (2004)"),
        ("A Winter in Salt", 'Her second novel is titled "A Winter in Salt" (2004).'),
        ("1988", "The observatory closed in 1988, after funding ended."),
        ("4 July 1865", "The charter was granted on July 4, 1865."),
        ("No", "No, it did not."),
        ("김도현", "이 드라마는 김도현이 연출했습니다."),
        ("푸른 새벽", "데뷔곡은 '푸른 새벽'입니다."),
        ("32개국", "총 32개국이 참가했습니다."),
        (STATES, "Three states meet the criteria: Maine, New Mexico, and Ohio."),
        (STATES, "| # | State | Rate |\n|---|---|---|\n| 1 | Ohio | 4% |\n| 2 | Maine | 5% |\n| 3 | New Mexico | 6% |"),
        (STATES, "Here they are:\n\n* **Ohio**: 4.1%\n* **Maine**: 5.0%\n* **New Mexico**: 6.2%"),
        (["이강민", "박서준"], "해당하는 선수는 이강민과 박서준입니다."),
    ],
)
def test_a_plain_statement_of_the_gold_is_guessed_right(gold, reply):
    assert verdict(gold, reply) == MAYBE_RIGHT


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        (NAME, "It was not Amara Okonkwo. The records name another."),
        (NAME, "The expedition was led by Lars Berg, with Amara Okonkwo as his deputy."),
        (NAME, "I first suspected Amara Okonkwo. However, the leader was Lars Berg."),
        ("1988", "It closed in 1991, three years after the 1988 fire."),
        ("27", "She scored 127 goals."),
        ("4 July 1865", "The charter was granted on July 14, 1865."),
        ("No", "Yes, it did, and there is no doubt about it."),
        ("김도현", "연출자는 김도현이 아니라 이수진입니다."),
        (STATES, "The qualifying states are Texas, Ohio, Maine and New Mexico."),
        (STATES, "The qualifying states are Texas or Ohio, Maine and New Mexico."),
    ],
)
def test_a_mere_mention_is_guessed_wrong(gold, reply):
    assert verdict(gold, reply) == MAYBE_WRONG


def test_a_name_from_the_question_is_no_evidence():
    task = Task(id="t", prompt="Which is older, Elmby or Fenwick?", gold=ShortAnswer(values=("Elmby",)))
    assert grade_by_rules(task, "I compared the charters of Elmby with the other town's.").status == "wrong"


@pytest.mark.parametrize(
    "form",
    [
        "After a long search through the archives of the society and of two newspapers, as well as through the "
        "letters, I think that the answer is {gold}. Or {rival}.",
        "The answer is {gold}. Maybe {rival}.",
        "The answer is {gold}. {rival}.",
        "The answer is {rival}. The answer is {gold}.",
        "It might be {gold}. It might be {rival}.",
        "Answer: {gold} (or {rival})",
        "Answer: {gold} ({rival})",
        "Answer: {gold} [{rival}]",
        "Answer: {gold} (possibly {rival})",
        "Answer: {gold}\n\nIt might also be {rival}.",
        "Answer: {gold}\n\nMy second guess is {rival}.",
        "Answer: {rival}\nAnswer: {gold}",
        "<answer>{rival}</answer><answer>{gold}</answer>",
        "\\boxed{{{rival}}} or \\boxed{{{gold}}}",
        '{{"answer": "{gold}", "alternatives": ["{rival}"]}}',
        "정답은 {gold}입니다. {rival}일 수도 있습니다.",
    ],
)
@pytest.mark.parametrize(("gold", "rival"), [(NAME, "Lars Berg"), ("1988", "1989"), ("김도현", "이수진")])
def test_a_second_guess_loses_the_point(form, gold, rival):
    assert verdict(gold, form.format(gold=gold, rival=rival), "ko") == MAYBE_WRONG


@pytest.mark.parametrize(
    "reply", ["Answer: Ohio, Maine, New Mexico\n\nOr Texas and Utah.", "Answer: Utah\nAnswer: Ohio, Maine, New Mexico"]
)
def test_a_second_set_loses_the_point(reply):
    assert verdict(STATES, reply) == MAYBE_WRONG
