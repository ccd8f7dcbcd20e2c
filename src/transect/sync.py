"""The one bridge from synchronous callers to the async core."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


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
