"""`transect build`: make a private benchmark, and let people review it."""

import importlib
import importlib.util

import typer


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Build a private benchmark: from your data, topics or a query log.", no_args_is_help=True)
    for name in ("transect.cli.build_wide", "transect.cli.build_deep", "transect.cli.build_sheet"):
        if importlib.util.find_spec(name):
            importlib.import_module(name).register(group)
    app.add_typer(group, name="build")
