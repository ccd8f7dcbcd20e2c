"""Choosing the tasks, to a mix of domains."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from transect.build.deep.mix import apportion, shares, shortages


@dataclass
class Curation:
    """A candidate that is `lost` after it was chosen gives its place to the next of its domain."""

    domains: Mapping[str, str]  # each candidate's, the most wanted first
    weights: Mapping[str, float] | None  # None takes any mix
    wanted: int
    lost: set[str] = field(default_factory=set)

    def choose(self) -> list[str]:
        left = [key for key in self.domains if key not in self.lost]
        if self.weights is None:
            return left[: self.wanted]
        places = Counter(apportion(self.weights, self._supply(), self.wanted))
        chosen = []
        for key in left:
            if places[self.domains[key]] > 0:
                places[self.domains[key]] -= 1
                chosen.append(key)
        return chosen

    def reasons(self, chosen: Collection[str]) -> dict[str, str]:
        """Why each of the others was passed over."""
        others = [key for key in self.domains if key not in chosen and key not in self.lost]
        if self.weights is None:
            return dict.fromkeys(others, "there are enough tasks")
        parts = shares(self.weights)
        return {
            key: f"{name} has its share of the tasks" if name in parts else f"{name} is not in the mix"
            for key in others
            for name in [self.domains[key]]
        }

    def shortfall(self) -> str:
        """Why there are fewer tasks than were asked for, if there are."""
        size = len(self.choose())
        if size == self.wanted:
            return ""
        start = f"There are {size:,} tasks of the {self.wanted:,} asked for"
        if self.weights is None:
            return f"{start}: no more candidates are left."
        supply = self._supply()
        short = list(shortages(self.weights, supply, self.wanted).items())
        listed = "; ".join(f"{name} has {supply[name]} of {need}" for name, need in short[:5])
        remedy = "Raise --candidates, give another --mix, or use --mix any."
        return f"{start}, since more would break the mix. Short of candidates: {listed}. {remedy}"

    def target(self, size: int) -> str:
        """Each domain's exact share of `size` tasks."""
        parts = sorted(shares(self.weights or {}).items(), key=lambda pair: (-pair[1], pair[0]))
        return ", ".join(f"{name} {float(part * size):.1f}" for name, part in parts)

    def _supply(self) -> Counter[str]:
        return Counter(name for key, name in self.domains.items() if key not in self.lost)
