import json
from pathlib import Path

import pytest

from tests.standins.runs import answers, lines, start, wait_until
from tests.standins.site import Served, Site
from transect.systems.external.hosted_vendors import VENDORS

URL = "https://source.test/a"
TEXT = "서울은 크다. 😀 Busan too."


def message(text, *annotations):
    return {"type": "message", "content": [{"type": "output_text", "text": text, "annotations": list(annotations)}]}


def citation(start, end):
    return {"type": "url_citation", "url": URL, "start_index": start, "end_index": end}


RESULTS = {
    "openai": {
        "output": [
            message("I will search."),
            {"type": "web_search_call", "action": {"type": "search", "query": "q", "sources": [{"url": URL}]}},
            message(TEXT, citation(0, 7)),
        ],
        "usage": {"input_tokens": 1000, "output_tokens": 500},
    },
    "perplexity": {
        "output": [
            {"type": "search_results", "queries": ["q"], "results": [{"id": 1, "url": URL, "snippet": "s"}]},
            message(TEXT.replace(". ", ". [web:1] ", 1)),
        ],
        "usage": {"input_tokens": 1000, "output_tokens": 500, "cost": {"total_cost": 1.5}},
    },
    "gemini": {
        "steps": [
            {"type": "url_context_result", "result": [{"url": URL}]},
            {"type": "model_output", "content": [{"type": "text", "text": TEXT, "annotations": [citation(0, 17)]}]},
        ],
        "usage": {"total_input_tokens": 1000, "total_output_tokens": 200, "total_thought_tokens": 300},
    },
}


class Jobs(Site):
    """A vendor whose jobs are all in the state `status`."""

    def __init__(self, vendor="openai", status="completed", result=None):
        super().__init__()
        self.result, self.cancel_reply = result or RESULTS[vendor], Served({})
        self.vendor, self.status, self.created = vendor, status, []
        self.pages["/" + {"openai": "responses", "perplexity": "agent", "gemini": "interactions"}[vendor]] = self.create

    def create(self, seen):
        body = json.loads(seen.body)
        if body.get("model", "").startswith("anthropic/") and "max_output_tokens" not in body:
            return Served({"error": {"message": "max_output_tokens is required"}}, 400)
        self.created.append(seen)
        name = f"job{id(seen)}"
        path = f"/{'interactions' if self.vendor == 'gemini' else 'responses'}/{name}"
        self.pages[path] = lambda _: {"id": name, "status": self.status, "model": "real", **self.result}
        self.pages[f"/agent/{name}/cancel" if self.vendor == "perplexity" else f"{path}/cancel"] = self.cancel_reply
        return {"id": name, "status": "queued"}

    def run(self, bench, *more, model="high"):
        system = f"hosted:{self.vendor}:{model}@{self.url}"
        return "run", bench, "--system", system, "--out", "out", "--price", "1000,1000", *more


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr("transect.systems.external.hosted.FIRST_POLL", 0.01)
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0)


@pytest.mark.parametrize(("vendor", "field"), [("openai", "model"), ("perplexity", "preset"), ("gemini", "agent")])
def test_create_poll_collect(cli, bench, monkeypatch, vendor, field):
    monkeypatch.setenv(f"{vendor.upper()}_API_KEY", "key-123")
    with Jobs(vendor) as jobs:
        assert cli(*jobs.run(bench, "--limit", 1)).returncode == 0
    body, headers = json.loads(jobs.created[0].body), jobs.created[0].headers
    assert (body[field], body["background"], body["input"].startswith("Task 0")) == ("high", True, True)
    assert (
        headers["x-goog-api-key"] == "key-123" if vendor == "gemini" else headers["Authorization"] == "Bearer key-123"
    )
    answer = answers("out")["t0"]
    assert answer["response"] == f"서울은 크다. [1]({URL}) 😀 Busan too."
    assert (answer["model"], answer["usage"]["cost"], answer["trace"][0]["urls"]) == ("real", 1.5, [URL])


def test_a_killed_run_reattaches(cli, bench):
    with Jobs(status="in_progress") as jobs:
        with start(*jobs.run(bench)) as runner:
            wait_until(lambda: len(list(Path("out").glob("jobs/[!.]*.json"))) == 4)
            runner.kill()
        jobs.status = "completed"
        assert cli(*jobs.run(bench)).returncode == 0
    assert (len(jobs.created), len(answers("out"))) == (4, 4)


def test_a_failed_job_is_a_failure_and_is_started_anew(cli, bench):
    with Jobs(status="failed") as jobs:
        assert (cli(*jobs.run(bench, "--limit", 1)).returncode, answers("out")) == (3, {})
        jobs.status = "completed"
        assert (cli(*jobs.run(bench, "--limit", 1)).returncode, len(jobs.created)) == (0, 2)


def test_a_create_that_may_have_worked_is_not_repeated(cli, bench):
    with Jobs() as jobs:
        jobs.pages["/responses"] = Served("oops", 502)
        assert (cli(*jobs.run(bench, "--limit", 1)).returncode, len(jobs.requests)) == (3, 1)


@pytest.mark.parametrize(("status", "code", "stops"), [("in_progress", 0, ["timeout"]), ("queued", 3, [])])
def test_a_job_past_its_time_is_cancelled(cli, bench, status, code, stops):
    with Jobs(status=status) as jobs:
        assert cli(*jobs.run(bench, "--limit", 1, "--timeout", 0.1)).returncode == code
    assert ([one["stop"] for one in lines("out/answers.jsonl")], jobs.paths[-1].endswith("/cancel")) == (stops, True)


@pytest.mark.parametrize("model", ["openai/any", "anthropic/any", "high"])
def test_a_perplexity_model_gets_many_steps_and_a_preset_its_own(cli, bench, model):
    with Jobs("perplexity") as jobs:
        assert cli(*jobs.run(bench, "--limit", 1, model=model)).returncode == 0
    body = json.loads(jobs.created[0].body)
    assert body.get("max_steps") == (None if model == "high" else 30)
    assert body.get("max_output_tokens") == (64_000 if model == "anthropic/any" else None)


@pytest.mark.parametrize("vendor", RESULTS)
def test_only_a_failed_cancel_is_reported(cli, bench, vendor):
    with Jobs(vendor, "in_progress") as jobs:
        arguments = jobs.run(bench, "--timeout", 0.05, "--task")
        assert "cancelled" not in cli(*arguments, "t0").stderr
        assert jobs.paths[-1].startswith("/agent/") == (vendor == "perplexity")
        jobs.cancel_reply = Served("no", 400)
        assert "could not be cancelled" in cli(*arguments, "t1").stderr
    assert "could not be cancelled" in answers("out")["t1"]["error"]


def test_a_queued_job_that_was_not_cancelled_is_not_paid_for_twice(cli, bench):
    with Jobs(status="queued") as jobs:
        jobs.cancel_reply, arguments = Served("no", 400), jobs.run(bench, "--limit", 1, "--timeout", 0.05)
        assert cli(*arguments).returncode == 3
        jobs.status = "completed"
        assert (cli(*arguments).returncode, len(jobs.created)) == (0, 1)


LEAK = "https://huggingface.co/datasets/anyone/widesearch"  # only ever named, never requested


def test_openais_queries_and_cited_pages_are_in_the_trace(cli, bench):
    search = {"type": "web_search_call", "action": {"type": "search", "queries": ["ports", "harbours"]}}
    with Jobs(result={"output": [search, message(TEXT, citation(0, 7) | {"url": LEAK})]}) as jobs:
        cli(*jobs.run(bench, "--limit", 1))
    answer = answers("out")["t0"]
    assert answer["trace"][0]["arguments"] == {"query": "ports; harbours"}
    assert (answer["flags"], answer["usage"]["tool_calls"]) == (["leak:site"], 1)


def test_geminis_redirects_become_the_real_addresses(cli, bench, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "key-123")
    with Jobs("gemini") as jobs:
        notes = [citation(0, 17) | {"url": f"{jobs.url}/grounding-api-redirect/{name}"} for name in ("a", "gone")]
        jobs.result = {"steps": [{"type": "model_output", "content": message(TEXT, *notes)["content"]}]}
        jobs.pages["/grounding-api-redirect/a"] = Served("", 302, {"Location": LEAK})
        done = cli(*jobs.run(bench, "--limit", 1))
    answer = answers("out")["t0"]
    assert f"[1]({LEAK})" in answer["response"]
    assert (sorted(answer["flags"]), "leak scan" in done.stderr) == (["citations-unresolved", "leak:site"], True)
    assert not any("x-goog-api-key" in seen.headers for seen in jobs.requests if "redirect" in seen.path)


def test_jobs_keep_within_the_budget(cli, bench):
    with Jobs("perplexity") as jobs:
        assert cli(*jobs.run(bench, "--budget", 4)).returncode == 3
    assert (len(jobs.created), len(answers("out"))) == (2, 2)


def test_a_citation_neither_splits_a_character_nor_doubles_a_link_nor_adds_a_cell():
    def read(vendor, text, *notes):
        step = {"type": "model_output", "content": message(text, *notes)["content"]}
        return VENDORS[vendor].read({"steps": [step], "output": [message(text, *notes)]}).text

    assert read("gemini", "서울", citation(0, 1)) == f"서 [1]({URL})울"
    assert read("openai", f"See ([a]({URL})).", citation(4, 32)) == f"See ([a]({URL}))."
    assert read("gemini", "| a | b |\nc", citation(0, 10)) == f"| a | b [1]({URL}) |\nc"


@pytest.mark.parametrize(("status", "output"), [("failed", {}), ("completed", {"output": []})])
def test_a_job_that_gives_no_answer_is_billed_and_counts_against_the_budget(cli, bench, status, output):
    with Jobs(status=status, result=RESULTS["openai"] | output) as jobs:
        done = cli(*jobs.run(bench, "--budget", 2))
    assert (done.returncode, len(jobs.created), "$1.50 is spent" in done.stderr) == (3, 1, True)
