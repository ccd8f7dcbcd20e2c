"""The table scorer against WideSearch's: gold tables as answers, the gap on real answers, and a judge's workload.

python -m benchmarks.official --data DIR
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import correlation, fmean

from transect.formats.benchmarks import load_benchmark
from transect.integrations.reward import compute_score, training_rows
from transect.records import Table
from transect.tables.grade import PreparedGold, TableResult, grade_table, prepare
from transect.tables.render import to_markdown

RUNS = {
    "frontier-a, -b, -c": "deepwidesearch-answers/*.jsonl",
    "searchr1-7b": "widesearch-answers/searchr1-7b.jsonl",
    "searchr1-3b": "widesearch-answers/searchr1-3b.jsonl",
}


def load_golds(data: Path) -> dict[str, PreparedGold]:
    tasks = [task for name in ("widesearch", "deepwidesearch") for task in load_benchmark(data / name).tasks]
    return {task.id: prepare(task.gold, language=task.language, question=task.prompt) for task in tasks}


def read_run(data: Path, pattern: str) -> Iterator[dict]:
    for path in sorted(data.glob(pattern)):
        with path.open(encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def unescaped_writer(line_break: str) -> Callable[[Table], str]:
    """A Markdown writer that does not escape pipes, as models often do not."""

    def write(table: Table) -> str:
        rows = [table.names, ["---"] * len(table.names), *table.rows]
        return "\n".join("| " + " | ".join(cell.replace("\n", line_break) for cell in row) + " |" for row in rows)

    return write


WRITERS = {
    "escaped": lambda table: to_markdown(table.names, table.rows),
    "pipes unescaped, line breaks as spaces": unescaped_writer(" "),
    "pipes unescaped, line breaks as <br>": unescaped_writer("<br>"),
    "pipes unescaped, line breaks left in": unescaped_writer("\n"),
}


def round_trips(golds: dict[str, PreparedGold]) -> None:
    print("Gold tables handed back as Markdown answers")
    for name, write in WRITERS.items():
        failed = [task for task, gold in golds.items() if not grade_table(gold, write(gold.table)).metrics["success"]]
        print(f"  {name}: {len(golds) - len(failed)} of {len(golds)} score success", *failed)


def mean_difference(graded: list[tuple[dict, TableResult]]) -> str:
    signed = [result.metrics["cell_f1"] - line["official"]["f1_by_item"] for line, result in graded]
    return f"{fmean(map(abs, signed)):.4f} (signed {fmean(signed):+.4f}, {len(signed)} answers)"


def compare_run(name: str, graded: list[tuple[dict, TableResult]]) -> None:
    scored = [(line, result) for line, result in graded if line["official"]["status"] == "scored"]
    print(f"\n{name}: mean absolute difference between cell_f1 and the official f1_by_item, with no judge")
    print(f"  all scored: {mean_difference(scored)}")
    ranges = [(*result.bounds["cell_f1"], line["official"]["f1_by_item"]) for line, result in scored]
    within = fmean(low - 0.005 <= official <= high + 0.005 for low, high, official in ranges)
    print(f"  the unsure range is {fmean(high - low for low, high, _ in ranges):.3f} wide on average,", end=" ")
    print(f"and holds the official score in {within:.0%}")
    statuses = Counter(line["official"]["status"] for line, _ in graded)
    credited = Counter(line["official"]["status"] for line, result in graded if result.metrics["cell_f1"] > 0)
    for status in sorted(statuses.keys() - {"scored", "entity_wrong"}):
        print(f"  officially zeroed as {status}: {statuses[status]}, of which {credited[status]} earn credit here")
    doubts = [result.doubts for _, result in graded]
    kinds = Counter(doubt.about for asked in doubts for doubt in asked)
    text = sum(len(doubt.gold) + len(doubt.answer) for asked in doubts for doubt in asked)
    print(f"  doubts: in {fmean(map(bool, doubts)):.0%} of answers; for each answer", end=" ")
    print(*(f"{kinds[kind] / len(doubts):.2f} {kind}s," for kind in ("table", "header", "key", "cell")), end=" ")
    print(f"{text / len(doubts):.0f} characters")


def compare_reward(data: Path) -> None:
    truths = {row["task_id"]: row["ground_truth"] for row in training_rows(data / "deepwidesearch")}
    lines = [line for line in read_run(data, RUNS["frontier-a, -b, -c"]) if line["official"]["status"] == "scored"]
    rewards = [compute_score("", line["response"], truths[line["instance_id"]], metric="cell_f1") for line in lines]
    official = [line["official"]["f1_by_item"] for line in lines]
    print(f"\nThe reward (cell_f1) on {len(lines)} frontier answers: mean {fmean(rewards):.3f}", end=" ")
    print(f"against the official {fmean(official):.3f}, correlation {correlation(rewards, official):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--answers-only", action="store_true", help="skip the gold tables as answers")
    options = parser.parse_args()
    data, golds = options.data, load_golds(options.data)
    if not options.answers_only:
        round_trips(golds)
    for name, pattern in RUNS.items():
        lines = read_run(data, pattern)
        compare_run(name, [(line, grade_table(golds[line["instance_id"]], line["response"])) for line in lines])
    compare_reward(data)


if __name__ == "__main__":
    main()
