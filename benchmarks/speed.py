"""The table scorer's speed: beside evalscope's port of WideSearch's scorer, and on large tables.

python -m benchmarks.speed [--data DIR --peer PYTHON]

PYTHON is the interpreter of an environment that has evalscope 1.14.1 and dateparser. Each figure comes from a process
of its own, so every cache starts cold. Both scorers are timed from the files on disk to the scores, without their
first imports and without a judge.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

RUN = "widesearch-answers/searchr1-7b.jsonl"
SYLLABLES = [start + vowel for start in "bdfghklmnprstvz" for vowel in "aeiou"]
HANGUL = "가나다라마바사아자차카타파하강산천리원성주해양진영광"


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def time_transect(data: str) -> dict:
    from transect.formats.benchmarks import load_benchmark
    from transect.tables.grade import grade_table, prepare

    start = time.process_time()
    tasks = load_benchmark(Path(data, "widesearch")).tasks
    golds = {task.id: prepare(task.gold, language=task.language, question=task.prompt) for task in tasks}
    answers = read_lines(Path(data, RUN))
    total = sum(grade_table(golds[line["instance_id"]], line["response"]).metrics["cell_f1"] for line in answers)
    return {"cpu": time.process_time() - start, "answers": len(answers), "cell_f1": total / len(answers)}


def time_evalscope(data: str) -> dict:
    """The fewest calls that give a score: evalscope's own adapter parses each answer several times more."""
    import dateparser  # noqa: F401  (its import is not charged)
    from evalscope.benchmarks.wide_search.utils import WideSearchSession

    start = time.process_time()
    rules = {}
    for task in read_lines(Path(data, "widesearch/widesearch.jsonl")):
        gold = Path(data, "widesearch/widesearch_gold", task["instance_id"] + ".csv").read_text("utf-8-sig")
        rules[task["instance_id"]] = gold, json.loads(task["evaluation"])
    answers = read_lines(Path(data, RUN))
    total = 0.0
    for line in answers:
        gold, evaluation = rules[line["instance_id"]]
        session = WideSearchSession.create(line["response"], gold, evaluation)
        try:
            joined, _ = session.inner_frame()
            zeros = [0.0] * (0 if joined is None else len(joined))  # in place of the judge's verdicts
            total += session.score({f"{name}_llm_judge": zeros for name in evaluation["required"]})[0]["item_f1"]
        except (ValueError, KeyError, TypeError, AttributeError):
            continue  # an answer that crashes it scores 0
    return {"cpu": time.process_time() - start, "answers": len(answers), "cell_f1": total / len(answers)}


def random_name(rng: random.Random, syllables: Sequence[str] = SYLLABLES) -> str:
    return "".join(rng.choices(syllables, k=4)).title()


KEYS = {
    "names": lambda rng, _: f"{random_name(rng)} {random_name(rng)}",
    "Korean names": lambda rng, _: f"{random_name(rng, HANGUL)} {random_name(rng, HANGUL)}",
    "numbered names": lambda _, at: f"Township number {at}",
    "names with shared words": lambda rng, _: f"Municipal Borough of {random_name(rng)} {random_name(rng)}",
}


def large_case(size: int, keys: str) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
    """A gold, and its right answer: shuffled, with dates and numbers written differently and 10% of keys misspelt."""
    rng = random.Random(size)
    gold, answer = [], []
    for at in range(size):
        name = KEYS[keys](rng, at)
        day, people = date(1900, 1, 1) + timedelta(rng.randrange(45_000)), rng.randrange(1_000, 9_000_000)
        region = rng.choice(["North", "South", "East", "West"])
        typo_at = rng.choice([place for place, letter in enumerate(name) if letter.isalpha() and not letter.isupper()])
        typos = ["", name[typo_at] * 2, *(["y"] if name.isascii() else [])]
        spelt = name if at % 10 else name[:typo_at] + rng.choice(typos) + name[typo_at + 1 :]
        gold.append((name, day.isoformat(), str(people), region))
        answer.append((spelt, f"{day:%B} {day.day}, {day.year}", f"{people:,}", region))
    rng.shuffle(answer)
    return gold, answer


def time_large(case: str) -> dict:
    """One call of the public function, with all the imports that it brings."""
    size, keys = case.split(" ", 1)
    header = ("Town", "Founded", "Population", "Region")
    gold, answer = large_case(int(size), keys)
    rows = [dict(zip(header, row, strict=True)) for row in gold]
    reply = "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *answer))
    cpu, wall = time.process_time(), time.perf_counter()
    import transect

    row_f1 = transect.score_table(rows, reply, key=["Town"]).row_f1
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"cpu": cpu, "wall": wall, "megabytes": peak, "row_f1": row_f1}


def time_unknown_keys(members: str) -> dict:
    """A reply of 20,000 rows, none of which is about one of the gold's members."""
    from transect import score_table

    header = ("Town", "Founded", "Population", "Region")
    gold, _ = large_case(int(members), "names")
    others, _ = large_case(20_000, "names")
    reply = "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *others))
    start = time.process_time()
    score_table([dict(zip(header, row, strict=True)) for row in gold], reply, key=["Town"])
    return {"cpu": time.process_time() - start}


JOBS = {"transect": time_transect, "evalscope": time_evalscope, "large": time_large, "unknown": time_unknown_keys}


def run_in_subprocess(job: str, argument: object, python: str = sys.executable) -> dict:
    command = [python, "-m", "benchmarks.speed", "--job", job, str(argument)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, cwd=Path(__file__).parent.parent)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder of public data")
    parser.add_argument("--peer", metavar="PYTHON", type=Path, help="an interpreter that has evalscope")
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        print(json.dumps(JOBS[options.job[0]](options.job[1])))
        return
    large = {case: run_in_subprocess("large", case) for case in ("1000 names", *(f"10000 {keys}" for keys in KEYS))}
    for case, run in large.items():
        print(f"{case}: {run['cpu']:.2f} s of CPU, {run['wall']:.2f} s in all,", end=" ")
        print(f"{run['megabytes']:.0f} MB at the peak, row_f1 {run['row_f1']:.4f}")
    print(f"Ten times the rows cost {large['10000 names']['cpu'] / large['1000 names']['cpu']:.1f} times the CPU")
    for members in (30, 1_000):
        print(f"20,000 unknown keys, {members} members: {run_in_subprocess('unknown', members)['cpu']:.2f} s of CPU")
    if not options.data:
        return
    runs = {"transect": run_in_subprocess("transect", options.data.absolute())}
    if options.peer:
        runs["evalscope"] = run_in_subprocess("evalscope", options.data.absolute(), str(options.peer.absolute()))
    for name, run in runs.items():
        print(f"{name}: {run['answers']} answers in {run['cpu']:.2f} s of CPU,", end=" ")
        print(f"{run['answers'] / run['cpu']:.0f} a second, mean cell F1 {run['cell_f1']:.3f}")
    if options.peer:
        print(f"Transect scores {runs['evalscope']['cpu'] / runs['transect']['cpu']:.1f} times as many a CPU second")


if __name__ == "__main__":
    main()
