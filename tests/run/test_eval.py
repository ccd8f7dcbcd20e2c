import json
from functools import partial
from pathlib import Path

import pytest

from tests.standins.agent_runs import compare_tokens
from tests.standins.model_server import ModelServer, Say
from tests.standins.researcher import elections, researcher
from tests.standins.runs import answers
from tests.standins.site import Served, Site
from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Criterion, Rubric, Task


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    benchmark, pages = elections()
    save_benchmark(benchmark, tmp_path / "bench")
    with Site(pages) as site:
        yield site


def options(system, server, site):
    return "--system", system, "--model", server.spec(), "--web", site.spec, "--allow-private", "--out", "out"


@pytest.mark.parametrize(("system", "actions"), [("react", "native"), ("ledger", "native"), ("ledger", "json")])
def test_a_34_row_grid_whose_values_are_on_other_pages(cli, site, system, actions):
    with ModelServer(researcher) as server:
        done = cli("eval", "bench", *options(system, server, site), "--actions", actions, "--json")
    (scored,) = json.loads(done.stdout)["systems"]
    assert (done.returncode, scored["name"], scored["metrics"]["row_f1"]["value"]) == (0, f"{system}-stand-in", 1)
    assert len({path for path in site.paths if path[-4:].isdigit()}) == 34
    assert Path("out/report.html").exists()


def test_the_stand_in_knows_only_what_it_reads(cli, site):
    del site.pages[next(iter(site.pages))]
    with ModelServer(researcher) as server:
        done = cli("eval", "bench", *options("ledger", server, site), "--json")
    metrics = json.loads(done.stdout)["systems"][0]["metrics"]
    assert (metrics["item_f1"]["value"], metrics["row_f1"]["value"]) == (1, pytest.approx(33 / 34))


def test_ledger_needs_at_most_a_third_of_reacts_prompt_tokens():
    react, ledger = compare_tokens(3000)
    assert react.pages == ledger.pages and react.iterations == ledger.iterations == 30
    assert ledger.tokens <= react.tokens / 3


def test_a_search_outage_is_no_score(cli, site, monkeypatch):
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0)
    site.pages["/search"] = Served("down", 503)
    with ModelServer(researcher) as server:
        done = cli("eval", "bench", *options("react", server, site), "--name", "a")
    assert (done.returncode, answers("out/a"), Path("out/a/grades.jsonl").exists()) == (3, {}, False)


def test_a_second_system_needs_a_name(cli, bench):
    assert cli("eval", bench, "--system", "cmd:cat", "--out", "out").returncode == 0
    second = "eval", bench, "--system", "cmd:echo", "--out", "out"
    assert "--name" in cli(*second).stderr
    assert cli(*second, "--name", "b").returncode == cli("compare", "out/command", "out/b").returncode == 0


def test_a_problem_in_the_scoring_options_comes_before_any_call(cli, site):
    with ModelServer(researcher) as server:
        for wrong in (("--judge", "nobody:x"), ("--by", "colour")):
            assert cli("eval", "bench", *options("react", server, site), *wrong).returncode == 2
    assert server.count == 0


def test_agent_search_and_judge_share_one_budget(cli, site):
    rubric = Rubric(criteria=(Criterion(id="c", text="Gives the length of a term.", weight=1),))
    save_benchmark(
        Benchmark(name="d", tasks=(Task(id="d", prompt="Governor elections of Tarvia", gold=rubric),)), Path("deep")
    )
    verdict = Say('{"explanation": "It does.", "quote": "four years", "verdict": "MET"}', output_tokens=1000)
    with ModelServer(researcher) as agent, ModelServer(lambda call: verdict) as judge:
        prices = (
            "--price",
            "0,0",
            "--price",
            f"{judge.spec(name='judge').partition('@')[0]}=0,1000",
            "--search-price",
            1,
        )
        run = partial(
            cli, "eval", "deep", *options("ledger", agent, site), "--judge", judge.spec(name="judge"), *prices
        )
        assert (run("--budget", 1.01).returncode, judge.count) == (3, 0)
        assert answers("out")["d"]["usage"]["cost"] == 1
        calls, done = agent.count, run("--budget", 1.01, "--json")
    assert (done.returncode, agent.count, judge.count) == (0, calls, 1)
    assert json.loads(done.stdout)["systems"][0]["metrics"]["score"]["value"] == 1


def test_a_page_with_the_canary_flags_the_answer(cli, site):
    canary = json.loads(Path("bench/benchmark.json").read_text())["canary"]
    site.pages["/list"] = site.pages["/list"].replace("<table>", f"<p>{canary}</p><table>")
    with ModelServer(researcher) as server:
        done = cli("run", "bench", *options("react", server, site), "--iterations", 2)
    assert (answers("out")["elections"]["flags"], "may have seen" in done.stderr) == (["leak:canary"], True)


def test_a_server_that_drops_tool_calls_is_pointed_out(cli, site):
    with ModelServer(lambda call: "No idea.") as server:
        assert "--actions json" in cli("run", "bench", *options("react", server, site)).stderr
