"""A measured change of grading, as findings and tables."""

from collections.abc import Iterator, Mapping, Sequence

from transect.audit.findings import Finding, Section, SectionTable, section_table
from transect.audit.judge_change.measure import ConclusionChange, GradingChange, ScoreShift
from transect.audit.saved_grades import group_title
from transect.display import count, decimal, first_few, interval, percent, truncate
from transect.stats.paired import ALPHA, MIN_TASKS

_MAX_PAIRS_SHOWN = 10  # with more pairs of systems, the table lists only those whose conclusion changed
_SMALL_SHIFT = 0.05
_GET_LABELS = "Settle it with human labels: `transect audit sample DIR --out sheet.xlsx`."


def change_section(name: str, title: str, changes: Sequence[GradingChange], questions: Mapping[str, str]) -> Section:
    """The findings, tables and figures of some changes. `questions` names the tasks."""
    findings = [finding for change in changes for finding in _findings(change)]
    tables = [
        table
        for change in changes
        for table in (_shift_table(change), _conclusion_table(change), _cause_table(change, questions))
    ]
    figures = [change.model_dump(mode="json") for change in changes]
    return Section(
        name=name, title=title, findings=tuple(findings), tables=tuple(tables), figures={"changes": [*figures]}
    )


def _findings(change: GradingChange) -> Iterator[Finding]:
    lead = f"From {change.before} to {change.after}"
    yield _shift_finding(change, lead)
    if not change.conclusions:
        text = f"{lead}, no ranking can be checked: that takes two systems with tasks in common."
        missing = "whether the order depends on the judge (two systems)"
        yield Finding(level="unknown", check="conclusion", text=text, not_computed=missing)
        return
    yield from _conclusion_findings(change, lead)
    yield _ranking_finding(change, lead)


def _shift_finding(change: GradingChange, lead: str) -> Finding:
    """A change is "ok" only if it is shown to be small. A large one that is not significant is unknown."""
    moving = [shift for shift in change.shifts if shift.p_value < ALPHA]
    largest = max(moving or change.shifts, key=lambda shift: abs(shift.change.value))
    moved = f"{largest.system}'s {change.metric} moves by {interval(largest.change, signed=True)} points"
    if moving:
        moved += ", the most of those that clearly move." if len(moving) > 1 else "."
        remedy = "Quote each score with its signature, and never compare scores across the two."
        return Finding(level="caution", check="shift", text=f"{lead}, {moved}", next=remedy)
    moved += ", the most of any system." if len(change.shifts) > 1 else "."
    if not all(map(_is_surely_small, change.shifts)):
        return Finding(level="unknown", check="shift", text=f"{lead}, there are too few tasks to tell: {moved}")
    return Finding(level="ok", check="shift", text=f"{lead}, no score clearly moves: {moved}")


def _is_surely_small(shift: ScoreShift) -> bool:
    ends = (shift.change.low, shift.change.high)
    return shift.tasks >= MIN_TASKS and all(end is not None and abs(end) <= _SMALL_SHIFT for end in ends)


def _conclusion_findings(change: GradingChange, lead: str) -> Iterator[Finding]:
    reversed_pairs, clear_once, confirmed = [], [], []
    for pair in change.conclusions:
        if pair.before == pair.after:
            if pair.after != "unclear":
                confirmed.append(_claim(pair))
        elif "unclear" in (pair.before, pair.after):
            clear_once.append(f"{pair.b} against {pair.a}")
        else:
            reversed_pairs.append(f"{pair.b} against {pair.a}")
    if reversed_pairs:
        text = f"{lead}, the winner changes for {first_few(reversed_pairs)}."
        yield Finding(level="problem", check="conclusion", text=text, next=_GET_LABELS)
    if clear_once:
        text = f"{lead}, a difference is clear under only one of the two for {first_few(clear_once)}."
        yield Finding(level="caution", check="conclusion", text=text, next=_GET_LABELS)
    if confirmed:
        yield Finding(level="ok", check="conclusion", text=f"{lead}, it still holds that {first_few(confirmed)}.")
    if not (reversed_pairs or clear_once or confirmed):
        text = f"{lead}, no two systems clearly differ under either, on {count(change.common_tasks, 'task')}."
        yield Finding(level="unknown", check="conclusion", text=text, next="Add tasks.")


def _claim(pair: ConclusionChange) -> str:
    return f"{pair.b} beats {pair.a}" if pair.after == "better" else f"{pair.a} beats {pair.b}"


def _ranking_finding(change: GradingChange, lead: str) -> Finding:
    if change.same_ranking:
        return Finding(level="ok", check="ranking", text=f"{lead}, the systems keep their order.")
    swapped = [f"{pair.a} and {pair.b}" for pair in change.conclusions if pair.gap_before * pair.gap_after < 0]
    text = f"{lead}, these change places: {first_few(swapped)}."
    if len(change.shifts) > 2:
        text += f" The rank correlation is {decimal(change.rank_correlation)}."
    return Finding(level="caution", check="ranking", text=text, next="Do not publish an order for them.")


def _shift_table(change: GradingChange) -> SectionTable:
    note = ""
    if change.flipped is not None:
        note = (
            f"{percent(change.flipped)}% of {count(change.verdicts, 'verdict')} change; "
            f"kappa {interval(change.kappa, as_percent=False)}, alpha {decimal(change.alpha)}."
        )
    rows = [
        (shift.system, shift.tasks, percent(shift.before), percent(shift.after), interval(shift.change, signed=True))
        for shift in change.shifts
    ]
    title = f"{change.metric}, from {change.before} to {change.after}"
    return section_table(title, ("system", "tasks", "before", "after", "change"), rows, note)


def _conclusion_table(change: GradingChange) -> SectionTable:
    rows = [
        (
            pair.a,
            pair.b,
            f"{percent(pair.gap_before, signed=True)} {pair.before}",
            f"{percent(pair.gap_after, signed=True)} {pair.after}",
        )
        for pair in change.conclusions
        if pair.before != pair.after or len(change.conclusions) <= _MAX_PAIRS_SHOWN
    ]
    return section_table(f"B minus A, from {change.before} to {change.after}", ("A", "B", "before", "after"), rows)


def _cause_table(change: GradingChange, questions: Mapping[str, str]) -> SectionTable:
    rows = [
        (
            cause.task_id or "(all)",
            questions.get(cause.task_id, ""),
            group_title(cause.group),
            truncate(cause.name),
            f"{cause.flips:g}",
            percent(cause.points, signed=True, digits=2),
        )
        for cause in (*change.groups, *change.causes)
    ]
    title = f"What causes the change from {change.before} to {change.after}"
    headers = ("task", "question", "group", "what", "verdicts changed", "points")
    return section_table(title, headers, rows, gold=True)
