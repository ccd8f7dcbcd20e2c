"""Scoring from Python."""

import atexit
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from transect.api.results import Results, StrPath
from transect.errors import InputError, StopError
from transect.formats.answers import answer_of
from transect.formats.benchmarks import load_benchmark
from transect.models.session import Models
from transect.models.settings import ModelSettings, Price
from transect.records import Answer, Benchmark
from transect.score.job import ScoreJob, scoring

Paths = StrPath | Sequence[StrPath]
Replies = Mapping[str, str] | Iterable[Answer | Mapping[str, object]]
_SHAPES = 'Give paths, or {"system": {"task id": "reply"}}, or {"system": [{"task_id": ..., "response": ...}]}.'


def score_answers(
    benchmark: Benchmark | StrPath,
    answers: Paths | Mapping[str, Replies] = (),
    *,
    verdicts: Paths = (),
    judge: str | Sequence[str] = (),
    protocol: str = "report-first",
    passes: int | None = None,
    criteria_per_call: int = 1,
    tasks: str | Sequence[str] = (),
    limit: int | None = None,
    out: StrPath | None = None,
    budget: float | None = None,
    price: tuple[float, float] | None = None,
    concurrency: int | None = None,
    workers: int = 1,
    cluster: str | None = None,
) -> Results:
    """Do what `transect score` does, but write no report.

    `answers` is one or more paths, or a dict from each system's name to its answers: a dict from task id to reply,
    or the lines of an answers file as dicts. Without `out`, the grades last until the program ends.
    A bad key or a spent budget raises `StopError`; the same call then resumes where it stopped.
    """
    if out is None:
        out = tempfile.mkdtemp(prefix="transect-")
        atexit.register(shutil.rmtree, out, ignore_errors=True)
    job = ScoreJob(
        benchmark if isinstance(benchmark, Benchmark) else load_benchmark(Path(benchmark)),
        answers=() if isinstance(answers, Mapping) else _paths(answers),
        given={name: _answers(some) for name, some in answers.items()} if isinstance(answers, Mapping) else {},
        verdicts=_paths(verdicts),
        judges=as_list(judge),
        protocol=protocol,
        passes=passes,
        criteria_per_call=criteria_per_call,
        tasks=as_list(tasks),
        limit=limit,
        out=Path(out),
        workers=workers,
        cluster=cluster,
    )
    with scoring(job, open_models(budget, price, concurrency) if job.judges else None) as scored:
        if scored.stopped:
            raise StopError(str(scored.stopped), scored.stopped.kind)
        return Results(tuple(scored.systems))


def open_models(budget: float | None, price: tuple[float, float] | None, concurrency: int | None) -> Models:
    """A model session. `price` is US dollars for a million input tokens and for a million output tokens."""
    return Models(ModelSettings(budget=budget, prices={"": Price(*price)} if price else {}, concurrency=concurrency))


def as_list(names: str | Sequence[str]) -> list[str]:
    """One name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def _paths(paths: Paths) -> list[Path]:
    found = [paths] if isinstance(paths, str | PathLike) else list(paths)
    if not all(isinstance(path, str | PathLike) for path in found):
        raise InputError("a list must hold paths", remedy=_SHAPES)
    return [Path(path) for path in found]


def _answers(replies: Replies) -> Iterator[Answer]:
    if isinstance(replies, Mapping):
        replies = [{"task_id": task_id, "response": reply} for task_id, reply in replies.items()]
    for reply in replies if isinstance(replies, Iterable) else [replies]:
        if not isinstance(reply, Answer | Mapping):
            raise InputError("a system's answers must be a dict, or a list of dicts", remedy=_SHAPES)
        yield reply if isinstance(reply, Answer) else answer_of(reply)
