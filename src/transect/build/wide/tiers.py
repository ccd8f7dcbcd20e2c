"""The mix of difficulty tiers, and the feedback that steers a design to its tier: more columns, or a grid."""

from collections import Counter
from collections.abc import Mapping, Sequence

from transect.build.arguments import parse_weights
from transect.display import count
from transect.errors import InputError
from transect.records import Table

TIERS = ("EASY", "MEDIUM", "HARD")
MAX_EASY_ATTRIBUTES = 3
# What the designing model is told for each target tier.
SHAPES = {
    "": "Use 5 to 7 columns, the key among them. The key may have one part or two.",
    "EASY": "Use 3 or 4 columns, the key among them. The key is one column.",
    "MEDIUM": "Use 6 or 7 columns, the key among them. The key is one column.",
    "HARD": "Use 7 or 8 columns, the key among them. The key is two columns: a grid, such as regions by elections.",
}


def parse_mix(options: Sequence[str]) -> dict[str, float]:
    """Weights such as `EASY=1,MEDIUM=2,HARD=1`. A tier alone has the weight 1."""
    remedy = "Write it as EASY=1,MEDIUM=2,HARD=1."
    parts = [part if "=" in part else f"{part}=1" for option in options for part in option.upper().split(",")]
    mix = parse_weights(parts, remedy)
    for name in mix:
        if name not in TIERS:
            raise InputError(f"--mix names {name!r}, which is not a tier", remedy=remedy)
    return mix


def target_tiers(mix: Mapping[str, float], count: int) -> list[str]:
    """A tier for each task. Every prefix of the list fits the mix, so adding topics changes no earlier one's tier."""
    given: Counter[str] = Counter()
    chosen = []
    for _ in range(count):
        priorities = {tier: mix[tier] / (2 * given[tier] + 1) for tier in TIERS if mix.get(tier)}  # Sainte-Laguë
        tier = max(priorities, key=priorities.__getitem__, default="")
        given[tier] += 1
        chosen.append(tier)
    return chosen


def why_too_small(table: Table, target: str, min_attributes: int) -> str:
    """How the table falls short of its target tier or of the minimum width, or "" if it does not."""
    if target and TIERS.index(table.tier) < TIERS.index(target):
        return f"the table is {table.tier}, and must be {target}"
    if (attributes := len(table.columns) - len(table.key)) < min_attributes:
        return f"the table has {count(attributes, 'attribute')}, and must have {min_attributes}"
    return ""


def shape_feedback(table: Table, target: str, min_attributes: int) -> str:
    """What to tell the model that designed a table of the wrong tier or width, or "" if both are right."""
    problem = why_too_small(table, target, min_attributes)
    if not problem:
        return (
            f"The table is {table.tier}. Make it {target}. {SHAPES[target]}" if target not in ("", table.tier) else ""
        )
    steps = []
    if target == "HARD" and len(table.key) == 1:
        steps.append("Cross the members with a second dimension, such as years or editions, and add it to the key.")
    if len(table.columns) < max(7, len(table.key) + min_attributes):
        steps.append("Widen it with more attribute columns.")
    return f"Too small: {problem}. {' '.join(steps)} {SHAPES[target]}"
