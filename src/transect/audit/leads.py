"""Which systems clearly beat which as graded, and whether cut-off answers or unsure cells could explain that."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from transect.audit.findings import Finding
from transect.audit.saved_grades import AuditedSystem
from transect.display import count, first_few, interval, percent
from transect.score.early_stop import look_level
from transect.score.leaderboard import Ranking
from transect.stats.paired import all_pairs, paired_difference

_RUN_AGAIN = "Raise the limit on output tokens, and run those tasks again."


class _Lead(NamedTuple):
    """One system is clearly ahead of another, on these tasks."""

    ahead: AuditedSystem
    behind: AuditedSystem
    metric: str
    tasks: Sequence[str]
    gap: float

    def __str__(self) -> str:
        return f"{self.ahead.name}'s lead of {percent(self.gap)} points over {self.behind.name}"


def ranking_findings(ranking: Ranking, systems: Mapping[str, AuditedSystem]) -> Iterator[Finding]:
    """The order of one ranking, and what could overturn it whoever judged."""
    scores = {place.name: systems[place.name].task_scores(ranking.kind) for place in ranking.places}
    common = sorted(set.intersection(*map(set, scores.values())))
    level = look_level([systems[name].tally for name in scores], ranking.metric)
    tests = all_pairs({name: [by_task[task] for task in common] for name, by_task in scores.items()}, level)
    leads = [
        _Lead(systems[a], systems[b], ranking.metric, common, -test.difference)
        for (a, b), test in tests.items()
        if test.verdict == "worse"
    ]
    where = f"In {ranking.metric} on {count(len(common), 'task')}"
    if leads:
        claims = [f"{lead.ahead.name} beats {lead.behind.name}" for lead in leads]
        yield Finding(level="ok", check="standing", text=f"{where}, as graded, {first_few(claims)}.")
    if unclear := [f"{a} from {b}" for (a, b), test in tests.items() if test.verdict == "unclear"]:
        text = f"{where}, the evidence does not separate {first_few(unclear)}."
        yield Finding(level="unknown", check="standing", text=text, next="Add tasks before you claim an order.")
    yield from _leads_without_cut_off_answers(leads)
    if reversible := [str(lead) for lead in leads if _unsure_cells_could_reverse(lead)]:
        text = f"What the rules could not settle could reverse {first_few(reversible)}."
        yield Finding(level="caution", check="unsure-lead", text=text, next="Score again with --judge.")


def cut_off_findings(systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    """How many answers of each system ended at a length limit."""
    counts = [
        f"{cut} of {system.name}'s {len(system.answers)}"
        for system in systems
        if (cut := sum(answer.grade.stop == "cut-off" for answer in system.answers.values()))
    ]
    if counts:
        text = f"Some answers were cut off at a length limit, and are graded as they stand: {first_few(counts, 6)}."
        yield Finding(level="caution", check="cut-off", text=text, next=_RUN_AGAIN)


def _leads_without_cut_off_answers(leads: Sequence[_Lead]) -> Iterator[Finding]:
    """Test each lead again on the tasks where neither system's answer was cut off."""
    lost: list[str] = []
    kept: list[str] = []
    for lead in leads:
        tallies = (lead.ahead.tally, lead.behind.tally)
        whole = [task for task in lead.tasks if not any(tally.tasks[task].cut_off for tally in tallies)]
        if len(whole) == len(lead.tasks):
            continue
        if not whole:
            lost.append(f"{lead} rests on no task where neither answer was cut off")
            continue
        ahead, behind = (tally.scores(lead.metric) for tally in tallies)
        level = look_level(tallies, lead.metric)
        again = paired_difference([behind[task] for task in whole], [ahead[task] for task in whole], level)
        figure = f"{lead} is {interval(again.estimate, signed=True)} on the {count(len(whole), 'task')}"
        (kept if again.verdict == "better" else lost).append(f"{figure} where neither answer was cut off")
    if lost:
        text = f"Without the answers that were cut off, a lead is no longer clear: {first_few(lost)}."
        yield Finding(level="caution", check="cut-off-lead", text=text, next=_RUN_AGAIN)
    if kept:
        text = f"Without the answers that were cut off, a lead stays clear: {first_few(kept)}."
        yield Finding(level="ok", check="cut-off-lead", text=text)


def _unsure_cells_could_reverse(lead: _Lead) -> bool:
    lowest_ahead = fmean(lead.ahead.tally.tasks[task].low.get()[lead.metric] for task in lead.tasks)
    highest_behind = fmean(lead.behind.tally.tasks[task].high.get()[lead.metric] for task in lead.tasks)
    return lowest_ahead <= highest_behind
