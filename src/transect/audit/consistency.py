"""Agreement between judges (inter-rater), and between one judge's passes (test-retest)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from transect.audit.findings import Finding, Level, Section, SectionTable, section_table
from transect.audit.judge_accuracy import GOOD_KAPPA, MIN_LABELS, POOR_KAPPA
from transect.audit.saved_grades import AuditedSystem, criterion_groups, group_title, judges_of
from transect.display import count, decimal, first_few, interval, percent
from transect.records import Estimate, Record
from transect.stats.agreement import kappa_interval, krippendorff_alpha, pair_agreement

_ALL_JUDGES = "all judges"
_GOOD_RETEST = 0.8  # the agreement to expect of a judge with itself


class _RatedCriterion(NamedTuple):
    """One criterion of one answer, with two or more verdicts on it."""

    task_id: str
    groups: tuple[str, ...]
    verdicts: tuple[bool, ...]


_Ratings = dict[str, list[_RatedCriterion]]  # by the name of the raters


class RaterAgreement(Record):
    """How well some judges, or some passes of one judge, agree on a group of criteria."""

    raters: str
    group: str
    verdicts: int
    kappa: Estimate | None  # only for two raters
    alpha: float | None
    agreement: float | None
    met_rate: float


def consistency_section(systems: Sequence[AuditedSystem]) -> Section:
    """Agreement on the criteria of reports: over all of them, by sign and by axis."""
    judges = judges_of([system for system in systems if system.benchmark], "deep")
    between_judges, between_passes = _collect_ratings(systems, judges)
    retests = {f"{judge}, pass against pass": ratings for judge, ratings in between_passes.items()}
    rows: list[RaterAgreement] = []
    findings: list[Finding] = []
    for raters, ratings in (between_judges | retests).items():
        if not ratings:
            continue
        overall = _agreement(raters, "all", ratings)
        by_group = _agreement_by_group(raters, ratings)
        rows += [overall, *by_group]
        findings.append(_agreement_finding(overall, is_retest=raters not in between_judges))
        findings += _weak_group_findings(overall, by_group)
    if len(judges) == 1:
        text = "With one judge, the agreement between judges cannot be computed."
        missing = "agreement between judges (a second --judge)"
        findings.append(Finding(level="unknown", check="between-judges", text=text, not_computed=missing))
    if single_pass := [judge for judge in judges if not between_passes.get(judge)]:
        text = f"With one pass, the test-retest agreement of {first_few(single_pass)} cannot be computed."
        remedy, missing = "Score again with --passes 3.", "a judge's agreement with itself (--passes 3)"
        findings.append(Finding(level="unknown", check="retest", text=text, next=remedy, not_computed=missing))
    return Section(
        name="consistency",
        title="Agreement between judges and between passes",
        findings=tuple(findings),
        tables=(_agreement_table(rows),),
        figures={"agreement": [row.model_dump() for row in rows]},
    )


def _collect_ratings(systems: Sequence[AuditedSystem], judges: Sequence[str]) -> tuple[_Ratings, _Ratings]:
    """The verdicts of the whole panel and of each pair of judges, and the verdicts of each judge's passes."""
    between_judges: _Ratings = defaultdict(list)
    between_passes: _Ratings = defaultdict(list)
    for system in systems:
        for (task_id, _), answer in system.of_kind("deep").items():
            if sum(map(len, answer.passes.values())) < 2:
                continue
            groups = {name: criterion_groups(criterion) for name, criterion in system.criteria(task_id).items()}
            for judge, passes in answer.passes.items():
                between_passes[judge] += _rated_criteria(task_id, groups, passes)
            # One pass of each judge, so that its own noise counts against it as it does in a single-pass score.
            first = {judge: answer.passes[judge][0] for judge in judges if judge in answer.passes}
            if len(judges) > 2:
                between_judges[_ALL_JUDGES] += _rated_criteria(task_id, groups, list(first.values()))
            for one, other in combinations(first, 2):
                between_judges[f"{one} and {other}"] += _rated_criteria(task_id, groups, [first[one], first[other]])
    return dict(between_judges), dict(between_passes)


def _rated_criteria(
    task_id: str, groups: Mapping[str, tuple[str, ...]], passes: Sequence[Mapping[str, bool]]
) -> Iterator[_RatedCriterion]:
    for criterion_id in passes[0]:
        verdicts = tuple(met[criterion_id] for met in passes if criterion_id in met)
        if len(verdicts) > 1:
            yield _RatedCriterion(task_id, groups.get(criterion_id, ()), verdicts)


def _agreement_by_group(raters: str, ratings: Sequence[_RatedCriterion]) -> list[RaterAgreement]:
    groups = sorted({group for rated in ratings for group in rated.groups})
    return [_agreement(raters, group, [rated for rated in ratings if group in rated.groups]) for group in groups]


def _agreement(raters: str, group: str, ratings: Sequence[_RatedCriterion]) -> RaterAgreement:
    task_ids, _, verdicts = zip(*ratings, strict=True)
    enough = len(ratings) >= MIN_LABELS
    kappa = None
    if enough and raters != _ALL_JUDGES and all(len(pair) == 2 for pair in verdicts):
        kappa = kappa_interval([pair[0] for pair in verdicts], [pair[1] for pair in verdicts], task_ids)
    return RaterAgreement(
        raters=raters,
        group=group,
        verdicts=len(ratings),
        kappa=kappa,
        alpha=krippendorff_alpha(verdicts) if enough else None,
        agreement=pair_agreement(verdicts),
        met_rate=fmean(map(fmean, verdicts)),
    )


def _agreement_finding(row: RaterAgreement, *, is_retest: bool) -> Finding:
    check = "retest" if is_retest else "between-judges"
    verdicts = count(row.verdicts, "verdict")
    if row.alpha is None:
        why = "they are all of one class" if row.verdicts >= MIN_LABELS else "there are too few"
        text = f"For {row.raters}, agreement beyond chance cannot be computed from {verdicts}: {why}."
        return Finding(level="unknown", check=check, text=text)
    text = f"For {row.raters}, alpha is {decimal(row.alpha)} ({percent(row.agreement)}% of {verdicts} agree)."
    if is_retest and row.agreement == 1:
        remedy = "If the passes are copies or came from a cache, run fresh ones. A consistent judge may still be wrong."
        return Finding(level="caution", check=check, text=text, next=remedy)
    if row.alpha >= (_GOOD_RETEST if is_retest else GOOD_KAPPA):
        return Finding(level="ok", check=check, text=text)
    level: Level = "caution" if row.alpha >= POOR_KAPPA else "problem"
    remedy = "Average more passes." if is_retest else "Drop the disputed criteria with `transect audit calibrate`."
    return Finding(level=level, check=check, text=text, next=remedy)


def _weak_group_findings(overall: RaterAgreement, by_group: Sequence[RaterAgreement]) -> Iterator[Finding]:
    """Negative criteria are few and heavy, so disagreement on them moves scores and hardly shows in overall alpha."""
    weak = [
        f"{group_title(row.group)} (kappa {decimal(row.kappa.value)})"
        for row in by_group
        if row.kappa and _is_weak(row.kappa)
    ]
    if weak and (overall.alpha or 0) >= GOOD_KAPPA:
        text = f"For {overall.raters}, agreement is weak on {first_few(weak)}."
        remedy = "Read the verdicts on those criteria, and reword the ones that are ambiguous."
        yield Finding(level="caution", check="weak-slice", text=text, next=remedy)


def _is_weak(kappa: Estimate) -> bool:
    return kappa.value < GOOD_KAPPA and kappa.high is not None and kappa.high < _GOOD_RETEST


def _agreement_table(rows: Sequence[RaterAgreement]) -> SectionTable:
    headers = ("raters", "group", "verdicts", "kappa", "alpha", "agreement", "met")
    cells = [
        (
            row.raters,
            group_title(row.group),
            row.verdicts,
            interval(row.kappa, as_percent=False),
            decimal(row.alpha),
            percent(row.agreement),
            percent(row.met_rate),
        )
        for row in rows
    ]
    return section_table("Agreement on criteria", headers, cells)
