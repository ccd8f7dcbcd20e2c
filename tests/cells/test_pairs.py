"""Pairs of cells with their right verdicts. Each misgrade that is found becomes one more line in `pairs/*.txt`.

In those files, a line in [brackets] sets the kind and, after a colon, the column's header. `GOLD == ANSWER` must match,
and `GOLD != ANSWER` must not. A third = or ! (`===` or `!!=`) demands a sure verdict.
"""

import json
import re
import unicodedata
from pathlib import Path

import pytest

from transect.cells import TABLE_RULES, Rule, compare_cell

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "cases.jsonl").read_text(encoding="utf-8").splitlines()]


def read_pairs():
    sections = {}
    for path in sorted((HERE / "pairs").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if heading := re.fullmatch(r"\[(\w+)(?:: (.+))?\]", line):
                pairs = sections.setdefault((heading[1], heading[2] or ""), [])
            elif line and not line.startswith("# "):
                pairs.append(re.fullmatch(r"(.+?) (===|!!=|==|!=) ?(.*)", line).groups())
    return sections


PAIRS = read_pairs()


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}-{case['gold']}-{case['answer']}")
def test_case(case):
    found = compare_cell(case["gold"], case["answer"], kind=case["kind"], column=case.get("column", ""))
    assert found.match is case["match"], found


@pytest.mark.parametrize(("kind", "column"), PAIRS)
def test_pairs(kind, column):
    wrong = []
    for gold, sign, answer in PAIRS[kind, column]:
        found = compare_cell(gold, answer, kind=kind, column=column)
        if found.match is not (sign[0] == "=") or (len(sign) == 3 and not found.sure):
            wrong.append(f"{gold} {sign} {answer}: {tuple(found)}")
    assert not wrong, "\n".join(wrong)


def test_no_pair_is_listed_twice():
    assert [section for section, pairs in PAIRS.items() if len(set(pairs)) < len(pairs)] == []


def test_every_rule_decides_some_pair():
    used = {
        compare_cell(gold, answer, kind=kind, column=column).rule
        for (kind, column), pairs in PAIRS.items()
        for gold, _, answer in pairs
    }
    # These need equal cells, an empty gold or a column's settings, so test_comparator.py has them.
    elsewhere = {Rule.IDENTICAL, Rule.WITHIN_DAYS, Rule.SAME_HOST, Rule.PART_OF_GOLD, Rule.NO_GOLD}
    assert set(Rule) - used == TABLE_RULES | elsewhere


@pytest.mark.parametrize(
    "markup",
    ["**{}**", " {} [12]", "`{}`", "<b>{}</b>", "\u200b{}\xa0"],
    ids=["bold", "cited", "code", "html", "invisible"],
)
def test_markup_and_decomposed_letters_change_no_verdict(markup):
    for (kind, column), pairs in PAIRS.items():
        for gold, sign, answer in pairs:
            if answer and not set(answer) & set("*`<[【_~"):
                marked = unicodedata.normalize("NFD", markup.format(answer))
                assert compare_cell(gold, marked, kind=kind, column=column).match is (sign[0] == "="), (gold, marked)


@pytest.mark.parametrize(
    ("column", "gold", "answer"),
    [
        ("Author", "Mark Twain", "Samuel Clemens"),
        ("作者", "鲁迅", "周树人"),
        ("President", "Teng Hsiao Ping", "Deng Xiaoping"),
        ("Director", "Maria Rossi", "Maria Bianchi"),
        ("Cast", "김민수, 박지영", "김민수, 이도현"),
        ("Country", "Hong Kong", "China"),
        ("Sponsor", "no sponsor", "N/A"),
        ("Hours", "9:00-17:00", "9:00-16:30"),
        ("Price (millions)", "5 USD", "5,000,000 USD"),
    ],
)
def test_what_may_be_right_is_left_to_a_judge(column, gold, answer):
    assert compare_cell(gold, answer, column=column)[:2] == (False, False)


@pytest.mark.parametrize(
    ("gold", "answer"),
    [("1901～1909", "Sep 14, 1901–Mar 4, 1909"), ("四年一次", "每四年一届"), ("035720", "035720.KS")],
)
def test_exact_text_in_other_words_is_left_to_a_judge(gold, answer):
    assert compare_cell(gold, answer, kind="exact")[:2] == (False, False)
