"""A run's folder, and the rules for resuming the run in it.

DIR/run.json             which system answered which benchmark
DIR/answers.jsonl        one line for each answer, with its trace
DIR/run-failures.jsonl   the tasks that have no answer because of our own or a service's failure
DIR/questions.jsonl      what the system asked the simulated user, and the replies, saved as they come
DIR/earlier-runs/N/      the same files of each run that `--fresh` replaced
DIR/earlier-runs/outdated-answers.jsonl    answers whose question has since changed or gone
"""

import shutil
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from transect.display import first_few
from transect.errors import InputError
from transect.files.atomic import replacing
from transect.records import Answer, Benchmark, Failure, Record, Usage
from transect.store.journal import Journal, from_line, read_journal, to_line

RUN = "run.json"
ANSWERS = "answers.jsonl"
FAILURES = "run-failures.jsonl"
QUESTIONS = "questions.jsonl"
EARLIER_RUNS = "earlier-runs"
OUTDATED = f"{EARLIER_RUNS}/outdated-answers.jsonl"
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


class TurnId(NamedTuple):
    """Which of a run's answers this is."""

    task_id: str
    repeat: int
    turn: int

    @classmethod
    def of(cls, record: "Answer | AnswerSummary | Failure") -> "TurnId":
        """The id of an answer, or of the answer that a failure is about."""
        return cls(record.task_id, record.repeat, record.turn)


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
    questions: dict[str, str] = {}  # the hash of each task's question. Version 0.1.0 did not record them
    feedback: dict[str, str] = {}  # how the later turns got theirs

    def changed_questions(self, later: "RunInfo") -> set[str]:
        """The tasks whose question the later run's benchmark has changed or removed."""
        return {task_id for task_id, question in self.questions.items() if later.questions.get(task_id) != question}


class AnswerSummary(Record):
    """An answer without its texts, which are most of the file."""

    task_id: str
    repeat: int = 0
    turn: int = 1
    feedback: str = ""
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


def record_questions(folder: Path, benchmark: Benchmark) -> None:
    """If version 0.1.0 ran this benchmark in the folder, record its questions, so that the run outlives its gold."""
    run = read_run(folder)
    if run and not run.questions and _is_same_benchmark(run, benchmark.content_hash):
        write_run(folder, run.replace(questions={task.id: task.question.content_hash for task in benchmark.tasks}))


def _is_same_benchmark(run: RunInfo, content_hash: str) -> bool:
    return content_hash in (run.benchmark_hash, _LATER_HASHES.get(run.benchmark_hash))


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
    for name in ("jobs", QUESTIONS, ANSWERS, FAILURES, RUN):
        if (folder / name).exists():
            (folder / name).replace(aside / name)
    return aside


def saved_answers(folder: Path, run: RunInfo) -> dict[TurnId, AnswerSummary]:
    """The folder's answers to unchanged questions. Refuses those of another system or benchmark: they must not mix."""
    answers, about = folder / ANSWERS, folder / RUN
    if not about.exists() and answers.exists() and answers.stat().st_size:
        problem = f"there is no {RUN} beside it to say which system wrote it"
        raise InputError(problem, path=answers, remedy="Use another --out.")
    saved = {TurnId.of(summary): summary for summary in read_journal(answers, AnswerSummary)}
    if saved and (before := read_run(folder)):
        changed = before.changed_questions(run)
        saved = {answer_id: summary for answer_id, summary in saved.items() if answer_id.task_id not in changed}
        if not (_is_same_benchmark(before, run.benchmark_hash) or (before.questions and saved)):
            raise _changed_benchmark(folder, before, run)
        _check_same_system(folder, before, run)
    return saved


def _changed_benchmark(folder: Path, before: RunInfo, run: RunInfo) -> InputError:
    was, now = f"{before.benchmark} {before.benchmark_hash}", f"{run.benchmark} {run.benchmark_hash}"
    problem = f"cannot resume: the benchmark has changed (it was {was}, and is {now})"
    remedy = "Add --fresh, or use another --out."
    if before.questions:
        problem += ", and has none of the questions that were answered"
    else:
        remedy += (
            " If only the gold was corrected, `transect rescore` or `transect score` can grade these answers again."
        )
    return InputError(problem, path=folder, remedy=remedy)


def _check_same_system(folder: Path, before: RunInfo, run: RunInfo) -> None:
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


def begin(folder: Path, run: RunInfo, *, is_new: bool, redo: Collection[TurnId], drop: Collection[TurnId]) -> None:
    """Write run.json. Remove the failures of `redo` and the answers of `drop`."""
    if (before := read_run(folder)) and (changed := before.changed_questions(run)):
        _set_aside_answers(folder, changed)  # first, since the new run.json would make them look valid
    write_run(folder, run)
    failures = () if is_new else read_journal(folder / FAILURES, Failure)
    _rewrite(folder / FAILURES, [one for one in failures if TurnId.of(one) not in redo])
    if drop:
        answers = read_journal(folder / ANSWERS, Answer)
        _rewrite(folder / ANSWERS, (one for one in answers if TurnId.of(one) not in drop))


def _set_aside_answers(folder: Path, task_ids: Collection[str]) -> None:
    if outdated := [one for one in read_journal(folder / ANSWERS, Answer) if one.task_id in task_ids]:
        (folder / EARLIER_RUNS).mkdir(exist_ok=True)
        with Journal(folder / OUTDATED) as journal:
            for answer in outdated:
                journal.append(answer)
        _rewrite(
            folder / ANSWERS, (one for one in read_journal(folder / ANSWERS, Answer) if one.task_id not in task_ids)
        )


def _rewrite(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(map(to_line, records))
