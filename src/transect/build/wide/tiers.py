"""The mix of difficulty tiers, and the feedback that steers a design to its tier: more columns, or a grid."""

from collections import Counter
from collections.abc import Mapping, Sequence

from transect.build.arguments import parse_weights
from transect.errors import InputError
from transect.records import Table

TIERS = ("EASY", "MEDIUM", "HARD")
# What the designing model is told for each target tier.
SHAPES = {
    "": "Use 3 to 7 columns, the key among them. The key may have one part or two.",
    "EASY": "Use 3 or 4 columns, the key among them. The key is one column.",
    "MEDIUM": "Use 5 or 6 columns, the key among them. With 6, the key is one column.",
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


def is_below_tier(table: Table, target: str) -> bool:
    """Whether the table is easier than its target tier, if it has one."""
    return bool(target) and TIERS.index(table.tier) < TIERS.index(target)


def tier_feedback(table: Table, target: str) -> str:
    """What to tell the model that designed a table of the wrong tier, or "" if the tier is right."""
    if not target or table.tier == target:
        return ""
    steps = []
    if not is_below_tier(table, target):
        steps.append("Make it smaller.")
    elif target == "HARD" and len(table.key) == 1:
        steps.append("Cross the members with a second dimension, such as years or editions, and add it to the key.")
    if is_below_tier(table, target) and len(table.columns) < 7:
        steps.append("Widen it with more attribute columns.")
    return f"The table is {table.tier}, and must be {target}. {' '.join(steps)} {SHAPES[target]}"
