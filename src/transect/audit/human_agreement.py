"""Judges and rules against people's labels on criteria and cells."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from transect.audit import bias as trust
from transect.audit.families import family
from transect.audit.findings import Finding, Section, exhibit
from transect.audit.saved_grades import RULES, Graded, criterion_groups
from transect.display import count, decimal, percent, span
from transect.records import Estimate, Record
from transect.stats.agreement import kappa_interval, krippendorff_alpha, pair_agreement
from transect.stats.effects import Effect, effect
from transect.store.labels import Draw, SheetLabel

DRAW = "Draw a blind sample with `transect audit sample DIR --out sheet.xlsx`, and read it back with `audit labels`."


class Check(NamedTuple):
    """One verdict beside a person's."""

    judge: str
    task: str
    item: Hashable
    said: bool
    truth: bool
    fault: bool = False
    groups: tuple[str, ...] = ()
    length: int = 0  # of the report
    own: bool = False  # the judge's family wrote it

    @property
    def credit(self) -> tuple[int, int]:
        """Whether the judge, and the person, decided for the answer."""
        return int(self.said != self.fault), int(self.truth != self.fault)


class Agreement(Record):
    judge: str
    group: str
    labels: int
    kappa: Estimate | None
    agreement: float
    judge_rate: float  # met, or a match
    human_rate: float
    over_credit: float | None  # of what people decided against the answer, the share that the judge decided for it
    under_credit: float | None


def people_section(systems: Sequence[Graded], draws: Sequence[Draw], labels: Sequence[SheetLabel]) -> Section:
    reports = [check for system in systems for check in _criteria(system, labels)]
    checks = [*reports, *_cells({system.name for system in systems}, draws, labels)]
    section = Section(name="people", title="Against human labels")
    if not checks:
        text = "No verdict has a human label, so the grading's accuracy and bias cannot be computed."
        return section.replace(findings=(Finding(level="unknown", check="kappa", text=text, next=DRAW),))
    by_judge: dict[str, list[Check]] = defaultdict(list)
    for check in checks:
        by_judge[check.judge].append(check)
    findings, rows = [], []
    for judge, each in by_judge.items():
        rows.append(_agreement("all", each))
        findings += [
            trust.kappa_finding(judge, rows[-1].kappa, len(each), DRAW),
            *trust.bias_findings(judge, biases(each)),
        ]
        for group in sorted({group for check in each for group in check.groups}):
            rows.append(_agreement(group, [check for check in each if group in check.groups]))

    right: dict[str, dict[Hashable, bool]] = defaultdict(dict)
    votes: dict[Hashable, list[bool]] = defaultdict(list)
    for check in reports:
        right[check.judge][check.item] = check.said == check.truth
        votes[check.item].append(check.said == check.truth)
    tests, panel = trust.contests(right), trust.panel(right, {item: fmean(each) > 0.5 for item, each in votes.items()})
    findings += [*trust.panel_findings(panel, tests), *_about_labels(set(votes), labels)]
    cells = (
        (
            r.judge,
            r.group,
            r.labels,
            span(r.kappa, as_percent=False),
            *map(percent, (r.agreement, r.judge_rate, r.human_rate, r.over_credit, r.under_credit)),
        )
        for r in rows
    )
    headers = (
        "judge",
        "group",
        "labels",
        "kappa",
        "agreement",
        "judge: yes",
        "people: yes",
        "over-credits",
        "under-credits",
    )
    note = "These describe the labelled verdicts. A sample favours heavy criteria, and leaves out cells of equal text."
    return section.replace(
        findings=tuple(findings),
        tables=(exhibit("Agreement with people", headers, cells, note), trust.contest_table(tests)),
        figures={
            "agreement": [row.model_dump() for row in rows],
            "mcnemar": [test.model_dump() for test in tests],
            "panel": panel.model_dump(mode="json") if panel else None,
        },
    )


def biases(checks: Sequence[Check]) -> dict[str, Effect | None]:
    """One judge's leniency, and whether it gives more to long reports or to its own family than people do."""
    tasks, ones = [check.task for check in checks], [1.0] * len(checks)
    given, due = ([check.credit[side] for check in checks] for side in (0, 1))
    excess = [a - b for a, b in zip(given, due, strict=True)]
    # Mere noise moves a score towards one half, so a lenient judge must also err more often for the answer.
    leniency = effect(excess, ones, tasks)
    errors = effect([abs(x) for x in excess], [0.5 - x for x in due], tasks, [ones])
    if leniency and errors:
        leniency = Effect(
            leniency.value, max(leniency.p_value, errors.p_value) if leniency.value * errors.value > 0 else 1
        )
    middle = median(check.length for check in checks)
    long = [((check.length > middle) - (check.length < middle)) / 2 for check in checks]
    own = [float(check.own) for check in checks]
    return {
        "leniency": leniency if errors else None,
        "length": effect(excess, long, tasks, [ones, due, own]),
        "own-family": effect(excess, own, tasks, [ones, due, long]),
    }


def _criteria(system: Graded, labels: Sequence[SheetLabel]) -> Iterator[Check]:
    recorded: dict[tuple[str, int], list[SheetLabel]] = defaultdict(list)
    for label in labels:
        if label.system == system.name and label.criterion_id:
            recorded[label.task_id, label.repeat].append(label)
    for key, mark in system.of_kind("deep").items():
        fresh = (label for label in recorded[key] if label.answer_hash in ("", mark.grade.answer_hash))
        if not (truths := mark.people | {label.criterion_id: label.value for label in fresh}):
            continue
        criteria, (author, length) = system.criteria(key[0]), system.authors.get(key, (system.name, 0))
        for judge in mark.passes:
            for name, said in mark.said(judge).items():
                if name in truths and name in criteria:
                    fault, groups = criteria[name].weight < 0, criterion_groups(criteria[name])
                    own = family(judge) == family(author)
                    yield Check(
                        judge, key[0], (system.name, *key, name), said, truths[name], fault, groups, length, own
                    )


def _cells(systems: set[str], draws: Sequence[Draw], labels: Sequence[SheetLabel]) -> list[Check]:
    """A later grade holds only the person's decision on a cell, so what was said before comes from the draw."""
    truths = {(label.task_id, label.doubt): label.value for label in labels if label.doubt}
    checks = {}
    for frame in (frame for draw in draws for frame in draw.answers if frame.system in systems):
        for ask in (ask for pick in frame.picks for ask in pick.asks):
            if ask.by and (item := (frame.task_id, ask.doubt)) in truths:
                judge = "the cell comparator" if ask.by == RULES else f"{ask.by} on cells"
                checks[judge, item] = Check(
                    judge, frame.task_id, item, ask.said, truths[item], groups=(f"kind: {ask.kind}",)
                )
    return list(checks.values())


def _agreement(group: str, checks: Sequence[Check]) -> Agreement:
    said, truth = [check.said for check in checks], [check.truth for check in checks]
    enough = len(checks) >= trust.FEWEST_LABELS and len(set(truth)) > 1
    over, under = ([c.said != c.truth for c in checks if c.credit[1] == due] for due in (0, 1))
    return Agreement(
        judge=checks[0].judge,
        group=group,
        labels=len(checks),
        kappa=kappa_interval(said, truth, [check.task for check in checks]) if enough else None,
        agreement=fmean(check.said == check.truth for check in checks),
        judge_rate=fmean(said),
        human_rate=fmean(truth),
        over_credit=fmean(over) if over else None,
        under_credit=fmean(under) if under else None,
    )


def _about_labels(used: set[Hashable], labels: Sequence[SheetLabel]) -> list[Finding]:
    findings = []
    drawn = {(label.system, label.task_id, label.repeat, label.criterion_id) for label in labels if label.item}
    if chosen := len(used - drawn):
        text = (
            f"{chosen} of {count(len(used), 'label')} on criteria did not come from a blind sample. "
            "If they were picked as doubtful, the judge looks worse than it is."
        )
        findings.append(Finding(level="caution", check="not-random", text=text, next=DRAW))
    people: dict[str, dict[str, bool]] = defaultdict(dict)
    for label in labels:
        if label.item:
            people[label.item][label.by] = label.value
    units = [list(each.values()) for each in people.values() if len(each) > 1]
    if len(units) >= trust.FEWEST_LABELS:
        text = (
            f"People agree with each other on {percent(pair_agreement(units))}% of {len(units)} items (alpha "
            f"{decimal(krippendorff_alpha(units))}), about the most to ask of a judge. The latest label counts."
        )
        findings.append(Finding(level="ok", check="human-agreement", text=text))
    return findings
