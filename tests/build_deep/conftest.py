import json
from collections import Counter

import pytest

from tests.standins.deep_builder import PAGES, builder, part_of, traffic
from tests.standins.model_server import ModelServer
from tests.standins.site import Site
from transect.formats.benchmarks import load_benchmark


class BuildSetup:
    """A log, a web and two model servers: the rewriter's, and the one for every other part."""

    def __init__(self, cli, folder, site, private, public):
        self.cli, self.folder, self.site, self.private, self.public = cli, folder, site, private, public
        self.log, self.out = folder / "log.jsonl", folder / "bench"
        self.write(traffic({"Finance": (3, 3), "Law": (3, 0)}))

    def write(self, rows):
        self.rows = rows
        self.log.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")

    def arguments(self, *more, tasks=3):
        models = ["--rewriter", self.private.spec(name="private"), "--model", self.public.spec()]
        web = ["--web", self.site.spec, "--allow-private"]
        return ["build", "deep", self.log, "--out", self.out, "--tasks", tasks, *models, *web, *more]

    def build(self, *more, tasks=3, code=0):
        done = self.cli(*self.arguments("--json", *more, tasks=tasks))
        assert done.returncode == code, done.stderr
        self.printed = done.stdout + done.stderr
        return json.loads(done.stdout or "{}")

    def tested_by(self, report):
        """The options for a saturation test on a system that always gives this report."""
        return "--system", f"cmd:echo {report}", "--judge", self.public.spec(name="judge")

    @property
    def tasks(self):
        return load_benchmark(self.out).tasks

    @property
    def calls(self):
        return Counter(part_of(call) for call in (*self.private.calls, *self.public.calls))


@pytest.fixture
def bench(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0.001)
    with Site(PAGES) as site, ModelServer(builder) as private, ModelServer(builder) as public:
        yield BuildSetup(cli, tmp_path, site, private, public)
