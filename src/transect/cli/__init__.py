"""The `transect` command. Start here: this file lists every command, and turns errors into exit codes.

- `commands/` has one function for each command. It calls the library, and holds no logic of its own.
- `options/` has the arguments and options that several commands share.
- `output/` prints results and progress.
- `help.py` lays out `--help`.

Commands import the library and `output/` inside their functions, so that `--help` stays quick.
"""

import errno
import gc
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer

from transect.cli.commands import (
    audit,
    audit_judging,
    build_deep,
    build_sheet,
    build_wide,
    check,
    compare,
    corpus,
    correct,
    demo,
    history,
    mcp,
    report,
    review,
    run,
    score,
    share,
    show,
)
from transect.cli.help import Command
from transect.errors import TransectError

_RUN_AGAIN = "run the same command again: finished work is kept."
_DISK_REMEDIES = {
    errno.ENOSPC: f"The disk is full. Free some space and {_RUN_AGAIN}",
    errno.EDQUOT: f"The disk quota is used up. Free some space and {_RUN_AGAIN}",
    errno.EFBIG: f"The disk, or `ulimit -f`, allows no file of this size. Raise the limit and {_RUN_AGAIN}",
    errno.EROFS: "The folder is read-only. Write somewhere else.",
    errno.EACCES: "Check its permissions, or use another place.",
}


def _add_commands(parent: typer.Typer, *functions: Callable[..., None], **settings: Any) -> None:
    """Make each function a command. Its docstring is the help text, whose first sentence must fit on one line."""
    for function in functions:
        parent.command(cls=Command, **settings)(function)


def _add_group(name: str, help_text: str, **settings: Any) -> typer.Typer:
    group = typer.Typer(help=help_text, no_args_is_help=True, **settings)
    app.add_typer(group, name=name)
    return group


app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False, no_args_is_help=True)
_add_commands(app, demo.demo, check.check, score.score, show.show, compare.compare, history.history, run.run)
_add_commands(app, run.evaluate, name="eval")
_add_commands(app, report.report, correct.correct, correct.rescore)
_add_commands(app, share.seal, share.unseal, share.export, mcp.mcp)

_audit = _add_group("audit", audit.HELP, cls=audit.ResultsByDefault)
_add_commands(_audit, audit.results, audit.change, audit.sample, audit.labels)
_add_commands(_audit, audit_judging.probe, audit_judging.pairwise, audit.pairs, audit.calibrate)

_review = _add_group("review", "Write an HTML page on which a person labels or approves.")
_add_commands(_review, review.verdicts, review.pairs, review.tasks)

_build = _add_group("build", "Build a benchmark from your data, topics or a query log.")
_add_commands(_build, build_wide.table, build_wide.wide, build_wide.refresh, build_deep.deep)
_add_commands(_build, build_sheet.sheet, build_sheet.apply)

_corpus = _add_group("corpus", "Make or search a corpus: a frozen web in one file.")
_add_commands(_corpus, corpus.index)
_add_commands(_corpus, corpus.search, context_settings={"ignore_unknown_options": True})  # a query may start with "-"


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


class _PrintableFormatter(logging.Formatter):
    """A log message can quote a user's file or a web page, whose control characters must not reach the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        from transect.display import printable

        return printable(super().format(record))


def main() -> None:
    """Run the command, turning expected errors into a message and an exit code."""
    gc.set_threshold(50_000)  # few objects are in cycles, so frequent garbage collection only costs time
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a console that is not UTF-8 must not crash on a Korean cell
            stream.reconfigure(errors="backslashreplace")
    if logging.lastResort:  # it prints our own and the libraries' warnings, unless a py: system sets up logging
        logging.lastResort.setFormatter(_PrintableFormatter())
    try:
        app(prog_name="transect")
    except TransectError as error:
        _exit(str(error), error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)  # a shell's code for a broken pipe. It is not 0, so that an interrupted CI gate fails
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _exit(f"{where}{error.strerror or error}. {_DISK_REMEDIES.get(error.errno or 0, '')}".strip(), 2)
    except SystemExit as system_exit:
        if system_exit.code == 130:
            _exit("interrupted. Finished work is kept: run the same command again to resume.", 130)
        raise


def _exit(message: str, code: int) -> NoReturn:
    from transect.display import printable

    typer.echo(f"transect: {printable(message)}", err=True)
    sys.exit(code)
