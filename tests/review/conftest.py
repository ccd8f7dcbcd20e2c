from tests.report.conftest import results  # noqa: F401
from tests.standins.browser import chromium, visit  # noqa: F401
