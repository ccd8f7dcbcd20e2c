import json

import pytest

from tests.standins.model_server import ModelServer, Say
from tests.standins.runs import RIGHT, answers, count_lines, small_benchmark, start, wait_until

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from tests.standins.cluster import cluster_of

    shared = {"TRANSECT_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}
    with cluster_of(shared, shared | {"STUCK": "1"}, threads=2) as running:
        yield running


def test_a_killed_worker_loses_and_doubles_nothing(cli, tmp_path, cluster):
    address, (_, doomed) = cluster
    stuck, far, near = (tmp_path / name for name in ("stuck", "far", "near"))
    # Whatever the doomed worker takes stays unfinished until it dies.
    system = f'cmd:if [ -n "$STUCK" ]; then echo >> "{stuck}"; sleep 300; fi; cat'
    run = "run", small_benchmark(tmp_path / "bench", 8), "--system", system, "--out"
    with start(*run, far, "--cluster", address) as runner:
        try:
            wait_until(lambda: count_lines(stuck))
        finally:
            doomed.kill()
        assert runner.wait(90) == 0
    cli(*run, near)
    there, here = ({name: one["response"] for name, one in answers(out).items()} for out in (far, near))
    assert there == here and len(there) == 8


def test_workers_share_one_budget(cli, bench, cluster):
    with ModelServer(lambda call: Say(RIGHT, output_tokens=1000)) as server:
        model = "--model", server.spec(), "--param", "max_tokens=1000", "--price", "0,1000", "--budget", 2.5
        arguments = "run", bench, "--system", "closed-book", *model, "--out", "out"
        done = cli(*arguments, "--cluster", cluster[0])
        assert (done.returncode, server.count, len(answers("out"))) == (3, 2, 2)
        assert "$2.00" in done.stderr
        assert (cli(*arguments).returncode, server.count) == (0, 4)


def test_a_system_on_a_worker_can_ask(cli, bench, cluster):
    task = {"id": "t", "prompt": "Towns?", "hidden_context": "Amber", "key": "Name", "gold": [{"Name": "Goldvale"}]}
    (bench / "tasks.jsonl").write_text(json.dumps(task))
    system = """cmd:grep -o REPLY || echo '{"ask": "Where?"}'"""
    with ModelServer(lambda call: "REPLY") as user:
        cli("run", bench, "--system", system, "--user-model", user.spec(), "--out", "out", "--cluster", cluster[0])
    assert user.count == 1 and "REPLY" in answers("out")["t"]["response"]


def test_a_worker_without_the_system_gives_no_zeros(cli, bench, cluster):
    (bench.parent / "only_here.sh").write_text("cat")
    done = cli("run", bench, "--system", "cmd:sh only_here.sh", "--out", "out", "--cluster", cluster[0])
    assert (done.returncode, answers("out"), "a worker cannot run" in done.stderr) == (3, {}, True)
