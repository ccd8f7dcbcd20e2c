import json
from pathlib import Path

import pytest

from tests.standins.model_server import Fail, ModelServer, Say
from tests.standins.runs import RIGHT, answers, lines, small_benchmark


def closed_book(bench, server, *more, command="run"):
    return command, bench, "--system", "closed-book", "--model", server.spec(), "--out", "out", *more


def test_a_subset_and_more_repeats_add_only_what_is_missing(cli, bench):
    with ModelServer(lambda call: RIGHT) as server:
        assert cli(*closed_book(bench, server, "--task", "t[12]", "--limit", 1)).returncode == 0
        assert list(answers("out")) == ["t1"]
        result = json.loads(cli(*closed_book(bench, server, "--repeats", 2, "--json")).stdout)
    assert (result["asked"], result["answered"], result["new"], server.count) == (8, 8, 7, 8)
    assert sorted((one["task_id"], one["repeat"]) for one in lines("out/answers.jsonl")) == [
        (f"t{n}", repeat) for n in range(4) for repeat in range(2)
    ]
    assert "Goldvale" not in "".join(call.text for call in server.calls)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("--param", "temperature=1"), 'parameters was {}, and is {"temperature": 1'),
        (("--timeout", 5), "timeout was 3600, and is 5"),
        (("--model", "openai-chat:other@http://127.0.0.1:1/v1"), "and is openai-chat:other"),
    ],
)
def test_a_changed_system_is_refused_with_the_reason(cli, bench, change, reason):
    with ModelServer(lambda call: RIGHT) as server:
        cli(*closed_book(bench, server, "--limit", 1))
        done = cli(*closed_book(bench, server, *change))
    assert (done.returncode, reason in done.stderr, len(answers("out"))) == (2, True, 1)


def test_an_edited_script_or_benchmark_is_refused(cli, bench, tmp_path):
    Path("agent.sh").write_text("echo one")
    arguments = "--system", "cmd:SECRET=hunter2 sh agent.sh", "--out", "out"
    cli("run", bench, *arguments, "--limit", 1)
    assert "hunter2" not in Path("out/run.json").read_text()
    done = cli("run", small_benchmark(tmp_path / "other", 4, "Another question {n}"), *arguments)
    assert (done.returncode, "benchmark has changed" in done.stderr) == (2, True)
    Path("agent.sh").write_text("echo two")
    done = cli("run", bench, *arguments)
    assert (done.returncode, "source was agent.sh" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "command", ["sh 'my agent.sh'", "env A=1 sh -e 'my agent.sh' --fast", "cat | sh 'my agent.sh'"]
)
def test_an_edited_script_is_noticed_wherever_the_command_names_it(cli, bench, command):
    run = "run", bench, "--system", f"cmd:{command}", "--out", "out", "--limit", 1
    for text, code in (("echo one", 0), ("echo two", 2)):
        Path("my agent.sh").write_text(text)
        assert cli(*run).returncode == code


def test_answers_that_no_run_wrote_are_left_alone(cli, bench):
    Path("answers.jsonl").write_text('{"task_id": "t0", "response": "mine"}')
    assert cli("run", bench, "--system", "cmd:cat", "--out", ".").returncode == 2
    assert Path("answers.jsonl").read_text() == '{"task_id": "t0", "response": "mine"}'


def test_a_bad_key_stops_the_run_and_leaves_the_folder_free(cli, bench):
    with ModelServer(lambda call: Fail(401)) as server:
        done = cli(*closed_book(bench, server, "--concurrency", 1))
    assert (done.returncode, server.count, answers("out"), "Stopped" in done.stderr) == (3, 1, {}, True)
    assert cli("run", bench, "--system", "cmd:cat", "--out", "out").returncode == 0
    assert lines("out/run-failures.jsonl") == []


def test_a_dry_run_sends_and_writes_nothing(cli, bench):
    with ModelServer(lambda call: RIGHT) as server:
        done = cli(*closed_book(bench, server, "--dry-run", "--json", "--price", "1,1", "--repeats", 2))
    plan = json.loads(done.stdout)
    assert (done.returncode, plan["calls"], plan["cost"] > 0) == (0, 8, True)
    assert (server.count, Path("out").exists()) == (0, False)


def test_the_budget_stops_a_run_that_then_resumes(cli, bench):
    with ModelServer(lambda call: Say(RIGHT, input_tokens=100, output_tokens=1000)) as server:
        arguments = closed_book(bench, server, "--price", "0,1000", "--budget", 2.5, "--concurrency", 1)
        assert (cli(*arguments).returncode, len(answers("out"))) == (3, 2)
        assert (cli(*arguments).returncode, len(answers("out")), server.count) == (0, 4, 4)


def test_a_sealed_benchmark_runs_without_its_passphrase(cli, bench, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough passphrase")
    assert cli("seal", bench, "--out", "sealed").returncode == 0
    monkeypatch.delenv("TRANSECT_PASSPHRASE")
    assert cli("run", "sealed", "--system", "cmd:cat", "--out", "out").returncode == 0
    assert len(answers("out")) == 4


@pytest.mark.parametrize(
    "options",
    [
        ("--system", "react", "--web", "mediawiki"),
        ("--system", "lookup"),
        ("--system", "cmd:cat", "--web", "mediawiki"),
        ("--system", "cmd:cat", "--iterations", 3),
        ("--system", "cmd:cat", "--timeout", "nan"),
        ("--system", "cmd:cat", "--task", "t9"),
        ("--system", "hosted:openai:any"),
        ("--system", "hosted:nobody:any"),
        ("--system", "http://"),
        ("--system", "py:no_such_module:f"),
        ("--system", "py:os:getcwd"),
    ],
)
def test_bad_options_are_refused_before_any_work(cli, bench, options):
    assert (cli("run", bench, *options, "--out", "out").returncode) == 2
    assert not Path("out").exists()
