"""Draw a random sample of a results folder's verdicts, for a person to label.

The draw has three stages. First come tasks, the same for every system, so that differences are paired. Then one answer
of each system to each task. Then a few units of that answer, so that a report is read once for several labels. A unit
is a criterion, a table's row or a short answer. Each unit's probability is saved, because the corrected score needs it.
"""

import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.audit.saved_grades import (
    RULES_ALONE,
    AuditedAnswer,
    AuditedSystem,
    load_systems,
    needs_judgement,
    results_root,
    unsealed_benchmark,
)
from transect.display import first_few
from transect.errors import InputError
from transect.files.atomic import replacing
from transect.records import AnswerId, CellVerdict, Doubt, Grade, Rubric, Table, Task
from transect.review.sheet import Sheet, opaque_id
from transect.review.verdicts import verdict_sheet
from transect.rubrics.score import positive_weight
from transect.short_answers.grade import answer_verdicts
from transect.stats.ppi import MIN_LABELLED_TASKS, MIN_LABELS, draw
from transect.store.journal import Journal
from transect.store.labels import SAMPLES, AnswerSnapshot, Sample, SampleItem, SampleUnit, read_samples
from transect.store.lock import locked

_PREFERRED_UNITS_PER_ANSWER = 4
# More units are drawn from each answer only while the sample still covers enough tasks. Few are enough for reports,
# since each one more takes long to read. benchmarks/audit_simulations.py shows that the interval holds.
_ENOUGH_TASKS = 30
_ENOUGH_REPORTS = MIN_LABELLED_TASKS + 1
_MANY_REPORTS = 60


class DrawableAnswer(NamedTuple):
    """An answer, with the units that could be drawn from it."""

    snapshot: AnswerSnapshot
    units: list[tuple[SampleItem, ...]]  # the items of each unit, in the order of `snapshot.steps`
    layout_doubts: tuple[Doubt, ...] = ()


def draw_sample(
    folder: Path,
    size: int,
    seed: int = 0,
    only: Sequence[str] = (),
    deliver: Callable[[Sheet], None] | None = None,
    *,
    doubts: bool = False,
) -> Sheet:
    """Draw about `size` rows from all systems, or from `only` some, and add the sample to DIR/samples.jsonl.

    `deliver` is called with the sheet, to write it out. If it fails, the sample is not saved. With `doubts`, up to
    `size` further rows ask which table is the answer, and about unsure headers and unpaired keys.
    """
    root = results_root(folder)
    systems = load_systems(folder, only)
    with locked(root):
        salt = f"{seed}/{len(read_samples(root))}"  # a second sample must be independent of the first
        rng = random.Random(salt)
        answers = [answer for system in systems for answer in _drawable_answers(system)]
        if not any(answer.units or (doubts and answer.layout_doubts) for answer in answers):
            remedy = "Score the answers themselves, with a judge or saved verdicts for reports."
            raise InputError("there is no verdict here that a person could check", path=folder, remedy=remedy)
        snapshots = _draw_each_kind(answers, size, salt, rng)
        snapshots = _with_layout_items(snapshots, answers, size if doubts else 0, salt)
        drawn = [snapshot for snapshot in snapshots if snapshot.picks or snapshot.layout_items]
        rng.shuffle(drawn)  # so that a sheet that is filled only from the top is a random sample too
        warnings = (_small_sample_warning(snapshots), _much_reading_warning(drawn))
        sheet = verdict_sheet(drawn, systems, " ".join(filter(None, warnings)))
        # A sheet whose sample was not saved could be filled in and never read back, so the sample is written first.
        with replacing(root / SAMPLES) as draft:
            if (root / SAMPLES).exists():
                shutil.copyfile(root / SAMPLES, draft)
            with Journal(draft) as journal:
                journal.append(Sample(seed=seed, answers=tuple(snapshots)))
            if deliver:
                deliver(sheet)
    return sheet


def _draw_each_kind(
    answers: Sequence[DrawableAnswer], size: int, salt: str, rng: random.Random
) -> list[AnswerSnapshot]:
    """Every answer's snapshot, with what was drawn from it. The kinds share `size` by their numbers of tasks."""
    snapshots = [answer.snapshot for answer in answers]
    tasks = {(answer.snapshot.kind, answer.snapshot.task_id) for answer in answers if answer.units}
    for kind, tasks_of_kind in sorted(Counter(kind for kind, _ in tasks).items()):
        indexes = [index for index, snapshot in enumerate(snapshots) if snapshot.kind == kind]
        drawn = draw_units([answers[index] for index in indexes], size * (tasks_of_kind / len(tasks)), rng)
        for position, chances in drawn.items():
            snapshots[indexes[position]] = _with_picks(answers[indexes[position]], chances, salt)
    return snapshots


def draw_units(answers: Sequence[DrawableAnswer], size: float, rng: random.Random) -> dict[int, dict[int, float]]:
    """Draw units with about `size` items in all: answer index -> unit index -> its probability over all stages."""
    repeats: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))  # task -> system -> answers
    for index, answer in enumerate(answers):
        if answer.units:
            repeats[answer.snapshot.task_id][answer.snapshot.system].append(index)
    task_count, units_per_answer = _plan(answers, repeats, size)
    task_ids = rng.sample(sorted(repeats), task_count)
    drawn = {}
    for task_id in task_ids:
        for indexes in repeats[task_id].values():
            index = rng.choice(indexes)
            answer_chance = task_count / len(repeats) / len(indexes)
            unit_chances = draw(answers[index].snapshot.judged, units_per_answer, rng)
            drawn[index] = {unit: answer_chance * chance for unit, chance in unit_chances.items()}
    return drawn


def _plan(
    answers: Sequence[DrawableAnswer], repeats: Mapping[str, Mapping[str, list[int]]], size: float
) -> tuple[int, int]:
    """How many tasks to draw, and how many units from each answer, to get about `size` items."""
    sizes = [  # for each answer: its units, and its items times the probability that it is the repeat drawn
        (len(answers[index].units), sum(map(len, answers[index].units)) / len(indexes))
        for by_system in repeats.values()
        for indexes in by_system.values()
        for index in indexes
    ]

    def tasks_needed(units_per_answer: int) -> float:
        items_from_all_tasks = sum(items * min(units_per_answer / units, 1) for units, items in sizes)
        return len(repeats) * size / items_from_all_tasks

    enough_tasks = _ENOUGH_TASKS
    if any(answer.snapshot.kind == "deep" for answer in answers):
        # A sample that is too small for a corrected score has no use for more tasks.
        enough_tasks = _ENOUGH_REPORTS if tasks_needed(1) >= MIN_LABELS else 2
    units_per_answer = 1
    while units_per_answer < max(units for units, _ in sizes):
        too_few_tasks = tasks_needed(units_per_answer) > len(repeats)
        can_spare_tasks = tasks_needed(units_per_answer + 1) >= enough_tasks
        if not (too_few_tasks or (can_spare_tasks and units_per_answer < _PREFERRED_UNITS_PER_ANSWER)):
            break
        units_per_answer += 1
    return min(max(round(tasks_needed(units_per_answer)), 1), len(repeats)), units_per_answer


def _with_picks(answer: DrawableAnswer, chances: Mapping[int, float], salt: str) -> AnswerSnapshot:
    snapshot = answer.snapshot

    def with_id(item: SampleItem) -> SampleItem:
        # A label on two cell texts holds for every system, so their id does not depend on the answer.
        subject = item.doubt or (snapshot.system, snapshot.repeat, snapshot.answer_hash, item.criterion_id)
        return item.replace(item=opaque_id(salt, snapshot.task_id, subject))

    picks = [
        SampleUnit(index=index, chance=chance, asks=tuple(map(with_id, answer.units[index])))
        for index, chance in sorted(chances.items())
    ]
    return snapshot.replace(picks=tuple(picks))


def _with_layout_items(
    snapshots: Sequence[AnswerSnapshot], answers: Sequence[DrawableAnswer], most: int, salt: str
) -> list[AnswerSnapshot]:
    """The snapshots, with `most` of their doubts about layout at random. Those that decide whole columns come first."""
    doubts = [(index, doubt) for index, answer in enumerate(answers) for doubt in answer.layout_doubts]
    random.Random(salt).shuffle(doubts)
    changed = list(snapshots)
    for index, doubt in sorted(doubts, key=lambda each: each[1].about == "key")[:most]:
        item = SampleItem(item=opaque_id(salt, changed[index].task_id, doubt), said=False, doubt=doubt)
        changed[index] = changed[index].replace(layout_items=(*changed[index].layout_items, item))
    return changed


def _much_reading_warning(drawn: Sequence[AnswerSnapshot]) -> str:
    reports = sum(snapshot.kind == "deep" for snapshot in drawn)
    if reports <= _MANY_REPORTS:
        return ""
    return f"The reviewer has {reports:,} reports to read. Lower --size, or choose fewer systems with --system."


def _small_sample_warning(snapshots: Sequence[AnswerSnapshot]) -> str:
    drawn: dict[str, list[str]] = defaultdict(list)  # the task of each unit
    for snapshot in snapshots:
        drawn[f"{snapshot.system} ({snapshot.kind})"] += [snapshot.task_id] * len(snapshot.picks)
    too_few = [name for name, tasks in drawn.items() if len(tasks) < MIN_LABELS or len(set(tasks)) < MIN_LABELLED_TASKS]
    if not too_few:
        return ""
    return (
        f"This sample will give no corrected score for {first_few(too_few)}: that takes {MIN_LABELS} criteria, "
        f"table rows or short answers from {MIN_LABELLED_TASKS} tasks. If there are that many, raise --size or choose "
        "systems with --system."
    )


def _drawable_answers(system: AuditedSystem) -> Iterator[DrawableAnswer]:
    tasks = unsealed_benchmark(system, "A sheet").by_id
    for answer_id, answer in system.of_kind("deep").items():
        if answer_id in system.answer_info:  # with verdicts alone, there is no report to read
            yield _drawable_report(system, tasks[answer_id.task_id], answer)
    for grade in system.full_grades("wide"):
        yield _drawable_table(system, tasks[grade.task_id], grade)
    for grade in system.full_grades("short"):
        yield _drawable_short_answer(system, grade)


def _snapshot(system: AuditedSystem, grade: Grade) -> AnswerSnapshot:
    score = system.answers[AnswerId.of(grade)].score()
    return AnswerSnapshot(
        system=system.name,
        task_id=grade.task_id,
        repeat=grade.repeat,
        kind=grade.kind,
        answer_hash=grade.answer_hash,
        task_hash=system.task_hash(grade.task_id),
        score=score,
        raw=score,
    )


def _drawable_report(system: AuditedSystem, task: Task, answer: AuditedAnswer) -> DrawableAnswer:
    assert isinstance(task.gold, Rubric)
    snapshot = _snapshot(system, answer.grade)
    if not answer.passes:
        return DrawableAnswer(snapshot, [])
    met = answer.overrides | answer.majority()
    raw, steps, negative = report_steps(task.gold, met)
    units: list[tuple[SampleItem, ...]] = [
        (SampleItem(item="", said=met[criterion.id], criterion_id=criterion.id),) for criterion in task.gold.criteria
    ]
    return DrawableAnswer(snapshot.replace(raw=raw, steps=steps, faults=negative), units)


def report_steps(rubric: Rubric, met: Mapping[str, bool]) -> tuple[float, tuple[float, ...], tuple[int, ...]]:
    """A report's score before clamping, what overturning each verdict would add, and which criteria are negative."""
    intercept, slope = (rubric.link.intercept, rubric.link.slope) if rubric.link else (0, 1)
    possible = positive_weight(rubric.criteria)
    score_per_weight = slope / possible if possible else 0.0
    positives_met = sum(met[criterion.id] for criterion in rubric.criteria if criterion.weight > 0)
    earned = sum(criterion.weight for criterion in rubric.criteria if met[criterion.id])
    raw = intercept * bool(positives_met) + score_per_weight * earned
    steps = []
    for criterion in rubric.criteria:
        # A link's intercept is given once any positive criterion is met, so it comes and goes with the only one.
        decides_intercept = criterion.weight > 0 and positives_met == met[criterion.id]
        value = score_per_weight * criterion.weight + intercept * decides_intercept
        steps.append(round(-value if met[criterion.id] else value, 12))
    negative = tuple(index for index, criterion in enumerate(rubric.criteria) if criterion.weight < 0)
    return raw, tuple(steps), negative


def _drawable_short_answer(system: AuditedSystem, grade: Grade) -> DrawableAnswer:
    """The unit is the whole answer, unless it is the gold's own text or surely no attempt."""
    snapshot = _snapshot(system, grade)
    whole, _ = answer_verdicts(grade)
    if whole is None or not whole.answer:
        return DrawableAnswer(snapshot, [])
    said = whole.status == "right"  # of a panel, by its first judge
    snapshot = snapshot.replace(raw=float(said))
    if whole.sure and not whole.by and not needs_judgement(whole):
        return DrawableAnswer(snapshot, [])
    doubt = Doubt("answer", "", whole.gold, whole.answer)
    item = SampleItem(
        item="", said=said, doubt=doubt, by="" if whole.person else whole.by or RULES_ALONE, kind=whole.kind
    )
    return DrawableAnswer(snapshot.replace(steps=(-1.0 if said else 1.0,)), [(item,)])


def _drawable_table(system: AuditedSystem, task: Task, grade: Grade) -> DrawableAnswer:
    """A row is right only if all its cells are, so the unit is a whole row."""
    assert isinstance(task.gold, Table)
    rows: dict[int, list[CellVerdict]] = defaultdict(list)
    for cell in grade.verdicts:
        assert isinstance(cell, CellVerdict)
        rows[cell.row].append(cell)
    # Row-F1 is twice the right rows, over the gold's rows plus the answer's.
    gold_and_answer_rows = 2 * len(rows) + len(grade.missing_rows) + len(grade.extra_rows)
    score_per_row = 2 / gold_and_answer_rows if rows and grade.stage != "entity" else 0
    right_rows = sum(all(cell.status in ("right", "unscored") for cell in cells) for cells in rows.values())

    aliases = {(note.row, note.column): note.aliases for note in task.gold.notes if note.aliases}
    steps = []
    units = []
    for cells in rows.values():
        if items := tuple(_cell_item(cell, task.gold, aliases) for cell in cells if needs_judgement(cell)):
            steps.append(_row_step(cells, score_per_row))
            units.append(items)
    snapshot = _snapshot(system, grade).replace(raw=score_per_row * right_rows, steps=tuple(steps))
    return DrawableAnswer(snapshot, units, grade.layout_doubts)


def _row_step(cells: Sequence[CellVerdict], score_per_row: float) -> float:
    """What the score gains if a person overturns the verdict on this row."""
    if any(cell.status in ("wrong", "blank") and not needs_judgement(cell) for cell in cells):
        return 0  # the row stays wrong whatever the person says
    is_right = all(cell.status == "right" for cell in cells if needs_judgement(cell))
    return -score_per_row if is_right else score_per_row


def _cell_item(cell: CellVerdict, table: Table, aliases: Mapping[tuple[int, str], tuple[str, ...]]) -> SampleItem:
    return SampleItem(
        item="",
        said=cell.status == "right",
        doubt=Doubt("key" if cell.column in table.key else "cell", cell.column, cell.gold, cell.answer),
        by="" if cell.person else cell.by or RULES_ALONE,
        kind=cell.kind,
        aliases=aliases.get((cell.row, cell.column), ()),
        member=" / ".join(table.rows[cell.row][table.names.index(name)] for name in table.key),
    )
