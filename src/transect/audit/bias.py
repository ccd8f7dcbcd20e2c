"""The findings that judges of pairs, criteria and cells have in common."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations

from transect.audit.findings import Exhibit, Finding, Level, exhibit
from transect.display import count, decimal, p_value, percent, some, span
from transect.records import Estimate, Record
from transect.stats.agreement import effective_size, error_correlation, mcnemar
from transect.stats.effects import Effect
from transect.stats.paired import ALPHA, holm

FEWEST_LABELS = 10
GOOD_KAPPA, POOR_KAPPA = 0.6, 0.4
_FLAG_BELOW = 0.03  # the tests are approximate, and at 0.05 they flag a fair judge a little more often than that
_NEGLIGIBLE = 0.02  # with thousands of verdicts, a bias too small to matter is still significant
_GRAVE = 0.1
_SWAP = "Try another judge, and correct the scores with human labels before you publish them."
_BIASES = {  # what a positive effect is called, what a negative one is, and the remedy
    "position": ("favours the answer shown first", "favours the answer shown second", "Always judge both orders."),
    "length": ("favours longer answers", "favours shorter answers", "Distrust gaps between systems of unlike length."),
    "own-family": ("favours its own family", "is harder on its own family", "Use a judge unrelated to the systems."),
    "leniency": ("is more lenient than people", "is harsher than people", _SWAP),
}


class Contest(Record):
    """McNemar's test between two judges, on the labelled items that both decided."""

    first: str
    second: str
    items: int
    only_first_right: int
    only_second_right: int
    p_value: float
    p_adjusted: float = 1.0
    error_correlation: float | None


class Panel(Record):
    judges: tuple[str, ...]
    items: int
    error_correlation: float | None
    effective_size: float | None
    majority_accuracy: float
    best_judge: str
    best_accuracy: float


def bias_findings(judge: str, effects: Mapping[str, Effect | None]) -> list[Finding]:
    """Holm's correction covers all of one judge's tests, so that a fair judge is flagged one time in twenty at most."""
    tested = {name: found for name, found in effects.items() if found}
    findings = []
    for (name, found), adjusted in zip(tested.items(), holm([e.p_value for e in tested.values()]), strict=True):
        if adjusted < _FLAG_BELOW and abs(found.value) >= _NEGLIGIBLE:
            more, less, remedy = _BIASES[name]
            text = (
                f"{judge} {more if found.value > 0 else less}, by {percent(abs(found.value))} points "
                f"(corrected p {p_value(adjusted)})."
            )
            level: Level = "problem" if abs(found.value) > _GRAVE else "caution"
            findings.append(Finding(level=level, check=name, subject=judge, text=text, next=remedy))
    flagged = {finding.check for finding in findings}
    large = {name: found for name, found in tested.items() if abs(found.value) > _GRAVE and name not in flagged}
    if large:
        listed = ", ".join(f"{name} ({percent(found.value, signed=True)} points)" for name, found in large.items())
        text = f"The verdicts are too few to tell whether {judge} is biased in {listed}."
        findings.append(Finding(level="unknown", check="bias", subject=judge, text=text, next="Label more."))
    if tested and not findings:
        text = f"{judge} shows no clear bias in these tests: {', '.join(tested)}."
        findings.append(Finding(level="ok", check="bias", subject=judge, text=text))
    return findings


def kappa_finding(judge: str, kappa: Estimate | None, labels: int, remedy: str) -> Finding:
    """`remedy` says how to get more labels."""
    if kappa is None:
        why = "they are all of one class" if labels >= FEWEST_LABELS else f"it takes at least {FEWEST_LABELS}"
        text = f"Kappa for {judge} cannot be computed from {count(labels, 'human label')}: {why}."
        return Finding(level="unknown", check="kappa", subject=judge, text=text, next=remedy)
    figure = f"kappa {span(kappa, as_percent=False)} on {count(labels, 'label')}"
    level: Level
    if kappa.low is None or kappa.high is None or (kappa.low < POOR_KAPPA and kappa.high > GOOD_KAPPA):
        level, text = "unknown", f"The labels are too few to tell how well {judge} agrees with people: {figure}."
    elif kappa.value >= GOOD_KAPPA:
        level, text, remedy = "ok", f"{judge} agrees well with people: {figure}.", ""
    elif kappa.value >= POOR_KAPPA:
        level, text, remedy = "caution", f"{judge} agrees only moderately with people: {figure}.", _SWAP
    else:
        level, text, remedy = "problem", f"{judge} agrees poorly with people: {figure}.", _SWAP
    return Finding(level=level, check="kappa", subject=judge, text=text, next=remedy)


def contests(right: Mapping[str, Mapping[Hashable, bool]]) -> list[Contest]:
    """`right[judge][item]` says whether the judge agreed with the people."""
    found = []
    for first, second in combinations(right, 2):
        both = [(mine, right[second][item]) for item, mine in right[first].items() if item in right[second]]
        if len(both) >= FEWEST_LABELS:
            wins, losses = both.count((True, False)), both.count((False, True))
            found.append(
                Contest(
                    first=first,
                    second=second,
                    items=len(both),
                    only_first_right=wins,
                    only_second_right=losses,
                    p_value=mcnemar(wins, losses),
                    error_correlation=error_correlation(list(zip(*both, strict=True))),
                )
            )
    return [c.replace(p_adjusted=p) for c, p in zip(found, holm([c.p_value for c in found]), strict=True)]


def panel(right: Mapping[str, Mapping[Hashable, bool]], majority_right: Mapping[Hashable, bool]) -> Panel | None:
    items = [item for item in majority_right if all(item in each for each in right.values())]
    if len(right) < 2 or len(items) < FEWEST_LABELS:
        return None
    columns = {judge: [each[item] for item in items] for judge, each in right.items()}
    correlated, best = error_correlation(list(columns.values())), max(columns, key=lambda judge: sum(columns[judge]))
    return Panel(
        judges=tuple(right),
        items=len(items),
        error_correlation=correlated,
        effective_size=None if correlated is None else effective_size(len(right), correlated),
        majority_accuracy=sum(majority_right[item] for item in items) / len(items),
        best_judge=best,
        best_accuracy=sum(columns[best]) / len(items),
    )


def panel_findings(found: Panel | None, tests: Sequence[Contest]) -> list[Finding]:
    if found is None:
        return []
    findings = []
    beaten = [
        test.second if test.first == found.best_judge else test.first
        for test in tests
        if test.p_adjusted < ALPHA
        and found.best_judge == (test.first if test.only_first_right > test.only_second_right else test.second)
    ]
    if beaten:
        text = f"{found.best_judge} agrees with people more often than {some(beaten, 5)} (McNemar's test)."
        findings.append(Finding(level="ok", check="mcnemar", subject=found.best_judge, text=text))
    else:
        text = "The labels do not show that the best judge is better than any other (McNemar's test)."
        findings.append(Finding(level="unknown", check="mcnemar", text=text))
    if found.effective_size is None:
        text = "The correlation of the judges' errors cannot be computed: they are always right, or always wrong."
        return [*findings, Finding(level="unknown", check="panel", text=text)]
    text = (
        f"The {len(found.judges)} judges are worth {found.effective_size:.1f} independent ones (their errors correlate "
        f"at {decimal(found.error_correlation)}). Their majority is right on {percent(found.majority_accuracy)}% of "
        f"{count(found.items, 'item')}, and {found.best_judge} alone on {percent(found.best_accuracy)}%."
    )
    if found.majority_accuracy > found.best_accuracy:
        return [*findings, Finding(level="ok", check="panel", text=text)]
    remedy = f"The panel buys nothing over {found.best_judge} here; spend the calls on more tasks."
    return [*findings, Finding(level="caution", check="panel", text=text, next=remedy)]


def contest_table(tests: Sequence[Contest]) -> Exhibit:
    return exhibit(
        "Judge against judge, on the human labels",
        ("first", "second", "items", "only first right", "only second right", "corrected p", "error correlation"),
        (
            (
                t.first,
                t.second,
                t.items,
                t.only_first_right,
                t.only_second_right,
                p_value(t.p_adjusted),
                decimal(t.error_correlation),
            )
            for t in tests
        ),
    )
