"""The one HTTP client: bounded in size and time, with errors that say whose fault they are."""

import asyncio
import json
import random
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import version
from typing import Any, Self

import httpx2

from transect.errors import ServiceError, StopError

AGENT = "Transect"
MAX_BYTES = 20_000_000
_LONGEST_WAIT = 120.0


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]  # names in any case
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8", "replace")

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ServiceError(f"the reply (HTTP {self.status}) is not JSON", "unreadable") from None

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        value = self.headers.get("retry-after", "").strip()
        if value.replace(".", "", 1).isdecimal():
            return float(value)
        try:
            return max(parsedate_to_datetime(value).timestamp() - time.time(), 0.0)
        except ValueError:
            return None


def fault(response: Response) -> ServiceError | None:
    """What an HTTP status usually means."""
    status = response.status
    if 200 <= status < 300:
        return None
    message = f"HTTP {status} {response.text[:2000]}"
    if status in (401, 402, 403):
        return StopError(message, "account")
    kind = "rate-limit" if status == 429 else "server" if status == 408 or status >= 500 else "request"
    return ServiceError(message, kind)


class Http:
    """Use it as an async context manager. It keeps no cookies and follows no redirects."""

    def __init__(self, *, backoff: float = 1.0, contact: str = "") -> None:
        self._backoff = backoff
        agent = f"{AGENT}/{version('transect')}" + (f" ({contact})" if contact else "")
        self._headers = {"User-Agent": agent.encode("ascii", "replace").decode(), "Accept-Encoding": "gzip"}
        self._clients: dict[bool, httpx2.AsyncClient] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    async def send(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        params: Mapping[str, str | int] | None = None,
        json: Any = None,
        timeout: float | None = 60.0,
        max_bytes: int = MAX_BYTES,
        address: str = "",
    ) -> Response:
        """One attempt, whatever its status. With `address`, connect there, and not to what the host resolves to.

        Raises `ServiceError` of kind `connect` (nothing was sent), `timeout`, `network`, `too-long`, `unreadable`
        or `request`. No message holds a header or more of the URL than its host.
        """
        try:
            target = httpx2.URL(url).copy_merge_params(params) if params else httpx2.URL(url)
            host, sent, extensions = target.host, {**self._headers, **(headers or {})}, {}
            if address:
                sent["Host"] = target.netloc.decode("ascii")
                extensions["sni_hostname"] = target.raw_host.decode("ascii")
                target = target.copy_with(host=address)
            client = self._client(pinned=bool(address))
            request = client.build_request(method, target, headers=sent, json=json, extensions=extensions)
        except (httpx2.InvalidURL, ValueError):
            raise ServiceError("the address or a header is malformed", "request") from None
        try:
            async with asyncio.timeout(timeout):
                reply = await client.send(request, stream=True)
                try:
                    return Response(reply.status_code, reply.headers, await _read(reply, max_bytes))
                finally:
                    await reply.aclose()
        except TimeoutError:
            raise ServiceError(f"{host} did not finish answering in {timeout:g} s", "timeout") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise ServiceError(f"cannot connect to {host} ({error or 'timed out'})", "connect") from None
        except (httpx2.LocalProtocolError, httpx2.UnsupportedProtocol):  # their text quotes the header, key and all
            raise ServiceError("the address or a header is malformed", "request") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OverflowError) as error:
            raise ServiceError(f"the exchange with {host} broke ({type(error).__name__})", "network") from None

    async def call(
        self,
        method: str,
        url: str,
        *,
        service: str,
        secrets: Iterable[str] = (),
        retry: Collection[str] = ("connect", "timeout", "network", "rate-limit", "server"),
        attempts: int = 4,
        check: Callable[[Response], ServiceError | None] = fault,
        **options: Any,
    ) -> Response:
        """`send` until `check` finds no fault, waiting out transient ones. `secrets` are kept out of messages.

        `retry` holds the kinds of fault that are tried again: narrow it for a request that starts a paid job.
        """
        attempt = 0
        while True:
            attempt += 1
            wait = None
            try:
                response = await self.send(method, url, **options)
                wait = response.retry_after
                error = check(response)
                if error is None:
                    return response
            except ServiceError as raised:
                error = raised
            if error.kind not in retry or attempt >= attempts or (wait or 0) > _LONGEST_WAIT:
                message = str(error)
                for secret in filter(None, secrets):
                    message = message.replace(secret, "[key]")
                raise type(error)(f"{service}: {' '.join(message.split())[:400]}", error.kind)
            await asyncio.sleep((wait or 0) + self._backoff * 2 ** (attempt - 1) * random.uniform(0.5, 1))

    def _client(self, *, pinned: bool) -> httpx2.AsyncClient:
        if pinned not in self._clients:
            # Pinned connections are not kept: pooled by address, one host's certificate would vouch for another.
            # Nor do they use a proxy, which an explicit transport turns off.
            limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0 if pinned else 20)
            self._clients[pinned] = httpx2.AsyncClient(
                limits=limits,
                transport=httpx2.AsyncHTTPTransport(limits=limits) if pinned else None,
                timeout=httpx2.Timeout(None, connect=10),
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            )
        return self._clients[pinned]


async def _read(reply: httpx2.Response, max_bytes: int) -> bytes:
    """Unpack here, since httpx2 would inflate a small download without limit."""
    encoding = reply.headers.get("content-encoding", "").strip().lower()
    if encoding in ("br", "zstd", "compress"):
        raise ServiceError(f"the reply is packed with {encoding}, which was not asked for", "unreadable")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    body = bytearray()
    async for chunk in reply.aiter_raw():
        try:
            body += unpacker.decompress(chunk, max_bytes + 1 - len(body)) if unpacker else chunk
        except zlib.error:
            raise ServiceError("the reply's compression is damaged", "unreadable") from None
        if len(body) > max_bytes or reply.num_bytes_downloaded > 2 * max_bytes:
            raise ServiceError(f"the reply is larger than {max_bytes / 1e6:g} MB", "too-long")
    if unpacker and body and not unpacker.eof:
        raise ServiceError("the reply was cut off", "network")
    return bytes(body)
