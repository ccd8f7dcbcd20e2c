"""The audit of pairwise judges, and the win rates that their verdicts give."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean

from transect.audit import bias as trust
from transect.audit.findings import Exhibit, Finding, Section, exhibit
from transect.audit.pairwise.files import ALL, WORTH, Pair, Preference, Side
from transect.audit.pairwise.measures import JudgeFigures, measure
from transect.display import count, decimal, p_value, percent, some, span
from transect.records import Estimate, Record
from transect.stats.agreement import kappa_interval
from transect.stats.effects import Effect
from transect.stats.intervals import mean_interval
from transect.stats.paired import ALPHA, holm, sign_flip_p

PEOPLE, _NO_SET = "(people)", "(none)"
_TESTS = {
    "position_p": ("Position bias", "items judged in both orders"),
    "length_p": ("Length bias", "labelled items whose answers differ in length"),
    "self_preference_p": ("Self-preference", "labelled items whose system_a or system_b is of the judge's family"),
}
_LABEL = "Draw a blind sheet with `transect audit sample ITEMS --out pairs.xlsx`, and pass it back with --labels."


class WinRate(Record):
    """How often B wins, a tie counting half. Wins, ties and losses count tasks."""

    judge: str
    a: str
    b: str
    tasks: int
    win_rate: Estimate
    wins: int
    ties: int
    losses: int
    p_value: float  # with Holm's correction over this judge's pairs of systems
    verdict: str


class PairsAudit(Record):
    judges: tuple[JudgeFigures, ...]  # for each judge and set
    overall: tuple[JudgeFigures, ...]  # for each judge, over all sets
    mcnemar: tuple[trust.Contest, ...]
    panel: trust.Panel | None
    win_rates: tuple[WinRate, ...]
    findings: tuple[Finding, ...]


def audit_pairs(pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> PairsAudit:
    by_judge: dict[str, list[Preference]] = defaultdict(list)
    by_set: dict[tuple[str, str], list[Preference]] = defaultdict(list)
    for verdict in verdicts:
        by_judge[verdict.judge].append(verdict)
        by_set[verdict.judge, pairs[verdict.item_id].set].append(verdict)
    overall = [measure(ALL, pairs, each) for each in by_judge.values()]
    rows = overall
    if any(name != ALL for _, name in by_set):  # beside named sets, "all" would be read as their total
        rows = [measure(_NO_SET if name == ALL else name, pairs, each) for (_, name), each in by_set.items()]
    leanings = {judge: _leanings(each) for judge, each in by_judge.items()}
    labels = {name: pair.label for name, pair in pairs.items() if pair.label}
    right: dict[str, dict[Hashable, bool]] = {
        judge: {item: _side(worth) == labels[item] for item, worth in each.items() if item in labels}
        for judge, each in leanings.items()
    }
    votes = {item: [each[item] for each in leanings.values() if item in each] for item in labels}
    panel = trust.panel(right, {item: _side(fmean(each)) == labels[item] for item, each in votes.items() if each})
    tests = trust.contests(right)
    people = {name: fmean(WORTH[side] for side in pair.human) for name, pair in pairs.items() if pair.human}
    rates = [rate for judge, each in (leanings | {PEOPLE: people}).items() for rate in _win_rates(judge, pairs, each)]

    findings = [_rate_finding(rate) for rate in rates]
    for figures in overall:
        findings += _judge_findings(figures, pairs, by_judge[figures.judge])
    for field, (test, need) in _TESTS.items():
        if untested := [figures.judge for figures in overall if getattr(figures, field) is None]:
            text = f"{test} cannot be tested for {some(untested)}: that takes ten {need}."
            findings.append(Finding(level="unknown", check="untested", text=text))
    findings += trust.panel_findings(panel, tests)
    if len(overall) < 2:
        text = f"With {count(len(overall), 'judge')}, McNemar's test and a panel's worth cannot be computed."
        findings.append(Finding(level="unknown", check="panel", text=text))
    return PairsAudit(
        judges=tuple(rows),
        overall=tuple(overall),
        mcnemar=tuple(tests),
        panel=panel,
        win_rates=tuple(rates),
        findings=tuple(findings),
    )


def pairs_section(audit: PairsAudit) -> Section:
    rows = [*audit.judges, *(audit.overall if len(audit.judges) > len(audit.overall) else ())]
    rows.sort(key=lambda row: row.judge)
    tables = [_agreement_table(rows), _bias_table(rows), trust.contest_table(audit.mcnemar), _rate_table(audit)]
    return Section(name="pairs", title="Pairwise judges", findings=audit.findings, tables=tuple(tables))


def _leanings(verdicts: Iterable[Preference]) -> dict[str, float]:
    """Each item's mean over orders and passes, from 0 for b to 1 for a. A verdict that order flips becomes a tie."""
    worths: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for verdict in verdicts:
        found = worths[verdict.item_id][verdict.order]
        found += [WORTH[verdict.winner]] if verdict.winner else []
    # The half of an item that is left when one order failed would bring position bias back in.
    orders = 2 if 2 * sum(len(each) == 2 for each in worths.values()) >= len(worths) else 1
    whole = {item: each for item, each in worths.items() if len(each) >= orders and all(each.values())}
    return {item: fmean(map(fmean, each.values())) for item, each in whole.items()}


def _side(worth: float) -> Side:
    return "a" if worth > 0.5 else "b" if worth < 0.5 else "tie"


def _win_rates(judge: str, pairs: Mapping[str, Pair], leanings: Mapping[str, float]) -> list[WinRate]:
    matches: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for item, pair in pairs.items():
        if item in leanings and pair.system_a and pair.system_b and pair.system_a != pair.system_b:
            if (pair.system_b, pair.system_a) in matches:
                matches[pair.system_b, pair.system_a][pair.cluster].append(leanings[item])
            else:
                matches[pair.system_a, pair.system_b][pair.cluster].append(1 - leanings[item])
    rates, means = [], {systems: [fmean(each) for each in tasks.values()] for systems, tasks in matches.items()}
    adjusted = holm([sign_flip_p([0.5] * len(values), values) for values in means.values()])
    for ((a, b), values), p in zip(means.items(), adjusted, strict=True):
        sides = Counter(map(_side, values))
        rates.append(
            WinRate(
                judge=judge,
                a=a,
                b=b,
                tasks=len(values),
                win_rate=mean_interval(values),
                wins=sides["a"],
                ties=sides["tie"],
                losses=sides["b"],
                p_value=p,
                verdict="unclear" if p >= ALPHA else "better" if fmean(values) > 0.5 else "worse",
            )
        )
    return rates


def _rate_finding(rate: WinRate) -> Finding:
    figure = f"{rate.b} wins {span(rate.win_rate)}% on {count(rate.tasks, 'task')}, a tie counting half"
    who = "people" if rate.judge == PEOPLE else rate.judge
    if rate.verdict == "unclear":
        text = f"According to {who}, it is unclear whether {rate.b} beats {rate.a}: {figure}."
        return Finding(level="unknown", check="win-rate", subject=rate.judge, text=text)
    text = f"According to {who}, {rate.b} is {rate.verdict} than {rate.a}: {figure}."
    return Finding(level="ok", check="win-rate", subject=rate.judge, text=text)


def _judge_findings(row: JudgeFigures, pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> list[Finding]:
    judge, kappa = row.judge, None
    checked = [verdict for verdict in verdicts if pairs[verdict.item_id].label]
    items = [pairs[verdict.item_id] for verdict in checked]
    pooled = kappa_interval([p.label for p in items], [v.winner for v in checked], [p.cluster for p in items])
    if pooled and row.kappa is not None:  # the interval of both orders together, around the mean of their kappas
        shift = row.kappa - pooled.value
        low, high = (None if x is None else min(max(x + shift, -1), 1) for x in (pooled.low, pooled.high))
        kappa = Estimate(value=row.kappa, low=low, high=high)
    findings = [trust.kappa_finding(judge, kappa, row.labelled, _LABEL)]
    lean = None if row.first_wins is None else row.first_wins - 0.5
    measured = {
        "position": (lean, row.position_p),
        "length": (row.length_bias, row.length_p),
        "own-family": (row.self_preference, row.self_preference_p),
    }
    effects = {name: Effect(size, p) for name, (size, p) in measured.items() if size is not None and p is not None}
    findings += trust.bias_findings(judge, effects)
    if (row.retest or 0) > 0.95 and (row.position_bias or 0) > 0.1 and "position" in {f.check for f in findings}:
        text = (
            f"{judge} repeats itself {percent(row.retest)}% of the time, yet follows position: it is steady, not right."
        )
        findings.append(
            Finding(level="problem", check="steady-bias", subject=judge, text=text, next="Use another judge.")
        )
    if row.missing:
        text = (
            f"{judge} gave no verdict {row.missing} times in {row.verdicts}. Accuracy and kappa count those as wrong."
        )
        remedy = "Ask again, or read accuracy_answered in --json."
        findings.append(Finding(level="caution", check="missing", subject=judge, text=text, next=remedy))
    expected = len(pairs) * max(Counter(verdict.item_id for verdict in verdicts).values())
    if row.verdicts < expected:
        text = f"{judge} has no line for {expected - row.verdicts} of {expected} verdicts. Its figures leave them out."
        findings.append(Finding(level="caution", check="missing", subject=judge, text=text))
    return findings


def _agreement_table(rows: Sequence[JudgeFigures]) -> Exhibit:
    def cells(r: JudgeFigures) -> tuple[object, ...]:
        accuracy = None if r.accuracy is None else Estimate(value=r.accuracy, low=r.accuracy_low, high=r.accuracy_high)
        shares = (r.order_agreement, r.retest, r.agreement, r.human_agreement)
        return (r.judge, r.set, r.items, decimal(r.kappa), span(accuracy), *map(percent, shares), r.missing)

    headers = ("judge", "set", "items", "kappa", "accuracy", "order agreement", "retest", "agreement", "human-human")
    return exhibit("Agreement", (*headers, "missing"), map(cells, rows))


def _bias_table(rows: Sequence[JudgeFigures]) -> Exhibit:
    def cells(r: JudgeFigures) -> tuple[object, ...]:
        biases = (percent(x, signed=True) for x in (r.length_bias, r.self_preference))
        shares = (r.first_wins, r.position_bias, r.longer_wins, r.longer_wins_human)
        return (r.judge, r.set, *map(percent, shares), *biases)

    headers = ("first wins", "position bias", "longer wins", "with people", "length bias", "self-preference")
    note = "Length bias and self-preference are points of win rate beyond what the human labels explain."
    return exhibit("Bias", ("judge", "set", *headers), map(cells, rows), note)


def _rate_table(audit: PairsAudit) -> Exhibit:
    return exhibit(
        "Win rates",
        ("judge", "A", "B", "tasks", "B wins", "won-tied-lost", "p"),
        (
            (r.judge, r.a, r.b, r.tasks, span(r.win_rate), f"{r.wins}-{r.ties}-{r.losses}", p_value(r.p_value))
            for r in audit.win_rates
        ),
    )
