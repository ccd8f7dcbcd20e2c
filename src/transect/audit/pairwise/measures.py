"""The statistics of one pairwise judge on one set of pairs. docs/audit.md defines each of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from transect.audit.judge_accuracy import MIN_LABELS
from transect.audit.pairwise.files import ORDERS, POINTS_FOR_A, Order, Pair, Preference, Winner
from transect.records import Record
from transect.stats.agreement import cohen_kappa, pair_agreement
from transect.stats.effects import effect
from transect.stats.intervals import mean_interval

_Statistics = dict[str, float | None]  # some fields of a `PairwiseJudgeStats`


class PairwiseJudgeStats(Record):
    """One judge on one set. A statistic that the data cannot give is None, and `notes` says why."""

    judge: str
    set: str
    items: int
    labelled: int
    verdicts: int
    missing: int  # verdicts with no winner
    accuracy: float | None  # a missing verdict counts as wrong
    accuracy_low: float | None
    accuracy_high: float | None
    accuracy_answered: float | None  # missing verdicts are left out
    order_agreement: float | None  # two missing verdicts agree
    kappa: float | None  # the mean of the two orders' kappas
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
    agreement: float | None  # as GDPval defines it: a tie against a choice is half an agreement
    agreement_own_family: float | None
    agreement_other_families: float | None
    human_agreement: float | None
    notes: tuple[str, ...]


class _AnsweredPair(NamedTuple):
    """A verdict that has a winner, with its pair. Each signed property is positive for a, and negative for b."""

    pair: Pair
    verdict: Preference
    points: float  # from 0 for b to 1 for a

    @property
    def preference(self) -> float:
        return self.points - 0.5

    @property
    def shown_first(self) -> int:
        return 1 if self.verdict.order == "ab" else -1

    @property
    def longer(self) -> int:
        return (len(self.pair.a) > len(self.pair.b)) - (len(self.pair.a) < len(self.pair.b))

    @property
    def own_family(self) -> int:
        return (self.pair.family_a == self.verdict.family) - (self.pair.family_b == self.verdict.family)


def measure_judge(set_name: str, pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> PairwiseJudgeStats:
    """All statistics of one judge, from its `verdicts` on one set."""
    judged_pairs = [pairs[item_id] for item_id in dict.fromkeys(verdict.item_id for verdict in verdicts)]
    labels = {pair.item_id: label for pair in judged_pairs if (label := pair.label)}
    labelled = [verdict for verdict in verdicts if verdict.item_id in labels]
    answered = [
        _AnsweredPair(pairs[verdict.item_id], verdict, POINTS_FOR_A[verdict.winner])
        for verdict in verdicts
        if verdict.winner
    ]
    answered_and_labelled = [each for each in answered if each.pair.human]
    in_both_orders = _in_both_orders(answered)
    return PairwiseJudgeStats(
        judge=verdicts[0].judge,
        set=set_name,
        items=len(judged_pairs),
        labelled=len(labels),
        verdicts=len(verdicts),
        missing=len(verdicts) - len(answered),
        ties=_mean(each.points == 0.5 for each in answered),
        longer_wins=_mean(0.5 + each.preference * each.longer for each in answered if each.longer),
        human_agreement=_mean(_agreement_between(pair.human) for pair in judged_pairs if len(pair.human) > 1),
        notes=tuple(_notes(labels, position_tested=bool(in_both_orders))),
        **_accuracy(pairs, labels, labelled),
        **_kappas(labels, labelled),
        **_consistency(verdicts),
        **_position_bias(verdicts, answered, in_both_orders),
        **_length_and_family_bias(answered_and_labelled),
        **_graded_agreement(answered_and_labelled),
    )


def _accuracy(pairs: Mapping[str, Pair], labels: Mapping[str, Winner], labelled: Sequence[Preference]) -> _Statistics:
    by_order: dict[Order, list[bool]] = defaultdict(list)
    by_cluster: dict[str, list[bool]] = defaultdict(list)
    answered = []
    for verdict in labelled:
        correct = verdict.winner == labels[verdict.item_id]
        by_order[verdict.order].append(correct)
        by_cluster[pairs[verdict.item_id].cluster].append(correct)
        if verdict.winner:
            answered.append(correct)
    accuracy = _mean(map(fmean, by_order.values()))
    low, high = _accuracy_interval(accuracy, list(by_cluster.values()))
    return {"accuracy": accuracy, "accuracy_low": low, "accuracy_high": high, "accuracy_answered": _mean(answered)}


def _accuracy_interval(accuracy: float | None, clusters: list[list[bool]]) -> tuple[float | None, float | None]:
    """The interval of the mean over clusters, moved so that it lies around `accuracy`."""
    if accuracy is None:
        return None, None
    estimate = mean_interval([fmean(cluster) for cluster in clusters])
    if estimate.low is None or estimate.high is None:
        return None, None
    shift = accuracy - estimate.value  # not zero when tasks have different numbers of items
    return max(estimate.low + shift, 0), min(estimate.high + shift, 1)


def _kappas(labels: Mapping[str, Winner], labelled: Sequence[Preference]) -> _Statistics:
    kappas: dict[Order, float | None] = {}
    for order in ORDERS:
        verdicts = [verdict for verdict in labelled if verdict.order == order]
        human = [labels[verdict.item_id] for verdict in verdicts]
        enough = len({verdict.item_id for verdict in verdicts}) >= MIN_LABELS and len(set(human)) > 1
        kappas[order] = cohen_kappa(human, [verdict.winner for verdict in verdicts]) if enough else None
    mean = _mean(kappa for kappa in kappas.values() if kappa is not None)
    return {"kappa": mean, "kappa_ab": kappas["ab"], "kappa_ba": kappas["ba"]}


def _consistency(verdicts: Sequence[Preference]) -> _Statistics:
    across_orders: dict[tuple[str, int], list[Winner | None]] = defaultdict(list)
    across_passes: dict[tuple[str, Order], list[Winner]] = defaultdict(list)
    for verdict in verdicts:
        across_orders[verdict.item_id, verdict.pass_].append(verdict.winner)
        if verdict.winner:
            across_passes[verdict.item_id, verdict.order].append(verdict.winner)
    return {"order_agreement": pair_agreement(across_orders.values()), "retest": pair_agreement(across_passes.values())}


def _items_in_both_orders(verdicts: Iterable[Preference]) -> set[str]:
    orders: dict[str, set[Order]] = defaultdict(set)
    for verdict in verdicts:
        orders[verdict.item_id].add(verdict.order)
    return {item_id for item_id, seen in orders.items() if len(seen) == len(ORDERS)}


def _in_both_orders(answered: Sequence[_AnsweredPair]) -> Sequence[_AnsweredPair]:
    """The verdicts from which position bias can be tested."""
    if items := _items_in_both_orders(each.verdict for each in answered):
        return [each for each in answered if each.pair.item_id in items]
    # Each item was shown in one order only. If both orders occur, they are assumed to have been drawn at random.
    return answered if len({each.verdict.order for each in answered}) == len(ORDERS) else []


def _position_bias(
    verdicts: Sequence[Preference], answered: Sequence[_AnsweredPair], in_both_orders: Sequence[_AnsweredPair]
) -> _Statistics:
    towards_first = [each.preference * each.shown_first for each in in_both_orders]
    test = effect(towards_first, [1] * len(towards_first), [each.pair.cluster for each in in_both_orders])

    # The rate also counts an item that was asked in both orders and answered in only one.
    counted = in_both_orders
    if _items_in_both_orders(each.verdict for each in answered):
        asked_twice = _items_in_both_orders(verdicts)
        counted = [each for each in answered if each.pair.item_id in asked_twice]
    first_wins = _mean(each.preference * each.shown_first > 0 for each in counted if each.preference)
    return {
        "first_wins": first_wins,
        "position_bias": None if first_wins is None else abs(first_wins - 0.5),
        "position_p": test.p_value if test else None,
    }


def _length_and_family_bias(labelled: Sequence[_AnsweredPair]) -> _Statistics:
    """Regressions that control for the people's labels, since the longer answer may really be the better one."""
    preference = [each.preference for each in labelled]
    clusters = [each.pair.cluster for each in labelled]
    human_preference = [each.pair.human_points - 0.5 for each in labelled]
    shown_first = [each.shown_first for each in labelled]
    longer = [each.longer for each in labelled]
    own_family = [each.own_family for each in labelled]
    length = effect(preference, longer, clusters, [human_preference, shown_first, own_family])
    family = effect(preference, own_family, clusters, [human_preference, shown_first, longer])
    return {
        "longer_wins_human": _mean(
            0.5 + human * side for human, side in zip(human_preference, longer, strict=True) if side
        ),
        "length_bias": length.value if length else None,
        "length_p": length.p_value if length else None,
        "self_preference": family.value if family else None,
        "self_preference_p": family.p_value if family else None,
    }


def _graded_agreement(labelled: Sequence[_AnsweredPair]) -> _Statistics:
    own_family, other_families = [], []
    for each in labelled:
        agreement = fmean(1 - abs(POINTS_FOR_A[choice] - each.points) for choice in each.pair.human)
        if each.verdict.family in (each.pair.family_a, each.pair.family_b):
            own_family.append(agreement)
        else:
            other_families.append(agreement)
    return {
        "agreement": _mean(own_family + other_families),
        "agreement_own_family": _mean(own_family),
        "agreement_other_families": _mean(other_families) if own_family else None,
    }


def _agreement_between(people: Sequence[Winner]) -> float:
    return fmean(1 - abs(POINTS_FOR_A[one] - POINTS_FOR_A[other]) for one, other in combinations(people, 2))


def _notes(labels: Mapping[str, Winner], *, position_tested: bool) -> Iterator[str]:
    if not labels:
        yield "No item has a human label, so accuracy, kappa, length bias and self-preference are unknown."
    elif len(labels) < MIN_LABELS:
        yield f"Only {len(labels)} items have a human label: too few for kappa or for a test of bias."
    elif len(set(labels.values())) == 1:
        yield "Every human label is the same, so kappa cannot be computed, and accuracy says little."
    if not position_tested:
        yield "No item has a verdict in both orders, so position bias is unknown."


def _mean(values: Iterable[float]) -> float | None:
    values = list(values)
    return fmean(values) if values else None
