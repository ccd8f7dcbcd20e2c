"""Whether an answer that knows nothing can score: by listing candidates, or by giving another member's key.

python -m benchmarks.guessing --data DIR
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import permutations
from pathlib import Path
from statistics import fmean

from transect import Match, compare_cell
from transect.formats.benchmarks import load_benchmark
from transect.tables.gold import PreparedGold
from transect.tables.grade import grade_table, prepare
from transect.tables.render import to_markdown

WORD_KINDS = ("name", "text", "enum", "list")
CANDIDATES = 4
NEIGHBOURS = 5  # keys that are compared with each other, in sorted order, where the most alike stand together
STYLES: dict[str, Callable[[list[str]], str]] = {
    "the commonest value alone": lambda values: values[0],
    "A B C D": " ".join,
    "A and B": lambda values: " and ".join(values[:2]),
    "A (B)": lambda values: f"{values[0]} ({values[1]})" if values[1:] else values[0],
    "A, B, C, D": ", ".join,
}


def listing_answer(gold: PreparedGold, style: Callable[[list[str]], str]) -> str:
    """The gold table, with every attribute cell of words replaced by its column's commonest values."""
    rows = [list(row) for row in gold.rows]
    for column in gold.attributes:
        counts = Counter(row[column] for row in rows if row[column].strip())
        if counts and gold.kind(column) in WORD_KINDS:
            for row in rows:
                row[column] = style([value for value, _ in counts.most_common(CANDIDATES)])
    return to_markdown(gold.names, rows)


def listing(golds: list[PreparedGold]) -> None:
    golds = [gold for gold in golds if any(gold.kind(column) in WORD_KINDS for column in gold.attributes)]
    print(f"Row-F1 on the {len(golds)} WideSearch tasks with a column of words, when each of its cells holds")
    for name, style in STYLES.items():
        score = fmean(grade_table(gold, listing_answer(gold, style)).metrics["row_f1"] for gold in golds)
        print(f"  {name}: {100 * score:.1f}")


def compare_neighbours(golds: Iterable[PreparedGold]) -> dict[tuple[str, ...], Match]:
    """The verdict on each header and two neighbouring keys under it, in the tables with a one-part key."""
    pairs = set()
    for gold in golds:
        if len(gold.key) == 1:
            (column,) = gold.key
            keys = sorted({row[column] for row in gold.rows})
            for start in range(len(keys)):
                pairs.update((gold.names[column], *pair) for pair in permutations(keys[start : start + NEIGHBOURS], 2))
    return {pair: compare_cell(pair[1], pair[2], column=pair[0], tolerance=0) for pair in sorted(pairs)}


def other_members(golds: list[PreparedGold]) -> None:
    results = compare_neighbours(golds)
    sure = {pair: found.rule for pair, found in results.items() if found.match and found.sure}
    print(f"Of {len(results):,} pairs of keys of one gold table, {len(sure)} match surely")
    for pair, rule in sure.items():
        print(" ", rule, *pair, sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    data = parser.parse_args().data
    wide, deep = (
        [prepare(task.gold) for task in load_benchmark(data / name).tasks] for name in ("widesearch", "deepwidesearch")
    )
    listing(wide)
    other_members(wide + deep)


if __name__ == "__main__":
    main()
