from pathlib import Path

import typer
from typer.testing import CliRunner

from transect.cli.options.web import web_options
from transect.web.settings import WebSettings


def test_options_become_settings():
    app, given = typer.Typer(), []

    @app.command()
    @web_options
    def command(web: WebSettings) -> None:
        given.append(web)

    flags = "--web brave --record a.db --block x --block y --no-default-blocklist --allow-private --search-price 0.5"
    codes = [CliRunner().invoke(app, line.split()).exit_code for line in ("", flags, "--search-price nan")]
    assert codes == [0, 0, 2]
    assert given == [WebSettings(), WebSettings("brave", Path("a.db"), ("x", "y"), False, True, 0.5)]
