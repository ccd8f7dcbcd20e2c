"""A run's folder, and the rules for resuming the run in it.

DIR/run.json             which system answered which benchmark
DIR/answers.jsonl        one line for each answer, with its trace
DIR/run-failures.jsonl   the tasks that have no answer because of our own or a service's failure
DIR/earlier-runs/N/      the same files of each run that `--fresh` replaced
"""

import shutil
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from transect.display import first_few
from transect.errors import InputError
from transect.files.atomic import replacing
from transect.records import Answer, AnswerId, Failure, Record, Usage
from transect.store.journal import from_line, read_journal, to_line

RUN = "run.json"
ANSWERS = "answers.jsonl"
FAILURES = "run-failures.jsonl"
EARLIER_RUNS = "earlier-runs"
_CHANGED_SYSTEM = (
    "Add --fresh to run everything again, put it back as it was, or use another --out. "
    "`eval --name NAME` adds a system to a folder."
)
_CHANGED_PROMPTS = (
    "This agent's instructions are not those with which Transect {} began the run. Finish it with that release, "
    "or add --fresh to run everything again. `transect score` can still grade the answers that it has."
)
# Transect 0.1.0 read a missing tolerance in DeepWideSearch as 0. The questions are the same, so its runs go on.
_LATER_HASHES = {"1147cf6287eb9337": "6c847e3dec19e8ab"}


class RunInfo(Record):
    """The contents of run.json."""

    benchmark: str
    benchmark_hash: str
    system: dict[str, str]
    transect: str  # the version that began it
    origin: str = ""  # hf:OWNER/NAME@COMMIT, if the benchmark was downloaded
    sources: tuple[str, ...] | None = None  # see `ConnectedSystem`; None in a run that version 0.1.0 began
    cache_scope: str = ""  # see `SystemSettings`
    answered_at: datetime | None = None  # when the last answer was made


class AnswerSummary(Record):
    """An answer without its texts, which are most of the file."""

    task_id: str
    repeat: int = 0
    stop: str = ""
    error: str = ""
    usage: Usage | None = None
    flags: tuple[str, ...] = ()

    @classmethod
    def of(cls, answer: Answer) -> "AnswerSummary":
        """The summary of an answer."""
        return cls(**{name: getattr(answer, name) for name in cls.model_fields})


def read_run(folder: Path) -> RunInfo | None:
    """The run that the folder holds, if any."""
    about = folder / RUN
    return from_line(RunInfo, about.read_bytes(), about) if about.exists() else None


def write_run(folder: Path, run: RunInfo) -> None:
    """Replace run.json."""
    _rewrite(folder / RUN, [run])


def last_answered(folder: Path, run: RunInfo) -> datetime:
    """When the folder's last answer was made. A file's own date is the last resort, since copying may change it."""
    return run.answered_at or datetime.fromtimestamp((folder / ANSWERS).stat().st_mtime, UTC)


def set_aside(folder: Path) -> Path | None:
    """Move the folder's run, if it has one, to a new folder under earlier-runs/, and return that."""
    if not (folder / RUN).exists():
        return None
    aside = next(path for number in count(1) if not (path := folder / EARLIER_RUNS / str(number)).exists())
    aside.mkdir(parents=True)
    shutil.copy(folder / RUN, aside)  # it goes last, so that a kill leaves no answers without it in either place
    for name in ("jobs", ANSWERS, FAILURES, RUN):
        if (folder / name).exists():
            (folder / name).replace(aside / name)
    return aside


def saved_answers(folder: Path, run: RunInfo) -> dict[AnswerId, AnswerSummary]:
    """What the folder holds already. Refuses answers from another system or benchmark, which must never be mixed."""
    answers, about = folder / ANSWERS, folder / RUN
    if not about.exists() and answers.exists() and answers.stat().st_size:
        problem = f"there is no {RUN} beside it to say which system wrote it"
        raise InputError(problem, path=answers, remedy="Use another --out.")
    saved = {AnswerId.of(summary): summary for summary in read_journal(answers, AnswerSummary)}
    if saved and (before := read_run(folder)):
        _check_unchanged(folder, before, run)
    return saved


def _check_unchanged(folder: Path, before: RunInfo, run: RunInfo) -> None:
    if run.benchmark_hash not in (before.benchmark_hash, _LATER_HASHES.get(before.benchmark_hash)):
        was, now = f"{before.benchmark} {before.benchmark_hash}", f"{run.benchmark} {run.benchmark_hash}"
        raise InputError(
            f"cannot resume: the benchmark has changed (it was {was}, and is {now})",
            path=folder,
            remedy="Add --fresh, or use another --out. If only the gold was corrected, `transect score` "
            "can grade these answers again.",
        )
    if before.system != run.system:
        names = [name for name in before.system | run.system if before.system.get(name) != run.system.get(name)]
        changes = (
            f"{name} was {before.system.get(name, 'not set')}, and is {run.system.get(name, 'not set')}"
            for name in (["system"] if "system" in names else names)
        )
        raise InputError(
            f"cannot resume: the system has changed ({'; '.join(changes)})",
            path=folder,
            remedy=_CHANGED_PROMPTS.format(before.transect) if names == ["prompts"] else _CHANGED_SYSTEM,
        )
    if before.sources is not None and before.sources != run.sources:
        edited = sorted({source.rpartition(" ")[0] for source in set(before.sources) ^ set(run.sources or ())})
        problem = f"cannot resume: the system has changed (its source differs in {first_few(edited)})"
        raise InputError(problem, path=folder, remedy=_CHANGED_SYSTEM)


def begin(folder: Path, run: RunInfo, *, is_new: bool, redo: Collection[AnswerId], drop: Collection[AnswerId]) -> None:
    """Write run.json. Remove the failures of `redo` and the answers of `drop`."""
    write_run(folder, run)
    failures = () if is_new else read_journal(folder / FAILURES, Failure)
    _rewrite(folder / FAILURES, [one for one in failures if AnswerId.of(one) not in redo])
    if drop:
        answers = read_journal(folder / ANSWERS, Answer)
        _rewrite(folder / ANSWERS, (one for one in answers if AnswerId.of(one) not in drop))


def _rewrite(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(map(to_line, records))
