import json
import shutil
from pathlib import Path

import pytest

from tests.history.nights import FLAKY, PARKS
from tests.standins.benchmarks import deep_task, trees_reply, verdict_lines, wide_task, write_benchmark, write_lines
from transect import score_answers
from transect.history.tasks import Observation, classify_tasks

RELEASE = Path(__file__).parents[1] / "release" / "v1"


@pytest.fixture
def history(cli):
    def run(*arguments):
        result = cli("history", *arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def labels(result):
    return [[version["label"] for version in series["versions"]] for series in result["series"]]


def copy_system(source, target, name, answered_at=None):
    shutil.copytree(source, target / name)
    scoring = json.loads((source / "scoring.json").read_text())
    write_lines(target / name / "scoring.json", [scoring | {"system": name}])
    if answered_at:
        run = {"format": 1, "benchmark": "trial", "benchmark_hash": "", "system": {}, "transect": ""}
        write_lines(target / name / "run.json", [run | {"answered_at": f"{answered_at}T00:00:00Z"}])


def test_ten_nights_name_the_planted_regression_and_the_flaky_task_and_nothing_else(cli, history, nights):
    (series,) = history(*sorted(nights.iterdir()))["series"]
    versions = series["versions"]
    assert [version["label"] for version in versions] == [f"night-{n}" for n in range(1, 11)]
    moved = [(version["label"], one["value"], one["verdict"]) for version in versions for one in version["slices"]]
    assert moved == [("night-7", "parks", "worse")]
    assert [task["task_id"] for task in series["flaky"]] == [FLAKY]
    assert {(task["task_id"], task["since"]) for task in series["newly_failing"]} == {(t, "night-7") for t in PARKS}
    assert {version["change"]["verdict"] for version in versions[1:6] + versions[7:]} == {"unclear"}
    assert not any(version["marks"] for version in versions)

    pair = (nights / "night-6", nights / "night-7")
    compared = json.loads(cli("compare", *pair, "--by", "category", "--by", "tier", "--json").stdout)
    assert [(one["value"], one["verdict"]) for one in compared["slices"] if one["verdict"] != "unclear"] == [
        ("parks", "worse")
    ]
    assert versions[6]["change"]["difference"] == compared["difference"]
    assert versions[6]["change"]["p_value"] == compared["p_value"] < versions[6]["change"]["corrected_p_value"]
    first = {grouping["by"]: grouping["groups"][0]["name"] for grouping in compared["lost_points"]["groupings"]}
    assert (first["column"], first["error"]) == ("Country", "wrong region")

    printed = cli("history", nights).stdout
    assert "night-7: category=parks is worse" in printed
    assert "Flaky tasks: 1" in printed and "Tasks that newly fail: 10" in printed


def test_a_regression_that_is_repaired_leaves_no_flaky_or_failing_task(history, nights):
    (series,) = history(*(nights / f"night-{n}" for n in (1, 3, 7, 8, 4)))["series"]
    assert [[one["verdict"] for one in version["slices"]] for version in series["versions"]] == [
        *([], [], ["worse"], [], ["better"])
    ]
    assert not series["flaky"] and not series["newly_failing"]


def test_the_systems_of_one_folder_go_by_name_or_by_when_they_were_run(history, nights, tmp_path):
    for name in ("v1.10", "v1.9", "v2"):
        copy_system(nights / "night-1" / "agent", tmp_path / "named", name)
    (tmp_path / "named" / "report.html").touch()
    assert labels(history(tmp_path / "named")) == [["v1.9", "v1.10", "v2"]]
    assert labels(history(*sorted((tmp_path / "named").iterdir()))) == [["v1.9", "v1.10", "v2"]]

    for name, day in (("c0ffee", "2026-01-01"), ("beef", "2026-01-02")):
        copy_system(nights / "night-1" / "agent", tmp_path / "run", name, day)
    assert labels(history(tmp_path / "run")) == [["c0ffee", "beef"]]
    by_name = sorted((tmp_path / "run").iterdir())
    assert "c0ffee was run before beef" in history(*by_name)["notes"][0]
    assert labels(history(*by_name, "--by-date")) == [["c0ffee", "beef"]]


def test_systems_that_are_run_side_by_side_each_get_a_series(history, nights, tmp_path):
    for day in ("mon", "tue"):
        for name in ("fast", "slow"):
            copy_system(nights / "night-1" / "agent", tmp_path / day, name)
    (tmp_path / "wed").mkdir()
    result = history(tmp_path)
    assert [series["name"] for series in result["series"]] == ["fast", "slow"]
    assert labels(result) == [["mon", "tue"]] * 2
    assert "wed" in result["notes"][0]


def test_the_releases_results_are_read_and_the_new_scorer_is_marked(history, tmp_path):
    old = RELEASE / "results" / "improved"
    score_answers(old / "inputs", [old / "inputs" / "answers.jsonl"], out=tmp_path / "now")
    wide, deep = history(RELEASE / "results", tmp_path / "now")["series"]
    assert (wide["metric"], deep["metric"]) == ("row_f1", "score")
    _, improved, now = wide["versions"]
    assert improved["change"]["difference"]["value"] > 0
    assert now["change"] is None and "The scorer changed from 1 to 2" in now["marks"]
    assert deep["versions"][2]["score"] is None  # there was no judge


def test_a_change_of_judge_or_benchmark_is_marked_and_is_no_regression(cli, history, tmp_path):
    ids = [f"d{n}" for n in range(3)]
    days = [("a", "m1", ids), ("a", "m1", ids), ("a", "m2", ids), ("b", "m2", ids), ("b", "m2", [*ids, "more"])]
    for day, (judge, model, tasks) in enumerate(days):
        met = [day % 2 == 1 or day == 0] * 2 + [False]
        lines = [line for task in tasks for line in verdict_lines(task, met, judge=judge, model=model, format=1)]
        bench = write_benchmark(tmp_path / f"bench{day}", *map(deep_task, tasks))
        cli("score", bench, "--verdicts", write_lines(tmp_path / "agent.jsonl", lines), "--out", tmp_path / f"day{day}")
    (series,) = history(*sorted(tmp_path.glob("day*")))["series"]
    marks = [" ".join(version["marks"]) for version in series["versions"]]
    assert marks[:2] == ["", ""] and "served by different models" in marks[2]
    assert marks[3] == "The judge changed from a to b" and marks[4].startswith("The benchmark changed")
    assert [version["change"] is not None for version in series["versions"]] == [False, True, False, False, False]
    assert not series["flaky"] and not series["newly_failing"]
    assert cli("history", *tmp_path.glob("day[23]")).stdout.count("not comparable") == 1


def test_repeats_that_disagree_are_flaky_in_one_version(history, tmp_path):
    rights = {"steady": (4, 4), "flaky": (4, 0), "hard": (0, 0)}
    answers = [
        {"task_id": task, "repeat": repeat, "response": trees_reply(right)}
        for task, repeats in rights.items()
        for repeat, right in enumerate(repeats)
    ]
    score_answers(write_benchmark(tmp_path / "bench", *map(wide_task, rights)), {"a": answers}, out=tmp_path / "out")
    assert [task["task_id"] for task in history(tmp_path / "out")["series"][0]["flaky"]] == ["flaky"]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([1, 0, 1, 0, 1, 0], "flaky"),
        ([1, 1, 0, 1, 1, 1], "flaky"),
        ([1, 0.75, 1, 0.75, 1, 1], "flaky"),
        ([1, 1, 0.75, 1, 1, 1], None),
        ([1, 1, 1, 1, 1, 0], "since 5"),
        ([0.9, 0.8, 0.9, 0.3, 0.4, 0.3], "since 3"),
        ([1, 0], "since 1"),
        ([0, 0, 0, 1, 1, 1], None),
        ([0, 0, 0, 0, 0, 0], None),
    ],
)
def test_what_is_flaky_and_what_newly_fails(scores, expected):
    def results(values):
        return [Observation(str(at), score, 1, score, score, False, 0) for at, score in enumerate(values)]

    flaky, failing = classify_tasks(
        {"task": results(scores), **{f"t{n}": results([1] * len(scores)) for n in range(5)}}
    )
    assert ["flaky"] * len(flaky) + [f"since {task.since}" for task in failing] == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no such folder"),
        (["--by", "colour"], "no task has the field 'colour'"),
        (["--metric", "rowf1"], "there is no metric"),
        (["--metric", "score"], "no version has a score in score"),
    ],
)
def test_bad_input_is_named(cli, nights, arguments, message):
    result = cli("history", nights / "night-1", *arguments)
    assert result.returncode == 2 and message in result.stderr
