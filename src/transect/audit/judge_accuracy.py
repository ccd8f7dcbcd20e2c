"""How well judges agree with human labels: one judge's kappa, judge against judge, and a panel's majority.

The same tests serve for verdicts on criteria, on cells and on pairs of answers.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations

from transect.audit.findings import Finding, Level, SectionTable, section_table
from transect.display import count, decimal, first_few, interval, p_value, percent
from transect.records import Estimate, Record
from transect.stats.agreement import effective_size, error_correlation, mcnemar
from transect.stats.paired import ALPHA, holm

MIN_LABELS = 10  # for kappa, alpha or a test between judges
GOOD_KAPPA = 0.6
POOR_KAPPA = 0.4
TRY_ANOTHER_JUDGE = "Try another judge, and correct the scores with human labels before you publish them."

Correctness = Mapping[str, Mapping[Hashable, bool]]  # judge -> labelled item -> whether it agrees with the label


class McNemarTest(Record):
    """McNemar's test between two judges, on the labelled items that both decided."""

    first: str
    second: str
    items: int
    only_first_right: int
    only_second_right: int
    p_value: float
    p_adjusted: float = 1.0  # with Holm's correction over all pairs of judges
    error_correlation: float | None


class PanelAccuracy(Record):
    """A panel's majority against its best single judge, on the labelled items that all its judges decided."""

    judges: tuple[str, ...]
    items: int
    error_correlation: float | None
    effective_size: float | None  # how many independent judges the panel is equivalent to
    majority_accuracy: float
    best_judge: str
    best_accuracy: float


def kappa_finding(judge: str, kappa: Estimate | None, labels: int, remedy: str) -> Finding:
    """How well a judge agrees with this many human labels. `remedy` says how to get more of them."""
    if kappa is None:
        why = "they are all of one class" if labels >= MIN_LABELS else f"it takes at least {MIN_LABELS}"
        text = f"Kappa for {judge} cannot be computed from {count(labels, 'human label')}: {why}."
        return Finding(level="unknown", check="kappa", subject=judge, text=text, next=remedy)
    figure = f"kappa {interval(kappa, as_percent=False)} on {count(labels, 'label')}"
    level: Level
    if kappa.low is None or kappa.high is None or (kappa.low < POOR_KAPPA and kappa.high > GOOD_KAPPA):
        level, text = "unknown", f"There are too few labels to tell how well {judge} agrees with people: {figure}."
    elif kappa.value >= GOOD_KAPPA:
        level, text, remedy = "ok", f"{judge} agrees well with people: {figure}.", ""
    elif kappa.value >= POOR_KAPPA:
        level, text, remedy = "caution", f"{judge} agrees only moderately with people: {figure}.", TRY_ANOTHER_JUDGE
    else:
        level, text, remedy = "problem", f"{judge} agrees poorly with people: {figure}.", TRY_ANOTHER_JUDGE
    return Finding(level=level, check="kappa", subject=judge, text=text, next=remedy)


def mcnemar_tests(correct: Correctness) -> list[McNemarTest]:
    """A test for each pair of judges that share enough labelled items."""
    tests = []
    for first, second in combinations(correct, 2):
        shared = [(right, correct[second][item]) for item, right in correct[first].items() if item in correct[second]]
        if len(shared) < MIN_LABELS:
            continue
        only_first, only_second = shared.count((True, False)), shared.count((False, True))
        tests.append(
            McNemarTest(
                first=first,
                second=second,
                items=len(shared),
                only_first_right=only_first,
                only_second_right=only_second,
                p_value=mcnemar(only_first, only_second),
                error_correlation=error_correlation(list(zip(*shared, strict=True))),
            )
        )
    adjusted = holm([test.p_value for test in tests])
    return [test.replace(p_adjusted=p) for test, p in zip(tests, adjusted, strict=True)]


def panel_accuracy(correct: Correctness, majority_correct: Mapping[Hashable, bool]) -> PanelAccuracy | None:
    """None with fewer than two judges, or too few items that all of them decided."""
    items = [item for item in majority_correct if all(item in decided for decided in correct.values())]
    if len(correct) < 2 or len(items) < MIN_LABELS:
        return None
    by_judge = {judge: [decided[item] for item in items] for judge, decided in correct.items()}
    correlation = error_correlation(list(by_judge.values()))
    best = max(by_judge, key=lambda judge: sum(by_judge[judge]))
    return PanelAccuracy(
        judges=tuple(correct),
        items=len(items),
        error_correlation=correlation,
        effective_size=None if correlation is None else effective_size(len(correct), correlation),
        majority_accuracy=sum(majority_correct[item] for item in items) / len(items),
        best_judge=best,
        best_accuracy=sum(by_judge[best]) / len(items),
    )


def panel_findings(panel: PanelAccuracy | None, tests: Sequence[McNemarTest]) -> list[Finding]:
    """Whether the best judge is clearly better than the others, and whether the panel is better than it."""
    if panel is None:
        return []
    return [_best_judge_finding(panel.best_judge, tests), _majority_finding(panel)]


def _best_judge_finding(best: str, tests: Sequence[McNemarTest]) -> Finding:
    beaten = []
    for test in tests:
        first_wins = test.only_first_right > test.only_second_right
        winner, loser = (test.first, test.second) if first_wins else (test.second, test.first)
        if test.p_adjusted < ALPHA and winner == best:
            beaten.append(loser)
    if not beaten:
        text = "The labels do not show that the best judge is better than any other (McNemar's test)."
        return Finding(level="unknown", check="mcnemar", text=text)
    text = f"{best} agrees with people more often than {first_few(beaten, 5)} (McNemar's test)."
    return Finding(level="ok", check="mcnemar", subject=best, text=text)


def _majority_finding(panel: PanelAccuracy) -> Finding:
    if panel.effective_size is None:
        text = "The correlation of the judges' errors cannot be computed: they are always right, or always wrong."
        return Finding(level="unknown", check="panel", text=text)
    text = (
        f"The {len(panel.judges)} judges are worth {panel.effective_size:.1f} independent ones (their errors correlate "
        f"at {decimal(panel.error_correlation)}). Their majority is right on {percent(panel.majority_accuracy)}% of "
        f"{count(panel.items, 'item')}, and {panel.best_judge} alone on {percent(panel.best_accuracy)}%."
    )
    if panel.majority_accuracy > panel.best_accuracy:
        return Finding(level="ok", check="panel", text=text)
    remedy = f"The panel is no better than {panel.best_judge} alone here. Spend the calls on more tasks."
    return Finding(level="caution", check="panel", text=text, next=remedy)


def mcnemar_table(tests: Sequence[McNemarTest]) -> SectionTable:
    """The tests as a table for display."""
    headers = ("first", "second", "items", "only first right", "only second right", "corrected p", "error correlation")
    rows = [
        (
            test.first,
            test.second,
            test.items,
            test.only_first_right,
            test.only_second_right,
            p_value(test.p_adjusted),
            decimal(test.error_correlation),
        )
        for test in tests
    ]
    return section_table("Judge against judge, on the human labels", headers, rows)
