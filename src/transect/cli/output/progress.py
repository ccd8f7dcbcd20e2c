"""Progress, cost so far and time left, on stderr."""

import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.text import Text

from transect.cli.output.terminal import warn
from transect.models.budget import dollars

if TYPE_CHECKING:
    from transect.models.session import Models

_LOG_INTERVAL = 15.0  # seconds between lines, when stderr is not a terminal


class _Status:
    """How far a job is. `str` gives its progress line."""

    def __init__(self, label: str, models: "Models | None") -> None:
        self._label, self._models = label, models
        self._done = self._total = 0
        self._samples: deque[tuple[float, int]] = deque(maxlen=60)  # (time, done), at most one a second
        self._logged_at = time.monotonic()

    def update(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        now = time.monotonic()
        if not self._samples or now - self._samples[-1][0] >= 1:
            self._samples.append((now, done))

    def update_and_log(self, done: int, total: int) -> None:
        self.update(done, total)
        if time.monotonic() - self._logged_at >= _LOG_INTERVAL:
            self._logged_at = time.monotonic()
            warn(str(self))

    def __str__(self) -> str:
        parts = [f"{self._label}: {self._done:,}" + (f" of {self._total:,}" if self._total else "")]
        if self._models and (usage := self._models.usage).calls:
            parts += [f"{usage.calls:,} calls", "cost unknown" if usage.cost is None else dollars(usage.cost)]
        if (seconds := self._seconds_left()) is not None:
            parts.append(f"about {_duration(seconds)} left")
        return ", ".join(parts)

    def __rich__(self) -> Text:
        return Text(str(self))

    def _seconds_left(self) -> float | None:
        # The first sample is skipped: cached work finishes at once, and would make the estimate too short.
        samples = list(self._samples)[1:]
        if len(samples) < 2:
            return None
        start_time, start_done = samples[0]
        if not start_done < self._done < self._total:
            return None
        seconds_per_item = (time.monotonic() - start_time) / (self._done - start_done)
        return seconds_per_item * (self._total - self._done)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(label: str, models: "Models | None" = None) -> Iterator[Callable[[int, int], None]]:
    """Yield `update(done, total)`. A terminal gets one live line, and a log gets a line every few seconds.

    Inside the block, print to stderr only. Print the result after it.
    """
    status = _Status(label, models)
    # What a user's system prints goes through this console, and must not be read as markup.
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sampling parameters")  # the bill has a note on this
        # Show a library's warning, such as a model's retirement date, without its source line.
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        if sys.stderr.isatty() and console.is_interactive:
            with Live(status, console=console, transient=True, redirect_stdout=False):
                yield status.update
        else:
            yield status.update_and_log
