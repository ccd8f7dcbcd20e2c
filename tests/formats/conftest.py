import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def folder(tmp_path):
    """Write files under a new folder. A list is written as JSON Lines."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "bench" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, list):
                content = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in content)
            path.write_text(content, encoding="utf-8")
        return tmp_path / "bench"

    return write
