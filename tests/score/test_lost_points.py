"""`compare --by`, and the lost points that `compare` groups."""

import json
import shutil

import pytest

from tests.standins.benchmarks import deep_task, trees_reply, verdict_lines, wide_task, write_benchmark, write_lines
from transect import compare_systems, score_answers
from transect.cells import DEFAULT_LEXICON, compare_cell
from transect.cells.error_kinds import error_kind
from transect.records import CellVerdict
from transect.tables.render import to_markdown

HEADER = ("Club", "Coach", "City", "Seats", "Type")
ROWS = (
    ("Rovers", "Ada Moreno", "Leeds", "1200", "amateur"),
    ("United", "Ben Okafor", "Derby", "5400", "professional"),
    ("Wanderers", "Cai Lindqvist", "Bath", "800", "youth"),
    ("Athletic", "Dee Novak", "York", "9100", "reserve"),
)
OLD = [(*ROWS[0][:3], "7", "amateur"), (*ROWS[1][:3], "7", "professional"), ROWS[2], ROWS[3]]
NEW = [OLD[0], OLD[1], ("Wanderers", "", "Hull", "800", "youth"), ("Zebras", "Eli Park", "Ely", "5", "youth")]


def clubs(folder, **fields):
    bench = write_benchmark(folder / "bench", wide_task("clubs", ROWS, HEADER, **fields))
    replies = {"old": to_markdown(HEADER, OLD), "new": to_markdown(HEADER, NEW), "none": "Sorry."}
    answers = {name: [{"task_id": "clubs", "response": reply}] for name, reply in replies.items()}
    return score_answers(bench, answers, out=folder / "out")


def groups(comparison, by):
    (grouping,) = (grouping for grouping in comparison.lost_points.groupings if grouping.by == by)
    return [(group.name, *(round(points, 6) for points in (group.a, group.b, group.new))) for group in grouping.groups]


def test_a_tables_lost_points_add_up_with_the_new_ones_first(cli, tmp_path):
    results = clubs(tmp_path)
    result = compare_systems(results["old"], results["new"])
    assert groups(result, "column") == [("City", 0, 0.125, 0.125), ("Coach", 0, 0.125, 0.125), ("Seats", 0.5, 0.5, 0)]
    assert groups(result, "error") == [("wrong region", 0, 0.125, 0.125), ("wrong value", 0.5, 0.5, 0)]
    reasons = groups(result, "reason")
    assert {"blank cell", "extra row", "missing row"} < {name for name, *_ in reasons[:4]}
    assert sum(a for _, a, _, _ in reasons) == pytest.approx(1 - result.a_score.value)
    assert sum(b for _, _, b, _ in reasons) == pytest.approx(1 - result.b_score.value)
    printed = cli("compare", tmp_path / "out/old", tmp_path / "out/new").stdout
    assert "clubs: Wanderers / City: “Hull” for “Bath”" in printed

    after_nothing = groups(compare_systems(results["none"], results["old"]), "reason")
    assert sorted(after_nothing) == [("no table", 1, 0, 0), ("wrong cell: the numbers differ", 0, 0.5, 0)]


@pytest.mark.parametrize("how", ["--no-gold", "do_not_publish", "without inputs"])
def test_the_gold_can_stay_out_of_a_log(cli, tmp_path, how):
    clubs(tmp_path, do_not_publish=how == "do_not_publish")
    if how == "without inputs":
        for inputs in tmp_path.glob("out/*/inputs"):
            shutil.rmtree(inputs)
    for options in ([], ["--json"]):
        result = cli("compare", tmp_path / "out/old", tmp_path / "out/new", *options, *[how] * (how == "--no-gold"))
        assert result.returncode == 0 and "reason" in result.stdout
        assert not any(word in result.stdout for word in ("Bath", "Wanderers", "Coach"))


def test_a_reports_lost_points_go_by_axis_and_criterion_and_by_the_shared_judge(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", deep_task("tides", weights=(15, 5, -4)))
    old = verdict_lines("tides", [True, False, False], judge="j")
    new = verdict_lines("tides", [True, False, True], judge="j") + verdict_lines("tides", [False] * 3, judge="other")
    for name, lines in (("old", old), ("new", new)):
        cli("score", bench, "--verdicts", write_lines(tmp_path / f"{name}.jsonl", lines), "--out", tmp_path / "out")
    result = compare_systems(tmp_path / "out/old", tmp_path / "out/new")
    assert groups(result, "axis") == [("Facts", 0.25, 0.45, 0.2)]
    assert groups(result, "reason") == [("negative criterion met", 0, 0.2, 0.2), ("criterion not met", 0.25, 0.25, 0)]
    assert groups(result, "criterion")[0] == ("Makes point number 3 about tides.", 0, 0.2, 0.2)


def test_slices_are_corrected_for_their_number(cli, tmp_path):
    sizes = {"big": 8, "middle": 6, "": 2}
    tasks = [wide_task(f"{name}{n}", category=name) for name, size in sizes.items() for n in range(size)]
    answers = {
        name: [{"task_id": task.id, "response": trees_reply(right)} for task in tasks]
        for name, right in (("a", 4), ("b", 3))
    }
    score_answers(write_benchmark(tmp_path / "bench", *tasks), answers, out=tmp_path)
    result = json.loads(cli("compare", tmp_path / "a", tmp_path / "b", "--by", "domain", "--json").stdout)
    assert {one["value"]: (one["tasks"], one["p_value"], one["verdict"]) for one in result["slices"]} == {
        "big": (8, 3 * 2 / 2**8, "worse"),
        "middle": (6, 2 * 2 / 2**6, "unclear"),
        "(none)": (2, 0.5, "unclear"),
    }
    assert "a verdict takes 7 tasks" in " ".join(result["notes"])
    assert "domain=big" in cli("compare", tmp_path / "a", tmp_path / "b", "--by", "domain").stdout
    assert "no task has the field" in cli("compare", tmp_path / "a", tmp_path / "b", "--by", "colour").stderr


@pytest.mark.parametrize(
    ("column", "kind", "gold", "answer", "expected"),
    [
        ("Director", "name", "Ada Moreno", "Ben Okafor", "another entity"),
        ("Lead singer", "name", "Jordan", "Ben Okafor", "another entity"),
        ("Winner", "enum", "France", "Peru", "wrong region"),
        ("Host city (2020)", "name", "Leeds", "Hull", "wrong region"),
        ("본사 소재지", "name", "판교", "마곡", "wrong region"),
        ("所在城市", "name", "苏州", "无锡", "wrong region"),
        ("Capacity", "number", "1200", "7", "wrong value"),
        ("Opened", "date", "2001-02-03", "2004-05-06", "wrong value"),
        ("Genre", "name", "Jazz", "Folk", "wrong category"),
        ("Surface", "enum", "clay", "grass", "wrong category"),
        ("Listed", "name", "yes", "no", "wrong category"),
    ],
)
def test_the_kinds_of_error(column, kind, gold, answer, expected):
    rule = compare_cell(gold, answer).rule
    cell = CellVerdict(row=0, column=column, gold=gold, answer=answer, status="wrong", rule=rule, kind=kind)
    assert error_kind(cell, DEFAULT_LEXICON) == expected
