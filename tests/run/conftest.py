import pytest

from tests.standins.runs import small_benchmark


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Four tasks, t0 to t3, in the current folder."""
    monkeypatch.chdir(tmp_path)
    return small_benchmark(tmp_path / "bench", 4)
