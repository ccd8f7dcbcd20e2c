"""Saved results, and comparing them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from transect.errors import InputError
from transect.records import Grade
from transect.score.compare import Comparison, compare
from transect.score.leaderboard import Leaderboard, leaderboard
from transect.score.tally import BriefGrade
from transect.store.results import SavedSystem, find_system, find_systems

StrPath = str | PathLike[str]


@dataclass(frozen=True)
class Results:
    """The grades of one or more systems. They are read from disk as needed.

    Iterating gives the systems' `names`, and `results[name]` is one system's `Results`.
    """

    _systems: tuple[SavedSystem, ...]

    @property
    def names(self) -> list[str]:
        return [system.name for system in self._systems]

    def __getitem__(self, name: str) -> "Results":
        """One system's results."""
        if name not in self.names:
            raise KeyError(f"{name!r} is not one of {self.names}")
        return Results((self._systems[self.names.index(name)],))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __repr__(self) -> str:
        return f"Results({', '.join(self.names)})"

    def leaderboard(self, by: str | Sequence[str] = ()) -> Leaderboard:
        """What `transect score --json` prints."""
        return leaderboard(self._systems, [by] if isinstance(by, str) else by)

    def grades(self) -> Iterator[Grade]:
        """Every grade with its verdicts, system by system. One with a `failure` has no metrics."""
        for system in self._systems:
            yield from system.grades()

    def rows(self) -> list[dict[str, object]]:
        """One flat dict for each answer, ready for `pandas.DataFrame`. A failure has a message and no metrics."""
        return [
            {
                **system.scoring.facets[grade.task_id],
                "system": system.name,
                "task_id": grade.task_id,
                "repeat": grade.repeat,
                **grade.metrics,
                "stage": grade.stage,
                "cost": grade.usage.cost if grade.usage else None,
                "failure": grade.failure.message if grade.failure else None,
            }
            for system in self._systems
            for grade in system.grades_as(BriefGrade)
        ]


def load_results(folder: StrPath) -> Results:
    """Open a results folder, or one system's folder in it."""
    return Results(tuple(find_systems(Path(folder))))


def compare_systems(
    a: Results | StrPath,
    b: Results | StrPath,
    *,
    metric: str | None = None,
    by: str | Sequence[str] = (),
    allow_mixed_models: bool = False,
) -> Comparison:
    """Do what `transect compare` does: B minus A. Each is one system's `Results` or its folder.

    `metric` is by default Row-F1 if both have tables, or else the reports' score. If the judge was served by
    different models for the two, it raises `InputError` unless `allow_mixed_models` is set.
    `by` names the fields whose slices are compared too.
    """
    fields = [by] if isinstance(by, str) else by
    return compare(_only_system(a), _only_system(b), metric, by=fields, allow_mixed_models=allow_mixed_models)


def _only_system(results: Results | StrPath) -> SavedSystem:
    if not isinstance(results, Results):
        return find_system(Path(results))
    if len(results.names) != 1:
        raise InputError(f"{results} holds several systems", remedy=f"Pick one, as in results[{results.names[0]!r}].")
    return results._systems[0]
