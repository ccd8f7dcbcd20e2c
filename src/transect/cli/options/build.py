"""The options that the builders share, so that each has one name and one check."""

from pathlib import Path
from typing import Annotated

import typer

from transect.build.arguments import check_code, check_day

Out = Annotated[Path, typer.Option("--out", metavar="BENCH", help="The benchmark's folder. The same command resumes.")]
AsOf = Annotated[
    str, typer.Option("--as-of", metavar="YYYY-MM-DD", callback=check_day, help="The date on which the facts hold.")
]
Language = Annotated[
    str,
    typer.Option("--language", metavar="CODE", callback=check_code, help="The tasks' language (default: the input's)."),
]
Against = Annotated[
    list[Path] | None, typer.Option("--against", metavar="BENCH", help="Drop its near-duplicates. Repeatable.")
]
