"""1,000 tasks at concurrency 64, killed twice on the way: `python -m benchmarks.runner [--tasks N]`.

The system is a shell script that starts a child of its own. On one task in a hundred it hangs, on one it crashes, and
on one it floods its output.
"""

import argparse
import os
import resource
import signal
import tempfile
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

from tests.standins.runs import alive, answers, count_lines, small_benchmark, start, wait_until

SCRIPT = """read -r task
sleep 300 &
echo $$ $! >> pids
case $task in
  *'13", "prompt"'*) sleep 300 ;;
  *'42", "prompt"'*) exit 1 ;;
  *'77", "prompt"'*) yes ;;
  *) sleep 0.2; printf %s "$task" ;;
esac
"""
EXPECTED = {"13": "timeout", "42": "crash", "77": "flood"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1000)
    size = parser.parse_args().tasks
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("agent.sh").write_text(SCRIPT)
        bench = small_benchmark(Path("bench"), size)
        arguments = "run", bench, "--system", "cmd:sh agent.sh", "--out", "out", "--concurrency", 64, "--timeout", 15
        started = time.monotonic()
        for share in (0.3, 0.6):
            with start(*arguments) as runner:
                wait_until(lambda share=share: count_lines("out/answers.jsonl") >= share * size, 300)
                os.killpg(runner.pid, signal.SIGKILL)
            wait_until(lambda: not alive("pids"))
            print(f"Killed with {count_lines('out/answers.jsonl')} answers saved; no child is left.")
        with start(*arguments) as runner:
            runner.communicate()
        found = answers("out")  # fails on a second answer to any task
        wrong = [
            name
            for name, answer in found.items()
            if answer["stop"] != EXPECTED.get(name[-2:], "answered")
            or (answer["stop"] == "answered" and f'"{name}"' not in answer["response"])
        ]
        print(f"Exit code {runner.returncode}; {len(found)} of {size} tasks have exactly one answer.")
        print(f"Endings: {dict(Counter(answer['stop'] for answer in found.values()))}; not as expected: {len(wrong)}.")
        print(f"Commands started: {count_lines('pids')}. Processes left: {len(alive('pids'))}.")
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{time.monotonic() - started:.1f} s in all; the largest process held {used.ru_maxrss / 1024:.0f} MB.")


if __name__ == "__main__":
    main()
