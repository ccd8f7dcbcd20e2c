"""Pairs of cells with their right verdicts. Each misgrade that is found becomes one more line of siblings.txt."""

import json
import re
import unicodedata
from pathlib import Path

import pytest

from transect.cells import compare_cell
from transect.cells.result import Rule

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "cases.jsonl").read_text(encoding="utf-8").splitlines()]


def siblings():
    sections = {}
    for line in (HERE / "siblings.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[(\w+)(?:: (.+))?\]", line):
            pairs = sections.setdefault((heading[1], heading[2] or ""), [])
        elif line and not line.startswith("# "):
            pairs.append(re.fullmatch(r"(.+?) (===|!!=|==|!=) ?(.*)", line).groups())
    return sections


SIBLINGS = siblings()


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}-{case['gold']}-{case['answer']}")
def test_case(case):
    found = compare_cell(case["gold"], case["answer"], kind=case["kind"], column=case.get("column", ""))
    assert found.match is case["match"], found


@pytest.mark.parametrize(("kind", "column"), SIBLINGS)
def test_siblings(kind, column):
    wrong = []
    for gold, sign, answer in SIBLINGS[kind, column]:
        found = compare_cell(gold, answer, kind=kind, column=column)
        if found.match is not (sign[0] == "=") or (len(sign) == 3 and not found.sure) or found.rule not in set(Rule):
            wrong.append(f"{gold} {sign} {answer}: {tuple(found)}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    "dress",
    ["**{}**", " {} [12]", "`{}`", "<b>{}</b>", "\u200b{}\xa0"],
    ids=["bold", "cited", "code", "html", "invisible"],
)
def test_markup_and_decomposed_letters_change_no_verdict(dress):
    for (kind, column), pairs in SIBLINGS.items():
        for gold, sign, answer in pairs:
            if answer and not set(answer) & set("*`<[【_~"):
                dressed = unicodedata.normalize("NFD", dress.format(answer))
                assert compare_cell(gold, dressed, kind=kind, column=column).match is (sign[0] == "="), (gold, dressed)


@pytest.mark.parametrize(
    ("column", "gold", "answer"),
    [
        ("Author", "Mark Twain", "Samuel Clemens"),
        ("作者", "鲁迅", "周树人"),
        ("President", "Teng Hsiao Ping", "Deng Xiaoping"),
        ("Director", "Maria Rossi", "Maria Bianchi"),
        ("Cast", "김민수, 박지영", "김민수, 이도현"),
        ("Country", "Hong Kong", "China"),
        ("Duration (days)", "5", "6"),
        ("Sponsor", "no sponsor", "N/A"),
        ("Hours", "9:00-17:00", "9:00-16:30"),
    ],
)
def test_what_may_be_right_is_left_to_a_judge(column, gold, answer):
    assert compare_cell(gold, answer, column=column)[:2] == (False, False)
