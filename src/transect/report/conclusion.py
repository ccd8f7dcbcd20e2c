"""A board's conclusion and warnings, in sentences that the HTML page and the Markdown summary share."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from transect.display import count, p_value
from transect.kinds import KINDS, metric_kind, metric_title
from transect.records import Estimate
from transect.report.boards import Board, BoardEntry
from transect.report.formatting import low_to_high, percent
from transect.score.compare import compare_tallies
from transect.score.early_stop import tested_difference
from transect.score.served_models import mixed_model_warnings, unequal_judging
from transect.stats.paired import Difference

_MAX_NAMED = 3  # systems in one sentence


class Badge(NamedTuple):
    """Whether a lead is statistically significant. `tone` is a class of `.tag` in the style sheet."""

    text: str
    tone: Literal["good", "warn"]

    @property
    def words(self) -> str:
        """The text without its symbol, as it stands in a sentence."""
        return self.text.partition(" ")[2].lower()


_ESTABLISHED = Badge("✓ Established", "good")
_NOT_ESTABLISHED = Badge("≈ Not established", "warn")
_UNEQUAL_JUDGES = Badge("≈ Judged by different models", "warn")


class BoardConclusion(NamedTuple):
    """What heads a board. It has a badge only if it compares systems."""

    headline: str
    evidence: str
    badge: Badge | None = None


def conclude(board: Board) -> BoardConclusion:
    """Who leads and by how much, or a single system's score."""
    if not board.entries[0].scores:
        return BoardConclusion("No task is graded yet", "What is missing is listed below. None of it counts as zero.")
    return _conclude_ranking(board) if board.ranked else _conclude_single(board)


def _conclude_single(board: Board) -> BoardConclusion:
    entry = board.entries[0]
    score = entry.standing.metrics[board.metric]
    unit = "out of 100" if board.metric == "score" else metric_title(board.metric)  # not "scores 50 Score"
    evidence = "One task gives no interval."
    if interval := low_to_high(score):
        evidence = f"Over {count(len(board.common_tasks), 'task')}, with a 95% interval of {interval}."
    return BoardConclusion(f"{entry.name} scores {percent(score.value)} {unit}", evidence)


def _conclude_ranking(board: Board) -> BoardConclusion:
    first, second = board.entries[:2]
    assert first.place is not None and second.place is not None and first.place.p_value is not None
    gap = _difference(second, first, board.common_tasks)
    test = _describe_test(gap.estimate, first.place.p_value)
    if len(board.entries) > 2:
        test += f", corrected for every pair of the {len(board.entries)} systems"
    scores = f"{percent(first.place.estimate.value)} against {percent(second.place.estimate.value)}"
    tasks = count(len(board.common_tasks), "task")
    evidence = f"{metric_title(board.metric)} of {scores} on {tasks} in common ({test})."
    lead = percent(gap.estimate.value)
    points = "under 0.1 points" if lead == "0.0" else f"{lead} points"
    if first.place.apart:
        badge = lead_badge(board, first, second)
        return BoardConclusion(f"{first.name} leads {second.name} by {points}", evidence, badge)

    if gap.detectable is not None:
        evidence += f" With these tasks, a real gap under about {percent(gap.detectable)} points would often be missed."
    beaten = [
        other.name
        for other in board.entries
        if other.name in first.place.above
        and _significant_badge(board, first, other, board.common_tasks) == _ESTABLISHED
    ]
    if beaten:
        names = ", ".join(beaten) if len(beaten) <= _MAX_NAMED else f"{len(beaten)} of the other systems"
        evidence += f" The lead of {first.name} over {names} is established."
    headline = f"{first.name} is {points} ahead of {second.name}, which could be chance"
    if abs(gap.estimate.value) < 1e-12:
        headline = f"{first.name} and {second.name} are level"
    return BoardConclusion(headline, evidence, _NOT_ESTABLISHED)


def explain_score(board: Board) -> str:
    """What the ranking metric is, and how far open doubts could move the first two systems' scores."""
    kind = KINDS[board.kind]
    ranges = [
        f"{entry.name} anywhere from {percent(ends[0])} to {percent(ends[1])}"
        for entry in board.entries[:2]
        if (ends := board.unsettled_range(entry))
    ]
    if not ranges:
        return kind.ranking_definition
    return f"{kind.ranking_definition} Settling the {kind.bounds_cause} could put {', and '.join(ranges)}."


def conclude_pair(board: Board, first: BoardEntry, second: BoardEntry) -> tuple[tuple[str, str], Badge]:
    """Test two systems on all the tasks that they share, as `transect compare` does.

    There are two sentences: one for the first system minus the second, and one for the reverse.
    """
    shared = [task for task in first.scores if task in second.scores]
    gap = _difference(second, first, shared)

    def sentence(b: BoardEntry, a: BoardEntry, estimate: Estimate) -> str:
        text = (
            f"{b.name} minus {a.name} is {percent(estimate.value, signed=True)} points of {metric_title(board.metric)} "
            f"on all {count(len(shared), 'shared task')} ({_describe_test(estimate, gap.p_value)})."
        )
        if len(board.entries) > 2:
            text += " This is one test; the leaderboard corrects for every pair, and so is stricter."
        return text

    sentences = sentence(first, second, gap.estimate), sentence(second, first, _negated(gap.estimate))
    return sentences, _NOT_ESTABLISHED if gap.verdict == "unclear" else _significant_badge(board, first, second, shared)


def lead_badge(board: Board, entry: BoardEntry, next_entry: BoardEntry) -> Badge:
    """Whether a ranked system's lead over the one below it is established."""
    if entry.place and entry.place.apart:
        return _significant_badge(board, entry, next_entry, board.common_tasks)
    return _NOT_ESTABLISHED


def _significant_badge(board: Board, first: BoardEntry, second: BoardEntry, tasks: Collection[str]) -> Badge:
    """A significant lead is not established if `transect compare` would refuse it for its judge's models."""
    judges = first.tally.scoring.signature.panel(board.kind)
    return _UNEQUAL_JUDGES if unequal_judging(first.tally, second.tally, judges, tasks) else _ESTABLISHED


def _negated(estimate: Estimate) -> Estimate:
    if estimate.low is None or estimate.high is None:
        return Estimate(value=-estimate.value)
    return Estimate(value=-estimate.value, low=-estimate.high, high=-estimate.low)


def _difference(a: BoardEntry, b: BoardEntry, tasks: Sequence[str]) -> Difference:
    of_a, of_b = [a.scores[task] for task in tasks], [b.scores[task] for task in tasks]
    return tested_difference(a.tally, b.tally, a.metric, of_a, of_b)


def _describe_test(gap: Estimate, p: float) -> str:
    text = p_value(p, labelled=True)
    interval = low_to_high(gap, signed=True)
    return f"95% interval of the gap {interval}; {text}" if interval else text


def missing_work(board: Board) -> list[str]:
    """Sentences on the answers and grades that the board lacks."""
    lines = []
    needs_judge = False
    for entry in board.entries:
        if unanswered := len(entry.asked) - len(entry.answered):
            lines.append(f"{entry.name} has no answer to {unanswered:,} of {count(len(entry.asked), 'task')}.")
        failed = [failures for task in entry.answered if (failures := entry.tally.tasks[task].failures)]
        if causes := dict.fromkeys(f"{failures[0].stage}: {failures[0].kind}" for failures in failed):
            tasks = count(len(failed), "task")
            lines.append(f"{entry.name} could not be graded on {tasks} ({', '.join(causes)}); none counts as zero.")
        needs_judge |= any(failure.kind == "no-judge" for failures in failed for failure in failures)
    if needs_judge:
        lines.append("To grade reports, score again with --judge MODEL or --verdicts FILE.")
    if board.ranked and _lacking(board) - _not_run(board):
        lines.append(_ranks_rest_on(board))
    return lines


def _lacking(board: Board) -> set[str]:
    return board.tasks.keys() - set(board.common_tasks)


def _not_run(board: Board) -> set[str]:
    """The tasks that `--stop-early` left out, which are not missing work."""
    designs = (entry.saved.scoring.stop_early for entry in board.entries)
    return {task for design in designs if design for task in design.not_run}


def _ranks_rest_on(board: Board) -> str:
    common, total = len(board.common_tasks), len(board.tasks)
    line = f"Ranks rest on the {common:,} of {total:,} tasks that every system has a grade for."
    return f"{line} The other columns count each system's own tasks." if board.uneven else line


def _early_stops(board: Board) -> Iterator[str]:
    """What `compare` says of each run with `--stop-early` against its baseline, wherever the two are ranked."""
    by_name = {entry.name: entry for entry in board.entries}
    for entry in board.entries:
        design = entry.saved.scoring.stop_early
        if not design or design.baseline not in by_name.keys() - {entry.name}:
            continue
        baseline = by_name[design.baseline].tally
        shared = baseline.scores(design.metric).keys() & entry.tally.scores(design.metric).keys()
        if shared and metric_kind(design.metric) == board.kind:
            result = compare_tallies(baseline, entry.tally, design.metric, allow_mixed_models=True)
            verdict: str = result.verdict
            if result.stop_early and result.stop_early.reason == "within-margin":
                verdict = f"within the margin of {100 * (design.margin or 0):g} points"
            yield (
                f"{entry.name} against {design.baseline}, in {metric_title(design.metric)} and allowing for the looks "
                f"of --stop-early: {verdict} ({_describe_test(result.difference, result.p_value)})."
            )


def caveats(board: Board, *, gold: bool) -> list[str]:
    """Other warnings about a board. The notes from scoring can quote criteria and answers, so they need `gold`."""
    notes: list[str] = []
    if board.ranked:
        first, second = board.entries[:2]
        pair = f"{first.name} and {second.name}: " if len(board.entries) > 2 else ""
        compared = compare_tallies(second.tally, first.tally, board.metric, allow_mixed_models=True)
        at_the_top = list(mixed_model_warnings([second.tally, first.tally]))  # the report opens with these
        further_down = [f"{entry.name}: {note}" for entry in (first, second) for note in entry.standing.notes]
        notes += _early_stops(board)
        if board.incomplete and _lacking(board) <= _not_run(board):
            notes.append(_ranks_rest_on(board))
        notes += [pair + note for note in compared.notes if note not in at_the_top + further_down]
    systems_by_note: dict[str, list[str]] = {}
    for entry in board.entries:
        for note in _system_caveats(entry, gold=gold):
            systems_by_note.setdefault(note, []).append(entry.name)
    for note, names in systems_by_note.items():
        notes.append(note if len(names) == len(board.entries) else f"{', '.join(names)}: {note}")
    return notes


def _system_caveats(entry: BoardEntry, *, gold: bool) -> Iterator[str]:
    standing, private_notes = entry.standing, entry.saved.scoring.notes
    design = entry.saved.scoring.stop_early
    if (asked := standing.asked + len(design.not_run if design else ())) < standing.tasks:
        yield f"Only {asked:,} of the benchmark's {count(standing.tasks, 'task')} were asked for."
    if not entry.answered:
        return  # the rest is about its answers, which are on another board
    for stop in ("crash", "timeout"):
        if stop in standing.stops:
            yield f"{count(standing.stops[stop], 'answer')} ended in a {stop}."
    if standing.without_leaks and (score := standing.without_leaks.metrics.get(entry.metric)):
        yield f"Without the tasks flagged for a leak, {metric_title(entry.metric)} is {percent(score.value)}."
    yield from (note for note in standing.notes if gold or note not in private_notes)
    if private_notes and not gold:
        yield f"Scoring left {count(len(private_notes), 'note')}, which only the full report shows."
