"""Doubts about headers and tables reach the terminal, the judge and a person."""

import json

import pytest

from tests.tables.helpers import markdown
from transect.judges.table_prompt import items_for, user_message
from transect.records import Column, Table
from transect.tables.grade import grade_table, prepare

MINE = markdown("Tree, Hue, Height; Ash, tan, 30; Birch, grey, 20")
REPLY = f"Theirs\n\n{markdown('Tree, Hue, Height; Ash, tan, 11; Birch, grey, 12')}\n\nMine\n\n{MINE}"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "gold.csv").write_text("Tree,Colour,Height\nAsh,red,30\nBirch,blue,20\n", encoding="utf-8")
    (tmp_path / "reply.md").write_text(REPLY, encoding="utf-8")
    return tmp_path / "gold.csv", tmp_path / "reply.md", "--key", "Tree"


def test_an_unmatched_column_is_listed_and_its_cells_are_not_shown_as_blank(cli, files):
    shown = cli("score", *files).stdout
    assert "unmatched columns: Hue" in shown
    assert "Colour: (no column) → red" in shown
    assert "several tables" in shown


def test_a_person_rules_on_which_table_is_the_answer(cli, files, tmp_path):
    def grade():
        assert cli("score", *files, "--out", tmp_path / "out").returncode == 0
        return json.loads(next((tmp_path / "out").rglob("grades.jsonl")).read_text("utf-8").splitlines()[-1])

    before = grade()
    labels = [
        {
            "task_id": before["task_id"],
            "system": "reply",
            "doubt": doubt,
            "value": "it: Theirs" in doubt[3],
            "by": "ana",
        }
        for doubt in before["layout_doubts"]
        if doubt[0] == "table"
    ]
    (tmp_path / "out/corrections.jsonl").write_text("".join(json.dumps(label) + "\n" for label in labels), "utf-8")
    assert (before["metrics"]["cell_f1"], grade()["metrics"]["cell_f1"]) == pytest.approx((2 / 3, 1 / 3))


def test_the_judge_sees_the_text_above_each_table_and_the_values_under_a_header():
    columns = tuple(Column(name=name) for name in ("Tree", "Colour", "Height"))
    gold = Table(columns=columns, key=("Tree",), rows=(("Ash", "red", "30"), ("Birch", "blue", "20")))
    result = grade_table(prepare(gold), REPLY)
    message = user_message(items_for(result.doubts, result), None)
    assert message.startswith("tables\n1. ")
    assert "Text above it: Mine" in message
    assert 'headers\ngold values ["red", "blue"]\nanswer values ["tan", "grey"]\n3. ["Colour", "Hue"]' in message
