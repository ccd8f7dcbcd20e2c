import pytest

from tests.history.nights import write_nights


@pytest.fixture(scope="session")
def nights(tmp_path_factory):
    return write_nights(tmp_path_factory.mktemp("history"))
