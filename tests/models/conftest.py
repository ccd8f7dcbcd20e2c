import pytest


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch, tmp_path):
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0.002)
    monkeypatch.delenv("TRANSECT_CONFIG", raising=False)
    monkeypatch.chdir(tmp_path)
