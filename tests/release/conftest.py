import shutil
import sys

import pytest

from tests.release.scenarios import FIXTURES


@pytest.fixture
def release_files(tmp_path, monkeypatch):
    """Work in a copy of the files that the release wrote."""
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "v1"))
    monkeypatch.setattr(sys, "path", list(sys.path))  # a `py:` system adds its folder
    yield
    sys.modules.pop("agent", None)
