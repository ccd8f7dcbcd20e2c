"""Draw a blind random sample of verdicts for a person, and take the filled sheet back.

Tasks are drawn first, the same for every system, so that differences are paired. Then come a few verdicts of one answer
to each, so that a report is read once for several labels.
"""

import random
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.audit.saved_grades import RULES, Graded, Marked, is_open, load_graded, open_benchmark, results_root
from transect.cells.compare import DEFAULT_TOLERANCE
from transect.display import some
from transect.errors import InputError
from transect.files.atomic import replacing
from transect.records import CellVerdict, Doubt, Grade, Rubric, Table, Task
from transect.review.sheet import ITEM, LABEL, NOTE, Sheet, opaque, read_choices
from transect.score.graders.rules import report_text
from transect.stats.ppi import FEWEST_LABELS, FEWEST_TASKS, draw
from transect.store.journal import Journal
from transect.store.labels import SAMPLES, Ask, Draw, Frame, Pick, SheetLabel, read_corrections, read_draws
from transect.store.lock import locked
from transect.store.results import CORRECTIONS

_PER_ANSWER, _ENOUGH_TASKS = 4, 30
_CHOICES = dict.fromkeys(("yes", "y", "true", "1", "met", "same", "match"), True)
_CHOICES |= dict.fromkeys(("no", "n", "false", "0", "unmet", "not met", "different"), False)


class Candidate(NamedTuple):
    frame: Frame
    asks: list[tuple[Ask, ...]]  # for each of its steps


def draw_sample(
    folder: Path, size: int, seed: int = 0, only: Sequence[str] = (), deliver: Callable[[Sheet], None] | None = None
) -> Sheet:
    """Draw about `size` rows and save the design. `deliver` gets the sheet first: if it fails, nothing is saved."""
    root, systems = results_root(folder), load_graded(folder, only)
    with locked(root):
        salt = f"{seed}/{len(read_draws(root))}"  # a second sample must be independent of the first
        rng = random.Random(salt)
        candidates = [candidate for system in systems for candidate in _candidates(system)]
        frames = [candidate.frame for candidate in candidates]
        open_tasks = {(c.frame.kind, c.frame.task_id) for c in candidates if c.asks}
        if not open_tasks:
            remedy = "Score the answers themselves, with a judge or saved verdicts for reports."
            raise InputError("there is no verdict here that a person could check", path=folder, remedy=remedy)
        for kind in sorted({kind for kind, _ in open_tasks}):
            members = [index for index, candidate in enumerate(candidates) if candidate.frame.kind == kind]
            share = sum(of == kind for of, _ in open_tasks) / len(open_tasks)
            for at, chances in choose([candidates[index] for index in members], size * share, rng).items():
                frame, asks = candidates[members[at]]
                picks = (Pick(index=i, chance=p, asks=_named(asks[i], frame, salt)) for i, p in sorted(chances.items()))
                frames[members[at]] = frame.replace(picks=tuple(picks))
        sheet = _sheet(frames, systems, rng)._replace(warning=_too_thin(frames))
        # A sheet without its design could be filled in and never read back, so the design is written first.
        with replacing(root / SAMPLES) as draft:
            if (root / SAMPLES).exists():
                shutil.copyfile(root / SAMPLES, draft)
            with Journal(draft) as journal:
                journal.append(Draw(seed=seed, answers=tuple(frames)))
            if deliver:
                deliver(sheet)
    return sheet


def choose(candidates: Sequence[Candidate], size: float, rng: random.Random) -> dict[int, dict[int, float]]:
    """For each answer drawn, its verdicts drawn, each with the chance that it had over all stages."""
    tasks: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (frame, asks) in enumerate(candidates):
        if asks:
            tasks[frame.task_id][frame.system].append(index)
    pools = [
        (len(candidates[i].asks), sum(map(len, candidates[i].asks)) / len(repeats))
        for task in tasks.values()
        for repeats in task.values()
        for i in repeats
    ]

    def tasks_needed(each: int) -> float:
        return len(tasks) * size / sum(rows * min(each / steps, 1) for steps, rows in pools)

    each, most = 1, max(steps for steps, _ in pools)
    while each < most and (
        tasks_needed(each) > len(tasks) or (each < _PER_ANSWER and tasks_needed(each + 1) >= _ENOUGH_TASKS)
    ):
        each += 1
    chosen = rng.sample(sorted(tasks), min(max(round(tasks_needed(each)), 1), len(tasks)))
    found = {}
    for repeats in (repeats for task in chosen for repeats in tasks[task].values()):
        index, reach = rng.choice(repeats), len(chosen) / len(tasks) / len(repeats)
        found[index] = {
            item: reach * chance for item, chance in draw(candidates[index].frame.judged, each, rng).items()
        }
    return found


def read_labels(folder: Path, path: Path, by: str) -> list[SheetLabel]:
    """The labels of a filled sheet. A row at fault is named, and then none is returned."""
    draws = read_draws(results_root(folder))
    if not draws:
        raise InputError("no sample was drawn from here", path=folder, remedy="Draw one with `transect audit sample`.")
    asked = {ask.item: (frame, ask) for d in draws for frame in d.answers for pick in frame.picks for ask in pick.asks}
    labels = []
    for item, (value, note) in read_choices(path, asked, _CHOICES, "Write yes or no").items():
        frame, ask = asked[item]
        where = frame.model_dump(include={"task_id", "system", "repeat", "answer_hash"})
        labels.append(
            SheetLabel(
                **where, criterion_id=ask.criterion_id, doubt=ask.doubt, value=value, by=by, note=note, item=item
            )
        )
    return labels


def record_labels(folder: Path, labels: Sequence[SheetLabel]) -> int:
    """Append to DIR/corrections.jsonl those that are new or changed, and count them."""
    root = results_root(folder)
    with locked(root):
        known = {(label.item, label.by): label for label in read_corrections(root)}
        fresh = [label for label in labels if known.get((label.item, label.by)) != label]
        with Journal(root / CORRECTIONS) as journal:
            for label in fresh:
                journal.append(label)
    return len(fresh)


def report_steps(rubric: Rubric, said: dict[str, bool]) -> tuple[float, tuple[float, ...], tuple[int, ...]]:
    """A report's score before the clamp, what overturning each verdict would add, and which criteria are faults."""
    intercept, slope = (rubric.link.intercept, rubric.link.slope) if rubric.link else (0, 1)
    unit = slope / (sum(max(criterion.weight, 0) for criterion in rubric.criteria) or float("inf"))
    merits = sum(said[criterion.id] for criterion in rubric.criteria if criterion.weight > 0)
    raw = intercept * bool(merits) + unit * sum(criterion.weight for criterion in rubric.criteria if said[criterion.id])
    steps = tuple(  # the first merit that is met brings a link's intercept with it
        round((unit * c.weight + intercept * (c.weight > 0 and merits == said[c.id])) * (-1 if said[c.id] else 1), 12)
        for c in rubric.criteria
    )
    return raw, steps, tuple(index for index, criterion in enumerate(rubric.criteria) if criterion.weight < 0)


def _candidates(system: Graded) -> Iterator[Candidate]:
    tasks = open_benchmark(system, "A sheet").by_id
    for key, mark in system.of_kind("deep").items():
        if key in system.authors:  # with verdicts alone there is nothing to read
            yield _report(system, tasks[key[0]], mark)
    for grade in system.table_grades():
        yield _table(system, tasks[grade.task_id], grade)


def _frame(system: Graded, task: Task, grade: Grade) -> Frame:
    score = system.marks[task.id, grade.repeat].score()
    return Frame(
        system=system.name,
        task_id=task.id,
        repeat=grade.repeat,
        kind=grade.kind,
        answer_hash=grade.answer_hash,
        task_hash=system.task_hash(task.id),
        score=score,
        raw=score,
    )


def _report(system: Graded, task: Task, mark: Marked) -> Candidate:
    assert isinstance(task.gold, Rubric)
    frame = _frame(system, task, mark.grade)
    if not mark.passes:
        return Candidate(frame, [])
    said = mark.people | mark.said()
    raw, steps, faults = report_steps(task.gold, said)
    asks: list[tuple[Ask, ...]] = [(Ask(item="", said=said[c.id], criterion_id=c.id),) for c in task.gold.criteria]
    return Candidate(frame.replace(raw=raw, steps=steps, faults=faults), asks)


def _table(system: Graded, task: Task, grade: Grade) -> Candidate:
    """A row is right only if all its cells are, so rows are drawn whole."""
    assert isinstance(task.gold, Table)
    rows: dict[int, list[CellVerdict]] = defaultdict(list)
    for cell in grade.verdicts:
        assert isinstance(cell, CellVerdict)
        rows[cell.row].append(cell)
    counted = 2 * len(rows) + len(grade.missing_rows) + len(grade.extra_rows)  # the gold's rows and the answer's
    unit = 2 / counted if rows and grade.stage != "entity" else 0
    raw = unit * sum(all(cell.status in ("right", "unscored") for cell in cells) for cells in rows.values())
    aliases = {(note.row, note.column): note.aliases for note in task.gold.notes if note.aliases}
    steps, asks = [], []
    for cells in rows.values():
        if open_cells := [cell for cell in cells if is_open(cell)]:
            lost = any(cell.status in ("wrong", "blank") and not is_open(cell) for cell in cells)
            right = all(cell.status == "right" for cell in open_cells)
            steps.append(0 if lost else -unit if right else unit)
            asks.append(tuple(_cell(cell, task.gold, aliases.get((cell.row, cell.column), ())) for cell in open_cells))
    return Candidate(_frame(system, task, grade).replace(raw=raw, steps=tuple(steps)), asks)


def _cell(cell: CellVerdict, table: Table, aliases: tuple[str, ...]) -> Ask:
    doubt = Doubt("key" if cell.column in table.key else "cell", cell.column, cell.gold, cell.answer)
    by = "" if cell.person else cell.by or RULES
    return Ask(item="", said=cell.status == "right", doubt=doubt, by=by, kind=cell.kind, aliases=aliases)


def _named(asks: Sequence[Ask], frame: Frame, salt: str) -> tuple[Ask, ...]:
    """A label on two texts holds for every system, so they share one item."""
    answer = (frame.system, frame.repeat, frame.answer_hash)
    return tuple(a.replace(item=opaque(salt, frame.task_id, a.doubt or (*answer, a.criterion_id))) for a in asks)


def _too_thin(frames: Sequence[Frame]) -> str:
    drawn: dict[str, list[str]] = defaultdict(list)
    for frame in frames:
        drawn[f"{frame.system} ({frame.kind})"] += [frame.task_id] * len(frame.picks)
    thin = [name for name, tasks in drawn.items() if len(tasks) < FEWEST_LABELS or len(set(tasks)) < FEWEST_TASKS]
    return (
        f"This sample will give no corrected score for {some(thin)}: that takes {FEWEST_LABELS} criteria or table rows "
        f"from {FEWEST_TASKS} tasks. If there are that many, raise --size or choose systems with --system."
        if thin
        else ""
    )


def _sheet(frames: Sequence[Frame], systems: Sequence[Graded], rng: random.Random) -> Sheet:
    drawn = [frame for frame in frames if frame.picks]
    rng.shuffle(drawn)  # so a sheet filled from the top is a random sample too
    wanted = {(frame.system, frame.task_id, frame.repeat) for frame in drawn if frame.kind == "deep"}
    reports = {
        key: report_text(answer)
        for system in systems
        for answer in system.saved.answers()
        if (key := (system.name, answer.task_id, answer.repeat)) in wanted
    }
    tasks = {system.name: open_benchmark(system, "A sheet").by_id for system in systems}
    rows = {}
    for frame in drawn:
        task = tasks[frame.system][frame.task_id]
        for ask in (ask for pick in frame.picks for ask in pick.asks):
            shown = _shown(task, ask, reports.get((frame.system, frame.task_id, frame.repeat), ""))
            rows[ask.item] = {ITEM: ask.item, LABEL: "", NOTE: ""} | shown | {"prompt": task.prompt}
    return Sheet((ITEM, LABEL, NOTE, "ask", "gold", "answer", "prompt"), list(rows.values()), ("yes", "no"))


def _shown(task: Task, ask: Ask, report: str) -> dict[str, str]:
    if isinstance(task.gold, Rubric):
        criterion = next(criterion for criterion in task.gold.criteria if criterion.id == ask.criterion_id)
        what = "make the mistake" if criterion.weight < 0 else "do what is"
        return {
            "ask": f"Does the answer {what} described under gold? Write yes or no.",
            "gold": criterion.text,
            "answer": report,
        }
    assert ask.doubt
    column = task.gold.columns[task.gold.names.index(ask.doubt.column)]
    allowed = [f"Also right: {'; '.join(ask.aliases)}."] if ask.aliases else []
    if ask.doubt.about == "cell" and ask.kind == "number":
        tolerance = DEFAULT_TOLERANCE if column.tolerance is None else column.tolerance
        allowed += [f"Numbers may differ by {100 * tolerance:g}%."] if tolerance else []
    allowed += [f"Dates may differ by {column.days} days."] if column.days else []
    allowed += ["Only the host of a URL counts."] if column.host_only else []
    allowed += ["Any part of the gold counts."] if column.contains else []
    question = f"In the column “{column.name}”, does the answer mean the same as the gold?"
    text = " ".join(filter(None, (question, *allowed, column.instruction, "Write yes or no.")))
    return {"ask": text, "gold": ask.doubt.gold, "answer": ask.doubt.answer}
