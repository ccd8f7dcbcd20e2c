"""What a board comes to, in sentences that the page and the Markdown share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from transect.display import count
from transect.report.boards import Board, Entry
from transect.report.labels import metric_name, p_value, percent, span
from transect.score.compare import compare
from transect.stats.paired import Difference, paired_difference

Tone = Literal["good", "warn", ""]


class Conclusion(NamedTuple):
    headline: str
    label: str
    tone: Tone
    evidence: str


def conclude(board: Board) -> Conclusion:
    first, metric = board.entries[0], metric_name(board.metric)
    if not first.scores:
        return Conclusion(
            "No task is graded yet", "", "", "What is lacking is listed below. None of it counts as zero."
        )
    tasks = count(len(board.common), "task")
    if len(board.entries) == 1 or first.place is None:
        score = first.standing.metrics[board.metric]
        evidence = (
            f"Over {tasks}, with a 95% interval of {span(score)}." if span(score) else "One task gives no interval."
        )
        unit = metric if board.kind == "wide" else "out of 100"
        return Conclusion(f"{first.name} scores {percent(score.value)} {unit}", "", "", evidence)

    second = board.entries[1]
    assert second.place is not None and first.place.p_value is not None
    gap = difference(second, first, board.common)
    corrected = f", corrected for every pair of the {len(board.entries)} systems" if len(board.entries) > 2 else ""
    test = "; ".join(filter(None, [_interval(gap), p_value(first.place.p_value) + corrected]))
    scores = f"{percent(first.place.estimate.value)} against {percent(second.place.estimate.value)}"
    evidence = f"{metric} of {scores} on {tasks} in common ({test})."
    lead = percent(gap.estimate.value)
    points = "under 0.1 points" if lead == "0.0" else f"{lead} points"
    if first.place.apart:
        return Conclusion(f"{first.name} leads {second.name} by {points}", "✓ Established", "good", evidence)
    if gap.detectable is not None:
        evidence += f" With these tasks, a real gap under about {percent(gap.detectable)} points would often be missed."
    if above := first.place.above:
        whom = ", ".join(above) if len(above) <= 3 else f"{len(above)} of the other systems"
        evidence += f" The lead of {first.name} over {whom} is established."
    headline = f"{first.name} is {points} ahead of {second.name}, which could be chance"
    if abs(gap.estimate.value) < 1e-12:
        headline = f"{first.name} and {second.name} are level"
    return Conclusion(headline, "≈ Not established", "warn", evidence)


def conclude_pair(board: Board, ahead: Entry, behind: Entry) -> Conclusion:
    """Two systems on all the tasks that they share, as `transect compare` tests them."""
    shared = [task for task in ahead.scores if task in behind.scores]
    gap = difference(behind, ahead, shared)
    test = "; ".join(filter(None, [_interval(gap), p_value(gap.p_value)]))
    evidence = (
        f"{ahead.name} minus {behind.name} is {percent(gap.estimate.value, signed=True)} points of "
        f"{metric_name(board.metric)} on all {count(len(shared), 'shared task')} ({test})."
    )
    if len(board.entries) > 2:
        evidence += " This is one test; the leaderboard corrects for every pair, and so is stricter."
    if gap.verdict == "unclear":
        return Conclusion("", "≈ Not established", "warn", evidence)
    return Conclusion("", "✓ Established", "good", evidence)


def difference(a: Entry, b: Entry, tasks: Sequence[str]) -> Difference:
    return paired_difference([a.scores[task] for task in tasks], [b.scores[task] for task in tasks])


def gaps(board: Board) -> list[str]:
    """What is incomplete."""
    lines = []
    for entry in board.entries:
        answered = [entry.tally.tasks[task] for task in entry.asked if task in entry.tally.tasks]
        if missing := len(entry.asked) - len(answered):
            lines.append(f"{entry.name} has no answer to {missing:,} of {count(len(entry.asked), 'task')}.")
        if kinds := Counter(f"{task.failures[0].stage}: {task.failures[0].kind}" for task in answered if task.failures):
            why = ", ".join(kinds)
            lines.append(
                f"{entry.name} could not be graded on {count(kinds.total(), 'task')} ({why}); none counts as zero."
            )
    failures = (
        task.failures for entry in board.entries for name, task in entry.tally.tasks.items() if name in entry.asked
    )
    if any(failure.kind == "no-judge" for some in failures for failure in some):
        lines.append("To grade reports, score again with --judge MODEL or --verdicts FILE.")
    if board.ranked and len(board.common) < len(board.tasks):
        lines.append(
            f"Ranks rest on the {len(board.common):,} of {len(board.tasks):,} tasks that every system has a grade for."
            + " The other columns count each system's own tasks." * board.uneven
        )
    return lines


def caveats(board: Board, *, gold: bool) -> list[str]:
    """What else a sceptic should know. Scoring's own notes can quote criteria and answers, so they go with the gold."""
    notes: list[str] = []
    if board.ranked:
        first, second = board.entries[:2]
        pair = f"{first.name} and {second.name}: " if len(board.entries) > 2 else ""
        notes += [pair + note for note in compare(second.saved, first.saved, board.metric).notes]
    about: dict[str, list[str]] = {}
    for entry in board.entries:
        for note in _entry_caveats(board, entry, gold=gold):
            about.setdefault(note, []).append(entry.name)
    for note, names in about.items():
        notes.append(note if len(names) == len(board.entries) else f"{', '.join(names)}: {note}")
    return notes


def _entry_caveats(board: Board, entry: Entry, *, gold: bool) -> Iterator[str]:
    standing, private = entry.standing, entry.saved.scoring.notes
    if standing.asked < standing.tasks:
        yield f"Only {standing.asked:,} of the benchmark's {count(standing.tasks, 'task')} were asked for."
    if entry.tally.tasks.keys().isdisjoint(entry.asked):
        return  # the rest is about its answers, which are on another board
    for stop in ("crash", "timeout"):
        if stop in standing.stops:
            yield f"{count(standing.stops[stop], 'answer')} ended in a {stop}."
    if standing.without_leaks and (clean := standing.without_leaks.metrics.get(board.metric)):
        yield f"Without the tasks flagged for a leak, {metric_name(board.metric)} is {percent(clean.value)}."
    yield from (note for note in standing.notes if gold or note not in private)
    if private and not gold:
        yield f"Scoring left {count(len(private), 'note')}, which only the full report shows."


def _interval(gap: Difference) -> str:
    return span(gap.estimate) and f"95% interval of the gap {span(gap.estimate, signed=True)}"
