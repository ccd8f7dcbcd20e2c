"""Running an audit's model calls, so that one that fails loses none of the others."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from transect.audit.findings import Finding
from transect.concurrency import Progress, map_concurrently
from transect.display import count
from transect.errors import ServiceError
from transect.models.session import Models

J = TypeVar("J")
R = TypeVar("R")


async def attempt_all(
    models: Models, jobs: Sequence[J], work: Callable[[J], Awaitable[R]], progress: Progress | None = None
) -> list[R | ServiceError]:
    """Each job's result or error, in order. Once the models stop (at the budget, say), uncached jobs fail at once."""
    done = 0

    async def attempt(job: J) -> R | ServiceError:
        nonlocal done
        result: R | ServiceError
        try:
            result = await work(job)
        except ServiceError as error:
            result = error
        done += 1
        if progress:
            progress(done, len(jobs))
        return result

    async with models:
        return await map_concurrently(attempt, jobs, limit=2 * models.concurrency)


def failure_findings(results: Iterable[object], noun: str) -> list[Finding]:
    """One finding if any of `attempt_all`'s results is an error. `noun` is what a job yields, such as "verdict"."""
    errors = [result for result in results if isinstance(result, ServiceError)]
    if not errors:
        return []
    text = f"{count(len(errors), noun)} failed. The first error: {str(errors[0]).rstrip('.')}."
    remedy = "Run the same command again: finished calls are cached."
    return [Finding(level="problem", check="failed", text=text, next=remedy)]
