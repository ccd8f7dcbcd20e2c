"""How well `transect.compare_cell` agrees with WideSearch's model judge on hard cell pairs.

A pair is hard when neither side is blank and their letters and digits differ. Each distinct pair counts once, with its
majority verdict. The verdicts are model-labelled, and some are wrong. Hashes of their ids split the tasks into two
tuning sets, which the rules were fitted to, and a held-out set, of which only totals are used. A task and its
`wide2deep_` copy count as one. A few tables supply most pairs, so each set is also shown with its tasks weighted
equally, and with a 95% interval from resampling its tasks.
"""

import gzip
import hashlib
import json
import random
import time
import unicodedata
import zlib
from collections import Counter, defaultdict

from benchmarks.measure import parser
from transect.cells import compare_cell

# The measure's own idea of a blank, fixed so that a change to the comparator cannot change which pairs count.
BLANKS = {"", "na", "nan", "none", "unknown", "notavailable", "notspecified", "无", "未知", "暂无"}
FIGURES = ("balanced accuracy", "false accepts", "sure", "agreement when sure")


def set_of(task):
    if zlib.crc32(task.encode()) % 3:
        return "tuning set 1"
    return "tuning set 2" if hashlib.sha256(task.encode()).digest()[0] % 2 else "held-out set"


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


def counts(rows):
    """Pairs that the judge accepted and rejected, how many of each match here, the sure ones, and those that agree."""
    total = [0] * 6
    for (column, gold, answer), accepted in hard_pairs(rows).items():
        match, sure, _ = compare_cell(gold, answer, column=column)
        flags = (accepted, not accepted, accepted and match, not accepted and match, sure, sure and match == accepted)
        total = added([total, flags])
    return total


def added(tallies):
    return [sum(column) for column in zip(*tallies, strict=True)]


def figures(tally):
    accepted, rejected, true_accepts, false_accepts, sure, agreed = tally
    balanced = (true_accepts / accepted + 1 - false_accepts / rejected) / 2
    return balanced, false_accepts / rejected, sure / (accepted + rejected), agreed / sure


def shown(tally):
    return ", ".join(f"{name} {value:.1%}" for name, value in zip(FIGURES, figures(tally), strict=True))


def intervals(tallies, draws=2000):
    rng = random.Random(0)
    drawn = [figures(added(rng.choices(tallies, k=len(tallies)))) for _ in range(draws)]
    ranked = [sorted(values) for values in zip(*drawn, strict=True)]
    return ", ".join(f"{values[draws // 40]:.1%} to {values[-draws // 40]:.1%}" for values in ranked)


def read_judged(data):
    with gzip.open(data / "pairs" / "cells.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if row["metric"] == "llm_judge"]


def main():
    rows = read_judged(parser(__doc__).parse_args().data)
    started, whole = time.process_time(), counts(rows)
    pairs = whole[0] + whole[1]
    print(f"all: {pairs:,} pairs, {(time.process_time() - started) / pairs * 1000:.2f} ms of CPU each: {shown(whole)}")
    tasks, sets = defaultdict(list), defaultdict(list)
    for row in rows:
        tasks[row["instance_id"].removeprefix("wide2deep_")].append(row)
    for task in sorted(tasks):
        if any(tally := counts(tasks[task])):
            sets[set_of(task)].append(tally)
    for name, tallies in sorted(sets.items()):
        print(f"{name}: {len(tallies)} tasks, {sum(added(tallies)[:2]):,} pairs: {shown(added(tallies))}")
        print(f"  95% intervals: {intervals(tallies)}")
        print(f"  tasks weighted equally: {shown(added([n / sum(tally[:2]) for n in tally] for tally in tallies))}")


if __name__ == "__main__":
    main()
