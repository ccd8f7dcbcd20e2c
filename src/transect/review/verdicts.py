"""The blind sheet on which a person labels sampled criteria and cells, and how its labels are recorded."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, assert_never

from transect.audit.saved_grades import AuditedSystem, results_root, unsealed_benchmark
from transect.cells.match.numbers import DEFAULT_TOLERANCE
from transect.cells.values import yes_no_words
from transect.errors import InputError
from transect.records import AnswerId, Column, Rubric, ShortAnswer, Table
from transect.review.sheet import (
    ITEM,
    LABEL,
    NOTE,
    PageQuestion,
    Sheet,
    read_choices,
    read_notes,
    with_attachment_names,
)
from transect.score.graders.base import reply_text
from transect.store.journal import Journal
from transect.store.label_criteria import LabelCriteria
from transect.store.labels import AnswerSnapshot, SampleItem, SheetLabel, read_corrections, read_samples
from transect.store.lock import locked
from transect.store.results import CORRECTIONS

_HEADER = (ITEM, LABEL, NOTE, "ask", "gold", "answer", "prompt")
_INSTRUCTION = "Write yes or no"
_LAYOUT_QUESTIONS = {
    "table": "The gold has these columns. Does the reply give this table as its answer, or as a part of it?",
    "header": "The answer's column has this header, or starts with these values. Is it the gold's column?",
    "key": "In the column “{column}”, which identifies a row, does the answer name the same thing as the gold?",
}


class _ShownItem(NamedTuple):
    """What a person sees of one criterion or cell."""

    sheet_question: str
    page_question: PageQuestion
    gold: str
    answer: str


def verdict_sheet(answers: Sequence[AnswerSnapshot], systems: Sequence[AuditedSystem], warning: str = "") -> Sheet:
    """A row for each item that was drawn from `answers`, in their order. It names no system and shows no verdict."""
    reports = _report_texts(answers, systems)
    tasks = {system.name: unsealed_benchmark(system, "A sheet").by_id for system in systems}
    rows = {}  # by item, since the same two cell texts may have been drawn for several systems
    questions, attachments = {}, {}
    items = [(answer, item) for answer in answers for item in _drawn_items(answer)]
    items += [(answer, item) for answer in answers for item in answer.layout_items]
    for answer, item in items:
        task = tasks[answer.system][answer.task_id]
        match task.gold:
            case Rubric():
                shown = _shown_criterion(task.gold, item, reports.get((answer.system, AnswerId.of(answer)), ""))
            case Table():
                shown = _shown_layout(item) if item in answer.layout_items else _shown_cell(task.gold, item)
            case ShortAnswer():
                shown = _shown_short_answer(task.gold, item)
            case _:
                assert_never(task.gold)
        questions[item.item] = shown.page_question
        attachments[item.item] = task.attachments
        rows[item.item] = {
            ITEM: item.item,
            LABEL: "",
            NOTE: "",
            "ask": f"{shown.sheet_question} {_INSTRUCTION}.",
            "gold": shown.gold,
            "answer": shown.answer,
            "prompt": with_attachment_names(task.full_request, task.attachments),
        }
    return Sheet(_HEADER, list(rows.values()), ("yes", "no"), questions, warning, attachments)


def _drawn_items(answer: AnswerSnapshot) -> Iterator[SampleItem]:
    return (item for unit in answer.picks for item in unit.asks)


def _report_texts(
    answers: Sequence[AnswerSnapshot], systems: Sequence[AuditedSystem]
) -> dict[tuple[str, AnswerId], str]:
    wanted = {(answer.system, AnswerId.of(answer)) for answer in answers if answer.kind == "deep"}
    return {
        (system.name, AnswerId.of(answer)): reply_text(answer)
        for system in systems
        for answer in system.saved.answers()
        if (system.name, AnswerId.of(answer)) in wanted
    }


def _shown_criterion(rubric: Rubric, item: SampleItem, report: str) -> _ShownItem:
    criterion = next(criterion for criterion in rubric.criteria if criterion.id == item.criterion_id)
    if criterion.weight < 0:
        in_sheet = "Does the answer make the mistake described under gold?"
        on_page = PageQuestion("negative", "Does the report make this mistake?")
    else:
        in_sheet = "Does the answer do what is described under gold?"
        on_page = PageQuestion("positive", "Does the report do this?")
    return _ShownItem(in_sheet, on_page, criterion.text, report)


def _shown_short_answer(gold: ShortAnswer, item: SampleItem) -> _ShownItem:
    assert item.doubt
    wanted = "the same as the gold" if gold.form == "value" else "every item of the gold, and no other"
    sentences = [f"Is the final answer {wanted}? Several guesses are wrong."]
    sentences += [f"Also right for “{value}”: {'; '.join(aliases)}." for value, aliases in gold.aliases.items()]
    if gold.tolerance is not None:
        sentences.append(f"Numbers may differ by {100 * gold.tolerance:g}%.")
    question = " ".join(sentences)
    return _ShownItem(question, PageQuestion("answer", question), item.doubt.gold, item.doubt.answer)


def _shown_cell(table: Table, item: SampleItem) -> _ShownItem:
    assert item.doubt
    column = table.columns[table.names.index(item.doubt.column)]
    question = f"In the row “{item.member}”, column “{column.name}”, does the answer mean the same as the gold?"
    on_page = PageQuestion("cell", question, " ".join(_allowances(column, item)))
    return _ShownItem(f"{question} {on_page.allowances}".strip(), on_page, item.doubt.gold, item.doubt.answer)


def _shown_layout(item: SampleItem) -> _ShownItem:
    assert item.doubt
    question = _LAYOUT_QUESTIONS[item.doubt.about].format(column=item.doubt.column)
    return _ShownItem(question, PageQuestion("layout", question), item.doubt.gold, item.doubt.answer)


def _allowances(column: Column, item: SampleItem) -> Iterator[str]:
    """What the scorer accepts in this cell, so that the person applies the same standard."""
    assert item.doubt
    if item.aliases:
        yield f"Also right: {'; '.join(item.aliases)}."
    tolerance = DEFAULT_TOLERANCE if column.tolerance is None else column.tolerance
    if tolerance and item.doubt.about == "cell" and item.kind == "number":
        yield f"Numbers may differ by {100 * tolerance:g}%."
    if column.days:
        yield f"Dates may differ by {column.days} days."
    if column.host_only:
        yield "Only the host of a URL counts."
    if column.contains:
        yield "Any part of the gold counts."
    if column.instruction:
        yield column.instruction


def read_labels(folder: Path, path: Path, by: str) -> list[SheetLabel]:
    """The labels that the person `by` put in a sheet drawn from `folder`. Any bad row raises an error that names it."""
    drawn = _asked_items(folder)
    labels = []
    for item_id, (value, note) in read_choices(path, drawn, yes_no_words("label"), _INSTRUCTION).items():
        answer, item = drawn[item_id]
        labels.append(
            SheetLabel(
                task_id=answer.task_id,
                system=answer.system,
                repeat=answer.repeat,
                answer_hash=answer.answer_hash,
                criterion_id=item.criterion_id,
                doubt=item.doubt,
                value=value,
                by=by,
                note=note,
                item=item_id,
            )
        )
    return LabelCriteria(results_root(folder)).with_hashes(labels)


def verdict_notes(folder: Path, path: Path) -> list[str]:
    """The notes in a filled sheet, with or without a label, each with what it is about."""
    subjects = {}
    for item_id, (answer, item) in _asked_items(folder).items():
        parts = (item.member, item.doubt.column or item.doubt.about) if item.doubt else (item.criterion_id,)
        subjects[item_id] = ", ".join(filter(None, (answer.system, answer.task_id, *parts)))
    return list(read_notes(path, subjects))


def _asked_items(folder: Path) -> dict[str, tuple[AnswerSnapshot, SampleItem]]:
    samples = read_samples(results_root(folder))
    if not samples:
        raise InputError("no sample was drawn from here", path=folder, remedy="Draw one with `transect audit sample`.")
    answers = (answer for sample in samples for answer in sample.answers)
    return {item.item: (answer, item) for answer in answers for item in (*_drawn_items(answer), *answer.layout_items)}


def record_labels(folder: Path, labels: Sequence[SheetLabel]) -> int:
    """Append the labels that are new or changed to DIR/corrections.jsonl, and return how many those are."""
    root = results_root(folder)
    with locked(root):
        earlier = LabelCriteria(root).with_hashes(read_corrections(root))
        recorded = {(label.item, label.by): label for label in earlier}
        new = [label for label in labels if recorded.get((label.item, label.by)) != label]
        with Journal(root / CORRECTIONS) as journal:
            for label in new:
                journal.append(label)
    return len(new)
