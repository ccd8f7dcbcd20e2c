"""Grading one task's answers from rules, saved verdicts and people's corrections. No model is called here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from transect.records import Answer, Doubt, Failure, Grade, Label, Rubric, Ruling, Table, Task, Verdict
from transect.rubrics.score import Sheet, grade_report
from transect.score.attribution import attribute_cells
from transect.score.citations import check_citations
from transect.store.journal import to_line
from transect.tables.extract import strip_reasoning
from transect.tables.grade import TableResult, grade_table, prepare

# Raise it with any change to the rules or the arithmetic that can move a score.
SCORER_VERSION = "1"


class Entry(NamedTuple):
    """One answer as it travels to a worker."""

    system: str
    repeat: int
    line: bytes | None  # the stored answer; None when only verdicts were given
    verdicts: Sequence[Verdict] = ()
    judges: Sequence[str] = ()  # all who gave this system saved verdicts

    def answer(self) -> Answer | None:
        return None if self.line is None else Answer.model_validate_json(self.line)


class Graded(NamedTuple):
    system: str
    failed: bool
    line: bytes


@dataclass(frozen=True)
class Bundle:
    """Some answers to one task: the unit of work, so that a gold table is prepared once for many answers."""

    task: Task
    entries: Sequence[Entry]
    labels: Sequence[Label] = ()
    details: bool = True  # keep each cell's and criterion's verdict

    def rulings(self) -> dict[Doubt, Ruling]:
        """People's decisions on pairs of texts, which hold for every system alike."""
        return {label.doubt: Ruling(label.value, label.by, label.note, True) for label in self.labels if label.doubt}

    def pack(self, entry: Entry, grade: Grade) -> Graded:
        if not self.details:
            grade = grade.replace(verdicts=(), extra_rows=(), missing_rows=(), headers={})
        return Graded(entry.system, grade.failure is not None, to_line(grade))


def grade_bundle(bundle: Bundle) -> list[Graded]:
    task = bundle.task
    if isinstance(task.gold, Rubric):
        return [bundle.pack(entry, report_grade(bundle, entry, entry.answer())) for entry in bundle.entries]
    prepared, rulings = prepare(task.gold), bundle.rulings()
    graded = []
    for entry in bundle.entries:
        answer = entry.answer()
        assert answer is not None
        graded.append(bundle.pack(entry, table_grade(task, answer, grade_table(prepared, answer.response, rulings))))
    return graded


def table_grade(task: Task, answer: Answer, result: TableResult) -> Grade:
    assert isinstance(task.gold, Table)
    return Grade(
        task_id=task.id,
        repeat=answer.repeat,
        kind="wide",
        metrics=result.metrics,
        bounds={name: pair for name, pair in result.bounds.items() if pair[0] != pair[1]},
        verdicts=attribute_cells(task.gold, result.verdicts, answer.trace) if answer.trace else result.verdicts,
        stage=result.stage,
        headers=result.headers,
        missing_rows=result.missing_rows,
        extra_rows=result.extra_rows,
        flags=(*answer.flags, *result.flags),
        answer_hash=answer.content_hash,
        stop=answer.stop,
        usage=answer.usage,
    )


def report_text(answer: Answer) -> str:
    return strip_reasoning(answer.response).strip()


def report_grade(
    bundle: Bundle, entry: Entry, answer: Answer | None, judged: Iterable[Verdict] = (), sheets: Iterable[Sheet] = ()
) -> Grade:
    """Grade a report from its saved verdicts, those just `judged` for `sheets`, and corrections."""
    task = bundle.task
    assert isinstance(task.gold, Rubric)
    begun = {verdict.judge for verdict in entry.verdicts}
    expected = [*sheets, *((judge, 0) for judge in entry.judges if judge not in begun)]
    verdicts = [*entry.verdicts, *judged]
    report = report_text(answer) if answer else ""
    empty = answer is not None and not report
    if empty:
        given = {(verdict.judge, verdict.pass_, verdict.criterion_id) for verdict in verdicts}
        every = {*expected, *((verdict.judge, verdict.pass_) for verdict in verdicts)} or {("", 0)}
        unmet = Verdict(task_id=task.id, repeat=entry.repeat, criterion_id="", met=False, flags=("empty-report",))
        verdicts += [
            unmet.replace(criterion_id=criterion.id, judge=judge, pass_=number, explanation="The report is empty.")
            for judge, number in every
            for criterion in task.gold.criteria
            if (judge, number, criterion.id) not in given
        ]
    grade = grade_report(task, [*verdicts, *_corrections(bundle, entry, answer)], entry.repeat, expected=expected)
    if grade.failure and not verdicts and not expected:
        message = "nothing grades this report: add --judge MODEL, or --verdicts FILE for a system of this name"
        failure = Failure(task_id=task.id, repeat=entry.repeat, stage="verdicts", kind="no-judge", message=message)
        grade = grade.replace(failure=failure)
    if answer is None:
        return grade
    return grade.replace(
        citations=check_citations(report, answer.trace) if answer.trace else (),
        flags=(*grade.flags, *answer.flags, *(["empty-report"] if empty else [])),
        answer_hash=answer.content_hash,
        stop=answer.stop,
        usage=answer.usage,
    )


def _corrections(bundle: Bundle, entry: Entry, answer: Answer | None) -> Iterable[Verdict]:
    current = ("", answer.content_hash if answer else "")
    latest: Mapping[str, Label] = {
        label.criterion_id: label
        for label in bundle.labels
        if label.criterion_id
        and (label.system, label.repeat) == (entry.system, entry.repeat)
        and label.answer_hash in current
    }
    for label in latest.values():
        yield Verdict(
            task_id=label.task_id,
            repeat=label.repeat,
            criterion_id=label.criterion_id,
            met=label.value,
            judge=label.by,
            person=True,
            explanation=label.note,
        )
