"""A real Dask scheduler with worker processes, all on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import distributed


@contextmanager
def cluster_of(*environments, threads=1):
    """Start a worker process with each of these extra environments. Yields the address and the processes."""
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, processes=False, **loopback) as cluster, ExitStack() as stack:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        workers = []
        for extra in environments:
            options = {"env": os.environ | extra, "stderr": subprocess.DEVNULL}
            workers.append(stack.enter_context(subprocess.Popen([*command, "--nthreads", str(threads)], **options)))
            stack.callback(workers[-1].kill)
        with distributed.Client(cluster, set_as_default=False) as client:
            client.wait_for_workers(len(workers), timeout=120)
        yield cluster.scheduler_address, workers
