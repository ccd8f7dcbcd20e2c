"""Judges and the cell comparator against people's labels, on criteria and on cells."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from transect.audit.bias import bias_findings, model_family
from transect.audit.findings import Finding, Section, SectionTable, section_table
from transect.audit.judge_accuracy import (
    MIN_LABELS,
    McNemarTest,
    PanelAccuracy,
    kappa_finding,
    mcnemar_table,
    mcnemar_tests,
    panel_accuracy,
    panel_findings,
)
from transect.audit.saved_grades import RULES_ALONE, AnswerInfo, AuditedSystem, criterion_groups, group_title
from transect.display import count, decimal, interval, percent
from transect.records import AnswerId, Estimate, Record
from transect.stats.agreement import kappa_interval, krippendorff_alpha, pair_agreement
from transect.stats.effects import Effect, effect
from transect.store.labels import Sample, SheetLabel

_GET_LABELS = (
    "Draw a blind sample with `transect audit sample DIR --out sheet.xlsx`, and read it back with `audit labels`."
)


class VerdictWithLabel(NamedTuple):
    """A judge's verdict on a criterion or cell that a person has labelled. True is "met", or "a match"."""

    judge: str
    task_id: str
    item: Hashable  # the same for every judge's verdict on this criterion or cell
    verdict: bool
    label: bool
    negative: bool = False  # it is about a negative criterion
    groups: tuple[str, ...] = ()
    report_length: int = 0
    own_family: bool = False  # a model of the judge's family wrote the report

    @property
    def correct(self) -> bool:
        return self.verdict == self.label

    @property
    def judge_credit(self) -> int:
        """1 if the verdict is in the answer's favour."""
        return int(self.verdict != self.negative)

    @property
    def human_credit(self) -> int:
        """1 if the label is in the answer's favour."""
        return int(self.label != self.negative)


class HumanAgreement(Record):
    """One judge against the labels, on a group of criteria or cells."""

    judge: str
    group: str
    labels: int
    kappa: Estimate | None
    agreement: float
    judge_rate: float  # how often it says "met", or "a match"
    human_rate: float
    over_credit: float | None  # of what people decided against the answer, the share that the judge decided for it
    under_credit: float | None  # the reverse


def human_agreement_section(
    systems: Sequence[AuditedSystem], samples: Sequence[Sample], labels: Sequence[SheetLabel]
) -> Section:
    """Each judge's kappa and biases against the labels, and the judges of reports against each other."""
    on_criteria = [verdict for system in systems for verdict in _labelled_criteria(system, labels)]
    on_cells = _labelled_cells({system.name for system in systems}, samples, labels)
    section = Section(name="people", title="Against human labels")
    if not on_criteria and not on_cells:
        text = "No verdict has a human label, so the grading's accuracy and bias cannot be computed."
        missing = "agreement with people (labels from `transect audit sample`)"
        unlabelled = Finding(level="unknown", check="kappa", text=text, next=_GET_LABELS, not_computed=missing)
        return section.replace(findings=(unlabelled,))

    by_judge: dict[str, list[VerdictWithLabel]] = defaultdict(list)
    for verdict in (*on_criteria, *on_cells):
        by_judge[verdict.judge].append(verdict)
    findings = []
    rows = []
    for judge, verdicts in by_judge.items():
        overall = _agreement("all", verdicts)
        rows += [overall, *_agreement_by_group(verdicts)]
        findings.append(kappa_finding(judge, overall.kappa, len(verdicts), _GET_LABELS))
        findings += bias_findings(judge, bias_effects(verdicts))

    tests, panel = _compare_judges(on_criteria)
    findings += panel_findings(panel, tests)
    findings += _not_random_findings(on_criteria, labels)
    findings += _between_people_findings(labels)
    return section.replace(
        findings=tuple(findings),
        tables=(_agreement_table(rows), mcnemar_table(tests)),
        figures={
            "agreement": [row.model_dump() for row in rows],
            "mcnemar": [test.model_dump() for test in tests],
            "panel": panel.model_dump(mode="json") if panel else None,
        },
    )


def bias_effects(verdicts: Sequence[VerdictWithLabel]) -> dict[str, Effect | None]:
    """One judge's leniency, and whether it gives more credit than people do to long reports or to its own family."""
    tasks = [verdict.task_id for verdict in verdicts]
    intercept = [1.0] * len(verdicts)
    human_credit = [verdict.human_credit for verdict in verdicts]
    excess_credit = [verdict.judge_credit - verdict.human_credit for verdict in verdicts]
    lengths = [verdict.report_length for verdict in verdicts]
    median_length = median(lengths)
    is_long = [((length > median_length) - (length < median_length)) / 2 for length in lengths]
    own_family = [float(verdict.own_family) for verdict in verdicts]
    return {
        "leniency": _leniency(excess_credit, human_credit, tasks),
        "length": effect(excess_credit, is_long, tasks, [intercept, human_credit, own_family]),
        "own-family": effect(excess_credit, own_family, tasks, [intercept, human_credit, is_long]),
    }


def _leniency(excess_credit: Sequence[int], human_credit: Sequence[int], tasks: Sequence[str]) -> Effect | None:
    """Random errors alone move a score towards one half, so the error rate must also be higher on the lenient side."""
    intercept = [1.0] * len(tasks)
    mean_excess = effect(excess_credit, intercept, tasks)
    is_error = [abs(excess) for excess in excess_credit]
    error_asymmetry = effect(is_error, [0.5 - credit for credit in human_credit], tasks, [intercept])
    if not mean_excess or not error_asymmetry:
        return None
    same_direction = mean_excess.value * error_asymmetry.value > 0
    return Effect(mean_excess.value, max(mean_excess.p_value, error_asymmetry.p_value) if same_direction else 1)


def _labelled_criteria(system: AuditedSystem, labels: Sequence[SheetLabel]) -> Iterator[VerdictWithLabel]:
    by_answer: dict[AnswerId, list[SheetLabel]] = defaultdict(list)
    for label in labels:
        if label.system == system.name and label.criterion_id:
            by_answer[AnswerId.of(label)].append(label)
    for answer_id, answer in system.of_kind("deep").items():
        current = [label for label in by_answer[answer_id] if label.answer_hash in ("", answer.grade.answer_hash)]
        # Labels that were recorded after the last `score` are not in the grade yet.
        human_verdicts = answer.overrides | {label.criterion_id: label.value for label in current}
        if not human_verdicts:
            continue
        criteria = system.criteria(answer_id.task_id)
        info = system.answer_info.get(answer_id, AnswerInfo(system.name, 0))
        for judge in answer.passes:
            for criterion_id, verdict in answer.majority(judge).items():
                if criterion_id in human_verdicts and criterion_id in criteria:
                    yield VerdictWithLabel(
                        judge=judge,
                        task_id=answer_id.task_id,
                        item=(system.name, answer_id, criterion_id),
                        verdict=verdict,
                        label=human_verdicts[criterion_id],
                        negative=criteria[criterion_id].weight < 0,
                        groups=criterion_groups(criteria[criterion_id]),
                        report_length=info.length,
                        own_family=model_family(judge) == model_family(info.model),
                    )


def _labelled_cells(
    systems: set[str], samples: Sequence[Sample], labels: Sequence[SheetLabel]
) -> list[VerdictWithLabel]:
    """A new grade keeps only the person's decision on a cell, so the original verdict comes from the saved sample."""
    human_verdicts = {(label.task_id, label.doubt): label.value for label in labels if label.doubt}
    sampled = [
        (answer.task_id, drawn)
        for sample in samples
        for answer in sample.answers
        if answer.system in systems
        for unit in answer.picks
        for drawn in unit.asks
    ]
    verdicts = {}
    for task_id, drawn in sampled:
        item = (task_id, drawn.doubt)
        if drawn.by and item in human_verdicts:
            things = "short answers" if drawn.doubt and drawn.doubt.about == "answer" else "cells"
            rules = "the cell comparator" if things == "cells" else f"the rules on {things}"
            judge = rules if drawn.by == RULES_ALONE else f"{drawn.by} on {things}"
            groups = (f"kind: {drawn.kind}",)
            verdicts[judge, item] = VerdictWithLabel(
                judge, task_id, item, drawn.said, human_verdicts[item], groups=groups
            )
    return list(verdicts.values())


def _agreement_by_group(verdicts: Sequence[VerdictWithLabel]) -> list[HumanAgreement]:
    groups = sorted({group for verdict in verdicts for group in verdict.groups})
    return [_agreement(group, [verdict for verdict in verdicts if group in verdict.groups]) for group in groups]


def _agreement(group: str, verdicts: Sequence[VerdictWithLabel]) -> HumanAgreement:
    judged = [verdict.verdict for verdict in verdicts]
    labels = [verdict.label for verdict in verdicts]
    enough = len(verdicts) >= MIN_LABELS and len(set(labels)) > 1
    over_credited = [not verdict.correct for verdict in verdicts if not verdict.human_credit]
    under_credited = [not verdict.correct for verdict in verdicts if verdict.human_credit]
    return HumanAgreement(
        judge=verdicts[0].judge,
        group=group,
        labels=len(verdicts),
        kappa=kappa_interval(judged, labels, [verdict.task_id for verdict in verdicts]) if enough else None,
        agreement=fmean(verdict.correct for verdict in verdicts),
        judge_rate=fmean(judged),
        human_rate=fmean(labels),
        over_credit=fmean(over_credited) if over_credited else None,
        under_credit=fmean(under_credited) if under_credited else None,
    )


def _compare_judges(verdicts: Sequence[VerdictWithLabel]) -> tuple[list[McNemarTest], PanelAccuracy | None]:
    by_judge: dict[str, dict[Hashable, bool]] = defaultdict(dict)
    by_item: dict[Hashable, list[bool]] = defaultdict(list)
    for verdict in verdicts:
        by_judge[verdict.judge][verdict.item] = verdict.correct
        by_item[verdict.item].append(verdict.correct)
    majority_correct = {item: fmean(correct) > 0.5 for item, correct in by_item.items()}
    return mcnemar_tests(by_judge), panel_accuracy(by_judge, majority_correct)


def _not_random_findings(on_criteria: Sequence[VerdictWithLabel], labels: Sequence[SheetLabel]) -> Iterator[Finding]:
    used = {verdict.item for verdict in on_criteria}
    sampled = {(label.system, AnswerId.of(label), label.criterion_id) for label in labels if label.item}
    if not_sampled := len(used - sampled):
        text = (
            f"{not_sampled} of {count(len(used), 'label')} on criteria did not come from a blind sample. "
            "If they were picked as doubtful, the judge looks worse than it is."
        )
        yield Finding(level="caution", check="not-random", text=text, next=_GET_LABELS)


def _between_people_findings(labels: Sequence[SheetLabel]) -> Iterator[Finding]:
    by_item: dict[str, dict[str, bool]] = defaultdict(dict)
    for label in labels:
        if label.item:
            by_item[label.item][label.by] = label.value
    shared = [list(by_person.values()) for by_person in by_item.values() if len(by_person) > 1]
    if len(shared) >= MIN_LABELS:
        text = (
            f"People agree with each other on {percent(pair_agreement(shared))}% of {len(shared)} items (alpha "
            f"{decimal(krippendorff_alpha(shared))}), about the most to expect of a judge. The latest label counts."
        )
        yield Finding(level="ok", check="human-agreement", text=text)


def _agreement_table(rows: Sequence[HumanAgreement]) -> SectionTable:
    rate_headers = ("agreement", "judge: yes", "people: yes", "over-credits", "under-credits")
    cells = [
        (
            row.judge,
            group_title(row.group),
            row.labels,
            interval(row.kappa, as_percent=False),
            *map(percent, (row.agreement, row.judge_rate, row.human_rate, row.over_credit, row.under_credit)),
        )
        for row in rows
    ]
    note = "These describe the labelled verdicts. A sample favours heavy criteria, and leaves out cells of equal text."
    return section_table("Agreement with people", ("judge", "group", "labels", "kappa", *rate_headers), cells, note)
