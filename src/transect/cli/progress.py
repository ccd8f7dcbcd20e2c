"""Progress, spend and time left, on stderr."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live

from transect.cli.terminal import plain, warn
from transect.models.budget import dollars

if TYPE_CHECKING:
    from transect.models.session import Models

_LOG_EVERY = 15.0  # seconds between lines, where stderr is not a terminal


class _Status:
    def __init__(self, label: str, models: "Models | None") -> None:
        self._label, self._models = label, models
        self._done = self._total = 0
        self._marks: list[tuple[float, int]] = []  # (time, done), at most one a second

    def update(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        now = time.monotonic()
        if not self._marks or now - self._marks[-1][0] >= 1:
            self._marks = [*self._marks[-59:], (now, done)]

    def __str__(self) -> str:
        parts = [f"{self._label}: {self._done:,}" + (f" of {self._total:,}" if self._total else "")]
        if self._models and (usage := self._models.usage).calls:
            parts += [f"{usage.calls:,} calls", "cost unknown" if usage.cost is None else dollars(usage.cost)]
        # The first mark is left out: cached work finishes at once, and would promise an early end.
        if len(marks := self._marks[1:]) > 1 and marks[0][1] < self._done < self._total:
            pace = (time.monotonic() - marks[0][0]) / (self._done - marks[0][1])
            parts.append(f"about {_duration(pace * (self._total - self._done))} left")
        return ", ".join(parts)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(label: str, models: "Models | None" = None) -> Iterator[Callable[[int, int], None]]:
    """Yield `update(done, total)`. A terminal gets one live line, and a log gets a line now and then."""
    status = _Status(label, models)
    logged = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal logged
        status.update(done, total)
        if time.monotonic() - logged >= _LOG_EVERY:
            logged = time.monotonic()
            warn(str(status))

    with warnings.catch_warnings():
        # Such as a model's retirement date: the user needs the sentence, and not a library's source line.
        warnings.filterwarnings("ignore", "Sampling parameters")  # the bill's notes say so
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        if not sys.stderr.isatty():
            yield log
            return
        console = Console(stderr=True, highlight=False)
        with Live(console=console, get_renderable=lambda: plain(str(status)), transient=True, redirect_stdout=False):
            yield status.update
