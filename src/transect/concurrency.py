"""Run many pieces of work at once, with a limit on how many are in progress.

`map_concurrently` and `ordered_gather` use coroutines, and `ordered_map` uses processes or a Dask cluster.
`run_sync` is the one bridge from synchronous code to the async core.
"""

import asyncio
import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Coroutine, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import aclosing, contextmanager
from functools import partial
from typing import Any, TypeVar

from transect.errors import InputError, MissingExtraError, ServiceError

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # called with the number of items that are done, and the total


async def map_concurrently(work: Callable[[T], Awaitable[R]], items: Iterable[T], *, limit: int) -> list[R]:
    """Run `work` on each item, at most `limit` at once, and return the results in the items' order.

    An item is drawn only when there is room for it, and a slow one holds up no other. If `work` raises or the caller
    is cancelled, the work in progress is cancelled and awaited first.
    """
    async with aclosing(ordered_gather(work, items, capacity=limit, backlog=math.inf)) as results:
        return [result async for result in results]


async def ordered_gather(
    work: Callable[[T], Awaitable[R]],
    items: Iterable[T],
    *,
    capacity: int,
    weight: Callable[[T], int] = lambda item: 1,
    backlog: float | None = None,
) -> AsyncGenerator[R, None]:
    """The streaming form of `map_concurrently`, for results too large to hold. Use it inside `aclosing`.

    Items start while the running ones weigh less than `capacity`. At most `backlog` results (by default `capacity`)
    wait in memory behind a slow item.
    """
    backlog = capacity if backlog is None else backlog
    heaviest = max(capacity - 1, 1)  # a very heavy item leaves room for one more, which keeps the models busy
    started: deque[asyncio.Future[R]] = deque()
    running: dict[asyncio.Future[R], int] = {}

    async def wait_for_one() -> None:
        done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        for finished in done:
            del running[finished]
            finished.result()  # raise its error now, not when its turn comes

    try:
        for item in items:
            task = asyncio.ensure_future(work(item))
            started.append(task)
            running[task] = min(weight(item), heaviest)
            while sum(running.values()) >= capacity or len(started) > backlog:
                await wait_for_one()
                while started and started[0] not in running:
                    yield started.popleft().result()
        while running:
            await wait_for_one()
            while started and started[0] not in running:
                yield started.popleft().result()
    finally:
        await _cancel_all(started)


async def _cancel_all(tasks: Collection[asyncio.Future[Any]]) -> None:
    for task in tasks:
        if not (isinstance(task, asyncio.Task) and task.cancelling()):  # a second cancel would interrupt its cleanup
            task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    work: Callable[[T], R], items: Iterable[T], *, workers: int = 1, cluster: str | None = None
) -> Iterator[R]:
    """Like `map`, on several processes or a cluster. Items are drawn only a little ahead of the results."""
    if cluster:
        with cluster_client(cluster) as client:
            ahead = 8 * sum(client.nthreads().values())
            # Not Dask's executor: it gives up on a result whose worker died before handing it over.
            yield from _submit_ahead(partial(client.submit, work, pure=False), items, ahead)
    elif workers > 1:
        # Forking is quicker and needs no main guard in the user's script, but is safe only with one thread.
        method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
        with ProcessPoolExecutor(workers, multiprocessing.get_context(method), _start_worker) as pool:
            try:
                yield from _submit_ahead(lambda item: pool.submit(work, item), items, 8 * workers)
            except BrokenExecutor:
                message = "a worker process died, perhaps because memory ran out. Try again with --workers 1."
                raise ServiceError(message, "worker") from None
    else:
        yield from map(work, items)


@contextmanager
def cluster_client(address: str) -> Iterator[Any]:
    """A Dask client. The scheduler gives a dead worker's tasks to another, and each result arrives once."""
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("--cluster", "cluster") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Start one with `dask scheduler`, and workers with `dask worker ADDRESS`."
        raise InputError(f"no Dask scheduler answers at {address} ({error})", remedy=remedy) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            remedy = f"Start some with `dask worker {address}`."
            raise InputError(f"the cluster at {address} has no workers", remedy=remedy) from None
        yield client


def _submit_ahead(submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int) -> Iterator[R]:
    started: deque[Future[R]] = deque()
    try:
        for item in items:
            started.append(submit(item))
            if len(started) >= ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        for future in started:
            future.cancel()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)  # an orphan would hold the output folder's lock

    threading.Thread(target=exit_with_parent, daemon=True).start()


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, even if an event loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_in_thread(work)
    return asyncio.run(work)


def _run_in_thread(work: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[Any]] = Future()

    async def main() -> T:
        task = asyncio.ensure_future(work)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(asyncio.run, main()).result()
        except KeyboardInterrupt:  # the notebook's stop button must stop the spending too
            task = started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise
