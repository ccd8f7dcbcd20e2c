"""The `transect` command. Its modules import their work inside each command, so that `--help` stays quick."""

import errno
import gc
import os
import sys
from typing import Annotated

import typer

from transect.cli.commands import (
    audit,
    build,
    check,
    compare,
    corpus,
    demo,
    mcp,
    report,
    review,
    run,
    score,
    share,
    show,
)
from transect.errors import TransectError

_AGAIN = "run the same command again: finished work is kept."
_DISK_REMEDIES = {
    errno.ENOSPC: f"The disk is full. Free some space and {_AGAIN}",
    errno.EDQUOT: f"The disk quota is used up. Free some space and {_AGAIN}",
    errno.EFBIG: f"The disk, or `ulimit -f`, allows no file of this size. Lift the limit and {_AGAIN}",
    errno.EROFS: "The folder is read-only. Write somewhere else.",
    errno.EACCES: "Check its permissions, or use another place.",
}

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False, no_args_is_help=True)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"transect {version('transect')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Measure web research agents: whole tables, rubric-graded reports, and whether B really beats A.

    Exit codes: 0 done, 1 a requested gate failed, 2 bad input, 3 incomplete.
    """


for _module in (demo, check, score, show, compare, run, report, audit, review, build, share, corpus, mcp):
    _module.register(app)


def main() -> None:
    """Run the command, turning expected errors into a message and an exit code."""
    gc.set_threshold(50_000)  # most objects are kept or freed at once, so frequent sweeps find nothing
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a legacy console must not turn a Korean cell into a crash
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="transect")
    except TransectError as error:
        _leave(str(error), error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)  # as a shell reports it: a gate that was cut short must not pass
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _leave(f"{where}{error.strerror or error}. {_DISK_REMEDIES.get(error.errno or 0, '')}".strip(), 2)
    except SystemExit as leaving:
        if leaving.code == 130:
            _leave("interrupted. Finished work is kept: run the same command again to go on.", 130)
        raise


def _leave(message: str, code: int) -> None:
    typer.echo(f"transect: {message}", err=True)
    sys.exit(code)
