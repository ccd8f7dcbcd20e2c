import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# A shell starts a background job with Ctrl-C ignored, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's keys, settings or call cache."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) or name == "TRANSECT_PASSPHRASE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("TRANSECT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `transect ARGS` in this process: quick, since nothing is imported twice."""
    from transect.cli import main

    def run(*args):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["transect", *map(str, args)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return subprocess.CompletedProcess(args, leaving.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def public_data():
    """The folder of public benchmarks that TRANSECT_DATA names. Tests that need it skip without it."""
    folder = os.environ.get("TRANSECT_DATA")
    if not folder:
        pytest.skip("set TRANSECT_DATA to a folder of the public data")
    return Path(folder).resolve()
