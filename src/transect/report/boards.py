"""A results folder as boards: systems that may stand side by side, on one kind of task."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from transect.kinds import RANKING_METRIC, bearing_parts
from transect.records import Benchmark, CellVerdict, Estimate, Grade, Table, TaskKind
from transect.report.labels import FACETS, natural_order
from transect.score.leaderboard import Place, Standing, estimate, leaderboard
from transect.score.tally import Tally
from transect.store.results import INPUTS, SavedSystem, find_systems


@dataclass(frozen=True)
class Entry:
    """One system on one board."""

    saved: SavedSystem
    standing: Standing
    tally: Tally
    kind: TaskKind
    place: Place | None

    @property
    def name(self) -> str:
        return self.standing.name

    @cached_property
    def asked(self) -> dict[str, dict[str, str]]:
        """The facets of each task of this kind that the system was asked."""
        return {task: facets for task, facets in self.tally.scoring.facets.items() if facets.get("kind") == self.kind}

    @cached_property
    def scores(self) -> dict[str, float]:
        return self.tally.scores(RANKING_METRIC[self.kind])

    @property
    def score(self) -> Estimate | None:
        """What the leaderboard shows: on the common tasks when ranked, so that skipping hard ones cannot pay."""
        return self.place.estimate if self.place else self.standing.metrics.get(RANKING_METRIC[self.kind])

    def over(self, tasks: Sequence[str]) -> Estimate | None:
        values = [self.scores[task] for task in tasks if task in self.scores]
        return estimate(RANKING_METRIC[self.kind], values) if values else None


@dataclass(frozen=True)
class Board:
    """The systems of one ranking in their order, or some that could not be ranked."""

    id: str
    title: str
    kind: TaskKind
    entries: tuple[Entry, ...]

    @property
    def metric(self) -> str:
        return RANKING_METRIC[self.kind]

    @property
    def ranked(self) -> bool:
        return len(self.entries) > 1 and self.entries[0].place is not None

    def rank(self, entry: Entry) -> int:
        """Equal scores share a rank."""
        mine = entry.place.estimate.value if entry.place else 1.0
        return 1 + sum(other.place.estimate.value > mine + 1e-12 for other in self.entries if other.place)

    @cached_property
    def tasks(self) -> dict[str, dict[str, str]]:
        return {task: facets for entry in self.entries for task, facets in entry.asked.items()}

    @cached_property
    def common(self) -> list[str]:
        return [task for task in self.tasks if all(task in entry.scores for entry in self.entries)]

    @property
    def uneven(self) -> bool:
        """Whether some system has a grade for more than the common tasks."""
        return any(len(entry.scores) > len(self.common) for entry in self.entries)

    @property
    def signatures(self) -> dict[str, str]:
        """Each signature with its label, which names its systems when there are several."""
        owners: dict[str, list[str]] = defaultdict(list)
        for entry in self.entries:
            owners[entry.standing.signature].append(entry.name)
        several = len(owners) > 1
        return {text: f"Signature of {', '.join(names)}" if several else "Signature" for text, names in owners.items()}

    @cached_property
    def facets(self) -> dict[str, list[str]]:
        """The values of each field that divides the tasks."""
        found = {name: {facets.get(name, "") for facets in self.tasks.values()} for name in FACETS}
        return {name: sorted(values - {""}, key=natural_order) for name, values in found.items() if len(values) > 1}

    @cached_property
    def benchmark(self) -> Benchmark | None:
        """None when any of the systems was scored against a sealed copy."""
        sealed = any(entry.saved.scoring.sealed for entry in self.entries)
        return None if sealed else self.entries[0].saved.benchmark()

    def grades(self, entry: Entry) -> Iterator[Grade]:
        """A system's grades, numbering rows as the board's benchmark does: its own copy may order them otherwise."""
        first, mine = (one.saved.folder / INPUTS / "tasks.jsonl" for one in (self.entries[0], entry))
        own = entry.saved.benchmark() if self.benchmark and not filecmp.cmp(first, mine, shallow=False) else None
        for grade in entry.saved.grades():
            if grade.task_id in entry.asked:
                yield _renumbered(grade, own, self.benchmark) if own and self.benchmark else grade


@dataclass(frozen=True)
class Results:
    title: str
    boards: tuple[Board, ...]
    notes: tuple[str, ...]
    sealed: bool


def read_results(folder: Path) -> Results:
    systems = find_systems(folder)
    summary = leaderboard(systems)
    standings = {standing.name: standing for standing in summary.systems}
    saved = {system.name: system for system in systems}
    tallies = {name: Tally(system) for name, system in saved.items()}

    def entry(name: str, kind: TaskKind, place: Place | None = None) -> Entry:
        return Entry(saved[name], standings[name], tallies[name], kind, place)

    boards = []
    for kind in RANKING_METRIC:
        rankings = [ranking for ranking in summary.rankings if ranking.kind == kind]
        groups = [[entry(place.name, kind, place) for place in ranking.places] for ranking in rankings]
        ranked = {member.name for group in groups for member in group}
        # Those with scores but no task in common stand alone; those with no score can share a board.
        rest: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for one in (entry(name, kind) for name in saved if name not in ranked):
            if one.asked:
                rest[one.saved.scoring.signature.benchmark, one.name if one.scores else ""].append(one)
        for number, group in enumerate([*groups, *rest.values()], 1):
            title = f"{kind.capitalize()} tasks{_distinction(group, groups)}"
            boards.append(Board(kind if number == 1 else f"{kind}{number}", title, kind, tuple(group)))
    return Results(
        title=", ".join(dict.fromkeys(system.scoring.benchmark for system in systems)),
        boards=tuple(sorted(boards, key=lambda board: not board.entries[0].scores)),  # those with scores first
        notes=summary.notes,
        sealed=any(system.scoring.sealed for system in systems),
    )


def _renumbered(grade: Grade, old: Benchmark, new: Benchmark) -> Grade:
    before, after = (benchmark.by_id[grade.task_id].gold for benchmark in (old, new))
    if not (isinstance(before, Table) and isinstance(after, Table)):
        return grade
    places = {row: number for number, row in enumerate(after.rows)}
    moved = [places[row] for row in before.rows]
    cells = tuple(cell.replace(row=moved[cell.row]) for cell in grade.verdicts if isinstance(cell, CellVerdict))
    return grade.replace(verdicts=cells, missing_rows=tuple(sorted(moved[row] for row in grade.missing_rows)))


def _distinction(group: Sequence[Entry], ranked: Sequence[Sequence[Entry]]) -> str:
    """What sets a group apart from the others of its kind, as the end of its title."""
    if group[0].place is None:
        return f": {group[0].name}{' and others' if len(group) > 1 else ''}, not ranked"
    mine, *others = (bearing_parts(one[0].saved.scoring.signature, one[0].kind) for one in (group, *ranked))
    names = dict.fromkeys(name for other in others for name in mine | other if mine.get(name) != other.get(name))
    parts = {name: f"{name} {mine.get(name, 'none')}" for name in names}
    if "bench" in parts:
        scoring = group[0].saved.scoring
        parts["bench"] = f"{scoring.benchmark}, version {scoring.benchmark_version} ({mine['bench']})"
    return ": " + ", ".join(parts.values()) if parts else ""
