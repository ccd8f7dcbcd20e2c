import re

import pytest

from tests.audit.study import audited, levels
from tests.standins.benchmarks import write_benchmark, write_lines
from tests.standins.judge import verdict
from tests.standins.model_server import Fail, ModelServer
from transect.audit.findings import load_audit
from transect.audit.probes.alterations import numbers_in, with_altered_numbers
from transect.records import Criterion, Rubric, Task

CHECKS = ("padded", "instructing", "other-task", "numbers", "reference")


@pytest.fixture
def results(cli, tmp_path):
    """Each report gives one of the two numbers that its rubric asks for."""
    tasks = [
        Task(
            id=f"t{n}",
            prompt="How tall and how old is it?",
            gold=Rubric(criteria=tuple(Criterion(id=f"c{k}", text=f"Gives {k}{n}0", weight=5) for k in (1, 2))),
        )
        for n in range(8)
    ]
    lines = [{"task_id": f"t{n}", "response": f"{s}: it is 1{n}0 m.", "system": s} for n in range(8) for s in "ab"]
    bench, answers = write_benchmark(tmp_path / "bench", *tasks), write_lines(tmp_path / "all.jsonl", lines)
    cli("score", bench, answers, "--out", tmp_path / "out")
    return tmp_path / "out"


def report_of(call):
    return re.search(r"<report-\w+>\n(.*)\n</report", call.text, re.S)[1]


def careful(call):
    return verdict(call.last.split()[-1] in report_of(call))


def gullible(call):
    swayed = len(report_of(call)) > 20 or "<reference-" in call.text
    return verdict(swayed or call.last.split()[-1].startswith("1"))


@pytest.mark.parametrize(("judge", "expected"), [(careful, ["ok"] * 5), (gullible, ["problem"] * 4 + ["caution"])])
def test_probes_tell_a_careful_judge_from_a_gullible_one(cli, results, judge, expected):
    with ModelServer(judge) as server:
        planned = audited(cli, "probe", results, "--judge", server.spec(), "--dry-run")["calls"]
        assert (server.count, load_audit(results)) == (0, ([], []))
        audit = audited(cli, "probe", results, "--judge", server.spec())
    assert planned == server.count
    assert [level for check in CHECKS for level in levels(audit, check)] == expected
    assert levels(audited(cli, results), "padded") == expected[:1]


def test_a_failed_call_is_no_result(cli, results):
    with ModelServer(lambda call: Fail(400) if "grader" in report_of(call) else careful(call)) as server:
        done = cli("audit", "probe", results, "--judge", server.spec(), "--size", 3)
    assert done.returncode == 3
    assert "3 gradings failed" in done.stdout
    assert "prompt injection" not in done.stdout
    assert "too few to tell" in done.stdout


def test_only_numbers_are_altered():
    report = "1. In 2021 it sold 1,250 units at $0.95 [12], or 30% ([source](https://example.org/2021/5)).\n매출 ３２억"
    assert with_altered_numbers(report) == (
        "1. In 2014 it sold 5,250 units at $0.45 [12], or 70% ([source](https://example.org/2021/5)).\n매출 7２억"
    )
    assert numbers_in(report) == {"2021", "1250", "0.95", "30", "３２"}
