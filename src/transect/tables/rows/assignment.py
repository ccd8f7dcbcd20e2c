"""The assignment problem: pair rows one to one, for the greatest total weight."""

from collections.abc import Iterable, Mapping

Edge = tuple[int, int]  # a row on the left, and a row on the right

_MAX_MATRIX_SIZE = 4_000_000  # a larger group keeps its greedy pairing


def best_pairs(weights: Mapping[Edge, int]) -> list[Edge]:
    """Weights are positive. Ties are broken by the order of `weights`, never by the numbers of the rows.

    Importing scipy's solver takes about 0.5 s, far longer than grading a typical answer. So it is used only for groups
    whose greedy pairing is not provably the best: about 1 in 500 on public answers.
    """
    pairs: list[Edge] = []
    for group in _connected_groups(weights):
        greedy = _greedy(group)
        lefts, rights = _best_weight_by_row(group, side=0), _best_weight_by_row(group, side=1)
        upper_bound = min(sum(lefts.values()), sum(rights.values()))
        if sum(group[pair] for pair in greedy) == upper_bound or len(lefts) * len(rights) > _MAX_MATRIX_SIZE:
            pairs += greedy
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


def _solve(weights: Mapping[Edge, int], lefts: list[int], rights: list[int]) -> list[Edge]:
    from scipy.optimize import linear_sum_assignment

    matrix = [[weights.get((left, right), 0) for right in rights] for left in lefts]
    chosen = zip(*linear_sum_assignment(matrix, maximize=True), strict=True)
    return [(lefts[i], rights[j]) for i, j in chosen if matrix[i][j]]
