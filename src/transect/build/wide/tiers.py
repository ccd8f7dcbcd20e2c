"""The mix of tiers, and the two knobs that reach one: more columns, and a second dimension."""

from collections import Counter
from collections.abc import Mapping, Sequence

from transect.build.arguments import parse_weights
from transect.errors import InputError
from transect.records import Table

TIERS = ("EASY", "MEDIUM", "HARD")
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


def targets(mix: Mapping[str, float], count: int) -> list[str]:
    """A tier for each task. Every beginning of the list fits the mix, so more topics move no earlier one."""
    given: Counter[str] = Counter()
    chosen = []
    for _ in range(count):
        tier = max((t for t in TIERS if mix.get(t)), key=lambda t: mix[t] / (2 * given[t] + 1), default="")
        given[tier] += 1
        chosen.append(tier)
    return chosen


def falls_short(table: Table, target: str) -> bool:
    return bool(target) and TIERS.index(table.tier) < TIERS.index(target)


def turn_knobs(table: Table, target: str) -> str:
    """What to tell the designer of a table that has another tier; or nothing."""
    if not target or table.tier == target:
        return ""
    steps = []
    if not falls_short(table, target):
        steps.append("Make it smaller.")
    elif target == "HARD" and len(table.key) == 1:
        steps.append("Cross the members with a second dimension, such as years or editions, and add it to the key.")
    if falls_short(table, target) and len(table.columns) < 7:
        steps.append("Widen it with more attribute columns.")
    return f"The table is {table.tier}, and must be {target}. {' '.join(steps)} {SHAPES[target]}"
