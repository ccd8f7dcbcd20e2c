"""Wait for writes to reach the disk, without slowing the work that goes on meanwhile."""

import asyncio
from collections.abc import Callable


class GroupSync:
    """Runs `sync` in a thread. The writes that arrive while it runs share the next run (a group commit)."""

    def __init__(self, sync: Callable[[], None]) -> None:
        self._sync = sync
        self._requested = self._finished = 0
        self._running: asyncio.Task[None] | None = None

    async def wait(self) -> None:
        """Return when all that was written before this call is on the disk."""
        self._requested += 1
        number = self._requested
        while self._finished < number:
            if self._running is None or self._running.done():
                self._running = asyncio.create_task(self._run())
            await asyncio.shield(self._running)

    async def _run(self) -> None:
        covered = self._requested
        await asyncio.to_thread(self._sync)
        self._finished = covered
