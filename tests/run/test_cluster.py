import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.standins.model_server import ModelServer, Say
from tests.standins.runs import RIGHT, answers, count_lines, small_benchmark, start, wait_until

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "protocol": "tcp://", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster:
        yield cluster


def test_a_killed_worker_loses_and_doubles_nothing(cli, tmp_path, monkeypatch, cluster):
    monkeypatch.chdir(tmp_path)
    bench = small_benchmark(tmp_path / "bench", 8)
    # Only the doomed worker has STUCK set, so whatever it takes stays unfinished until it dies.
    system = "--system", 'cmd:if [ -n "$STUCK" ]; then echo >> stuck; sleep 300; fi; cat'
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--host", "127.0.0.1"]
    command += ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads", "2"]
    with subprocess.Popen(command, env=os.environ | {"STUCK": "1"}, stderr=subprocess.DEVNULL) as worker:
        try:
            wait_until(lambda: len(cluster.scheduler.workers) == 2)
            with start("run", bench, *system, "--out", "far", "--cluster", cluster.scheduler_address) as runner:
                try:
                    wait_until(lambda: count_lines("stuck"))
                finally:
                    worker.send_signal(signal.SIGKILL)
                assert runner.wait(90) == 0
        finally:
            worker.kill()
    cli("run", bench, *system, "--out", "near")
    far, near = ({name: one["response"] for name, one in answers(Path(out)).items()} for out in ("far", "near"))
    assert far == near and len(far) == 8


def test_workers_share_one_budget(cli, bench, cluster):
    with ModelServer(lambda call: Say(RIGHT, output_tokens=1000)) as server:
        model = "--model", server.spec(), "--param", "max_tokens=1000", "--price", "0,1000", "--budget", 2.5
        arguments = "run", bench, "--system", "closed-book", *model, "--out", "out"
        done = cli(*arguments, "--cluster", cluster.scheduler_address)
        assert (done.returncode, server.count, len(answers("out"))) == (3, 2, 2)
        assert "$2.00" in done.stderr
        assert (cli(*arguments).returncode, server.count) == (0, 4)
