import pytest

from tests.report.folders import pair, score
from tests.standins.browser import chromium, visit  # noqa: F401
from transect.report.html import write_report


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Two systems on wide and deep tasks, with the report written. Tests leave it as it is."""
    folder = score(tmp_path_factory.mktemp("pair"), pair())
    write_report(folder)
    return folder
