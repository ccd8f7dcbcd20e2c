"""`audit pairs`: how accurate and how biased each pairwise judge is, and which systems it prefers."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from statistics import fmean

from transect.audit.bias import bias_findings
from transect.audit.findings import Finding, Section, SectionTable, section_table
from transect.audit.judge_accuracy import (
    McNemarTest,
    PanelAccuracy,
    kappa_finding,
    mcnemar_table,
    mcnemar_tests,
    panel_accuracy,
    panel_findings,
)
from transect.audit.pairwise.files import ALL_SETS, Pair, Preference, Winner
from transect.audit.pairwise.measures import PairwiseJudgeStats, measure_judge
from transect.audit.pairwise.win_rates import PEOPLE, WinRate, mean_points, win_rate_finding, win_rate_table, win_rates
from transect.display import count, decimal, first_few, interval, percent
from transect.records import Estimate, Record
from transect.stats.agreement import kappa_interval
from transect.stats.effects import Effect

_NO_SET = "(none)"  # for items without a set beside items with one, where "all" would be read as the total
_HIGH_RETEST = 0.95
_LARGE_POSITION_BIAS = 0.1
_BIAS_TESTS = {  # the field that holds a test's p-value: the test's name, and what it needs
    "position_p": ("Position bias", "items judged in both orders"),
    "length_p": ("Length bias", "labelled items whose answers differ in length"),
    "self_preference_p": ("Self-preference", "labelled items whose system_a or system_b is of the judge's family"),
}
_GET_LABELS = "Draw a blind sheet with `transect audit sample ITEMS --out pairs.xlsx`, and pass it back with --labels."


class PairsAudit(Record):
    """The result of `audit pairs`, as --json prints it."""

    judges: tuple[PairwiseJudgeStats, ...]  # for each judge and set
    overall: tuple[PairwiseJudgeStats, ...]  # for each judge, over all sets
    mcnemar: tuple[McNemarTest, ...]
    panel: PanelAccuracy | None
    win_rates: tuple[WinRate, ...]
    findings: tuple[Finding, ...]


def audit_pairs(pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> PairsAudit:
    """Audit every judge that has verdicts on these pairs. With no verdicts, only the people's win rates are given."""
    by_judge: dict[str, list[Preference]] = defaultdict(list)
    for verdict in verdicts:
        by_judge[verdict.judge].append(verdict)
    overall = [measure_judge(ALL_SETS, pairs, own) for own in by_judge.values()]
    points = {judge: mean_points(own) for judge, own in by_judge.items()}
    tests, panel = _compare_judges(pairs, points)
    human_points = {item_id: pair.human_points for item_id, pair in pairs.items() if pair.human}
    rates = [rate for judge, own in (points | {PEOPLE: human_points}).items() for rate in win_rates(judge, pairs, own)]

    findings = [win_rate_finding(rate) for rate in rates]
    for stats in overall:
        own = by_judge[stats.judge]
        findings.append(kappa_finding(stats.judge, _kappa_estimate(stats, pairs, own), stats.labelled, _GET_LABELS))
        findings += _bias_findings(stats)
        findings += _missing_verdict_findings(stats, len(pairs), own)
    findings += _untested_bias_findings(overall)
    findings += panel_findings(panel, tests)
    if len(overall) < 2:
        text = f"With {count(len(overall), 'judge')}, McNemar's test and a panel's effective size cannot be computed."
        findings.append(Finding(level="unknown", check="panel", text=text))
    return PairsAudit(
        judges=tuple(_measure_by_set(pairs, verdicts) or overall),
        overall=tuple(overall),
        mcnemar=tuple(tests),
        panel=panel,
        win_rates=tuple(rates),
        findings=tuple(findings),
    )


def pairs_section(audit: PairsAudit) -> Section:
    """The audit as tables and findings, for display."""
    rows = list(audit.judges)
    if len(audit.judges) > len(audit.overall):
        rows += audit.overall
    rows.sort(key=lambda row: row.judge)
    tables = (_agreement_table(rows), _bias_table(rows), mcnemar_table(audit.mcnemar), win_rate_table(audit.win_rates))
    return Section(name="pairs", title="Pairwise judges", findings=audit.findings, tables=tables)


def _measure_by_set(pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> list[PairwiseJudgeStats]:
    """Empty if no judged item names a set."""
    by_set: dict[tuple[str, str], list[Preference]] = defaultdict(list)
    for verdict in verdicts:
        by_set[verdict.judge, pairs[verdict.item_id].set].append(verdict)
    if all(name == ALL_SETS for _, name in by_set):
        return []
    return [measure_judge(_NO_SET if name == ALL_SETS else name, pairs, own) for (_, name), own in by_set.items()]


def _compare_judges(
    pairs: Mapping[str, Pair], points: Mapping[str, Mapping[str, float]]
) -> tuple[list[McNemarTest], PanelAccuracy | None]:
    labels = {item_id: pair.label for item_id, pair in pairs.items() if pair.label}
    correct: dict[str, dict[Hashable, bool]] = {
        judge: {item_id: _winner(value) == labels[item_id] for item_id, value in own.items() if item_id in labels}
        for judge, own in points.items()
    }
    majority_correct: dict[Hashable, bool] = {}
    for item_id, label in labels.items():
        if votes := [own[item_id] for own in points.values() if item_id in own]:
            majority_correct[item_id] = _winner(fmean(votes)) == label
    return mcnemar_tests(correct), panel_accuracy(correct, majority_correct)


def _winner(points_for_a: float) -> Winner:
    if points_for_a == 0.5:
        return "tie"
    return "a" if points_for_a > 0.5 else "b"


def _kappa_estimate(
    stats: PairwiseJudgeStats, pairs: Mapping[str, Pair], verdicts: Sequence[Preference]
) -> Estimate | None:
    """The interval of kappa over both orders together, moved so that it lies around the mean of their kappas."""
    labelled = [(pairs[verdict.item_id], verdict) for verdict in verdicts if pairs[verdict.item_id].label]
    pooled = kappa_interval(
        [pair.label for pair, _ in labelled],
        [verdict.winner for _, verdict in labelled],
        [pair.cluster for pair, _ in labelled],
    )
    if not pooled or stats.kappa is None:
        return None
    shift = stats.kappa - pooled.value
    low, high = (None if limit is None else min(max(limit + shift, -1), 1) for limit in (pooled.low, pooled.high))
    return Estimate(value=stats.kappa, low=low, high=high)


def _bias_findings(stats: PairwiseJudgeStats) -> list[Finding]:
    measured = {
        "position": (None if stats.first_wins is None else stats.first_wins - 0.5, stats.position_p),
        "length": (stats.length_bias, stats.length_p),
        "own-family": (stats.self_preference, stats.self_preference_p),
    }
    effects = {name: Effect(size, p) for name, (size, p) in measured.items() if size is not None and p is not None}
    findings = bias_findings(stats.judge, effects)
    follows_position = any(finding.check == "position" for finding in findings)
    if follows_position and (stats.position_bias or 0) > _LARGE_POSITION_BIAS and (stats.retest or 0) > _HIGH_RETEST:
        text = (
            f"{stats.judge} repeats its verdict {percent(stats.retest)}% of the time, yet follows the answers' order: "
            "it is consistent, but not accurate."
        )
        remedy = "Use another judge."
        findings.append(Finding(level="problem", check="steady-bias", subject=stats.judge, text=text, next=remedy))
    return findings


def _missing_verdict_findings(
    stats: PairwiseJudgeStats, items: int, verdicts: Sequence[Preference]
) -> Iterator[Finding]:
    judge = stats.judge
    if stats.missing:
        text = f"{judge} gave no verdict {stats.missing} times in {stats.verdicts}. "
        text += "Accuracy and kappa count those as wrong."
        remedy = "Ask again, or read accuracy_answered in --json."
        yield Finding(level="caution", check="missing", subject=judge, text=text, next=remedy)
    expected = items * max(Counter(verdict.item_id for verdict in verdicts).values())
    if stats.verdicts < expected:
        text = (
            f"{judge} has no line for {expected - stats.verdicts} of {expected} verdicts. Its figures leave them out."
        )
        yield Finding(level="caution", check="missing", subject=judge, text=text)


def _untested_bias_findings(overall: Sequence[PairwiseJudgeStats]) -> Iterator[Finding]:
    for field, (test, requirement) in _BIAS_TESTS.items():
        if judges := [stats.judge for stats in overall if getattr(stats, field) is None]:
            text = f"{test} cannot be tested for {first_few(judges)}: that takes ten {requirement}."
            yield Finding(level="unknown", check="untested", text=text)


def _agreement_table(rows: Sequence[PairwiseJudgeStats]) -> SectionTable:
    def cells(row: PairwiseJudgeStats) -> tuple[object, ...]:
        accuracy = None
        if row.accuracy is not None:
            accuracy = Estimate(value=row.accuracy, low=row.accuracy_low, high=row.accuracy_high)
        rates = map(percent, (row.order_agreement, row.retest, row.agreement, row.human_agreement))
        return (row.judge, row.set, row.items, decimal(row.kappa), interval(accuracy), *rates, row.missing)

    rate_headers = ("order agreement", "retest", "agreement", "human-human")
    headers = ("judge", "set", "items", "kappa", "accuracy", *rate_headers, "missing")
    return section_table("Agreement", headers, map(cells, rows))


def _bias_table(rows: Sequence[PairwiseJudgeStats]) -> SectionTable:
    def cells(row: PairwiseJudgeStats) -> tuple[object, ...]:
        rates = map(percent, (row.first_wins, row.position_bias, row.longer_wins, row.longer_wins_human))
        biases = (percent(bias, signed=True) for bias in (row.length_bias, row.self_preference))
        return (row.judge, row.set, *rates, *biases)

    rate_headers = ("first wins", "position bias", "longer wins", "with people")
    headers = ("judge", "set", *rate_headers, "length bias", "self-preference")
    note = "Length bias and self-preference are points of win rate beyond what the human labels explain."
    return section_table("Bias", headers, map(cells, rows), note)
