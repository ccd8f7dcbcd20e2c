"""The HTTP transport that every provider's client uses."""

import ssl
import urllib.request
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from urllib.parse import urlsplit

import httpx2

from transect.models.spec import ModelSpec

_CONNECT_SECONDS = 10.0
# While this is set, requests go to it and not to the network, so that batch files reuse the code of live calls.
local_handler: ContextVar[Callable[[httpx2.Request], httpx2.Response] | None] = ContextVar(
    "local_handler", default=None
)


class Transport(httpx2.AsyncBaseTransport):
    """httpx's connection pool, for one model's address.

    The credentials of a base URL are added here, so that no library above can log them.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)  # `retry.py` limits the calls
        self._pool = httpx2.AsyncHTTPTransport(verify=_tls(), proxy=_proxy_for(spec.url), limits=limits)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if handler := local_handler.get():
            return handler(request)
        # The caller times the whole call, which is cheaper than a timer for each read and write.
        request.extensions = {**request.extensions, "timeout": {"connect": _CONNECT_SECONDS}}
        if self._spec.login or self._spec.query:
            request = self._with_credentials(request)
        response = await self._pool.handle_async_request(request)
        await response.aread()
        return response

    async def aclose(self) -> None:
        await self._pool.aclose()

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
