"""One writer for each output folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from transect.errors import InputError

LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create `folder` and keep other commands from writing to it. The lock is released if the process dies."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file", path=folder, remedy="Name a folder for the output.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(os.path.realpath(folder / LOCK), timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            "another Transect command is writing to this folder", path=folder, remedy="Wait for it, or use another."
        ) from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None  # the user named the folder, not its lock
    try:
        yield
    finally:
        lock.release()
