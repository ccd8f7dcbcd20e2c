import json

import pytest

from tests.standins.benchmarks import (
    deep_task,
    trees_reply,
    verdict_lines,
    wide_task,
    write_benchmark,
    write_lines,
    write_tree_answers,
)
from transect.records import Doubt, Label
from transect.store.journal import Journal
from transect.store.results import find_systems


@pytest.fixture
def bench(tmp_path):
    tasks = [wide_task(f"t{n}", language="ko" if n < 2 else "en") for n in range(4)]
    return write_benchmark(tmp_path / "bench", *tasks)


def board(result):
    return json.loads(result.stdout)


def test_scores_grades_and_signature(cli, bench, tmp_path):
    answers = write_tree_answers(tmp_path / "mine.jsonl", {"t0": 4, "t1": 2, "t2": 1, "t3": 1})
    result = cli("score", bench, answers, "--json", "--by", "language", "--out", tmp_path / "out")
    (system,) = board(result)["systems"]
    assert result.returncode == 0
    assert [system[name] for name in ("name", "tasks", "graded", "failed")] == ["mine", 4, 4, 0]
    assert system["metrics"]["row_f1"]["low"] < system["metrics"]["row_f1"]["value"] == 0.5
    assert system["by"]["language"]["ko"]["metrics"]["row_f1"]["value"] == 0.75
    assert board(result)["signature"].startswith("bench:")
    grades = [json.loads(line) for line in (tmp_path / "out/mine/grades.jsonl").read_text().splitlines()]
    assert [(g["task_id"], g["repeat"], g["metrics"]["row_f1"], len(g["verdicts"])) for g in grades[:2]] == [
        ("t0", 0, 1, 8),
        ("t1", 0, 0.5, 8),
    ]


def test_repeats_are_averaged_within_a_task_first(cli, bench, tmp_path):
    lines = [{"instance_id": "t0", "trial_idx": n, "prediction": trees_reply(r)} for n, r in enumerate((4, 0, 0, 0))]
    lines.append({"instance_id": "t1", "prediction": trees_reply(3)})
    result = cli("score", bench, write_lines(tmp_path / "a.jsonl", lines), "--json", "--answered")
    metrics = board(result)["systems"][0]["metrics"]
    assert [metrics[name]["value"] for name in ("row_f1", "max@4:row_f1", "pass@4")] == [0.5, 0.875, 0.5]
    assert result.returncode == 0


def test_skipping_a_task_gains_nothing(cli, bench, tmp_path):
    honest = write_tree_answers(tmp_path / "honest.jsonl", {"t0": 4, "t1": 4, "t2": 0, "t3": 0})
    skipper = write_tree_answers(tmp_path / "skipper.jsonl", {"t0": 3, "t1": 3})
    result = cli("score", bench, skipper, honest, "--json")
    assert result.returncode == 3
    assert [(s["name"], s["graded"]) for s in board(result)["systems"]] == [("honest", 4), ("skipper", 2)]
    assert "2 of 4" in cli("score", bench, skipper, honest).stdout
    assert cli("score", bench, skipper, "--task", "language=ko").returncode == 0


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([{"task_id": "t0", "response": ""}, {"task_id": "t9", "response": ""}], ["line 2", "t9"]),
        ([{"task_id": "t0", "response": ""}] * 2, ["line 2", "second answer"]),
    ],
)
def test_bad_answers_are_named_and_leave_earlier_results(cli, bench, tmp_path, lines, words):
    answers, out = tmp_path / "a.jsonl", tmp_path / "out"
    cli("score", bench, write_tree_answers(answers, {"t0": 4}), "--out", out)
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    result = cli("score", bench, write_lines(answers, lines), "--out", out)
    assert result.returncode == 2
    assert all(word in result.stderr for word in ["a.jsonl", *words])
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_names_come_from_the_field_the_stem_or_the_folder_and_may_not_clash(cli, bench, tmp_path):
    by_folder = write_tree_answers(tmp_path / "run-1/answers.jsonl", {"t0": 4})
    by_field = write_lines(tmp_path / "x.jsonl", [{"task_id": "t0", "response": "", "system": "../org/model"}])
    cli("score", bench, by_folder, by_field, "--out", tmp_path / "out")
    assert [system.name for system in find_systems(tmp_path / "out")] == ["../org/model", "run-1"]
    clash = cli("score", bench, by_folder, write_tree_answers(tmp_path / "run-1.jsonl", {"t1": 4}))
    assert (clash.returncode, "clash" in clash.stderr) == (2, True)


def test_scoring_into_a_runs_parent_keeps_its_answers(cli, bench, tmp_path):
    answers = write_tree_answers(tmp_path / "runs/a/answers.jsonl", {"t0": 4, "t1": 4})
    before = answers.read_bytes()
    assert cli("score", bench, answers, "--limit", 1, "--out", tmp_path / "runs").returncode == 0
    assert answers.read_bytes() == before


def test_workers_change_nothing(cli, bench, tmp_path):
    answers = write_tree_answers(tmp_path / "a.jsonl", {"t0": 4, "t1": 2, "t2": 1, "t3": 1})
    for workers in (1, 2):
        cli("score", bench, answers, "--workers", workers, "--out", tmp_path / str(workers))
    assert (tmp_path / "1/a/grades.jsonl").read_bytes() == (tmp_path / "2/a/grades.jsonl").read_bytes() != b""


def test_one_table_needs_no_set_up(cli, tmp_path):
    (tmp_path / "gold.csv").write_text("Tree,Age\nAsh,120\nBirch,340\nElm,5\n")
    (tmp_path / "reply.md").write_text("| Tree | Age |\n|-|-|\n| Ash | 120 |\n| Birch | [red]7\x1b[2J |\n| Fir | 1 |")
    command = ("score", tmp_path / "gold.csv", tmp_path / "reply.md", "--key", "tree")
    assert board(cli(*command, "--json"))["systems"][0]["metrics"]["row_f1"] == {
        "value": pytest.approx(1 / 3),
        "low": None,
        "high": None,
    }
    shown = cli(*command).stdout
    assert all(text in shown for text in ("[red]7", "→ 340", "missing", "extra", "Lost points"))
    assert "\x1b" not in shown
    assert "--key" in cli(*command[:3]).stderr


def test_verdicts_stand_alone_or_join_and_a_gap_gives_bounds(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", deep_task("d1"), deep_task("d2"))
    verdicts = write_lines(tmp_path / "v/a.jsonl", verdict_lines("d1", [True] * 3) + verdict_lines("d2", [True] * 2))
    answers = write_lines(tmp_path / "a.jsonl", [{"task_id": task, "report": "Text."} for task in ("d1", "d2")])
    for given in ((), (answers,)):
        result = cli("score", bench, *given, "--verdicts", verdicts, "--json", "--out", tmp_path / "out")
        (system,) = board(result)["systems"]
        assert (result.returncode, system["graded"], system["failed"]) == (3, 1, 1)
        assert system["metrics"]["score"]["value"] == 0.25
        assert system["bounds"]["score"] == {"low": 0.25, "high": 0.625}
    assert "no verdict" in cli("show", tmp_path / "out/a", "d2").stdout


def test_reports_with_nothing_to_grade_them_are_not_zeros_but_an_empty_one_is(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", deep_task("d1"), deep_task("d2"))
    lines = [{"task_id": "d1", "report": "Text."}, {"task_id": "d2", "report": "<think>Hm.</think> "}]
    (system,) = board(cli("score", bench, write_lines(tmp_path / "a.jsonl", lines), "--json"))["systems"]
    assert (system["graded"], system["metrics"]["score"]["value"]) == (1, 0)
    assert "--judge" in system["failures"][0]["message"]


@pytest.mark.parametrize(
    ("lines", "word"), [(verdict_lines("d1", [True] * 4), "c4"), (verdict_lines("d1", [True]) * 2, "second verdict")]
)
def test_bad_verdicts_are_named(cli, tmp_path, lines, word):
    bench = write_benchmark(tmp_path / "bench", deep_task("d1"))
    result = cli("score", bench, "--verdicts", write_lines(tmp_path / "a.jsonl", lines))
    assert (result.returncode, word in result.stderr) == (2, True)


def test_a_correction_overrides_until_the_answer_changes(cli, tmp_path):
    bench, out = write_benchmark(tmp_path / "bench", deep_task("d"), wide_task("w")), tmp_path / "out"
    verdicts = write_lines(tmp_path / "v/a.jsonl", verdict_lines("d", [True] * 3))

    def score(report):
        lines = [{"task_id": "d", "report": report}, {"task_id": "w", "response": trees_reply(3)}]
        cli("score", bench, write_lines(tmp_path / "a.jsonl", lines), "--verdicts", verdicts, "--out", out)
        return list(find_systems(out)[0].grades())

    deep, _ = score("Text.")
    with Journal(out / "corrections.jsonl") as journal:
        label = Label(task_id="d", system="a", value=False, by="me")
        journal.append(label.replace(criterion_id="c3", answer_hash=deep.answer_hash))
        journal.append(label.replace(task_id="w", value=True, doubt=Doubt("cell", "Age", "780", "1")))
    deep, wide = score("Text.")
    assert (deep.metrics["score"], wide.metrics["success"]) == (1, 1)
    assert (deep.verdicts[-1].judge, wide.verdicts[-1].by) == ("me", "me")
    assert score("Other text.")[0].metrics["score"] == 0.25


def test_leaked_tasks_are_shown_with_and_without(cli, bench, tmp_path):
    lines = [{"format": 1, "task_id": "t0", "response": trees_reply(), "flags": ["leak:canary"]}]
    lines.append({"format": 1, "task_id": "t1", "response": trees_reply(2)})
    (system,) = board(cli("score", bench, write_lines(tmp_path / "a.jsonl", lines), "--json"))["systems"]
    assert (system["metrics"]["row_f1"]["value"], system["without_leaks"]["metrics"]["row_f1"]["value"]) == (0.75, 0.5)


def test_a_sealed_gold_reaches_no_file(cli, bench, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough passphrase")
    assert cli("seal", bench, "--out", tmp_path / "sealed").returncode == 0
    answers = write_lines(tmp_path / "a.jsonl", [{"task_id": "t0", "response": "|Tree|Age|\n|-|-|\n|Ash|1|"}])
    result = cli("score", tmp_path / "sealed", answers, "--limit", 1, "--out", tmp_path / "out", "--json")
    assert board(result)["systems"][0]["metrics"]["item_f1"]["value"] == 0.4
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*.json*"))
    assert b"Birch" not in written
    assert b'"120"' not in written
