"""Sets two gradings of the same answers side by side: two judges of one folder, or two folders."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

from transect.audit.findings import Finding, Section
from transect.audit.judge_change.measure import (
    Change,
    Describe,
    Mark,
    Part,
    change_findings,
    change_tables,
    measure_change,
)
from transect.audit.saved_grades import RULES, Graded, Key, is_open, judges_of
from transect.display import count, some
from transect.errors import InputError
from transect.kinds import RANKING_METRIC, differences
from transect.records import CellVerdict, TaskKind, digest


def change_of_judge(systems: Sequence[Graded]) -> Section:
    """Each of a folder's judges against each other one. For tables, the rules alone count as one more."""
    changes = []
    for kind, metric in RANKING_METRIC.items():
        views = {judge: {s.name: _by_judge(s, kind, judge) for s in systems} for judge in judges_of(systems, kind)}
        if kind == "wide" and views and RULES not in views:
            views = {RULES: {system.name: _by_rules(system) for system in systems}} | views
        for first, second in combinations(views, 2):
            changes.append(
                measure_change((first, second), metric, views[first], views[second], _describer(systems, kind))
            )
    section = _section("judges-change", "A change of judge", [change for change in changes if change])
    judges = judges_of(systems, "deep")
    if not judges or any(change and change.metric == RANKING_METRIC["deep"] for change in changes):
        return section
    text = "One judge graded each report, so how far another would move the scores cannot be computed."
    remedy = "Score again with a second --judge, from another family of models."
    if len(judges) > 1:
        remedy = "If these are verdicts on the same answers, give them the same `system` or file name, and score again."
    lone = Finding(level="unknown", check="one-judge", text=text, next=remedy)
    return section.replace(findings=(*section.findings, lone))


def change_of_folder(before: Sequence[Graded], after: Sequence[Graded], names: tuple[str, str]) -> Section:
    """Answers count only where both folders graded the very same text."""
    others = {system.name: system for system in after}
    twins = [(system, others[system.name]) for system in before if system.name in others]
    if len(before) == len(after) == 1:  # verdict files name their systems, so one system may go by two names
        twins = [(before[0], after[0])]
    if not twins:
        remedy = "Score the same answers, under the same names, into both."
        raise InputError(f"{names[0]} and {names[1]} have no system in common", remedy=remedy)
    changes, findings, rewritten = [], [], 0
    for kind, metric in RANKING_METRIC.items():
        old: dict[str, dict[Key, Mark]] = {}
        new: dict[str, dict[Key, Mark]] = {}
        for first, second in twins:
            was, now = _whole(first, kind), _whole(second, kind)
            both = [key for key in was if key in now]
            same = [key for key in both if _same_answer(first, second, key)]
            rewritten += len(both) - len(same)
            old[first.name], new[first.name] = ({key: side[key] for key in same} for side in (was, now))
        if change := measure_change(names, metric, old, new, _describer(before, kind)):
            changes.append(change)
            findings.append(_what_differs(twins, kind))
    if not changes:
        remedy = "To compare different answers, use `transect compare`."
        raise InputError(f"{names[0]} and {names[1]} have no graded answer in common", remedy=remedy)
    if rewritten:
        text = f"Left out: {count(rewritten, 'answer')} whose text differs between the two folders."
        findings.append(Finding(level="caution", check="answers-differ", text=text))
    if alone := [system.name for system in (*before, *after) if not any(system in twin for twin in twins)]:
        text = f"Left out, being in only one of the two folders: {some(alone)}."
        findings.append(Finding(level="caution", check="unpaired", text=text))
    first, second = twins[0]
    if first.name != second.name and not (first.authors and second.authors):
        text = f"{first.name} and {second.name} are taken to be the same answers: without their text, nothing shows it."
        remedy = "If they are two systems, use `transect compare`."
        findings.append(Finding(level="caution", check="answers-unseen", text=text, next=remedy))
    section = _section(f"change:{names[0]}", f"The same answers in {names[0]} and {names[1]}", changes)
    return section.replace(findings=(*findings, *section.findings))


def _section(name: str, title: str, changes: Sequence[Change]) -> Section:
    return Section(
        name=name,
        title=title,
        findings=tuple(finding for change in changes for finding in change_findings(change)),
        tables=tuple(table for change in changes for table in change_tables(change)),
        figures={"changes": [change.model_dump(mode="json") for change in changes]},
    )


def _what_differs(twins: Sequence[tuple[Graded, Graded]], kind: TaskKind) -> Finding:
    found = {name: pair for a, b in twins for name, pair in differences(a.signature, b.signature, kind).items()}
    listed = "; ".join(f"{name} ({one} against {other})" for name, (one, other) in found.items())
    if not found and any("" in system.signature.panel(kind) for system, _ in twins):
        text = "The saved verdicts name no judge, so the signatures cannot tell these two gradings apart."
        return Finding(level="caution", check="differs", text=text, next="Give each verdict a `judge` field.")
    if not found:
        text = f"The {kind} signatures are equal, so any change is the judge's own noise or a person's correction."
        return Finding(level="ok", check="differs", text=text)
    if "bench" in found or len(found) > 1:
        text = f"The {kind} signatures differ in {listed}."
        return Finding(
            level="caution", check="differs", text=text, next="To find the cause, change one thing at a time."
        )
    return Finding(level="ok", check="differs", text=f"The {kind} signatures differ only in {listed}.")


def _same_answer(first: Graded, second: Graded, key: Key) -> bool:
    hashes = {system.marks[key].grade.answer_hash for system in (first, second)}
    return len(hashes - {""}) < 2


def _by_judge(system: Graded, kind: TaskKind, judge: str) -> dict[Key, Mark]:
    marks = system.of_kind(kind).items()
    return {
        key: Mark(m.score(judge), m.met(judge) if judge in m.passes else {}) for key, m in marks if judge in m.scores
    }


def _by_rules(system: Graded) -> dict[Key, Mark]:
    grades = {key: mark.grade for key, mark in system.of_kind("wide").items()}
    return {key: Mark((grade.rule_metrics or grade.metrics)["row_f1"], {}) for key, grade in grades.items()}


def _whole(system: Graded, kind: TaskKind) -> dict[Key, Mark]:
    marks = system.of_kind(kind)
    if kind == "deep" or not marks:
        return {key: Mark(mark.score(), mark.met()) for key, mark in marks.items()}
    found = {}
    for grade in system.table_grades():
        cells = (cell for cell in grade.verdicts if isinstance(cell, CellVerdict) and is_open(cell) and not cell.person)
        # By their texts, since two copies of one gold table may hold its rows in different orders.
        verdicts = {
            f"{digest(repr((cell.gold, cell.answer)))}:{cell.column}": float(cell.status == "right") for cell in cells
        }
        found[grade.task_id, grade.repeat] = Mark(marks[grade.task_id, grade.repeat].score(), verdicts)
    return found


def _describer(systems: Sequence[Graded], kind: TaskKind) -> Describe:
    @cache
    def parts(task: str) -> dict[str, Part]:
        rubric = next((found for s in systems if task in s.saved.scoring.facets and (found := s.rubric(task))), None)
        if rubric is None:
            return {}
        scale = (rubric.link.slope if rubric.link else 1) / (sum(max(c.weight, 0) for c in rubric.criteria) or 1)
        groups = {c.id: (c.axis or "criteria") + (" (faults)" if c.weight < 0 else "") for c in rubric.criteria}
        return {c.id: Part(f"{c.id}: {c.text}", groups[c.id], c.weight * scale) for c in rubric.criteria}

    def describe(task: str, item: str) -> Part:
        return (
            Part(item.partition(":")[2], "cells") if kind == "wide" else parts(task).get(item, Part(item, "criteria"))
        )

    return describe
