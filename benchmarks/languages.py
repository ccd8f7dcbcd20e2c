"""How well the comparator reads dates, numbers and countries in many languages. It needs Node.js.

The pairs are written by Node's Intl, which shares the CLDR with Babel but no code with it or with Transect.

    python -m benchmarks.languages [--rounds N] [--show]
"""

import argparse
import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from transect import compare_cell

LANGUAGES = (
    "ar ar-EG bg bn ca cs da de de-CH el en en-GB es es-MX fa fi fr he hi hr hu id it ja ko lt ms nb nl pl pt pt-PT "
    "ro ru sk sv sw ta th tr uk ur vi zh zh-TW"
)
KINDS = {"date": "date", "number": "number", "country": "name"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="pairs of each format in each language")
    parser.add_argument("--show", action="store_true", help="print each pair that was misgraded")
    arguments = parser.parse_args()
    command = ["node", str(Path(__file__).with_name("intl_pairs.js")), str(arguments.rounds), *LANGUAGES.split()]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.splitlines()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in map(json.loads, lines):
        found = compare_cell(pair["gold"], pair["answer"], kind=KINDS[pair["sort"]], language=pair["language"])
        right = found.match == pair["match"]
        for group in (pair["sort"], "all"):
            counts[group].update(pairs=1, right=right, sure=found.sure, wrong_and_sure=found.sure and not right)
        if arguments.show and not right:
            print(*pair.values(), tuple(found), sep=" | ")
    print(f"{len(LANGUAGES.split())} locales")
    for group, count in sorted(counts.items()):
        print(
            f"{group}: {count['pairs']} pairs, {count['right'] / count['pairs']:.1%} right, "
            f"{count['sure'] / count['pairs']:.1%} sure, {count['wrong_and_sure']} wrong and sure"
        )


if __name__ == "__main__":
    main()
