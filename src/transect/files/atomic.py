"""Atomic writes: a file is replaced completely or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from transect.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block raises nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.stem}.{os.getpid()}.tmp{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):  # name the file that the user knows
            error.filename = str(path)
        raise
    except InputError as error:
        if error.path == temporary:
            raise InputError(error.problem, path=path, line=error.line, remedy=error.remedy) from None
        raise
    finally:
        with suppress(OSError):  # in a read-only folder this would hide the first error
            temporary.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, with `\\n` line ends."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="\n")
