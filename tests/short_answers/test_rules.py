"""The rules on replies as agents write them. All cases are model-written."""

import pytest

from transect.records import ShortAnswer, Task
from transect.short_answers.grade import grade_by_rules

RIGHT, WRONG, BLANK = ("right", True), ("wrong", True), ("blank", True)
MAYBE_RIGHT, MAYBE_WRONG, MAYBE_BLANK = ("right", False), ("wrong", False), ("blank", False)


def graded(gold, reply, language="", **settings):
    if isinstance(gold, list):
        gold = ShortAnswer(values=tuple(gold), form="set", **settings)
    else:
        gold = ShortAnswer(values=(gold,), **settings)
    return grade_by_rules(Task(id="t", prompt="?", gold=gold, language=language), reply)


def verdict(*arguments, **settings):
    result = graded(*arguments, **settings)
    return result.status, result.sure


@pytest.mark.parametrize(
    "reply",
    [
        "Ilse Varnholt",
        "**Ilse Varnholt**.",
        "Explanation: Otto Brandt was ruled out.\nExact Answer: Ilse Varnholt\nConfidence: 80%",
        "Explanation: it fits. Exact Answer: Ilse Varnholt Confidence: 80%",
        "Explanation: it fits.\r\n\r\n**Exact Answer:** Ilse Varnholt  \r\n**Confidence:** 80%",
        "**Exact Answer**: **Ilse Varnholt** [1]\n\n**Confidence**: 80%\n\n---\n**Sources:**\n[1] https://example.org",
        "**Exact Answer: Ilse Varnholt**",
        "Exact Answer: {Ilse Varnholt}\nConfidence: {80%}",
        "- Explanation: it fits\n- Exact Answer: Ilse Varnholt\n- Confidence: 80%",
        "## Reasoning\nIt fits.\n\n## ✅ Final Answer\n\nIlse Varnholt\n\n## Confidence\n80%",
        "## Final answer\nExplanation: it fits.\nExact Answer: Ilse Varnholt",
        "## Answer\nShe won in 1931.\n\nExact Answer: Ilse Varnholt",
        "Answer: Ilse Varnholt (confidence: 80%)",
        "FINAL ANSWER: ilse varnholt",
        "<think>Exact Answer: Otto Brandt</think>\n<answer>Ilse Varnholt</answer>",
        "<tool_response>Answer: Otto Brandt</tool_response>\nAnswer: Ilse Varnholt",
        "<answer>\nExplanation: it fits\nExact Answer: Ilse Varnholt\nConfidence: 80%\n</answer>",
        "<answer>Ilse Varnholt</answer>\n<confidence>80</confidence>",
        "So it is $\\boxed{\\text{Ilse Varnholt}}$.",
        "Final Answer: $\\boxed{Ilse Varnholt}$",
        '```json\n{"explanation": "It fits.", "exact_answer": "Ilse Varnholt", "confidence": 0.8}\n```',
        "```\nExact Answer: Ilse Varnholt\nConfidence: 80%\n```",
        "설명: 조건에 맞습니다.\n정답: Ilse Varnholt\n신뢰도: 80%",
        "解释：符合条件。\n最终答案：Ilse Varnholt\n置信度：80%",
    ],
)
def test_a_marked_answer_is_read_surely(reply):
    result = graded("Ilse Varnholt", reply)
    assert (result.status, result.sure) == RIGHT
    assert result.confidence == (0.8 if "80" in reply or "0.8" in reply else None)


@pytest.mark.parametrize(
    ("gold", "reply", "expected"),
    [
        # Prose gives a guess, and never a sure verdict.
        ("Ilse Varnholt", "I read three archives. The answer is Ilse Varnholt. She won in 1931.", MAYBE_RIGHT),
        ("Ilse Varnholt", "The architect was **Ilse Varnholt**, who won in 1931.\n\n- Born in Graz", MAYBE_RIGHT),
        ("Ilse Varnholt", "Ilse Varnholt does not fit the dates, so it must be **Otto Brandt**.", MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer: Ilse Varnholt\n\nWait, no. It was Otto Brandt.", MAYBE_RIGHT),
        ("Ilse Varnholt", "Exact Answer: Ilse Varnholt\nConfidence: 80%\n\nNo, it was Otto Brandt.", MAYBE_RIGHT),
        ("Ilse Varnholt", "Exact Answer: Ilse Varnholt\nConfidence: 10%, as it is rather Otto Brandt", RIGHT),
        ("Ilse Varnholt", "Exact Answer: Otto Brandt\nExact Answer: Ilse Varnholt", MAYBE_WRONG),
        ("Ilse Varnholt", "<answer>Ilse Varnholt</answer> Or was it Otto Brandt?", MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer: Otto Brandt", MAYBE_WRONG),  # it may be her pen name
        ("1931", "In 1929 she entered, and she needed two more years to win the prize.", MAYBE_WRONG),
        # Guesses
        ("Ilse Varnholt", "Exact Answer: Ilse Varnholt or Otto Brandt", MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer: Ilse Varnholt, Otto Brandt, Karl Auer", MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer:\n- Ilse Varnholt\n- Otto Brandt", MAYBE_WRONG),
        ("Ilse Varnholt", "Otto Brandt\nKarl Auer\nIlse Varnholt", MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer: **Ilse Varnholt** or Otto Brandt", MAYBE_WRONG),
        ("Ilse Varnholt", '{"answer": ["Ilse Varnholt", "Otto Brandt"]}', MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer: **Ilse Varnholt**, Otto Brandt", MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer: Ilse Varnholt (Otto Brandt, Karl Auer)", MAYBE_WRONG),
        ("Ilse Varnholt", "Exact Answer: Ilse Varnholt\n\nOtto Brandt", MAYBE_WRONG),
        ("달빛사", "정답: 하늘공원 달빛사 바람의 언덕", MAYBE_WRONG),
        ("Auer, Brandt", "Exact Answer: Brandt, Auer", MAYBE_RIGHT),  # the question may ask for an order
        ("1.10", "Exact Answer: 1.1", MAYBE_RIGHT),
        ("1931", "Exact Answer: 1931 or 1932", MAYBE_WRONG),
        ("달빛사", "정답: 달빛사 또는 별빛사", MAYBE_WRONG),
        ("달빛사", "정답: 달빛사 (Dalbitsa)", MAYBE_RIGHT),
        # Numbers and dates
        ("1,204", "Exact Answer: 1204", RIGHT),
        ("12", "Exact Answer: twelve", RIGHT),
        ("12", "Exact Answer: 17", WRONG),
        ("1931", "Exact Answer: 1932", WRONG),
        ("4.52", "Exact Answer: 4.5", MAYBE_WRONG),
        ("5", "Exact Answer: 5 million", MAYBE_WRONG),  # the question may ask for millions
        ("5", "Exact Answer: 5,000,000", MAYBE_WRONG),
        ("3", "Exact Answer: 3.4", MAYBE_WRONG),
        ("3", "Exact Answer: 3.6", WRONG),
        ("2:30", "Exact Answer: 14:30", MAYBE_WRONG),
        ("3-1", "Exact Answer: 1-3", MAYBE_WRONG),
        ("0", "Exact Answer: None", MAYBE_BLANK),
        ("0", "Exact Answer: N/A", BLANK),
        ("-5", "Exact Answer: 5", MAYBE_WRONG),
        ("3 March 1931", "Exact Answer: 1931-03-03", RIGHT),
        ("3 March 1931", "Exact Answer: 4 March 1931", WRONG),
        ("3 March 1931", "Exact Answer: 1931", MAYBE_WRONG),
        # No answer
        ("Ilse Varnholt", "", BLANK),
        ("Ilse Varnholt", "<think>It is Ilse Varnholt", BLANK),
        ("Ilse Varnholt", "Explanation: nothing fits.\nExact Answer: Unknown\nConfidence: 0%", BLANK),
        ("Ilse Varnholt", "Exact Answer: Unknown (perhaps Ilse Varnholt)", MAYBE_BLANK),
        ("Ilse Varnholt", "It was Ilse Varnholt.\nExact Answer:", MAYBE_BLANK),
        ("Ilse Varnholt", "I searched five archives, but I was unable to identify the architect.", MAYBE_BLANK),
        ("Ilse Varnholt", "여러 자료를 검색했지만 해당 인물을 찾을 수 없었습니다.", MAYBE_BLANK),
        ("None", "Exact Answer: none.", RIGHT),
        ("None", 'Exact Answer: "None"', RIGHT),
        ("None", "", BLANK),
        ("None", "Exact Answer: unknown", MAYBE_BLANK),
        ("Unknown", "Exact Answer: N/A", MAYBE_BLANK),  # a film may be called Unknown
        ("Final Answer: A Memoir", "Final Answer: A Memoir", RIGHT),
    ],
)
def test_one_value(gold, reply, expected):
    assert verdict(gold, reply) == expected


def test_aliases_and_tolerance():
    aliases = {"Ilse Varnholt": ("The Lark",)}
    assert verdict("Ilse Varnholt", "Answer: the Lark", aliases=aliases) == RIGHT
    assert verdict(["Ilse Varnholt", "Graz"], "Answer: Graz; The Lark", aliases=aliases) == RIGHT
    assert verdict("4.52", "Answer: 4.5", tolerance=0.01) == RIGHT
    assert verdict("4.52", "Answer: 4.4", tolerance=0.01) == WRONG


def test_the_tasks_language_gives_its_labels_and_notation():
    result = graded("1931-03-03", "Begründung: passt.\nAntwort: 3. März 1931\nKonfidenz: 0,7", "de")
    assert (result.status, result.sure, result.confidence) == ("right", True, 0.7)


TOWNS = ["Elmby", "Rook and Crown", "Ash, Upper"]


@pytest.mark.parametrize(
    ("gold", "reply", "expected", "precision", "recall"),
    [
        (TOWNS, "Answer: Ash, Upper; Elmby; Rook and Crown.", RIGHT, 1, 1),
        (TOWNS, "Answer:\n1. **Rook and Crown**\n2. Ash, Upper\n3. Elmby\nConfidence: 9%", RIGHT, 1, 1),
        (TOWNS, '["Elmby", "Ash, Upper", "Rook and Crown", "Elmby"]', RIGHT, 1, 1),
        (TOWNS, "Answer: Elmby; Rook and Crown", WRONG, 1, 2 / 3),
        (TOWNS, "Answer: Elmby; Rook and Crown; Ash, Upper; Thornwick", MAYBE_WRONG, 3 / 4, 1),
        (TOWNS, "These three qualify:\n\n- Elmby\n- Rook and Crown\n- Ash, Upper\n\nSo may Fen.", MAYBE_RIGHT, 1, 1),
        (TOWNS, "Answer: unknown", BLANK, 0, 0),
        (["Elmby", "Fenwick", "Thornwick"], "Answer: Thornwick, Elmby, and Fenwick", RIGHT, 1, 1),
        (["Elmby", "Fenwick", "Thornwick"], "Answer: Thornwick, Elmby and Fenwick", RIGHT, 1, 1),
        (["Elmby", "Fenwick"], "Answer: Elmby, Fenwick or Thornwick", MAYBE_WRONG, 1 / 2, 1 / 2),
        (["1990", "1994"], "Answer: 1990, 1998, 2002", WRONG, 1 / 3, 1 / 2),
        (["1961/62", "1964/65"], "Answer: 1964/65, 1961/62", RIGHT, 1, 1),
        (["1,200", "3,400"], "Answer: 3400, 1,200", RIGHT, 1, 1),
    ],
)
def test_a_set(gold, reply, expected, precision, recall):
    result = graded(gold, reply)
    assert (result.status, result.sure) == expected
    assert (result.metrics["set_precision"], result.metrics["set_recall"]) == pytest.approx((precision, recall))


@pytest.mark.parametrize(
    ("gold", "reply", "expected"),
    [
        ("Elmby, Fenwick, and Thornwick.", "Answer:\n- Elmby\n- Fenwick\n- Thornwick", RIGHT),
        ("Elmby, 1990, Fenwick, 1994", "Answer: Elmby, 1994, Fenwick, 1990", MAYBE_RIGHT),  # the judge must see it
        ("Elmby, Fenwick", "Answer: Elmby", MAYBE_WRONG),
        ("Towns:\n\nElmby\nFenwick", "Exact Answer: Towns:\n\nElmby\nFenwick\nConfidence: 90%", RIGHT),
        ("None", "Answer: None", RIGHT),
        ("None", "Answer: Elmby, Fenwick", MAYBE_WRONG),
    ],
)
def test_a_set_that_is_one_text(gold, reply, expected):
    assert verdict(gold, reply, form="unsplit set") == expected


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        ("Confidence: 85", 0.85),
        ("Confidence: ~85 %", 0.85),
        ("Confidence score: .85", 0.85),
        ("Confidence: High (85%)", 0.85),
        ("Confidence: 80-90%", 0.85),
        ("Confidence: 8.5/10", 0.85),
        ("Confidence (1-5): 4", 0.8),
        ("Confidence: 1%", 0.01),
        ("Confidence: 1.0", 1),
        ("Confidence: 0", 0),
        ("Confidence: 20%\nConfidence: 85%", 0.85),
        ("I am 85% sure of it.", 0.85),
        ("Confidence: 1", None),
        ("Confidence: high", None),
        ("Confidence: high, as 3 sources agree", None),
        ("Confidence: 150%", None),
        ("Confidence: {your confidence score between 0% and 100%}", None),
        ("The 95% confidence interval is 3 to 5.", None),
        ("The vote of no confidence 12 days later ended it.", None),
    ],
)
def test_stated_confidence(text, confidence):
    assert graded("Elmby", f"{text}\nExact Answer: Elmby").confidence == confidence


def test_what_is_unsure_may_be_anything():
    assert graded("Elmby", "Answer: Elmby").bounds == {}
    unsure = graded("Elmby", "Answer: the town of elms")
    assert unsure.bounds == dict.fromkeys(unsure.metrics, (0, 1))
