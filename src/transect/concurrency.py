"""Spreading work over coroutines, cores or a Dask cluster, with a bounded amount in flight."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from transect.errors import InputError, MissingExtraError, ServiceError

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # called with how many items are done, and of how many


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def ordered_map(
    work: Callable[[T], R], items: Iterable[T], *, workers: int = 1, cluster: str | None = None
) -> Iterator[R]:
    """Like `map`, on several processes or a cluster. Items are drawn only a little ahead of the results."""
    if cluster:
        with cluster_client(cluster) as client:
            ahead = 8 * sum(client.nthreads().values())
            # Not Dask's executor: it gives up on a result whose worker died before handing it over.
            yield from _windowed(partial(client.submit, work, pure=False), items, ahead)
    elif workers > 1:
        # Forking is quicker and needs no main guard in the user's script, but is safe only with one thread.
        method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
        with ProcessPoolExecutor(workers, multiprocessing.get_context(method), _start_worker) as pool:
            try:
                yield from _windowed(lambda item: pool.submit(work, item), items, 8 * workers)
            except BrokenExecutor:
                problem = "a worker process died, perhaps for want of memory. Try again with --workers 1."
                raise ServiceError(problem, "worker") from None
    else:
        yield from map(work, items)


async def ordered_gather(
    work: Callable[[T], Awaitable[R]], items: Iterable[T], *, weight: Callable[[T], int], capacity: int
) -> AsyncGenerator[R, None]:
    """Run `work` concurrently while the unfinished items weigh less than `capacity`, and yield results in order."""
    started: deque[asyncio.Future[R]] = deque()
    unfinished: dict[asyncio.Future[R], int] = {}
    try:
        for item in items:
            future: asyncio.Future[R] = asyncio.ensure_future(work(item))
            started.append(future)
            unfinished[future] = weight(item)
            while len(unfinished) > 1 and sum(unfinished.values()) >= capacity:
                done, _ = await asyncio.wait(unfinished, return_when=asyncio.FIRST_COMPLETED)
                for finished in done:
                    del unfinished[finished]
            # One slow item must not let the results behind it pile up without end.
            while started and (started[0].done() or len(started) > capacity):
                yield await started[0]
                started.popleft()
        while started:
            yield await started[0]
            started.popleft()
    finally:
        for future in started:
            future.cancel()
        await asyncio.gather(*started, return_exceptions=True)


def _windowed(submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int) -> Iterator[R]:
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
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)  # an orphan would hold the output folder's lock

    threading.Thread(target=follow_parent, daemon=True).start()


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` to its end, also where an event loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    return asyncio.run(work)


def _in_thread(work: Coroutine[Any, Any, T]) -> T:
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
