"""A run's folder, and the rules for resuming the run in it.

DIR/run.json             which system answered which benchmark
DIR/answers.jsonl        one line for each answer, with its trace
DIR/run-failures.jsonl   the tasks that have no answer because of our own or a service's failure
"""

from collections.abc import Collection, Iterable
from pathlib import Path

from transect.errors import InputError
from transect.files.atomic import replacing
from transect.records import Answer, AnswerId, Failure, Record, Usage
from transect.store.journal import from_line, read_journal, to_line

RUN = "run.json"
ANSWERS = "answers.jsonl"
FAILURES = "run-failures.jsonl"


class RunInfo(Record):
    """The contents of run.json."""

    benchmark: str
    benchmark_hash: str
    system: dict[str, str]
    transect: str  # the version that began it
    origin: str = ""  # hf:OWNER/NAME@COMMIT, if the benchmark was downloaded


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


def saved_answers(folder: Path, run: RunInfo) -> dict[AnswerId, AnswerSummary]:
    """What the folder holds already. Refuses answers from another system or benchmark, which must never be mixed."""
    answers, about = folder / ANSWERS, folder / RUN
    if not about.exists() and answers.exists() and answers.stat().st_size:
        problem = f"there is no {RUN} beside it to say which system wrote it"
        raise InputError(problem, path=answers, remedy="Use another --out.")
    saved = {AnswerId.of(summary): summary for summary in read_journal(answers, AnswerSummary)}
    if saved:
        _check_unchanged(folder, from_line(RunInfo, about.read_bytes(), about), run)
    return saved


def _check_unchanged(folder: Path, before: RunInfo, run: RunInfo) -> None:
    if before.benchmark_hash != run.benchmark_hash:
        was, now = f"{before.benchmark} {before.benchmark_hash}", f"{run.benchmark} {run.benchmark_hash}"
        raise InputError(
            f"cannot resume: the benchmark has changed (it was {was}, and is {now})",
            path=folder,
            remedy="Use another --out. If only the gold was corrected, `transect score` can grade these answers again.",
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
            remedy="Put it back as it was, or use another --out. `eval --name NAME` adds a system to a folder.",
        )


def begin(folder: Path, run: RunInfo, *, fresh: bool, redo: Collection[AnswerId], drop: Collection[AnswerId]) -> None:
    """Write run.json for a `fresh` run. Remove the failures of `redo` and the answers of `drop`."""
    if fresh:
        _rewrite(folder / RUN, [run])
    failures = () if fresh else read_journal(folder / FAILURES, Failure)
    _rewrite(folder / FAILURES, [one for one in failures if AnswerId.of(one) not in redo])
    if drop:
        answers = read_journal(folder / ANSWERS, Answer)
        _rewrite(folder / ANSWERS, (one for one in answers if AnswerId.of(one) not in drop))


def _rewrite(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(map(to_line, records))
