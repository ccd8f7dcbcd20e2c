"""Pair rows one to one, for the greatest total weight."""

from collections.abc import Iterator, Mapping

Pair = tuple[int, int]

_LARGEST_MATRIX = 4_000_000
_MOST_STATES = 20_000  # up to here, trying every subset is quicker than importing a solver


def best_pairs(weights: Mapping[Pair, int]) -> list[Pair]:
    """Weights are positive. Ties fall by the order of `weights`, never by the numbers of the rows."""
    pairs: list[Pair] = []
    for group in _components(weights):
        greedy = _greedy(group)
        lefts, rights = _best_of_each(group, 0), _best_of_each(group, 1)
        ceiling = min(sum(lefts.values()), sum(rights.values()))
        if sum(group[pair] for pair in greedy) == ceiling or len(lefts) * len(rights) > _LARGEST_MATRIX:
            pairs += greedy
        elif len(lefts) * 2 ** min(len(rights), 30) <= _MOST_STATES:
            pairs += _search(group, list(lefts))
        else:
            pairs += _solve(group, list(lefts), list(rights))
    return pairs


def _components(weights: Mapping[Pair, int]) -> Iterator[dict[Pair, int]]:
    parent: dict[int, int] = {}  # a right row is `~row`

    def root(node: int) -> int:
        while parent.setdefault(node, node) != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for left, right in weights:
        parent[root(left)] = root(~right)
    groups: dict[int, dict[Pair, int]] = {}
    for pair, weight in weights.items():
        groups.setdefault(root(pair[0]), {})[pair] = weight
    yield from groups.values()


def _greedy(weights: Mapping[Pair, int]) -> list[Pair]:
    pairs: dict[int, int] = {}
    taken = set()
    for left, right in sorted(weights, key=lambda pair: -weights[pair]):
        if left not in pairs and right not in taken:
            pairs[left] = right
            taken.add(right)
    return list(pairs.items())


def _best_of_each(weights: Mapping[Pair, int], side: int) -> dict[int, int]:
    best: dict[int, int] = {}
    for pair, weight in weights.items():
        best[pair[side]] = max(weight, best.get(pair[side], 0))
    return best


def _search(weights: Mapping[Pair, int], lefts: list[int]) -> list[Pair]:
    """For each set of right rows, the best way to use just those."""
    best: dict[frozenset[int], tuple[int, tuple[Pair, ...]]] = {frozenset(): (0, ())}
    for left in lefts:
        options = [(pair, weight) for pair, weight in weights.items() if pair[0] == left]
        for used, (total, chosen) in list(best.items()):
            for pair, weight in options:
                if pair[1] not in used and total + weight > best.get(more := used | {pair[1]}, (0,))[0]:
                    best[more] = total + weight, (*chosen, pair)
    return list(max(best.values(), key=lambda found: found[0])[1])


def _solve(weights: Mapping[Pair, int], lefts: list[int], rights: list[int]) -> list[Pair]:
    from scipy.optimize import linear_sum_assignment  # slow to import, and most answers never need it

    matrix = [[weights.get((left, right), 0) for right in rights] for left in lefts]
    chosen = zip(*linear_sum_assignment(matrix, maximize=True), strict=True)
    return [(lefts[i], rights[j]) for i, j in chosen if matrix[i][j]]
