"""Many model calls, of which any may fail without losing the rest."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from transect.audit.findings import Finding
from transect.concurrency import Progress
from transect.display import count
from transect.errors import ServiceError
from transect.models.session import Models

J = TypeVar("J")
R = TypeVar("R")


async def attempt_all(
    models: Models, jobs: Sequence[J], work: Callable[[J], Awaitable[R]], progress: Progress | None = None
) -> list[R | ServiceError]:
    """Each job's result or error, in order. After a stop the rest fail at once, unless the cache answers them."""
    results: dict[int, R | ServiceError] = {}
    queue = enumerate(jobs)

    async def worker() -> None:
        for index, job in queue:
            try:
                results[index] = await work(job)
            except ServiceError as error:
                results[index] = error
            if progress:
                progress(len(results), len(jobs))

    async with models:
        await asyncio.gather(*(worker() for _ in range(2 * models.concurrency)))
    return [results[index] for index in range(len(jobs))]


def failure_findings(results: Iterable[object], noun: str) -> list[Finding]:
    errors = [result for result in results if isinstance(result, ServiceError)]
    if not errors:
        return []
    text = f"{count(len(errors), noun)} could not be had. The first: {str(errors[0]).rstrip('.')}."
    return [
        Finding(
            level="problem", check="failed", text=text, next="Run the same command again: finished calls are cached."
        )
    ]
