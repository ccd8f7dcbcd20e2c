"""How well `transect.compare_cell` agrees with WideSearch's model judge on hard cell pairs.

A pair is hard when neither side is blank and their letters and digits differ. Each distinct pair counts once, with its
majority verdict. The verdicts are model-labelled, and some are wrong. A third of the tasks, chosen by a hash of their
id, was kept aside while the rules were written; a task and its `wide2deep_` twin fall on the same side.
"""

import gzip
import json
import time
import unicodedata
import zlib
from collections import Counter, defaultdict

from benchmarks.measure import parser
from transect.tables.cells import compare_cell

# The measure's own idea of a blank, fixed so that a change to the comparator cannot change which pairs count.
BLANKS = {"", "na", "nan", "none", "unknown", "notavailable", "notspecified", "无", "未知", "暂无"}


def is_kept_aside(task_id):
    return zlib.crc32(task_id.removeprefix("wide2deep_").encode()) % 3 == 0


def hard_pairs(rows):
    """Each hard (column, gold, answer), with whether the judge accepted it."""
    margins = Counter()
    for row in rows:
        margins[row["column"], row["gold"], row["response"]] += row["yes"] - row["no"]
    pairs = {}
    for pair, margin in margins.items():
        forms = {"".join(filter(str.isalnum, unicodedata.normalize("NFKC", side).casefold())) for side in pair[1:]}
        if margin and len(forms) == 2 and forms.isdisjoint(BLANKS):
            pairs[pair] = margin > 0
    return pairs


def figures(pairs):
    found = [
        (accepted, compare_cell(gold, answer, column=column)) for (column, gold, answer), accepted in pairs.items()
    ]
    guesses = Counter((accepted, verdict.match) for accepted, verdict in found)
    true_accepts, false_accepts = (
        guesses[side, True] / (guesses[side, True] + guesses[side, False]) for side in (1, 0)
    )
    sure = [verdict.match == accepted for accepted, verdict in found if verdict.sure]
    return {
        "balanced accuracy": (true_accepts + 1 - false_accepts) / 2,
        "false accepts": false_accepts,
        "sure": len(sure) / len(found),
        "agreement when sure": sum(sure) / len(sure),
    }


def read_judged(data):
    with gzip.open(data / "pairs" / "cells.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if row["metric"] == "llm_judge"]


def main():
    rows = read_judged(parser(__doc__).parse_args().data)
    parts = defaultdict(list, {"all": rows})
    for row in rows:
        parts["kept aside" if is_kept_aside(row["instance_id"]) else "tuning"].append(row)
    for name, part in parts.items():
        pairs, started = hard_pairs(part), time.process_time()
        shown = ", ".join(f"{figure} {value:.1%}" for figure, value in figures(pairs).items())
        cost = f" ({(time.process_time() - started) / len(pairs) * 1000:.2f} ms of CPU a pair)" if name == "all" else ""
        print(f"{name}: {len({row['instance_id'] for row in part})} tasks, {len(pairs):,} pairs: {shown}{cost}")


if __name__ == "__main__":
    main()
