"""Progress, spend and time left, on stderr."""

import os
import shutil
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO, cast

from transect.cli.output.terminal import plain, warn
from transect.models.budget import dollars

if TYPE_CHECKING:
    from transect.models.session import Models

_DRAW_EVERY = 0.25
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


class _LiveLine:
    """The terminal's last line. Anything else that is printed meanwhile erases it first."""

    def __init__(self, status: _Status) -> None:
        self._status = status
        self._terminal = sys.stderr
        self._lock = threading.RLock()
        self._over = threading.Event()
        self._width = 0
        self._mid_line = False

    @contextmanager
    def shown(self) -> Iterator[None]:
        drawing = threading.Thread(target=self._keep_drawing, daemon=True)
        drawing.start()
        out = cast(TextIO, _Erasing(sys.stdout, self)) if sys.stdout.isatty() else sys.stdout
        try:
            with redirect_stdout(out), redirect_stderr(cast(TextIO, _Erasing(sys.stderr, self))):
                yield
        finally:
            self._over.set()
            drawing.join()
            self._draw("")

    def print(self, stream: TextIO, text: str) -> int:
        with self._lock:
            self._draw("")
            written = stream.write(text)
            stream.flush()
            self._mid_line = not text.endswith("\n") if text else self._mid_line
        return written

    def _keep_drawing(self) -> None:
        while not self._over.wait(_DRAW_EVERY):
            with self._lock:
                if not self._mid_line:
                    self._draw(str(self._status))

    def _draw(self, text: str) -> None:
        line = plain(text)
        line.truncate(shutil.get_terminal_size().columns - 1)
        if text or self._width:
            self._terminal.write(f"\r{' ' * self._width}\r{line.plain}")
            self._terminal.flush()
        self._width = line.cell_len


class _Erasing:
    def __init__(self, stream: TextIO, line: _LiveLine) -> None:
        self._stream, self._line = stream, line

    def write(self, text: str) -> int:
        return self._line.print(self._stream, text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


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
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            with _LiveLine(status).shown():
                yield status.update
        else:
            yield log
