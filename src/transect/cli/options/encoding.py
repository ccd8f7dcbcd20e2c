"""`--encoding`, for the commands that read users' text files."""

import functools
from typing import Annotated, Any

import typer

from transect.cli.help import OPTIONS
from transect.cli.options.groups import Function, option_group

_HELP = "The encoding of input files that are not Unicode, such as cp949 (default: detect it)."


def _encoding(name: Annotated[str, typer.Option("--encoding", metavar="NAME", help=_HELP)] = "") -> str:
    return name


def encoding_option(command: Function) -> Function:
    """Give a command `--encoding`, which applies to every file that it reads. The command needs no parameter for it."""

    @functools.wraps(command)
    def with_encoding(*, encoding: str, **given: Any) -> Any:
        from transect.files.encoding import use_encoding

        with use_encoding(encoding):
            return command(**given)

    return option_group("encoding", _encoding, OPTIONS)(with_encoding)
