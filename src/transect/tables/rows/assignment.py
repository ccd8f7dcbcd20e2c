"""The assignment problem: pair rows one to one, for the greatest total weight."""

from collections.abc import Iterable, Mapping

Edge = tuple[int, int]  # a row on the left, and a row on the right

_MAX_MATRIX_SIZE = 4_000_000  # a larger group keeps its greedy pairing
_MAX_SUBSETS = 20_000  # up to here, trying every subset is quicker than importing scipy's solver


def best_pairs(weights: Mapping[Edge, int]) -> list[Edge]:
    """Weights are positive. Ties are broken by the order of `weights`, never by the numbers of the rows.

    Only large, hard groups go to scipy. Importing its solver costs 0.2 to 0.5 s in each worker, against 10 ms for a
    typical answer. It also breaks ties differently, which would change the verdicts of some judged answers.
    """
    pairs: list[Edge] = []
    for group in _connected_groups(weights):
        greedy = _greedy(group)
        lefts, rights = _best_weight_by_row(group, side=0), _best_weight_by_row(group, side=1)
        upper_bound = min(sum(lefts.values()), sum(rights.values()))
        if sum(group[pair] for pair in greedy) == upper_bound or len(lefts) * len(rights) > _MAX_MATRIX_SIZE:
            pairs += greedy
        elif len(lefts) * 2 ** min(len(rights), 30) <= _MAX_SUBSETS:
            pairs += _search_subsets(group, list(lefts))
        else:
            pairs += _solve(group, list(lefts), list(rights))
    return pairs


def _connected_groups(weights: Mapping[Edge, int]) -> Iterable[dict[Edge, int]]:
    """Split the edges into groups that share no row, by union-find."""
    parent: dict[int, int] = {}  # a right row is stored as `~row`

    def root(node: int) -> int:
        while parent.setdefault(node, node) != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for left, right in weights:
        parent[root(left)] = root(~right)
    groups: dict[int, dict[Edge, int]] = {}
    for edge, weight in weights.items():
        groups.setdefault(root(edge[0]), {})[edge] = weight
    return groups.values()


def _greedy(weights: Mapping[Edge, int]) -> list[Edge]:
    pairs: dict[int, int] = {}
    taken = set()
    for left, right in sorted(weights, key=lambda edge: -weights[edge]):
        if left not in pairs and right not in taken:
            pairs[left] = right
            taken.add(right)
    return list(pairs.items())


def _best_weight_by_row(weights: Mapping[Edge, int], side: int) -> dict[int, int]:
    best: dict[int, int] = {}
    for edge, weight in weights.items():
        best[edge[side]] = max(weight, best.get(edge[side], 0))
    return best


def _search_subsets(weights: Mapping[Edge, int], lefts: list[int]) -> list[Edge]:
    """Dynamic programming: for each set of right rows, keep the heaviest pairing that uses exactly those."""
    best: dict[frozenset[int], tuple[int, tuple[Edge, ...]]] = {frozenset(): (0, ())}
    for left in lefts:
        options = [(right, weight) for (row, right), weight in weights.items() if row == left]
        for used, (total, chosen) in list(best.items()):
            for right, weight in options:
                extended = used | {right}
                if right not in used and (extended not in best or total + weight > best[extended][0]):
                    best[extended] = total + weight, (*chosen, (left, right))
    _, pairs = max(best.values(), key=lambda found: found[0])
    return list(pairs)


def _solve(weights: Mapping[Edge, int], lefts: list[int], rights: list[int]) -> list[Edge]:
    from scipy.optimize import linear_sum_assignment

    matrix = [[weights.get((left, right), 0) for right in rights] for left in lefts]
    chosen = zip(*linear_sum_assignment(matrix, maximize=True), strict=True)
    return [(lefts[i], rights[j]) for i, j in chosen if matrix[i][j]]
