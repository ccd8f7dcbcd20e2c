"""What the runner's tests and its benchmark share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Column, Table, Task

RIGHT = "| Name | Size |\n|---|---|\n| Goldvale | 7 |"


def small_benchmark(folder, size, prompt="Task {n}: list the towns."):
    gold = Table(columns=(Column(name="Name"), Column(name="Size")), key=("Name",), rows=(("Goldvale", "7"),))
    tasks = tuple(Task(id=f"t{n}", prompt=prompt.format(n=n), gold=gold) for n in range(size))
    save_benchmark(Benchmark(name="towns", tasks=tasks), folder)
    return folder


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def answers(folder):
    """By task id, for a run with no repeats."""
    found = lines(Path(folder) / "answers.jsonl")
    by_id = {answer["task_id"]: answer for answer in found}
    assert len(by_id) == len(found), "a task has two answers"
    return by_id


def start(*arguments):
    """`transect ARGUMENTS` as a real process, in a group of its own."""
    command = [sys.executable, "-m", "transect", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True)


def count_lines(path):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def alive(pid_file):
    """Those of the processes that wrote their ids into this file which still exist."""
    return [pid for pid in map(int, Path(pid_file).read_text().split()) if _exists(pid)]


def _exists(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
