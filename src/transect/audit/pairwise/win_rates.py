"""How often one system beats another, according to a pairwise judge or to people."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from transect.audit.findings import Finding, SectionTable, section_table
from transect.audit.pairwise.files import POINTS_FOR_A, Order, Pair, Preference
from transect.display import count, interval, p_value
from transect.records import Estimate, Record
from transect.stats.intervals import mean_interval
from transect.stats.paired import PairTest, holm, sign_flip_p

PEOPLE = "(people)"  # in the place of a judge's name


class WinRate(Record):
    """How often B beats A, with a tie counting half. `wins`, `ties` and `losses` count tasks."""

    judge: str
    a: str
    b: str
    tasks: int
    win_rate: Estimate
    wins: int
    ties: int
    losses: int
    p_value: float  # with Holm's correction over this judge's pairs of systems
    verdict: str  # B is better, worse, or it is unclear


def mean_points(verdicts: Iterable[Preference]) -> dict[str, float]:
    """Each item's mean over one judge's orders and passes, from 0 for b to 1 for a.

    A verdict that flips with the order becomes a tie.
    """
    points: dict[str, dict[Order, list[float]]] = defaultdict(lambda: defaultdict(list))
    for verdict in verdicts:
        passes = points[verdict.item_id][verdict.order]  # an order with no winner is kept, as an empty list
        if verdict.winner:
            passes.append(POINTS_FOR_A[verdict.winner])
    # If most items were asked in both orders, one that has a winner in only one would bring position bias back.
    asked_twice = sum(len(by_order) == 2 for by_order in points.values())
    orders_needed = 2 if 2 * asked_twice >= len(points) else 1
    return {
        item_id: fmean(map(fmean, by_order.values()))
        for item_id, by_order in points.items()
        if len(by_order) >= orders_needed and all(by_order.values())
    }


def win_rates(judge: str, pairs: Mapping[str, Pair], points: Mapping[str, float]) -> list[WinRate]:
    """A win rate for each pair of named systems, from a judge's `mean_points`."""
    by_systems = _task_points_for_b(pairs, points)
    p_values = holm([sign_flip_p([0.5] * len(by_task), by_task) for by_task in by_systems.values()])
    return [
        WinRate(
            judge=judge,
            a=a,
            b=b,
            tasks=len(by_task),
            win_rate=mean_interval(by_task),
            wins=sum(value > 0.5 for value in by_task),
            ties=sum(value == 0.5 for value in by_task),
            losses=sum(value < 0.5 for value in by_task),
            p_value=p,
            verdict=PairTest(fmean(by_task) - 0.5, p).verdict,
        )
        for ((a, b), by_task), p in zip(by_systems.items(), p_values, strict=True)
    ]


def _task_points_for_b(pairs: Mapping[str, Pair], points: Mapping[str, float]) -> dict[tuple[str, str], list[float]]:
    """For each pair of systems (A, B), B's mean points on each task. Their first item decides which is A."""
    by_systems: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for item_id, pair in pairs.items():
        if item_id not in points or not pair.system_a or not pair.system_b or pair.system_a == pair.system_b:
            continue
        if (pair.system_b, pair.system_a) in by_systems:
            by_systems[pair.system_b, pair.system_a][pair.cluster].append(points[item_id])
        else:
            by_systems[pair.system_a, pair.system_b][pair.cluster].append(1 - points[item_id])
    return {systems: [fmean(items) for items in by_task.values()] for systems, by_task in by_systems.items()}


def win_rate_finding(rate: WinRate) -> Finding:
    """Whether B is better or worse than A, as a sentence."""
    figure = f"{rate.b} wins {interval(rate.win_rate)}% on {count(rate.tasks, 'task')}, a tie counting half"
    who = "people" if rate.judge == PEOPLE else rate.judge
    if rate.verdict == "unclear":
        text = f"According to {who}, it is unclear whether {rate.b} beats {rate.a}: {figure}."
        return Finding(level="unknown", check="win-rate", subject=rate.judge, text=text)
    text = f"According to {who}, {rate.b} is {rate.verdict} than {rate.a}: {figure}."
    return Finding(level="ok", check="win-rate", subject=rate.judge, text=text)


def win_rate_table(rates: Sequence[WinRate]) -> SectionTable:
    """The win rates as a table for display."""
    rows = [
        (
            rate.judge,
            rate.a,
            rate.b,
            rate.tasks,
            interval(rate.win_rate),
            f"{rate.wins}-{rate.ties}-{rate.losses}",
            p_value(rate.p_value),
        )
        for rate in rates
    ]
    return section_table("Win rates", ("judge", "A", "B", "tasks", "B wins", "won-tied-lost", "p"), rows)
