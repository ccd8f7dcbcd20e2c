"""A label is about one wording of its criterion."""

import json
from pathlib import Path

import pytest

from tests.audit.study import rows_of, write_rows
from tests.standins.runs import lines

TEXTS = {"a": "Names the river", "b": "Names the bridge"}


def write(path, *records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture
def score(cli, tmp_path, monkeypatch):
    """Scores a report on which the judge found no criterion met. Gives the score and the notes."""
    monkeypatch.chdir(tmp_path)
    write("answers.jsonl", {"task_id": "t", "system": "s", "response": "A report."})
    write("verdicts.jsonl", *({"task_id": "t", "system": "s", "criterion_id": name, "met": False} for name in TEXTS))

    def run(weight=1, **texts):
        rubric = [{"id": name, "text": text, "weight": weight} for name, text in (TEXTS | texts).items()]
        write("tasks.jsonl", {"id": "t", "prompt": "Describe the town.", "rubric": rubric})
        assert cli("score", ".", "answers.jsonl", "--verdicts", "verdicts.jsonl", "--out", "out").returncode == 0
        notes = lines("out/s/scoring.json")[0].get("notes", ())
        return lines("out/s/grades.jsonl")[0]["metrics"]["score"], " ".join(notes)

    run()
    return run


def draw(cli):
    assert cli("audit", "sample", "out", "--out", "sheet.xlsx", "--size", 2).returncode == 0
    write_rows(Path("ann.csv"), [row | {"label": "yes"} for row in rows_of(Path("sheet.xlsx"))])


@pytest.mark.parametrize("has_hash", [True, False], ids=["new", "as released"])
def test_only_the_label_on_the_rewritten_criterion_lapses(cli, score, has_hash):
    draw(cli)
    cli("audit", "labels", "out", "ann.csv")
    if not has_hash:
        stored = lines("out/corrections.jsonl")
        write("out/corrections.jsonl", *({k: v for k, v in each.items() if k != "criterion_hash"} for each in stored))
    for _ in range(2):
        value, notes = score(a="Names the mayor")
        assert (value, "(1 in all)" in notes, "1 label lapsed" in notes) == (0.5, True, True)
    people = json.loads(cli("audit", "out", "--json").stdout)["figures"]["people"]
    assert people["agreement"][0]["labels"] == 1
    assert "0 of them new" in cli("audit", "labels", "out", "ann.csv").stderr
    value, notes = score(weight=3)
    assert (value, "(2 in all)" in notes, "lapsed" in notes) == (1, True, False)


def test_a_sheet_that_comes_back_after_the_rewrite_is_about_the_old_wording(cli, score):
    draw(cli)
    score(a="Names the mayor")
    cli("audit", "labels", "out", "ann.csv")
    assert score(a="Names the mayor")[0] == 0.5


def test_a_label_written_by_hand_lapses_and_can_be_given_again(score):
    label = {"format": 1, "task_id": "t", "system": "s", "criterion_id": "a", "value": True, "by": "Reviewer A"}
    write("out/corrections.jsonl", label)
    assert (score()[0], score(a="Names the mayor")[0]) == (0.5, 0)
    write("out/corrections.jsonl", label, label)
    value, notes = score(a="Names the mayor")
    assert (value, "(1 in all)" in notes, "lapsed" in notes) == (0.5, True, False)


def test_labels_on_an_earlier_answer_are_not_counted(cli, score):
    draw(cli)
    cli("audit", "labels", "out", "ann.csv")
    write("answers.jsonl", {"task_id": "t", "system": "s", "response": "Another report."})
    value, notes = score()
    assert (value, "corrections apply" in notes, "2 labels lapsed" in notes) == (0, False, True)
