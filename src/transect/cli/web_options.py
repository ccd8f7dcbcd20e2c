"""The options of every command that uses the web."""

from pathlib import Path
from typing import Annotated

import typer

Block = Annotated[
    list[str] | None,
    typer.Option("--block", metavar="HOST[/PATH]", help="Hide these pages; * stands for any text. Repeatable."),
]
