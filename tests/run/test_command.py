import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.standins.runs import alive, answers, count_lines, lines, small_benchmark, start, wait_until
from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Column, Table, Task


def script(body):
    Path("agent.sh").write_text(f"task=$(cat)\n{body}\n")
    return "cmd:sh agent.sh"


def test_the_command_gets_the_question_and_nothing_else(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "open sesame")
    prompt = '도시 $(touch oops) `touch oops`; "quoted" {n}'
    bench = small_benchmark(tmp_path / "bench", 1, prompt)
    done = cli("run", bench, "--system", 'cmd:cat; printf %s "$TRANSECT_PASSPHRASE"', "--out", "out")
    assert done.returncode == 0
    assert json.loads(answers("out")["t0"]["response"]) == {
        "task_id": "t0", "prompt": prompt.format(n=0), "kind": "wide", "language": "", "as_of": "",
        "columns": ["Name", "Size"], "key": ["Name"], "repeat": 0,
    }  # fmt: skip
    assert not Path("oops").exists()


def test_an_id_that_gives_the_answer_away_is_pointed_out(cli, tmp_path):
    gold = Table(columns=(Column(name="Name"),), key=("Name",), rows=(("x",),), entity="Ada Quill")
    tasks = tuple(Task(id=name, prompt="List her books.", gold=gold) for name in ("7_Ada Quill", "8"))
    save_benchmark(Benchmark(name="b", tasks=tasks), tmp_path / "b")
    run = "run", tmp_path / "b", "--system", "cmd:cat", "--out", tmp_path / "out"
    assert ("give away" in cli(*run, "--task", "8").stderr, "give away" in cli(*run).stderr) == (False, True)


def test_a_stray_nul_does_not_garble_the_reply(cli, bench):
    cli("run", bench, "--system", r"cmd:printf 'a\0bc'", "--out", "out", "--limit", 1)
    assert answers("out")["t0"]["response"] == "a\0bc"


def test_a_hang_a_crash_or_a_flood_costs_only_its_own_task_and_leaves_no_child(cli, bench):
    escape = "setsid" if shutil.which("setsid") else ""
    system = script(f"""
        {escape} sleep 300 & echo $$ $! >> pids
        case $task in
          *'"t0"'*) trap '' TERM; echo half; sleep 300 ;;
          *'"t1"'*) echo half; echo broken >&2; kill -KILL $$ ;;
          *'"t2"'*) yes ;;
          *) head -c 3000000 /dev/zero >&2; printf '\\274\\255\\277\\357\\306\\257\\272\\260\\275\\303' ;;
        esac""")
    done = cli("run", bench, "--system", system, "--out", "out", "--timeout", 3)
    found = answers("out")
    assert {name: (one["stop"], one["response"]) for name, one in found.items()} == {
        "t0": ("timeout", ""), "t1": ("crash", ""), "t2": ("flood", ""), "t3": ("answered", "서울특별시"),
    }  # fmt: skip
    assert "broken" in found["t1"]["error"]
    assert (done.returncode, alive("pids")) == (0, [])
    assert "3 of 4 crashed" in done.stderr


def test_a_command_need_not_read_a_long_task(cli, tmp_path):
    bench = small_benchmark(tmp_path / "bench", 1, "long " * 100_000)
    assert cli("run", bench, "--system", "cmd:echo hi", "--out", tmp_path / "out").returncode == 0
    assert answers(tmp_path / "out")["t0"]["response"] == "hi\n"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_child_outlives_the_runner(bench, how):
    with start("run", bench, "--system", script("sleep 300 & echo $$ $! >> pids; wait"), "--out", "out") as runner:
        wait_until(lambda: count_lines("pids") == 4)
        os.killpg(runner.pid, how)
        assert b"Traceback" not in runner.communicate()[1]
    wait_until(lambda: not alive("pids"))
    assert answers("out") == {}  # being killed by us is not the system's crash


def test_a_run_that_is_killed_twice_ends_with_one_answer_each(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    system = script('echo >> started; while [ $(wc -l < started) -gt $(cat gate) ]; do sleep 1; done; echo "$task"')
    arguments = "run", small_benchmark(tmp_path / "bench", 24), "--system", system, "--out", "out", "--concurrency", 3
    for gate in (8, 19):
        Path("gate").write_text(str(gate))
        with start(*arguments) as runner:
            wait_until(lambda gate=gate: count_lines("started") > gate)
            runner.kill()
        assert 0 < count_lines("out/answers.jsonl") < 24
        with Path("out/answers.jsonl").open("a") as file:
            file.write('{"format":1,"task_id":"t23","respo')
    Path("gate").write_text("999")
    assert cli(*arguments).returncode == 0
    assert {name: json.loads(one["response"])["task_id"] for name, one in answers("out").items()} == {
        f"t{n}": f"t{n}" for n in range(24)
    }
    assert count_lines("started") <= 24 + 2 * 3


@pytest.mark.parametrize(
    ("system", "reason"),
    [
        ("cmd:no-such-program --flag", "does not exist"),
        ("cmd:KEY=1 ./missing", "does not exist"),
        ("cmd:sh missing.sh", "script does not exist"),
        ("cmd:echo 'open", "cannot read the command"),
        ("cmd: ", "names no command"),
        ("python agent.py", "not a system"),
    ],
)
def test_a_command_that_cannot_start_is_bad_input(cli, bench, system, reason):
    done = cli("run", bench, "--system", system, "--out", "out")
    assert (done.returncode, reason in done.stderr, Path("out").exists()) == (2, True, False)


def test_a_missing_program_later_in_the_line_gives_no_zeros(cli, bench):
    done = cli("run", bench, "--system", "cmd:cd . && no-such-program", "--out", "out")
    assert (done.returncode, answers("out"), "no-such-program" in done.stderr) == (2, {}, True)


def test_exit_code_75_is_an_outage_and_is_the_only_task_redone(cli, bench):
    system = script(
        """echo >> started; case $task in *'"t1"'*) [ -e up ] || exit 75;; *'"t2"'*) [ -e up ] || exit 1;; esac"""
    )
    arguments = "run", bench, "--system", system, "--out", "out"
    assert cli(*arguments).returncode == 3
    assert [(one["task_id"], one["kind"]) for one in lines("out/run-failures.jsonl")] == [("t1", "outage")]
    Path("up").touch()
    assert cli(*arguments).returncode == 0
    assert (count_lines("started"), lines("out/run-failures.jsonl"), answers("out")["t2"]["stop"]) == (5, [], "crash")
    assert cli(*arguments, "--retry-crashed").returncode == 0
    assert (count_lines("started"), answers("out")["t2"]["flags"], len(answers("out"))) == (6, ["retried"], 4)
