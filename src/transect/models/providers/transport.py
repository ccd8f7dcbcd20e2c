"""The HTTP transport that every provider's client uses."""

import ssl
import urllib.request
from collections.abc import Callable
from contextlib import aclosing
from contextvars import ContextVar
from functools import cache
from urllib.parse import urlsplit

import httpx2

from transect.models.errors import CallError
from transect.models.spec import ModelSpec

_CONNECT_SECONDS = 10.0
_MAX_RESPONSE_BYTES = 32_000_000  # once decompressed; a reply of a million tokens takes less
# While this is set, requests go to it and not to the network, so that batch files reuse the code of live calls.
local_handler: ContextVar[Callable[[httpx2.Request], httpx2.Response] | None] = ContextVar(
    "local_handler", default=None
)
# While this is set, each response is added to it: a library that raises an error drops the usage in the body.
responses_seen: ContextVar[list[httpx2.Response] | None] = ContextVar("responses_seen", default=None)


class Transport(httpx2.AsyncBaseTransport):
    """httpx's connection pool, for one model's address.

    The credentials of a base URL are added here, so that no library above can log them.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)  # `retry.py` limits the calls
        self._pool = httpx2.AsyncHTTPTransport(verify=_tls(), proxy=_proxy_for(spec.url), limits=limits)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        handler = local_handler.get()
        response = handler(request) if handler else await self._post(request)
        if (seen := responses_seen.get()) is not None:
            seen.append(response)
        return response

    async def _post(self, request: httpx2.Request) -> httpx2.Response:
        # The caller times the whole call, which is cheaper than a timer for each read and write.
        request.extensions = {**request.extensions, "timeout": {"connect": _CONNECT_SECONDS}}
        if self._spec.login or self._spec.query:
            request = self._with_credentials(request)
        return await _read(await self._pool.handle_async_request(request))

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


async def _read(response: httpx2.Response) -> httpx2.Response:
    """The response with its body read and decompressed. Raises `CallError` as soon as that is too large."""
    chunks, size = [], 0
    async with aclosing(response):
        async for chunk in response.aiter_bytes():
            chunks.append(chunk)
            size += len(chunk)
            if size > _MAX_RESPONSE_BYTES:
                summary = f"the reply is larger than {_MAX_RESPONSE_BYTES // 1_000_000} MB"
                raise CallError("server", "fail", summary, reply_lost=True)
    for name in ("content-encoding", "content-length", "transfer-encoding"):
        response.headers.pop(name, None)
    return httpx2.Response(response.status_code, headers=response.headers, content=b"".join(chunks))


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
