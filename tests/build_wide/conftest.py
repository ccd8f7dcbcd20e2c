import json

import pytest

from tests.standins.atlas import Cast
from tests.standins.model_server import ModelServer
from tests.standins.site import Site
from transect.formats.benchmarks import load_benchmark


class BuildSetup:
    """A site, a model server and an output folder. Tests change `site.pages`, `cast` and `server.respond`."""

    def __init__(self, cli, site, server, out):
        self.cli, self.site, self.server, self.out, self.cast = cli, site, server, out, server.respond
        self.web = ["--web", site.spec, "--allow-private"]
        self.gates = [
            part
            for gate in ("memorised", "complete", "verified")
            for part in (f"--{gate}-model", server.spec(name=gate))
        ]

    def command(self, *countries, more=()):
        topics = [part for country in countries for part in ("--topic", f"cities of {country}")]
        models = ["--model", self.server.spec(name="builder"), *self.gates]
        return ["build", "wide", *topics, *models, *self.web, "--out", self.out, "--json", *more]

    def build(self, *countries, more=(), code=0):
        done = self.cli(*self.command(*countries, more=more))
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    def task(self, word=""):
        (task,) = [task for task in load_benchmark(self.out).tasks if word in task.prompt]
        return task


@pytest.fixture
def bench(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0.001)
    with Site() as site, ModelServer(Cast()) as server:
        yield BuildSetup(cli, site, server, tmp_path / "bench")
