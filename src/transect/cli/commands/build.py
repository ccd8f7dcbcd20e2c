"""`transect build`: make a private benchmark, and let people review it."""

import typer

from transect.cli.commands import build_deep, build_sheet, build_wide


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Build a private benchmark: from your data, topics or a query log.", no_args_is_help=True)
    for module in (build_wide, build_deep, build_sheet):
        module.register(group)
    app.add_typer(group, name="build")
