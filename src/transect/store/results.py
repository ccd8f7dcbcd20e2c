"""The results folder: one self-contained folder for each system.

DIR/SYSTEM/scoring.json     what was scored, and under which signature
DIR/SYSTEM/grades.jsonl     one line for each graded answer
DIR/SYSTEM/failures.jsonl   answers that could not be graded, with their bounds
DIR/SYSTEM/inputs/          the answers and the benchmark as they were scored
DIR/SYSTEM/turn-N/          the same files for each later turn, if the answers were revised
"""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue

from transect.errors import InputError
from transect.files.atomic import sync_to_disk
from transect.formats.attachments import listed_attachments
from transect.records import Answer, Benchmark, Grade, Record, Signature, StoppingDesign, digest
from transect.store.journal import from_line, read_journal, to_line

R = TypeVar("R", bound=Record)

SCORING = "scoring.json"
GRADES = "grades.jsonl"
FAILURES = "failures.jsonl"
INPUTS = "inputs"
ANSWERS = f"{INPUTS}/answers.jsonl"
CORRECTIONS = "corrections.jsonl"  # in DIR, for all systems
_TURN_FOLDER = re.compile(r"turn-\d+")
# What some file system forbids, and an extension that could make the folder clash with a file in DIR.
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]|^[. ]|[. ]$|\.(?=(?:jsonl?|html|md|csv)$)')


class Scoring(Record):
    """The contents of `scoring.json`."""

    system: str
    benchmark: str
    benchmark_version: str = "1"
    benchmark_size: int
    benchmark_meta: dict[str, JsonValue] = {}
    signature: Signature
    facets: dict[str, dict[str, str]]  # for every task that was asked for
    sealed: bool = False
    do_not_publish: bool = False  # the benchmark's plain text, which the other files hold
    origin: str = ""  # hf:OWNER/NAME@COMMIT, if the benchmark was downloaded
    notes: tuple[str, ...] = ()
    stop_early: StoppingDesign | None = None  # `facets` then lacks the tasks that were not run
    turn: int = 1  # that these grades are of
    turns: int = 1  # that the system has


@dataclass(frozen=True)
class SavedSystem:
    """One system's results on disk."""

    folder: Path

    @cached_property
    def scoring(self) -> Scoring:
        return from_line(Scoring, (self.folder / SCORING).read_bytes(), self.folder / SCORING)

    @property
    def name(self) -> str:
        return self.scoring.system

    def grades(self) -> Iterator[Grade]:
        """Every grade, those with a failure last."""
        return self.grades_as(Grade)

    def grades_as(self, kind: type[R]) -> Iterator[R]:
        """Every grade, read into a type that may hold only some of its fields."""
        if not (self.folder / GRADES).is_file():
            raise InputError(f"{GRADES} is missing", path=self.folder, remedy="Score this system again.")
        for name in (GRADES, FAILURES):
            yield from read_journal(self.folder / name, kind)

    def answers(self) -> Iterator[Answer]:
        """This turn's answers. The first turn's file holds every turn, so that scoring it again loses none."""
        answers = read_journal(self.folder / ANSWERS, Answer)
        if self.scoring.turns == 1:  # no answer revised another, whatever its line's `turn` said
            return (answer.replace(turn=1) for answer in answers)
        return (answer for answer in answers if answer.turn == self.scoring.turn)

    def later_turns(self) -> list["SavedSystem"]:
        """The results of turns 2 and up, if these are of turn 1."""
        turns = range(2, self.scoring.turns + 1) if self.scoring.turn == 1 else ()
        found = [SavedSystem(self.folder / turn_folder_name(turn)) for turn in turns]
        for system in found:
            if not (system.folder / SCORING).is_file():
                raise InputError(
                    "this turn's results are missing", path=system.folder, remedy="Score the system again."
                )
        return found

    def benchmark(self) -> Benchmark | None:
        """The whole benchmark as it was scored, unless it was sealed."""
        from transect.formats.benchmarks import load_benchmark

        return None if self.scoring.sealed else load_benchmark(self.folder / INPUTS)


def find_systems(folder: Path) -> list[SavedSystem]:
    """The systems of a results folder, by name, or the one whose own folder this is."""
    if not folder.is_dir():
        raise InputError("no such folder", path=folder, remedy="Name a folder written by `transect score --out`.")
    if (folder / SCORING).is_file():
        return [SavedSystem(folder)]
    found = [SavedSystem(path.parent) for path in folder.glob(f"*/{SCORING}") if not path.parent.name.startswith(".")]
    if not found:
        raise InputError("there are no results here", path=folder, remedy="Write them with `transect score --out`.")
    return sorted(found, key=lambda system: system.name)


def find_system(folder: Path) -> SavedSystem:
    """The one system that `folder` holds."""
    found = find_systems(folder)
    if len(found) > 1:
        remedy = f"Name one of them, such as {found[0].folder}."
        raise InputError(f"this folder holds {len(found)} systems", path=folder, remedy=remedy)
    return found[0]


def folder_name(system: str) -> str:
    """The system's name where every file system allows it, else a safe form that no other name shares."""
    safe = _UNSAFE_IN_NAME.sub("_", system)[:60]
    return safe if safe == system and safe else f"{safe}-{digest(system)[:6]}"


def turn_folder_name(turn: int) -> str:
    """The folder of a later turn's results, in its system's. The turn's name as a system is SYSTEM/ and this."""
    return f"turn-{turn}"


def system_folder(root: Path, name: str) -> Path:
    """Where a system's results are in a results folder, or those of a later turn, whose name is SYSTEM/turn-N."""
    system, _, turn = name.rpartition("/")
    if _TURN_FOLDER.fullmatch(turn) and (root / folder_name(system) / turn).is_dir():
        return root / folder_name(system) / turn
    return root / folder_name(name)


def is_complete(folder: Path) -> bool:
    """Whether `folder` holds a system's results, with no failure among them at any turn."""
    failures = (read_journal(turn / FAILURES, Record) for turn in (folder, *_turn_folders(folder)))
    return (folder / SCORING).is_file() and not any(map(any, failures))


def _turn_folders(folder: Path) -> list[Path]:
    return [path.parent for path in folder.glob(f"turn-*/{SCORING}") if _TURN_FOLDER.fullmatch(path.parent.name)]


def saved_design(folder: Path) -> StoppingDesign | None:
    """The design of the results in `folder`, if it holds readable ones from a run with `--stop-early`."""
    try:
        return SavedSystem(folder).scoring.stop_early
    except (InputError, OSError):
        return None


def write_scoring(folder: Path, scoring: Scoring) -> None:
    """Write a system's `scoring.json`."""
    (folder / SCORING).write_bytes(to_line(scoring))


def publish(draft: Path, folder: Path) -> SavedSystem:
    """Move a finished system's results into place. Other files in `folder`, such as a run's, stay."""
    for path in draft.rglob("*"):  # before the earlier results are given up
        sync_to_disk(path)
    folder.mkdir(exist_ok=True)
    # This file marks a folder as results. It goes first and comes back last, so a kill cannot mix old and new files.
    (folder / SCORING).unlink(missing_ok=True)
    for turn in _turn_folders(folder):
        _remove_results(turn)
    for turn in _turn_folders(draft):
        publish(turn, folder / turn.name)
    if (folder / INPUTS).exists():
        shutil.rmtree(folder / INPUTS)
    for name in (INPUTS, GRADES, FAILURES, SCORING):
        (draft / name).replace(folder / name)
    sync_to_disk(folder)
    sync_to_disk(folder.parent)
    return SavedSystem(folder)


def _remove_results(folder: Path) -> None:
    """Remove what `publish` put there, and the folder too unless it holds other files."""
    for name in (SCORING, GRADES, FAILURES):
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / INPUTS, ignore_errors=True)
    if not any(folder.iterdir()):
        folder.rmdir()


def check_publishable(folder: Path) -> None:
    """Refuse, before any work is paid for, a place where `publish` would replace files that are not ours."""
    if folder.is_file():
        raise InputError("a file is in the way of this system's results", path=folder, remedy="Use another --out.")
    if not (folder / GRADES).exists() and (folder / INPUTS).exists():
        our_files = {"answers.jsonl", "tasks.jsonl", "benchmark.json"}
        our_files |= {name.partition("/")[0] for name in listed_attachments(folder / INPUTS / "tasks.jsonl")}
        if not (folder / INPUTS).is_dir() or {path.name for path in (folder / INPUTS).iterdir()} - our_files:
            raise InputError("this is not Transect's", path=folder / INPUTS, remedy="Use another --out.")
