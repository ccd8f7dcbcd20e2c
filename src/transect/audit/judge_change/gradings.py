"""Lines up two gradings of the same answers: two judges in one results folder, or two folders."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import assert_never

from transect.audit.findings import Finding, Section
from transect.audit.judge_change.findings import change_section
from transect.audit.judge_change.measure import AnswerGrading, Grading, SubjectLookup, VerdictSubject, measure_change
from transect.audit.saved_grades import (
    NEGATIVE_GROUP_SUFFIX,
    RULES_ALONE,
    AuditedSystem,
    judges_of,
    needs_judgement,
    short_questions,
)
from transect.display import count, first_few
from transect.errors import InputError
from transect.kinds import RANKING_METRIC, signature_differences
from transect.records import AnswerId, CellVerdict, Grade, Rubric, TaskKind, digest
from transect.rubrics.score import positive_weight
from transect.score.early_stop import look_level
from transect.short_answers.grade import answer_verdicts

_SystemPair = tuple[AuditedSystem, AuditedSystem]  # one system, as each of two folders has it


def compare_judges(systems: Sequence[AuditedSystem]) -> Section:
    """Each of a folder's judges against each other one. Except for reports, the rules alone count as one more judge."""
    changes = []
    for kind, metric in RANKING_METRIC.items():
        gradings = _gradings_by_judge(systems, kind)
        subject_of = _subject_lookup(systems, kind)
        level = look_level([system.tally for system in systems], metric)
        for first, second in combinations(gradings, 2):
            if change := measure_change((first, second), metric, gradings[first], gradings[second], subject_of, level):
                changes.append(change)
    section = change_section("judges-change", "A change of judge", changes, short_questions(systems))

    report_judges = judges_of(systems, "deep")
    if not report_judges or any(change.metric == RANKING_METRIC["deep"] for change in changes):
        return section
    text = "One judge graded each report, so how far another would move the scores cannot be computed."
    remedy = "Score again with a second --judge, from another family of models."
    if len(report_judges) > 1:
        remedy = "If these are verdicts on the same answers, give them the same `system` or file name, and score again."
    missing = "the effect of another judge (a second --judge)"
    one_judge = Finding(level="unknown", check="one-judge", text=text, next=remedy, not_computed=missing)
    return section.replace(findings=(*section.findings, one_judge))


def _gradings_by_judge(systems: Sequence[AuditedSystem], kind: TaskKind) -> dict[str, Grading]:
    judges = judges_of(systems, kind)
    gradings: dict[str, Grading] = {}
    if kind in ("wide", "short") and judges and RULES_ALONE not in judges:
        gradings[RULES_ALONE] = {system.name: _graded_by_rules(system, kind) for system in systems}
    for judge in judges:
        gradings[judge] = {system.name: _graded_by_judge(system, kind, judge) for system in systems}
    return gradings


def _graded_by_judge(system: AuditedSystem, kind: TaskKind, judge: str) -> dict[AnswerId, AnswerGrading]:
    return {
        answer_id: AnswerGrading(answer.score(judge), answer.judged_met(judge) if judge in answer.passes else {})
        for answer_id, answer in system.of_kind(kind).items()
        if judge in answer.scores
    }


def _graded_by_rules(system: AuditedSystem, kind: TaskKind) -> dict[AnswerId, AnswerGrading]:
    return {
        answer_id: AnswerGrading((answer.grade.rule_metrics or answer.grade.metrics)[RANKING_METRIC[kind]], {})
        for answer_id, answer in system.of_kind(kind).items()
    }


def compare_folders(before: Sequence[AuditedSystem], after: Sequence[AuditedSystem], names: tuple[str, str]) -> Section:
    """Compare the systems of two results folders, called `names`, on the answers whose text is the same in both."""
    pairs = _pair_systems(before, after)
    if not pairs:
        remedy = "Score the same answers, under the same names, into both."
        raise InputError(f"{names[0]} and {names[1]} have no system in common", remedy=remedy)
    changes = []
    findings = []
    rewritten = 0
    for kind, metric in RANKING_METRIC.items():
        old, new, left_out = _same_answers(pairs, kind)
        rewritten += left_out
        level = look_level([system.tally for pair in pairs for system in pair], metric)
        if change := measure_change(names, metric, old, new, _subject_lookup(before, kind), level):
            changes.append(change)
            findings.append(_signature_finding(pairs, kind))
    if not changes:
        remedy = "To compare different answers, use `transect compare`."
        raise InputError(f"{names[0]} and {names[1]} have no graded answer in common", remedy=remedy)
    if rewritten:
        text = f"Left out: {count(rewritten, 'answer')} whose text differs between the two folders."
        findings.append(Finding(level="caution", check="answers-differ", text=text))
    findings += _pairing_findings([*before, *after], pairs)
    title = f"The same answers in {names[0]} and {names[1]}"
    section = change_section(f"change:{names[0]}", title, changes, short_questions(before))
    return section.replace(findings=(*findings, *section.findings))


def _pair_systems(before: Sequence[AuditedSystem], after: Sequence[AuditedSystem]) -> list[_SystemPair]:
    if len(before) == len(after) == 1:  # a system is named after its verdicts file, so its two names may differ
        return [(before[0], after[0])]
    by_name = {system.name: system for system in after}
    return [(system, by_name[system.name]) for system in before if system.name in by_name]


def _same_answers(pairs: Sequence[_SystemPair], kind: TaskKind) -> tuple[Grading, Grading, int]:
    """Both gradings of the answers whose text is the same, and the number of answers whose text differs."""
    old, new = {}, {}
    rewritten = 0
    for first, second in pairs:
        graded_first, graded_second = _graded_by_panel(first, kind), _graded_by_panel(second, kind)
        in_both = [answer_id for answer_id in graded_first if answer_id in graded_second]
        same = [answer_id for answer_id in in_both if _same_text(first, second, answer_id)]
        rewritten += len(in_both) - len(same)
        old[first.name] = {answer_id: graded_first[answer_id] for answer_id in same}
        new[first.name] = {answer_id: graded_second[answer_id] for answer_id in same}
    return old, new, rewritten


def _same_text(first: AuditedSystem, second: AuditedSystem, answer_id: AnswerId) -> bool:
    """An answer that was scored from verdicts alone has no hash, and is assumed to be the same."""
    hashes = {system.answers[answer_id].grade.answer_hash for system in (first, second)}
    return len(hashes - {""}) < 2


def _graded_by_panel(system: AuditedSystem, kind: TaskKind) -> dict[AnswerId, AnswerGrading]:
    answers = system.of_kind(kind)
    if not answers:
        return {}
    match kind:
        case "deep":
            verdicts = {answer_id: answer.judged_met() for answer_id, answer in answers.items()}
        case "wide":
            verdicts = {AnswerId.of(grade): _cell_verdicts(grade) for grade in system.full_grades(kind)}
        case "short":
            verdicts = {AnswerId.of(grade): _short_verdict(grade) for grade in system.full_grades(kind)}
        case _:
            assert_never(kind)
    return {answer_id: AnswerGrading(answers[answer_id].score(), verdicts[answer_id]) for answer_id in verdicts}


def _cell_verdicts(grade: Grade) -> dict[str, float]:
    """Keyed "HASH:COLUMN" by the cells' texts, since two copies of a gold table may order its rows differently."""
    return {
        f"{digest(repr((cell.gold, cell.answer)))}:{cell.column}": float(cell.status == "right")
        for cell in grade.verdicts
        if isinstance(cell, CellVerdict) and needs_judgement(cell) and not cell.person
    }


def _short_verdict(grade: Grade) -> dict[str, float]:
    whole, _ = answer_verdicts(grade)
    return {"answer": grade.metrics["accuracy"]} if whole and needs_judgement(whole) and not whole.person else {}


def _signature_finding(pairs: Sequence[_SystemPair], kind: TaskKind) -> Finding:
    differences: dict[str, tuple[str, str]] = {}
    for first, second in pairs:
        differences |= signature_differences(first.signature, second.signature, kind)
    if not differences and any("" in first.signature.panel(kind) for first, _ in pairs):
        text = "The saved verdicts name no judge, so the signatures cannot tell these two gradings apart."
        return Finding(level="caution", check="differs", text=text, next="Give each verdict a `judge` field.")
    if not differences:
        text = f"The {kind} signatures are equal, so any change is the judge's own noise or a person's correction."
        return Finding(level="ok", check="differs", text=text)
    listed = "; ".join(f"{name} ({one} against {other})" for name, (one, other) in differences.items())
    if "bench" in differences or len(differences) > 1:
        remedy = "To find the cause, change one thing at a time."
        return Finding(level="caution", check="differs", text=f"The {kind} signatures differ in {listed}.", next=remedy)
    return Finding(level="ok", check="differs", text=f"The {kind} signatures differ only in {listed}.")


def _pairing_findings(systems: Sequence[AuditedSystem], pairs: Sequence[_SystemPair]) -> Iterator[Finding]:
    if unpaired := [system.name for system in systems if not any(system in pair for pair in pairs)]:
        text = f"Left out, because only one of the two folders has them: {first_few(unpaired)}."
        yield Finding(level="caution", check="unpaired", text=text)
    first, second = pairs[0]
    if first.name != second.name and not (first.answer_info and second.answer_info):
        text = (
            f"{first.name} and {second.name} are taken to be the same answers. Without their text, that is unchecked."
        )
        remedy = "If they are two systems, use `transect compare`."
        yield Finding(level="caution", check="answers-unseen", text=text, next=remedy)


def _subject_lookup(systems: Sequence[AuditedSystem], kind: TaskKind) -> SubjectLookup:
    @cache
    def criteria_of(task_id: str) -> dict[str, VerdictSubject]:
        for system in systems:
            if task_id in system.saved.scoring.facets and (rubric := system.rubric(task_id)):
                return _criterion_subjects(rubric)
        return {}

    def criterion(task_id: str, criterion_id: str) -> VerdictSubject:
        return criteria_of(task_id).get(criterion_id, VerdictSubject(criterion_id, "criteria"))

    def column(task_id: str, key: str) -> VerdictSubject:
        return VerdictSubject(key.partition(":")[2], "cells")

    match kind:
        case "deep":
            return criterion
        case "wide":
            return column
        case "short":
            return lambda task_id, key: VerdictSubject("the answer", "short answers")
        case _:
            assert_never(kind)


def _criterion_subjects(rubric: Rubric) -> dict[str, VerdictSubject]:
    score_per_weight = (rubric.link.slope if rubric.link else 1) / (positive_weight(rubric.criteria) or 1)
    return {
        criterion.id: VerdictSubject(
            name=f"{criterion.id}: {criterion.text}",
            group=(criterion.axis or "criteria") + (NEGATIVE_GROUP_SUFFIX if criterion.weight < 0 else ""),
            score_effect=criterion.weight * score_per_weight,
        )
        for criterion in rubric.criteria
    }
