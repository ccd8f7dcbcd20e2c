"""Files that the release wrote still open, and work on them goes on without paying twice."""

import json
import os
import shutil
from pathlib import Path

import pytest

import transect
from tests.release.scenarios import (
    BUILDS,
    JUDGE,
    PASSPHRASE,
    PROTOCOLS,
    RUNS,
    SCORE,
    models,
    read_lines,
    request_hash,
    run_arguments,
    stored,
)
from transect.integrations.reward import compute_score, table_reward

pytestmark = pytest.mark.usefixtures("release_files")
SYSTEMS = ("baseline", "improved")


@pytest.fixture
def ok(cli):
    def run(command):
        arguments = command.split() if isinstance(command, str) else command
        done = cli(*arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


@pytest.fixture
def release_cache():
    shutil.copy("cache/calls.sqlite", os.environ["TRANSECT_CACHE_DIR"])


def saved_metrics(system):
    return {grade["task_id"]: grade["metrics"] for grade in read_lines(f"results/{system}/grades.jsonl")}


@pytest.mark.parametrize("system", SYSTEMS)
def test_results_load_with_the_scores_that_were_saved(system):
    grades = transect.load_results("results")[system].grades()
    assert {grade.task_id: grade.metrics for grade in grades} == saved_metrics(system)


def test_results_are_shown(ok):
    assert "Mercury" in ok("show results/baseline planets")
    assert "one writer at a time" in " ".join(ok("show results/baseline sqlite-wal").split())


def test_results_are_compared():
    comparison = transect.compare_systems("results/baseline", "results/improved", metric="row_f1")
    a, b = ([one["row_f1"] for one in saved_metrics(system).values() if "row_f1" in one] for system in SYSTEMS)
    assert comparison.difference.value == pytest.approx((sum(b) - sum(a)) / len(a))


def test_results_get_a_report(ok):
    ok("report results")
    page = Path("results/report.html").read_text(encoding="utf-8")
    assert all(system in page for system in SYSTEMS)


def test_the_audit_finds_the_labels(ok):
    scores = ok("audit results results --json")["figures"]["corrected"]["scores"]
    assert {(score["system"], score["metric"]): score["labelled"] for score in scores} == {
        (system, metric): count for system in SYSTEMS for metric, count in (("row_f1", 4), ("score", 3))
    }


def test_labels_apply_when_the_answers_are_scored_again(ok):
    for system in SYSTEMS:
        shutil.rmtree(f"results/{system}")
    ok(f"{SCORE} --out results")
    results, labels = transect.load_results("results"), read_lines("results/corrections.jsonl")
    assert {"doubt" in label for label in labels} == {True, False}
    for label in labels:
        (grade,) = [grade for grade in results[label["system"]].grades() if grade.task_id == label["task_id"]]
        decided = [verdict for verdict in grade.verdicts if verdict.person]
        if "doubt" in label:
            cells = {(cell.column, cell.gold, cell.answer): cell.status == "right" for cell in decided}
            assert cells[tuple(label["doubt"][1:])] == label["value"]
        else:
            assert {verdict.criterion_id: verdict.met for verdict in decided}[label["criterion_id"]] == label["value"]


def test_a_sheet_that_the_release_drew_is_still_accepted(ok):
    before = read_lines("results/corrections.jsonl")
    ok("audit labels results labels.csv --reviewer second")
    added = [label for label in read_lines("results/corrections.jsonl") if label["by"] == "second"]
    assert sorted(label["item"] for label in added) == sorted(label["item"] for label in before)


def test_a_task_sheet_that_the_release_wrote_is_still_accepted(ok):
    ok("build apply benchmark approvals.csv --reviewer second")
    assert [task.id for task in transect.load_benchmark("benchmark").tasks if task.approved_by] == ["planets"]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_resumes_with_only_the_missing_tasks(ok, name):
    path = f"runs/{name}/answers.jsonl"
    before = read_lines(path)
    missing = {task.id: task.prompt for task in transect.load_benchmark("benchmark").tasks}
    for answer in before:
        del missing[answer["task_id"]]
    with models() as server:
        result = ok([*run_arguments(name), "--json"])
    assert (result["answered"], result["new"]) == (4, 2)
    assert read_lines(path)[:2] == before
    if name == "react":
        asked = [next((task for task, text in missing.items() if text in call.text), None) for call in server.calls]
        assert set(asked) == set(missing)
    else:
        assert len(Path("asked.log").read_text().splitlines()) == 2
    assert len(transect.score_answers("benchmark", path, tasks="kind=wide", out="scored").rows()) == 3


@pytest.mark.parametrize(("kind", "tasks"), [("wide", 1), ("deep", 2)])
def test_a_build_resumes_and_repeats_no_paid_request(ok, kind, tasks):
    """The call cache is empty, so only the build's folder can spare a call. A changed prompt is a new request."""
    with models() as server:
        result = ok(f"{BUILDS[kind]} --json")
    assert result["tasks"] == tasks
    assert server.calls
    assert not {request_hash(call) for call in server.calls} & set(stored("paid-requests.json")[kind])
    assert [task.as_of for task in transect.load_benchmark(f"builds/{kind}").tasks] == ["2025-01-01"] * tasks


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_cache_answers_the_rubric_judge(ok, release_cache, protocol):
    with models() as server:
        ok(f"{JUDGE} {PROTOCOLS[protocol]} --out judged")
    assert server.count == 0
    verdicts = [verdict for grade in transect.load_results("judged").grades() for verdict in grade.verdicts]
    assert len(verdicts) == 22 * (5 if protocol == "draco" else 1)  # which grades in five passes
    assert all(verdict.met for verdict in verdicts)


def test_the_cache_replays_an_agent_with_its_tool_calls(ok, release_cache):
    with models() as server:
        ok(["run", "benchmark", *RUNS["react"], "--task", "planets", "--out", "replayed"])
    assert server.count == 0
    assert read_lines("replayed/answers.jsonl")[0]["response"] == read_lines("runs/react/answers.jsonl")[0]["response"]


@pytest.mark.parametrize(("query", "found"), [("planets", "planets"), ("조선 국왕", "joseon"), ("神舟", "shenzhou")])
def test_the_corpus_is_searched(ok, query, found):
    assert found in ok(["corpus", "search", "corpus.sqlite", query, "--json"])[0]["url"]


def test_the_seal_opens_under_the_same_content_hash(ok, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", PASSPHRASE)
    ok("unseal sealed --out opened")
    opened, original = transect.load_benchmark("opened"), transect.load_benchmark("benchmark")
    assert opened.tasks == original.tasks
    assert opened.content_hash == stored("runs/cmd/run.json")["benchmark_hash"]


def test_a_sealed_benchmark_resumes_a_run_without_its_passphrase(ok):
    assert ok(["run", "sealed", *RUNS["cmd"], "--out", "runs/cmd", "--json"])["new"] == 2


def test_training_rows_give_the_reward():
    rows = read_lines("training-rows.jsonl")
    assert len(rows) == 3
    for row in rows:
        gold = row["ground_truth"]
        table = json.loads(gold)["table"]
        names = [column["name"] for column in table["columns"]]
        lines = [f"| {' | '.join(cells)} |" for cells in (names, ["---"] * len(names), *table["rows"])]
        assert table_reward(["\n".join(lines), "No idea."], ground_truth=[gold, gold]) == [1, 0]
        kept = len(table["rows"]) - 1
        assert compute_score("transect", "\n".join(lines[:-1]), gold) == pytest.approx(2 * kept / (2 * kept + 1))
