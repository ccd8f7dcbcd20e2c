"""Running a system from Python."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from transect.api.results import StrPath
from transect.api.scoring import as_list, open_models
from transect.concurrency import run_sync
from transect.errors import StopError
from transect.formats.benchmarks import load_questions
from transect.records import Benchmark, Question
from transect.run.job import RunResult, run_benchmark
from transect.run.settings import RunSettings
from transect.systems.settings import ITERATIONS, TIMEOUT, AgentSettings, SystemSettings
from transect.warn import log_warning
from transect.web.settings import WebSettings


def run_system(
    benchmark: Benchmark | StrPath,
    system: str | Callable[[Question], object],
    *,
    out: StrPath,
    model: str = "",
    web: StrPath = "",
    iterations: int = ITERATIONS,
    actions: Literal["native", "json"] = "native",
    strict_quotes: bool = False,
    repeats: int = 1,
    timeout: float = TIMEOUT,
    retry_crashed: bool = False,
    fresh: bool = False,
    system_version: str = "",
    user_model: str = "",
    max_questions: int | None = None,
    give_context: bool = False,
    turns: int = 1,
    feedback: Literal["reflect", "scripted"] = "reflect",
    tasks: str | Sequence[str] = (),
    limit: int | None = None,
    budget: float | None = None,
    price: tuple[float, float] | None = None,
    concurrency: int | None = None,
) -> RunResult:
    """Do what `transect run` does. `system` is a SPEC, or a plain or async function from a `Question` to its answer.

    The result can be given to `score_answers` as the path of the answers. Its `failures` are the tasks that an outage
    left unanswered. A bad key or a spent budget raises `StopError`. Either way, the same call resumes from there.
    """
    spec, function = (system, None) if isinstance(system, str) else ("", system)
    agent = AgentSettings(iterations, actions, strict_quotes=strict_quotes)
    chosen = SystemSettings(spec, model, WebSettings(str(web)), agent, timeout, version=system_version)
    settings = RunSettings(
        chosen,
        repeats,
        tuple(as_list(tasks)),
        limit,
        retry_crashed,
        fresh=fresh,
        user_model=user_model,
        max_questions=max_questions,
        give_context=give_context,
        turns=turns,
        feedback=feedback,
    )
    questions, models = load_questions(benchmark), open_models(budget, price, concurrency)
    result = run_sync(run_benchmark(questions, settings, Path(out), models, function=function, warn=log_warning))
    for note in result.warnings():
        log_warning(note)
    if result.nothing_run:
        log_warning(result.nothing_run)
    if result.stopped:
        raise StopError(result.stopped.message, result.stopped.kind)
    return result
