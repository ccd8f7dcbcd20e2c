"""The output folder of a build. It records which files the build wrote, so that no edited file is overwritten."""

import hashlib
from pathlib import Path

from transect.errors import InputError
from transect.files.atomic import write_text
from transect.formats.benchmarks import save_benchmark
from transect.formats.native import ABOUT, TASKS
from transect.records import Benchmark, Record
from transect.store.journal import Journal, read_journal

WORK_FOLDER = "build"
CARD_FILE = "card.md"
BUILT_FILE = "built.jsonl"  # the tasks of `build table`, before any person's change
_STATE_FILE = "state.jsonl"


class _FolderState(Record):
    """One line of the state journal. The last line is the current state."""

    kind: str
    settings: dict[str, str] = {}
    files: dict[str, str] = {}  # the digest of each file as the build wrote it
    saving: bool = False  # a save was started and not finished, so `files` is out of date


def mark_as_build(out: Path, kind: str) -> None:
    """Record that this folder belongs to `transect build KIND`, unless that is recorded already."""
    if _read_state(out) is None:
        _write_state(out, _FolderState(kind=kind))


def stored_setting(out: Path, name: str, default: str, given: str, *, write: bool) -> str:
    """`given`, or else the value that an earlier run stored, or else `default`. With `write`, store the result."""
    state = _read_state(out)
    value = given or (state.settings.get(name, default) if state else default)
    if write and state and state.settings.get(name) != value:
        _write_state(out, state.replace(settings=state.settings | {name: value}))
    return value


def check_writable(out: Path, kind: str) -> None:
    """Raise InputError if saving here would overwrite another command's benchmark or a person's edits."""
    state, edited = _read_state(out), _edited_files(out)
    if state and state.kind != kind:
        raise InputError(f"this folder belongs to `build {state.kind}`", path=out, remedy="Name another with --out.")
    if edited and not state:
        problem = "this folder holds a benchmark that this build did not write"
        raise InputError(problem, path=out, remedy="Name another with --out.")
    if edited:
        problem = "this was edited after the build, which would overwrite it"
        remedy = "Name another folder with --out, or move the edited file away to build without the edits."
        raise InputError(problem, path=out / edited[0], remedy=remedy)


def write_benchmark(out: Path, benchmark: Benchmark, card_page: str) -> Benchmark:
    """Save the benchmark and its data card. The caller must hold the folder's lock.

    A caller that loaded an edited benchmark and changed it keeps the edits: the folder then still counts as edited.
    """
    state, edited, before = _read_state(out), _edited_files(out), _file_digests(out)
    if state is None:  # a benchmark that no build wrote, and that is being reviewed
        return save_benchmark(benchmark, out)
    if not edited:
        _write_state(out, state.replace(saving=True))
    benchmark = save_benchmark(benchmark, out)
    if card_page and CARD_FILE not in edited:
        write_text(out / CARD_FILE, card_page)
    _delete_unused_gold(out, [name for name in before if name not in edited])
    files = {name: digest for name, digest in _file_digests(out).items() if name not in edited}
    _write_state(out, state.replace(files=files, saving=False))
    return benchmark


def is_edited(out: Path, name: str) -> bool:
    """Whether one of the benchmark's files differs from what the build wrote."""
    state = _read_state(out)
    return bool(state and not state.saving and state.files.get(name) != _file_digests(out).get(name))


def _delete_unused_gold(out: Path, own_files: list[str]) -> None:
    tasks_text = (out / TASKS).read_text(encoding="utf-8")
    for name in own_files:
        if name.startswith("gold/") and f'"{name}"' not in tasks_text:
            (out / name).unlink(missing_ok=True)


def _edited_files(out: Path) -> list[str]:
    """The benchmark's files that differ from what the build wrote. A deleted file does not count."""
    state = _read_state(out)
    if state and state.saving:
        return []
    digests = _file_digests(out)
    if state and (out / WORK_FOLDER / BUILT_FILE).exists():
        digests.pop(TASKS, None)  # `build table` merges the edits in it, and so overwrites none
    return [name for name, digest in digests.items() if not state or state.files.get(name) != digest]


def _file_digests(out: Path) -> dict[str, str]:
    paths = [out / TASKS, out / ABOUT, out / CARD_FILE, *sorted(out.glob("gold/*.csv"))]
    return {
        path.relative_to(out).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        for path in paths
        if path.is_file()
    }


def _read_state(out: Path) -> _FolderState | None:
    states = list(read_journal(out / WORK_FOLDER / _STATE_FILE, _FolderState)) if out.is_dir() else []
    return states[-1] if states else None


def _write_state(out: Path, state: _FolderState) -> None:
    with Journal(out / WORK_FOLDER / _STATE_FILE) as journal:
        journal.append(state)
