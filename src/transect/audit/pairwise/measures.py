"""The figures of one judge on one set of pairs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from transect.audit.bias import FEWEST_LABELS
from transect.audit.pairwise.files import WORTH, Pair, Preference, Side
from transect.records import Record
from transect.stats.agreement import cohen_kappa, pair_agreement
from transect.stats.effects import effect
from transect.stats.intervals import mean_interval


class JudgeFigures(Record):
    """Plain numbers. One that the data cannot give is None, and `notes` says why."""

    judge: str
    set: str
    items: int
    labelled: int
    verdicts: int
    missing: int  # verdicts with no winner
    accuracy: float | None  # a missing verdict counts as wrong
    accuracy_low: float | None
    accuracy_high: float | None
    accuracy_answered: float | None  # missing verdicts left out
    order_agreement: float | None  # two missing verdicts agree
    kappa: float | None  # the mean of the two orders'
    kappa_ab: float | None
    kappa_ba: float | None
    retest: float | None
    ties: float | None
    first_wins: float | None
    position_bias: float | None
    position_p: float | None
    longer_wins: float | None
    longer_wins_human: float | None
    length_bias: float | None
    length_p: float | None
    self_preference: float | None
    self_preference_p: float | None
    agreement: float | None  # GDPval's
    agreement_own_family: float | None
    agreement_other_families: float | None
    human_agreement: float | None
    notes: tuple[str, ...]


def measure(name: str, pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> JudgeFigures:
    """`verdicts` are one judge's, on the set called `name`."""
    seen = [pairs[item] for item in dict.fromkeys(verdict.item_id for verdict in verdicts)]
    labels = {pair.item_id: label for pair in seen if (label := pair.label)}
    checked = [verdict for verdict in verdicts if verdict.item_id in labels]
    answered = [(pairs[v.item_id], v, WORTH[v.winner]) for v in verdicts if v.winner]
    orders = {order: [v for v in checked if v.order == order] for order in ("ab", "ba")}
    truths = {order: [labels[v.item_id] for v in each] for order, each in orders.items()}
    kappas = {
        order: cohen_kappa(truths[order], [v.winner for v in each]) if _enough(each, truths[order]) else None
        for order, each in orders.items()
    }
    accuracy = _mean(fmean(v.winner == labels[v.item_id] for v in each) for each in orders.values() if each)
    by_cluster, by_pass = defaultdict(list), defaultdict(list)
    by_order: dict[tuple[str, str], list[Side]] = defaultdict(list)
    for v in checked:
        by_cluster[pairs[v.item_id].cluster].append(v.winner == labels[v.item_id])
    for v in verdicts:
        by_pass[v.item_id, v.pass_].append(v.winner)
        by_order[v.item_id, v.order] += [v.winner] if v.winner else []
    low, high = _accuracy_interval(accuracy, list(by_cluster.values()))

    both = {item for (item, order), winners in by_order.items() if winners and by_order.get((item, order[::-1]))}
    swapped = [(pair, v, worth) for pair, v, worth in answered if pair.item_id in both]
    if not both and len({v.order for _, v, _ in answered}) == 2:  # each item in one order, taken to be drawn at random
        swapped = answered
    leans = [(worth - 0.5) * _first(v) for _, v, worth in swapped]
    position = effect(leans, [1] * len(leans), [pair.cluster for pair, _, _ in swapped])
    asked = [(v, worth) for _, v, worth in answered if not both or (v.item_id, v.order[::-1]) in by_order]
    first_wins = _mean((worth - 0.5) * _first(v) > 0 for v, worth in asked if swapped and worth != 0.5)

    # A cause counts only beyond what the people's labels explain: the longer answer may really be the better one.
    rated = [(pair, v, worth) for pair, v, worth in answered if pair.human]
    outcome, clusters = [worth - 0.5 for _, _, worth in rated], [pair.cluster for pair, _, _ in rated]
    merit = [fmean(WORTH[side] for side in pair.human) - 0.5 for pair, _, _ in rated]
    first, longer = [_first(v) for _, v, _ in rated], [_longer(pair) for pair, _, _ in rated]
    own = [(pair.family_a == v.family) - (pair.family_b == v.family) for pair, v, _ in rated]
    length = effect(outcome, longer, clusters, [merit, first, own])
    kinship = effect(outcome, own, clusters, [merit, first, longer])
    closeness = [fmean(1 - abs(WORTH[side] - worth) for side in pair.human) for pair, _, worth in rated]
    kin = [v.family in (pair.family_a, pair.family_b) for pair, v, _ in rated]

    notes = []
    if not labels:
        notes.append("No item has a human label, so accuracy, kappa, length bias and self-preference are unknown.")
    elif len(labels) < FEWEST_LABELS:
        notes.append(f"Only {len(labels)} items have a human label: too few for kappa or for a test of bias.")
    elif len(set(labels.values())) == 1:
        notes.append("Every human label is the same, so kappa cannot be computed, and accuracy says little.")
    if not swapped:
        notes.append("No item has a verdict in both orders, so position bias is unknown.")
    return JudgeFigures(
        judge=verdicts[0].judge,
        set=name,
        items=len(seen),
        labelled=len(labels),
        verdicts=len(verdicts),
        missing=len(verdicts) - len(answered),
        accuracy=accuracy,
        accuracy_low=low,
        accuracy_high=high,
        accuracy_answered=_mean(v.winner == labels[v.item_id] for v in checked if v.winner),
        order_agreement=pair_agreement(by_pass.values()),
        kappa=_mean(kappa for kappa in kappas.values() if kappa is not None),
        kappa_ab=kappas["ab"],
        kappa_ba=kappas["ba"],
        retest=pair_agreement(by_order.values()),
        ties=_mean(worth == 0.5 for _, _, worth in answered),
        first_wins=first_wins,
        position_bias=None if first_wins is None else abs(first_wins - 0.5),
        position_p=position.p_value if position else None,
        longer_wins=_mean(0.5 + (worth - 0.5) * _longer(pair) for pair, _, worth in answered if _longer(pair)),
        longer_wins_human=_mean(0.5 + lean * side for lean, side in zip(merit, longer, strict=True) if side),
        length_bias=length.value if length else None,
        length_p=length.p_value if length else None,
        self_preference=kinship.value if kinship else None,
        self_preference_p=kinship.p_value if kinship else None,
        agreement=_mean(closeness),
        agreement_own_family=_mean(x for x, mine in zip(closeness, kin, strict=True) if mine),
        agreement_other_families=_mean(x for x, mine in zip(closeness, kin, strict=True) if any(kin) and not mine),
        human_agreement=_mean(_among(pair.human) for pair in seen if len(pair.human) > 1),
        notes=tuple(notes),
    )


def _accuracy_interval(accuracy: float | None, clusters: list[list[bool]]) -> tuple[float | None, float | None]:
    if accuracy is None or not clusters:
        return None, None
    found = mean_interval([fmean(cluster) for cluster in clusters])
    if found.low is None or found.high is None:
        return None, None
    shift = accuracy - found.value  # not zero when tasks hold different numbers of items
    return max(found.low + shift, 0), min(found.high + shift, 1)


def _enough(verdicts: Sequence[Preference], truths: Sequence[Side]) -> bool:
    return len({verdict.item_id for verdict in verdicts}) >= FEWEST_LABELS and len(set(truths)) > 1


def _first(verdict: Preference) -> int:
    return 1 if verdict.order == "ab" else -1


def _longer(pair: Pair) -> int:
    return (len(pair.a) > len(pair.b)) - (len(pair.a) < len(pair.b))


def _among(labels: Sequence[Side]) -> float:
    return fmean(1 - abs(WORTH[one] - WORTH[other]) for i, one in enumerate(labels) for other in labels[:i])


def _mean(values: Iterable[float]) -> float | None:
    found = list(values)
    return fmean(found) if found else None
