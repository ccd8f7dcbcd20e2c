"""Find the versions of a history in results folders, put them in order, and split them into series."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from transect.display import first_few
from transect.errors import InputError
from transect.run.folder import RunInfo, read_run
from transect.store.results import SCORING, SavedSystem, find_systems


@dataclass(frozen=True)
class SavedVersion:
    """One system's results, as a point in a history."""

    system: SavedSystem

    @cached_property
    def path(self) -> Path:
        return self.system.folder.resolve()

    @cached_property
    def run(self) -> RunInfo | None:
        """The run that made the answers. `eval` without --name keeps it one folder up."""
        is_alone = len(list(self.path.parent.glob(f"*/{SCORING}"))) == 1
        return read_run(self.path) or (read_run(self.path.parent) if is_alone else None)

    @property
    def answered_at(self) -> datetime | None:
        return self.run.answered_at if self.run else None

    @property
    def date(self) -> datetime:
        """When it was answered, or else scored. A file's date is the last resort, since copying may change it."""
        return self.answered_at or datetime.fromtimestamp((self.path / SCORING).stat().st_mtime, UTC)


def find_versions(folders: Sequence[Path], *, by_date: bool = False) -> tuple[list[SavedVersion], list[str]]:
    """The versions in these folders, the oldest first, and notes on what was left out.

    Folders keep the order given, but an alphabetical one, as from a shell's `*`, has night-2 put before night-10.
    """
    found: dict[Path, SavedVersion] = {}
    empty = []
    for folder in _by_number(folders) if _is_alphabetical(folders) else folders:
        if not folder.exists():
            raise InputError("no such folder", path=folder, remedy="Name folders written by `transect score --out`.")
        for inner in _results_folders(folder):
            versions = _in_order(find_systems(inner)) if _has_results(inner) else []
            found |= {version.path: version for version in versions}
            if not versions:
                empty.append(str(inner))
    if not found:
        raise InputError("there are no results here", path=folders[0], remedy="Write them with `transect score --out`.")
    notes = [f"Left out, having no results: {first_few(empty)}."] if empty else []
    versions = list(found.values())
    return sorted(versions, key=lambda version: version.date) if by_date else versions, notes


def split_series(versions: Sequence[SavedVersion]) -> list[dict[str, SavedVersion]]:
    """The versions of each series, by their labels.

    All are one series, unless some folder has several systems. Then each name that recurs has a series of its own.
    """
    names = Counter(version.system.name for version in versions)
    side_by_side = len({version.path.parent for version in versions}) < len(versions)
    series = defaultdict(list)
    for version in versions:
        name = version.system.name
        series[name if side_by_side and names[name] > 1 else None].append(version)
    return [dict(zip(_labels(one), one, strict=True)) for one in series.values()]


def order_notes(series: dict[str, SavedVersion]) -> Iterator[str]:
    """Warn if the runs' own dates contradict the order."""
    dated = [(label, version.answered_at) for label, version in series.items() if version.answered_at]
    for (first, first_date), (second, second_date) in pairwise(dated):
        if second_date < first_date:
            yield f"{second} was run before {first}. To order the versions by date, pass --by-date."
            return


def look_like_versions(systems: Sequence[SavedSystem]) -> bool:
    """Whether a folder's systems are one system over time: their names differ only in numbers, or one spec ran all."""
    runs = [SavedVersion(system).run for system in systems]
    patterns = {re.sub(r"\d+(?:\.\d+)*", "0", system.name) for system in systems}
    return len(patterns) == 1 or all(run and runs[0] and _spec(run) == _spec(runs[0]) for run in runs)


def _spec(run: RunInfo) -> dict[str, str]:
    """A run's system, without what an edit to its code changes."""
    return {name: value for name, value in run.system.items() if name not in ("source", "line", "version")}


def _has_results(folder: Path) -> bool:
    return (folder / SCORING).is_file() or any(folder.glob(f"[!.]*/{SCORING}"))


def _results_folders(folder: Path) -> list[Path]:
    """The folder itself, or the results folders that it holds. A file, which a shell's `*` may match, gives none."""
    if folder.is_file():
        return []
    if _has_results(folder) or not any(folder.glob(f"[!.]*/[!.]*/{SCORING}")):
        return [folder]
    return _by_number([inner for inner in folder.glob("[!.]*") if inner.is_dir()])


def _in_order(systems: Sequence[SavedSystem]) -> list[SavedVersion]:
    """The systems of one folder: by when they were run if all say, or else by name."""
    versions = sorted(map(SavedVersion, systems), key=lambda version: _number_order(version.system.name))
    if all(version.answered_at for version in versions):
        versions.sort(key=lambda version: version.date)
    return versions


def _is_alphabetical(folders: Sequence[Path]) -> bool:
    """By code points, or as most locales sort, which skips punctuation and case."""
    names = list(map(str, folders))
    return names in (sorted(names), sorted(names, key=lambda name: re.sub(r"[\W_]", "", name.casefold())))


def _by_number(folders: Sequence[Path]) -> list[Path]:
    return sorted(folders, key=lambda folder: _number_order(str(folder)))


def _number_order(name: str) -> list[tuple[str, int]]:
    """A sort key that reads digits as numbers."""
    return [(text.casefold(), int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def _labels(versions: Sequence[SavedVersion]) -> list[str]:
    """The systems' names if they all differ, or else the parts of their paths that do."""
    names = [version.system.name for version in versions]
    if len(set(names)) == len(names):
        return names
    common = os.path.commonpath([version.path for version in versions])
    paths = [version.path.relative_to(common) for version in versions]
    while len({path.name for path in paths}) == 1 and all(len(path.parts) > 1 for path in paths):
        paths = [path.parent for path in paths]
    return [path.as_posix() for path in paths]
