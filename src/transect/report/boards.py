"""A results folder as boards. A board is one leaderboard: systems that can be compared, on one kind of task."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from urllib.parse import urlencode

from transect.kinds import KINDS, facet_order, metric_kind, signature_parts
from transect.records import Benchmark, CellVerdict, Estimate, Grade, Table, TaskKind
from transect.report.formatting import FACETS
from transect.score.estimates import estimate_on
from transect.score.leaderboard import RankedSystem, Ranking, Standing, leaderboard_of_tallies
from transect.score.tally import Tally
from transect.store.results import INPUTS, SavedSystem, find_systems


@dataclass(frozen=True)
class BoardEntry:
    """One system on one board. `place` is None if it is in no ranking."""

    saved: SavedSystem
    standing: Standing
    tally: Tally
    kind: TaskKind
    place: RankedSystem | None = None

    @property
    def name(self) -> str:
        return self.standing.name

    @property
    def metric(self) -> str:
        return KINDS[self.kind].ranking_metric

    @cached_property
    def asked(self) -> dict[str, dict[str, str]]:
        """The facets of each task of this kind that the system was asked."""
        return {task: facets for task, facets in self.tally.scoring.facets.items() if facets.get("kind") == self.kind}

    @cached_property
    def answered(self) -> list[str]:
        """The tasks of this kind that have a grade or a failure."""
        return [task for task in self.asked if task in self.tally.tasks]

    @cached_property
    def scores(self) -> dict[str, float]:
        """The ranking metric of each graded task."""
        return self.tally.scores(self.metric)

    @property
    def score(self) -> Estimate | None:
        """The score shown. If ranked, it is over the common tasks, so that skipping hard tasks cannot raise it."""
        return self.place.estimate if self.place else self.standing.metrics.get(self.metric)

    def score_on(self, tasks: Sequence[str]) -> Estimate | None:
        """The score over those of these tasks that are graded. None if none is."""
        scores = {task: self.scores[task] for task in tasks if task in self.scores}
        return estimate_on(self.tally, self.metric, scores) if scores else None


@dataclass(frozen=True)
class Board:
    """The systems of one ranking, best first, or else some systems that could not be ranked."""

    id: str
    title: str
    kind: TaskKind
    entries: tuple[BoardEntry, ...]

    @property
    def metric(self) -> str:
        return KINDS[self.kind].ranking_metric

    @property
    def ranked(self) -> bool:
        return len(self.entries) > 1 and self.entries[0].place is not None

    def rank(self, entry: BoardEntry) -> int:
        """From 1. Equal scores share a rank."""
        score = entry.place.estimate.value if entry.place else 1.0
        return 1 + sum(other.place.estimate.value > score + 1e-12 for other in self.entries if other.place)

    @cached_property
    def tasks(self) -> dict[str, dict[str, str]]:
        """The facets of each task that any of the systems was asked."""
        return {task: facets for entry in self.entries for task, facets in entry.asked.items()}

    @cached_property
    def common_tasks(self) -> list[str]:
        """The tasks that every system has a grade for. The ranking is over these."""
        return [task for task in self.tasks if all(task in entry.scores for entry in self.entries)]

    def unsettled_range(self, entry: BoardEntry) -> tuple[float, float] | None:
        """How low and how high open doubts could take `entry.score`, on the same tasks. None if they cannot move it."""
        tasks = [entry.tally.tasks[task] for task in (self.common_tasks if entry.place else entry.scores)]
        if not tasks:
            return None
        low = fmean(task.low.get()[self.metric] for task in tasks)
        high = fmean(task.high.get()[self.metric] for task in tasks)
        return (low, high) if high - low > 1e-12 else None

    @property
    def incomplete(self) -> bool:
        """Whether some system lacks a grade for some task."""
        return len(self.common_tasks) < len(self.tasks)

    @property
    def uneven(self) -> bool:
        """Whether some system has grades for more than the common tasks."""
        return any(len(entry.scores) > len(self.common_tasks) for entry in self.entries)

    @property
    def signatures(self) -> dict[str, str]:
        """Each signature with its caption, which names its systems if there are several signatures."""
        systems: dict[str, list[str]] = defaultdict(list)
        for entry in self.entries:
            systems[entry.standing.signature].append(entry.name)
        several = len(systems) > 1
        return {text: f"Signature of {', '.join(names)}" if several else "Signature" for text, names in systems.items()}

    @cached_property
    def facets(self) -> dict[str, list[str]]:
        """The values of each facet in which the tasks differ."""
        values = {name: {facets.get(name, "") for facets in self.tasks.values()} for name in FACETS}
        return {name: sorted(found - {""}, key=facet_order) for name, found in values.items() if len(found) > 1}

    def metrics_starting_with(self, prefix: str) -> list[str]:
        """The metrics of this kind of task that any system has, such as those that start with "axis:"."""
        names = dict.fromkeys(name for entry in self.entries for name in entry.standing.metrics)
        return [name for name in names if name.startswith(prefix) and metric_kind(name) == self.kind]

    @cached_property
    def benchmark(self) -> Benchmark | None:
        """None if any of the systems was scored against a sealed copy."""
        sealed = any(entry.saved.scoring.sealed for entry in self.entries)
        return None if sealed else self.entries[0].saved.benchmark()

    def grades(self, entry: BoardEntry, later_turn: SavedSystem | None = None) -> Iterator[Grade]:
        """A system's grades or a later turn's, with gold rows numbered as in the board's copy of the benchmark."""
        boards_file, own_file = (one.saved.folder / INPUTS / "tasks.jsonl" for one in (self.entries[0], entry))
        differs = self.benchmark and not filecmp.cmp(boards_file, own_file, shallow=False)
        own_benchmark = entry.saved.benchmark() if differs else None
        for grade in (later_turn or entry.saved).grades():
            if grade.task_id in entry.asked:
                yield (
                    _renumber_rows(grade, own_benchmark, self.benchmark) if own_benchmark and self.benchmark else grade
                )

    def link(self, view: str, **state: str) -> str:
        """The URL fragment of one of the explorer's views of this board. assets/routes.js reads it."""
        return f"#/{view}?{urlencode({'board': self.id, **state})}"


@dataclass(frozen=True)
class ReportResults:
    """All of a results folder. `notes` say why some systems cannot be compared."""

    title: str
    boards: tuple[Board, ...]
    notes: tuple[str, ...]
    sealed: bool
    do_not_publish: bool = False
    origins: tuple[str, ...] = ()  # of the benchmarks that were downloaded


def read_results(folder: Path) -> ReportResults:
    """Read a results folder into boards, with those that have scores first."""
    systems = find_systems(folder)
    tallies = [Tally(system) for system in systems]
    leaderboard = leaderboard_of_tallies(tallies)
    standings = {standing.name: standing for standing in leaderboard.systems}
    boards: list[Board] = []
    for kind in KINDS:
        entries = {
            system.name: BoardEntry(system, standings[system.name], tally, kind)
            for system, tally in zip(systems, tallies, strict=True)
        }
        boards += _boards(kind, entries, [ranking for ranking in leaderboard.rankings if ranking.kind == kind])
    return ReportResults(
        title=", ".join(dict.fromkeys(system.scoring.benchmark for system in systems)),
        boards=tuple(sorted(boards, key=lambda board: not board.entries[0].scores)),
        notes=leaderboard.notes,
        sealed=any(system.scoring.sealed for system in systems),
        do_not_publish=any(system.scoring.do_not_publish for system in systems),
        origins=tuple(dict.fromkeys(system.scoring.origin for system in systems if system.scoring.origin)),
    )


def _boards(kind: TaskKind, entries: Mapping[str, BoardEntry], rankings: Sequence[Ranking]) -> Iterator[Board]:
    """A board for each ranking, and then boards for the systems that are in none."""
    ranked = [[replace(entries[place.name], place=place) for place in ranking.places] for ranking in rankings]
    ranked_names = {entry.name for group in ranked for entry in group}
    # An unranked system that has scores gets a board to itself. Those with no score share one for each benchmark.
    unranked: dict[tuple[str, str], list[BoardEntry]] = defaultdict(list)
    for entry in entries.values():
        if entry.name not in ranked_names and entry.asked:
            unranked[entry.saved.scoring.signature.benchmark, entry.name if entry.scores else ""].append(entry)
    for number, group in enumerate([*ranked, *unranked.values()], 1):
        title = f"{kind.capitalize()} tasks{_title_suffix(group, ranked)}"
        yield Board(kind if number == 1 else f"{kind}{number}", title, kind, tuple(group))


def _title_suffix(group: Sequence[BoardEntry], ranked: Sequence[Sequence[BoardEntry]]) -> str:
    """How a group differs from the ranked groups of its kind, such as by its judge. Empty if it is the only one."""
    if group[0].place is None:
        return f": {group[0].name}{' and others' if len(group) > 1 else ''}, not ranked"
    own, *others = (signature_parts(one[0].saved.scoring.signature, one[0].kind) for one in (group, *ranked))
    differing = dict.fromkeys(name for other in others for name in own | other if own.get(name) != other.get(name))
    parts = {name: f"{name} {own.get(name, 'none')}" for name in differing}
    if "bench" in parts:
        scoring = group[0].saved.scoring
        parts["bench"] = f"{scoring.benchmark}, version {scoring.benchmark_version} ({own['bench']})"
    return ": " + ", ".join(parts.values()) if parts else ""


def _renumber_rows(grade: Grade, old: Benchmark, new: Benchmark) -> Grade:
    old_gold, new_gold = (benchmark.by_id[grade.task_id].gold for benchmark in (old, new))
    if not (isinstance(old_gold, Table) and isinstance(new_gold, Table)):
        return grade
    number_of = {row: number for number, row in enumerate(new_gold.rows)}
    new_numbers = [number_of[row] for row in old_gold.rows]
    cells = tuple(cell.replace(row=new_numbers[cell.row]) for cell in grade.verdicts if isinstance(cell, CellVerdict))
    return grade.replace(verdicts=cells, missing_rows=tuple(sorted(new_numbers[row] for row in grade.missing_rows)))
