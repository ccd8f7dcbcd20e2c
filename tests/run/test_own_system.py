"""The user's system as a function or an endpoint."""

import json
import sys
import threading
from pathlib import Path

import pytest

import transect
from tests.standins.runs import RIGHT, answers, lines
from tests.standins.site import Served, Site
from transect.api.running import run_system
from transect.records import Question
from transect.systems.external.exchange import read_reply

AGENT = """
import asyncio, sys, threading

def plain(task):
    print("chatter")
    if task.task_id == "t0":
        threading.Event().wait(60)
    return {"t1": lambda: 1 / 0, "t2": sys.exit, "t3": lambda: task.prompt}[task.task_id]()

async def waiting(task):
    if task.task_id == "t0":
        await asyncio.sleep(60)
    if task.task_id == "t1":
        raise TimeoutError("its own")
    return None if task.task_id == "t2" else task.prompt
"""


@pytest.mark.parametrize("spec", ["py:own_agent.py:plain", "py:own_agent:waiting"])
def test_a_function_that_hangs_or_raises_costs_only_its_own_task(cli, bench, monkeypatch, spec):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    sys.modules.pop("own_agent", None)
    Path("own_agent.py").write_text(AGENT)
    done = cli("run", bench, "--system", spec, "--out", "out", "--timeout", 1, "--json")
    assert (done.returncode, json.loads(done.stdout)["stops"]) == (0, {"crash": 2, "timeout": 1, "answered": 1})
    assert (answers("out")["t0"]["stop"], answers("out")["t3"]["response"]) == ("timeout", "Task 3: list the towns.")


def test_from_python_the_result_can_be_scored_and_an_edited_function_is_refused(bench):
    def in_a_notebook(reply):
        cell = {"__name__": "__main__"}
        exec(f"def agent(question): return {reply!r} if question.task_id in {{'t0', 't1'}} else ''", cell)
        return cell["agent"]

    assert run_system(bench, in_a_notebook(RIGHT), out="mine", limit=1).new == 1
    result = run_system(transect.load_benchmark(bench), in_a_notebook(RIGHT), out="mine")
    assert (result.new, result.complete) == (3, True)
    transect.score_answers(bench, result, out="results")
    assert [grade["metrics"]["row_f1"] for grade in lines("results/mine/grades.jsonl")] == [1, 1, 0, 0]
    with pytest.raises(transect.InputError, match="system has changed"):
        run_system(bench, in_a_notebook("other"), out="mine")


def test_an_endpoints_own_errors_score_and_an_outage_does_not(cli, bench, monkeypatch):
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0)
    monkeypatch.setenv("TRANSECT_SYSTEM_TOKEN", "token-123")
    over = threading.Event()

    def reply(seen):
        assert (seen.method, seen.headers["Authorization"]) == ("POST", "Bearer token-123")
        name = json.loads(seen.body)["task_id"]
        if name == "t0":
            over.wait(60)
        return {"t1": Served("bad token-123", 500), "t2": Served("busy", 503)}.get(name, {"answer": RIGHT})

    with Site({"/ask": reply}) as site:
        done = cli("run", bench, "--system", f"{site.url}/ask?key=hunter2", "--out", "out", "--timeout", 1.5)
        over.set()
    assert {name: (one["stop"], one["response"]) for name, one in answers("out").items()} == {
        "t0": ("timeout", ""), "t1": ("crash", ""), "t3": ("answered", RIGHT),
    }  # fmt: skip
    assert (done.returncode, [one["task_id"] for one in lines("out/run-failures.jsonl")]) == (3, ["t2"])
    assert sum(b'"t0"' in seen.body for seen in site.requests) == 1  # a timeout gets no second chance
    written = "".join(path.read_text() for path in Path("out").iterdir()) + done.stderr
    assert "hunter2" not in written and "token-123" not in written


def test_a_wrong_address_gives_no_zeros(cli, bench):
    with Site() as site:
        done = cli("run", bench, "--system", f"{site.url}/nothing", "--out", "out")
    assert (done.returncode, answers("out"), len(site.requests)) == (2, {}, 4)


@pytest.mark.parametrize(
    ("reply", "response"),
    [
        (json.dumps(RIGHT), RIGHT),
        (json.dumps({"response": RIGHT}).encode(), RIGHT),
        ('{"response": null}', ""),
        ('[{"Name": "a"}]', '[{"Name": "a"}]'),
        ('{"Name": "a"}', '{"Name": "a"}'),
        ('"Quoted" prose', '"Quoted" prose'),
        ([{"Name": "서울"}], '[{"Name": "서울"}]'),
    ],
)
def test_replies(reply, response):
    assert read_reply(reply, Question(task_id="t", prompt="?", kind="wide"), 0).response == response


def test_a_reply_may_bring_its_usage_and_trace():
    question = Question(task_id="t", prompt="?", kind="wide")
    step = {"turn": 1, "tool": "open", "output": "text", "urls": ["https://a.test"]}
    answer = read_reply({"response": "r", "task_id": "other", "usage": {"calls": 2}, "trace": [step]}, question, 1)
    assert (answer.task_id, answer.repeat, answer.usage.calls, answer.usage.cost) == ("t", 1, 2, None)
    assert answer.trace[0].urls == ("https://a.test",)
    answer = read_reply({"response": "r", "trace": "my own log"}, question, 0)
    assert (answer.response, answer.trace, "left out" in answer.error) == ("r", (), True)
