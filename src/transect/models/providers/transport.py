"""The connections under the providers' client libraries."""

import ssl
import urllib.request
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from urllib.parse import urlsplit

import httpx2

from transect.models.spec import Spec

_CONNECT_SECONDS = 10.0
# While it is set, requests go to this function and not to the network: batch files use the live calls' own code.
diverted: ContextVar[Callable[[httpx2.Request], httpx2.Response] | None] = ContextVar("diverted", default=None)


class Connections(httpx2.AsyncBaseTransport):
    """A stack of single connections. httpx's own pool scans them all at every step: with 64, that doubles its time.

    The credentials of a base URL are added here, so that no library above can log them.
    """

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._idle: list[httpx2.AsyncHTTPTransport] = []
        self._all: list[httpx2.AsyncHTTPTransport] = []
        self._proxy = _proxy_for(spec.url)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if divert := diverted.get():
            return divert(request)
        # The caller times the whole call, which is cheaper than a timer for each read and write.
        request.extensions = {**request.extensions, "timeout": {"connect": _CONNECT_SECONDS}}
        if self._spec.login or self._spec.query:
            request = self._with_credentials(request)
        if not self._idle:
            self._all.append(httpx2.AsyncHTTPTransport(verify=_tls(), proxy=self._proxy))
            self._idle.append(self._all[-1])
        connection = self._idle.pop()
        try:
            response = await connection.handle_async_request(request)
            await response.aread()
        finally:
            self._idle.append(connection)
        return response

    async def aclose(self) -> None:
        for connection in self._all:
            await connection.aclose()

    def _with_credentials(self, request: httpx2.Request) -> httpx2.Request:
        headers = request.headers.copy()
        if self._spec.login:
            headers["Authorization"] = f"Basic {self._spec.basic_login}"
        url = request.url.copy_merge_params(self._spec.query) if self._spec.query else request.url
        return httpx2.Request(
            request.method, url, headers=headers, content=request.content, extensions=request.extensions
        )


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(parts.netloc):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
