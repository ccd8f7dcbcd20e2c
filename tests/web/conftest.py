import socket

import pytest

OWN = ("127.0.0.1", "127.0.0.2")


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Even a broken guard sends nothing past the tests' own servers: no other name resolves or address connects."""
    strays = []
    connect, getaddrinfo = socket.socket.connect, socket.getaddrinfo

    def check(host):
        host = host.decode() if isinstance(host, bytes) else host
        if host not in OWN:
            strays.append(host)
            raise OSError(f"a test reached for {host}")

    monkeypatch.setattr(socket.socket, "connect", lambda self, to: check(to[0]) or connect(self, to))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: check(host) or getaddrinfo(host, *a, **k))
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0)
    for name in ("NAVER_CLIENT_ID", "NAVER_CLIENT_SECRET", "NAVER_HUB_API_KEY_ID", "TRANSECT_CONTACT"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    yield
    assert not strays
