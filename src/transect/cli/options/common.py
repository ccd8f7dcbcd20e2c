"""Single arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

BenchArgument = Annotated[
    Path,
    typer.Argument(
        metavar="BENCH", help="A Transect folder, a published benchmark's file or folder, or hf:OWNER/NAME[@REVISION]."
    ),
]
BenchFolderArgument = Annotated[
    Path, typer.Argument(metavar="BENCH", help="A benchmark's folder, in Transect's own format.")
]
ResultsArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="A results folder, written by `score --out` or `eval`.")
]

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON. Scores in it are fractions from 0 to 1.")]
TasksOption = Annotated[
    list[str] | None,
    typer.Option("--task", metavar="ID", help="Use only these tasks: an id, a glob, or FIELD=VALUE. Repeatable."),
]
LimitOption = Annotated[int | None, typer.Option("--limit", min=1, metavar="N", help="Use only the first N tasks.")]
UnapprovedOption = Annotated[bool, typer.Option("--unapproved", help="Use only the tasks that nobody has approved.")]
SystemsOption = Annotated[
    list[str] | None, typer.Option("--system", metavar="NAME", help="Sample only from this system. Repeatable.")
]
SampleSizeOption = Annotated[int, typer.Option("--size", min=1, metavar="N", help="Sample about N items.")]
DoubtsOption = Annotated[
    bool, typer.Option("--doubts", help="Also ask about unsure headers, unpaired keys, and which table is the answer.")
]
SeedOption = Annotated[int, typer.Option("--seed", metavar="N", help="The seed for random sampling.")]
ClusterOption = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Do the work on the Dask cluster at this address.")
]
