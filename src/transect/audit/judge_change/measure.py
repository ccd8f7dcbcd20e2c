"""The same answers under another judge or protocol: what moves, and does any conclusion?"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from transect.audit.bias import FEWEST_LABELS
from transect.audit.findings import Exhibit, Finding, exhibit
from transect.audit.saved_grades import Key
from transect.display import count, decimal, percent, short, some, span
from transect.records import Estimate, Record
from transect.stats.agreement import kappa_interval, krippendorff_alpha, rank_correlation
from transect.stats.paired import ALPHA, holm, paired_difference, sign_flip_p

_SHOWN = 10
_FEWEST_TASKS = 6  # with five, no paired test can be significant


class Mark(NamedTuple):
    score: float
    verdicts: Mapping[str, float]  # how often each criterion was met, or whether each cell was right


class Part(NamedTuple):
    """What a verdict is about. `worth` is what it adds to its task's score when met, if that is known."""

    name: str
    group: str
    worth: float | None = None


View = Mapping[str, Mapping[Key, Mark]]  # by system
Describe = Callable[[str, str], Part]  # from a task and a verdict's key


class Shift(Record):
    system: str
    tasks: int
    before: float
    after: float
    change: Estimate
    p_value: float


class Conclusion(Record):
    """B minus A under each grading, with Holm's correction over all pairs of systems."""

    a: str
    b: str
    gap_before: float
    gap_after: float
    before: str
    after: str


class Cause(Record):
    task_id: str
    name: str
    group: str
    flips: float
    points: float | None  # of the mean score


class Change(Record):
    before: str
    after: str
    metric: str
    shifts: tuple[Shift, ...]
    common_tasks: int
    same_ranking: bool | None
    rank_correlation: float | None
    conclusions: tuple[Conclusion, ...]
    verdicts: int
    flipped: float | None
    kappa: Estimate | None
    alpha: float | None
    groups: tuple[Cause, ...]
    causes: tuple[Cause, ...]


def measure_change(names: tuple[str, str], metric: str, before: View, after: View, describe: Describe) -> Change | None:
    """None when the two views share no answer."""
    shared = {name: keys for name in before if (keys := [key for key in before[name] if key in after.get(name, ())])}
    if not shared:
        return None
    old, new = ({name: _by_task(view[name], keys) for name, keys in shared.items()} for view in (before, after))
    shifts = []
    for name in shared:
        was, now = list(old[name].values()), list(new[name].values())
        moved = paired_difference(was, now)
        shifts.append(
            Shift(
                system=name,
                tasks=len(was),
                before=fmean(was),
                after=fmean(now),
                change=moved.estimate,
                p_value=moved.p_value,
            )
        )
    common = sorted(set.intersection(*map(set, old.values())))
    first, second = ({name: [view[name][task] for task in common] for name in shared} for view in (old, new))
    conclusions = _conclusions(first, second) if common else []

    rows = [
        (key[0], item, was, after[name][key].verdicts[item], share)
        for name, keys in shared.items()
        for key in keys
        for share in [_felt(key[0], before[name][key], after[name][key], describe) / len(shared) / len(keys)]
        for item, was in before[name][key].verdicts.items()
        if item in after[name][key].verdicts
    ]
    votes = [(task, was > 0.5, now > 0.5) for task, _, was, now, _ in rows if 0.5 not in (was, now)]
    tasks, said, says = zip(*votes, strict=True) if len(votes) >= FEWEST_LABELS else ((), (), ())
    flips = [(task, describe(task, item), now - was, share) for task, item, was, now, share in rows if was != now]
    means = [[fmean(values) for values in side.values()] for side in (first, second)] if common else [[], []]
    return Change(
        before=names[0],
        after=names[1],
        metric=metric,
        shifts=tuple(sorted(shifts, key=lambda shift: -shift.before)),
        common_tasks=len(common),
        same_ranking=all(c.gap_before * c.gap_after > -1e-18 for c in conclusions) if conclusions else None,
        rank_correlation=rank_correlation(*means) if len(shared) > 2 else None,
        conclusions=tuple(conclusions),
        verdicts=len(rows),
        flipped=fmean(abs(now - was) for _, _, was, now, _ in rows) if rows else None,
        kappa=kappa_interval(said, says, tasks),
        alpha=krippendorff_alpha(zip(said, says, strict=True)),
        groups=_causes([("", part._replace(name=""), step, share) for _, part, step, share in flips]),
        causes=_causes(flips),
    )


def conclude(scores: Mapping[str, Sequence[float]]) -> dict[tuple[str, str], tuple[float, str]]:
    """B minus A and the verdict for each pair of systems, from their scores on the same tasks."""
    pairs = list(combinations(scores, 2))
    found = {}
    for (a, b), p in zip(pairs, holm([sign_flip_p(scores[a], scores[b]) for a, b in pairs]), strict=True):
        gap = fmean(scores[b]) - fmean(scores[a])
        found[a, b] = gap, "unclear" if p >= ALPHA else "better" if gap > 0 else "worse"
    return found


def _conclusions(before: Mapping[str, Sequence[float]], after: Mapping[str, Sequence[float]]) -> list[Conclusion]:
    later = conclude(after)
    return [
        Conclusion(a=a, b=b, gap_before=gap, before=verdict, gap_after=later[a, b][0], after=later[a, b][1])
        for (a, b), (gap, verdict) in conclude(before).items()
    ]


def change_findings(change: Change) -> list[Finding]:
    swap = f"From {change.before} to {change.after}"
    largest = max(change.shifts, key=lambda shift: abs(shift.change.value))
    moved = f"{largest.system}'s {change.metric} moves by {span(largest.change, signed=True)} points"
    moved += ", the most of any system." if len(change.shifts) > 1 else "."
    if min(holm([shift.p_value for shift in change.shifts])) < ALPHA:
        remedy = "Quote each score with its signature, and never compare scores across the two."
        findings = [Finding(level="caution", check="shift", text=f"{swap}, {moved}", next=remedy)]
    elif largest.tasks < _FEWEST_TASKS:
        findings = [Finding(level="unknown", check="shift", text=f"{swap}, the tasks are too few to tell: {moved}")]
    else:
        findings = [Finding(level="ok", check="shift", text=f"{swap}, no score clearly moves: {moved}")]
    if not change.conclusions:
        text = f"{swap}, no ranking can be checked: that takes two systems with tasks in common."
        return [*findings, Finding(level="unknown", check="conclusion", text=text)]

    changed = [c for c in change.conclusions if c.before != c.after]
    turned = [c for c in changed if "unclear" not in (c.before, c.after)]
    held = [c for c in change.conclusions if c.before == c.after != "unclear"]
    remedy = "Settle it with human labels: `transect audit sample DIR --out sheet.xlsx`."
    if turned:
        text = f"{swap}, the winner changes for {some([f'{c.b} against {c.a}' for c in turned])}."
        findings.append(Finding(level="problem", check="conclusion", text=text, next=remedy))
    if shaky := [f"{c.b} against {c.a}" for c in changed if c not in turned]:
        text = f"{swap}, a difference is clear under only one of the two for {some(shaky)}."
        findings.append(Finding(level="caution", check="conclusion", text=text, next=remedy))
    if held:
        claims = [f"{c.b} beats {c.a}" if c.after == "better" else f"{c.a} beats {c.b}" for c in held]
        findings.append(Finding(level="ok", check="conclusion", text=f"{swap}, it still holds that {some(claims)}."))
    elif not changed:
        text = f"{swap}, no two systems are clearly apart under either, on {count(change.common_tasks, 'task')}."
        findings.append(Finding(level="unknown", check="conclusion", text=text, next="Add tasks."))
    if change.same_ranking:
        return [*findings, Finding(level="ok", check="ranking", text=f"{swap}, the systems keep their order.")]
    swapped = [f"{c.a} and {c.b}" for c in change.conclusions if c.gap_before * c.gap_after < 0]
    text = f"{swap}, these change places: {some(swapped)}."
    text += f" The rank correlation is {decimal(change.rank_correlation)}." if len(change.shifts) > 2 else ""
    return [*findings, Finding(level="caution", check="ranking", text=text, next="Do not publish an order for them.")]


def change_tables(change: Change) -> list[Exhibit]:
    swap = f"from {change.before} to {change.after}"
    note = ""
    if change.flipped is not None:
        note = f"{percent(change.flipped)}% of {count(change.verdicts, 'verdict')} change; "
        note += f"kappa {span(change.kappa, as_percent=False)}, alpha {decimal(change.alpha)}."
    shifts = (
        (s.system, s.tasks, percent(s.before), percent(s.after), span(s.change, signed=True)) for s in change.shifts
    )
    gaps = (
        (c.a, c.b, f"{percent(c.gap_before, signed=True)} {c.before}", f"{percent(c.gap_after, signed=True)} {c.after}")
        for c in change.conclusions
        if c.before != c.after or len(change.conclusions) <= _SHOWN
    )
    causes = (
        (
            c.task_id or "(all)",
            c.group,
            short(c.name),
            f"{c.flips:g}",
            "-" if c.points is None else f"{100 * c.points:+.2f}",
        )
        for c in (*change.groups, *change.causes)
    )
    return [
        exhibit(f"{change.metric}, {swap}", ("system", "tasks", "before", "after", "change"), shifts, note),
        exhibit(f"B minus A, {swap}", ("A", "B", "before", "after"), gaps),
        exhibit(
            f"What causes the change {swap}", ("task", "group", "what", "verdicts changed", "points"), causes
        ).replace(gold=True),
    ]


def _by_task(marks: Mapping[Key, Mark], keys: Sequence[Key]) -> dict[str, float]:
    scores: dict[str, list[float]] = defaultdict(list)
    for key in keys:
        scores[key[0]].append(marks[key].score)
    return {task: fmean(values) for task, values in scores.items()}


def _felt(task: str, was: Mark, now: Mark, describe: Describe) -> float:
    """The share of an answer's changed verdicts' worth that reaches its score. The clamp takes the rest."""
    due = sum(
        (now.verdicts.get(item, met) - met) * (describe(task, item).worth or 0) for item, met in was.verdicts.items()
    )
    return min(max((now.score - was.score) / due, 0), 1) if abs(due) > 1e-9 else 1


def _causes(flips: Sequence[tuple[str, Part, float, float]]) -> tuple[Cause, ...]:
    found: dict[tuple[str, str, str], list[tuple[float, float | None]]] = defaultdict(list)
    for task, part, step, share in flips:
        found[task, part.name, part.group].append(
            (abs(step), None if part.worth is None else step * part.worth * share)
        )
    causes = [
        Cause(
            task_id=task,
            name=name,
            group=group,
            flips=round(sum(size for size, _ in steps), 2),
            points=None if steps[0][1] is None else sum(points or 0 for _, points in steps),
        )
        for (task, name, group), steps in found.items()
    ]
    return tuple(sorted(causes, key=lambda cause: (-abs(cause.points or 0), -cause.flips))[:_SHOWN])
