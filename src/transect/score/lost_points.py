"""Group the points that system B loses, beside those that A loses, with what is new in B first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import NamedTuple

from transect.display import truncate
from transect.kinds import KINDS
from transect.records import Record, TaskKind
from transect.score.losses import Loss, losses
from transect.store.results import INPUTS, SavedSystem

_MAX_GROUPS = 20
_MAX_EXAMPLES = 3
_DIGITS = 12  # sums that differ only by rounding are equal
_QUOTING_GOLD = ("column", "criterion")  # groupings whose names come from the gold


class LossExample(Record):
    """A cell, row, criterion or whole answer that B lost points on. It is `new` if A lost them less often."""

    task_id: str
    subject: str
    gold: str
    answer: str
    new: bool

    def __str__(self) -> str:
        text = f"{self.task_id}: {truncate(self.subject)}" if self.subject else self.task_id
        if not self.gold:
            return text
        given = f"“{truncate(self.answer, 40)}”" if self.answer else "nothing"
        return f"{text}: {given} for “{truncate(self.gold, 40)}”"


class LossGroup(Record):
    """The points that A and B lose in one column, for one reason, or the like, as fractions of the mean score.

    `new` is the part of B's that is on cells, rows or criteria that A did not lose.
    """

    name: str
    a: float
    b: float
    new: float
    examples: tuple[LossExample, ...]


class LossGrouping(Record):
    """One way to group lost points. `by` is a key of the kind's `loss_groupings`, and `more` counts groups left out."""

    by: str
    title: str
    groups: tuple[LossGroup, ...]
    more: int


class LostPoints(Record):
    """Where the ranking metric is lost. The groups by "reason" add up to all that each system loses."""

    metric: str
    groupings: tuple[LossGrouping, ...]


class _Found(NamedTuple):
    new: float
    points: float
    task_id: str
    loss: Loss


@dataclass
class _Totals:
    a: float = 0.0
    b: list[_Found] = field(default_factory=list)


def lost_points(
    a: SavedSystem | None,
    b: SavedSystem,
    kind: TaskKind,
    tasks: Sequence[str],
    *,
    judges: Collection[str] = (),
    gold: bool = True,
) -> LostPoints:
    """The lost points on `tasks`, which both systems must have grades for. With no `a`, all of B's are new.

    Without `gold` there are no examples, and no groups by column or criterion.
    """
    of_a, of_b = _read_losses(a, tasks, judges) if a else {}, _read_losses(b, tasks, judges)
    totals: dict[str, dict[str, _Totals]] = defaultdict(lambda: defaultdict(_Totals))
    for task_id in tasks:
        for loss in of_a.get(task_id, ()):
            for by, name in loss.groups.items():
                totals[by][name].a += loss.weight / len(tasks)
        for loss, share_new in _with_share_new(of_a.get(task_id, []), of_b[task_id]):
            found = _Found(loss.weight * share_new / len(tasks), loss.weight / len(tasks), task_id, loss)
            for by, name in loss.groups.items():
                totals[by][name].b.append(found)
    groupings = [
        _grouping(by, title, totals[by], gold=gold)
        for by, title in KINDS[kind].loss_groupings.items()
        if by in totals and (gold or by not in _QUOTING_GOLD)
    ]
    return LostPoints(metric=KINDS[kind].ranking_metric, groupings=tuple(groupings))


def _read_losses(system: SavedSystem, tasks: Sequence[str], judges: Collection[str]) -> dict[str, list[Loss]]:
    """Each task's distinct losses, with their weights and frequencies as means over its repeats."""
    benchmark = system.benchmark() if (system.folder / INPUTS / "tasks.jsonl").is_file() else None
    sums: dict[str, dict[Hashable, Loss]] = {task_id: {} for task_id in tasks}
    repeats: Counter[str] = Counter()
    for grade in system.grades():
        if (of_task := sums.get(grade.task_id)) is None:
            continue
        repeats[grade.task_id] += 1
        for loss in losses(grade, benchmark.by_id.get(grade.task_id) if benchmark else None, judges):
            key = (loss.place, *loss.groups.values())
            if same := of_task.get(key):
                loss = same._replace(weight=same.weight + loss.weight, frequency=same.frequency + loss.frequency)
            of_task[key] = loss
    return {
        task_id: [
            loss._replace(weight=loss.weight / repeats[task_id], frequency=loss.frequency / repeats[task_id])
            for loss in of_task.values()
        ]
        for task_id, of_task in sums.items()
    }


def _with_share_new(of_a: Sequence[Loss], of_b: Sequence[Loss]) -> Iterator[tuple[Loss, float]]:
    """Each of B's losses on a task, with the share of it that A did not have. A cell is lost with its row or table."""
    in_a, in_b = _frequencies(of_a), _frequencies(of_b)
    for loss in of_b:
        before = sum(in_a.get(loss.place[:length], 0.0) for length in range(len(loss.place) + 1))
        yield loss, max(round(1 - before / in_b[loss.place], _DIGITS), 0.0)


def _frequencies(of_task: Sequence[Loss]) -> dict[tuple[str, ...], float]:
    """How often each place is lost, for whatever reason."""
    found: dict[tuple[str, ...], float] = defaultdict(float)
    for loss in of_task:
        found[loss.place] += loss.frequency
    return found


def _grouping(by: str, title: str, totals: Mapping[str, _Totals], *, gold: bool) -> LossGrouping:
    groups = [
        LossGroup(
            name=name,
            a=total.a,
            b=sum(found.points for found in total.b),
            new=sum(found.new for found in total.b),
            examples=_examples(total.b) if gold else (),
        )
        for name, total in totals.items()
    ]
    # Noise makes some losses new in every group, so among those the one that grew most comes first.
    groups.sort(key=lambda group: (not group.new, round(group.a - group.b, _DIGITS), -group.new, -group.b, group.name))
    return LossGrouping(by=by, title=title, groups=tuple(groups[:_MAX_GROUPS]), more=len(groups[_MAX_GROUPS:]))


def _examples(found: Sequence[_Found]) -> tuple[LossExample, ...]:
    """One loss from each of the tasks with the most new points in a group, or else the most points."""
    by_task = defaultdict(list)
    for one in found:
        by_task[one.task_id].append(one)
    tasks = nlargest(
        _MAX_EXAMPLES,
        by_task.values(),
        key=lambda of_task: (sum(one.new for one in of_task), sum(one.points for one in of_task)),
    )
    return tuple(
        LossExample(task_id=task_id, subject=loss.subject, gold=loss.gold, answer=loss.answer, new=new > 0)
        for new, _, task_id, loss in (max(of_task, key=lambda one: (one.new, one.points)) for of_task in tasks)
    )
