"""How many tasks each domain gets."""

import math
from collections.abc import Mapping
from fractions import Fraction


def shares(weights: Mapping[str, float]) -> dict[str, Fraction]:
    """Exact, so that 30% of 10 is 3 and not a little under."""
    exact = {name: Fraction(str(weight)) for name, weight in weights.items() if weight > 0}
    total = sum(exact.values())
    return {name: weight / total for name, weight in exact.items()}


def apportion(weights: Mapping[str, float], supply: Mapping[str, int], wanted: int) -> dict[str, int]:
    """The largest set, up to `wanted`, in which every domain is less than one task from its share.

    A domain that runs short makes the set smaller: filling up from the others would change the mix without a word.
    """
    parts = shares(weights)
    for size in range(min(wanted, sum(supply.get(name, 0) for name in parts)), 0, -1):
        exact = {name: share * size for name, share in parts.items()}
        counts = {name: math.floor(quota) for name, quota in exact.items()}
        open_ = [name for name in parts if counts[name] < min(math.ceil(exact[name]), supply.get(name, 0))]
        left = size - sum(counts.values())
        if left <= len(open_) and all(count <= supply.get(name, 0) for name, count in counts.items()):
            for name in sorted(open_, key=lambda name: (counts[name] - exact[name], -parts[name], name))[:left]:
                counts[name] += 1
            return counts
    return dict.fromkeys(parts, 0)


def shortages(weights: Mapping[str, float], supply: Mapping[str, int], wanted: int) -> dict[str, int]:
    """The domains with fewer candidates than their share of `wanted`, each with that share, the worst first."""
    needs = {name: share * wanted for name, share in shares(weights).items()}
    short = [name for name, need in needs.items() if supply.get(name, 0) < need]
    short.sort(key=lambda name: ((supply.get(name, 0) + 1) / needs[name], name))
    return {name: math.ceil(needs[name]) for name in short}
