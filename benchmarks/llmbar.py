"""Does `audit pairs` reproduce LLMBar's published accuracies and order agreements?"""

import argparse
import json
import sys
from pathlib import Path

from transect.audit.pairwise.audit import audit_pairs
from transect.audit.pairwise.files import read_pairs, read_preferences


def check(data: Path):
    """The audit's rows by judge and set, the published rows, and those that differ."""
    pairs = read_pairs(data / "llmbar" / "items.jsonl")
    audit = audit_pairs(pairs, read_preferences(data / "llmbar" / "verdicts.jsonl", pairs))
    ours = {(row.judge, row.set): row for row in audit.judges}
    published = [json.loads(line) for line in (data / "llmbar" / "published.jsonl").read_text().splitlines()]
    differing = [
        row
        for row in published
        if any(abs(getattr(ours[row["judge"], row["set"]], n) - row[n]) > 1e-6 for n in ("accuracy", "order_agreement"))
    ]
    return ours, published, differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds llmbar/")
    ours, published, differing = check(parser.parse_args().data)
    print(f"{len(published) - len(differing)} of {len(published)} rows reproduced, both figures to within 0.000001")
    for row in differing:
        print("differs:", row)
    row = ours["GPT-4", "Natural"]
    print(
        f"GPT-4 on Natural: accuracy {row.accuracy:.1%}, order agreement {row.order_agreement:.1%}, "
        f"kappa {row.kappa_ab:.3f} in the order ab, {row.kappa_ba:.3f} in ba, {row.kappa:.3f} in the mean"
    )
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
