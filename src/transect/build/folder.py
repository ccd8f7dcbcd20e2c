"""The output folder of a build. It knows which files the build wrote, and so never replaces anyone's work."""

import hashlib
from pathlib import Path

from transect.errors import InputError
from transect.files.atomic import write_text
from transect.formats.benchmarks import save_benchmark
from transect.formats.native import ABOUT, TASKS
from transect.records import Benchmark, Record
from transect.store.journal import Journal, read_journal

WORK = "build"
CARD = "card.md"
_STATE = "state.jsonl"


class _State(Record):
    """The last line of the journal counts."""

    kind: str
    settings: dict[str, str] = {}
    files: dict[str, str] = {}  # each file's digest, as the build wrote it
    saving: bool = False  # a save was begun and not finished, so `files` is out of date


def _state(out: Path) -> _State | None:
    return next(reversed(list(read_journal(out / WORK / _STATE, _State))), None) if out.is_dir() else None


def _record(out: Path, state: _State) -> None:
    with Journal(out / WORK / _STATE) as journal:
        journal.append(state)


def claim(out: Path, kind: str) -> None:
    if _state(out) is None:
        _record(out, _State(kind=kind))


def remembered(out: Path, name: str, default: str, given: str, *, write: bool) -> str:
    state = _state(out)
    value = given or (state.settings.get(name, default) if state else default)
    if write and state and state.settings.get(name) != value:
        _record(out, state.replace(settings=state.settings | {name: value}))
    return value


def _files(out: Path) -> dict[str, str]:
    paths = [out / TASKS, out / ABOUT, out / CARD, *sorted(out.glob("gold/*.csv"))]
    return {
        p.relative_to(out).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest()[:16] for p in paths if p.is_file()
    }


def edited_files(out: Path) -> list[str]:
    """The benchmark's files that are not as the build left them. One that was deleted is no loss."""
    state = _state(out)
    if state and state.saving:
        return []
    return [name for name, mark in _files(out).items() if not state or state.files.get(name) != mark]


def check_writable(out: Path, kind: str) -> None:
    state = _state(out)
    if state and state.kind != kind:
        raise InputError(f"this folder belongs to `build {state.kind}`", path=out, remedy="Name another with --out.")
    if not state and edited_files(out):
        problem = "this folder holds a benchmark that this build did not write"
        raise InputError(problem, path=out, remedy="Name another with --out.")
    if edited := edited_files(out):
        remedy = "Name another folder with --out, or move the edited file away to build without the edits."
        raise InputError(
            "this was edited after the build, which would overwrite it", path=out / edited[0], remedy=remedy
        )


def write_benchmark(out: Path, benchmark: Benchmark, page: str) -> Benchmark:
    """Save the benchmark and its card's page. Hold the lock.

    A caller that loaded an edited benchmark and changed it keeps the edits: the folder then still counts as edited.
    """
    state, edited, before = _state(out), edited_files(out), _files(out)
    if state is None:  # someone's own benchmark, under review
        return save_benchmark(benchmark, out)
    if not edited:
        _record(out, state.replace(saving=True))
    benchmark = save_benchmark(benchmark, out)
    if page and CARD not in edited:
        write_text(out / CARD, page)
    named = (out / TASKS).read_text(encoding="utf-8")
    for name in before:
        if name.startswith("gold/") and name not in edited and f'"{name}"' not in named:
            (out / name).unlink(missing_ok=True)
    files = {name: mark for name, mark in _files(out).items() if name not in edited}
    _record(out, state.replace(files=files, saving=False))
    return benchmark
