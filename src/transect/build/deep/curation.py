"""Choose the tasks from the candidates, so that they fit a mix of domains."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction


@dataclass
class Curation:
    """The choice of tasks. Excluding a chosen candidate gives its place to the next one of its domain."""

    domains: Mapping[str, str]  # each candidate's domain, in order of preference
    weights: Mapping[str, float] | None  # by domain; None accepts any mix
    wanted: int
    excluded: set[str] = field(default_factory=set)

    def choose(self) -> list[str]:
        """The ids of the chosen candidates, in order of preference."""
        left = [key for key in self.domains if key not in self.excluded]
        if self.weights is None:
            return left[: self.wanted]
        places = Counter(apportion(self.weights, self._supply(), self.wanted))
        chosen = []
        for key in left:
            if places[self.domains[key]] > 0:
                places[self.domains[key]] -= 1
                chosen.append(key)
        return chosen

    def drop_reasons(self, chosen: Collection[str]) -> dict[str, str]:
        """Why each of the other candidates was not chosen."""
        others = [key for key in self.domains if key not in chosen and key not in self.excluded]
        if self.weights is None:
            return dict.fromkeys(others, "there are enough tasks")
        parts = shares(self.weights)
        reasons = {}
        for key in others:
            name = self.domains[key]
            reasons[key] = f"{name} has its share of the tasks" if name in parts else f"{name} is not in the mix"
        return reasons

    def shortfall(self) -> str:
        """Why there are fewer tasks than were asked for, or "" if there are enough."""
        size = len(self.choose())
        if size == self.wanted:
            return ""
        start = f"There are {size:,} tasks of the {self.wanted:,} asked for"
        if self.weights is None:
            return f"{start}: no more candidates are left."
        supply = self._supply()
        short = list(_shortages(self.weights, supply, self.wanted).items())
        listed = "; ".join(f"{name} has {supply[name]} of {need}" for name, need in short[:5])
        remedy = "Raise --candidates, give another --mix, or use --mix any."
        return f"{start}, since more would break the mix. Short of candidates: {listed}. {remedy}"

    def describe_target(self, size: int) -> str:
        """Each domain's exact share of `size` tasks, for the data card."""
        parts = sorted(shares(self.weights or {}).items(), key=lambda pair: (-pair[1], pair[0]))
        return ", ".join(f"{name} {float(part * size):.1f}" for name, part in parts)

    def _supply(self) -> Counter[str]:
        return Counter(name for key, name in self.domains.items() if key not in self.excluded)


def shares(weights: Mapping[str, float]) -> dict[str, Fraction]:
    """Each domain's share, as an exact fraction, so that 30% of 10 is 3 and not a little under."""
    exact = {name: Fraction(str(weight)) for name, weight in weights.items() if weight > 0}
    total = sum(exact.values())
    return {name: weight / total for name, weight in exact.items()}


def apportion(weights: Mapping[str, float], supply: Mapping[str, int], wanted: int) -> dict[str, int]:
    """Each domain's count in the largest set, up to `wanted`, in which all are less than one task from their share.

    A domain that runs short makes the set smaller: filling up from the others would silently change the mix.
    """
    parts = shares(weights)
    for size in range(min(wanted, sum(supply.get(name, 0) for name in parts)), 0, -1):
        if counts := _largest_remainder(parts, supply, size):
            return counts
    return dict.fromkeys(parts, 0)


def _largest_remainder(parts: Mapping[str, Fraction], supply: Mapping[str, int], size: int) -> dict[str, int] | None:
    """Each domain's count in a set of exactly `size`, or None if there are too few candidates."""
    exact = {name: share * size for name, share in parts.items()}
    counts = {name: math.floor(quota) for name, quota in exact.items()}
    can_round_up = [name for name in parts if counts[name] < min(math.ceil(exact[name]), supply.get(name, 0))]
    left = size - sum(counts.values())
    if left > len(can_round_up) or any(count > supply.get(name, 0) for name, count in counts.items()):
        return None
    for name in sorted(can_round_up, key=lambda name: (counts[name] - exact[name], -parts[name], name))[:left]:
        counts[name] += 1
    return counts


def _shortages(weights: Mapping[str, float], supply: Mapping[str, int], wanted: int) -> dict[str, int]:
    """The domains with fewer candidates than their share of `wanted`, each with that share, the worst first."""
    needs = {name: share * wanted for name, share in shares(weights).items()}
    short = [name for name, need in needs.items() if supply.get(name, 0) < need]
    short.sort(key=lambda name: ((supply.get(name, 0) + 1) / needs[name], name))
    return {name: math.ceil(needs[name]) for name in short}
