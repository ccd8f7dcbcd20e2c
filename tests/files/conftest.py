from tests.formats.conftest import examples, folder  # noqa: F401
