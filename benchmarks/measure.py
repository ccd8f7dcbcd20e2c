"""Running the command as a user would, and measuring it."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Measured:
    code: int
    stdout: str
    seconds: float
    cpu: float
    megabytes: float  # the peak of the process and its children together

    @property
    def json(self):
        return json.loads(self.stdout)


def parser(doc):
    made = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("--data", type=Path, required=True, help="the folder of public data")
    return made


def read_lines(path):
    with Path(path).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def transect(*args, cache=None):
    """Run `transect ARGS` in a process of its own, by default with an empty call cache."""
    import psutil

    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as stdout:
        environment = os.environ | {"TRANSECT_CACHE_DIR": str(cache or empty)}
        before, start, peak = os.times(), time.perf_counter(), 0
        command = [sys.executable, "-m", "transect", *map(str, args)]
        process = psutil.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL, env=environment)
        while True:
            try:
                code = process.wait(0.25)
                break
            except psutil.TimeoutExpired:
                pass
            try:
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            except psutil.Error:
                continue  # a process ended between the two looks
        seconds, after = time.perf_counter() - start, os.times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        stdout.seek(0)
        return Measured(int(code), stdout.read(), seconds, cpu, peak / 1e6)
