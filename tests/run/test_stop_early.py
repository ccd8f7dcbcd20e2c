import json
import sys
from pathlib import Path
from types import ModuleType
from xml.etree import ElementTree

import pytest

from tests.standins.judge import verdict
from tests.standins.model_server import ModelServer
from tests.standins.runs import RIGHT, answers, lines, small_benchmark
from transect import load_benchmark, score_answers
from transect.errors import ServiceError
from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Criterion, Rubric, Task
from transect.stats.sequential import seeded_order

IDS = [f"t{n}" for n in range(40)]  # the looks are at 10, 14, 20, 28 and 40 tasks
ORDER = list(seeded_order(IDS, 0))


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """The system py:agent:answer. It is right except on `wrong`, and its service is down on `down`."""
    import asyncio

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr("transect.cli.commands.score.try_to_write_report", lambda folder: "")
    small_benchmark(tmp_path / "bench", len(IDS))
    module = ModuleType("agent")
    module.asked, module.wrong, module.down, module.loops = [], set(), set(), set()

    async def answer(question):
        module.loops.add(asyncio.get_running_loop())
        if question.task_id in module.down:
            raise ServiceError("the search is down")
        module.asked.append(question.task_id)
        return {"response": "No." if question.task_id in module.wrong else RIGHT, "usage": {"cost": 0.5}}

    module.answer = answer
    monkeypatch.setitem(sys.modules, "agent", module)
    return module


def baseline(name, right):
    replies = [{"task_id": task, "response": RIGHT if task in right else "No."} for task in IDS]
    score_answers("bench", {name: replies}, out="out")


@pytest.fixture
def run(cli, agent):
    def run(*options, against="a", bench="bench"):
        system = "--system", "py:agent:answer", "--out", "out", "--name", "b"
        return cli("eval", bench, *system, *(("--against", f"out/{against}") if against else ()), *options)

    return run


def compared(cli, a, b, *options):
    return json.loads(cli("compare", f"out/{a}", f"out/{b}", "--json", *options).stdout)


def test_every_command_gives_the_verdict_of_the_look(cli, agent, run):
    baseline("a", ORDER[:3])  # B wins 7 of the first 10, which a plain test would call better, and 11 of 14
    done = run("--stop-early", "--fail-if-worse", "--concurrency", 1, "--junit", "gate.xml")
    assert (done.returncode, agent.asked, len(agent.loops)) == (0, ORDER[:14], 1)
    assert "That saved 26 tasks and about $13.00" in done.stdout and "larger than the true one" in done.stdout
    suite = ElementTree.parse("gate.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["15", "0", "0", "0"]

    result, reverse = compared(cli, "a", "b", "--fail-if-worse"), compared(cli, "b", "a")
    assert (result["verdict"], result["gate_failure"], result["only_a"]) == ("better", None, [])
    assert (reverse["verdict"], reverse["only_b"]) == ("worse", [])
    assert result["p_value"] == reverse["p_value"] == pytest.approx(2 / 2**11 * 0.05 / 0.006)
    cli("report", "out", "--out", "summary.md")
    summary = Path("summary.md").read_text()
    assert "p = 0.008" in summary.split("Established")[1].splitlines()[0] and "Incomplete" not in summary

    rescored = cli("score", "bench", "out/b/answers.jsonl", "--out", "out")
    assert (rescored.returncode, compared(cli, "a", "b", "--fail-if-worse")) == (0, result)
    again = run("--stop-early", "--fail-if-worse", "--json")
    assert (len(agent.asked), json.loads(again.stdout)["comparison"]) == (14, result)


def test_a_look_waits_for_all_its_tasks_and_the_run_resumes(cli, agent, run):
    baseline("a", [])
    agent.down = {ORDER[0]}
    assert run("--stop-early", "--repeats", 2, "--junit", "gate.xml").returncode == 3
    assert sorted(agent.asked) == sorted(ORDER[1:10] * 2)
    result = compared(cli, "a", "b", "--margin", 50)
    assert (result["verdict"], result["p_value"], result["only_a"]) == ("unclear", 1, [ORDER[0]])
    assert [ElementTree.parse("gate.xml").getroot().get(name) for name in ("failures", "errors")] == ["0", "2"]
    assert "--seed 0" in run("--stop-early", "--seed", 1).stderr

    agent.down = set()
    assert run("--stop-early", "--repeats", 2).returncode == 0
    assert (len(agent.asked), compared(cli, "a", "b")["verdict"]) == (20, "better")


def test_a_stop_against_one_baseline_does_not_pass_the_gate_of_another(cli, agent, run):
    baseline("a", [])
    baseline("c", IDS)
    run("--stop-early")
    assert "too few for a verdict against c" in compared(cli, "c", "b", "--fail-if-worse")["gate_failure"]
    assert (
        "was itself stopped early"
        in cli("eval", "bench", "--system", "cmd:cat", "--out", "other", "--against", "out/b", "--stop-early").stderr
    )

    assert run("--stop-early", "--margin", 20, against="c").returncode == 0
    assert (len(agent.asked), compared(cli, "c", "b")["stop_early"]["reason"]) == (20, "within-margin")
    assert compared(cli, "c", "b", "--margin", 5)["gate_failure"]

    assert run("--fail-if-worse").returncode == 0
    result = compared(cli, "a", "b")
    assert (sorted(agent.asked), result["tasks"], result["stop_early"]) == (sorted(IDS), 40, None)


def test_a_baseline_that_stopped_early_lets_no_unclear_result_pass(cli, agent, run):
    baseline("a", [])
    run("--stop-early")
    baseline("c", ORDER[:2])  # it loses 8 of b's 10 tasks, which the first look cannot call worse
    done = cli("compare", "out/b", "out/c", "--fail-if-worse", "--junit", "gate.xml")
    assert (done.returncode, "b was run on 10 of 40 tasks" in done.stderr) == (1, True)
    assert [ElementTree.parse("gate.xml").getroot().get(name) for name in ("failures", "errors")] == ["0", "1"]

    other_seed = "--against", "out/a", "--stop-early", "--seed", 1
    cli("eval", "bench", "--system", "py:agent:answer", "--out", "out", "--name", "d", *other_seed)
    for pair in ("bd", "db"):
        result = compared(cli, *pair, "--fail-if-worse")
        assert (result["only_a"], result["only_b"], "too few" in result["gate_failure"]) == ([], [], True)


def test_answers_outside_a_look_are_kept(agent, run):
    baseline("a", ORDER[:3])
    agent.down = {ORDER[13]}  # as a kill does, this leaves a part of the second look
    assert run("--stop-early").returncode == 3
    agent.down = set()
    assert run("--stop-early").returncode == 0
    assert sorted(agent.asked) == sorted(ORDER[:14])

    run()
    run("--stop-early", "--limit", 20)
    assert (sorted(agent.asked), sorted(answers("out/b"))) == (sorted(IDS), sorted(IDS))


def test_a_fresh_run_that_ends_before_its_first_look_resumes_with_its_own_seed(agent, run):
    baseline("a", [])
    run("--stop-early")
    agent.down = set(IDS)
    assert run("--stop-early", "--fresh", "--seed", 1).returncode == 3
    agent.down = set()
    assert run("--stop-early", "--seed", 1).returncode == 0
    assert sorted(answers("out/b")) == sorted(seeded_order(IDS, 1)[:10])


def test_slices_are_tested_at_the_level_of_the_look(cli, agent, run):
    groups = dict.fromkeys(ORDER[:14:2], "towns") | dict.fromkeys(ORDER[1:14:2], "cities")
    tasks = tuple(task.replace(category=groups.get(task.id, "other")) for task in load_benchmark("bench").tasks)
    save_benchmark(Benchmark(name="towns", tasks=tasks), Path("bench"))
    baseline("a", ORDER[1:14:2])  # B wins every one of the towns, and ties on the cities
    agent.down = {ORDER[19]}

    def slices():
        (series,) = json.loads(cli("history", "out/a", "out/b", "--json").stdout)["series"]
        return {one["value"]: one["p_value"] for one in series["versions"][1]["slices"]}

    run(*(option for task in ORDER[:14] for option in ("--task", task)))
    plain = slices()["towns"]
    run("--stop-early", "--margin", 30)
    assert compared(cli, "a", "b")["tasks"] == 14
    assert slices() == {"towns": pytest.approx(plain * 0.05 / 0.006)}
    assert "a verdict takes 10 tasks" in cli("compare", "out/a", "out/b", "--by", "category").stdout

    assert run("--stop-early").returncode == 3
    assert slices() == {}  # a look that lacks a grade


def test_the_audit_says_that_a_run_stopped_early(cli, agent, run):
    baseline("a", [])
    run("--stop-early")
    conclusion = json.loads(cli("audit", "out", "--json").stdout)["conclusion"]
    assert (conclusion["verdict"], "without --stop-early" in conclusion["next"]) == ("holds", True)
    assert "on 10 of 40 tasks" in conclusion["reasons"][-1]

    baseline("c", ORDER[:2])  # b wins 8 of 10: p = 0.008, and the level of the look is 0.004
    score_answers("bench", {name: lines(f"out/{name}/inputs/answers.jsonl") for name in "bc"}, out="again")
    assert "no two systems clearly differ" in cli("audit", "change", "out", "again").stdout


def test_the_last_look_is_stricter_than_a_plain_test_only_against_the_baseline(cli, agent, run):
    for name in "ac":
        baseline(name, ORDER[:28] + ORDER[-2:])
    agent.wrong = set(ORDER[-2:])  # B wins 10 and loses 2: p = 0.039
    assert run("--stop-early").returncode == 0
    assert [compared(cli, name, "b")["verdict"] for name in "ac"] == ["unclear", "better"]


def test_a_worse_system_fails_the_gate_and_fresh_begins_again(agent, run):
    baseline("a", IDS)
    agent.wrong = set(IDS) - {ORDER[0]}
    assert run("--fail-if-worse").returncode == 1
    assert run("--stop-early", "--fresh", "--margin", 2).returncode == 1
    assert (len(agent.asked), sorted(answers("out/b"))) == (50, sorted(ORDER[:10]))


def test_mistakes_are_found_before_any_task_is_run(agent, run):
    baseline("a", [])
    baseline("b", [])
    small_benchmark(Path("changed"), 41)
    refused = {
        "need a baseline": run("--stop-early", against=None),
        "its own baseline": run(against="b"),
        "not scored alike (benchmark": run("--stop-early", bench="changed"),
        "not scored alike (table-judge": run("--judge", "openai-chat:x@http://127.0.0.1:9/v1"),
        "no metric 'rowf1'": run("--metric", "rowf1"),
        "has no score for": run("--metric", "score"),
    }
    assert {text: (done.returncode, text in done.stderr) for text, done in refused.items()} == dict.fromkeys(
        refused, (2, True)
    )
    assert (run("--stop-early", "--dry-run").returncode, agent.asked) == (0, [])


def test_reports_among_tables_are_judged_once_and_by_the_same_model(cli, agent, run):
    rubric = Rubric(criteria=(Criterion(id="c", text="Names the town.", weight=1),))
    reports = [Task(id=f"r{n}", prompt=f"Report {n}", gold=rubric) for n in range(20)]  # looks at 10, 14 and 20
    save_benchmark(Benchmark(name="mixed", tasks=(*load_benchmark("bench").tasks[:2], *reports)), Path("mixed"))
    first = seeded_order([task.id for task in reports], 0)[:3]
    replies = [{"task_id": task.id, "response": RIGHT if task.id in first else "No."} for task in reports]
    with ModelServer(lambda call: verdict("Goldvale" in call.text)) as judge:
        options = "--judge", judge.spec(), "--no-cache"
        Path("a.jsonl").write_text("".join(json.dumps(line) + "\n" for line in replies))
        cli("score", "mixed", "a.jsonl", "--out", "out", *options)
        assert run("--stop-early", *options, bench="mixed").returncode == 0
        assert (judge.count, len(agent.asked)) == (20 + 14, 14)
        result = compared(cli, "a", "b", "--fail-if-worse")
        assert (result["metric"], result["verdict"], result["gate_failure"]) == ("score", "better", None)

        grades = Path("out/a/grades.jsonl")
        grades.write_text(grades.read_text().replace('["stand-in"]', '["earlier"]'))
        assert "--allow-mixed-models" in run("--stop-early", *options, bench="mixed").stderr
        assert run("--stop-early", "--allow-mixed-models", *options, bench="mixed").returncode == 0
