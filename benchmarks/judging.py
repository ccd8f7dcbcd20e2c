"""What judging costs, through loopback stand-ins: they prove mechanics and volume, never the quality of a verdict.

PARTS are any of replay, prefix, rate, memory and tables (default: all). --peer is the Python of an environment that has
rubric 2.2.0 and autorubric 1.6.1.
"""

import functools
import gzip
import json
import os
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import parser, read_lines, transect
from tests.standins.benchmarks import write_lines
from tests.standins.judge import table_judge, verdict
from tests.standins.model_server import Fail, ModelServer, Say
from transect import load_benchmark

REPORTS = "draco-answers/opus.jsonl"
BLOCK = 64  # characters; providers match prefixes in blocks too


def agree(call):
    return verdict(True)


def judge_reports(data, server, *options, answers=None, cache=None):
    answers = answers or data / REPORTS
    return transect("score", data / "draco", answers, "--judge", server.spec(), "--json", *options, cache=cache)


def replay(data, peer):
    tasks = load_benchmark(data / "draco").by_id
    texts = {(task.id, criterion.id): criterion.text for task in tasks.values() for criterion in task.gold.criteria}
    saved = read_lines(data / "draco-verdicts/opus.jsonl")
    met = {(tasks[v["task_id"]].prompt, texts[v["task_id"], v["criterion_id"]]): v["met"] for v in saved}
    outages = [Fail(429), Fail(500), Fail(0)]
    replay_with("outages", outages, data, met)
    replay_with("outages and bad replies", [*outages, "lorem ipsum", Say('{"met": tr', finish="length")], data, met)


def replay_with(name, failures, data, met):
    rng = random.Random(0)

    def judge(call):
        if rng.random() < 0.1:
            return rng.choice(failures)
        question = re.search(r"<question-(\w+)>\n(.*?)\n</question-\1>", call.text, re.S)[2]
        return verdict(met[question, call.text.rpartition("Criterion (")[2].partition("\n")[2]])

    with ModelServer(judge, keep=False) as server, tempfile.TemporaryDirectory() as cache:
        for attempt in range(1, 9):
            before = server.count
            result = judge_reports(data, server, "--concurrency", 64, cache=cache)
            system = result.json["systems"][0]
            low, high = (100 * system["bounds"]["score"][end] for end in ("low", "high"))
            calls = server.count - before
            print(f"{name}, run {attempt}: {calls} calls, {system['graded']} graded, {low:.2f} to {high:.2f}")
            if not calls:
                break


class Prefixes:
    """Counts the prompt characters that no earlier call began with."""

    def __init__(self):
        self.seen, self.total, self.fresh = set(), 0, 0

    def __call__(self, call):
        text, chain = call.text, 0
        self.total += len(text)
        for start in range(0, len(text), BLOCK):
            block = text[start : start + BLOCK]
            chain = hash((chain, block))
            self.fresh += 0 if chain in self.seen else len(block)
            self.seen.add(chain)
        return json.dumps({"criterion_status": "MET", "explanation": "A stand-in says so."})


def prefix(data, peer):
    tasks = load_benchmark(data / "draco").by_id
    items = [
        {
            "question": tasks[line["task_id"]].prompt,
            "report": line["response"],
            "criteria": [{"requirement": c.text, "weight": c.weight} for c in tasks[line["task_id"]].gold.criteria],
        }
        for line in read_lines(data / REPORTS)
    ]
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}
    ours = 0
    for name in ("transect", *(("rubric", "autorubric") if peer else ())):
        with ModelServer(counted := Prefixes(), keep=False) as server:
            if name == "transect":
                judge_reports(data, server)
            else:
                command = [peer, Path(__file__).with_name("judge_peers.py"), name, f"{server.url}/v1"]
                quiet = {"stdout": subprocess.DEVNULL, "env": os.environ | offline}  # litellm prints at every call
                subprocess.run(command, input=json.dumps(items).encode(), check=True, **quiet)
        ours = ours or counted.fresh
        calls, total, fresh = (x / len(items) for x in (server.count, counted.total, counted.fresh))
        print(
            f"{name}, a report: {calls:.1f} calls, {total:,.0f} prompt characters,"
            f" {fresh:,.0f} outside a reusable prefix ({counted.fresh / ours:.1f} times ours)"
        )


def rate(data, peer, delay=0.2, concurrency=64):
    times = []
    with ModelServer(lambda call: times.append(time.perf_counter()) or agree(call), delay=delay, keep=False) as server:
        result = judge_reports(data, server, "--concurrency", concurrency)
    ideal, busy = server.count * delay / concurrency, times[-1] - times[0] + delay
    print(
        f"rate: {server.count} calls, at most {server.peak} at once, ideally {ideal:.1f} s; first call to last"
        f" {busy:.1f} s ({ideal / busy:.0%}); whole command {result.seconds:.1f} s ({ideal / result.seconds:.0%}),"
        f" {result.cpu:.1f} s of CPU"
    )


def memory(data, peer):
    reports = read_lines(data / REPORTS)
    for times in (1, 10):
        lines = [r | {"repeat": n, "response": f"{n}\n{r['response']}"} for n in range(times) for r in reports]
        with ModelServer(agree, keep=False) as server, tempfile.TemporaryDirectory() as folder:
            answers = write_lines(Path(folder, "reports.jsonl"), lines)
            result = judge_reports(data, server, "--concurrency", 64, answers=answers)
        print(f"memory: {len(lines)} reports, {server.count} calls, {result.megabytes:.0f} MB, exit {result.code}")


def tables(data, peer):
    with gzip.open(data / "pairs/keys.jsonl.gz", "rt", encoding="utf-8") as lines:
        joined = {(_bare(pair["gold"]), _bare(pair["response"])) for pair in map(json.loads, lines)}
    subjects = {task.gold.entity for task in load_benchmark(data / "deepwidesearch").tasks}
    judges = {
        "always no": lambda gold, answer: False,
        "always yes": lambda gold, answer: True,
        "yes to subjects and official key pairs": lambda *pair: (
            pair[0] in subjects or tuple(map(_bare, pair)) in joined
        ),
    }
    answers = sorted(data.glob("deepwidesearch-answers/*.jsonl"))
    count = sum(len(read_lines(path)) for path in answers)
    for name, same in judges.items():
        with ModelServer(table_judge(same)) as server:
            result = transect("score", data / "deepwidesearch", *answers, "--judge", server.spec(), "--json")
        parsed = count - sum(system["stages"].get("no table", 0) for system in result.json["systems"])
        characters = sum(len(call.text) for call in server.calls)
        in_prefix = characters - sum(len(call.last) for call in server.calls)
        print(
            f"tables, a judge that says {name}: {server.count} calls for {parsed} tables,"
            f" {sum(system['failed'] for system in result.json['systems'])} failed; a table:"
            f" {server.count / parsed:.2f} calls, {characters / parsed:,.0f} prompt characters,"
            f" {in_prefix / characters:.0%} of them in the task's prefix; exit {result.code}"
        )


@functools.cache
def _bare(text):
    return "".join((text or "").lower().split())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (replay, prefix, rate, memory, tables)}
    options = parser(__doc__)
    options.add_argument("parts", nargs="*")
    options.add_argument("--peer")
    arguments = options.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.data, arguments.peer)
