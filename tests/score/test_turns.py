"""Scoring answers and verdicts that have a `turn`."""

import csv
import json
import random

import pytest

from tests.standins.benchmarks import (
    TREES,
    deep_task,
    trees_reply,
    verdict_lines,
    wide_task,
    write_benchmark,
    write_lines,
)
from transect import InputError, compare_systems, load_results, score_answers
from transect.stats.intervals import pooled_share
from transect.tables.render import to_markdown

COUNTS = ("turn", "fixed", "failing_before", "broken", "passing_before")
# The weights are 10, 10 and -15.
MET = {1: (True, False, True), 2: (False, True, False), 3: (True, True, False)}


def counts(system):
    return [tuple(turn[name] for name in COUNTS) for turn in system["turns"]]


def standing(results):
    return results.leaderboard().systems[0]


def tables(right_by_turn, task="t", **fields):
    return [{"task_id": task, "turn": turn, "response": trees_reply(n), **fields} for turn, n in right_by_turn.items()]


@pytest.fixture
def trees(tmp_path):
    return write_benchmark(tmp_path / "trees", wide_task("t"), wide_task("u"))


@pytest.fixture
def reports(tmp_path):
    """The arguments that score three turns of two reports."""
    bench = write_benchmark(tmp_path / "bench", deep_task("a"), deep_task("b"))
    verdicts = [line for task in "ab" for turn, met in MET.items() for line in verdict_lines(task, met, turn=turn)]
    answers = [{"task_id": task, "turn": turn, "response": f"Draft {turn}."} for task in "ab" for turn in MET]
    files = write_lines(tmp_path / "a/A.jsonl", answers), write_lines(tmp_path / "v/A.jsonl", verdicts[::-1])
    return "score", bench, files[0], "--verdicts", files[1]


def test_each_turn_has_its_score_and_what_it_fixed_and_broke(cli, reports):
    (system,) = json.loads(cli(*reports, "--json").stdout)["systems"]
    assert [turn["score"] for turn in system["turns"]] == [0, 0.5, 1]
    assert counts(system) == [(1, 0, 0, 0, 0), (2, 4, 4, 2, 2), (3, 2, 2, 0, 4)]
    assert (system["repeats"], system["metrics"]["score"]["value"]) == (1, 0)
    assert "4 of 4" in cli(*reports).stdout


def test_no_command_mixes_turns_and_each_says_which_it_shows(cli, reports, tmp_path):
    out = tmp_path / "out"
    assert cli(*reports, "--out", out).returncode == 0
    assert load_results(out).names == ["A"]
    result = compare_systems(out / "A", out / "A/turn-3")
    assert (result.b, result.a_score.value, result.b_score.value) == ("A/turn-3", 0, 1)
    for command in (("compare", out / "A", out / "A/turn-2"), ("audit", out), ("history", out)):
        assert "turn 1 of 3" in " ".join(cli(*command).stdout.split()), command
    assert "turn 1 of 3" in (out / "report.html").read_text()
    assert json.loads(cli("show", out / "A/turn-2", "a", "--json").stdout)["metrics"]["score"] == 0.5


@pytest.mark.parametrize(("folder", "draft", "scores"), [("", 1, [0.25, 0.5, 1]), ("A/turn-2", 2, [0, 0.25, 1])])
def test_a_label_changes_only_the_turn_that_the_person_read(cli, reports, tmp_path, folder, draft, scores):
    out, sheet = tmp_path / "out", tmp_path / "sheet.csv"
    cli(*reports, "--out", out)
    cli("audit", "sample", out / folder, "--out", sheet)
    rows = list(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines()))
    assert {row["answer"] for row in rows} == {f"Draft {draft}."}
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows([["item", "label"], *([row["item"], "yes"] for row in rows)])
    assert cli("audit", "labels", out / folder, sheet, "--reviewer", "R").returncode == 0
    (system,) = json.loads(cli(*reports, "--out", out, "--json").stdout)["systems"]
    assert [turn["score"] for turn in system["turns"]] == scores


def test_rescore_keeps_every_turn(cli, reports, tmp_path):
    out = tmp_path / "out"
    cli(*reports, "--out", out)
    reweighted = write_benchmark(tmp_path / "new", *(deep_task(name, (30, 10, -15)) for name in "ab"))
    assert cli("rescore", reweighted, out).returncode == 0
    assert [turn.score for turn in standing(load_results(out)).turns] == [0.375, 0.25, 1]


def test_a_turn_that_lacks_a_verdict_is_a_failure_and_not_a_change(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", deep_task("a"))
    lines = verdict_lines("a", MET[1]) + verdict_lines("a", MET[2], turn=2)[:2]
    done = cli("score", bench, "--verdicts", write_lines(tmp_path / "A.jsonl", lines), "--json")
    second = json.loads(done.stdout)["systems"][0]["turns"][1]
    assert (done.returncode, second["score"], second["failed"], second["passing_before"]) == (3, None, 1, 0)


def test_a_table_counts_its_gold_cells_and_each_repeat_is_paired_with_itself(trees):
    without_oak = {"task_id": "t", "turn": 2, "repeat": 1, "response": to_markdown(("Tree", "Age"), TREES[:3])}
    lines = [*tables({1: 1, 2: 3}), *tables({1: 4}, repeat=1), without_oak]
    system = standing(score_answers(trees, {"A": lines}, tasks="t")).model_dump()
    assert counts(system)[1] == (2, 2, 3, 2, 13)
    assert system["repeats"] == 2


def test_a_short_answer_is_fixed_or_broken_as_a_whole(tmp_path):
    bench = write_lines(tmp_path / "bench/tasks.jsonl", [{"id": "s", "prompt": "In which year?", "answer": "1887"}])
    lines = [{"task_id": "s", "turn": turn, "response": year} for turn, year in enumerate(("1900", "1887", "1901"), 1)]
    system = standing(score_answers(bench.parent, {"A": lines})).model_dump()
    assert counts(system)[1:] == [(2, 1, 1, 0, 0), (3, 0, 0, 1, 1)]


def test_a_sealed_benchmark_keeps_no_verdict_and_still_has_the_counts(cli, trees, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough passphrase")
    assert cli("seal", trees, "--out", tmp_path / "sealed").returncode == 0
    results = score_answers(tmp_path / "sealed", {"A": tables({1: 1, 2: 3})}, out=tmp_path / "out")
    assert counts(standing(results).model_dump())[1] == (2, 2, 3, 0, 5)
    assert "Birch" not in (tmp_path / "out/A/turn-2/grades.jsonl").read_text()


def test_a_conversation_that_ends_sooner_is_left_out_of_the_change(trees):
    system = standing(score_answers(trees, {"A": tables({1: 1, 2: 2}) + tables({1: 4}, "u")}))
    assert [(turn.tasks, turn.score) for turn in system.turns] == [(2, 0.625), (1, 0.5)]
    assert system.turns[1].change.value == 0.25
    assert "1 of 2 tasks end before it" in " ".join(system.notes)


def test_saved_answers_can_be_scored_again_and_old_turns_do_not_linger(trees, tmp_path):
    out = tmp_path / "out"
    score_answers(trees, {"A": tables({1: 1, 2: 2, 3: 3})}, out=out)
    assert len(standing(score_answers(trees, out / "A/inputs/answers.jsonl")).turns) == 3
    score_answers(trees, {"A": tables({1: 1, 2: 4})}, out=out)
    assert [path.name for path in out.glob("A/turn-*")] == ["turn-2"]


@pytest.mark.parametrize("right_by_turn", [{2: 4, 1: 1}, {7: 1}])
def test_an_export_of_answers_takes_the_earliest_turn(cli, trees, tmp_path, right_by_turn):
    answers = write_lines(tmp_path / "A.jsonl", tables(right_by_turn))
    assert cli("export", trees, answers, "--format", "widesearch", "--out", tmp_path / "out").returncode == 0
    (file,) = (tmp_path / "out").rglob("*_response.jsonl")
    assert json.loads(file.read_text())["response"] == trees_reply(1)


def test_a_file_in_which_nothing_is_revised_is_scored_whole_with_a_note(trees):
    system = standing(score_answers(trees, {"A": tables({7: 4}) + tables({3: 2}, "u")}))
    assert (system.graded, system.turns, system.metrics["row_f1"].value) == (2, (), 0.75)
    assert "later `turn` (3, 7)" in " ".join(system.notes)


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        ((0, 1), "turns count from 1"),
        ((0, 1, 2), "turns count from 1"),
        ((1, "last"), "turns count from 1"),
        (("first", "last"), "turns count from 1"),
        ((1, 3), "none for turn 2"),
        ((2, 3), "none for turn 1"),
    ],
)
def test_turns_that_are_misnumbered_are_refused(trees, turns, message):
    with pytest.raises(InputError, match=message):
        score_answers(trees, {"A": tables(dict.fromkeys(turns, 4))})


def test_misnumbered_turns_are_refused_in_verdicts_and_in_an_export(cli, trees, tmp_path):
    bench = write_benchmark(tmp_path / "bench", deep_task("a"))
    lines = [line for turn in (0, 1) for line in verdict_lines("a", MET[1], turn=turn)]
    with pytest.raises(InputError, match="turns count from 1"):
        score_answers(bench, verdicts=write_lines(tmp_path / "v.jsonl", lines))
    answers = write_lines(tmp_path / "A.jsonl", tables({1: 1, "last": 4}))
    done = cli("export", trees, answers, "--format", "widesearch", "--out", tmp_path / "out")
    assert done.returncode == 2 and "turns count from 1" in done.stderr


@pytest.mark.parametrize("ours", [{}, {"format": 1}])
@pytest.mark.parametrize("turn", [0, "final", -1, 2.5, True, {"n": 3}])
def test_a_turn_that_means_something_else_is_ignored_with_a_note(trees, tmp_path, turn, ours):
    lines = [line | {"turn": turn} for line in tables({1: 4}, **ours)] + tables({1: 2}, "u")
    system = standing(score_answers(trees, write_lines(tmp_path / "A.jsonl", lines), out=tmp_path / "out"))
    assert (system.graded, system.turns, system.metrics["row_f1"].value) == (2, (), 0.75)
    assert "turns count from 1" in " ".join(system.notes)


@pytest.mark.parametrize(("of_answer", "of_verdicts"), [(2, (1, 1, 1)), (12, (0, 1, 2)), (1, (1, 2, 3))])
def test_verdicts_join_their_answer_whatever_their_turns_if_nothing_is_revised(tmp_path, of_answer, of_verdicts):
    bench = write_benchmark(tmp_path / "bench", deep_task("a"))
    lines = [line | {"turn": turn} for line, turn in zip(verdict_lines("a", MET[2]), of_verdicts, strict=True)]
    answers = {"A": [{"task_id": "a", "turn": of_answer, "response": "A report."}]}
    system = standing(score_answers(bench, answers, verdicts=write_lines(tmp_path / "A.jsonl", lines)))
    assert (system.graded, system.turns, system.metrics["score"].value) == (1, (), 0.5)


def test_the_interval_of_a_pooled_share_allows_for_tasks_that_differ():
    rng, covered = random.Random(0), 0
    for _ in range(500):
        rates = [rng.betavariate(0.6, 1.4) for _ in range(30)]  # their mean is 0.3
        sizes = [rng.randint(1, 40) for _ in rates]
        share = pooled_share([(sum(rng.random() < p for _ in range(n)), n) for p, n in zip(rates, sizes, strict=True)])
        covered += share.low <= 0.3 <= share.high
    assert 0.92 <= covered / 500 <= 0.98
    assert pooled_share([(0, 0)]) is None
