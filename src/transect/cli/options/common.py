"""Arguments and options that several commands share, so that each has one name."""

from pathlib import Path
from typing import Annotated

import typer

Bench = Annotated[
    Path,
    typer.Argument(metavar="BENCH", help="A benchmark: a Transect folder, or a published one's file or folder."),
]
Results = Annotated[Path, typer.Argument(metavar="DIR", help="A folder written by `score --out` or `eval`.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, with fractions from 0 to 1.")]
Tasks = Annotated[
    list[str] | None,
    typer.Option("--task", metavar="ID", help="Only these tasks: an id, a glob, or FIELD=VALUE. Repeatable."),
]
Limit = Annotated[int | None, typer.Option("--limit", min=1, metavar="N", help="Only the first N tasks.")]
Seed = Annotated[int, typer.Option("--seed", help="The seed of every random draw.")]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Do the work on the Dask cluster at this address.")
]
